// The public names that profcore::trace gained after 1.0. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::trace_additions {

namespace trace = profcore::trace;

inline bool counting(trace::elf_symbolizer& code, profcore::memory_stream in) {
  const trace::progress_handler progress = [](std::uint64_t, std::uint64_t) {};
  const trace::fit_options fit{.max_impossible_percent = 50, .list_places = true};
  trace::aggregator sum(code, {.scan = {.event = "cycles", .ignore_branches = true},
                               .accept_branchless = true,
                               .fit = fit,
                               .on_mapping = [](const trace::mapping&) {}});
  const trace::trace_info info = *trace::scan_file<std::uint32_t>(
      "t", [](const trace::branch_sample<std::uint32_t>& each) { static_cast<void>(each.leaf_file); }, {},
      progress);
  trace::counters counts = *sum.finish();
  counts.vtable_loads = *trace::read_vtable_loads(in, code, 1, {});
  return info.event == counts.event && info.has_copied_stacks && counts.is_branchless() &&
         code.layout().target_name.empty() &&
         counts.vtable_loads[0] == trace::vtable_load{.address = 1, .vtable = "_ZTV1a", .count = 1} &&
         trace::check_fit(counts, code, fit, {}) && trace::write_fdata(counts, code, profcore::memory_sink()) &&
         trace::save_fdata(counts, code, "o", {}) && trace::save(counts, "o", {.on_warning = {}});
}

inline bool preinlining(profcore::sample::profile& samples, trace::elf_symbolizer& code) {
  const trace::preinline_options options{.use_code_size = true,
                                         .replay = false,
                                         .cold_threshold = 0,
                                         .hot_threshold = 1,
                                         .inlined_multiplier = 1,
                                         .growth_limit = 1,
                                         .min_limit = 1,
                                         .max_limit = 1,
                                         .merge_cold_contexts = false};
  return static_cast<bool>(trace::refine(samples, code, {.preinline = options}));
}

inline bool one_format(profcore::memory_stream in) {
  const auto take = [](const trace::branch_sample<>&) {};
  return trace::scan_as_script(in, take, {}) && trace::scan_as_perf_data(in, take, {});
}

inline bool for_gcc(trace::elf_symbolizer& code) {
  return trace::symbolizer_options{.name_files = true}.name_files && code.newest_gcc_release() &&
         trace::source_frame{.gcc_release = 16, .line = 7, .column = 3}.gcc_release != 0;
}

inline bool several_binaries(std::vector<trace::aggregator<trace::elf_symbolizer>>& sums) {
  return trace::aggregator<trace::elf_symbolizer>::add_file_to_each(sums, "t")->has_build_ids;
}

inline bool has_returns(const trace::counters& counts) { return !counts.entered_ranges.empty(); }

inline bool on_threads(trace::aggregator<trace::elf_symbolizer>& sum, const profcore::sample::profile& samples) {
  return sum.finish(profcore::thread_executor(2)) &&
         trace::density(samples, 990000, profcore::thread_executor(2)) > 0;
}

}  // namespace api::trace_additions
