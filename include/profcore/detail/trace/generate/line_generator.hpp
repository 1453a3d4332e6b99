#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/generate/context_tree.hpp"
#include "profcore/detail/trace/generate/stretches.hpp"
#include "profcore/detail/trace/source_map.hpp"
#include "profcore/trace/generate_options.hpp"

namespace profcore::inline v1::trace::detail {

/// Attributes counters with contexts to source lines. A line's count is that of its hottest instruction.
template <class = void>
class line_generator {
 public:
  line_generator(code_ref code, const generate_options& options)
      : code_(code), options_(&options), codec_{code.layout().has_flow_sensitive_discriminators}, sites_(code) {}

  /// Asks all that is needed of the code, while another thread makes the contexts.
  result<void> prepare(const counters& counts, executor_ref threads) {
    result<void> asked;
    side_by_side(threads, [&] { asked = ask_code(counts); }, [&] { add_contexts(counts); });
    return asked;
  }

  /// Comes after `prepare`, and leaves the code to other threads.
  result<context_forest<>> generate(const counters& counts) && {
    const run* next_run = runs_.data();
    const std::uint32_t* next_call = call_indices_.data();
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      count_lines(nodes_[i], {next_run, run_counts_[i]});
      next_run += run_counts_[i];
      for (const branch_count& taken : counts.blocks[i].branches)
        count_call(nodes_[i], calls_.begin()[*next_call++].value, taken.count);
    }
    for (std::uint32_t node = tree_.size(); node-- > 0;) {
      if (tree_.has_samples(node)) finish_context(node);
    }
    return std::move(tree_).finish(*options_);
  }

 private:
  struct call {
    std::string_view name = {};  // Empty if the branch is no call.
    source_site site = {};
    std::uint32_t callee = no_index;  // Once it is numbered.
  };

  struct line_share {
    sample::line_location at;
    std::uint32_t iterations;  // For each run of the code.
  };
  /// Those of `lines_` from `first` to before `end`.
  struct stretch_lines {
    std::size_t first = 0, end = 0;
    std::uint64_t instructions = 0;
  };

  struct run {
    stretch_lines lines;
    std::uint64_t count;
  };

  void add_contexts(const counters& counts) {
    std::vector<std::uint32_t> numbers;
    numbers.reserve(counts.names.size());
    for (const std::string& name : counts.names) numbers.push_back(tree_.names.of(name));
    nodes_.reserve(counts.blocks.size());
    for (const counter_block& block : counts.blocks) {
      if (&block != &counts.blocks.back())
        prefetch((&block + 1)->frames.data(), (&block + 1)->frames.size() * sizeof(context_frame));
      const std::uint32_t node = tree_.context(block.frames, [&](std::uint32_t name) { return numbers[name]; });
      if (node != tree_.root) tree_[node].attributes |= block.was_inlined ? sample::attribute::was_inlined : 0;
      nodes_.push_back(node);
    }
  }

  result<void> ask_code(const counters& counts) {
    std::size_t ranges = 0;
    for (const counter_block& block : counts.blocks) ranges += block.ranges.size();
    runs_.reserve(2 * ranges);
    run_counts_.reserve(counts.blocks.size());
    for (const counter_block& block : counts.blocks) {
      const std::size_t earlier = runs_.size();
      for (const range_count& stretch :
           disjoint_stretches(block.frames.empty() ? std::span<range_count>{} : std::span(block.ranges))) {
        if (stretch.count == 0) continue;
        const result<stretch_lines> lines = lines_of(stretch);
        if (!lines) return lines.error();
        runs_.push_back({*lines, stretch.count});
      }
      run_counts_.push_back(runs_.size() - earlier);
      for (const branch_count& taken : block.branches) PROFCORE_DETAIL_TRY(add_call(taken));
    }
    return {};
  }

  /// Contexts come with the counters, so it only matters whether there is a scope.
  result<source_site> site_at(std::uint64_t address) {
    return sites_.read(address, [](const source_site&, std::string_view) { return 0U; });
  }

