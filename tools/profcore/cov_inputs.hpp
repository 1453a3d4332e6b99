#pragma once

// From the command line of any `cov` verb to the library's inputs and options.

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "console.hpp"
#include "git_changes.hpp"
#include "input_files.hpp"
#include "name_filter.hpp"
#include "overwrite_guard.hpp"
#include "profcore/coverage.hpp"

namespace cli {

namespace coverage = profcore::coverage;

inline constexpr flag coverage_input_flags[] = {
    {flag::text, "include", "GLOB", "report only the files that match; may be repeated"},
    {flag::text, "exclude", "GLOB", "leave out the files that match; may be repeated"},
    {flag::text, "ignore-filename-regex", "REGEX", "the same with a regular expression", true},
    {flag::toggle, "all-sources", "", "after a run, keep dependencies and what is outside the project", true},
    {flag::text, "source-root", "DIR", "the project's root, if that is not found by itself", true},
    {flag::toggle, "no-defaults", "", "don't read the flags in the project's .profcore", true},
    {flag::text, "path-prefix-map", "OLD=NEW", "change paths in every output; may be repeated", true},
    {flag::text, "path-equivalence", "FROM,TO", "read the sources that were in FROM from TO", true},
    {flag::text, "since", "REF", "only the lines that were added since git's merge base with REF"},
    {flag::input, "patch", "FILE", "only the lines that this diff adds; - is standard input"},
    {flag::toggle, "no-markers", "", "don't obey LCOV_EXCL_ and GCOVR_EXCL_ comments", true},
    {flag::choice, "combine", "union|llvm", "how instantiations count: together, or as in llvm-cov"},
    {flag::toggle, "exception-branches", "", "also count the branches that only an exception takes", true},
    {flag::text, "arch", "NAME", "the part of a universal binary to read", true},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},
    {flag::input, "instr-profile", "FILE"},
    {flag::input, "object", "FILE"},
    {flag::output, "report", "FILE", "write what became of every input as JSON"},
    {flag::toggle, "sources"},
    {flag::toggle, "empty-profile"},
    {flag::text, "compilation-dir", "DIR"},
    {flag::toggle, "debuginfod"},
    {flag::refused, "debug-file-directory", "", "name the binaries, or their directory"},
    {flag::refused, "check-binary-ids", "", "a profile that fits no binary is always reported"},
};

/// What a verb is to measure. The options point into it.
class coverage_job {
 public:
  coverage::inputs inputs;
  coverage::load_options options;

  explicit coverage_job(const arguments& args) {
    if (args.enabled("debuginfod")) fail("--debuginfod is not supported: name the binaries");
    options.on_warning = warn;
    options.on_open = will_read;
    options.report = &account_;
    report_path_ = args.text("report");
    if (const char* const path = std::getenv("LD_LIBRARY_PATH")) {
      for (const std::string_view each : split(path, ':'))
        options.library_directories.emplace_back(each.empty() ? "." : each);
    }
    options.on_progress = [](std::size_t done, std::size_t total) { show_progress("profiles read", done, total); };
    const bool as_llvm = args.text("combine", is_own_name() ? "union" : "llvm") == "llvm";
    options.combine = as_llvm ? coverage::combine_mode::llvm : coverage::combine_mode::united;
    options.obey_markers = !args.enabled("no-markers", !is_own_name());
    options.keep_exception_branches = args.enabled("exception-branches");
    if (is_own_name()) options.root = args.text("source-root");
    options.include = args.all("include");
    options.exclude = args.all("exclude");
    options.compilation_directory = args.text("compilation-dir");
    options.prefix_map = prefixes(args, "path-prefix-map", '=');
    options.source_locations = prefixes(args, "path-equivalence", ',');
    std::vector<name_test> ignored;
    for (const std::string& pattern : args.all("ignore-filename-regex")) {
      if (!pattern.empty()) ignored.push_back(name_matches(pattern));
    }
    if (!ignored.empty()) {
      options.keep_file = [ignored](std::string_view path) {
        return std::none_of(ignored.begin(), ignored.end(),
                            [&](const name_test& matches) { return matches(path); });
      };
    }
    if (args.given("since") && args.given("patch")) fail("--since and --patch both say what changed; pass one");
    if (args.given("since")) options.patch = &patch_.emplace(changes_since(args.text("since"), options.root));
    if (args.given("patch")) options.patch = &patch_.emplace(load_patch(args.text("patch")));
  }
  coverage_job(const coverage_job&) = delete;
  coverage_job& operator=(const coverage_job&) = delete;

  /// `more` are operands that the user did not give.
  void find_inputs(const arguments& args, const std::vector<std::string>& more = {}) {
    take_operands(args, more);
    take_architectures(args.all("arch"));
  }

