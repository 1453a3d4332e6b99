// The functions of two builds, as any family can show them, and which have been paired.
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/match/arithmetic.hpp"
#include "profcore/detail/match/index_list.hpp"
#include "profcore/match/pairing.hpp"

namespace profcore::inline v1::detail::match {

using stale::function_match;
using stale::match_options;
using stale::stage;
using stale::stage_count;

/// What matching knows of a function. Only the name is needed; whatever else is known makes it surer.
struct function_view {
  std::string_view name = {};  ///< Equal names are one function. The caller keeps the text alive.
  std::string_view symbol =
      {};                  ///< The name without what its family adds, such as a file. Empty for `name` itself.
  std::uint64_t hash = 0;  ///< Of its body, or 0 if unknown.
  std::uint64_t guid = 0;  ///< Of its source function, or 0.
  std::uint32_t size = 1;  ///< In blocks, lines or counters. One of size 0, such as a stub, is paired only by name.
  bool is_trivial = false;  ///< So small that unrelated functions share its hash.
  double share = 0;         ///< From 0 to 1: its part of its profile's weight. It stands in for unknown hashes.
  index_list callees = {};  ///< Indices into its build, in any order.
  /// The finest hash of its body, even one that tells little, or 0.
  std::uint64_t body = hash;
  bool is_body_telling = false;  ///< Its build lists every function, and few have the same `body` by chance.
  bool is_body_exact = false;    ///< `body` is of its very instructions.

  std::string_view bare_name() const noexcept { return symbol.empty() ? name : symbol; }
};

/// The functions of one build, and who calls whom.
template <class = void>
struct build {
  /// `parts(index)` gives keys that stand for pieces of a function's body. It is asked only about unpaired ones.
  explicit build(std::vector<function_view> all, std::function<key_set(std::uint32_t)> parts = {})
      : views(std::move(all)),
        parts_of(std::move(parts)),
        partner(views.size(), no_index),
        callees(views.size()),
        callers(views.size()) {
    for (std::uint32_t i = 0; i < views.size(); ++i) {
      callees[i] = std::move(views[i].callees);
      make_set(callees[i]);
      for (const std::uint32_t callee : callees[i]) callers[callee].push_back(i);
    }
  }

  bool is_free(std::uint32_t index) const noexcept { return partner[index] == no_index; }

  /// Those that are unpaired and have code.
  index_list free_functions() const {
    index_list free;
    for (std::uint32_t i = 0; i < views.size(); ++i) {
      if (is_free(i) && views[i].size != 0) free.push_back(i);
    }
    return free;
  }

  const function_view& operator[](std::uint32_t index) const noexcept { return views[index]; }

  std::vector<function_view> views;
  std::function<key_set(std::uint32_t)> parts_of;
  index_list partner;                        ///< In the other build, or `no_index`.
  std::vector<index_list> callees, callers;  ///< Sets.
};

/// Two builds, and the functions paired so far.
template <class = void>
struct pairing {
  pairing(build<>& olds, build<>& news) noexcept : before(olds), after(news) {}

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
    for (std::uint32_t i = size_of(after.views); i-- > 0;) {
      if (after.is_free(i)) by_name[after[i].name] = i;
    }
    for (std::uint32_t i = 0; i < before.views.size(); ++i) {
      const std::uint32_t* const found = before.is_free(i) ? by_name.find(before[i].name) : nullptr;
      if (found != nullptr && after.is_free(*found)) visit(i, *found);
    }
  }

  build<>& before;
  build<>& after;
  std::vector<function_match> matches;
};

/// A possible pairing. The best sorts first, and ties go to the earlier items.
struct candidate {
  double score;
  std::uint32_t old_index, new_index;

  bool operator<(const candidate& other) const noexcept {
    if (score != other.score) return score > other.score;
    return old_index != other.old_index ? old_index < other.old_index : new_index < other.new_index;
  }
  bool operator>(const candidate& other) const noexcept { return other < *this; }
};

/// Gives the best candidate first.
using candidate_queue = std::priority_queue<candidate, std::vector<candidate>, std::greater<>>;

}  // namespace profcore::inline v1::detail::match
