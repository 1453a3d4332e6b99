#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "profcore/detail/match/arithmetic.hpp"
#include "profcore/detail/match/index_list.hpp"

namespace profcore::inline v1::detail::match {

/// Finds the circulation that is cheapest to reach from a wanted flow on every arc.
///
/// It starts from the wanted flows, which cost nothing but leave some nodes with a surplus, and moves each surplus
/// along a shortest path to the nearest deficit. Most are near, so a search seldom sees much of the graph. One that
/// meets a large switch would see all of its cases, so those surpluses wait, and then share their searches.
template <class = void>
class min_cost_flow {
 public:
  explicit min_cost_flow(std::uint32_t nodes) : nodes_(nodes) {}

  /// Each unit above or below `wanted` has that cost. Returns the arc's number.
  std::uint32_t add_arc(std::uint32_t from, std::uint32_t to, std::int64_t wanted, std::int64_t cost_above,
                        std::int64_t cost_below) {
    const std::uint32_t number = size_of(arcs_);
    arcs_.push_back({{from, to}, wanted, wanted, cost_above, cost_below});
    nodes_[from].surplus -= wanted;
    nodes_[to].surplus += wanted;
    if (from == to) return number;
    nodes_[from].moves.push_back(2 * number);
    nodes_[to].moves.push_back(2 * number + 1);
    return number;
  }

  /// Lowering every flow to 0 is a circulation, so there is always a solution. Real counts nearly conserve flow.
  /// Random ones would take quadratic time, so after `most_work`, in moves that are looked at, the rest is balanced
  /// without regard to cost.
  void solve() { solve((1 << 20) + 256 * std::uint64_t{arcs_.size()}); }
  void solve(std::uint64_t most_work) {
    for (std::uint32_t start = 0; start < nodes_.size(); ++start) {
      while (nodes_[start].surplus > 0 && work_ < most_work && serve_nearest_deficit(start)) {
      }
    }
    while (work_ < most_work && price_all_paths()) serve_along_free_moves();
    for (bool pulls = false; gather(pulls);) pulls = !pulls;
  }

  std::int64_t flow(std::uint32_t number) const noexcept { return arcs_[number].flow; }

 private:
  static constexpr std::int64_t unlimited = INT64_MAX;
  static constexpr std::size_t most_moves_searched_alone = 128;

  struct arc {
    std::uint32_t ends[2];
    std::int64_t wanted, flow, cost_above, cost_below;
  };
  struct node {
    index_list moves = {};  // Twice an arc's number to raise its flow, and one more to lower it.
    std::int64_t surplus = 0, potential = 0, distance = 0;
    std::uint64_t search = 0;
    std::uint32_t reached_by = 0, next_move = 0;
    bool is_on_path = false;
  };
  struct offer {
    std::int64_t cost, room;
  };

  offer offer_of(std::uint32_t move) const noexcept {
    const arc& along = arcs_[move / 2];
    const std::int64_t excess = along.flow - along.wanted;
    if (move % 2 == 0) return excess < 0 ? offer{-along.cost_below, -excess} : offer{along.cost_above, unlimited};
    return excess > 0 ? offer{-along.cost_above, excess} : offer{along.cost_below, along.flow};
  }
  std::uint32_t origin_of(std::uint32_t move) const noexcept { return arcs_[move / 2].ends[move % 2]; }

  std::uint32_t target_of(std::uint32_t move) const noexcept { return origin_of(move ^ 1); }

  /// The potentials keep it from being negative wherever there is room.
  std::int64_t reduced_cost(std::uint32_t move) const noexcept {
    return offer_of(move).cost + nodes_[origin_of(move)].potential - nodes_[target_of(move)].potential;
  }

  void begin_search() noexcept {
    ++search_;
    queue_.clear();
    settled_.clear();
  }

  /// A step of Dijkstra's search: the nearest node that is not settled, or `no_index`.
  std::uint32_t take_nearest() {
    while (!queue_.empty()) {
      std::pop_heap(queue_.begin(), queue_.end(), std::greater());
      const word_pair next = queue_.back();
      queue_.pop_back();
      const auto at = static_cast<std::uint32_t>(next.second);
      if (static_cast<std::int64_t>(next.first) == nodes_[at].distance) return at;
    }
    return no_index;
  }

  void settle(std::uint32_t at) {
    settled_.push_back(at);
    work_ += nodes_[at].moves.size();
    for (const std::uint32_t move : nodes_[at].moves) {
      if (offer_of(move).room > 0) reach(target_of(move), move, nodes_[at].distance + reduced_cost(move));
    }
  }

  /// Makes the shortest paths to the settled nodes free.
  void reprice(std::int64_t farthest) noexcept {
    for (const std::uint32_t i : settled_) nodes_[i].potential += nodes_[i].distance - farthest;
  }

  /// False if it gave up at a node with too many moves.
  bool serve_nearest_deficit(std::uint32_t start) {
    begin_search();
    reach(start, 0, 0);
    std::uint32_t at = take_nearest();
    for (; nodes_[at].surplus >= 0; at = take_nearest()) {
      if (nodes_[at].moves.size() > most_moves_searched_alone) return false;
      settle(at);
    }
    reprice(nodes_[at].distance);
    augment(start, at);
    return true;
  }

