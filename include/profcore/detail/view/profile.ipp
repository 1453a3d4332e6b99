#pragma once

#include <string>

#include "profcore/core/demangle.hpp"
#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view {

PROFCORE_DEFINITION double total_weight(const profile& viewed) noexcept {
  double total = viewed.remainder.weight;
  for (const function& each : viewed.functions) total += static_cast<double>(each.weight);
  return total;
}

PROFCORE_DEFINITION std::string describe_weight(const profile& viewed) {
  if (viewed.recording) {
    return "the " + unit_of(*viewed.recording) + " in a function's own code, " +
           (viewed.recording->has_inlined ? "wherever it is inlined" : "with what is inlined into it");
  }
  if (viewed.unit == unit::counters) return "the sum of a function's counters: executions of blocks, not time";
  if (viewed.unit == unit::branches) return "the branches within a function";
  if (viewed.family == profile_family::bolt) return "the samples in a function";
  return "the samples of a function's own code, wherever it is inlined: the sample profile's totals, which are not "
         "the number of samples recorded";
}

PROFCORE_DEFINITION stack_kind stacks_of(const profile& viewed) noexcept {
  stack_kind stacks = stack_kind::none;
  for (const frame& each : viewed.frames) {
    if (each.parent == frame::no_parent) continue;
    if (!each.is_inlined) return stack_kind::calls;
    stacks = stack_kind::inlining;
  }
  return stacks;
}

PROFCORE_DEFINITION std::string default_demangler::operator()(std::string_view symbol) const {
  return profcore::detail::demangle_any(symbol);
}

PROFCORE_DEFINITION std::string readable_name(const function& named, const demangler& demangle) {
  const std::string_view symbol = named.symbol;
  if (!demangle) return std::string(symbol);
  // A suffix such as `.cold` or `@PLT` is kept. Rust's legacy names have dots of their own, up to their hash.
  const std::size_t hash = symbol.rfind("17h");
  const bool has_hash = hash != symbol.npos && symbol.size() > hash + 19 && symbol[hash + 19] == 'E';
  const std::size_t from = has_hash ? hash : 0;
  const std::size_t end = std::min({symbol.find('.', from), symbol.find('@', from), symbol.size()});
  std::string readable = demangle(symbol.substr(0, end));
  readable += symbol.substr(readable.empty() ? 0 : end);
  return readable;
}

}  // namespace profcore::inline v1::view
