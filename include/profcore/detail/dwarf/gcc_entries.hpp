// What GCC's DWARF says of a C++ function elsewhere than in the function's own entries.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/dwarf/scopes.hpp"

namespace profcore::inline v1::binary::detail {

/// The names that are offered for one function.
struct name_claims {
  std::string_view name;
  bool is_disputed = false;

  void offer(std::string_view other) noexcept {
    is_disputed = is_disputed || (!name.empty() && name != other);
    name = other;
  }
};

/// Whether `b` is `a` with one `digit` changed, as among the variants of a constructor or destructor.
constexpr bool is_variant_of(std::string_view a, char digit, std::string_view b) noexcept {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  return a.size() == b.size() && same < a.size() && a[same] == digit && a.substr(same + 1) == b.substr(same + 1);
}

/// One pass through the classes and functions of a unit.
template <class = void>
class gcc_members {
 public:
  gcc_members() = default;

  explicit gcc_members(const dwarf_unit<>& unit) {
    std::vector<std::uint64_t> classes;  // By depth, the open entry if it is a class, and else 0.
    const auto wants = [&](const auto& shape, std::uint32_t depth) {
      classes.resize(depth);
      classes.push_back(0);
      return shape.tag == dwarf_tag::subprogram || shape.tag == dwarf_tag::structure_type ||
             shape.tag == dwarf_tag::class_type;
    };
    unit.walk(unit.header().first_entry, wants, [&](const dwarf_entry& entry, dwarf_tag tag, std::uint32_t depth) {
      if (tag != dwarf_tag::subprogram) {
        classes[depth] = entry.offset;
      } else if (entry.has(attribute::abstract_origin) && entry.has(attribute::linkage_name)) {
        variants_[unit.reference(entry, attribute::abstract_origin)].offer(
            unit.string(entry, attribute::linkage_name));
      } else if (!entry.has(attribute::decl_line) && depth > 0 && classes[depth - 1] != 0) {
        classes_[entry.offset] = classes[depth - 1];
      }
    });
  }

  /// The class of a member that has no line of its own, such as a lambda's body, or null.
  const std::uint64_t* class_of(std::uint64_t member) const { return classes_.find(member); }

  /// The variants of a constructor or destructor that the unit uses, or null. An inlined copy does not say which it
  /// is.
  const name_claims* variants_of(std::uint64_t unified) const { return variants_.find(unified); }

 private:
  table<std::uint64_t, std::uint64_t> classes_;
  table<std::uint64_t, name_claims> variants_;
};

/// The mangled name of the function at `address`, without the suffixes of clones. Empty if several functions are
/// there. `symbols` are by address.
template <class = void>
std::string_view mangled_name_at(const dwarf_file<>& file, std::span<const elf_symbol> symbols,
                                 std::uint64_t address) {
  std::string_view found;
  for (const elf_symbol& symbol : std::ranges::equal_range(symbols, address, {}, &elf_symbol::address)) {
    std::string_view name = symbol.name;
    if (!file.spend(file.at(dwarf_section::info, 0), 1 + name.size() / 16)) return {};
    name = name.substr(0, name.find('.'));
    // Variant 1 is an alias of variant 2.
    if (symbol.type != symbol_type::function || name == found || is_variant_of(name, '1', found)) continue;
    if (!found.empty() && !is_variant_of(found, '1', name)) return {};
    found = name;
  }
  return found.starts_with("_Z") ? found : std::string_view();
}

/// The symbols of a unit's functions, by their entries and by those that their inlined copies refer to.
template <class = void>
table<std::uint64_t, name_claims> symbols_of_entries(const scope_map<>& scopes,
                                                     std::span<const elf_symbol> symbols) {
  table<std::uint64_t, name_claims> claims;
  const dwarf_unit<>& unit = scopes.unit();
  for (const address_range& range : scopes.function_ranges()) {
    const std::string_view name = mangled_name_at(unit.file(), symbols, range.begin);
    if (name.empty()) continue;
    claims[scopes.entry_of(range)].offer(name);
    claims[scopes.naming_entry(unit.entry_at(scopes.entry_of(range)))].offer(name);
  }
  return claims;
}

}  // namespace profcore::inline v1::binary::detail
