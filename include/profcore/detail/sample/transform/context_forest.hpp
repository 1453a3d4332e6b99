#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/model.hpp"

namespace profcore::inline v1::sample::detail {

/// LLVM orders the callees of a context by this. Where the order decides something, we follow it.
constexpr std::uint64_t call_hash(std::uint64_t callee_hash, line_location at) noexcept {
  return callee_hash + 33 * location_word(at);
}

/// A profile's contexts as a tree for each outermost function. The model spells out the callers of each context,
/// which takes many times the memory, so whatever reshapes contexts does it here.
template <class = void>
class context_forest {
 public:
  struct named_function {
    function_name name;
    std::uint64_t hash = 0;
    std::uint32_t base = no_index;  // Its node without callers.
  };
  struct node {
    std::uint32_t function = 0, caller = no_index;
    line_location at = {};
    std::uint32_t samples = no_index;
    std::vector<std::uint32_t> callees = {};  // By `call_hash`.
  };

  std::vector<named_function> functions;
  std::vector<node> nodes;
  std::deque<function> samples;      // Without their contexts.
  std::vector<std::uint32_t> homes;  // The node that has each of `samples`, or `no_index` once it is given up.

  context_forest() = default;

  /// No context is there twice.
  explicit context_forest(std::vector<function> contexts) {
    for (function& each : contexts) {
      const std::uint32_t id = node_of(each);
      each.context = std::vector<frame>();
      samples_at(id) = std::move(each);
    }
  }

  std::uint32_t number_of(const function_name& name) {
    const auto [number, is_new] = numbers_.insert(name_key::of(name));
    if (is_new) {
      number = static_cast<std::uint32_t>(functions.size());
      functions.push_back({name, name.hash()});
    }
    return number;
  }

  /// A `caller` of `no_index` stands for none.
  std::uint32_t find(std::uint32_t caller, line_location at, std::uint32_t callee) const {
    if (caller == no_index) return functions[callee].base;
    const auto found = position_in(nodes[caller].callees, at, callee);
    const bool is_there =
        found != nodes[caller].callees.end() && nodes[*found].function == callee && nodes[*found].at == at;
    return is_there ? *found : no_index;
  }

  std::uint32_t find_or_add(std::uint32_t caller, line_location at, std::uint32_t callee) {
    if (const std::uint32_t known = find(caller, at, callee); known != no_index) return known;
    const auto id = static_cast<std::uint32_t>(nodes.size());
    nodes.push_back({callee});
    attach(id, caller, at);
    return id;
  }

  /// The node of a function and its context, which is added if need be.
  std::uint32_t node_of(const function& spelled) {
    const std::vector<frame>& callers = spelled.context;
    std::uint32_t id = no_index;
    for (std::size_t i = 0; i <= callers.size(); ++i) {
      const function_name& name = i < callers.size() ? callers[i].name : spelled.name;
      const line_location at = i > 0 ? callers[i - 1].at : line_location{};
      if (i == path_.size()) path_.push_back(no_index);
      const node* const last = path_[i] != no_index ? &nodes[path_[i]] : nullptr;
      if (last == nullptr || last->caller != id || last->at != at || functions[last->function].name != name)
        path_[i] = find_or_add(id, at, number_of(name));
      id = path_[i];
    }
    return id;
  }

  /// They are added empty if need be, and never move.
  function& samples_at(std::uint32_t id) {
    if (nodes[id].samples != no_index) return samples[nodes[id].samples];
    nodes[id].samples = static_cast<std::uint32_t>(homes.size());
    homes.push_back(id);
    function& made = samples.emplace_back();
    made.name = functions[nodes[id].function].name;
    return made;
  }

  function take_samples(std::uint32_t id) {
    const std::uint32_t index = std::exchange(nodes[id].samples, no_index);
    homes[index] = no_index;
    return std::move(samples[index]);
  }

  void attach(std::uint32_t id, std::uint32_t caller, line_location at) {
    nodes[id].caller = caller;
    nodes[id].at = caller != no_index ? at : line_location{};
    if (caller == no_index) {
      functions[nodes[id].function].base = id;
    } else {
      nodes[caller].callees.insert(position_in(nodes[caller].callees, at, nodes[id].function), id);
    }
  }

  /// Cuts a node from its caller.
  void detach(std::uint32_t id) {
    std::vector<std::uint32_t>& siblings = nodes[nodes[id].caller].callees;
    siblings.erase(position_in(siblings, nodes[id].at, nodes[id].function));
    path_.clear();
  }

  /// The nodes without callers, in LLVM's order.
  std::vector<std::uint32_t> roots() const {
    std::vector<std::uint32_t> ids;
    for (const std::uint32_t number : sorted_indices(functions.size(), [&](std::uint32_t a, std::uint32_t b) {
           return functions[a].hash < functions[b].hash;
         })) {
      if (functions[number].base != no_index) ids.push_back(functions[number].base);
    }
    return ids;
  }

  /// Gives the functions new numbers, in order of name.
  void number_by_name() {
    std::vector<std::uint32_t> ranks(functions.size());
    std::vector<named_function> sorted;
    for (const std::uint32_t number : sorted_indices(functions.size(), [&](std::uint32_t a, std::uint32_t b) {
           return functions[a].name < functions[b].name;
         })) {
      ranks[number] = static_cast<std::uint32_t>(sorted.size());
      sorted.push_back(std::move(functions[number]));
    }
    functions = std::move(sorted);
    for (node& each : nodes) each.function = ranks[each.function];
    for (auto& each : numbers_) each.value = ranks[each.value];
  }

  /// The contexts that have samples, in the model's order.
  std::vector<function> into_contexts() && {
    number_by_name();
    std::vector<function> contexts;
    contexts.reserve(homes.size() - static_cast<std::size_t>(std::ranges::count(homes, no_index)));
    std::vector<frame> callers;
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
  std::vector<std::uint32_t>::const_iterator position_in(const std::vector<std::uint32_t>& callees,
                                                         line_location at, std::uint32_t callee) const {
    const std::uint64_t hash = call_hash(functions[callee].hash, at);
    return std::partition_point(callees.begin(), callees.end(), [&](std::uint32_t id) {
      const node& other = nodes[id];
      const std::uint64_t other_hash = call_hash(functions[other.function].hash, other.at);
      if (other_hash != hash) return other_hash < hash;
      return other.at != at ? location_word(other.at) < location_word(at)
                            : functions[other.function].name < functions[callee].name;
    });
  }

  table<name_key, std::uint32_t> numbers_;
  std::vector<std::uint32_t> path_;  // Of the last context that was looked up. The next mostly shares it.
};

}  // namespace profcore::inline v1::sample::detail
