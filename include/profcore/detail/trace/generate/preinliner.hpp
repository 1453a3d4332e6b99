#pragma once

#include <algorithm>
#include <cstdint>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "profcore/detail/sample/parts.hpp"
#include "profcore/detail/trace/generate/call_order.hpp"
#include "profcore/detail/trace/generate/code_sizes.hpp"
#include "profcore/detail/trace/generate/profile_tree.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/trace/generate_options.hpp"

namespace profcore::inline v1::trace::detail {

/// Plays the compiler's inliner on a profile with contexts, callers first. The compiler sees one module at a time,
/// so it could not add the contexts that it leaves alone to their functions' own profiles. This can.
template <class = void>
class preinliner {
 public:
  /// Calls up to `cold_count` are cold, and from `hottest_count` on as hot as can be. `sizes` may be null.
  preinliner(sample::detail::context_forest<>& contexts, const code_sizes<>* sizes,
             const preinline_options& options, std::uint64_t cold_count, std::uint64_t hottest_count)
      : forest_(&contexts),
        sizes_(sizes),
        options_(options),
        cold_count_(cold_count),
        hottest_count_(hottest_count),
        is_inlined_(contexts.samples.size()) {}

  /// Returns the copies of functions that could not be summed.
  std::vector<conflict> run(executor_ref threads) && {
    forest_->number_by_name();
    std::vector<std::uint64_t> calls(forest_->nodes.size());
    sample::detail::list_parts(calls.size(), threads).for_each([&](const sample::detail::list_part& part) {
      for (std::size_t id = part.begin; id < part.end; ++id) {
        if (forest_->nodes[id].caller != no_index) calls[id] = calls_of(static_cast<std::uint32_t>(id));
      }
    });
    std::vector<std::vector<std::uint32_t>> samples_of(forest_->functions.size());
    table<std::uint64_t, std::uint64_t> weights;
    for (const std::uint32_t id : breadth_first()) {
      const auto& here = forest_->nodes[id];
      if (here.samples != no_index) samples_of[here.function].push_back(here.samples);
      if (here.caller != no_index)
        increase(weights[join_halves(forest_->nodes[here.caller].function, here.function)], calls[id]);
    }
    for (const std::uint32_t function : callers_first(weights)) {
      // Its callers have decided. What they left is its own now, with all that it calls there.
      for (const std::uint32_t index : samples_of[function]) {
        const std::uint32_t home = forest_->homes[index];
        if (home != no_index && !is_inlined_[index] && forest_->nodes[home].caller != no_index) move_to_top(home);
      }
      const std::uint32_t base = forest_->functions[function].base;
      if (base != no_index && forest_->nodes[base].samples != no_index) inline_into(base);
    }
    return std::move(conflicts_);
  }

 private:
  struct candidate {
    std::uint64_t calls, size, name_hash;
    std::uint32_t node;

    /// What costs nothing goes first, then the hottest, then the smallest. Ties are left to the heap, as in LLVM.
    bool operator<(const candidate& other) const noexcept {
      return std::tuple(size == 0, calls, other.size, name_hash) <
             std::tuple(other.size == 0, other.calls, size, other.name_hash);
    }
  };

  /// Every node, level by level, in LLVM's order.
  std::vector<std::uint32_t> breadth_first() const {
    std::vector<std::uint32_t> order = forest_->roots();
    for (std::size_t next = 0; next < order.size(); ++next) {
      const std::vector<std::uint32_t>& callees = forest_->nodes[order[next]].callees;
      order.insert(order.end(), callees.begin(), callees.end());
    }
    return order;
  }

  /// Cuts a node from its callers, and adds it with all that it calls to its function's own tree.
  void move_to_top(std::uint32_t id) {
    forest_->detach(id);
    graft(id, no_index, {});
  }

  void graft(std::uint32_t id, std::uint32_t caller, sample::line_location at) {
    const std::uint32_t twin = forest_->find(caller, at, forest_->nodes[id].function);
    if (twin == no_index) return forest_->attach(id, caller, at);
    const std::uint32_t moved = forest_->nodes[id].samples;
    if (moved != no_index && forest_->nodes[twin].samples == no_index) {
      forest_->nodes[twin].samples = moved;
      forest_->homes[moved] = twin;
    } else if (moved != no_index) {
      add(forest_->samples[forest_->nodes[twin].samples], forest_->samples[moved]);
      forest_->homes[moved] = no_index;
    }
    for (const std::uint32_t callee : std::exchange(forest_->nodes[id].callees, {}))
      graft(callee, twin, forest_->nodes[callee].at);
  }

  void add(sample::function& sum, sample::function& other) {
    if (sum.checksum != 0 && other.checksum != 0 && sum.checksum != other.checksum) {
      // Static functions of one name. As everywhere, the larger total stays.
      if (other.total > sum.total) std::swap(sum, other);
      return conflicts_.push_back(
          {to_string(sum.name),
           concat({"Function hash mismatch: checksum ", sum.checksum, " against ", other.checksum}), sum.total,
           other.total});
    }
    sum.checksum |= other.checksum;
    sum.attributes |= other.attributes & sample::attribute::should_be_inlined;
    add_samples(sum, other, saturating_add);
  }

