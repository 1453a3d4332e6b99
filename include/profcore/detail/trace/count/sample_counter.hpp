#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "profcore/detail/trace/count/address_space.hpp"
#include "profcore/detail/trace/count/unwinder.hpp"
#include "profcore/trace/aggregator.hpp"

namespace profcore::inline v1::trace::detail {

/// One thread's sink: it places each sample in its process, accounts for it, and hands it to the unwinder.
template <class = void>
struct sample_counter {
  sample_counter(code_ref code, const aggregate_options& options, std::mutex* guard = nullptr)
      : space(code.layout(), options.pid, options.is_kernel),
        walked(code, guard),
        uses_addresses(options.accept_branchless),
        layout_(&code.layout()),
        limits_(options.scan.limits),
        rule_(options.rule),
        keeps_stacks_(!options.ignore_stacks),
        is_kernel_(options.is_kernel) {
    space.keeps_mappings = static_cast<bool>(options.on_mapping);
  }

  void operator()(const mapping& mapped) { space(mapped); }
  void operator()(const process_start& started) { space(started); }
  void operator()(const file_identity& identity) { space(identity); }

  template <class IntPtrT>
  result<void> operator()(const branch_sample<IntPtrT>& taken) {
    tally(account.read, taken);
    const placement place = space.locate(taken);
    PROFCORE_DETAIL_TRY(place.copies.empty() ? take(taken, place) : take(in_one_copy(taken, place), place));
    return check_size();
  }

  bool has_contexts() const noexcept { return keeps_stacks_ && is_hybrid.value_or(false); }

  /// Takes what another part of the same trace has decided.
  void adopt_kind(bool has_stacks) noexcept {
    if (uses_addresses) turn_to_branches();
    is_hybrid = has_stacks;
  }

  result<void> absorb(sample_counter&& other) {
    if (is_hybrid && other.is_hybrid && has_contexts() != other.has_contexts()) {
      return fail(errc::incompatible,
                  {"traces with and without call stacks cannot be summed, unless stacks are ignored "
                   "(",
                   remedy::trace_ignore_stacks, ")"});
    }
    if (!is_hybrid) is_hybrid = other.is_hybrid;
    if (uses_addresses != other.uses_addresses) (uses_addresses ? *this : other).turn_to_branches();
    walked.absorb(std::move(other.walked), has_contexts());
    space.add_files_of(other.space);
    for (const auto& [ip, count] : other.ips) add_weighted(ips[ip], count, 1);
    using all = sample_account;
    for (const auto field : {&all::read, &all::used, &all::without_branches, &all::outside_binary,
                             &all::other_process, &all::without_stack, &all::in_prologue, &all::without_mapping,
                             &all::stack_cut_short, &all::stack_ignored}) {
      add_weighted(account.*field, other.account.*field, 1);
    }
    has_kernel_stacks |= other.has_kernel_stacks;
    has_unnamed_offsets |= other.has_unnamed_offsets;
    return check_size();
  }

  address_space<> space;
  unwinder<> walked;
  table<code_offset, std::uint64_t> ips;
  sample_account account;
  std::optional<bool> is_hybrid;     // The first sample with branches decides.
  bool uses_addresses;               // Until a sample has branches.
  bool has_kernel_stacks = false;    // Some end in the kernel, though the sample's branches are in the binary.
  bool has_unnamed_offsets = false;  // A sample's address may be an offset in the binary, or in any other file.

 private:
  template <class Sample>
  static result<void> drop(std::uint64_t& cause, const Sample& taken) noexcept {
    tally(cause, taken);
    return {};
  }

  template <class Sample>
  static void tally(std::uint64_t& total, const Sample& taken) noexcept {
    total = saturating_add(total, taken.weight);
  }

  result<void> check_size() const {
    memory_budget budget(limits_);
    if (budget.spend(walked.bytes() + space.bytes() + 48 * std::uint64_t{ips.size()})) [[likely]]
      return {};
    return budget.error({});
  }

  template <class Sample>
  result<void> take(const Sample& taken, const placement& place) {
    if (!taken.branches.empty() && !is_hybrid) [[unlikely]]
      decide(taken, place);
    if (place.source == placement::other_process) return drop(account.other_process, taken);
    if (taken.branches.empty()) return take_address(taken, place);
    if (place.source == placement::absent || !is_hybrid) return drop(account.outside_binary, taken);
    if (rule_ == counting_rule::addresses) count_ip(walked.offset_of(taken.ip, place.start), taken);
    if (!*is_hybrid) return count(taken, place, call_tree::root);
    if (taken.frames.empty()) return drop(account.without_stack, taken);
    place_frames(taken, place.start);
    std::uint32_t stack = 0;
    const result<stack_fate> fate = walked.enter(frames_, stack);
    if (!fate) return fate.error();
    if (*fate == stack_fate::in_prologue) return drop(account.in_prologue, taken);
    return count(taken, place, stack, *fate == stack_fate::cut_short);
  }

