#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/match/edit_distance.hpp"
#include "profcore/detail/match/pairing.hpp"
#include "profcore/detail/match/traits.hpp"
#include "profcore/detail/match/weights.hpp"

namespace profcore::inline v1::detail::match {

namespace weights = function_weights;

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
    old_traits_.resize(pairs.before.views.size());
    new_traits_.resize(pairs.after.views.size());
    const demangler used = way == stage::similarity ? demangle : demangler();
    for (const std::uint32_t i : olds_)
      count_keys(old_traits_[i] = traits<>(pairs.before, i, used), &key_count::olds);
    for (const std::uint32_t i : news_)
      count_keys(new_traits_[i] = traits<>(pairs.after, i, used), &key_count::news);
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

  struct key_count {
    std::uint32_t olds = 0, news = 0;
  };
  struct rated : candidate {
    double name;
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
    if (is_word && (count.olds == 0 || count.news == 0)) return weights::one_sided_word;
    return 1 + static_cast<double>(std::bit_width(news_.size() / std::max<std::size_t>(count.news, 2)));
  }

  void weigh(traits<>& of) const noexcept {
    for (const std::uint64_t key : of.words) of.word_weight += weight_of(key, true);
    for (const std::uint64_t key : of.blocks) of.block_weight += weight_of(key, false);
  }

  template <class Visit>
  void for_each_key(const traits<>& of, const function_view& function, Visit visit) const {
    if (function.hash != 0) visit(function.hash);
    for (const std::uint64_t key : of.blocks) visit(key);
    if (way_ != stage::similarity) return;
    for (const std::uint64_t key : of.words) visit(key);
    constexpr std::size_t affix = 8;
    visit(mix(1, of.base));
    visit(mix(2, std::string_view(of.base).substr(0, affix)));
    visit(mix(3, std::string_view(of.base).substr(of.base.size() - std::min(affix, of.base.size()))));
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
    std::stable_sort(lists.begin() + (has_namesakes ? 1 : 0), lists.end(),
                     [](index_span a, index_span b) { return a.size() < b.size(); });
    index_list found;
    for (const index_span list : lists) {
      if (list.size() > 8 * most_candidates || found.size() >= most_candidates) break;
      for (const std::uint32_t i : list) {
        const bool has_room = found.size() < 2 * most_candidates;
        if (has_room && after.is_free(i) && after[i].size != 0 &&
            std::find(found.begin(), found.end(), i) == found.end())
          found.push_back(i);
      }
    }
    return found;
  }

  double compare_bases(std::string_view a, std::string_view b) {
    if (a == b) return 1;
    constexpr std::size_t longest_compared = 256;
    a = a.substr(0, longest_compared), b = b.substr(0, longest_compared);
    const std::size_t longer = std::max(a.size(), b.size());
    const std::size_t distance = measure_(a, b, longer / 2);
    if (distance <= longer / 2)
      return weights::edited_base * (1 - static_cast<double>(distance) / static_cast<double>(longer));
    if (a.size() > b.size()) std::swap(a, b);
    const bool has_gained_word =
        (b.starts_with(a) && b[a.size()] == '_') || (b.ends_with(a) && b[b.size() - a.size() - 1] == '_');
    if (has_gained_word) return weights::extended_base;
    return b.find(a) != std::string_view::npos ? weights::contained_base : 0;
  }

  double compare_names(const traits<>& a, const traits<>& b) {
    double words = 0, scope = 0;
    for_each_shared(a.words, b.words, [&](std::uint64_t key) { words += weight_of(key, true); });
    for_each_shared(a.scope, b.scope, [&](std::uint64_t) { ++scope; });
    words = likeness(2 * words, a.word_weight + b.word_weight);
    scope = likeness(2 * scope, static_cast<double>(a.scope.size() + b.scope.size()));
    const double base = compare_bases(a.base, b.base);
    return base * (weights::same_base + weights::same_base_scope * scope + weights::same_base_words * words) +
           (1 - base) * (weights::other_base_scope * scope + weights::other_base_words * words);
  }

