#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/layout.hpp"
#include "profcore/detail/match/step_likeness.hpp"

namespace profcore::inline v1::detail::match {

/// For a run that is at an old step and a new one at once: how alike the code ahead is, and the best move.
///
/// This is sequence alignment on graphs. The old run goes every way that it did, and the new one chooses its way so
/// as to meet the most alike steps for the least tolls. So a block is known by all that follows it.
template <class = void>
class prospects {
  using step = route<>::step;
  using kind = route<>::kind;

 public:
  enum class move : std::uint8_t { skip_old, pair, enter_old, skip_new, enter_new };

  /// The time and memory that two routes would need, in cells of the table.
  static std::uint64_t cells_for(const route<>& olds, const route<>& news) noexcept {
    std::uint64_t old_cases = 0, new_cases = 0;
    for (const step& each : olds.steps) old_cases += each.kind == kind::fan ? each.edge_count : 0;
    for (const step& each : news.steps) new_cases += each.kind == kind::fan ? each.edge_count : 0;
    return std::uint64_t{olds.steps.size()} * news.steps.size() + old_cases * new_cases / 64;
  }

  prospects(const route<>& olds, const route<>& news)
      : old_order(olds.postorder()),
        new_order(news.postorder()),
        likeness(olds, news),
        olds_(olds),
        news_(news),
        width_(news.steps.size()),
        values_(olds.steps.size() * width_),
        scores_(values_.size()),
        moves_(values_.size()),
        best_(olds.steps.size()) {
    for (std::uint32_t b = route<>::start; b < width_; ++b) of_kind(news.steps[b]).push_back(b);
    for_each_pair(
        [&](std::uint32_t a, std::uint32_t b, float& score) { score = static_cast<float>(likeness(a, b)); });
    weigh_old_edges();
    price_new_edges();
    for (int i = 0; i < sweeps::first; ++i) sweep();
  }

  /// Looks again with what a first placement tells: where blocks now lie, and which new ones are spoken for.
  void learn(const placement& first) {
    index_list places(width_), anchors(olds_.steps.size(), no_index);
    std::vector<double> claims(width_);
    for (std::uint32_t b = 1; b < width_; ++b)
      places[b] = places[b - 1] + (news_.steps[b - 1].kind == kind::call ? 0U : 1U);
    for (const placement::step_pair& each : first.pairs) {
      if (2 * each.count < first.old_steps[each.old_step]) continue;
      if (each.score >= points::sure && olds_.steps[each.old_step].kind != kind::call)
        anchors[each.old_step] = places[each.new_step];
      claims[each.new_step] = std::max(claims[each.new_step], each.score);
    }
    const layout_guess<> layout(olds_, anchors);
    for_each_pair([&](std::uint32_t a, std::uint32_t b, float& score) {
      score += static_cast<float>(points::expected_place * layout.closeness(a, places[b]));
    });
    for (passage& each : passages_) {
      if (each.edge != no_index)
        each.toll = tolls_[each.edge] += static_cast<float>(toll::claim * claims[each.from]);
    }
    for (int i = 0; i < sweeps::second; ++i) sweep();
  }

  move move_at(std::uint32_t a, std::uint32_t b) const noexcept { return moves_[a * width_ + b]; }
  std::uint32_t best_place(std::uint32_t a) const noexcept { return best_[a]; }
  float after_skip(std::uint32_t a, std::uint32_t new_edge) const noexcept {
    return value(a, news_.edges[new_edge].to) - tolls_[new_edge];
  }

  /// How much of the toll beyond a new edge is for the blocks on the best way from there, up to the next switch.
  double length_beyond(std::uint32_t a, std::uint32_t new_edge) const noexcept {
    constexpr int most_steps = 16;
    double length = 0;
    std::uint32_t b = news_.edges[new_edge].to;
    for (int i = 0; i < most_steps; ++i) {
      const step& at = news_.steps[b];
      if (move_at(a, b) == move::enter_new) {
        b = at.inside;
        continue;
      }
      if (move_at(a, b) != move::skip_new || at.kind == kind::fan) break;
      std::uint32_t best = at.first_edge;
      if (at.kind == kind::fork && after_skip(a, best + 1) > after_skip(a, best)) ++best;
      if (at.kind != kind::call) length += block_toll(at, best);
      b = news_.edges[best].to;
    }
    return length;
  }

  /// For a pair of forks: whether the first edge of one is the second of the other.
  bool are_crossed(const step& a, const step& b) const noexcept {
    return fork_value(a, b, 1) > fork_value(a, b, 0);
  }

