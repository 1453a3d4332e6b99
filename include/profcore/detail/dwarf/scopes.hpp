#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/dwarf/index_set.hpp"
#include "profcore/detail/dwarf/unit.hpp"

namespace profcore::inline v1::binary::detail {

/// A function's body, or a copy of one that was inlined into `caller`.
struct code_scope {
  std::uint64_t entry = 0;  ///< The entry that leads to its name. Inlined copies of a function share it.
  std::uint32_t caller = no_index, call_line = 0, call_discriminator = 0, call_column = 0;
  std::uint32_t unit = 0;
  std::uint32_t function = no_index;  ///< For the user of the map, to remember what `entry` led to.
};

/// What the scope maps of all units have read of the insides of functions.
template <class = void>
struct scope_store {
  std::vector<code_scope> scopes;
  std::vector<address_range> pieces;  ///< Owned by scopes.
  std::uint32_t era = 1;
  bool has_read_twice = false;

  /// Lets a sweep through the code reuse this memory, unless it has come back to a function before.
  void forget() noexcept {
    if (has_read_twice) return;
    scopes.clear();
    pieces.clear();
    ++era;
  }

  /// Moves all of `other` to the end. Its functions have been given numbers from `first_function` on.
  void append(scope_store& other, std::uint32_t first_function) {
    const auto first_scope = static_cast<std::uint32_t>(scopes.size());
    for (code_scope& each : other.scopes) {
      if (each.caller != no_index) each.caller += first_scope;
      if (each.function != no_index) each.function += first_function;
    }
    for (address_range& each : other.pieces) each.owner += first_scope;
    const auto move_all = [](auto& to, auto from) {
      if (to.empty()) return to.swap(from);
      to.insert(to.end(), from.begin(), from.end());
    };
    move_all(scopes, std::move(other.scopes));
    move_all(pieces, std::move(other.pieces));
  }
};

/// Which function, and which of the calls inlined into it, each address of a unit belongs to. One pass finds
/// the functions; the inside of each is read when it is first asked about.
template <class = void>
class scope_map {
 public:
  scope_map(const dwarf_unit<>& unit, std::uint32_t unit_index, scope_store<>& store)
      : unit_(&unit), unit_index_(unit_index), store_(&store) {
    unit.walk(
        unit.header().first_entry,
        [](const auto& shape, std::uint32_t) { return shape.has_code && shape.tag == dwarf_tag::subprogram; },
        [&](const dwarf_entry& entry, dwarf_tag, std::uint32_t) {
          const auto index = static_cast<std::uint32_t>(functions_.size());
          functions_.push_back({entry.offset, index, no_index});
          unit.for_each_range(
              entry, [&](std::uint64_t begin, std::uint64_t end) { ranges_.push_back({begin, end, index}); });
        });
    sort_by(ranges_, &address_range::begin);
    group_overlaps();
  }

  /// Takes over the pass that `other` made through the same unit.
  scope_map(const dwarf_unit<>& unit, const scope_map& other, scope_store<>& store)
      : unit_(&unit),
        unit_index_(other.unit_index_),
        store_(&store),
        ranges_(other.ranges_),
        regions_(other.regions_) {
    for (const function& each : other.functions_) functions_.push_back({each.entry, each.leader, each.next});
  }

  /// Takes over the insides that `other` has read of the same unit, before its store is appended to this one's.
  void take_over_insides(const scope_map& other) noexcept {
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      const function& theirs = other.functions_[i];
      if (theirs.era != other.store_->era || functions_[i].era == store_->era) continue;
      functions_[i].era = store_->era;
      functions_[i].first_piece = store_->pieces.size() + theirs.first_piece;
      functions_[i].piece_count = theirs.piece_count;
    }
  }

  const dwarf_unit<>& unit() const noexcept { return *unit_; }
  /// The functions' ranges by address, and in the unit's order where they begin together.
  std::span<const address_range> function_ranges() const noexcept { return ranges_; }
  std::uint64_t entry_of(const address_range& range) const noexcept { return functions_[range.owner].entry; }

  /// The entry that `entry` shares with the other copies of its function, or its own.
  std::uint64_t naming_entry(const dwarf_entry& entry) const {
    const bool adds_something = entry.has(attribute::linkage_name) || entry.has(attribute::name) ||
                                entry.has(attribute::decl_line) || entry.has(attribute::specification);
    const std::uint64_t origin = adds_something ? 0 : unit_->reference(entry, attribute::abstract_origin);
    return unit_->holds(origin) ? origin : entry.offset;
  }

  /// The innermost scope at `address`, or `no_index`.
  std::uint32_t find(std::uint64_t address) {
    const address_range* region = find_range(regions_, address, last_region_);
    if (region == nullptr) return no_index;
    function& leader = functions_[leader_of(region->owner)];
    if (leader.era != store_->era) read_group(leader);
    const auto pieces = std::span(store_->pieces).subspan(leader.first_piece, leader.piece_count);
    const address_range* piece = find_range(pieces, address, last_piece_);
    return piece != nullptr ? piece->owner : no_index;
  }

