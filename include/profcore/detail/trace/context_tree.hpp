#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/trace/profile_tree.hpp"
#include "profcore/detail/trace/source_map.hpp"

namespace profcore::inline v1::trace::detail {

/// A profile with contexts, while it is counted: functions under the call sites of others.
template <class = void>
class context_tree {
 public:
  static constexpr std::uint32_t root = no_index;

  name_numbers<> names;

  /// Finds or adds a node. One that is only passed through has no samples, and is left out of contexts.
  std::uint32_t callee(std::uint32_t caller, sample::line_location at, std::uint32_t function) {
    if (caller == root) at = {};
    const auto [id, is_new] = index_.insert({caller, at.offset, at.discriminator, function});
    if (is_new) {
      id = size();
      if (id % block_size == 0) blocks_.emplace_back().reserve(block_size);
      blocks_.back().push_back({.name = name(function), .at = at});
      has_samples_.push_back(0);
    }
    return id;
  }

  /// The node of `frames`, whose last has no location.
  std::uint32_t context(std::span<const context_frame> frames) {
    std::size_t shared = 0;
    while (shared < frames.size() && shared < last_frames_.size() && frames[shared] == last_frames_[shared])
      ++shared;
    path_.resize(shared);
    for (std::size_t i = shared; i < frames.size(); ++i) {
      path_.push_back(i == 0 ? callee(root, {}, frames[0].function)
                             : callee(path_.back(), {frames[i - 1].line_offset, frames[i - 1].discriminator},
                                      frames[i].function));
    }
    last_frames_.assign(frames.begin(), frames.end());
    return path_.empty() ? root : path_.back();
  }

  sample::function& operator[](std::uint32_t id) noexcept {
    has_samples_[id] = 1;
    return node(id);
  }
  bool has_samples(std::uint32_t id) const noexcept { return has_samples_[id] != 0; }
  std::uint32_t caller(std::uint32_t id) const noexcept { return index_.begin()[id].key.caller; }
  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(has_samples_.size()); }

  const sample::function_name& name(std::uint32_t function) {
    while (spellings_.size() <= function)
      spellings_.emplace_back(names.pool()[static_cast<std::uint32_t>(spellings_.size())]);
    return spellings_[function];
  }

  /// In the model's order, which is that of a walk through the tree.
  result<std::vector<sample::function>> into_contexts(const limits& bounds) && {
    PROFCORE_DETAIL_TRY(check_size(bounds));
    const std::vector<std::uint32_t> order = sibling_order();
    std::vector<std::uint32_t> first_callee(size(), size());
    for (std::uint32_t i = size(); i > 0 && caller(order[i - 1]) != root; --i)
      first_callee[caller(order[i - 1])] = i - 1;
    std::vector<sample::function> contexts;
    contexts.reserve(size());
    std::vector<sample::frame> callers;
    const auto walk = [&](const auto& self, std::uint32_t parent, std::uint32_t i) -> void {
      for (; i < size() && caller(order[i]) == parent; ++i) {
        sample::function& samples = node(order[i]);
        if (!callers.empty()) callers.back().at = std::exchange(samples.at, {});
        sample::frame own{samples.name};
        if (has_samples(order[i])) contexts.emplace_back(std::move(samples)).context = callers;
        callers.push_back(std::move(own));
        self(self, order[i], first_callee[order[i]]);
        callers.pop_back();
      }
    };
    walk(walk, root, 0);
    return contexts;
  }

 private:
  static constexpr std::uint32_t block_size = 256;

  sample::function& node(std::uint32_t id) noexcept { return blocks_[id / block_size][id % block_size]; }

  /// Each context spells out its callers, so deep ones take far more memory than the tree does.
  result<void> check_size(const limits& bounds) const {
    memory_budget budget(bounds);
    std::vector<std::uint64_t> depths(size());
    for (std::uint32_t id = 0; id < size(); ++id) {
      depths[id] = caller(id) != root ? depths[caller(id)] + 1 : 0;
      if (has_samples(id) && !budget.spend(sizeof(sample::function) + depths[id] * sizeof(sample::frame)))
        return budget.error({});
    }
    return {};
  }

  /// By caller, the root first, and then in the model's order.
  std::vector<std::uint32_t> sibling_order() {
    std::vector<std::uint32_t> ends(std::size_t{size()} + 2), order(size());
    for (std::uint32_t id = 0; id < size(); ++id) ++ends[caller(id) + 2];
    for (std::size_t i = 1; i < ends.size(); ++i) ends[i] += ends[i - 1];
    for (std::uint32_t id = 0; id < size(); ++id) order[ends[caller(id) + 1]++] = id;
    std::uint32_t begin = 0;
    for (const std::uint32_t end : ends) {
      std::sort(order.begin() + std::exchange(begin, end), order.begin() + end,
                [&](std::uint32_t a, std::uint32_t b) {
                  return sample::detail::compare_site(node(a), node(b).at, node(b).name) < 0;
                });
    }
    return order;
  }

  table<inline_scope, std::uint32_t> index_;
  std::vector<std::vector<sample::function>> blocks_;  // One array would be copied, page by fresh page, as it grew.
  std::vector<std::uint8_t> has_samples_;
  std::vector<sample::function_name> spellings_;
  std::vector<context_frame> last_frames_;
  std::vector<std::uint32_t> path_;
};

}  // namespace profcore::inline v1::trace::detail
