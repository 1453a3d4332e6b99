#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/sample/name_store.hpp"
#include "profcore/detail/sample/transform/context_forest.hpp"
#include "profcore/detail/trace/generate/profile_tree.hpp"
#include "profcore/detail/trace/source_map.hpp"
#include "profcore/trace/generate_options.hpp"

namespace profcore::inline v1::trace::detail {

using sample::detail::context_forest;

/// A profile with contexts while it is counted, when functions go by the numbers in `names`.
template <class = void>
class context_tree {
 public:
  static constexpr std::uint32_t root = no_index;

  name_numbers<> names;

  /// Finds or adds a node, whose number is above its caller's. One that is only passed through has no samples.
  std::uint32_t callee(std::uint32_t caller, sample::line_location at, std::uint32_t function) {
    spelling& known = spelled(function);
    if (known.number == no_index) known.number = forest_.number_of(known.name);
    return forest_.find_or_add(caller, at, known.number);
  }

  /// The node of `frames`, whose last has no location. `number(frame.function)` is its number in `names`.
  template <class Number = std::identity>
  std::uint32_t context(std::span<const context_frame> frames, Number number = {}) {
    const std::size_t shared = static_cast<std::size_t>(
        std::mismatch(frames.begin(), frames.end(), last_frames_.begin(), last_frames_.end()).first -
        frames.begin());
    path_.resize(shared);
    for (std::size_t i = shared; i < frames.size(); ++i) {
      path_.push_back(i == 0 ? callee(root, {}, number(frames[0].function))
                             : callee(path_.back(), {frames[i - 1].line_offset, frames[i - 1].discriminator},
                                      number(frames[i].function)));
    }
    last_frames_.assign(frames.begin(), frames.end());
    return path_.empty() ? root : path_.back();
  }

  sample::function& operator[](std::uint32_t id) { return forest_.samples_at(id); }
  bool has_samples(std::uint32_t id) const noexcept { return forest_.nodes[id].samples != no_index; }
  std::uint32_t caller(std::uint32_t id) const noexcept { return forest_.nodes[id].caller; }
  sample::line_location site(std::uint32_t id) const noexcept { return forest_.nodes[id].at; }
  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(forest_.nodes.size()); }
  const sample::function_name& name(std::uint32_t function) { return spelled(function).name; }

  /// Unless contexts are nested, each will spell out its callers, and take far more memory than it does here.
  result<context_forest<>> finish(const generate_options& options) && {
    memory_budget budget(options.limits);
    std::vector<std::uint32_t> depths(size());
    for (std::uint32_t id = 0; id < size(); ++id) {
      depths[id] = caller(id) != root && !options.refine.nest_contexts ? depths[caller(id)] + 1 : 0;
      if (has_samples(id) &&
          !budget.spend(sizeof(sample::function) + std::uint64_t{depths[id]} * sizeof(sample::frame)))
        return budget.error({});
    }
    return std::move(forest_);
  }

 private:
  struct spelling {
    sample::function_name name;
    std::uint32_t number = no_index;  // In the forest.
  };

  spelling& spelled(std::uint32_t function) {
    while (spellings_.size() <= function)
      spellings_.push_back({texts_.make(names.pool()[static_cast<std::uint32_t>(spellings_.size())])});
    return spellings_[function];
  }

  context_forest<> forest_;
  sample::detail::name_store texts_;
  std::vector<spelling> spellings_;
  std::vector<context_frame> last_frames_;
  std::vector<std::uint32_t> path_;
};

}  // namespace profcore::inline v1::trace::detail
