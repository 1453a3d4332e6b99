#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/stale/edit_distance.hpp"
#include "profcore/detail/stale/traits.hpp"
#include "profcore/stale/pairing.hpp"

namespace profcore::inline v1::stale::detail {

/// Pairs free functions by the evidence of their names, bodies and neighbours in the call graph. An index gives
/// each old function a bounded number of candidates, so the time is linear. The best pairs are settled first, and
/// each round has the pairs of the last as evidence.
template <class = void>
class similarity_matcher {
 public:
  /// `stage::call_graph` gives names no weight.
  similarity_matcher(pairing<>& pairs, stage way, const demangler& demangle)
      : pairs_(&pairs), way_(way), olds_(pairs.before.free_functions()) {
    if (olds_.empty()) return;
    news_ = pairs.after.free_functions();
    old_traits_.resize(pairs.before.functions.size());
    new_traits_.resize(pairs.after.functions.size());
    const demangler used = way == stage::similarity ? demangle : demangler();
    for (const std::uint32_t i : olds_)
      count_keys(old_traits_[i] = traits<>(pairs.before[i], used), &key_count::olds);
    for (const std::uint32_t i : news_)
      count_keys(new_traits_[i] = traits<>(pairs.after[i], used), &key_count::news);
    for (const std::uint32_t i : olds_) weigh(old_traits_[i]);
    for (const std::uint32_t i : news_) {
      weigh(new_traits_[i]);
      for_each_key(new_traits_[i], pairs.after[i], [&](std::uint64_t key) { holders_.add(key, i); });
    }
  }

  void run() {
    if (news_.empty()) return;
    if (way_ == stage::similarity) pair_equal_names();
    for (int round = 0; round < most_rounds && settle(rank_candidates()); ++round) {
    }
  }

 private:
  static constexpr int most_rounds = 8;
  static constexpr std::size_t most_candidates = 48;
  /// A pair needs this score, and this lead over every rival for either function.
  static constexpr double least_score = 0.45, least_lead = 0.015;

  struct key_count {
    std::uint32_t olds = 0, news = 0;
  };
  struct evidence {
    double name = 0, body = 0;
    std::uint32_t shared_neighbours = 0, neighbours = 0;
    bool is_only_callee = false;  // Each is the one free callee of the same caller.
  };

  void count_keys(const traits<>& of, std::uint32_t key_count::* side) {
    for (const std::uint64_t key : of.words) ++(counts_[key].*side);
    for (const std::uint64_t key : of.blocks) ++(counts_[key].*side);
  }

  /// Rare keys say more. A word that one build lacks altogether was renamed, and tells nothing apart.
  double weight_of(std::uint64_t key, bool is_word) const noexcept {
    const key_count& count = *counts_.find(key);
    if (is_word && (count.olds == 0 || count.news == 0)) return 0.5;
    return 1 + static_cast<double>(std::bit_width(news_.size() / larger<std::size_t>(count.news, 2)));
  }

  void weigh(traits<>& of) const noexcept {
    for (const std::uint64_t key : of.words) of.word_weight += weight_of(key, true);
    for (const std::uint64_t key : of.blocks) of.block_weight += weight_of(key, false);
  }

  template <class Visit>
  void for_each_key(const traits<>& of, const bolt::function& function, Visit visit) const {
    if (function.hash != 0) visit(function.hash);
    for (const std::uint64_t key : of.blocks) visit(key);
    if (way_ != stage::similarity) return;
    for (const std::uint64_t key : of.words) visit(key);
    constexpr std::size_t affix = 8;
    visit(mix(1, of.base));
    visit(mix(2, std::string_view(of.base).substr(0, affix)));
    visit(mix(3, std::string_view(of.base).substr(of.base.size() - smaller(affix, of.base.size()))));
  }

  void pair_equal_names() {
    inverted_index<std::uint64_t> olds, news;
    for (const std::uint32_t i : olds_) olds.add(old_traits_[i].whole_name, i);
    for (const std::uint32_t i : news_) news.add(new_traits_[i].whole_name, i);
    for (const auto& group : olds) {
      if (group.value.size() != 1 || news[group.key].size() != 1) continue;
      pairs_->pair(group.value[0], news[group.key][0], way_, "the same name but for the version of a namespace");
    }
  }

