#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/bolt/profile.hpp"
#include "profcore/detail/stale/arithmetic.hpp"
#include "profcore/detail/stale/index_list.hpp"
#include "profcore/detail/stale/name.hpp"
#include "profcore/detail/stale/sorted_set.hpp"

namespace profcore::inline v1::stale {

/// A way to pair functions. Each sees only those that earlier stages left. Later releases may add more at the end.
enum class stage : std::uint8_t {
  exact,          ///< The same name and hash.
  same_name,      ///< The same name with a changed body.
  suffix,         ///< The same name but for LTO, clone and local-symbol suffixes.
  hash,           ///< A hash that one function on each side has.
  probes,         ///< The same pseudo-probe GUID.
  similarity,     ///< The weighed evidence of names, bodies and the call graph, best pairs first.
  call_graph,     ///< The same callers and callees, whatever the names.
  edit_distance,  ///< The nearest demangled name in the same namespace, within `name_similarity_threshold`.
};

/// The enumerator's name with hyphens.
constexpr std::string_view to_string(stage way) noexcept {
  constexpr const char* names[] = {"exact",  "same-name",  "suffix",     "hash",
                                   "probes", "similarity", "call-graph", "edit-distance"};
  return names[static_cast<std::uint8_t>(way)];
}

struct function_match {
  std::size_t old_index = 0;  ///< Into the old profile's functions.
  std::size_t new_index = 0;  ///< Into the description's.
  stale::stage stage = stage::exact;
  std::string evidence = {};  ///< For people. Empty if the names are equal.
};

namespace detail {

using function_span = std::span<const bolt::function>;

/// The functions of one build, and who calls whom.
template <class = void>
struct build {
  explicit build(function_span all)
      : functions(all), partner(all.size(), no_index), callees(all.size()), callers(all.size()) {
    by_id.reserve(all.size());
    for (std::uint32_t i = size_of(all); i-- > 0;) by_id[all[i].id] = i;
    for (std::uint32_t i = 0; i < all.size(); ++i) {
      for (const bolt::block& block : all[i].blocks) {
        for (const bolt::call& site : block.calls) {
          if (const std::uint32_t callee = index_of(site.callee); callee != no_index) callees[i].push_back(callee);
        }
      }
      make_set(callees[i]);
      for (const std::uint32_t callee : callees[i]) callers[callee].push_back(i);
    }
  }

  std::uint32_t index_of(std::uint32_t id) const noexcept {
    const std::uint32_t* const found = id == 0 ? nullptr : by_id.find(id);
    return found == nullptr ? no_index : *found;
  }

  bool is_free(std::uint32_t index) const noexcept { return partner[index] == no_index; }

  /// Those that are unpaired and have code. A PLT stub has none.
  index_list free_functions() const {
    index_list free;
    for (std::uint32_t i = 0; i < functions.size(); ++i) {
      if (is_free(i) && functions[i].block_count != 0) free.push_back(i);
    }
    return free;
  }

  const bolt::function& operator[](std::uint32_t index) const noexcept { return functions[index]; }

  function_span functions;
  index_list partner;  ///< In the other build, or `no_index`.
  std::vector<index_list> callees, callers;
  table<std::uint64_t, std::uint32_t> by_id;
};

/// Two builds, and the functions paired so far.
template <class = void>
struct pairing {
  pairing(function_span old_functions, function_span new_functions) : before(old_functions), after(new_functions) {}

  bool are_free(std::uint32_t old_index, std::uint32_t new_index) const noexcept {
    return before.is_free(old_index) && after.is_free(new_index);
  }

  bool have_one_hash(std::uint32_t old_index, std::uint32_t new_index) const noexcept {
    return before[old_index].hash == after[new_index].hash;
  }

  void pair(std::uint32_t old_index, std::uint32_t new_index, stage way, std::string evidence = {}) {
    before.partner[old_index] = new_index;
    after.partner[new_index] = old_index;
    matches.push_back({old_index, new_index, way, std::move(evidence)});
  }

  /// Calls `visit(old indices, new indices)` for each key that free functions of both builds have.
  /// `key_of(function)` gives 0 for a function that takes no part.
  template <class KeyOf, class Visit>
  void for_each_group(KeyOf key_of, Visit visit) {
    inverted_index<std::uint64_t> olds, news;
    for (const std::uint32_t i : before.free_functions()) olds.add(key_of(before[i]), i);
    if (olds.begin() == olds.end()) return;
    for (const std::uint32_t i : after.free_functions()) news.add(key_of(after[i]), i);
    for (const auto& group : olds) {
      if (group.key != 0 && !news[group.key].empty()) visit(index_span(group.value), news[group.key]);
    }
  }

  /// Calls `visit(old index, new index)` for each free old function that has a free namesake.
  template <class Visit>
  void for_each_namesake(Visit visit) {
    table<std::string_view, std::uint32_t> by_name;
    for (std::uint32_t i = size_of(after.functions); i-- > 0;) {
      if (after.is_free(i)) by_name[without_alias_mark(after[i].name)] = i;
    }
    for (std::uint32_t i = 0; i < before.functions.size(); ++i) {
      const std::uint32_t* const found =
          before.is_free(i) ? by_name.find(without_alias_mark(before[i].name)) : nullptr;
      if (found != nullptr && after.is_free(*found)) visit(i, *found);
    }
  }

  build<> before, after;
  std::vector<function_match> matches;
};

/// The GUID of the source function, or 0 without probes.
template <class = void>
std::uint64_t guid_of(const bolt::function& in) noexcept {
  return in.inline_tree.empty() ? in.guid : in.inline_tree.front().guid;
}

/// A possible pairing. The best sorts first, and ties go to the earlier items.
struct candidate {
  double score;
  std::uint32_t old_index, new_index;

  bool operator<(const candidate& other) const noexcept {
    if (score != other.score) return score > other.score;
    return old_index != other.old_index ? old_index < other.old_index : new_index < other.new_index;
  }
};

}  // namespace detail
}  // namespace profcore::inline v1::stale
