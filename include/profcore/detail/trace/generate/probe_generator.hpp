#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/generate/context_tree.hpp"
#include "profcore/detail/trace/generate/inline_tree.hpp"
#include "profcore/detail/trace/generate/stretches.hpp"
#include "profcore/detail/trace/generate/tail_calls.hpp"
#include "profcore/detail/trace/source_map.hpp"
#include "profcore/trace/generate_options.hpp"

namespace profcore::inline v1::trace::detail {

/// Attributes counters to pseudo-probes. A probe's count is the sum over its copies.
template <class = void>
class probe_generator {
 public:
  /// `probes` are those of the sampled functions.
  probe_generator(code_ref code, std::span<const probe> probes, const generate_options& options)
      : code_(code),
        options_(&options),
        tail_calls_(code, std::min(options.max_tail_calls, options.limits.max_nesting)) {
    for (const probe& each : probes) {
      if (code_.instruction_at(each.address) != nullptr) probes_.push_back(&each);
    }
    std::stable_sort(probes_.begin(), probes_.end(),
                     [](const probe* a, const probe* b) { return a->address < b->address; });
  }

  result<std::vector<sample::function>> without_contexts(const counter_block& counts) && {
    const auto ranges = with_zero_fill(code_, counts.ranges, options_->fill_zero_for_all_functions);
    if (!ranges) return ranges.error();
    inline_tree<> flat;
    PROFCORE_DETAIL_TRY(for_each_probe(*ranges, [&](const probe& each, std::uint64_t count) {
      const std::uint32_t node = inlinee_for(flat, *each.scope);
      flat.count(node, {each.index, each.discriminator}, count);
      increase(flat.nodes[node].total, count);
      if (each.index == entry_index && !has_known_caller(*each.scope)) increase(flat.nodes[node].head, count);
      return result<void>{};
    }));
    for (const branch_count& taken : counts.branches) {
      const probe* const site = call_probe_at(taken.from);
      if (site == nullptr) continue;
      const result<std::string_view> callee = callee_at(taken.to);
      if (!callee) return callee.error();
      if (!callee->empty()) flat.count(inlinee_for(flat, *site->scope), {site->index, 0}, taken.count, *callee);
    }
    inline_builder<> builder(counted_by::probes);
    builder.add(flat);
    return std::move(builder).finish(options_->totals_from_lines);
  }

  result<context_forest<>> with_contexts(const counters& counts) && {
    for (const counter_block& block : counts.blocks) {
      for (const branch_count& taken : block.branches) PROFCORE_DETAIL_TRY(tail_calls_.add(taken));
    }
    for (const counter_block& block : counts.blocks) {
      nodes_.clear();
      PROFCORE_DETAIL_TRY(for_each_probe(block.ranges, [&](const probe& each, std::uint64_t count) {
        return each.is_call || count == 0 ? result<void>{} : count_block(block, each, count);
      }));
      for (const branch_count& taken : block.branches) PROFCORE_DETAIL_TRY(count_branch(block, taken));
    }
    return std::move(tree_).finish(*options_);
  }

 private:
  static constexpr std::uint32_t entry_index = 1;

  static std::uint64_t identity(const probe_scope& scope) noexcept {
    return reinterpret_cast<std::uintptr_t>(&scope);
  }

  static void count_probe(sample::function& samples, sample::line_location at, std::uint64_t count) {
    increase(samples.line_at(at).count, count);
    increase(samples.total, count);
  }

  std::span<const probe* const> probes_in(std::uint64_t first, std::uint64_t last) const noexcept {
    const auto begin = std::partition_point(probes_.begin(), probes_.end(),
                                            [&](const probe* each) { return each->address < first; });
    return {begin,
            std::partition_point(begin, probes_.end(), [&](const probe* each) { return each->address <= last; })};
  }

  template <class Visit>
  result<void> for_each_probe(std::span<const range_count> ranges, Visit visit) {
    for (const range_count& stretch : disjoint_stretches(ranges)) {
      for (const probe* const each : probes_in(stretch.first, stretch.last))
        PROFCORE_DETAIL_TRY(visit(*each, stretch.count));
    }
    return {};
  }

  const probe* call_probe_at(std::uint64_t address) const noexcept {
    for (const probe* const each : probes_in(address, address)) {
      if (each->is_call) return each;
    }
    return nullptr;
  }

  /// A function's probes know its name better than DWARF, which may have that of an alias, or none.
  /// Empty if `target` is no entry.
  result<std::string_view> callee_at(std::uint64_t target) {
    if (const std::string_view* const known = callees_.find(target)) return *known;
    const result<function_range> callee = function_entered_at(code_, target);
    if (!callee) return callee.error();
    if (callee->name.empty()) return callees_[target] = {};
    const std::span<const probe* const> inside = probes_in(callee->begin, callee->end - 1);
    const probe_scope* scope = inside.empty() ? nullptr : inside[0]->scope;
    while (scope != nullptr && scope->caller != nullptr) scope = scope->caller;
    return callees_[target] = canonical_name(scope != nullptr ? scope->function : callee->name);
  }