  /// A profile lists only the blocks that ran, so this asks how many of those the new body has.
  double compare_bodies(std::uint32_t old_index, std::uint32_t new_index) const {
    const function_view &old_body = pairs_->before[old_index], &new_body = pairs_->after[new_index];
    const traits<>& known = old_traits_[old_index];
    if (old_body.hash == 0 && known.blocks.empty()) {
      const bool has_shares = old_body.share > 0 && new_body.share > 0;
      return weights::unknown_body +
             (has_shares ? weights::share * (2 * likeness(old_body.share, new_body.share) - 1) : 0);
    }
    if (old_body.hash != 0 && old_body.hash == new_body.hash) return 1;
    double shared = 0;
    for_each_shared(known.blocks, new_traits_[new_index].blocks,
                    [&](std::uint64_t key) { shared += weight_of(key, false); });
    const double size = likeness(old_body.size, new_body.size);
    const double found = known.block_weight == 0 ? 0 : shared / known.block_weight;
    return weights::size * size + weights::parts * found * (2 - found) * (0.5 + 0.5 * size);
  }

  evidence gather(std::uint32_t old_index, std::uint32_t new_index) {
    evidence out;
    if (way_ == stage::similarity) out.name = compare_names(old_traits_[old_index], new_traits_[new_index]);
    out.body = compare_bodies(old_index, new_index);
    const auto count = [&](index_span olds, const index_list& news) {
      for (const std::uint32_t neighbour : olds.first(std::min(olds.size(), 4 * most_candidates))) {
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
      if (side.is_free(callee) && side[callee].size != 0 && std::exchange(found, callee) != no_index)
        return no_index;
    }
    return found;
  }

  double score_of(const evidence& found) const noexcept {
    const double graph = (found.shared_neighbours + weights::neighbour_prior) / (found.neighbours + 1);
    if (way_ == stage::similarity)
      return weights::name * found.name + weights::body * found.body + weights::neighbours * graph;
    const bool is_left_over = found.is_only_callee && found.body > weights::least_only_callee_body;
    return found.shared_neighbours == 0
               ? 0
               : weights::nameless_neighbours * graph + weights::nameless_body * found.body +
                     (is_left_over ? weights::only_callee : 0);
  }

  std::vector<rated> rank_candidates() {
    std::vector<rated> ranked;
    for (const std::uint32_t old_index : olds_) {
      if (!pairs_->before.is_free(old_index)) continue;
      for (const std::uint32_t new_index : candidates_for(old_index)) {
        const evidence found = gather(old_index, new_index);
        const double score = score_of(found);
        if (score >= weights::least_score - weights::least_lead)
          ranked.push_back({{score, old_index, new_index}, found.name});
      }
    }
    std::sort(ranked.begin(), ranked.end());
    return ranked;
  }

  /// Returns whether another round could find more.
  bool settle(const std::vector<rated>& ranked) {
    inverted_index<std::uint64_t> of_old, of_new;
    for (std::uint32_t i = 0; i < ranked.size(); ++i) {
      of_old.add(ranked[i].old_index, i);
      of_new.add(ranked[i].new_index, i);
    }
    const auto has_rival = [&](const rated& best, index_span rivals) {
      for (const std::uint32_t i : rivals) {
        const rated& rival = ranked[i];
        if (rival.score < best.score - weights::least_lead) break;
        // The instantiations of a template have much the same body, and only their names tell them apart.
        if (rival.score < best.score + weights::least_lead && rival.name < best.name) continue;
        if (&rival != &best && pairs_->are_free(rival.old_index, rival.new_index)) return true;
      }
      return false;
    };
    const std::size_t known = pairs_->matches.size();
    for (const rated& best : ranked) {
      if (best.score < weights::least_score || !pairs_->are_free(best.old_index, best.new_index)) continue;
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

}  // namespace profcore::inline v1::detail::match
