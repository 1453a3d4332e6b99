#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/sample/transform/context_forest.hpp"
#include "profcore/detail/sample/transform/normalizer.hpp"
#include "profcore/sample/layout.hpp"

namespace profcore::inline v1::sample::detail {

/// Turns contexts into inlinees, from the innermost out.
template <class = void>
class nester {
 public:
  nester(context_forest<>&& contexts, const nest_options& options, overflow_watch& sums)
      : contexts_(contexts), options_(options), sums_(sums) {}

  /// The first copy of a function gives it its attributes, so the result is in LLVM's order and not the model's.
  std::vector<function> run() && {
    for (const std::uint32_t root : contexts_.roots()) nest(root, nullptr);
    return std::move(functions_);
  }

 private:
  /// `caller` is null if it has no samples of its own.
  void nest(std::uint32_t id, function* caller) {
    const auto& here = contexts_.nodes[id];
    function* const own = here.samples != no_index ? &contexts_.samples[here.samples] : nullptr;
    std::vector<frame> inlined;
    for (const std::uint32_t callee : here.callees) {
      const auto& below = contexts_.nodes[callee];
      if (own != nullptr && below.samples != no_index)
        inlined.push_back({contexts_.functions[below.function].name, below.at});
    }
    if (!inlined.empty()) own->inlinees.reserve(own->inlinees.size() + inlined.size());
    for (const std::uint32_t callee : here.callees) nest(callee, own);
    if (!inlined.empty()) remove_calls(*own, std::move(inlined));
    if (own != nullptr) place(caller, here.at, std::move(*own));
  }

  void place(function* caller, line_location at, function callee) {
    if (caller == nullptr) return functions_.push_back(std::move(callee));
    if (options_.duplicate_into_base) {
      functions_.push_back(callee);
      callee.attributes |= attribute::duplicated_into_base;
    }
    sums_.add(caller->total, callee.total, caller->name);
    callee.at = at;
    callee.head = 0;
    caller->inlinees.push_back(std::move(callee));
  }

  /// Takes the calls that became inlinees off their lines, and drops such a line if no count is left.
  static void remove_calls(function& caller, std::vector<frame> inlined) {
    std::sort(inlined.begin(), inlined.end(),
              [](const frame& a, const frame& b) { return compare_site(a, b.at, b.name) < 0; });
    const auto first_from = [&](line_location at, const function_name& name) {
      const auto found = std::partition_point(inlined.begin(), inlined.end(),
                                              [&](const frame& each) { return compare_site(each, at, name) < 0; });
      return found != inlined.end() && found->at == at ? &*found : nullptr;
    };
    for (body_line& line : caller.body) {
      std::erase_if(line.targets, [&](const call_target& target) {
        const frame* const found = first_from(line.at, target.name);
        if (found == nullptr || found->name != target.name) return false;
        const std::uint64_t calls = std::min(target.count, line.count);
        line.count -= calls;
        caller.total -= std::min(calls, caller.total);
        return true;
      });
    }
    std::erase_if(caller.body,
                  [&](const body_line& line) { return line.count == 0 && first_from(line.at, {}) != nullptr; });
  }

  context_forest<>& contexts_;
  std::vector<function> functions_;
  nest_options options_;
  overflow_watch& sums_;
};

}  // namespace profcore::inline v1::sample::detail
