#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/trace/read/sample_notes.hpp"
#include "profcore/detail/view/recording/stack_tally.hpp"
#include "profcore/view/recording.hpp"

namespace profcore::inline v1::view::detail {

/// One event on two kinds of core, such as `cpu_core/cycles/u` and `cpu_atom/cycles/u`, has one such name.
inline std::string name_on_any_core(std::string_view event) {
  const std::string_view bare = trace::detail::bare_event(event);
  if (event.starts_with(bare) || !event.starts_with("cpu_")) return std::string(event);
  const std::string_view modifiers = event.substr(event.rfind('/') + 1);
  const std::string_view inner = event.substr(event.find('/') + 1, event.rfind('/') - event.find('/') - 1);
  return concat({inner, modifiers.empty() || modifiers.starts_with(':') ? "" : ":", modifiers});
}

/// Fills in what `account` says of events, and returns which of them are viewed. At least one has samples.
template <class = void>
result<std::vector<bool>> choose_events(const std::vector<tallied_event>& events, std::string_view wanted,
                                        recording_account& account) {
  const auto first_that = [&](auto is_wanted) { return std::find_if(events.begin(), events.end(), is_wanted); };
  auto first = first_that(
      [&](const tallied_event& each) { return wanted.empty() ? each.samples != 0 : each.name == wanted; });
  const bool is_exact = !wanted.empty() && first != events.end();
  if (first == events.end()) {
    first = first_that([&](const tallied_event& each) {
      return each.samples != 0 && (wanted == trace::detail::bare_event(each.name) || wanted == each.default_name ||
                                   wanted == name_on_any_core(each.name));
    });
  }
  const auto name_of = [&](const tallied_event& each) {
    return is_exact ? each.name : name_on_any_core(each.name);
  };
  if (first != events.end()) account.event = name_of(*first);
  std::vector<bool> is_viewed;
  for (const tallied_event& each : events) {
    is_viewed.push_back(first != events.end() && name_of(each) == account.event);
    if (!is_viewed.back()) {
      const std::uint64_t all = saturating_add(each.samples, each.not_selected);
      if (all != 0) account.other_events.push_back({each.name, all});
      continue;
    }
    add_weighted(account.samples, each.samples, 1);
    add_weighted(account.not_selected, each.not_selected, 1);
    account.has_periods |= each.has_periods;
    account.has_copied_stacks |= each.has_copied_stacks;
  }
  if (account.samples != 0) return is_viewed;
  std::string list;
  for (const sampled_event& each : account.other_events) {
    if (!each.name.empty() && list.size() < 1000)
      list += concat({list.empty() ? "; the recording has " : ", ", quoted{each.name}, " (",
                      counted(each.samples, "sample"), ")"});
  }
  const bool has_unselected = account.not_selected != 0;
  return fail(errc::not_found,
              {has_unselected ? "no selected sample" : "no sample", " is of the event ", quoted{wanted},
               list.empty() && !has_unselected ? "; print the text with 'perf script -F +event'" : list});
}

}  // namespace profcore::inline v1::view::detail
