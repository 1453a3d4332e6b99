#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/trace/perf_data/event_table.hpp"
#include "profcore/detail/trace/perf_data/file_records.hpp"

namespace profcore::inline v1::trace::detail {

/// A sample whose branches are still as the file has them.
struct stored_sample {
  static constexpr std::size_t branch_size = 24;

  std::uint32_t event = 0;
  std::uint64_t ip = 0, period = 0;
  std::int32_t pid = no_pid, tid = no_pid;
  cpu_mode mode = cpu_mode::unknown;
  std::span<const std::uint64_t> frames;
  std::size_t kernel_frames = 0;  ///< How many of them, from the leaf on, are the kernel's.
  bool is_deferred = false;       ///< The user's frames will come later, with `cookie`.
  std::uint64_t cookie = 0;
  byte_span branches;
  std::endian order = std::endian::little;

  std::size_t branch_count() const noexcept { return branches.size() / branch_size; }
  /// A branch has its source, its target and its flags.
  std::uint64_t branch_word(std::size_t branch, std::size_t word) const noexcept {
    return profcore::detail::load<std::uint64_t>(branches.data() + branch * branch_size + 8 * word, order);
  }
};

/// Takes the kernel's samples apart. `Out` has these, which return a `result`:
///
///     admits(const event_table<>&, const known_event&)   whether to read a sample of this event
///     take(const stored_sample&, const known_event&)
///     take(data_record&)                                 any record that is neither a sample nor a loss
///
/// With `Out::splits_groups`, a sample that has the counters of a group becomes one for each that has risen.
template <class Out>
class record_decoder {
 public:
  record_decoder(Out& out, const scan_options& options) : out_(&out), options_(&options) {}

  event_table<> events;

  bool has_samples() const noexcept { return has_samples_; }
  /// perf 6.1 and later end with the kernel's own count of the losses that they have already recorded.
  std::uint64_t lost() const noexcept { return std::max(lost_records_, lost_samples_); }
  /// The samples whose deferred call chains never came.
  std::uint64_t unjoined() const noexcept { return unjoined_; }

  /// Passes on the samples that still wait for their call chains. Call it after the last record.
  result<void> give_up_deferred() {
    while (!deferred_.empty()) PROFCORE_DETAIL_TRY(give_up_oldest());
    return {};
  }

  result<void> decode(data_record& record) {
    constexpr unsigned filtered_flag = 15;
    cursor& in = record.body;
    switch (record.type) {
      case record_type::sample:
        return decode_sample(record);
      case record_type::deferred_call_chain:
        return decode_deferred(record);
      case record_type::lost:
        in.skip(8, "event id");
        lost_records_ = saturating_add(lost_records_, in.u64("lost count"));
        return in.status();
      case record_type::lost_samples:
        if (!record.has_flag(filtered_flag)) lost_samples_ = saturating_add(lost_samples_, in.u64("lost count"));
        return in.status();
      default:
        return out_->take(record);
    }
  }

 private:
  /// A sample that waits for the rest of its call chain, which the kernel takes on its way back to user space.
  struct deferred_sample {
    stored_sample sample;
    std::vector<std::uint64_t> frames;
    std::string branches;

    std::uint64_t bytes() const noexcept { return 200 + 8 * frames.size() + branches.size(); }
  };

  result<void> decode_sample(data_record& record) {
    using enum event_layout::field;
    const known_event* const event = events.event_of(record);
    cursor& in = record.body;
    if (event == nullptr)
      return fail(errc::malformed, in.where(), {"a sample comes before any description of its event"});
    has_samples_ = true;
    if (const result<bool> wanted = out_->admits(events, *event); !wanted || !*wanted)
      return wanted ? result<void>{} : wanted.error();
    stored_sample taken;
    taken.event = event->index;
    taken.mode = record.mode();
    taken.order = in.order();
    read_fixed_fields(in, *event, taken);
    if (event->has(read)) event->read_counters(in, counters_);
    if (event->has(call_chain)) read_frames(in, taken);
    if (event->has(raw)) in.skip(in.u32("raw data size"), "raw data");
    if (event->has(branch_stack) && !options_->ignore_branches) {
      const std::uint64_t count = in.u64("branch count");
      if (event->has_branch_index()) in.skip(8, "branch index");
      taken.branches = in.array(count, stored_sample::branch_size, "branch stack");
    }
    if (!in) return in.error();
    if (Out::splits_groups && event->reads_counters()) return split_group(taken);
    return taken.is_deferred ? defer(taken) : out_->take(taken, *event);
  }

