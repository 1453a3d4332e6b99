#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#include "profcore/core/demangle.hpp"
#include "profcore/detail/match/demangle/cxx_names.hpp"
#include "profcore/detail/match/demangle/expansion.hpp"
#include "profcore/detail/match/demangle/rust_names.hpp"

namespace profcore::inline v1::detail {

PROFCORE_DEFINITION std::string demangle_guarded([[maybe_unused]] std::string_view symbol) {
  std::string readable;
#if __has_include(<cxxabi.h>)
  constexpr std::size_t most_growth = 200;
  if (!match::is_safe_to_demangle(symbol)) return readable;
  int status = 0;
  char* const text = abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, &status);
  if (text != nullptr && std::string_view(text).size() <= most_growth * symbol.size()) readable = text;
  std::free(text);
#endif
  return readable;
}

PROFCORE_DEFINITION std::string demangle_any(std::string_view symbol) {
  std::string readable = match::demangle_rust(symbol);
  // The runtime comes last, since GNU's gives the wrong parameters to many functions that take a generic lambda.
  if (readable.empty()) readable = match::demangle_cxx(symbol);
  return readable.empty() && symbol.starts_with("_Z") ? demangle_guarded(symbol) : readable;
}

}  // namespace profcore::inline v1::detail
