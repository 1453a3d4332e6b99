#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/dwarf/unit_list.hpp"

namespace profcore::inline v1::binary::detail {

/// Which unit describes each address. Several do where a linker kept one of their copies of a function.
template <class = void>
class unit_map {
 public:
  struct piece {
    std::uint64_t begin, end;
    std::uint32_t first;   ///< The earliest unit, from which llvm-profgen takes the function's name.
    std::uint32_t chosen;  ///< The one that LLVM's symbolizer asks: that of the code just before, if it will do.
    std::uint32_t units;   ///< How many describe it.
  };

  explicit unit_map(unit_list<>& units) {
    std::vector<address_range> ranges;
    std::vector<std::uint32_t> listed(units.size());
    read_aranges(units, ranges, listed);
    for (std::uint32_t index = 0; index < units.size() && units.file().ok(); ++index) {
      if (listed[index] != 0) continue;
      const auto& unit = units.unit(index);
      unit.for_each_range(unit.root(),
                          [&](std::uint64_t begin, std::uint64_t end) { ranges.push_back({begin, end, index}); });
    }
    if (!ranges.empty()) divide(ranges, units.size());
  }

  const piece* find(std::uint64_t address) noexcept { return find_range(pieces_, address, last_); }

 private:
  static void read_aranges(const unit_list<>& units, std::vector<address_range>& ranges,
                           std::vector<std::uint32_t>& listed) {
    const char* const field = "address range table";
    const dwarf_file<>& file = units.file();
    for (dwarf_cursor sets = file.at(dwarf_section::aranges, 0); file.ok() && !sets.at_end();) {
      const std::uint64_t start = sets.offset();
      std::uint8_t offset_size = 0;
      dwarf_cursor in = file.take_block(sets, offset_size, field);
      in.skip(2, field);
      const std::uint32_t unit = units.index_of(in.sized(offset_size, field));
      const std::uint8_t size = in.u8(field);
      in.skip(1, field);
      if (!file.check(in)) return;
      if (unit == no_index || (size != 4 && size != 8))
        return file.damaged(in.section, start, {"the table fits no unit"});
      listed[unit] = 1;
      in.skip(padding(in.offset() - start, 2U * size), field);
      while (!in.at_end()) {
        const std::uint64_t begin = in.sized(size, field), end = begin + in.sized(size, field);
        if (file.context().is_live(begin, end)) ranges.push_back({begin, end, unit});
      }
      file.check(in);
    }
  }

  void divide(const std::vector<address_range>& ranges, std::uint32_t units) {
    std::vector<std::uint32_t> open_ranges(units);
    std::set<std::uint32_t> open_units;
    std::uint64_t from = 0;
    for (const auto& [address, i] : bounds_of(ranges)) {
      if (from < address && !open_units.empty()) {
        const std::uint32_t earliest = *open_units.begin();
        const bool goes_on =
            !pieces_.empty() && pieces_.back().end == from && open_ranges[pieces_.back().chosen] != 0;
        pieces_.push_back({from, address, earliest, goes_on ? pieces_.back().chosen : earliest,
                           static_cast<std::uint32_t>(open_units.size())});
      }
      from = address;
      const std::uint32_t unit = ranges[i / 2].owner;
      if (i % 2 == 0 && open_ranges[unit]++ == 0) {
        open_units.insert(unit);
      } else if (i % 2 != 0 && --open_ranges[unit] == 0) {
        open_units.erase(unit);
      }
    }
  }

  std::vector<piece> pieces_;
  bookmark last_;
};

}  // namespace profcore::inline v1::binary::detail
