// The public names that profcore::coverage gained after 1.0. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

#include "api/coverage.hpp"

namespace api::coverage {

inline void give_account(profcore::byte_span bytes) {
  account inputs{.binaries = {binary_report{
                     .path = "", .build_id = "", .fate = binary_fate::ran, .linked_by = "", .cause = ""}},
                 .profiles = {profile_report{.path = "", .fate = profile_fate::used, .binaries = {0}}},
                 .functions = {function_report{
                     .name = "", .binary = "", .path = "", .lines = {}, .fate = function_fate::mismatched}},
                 .sources = {source_report{.path = "", .fate = source_fate::missing, .line = 1}}};
  const auto all =
      load({.binaries = {{.bytes = bytes}}, .profiles_in_memory = {profile_bytes{.name = "", .bytes = bytes}}},
           {.library_directories = {""},
            .keep_mismatched = true,
            .on_open = [](const std::string&) {},
            .report = &inputs,
            .needs_names = false});
  use(to_json(all->account()), check(*all, {}, {}, profcore::inline_executor()).at(0).doubt,
      save_sources(*all, "", {.exports = {.max_expansion_bytes = 1}}, profcore::inline_executor()));
  use(binary_fate::never_ran, binary_fate::earlier_build, binary_fate::compiler_probe, binary_fate::no_mapping,
      binary_fate::unreadable, binary_fate::not_found, profile_fate::empty, profile_fate::fits_no_binary,
      function_fate::too_few_counters, function_fate::ambiguous, function_fate::pooled, function_fate::unnamed,
      function_fate::second_body, function_fate::lost_namesake, function_fate::negative_counts,
      function_fate::broken_decisions, source_fate::changed, source_fate::not_built, source_fate::unmapped_code,
      profile_fate::mixed_builds);
}

inline void measure_gcc() {
  const auto all = load({.notes = {""}, .data = {""}, .tracefiles = {""}}, {.keep_exception_branches = true});
  use(all->account().profiles.at(0).cause, binary_fate::counts_lost, profile_fate::stale, profile_fate::damaged,
      profile_fate::no_notes, condition{.has_decided_true = true, .has_decided_false = true},
      profcore::file_format::gcov_notes, profcore::file_format::gcov_data);
}

inline void stand_in_for_gcov() {
  const std::string inputs[] = {"a.gcda"};
  const gcov_options options{.format = gcov_format::text,
                             .as_llvm = true,
                             .llvm_release = 14,
                             .all_blocks = true,
                             .branches = true,
                             .branch_counts = true,
                             .unconditional_branches = true,
                             .conditions = true,
                             .function_summaries = true,
                             .block_numbers = true,
                             .short_numbers = true,
                             .demangled_names = true,
                             .colors = true,
                             .hotness_colors = true,
                             .progress = true,
                             .summary_only = true,
                             .prints_files = true,
                             .long_names = true,
                             .preserve_paths = true,
                             .hash_names = true,
                             .relative_only = true,
                             .source_prefix = "",
                             .object_path = "",
                             .notes_path = "",
                             .data_path = "",
                             .keeps_function = [](std::string_view) { return true; },
                             .demangle = profcore::runtime_demangle,
                             .on_warning = {},
                             .limits = {}};
  const gcov_receiver receive = [](const gcov_output& output) {
    use(output.what, output.name, output.content);
    return profcore::result<void>();
  };
  use(run_gcov(inputs, options, receive), gcov_format::json, gcov_format::intermediate,
      gcov_format::json_or_short_numbers, gcov_output::kind::printed, gcov_output::kind::file,
      gcov_output::kind::obsolete);
}

inline void merge_gcda_trees() {
  const profcore::merge_input trees[] = {{"a"}, {"b", 2}};
  use(merge_gcda(trees, ""), merge_gcda(trees, "", {}, profcore::inline_executor()),
      profcore::pass_reason::not_gcda);
}

inline void run_tests(const results& all) {
  test_run run = *test_run::create("");
  const environment_variable setting = run.environment().at(0);
  use(setting.name, setting.value, run.collect(), run.finish(), environment_of_test("", ""), is_test_run(""),
      tests_of({}, all.account()), all.shown_path(""), inputs{.left_out = {}},
      load_options{.root = find_project_root({}), .include = {""}, .exclude = {""}, .only_own_sources = true},
      table_options{.order = row_order::missed}, row_order::cover, row_order::path, output_format::overview,
      output_format::sonarqube, output_format::annotations, binary_fate::unused_build, profile_fate::never_written,
      profile_fate::temporary_program, source_fate::outside_project, source_fate::fetched, source_fate::generated,
      profcore::remedy::coverage_root);
}

inline void build_by_hand() {
  const branch ways{.more_arms = {1}};
  const file files[] = {{.branches = {ways}, .compiled = nullptr}};
  use(from_files(files, {}), ways.arms(), ways.count(2), ways.is_folded(2), demangle_function(""));
}

}  // namespace api::coverage
