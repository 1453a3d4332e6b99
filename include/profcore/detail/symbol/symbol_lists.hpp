#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/symbol/elf_symbolizer.hpp"

namespace profcore::inline v1::trace::detail {

struct named_span {
  std::string name;
  std::uint64_t begin = 0, end = 0;
};

/// The one of `spans`, which are by address, that holds `address`, or null.
inline const named_span* span_holding(const std::vector<named_span>& spans, std::uint64_t address) noexcept {
  const auto after = std::partition_point(spans.begin(), spans.end(),
                                          [&](const named_span& each) { return each.begin <= address; });
  return after != spans.begin() && address < (after - 1)->end ? &*(after - 1) : nullptr;
}

/// The C++ vtables of the symbol table, by address.
PROFCORE_API result<std::vector<named_span>> vtable_symbols(elf_symbolizer& code);

/// The functions of the symbol table by address, each under a name that llvm-bolt knows it by.
PROFCORE_API result<std::vector<named_span>> bolt_symbols(elf_symbolizer& code);

}  // namespace profcore::inline v1::trace::detail
