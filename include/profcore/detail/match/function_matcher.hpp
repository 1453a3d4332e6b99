// Pairs the functions of two builds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/match/moved_bodies.hpp"
#include "profcore/detail/match/name_index.hpp"
#include "profcore/detail/match/similarity.hpp"

namespace profcore::inline v1::detail::match {

/// Gives each free old function, in order, the nearest free name of its group.
/// `group_of(function, name)` is a number.
template <class GroupOf>
void pair_nearest_names(pairing<>& pairs, std::size_t threshold, const demangler& demangle, GroupOf group_of) {
  const index_list olds = pairs.before.free_functions(), news = pairs.after.free_functions();
  if (threshold == 0 || olds.empty()) return;
  name_index<> index;
  for (const std::uint32_t i : news) {
    std::string name = readable_name(pairs.after[i].bare_name(), demangle);
    const std::uint64_t group = group_of(pairs.after[i], name);
    index.add(group, std::move(name));
  }
  for (const std::uint32_t i : olds) {
    const std::string name = readable_name(pairs.before[i].bare_name(), demangle);
    const auto nearest = index.claim(group_of(pairs.before[i], name), name, threshold);
    if (nearest.item == no_index) continue;
    pairs.pair(i, news[nearest.item], stage::edit_distance, concat({"edit distance ", nearest.distance}));
  }
}

/// Runs the stages of `options` in turn.
template <class = void>
class function_matcher {
 public:
  function_matcher(pairing<>& pairs, const match_options& options) : pairs_(pairs), options_(options) {}

  std::vector<stage_count> run() {
    const auto by_hash = std::ranges::find(options_.stages, stage::hash);
    const std::size_t given = pairs_.matches.size();
    if (by_hash != options_.stages.end()) overrule_names(pairs_, options_.demangle);
    const std::size_t overruled = pairs_.matches.size() - given;
    std::vector<stage_count> counts;
    for (const stage way : options_.stages) {
      const std::size_t known = pairs_.matches.size();
      run(way);
      counts.push_back({way, pairs_.matches.size() - known});
    }
    if (by_hash != options_.stages.end())
      std::ranges::find(counts, stage::hash, &stage_count::stage)->matched += overruled + pair_leftovers();
    return counts;
  }

 private:
  void run(stage way) {
    switch (way) {
      case stage::exact:
        return pairs_.for_each_namesake([&](std::uint32_t old_index, std::uint32_t new_index) {
          if (pairs_.have_one_hash(old_index, new_index)) pairs_.pair(old_index, new_index, way);
        });
      case stage::same_name:
        return pair_namesakes();
      case stage::suffix:
        return pair_groups(way, "the same name but for its suffix",
                           [&](const function_view& in) { return stem_key(in); });
      case stage::hash:
        return pair_hashes();
      case stage::probes:
        return pair_groups(way, "the same pseudo-probe GUID", [](const function_view& in) { return in.guid; });
      case stage::similarity:
      case stage::call_graph:
        return similarity_matcher<>(pairs_, way, options_.demangle).run();
      case stage::edit_distance:
        return pair_nearest_names(
            pairs_, options_.name_similarity_threshold, options_.demangle,
            [&](const function_view&, std::string_view name) { return keys_.intern(namespace_of(name)); });
    }
  }

  std::uint64_t stem_key(const function_view& in) {
    return keys_.intern(stem_of(in.bare_name())) + std::uint64_t{1};
  }

  /// Locals of one name are numbered in link order, so `f/1` may have become `f/2`. Their hashes tell.
  void pair_namesakes() {
    table<word_pair, bool> old_bodies, new_bodies;
    const auto body_of = [&](const function_view& in) { return word_pair{stem_key(in), in.hash}; };
    for (const std::uint32_t i : pairs_.before.free_functions()) old_bodies.insert(body_of(pairs_.before[i]));
    for (const std::uint32_t i : pairs_.after.free_functions()) new_bodies.insert(body_of(pairs_.after[i]));
    pairs_.for_each_namesake([&](std::uint32_t old_index, std::uint32_t new_index) {
      const bool has_moved = new_bodies.find(body_of(pairs_.before[old_index])) != nullptr ||
                             old_bodies.find(body_of(pairs_.after[new_index])) != nullptr;
      if (!has_moved || pairs_.have_one_hash(old_index, new_index))
        pairs_.pair(old_index, new_index, stage::same_name);
    });
  }

  /// Within a group, functions of equal hash pair up, and then the last two.
  template <class KeyOf>
  void pair_groups(stage way, const char* evidence, KeyOf key_of) {
    pairs_.for_each_group(
        [&](const function_view& in) { return key_of(in) == 0 || in.hash == 0 ? 0 : mix(key_of(in), in.hash); },
        [&](index_span olds, index_span news) {
          for (std::size_t i = 0; i < olds.size() && i < news.size(); ++i) {
            pairs_.pair(olds[i], news[i], way, concat({evidence, ", and the same hash"}));
          }
        });
    pairs_.for_each_group(key_of, [&](index_span olds, index_span news) {
      if (olds.size() == 1 && news.size() == 1) pairs_.pair(olds[0], news[0], way, evidence);
    });
  }

  /// Unrelated functions of a few instructions often share a hash, so those are left to the weighing stages.
  void pair_hashes() {
    pairs_.for_each_group([](const function_view& in) { return in.hash; },
                          [&](index_span olds, index_span news) {
                            if (olds.size() != 1 || news.size() != 1) return;
                            const function_view& body = pairs_.after[news[0]];
                            if (body.is_trivial || body.size != pairs_.before[olds[0]].size) return;
                            pairs_.pair(olds[0], news[0], stage::hash,
                                        "the same hash, which no other free function has");
                          });
  }

  /// Once nothing else claims them, equal instructions pair even small functions. Returns how many.
  std::size_t pair_leftovers() {
    const std::size_t known = pairs_.matches.size();
    pairs_.for_each_group([](const function_view& in) { return in.is_body_exact ? in.body : 0; },
                          [&](index_span olds, index_span news) {
                            if (olds.size() != 1 || news.size() != 1) return;
                            pairs_.pair(olds[0], news[0], stage::hash,
                                        "the same instructions, which no other free function has");
                          });
    return pairs_.matches.size() - known;
  }

  pairing<>& pairs_;
  const match_options& options_;
  string_pool keys_;
};

/// The whole job, for a caller that has nothing but views.
template <class = void>
stale::matching pair_functions(std::vector<function_view> olds, std::vector<function_view> news,
                               const match_options& options) {
  build<> before(std::move(olds)), after(std::move(news));
  pairing<> pairs(before, after);
  std::vector<stage_count> stages = function_matcher<>(pairs, options).run();
  return {std::move(pairs.matches), std::move(stages)};
}

}  // namespace profcore::inline v1::detail::match
