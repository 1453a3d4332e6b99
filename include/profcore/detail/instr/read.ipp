#pragma once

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

PROFCORE_DEFINITION result<record_list> read_list(stream_ref in, const read_options& options) {
  record_store store;
  scan_extras extras;
  memory_budget budget(options.limits);
  const auto keep = [&](const record& each) -> result<void> {
    PROFCORE_DETAIL_TRY(charge(budget, each));
    if (store.records.empty()) store.records.reserve(extras.expected_records);
    store.records.push_back(store.memory.keep(each));
    return {};
  };
  result<metadata> facts = scan_any(std::move(in), keep, options, extras);
  if (!facts) return std::move(facts).error();
  store.facts = std::move(*facts);
  store.memory.heap = std::move(extras.heap);
  store.memory.target_names = std::move(extras.target_names);
  return list_access::make<record_list>(std::move(store));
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
                            return scan_raw_file<fixed_widths<IntPtrT, Counter>>(in, take, named);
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
  detail::owned<parser> opened = detail::make_owned<parser>(file, name);
  PROFCORE_DETAIL_TRY(detail::in_file(opened->read_header(options.limits), name));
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
