#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/match/arithmetic.hpp"
#include "profcore/detail/match/edit_distance.hpp"
#include "profcore/detail/match/index_list.hpp"

namespace profcore::inline v1::detail::match {

/// Finds the nearest unclaimed name of a group by edit distance, exactly.
///
/// An edit spoils at most one of a query's disjoint pieces, so a name that has none of `n` of them is at least
/// `n` edits away. The search goes through the names that have the rarest pieces, until that settles it.
template <class = void>
class name_index {
 public:
  struct nearest {
    std::uint32_t item = no_index;
    std::size_t distance = 0;
  };

  /// Items are numbered from 0 as they are added.
  void add(std::uint64_t group, std::string name) {
    const std::uint32_t item = size_of(names_);
    members_.add(group, item);
    for (std::size_t at = 0; at + piece_size <= name.size(); ++at) holders_.add(piece_at(group, name, at), item);
    sketches_.push_back({sketch_of(name), size_of(name)});
    names_.push_back(std::move(name));
  }

  /// Takes the nearest name within `bound` out of the index. Of equally near ones, that is the first.
  nearest claim(std::uint64_t group, std::string_view name, std::size_t bound) {
    query wanted{name, sketch_of(name), ++queries_, {no_index, std::min<std::size_t>(bound, no_index)}};
    const index_span everyone = members_[group];
    std::size_t pieces_tried = 0;
    for (const index_span holders : rarest_pieces(group, name)) {
      if (pieces_tried > wanted.best.distance) break;
      for (const std::uint32_t item : holders) consider(wanted, item);
      ++pieces_tried;
    }
    if (pieces_tried <= wanted.best.distance) {
      for (const std::uint32_t item : everyone) consider(wanted, item);
    }
    if (wanted.best.item != no_index) sketches_[wanted.best.item].last_query = no_index;
    return wanted.best;
  }

 private:
  static constexpr std::size_t piece_size = 3;

  struct sketch {
    std::uint64_t characters;
    std::uint32_t size, last_query = 0;
  };
  struct query {
    std::string_view name;
    std::uint64_t characters;
    std::uint32_t number;
    nearest best;
  };

  static word_pair piece_at(std::uint64_t group, std::string_view name, std::size_t at) noexcept {
    std::uint64_t piece = 0;
    for (const char c : name.substr(at, piece_size)) piece = piece << 8 | static_cast<unsigned char>(c);
    return {group, piece};
  }

  /// The parity of each character's count. An edit changes at most two bits.
  static std::uint64_t sketch_of(std::string_view name) noexcept {
    std::uint64_t bits = 0;
    for (const char c : name) bits ^= std::uint64_t{1} << (static_cast<unsigned char>(c) * 37U % 64);
    return bits;
  }

  /// Who holds each of some disjoint pieces of `name`, rarest first.
  std::vector<index_span> rarest_pieces(std::uint64_t group, std::string_view name) const {
    std::vector<index_span> all, chosen;
    for (std::size_t at = 0; at + piece_size <= name.size(); ++at)
      all.push_back(holders_[piece_at(group, name, at)]);
    index_list is_covered(name.size()), order(all.size());
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return all[a].size() < all[b].size(); });
    for (const std::uint32_t at : order) {
      if (is_covered[at] != 0 || is_covered[at + piece_size - 1] != 0) continue;
      for (std::size_t i = 0; i < piece_size; ++i) is_covered[at + i] = 1;
      chosen.push_back(all[at]);
    }
    return chosen;
  }

  void consider(query& wanted, std::uint32_t item) {
    sketch& known = sketches_[item];
    if (known.last_query >= wanted.number) return;
    known.last_query = wanted.number;
    const bool wins_ties = item < wanted.best.item;
    if (!wins_ties && wanted.best.distance == 0) return;
    const std::size_t bound = wanted.best.distance - (wins_ties ? 0 : 1), size = known.size;
    const std::size_t gap = std::max(size, wanted.name.size()) - std::min(size, wanted.name.size());
    const auto changed = static_cast<std::size_t>(std::popcount(known.characters ^ wanted.characters));
    if (gap > bound || (changed + gap + 1) / 2 > bound) return;
    const std::size_t distance = measure_(wanted.name, names_[item], bound);
    if (distance <= bound) wanted.best = {item, distance};
  }

  std::vector<std::string> names_;
  std::vector<sketch> sketches_;  // A claimed name has the highest `last_query`.
  inverted_index<std::uint64_t> members_;
  inverted_index<word_pair> holders_;
  edit_measure<> measure_;
  std::uint32_t queries_ = 0;
};

}  // namespace profcore::inline v1::detail::match
