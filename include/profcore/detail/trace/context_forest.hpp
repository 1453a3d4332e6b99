#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/trace/code_sizes.hpp"
#include "profcore/detail/trace/profile_tree.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::trace::detail {

/// A profile's contexts as a tree for each outermost function, whose branches can be moved to the top.
template <class = void>
class context_forest {
 public:
  struct named_function {
    sample::function_name name;
    std::uint64_t hash = 0;
    std::uint32_t base = no_index;  // Its node without callers.
  };
  struct node {
    std::uint32_t function = 0, caller = no_index;
    sample::line_location at = {};
    std::uint32_t samples = no_index;
    std::vector<std::uint32_t> callees = {};  // By `call_hash`.
  };

  std::vector<named_function> functions;  // By name.
  std::vector<node> nodes;
  std::vector<sample::function> samples;
  std::vector<std::uint32_t>
      homes;  // The node that has each of `samples`, or `no_index` once they are added to others.
  std::vector<conflict> conflicts;

  /// `contexts` are in the model's order.
  explicit context_forest(std::vector<sample::function> contexts) : samples(std::move(contexts)) {
    table<sample::detail::name_key, std::uint32_t> numbers;
    std::vector<std::uint32_t> path;
    const auto extend = [&](const sample::function_name& name, sample::line_location at) {
      const auto [number, is_new] = numbers.insert(sample::detail::name_key::of(name));
      if (is_new) {
        number = static_cast<std::uint32_t>(functions.size());
        functions.push_back({name, name.hash()});
      }
      const std::uint32_t caller = path.empty() ? no_index : path.back();
      std::uint32_t id = find(caller, at, number);
      if (id == no_index) {
        id = static_cast<std::uint32_t>(nodes.size());
        nodes.push_back({number});
        attach(id, caller, at);
      }
      path.push_back(id);
    };
    for (const sample::function& each : samples) {
      const auto name = [&](std::size_t i) -> const sample::function_name& {
        return i < each.context.size() ? each.context[i].name : each.name;
      };
      const auto site = [&](std::size_t i) { return i > 0 ? each.context[i - 1].at : sample::line_location{}; };
      std::size_t shared = 0;
      while (shared < path.size() && shared <= each.context.size() && nodes[path[shared]].at == site(shared) &&
             functions[nodes[path[shared]].function].name == name(shared))
        ++shared;
      for (path.resize(shared); shared <= each.context.size(); ++shared) extend(name(shared), site(shared));
      nodes[path.back()].samples = static_cast<std::uint32_t>(homes.size());
      homes.push_back(path.back());
    }
    number_by_name();
  }

  /// Every node, level by level, in LLVM's order.
  std::vector<std::uint32_t> breadth_first() const {
    std::vector<std::uint32_t> order;
    for (const named_function& each : functions) {
      if (each.base != no_index) order.push_back(each.base);
    }
    std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) { return key_of(a) < key_of(b); });
    for (std::size_t next = 0; next < order.size(); ++next) {
      const std::vector<std::uint32_t>& callees = nodes[order[next]].callees;
      order.insert(order.end(), callees.begin(), callees.end());
    }
    return order;
  }

  /// Cuts a node from its callers, and adds it with all that it calls to its function's own tree.
  void move_to_top(std::uint32_t id) {
    std::vector<std::uint32_t>& siblings = nodes[nodes[id].caller].callees;
    siblings.erase(position_in(siblings, key_of(id)));
    graft(id, no_index, {});
  }

  /// The contexts that are left, in the model's order.
  std::vector<sample::function> into_contexts() && {
    std::vector<sample::function> contexts;
    std::vector<sample::frame> callers;
    const auto visit = [&](const auto& self, node& here) -> void {
      if (here.samples != no_index) contexts.emplace_back(std::move(samples[here.samples])).context = callers;
      std::sort(here.callees.begin(), here.callees.end(), [&](std::uint32_t a, std::uint32_t b) {
        return std::pair(nodes[a].at, nodes[a].function) < std::pair(nodes[b].at, nodes[b].function);
      });
      for (const std::uint32_t callee : here.callees) {
        callers.push_back({functions[here.function].name, nodes[callee].at});
        self(self, nodes[callee]);
        callers.pop_back();
      }
    };
    for (const named_function& each : functions) {
      if (each.base != no_index) visit(visit, nodes[each.base]);
    }
    return contexts;
  }

 private:
  /// The hash, and then what tells calls apart should it collide.
  using call_key = word_pair;

  call_key key_of(sample::line_location at, std::uint32_t function) const noexcept {
    return {call_hash(functions[function].hash, at), join_halves(at.discriminator, at.offset)};
  }
  call_key key_of(std::uint32_t id) const noexcept { return key_of(nodes[id].at, nodes[id].function); }

  std::vector<std::uint32_t>::const_iterator position_in(const std::vector<std::uint32_t>& callees,
                                                         call_key key) const {
    return std::partition_point(callees.begin(), callees.end(), [&](std::uint32_t id) { return key_of(id) < key; });
  }

  std::uint32_t find(std::uint32_t caller, sample::line_location at, std::uint32_t function) const {
    if (caller == no_index) return functions[function].base;
    const auto found = position_in(nodes[caller].callees, key_of(at, function));
    return found != nodes[caller].callees.end() && key_of(*found) == key_of(at, function) ? *found : no_index;
  }

  void attach(std::uint32_t id, std::uint32_t caller, sample::line_location at) {
    nodes[id].caller = caller;
    nodes[id].at = at;
    if (caller == no_index) {
      functions[nodes[id].function].base = id;
    } else {
      nodes[caller].callees.insert(position_in(nodes[caller].callees, key_of(id)), id);
    }
  }

  void number_by_name() {
    std::vector<std::uint32_t> order(functions.size()), ranks(functions.size());
    std::iota(order.begin(), order.end(), 0U);
    std::sort(order.begin(), order.end(),
              [&](std::uint32_t a, std::uint32_t b) { return functions[a].name < functions[b].name; });
    std::vector<named_function> sorted;
    for (const std::uint32_t number : order) {
      ranks[number] = static_cast<std::uint32_t>(sorted.size());
      sorted.push_back(std::move(functions[number]));
    }
    functions = std::move(sorted);
    for (node& each : nodes) each.function = ranks[each.function];
  }

  void graft(std::uint32_t id, std::uint32_t caller, sample::line_location at) {
    const std::uint32_t twin = find(caller, at, nodes[id].function);
    if (twin == no_index) return attach(id, caller, at);
    const std::uint32_t moved = nodes[id].samples;
    if (moved != no_index && nodes[twin].samples == no_index) {
      nodes[twin].samples = moved;
      homes[moved] = twin;
    } else if (moved != no_index) {
      add(samples[nodes[twin].samples], samples[moved]);
      homes[moved] = no_index;
    }
    for (const std::uint32_t callee : std::exchange(nodes[id].callees, {})) graft(callee, twin, nodes[callee].at);
  }

  void add(sample::function& sum, sample::function& other) {
    if (sum.checksum != 0 && other.checksum != 0 && sum.checksum != other.checksum) {
      // Static functions of one name. As everywhere, the larger total stays.
      if (other.total > sum.total) std::swap(sum, other);
      return conflicts.push_back(
          {to_string(sum.name),
           concat({"Function hash mismatch: checksum ", sum.checksum, " against ", other.checksum}), sum.total,
           other.total});
    }
    sum.checksum |= other.checksum;
    sum.attributes |= other.attributes & sample::attribute::should_be_inlined;
    add_samples(sum, other, saturating_add);
  }
};

}  // namespace profcore::inline v1::trace::detail
