#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

/// A random sample of temporal traces that does not depend on their order: the luck of each trace is a
/// hash of its content.
template <class = void>
class trace_sample {
 public:
  explicit trace_sample(std::uint64_t most_traces, std::uint64_t longest) noexcept
      : most_traces_(most_traces), longest_(longest) {}

  void add(std::vector<temporal_trace> traces, std::uint64_t seen, std::uint64_t weight) {
    seen_ = saturating_add(seen_, std::max<std::uint64_t>(seen, traces.size()));
    if (!traces.empty()) ++sources_;
    for (temporal_trace& trace : traces) {
      if (trace.functions.size() > longest_) trace.functions.resize(to_size(longest_));
      trace.weight = saturating_multiply(trace.weight, weight);
      std::uint64_t luck = hash_words(0x9e3779b97f4a7c15, trace.weight);
      for (const std::uint64_t function : trace.functions) luck = hash_words(luck, function);
      if (!trace.functions.empty()) kept_.push_back({std::move(trace), luck, 1});
    }
    if (sources_ > 1 && kept_.size() / 2 > most_traces_) thin_out();
  }

  void absorb(trace_sample& other) {
    seen_ = saturating_add(seen_, other.seen_);
    sources_ += other.sources_;
    for (distinct_trace& each : other.kept_) kept_.push_back(std::move(each));
  }

  void finish(metadata& facts) {
    facts.traces_seen = seen_;
    if (sources_ == 1 && kept_.size() <= most_traces_) {
      for (distinct_trace& each : kept_) facts.traces.push_back(std::move(each.trace));
      return;
    }
    thin_out();
    std::vector<word_pair> draws;  // One for each run that a trace stands for: its luck, then the trace.
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      for (std::uint64_t run = 0; run < kept_[i].runs; ++run) draws.push_back({hash_words(kept_[i].luck, run), i});
    }
    std::sort(draws.begin(), draws.end());
    for (std::size_t i = 0; i < draws.size() && i < most_traces_; ++i)
      facts.traces.push_back(kept_[to_size(draws[i].second)].trace);
  }

 private:
  struct distinct_trace {
    temporal_trace trace;
    std::uint64_t luck, runs;
  };

  /// Joins equal traces and keeps the luckiest. What it drops could never have been in the final sample.
  void thin_out() {
    std::vector<word_pair> by_luck(kept_.size());
    for (std::size_t i = 0; i < kept_.size(); ++i) by_luck[i] = {kept_[i].luck, i};
    std::sort(by_luck.begin(), by_luck.end());
    std::vector<distinct_trace> distinct;
    for (const word_pair& next : by_luck) {
      distinct_trace& each = kept_[to_size(next.second)];
      if (!distinct.empty() && distinct.back().luck == each.luck && distinct.back().trace == each.trace) {
        distinct.back().runs += each.runs;
      } else if (distinct.size() < most_traces_) {
        distinct.push_back(std::move(each));
      }
    }
    kept_ = std::move(distinct);
  }

  std::uint64_t most_traces_, longest_, seen_ = 0, sources_ = 0;
  std::vector<distinct_trace> kept_;
};

}  // namespace profcore::inline v1::instr::detail
