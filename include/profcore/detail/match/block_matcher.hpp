#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/match/graph.hpp"
#include "profcore/detail/match/layout.hpp"
#include "profcore/detail/match/pairing.hpp"
#include "profcore/detail/match/weights.hpp"

namespace profcore::inline v1::detail::match {

struct block_pairs {
  index_list new_of, old_of;  ///< Each node's partner, or `no_index`.
  std::vector<double> trust;  ///< By new node, from 0 to 1.
};

/// Pairs the blocks of two graphs, best first. A pair's score is how alike the blocks are, how alike their
/// neighbours are, and how many of those are already paired with each other. So sure pairs spread along the edges
/// into code that changed, and a block that loses its first choice still gets its second. All that is done twice,
/// since the surest pairs of the first round tell where the other blocks should lie.
template <class = void>
class block_matcher {
  using node = graph<>::node;

 public:
  block_matcher(const graph<>& olds, const graph<>& news) : olds_(olds), news_(news) {
    for (std::uint32_t i = 0; i < news.nodes.size(); ++i) {
      for_each_key(news.nodes[i], [&](std::uint64_t key) { holders_.add(key, i); });
    }
  }

  /// With `share_entry`, the first nodes are the entries of one function.
  block_pairs pair_by_evidence(bool share_entry) && {
    share_entry_ = share_entry;
    pair_all();
    index_list anchors(olds_.nodes.size(), no_index);
    for (std::uint32_t i = 0; i < news_.nodes.size(); ++i) {
      const bool has_twin = holders_[mix(2, news_.nodes[i].hash.strict())].size() > 1;
      if (pairs_.trust[i] >= trust_in::sure_block && !has_twin) anchors[pairs_.old_of[i]] = i;
    }
    layout_ = layout_guess<>(olds_, anchors);
    if (layout_.has_guesses()) pair_all();
    return std::move(pairs_);
  }

 private:
  /// These keep the work linear, however many blocks look alike or meet at a switch.
  static constexpr std::size_t most_lookalikes = 12, most_neighbours = 6;

  void pair_all() {
    pairs_ = {index_list(olds_.nodes.size(), no_index), index_list(news_.nodes.size(), no_index),
              std::vector<double>(news_.nodes.size())};
    if (share_entry_) offer(0, 0);
    for (std::uint32_t i = 0; i < olds_.nodes.size(); ++i) offer_lookalikes(i);
    while (!queue_.empty()) {
      const candidate best = queue_.top();
      queue_.pop();
      if (!are_free(best.old_index, best.new_index)) continue;
      // Neighbours that were paired elsewhere meanwhile count against it.
      const double score = score_of(best.old_index, best.new_index);
      score < best.score ? offer(best.old_index, best.new_index) : pair(best.old_index, best.new_index);
    }
    for (std::uint32_t i = 0; i < news_.nodes.size(); ++i) {
      const double score = pairs_.old_of[i] == no_index ? 0 : score_of(pairs_.old_of[i], i);
      pairs_.trust[i] = std::min(1.0, std::max(0.0, score) / points::certain);
    }
  }

  static constexpr double gap(double a, double b) noexcept { return std::max(a, b) - std::min(a, b); }

  /// A case of a switch keeps its place among the others, but for the cases that came or went.
  double case_score(const node& a, const node& b) const noexcept {
    if (a.case_edge == no_index || b.case_edge == no_index) return 0;
    const std::uint32_t old_switch = olds_.edges[a.case_edge].from, new_switch = news_.edges[b.case_edge].from;
    if (pairs_.new_of[old_switch] != new_switch) return 0;
    const node &x = olds_.nodes[old_switch], &y = news_.nodes[new_switch];
    const double shift = static_cast<double>(b.case_edge - y.first_edge) - (a.case_edge - x.first_edge);
    const double growth = static_cast<double>(y.degree) - x.degree;
    const double excess = gap(shift, 0) + gap(shift, growth) - gap(growth, 0);
    return points::same_case * (2 / (1 + excess / 2) - 1);
  }

