#pragma once

#include "profcore/bolt/fdata.hpp"
#include "profcore/detail/bolt/fdata.hpp"

namespace profcore::inline v1::bolt::detail {

inline constexpr file_format fdata_formats[] = {file_format::bolt_fdata};

PROFCORE_DEFINITION result<profile> read_fdata_stream(const stream_ref& in, const read_options& options) {
  return read_only(fdata_formats, in, options, &parse_fdata<void>, guess_format);
}

PROFCORE_DEFINITION result<input_info> scan_fdata_stream(const stream_ref& in, batch_sink_ref<record_view> take,
                                                         const read_options& options) {
  const auto scan = [&](input& content, file_format format, const read_options& named) -> result<input_info> {
    if (format == file_format::empty) return input_info{format};
    batcher<record_view> batches(take);
    const auto add = [&](const record_view& each) { return batches.add(each); };
    record_namer<decltype(add)> namer{add};
    return batches.finish(scan_fdata(content, named, namer));
  };
  return read_only(fdata_formats, in, options, scan, guess_format);
}

PROFCORE_DEFINITION result<void> write_fdata_sink(const profile& written, sink_ref to) {
  PROFCORE_DETAIL_TRY(check_format(written, file_format::bolt_fdata));
  output out(to);
  return write_fdata(written, out);
}

}  // namespace profcore::inline v1::bolt::detail
