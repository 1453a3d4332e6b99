#pragma once

#include "profcore/detail/instr/read/list_builder.hpp"
#include "profcore/detail/instr/read/read_sums.hpp"
#include "profcore/instr/indexed_reader.hpp"
#include "profcore/instr/read.hpp"
#include "profcore/instr/scan.hpp"

namespace profcore::inline v1::instr {
namespace detail {

PROFCORE_DEFINITION result<profile> read_profile(stream_ref in, const read_options& options) {
  result<settled_sums> sums = read_sums(std::move(in), options, one_thread);
  if (!sums) return std::move(sums).error();
  return to_profile(std::move(*sums), one_thread);
}

PROFCORE_DEFINITION result<record_list> read_list(stream_ref in, const read_options& options) {
  list_builder<> list(in, options.limits, one_thread);
  const auto keep_all = [&](const record& each, scan_place place) { return list.keep(each, place); };
  return list.finish(scan_any(std::move(in), keep_all, options, list.extras));
}

PROFCORE_DEFINITION result<metadata> scan_records(stream_ref in, record_sink_ref<record> take,
                                                  const read_options& options) {
  scan_extras extras(in);
  return scan_any(std::move(in), [&](const record& each, scan_place) { return take(each); }, options, extras);
}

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
