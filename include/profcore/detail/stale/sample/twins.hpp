#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/stale/sample/machine_code.hpp"

namespace profcore::inline v1::stale::detail {

/// An old place of a function, and where it is in that function's partner.
struct moved_place {
  std::uint32_t function;
  line_location from, to;
  std::uint32_t scope = no_index, namesake = 0;  ///< Which copy of the old code shows that.
};

/// Padding follows the addresses, which a new link changes.
inline std::vector<code_step> work_of(const machine_code<>& code, const routine& body) {
  std::vector<code_step> work;
  for (const code_block& block : body.blocks) {
    for (const code_step& step : code.steps_of(block)) {
      if (!step.is_padding) work.push_back(step);
    }
  }
  return work;
}

/// Finds the routines whose instructions have not changed. Those tell for certain where each of their lines is now.
template <class = void>
class twin_finder {
 public:
  /// `partners` is by old function.
  twin_finder(const machine_code<>& olds, const machine_code<>& news, index_span partners)
      : olds_(olds), news_(news), partners_(partners) {
    const auto new_routines = news.routines_by_function();
    for (const routine& each : olds.routines) {
      const auto* const partner = new_routines.find(partners[olds.scopes[each.scope].function]);
      if (partner == nullptr) continue;
      const std::size_t known = places.size(), known_borrowed = borrowed.size();
      if (are_twins(each, **partner)) {
        twins.push_back((*partner)->scope);
      } else {
        places.resize(known);
        borrowed.resize(known_borrowed);
      }
    }
  }

  index_list twins;  ///< The scopes of the new routines.
  std::vector<moved_place> places;
  std::vector<moved_place> borrowed;  ///< Those of instructions that have the line of another function's code.

 private:
  /// Pairs numbers one to one.
  struct bijection {
    enum outcome : std::uint8_t { clashes, is_known, is_new };

    outcome add(std::uint32_t from, std::uint32_t to) {
      if (const std::uint32_t* const known = forth.find(from)) return *known == to ? is_known : clashes;
      forth[from] = to;
      return taken.insert(to).is_new ? is_new : clashes;
    }

    table<std::uint32_t, std::uint32_t> forth;
    table<std::uint32_t, bool> taken;
  };

  bool are_twins(const routine& before, const routine& after) {
    sites_ = scopes_ = {};
    has_namesakes_ = before.namesakes > 1;
    return std::ranges::equal(
        work_of(olds_, before), work_of(news_, after), [&](const code_step& a, const code_step& b) {
          return a.operation == b.operation &&
                 (a.callee == no_index ? no_index : news_.leader_of(partners_[a.callee])) == b.callee &&
                 (a.is_borrowed && b.is_borrowed ? pair_borrowed(a.site, b.site)
                                                 : pair_sites(a.site, b.site, a.namesake));
        });
  }

  /// A borrowed line can fall on one of the function's own in just one of the builds, which is no change.
  bool pair_borrowed(std::uint32_t from, std::uint32_t to) {
    const code_site &a = olds_.sites[from], &b = news_.sites[to];
    const std::uint32_t function = olds_.scopes[a.scope].function;
    if (partners_[function] != news_.scopes[b.scope].function) return false;
    borrowed.push_back({function, a.at, b.at});
    return true;
  }

  /// Namesakes share their sites, so a comment in one can part or join those.
  bool pair_sites(std::uint32_t from, std::uint32_t to, std::uint32_t namesake) {
    if (from == no_index || to == no_index) return from == to;
    if (const auto outcome = sites_.add(from, to); outcome != bijection::is_new && !has_namesakes_)
      return outcome == bijection::is_known;
    std::uint32_t old_scope = olds_.sites[from].scope, new_scope = news_.sites[to].scope;
    line_location old_at = olds_.sites[from].at, new_at = news_.sites[to].at;
    while (old_scope != no_index && new_scope != no_index) {
      const code_scope &a = olds_.scopes[old_scope], &b = news_.scopes[new_scope];
      if (partners_[a.function] != b.function) return false;
      places.push_back({a.function, old_at, new_at, old_scope, namesake});
      if (const auto outcome = scopes_.add(old_scope, new_scope); outcome != bijection::is_new && !has_namesakes_)
        return outcome == bijection::is_known;
      old_scope = a.caller, new_scope = b.caller, old_at = a.at, new_at = b.at;
    }
    return old_scope == new_scope;
  }

  const machine_code<>&olds_, &news_;
  index_span partners_;
  bijection sites_, scopes_;  // Of the routines at hand.
  bool has_namesakes_ = false;
};

}  // namespace profcore::inline v1::stale::detail
