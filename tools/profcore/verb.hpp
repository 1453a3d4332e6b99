#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"

namespace cli {

/// `profcore NAME ...`. Its help fits a screen: 24 lines of flags at most, each within 100 columns.
struct verb {
  std::string name;
  std::string_view operands;
  std::string_view summary;
  std::string_view example;
  std::vector<flag_list> flags;
  /// Returns on success, and ends through `cli::fail` otherwise.
  void (*run)(const arguments&);
  /// It picks its inputs from what the operands lead to, and shows only those to the overwrite guard.
  bool picks_inputs = false;
  /// In place of `run`, for a verb whose command line follows the rules of another program.
  void (*run_on_words)(const std::string& invocation, std::span<const std::string> words) = nullptr;
  /// Adds flags from elsewhere than the command line, before any is used.
  void (*complete)(arguments& args, std::span<const flag_list> flags) = nullptr;
};

verb merge_verb();
verb show_verb();
verb overlap_verb();
verb order_verb();
verb gen_verb();
verb stale_verb();
verb retarget_verb();
verb describe_verb();
/// The verbs that follow `cov`, and those of the command when it is called `llvm-cov`.
std::vector<verb> coverage_verbs();
verb gcov_verb();
/// Whether the command is that verb when it is called so: `gcov`, `gcov-15` or `aarch64-linux-gnu-gcov-15`.
bool is_gcov_name(std::string_view name);
/// `cov bazel`, and what the command does when it is called `lcov_merger`.
verb bazel_verb();
verb top_verb();
verb diff_verb();
verb export_verb();
verb html_verb();
verb completion_verb();
verb manual_verb();
/// What the command does when it is called `merge-fdata`.
verb merge_fdata_verb();

std::string help_text(const verb& chosen, const std::string& invocation, bool with_hidden);

/// The one table behind `--help`, the manual page and the completions. A name may be two words: `cov report`.
std::vector<verb> all_verbs();

}  // namespace cli
