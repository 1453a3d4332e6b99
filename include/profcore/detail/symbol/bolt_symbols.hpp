#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/trace/elf_symbolizer.hpp"

namespace profcore::inline v1::trace::detail {

struct bolt_symbol {
  std::string name;
  std::uint64_t begin = 0, end = 0;
};

/// The functions of the symbol table by address, each under a name that llvm-bolt knows it by.
PROFCORE_API result<std::vector<bolt_symbol>> bolt_symbols(elf_symbolizer& code);

}  // namespace profcore::inline v1::trace::detail
