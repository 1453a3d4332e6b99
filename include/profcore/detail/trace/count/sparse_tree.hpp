#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/base/path_tree.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// A `path_tree` for trees that outgrow the cache, and in which most paths go on in only one or two ways. Those are
/// linked from their parent, and mostly lie beside it. Only further ones are hashed. Path 0 is the root.
template <path_step Step>
class sparse_tree {
 public:
  explicit sparse_tree(const Step& root) : nodes_{{root}} {}

  /// The path, which is added if need be.
  std::uint32_t extend(std::uint32_t parent, const Step& step) {
    for (std::uint32_t& near : nodes_[parent].near) {
      if (near == 0) {
        near = size();
        return add(parent, step);
      }
      if (nodes_[near].last == step) return near;
    }
    const auto [link, is_new] = further_.insert(parent, step);
    if (is_new) further_[link] = add(parent, step);
    return further_[link];
  }

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(nodes_.size()); }
  std::uint32_t parent(std::uint32_t path) const noexcept { return nodes_[path].parent; }
  const Step& last(std::uint32_t path) const noexcept { return nodes_[path].last; }
  /// Its number of steps after the root.
  std::uint32_t depth(std::uint32_t path) const noexcept { return nodes_[path].depth; }

 private:
  struct node {
    Step last;
    std::uint32_t parent = no_index, depth = 0, near[2] = {};
  };

  std::uint32_t add(std::uint32_t parent, Step step) {
    nodes_.push_back({step, parent, depth(parent) + 1});
    return size() - 1;
  }

  std::vector<node> nodes_;
  path_tree<Step, std::uint32_t> further_;
};

}  // namespace profcore::inline v1::trace::detail