  /// Cold calls come and go between recordings, so they have no say in the order.
  std::vector<std::uint32_t> callers_first(const table<std::uint64_t, std::uint64_t>& weights) const {
    std::vector<weighted_call> calls;
    for (const auto& [ends, weight] : weights) {
      if (weight > cold_count_ || cold_count_ == 0)
        calls.push_back({static_cast<std::uint32_t>(ends >> 32), static_cast<std::uint32_t>(ends), weight});
    }
    std::sort(calls.begin(), calls.end(), [](const weighted_call& a, const weighted_call& b) {
      return join_halves(a.caller, a.callee) < join_halves(b.caller, b.callee);
    });
    return call_order<>::of(static_cast<std::uint32_t>(forest_->functions.size()), calls);
  }

  /// The larger of what the call site and the callee say.
  std::uint64_t calls_of(std::uint32_t id) const {
    const auto &here = forest_->nodes[id], &above = forest_->nodes[here.caller];
    if (here.samples == no_index || above.samples == no_index) return 0;
    const sample::function& callee = forest_->samples[here.samples];
    const std::uint64_t entries = callee.head != 0 ? callee.head : sample::estimate_entry_count(callee);
    const std::vector<sample::body_line>& body = forest_->samples[above.samples].body;
    const auto line = std::partition_point(body.begin(), body.end(),
                                           [&](const sample::body_line& each) { return each.at < here.at; });
    if (line == body.end() || line->at != here.at) return entries;
    const auto target =
        std::partition_point(line->targets.begin(), line->targets.end(),
                             [&](const sample::call_target& each) { return each.name < callee.name; });
    return target != line->targets.end() && target->name == callee.name ? std::max(entries, target->count)
                                                                        : entries;
  }

  /// That of the copy in the binary that shares the most callers with the context.
  std::uint64_t size_of(std::uint32_t id) const {
    if (sizes_ == nullptr) return forest_->samples[forest_->nodes[id].samples].body.size();
    std::uint32_t place = code_sizes<>::root, sized = no_index;
    for (sample::line_location at; id != no_index; id = forest_->nodes[id].caller) {
      const auto& here = forest_->nodes[id];
      const std::uint32_t next =
          sizes_->caller(place, std::exchange(at, here.at), forest_->functions[here.function].hash);
      if (next == no_index) break;
      place = next;
      if (sizes_->has_size(place)) sized = place;
    }
    return sizes_->size_near(sized != no_index ? sized : place);
  }

  bool is_worth_it(const candidate& call, const sample::function& callee) const noexcept {
    const bool was_inlined = (callee.attributes & sample::attribute::was_inlined) != 0;
    if (options_.replay) return was_inlined;
    if (call.calls <= cold_count_) return call.size < options_.cold_threshold;
    const double heat = call.calls >= hottest_count_ ? 1
                                                     : static_cast<double>(call.calls - cold_count_) /
                                                           static_cast<double>(hottest_count_ - cold_count_);
    const auto largest =
        static_cast<std::uint64_t>(options_.hot_threshold * heat * 100 + options_.cold_threshold + 1);
    return call.size < saturating_multiply(largest, was_inlined ? options_.inlined_multiplier : 1);
  }

  void inline_into(std::uint32_t base) {
    std::uint64_t size = size_of(base);
    const std::uint64_t limit = std::max<std::uint64_t>(
        std::min<std::uint64_t>(saturating_multiply(size, options_.growth_limit), options_.max_limit),
        options_.min_limit);
    std::priority_queue<candidate> waiting;
    const auto offer_calls_of = [&](std::uint32_t caller) {
      for (const std::uint32_t id : forest_->nodes[caller].callees) {
        const auto& callee = forest_->nodes[id];
        if (callee.samples != no_index)
          waiting.push({calls_of(id), size_of(id), forest_->functions[callee.function].hash, id});
      }
    };
    for (offer_calls_of(base); !waiting.empty() && size < limit;) {
      const candidate best = waiting.top();
      waiting.pop();
      const std::uint32_t index = forest_->nodes[best.node].samples;
      if (!is_worth_it(best, forest_->samples[index])) continue;
      is_inlined_[index] = true;
      forest_->samples[index].attributes |= sample::attribute::should_be_inlined;
      size += best.size;
      offer_calls_of(best.node);
    }
  }

  sample::detail::context_forest<>* forest_;
  const code_sizes<>* sizes_;
  preinline_options options_;
  std::uint64_t cold_count_, hottest_count_;
  std::vector<bool> is_inlined_;  // Of each of the forest's samples.
  std::vector<conflict> conflicts_;
};

}  // namespace profcore::inline v1::trace::detail