  /// The free functions that share the rarest keys or neighbours with an old one.
  index_list candidates_for(std::uint32_t old_index) const {
    std::vector<index_span> lists;
    const auto offer = [&](index_span list) { list.empty() ? void() : lists.push_back(list); };
    const build<>&before = pairs_->before, &after = pairs_->after;
    offer(holders_[mix(1, old_traits_[old_index].base)]);
    const bool has_namesakes = !lists.empty() && lists[0].size() <= most_candidates / 2;
    for_each_key(old_traits_[old_index], before[old_index], [&](std::uint64_t key) { offer(holders_[key]); });
    for (const std::uint32_t caller : before.callers[old_index]) {
      if (!before.is_free(caller)) offer(after.callees[before.partner[caller]]);
    }
    for (const std::uint32_t callee : before.callees[old_index]) {
      if (!before.is_free(callee)) offer(after.callers[before.partner[callee]]);
    }
    detail::sort(std::span<index_span>(lists).subspan(has_namesakes ? 1 : 0),
                 [](index_span a, index_span b) { return a.size() < b.size(); });
    index_list found;
    for (const index_span list : lists) {
      if (list.size() > 8 * most_candidates || found.size() >= most_candidates) break;
      for (const std::uint32_t i : list) {
        bool is_new = after.is_free(i) && after[i].block_count != 0 && found.size() < 2 * most_candidates;
        for (std::size_t j = 0; is_new && j < found.size(); ++j) is_new = found[j] != i;
        if (is_new) found.push_back(i);
      }
    }
    return found;
  }

  double compare_bases(std::string_view a, std::string_view b) {
    if (a == b) return 1;
    constexpr std::size_t longest_compared = 256;
    a = a.substr(0, longest_compared), b = b.substr(0, longest_compared);
    const std::size_t longer = larger(a.size(), b.size());
    const std::size_t distance = measure_(a, b, longer / 2);
    if (distance <= longer / 2) return 0.8 * (1 - static_cast<double>(distance) / static_cast<double>(longer));
    return a.find(b) != std::string_view::npos || b.find(a) != std::string_view::npos ? 0.4 : 0;
  }

  double compare_names(const traits<>& a, const traits<>& b) {
    double words = 0, scope = 0;
    for_each_shared(a.words, b.words, [&](std::uint64_t key) { words += weight_of(key, true); });
    for_each_shared(a.scope, b.scope, [&](std::uint64_t) { ++scope; });
    words = likeness(2 * words, a.word_weight + b.word_weight);
    scope = likeness(2 * scope, static_cast<double>(a.scope.size() + b.scope.size()));
    const double base = compare_bases(a.base, b.base);
    return base * (0.45 + 0.25 * scope + 0.3 * words) + (1 - base) * (0.1 * scope + 0.2 * words);
  }

  /// A profile lists only the blocks that ran, so this asks how many of those the new body has.
  double compare_bodies(std::uint32_t old_index, std::uint32_t new_index) const {
    const bolt::function &old_body = pairs_->before[old_index], &new_body = pairs_->after[new_index];
    const traits<>& known = old_traits_[old_index];
    if (old_body.hash == 0) return 0.3;  // fdata says nothing of bodies.
    if (old_body.hash == new_body.hash) return 1;
    double shared = 0;
    for_each_shared(known.blocks, new_traits_[new_index].blocks,
                    [&](std::uint64_t key) { shared += weight_of(key, false); });
    const double size = likeness(old_body.block_count, new_body.block_count);
    const double found = known.block_weight == 0 ? 0 : shared / known.block_weight;
    return 0.2 * size + 0.75 * found * (2 - found) * (0.5 + 0.5 * size);
  }

