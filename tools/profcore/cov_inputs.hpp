#pragma once

// From the command line of any `cov` verb to the library's inputs and options.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "console.hpp"
#include "input_files.hpp"
#include "name_filter.hpp"
#include "profcore/coverage.hpp"

namespace cli {

namespace coverage = profcore::coverage;

inline constexpr flag coverage_input_flags[] = {
    {flag::text, "ignore-filename-regex", "REGEX", "leave out the files that match; may be repeated"},
    {flag::text, "path-prefix-map", "OLD=NEW", "change paths in every output; may be repeated"},
    {flag::text, "path-equivalence", "FROM,TO", "read the sources that were in FROM from TO"},
    {flag::text, "patch", "FILE", "only the lines that this diff adds; - is standard input"},
    {flag::toggle, "no-markers", "", "don't obey LCOV_EXCL_ and GCOVR_EXCL_ comments"},
    {flag::choice, "combine", "union|llvm", "how instantiations count: together, or as in llvm-cov"},
    {flag::text, "arch", "NAME", "the part of a universal binary to read"},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},
    {flag::text, "instr-profile", "FILE"},
    {flag::text, "object", "FILE"},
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
    take_operands(args);
    take_architectures(args.all("arch"));
    options.on_warning = warn;
    options.on_progress = [](std::size_t done, std::size_t total) { show_progress("profiles read", done, total); };
    const bool as_llvm = args.text("combine", is_own_name() ? "union" : "llvm") == "llvm";
    options.combine = as_llvm ? coverage::combine_mode::llvm : coverage::combine_mode::united;
    options.obey_markers = !args.enabled("no-markers", !is_own_name());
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
    if (args.given("patch")) options.patch = &patch_.emplace(check(coverage::load_patch(args.text("patch"))));
  }
  coverage_job(const coverage_job&) = delete;
  coverage_job& operator=(const coverage_job&) = delete;

 private:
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

  void take_operands(const arguments& args) {
    // A source may be named as the binary has it, and then need not exist here.
    const bool has_moved = args.given("path-equivalence") || args.given("path-prefix-map");
    std::vector<std::string> files, sources;
    for (const std::string& operand : args.operands()) {
      const bool is_first = &operand == args.operands().data() && !args.given("object");
      // For llvm-cov a directory holds sources, even if a build lies in it.
      const bool is_source = !is_first && (exists(operand) ? !is_own_name() && exists(operand + "/.") : has_moved);
      (is_source ? sources : files).push_back(operand);
    }
    if (is_own_name()) {
      for (const char* name : {"object", "instr-profile"}) {
        for (const std::string& path : args.all(name)) files.push_back(path);
      }
    }
    inputs = check(coverage::find_inputs(files, read_options()));
    inputs.sources.insert(inputs.sources.end(), sources.begin(), sources.end());
    if (!is_own_name()) {
      for (const std::string& path : args.all("object")) inputs.binaries.push_back({path});
      for (const std::string& path : args.all("instr-profile")) inputs.profiles.push_back(path);
      for (coverage::binary_input& each : inputs.binaries) each.is_optional = true;
    }
    if (inputs.binaries.empty() && !inputs.sources.empty())
      fail("no operand is a binary; name the programs that ran, and not a script that starts them");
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
};

}  // namespace cli
