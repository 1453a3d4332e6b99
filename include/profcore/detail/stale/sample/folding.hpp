// Functions that the linker has folded into an identical one. The compiler still wants their profiles.
#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/detail/stale/sample/old_samples.hpp"
#include "profcore/detail/stale/sample/twins.hpp"

namespace profcore::inline v1::stale::detail {

/// Of a folded function, the new binary has only the symbol. This enters it into `news` with its old places, and so
/// too what only it has inlined. `old_code` is empty without the old binary.
template <class = void>
void restore_folded(const old_samples<>& samples, const source_index<>& olds, const machine_code<>& old_code,
                    source_index<>& news, machine_code<>& code) {
  const auto old_routines = old_code.routines_by_function(), routines = code.routines_by_function();
  const auto is_folded = [&](std::uint32_t function, std::uint32_t leader) {
    if (old_code.routines.empty()) return true;
    const auto *const before = old_routines.find(function), *const after = routines.find(leader);
    // A new function with an old name as its alias is a rename.
    return before != nullptr && after != nullptr && olds.find(news.name_of(leader)) != no_index &&
           std::ranges::equal(work_of(old_code, **before), work_of(code, **after), {}, &code_step::operation,
                              &code_step::operation);
  };
  index_list restored;
  const auto restore = [&](std::uint32_t function) {
    restored.push_back(function);
    return news.add(olds.name_of(function));
  };
  for (const auto& [name, leader] : code.aliases) {
    const std::uint32_t function = olds.find(name);
    if (function != no_index && code.own_scope_of(news.find(name)) == no_index && is_folded(function, leader))
      code.folded_into[restore(function)] = leader;
  }
  for (const sample::function& top : samples.profile.functions) {
    if (!code.is_folded(news.find(olds.name_of(samples.id_of(top.name))))) continue;
    sample::detail::walk(top, [&](const sample::function& each) {
      if (news.find(olds.name_of(samples.id_of(each.name))) == no_index) restore(samples.id_of(each.name));
    });
  }
  for (const std::uint32_t function : restored) {
    const std::uint32_t now = news.find(olds.name_of(function));
    if (news.functions[now].checksum == 0) news.functions[now].checksum = olds.functions[function].checksum;
    for (const source_place& each : olds.functions[function].places) {
      source_place& place = news.place(now, each.at);
      if (place.is_in_binary) continue;
      place = each;
      place.block = no_index;
      for (std::uint32_t& callee : place.callees) callee = news.find(olds.name_of(callee));
      std::erase(place.callees, no_index);
      place.may_leave = true;
    }
  }
}

}  // namespace profcore::inline v1::stale::detail