  /// The same code runs in many contexts, so its instructions are visited once.
  result<stretch_lines> lines_of(const range_count& stretch) {
    if (const stretch_lines* const known = stretches_.find({stretch.first, stretch.last})) return *known;
    stretch_lines found{lines_.size()};
    PROFCORE_DETAIL_TRY(
        for_each_instruction(code_, stretch.first, stretch.last, [&](const instruction& each) -> result<void> {
          const result<source_site> site = site_at(each.address);
          if (!site) return site.error();
          if (site->scope == no_index) return {};
          if (found.instructions++ == 0 || lines_.back().at != codec_.location(*site))
            lines_.push_back({codec_.location(*site), 0});
          lines_.back().iterations = std::max(lines_.back().iterations, codec_.duplication(*site));
          return {};
        }));
    found.end = lines_.size();
    return stretches_[{stretch.first, stretch.last}] = found;
  }

  result<void> add_call(const branch_count& taken) {
    const std::uint32_t known = calls_.index_of({taken.from, taken.to});
    call_indices_.push_back(known != no_index ? known : static_cast<std::uint32_t>(calls_.size()));
    if (known != no_index) return {};
    const result<function_range> callee = function_entered_at(code_, taken.to);
    if (!callee) return callee.error();
    const result<source_site> site =
        callee->name.empty() || taken.from == external_address ? source_site{} : site_at(taken.from);
    if (!site) return site.error();
    calls_[{taken.from, taken.to}] = {callee->name, *site};
    return {};
  }

  void count_lines(std::uint32_t node, std::span<const run> runs) {
    for (const auto& [lines, times] : runs) {
      sample::function& samples = tree_[node];
      if (samples.body.empty()) samples.body.reserve(lines.end - lines.first);
      for (const line_share& each : std::span(lines_).subspan(lines.first, lines.end - lines.first)) {
        std::uint64_t& count = samples.line_at(each.at).count;
        count = std::max(count, saturating_multiply(times, each.iterations));
      }
      add_weighted(samples.total, times, lines.instructions);
    }
  }

  void count_call(std::uint32_t node, call& made, std::uint64_t count) {
    if (made.name.empty()) return;
    if (made.callee == no_index) made.callee = tree_.names.of_canonical(made.name);
    if (node != tree_.root && made.site.scope != no_index)
      increase(tree_[node].line_at(codec_.location(made.site)).calls_to(tree_.name(made.callee)), count);
    // Clang's discriminator stays packed, as in llvm-profgen.
    const std::uint32_t discriminator =
        made.site.gcc_release != 0 ? codec_.base(made.site) : made.site.discriminator;
    increase(tree_[tree_.callee(node, {made.site.line_offset, discriminator}, made.callee)].head, count);
  }

  /// Where no call into a context was seen, as for an inlinee, its first line stands in. Callees come first.
  void finish_context(std::uint32_t node) {
    sample::function& samples = tree_[node];
    if (samples.head == 0 && tree_.caller(node) != tree_.root) {
      const std::uint64_t estimate = sample::estimate_entry_count(samples);
      const std::uint64_t calls = estimate == 0 && samples.body.empty() ? 1 : estimate;
      sample::function& caller = tree_[tree_.caller(node)];
      sample::body_line& line = caller.line_at(tree_.site(node));
      for (std::uint64_t* total : {&line.calls_to(samples.name), &line.count, &caller.total})
        increase(*total, calls);
    }
    if (options_->totals_from_lines) total_from_lines(samples);
    raise_to_calls(samples);
  }

  code_ref code_;
  const generate_options* options_;
  discriminator_codec codec_;
  context_tree<> tree_;
  std::vector<std::uint32_t> nodes_;  // Of each block.
  // What the code said:
  alignas(64) site_reader<> sites_;
  table<word_pair, call> calls_;
  table<word_pair, stretch_lines> stretches_;
  std::vector<line_share> lines_;
  std::vector<run> runs_;                    // Of one block after another.
  std::vector<std::size_t> run_counts_;      // Of each block.
  std::vector<std::uint32_t> call_indices_;  // In `calls_`, of every branch.
};

}  // namespace profcore::inline v1::trace::detail
