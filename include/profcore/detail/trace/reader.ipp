#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "profcore/detail/trace/read/scan.hpp"
#include "profcore/trace/reader.hpp"

namespace profcore::inline v1::trace::detail {

struct trace_reader::state {
  state(stream_ref from, scan_options chosen) : options(std::move(chosen)), in(std::move(from), options.limits) {}

  scan_options options;
  input in;
};

PROFCORE_DEFINITION trace_reader::trace_reader(stream_ref in, scan_options options)
    : state_(make_owned<state>(std::move(in), std::move(options))) {}

PROFCORE_DEFINITION result<trace_info> trace_reader::look_ahead() {
  input& in = state_->in;
  scan_options quiet = state_->options;
  quiet.on_warning = {};
  const auto ignore = [](const branch_sample<>&) {};
  for (std::size_t wanted = sniff_size;; wanted *= 2) {
    const result<byte_span> ahead = in.peek(wanted);
    if (!ahead) return ahead.error().in_file(in.name());
    const bool is_last = ahead->size() < wanted || wanted >= quiet.limits.max_line_bytes || wanted > SIZE_MAX / 4;
    memory_stream head(as_text(*ahead).substr(0, wanted), in.name());
    input content(head, quiet.limits);
    result<trace_info> seen = scan_input(content, sample_sink_ref<std::uint64_t>(&ignore), quiet,
                                         {.whole = in.is_whole() ? *ahead : byte_span{}});
    if (seen && seen->kind) return seen;
    const bool may_follow =
        seen || seen.error().code() == errc::truncated || seen.error().code() == errc::not_found;
    if (!seen && (is_last || !may_follow)) return seen;
    if (is_last) return refuse_branchless(*seen).in_file(in.name());
  }
}

PROFCORE_DEFINITION result<trace_info> trace_reader::read(sample_sink_ref<std::uint32_t> take) {
  return scan_input(state_->in, take, state_->options);
}

PROFCORE_DEFINITION result<trace_info> trace_reader::read(sample_sink_ref<std::uint64_t> take) {
  return scan_input(state_->in, take, state_->options);
}

PROFCORE_DEFINITION result<trace_info> scan_path(const std::string& path, sample_sink_ref<std::uint32_t> take,
                                                 const scan_options& options, const progress_handler& on_progress) {
  result<trace_files<>> files = trace_files<>::open(path);
  if (!files) return std::move(files).error();
  return files->scan(take, options, on_progress);
}

PROFCORE_DEFINITION result<trace_info> scan_path(const std::string& path, sample_sink_ref<std::uint64_t> take,
                                                 const scan_options& options, const progress_handler& on_progress) {
  result<trace_files<>> files = trace_files<>::open(path);
  if (!files) return std::move(files).error();
  return files->scan(take, options, on_progress);
}

}  // namespace profcore::inline v1::trace::detail
