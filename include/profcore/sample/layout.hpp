#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/sample/normalize.hpp"
#include "profcore/sample/profile.hpp"

// Conversions between contexts, nested inlinees and flat functions. Each returns what `normalize` returns.
namespace profcore::inline v1::sample {

struct nest_options {
  /// Also adds each inlinee to its function's own profile, and marks it `duplicated_into_base`.
  bool duplicate_into_base = false;
};

struct cold_context_options {
  std::uint64_t threshold = 0;  ///< A context whose total is below this is cold.
  bool merge = false;  ///< Cold contexts are shortened to `kept_frames`, and those that become equal summed.
  bool trim = false;   ///< What is cold, after any merging, is dropped.
  std::uint32_t kept_frames = 1;  ///< The function itself counts as one.
};

namespace detail {

inline bool has_contexts(const profile& samples) noexcept {
  bool found = samples.kind.context_sensitive;
  for (const function& each : samples.functions) found = found || !each.context.empty();
  return found;
}

/// Makes a function of each inlinee of `caller`, and leaves a call in its place.
template <class = void>
void outline_inlinees(function& caller, std::vector<function>& outlined) {
  for (function& inlinee : std::exchange(caller.inlinees, {})) {
    const std::uint64_t calls = estimate_entry_count(inlinee);
    caller.body.push_back({std::exchange(inlinee.at, {}), calls, {{inlinee.name, calls}}});
    caller.total =
        saturating_add(caller.total - (inlinee.total < caller.total ? inlinee.total : caller.total), calls);
    outline_inlinees(inlinee, outlined);
    outlined.push_back(std::move(inlinee));
  }
}

/// Turns contexts into inlinees, from the innermost out.
template <class = void>
class nester {
 public:
  nester(std::vector<function> contexts, const nest_options& options)
      : contexts_(std::move(contexts)), options_(options) {}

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
    detail::sort(paths, [&](const path& a, const path& b) {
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
    caller->total = saturating_add(caller->total, callee.total);
    callee.at = at;
    callee.head = 0;
    caller->inlinees.push_back(std::move(callee));
  }

  /// Takes the calls that became inlinees off their lines, and drops such a line if no count is left.
  static void remove_calls(function& caller, std::vector<frame> inlined) {
    detail::sort(inlined, [](const frame& a, const frame& b) { return compare_site(a, b.at, b.name) < 0; });
    const auto first_from = [&](line_location at, const function_name& name) {
      const std::size_t i =
          partition_index(inlined.size(), [&](std::size_t k) { return compare_site(inlined[k], at, name) < 0; });
      return i < inlined.size() && inlined[i].at == at ? &inlined[i] : nullptr;
    };
    for (body_line& line : caller.body) {
      std::erase_if(line.targets, [&](const call_target& target) {
        const frame* const found = first_from(line.at, target.name);
        if (found == nullptr || found->name != target.name) return false;
        const std::uint64_t calls = target.count < line.count ? target.count : line.count;
        line.count -= calls;
        caller.total -= calls < caller.total ? calls : caller.total;
        return true;
      });
    }
    std::erase_if(caller.body,
                  [&](const body_line& line) { return line.count == 0 && first_from(line.at, {}) != nullptr; });
  }

  std::vector<function> contexts_, functions_;
  nest_options options_;
};

}  // namespace detail

/// Sums the contexts of each function; without contexts, turns every inlinee into a call to a function of its own.
template <class = void>
std::vector<conflict> flatten(profile& samples) {
  if (detail::has_contexts(samples)) {
    samples.kind.context_sensitive = false;
    for (function& each : samples.functions) {
      each.context.clear();
      each.attributes = 0;
    }
    return normalize(samples);
  }
  std::vector<function> outlined;
  for (function& each : samples.functions) detail::outline_inlinees(each, outlined);
  detail::move_to_end(samples.functions, outlined);
  std::vector<conflict> conflicts = normalize(samples);
  for (function& each : samples.functions) each.head = estimate_entry_count(each);
  return conflicts;
}

/// Makes each context an inlinee of its caller's context, or if that has no samples, a plain function.
template <class Deferred = void>
std::vector<conflict> nest(profile& samples, const nest_options& options = {}) {
  std::vector<conflict> conflicts = normalize(samples);
  if (!detail::has_contexts(samples)) return conflicts;
  samples.kind.context_sensitive = false;
  samples.functions = detail::nester<Deferred>(std::move(samples.functions), options).run();
  detail::move_to_end(conflicts, normalize(samples));
  return conflicts;
}

/// Makes a context-sensitive profile smaller by merging or dropping its cold contexts.
template <class = void>
std::vector<conflict> reduce_cold_contexts(profile& samples, const cold_context_options& options) {
  if (!options.merge && !options.trim) return {};
  profile cold;
  for (function& each : std::exchange(samples.functions, {})) {
    if (each.total >= options.threshold) {
      samples.functions.push_back(std::move(each));
    } else if (options.merge) {
      const std::size_t callers = options.kept_frames > 0 ? options.kept_frames - 1 : 0;
      if (each.context.size() > callers)
        each.context.erase(each.context.begin(), each.context.end() - static_cast<std::ptrdiff_t>(callers));
      each.attributes = 0;
      cold.functions.push_back(std::move(each));
    }
  }
  std::vector<conflict> conflicts = normalize(samples);
  detail::move_to_end(conflicts, normalize(cold));
  std::erase_if(cold.functions, [&](const function& each) {
    return options.trim && each.total < options.threshold && samples.find(each.name, each.context) == nullptr;
  });
  detail::move_to_end(samples.functions, cold.functions);
  detail::move_to_end(conflicts, normalize(samples));
  return conflicts;
}

}  // namespace profcore::inline v1::sample
