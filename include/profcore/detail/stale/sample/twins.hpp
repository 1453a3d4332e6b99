#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/stale/sample/machine_code.hpp"

namespace profcore::inline v1::stale::detail {

/// An old place of a function, and where it is in that function's partner.
struct moved_place {
  std::uint32_t function;
  line_location from, to;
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
      const std::size_t known = places.size(), known_borrowed = borrowed_.size();
      if (are_twins(each, **partner)) {
        same_work.push_back((*partner)->scope);
        if (!each.has_namesakes || !drop_shared_places(known)) twins.push_back((*partner)->scope);
      } else {
        places.resize(known);
        borrowed_.resize(known_borrowed);
      }
    }
    places.insert(places.end(), borrowed_.begin(), borrowed_.end());
  }

  index_list twins;  ///< The scopes of the new routines.
  /// Those, and the routines of namesakes whose instructions are the same but whose lines have parted or met.
  index_list same_work;
  std::vector<moved_place> places;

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
    has_namesakes_ = before.has_namesakes;
    return std::ranges::equal(
        work_of(olds_, before), work_of(news_, after), [&](const code_step& a, const code_step& b) {
          return a.operation == b.operation &&
                 (a.callee == no_index ? no_index : news_.leader_of(partners_[a.callee])) == b.callee &&
                 (a.is_borrowed && b.is_borrowed ? pair_borrowed(a.site, b.site) : pair_sites(a.site, b.site));
        });
  }

  /// Leaves, from `first` on, the places that stayed or moved one to one. Returns whether any parted or met.
  bool drop_shared_places(std::size_t first) {
    table<word_pair, key_set> forth, back;
    for (const moved_place& each : std::span(places).subspan(first)) {
      forth[{each.function, key_of(each.from)}].push_back(key_of(each.to));
      back[{each.function, key_of(each.to)}].push_back(key_of(each.from));
    }
    for (auto* side : {&forth, &back}) {
      for (auto& each : *side) make_set(each.value);
    }
    const auto is_shared = [&](const moved_place& each) {
      return forth[{each.function, key_of(each.from)}].size() + back[{each.function, key_of(each.to)}].size() > 2;
    };
    const std::span<moved_place> found = std::span(places).subspan(first);
    const bool has_shared = std::ranges::any_of(found, is_shared);
    const auto dropped = std::ranges::remove_if(
        found, [&](const moved_place& each) { return each.from != each.to && is_shared(each); });
    places.resize(places.size() - dropped.size());
    return has_shared;
  }

  /// A borrowed line can fall on one of the function's own in just one of the builds, which is no change.
  bool pair_borrowed(std::uint32_t from, std::uint32_t to) {
    const code_site &a = olds_.sites[from], &b = news_.sites[to];
    const std::uint32_t function = olds_.scopes[a.scope].function;
    if (partners_[function] != news_.scopes[b.scope].function) return false;
    borrowed_.push_back({function, a.at, b.at});
    return true;
  }

  bool pair_sites(std::uint32_t from, std::uint32_t to) {
    if (from == no_index || to == no_index) return from == to;
    if (const auto outcome = sites_.add(from, to); outcome != bijection::is_new && !has_namesakes_)
      return outcome == bijection::is_known;
    std::uint32_t old_scope = olds_.sites[from].scope, new_scope = news_.sites[to].scope;
    line_location old_at = olds_.sites[from].at, new_at = news_.sites[to].at;
    while (old_scope != no_index && new_scope != no_index) {
      const code_scope &a = olds_.scopes[old_scope], &b = news_.scopes[new_scope];
      if (partners_[a.function] != b.function) return false;
      places.push_back({a.function, old_at, new_at});
      if (const auto outcome = scopes_.add(old_scope, new_scope); outcome != bijection::is_new && !has_namesakes_)
        return outcome == bijection::is_known;
      old_scope = a.caller, new_scope = b.caller, old_at = a.at, new_at = b.at;
    }
    return old_scope == new_scope;
  }

  const machine_code<>&olds_, &news_;
  index_span partners_;
  std::vector<moved_place> borrowed_;
  bijection sites_, scopes_;  // Of the routines at hand.
  bool has_namesakes_ = false;
};

}  // namespace profcore::inline v1::stale::detail