  /// The prospect of a run that takes a case of an old switch and one of a new one.
  float case_value(std::uint32_t old_edge, std::uint32_t new_edge) const noexcept {
    return value(olds_.edges[old_edge].to, news_.edges[new_edge].to) - leap_toll(old_edge, new_edge);
  }

  const index_list old_order, new_order;  ///< Postorder.
  const step_likeness<> likeness;

 private:
  /// A switch is judged by its hottest cases.
  static constexpr std::uint32_t most_cases = 16;

  /// A way for the new run to move on alone: an edge, or the way into a copy.
  struct passage {
    std::uint32_t from, to, edge;
    float toll;
    float heat;  // The logarithm of how often the callee ran.
    bool goes_back;
  };

  float value(std::uint32_t a, std::uint32_t b) const noexcept { return values_[a * width_ + b]; }
  index_list& of_kind(const step& like) noexcept { return by_kind_[static_cast<std::size_t>(like.kind)]; }

  template <class Visit>
  void for_each_pair(Visit visit) {
    for (std::uint32_t a = route<>::start; a < olds_.steps.size(); ++a) {
      for (const std::uint32_t b : of_kind(olds_.steps[a])) visit(a, b, scores_[a * width_ + b]);
    }
  }

  /// A rare edge says as much of what a block is as a hot one. One that leads back to the same step says nothing
  /// new.
  void weigh_old_edges() {
    says_.resize(olds_.edges.size());
    for (std::uint32_t a = 0; a < olds_.steps.size(); ++a) {
      const std::uint32_t first = olds_.steps[a].first_edge,
                          end = first + std::min(olds_.steps[a].edge_count, most_cases);
      const auto say_of = [&](std::uint32_t i) {
        const route<>::edge& each = olds_.edges[i];
        return each.to == a || (each.share == 0 && each.to == route<>::end) ? 0.0 : 1.0;
      };
      double total = 0;
      for (std::uint32_t i = first; i < end; ++i) total += say_of(i);
      for (std::uint32_t i = first; i < end && total > 0; ++i)
        says_[i] = static_cast<float>(lookahead::fading * say_of(i) / total);
    }
  }

  double block_toll(const step& at, std::uint32_t new_edge) const noexcept {
    return toll::new_block + toll::new_instruction * at.instructions -
           toll::unlikely_edge * std::log(news_.edges[new_edge].share);
  }

  static double call_toll(const step& at, const index_list& old_callees) noexcept {
    if (at.target == route<>::target::direct && contains(old_callees, at.callee)) return toll::repeated_call;
    return at.callee_count == 0 ? toll::cold_call : toll::new_call;
  }

  void price_new_edges() {
    constexpr float unknown_heat = 1e9F;
    const index_list rank = ranks_of(new_order);
    index_list old_callees;
    for (const step& each : olds_.steps) {
      if (each.kind == kind::call && each.count > 0) old_callees.push_back(each.callee);
    }
    make_set(old_callees);
    tolls_.resize(news_.edges.size());
    for (const std::uint32_t b : new_order) {
      const step& from = news_.steps[b];
      const float heat = from.callee_count > 0 ? static_cast<float>(std::log1p(from.callee_count)) : unknown_heat;
      for (std::uint32_t j = from.first_edge; j < from.first_edge + from.edge_count; ++j) {
        const std::uint32_t to = news_.edges[j].to;
        tolls_[j] =
            static_cast<float>(from.kind == kind::call ? call_toll(from, old_callees) : block_toll(from, j));
        passages_.push_back({b, to, j, tolls_[j], heat, rank[to] > rank[b]});
      }
      if (from.inside != no_index)
        passages_.push_back({b, from.inside, no_index, static_cast<float>(toll::new_copy), unknown_heat, false});
    }
  }

  float leap_toll(std::uint32_t old_edge, std::uint32_t new_edge) const noexcept {
    return static_cast<float>(toll::leap) *
           std::min(3.0F, std::abs(olds_.edges[old_edge].leap - news_.edges[new_edge].leap));
  }

  float edge_value(std::uint32_t old_edge, std::uint32_t new_edge) const noexcept {
    return says_[old_edge] * value(olds_.edges[old_edge].to, news_.edges[new_edge].to) -
           leap_toll(old_edge, new_edge);
  }

  float fork_value(const step& a, const step& b, std::uint32_t crossed) const noexcept {
    return edge_value(a.first_edge, b.first_edge + crossed) +
           edge_value(a.first_edge + 1, b.first_edge + 1 - crossed);
  }

