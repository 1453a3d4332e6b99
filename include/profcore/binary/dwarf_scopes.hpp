#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/binary/containers.hpp"
#include "profcore/binary/dwarf_unit.hpp"

namespace profcore::inline v1::binary::detail {

/// A function's body, or a copy of one that was inlined into `caller`.
struct code_scope {
  std::uint64_t entry = 0;  ///< The entry that leads to its name. Inlined copies of a function share it.
  std::uint32_t caller = no_index, call_line = 0, call_discriminator = 0;
  std::uint32_t depth = 0;            ///< How many callers it has.
  std::uint32_t function = no_index;  ///< For the user of the map, to remember what `entry` led to.
};

/// Which function, and which of the calls inlined into it, each address of a unit belongs to. One pass finds
/// the functions; the inside of each is read when it is first asked about.
template <class Lazy = void>
class scope_map {
 public:
  explicit scope_map(const dwarf_unit<Lazy>& unit) : unit_(&unit) {
    unit.walk(
        unit.header().first_entry,
        [](const auto& shape, std::uint32_t) { return shape.has_code && shape.tag == dwarf_tag::subprogram; },
        [&](const dwarf_entry& entry, dwarf_tag, std::uint32_t) {
          const auto index = static_cast<std::uint32_t>(functions_.size());
          functions_.push_back({entry.offset, index, no_index, {}});
          unit.for_each_range(
              entry, [&](std::uint64_t begin, std::uint64_t end) { ranges_.push_back({begin, end, index}); });
        });
    sort(ranges_, by_begin);
    group_overlaps();
  }

  const dwarf_unit<Lazy>& unit() const noexcept { return *unit_; }
  /// The functions' ranges by address, and in the unit's order where they begin together.
  std::span<const address_range> function_ranges() const noexcept { return ranges_; }
  std::uint64_t entry_of(const address_range& range) const noexcept { return functions_[range.owner].entry; }
  code_scope& scope(std::uint32_t index) noexcept { return scopes_[index]; }

  /// The innermost scope at `address`, or `no_index`.
  std::uint32_t find(std::uint64_t address) {
    const address_range* region = find_range(regions_, address, last_region_);
    if (region == nullptr) return no_index;
    const std::uint32_t leader = leader_of(region->owner);
    if (functions_[leader].pieces.empty()) read_group(leader);
    const address_range* piece = find_range(functions_[leader].pieces, address, last_piece_);
    return piece != nullptr ? piece->owner : no_index;
  }

 private:
  /// Functions whose code overlaps, as when a linker folds identical ones, form a group. Its first is its leader.
  struct function {
    std::uint64_t entry;
    std::uint32_t leader, next;
    std::vector<address_range> pieces;  // Of the whole group, in the leader.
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
      if (range.end > regions_.back().end) regions_.back().end = range.end;
      const std::uint32_t a = leader_of(range.owner), b = leader_of(regions_.back().owner);
      functions_[a < b ? b : a].leader = a < b ? a : b;
    }
    for (auto index = static_cast<std::uint32_t>(functions_.size()); index-- > 0;) {
      const std::uint32_t leader = leader_of(index);
      if (leader != index) functions_[index].next = std::exchange(functions_[leader].next, index);
    }
  }

  PROFCORE_DETAIL_NOINLINE void read_group(std::uint32_t leader) {
    std::vector<address_range> ranges;
    for (std::uint32_t index = leader; index != no_index; index = functions_[index].next)
      read_function(functions_[index].entry, ranges);
    functions_[leader].pieces = overlay(ranges);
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
      const auto index = static_cast<std::uint32_t>(scopes_.size());
      const std::uint32_t caller = std::exchange(enclosing[depth], index);
      scopes_.push_back({naming_entry(entry), caller, entry.constant32(attribute::call_line),
                         entry.constant32(attribute::discriminator),
                         caller != no_index ? scopes_[caller].depth + 1 : 0});
      unit_->for_each_range(entry,
                            [&](std::uint64_t begin, std::uint64_t end) { ranges.push_back({begin, end, index}); });
    });
  }

  std::uint64_t naming_entry(const dwarf_entry& entry) const {
    const bool adds_something = entry.has(attribute::linkage_name) || entry.has(attribute::name) ||
                                entry.has(attribute::decl_line) || entry.has(attribute::specification);
    const std::uint64_t origin = adds_something ? 0 : unit_->reference(entry, attribute::abstract_origin);
    return unit_->holds(origin) ? origin : entry.offset;
  }

  /// Lays `ranges` over one another in order. As in LLVM's symbolizer, each cuts only the piece in which it
  /// begins, which decides what is seen where ranges do not nest.
  static std::vector<address_range> overlay(const std::vector<address_range>& ranges) {
    const auto bound = [&](std::uint32_t i) { return i % 2 == 0 ? ranges[i / 2].begin : ranges[i / 2].end; };
    std::vector<address_range> pieces;  // One for each distinct bound. Those that are not in use are empty.
    std::vector<std::uint32_t> piece_at(2 * ranges.size());
    for (const std::uint32_t i :
         sorted_order(piece_at.size(), [&](std::uint32_t a, std::uint32_t b) { return bound(a) < bound(b); })) {
      if (pieces.empty() || pieces.back().begin != bound(i)) pieces.push_back({bound(i), 0, no_index});
      piece_at[i] = static_cast<std::uint32_t>(pieces.size() - 1);
    }
    index_set in_use(pieces.size());
    const auto place = [&](std::uint32_t at, std::uint64_t end, std::uint32_t owner) {
      pieces[at] = {pieces[at].begin, end, owner};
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
    std::erase_if(pieces, [](const auto& piece) { return piece.owner == no_index; });
    return pieces;
  }

  const dwarf_unit<Lazy>* unit_;
  std::vector<function> functions_;
  std::vector<address_range> ranges_, regions_;  // Regions are the ranges, joined where they overlap.
  std::vector<code_scope> scopes_;
  bookmark last_region_, last_piece_;
};

}  // namespace profcore::inline v1::binary::detail
