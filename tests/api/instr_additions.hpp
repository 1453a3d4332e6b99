#pragma once

#include "api/instr.hpp"

namespace api::instr {

static_assert(profcore::profile_merger<merger> && std::copyable<indexed_reader> && std::copyable<name_table>);

inline void reporting(const profile& data, merger& sum) {
  const record& each = data.records()[0];
  const summary figures = summarize(hottest(data.records(), {.max_functions = 1, .min_count = 1}));
  use(sum.snapshot(), each.max_count(), each.total_count(), hot_threshold(figures), check_text_names(each, {}),
      to_json(data.metadata(), figures, data.records(), name_table(data)),
      executable{.runs_may_lack_build_id = true});
  const overlap_report report = overlap(data, data, overlap_options{.context_sensitive = true, .is_listed = {}});
  use(report.base_only, report.base_only_functions, report.mismatched_list, report.test_only_list,
      report.base_only_list, unmatched_function{.function = &each, .share = 1}, to_json(report));
}

}  // namespace api::instr
