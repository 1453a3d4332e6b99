#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/dwarf/debug_info.hpp"

namespace profcore::inline v1::binary::detail {

struct binary_function;

struct function_range {
  std::uint64_t begin = 0, end = 0;
  bool is_entry = false;  ///< A branch to `begin` enters the function, as one to a cold part does not.
  const binary_function* function = nullptr;
};

/// All the code that goes by one name, as llvm-profgen groups it.
struct binary_function {
  std::string_view name;
  std::vector<function_range> ranges;  ///< By address.
  /// With `use_symbols`: a function symbol in its code has another name.
  bool has_other_name = false;
};

/// The symbols that lie in code, by address.
template <class = void>
class basic_code_symbols {
 public:
  explicit basic_code_symbols(std::span<const elf_symbol> symbols) {
    for (const elf_symbol& symbol : symbols) {
      if (symbol.in_code) symbols_.push_back(symbol);
    }
    sort_by(symbols_, &elf_symbol::address);
  }

  std::span<const elf_symbol> all() const noexcept { return symbols_; }

  /// Those at `[begin, end)`.
  std::span<const elf_symbol> within(std::uint64_t begin, std::uint64_t end) const noexcept {
    const auto first_from = [&](std::uint64_t address) {
      return std::partition_point(symbols_.begin(), symbols_.end(),
                                  [&](const elf_symbol& each) { return each.address < address; });
    };
    return {first_from(std::min(begin, end)), first_from(end)};
  }

 private:
  std::vector<elf_symbol> symbols_;
};

/// The functions of a binary. llvm-profgen reads every unit to group ranges by name; here the symbols say which
/// units can hold a name, so that the others stay unread. What it hands out never moves.
template <class = void>
class basic_function_map {
 public:
  /// With `use_symbols`, function symbols stand in where DWARF has nothing. llvm-profgen does so for probes.
  basic_function_map(basic_debug_info<>& dwarf, const basic_code_symbols<>& symbols, bool use_symbols)
      : dwarf_(&dwarf), symbols_(&symbols), units_(dwarf.units().size()), use_symbols_(use_symbols) {
    dwarf.units().file().context().budget += std::uint64_t{1024} * symbols.all().size();
    for (std::uint32_t i = 0; use_symbols && i < symbols.all().size(); ++i) {
      const elf_symbol& symbol = symbols.all()[i];
      if (!is_function(symbol) || (!stand_ins_.empty() && symbol.address < stand_ins_.back().end)) continue;
      stand_ins_.push_back({symbol.address, saturating_add(symbol.address, symbol.size), i});
    }
  }

  /// The range that holds `address`, or null.
  result<const function_range*> find(std::uint64_t address) {
    const function_range* range = locate(address);
    if (!dwarf_->status()) return dwarf_->status().error();
    return range;
  }

  /// One range for each start address, by address. This reads every unit.
  result<std::vector<const function_range*>> all() {
    load_all();
    std::vector<std::uint64_t> starts;
    for (const auto& unit : units_) {
      for (const address_range& range : unit.ranges) starts.push_back(range.begin);
    }
    for (const address_range& range : stand_ins_) starts.push_back(range.begin);
    std::sort(starts.begin(), starts.end());
    std::vector<const function_range*> out;
    for (const std::uint64_t start : starts) {
      if (const function_range* range = locate(start)) out.push_back(range);
    }
    // Where damaged units overlap, a later start can lie in an earlier range.
    std::stable_sort(out.begin(), out.end(), [](auto* a, auto* b) { return a->begin < b->begin; });
    out.erase(std::unique(out.begin(), out.end(), [](auto* a, auto* b) { return a->begin == b->begin; }),
              out.end());
    if (!dwarf_->status()) return dwarf_->status().error();
    return out;
  }

 private:
  struct unit_functions {
    bool is_loaded = false;
    std::uint32_t mark = 0;
    std::vector<address_range> ranges;  // Owned by names.
  };

  struct name_record {
    std::vector<address_range> parts;  // Owned by units, of those loaded so far.
    // The function as the units of its symbols describe it, and as all do. The second serves where no symbol
    // has the name, as with GCC's static C++ functions. Neither depends on what was asked before.
    std::unique_ptr<binary_function> nearby, whole;
  };

  static bool is_function(const elf_symbol& symbol) noexcept {
    return symbol.type == symbol_type::function && symbol.size != 0;
  }

  /// Symbols can share their text and ranges their symbols, so each look at a name is paid for.
  std::string_view name_of(const elf_symbol& symbol) const {
    if (!dwarf_->status()) return {};
    const std::string_view name = symbol.name;
    pay(name.size() / 16);
    return name;
  }

  bool pay(std::uint64_t steps) const {
    const dwarf_file<>& file = dwarf_->units().file();
    return file.spend(file.at(dwarf_section::info, 0), steps);
  }

  const function_range* locate(std::uint64_t address) {
    const address_range* range = described(address);
    const bool is_described = range != nullptr;
    if (!is_described) range = find_range(stand_ins_, address);
    if (range == nullptr || (!is_described && described(range->begin) != nullptr)) return nullptr;
    const std::uint32_t name =
        is_described ? range->owner : id_of(source_name(name_of(symbols_->all()[range->owner])));
    for (const bool whole : {false, true}) {
      const function_range* found = find_range(function(name, whole).ranges, range->begin);
      if (found != nullptr && found->begin == range->begin) return found;
    }
    return nullptr;
  }

