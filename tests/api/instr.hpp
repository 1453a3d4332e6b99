#pragma once

#include <profcore/profcore.hpp>

namespace api::instr {
using namespace profcore::instr;
using profcore::memory_stream;

template <class... Used>
void use(const Used&...) {}

static_assert(counter_policy<counter64> && counter_policy<byte_coverage>);

inline void model(const profile& data, const record_list& list) {
  const profile_kind kind{.front_end = false,
                          .ir = true,
                          .context_sensitive = true,
                          .entry_first = true,
                          .loop_entries = true,
                          .single_byte = true,
                          .function_entry_only = true,
                          .temporal = true,
                          .memprof = true};
  use(kind == profile_kind{}, to_string(kind), version_word(13, kind));
  use(value_kinds[0], value_kind::call_target, value_kind::memop_size, value_kind::vtable,
      value_count{.value = 1, .count = 1} == value_count{});
  const record each{
      .name = "f", .hash = 1, .counters = {}, .bitmap = {}, .uniformity = {}, .sites_by_kind = {}, .name_hash = 1};
  const std::span<const value_site> sites = each.sites(value_kind::vtable);
  use(sites, each.is_context_sensitive(), each.has_pseudo_counts(), counter64::width,
      counter64::load(nullptr, std::endian::big), byte_coverage::width,
      byte_coverage::load(nullptr, std::endian::big));
  use(metadata{.format = {},
               .version = 1,
               .kind = kind,
               .binary_ids = {},
               .vtable_names = {},
               .traces = {temporal_trace{.weight = 1, .functions = {}}},
               .traces_seen = 1},
      temporal_trace{} == temporal_trace{});
  name_table names(list);
  names.add(1, "f");
  use(list.records(), list.metadata(), list.kind(), data.find("f"), data.find("f", 1), names[1],
      to_text(each, names));
}

inline void reading(memory_stream& in, profcore::byte_span bytes) {
  const executable::function function{
      .name = "f", .hash = 1, .counter_offset = 0, .counters = 1, .bitmap_offset = 0, .bitmap_bytes = 0};
  const executable binaries[] = {
      {.path = "path", .build_id = "id", .counter_section_size = 8, .functions = {function}}};
  const read_options options{.limits = {}, .on_warning = {}, .executables = binaries};
  const auto take = [](const record&) {};
  use(read(in, options), load("path", options), read_as_stored(in, options), scan(in, take, options),
      scan_raw<std::uint32_t, byte_coverage>(in, take, options));
  profcore::result<indexed_reader> reader = indexed_reader::open(bytes, "name", options);
  use(reader->metadata(), reader->find("f", 1), reader->scan(take));
}

inline void merging(memory_stream& in, const profile& data, std::span<const profcore::merge_input> inputs) {
  merge_options options{profcore::basic_merge_options{}};
  options.rename = [](std::string_view name) { return map_path_prefix(name, "from", "to"); };
  use(options.executables, options.max_traces, options.max_trace_length);
  merger sum(options);
  use(sum.add(in, 2), sum.add_raw<std::uint64_t, counter64>(in, 2), sum.add(data, 2),
      sum.add(record{}, {.ir = true}, 2), sum.add(merger()), sum.finish(), sum.conflicts(), merge(inputs),
      merge(inputs, options, profcore::thread_executor()));
}

inline void writing(const profile& data) {
  const write_options options{.format = profcore::file_format::instr_text,
                              .indexed_version = *indexed_version_for_llvm(22),
                              .sparse = true,
                              .keep_vtable_names = true,
                              .filter = [](std::string_view) { return true; },
                              .on_warning = {}};
  use(write(data, profcore::memory_sink(), options), save(data, "path", options));
  const summary figures = summarize(data.records(), profcore::default_cutoffs);
  use(figures.functions, figures.counters, figures.max_function_count, figures.max_count,
      figures.max_internal_count, figures.total_count, figures.cutoffs);
  const overlap_report report = overlap(data, data, {.context_sensitive = true});
  const function_overlap& function = report.functions[0];
  const overlap_figures& shares = report.overlap;
  use(report.base_total, report.test_total, report.mismatched, report.test_only, report.shared_functions,
      report.mismatched_functions, report.test_only_functions, function.test, function.base_total,
      function.test_total, function.overlap, shares.counters, shares.values);
}

}  // namespace api::instr
