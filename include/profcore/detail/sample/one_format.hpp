#pragma once

// The jobs of the narrow headers.

#include <algorithm>
#include <span>
#include <utility>

#include "profcore/detail/io/batches.hpp"
#include "profcore/detail/sample/read/scan.hpp"
#include "profcore/detail/sample/read/whole_reader.hpp"
#include "profcore/detail/sample/write/format_writer.hpp"

namespace profcore::inline v1::sample::detail {

template <class = void>
result<profile> read_as(std::span<const file_format> formats, format_parser parse, const stream_ref& from,
                        const read_options& options) {
  whole_reader<> reader(one_thread);
  const auto read_found = [&](input& in, file_format format, const read_options& named) {
    return reader.read(parse, in, format, named);
  };
  const result<input_info> info = read_only(formats, from, options, read_found, guess_format);
  return std::move(reader).finish(info, options.on_warning, from.name());
}

template <class = void>
result<input_info> scan_as(std::span<const file_format> formats, format_parser parse, const stream_ref& from,
                           batch_sink_ref<function> take, const read_options& options) {
  const auto scan_found = [&](input& in, file_format format, const read_options& named) {
    batcher<function> batches(take);
    const auto add = [&](function& each, std::size_t counts) { return batches.add(std::move(each), counts); };
    return batches.finish(scan_input(parse, in, format, named, add));
  };
  return read_only(formats, from, options, scan_found, guess_format);
}

/// In the first of `formats`, unless the options choose another of them.
template <class = void>
result<void> write_as(std::span<const file_format> formats, format_writer put, const profile& samples, sink_ref to,
                      write_options options, executor_ref threads) {
  if (std::ranges::count(formats, options.format) == 0) options.format = formats[0];
  return write_with(put, samples, to, options, threads);
}

}  // namespace profcore::inline v1::sample::detail
