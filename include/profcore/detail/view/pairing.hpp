#pragma once

#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/match/function_matcher.hpp"
#include "profcore/detail/view/heaviest.hpp"
#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view::detail {

/// Pairs the functions of two views, if their shares can be compared.
template <class = void>
result<std::vector<stale::function_match>> pair_functions(const profile& before, const profile& after,
                                                          const demangler& demangle) {
  using namespace profcore::detail;
  if (before.unit != after.unit) {
    return fail(errc::incompatible, {"the old profile weighs ", to_string(before.unit), " and the new one ",
                                     to_string(after.unit), ", so their shares can't be compared"});
  }
  if (total_weight(before) == 0 || total_weight(after) == 0)
    return fail(errc::empty,
                {"the ", total_weight(before) == 0 ? "old" : "new", " profile has no counts to compare"});
  const auto views_of = [](const profile& viewed) {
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
  };
  return match::pair_functions(views_of(before), views_of(after), {.demangle = demangle}).matches;
}

}  // namespace profcore::inline v1::view::detail
