#pragma once

#include "api/instr.hpp"

namespace api::instr {

static_assert(profcore::profile_merger<merger> && std::copyable<indexed_reader> && std::copyable<name_table>);

inline void reporting(const profile& data, merger& sum) {
  const record& each = data.records()[0];
  const summary figures = summarize(hottest(data.records(), {.max_functions = 1, .min_count = 1}));
  use(sum.snapshot(), each.max_count(), each.total_count(), hot_threshold(figures), check_text_names(each, {}),
      to_json(data.metadata(), figures, data.records(), name_table(data)),
      executable{.runs_may_lack_build_id = true});
  const overlap_report report = overlap(data, data, overlap_options{.context_sensitive = true, .is_listed = {}});
  use(report.base_only, report.base_only_functions, report.mismatched_list, report.test_only_list,
      report.base_only_list, unmatched_function{.function = &each, .share = 1}, to_json(report));
}

inline void decompressing(memory_stream& in) {
  profcore::decompressed_stream plain(in, profcore::limits{});
  use(plain.name(), plain.next(), scan_raw<std::uint64_t, counter64>(plain, [](const record&) {}));
}

inline void surveying(memory_stream& in) {
  const profile_survey found = *survey(in, survey_options{.reading = {},
                                                          .context_sensitive = true,
                                                          .cutoffs = {},
                                                          .keep = {},
                                                          .keep_hottest = 1,
                                                          .keep_names = true});
  use(found.figures, found.kept, survey(in, {}, profcore::thread_executor()),
      survey_function("path", "f", true, {}));
  const file_overlap compared = *read_overlap(in, in, {}, {}, profcore::thread_executor());
  use(compared.report, compared.memory, merge_and_save({}, "path", {}, {}, profcore::thread_executor()));
}

inline void correlating(const read_options& options) {
  const executable_finder finder = search_directories(debuginfod_caches());
  const executable program = *load_executable_with_sources("path", {});
  use(finder("id", {}), options.find_executable, merge_options().find_executable, to_yaml(program),
      to_json(program), executable::function{.symbol = "f", .file = "f.c", .line = 1});
}

inline void heap(memory_stream& in, const profile& data, merger& sum) {
  const profiled_binary binaries[] = {*load_profiled_binary("path", {}),
                                      {.path = "path", .build_id = "id", .locate = {}}};
  const source_place place{.function = "f", .name_hash = 1, .line_offset = 1, .column = 1};
  const heap_figures figures{.blocks = 1,
                             .total_size = 1,
                             .total_lifetime = 1,
                             .total_lifetime_density = 1,
                             .total_accesses = 1,
                             .min_accesses = 1,
                             .max_accesses = 1,
                             .min_size = 1,
                             .max_size = 1,
                             .min_lifetime = 1,
                             .max_lifetime = 1,
                             .total_density = 1,
                             .min_density = 1,
                             .max_density = 1,
                             .min_lifetime_density = 1,
                             .max_lifetime_density = 1,
                             .last_allocated_at = 1,
                             .last_freed_at = 1,
                             .last_allocating_cpu = 1,
                             .last_freeing_cpu = 1,
                             .migrations = 1,
                             .lifetime_overlaps = 1,
                             .same_allocating_cpu = 1,
                             .same_freeing_cpu = 1,
                             .data_type = 1,
                             .histogram_size = 1};
  const heap_profile made{
      .frames = {heap_frame{.function = 1, .line_offset = 1, .column = 1, .is_inlined = true, .caller = no_frame}},
      .functions = {heap_function{.name_hash = 1,
                                  .allocations = {heap_allocation{.stack = 0, .figures = figures, .histogram = {}}},
                                  .calls = {heap_call{.stack = 0, .callees = {}}}}},
      .data_accesses = {data_access{
          .symbol = "v", .literal_hash = 0, .count = 1, .places = {data_access::place{.file = "f.c", .line = 1}}}},
      .cold_symbols = {},
      .cold_literal_hashes = {},
      .format = profcore::file_format::heap_yaml,
      .version = 0,
      .has_all_figures = true,
      .segments = {code_segment{.build_id = "id", .start = 0, .end = 1, .load_offset = 0}},
      .function_names = {},
      .raw_stacks = 0};
  const heap_summary all = summarize(made);
  const merge_options options;
  use(place, read_heap(in, {.profiled_binaries = binaries}), load_heap("path", {}), heap_of(data, {}),
      is_cold(figures), all.contexts, all.cold_contexts, all.max_cold_size, all.max_other_size,
      write_yaml(made, profcore::memory_sink()), describe_raw(made), to_json(made), sum.add(made, 2),
      options.profiled_binaries, options.heap_version, options.all_heap_figures, profcore::file_format::heap_raw);
}

inline void ordering_and_supplementing(profile& data, const profcore::sample::profile& samples) {
  const std::vector<std::uint64_t> order = order_functions(data.metadata().traces);
  const sample_outline made{
      .functions = {sampled_function{.name_hash = 1, .depth = 0, .entry_count = 1, .max_count = 1}},
      .hot_threshold = 2,
      .cold_threshold = 1};
  const supplement_report done =
      supplement(data, outline_of(samples),
                 supplement_options{.max_zero_share = 1, .min_counters = 1, .cold_threshold = 1, .on_warning = {}});
  use(functions_a_page, page_fault_area(order, data.metadata().traces), to_order_file(order, {}), made, done.scaled,
      done.marked_hot, done.marked_warm);
}

}  // namespace api::instr
