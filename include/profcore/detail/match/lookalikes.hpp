// Pairs blocks one to one, in linear time. It serves where a replay can't: for samples, which have no edges, and
// for the very largest functions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/layout.hpp"
#include "profcore/detail/match/pairing.hpp"
#include "profcore/detail/match/step_likeness.hpp"

namespace profcore::inline v1::detail::match {

/// Pairs the best first, and then once more, since the sure pairs tell where the other blocks should lie.
template <class = void>
class lookalike_matcher {
  using step = route<>::step;
  using kind = route<>::kind;

 public:
  lookalike_matcher(const route<>& olds, const route<>& news) : olds_(olds), news_(news), likeness_(olds, news) {
    for (std::uint32_t b = route<>::start; b < news.steps.size() && news.steps[b].part == 0; ++b) {
      if (news.steps[b].kind == kind::call) continue;
      blocks_.push_back(b);
      for_each_key(news.steps[b], [&](std::uint64_t key) { holders_.add(key, b); });
    }
  }

  /// The new step, or `no_index`, for each old one.
  index_list run() const {
    index_list anchors = pair_all({});
    for (std::uint32_t a = 0; a < anchors.size(); ++a) {
      const bool is_sure = anchors[a] != no_index && likeness_(a, anchors[a]) >= points::sure;
      anchors[a] = is_sure ? news_.steps[anchors[a]].place : no_index;
    }
    return pair_all(layout_guess<>(olds_, anchors));
  }

 private:
  template <class Visit>
  static void for_each_key(const step& at, Visit visit) {
    for (const std::uint64_t probe : at.probes) visit(probe);
    visit(mix(1, at.hash.strict()));
    visit(mix(2, at.hash.loose()));
    visit(mix(3, at.hash.loose() << 16 | at.hash.predecessors() << 8 | at.hash.successors()));
  }

  /// A few of some steps, around a place.
  index_span near(index_span steps, double place) const {
    const std::size_t size = std::min<std::size_t>(12, steps.size());
    const auto middle = static_cast<std::size_t>(
        std::partition_point(steps.begin(), steps.end(),
                             [&](std::uint32_t b) { return news_.steps[b].place < place; }) -
        steps.begin());
    return steps.subspan(std::min(middle - std::min(middle, size / 2), steps.size() - size), size);
  }

  index_list pair_all(const layout_guess<>& layout) const {
    std::vector<candidate> ranked;
    for (std::uint32_t a = route<>::start; a < olds_.steps.size(); ++a) {
      const step& from = olds_.steps[a];
      if (from.kind == kind::call || from.part != 0) continue;
      const double place = layout.place_of(a).value_or(static_cast<double>(from.place) / from.places *
                                                       news_.steps[route<>::start].places);
      const auto offer = [&](index_span steps) {
        for (const std::uint32_t b : near(steps, place)) {
          const double score =
              likeness_(a, b) + points::expected_place_alone * layout.closeness(a, news_.steps[b].place);
          if (score >= points::least_alone) ranked.push_back({score, a, b});
        }
      };
      offer(blocks_);
      for_each_key(from, [&](std::uint64_t key) { offer(holders_[key]); });
    }
    std::sort(ranked.begin(), ranked.end());
    index_list partners(olds_.steps.size(), no_index), is_taken(news_.steps.size());
    for (const candidate& best : ranked) {
      if (partners[best.old_index] != no_index || is_taken[best.new_index] != 0) continue;
      partners[best.old_index] = best.new_index;
      is_taken[best.new_index] = 1;
    }
    return partners;
  }

  const route<>&olds_, &news_;
  step_likeness<> likeness_;
  index_list blocks_;
  inverted_index<std::uint64_t> holders_;
};

/// Gives each paired block the count of its partner, and each of its edges that of the edge to the same block, or
/// else of the one in the same position. Its calls are paired in order.
template <class = void>
placement place_by_partners(const route<>& olds, const route<>& news, index_span partners) {
  placement out(olds, news, -1);
  const step_likeness<> likeness(olds, news);
  const auto block_at = [](const route<>& in, std::uint32_t index) {
    while (in.steps[index].kind == route<>::kind::call) ++index;
    return index;
  };
  for (std::uint32_t a = route<>::start; a < olds.steps.size(); ++a) {
    const std::uint32_t b = partners[a];
    const route<>::step& from = olds.steps[a];
    out.old_steps[a] = from.count;
    if (b == no_index) continue;
    const route<>::step& to = news.steps[b];
    out.new_steps[b] = from.count;
    out.pairs.push_back({a, b, from.count, likeness(a, b)});
    for (std::uint32_t x = a - 1, y = b - 1;
         olds.steps[x].kind == route<>::kind::call && news.steps[y].kind == route<>::kind::call; --x, --y)
      out.pairs.push_back({x, y, from.count, likeness(x, y)});
    if (from.kind != to.kind) continue;
    table<std::uint64_t, std::uint32_t> edge_to;
    for (std::uint32_t j = to.first_edge; j < to.first_edge + to.edge_count; ++j)
      edge_to[block_at(news, news.edges[j].to)] = j;
    for (std::uint32_t i = 0; i < from.edge_count; ++i) {
      const route<>::edge& taken = olds.edges[from.first_edge + i];
      const std::uint32_t* const same = edge_to.find(partners[block_at(olds, taken.to)]);
      if (same == nullptr && from.kind == route<>::kind::fan) continue;
      const std::uint32_t j = same != nullptr ? *same : to.first_edge + i;
      out.new_edges[j] = std::max(out.new_edges[j], from.count * taken.share);
      out.misses[j] += from.count * taken.share * taken.miss_rate;
    }
  }
  return out;
}

/// A replay keeps the order of the code, and so misses code that has moved. This finds the blocks that look much
/// more like one another than like their partners.
template <class = void>
void add_moved_code(const route<>& olds, const route<>& news, placement& placed) {
  std::vector<double> old_scores(olds.steps.size(), points::sure), new_scores(news.steps.size());
  for (const placement::step_pair& each : placed.pairs) {
    if (4 * each.count < placed.old_steps[each.old_step]) continue;
    old_scores[each.old_step] = std::max(old_scores[each.old_step], each.score);
    new_scores[each.new_step] = std::max(new_scores[each.new_step], each.score);
  }
  const placement by_looks = place_by_partners(olds, news, lookalike_matcher<>(olds, news).run());
  std::vector<placement::step_pair> moved;
  index_list has_moved(olds.steps.size());
  for (const placement::step_pair& each : by_looks.pairs) {
    if (each.score < points::moved + std::max(old_scores[each.old_step], new_scores[each.new_step])) continue;
    moved.push_back(each);
    has_moved[each.old_step] = 1;
    const route<>::step& to = news.steps[each.new_step];
    placed.new_steps[each.new_step] = each.count;
    for (std::uint32_t j = to.first_edge; j < to.first_edge + to.edge_count; ++j)
      placed.new_edges[j] = by_looks.new_edges[j], placed.misses[j] = by_looks.misses[j];
  }
  std::erase_if(placed.pairs, [&](const placement::step_pair& each) { return has_moved[each.old_step] != 0; });
  placed.pairs.insert(placed.pairs.end(), moved.begin(), moved.end());
}

}  // namespace profcore::inline v1::detail::match
