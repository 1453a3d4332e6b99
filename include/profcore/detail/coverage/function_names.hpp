#pragma once

#include <string>
#include <string_view>

#include "profcore/core/demangle.hpp"
#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/coverage/declarations.hpp"

namespace profcore::inline v1::coverage::detail {

/// A static function's name is its file, a colon and its symbol.
template <class = void>
std::string demangled(std::string_view name) {
  const std::string_view symbol = local_name::split_either(name).name;
  const std::size_t start = name.size() - symbol.size();
  const std::string readable = demangle_any(symbol);
  return readable.empty() || start == 0 ? readable : concat({name.substr(0, start), " ", readable});
}

}  // namespace profcore::inline v1::coverage::detail
