#pragma once

#include "profcore/detail/instr/read/list_builder.hpp"
#include "profcore/detail/instr/read/read_sums.hpp"
#include "profcore/instr/read.hpp"
#include "profcore/instr/scan.hpp"

namespace profcore::inline v1::instr {
namespace detail {

PROFCORE_DEFINITION result<profile> read_profile(stream_ref in, const read_options& options) {
  return read_with(scan_any<>, std::move(in), options);
}

PROFCORE_DEFINITION result<record_list> read_list(stream_ref in, const read_options& options) {
  list_builder<> list(in, options.limits, one_thread);
  const auto keep_all = [&](const record& each, scan_place place) { return list.keep(each, place); };
  return list.finish(scan_any(std::move(in), keep_all, options, list.extras));
}

PROFCORE_DEFINITION result<metadata> scan_records(stream_ref in, record_sink_ref<record> take,
                                                  const read_options& options) {
  return scan_in_order(scan_any<>, std::move(in), take, options);
}

}  // namespace detail

PROFCORE_DEFINITION result<profile> load(const std::string& path, const read_options& options) {
  return detail::load_with(path, [&](file_stream& in) { return instr::read(in, options); });
}

}  // namespace profcore::inline v1::instr