  static bool has_known_caller(const probe_scope& scope) noexcept {
    return scope.caller != nullptr && scope.call_index != 0;
  }

  std::uint32_t inlinee_for(inline_tree<>& flat, const probe_scope& scope) {
    if (const std::uint32_t* const known = nodes_.find(identity(scope))) return *known;
    const std::uint32_t caller = has_known_caller(scope) ? inlinee_for(flat, *scope.caller) : no_index;
    const std::uint32_t node = flat.add(caller, {scope.call_index, 0}, scope.function);
    flat.nodes[node].checksum = scope.checksum;
    return nodes_[identity(scope)] = node;
  }

  /// Appends the frames down to `scope`, innermost first. Returns false at a call that is unknown.
  bool add_frames(const probe_scope* scope, std::uint32_t index) {
    for (; scope != nullptr; index = scope->call_index, scope = scope->caller) {
      if (index == 0 || frames_.size() >= options_->limits.max_nesting) return false;
      frames_.push_back({tree_.names.of_exact(scope->function), index});
    }
    return true;
  }

  /// A context is cut at a call without a probe, since the compiler could not match what lies beyond.
  result<void> find_callers(const counter_block& block, const probe& leaf) {
    sites_.clear();
    for (std::size_t i = 0; i < block.call_sites.size(); ++i) {
      sites_.push_back(block.call_sites[i]);
      const std::uint64_t reached = i + 1 < block.call_sites.size() ? block.call_sites[i + 1] : leaf.address;
      PROFCORE_DETAIL_TRY(tail_calls_.append_between(block.call_sites[i], reached, sites_));
    }
    frames_.clear();
    for (bool is_known = add_frames(leaf.scope->caller, leaf.scope->call_index); is_known && !sites_.empty();
         sites_.pop_back()) {
      const probe* const site = call_probe_at(sites_.back());
      is_known = site != nullptr && add_frames(site->scope, site->index);
    }
    std::reverse(frames_.begin(), frames_.end());
    shorten_context(frames_, options_->contexts.max_recursion_length, options_->contexts.max_depth);
    return {};
  }

  result<std::uint32_t> context_for(const counter_block& block, const probe& leaf) {
    if (const std::uint32_t* const known = nodes_.find(identity(*leaf.scope))) return *known;
    PROFCORE_DETAIL_TRY(find_callers(block, leaf));
    frames_.push_back({tree_.names.of_exact(leaf.scope->function)});
    const std::uint32_t node = tree_.context(frames_);
    tree_[node].checksum = leaf.scope->checksum;
    if (leaf.scope->caller != nullptr) tree_[node].attributes |= sample::attribute::was_inlined;
    return nodes_[identity(*leaf.scope)] = node;
  }

  result<void> count_block(const counter_block& block, const probe& hit, std::uint64_t count) {
    const result<std::uint32_t> node = context_for(block, hit);
    if (!node) return node.error();
    sample::function& samples = tree_[*node];
    // A probe of 0 is cold, and one that is missing was optimized away.
    if (filled_.insert({*node, identity(*hit.scope)}).is_new) {
      for (const probe& each : hit.scope->probes) samples.line_at({each.index, each.discriminator});
    }
    count_probe(samples, {hit.index, hit.discriminator}, count);
    if (hit.index != entry_index) return {};
    increase(samples.head, count);
    if (hit.scope->caller == nullptr || tree_.caller(*node) == tree_.root) return {};
    sample::function& caller = tree_[tree_.caller(*node)];
    caller.checksum = hit.scope->caller->checksum;
    count_probe(caller, tree_.site(*node), count);
    increase(caller.line_at(tree_.site(*node)).calls_to(samples.name), count);
    return {};
  }

  result<void> count_branch(const counter_block& block, const branch_count& taken) {
    const probe* const site = call_probe_at(taken.from);
    if (site == nullptr) return {};
    const result<std::uint32_t> node = context_for(block, *site);
    if (!node) return node.error();
    const result<std::string_view> callee = callee_at(taken.to);
    if (!callee) return callee.error();
    count_probe(tree_[*node], {site->index, 0}, taken.count);
    if (callee->empty()) return {};
    sample::body_line& line = tree_[*node].line_at({site->index, site->discriminator});
    increase(line.calls_to(tree_.name(tree_.names.of_exact(*callee))), taken.count);
    return {};
  }

  code_ref code_;
  const generate_options* options_;
  context_tree<> tree_;
  tail_call_graph<> tail_calls_;
  table<std::uint64_t, std::uint32_t> nodes_;  // Of each scope, in the block at hand.
  table<std::uint64_t, std::string_view> callees_;
  table<word_pair, bool> filled_;
  std::vector<const probe*> probes_;  // By address.
  std::vector<std::uint64_t> sites_;
  std::vector<context_frame> frames_;
};

}  // namespace profcore::inline v1::trace::detail