  template <class Visit>
  static void for_each_key(const node& at, Visit visit) {
    for (const std::uint32_t callee : at.callees) visit(mix(1, callee));
    for (const std::uint64_t probe : at.probes) visit(probe);
    if (at.hash.bits == 0) return;
    visit(mix(2, at.hash.strict()));
    visit(mix(3, at.hash.loose()));
    visit(mix(4, at.hash.loose() << 16 | at.hash.predecessors() << 8 | at.hash.successors()));
  }

  bool are_free(std::uint32_t a, std::uint32_t b) const noexcept {
    return pairs_.new_of[a] == no_index && pairs_.old_of[b] == no_index;
  }

  /// Calls `visit` for up to `most` items of a list in address order, around the same relative position.
  template <class Visit>
  void for_each_near(index_span items, double position, std::size_t most, Visit visit) const {
    const auto middle = static_cast<std::size_t>(
        std::partition_point(items.begin(), items.end(),
                             [&](std::uint32_t i) { return news_.nodes[i].position < position; }) -
        items.begin());
    const std::size_t size = std::min(most, items.size());
    for (const std::uint32_t item :
         items.subspan(std::min(middle - std::min(middle, size / 2), items.size() - size), size))
      visit(item);
  }

  void offer_lookalikes(std::uint32_t a) {
    index_list found;
    for_each_key(olds_.nodes[a], [&](std::uint64_t key) {
      for_each_near(holders_[key], olds_.nodes[a].position, most_lookalikes,
                    [&](std::uint32_t b) { found.push_back(b); });
    });
    make_set(found);
    for (const std::uint32_t b : found) offer(a, b);
  }

  void offer(std::uint32_t a, std::uint32_t b) {
    if (!are_free(a, b)) return;
    const double score = score_of(a, b);
    if (score >= points::least) queue_.push({score, a, b});
  }

  void pair(std::uint32_t a, std::uint32_t b) {
    pairs_.new_of[a] = b;
    pairs_.old_of[b] = a;
    offer_neighbours(olds_.nodes[a].after, news_.nodes[b].after, &node::after);
    offer_neighbours(olds_.nodes[a].before, news_.nodes[b].before, &node::before);
  }

  /// The cases of a switch mostly keep their order, so each is offered those at about its own place in the list.
  void offer_neighbours(index_span olds, index_span news, index_list node::* direction) {
    for (std::size_t i = 0; i < olds.size(); ++i) {
      const std::size_t middle = i * news.size() / olds.size();
      for (std::size_t j = middle - std::min(middle, 2 * most_neighbours);
           j < std::min(news.size(), middle + 2 * most_neighbours); ++j) {
        offer(olds[i], news[j]);
        if (olds.size() + news.size() > most_neighbours) continue;
        for (const std::uint32_t a : few(olds_.nodes[olds[i]].*direction)) offer(a, news[j]);
        for (const std::uint32_t b : few(news_.nodes[news[j]].*direction)) offer(olds[i], b);
      }
    }
  }

  static index_span few(index_span items) noexcept { return items.first(std::min(items.size(), most_neighbours)); }

  /// From 0 to 1: less the more new blocks have the key.
  double rarity(std::uint64_t key) const noexcept {
    return 2 / (1.0 + static_cast<double>(std::bit_width(std::max<std::size_t>(holders_[key].size(), 1))));
  }