  const coverage::account& account() const { return account_; }

  /// Writes the account, whether or not the library's call succeeded.
  template <class T>
  T conclude(profcore::result<T> outcome) const {
    if (!report_path_.empty()) {
      make_directory_for(report_path_);
      printer out(report_path_);
      out << coverage::to_json(account_);
      out.commit();
    }
    for (const std::string& path : inputs.profiles) {
      if (outcome && inputs.profiles.size() > 1 && path != "-" && !exists(path)) {
        fail({profcore::errc::duplicate,
              "the file was deleted meanwhile; if a rolling merge took it, it could count twice",
              {},
              path});
      }
    }
    return check(std::move(outcome));
  }

 private:
  static coverage::patch load_patch(const std::string& path) {
    profcore::result<coverage::patch> read = coverage::load_patch(path);
    if (read || read.error().code() != profcore::errc::empty) return check(std::move(read));
    throw advised_error{read.error(), "note: --since=REF runs git itself, and passes if nothing has changed"};
  }

  static std::vector<coverage::path_prefix> prefixes(const arguments& args, const std::string& name,
                                                     char separator) {
    const std::string demand = "--" + name + " takes two directories with '" + separator + "' between them, not '";
    std::vector<coverage::path_prefix> rules;
    for (const std::string& value : args.all(name)) {
      const std::size_t at = value.find(separator);
      if (at == std::string::npos || (at == 0 && separator == '=')) fail(demand + value + "'");
      rules.push_back({value.substr(0, at), value.substr(at + 1)});
    }
    return rules;
  }

  void take_operands(const arguments& args, const std::vector<std::string>& more) {
    // A source may be named as the binary has it, and then need not exist here.
    const bool has_moved = args.given("path-equivalence") || args.given("path-prefix-map");
    std::vector<std::string> files, sources;
    for (const std::string& operand : args.operands()) {
      const bool is_first = &operand == args.operands().data() && !args.given("object");
      // For llvm-cov a directory holds sources, even if a build lies in it.
      const bool is_source = !is_first && (exists(operand) ? !is_own_name() && exists(operand + "/.") : has_moved);
      const bool follows_flag =
          static_cast<std::size_t>(&operand - args.operands().data()) >= args.operands_before("sources");
      (is_source || (follows_flag && exists(operand + "/.")) ? sources : files).push_back(operand);
    }
    if (is_own_name()) {
      for (const char* name : {"object", "instr-profile"}) {
        for (const std::string& path : args.all(name)) files.push_back(path);
      }
    }
    files.insert(files.end(), more.begin(), more.end());
    const bool has_run = std::any_of(files.begin(), files.end(), coverage::is_test_run);
    options.only_own_sources = !args.enabled("all-sources", !has_run || !is_own_name());
    inputs = check(coverage::find_inputs(files, read_options()));
    // A directory of tracefiles may hold the job's own output, or its baseline.
    std::erase_if(inputs.tracefiles, [&](const std::string& path) {
      return (is_job_output(path) || is_same_file(path, args.text("baseline"))) &&
             std::find(files.begin(), files.end(), path) == files.end();
    });
    inputs.sources.insert(inputs.sources.end(), sources.begin(), sources.end());
    if (!is_own_name()) {
      for (const std::string& path : args.all("object")) inputs.binaries.push_back({path});
      for (const std::string& path : args.all("instr-profile")) inputs.profiles.push_back(path);
      for (coverage::binary_input& each : inputs.binaries) each.is_optional = true;
    }
    for (const coverage::binary_input& each : inputs.binaries) will_read(each.path);
    for (const auto* paths : {&inputs.profiles, &inputs.notes, &inputs.data, &inputs.tracefiles, &inputs.sources})
      std::for_each(paths->begin(), paths->end(), will_read);
    if (has_run || !inputs.notes.empty() || !inputs.data.empty() || !inputs.tracefiles.empty()) return;
    if (inputs.binaries.empty() && !inputs.sources.empty())
      fail(
          "no operand is a binary, notes or a tracefile; name the programs that ran, and not a script that starts "
          "them");
    if (inputs.profiles.empty() && !inputs.binaries.empty() && !args.enabled("empty-profile"))
      fail(
          "no operand is a profile; name the .profraw files or their directory, or pass --empty-profile for zeros");
  }

  void take_architectures(const std::vector<std::string>& names) {
    if (names.size() > 1 && names.size() != inputs.binaries.size())
      fail("give --arch once, or once for each binary");
    for (std::size_t i = 0; !names.empty() && i < inputs.binaries.size(); ++i)
      inputs.binaries[i].architecture = names[names.size() == 1 ? 0 : i];
  }

  std::optional<coverage::patch> patch_;
  coverage::account account_;
  std::string report_path_;
};

}  // namespace cli
