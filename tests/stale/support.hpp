#pragma once

#include <string>
#include <vector>

#include "profcore/detail/match/demangle/expansion.hpp"
#include "profcore/detail/match/function_matcher.hpp"
#include "profcore/detail/match/min_cost_flow.hpp"
#include "profcore/stale.hpp"
#include "support/test.hpp"

namespace stale_test {

namespace bolt = profcore::bolt;
namespace stale = profcore::stale;
using support::must, support::must_fail;

inline bolt::profile load(const std::string& name) { return must(bolt::load(support::fixture("bolt/" + name))); }

/// A function of one block, whose looks follow from its hash. It makes one call to each of `callees`.
inline bolt::function simple(std::string name, std::uint32_t id, std::uint64_t hash,
                             const std::vector<std::uint32_t>& callees = {}) {
  bolt::block only{0, 10, profcore::detail::match::mix(hash, 1) << 16, 1};
  for (const std::uint32_t callee : callees)
    only.calls.push_back({static_cast<std::uint32_t>(5 * only.calls.size()), callee, 1});
  return {std::move(name), id, hash, 1, 0, 1, {only}};
}

inline bolt::profile profile_of(std::vector<bolt::function> functions) {
  return {.functions = std::move(functions)};
}

inline const bolt::function* named(const bolt::profile& in, std::string_view name) {
  for (const bolt::function& each : in.functions) {
    if (each.name == name) return &each;
  }
  return nullptr;
}

}  // namespace stale_test
