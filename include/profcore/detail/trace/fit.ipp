#pragma once

#include <cstdint>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/trace/count/misfits.hpp"

namespace profcore::inline v1::trace::detail {

PROFCORE_DEFINITION result<void> check_counters_fit(const counters& counts, code_ref code,
                                                    const fit_options& options, const warning_handler& on_warning) {
  misfit_tally<> tally(options, code.layout(), code.layout().kernel_stext != 0, "branches and ranges");
  table<word_pair, misfit> known[2];  // Contexts repeat them.
  const auto add = [&](bool is_range, std::uint64_t first, std::uint64_t second, std::uint64_t count) {
    const auto [cause, is_new] = known[is_range ? 1 : 0].insert({first, second});
    if (is_new) {
      const instruction *const a = code.instruction_at(first), *const b = code.instruction_at(second);
      // Counters hold only instructions, so here an address between them is a fault too.
      if ((a == nullptr && first != external_address) || (b == nullptr && second != external_address)) {
        cause = misfit::inside_instruction;
      } else if (a != nullptr && b != nullptr) {
        cause = !is_range                     ? judge_branch(code, *a, *b)
                : falls_through(code, *a, *b) ? misfit::none
                                              : misfit::broken_range;
      }
    }
    tally.add(cause, first, second, count);
  };
  for (const counter_block& block : counts.blocks) {
    for (const range_count& each : block.ranges) add(true, each.first, each.last, each.count);
    for (const branch_count& each : block.branches) add(false, each.from, each.to, each.count);
  }
  tally.add_jump();
  PROFCORE_DETAIL_TRY(tally.verdict());
  tally.warn_if_doubtful(on_warning);
  return {};
}

}  // namespace profcore::inline v1::trace::detail
