// The demangling policy.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "profcore/core/config.hpp"

namespace profcore::inline v1 {

/// The demangling policy. It gives the readable form of a symbol, or nothing if it knows none.
using demangler = std::function<std::string(std::string_view symbol)>;

namespace detail {

PROFCORE_API std::string demangle_guarded(std::string_view symbol);
/// A name of C++ or Rust, or nothing.
PROFCORE_API std::string demangle_any(std::string_view symbol);

}  // namespace detail

/// The C++ runtime's demangler, where there is one. That has no bound on its output, so this gives nothing for a
/// symbol that could grow out of proportion, or that is longer than 2048 bytes.
inline std::string runtime_demangle(std::string_view symbol) { return detail::demangle_guarded(symbol); }

}  // namespace profcore::inline v1
