#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/mutex.hpp"
#include "profcore/detail/trace/address_space.hpp"
#include "profcore/detail/trace/unwinder.hpp"

namespace profcore::inline v1::trace {

struct aggregate_options {
  /// A shared library's build id is the `build_id_filter` unless one is given.
  scan_options scan = {};
  counting_rule rule = counting_rule::instructions;
  /// Counts hybrid samples without their contexts.
  bool ignore_stacks = false;
  /// The binary is a Linux kernel image.
  bool is_kernel = false;
  /// Counts this process only.
  std::optional<std::int32_t> pid = {};
  context_options contexts = {};
  /// Is told the bytes of a file that are done, and its size or 0, by one thread at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> on_progress = {};
};

/// What became of the samples, each counted as often as its weight says. `read` is `used` plus the five causes.
struct sample_account {
  std::uint64_t read = 0, used = 0;
  std::uint64_t without_branches = 0;
  std::uint64_t outside_binary = 0;
  std::uint64_t other_process = 0;
  std::uint64_t without_stack = 0;  ///< In a hybrid trace.
  std::uint64_t in_prologue = 0;    ///< Or in an epilogue, where a call stack cannot be trusted.
  // Among those that were used:
  std::uint64_t without_mapping = 0;  ///< The binary was assumed to be at its link-time address.
  std::uint64_t stack_cut_short = 0;  ///< A frame follows no call, so the callers beyond it are unknown.
  std::uint64_t stack_ignored = 0;    ///< It has a call stack, but the trace's first sample had none.

  friend bool operator==(const sample_account&, const sample_account&) = default;
};

namespace detail {

/// One thread's sink: it places each sample in its process, accounts for it, and hands it to the unwinder.
template <symbolizer Code>
struct sample_counter {
  sample_counter(Code& code, const aggregate_options& options, mutex* guard = nullptr)
      : space(code.layout(), options.pid, options.is_kernel),
        walked(code, guard),
        layout_(&code.layout()),
        rule_(options.rule),
        keeps_stacks_(!options.ignore_stacks) {}

  template <class Event>
    requires std::invocable<address_space<>&, const Event&>
  void operator()(const Event& event) {
    space(event);
  }

  template <class IntPtrT>
  result<void> operator()(const branch_sample<IntPtrT>& taken) {
    account.read = saturating_add(account.read, taken.weight);
    if (!is_hybrid && !taken.branches.empty())
      is_hybrid = !taken.frames.empty() && rule_ == counting_rule::instructions;
    const placement place = space.locate(taken);
    if (place.source == placement::other_process) return tally(account.other_process, taken);
    if (rule_ == counting_rule::addresses && place.source != placement::absent) count_ip(taken, place.start);
    if (taken.branches.empty()) return tally(account.without_branches, taken);
    if (place.source == placement::absent) return tally(account.outside_binary, taken);
    if (!*is_hybrid) return count(taken, place, call_tree<>::root);
    if (taken.frames.empty()) return tally(account.without_stack, taken);
    place_frames(taken, place.start);
    std::uint32_t stack = 0;
    const result<stack_fate> fate = walked.enter(frames_, stack);
    if (!fate) return fate.error();
    if (*fate == stack_fate::in_prologue) return tally(account.in_prologue, taken);
    return count(taken, place, stack, *fate == stack_fate::cut_short);
  }

  bool has_contexts() const noexcept { return keeps_stacks_ && is_hybrid.value_or(false); }

  result<void> absorb(sample_counter&& other) {
    if (is_hybrid && other.is_hybrid && has_contexts() != other.has_contexts()) {
      return fail(errc::incompatible,
                  {"traces with and without call stacks cannot be summed, unless stacks are ignored "
                   "(--ignore-stack-samples)"});
    }
    if (!is_hybrid) is_hybrid = other.is_hybrid;
    walked.absorb(std::move(other.walked), has_contexts());
    space.add_files_of(other.space);
    for (const auto& [ip, count] : other.ips) ips[ip] = saturating_add(ips[ip], count);
    using all = sample_account;
    for (const auto field : {&all::read, &all::used, &all::without_branches, &all::outside_binary,
                             &all::other_process, &all::without_stack, &all::in_prologue, &all::without_mapping,
                             &all::stack_cut_short, &all::stack_ignored}) {
      account.*field = saturating_add(account.*field, other.account.*field);
    }
    return {};
  }