  static void read_fixed_fields(cursor& in, const known_event& event, stored_sample& taken) noexcept {
    using enum event_layout::field;
    using profcore::detail::load;
    const byte_span fields =
        in.bytes(event.before_time + event.before_period + (event.has(period) ? 8 : 0), "sample");
    if (!in) return;
    if (event.has(ip)) taken.ip = load<std::uint64_t>(&fields[event.has(identifier) ? 8 : 0], in.order());
    if (event.has(tid)) {
      const auto id_at = [&](std::size_t at) {
        return std::max(static_cast<std::int32_t>(load<std::uint32_t>(&fields[at], in.order())), no_pid);
      };
      taken.pid = id_at(event.before_time - 8);
      taken.tid = id_at(event.before_time - 4);
    }
    taken.period =
        event.has(period) ? load<std::uint64_t>(&fields[fields.size() - 8], in.order()) : event.fixed_period;
  }

  result<void> split_group(stored_sample& taken) {
    for (const auto& [value, id] : counters_) {
      const known_event* const member = events.with_id(id);
      if (member == nullptr) continue;
      const auto thread = static_cast<std::uint64_t>(member->is_inherited ? taken.tid : no_pid);
      const std::uint64_t before = std::exchange(last_values_[word_pair{id, thread}], value);
      if (value <= before) continue;
      taken.event = member->index;
      taken.period = value - before;
      PROFCORE_DETAIL_TRY(taken.is_deferred ? defer(taken) : out_->take(taken, *member));
    }
    return {};
  }

  void read_frames(cursor& in, stored_sample& taken) {
    constexpr std::uint64_t first_marker = 0 - std::uint64_t{4095}, kernel_marker = 0 - std::uint64_t{128},
                            user_deferred = 0 - std::uint64_t{640};
    const byte_span words = in.array(in.u64("call chain length"), 8, "call chain");
    if (frames_.size() < words.size() / 8) frames_.resize(words.size() / 8);
    std::size_t count = 0;
    bool is_cookie = false, in_kernel = taken.mode == cpu_mode::kernel;
    for (std::size_t at = 0; at < words.size(); at += 8) {
      const auto frame = profcore::detail::load<std::uint64_t>(&words[at], in.order());
      if (std::exchange(is_cookie, frame == user_deferred)) {
        taken.is_deferred = true;
        taken.cookie = frame;
      } else if (frame >= first_marker) {
        in_kernel = frame == kernel_marker && taken.kernel_frames == count;
      } else {
        frames_[count++] = frame;
        if (in_kernel) taken.kernel_frames = count;
      }
    }
    taken.frames = std::span(frames_).first(count);
  }

  result<void> defer(const stored_sample& taken) {
    deferred_sample kept{taken, {taken.frames.begin(), taken.frames.end()}, std::string(as_text(taken.branches))};
    deferred_bytes_ += kept.bytes();
    deferred_.emplace(taken.cookie, std::move(kept));
    while (deferred_bytes_ > options_->reorder_bytes) PROFCORE_DETAIL_TRY(give_up_oldest());
    return {};
  }

  result<void> decode_deferred(data_record& record) {
    const std::uint64_t cookie = record.body.u64("cookie");
    stored_sample rest;
    read_frames(record.body, rest);
    PROFCORE_DETAIL_TRY(record.body.status());
    // Each sample of one stay in the kernel has the same cookie.
    for (auto found = deferred_.lower_bound(cookie); found != deferred_.end() && found->first == cookie;)
      PROFCORE_DETAIL_TRY(release(found++, &rest));
    return {};
  }

  /// A cookie holds a count in its upper half, so the smallest is about the oldest.
  result<void> give_up_oldest() {
    ++unjoined_;
    return release(deferred_.begin(), nullptr);
  }

  result<void> release(typename std::multimap<std::uint64_t, deferred_sample>::iterator place,
                       const stored_sample* rest) {
    deferred_bytes_ -= place->second.bytes();
    auto [taken, frames, branches] = std::move(place->second);
    deferred_.erase(place);
    if (rest != nullptr) {
      frames.insert(frames.end(), rest->frames.begin(), rest->frames.end());
    } else {
      frames.clear();
      taken.kernel_frames = 0;
    }
    taken.frames = frames;
    taken.branches = as_bytes(branches);
    return out_->take(taken, events.all()[taken.event]);
  }

  Out* out_;
  const scan_options* options_;
  std::vector<std::uint64_t> frames_;
  std::vector<counter_value> counters_;
  table<word_pair, std::uint64_t> last_values_;             // By counter and thread.
  std::multimap<std::uint64_t, deferred_sample> deferred_;  // By cookie.
  std::uint64_t deferred_bytes_ = 0, unjoined_ = 0, lost_records_ = 0, lost_samples_ = 0;
  bool has_samples_ = false;
};

}  // namespace profcore::inline v1::trace::detail