  const address_range* described(std::uint64_t address) {
    const std::uint32_t unit = dwarf_->unit_at(address);
    return unit != no_index ? find_range(load(unit).ranges, address, last_described_) : nullptr;
  }

  std::uint32_t id_of(std::string_view name) {
    const auto id = ids_.insert(name);
    if (id.is_new) {
      id.value = static_cast<std::uint32_t>(names_.size());
      names_.emplace_back();
    }
    return id.value;
  }

  unit_functions& load(std::uint32_t index) {
    unit_functions& unit = units_[index];
    if (std::exchange(unit.is_loaded, true)) return unit;
    dwarf_->for_each_function(index, [&](std::string_view name, std::uint64_t begin, std::uint64_t end) {
      const std::uint32_t id = id_of(name);
      names_[id].parts.push_back({begin, end, index});
      if (unit.ranges.empty() || unit.ranges.back().begin != begin) unit.ranges.push_back({begin, end, id});
    });
    return unit;
  }

  void load_all() {
    for (; loaded_in_order_ < units_.size(); ++loaded_in_order_) load(loaded_in_order_);
  }

  /// Calls `visit` with the index of each symbol whose name has the stem of `name`.
  template <class Visit>
  void for_each_namesake(std::string_view name, Visit visit) {
    const std::span<const elf_symbol> all = symbols_->all();
    if (earlier_namesake_.empty()) last_with_stem_.reserve(all.size());
    for (auto i = static_cast<std::uint32_t>(earlier_namesake_.size()); i < all.size(); ++i) {
      const auto last = last_with_stem_.insert(name_stem(name_of(all[i])));
      earlier_namesake_.push_back(last.is_new ? no_index : last.value);
      last.value = i;
    }
    const std::uint32_t* last = last_with_stem_.find(name_stem(name));
    for (std::uint32_t i = last != nullptr ? *last : no_index; i != no_index && pay(1); i = earlier_namesake_[i])
      visit(i);
  }

  const binary_function& function(std::uint32_t id, bool whole) {
    if (const auto& known = whole ? names_[id].whole : names_[id].nearby) return *known;
    if (whole) load_all();
    binary_function made;
    made.name = ids_.begin()[id].key;
    ++mark_;
    for_each_namesake(made.name, [&](std::uint32_t index) {
      const elf_symbol& symbol = symbols_->all()[index];
      if (const std::uint32_t unit = dwarf_->unit_at(symbol.address); unit != no_index) load(unit).mark = mark_;
      const address_range* stand_in = find_range(stand_ins_, symbol.address);
      if (stand_in == nullptr || stand_in->owner != index || described(symbol.address) != nullptr) return;
      if (source_name(name_of(symbol)) == made.name) made.ranges.push_back({stand_in->begin, stand_in->end});
    });
    const bool is_described = made.ranges.empty();
    for (const address_range& part : names_[id].parts) {
      if (whole || units_[part.owner].mark == mark_) made.ranges.push_back({part.begin, part.end});
    }
    binary_function& kept =
        *((whole ? names_[id].whole : names_[id].nearby) = std::make_unique<binary_function>(std::move(made)));
    finish(kept, is_described);
    return kept;
  }

  /// GCC's symbols differ from its DWARF for clones, and for static C++ functions, which have no linkage name
  /// there.
  bool is_entry_by_gcc(const elf_symbol& symbol, std::string_view name, const function_range& range) const {
    return symbol.address == range.begin && is_function(symbol) && name.find(".cold") == std::string_view::npos &&
           dwarf_->gcc_release_at(range.begin) != 0;
  }

  /// Drops the ranges that several units repeat, and finds the entries.
  void finish(binary_function& function, bool is_described) const {
    auto& ranges = function.ranges;
    sort_by(ranges, &function_range::begin);
    std::size_t kept = 0;
    for (const function_range& range : ranges) {
      if (kept == 0 || ranges[kept - 1].begin != range.begin) ranges[kept++] = range;
    }
    ranges.resize(kept);
    for (function_range& range : ranges) {
      range.function = &function;
      for (const elf_symbol& symbol : symbols_->within(range.begin, range.end)) {
        if (!pay(1)) return;
        const std::string_view name = name_of(symbol);
        range.is_entry = range.is_entry || kept == 1 || canonical_name(name) == function.name ||
                         is_entry_by_gcc(symbol, name, range);
        function.has_other_name |= use_symbols_ && is_function(symbol) && source_name(name) != function.name;
      }
    }
    if (is_described && !function.has_other_name) return;
    for (function_range& range : ranges) range.is_entry = !symbols_->within(range.begin, range.end).empty();
  }

  basic_debug_info<>* dwarf_;
  const basic_code_symbols<>* symbols_;
  std::vector<unit_functions> units_;
  bool use_symbols_;
  std::vector<address_range> stand_ins_;  // Owned by symbols.
  table<std::string_view, std::uint32_t> ids_, last_with_stem_;
  std::vector<name_record> names_;
  std::vector<std::uint32_t> earlier_namesake_;
  bookmark last_described_;
  std::uint32_t mark_ = 0, loaded_in_order_ = 0;
};

using function_map = basic_function_map<>;

}  // namespace profcore::inline v1::binary::detail
