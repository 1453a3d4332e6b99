#pragma once

#include <queue>

#include "profcore/instr/survey.hpp"
#include "profcore/detail/instr/summary_builder.hpp"
#include "profcore/detail/instr/merge_state.hpp"
#include "profcore/detail/instr/scan_input.hpp"
#include "profcore/instr/indexed_reader.hpp"
#include "profcore/instr/read.hpp"
#include "profcore/instr/scan.hpp"

namespace profcore::inline v1::instr {
namespace detail {

PROFCORE_DEFINITION result<profile> read_profile(stream_ref in, const read_options& options) {
  const std::string file = in.name();
  merge_options merging;
  merging.limits = options.limits;
  merging.on_warning = [&](const diagnostic& warning) { warn(options.on_warning, warning.in_file(file)); };
  merging.executables = options.executables;
  merging.find_executable = options.find_executable;
  merging.max_traces = merging.max_trace_length = max_u64;
  merge_state<> sum(std::move(merging));
  stored_heap heap;
  const auto keep_heap = [&](input&, file_format format, stored_heap& section,
                             const read_options&) -> result<void> {
    if (is_heap_format(format)) return refuse_heap_profile();
    heap = std::move(section);
    return {};
  };
  PROFCORE_DETAIL_TRY(sum.add(std::move(in), 1, keep_heap));
  std::vector<conflict> conflicts;
  return sum.settle(sum.gather(), std::move(heap), conflicts);
}

/// Builds a list from the records of a scan that its caller chooses.
template <class = void>
struct list_builder {
  explicit list_builder(const limits& bounds) : budget(bounds) {}

  record_store store;
  scan_extras extras;
  memory_budget budget;

  result<void> keep(const record& each) {
    PROFCORE_DETAIL_TRY(charge(budget, each));
    store.records.push_back(store.memory.keep(each));
    return {};
  }

  void keep_name(std::uint64_t hash, std::string_view name) {
    store.memory.other_names.emplace_back(hash, store.memory.bytes.copy(name));
  }

  result<record_list> scan(stream_ref in, record_sink_ref<record> choose, const read_options& options) {
    result<metadata> facts = scan_any(std::move(in), choose, options, extras);
    if (!facts) return std::move(facts).error();
    store.facts = std::move(*facts);
    store.memory.heap = std::move(extras.heap);
    for (const std::string& name : extras.target_names) keep_name(name_hash(name), name);
    return list_access::make<record_list>(std::move(store));
  }
};

PROFCORE_DEFINITION result<record_list> read_list(stream_ref in, const read_options& options) {
  list_builder<> list(options.limits);
  const auto keep_all = [&](const record& each) {
    if (list.store.records.empty()) list.store.records.reserve(list.extras.expected_records);
    return list.keep(each);
  };
  return list.scan(std::move(in), keep_all, options);
}

PROFCORE_DEFINITION result<profile_survey> survey_profile(stream_ref in, const survey_options& options) {
  list_builder<> list(options.reading.limits);
  summary_builder<> figures;
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> largest;
  const auto is_among_hottest = [&](const record& each) {
    if (options.keep_hottest == 0 || each.has_pseudo_counts()) return options.keep_hottest != 0;
    const std::uint64_t count = each.max_count();
    if (largest.size() == options.keep_hottest) {
      if (count <= largest.top()) return false;
      largest.pop();
    }
    largest.push(count);
    return true;
  };
  const auto choose = [&](const record& each) -> result<void> {
    if (!list.extras.is_ir || each.is_context_sensitive() == options.context_sensitive) {
      figures.add(each);
      const bool is_picked = options.keep && options.keep(each);
      if (is_among_hottest(each) || is_picked) return list.keep(each);
    }
    if (!options.keep_names) return {};
    if (!list.budget.spend(2 * sizeof each.name + each.name.size())) return list.budget.error({});
    list.keep_name(each.name_hash, each.name);
    return {};
  };
  result<record_list> kept = list.scan(std::move(in), choose, options.reading);
  if (!kept) return std::move(kept).error();
  return profile_survey{figures.finish(options.cutoffs), std::move(*kept)};
}

PROFCORE_DEFINITION result<metadata> scan_records(stream_ref in, record_sink_ref<record> take,
                                                  const read_options& options) {
  scan_extras extras;
  return scan_any(std::move(in), take, options, extras);
}

template <address_width IntPtrT, counter_policy Counter>
result<metadata> scan_raw_records(stream_ref from, record_sink_ref<record> take, const read_options& options) {
  return read_instr_input(std::move(from), options,
                          [&](input& in, file_format format, const read_options& named) -> result<metadata> {
                            PROFCORE_DETAIL_TRY(expect_raw(format));
 scan_extras extras;
                            return scan_raw_file<fixed_widths<IntPtrT, Counter>>(in, take, named, extras);
                          });
}

#if defined(PROFCORE_COMPILED)
template result<metadata> scan_raw_records<std::uint32_t, counter64>(stream_ref, record_sink_ref<record>,
                                                                     const read_options&);
template result<metadata> scan_raw_records<std::uint64_t, counter64>(stream_ref, record_sink_ref<record>,
                                                                     const read_options&);
template result<metadata> scan_raw_records<std::uint32_t, byte_coverage>(stream_ref, record_sink_ref<record>,
                                                                         const read_options&);
template result<metadata> scan_raw_records<std::uint64_t, byte_coverage>(stream_ref, record_sink_ref<record>,
                                                                         const read_options&);
#endif

}  // namespace detail

PROFCORE_DEFINITION result<profile> load(const std::string& path, const read_options& options) {
  return detail::load_with(path, [&](file_stream& in) { return instr::read(in, options); });
}

PROFCORE_DEFINITION result<indexed_reader> indexed_reader::open(byte_span file, std::string_view name,
                                                                const read_options& options) {
  detail::owned<parser> opened = detail::make_owned<parser>(name);
  PROFCORE_DETAIL_TRY(detail::in_file(opened->open(file, options.limits), name));
  return indexed_reader(std::move(opened), [](const parser& other) { return detail::make_owned<parser>(other); });
}

PROFCORE_DEFINITION const metadata& indexed_reader::metadata() const noexcept { return parser_->facts; }

PROFCORE_DEFINITION result<record> indexed_reader::find(std::string_view name, std::uint64_t hash) {
  return detail::in_file(parser_->look_up(name, hash), parser_->name);
}

PROFCORE_DEFINITION result<void> indexed_reader::scan_all(detail::record_sink_ref<record> take) {
  return parser_->scan(take);
}

}  // namespace profcore::inline v1::instr
