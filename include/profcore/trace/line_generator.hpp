#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/trace/profile_tree.hpp"

namespace profcore::inline v1::trace::detail {

/// Attributes counters to source lines. A line's count is that of its hottest instruction.
template <symbolizer Code>
class line_generator {
 public:
  line_generator(Code& code, const generate_options& options)
      : code_(&code),
        options_(&options),
        codec_{code.layout().has_flow_sensitive_discriminators},
        sources_(code, tree_.names) {}

  result<std::vector<sample::function>> without_contexts(const counter_block& counts, job_runner run) && {
    const auto ranges = with_zero_fill(*code_, counts.ranges, options_->fill_zero_for_all_functions);
    if (!ranges) return ranges.error();
    PROFCORE_DETAIL_TRY(count_stretches(disjoint_stretches(*ranges), run));
    for (const branch_count& taken : counts.branches) {
      const result<call> made = call_of(taken);
      if (!made) return made.error();
      if (made->callee == no_index) continue;
      if (made->site.scope != no_index) count_call(inlinee_for(made->site.scope), *made, taken.count);
      increase(tree_[tree_.callee(tree_.root, {}, made->callee)].head, taken.count);
    }
    return std::move(tree_).into_inlinees(options_->totals_from_lines);
  }

  result<std::vector<sample::function>> with_contexts(const counters& counts) && {
    std::vector<std::uint32_t> numbers;
    numbers.reserve(counts.names.size());
    for (const std::string& name : counts.names) numbers.push_back(tree_.names.of(name));
    std::vector<context_frame> frames;
    for (const counter_block& block : counts.blocks) {
      frames = block.frames;
      for (context_frame& frame : frames) frame.function = numbers[frame.function];
      const std::uint32_t node = tree_.context(frames);
      if (node != tree_.root) PROFCORE_DETAIL_TRY(count_ranges(node, block));
      for (const branch_count& taken : block.branches) PROFCORE_DETAIL_TRY(count_branch(node, taken));
    }
    for (std::uint32_t node = tree_.size(); node-- > 0;) {
      if (tree_.has_samples(node)) finish_context(node);
    }
    return std::move(tree_).into_contexts();
  }

 private:
  struct call {
    std::uint32_t callee = no_index;
    source_site site = {};
  };

  /// Instructions with their inline stacks. Two threads work on one each, so each has cache lines of its own.
  struct alignas(64) batch {
    struct item {
      std::uint64_t count;
      std::uint32_t size, depth;
    };
    std::vector<item> items;
    std::vector<source_frame> frames;
  };

  /// One job asks the symbolizer about the next batch while another counts the last.
  result<void> count_stretches(std::span<const range_count> stretches, job_runner run) {
    batch ready, next;
    result<void> status;
    do {
      run(2, [&](std::size_t job) {
        if (job == 0) return count_batch(ready);
        status = symbolize(stretches, next);
      });
      std::swap(ready, next);
    } while (status && !ready.items.empty());
    return status;
  }

  result<void> symbolize(std::span<const range_count>& stretches, batch& out) const {
    constexpr std::size_t batch_frames = std::size_t{1} << 15;
    Code& code = *code_;
    out.items.clear();
    out.frames.clear();
    for (; !stretches.empty() && out.frames.size() < batch_frames; stretches = stretches.subspan(1)) {
      const range_count stretch = stretches[0];
      PROFCORE_DETAIL_TRY(for_each_instruction(code, stretch.first, stretch.last, [&](const instruction& each) {
        const std::size_t before = out.frames.size();
        result<void> outcome = code.frames_at(each.address, out.frames);
        if (out.frames.size() > before)
          out.items.push_back({stretch.count, each.size, static_cast<std::uint32_t>(out.frames.size() - before)});
        return outcome;
      }));
    }
    return {};
  }

  void count_batch(const batch& ready) {
    std::span<const source_frame> frames = ready.frames;
    for (const auto& [count, size, depth] : ready.items) {
      const source_site site = sources_.site_of(frames.first(depth));
      count_instruction(tree_[inlinee_for(site.scope)], site, count, size);
      frames = frames.subspan(depth);
    }
  }

