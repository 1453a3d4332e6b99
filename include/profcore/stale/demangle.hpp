#pragma once

#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#include "profcore/detail/stale/expansion.hpp"

namespace profcore::inline v1::stale {

/// The demangling policy. It gives the readable form of a symbol, or nothing if it knows none.
using demangler = std::function<std::string(std::string_view symbol)>;

/// The C++ runtime's demangler, where there is one. That has no bound on its output, so this gives nothing for a
/// symbol that could grow out of proportion, or that is longer than 2048 bytes.
inline std::string runtime_demangle([[maybe_unused]] std::string_view symbol) {
  std::string readable;
#if __has_include(<cxxabi.h>)
  constexpr std::size_t most_growth = 200;
  if (!detail::is_safe_to_demangle(symbol)) return readable;
  int status = 0;
  char* const text = abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, &status);
  if (text != nullptr && std::string_view(text).size() <= most_growth * symbol.size()) readable = text;
  std::free(text);
#endif
  return readable;
}

}  // namespace profcore::inline v1::stale