  /// Searches from every surplus at once. False if there is none.
  bool price_all_paths() {
    begin_search();
    for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i].surplus > 0) reach(i, 0, 0);
    }
    for (std::uint32_t at = take_nearest(); at != no_index; at = take_nearest()) settle(at);
    if (!settled_.empty()) reprice(nodes_[settled_.back()].distance);
    return !settled_.empty();
  }

  /// Depth first. No node goes back to a move that it has passed over, so a switch's cases are seen once in all.
  void serve_along_free_moves() {
    for (node& each : nodes_) each.next_move = 0;
    for (std::uint32_t start = 0; start < nodes_.size(); ++start) {
      while (nodes_[start].surplus > 0 && nodes_[start].next_move < nodes_[start].moves.size()) {
        const std::uint32_t end = follow_free_moves(start);
        if (end != start) augment(start, end);
        for (std::uint32_t at = end; at != start; at = origin_of(nodes_[at].reached_by))
          nodes_[at].is_on_path = false;
        nodes_[start].is_on_path = false;
      }
    }
  }

  /// A deficit, or `start` if none is left within reach.
  std::uint32_t follow_free_moves(std::uint32_t start) noexcept {
    std::uint32_t at = start;
    while (nodes_[at].surplus >= 0) {
      node& here = nodes_[at];
      here.is_on_path = here.next_move < here.moves.size();
      if (!here.is_on_path) {
        if (at == start) break;
        ++nodes_[at = origin_of(here.reached_by)].next_move;
      } else if (const std::uint32_t move = here.moves[here.next_move];
                 !nodes_[target_of(move)].is_on_path && offer_of(move).room > 0 && reduced_cost(move) == 0) {
        nodes_[at = target_of(move)].reached_by = move;
      } else {
        ++here.next_move;
      }
    }
    return at;
  }

  /// Every surplus goes to the deficit that is the fewest moves away, or every deficit `pulls` from such a surplus.
  /// They merge on their way, so a turn is linear and leaves far fewer. False if all is balanced.
  bool gather(bool pulls) {
    const std::int64_t sign = pulls ? -1 : 1;
    begin_search();
    const auto visit = [&](std::uint32_t index, std::uint32_t move) {
      if (std::exchange(nodes_[index].search, search_) == search_) return;
      nodes_[index].reached_by = move;
      settled_.push_back(index);
    };
    for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
      if (sign * nodes_[i].surplus < 0) visit(i, 0);
    }
    const std::size_t roots = settled_.size();
    for (std::size_t next = 0; next < settled_.size(); ++next) {
      for (const std::uint32_t outward : nodes_[settled_[next]].moves) {
        const std::uint32_t move = pulls ? outward : outward ^ 1;
        if (room_of(move) > 0) visit(target_of(outward), move);
      }
    }
    for (std::size_t i = settled_.size(); i-- > roots;) {
      const node& at = nodes_[settled_[i]];
      if (sign * at.surplus > 0) shift(at.reached_by, std::min(sign * at.surplus, room_of(at.reached_by)));
    }
    return roots != 0;
  }

  /// At any cost.
  std::int64_t room_of(std::uint32_t move) const noexcept {
    return move % 2 == 0 ? unlimited : arcs_[move / 2].flow;
  }

  void shift(std::uint32_t move, std::int64_t amount) noexcept {
    arcs_[move / 2].flow += move % 2 == 0 ? amount : -amount;
    nodes_[origin_of(move)].surplus -= amount;
    nodes_[target_of(move)].surplus += amount;
  }

  /// Among equally near nodes a deficit comes first, and then the one reached earliest, which keeps paths short.
  void reach(std::uint32_t index, std::uint32_t move, std::int64_t distance) {
    node& target = nodes_[index];
    if (target.search == search_ && target.distance <= distance) return;
    target.search = search_;
    target.distance = distance;
    target.reached_by = move;
    const std::uint64_t turn = target.surplus < 0 ? 0 : settled_.size();
    queue_.push_back({static_cast<std::uint64_t>(distance), turn << 32 | index});
    std::push_heap(queue_.begin(), queue_.end(), std::greater());
  }

  void augment(std::uint32_t start, std::uint32_t end) noexcept {
    std::int64_t amount = std::min(nodes_[start].surplus, -nodes_[end].surplus);
    for (std::uint32_t at = end; at != start; at = origin_of(nodes_[at].reached_by)) {
      amount = std::min(amount, offer_of(nodes_[at].reached_by).room);
    }
    for (std::uint32_t at = end; at != start; at = origin_of(nodes_[at].reached_by))
      shift(nodes_[at].reached_by, amount);
  }

  std::vector<node> nodes_;
  std::vector<arc> arcs_;
  std::vector<word_pair> queue_;  // A heap.
  index_list settled_;
  std::uint64_t search_ = 0, work_ = 0;
};

}  // namespace profcore::inline v1::detail::match
