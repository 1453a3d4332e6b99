#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/trace/parallel_script.hpp"
#include "profcore/detail/trace/step_counter.hpp"
#include "profcore/io/mapped_file.hpp"
#include "profcore/trace/reader.hpp"

namespace profcore::inline v1::trace {

/// Such as `9 samples read: 6 used, 2 outside the binary, 1 without branches`.
inline std::string to_string(const sample_account& account) {
  std::string text = detail::concat({detail::counted(account.read, "sample"), " read: ", account.used, " used"});
  const auto add = [&](std::uint64_t count, const char* cause) {
    if (count != 0) text += detail::concat({", ", count, " ", cause});
  };
  add(account.outside_binary, "outside the binary");
  add(account.other_process, "of other processes");
  add(account.without_branches, "without branches");
  add(account.without_stack, "without a call stack");
  add(account.in_prologue, "in a prologue or epilogue");
  if (account.stack_cut_short != 0)
    text += detail::concat({"; ", account.stack_cut_short, " used with a call stack cut short"});
  return text;
}

/// Counts the ranges and branches of one binary. Its memory follows the code that ran, not the length of the trace.
/// It is also a `sample_sink`, for samples and mappings from any source.
template <symbolizer Code, address_width IntPtrT = std::uint64_t>
class aggregator {
 public:
  /// `code` must outlive the aggregator. Aggregators on different threads need a symbolizer each.
  explicit aggregator(Code& code, aggregate_options options = {})
      : code_(&code), options_(std::move(options)), sum_(code, options_) {
    if (options_.scan.build_id_filter.empty() && code.layout().is_shared_library)
      options_.scan.build_id_filter = code.layout().build_id;
  }

  result<void> operator()(const branch_sample<IntPtrT>& taken) { return sum_(taken); }
  void operator()(const mapping& mapped) { sum_(mapped); }
  void operator()(const process_start& started) { sum_(started); }
  void operator()(const file_identity& identity) { sum_(identity); }

  /// Adds a whole trace, with mappings of its own, or nothing of it.
  template <stream Stream>
  result<trace_info> add(Stream&& in) {
    counter part(*code_, options_);
    return accept(scan<IntPtrT>(in, part, options_.scan), std::move(part), detail::name_of(in));
  }

  /// The same for a file, or `-`. The threads share a plain script between them.
  template <executor Executor = inline_executor>
  result<trace_info> add_file(const std::string& path, Executor&& threads = {}) {
    result<file_stream> in = file_stream::open(path);
    if (!in) return in.error();
    const result<byte_span> head = in->peek(detail::script_head_size);
    if (!head) return head.error();
    counter part(*code_, options_);
    const file_format format = detail::sniff(*head);
    if (format == file_format::perf_data && path != "-" && in->size()) {
      // The limit stops a file that cannot be mapped from being read into memory.
      const result<mapped_file> whole = mapped_file::open(path, {.max_file_bytes = 0});
      if (whole) detail::offer_identities_early(whole->bytes(), part);
    }
    const bool is_short = in->size() && *in->size() < std::uint64_t{1} << 20;
    if (format != file_format::perf_script || threads.concurrency() < 2 || is_short ||
        as_text(*head).starts_with("\xef\xbb\xbf")) {
      return accept(scan_with_progress(*in, part), std::move(part), in->name());
    }
    const auto found = detail::parallel_script<Code>(*code_, *in, detail::has_build_id_prefixes(*head), options_)
                           .count(part, threads);
    if (!found) return found.error().in_file(in->name());
    found->report(options_.scan.on_warning, in->name());
    return accept(trace_info(found->info), std::move(part), in->name());
  }

  /// Takes over what `other` counted, for the same binary and with the same options.
  result<void> add(aggregator&& other) {
    PROFCORE_DETAIL_TRY(other.sum_.space.check_build());
    return sum_.absorb(std::move(other.sum_));
  }

  const sample_account& account() const noexcept { return sum_.account; }

  /// Fails, with the likely cause, if no sample fell in the binary.
  result<counters> finish() {
    PROFCORE_DETAIL_TRY(check_span());
    PROFCORE_DETAIL_TRY(sum_.space.check_build());
    const context_form with_stacks = detail::uses_probes(*code_) ? context_form::call_sites : context_form::frames;
    result<counters> counts =
        detail::step_counter(*code_, sum_.walked, sum_.has_contexts() ? with_stacks : context_form::none,
                             options_.contexts, options_.scan.limits.max_nesting)
            .run(options_.rule, sum_.ips);
    if (!counts) return counts;
    if (counts->blocks.empty() ||
        (counts->blocks.size() == 1 && counts->blocks[0].branches.empty() && counts->blocks[0].ranges.empty())) {
      return detail::fail(errc::empty, {"no sample falls in ", detail::quoted{code_->layout().name}, " (",
                                        to_string(account()), "); ", sum_.space.describe_files()});
    }
    warn_of_doubts();
    return counts;
  }

 private:
  using counter = detail::sample_counter<Code>;

  result<void> check_span() const {
    if (detail::code_span::of(code_->layout()).size < detail::no_offset) return {};
    return detail::fail(errc::unsupported,
                        {"the code of ", detail::quoted{code_->layout().name}, " spans 4 GiB or more"});
  }

  result<trace_info> scan_with_progress(file_stream& in, counter& part) const {
    std::uint64_t done = 0;
    const auto next = [&] {
      result<byte_span> chunk = in.next();
      if (chunk && options_.on_progress) options_.on_progress(done += chunk->size(), in.size().value_or(0));
      return chunk;
    };
    return scan<IntPtrT>(detail::erased_stream{next, in.name()}, part, options_.scan);
  }

  result<trace_info> accept(result<trace_info> info, counter&& part, std::string_view name) {
    if (!info) return info;
    PROFCORE_DETAIL_TRY(detail::in_file(part.space.check_build(), name));
    if (!info->kind) return detail::refuse_branchless(*info).in_file(name);
    const bool is_unused = part.account.used == 0;
    PROFCORE_DETAIL_TRY(detail::in_file(sum_.absorb(std::move(part)), name));
    if (is_unused) unused_traces_ += detail::concat({unused_traces_.empty() ? "" : ", ", detail::quoted{name}});
    return info;
  }

  void warn_of_doubts() const {
    const auto warn = [&](errc code, detail::pieces message) {
      detail::warn(options_.scan.on_warning, detail::fail(code, message));
    };
    const detail::quoted name{code_->layout().name};
    if (account().without_mapping != 0) {
      warn(errc::assumption,
           {"no mapping of ", name, " precedes ", detail::counted(account().without_mapping, "sample"),
            ", so it is assumed to be at its link-time address; ", sum_.space.describe_files()});
    }
    if (account().stack_ignored != 0) {
      warn(errc::data_loss, {"the call stacks of ", detail::counted(account().stack_ignored, "sample"),
                             " are ignored, because the first sample has none"});
    }
    if (!unused_traces_.empty()) warn(errc::empty, {"no sample of ", unused_traces_, " falls in ", name});
    if (account().used > detail::max_u64 >> 32) {
      for (const auto& each : sum_.walked.steps()) {
        if (each.value.count == detail::max_u64)
          return warn(errc::overflow, {"a count stopped at its largest value"});
      }
    }
  }

  Code* code_;
  aggregate_options options_;
  counter sum_;
  std::string unused_traces_;
};

}  // namespace profcore::inline v1::trace
