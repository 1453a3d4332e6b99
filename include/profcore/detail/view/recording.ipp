#pragma once

#include <string>

#include "profcore/detail/trace/read/sample_notes.hpp"
#include "profcore/view/recording.hpp"

namespace profcore::inline v1::view {

PROFCORE_DEFINITION std::string unit_of(const recording_account& account) {
  if (!account.has_periods) return "samples";
  const std::string_view bare = trace::detail::bare_event(account.event);
  if (bare == "cpu-clock" || bare == "task-clock") return "nanoseconds of " + account.event;
  return account.event.empty() ? "events" : account.event;
}

PROFCORE_DEFINITION std::string to_string(const recording_account& account) {
  using namespace profcore::detail;
  std::uint64_t without_symbol = 0;
  for (const sampled_binary& each : account.binaries) add_weighted(without_symbol, each.samples_without_symbol, 1);
  std::string text =
      concat({counted(account.samples, "sample"), account.event.empty() ? "" : " of ", account.event});
  if (without_symbol != 0) text += concat({", ", without_symbol, " without a symbol"});
  if (account.lost != 0) text += concat({"; ", account.lost, " lost"});
  if (account.not_selected != 0) text += concat({"; ", account.not_selected, " not selected"});
  for (const sampled_event& each : account.other_events)
    text += concat({"; ", each.samples, " of ", each.name, " left out"});
  if (account.has_copied_stacks)
    text += "; stacks of --call-graph dwarf are not unwound, so only their leaves count";
  return text;
}

}  // namespace profcore::inline v1::view