  sample::line_location location_of(const source_site& site) const noexcept {
    return {site.line_offset, codec_.base(site.discriminator)};
  }

  std::uint32_t inlinee_for(std::uint32_t scope_id) {
    for (auto id = static_cast<std::uint32_t>(nodes_.size()); id <= scope_id; ++id) nodes_.push_back(no_index);
    if (nodes_[scope_id] == no_index) {
      const inline_scope scope = sources_.scope(scope_id);
      const std::uint32_t caller = scope.caller != no_index ? inlinee_for(scope.caller) : tree_.root;
      nodes_[scope_id] =
          tree_.callee(caller, {scope.line_offset, codec_.base(scope.discriminator)}, scope.function);
    }
    return nodes_[scope_id];
  }

  void count_instruction(sample::function& samples, const source_site& site, std::uint64_t count,
                         std::uint64_t share_of_total) {
    std::uint64_t& line = samples.line_at(location_of(site)).count;
    const std::uint64_t iterations = saturating_multiply(count, codec_.duplication(site.discriminator));
    if (iterations > line) line = iterations;
    add_weighted(samples.total, count, share_of_total);
  }

  /// Any branch to a function's entry is a call, a tail call too.
  result<call> call_of(const branch_count& taken) {
    const auto [callee, is_new] = callees_.insert(taken.to);
    if (is_new) {
      const result<function_range> found = function_entered_at(*code_, taken.to);
      if (!found) return found.error();
      callee = found->name.empty() ? no_index : tree_.names.of_canonical(found->name);
    }
    if (callee == no_index || taken.from == external_address) return call{callee};
    const result<source_site> site = sources_.site_at(taken.from);
    if (!site) return site.error();
    return call{callee, *site};
  }

  void count_call(std::uint32_t caller, const call& made, std::uint64_t count) {
    increase(tree_[caller].line_at(location_of(made.site)).calls_to(tree_.name(made.callee)), count);
  }

  result<void> count_ranges(std::uint32_t node, const counter_block& block) {
    sample::function& samples = tree_[node];
    if (block.was_inlined) samples.attributes |= sample::attribute::was_inlined;
    for (const range_count& stretch : disjoint_stretches(block.ranges)) {
      if (stretch.count == 0) continue;
      PROFCORE_DETAIL_TRY(
          for_each_instruction(*code_, stretch.first, stretch.last, [&](const instruction& each) -> result<void> {
            const result<source_site> site = sources_.site_at(each.address);
            if (!site) return site.error();
            if (site->scope != no_index) count_instruction(samples, *site, stretch.count, 1);
            return {};
          }));
    }
    return {};
  }

  result<void> count_branch(std::uint32_t node, const branch_count& taken) {
    const result<call> made = call_of(taken);
    if (!made) return made.error();
    if (made->callee == no_index) return {};
    if (node != tree_.root && made->site.scope != no_index) count_call(node, *made, taken.count);
    // The packed discriminator, as in llvm-profgen.
    increase(tree_[tree_.callee(node, {made->site.line_offset, made->site.discriminator}, made->callee)].head,
             taken.count);
    return {};
  }

  /// Where no call into a context was seen, as for an inlinee, its first line stands in. Callees come first.
  void finish_context(std::uint32_t node) {
    sample::function& samples = tree_[node];
    if (samples.head == 0 && tree_.caller(node) != tree_.root) {
      const std::uint64_t estimate = sample::estimate_entry_count(samples);
      const std::uint64_t calls = estimate == 0 && samples.body.empty() ? 1 : estimate;
      sample::function& caller = tree_[tree_.caller(node)];
      sample::body_line& line = caller.line_at(samples.at);
      for (std::uint64_t* total : {&line.calls_to(samples.name), &line.count, &caller.total})
        increase(*total, calls);
    }
    if (options_->totals_from_lines) tree_.total_from_lines(samples);
    tree_.raise_to_calls(samples);
  }

  Code* code_;
  const generate_options* options_;
  discriminator_codec codec_;
  profile_tree<> tree_;
  source_map<Code> sources_;
  std::vector<std::uint32_t> nodes_;  // Of each inline scope.
  table<std::uint64_t, std::uint32_t> callees_;
};

}  // namespace profcore::inline v1::trace::detail