  evidence gather(std::uint32_t old_index, std::uint32_t new_index) {
    evidence out;
    if (way_ == stage::similarity) out.name = compare_names(old_traits_[old_index], new_traits_[new_index]);
    out.body = compare_bodies(old_index, new_index);
    const auto count = [&](index_span olds, const index_list& news) {
      for (const std::uint32_t neighbour : olds.first(smaller(olds.size(), 4 * most_candidates))) {
        if (pairs_->before.is_free(neighbour)) continue;
        ++out.neighbours;
        out.shared_neighbours += contains(news, pairs_->before.partner[neighbour]) ? 1U : 0U;
      }
    };
    count(pairs_->before.callers[old_index], pairs_->after.callers[new_index]);
    count(pairs_->before.callees[old_index], pairs_->after.callees[new_index]);
    const index_list& callers = pairs_->before.callers[old_index];
    if (way_ == stage::call_graph && !callers.empty() && !pairs_->before.is_free(callers[0])) {
      out.is_only_callee = only_free_callee(pairs_->before, callers[0]) == old_index &&
                           only_free_callee(pairs_->after, pairs_->before.partner[callers[0]]) == new_index;
    }
    return out;
  }

  static std::uint32_t only_free_callee(const build<>& side, std::uint32_t caller) noexcept {
    if (side.callees[caller].size() > most_candidates) return no_index;
    std::uint32_t found = no_index;
    for (const std::uint32_t callee : side.callees[caller]) {
      if (side.is_free(callee) && side[callee].block_count != 0 && std::exchange(found, callee) != no_index)
        return no_index;
    }
    return found;
  }

  double score_of(const evidence& found) const noexcept {
    // Few neighbours prove little either way, so the share starts from a small prior.
    const double graph = (found.shared_neighbours + 0.25) / (found.neighbours + 1);
    if (way_ == stage::similarity) return 0.5 * found.name + 0.3 * found.body + 0.2 * graph;
    const bool is_left_over = found.is_only_callee && found.body > 0.2;
    return found.shared_neighbours == 0 ? 0 : 0.5 * graph + 0.35 * found.body + (is_left_over ? 0.07 : 0);
  }

  std::vector<candidate> rank_candidates() {
    std::vector<candidate> ranked;
    for (const std::uint32_t old_index : olds_) {
      if (!pairs_->before.is_free(old_index)) continue;
      for (const std::uint32_t new_index : candidates_for(old_index)) {
        const double score = score_of(gather(old_index, new_index));
        if (score >= least_score - least_lead) ranked.push_back({score, old_index, new_index});
      }
    }
    detail::sort(ranked);
    return ranked;
  }

  /// Returns whether another round could find more.
  bool settle(const std::vector<candidate>& ranked) {
    inverted_index<std::uint64_t> of_old, of_new;
    for (std::uint32_t i = 0; i < ranked.size(); ++i) {
      of_old.add(ranked[i].old_index, i);
      of_new.add(ranked[i].new_index, i);
    }
    const auto has_rival = [&](const candidate& best, index_span rivals) {
      for (const std::uint32_t i : rivals) {
        const candidate& rival = ranked[i];
        if (rival.score < best.score - least_lead) break;
        if (&rival != &best && pairs_->are_free(rival.old_index, rival.new_index)) return true;
      }
      return false;
    };
    const std::size_t known = pairs_->matches.size();
    for (const candidate& best : ranked) {
      if (best.score < least_score || !pairs_->are_free(best.old_index, best.new_index)) continue;
      if (has_rival(best, of_old[best.old_index]) || has_rival(best, of_new[best.new_index])) continue;
      pairs_->pair(best.old_index, best.new_index, way_, explain(gather(best.old_index, best.new_index)));
    }
    return pairs_->matches.size() > known;
  }

  std::string explain(const evidence& found) const {
    const auto percent = [](double share) { return static_cast<int>(share * 100); };
    return concat({way_ == stage::similarity ? concat({"names ", percent(found.name), "% alike, "}) : "", "bodies ",
                   percent(found.body), "% alike, ", found.shared_neighbours, " of ", found.neighbours,
                   " callers and callees kept"});
  }

  pairing<>* pairs_;
  stage way_;
  index_list olds_, news_;
  std::vector<traits<>> old_traits_, new_traits_;
  table<std::uint64_t, key_count> counts_;
  inverted_index<std::uint64_t> holders_;
  edit_measure<> measure_;
};

}  // namespace profcore::inline v1::stale::detail
