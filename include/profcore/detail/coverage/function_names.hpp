#pragma once

#include <string>
#include <string_view>

#include "profcore/core/demangle.hpp"
#include "profcore/detail/coverage/declarations.hpp"
#include "profcore/detail/match/rust_names.hpp"

namespace profcore::inline v1::coverage::detail {

/// A static function's name is its file, a colon and its symbol.
template <class = void>
std::string demangled(std::string_view name) {
  // Most names have no file, and searching forwards is several times faster.
  const auto after_last = [&](char c) { return name.find(c) == std::string_view::npos ? 0 : name.rfind(c) + 1; };
  const std::size_t start = std::max(after_last(':'), after_last(';'));
  const std::string_view symbol = name.substr(start);
  std::string readable = match::demangle_rust(symbol);
  if (readable.empty() && symbol.starts_with("_Z")) readable = runtime_demangle(symbol);
  return readable.empty() || start == 0 ? readable : concat({name.substr(0, start), " ", readable});
}

}  // namespace profcore::inline v1::coverage::detail
