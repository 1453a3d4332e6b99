#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/sniff.hpp"
#include "profcore/detail/trace/data_parser.hpp"
#include "profcore/detail/trace/script_parser.hpp"

namespace profcore::inline v1::trace {
namespace detail {

/// Text of no known format is tried as a script, whose parser can say what it saw.
inline result<file_format> trace_format(byte_span head) {
  const file_format found = sniff(head);
  if (found == file_format::perf_data) return found;
  const std::string_view text = as_text(head).substr(0, sniff_size);
  const bool is_text = sniff_magic(text) == file_format::unknown && text.substr(0, 256).find('\0') == text.npos;
  const bool is_profile = found == file_format::sample_text || found == file_format::bolt_yaml;
  if (is_text && (!is_profile || looks_like_perf_script(text))) return file_format::perf_script;
  return fail(errc::not_a_profile,
              {"expected perf.data or the text of 'perf script', found ",
               found == file_format::unknown ? "binary data of no known format" : to_string(found)});
}

/// Passes records on with 32-bit addresses.
template <class Sink>
class narrowing_sink {
 public:
  explicit narrowing_sink(Sink& take) noexcept : sink_(&take) {}

  result<void> operator()(const branch_sample<>& wide) {
    branches_.clear();
    frames_.clear();
    for (const branch<>& each : wide.branches)
      branches_.push_back({narrow(each.from), narrow(each.to), each.mispredicted});
    for (const std::uint64_t frame : wide.frames) frames_.push_back(narrow(frame));
    return deliver(*sink_, branch_sample<std::uint32_t>{branches_, frames_, narrow(wide.ip), wide.weight, wide.pid,
                                                        wide.frames_may_be_offsets});
  }
  template <class Record>
  result<void> operator()(const Record& record) {
    return offer(*sink_, record);
  }

 private:
  static std::uint32_t narrow(std::uint64_t address) noexcept {
    return address >> 32 == 0 ? static_cast<std::uint32_t>(address) : foreign_address<std::uint32_t>;
  }

  Sink* sink_;
  std::vector<branch<std::uint32_t>> branches_;
  std::vector<std::uint32_t> frames_;
};

template <class Sink>
result<trace_info> scan_input(input& in, Sink& take, const scan_options& options) {
  const result<byte_span> head = in.peek(script_head_size);
  if (!head) return head.error();
  const result<file_format> format = trace_format(*head);
  if (!format) return format.error();
  if (*format == file_format::perf_data) {
    if (in.is_whole()) offer_identities_early(*head, take);
    return data_parser<Sink>(in, take, options).parse();
  }
  const auto found = script_parser<Sink>(take, options, has_build_id_prefixes(*head)).parse(in);
  if (!found) return found.error();
  found->report(options.on_warning, in.name());
  return found->info;
}

}  // namespace detail

/// Reads perf.data or the text of `perf script`, plain or gzip-compressed, from front to back.
/// With an `IntPtrT` of 32 bits, wider addresses become `foreign_address`.
template <stream Stream, address_width IntPtrT = std::uint64_t>
class reader {
 public:
  /// `in` must outlive the reader.
  explicit reader(Stream& in, scan_options options = {}) : options_(std::move(options)), in_(in, options_.limits) {}

  /// Looks ahead as far as the first sample with branches, and consumes nothing. If there is none within
  /// `max_line_bytes`, the error says what there was, and how to record and print a trace.
  result<trace_kind> detect() {
    scan_options quiet = options_;
    quiet.on_warning = {};
    const auto ignore = [](const branch_sample<>&) {};
    for (std::size_t wanted = detail::script_head_size;; wanted *= 2) {
      const result<byte_span> ahead = in_.peek(wanted);
      if (!ahead) return ahead.error().in_file(in_.name());
      const bool is_last =
          ahead->size() < wanted || wanted >= options_.limits.max_line_bytes || wanted > SIZE_MAX / 4;
      memory_stream head(as_text(*ahead).substr(0, wanted));
      detail::input content(head, quiet.limits);
      const result<trace_info> seen = detail::scan_input(content, ignore, quiet);
      if (seen && seen->kind) {
        is_pre_aggregated_ = seen->is_pre_aggregated;
        return *seen->kind;
      }
      if (!seen && (is_last || seen.error().code() != errc::truncated)) return seen.error().in_file(in_.name());
      if (is_last) return detail::refuse_branchless(*seen).in_file(in_.name());
    }
  }

  /// Known after `detect` or `read`.
  bool is_pre_aggregated() const noexcept { return is_pre_aggregated_; }

  /// Hands every record to `take`, samples without branches included. Call it once.
  template <sample_sink<IntPtrT> Sink>
  result<trace_info> read(Sink&& take) {
    result<trace_info> info = [&] {
      if constexpr (sizeof(IntPtrT) == 8) {
        return detail::scan_input(in_, take, options_);
      } else {
        detail::narrowing_sink narrowed(take);
        return detail::scan_input(in_, narrowed, options_);
      }
    }();
    if (info) is_pre_aggregated_ = info->is_pre_aggregated;
    return detail::in_file(std::move(info), in_.name());
  }

 private:
  scan_options options_;
  detail::input in_;
  bool is_pre_aggregated_ = false;
};

/// Hands every record of a trace to `take`.
template <address_width IntPtrT = std::uint64_t, stream Stream, sample_sink<IntPtrT> Sink>
result<trace_info> scan(Stream&& in, Sink&& take, const scan_options& options = {}) {
  return reader<std::remove_reference_t<Stream>, IntPtrT>(in, options).read(take);
}

}  // namespace profcore::inline v1::trace
