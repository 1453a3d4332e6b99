#pragma once

#include <utility>

#include "profcore/bolt/yaml.hpp"
#include "profcore/detail/bolt/yaml.hpp"

namespace profcore::inline v1::bolt::detail {

inline constexpr file_format yaml_formats[] = {file_format::bolt_yaml};

PROFCORE_DEFINITION result<profile> read_yaml_stream(const stream_ref& in, const read_options& options) {
  return read_only(yaml_formats, in, options, &parse_yaml<void>, guess_format);
}

PROFCORE_DEFINITION result<input_info> scan_yaml_stream(const stream_ref& in, batch_sink_ref<function> take,
                                                        const read_options& options) {
  const auto scan = [&](input& content, file_format format, const read_options& named) -> result<input_info> {
    if (format == file_format::empty) return input_info{format};
    batcher<function> batches(take);
    return batches.finish(scan_yaml(content, named, [&](function& each) {
      const std::size_t blocks = each.blocks.size();
      return batches.add(std::move(each), blocks);
    }));
  };
  return read_only(yaml_formats, in, options, scan, guess_format);
}

PROFCORE_DEFINITION result<void> write_yaml_sink(const profile& written, sink_ref to,
                                                 const write_options& options) {
  PROFCORE_DETAIL_TRY(check_format(written, file_format::bolt_yaml));
  output out(to);
  return write_yaml(written, out, options);
}

}  // namespace profcore::inline v1::bolt::detail
