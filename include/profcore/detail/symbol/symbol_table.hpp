#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/object/elf.hpp"

namespace profcore::inline v1::binary::detail {

/// The symbol that holds an address of code, by the rules of `perf report`. It borrows the file's names.
template <class = void>
class symbol_table {
 public:
  symbol_table() = default;

  /// A stripped file still has the symbols that it exports.
  static result<symbol_table> read(const elf_file& file) {
    result<std::vector<elf_symbol>> all = file.symbols();
    if (all && all->empty()) all = file.symbols(section_type::dynamic_symbols);
    if (!all) return std::move(all).error();
    std::erase_if(*all, [](const elf_symbol& each) { return !names_code(each); });
    // The lowest bit marks Thumb code.
    constexpr elf_machine arm{40};
    for (elf_symbol& each : *all) each.address &= ~std::uint64_t{file.machine() == arm};
    sort_by(*all, &elf_symbol::address);
    symbol_table table;
    table.symbols_ = *std::move(all);
    table.keep_one_of_each_address();
    table.extend_labels(file);
    return table;
  }

  /// By address.
  std::span<const elf_symbol> all() const noexcept { return symbols_; }

  const elf_symbol* find(std::uint64_t address) const noexcept {
    const auto later = std::partition_point(symbols_.begin(), symbols_.end(),
                                            [&](const elf_symbol& each) { return each.address <= address; });
    const std::uint32_t index = holder_of(address, static_cast<std::uint32_t>(later - symbols_.begin()) - 1);
    return index != no_index ? &symbols_[index] : nullptr;
  }

 private:
  /// Arm and RISC-V mark stretches of code and data with names that begin with `$`.
  static bool names_code(const elf_symbol& symbol) noexcept {
    const bool is_label = symbol.type == symbol_type::none && symbol.name[0] != '$';
    const bool is_function = symbol.type == symbol_type::function || symbol.type == symbol_type::indirect_function;
    return symbol.in_code && symbol.name[0] != '\0' && (is_label || is_function);
  }

  static auto preference(const elf_symbol& alias) noexcept {
    return std::tuple(alias.size != 0, alias.binding != symbol_binding::weak,
                      alias.binding == symbol_binding::global, ~std::strspn(alias.name, "_"),
                      std::strlen(alias.name));
  }

  /// The symbol at `index`, or the nearest around it, that holds `address`.
  std::uint32_t holder_of(std::uint64_t address, std::uint32_t index) const noexcept {
    while (index != no_index && address - symbols_[index].address >= symbols_[index].size)
      index = enclosing_[index];
    return index;
  }

  void keep_one_of_each_address() {
    std::uint32_t kept = 0;
    for (const elf_symbol& each : symbols_) {
      if (kept != 0 && symbols_[kept - 1].address == each.address) {
        if (preference(each) > preference(symbols_[kept - 1])) symbols_[kept - 1] = each;
        continue;
      }
      const std::uint32_t outer = holder_of(each.address, kept - 1);
      if (each.size == 0 && outer != no_index) continue;
      enclosing_.push_back(outer);
      symbols_[kept++] = each;
    }
    symbols_.resize(kept);
  }

  /// A symbol without a size reaches to the next one, within its section.
  void extend_labels(const elf_file& file) {
    std::vector<address_range> sections;
    for (const elf_section& each : file.sections()) {
      if (each.is_code() && each.size != 0)
        sections.push_back({each.address, saturating_add(each.address, each.size)});
    }
    sort_by(sections, &address_range::begin);
    for (std::size_t i = 0; i < symbols_.size(); ++i) {
      elf_symbol& label = symbols_[i];
      const address_range* const section = label.size == 0 ? find_range(sections, label.address) : nullptr;
      if (section != nullptr)
        label.size =
            std::min(section->end, i + 1 < symbols_.size() ? symbols_[i + 1].address : max_u64) - label.address;
    }
  }

  std::vector<elf_symbol> symbols_;
  std::vector<std::uint32_t> enclosing_;  // For each, the symbol that it begins in.
};

}  // namespace profcore::inline v1::binary::detail