  /// With frame pointers, a sample of a program has at least one frame in user space. With `--call-graph dwarf`,
  /// perf records only the kernel's frames. A thread of the kernel has no others either way, and so says nothing.
  template <class Sample>
  void decide(const Sample& taken, const placement& place) {
    if (uses_addresses) turn_to_branches();
    if (!ends_in_kernel(taken)) {
      is_hybrid = !taken.frames.empty() && rule_ == counting_rule::instructions;
    } else if (place.source != placement::absent && place.source != placement::other_process &&
               std::any_of(taken.branches.begin(), taken.branches.end(), [&](const auto& each) {
                 return (walked.offset_of(each.from, place.start) & walked.offset_of(each.to, place.start)) !=
                        outside;
               })) {
      is_hybrid = false;
    }
  }

  template <class Sample>
  bool ends_in_kernel(const Sample& taken) const noexcept {
    const auto is_in_kernel = [](std::uint64_t frame) { return frame >> 63 != 0 && frame != foreign_address<>; };
    return !is_kernel_ && rule_ == counting_rule::instructions && !taken.frames.empty() &&
           std::all_of(taken.frames.begin(), taken.frames.end(), is_in_kernel);
  }

  /// The samples so far turn out to be the few without branches that any trace has.
  void turn_to_branches() noexcept {
    uses_addresses = false;
    account.without_branches =
        saturating_add(std::exchange(account.used, 0), std::exchange(account.outside_binary, 0));
    account.without_mapping = 0;
    if (rule_ == counting_rule::instructions) ips.clear();
  }

  template <class Sample>
  result<void> take_address(const Sample& taken, placement place) {
    const bool is_wanted = uses_addresses || rule_ == counting_rule::addresses;
    const bool is_counted =
        is_wanted && place.source != placement::absent && count_ip(place_ip(taken, place), taken);
    if (!uses_addresses) return drop(account.without_branches, taken);
    if (is_counted && place.source == placement::assumed) tally(account.without_mapping, taken);
    return drop(is_counted ? account.used : account.outside_binary, taken);
  }

  template <class Sample>
  code_offset place_ip(const Sample& taken, placement& place) {
    if (!taken.leaf_file.empty() && !space.is_binary(taken.leaf_file) && taken.leaf_file.starts_with('/'))
      return outside;
    const code_offset loaded = walked.offset_of(taken.ip, place.start);
    if (loaded != outside || taken.frames.empty() || !taken.frames_may_be_offsets) return loaded;
    const code_offset as_offset = from_file_offset(taken.ip);
    has_unnamed_offsets |= taken.leaf_file.empty() && as_offset != outside;
    place.source = placement::mapped;  // An offset needs no mapping.
    return !taken.leaf_file.empty() && space.is_binary(taken.leaf_file) ? as_offset : outside;
  }

  template <class Sample>
  bool count_ip(code_offset ip, const Sample& taken) {
    if (ip == outside || taken.ip == 0) return false;
    tally(ips[ip], taken);
    return true;
  }

  template <class Sample>
  result<void> count(const Sample& taken, const placement& place, std::uint32_t stack, bool is_cut_short = false) {
    using enum walk_mode;
    const bool is_used =
        has_contexts() ? walked.count<with_stacks>(taken.branches, place.start, taken.weight, stack)
        : rule_ == counting_rule::addresses ? walked.count<by_address>(taken.branches, place.start, taken.weight, 0)
                                            : walked.count<flat>(taken.branches, place.start, taken.weight, 0);
    if (!is_used) return drop(account.outside_binary, taken);
    if (place.source == placement::assumed) tally(account.without_mapping, taken);
    if (is_cut_short && has_contexts()) tally(account.stack_cut_short, taken);
    if (!taken.frames.empty() && !has_contexts() && keeps_stacks_ && rule_ == counting_rule::instructions) {
      if (ends_in_kernel(taken)) {
        has_kernel_stacks = true;
      } else {
        tally(account.stack_ignored, taken);
      }
    }
    return drop(account.used, taken);
  }

  /// The sample as if its process had run only the copy of the binary at `place.start`. Valid until the next call.
  template <class Sample>
  PROFCORE_DETAIL_NOINLINE branch_sample<> in_one_copy(const Sample& taken, const placement& place) {
    const auto moved = [&](std::uint64_t address) {
      if (walked.offset_of(address, place.start) != outside) return address;
      for (const std::uint64_t copy : place.copies) {
        if (walked.offset_of(address, copy) != outside) return address - copy + place.start;
      }
      return address;
    };
    moved_branches_.clear();
    moved_frames_.clear();
    for (const auto& each : taken.branches)
      moved_branches_.push_back({moved(each.from), moved(each.to), each.mispredicted});
    for (const std::uint64_t frame : taken.frames) moved_frames_.push_back(moved(frame));
    return {moved_branches_, moved_frames_, moved(taken.ip), taken.weight, taken.pid, taken.frames_may_be_offsets,
            taken.leaf_file};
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
  limits limits_;
  counting_rule rule_;
  bool keeps_stacks_, is_kernel_;
  std::vector<code_offset> frames_;
  std::vector<branch<>> moved_branches_;
  std::vector<std::uint64_t> moved_frames_;
};

}  // namespace profcore::inline v1::trace::detail