  address_space<> space;
  unwinder<Code> walked;
  table<code_offset, std::uint64_t> ips;
  sample_account account;
  std::optional<bool> is_hybrid;  // The first sample with branches decides.

 private:
  template <class Sample>
  static result<void> tally(std::uint64_t& total, const Sample& taken) noexcept {
    total = saturating_add(total, taken.weight);
    return {};
  }

  template <class Sample>
  void count_ip(const Sample& taken, std::uint64_t start) {
    const code_offset ip = walked.offset_of(taken.ip, start);
    if (ip != outside && taken.ip != 0) add_weighted(ips[ip], 1, taken.weight);
  }

  template <class Sample>
  result<void> count(const Sample& taken, placement place, std::uint32_t stack, bool is_cut_short = false) {
    using enum walk_mode;
    const bool is_used = has_contexts()
                             ? walked.template count<with_stacks>(taken.branches, place.start, taken.weight, stack)
                         : rule_ == counting_rule::addresses
                             ? walked.template count<by_address>(taken.branches, place.start, taken.weight, 0)
                             : walked.template count<flat>(taken.branches, place.start, taken.weight, 0);
    if (!is_used) return tally(account.outside_binary, taken);
    const auto tally_if = [&](bool applies, std::uint64_t& total) {
      total = saturating_add(total, applies ? taken.weight : 0);
    };
    tally_if(place.source == placement::assumed, account.without_mapping);
    tally_if(is_cut_short && has_contexts(), account.stack_cut_short);
    tally_if(!*is_hybrid && !taken.frames.empty() && keeps_stacks_ && rule_ == counting_rule::instructions,
             account.stack_ignored);
    return tally(account.used, taken);
  }

  code_offset from_file_offset(std::uint64_t offset) const noexcept {
    for (const code_segment& segment : layout_->segments) {
      if (offset - segment.offset < segment.size)
        return walked.offset_of(offset - segment.offset + segment.address, layout_->base_address());
    }
    return outside;
  }

  /// Branches are always run-time addresses, and a leaf lies shortly after the newest target. That tells the two
  /// forms apart. Failing that, frames are offsets if they are small and none lies in the loaded code.
  template <class Sample>
  bool frames_are_offsets(const Sample& taken, std::uint64_t start) const noexcept {
    constexpr std::uint64_t near = 1 << 16;
    const std::uint64_t leaf = taken.frames[0], target = taken.branches[0].to;
    if (!taken.frames_may_be_offsets || leaf - target < near) return false;
    const code_offset as_offset = from_file_offset(leaf), placed = walked.offset_of(target, start);
    if (as_offset != outside && placed != outside && as_offset - placed < near) return true;
    std::uint64_t first_in_user_space = 0;
    for (const std::uint64_t frame : taken.frames) {
      if (walked.offset_of(frame, start) != outside) return false;
      if (first_in_user_space == 0 && frame >> 63 == 0) first_in_user_space = frame;
    }
    return first_in_user_space >> 32 == 0;
  }

  template <class Sample>
  void place_frames(const Sample& taken, std::uint64_t start) {
    const bool are_offsets = frames_are_offsets(taken, start);
    frames_.clear();
    for (const std::uint64_t frame : taken.frames)
      frames_.push_back(are_offsets ? from_file_offset(frame) : walked.offset_of(frame, start));
    // An offset does not say which file it is in, but for the leaf the newest branch does.
    if (are_offsets && walked.offset_of(taken.branches[0].to, start) == outside) frames_[0] = outside;
  }

  const code_layout* layout_;
  counting_rule rule_;
  bool keeps_stacks_;
  std::vector<code_offset> frames_;
};

}  // namespace detail
}  // namespace profcore::inline v1::trace
