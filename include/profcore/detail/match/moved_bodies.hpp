// Bodies that are now under another name, although their own is still in use.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "profcore/detail/match/lambdas.hpp"
#include "profcore/detail/match/pairing.hpp"

namespace profcore::inline v1::detail::match {

/// Pairs the functions whose names would mislead. It must run before any stage that goes by names.
template <class = void>
void overrule_names(pairing<>& pairs, const demangler& demangle) {
  lambda_matcher<>(pairs, demangle).run();
  const build<>&before = pairs.before, &after = pairs.after;
  struct holders {
    explicit holders(const build<>& side) {
      for (std::uint32_t i = 0; i < side.views.size(); ++i) {
        by_name[side[i].name] = i;
        if (side[i].body != 0 && side[i].size != 0) by_body.add(side[i].body, i);
      }
    }
    std::uint32_t named(std::string_view name) const {
      const std::uint32_t* const found = by_name.find(name);
      return found == nullptr ? no_index : *found;
    }

    table<std::string_view, std::uint32_t> by_name;
    inverted_index<std::uint64_t> by_body;
  };
  const holders olds(before), news(after);
  const auto calls = [](const build<>& side, std::uint32_t caller, std::uint32_t callee) {
    return caller != no_index && contains(side.callees[caller], callee);
  };
  for (const auto& group : olds.by_body) {
    if (group.value.size() != 1 || news.by_body[group.key].size() != 1) continue;
    const std::uint32_t from = group.value[0], to = news.by_body[group.key][0];
    const std::uint32_t heir = news.named(before[from].name), forebear = olds.named(after[to].name);
    if (!pairs.are_free(from, to) || (heir == no_index && forebear == no_index) ||
        stem_of(before[from].bare_name()) == stem_of(after[to].bare_name()))
      continue;
    // Unless the body is telling, the other function may have had it all along, or have come to it by chance.
    const auto has_new_callee = [&](std::uint32_t caller) {
      const std::uint32_t now = news.named(before[caller].name);
      return calls(after, now, to) && !calls(after, now, heir) && !calls(before, caller, forebear);
    };
    const bool is_borne_out = heir != no_index && forebear != no_index
                                  ? before[forebear].body != 0 && before[forebear].body == after[heir].body
                                  : calls(after, heir, to) || calls(before, forebear, from) ||
                                        std::ranges::any_of(before.callers[from], has_new_callee);
    if (before[from].is_body_telling || (is_borne_out && (after[to].is_body_exact || !after[to].is_trivial)))
      pairs.pair(from, to, stage::hash, "the same body, which no other function has");
  }
}

}  // namespace profcore::inline v1::detail::match
