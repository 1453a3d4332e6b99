#pragma once

// Writing coverage for programs and for people.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "profcore/coverage/checks.hpp"
#include "profcore/coverage/results.hpp"
#include "profcore/io/sink.hpp"

namespace profcore::inline v1::coverage {

/// What `write` and `save` can give.
enum class output_format : std::uint8_t {
  lcov,            ///< The tracefile that genhtml, Codecov and editors read.
  llvm_json,       ///< That of `llvm-cov export`.
  cobertura,       ///< The XML that GitLab and Jenkins read.
  table,           ///< A row for each file, as `llvm-cov report`.
  function_table,  ///< A row for each instantiation, as `llvm-cov report -show-functions`.
  missed,          ///< `FILE:LINE` or `FILE:FIRST-LAST` for each stretch of lines that never ran.
  markdown,        ///< A table for a pull request.
  report_json,     ///< Every figure, missed line, shortfall and change.
  source,          ///< The sources with counts, as `llvm-cov show`.
  html,            ///< The same as one page that needs no other file. `save_html` suits large projects.
  overview,        ///< A row for each file within 100 columns, the worst first.
  sonarqube,       ///< SonarQube's generic coverage report.
  annotations,     ///< A workflow command of GitHub Actions for each stretch of lines that never ran.
};

/// What the formats for programs leave out.
struct export_options {
  bool summary_only = false;
  bool skip_functions = false;
  /// In JSON each use of a macro repeats its whole function, so they are most of it.
  bool skip_expansions = false;
  bool skip_branches = false;  ///< In lcov and the two XML formats.
  /// With `combine_mode::llvm`, whether lcov sums a branch over instantiations.
  bool unify_instantiations = true;
  /// JSON whose uses of macros would take more than this is `errc::limit_exceeded`, before anything is written.
  std::uint64_t max_expansion_bytes = std::uint64_t{4} << 30;
};

/// Which files come first in `output_format::overview`.
enum class row_order : std::uint8_t {
  missed,  ///< Those with the most missed lines.
  cover,   ///< Those with the least share of covered lines.
  path,
};

/// The columns of tables.
struct table_options {
  bool regions = true;
  bool instantiations = false;
  bool branches = true;
  bool mcdc = false;
  bool missed_lines = false;  ///< In Markdown.
  row_order order = row_order::missed;
};

/// How `output_format::source` shows a branch.
enum class branch_style : std::uint8_t { none, count, percent };

/// What `output_format::source` shows.
struct source_options {
  bool line_counts = true;
  bool region_counts = false;
  bool expansions = false;
  bool instantiations = true;
  branch_style branches = branch_style::none;
  bool mcdc = false;
  bool binary_counts = false;  ///< 1 in place of any larger count, as for a profile of one-byte counters.
  /// If set, the instantiations that it accepts are shown, in place of whole files. Threads call it at once.
  std::function<bool(std::string_view name, const summary& figures)> keep_function = {};
};

/// The format, and what it shows. A format passes over the members that don't concern it.
struct write_options {
  output_format format = output_format::lcov;
  export_options exports = {};
  table_options columns = {};
  source_options source = {};
  /// For a terminal, in tables and sources. Control bytes in the text are then escaped.
  bool colors = false;
  /// Gives the readable form of a name, or nothing. Exports keep the linker's names. Threads call it at once.
  std::function<std::string(std::string_view name)> demangle = {};
  std::string title = {};  ///< Of pages.
  unsigned tab_size = 4;   ///< In pages.
  /// The paths of Cobertura, SonarQube and annotations are relative to this directory, if they lie in it. The
  /// default is `load_options::root`, or else the current one.
  std::string source_root = {};
  /// Shown by `table`, `overview`, `markdown`, `report_json` and pages.
  const comparison* changes = nullptr;
  /// Shown by `markdown`, `report_json` and pages.
  std::span<const shortfall> shortfalls = {};
  warning_handler on_warning = {};
};

namespace detail {
PROFCORE_API result<void> write_results(const results& all, sink_ref out, const write_options& options,
                                        executor_ref threads);
PROFCORE_API result<void> save_results(const results& all, const std::string& path, const write_options& options,
                                       executor_ref threads);
PROFCORE_API result<void> save_pages(const results& all, const std::string& directory, const write_options& options,
                                     executor_ref threads);
PROFCORE_API result<void> save_annotated(const results& all, const std::string& directory,
                                         const write_options& options, executor_ref threads);
}  // namespace detail

/// Writes a few files' worth at a time. The executor shares out the files, and changes no byte. Errors are those of
/// the sink. The formats that show sources warn once of those that can't be read, and fail with `errc::not_found`
/// if none can.
template <sink Sink, executor Executor = inline_executor>
result<void> write(const results& all, Sink&& out, const write_options& options = {}, Executor&& threads = {}) {
  return detail::write_results(all, out, options, threads);
}

/// Replaces the file at `path` whole, or fails as `write` and `file_sink` do and leaves it.
template <executor Executor = inline_executor>
result<void> save(const results& all, const std::string& path, const write_options& options = {},
                  Executor&& threads = {}) {
  return detail::save_results(all, path, options, threads);
}

/// Writes `index.html` and a page for each file into `directory`, which is made if need be. They open from disk,
/// with no network. `options.format` is not used.
///
/// The directory must be new, empty, or hold an earlier report, whose pages are replaced or removed. Any other is
/// `errc::invalid_argument`, and so is a link or a user's file in the place of a page. Nothing is touched then.
/// Other errors are those of `save`.
template <executor Executor = inline_executor>
result<void> save_html(const results& all, const std::string& directory, const write_options& options = {},
                       Executor&& threads = {}) {
  return detail::save_pages(all, directory, options, threads);
}

/// The same in text, as `llvm-cov show -output-dir`: the table as `index.txt`, and each source under `coverage/`.
template <executor Executor = inline_executor>
result<void> save_sources(const results& all, const std::string& directory, const write_options& options = {},
                          Executor&& threads = {}) {
  return detail::save_annotated(all, directory, options, threads);
}

}  // namespace profcore::inline v1::coverage