 private:
  /// Functions whose code overlaps, as when a linker folds identical ones, form a group. Its first is its leader.
  struct function {
    std::uint64_t entry;
    std::uint32_t leader, next;
    std::uint32_t era = 0;  // When the group was read, in its leader.
    std::size_t first_piece = 0, piece_count = 0;
  };

  std::uint32_t leader_of(std::uint32_t index) noexcept {
    while (functions_[index].leader != index)
      index = functions_[index].leader = functions_[functions_[index].leader].leader;
    return index;
  }

  void group_overlaps() {
    for (const address_range& range : ranges_) {
      if (regions_.empty() || regions_.back().end <= range.begin) {
        regions_.push_back(range);
        continue;
      }
      regions_.back().end = std::max(regions_.back().end, range.end);
      const std::uint32_t a = leader_of(range.owner), b = leader_of(regions_.back().owner);
      functions_[std::max(a, b)].leader = std::min(a, b);
    }
    for (auto index = static_cast<std::uint32_t>(functions_.size()); index-- > 0;) {
      const std::uint32_t leader = leader_of(index);
      if (leader != index) functions_[index].next = std::exchange(functions_[leader].next, index);
    }
  }

  PROFCORE_DETAIL_NOINLINE void read_group(function& leader) {
    std::vector<address_range> ranges;
    for (std::uint32_t index = leader.leader; index != no_index; index = functions_[index].next)
      read_function(functions_[index].entry, ranges);
    store_->has_read_twice |= std::exchange(leader.era, store_->era) != 0;
    leader.first_piece = store_->pieces.size();
    for (const address_range& piece : overlay(ranges)) {
      if (piece.owner != no_index) store_->pieces.push_back(piece);
    }
    leader.piece_count = store_->pieces.size() - leader.first_piece;
  }

  void read_function(std::uint64_t offset, std::vector<address_range>& ranges) {
    std::vector<std::uint32_t> enclosing;  // By depth, the innermost scope. There is none in a nested function.
    const auto wants = [&](const auto& shape, std::uint32_t depth) {
      const bool is_nested = depth == 0 || shape.tag == dwarf_tag::subprogram;
      if (enclosing.size() <= depth) enclosing.push_back(no_index);
      enclosing[depth] = is_nested ? no_index : enclosing[depth - 1];
      return depth == 0 || (shape.tag == dwarf_tag::inlined_subroutine && enclosing[depth] != no_index);
    };
    unit_->walk(offset, wants, [&](const dwarf_entry& entry, dwarf_tag, std::uint32_t depth) {
      const auto index = static_cast<std::uint32_t>(store_->scopes.size());
      const std::uint32_t caller = std::exchange(enclosing[depth], index);
      store_->scopes.push_back({depth == 0 ? entry.offset : naming_entry(entry), caller,
                                entry.constant32(attribute::call_line), entry.constant32(attribute::discriminator),
                                entry.constant32(attribute::call_column), unit_index_});
      unit_->for_each_range(entry,
                            [&](std::uint64_t begin, std::uint64_t end) { ranges.push_back({begin, end, index}); });
    });
  }

  /// Lays `ranges` over one another in order. As in LLVM's symbolizer, each cuts only the piece in which it
  /// begins, which decides what is seen where ranges do not nest. There is a piece for each distinct bound,
  /// and those that are not in use have no owner.
  static std::vector<address_range> overlay(const std::vector<address_range>& ranges) {
    std::vector<std::uint32_t> piece_at(2 * ranges.size());
    std::vector<address_range> pieces(piece_at.size(), {0, 0, no_index});
    std::uint32_t last = 0;
    const std::vector<indexed_address> bounds = bounds_of(ranges);
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      last += i > 0 && bounds[i].address != bounds[i - 1].address ? 1U : 0U;
      pieces[last].begin = bounds[i].address;
      piece_at[bounds[i].index] = last;
    }
    pieces.resize(bounds.empty() ? 0 : last + 1);
    index_set in_use(pieces.size());
    const auto place = [&](std::uint32_t at, std::uint64_t end, std::uint32_t owner) {
      pieces[at].end = end;
      pieces[at].owner = owner;
      in_use.insert(at);
    };
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const std::uint32_t below = in_use.last_up_to(piece_at[2 * i]);
      if (below != no_index && ranges[i].begin < pieces[below].end) {
        if (ranges[i].end < pieces[below].end) place(piece_at[2 * i + 1], pieces[below].end, pieces[below].owner);
        pieces[below].end = ranges[i].begin;
      }
      place(piece_at[2 * i], ranges[i].end, ranges[i].owner);
    }
    return pieces;
  }

  const dwarf_unit<>* unit_;
  std::uint32_t unit_index_;
  scope_store<>* store_;
  std::vector<function> functions_;
  std::vector<address_range> ranges_, regions_;  // Regions are the ranges, joined where they overlap.
  bookmark last_region_, last_piece_;
};

}  // namespace profcore::inline v1::binary::detail
