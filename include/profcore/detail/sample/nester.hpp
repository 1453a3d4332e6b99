#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/sample/normalizer.hpp"
#include "profcore/sample/layout.hpp"

namespace profcore::inline v1::sample::detail {

/// Turns contexts into inlinees, from the innermost out.
template <class = void>
class nester {
 public:
  nester(std::vector<function> contexts, const nest_options& options, overflow_watch& sums)
      : contexts_(std::move(contexts)), options_(options), sums_(sums) {}

  std::vector<function> run() && {
    std::vector<path> paths;
    paths.reserve(contexts_.size());
    for (function& each : contexts_) paths.push_back({&each, std::exchange(each.context, {}), each.name});
    nest_callees(nullptr, paths, 0);
    return std::move(functions_);
  }

 private:
  struct path {
    function* samples;
    std::vector<frame> callers;
    function_name leaf;
    word_pair step = {};

    line_location site(std::size_t depth) const noexcept {
      return depth == 0 ? line_location{} : callers[depth - 1].at;
    }
    const function_name& name(std::size_t depth) const noexcept {
      return depth < callers.size() ? callers[depth].name : leaf;
    }
  };

  /// `paths` are the contexts below `caller`, which is null if it has no samples of its own.
  void nest_callees(function* caller, std::span<path> paths, std::size_t depth) {
    // The first copy of a function gives it its attributes, so callees are taken in LLVM's order: by a hash.
    const path* previous = nullptr;
    for (path& each : paths) {
      const std::uint64_t site = std::uint64_t{each.site(depth).discriminator} << 32 | each.site(depth).offset;
      const bool repeats =
          previous != nullptr && previous->step.second == site && previous->name(depth) == each.name(depth);
      each.step = repeats ? previous->step : word_pair{each.name(depth).hash() + 33 * site, site};
      previous = &each;
    }
    // Contexts stay in their order otherwise, so that those with the same next frame remain neighbours.
    std::stable_sort(paths.begin(), paths.end(), [&](const path& a, const path& b) {
      return a.step != b.step ? a.step < b.step : a.callers.size() == depth && b.callers.size() != depth;
    });
    std::vector<frame> inlined;
    while (!paths.empty()) {
      std::size_t size = 1;
      while (size < paths.size() && paths[size].step == paths[0].step) ++size;
      std::size_t ends = 0;
      while (ends < size && paths[ends].callers.size() == depth) ++ends;
      nest_callees(ends != 0 ? paths[0].samples : nullptr, paths.subspan(ends, size - ends), depth + 1);
      for (const path& each : paths.first(ends)) {
        inlined.push_back({each.leaf, each.site(depth)});
        place(caller, each.site(depth), std::move(*each.samples));
      }
      paths = paths.subspan(size);
    }
    if (caller != nullptr) remove_calls(*caller, std::move(inlined));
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

  std::vector<function> contexts_, functions_;
  nest_options options_;
  overflow_watch& sums_;
};

}  // namespace profcore::inline v1::sample::detail
