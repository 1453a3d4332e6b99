#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/turns.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/count/sample_counter.hpp"
#include "profcore/detail/trace/script/cutter.hpp"
#include "profcore/detail/trace/script/parser.hpp"

namespace profcore::inline v1::trace::detail {

/// Counts a script on several threads. They take turns at reading a small part, so a slow thread takes fewer. A
/// part's samples depend on the mappings before it, so whoever reads a part tells the others of its events.
template <address_width IntPtrT>
class parallel_script {
 public:
  parallel_script(code_ref code, file_stream& in, const std::string& path, bool has_prefixes,
                  const aggregate_options& options)
      : code_(code),
        options_(&options),
        has_prefixes_(has_prefixes),
        size_(in.size().value_or(0)),
        source_(in, path),
        cutter_(source_, options.scan.limits) {}

  result<script_findings<>> count(sample_counter<>& sum, executor_ref threads) && {
    sum_ = &sum;
    // Only one thread at a time can read a pipe. Each has tables of its own, which are summed at the end.
    inboxes_.resize(std::min<std::size_t>(threads.concurrency(), source_.can_read_ahead() ? 16 : 6));
    threads.run(inboxes_.size(), [&](std::size_t thread) { work(thread); });
    if (!parts_.status()) return found_.following(parts_.status().error());
    PROFCORE_DETAIL_TRY(std::move(summed_));
    PROFCORE_DETAIL_TRY(sum.absorb(*std::move(finished_)));
    return std::move(found_);
  }

 private:
  using outcome = result<script_findings<>>;

  /// Holds the turn except while it parses.
  void work(std::size_t thread) {
    sample_counter<> counter(code_, *options_, &code_guard_);
    byte_buffer buffer;
    turn held = parts_.wait();
    counter.space = sum_->space;
    std::string& inbox = inboxes_[thread].emplace();
    const auto has_more = [&] {
      if (!cutter_.has_ended()) source_.read_ahead(buffer, held);
      return !cutter_.has_ended();
    };
    const auto count_next = [&](std::size_t) {
      for (std::string_view lines = inbox; !lines.empty();) follow(take_until(lines, '\n'), counter.space);
      inbox.clear();
      if (sum_->is_hybrid) counter.adopt_kind(*sum_->is_hybrid);
      outcome found = count_part(counter, buffer, inbox, held);
      if (!held) held.lock();
      if (counter.is_hybrid) sum_->adopt_kind(*counter.is_hybrid);
      return found;
    };
    parts_.take(held, has_more, count_next,
                [&](std::size_t, const script_findings<>& part) { return found_.append(part), result<void>{}; });
    inboxes_[thread].reset();
    held.unlock();
    counter.walked.settle();
    held.lock();
    hand_in(std::move(counter), held);
  }

  /// Threads add up their tables in pairs, and give up the turn meanwhile.
  void hand_in(sample_counter<>&& counter, turn& held) {
    while (finished_ && parts_.status() && summed_) {
      std::optional<sample_counter<>> other = std::exchange(finished_, std::nullopt);
      held.unlock();
      result<void> added = counter.absorb(*std::move(other));
      other.reset();
      held.lock();
      if (summed_) summed_ = std::move(added);
    }
    finished_ = std::move(counter);
  }

  /// A part goes on until a chunk ends a sample. The first sample with branches decides whether the trace is
  /// hybrid, so until then the other threads wait.
  outcome count_part(sample_counter<>& counter, byte_buffer& buffer, const std::string& inbox, turn& held) {
    const bool has_branches_before = counter.is_hybrid.has_value();
    bool is_whole = false;
    const auto next = [&]() -> result<byte_span> {
      if (is_whole) return byte_span{};
      const auto chunk = cutter_.next(buffer);
      if (!chunk) return chunk.error();
      if (chunk->may_hold_events) announce_events(chunk->text, inbox);
      if (options_->on_progress) options_->on_progress(bytes_read_ += chunk->text.size(), size_);
      is_whole = chunk->ends_sample;
      if (is_whole && has_branches_before) held.unlock();
      return as_bytes(chunk->text);
    };
    erased_stream part{next};
    return script_parser<IntPtrT>(sample_sink_ref<IntPtrT>(&counter), options_->scan, has_prefixes_)
        .parse(part, has_branches_before);
  }

  void announce_events(std::string_view text, const std::string& own_inbox) {
    const std::string_view marker = event_marker.substr(event_marker.find('_'));  // Samples seldom hold a '_'.
    for (std::size_t at = 0; (at = text.find(marker, at)) != text.npos;) {
      const std::size_t start = last_newline(text.substr(0, at)) + 1;
      at = text.find('\n', at);
      const std::string_view line = text.substr(start, at - start);
      follow(line, sum_->space);
      for (std::optional<std::string>& inbox : inboxes_) {
        if (inbox && &*inbox != &own_inbox) inbox->append(line).push_back('\n');
      }
    }
  }

  /// Faults are left for the parser, which reads the same line and knows its number.
  static void follow(std::string_view line, address_space<>& space) {
    static_cast<void>(parse_event(trim(line), event_sink_ref(&space)));
  }

  code_ref code_;
  const aggregate_options* options_;
  bool has_prefixes_;
  std::uint64_t size_;
  std::mutex code_guard_;
  turns<script_findings<>> parts_;

  // These belong to the thread that has the turn.
  script_source<> source_;
  script_cutter<> cutter_;
  sample_counter<>* sum_ = nullptr;
  std::vector<std::optional<std::string>>
      inboxes_;  // For each running thread, the events that it has yet to follow.
  std::uint64_t bytes_read_ = 0;
  script_findings<> found_;
  std::optional<sample_counter<>> finished_;
  result<void> summed_;
};

}  // namespace profcore::inline v1::trace::detail
