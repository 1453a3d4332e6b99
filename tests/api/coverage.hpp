// Every public name of <profcore/coverage.hpp>. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::coverage {
using namespace profcore::coverage;

template <class... Used>
void use(const Used&...) {}

inline profcore::result<results> measure(std::span<const std::string> operands) {
  const patch changes{
      .files = {changed_file{
          .path = "", .old_path = "", .added = {1}, .removed = {1}, .sample_line = 1, .sample_text = ""}}};
  const inputs from{.binaries = {binary_input{.path = "", .architecture = "", .is_optional = true}},
                    .profiles = {""},
                    .sources = {""}};
  const load_options options{.limits = {},
                             .on_warning = {},
                             .on_progress = [](std::size_t, std::size_t) {},
                             .combine = combine_mode::united,
                             .compilation_directory = "",
                             .prefix_map = {path_prefix{.from = "", .to = ""}},
                             .source_locations = {},
                             .keep_file = [](std::string_view) { return true; },
                             .obey_markers = true,
                             .patch = &changes};
  const source_line lines[] = {{.path = "", .line = 1}};
  use(combine_mode::llvm, find_inputs(operands, {}), parse_patch("", ""), load_patch("", {}),
      profiles_reaching(from, lines, options, profcore::inline_executor()));
  return load(from, options, profcore::inline_executor());
}

inline void look(const results& all) {
  const file one = all.file(0);
  summary sum = all.totals();
  sum += one.summary;
  figure part{.total = 1, .covered = 1};
  part.count(true);
  part += sum.lines;
  use(all.paths(), all.function_names(), scan(all, [](const file&) {}), one.path, one.patched, missed_lines(one),
      sum.functions, sum.instantiations, sum.regions, sum.branches, sum.mcdc, part.missed(), part.percent(),
      sum == summary{}, source_range{.begin = position{.line = 1, .column = 1}, .end = {}} < source_range{},
      line_range{.first = 1, .last = 1});
  const line& counted = one.lines[0];
  const segment& text = one.segments[0];
  const function& whole = one.functions[0];
  const instantiation& made = whole.instantiations[0];
  const region& code = one.regions[0];
  use(counted.number, counted.count, text.start, text.count, text.has_count, text.is_entry, text.is_gap, whole.name,
      whole.range, whole.count, made.name, made.count, code.line, code.path, code.range, code.count);
  const branch& arms = one.branches[0];
  const decision& choice = one.decisions[0];
  const condition& operand = choice.conditions[0];
  const test_vector& way = choice.vectors[0];
  use(arms.line, arms.path, arms.range, arms.true_count, arms.false_count, arms.is_true_folded,
      arms.is_false_folded, arms.is_in_decision, choice.line, choice.path, choice.range, operand.path,
      operand.range, operand.is_folded, operand.false_vector, operand.true_vector, operand.is_covered(), way.values,
      way.result);
}

inline void gate_and_write(const results& all, profcore::memory_sink& out) {
  const threshold least[] = {{.metric = metric::lines, .percent = 1, .is_for_each_file = true},
                             *parse_threshold("", true)};
  const std::vector<shortfall> failures = check(all, least, {});
  use(metric::functions, metric::regions, metric::branches, to_string(metric::mcdc), to_string(failures[0]),
      failures[0].threshold, failures[0].path, failures[0].found, failures[0].needed);
  const comparison changes = *compare(all, baseline{.files = {baseline_file{.path = "", .lines = {}}}}, {});
  const file_change& change = changes.files[0];
  use(parse_baseline("", ""), load_baseline("", {}), changes.before, changes.after, changes.gained, changes.lost,
      change.path, change.before, change.after, change.gained, change.lost, change.gained_lines, change.lost_lines);
  const write_options options{
      .format = output_format::lcov,
      .exports = export_options{.summary_only = true,
                                .skip_functions = true,
                                .skip_expansions = true,
                                .skip_branches = true,
                                .unify_instantiations = true},
      .columns =
          table_options{
              .regions = true, .instantiations = true, .branches = true, .mcdc = true, .missed_lines = true},
      .source = source_options{.line_counts = true,
                               .region_counts = true,
                               .expansions = true,
                               .instantiations = true,
                               .branches = branch_style::none,
                               .mcdc = true,
                               .binary_counts = true,
                               .keep_function = [](std::string_view, const summary&) { return true; }},
      .colors = true,
      .demangle = [](std::string_view name) { return std::string(name); },
      .title = "",
      .tab_size = 1,
      .source_root = "",
      .changes = &changes,
      .shortfalls = failures,
      .on_warning = {}};
  use(write(all, out, options, profcore::inline_executor()), save(all, "", options, profcore::inline_executor()),
      save_html(all, "", options, profcore::inline_executor()), save_sources(all, "", options), branch_style::count,
      branch_style::percent, output_format::llvm_json, output_format::cobertura, output_format::table,
      output_format::function_table, output_format::missed, output_format::markdown, output_format::report_json,
      output_format::source, output_format::html);
}

}  // namespace api::coverage
