#pragma once

#include <utility>

#include "profcore/detail/instr/indexed/stream.hpp"
#include "profcore/detail/instr/read/read_sums.hpp"
#include "profcore/detail/instr/write/profile_writer.hpp"
#include "profcore/instr/indexed.hpp"

namespace profcore::inline v1::instr {
namespace detail {

PROFCORE_DEFINITION result<profile> read_indexed_stream(stream_ref in, const read_options& options) {
  return read_with(scan_only<file_format::instr_indexed, indexed_stream<>>, std::move(in), options);
}

PROFCORE_DEFINITION result<metadata> scan_indexed_stream(stream_ref in, record_sink_ref<record> take,
                                                         const read_options& options) {
  return scan_in_order(scan_only<file_format::instr_indexed, indexed_stream<>>, std::move(in), take, options);
}

PROFCORE_DEFINITION result<void> write_indexed_sink(const profile& data, sink_ref out,
                                                    const write_options& options) {
  return profile_writer<>(content_of(data), options, one_thread).write_indexed(out);
}

}  // namespace detail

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
