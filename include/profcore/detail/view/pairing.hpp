#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/match/function_matcher.hpp"
#include "profcore/detail/trace/read/sample_notes.hpp"
#include "profcore/detail/view/heaviest.hpp"
#include "profcore/view/diff.hpp"

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

/// A function as two views have it. One side may be null.
struct function_pair {
  const function *was = nullptr, *is = nullptr;
  view::fate fate = fate::kept;
  double old_share = 0, new_share = 0;
  std::string evidence = {};

  const function& latest() const noexcept { return is != nullptr ? *is : *was; }
  double distance() const noexcept { return std::abs(new_share - old_share); }
};

template <class = void>
std::vector<match::function_view> views_to_match(const profile& viewed) {
  const double total = total_weight(viewed);
  std::vector<match::function_view> views;
  for (const function& each : viewed.functions) {
    views.push_back({.name = each.name,
                     .symbol = each.symbol,
                     .hash = each.hash,
                     .size = each.size,
                     .is_trivial = each.size <= 2,
                     .share = share_of(each.weight, total)});
  }
  for (const call& each : viewed.calls) views[each.caller].callees.push_back(each.callee);
  return views;
}

/// A recording's name for a function depends on which of its namesakes were sampled. So this gives one name to two
/// functions that alone have their binary, file and symbol, or else their binary and symbol.
template <class = void>
void name_alike(const profile& before, const profile& after, std::vector<match::function_view>& olds,
                std::vector<match::function_view>& news, string_pool& names) {
  struct holders {
    std::uint32_t old_count = 0, new_count = 0, old_index = 0, new_index = 0;
  };
  std::vector<bool> is_old_named(olds.size()), is_new_named(news.size());
  for (const bool by_file : {true, false}) {
    table<std::string, holders> by_key;
    const auto holders_of = [&](const function& each) -> holders& {
      return by_key[concat({each.binary, by_file ? "/" : "//", by_file ? each.file : "", ";", each.symbol})];
    };
    for (std::uint32_t i = 0; i < olds.size(); ++i) {
      if (is_old_named[i]) continue;
      holders& found = holders_of(before.functions[i]);
      ++found.old_count, found.old_index = i;
    }
    for (std::uint32_t i = 0; i < news.size(); ++i) {
      if (is_new_named[i]) continue;
      holders& found = holders_of(after.functions[i]);
      ++found.new_count, found.new_index = i;
    }
    for (const auto& [key, found] : by_key) {
      if (found.old_count != 1 || found.new_count != 1) continue;
      olds[found.old_index].name = news[found.new_index].name = names[names.intern(key)];
      is_old_named[found.old_index] = is_new_named[found.new_index] = true;
    }
  }
}

/// Cycles and clocks all tell where the time goes. Text need not name its event.
inline bool count_alike(std::string_view event, std::string_view other) noexcept {
  const auto is_time = [](std::string_view bare) {
    return bare == "cpu-clock" || bare == "task-clock" || bare == "cycles" || bare == "cpu-cycles" ||
           bare == "ref-cycles";
  };
  event = trace::detail::bare_event(event);
  other = trace::detail::bare_event(other);
  return event.empty() || other.empty() || event == other || (is_time(event) && is_time(other));
}

/// Whether each function has weight, of its own or under it.
template <class = void>
std::vector<bool> find_active(const profile& viewed) {
  std::vector<bool> is_active;
  for (const function& each : viewed.functions) is_active.push_back(each.weight != 0);
  for (const frame& each : viewed.frames) is_active[each.function] = true;
  return is_active;
}

/// Pairs the functions of two views, if their shares can be compared. Those of `after` come first, in their order.
template <class = void>
result<std::vector<function_pair>> pair_functions(const profile& before, const profile& after,
                                                  const demangler& demangle) {
  if (before.unit != after.unit) {
    return fail(errc::incompatible, {"the old profile weighs ", to_string(before.unit), " and the new one ",
                                     to_string(after.unit), ", so their shares can't be compared"});
  }
  const bool are_recordings = before.recording && after.recording;
  if (are_recordings && !count_alike(before.recording->event, after.recording->event)) {
    return fail(errc::incompatible,
                {"the old recording weighs ", quoted{before.recording->event}, " and the new one ",
                 quoted{after.recording->event}, ", so their shares can't be compared"});
  }
  const double old_total = total_weight(before), new_total = total_weight(after);
  if (old_total == 0 || new_total == 0)
    return fail(errc::empty, {"the ", old_total == 0 ? "old" : "new", " profile has no counts to compare"});

  std::vector<function_pair> pairs;
  for (const function& each : after.functions) pairs.push_back({nullptr, &each});
  std::vector<bool> is_paired(before.functions.size());
  auto olds = views_to_match(before), news = views_to_match(after);
  string_pool names;
  if (are_recordings) name_alike(before, after, olds, news, names);
  auto matches = match::pair_functions(std::move(olds), std::move(news), {.demangle = demangle}).matches;
  for (stale::function_match& match : matches) {
    pairs[match.new_index].was = &before.functions[match.old_index];
    pairs[match.new_index].evidence = std::move(match.evidence);
    is_paired[match.old_index] = true;
  }
  for (std::size_t i = 0; i < before.functions.size(); ++i) {
    if (!is_paired[i]) pairs.push_back({&before.functions[i], nullptr});
  }

  const std::vector<bool> were_active = find_active(before), are_active = find_active(after);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    function_pair& each = pairs[i];
    const bool was_active =
        each.was != nullptr && were_active[static_cast<std::size_t>(each.was - before.functions.data())];
    const bool is_active = each.is != nullptr && are_active[i];
    if (was_active) each.old_share = share_of(each.was->weight, old_total);
    if (is_active) each.new_share = share_of(each.is->weight, new_total);
    if (was_active != is_active) each.fate = is_active ? fate::appeared : fate::went;
    const auto called = are_recordings ? &function::symbol : &function::name;
    if (was_active && is_active && each.was->*called != each.is->*called) each.fate = fate::renamed;
  }
  return pairs;
}

/// `difference::moved`.
inline double share_moved(const std::vector<function_pair>& pairs) noexcept {
  double moved = 0;
  for (const function_pair& each : pairs) moved += each.distance() / 2;
  return std::min(moved, 1.0);
}

/// What a renamed function was called. That is its name in the profile, if both read the same.
inline std::string old_name_of(const function_pair& renamed, const demangler& demangle) {
  const std::string name = readable_name(*renamed.was, demangle);
  return name == readable_name(*renamed.is, demangle) ? std::string(renamed.was->name) : name;
}

}  // namespace profcore::inline v1::view::detail
