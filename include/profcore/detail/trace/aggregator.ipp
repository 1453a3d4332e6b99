#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/trace/count/trace_sum.hpp"
#include "profcore/trace/aggregator.hpp"

namespace profcore::inline v1::trace {

PROFCORE_DEFINITION std::string to_string(const sample_account& account) {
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

namespace detail {

struct aggregation::state : trace_sum<> {
  using trace_sum::trace_sum;
};

PROFCORE_DEFINITION aggregation::aggregation(code_ref code, aggregate_options options)
    : state_(make_owned<state>(code, std::move(options))) {}

PROFCORE_DEFINITION aggregation aggregation::copy() const {
  aggregation twin;
  twin.state_ = make_owned<state>(*state_);
  return twin;
}

PROFCORE_DEFINITION result<void> aggregation::take(const branch_sample<std::uint32_t>& taken) {
  return state_->sum(taken);
}
PROFCORE_DEFINITION result<void> aggregation::take(const branch_sample<std::uint64_t>& taken) {
  return state_->sum(taken);
}
PROFCORE_DEFINITION event_sink_ref aggregation::events() { return event_sink_ref(&state_->sum); }

PROFCORE_DEFINITION result<trace_info> aggregation::add(stream_ref in, std::uint32_t) {
  return state_->add<std::uint32_t>(std::move(in));
}

PROFCORE_DEFINITION result<trace_info> aggregation::add(stream_ref in, std::uint64_t) {
  return state_->add<std::uint64_t>(std::move(in));
}

PROFCORE_DEFINITION result<trace_info> aggregation::add_file(const std::string& path, executor_ref threads,
                                                             std::uint32_t) {
  return state_->add_file<std::uint32_t>(path, threads);
}

PROFCORE_DEFINITION result<trace_info> aggregation::add_file(const std::string& path, executor_ref threads,
                                                             std::uint64_t) {
  return state_->add_file<std::uint64_t>(path, threads);
}

template <class IntPtrT>
result<trace_info> aggregation::add_to_states(std::span<aggregation* const> sums, const std::string& path) {
  if (sums.empty()) return fail(errc::invalid_argument, {"there is no aggregator to add the trace to"});
  std::vector<trace_sum<>*> states;
  for (aggregation* const each : sums) states.push_back(&*each->state_);
  return trace_sum<>::add_file_to_each<IntPtrT>(states, path);
}

PROFCORE_DEFINITION result<trace_info> aggregation::add_file_to_each(std::span<aggregation* const> sums,
                                                                     const std::string& path, std::uint32_t) {
  return add_to_states<std::uint32_t>(sums, path);
}

PROFCORE_DEFINITION result<trace_info> aggregation::add_file_to_each(std::span<aggregation* const> sums,
                                                                     const std::string& path, std::uint64_t) {
  return add_to_states<std::uint64_t>(sums, path);
}

PROFCORE_DEFINITION result<void> aggregation::absorb(aggregation&& other) {
  return state_->absorb(std::move(*other.state_));
}
PROFCORE_DEFINITION const sample_account& aggregation::account() const noexcept { return state_->sum.account; }
PROFCORE_DEFINITION result<counters> aggregation::finish(executor_ref threads) { return state_->finish(threads); }

}  // namespace detail

}  // namespace profcore::inline v1::trace
