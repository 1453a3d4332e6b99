#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/share_out.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/generate/inline_tree.hpp"
#include "profcore/detail/trace/generate/stretches.hpp"
#include "profcore/detail/trace/source_map.hpp"
#include "profcore/trace/generate_options.hpp"

namespace profcore::inline v1::trace::detail {

/// Attributes counters without contexts to source lines. A line's count is that of its hottest instruction.
/// The code is cut into parts that stay in the cache, and threads share nothing while they count one each.
template <class = void>
class flat_line_generator {
 public:
  flat_line_generator(code_ref code, const generate_options& options) : code_(code), options_(&options) {}

  result<std::vector<sample::function>> generate(const counter_block& counts, executor_ref threads) && {
    if (code_.stock() != nullptr)
      PROFCORE_DETAIL_TRY(dwarf_sites::survey(*code_.stock(), counts.ranges, threads, false));
    const auto ranges = with_zero_fill(code_, counts.ranges, options_->fill_zero_for_all_functions);
    if (!ranges) return ranges.error();
    const std::vector<range_count> stretches = disjoint_stretches(*ranges);
    for (const branch_count& taken : counts.branches) PROFCORE_DETAIL_TRY(add_call(taken));
    divide(stretches);
    PROFCORE_DETAIL_TRY(hire(std::min(threads.concurrency(), dwarf_sites::most_threads)));
    share_out(threads, workers_.size(), parts_.size(),
              [&](std::size_t lane, std::size_t i) { work(workers_[lane], parts_[i]); });
    for (const part& each : parts_) {
      if (!each.outcome) return each.outcome.error();
    }
    inline_tree<> heads;
    for (const auto& [address, entry] : entries_) {
      if (!entry.function.empty()) heads.nodes[heads.add(no_index, {}, entry.function)].head = entry.calls;
    }
    inline_builder<> all(counted_by::lines);
    for (worker& each : workers_) all.add(std::move(each.builder));
    all.add(heads);
    return std::move(all).finish(options_->totals_from_lines);
  }

 private:
  static constexpr std::uint64_t part_bytes = 16 << 10;
  static constexpr std::size_t parts_a_worker = 4;

  struct entry_point {
    std::string_view function;  // Empty if the address is none.
    std::uint64_t calls = 0;
  };
  struct call {
    std::uint64_t from, count;
    std::string_view callee;
  };
  struct part {
    std::span<const range_count> stretches;
    std::span<const call> calls;
    result<void> outcome = {};
  };
  struct alignas(64) worker {
    site_reader<> sites;
    inline_tree<> tree = {};
    inline_builder<> builder{counted_by::lines};
  };

  result<void> add_call(const branch_count& taken) {
    const auto [entry, is_new] = entries_.insert(taken.to);
    if (is_new) {
      const result<function_range> found = function_entered_at(code_, taken.to);
      if (!found) return found.error();
      entry.function = found->name;
    }
    increase(entry.calls, taken.count);
    if (!entry.function.empty() && taken.from != external_address)
      calls_.push_back({taken.from, taken.count, entry.function});
    return {};
  }

  /// A part ends at a gap, so that few functions are cut.
  void divide(std::span<const range_count> stretches) {
    std::span<const call> calls = calls_;
    std::size_t first = 0;
    std::uint64_t bytes = 0;
    for (std::size_t next = 1; next < stretches.size(); ++next) {
      const range_count& last = stretches[next - 1];
      bytes += last.last - last.first + 1;
      if (bytes < part_bytes || stretches[next].first == last.last + 1) continue;
      std::size_t made = 0;
      while (made < calls.size() && calls[made].from <= last.last) ++made;
      parts_.push_back({stretches.subspan(first, next - first), calls.first(made)});
      calls = calls.subspan(made);
      first = next;
      bytes = 0;
    }
    parts_.push_back({stretches.subspan(first), calls});
  }

  /// Only the stock symbolizer can serve several threads.
  result<void> hire(std::size_t jobs) {
    if (code_.stock() == nullptr) return workers_.push_back({site_reader<>(code_)}), result<void>{};
    const std::size_t wanted = std::min(parts_.size() / parts_a_worker, jobs);
    while (workers_.empty() || workers_.size() < wanted) {
      result<dwarf_sites> sites = dwarf_sites::detached(*code_.stock());
      if (!sites) return sites.error();
      workers_.push_back({site_reader<>(code_, *std::move(sites))});
    }
    return {};
  }

  void work(worker& self, part& piece) {
    piece.outcome = count(piece, self.sites, self.tree);
    if (piece.outcome) self.builder.add(self.tree);
    self.tree.clear();
    self.sites.forget();
  }

  result<void> count(const part& piece, site_reader<>& sites, inline_tree<>& tree) const {
    const auto add_scope = [&](const source_site& site, std::string_view function) {
      return tree.add(site.scope, codec_.location_of_copy(site), function);
    };
    for (const range_count& stretch : piece.stretches) {
      PROFCORE_DETAIL_TRY(
          for_each_instruction(code_, stretch.first, stretch.last, [&](const instruction& each) -> result<void> {
            const result<source_site> site = sites.read(each.address, add_scope);
            if (!site) return site.error();
            if (site->scope == no_index) return {};
            tree.count(site->scope, codec_.location_of_copy(*site), codec_.iterations(*site, stretch.count));
            add_weighted(tree.nodes[site->scope].total, stretch.count, each.size);
            return {};
          }));
    }
    for (const call& made : piece.calls) {
      const result<source_site> site = sites.read(made.from, add_scope);
      if (!site) return site.error();
      if (site->scope != no_index) tree.count(site->scope, codec_.location_of_copy(*site), made.count, made.callee);
    }
    return {};
  }

  code_ref code_;
  const generate_options* options_;
  discriminator_codec codec_{code_.layout().has_flow_sensitive_discriminators};
  table<std::uint64_t, entry_point> entries_;
  std::vector<call> calls_;
  std::vector<part> parts_;
  std::vector<worker> workers_;
};

}  // namespace profcore::inline v1::trace::detail
