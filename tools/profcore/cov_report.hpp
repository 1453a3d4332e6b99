#pragma once

#include <string>
#include <vector>

#include "cov_inputs.hpp"

namespace cli {

inline constexpr flag gate_flags[] = {
    {flag::text, "fail-under", "METRIC=N", "fail below N% of lines, functions, regions, branches or mcdc"},
    {flag::text, "fail-under-file", "METRIC=N", "the same for each file"},
};

inline constexpr flag baseline_flag = {flag::input, "baseline", "FILE",
                                       "show gains and losses against an earlier lcov export"};
inline constexpr flag allow_lost_data_flag = {
    flag::toggle, "allow-loss", "", "succeed although data files are stale, damaged or without notes", true};

/// Those of `cov report` and `cov run`.
inline constexpr flag report_flags[] = {
    {flag::output, "output|o", "FILE", "where to write the table (default: standard output)", true},
    {flag::choice, "format", "text|wide|markdown", "wide is llvm-cov's table; Markdown suits a pull request"},
    {flag::choice, "sort", "missed|cover|path", "which files come first in the table", true},
    {flag::toggle, "json", "", "every figure, missed line, failure and change"},
    {flag::toggle, "missed", "", "list the lines that never ran, as FILE:LINE"},
    {flag::toggle, "show-functions", "", "a row for each function", true},
    {flag::toggle, "show-mcdc-summary", "", "add columns for MC/DC", true},
    {flag::output, "html", "DIR", "also write pages"},
    {flag::output, "lcov", "FILE", "also write this; or --cobertura, --sonarqube, --markdown"},
    {flag::output, "cobertura", "FILE", "also write the XML that GitLab and Jenkins read", true},
    {flag::output, "sonarqube", "FILE", "also write SonarQube's generic XML", true},
    {flag::output, "markdown", "FILE", "also write a table for a pull request", true},
    {flag::output, "annotations", "FILE", "also write missed lines for GitHub; - is standard output"},
    {flag::text, "project-title", "TEXT"},
    {flag::number, "tab-size", "N"},
    baseline_flag,
    allow_lost_data_flag,
};

/// llvm-cov takes these with every verb.
inline constexpr flag llvm_flags[] = {
    {flag::toggle, "use-color"},
    {flag::text, "Xdemangler", "WORD"},
    {flag::toggle, "no-demangle"},
    {flag::toggle, "summary-only"},
    {flag::toggle, "show-region-summary"},
    {flag::toggle, "show-branch-summary"},
    {flag::toggle, "show-instantiation-summary"},
    {flag::toggle, "show-mcdc-summary"},
    {flag::text, "name", "TEXT"},
    {flag::text, "name-regex", "REGEX"},
    {flag::input, "name-allowlist", "FILE"},
    {flag::real, "region-coverage-lt", "N"},
    {flag::real, "region-coverage-gt", "N"},
    {flag::real, "line-coverage-lt", "N"},
    {flag::real, "line-coverage-gt", "N"},
};

struct coverage_output {
  coverage::write_options options;
  std::string path;
  bool is_directory = false;
};

/// What `report_flags` ask for.
std::vector<coverage_output> outputs_of_report(const arguments& args);

/// Outputs and thresholds. Their flags are checked at once, since the tests may take long.
class coverage_report {
 public:
  coverage_report(const arguments& args, std::vector<coverage_output> outputs);

  coverage::results measure(coverage_job& job) const;
  /// Writes every output that it can, and then applies the thresholds.
  void publish(const coverage::results& all, coverage::combine_mode mode) const;
  /// Whether a program is meant to read standard output.
  bool needs_standard_output() const;

 private:
  void write(const coverage::results& all, coverage::combine_mode mode, coverage_output output) const;

  const arguments& args_;
  std::vector<coverage_output> outputs_;
  std::vector<coverage::threshold> thresholds_;
  coverage::baseline before_;
};

}  // namespace cli