  /// The evidence of the two blocks alone. Above 0 speaks for the pair.
  double likeness_of(const node& a, const node& b) const {
    double score = 2 * likeness(a.instructions + 1.0, b.instructions + 1.0) - 1;
    if (a.hash.bits != 0 && b.hash.bits != 0) {
      const block_hash x = a.hash, y = b.hash;
      if (x.loose() == y.loose()) score += 1 + points::rare_loose_hash * rarity(mix(3, y.loose()));
      if (x.strict() == y.strict()) score += 1 + points::rare_strict_hash * rarity(mix(2, y.strict()));
      score += (x.predecessors() == y.predecessors() ? 1 : 0) + (x.successors() == y.successors() ? 1 : 0);
    }
    const std::uint32_t old_kind = std::min(a.degree, 3U), new_kind = std::min(b.degree, 3U);
    if (old_kind == 3 && new_kind == 3) score += points::both_switches * likeness(a.degree, b.degree);
    // Samples come without edges, and an inlined function's returns become jumps.
    const bool knows_edges = a.degree != 0 || (a.part == 0 && !a.is_sampled);
    if (old_kind != new_kind && knows_edges) score -= points::other_degree;
    double calls = 0, probes = 0;
    for_each_shared(a.callees, b.callees, [&](std::uint32_t callee) {
      calls = std::max(calls, 2 + points::rare_callee * rarity(mix(1, callee)));
    });
    if (calls == 0 && a.has_calls != b.has_calls) calls = -1;
    if (calls == 0 && !a.callees.empty() && !b.callees.empty()) calls = -1;
    for_each_shared(a.probes, b.probes, [&](std::uint64_t) { ++probes; });
    if (probes != 0)
      probes = 2 + points::probes * likeness(2 * probes, static_cast<double>(a.probes.size() + b.probes.size()));
    if (b.ceiling >= 0 && a.count > b.ceiling) score -= 1;
    return score + calls + probes;
  }

  /// What one side's neighbours say: those that are paired by where their partners are, the others by their looks.
  double support_of(const node& a, const node& b, index_list node::* direction) const {
    const index_list &olds = a.*direction, &news = b.*direction;
    double total = 0;
    for (const std::uint32_t x : few(olds)) {
      const std::uint32_t partner = pairs_.new_of[x];
      if (partner != no_index) {
        total += support_of(partner, b, direction);
        continue;
      }
      double best = 0;
      for (const std::uint32_t y : few(news)) {
        if (pairs_.old_of[y] == no_index) best = std::max(best, likeness_of(olds_.nodes[x], news_.nodes[y]));
      }
      total += std::min(points::share_of_unpaired_neighbour * best, points::paired_neighbour);
    }
    return olds.size() > 2 ? total * 3 / (1.0 + static_cast<double>(few(olds).size())) : total;
  }

  double support_of(std::uint32_t partner, const node& b, index_list node::* direction) const {
    const index_list node::* const back = direction == &node::after ? &node::before : &node::after;
    const auto are_adjacent = [&](const node& from) {
      const bool looks_back = (news_.nodes[partner].*back).size() < (from.*direction).size();
      const auto wanted = looks_back ? static_cast<std::uint32_t>(&from - news_.nodes.data()) : partner;
      for (const std::uint32_t i : looks_back ? news_.nodes[partner].*back : from.*direction) {
        if (i == wanted) return true;
      }
      return false;
    };
    if (are_adjacent(b)) return points::paired_neighbour;
    for (const std::uint32_t between : few(b.*direction)) {
      if (are_adjacent(news_.nodes[between])) return points::neighbour_once_removed;
    }
    return -1;
  }

  double score_of(std::uint32_t old_index, std::uint32_t new_index) const {
    const node &a = olds_.nodes[old_index], &b = news_.nodes[new_index];
    double score = likeness_of(a, b) + support_of(a, b, &node::after) + support_of(a, b, &node::before);
    if (share_entry_ && (old_index == 0 || new_index == 0))
      score += old_index == new_index ? points::both_entries : -points::one_entry;
    score += case_score(a, b);
    if (const double closeness = layout_.closeness(old_index, new_index); closeness >= 0)
      score += points::expected_place * closeness - points::other_place;
    return score - (share_entry_ && a.part == 0 ? points::opposite_ends * gap(a.position, b.position)
                                                : points::other_function);
  }

  const graph<>&olds_, &news_;
  block_pairs pairs_;
  inverted_index<std::uint64_t> holders_;
  layout_guess<> layout_;
  candidate_queue queue_;
  bool share_entry_ = false;
};

}  // namespace profcore::inline v1::detail::match