  float after_pair(const step& a, const step& b) const noexcept {
    if (a.kind == kind::fork) return std::max(fork_value(a, b, 0), fork_value(a, b, 1));
    if (a.kind != kind::fan) return edge_value(a.first_edge, b.first_edge);
    float sum = 0;
    for (std::uint32_t i = a.first_edge; i < a.first_edge + std::min(a.edge_count, most_cases); ++i) {
      float best = case_value(i, b.first_edge);
      for (std::uint32_t j = b.first_edge + 1; j < b.first_edge + b.edge_count; ++j)
        best = std::max(best, case_value(i, j));
      sum += says_[i] * best;
    }
    return sum;
  }

  /// Each sweep looks once more round the old loops.
  void sweep() {
    for (const std::uint32_t a : old_order) {
      advance_old(a);
      best_[a] = static_cast<std::uint32_t>(std::max_element(row_.begin(), row_.end()) - row_.begin());
      advance_new(a);
      std::copy(row_.begin(), row_.end(), values_.data() + a * width_);
    }
  }

  void offer(std::uint32_t a, std::uint32_t b, move way, float found) noexcept {
    if (found > row_[b]) row_[b] = found, moves_[a * width_ + b] = way;
  }

  /// A call that both builds still make was not inlined.
  static bool are_one_call(const step& a, const step& b) noexcept {
    return a.callee == b.callee && a.callee != 0 && !a.is_reshaped;
  }

  /// Starts a row with the moves that take the old run further.
  void advance_old(std::uint32_t a) {
    constexpr float no_way = -1e6F;
    const step& from = olds_.steps[a];
    const double skip = from.kind == kind::call ? toll::old_call : toll::old_step;
    row_.assign(width_, a == route<>::end ? no_way : static_cast<float>(-skip));
    std::fill_n(moves_.data() + a * width_, width_, move::skip_old);
    if (a == route<>::end) row_[route<>::end] = 0;
    for (const std::uint32_t b : a == route<>::end ? news_.endless_steps() : index_list()) row_[b] = 0;
    for (std::uint32_t i = from.first_edge; i < from.first_edge + std::min(from.edge_count, most_cases); ++i) {
      const float say = says_[i], *const next = values_.data() + olds_.edges[i].to * width_;
      for (std::size_t b = 0; b < width_; ++b) row_[b] += say * next[b];
    }
    for (const std::uint32_t b : of_kind(from))
      offer(a, b, move::pair, scores_[a * width_ + b] + after_pair(from, news_.steps[b]));
    const double entry = from.callee == 0 || from.is_reshaped ? toll::likely_old_copy : toll::old_copy;
    for (std::uint32_t b = 0; from.inside != no_index && b < width_; ++b) {
      if (!are_one_call(from, news_.steps[b]))
        offer(a, b, move::enter_old, value(from.inside, b) - static_cast<float>(entry));
    }
  }

  /// Lets the new run go on alone, and again for each loop that is worth going round.
  void advance_new(std::uint32_t a) {
    constexpr int most_passes = 3;
    const auto heat = static_cast<float>(std::log1p(olds_.steps[a].count));
    auto first = passages_.begin();
    for (int pass = 0; pass < most_passes && first != passages_.end(); ++pass) {
      for (auto each = first; each != passages_.end(); ++each) {
        const float found = row_[each->to] - each->toll;
        if (found <= row_[each->from]) continue;
        // A call is unlikely to be made more often than its callee ran.
        if (each->edge != no_index) {
          offer(a, each->from, move::skip_new,
                found - static_cast<float>(toll::hot_call) * std::clamp(heat - each->heat, 0.0F, 8.0F));
        } else if (!are_one_call(olds_.steps[a], news_.steps[each->from])) {
          offer(a, each->from, move::enter_new, found);
        }
      }
      first = std::find_if(passages_.begin(), passages_.end(), [&](const passage& each) {
        return each.goes_back && row_[each.to] - each.toll > row_[each.from];
      });
    }
  }

  const route<>&olds_, &news_;
  std::size_t width_;
  std::vector<float> values_, scores_;  // A row for each old step.
  std::vector<move> moves_;
  index_list best_;  // By old step: where it fits best.
  std::array<index_list, 5> by_kind_;
  std::vector<float> says_, tolls_;  // By old edge, and by new edge.
  std::vector<passage> passages_;    // In postorder.
  std::vector<float> row_;
};

}  // namespace profcore::inline v1::detail::match
