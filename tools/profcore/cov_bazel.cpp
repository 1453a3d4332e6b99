// `profcore cov bazel`, which stands in for Bazel's coverage output generator and its report generator.
#include <algorithm>
#include <set>

#include "console.hpp"
#include "input_files.hpp"
#include "name_filter.hpp"
#include "overwrite_guard.hpp"
#include "profcore/coverage.hpp"
#include "threads.hpp"
#include "verb.hpp"

namespace cli {
namespace {

constexpr flag bazel_flags[] = {
    {flag::text, "coverage_dir", "DIR", "one test's tracefiles (.dat), notes and data"},
    {flag::input, "reports_file", "FILE", "lists the tracefiles to combine, one on a line"},
    {flag::output, "output_file", "FILE", "the tracefile to write"},
    {flag::input, "source_file_manifest", "FILE", "lists the only sources to keep"},
    {flag::text, "filter_sources", "REGEX", "leave out the sources whose whole path matches; may be repeated"},
    {flag::input, "sources_to_replace_file", "FILE", "renames sources by lines of OLD:NEW"},
    {flag::number, "num-threads|j|parse_parallelism", "N", "threads to use (default: one a processor)"},
    {flag::toggle, "exception-branches", "", "also count the branches that only an exception takes"},
};

/// Bazel leaves an empty file for a test that measured nothing.
void add_bazel_tracefile(const std::string& path, profcore::coverage::inputs& found) {
  if (format_of(path) != profcore::file_format::empty) found.tracefiles.push_back(path);
}

/// Bazel copies notes beside their data and runs gcov on them. We read those files, and not what gcov made of them.
void add_bazel_directory(const std::string& directory, profcore::coverage::inputs& found) {
  if (!is_directory(directory)) fail("--coverage_dir: there is no directory " + directory);
  std::string gcov_output, gcov_data;
  for (const profcore::merge_input& each : profcore::expand_input(directory)) {
    const std::string& path = each.path;
    if (path.ends_with(".dat") && !is_job_output(path)) add_bazel_tracefile(path, found);
    if (path.ends_with(".gcno")) {
      found.notes.push_back(path);
      if (const std::string data = path.substr(0, path.size() - 2) + "da"; exists(data)) found.data.push_back(data);
    }
    if ((path.ends_with(".gcov") || path.ends_with(".gcov.json.gz")) &&
        format_of(path) != profcore::file_format::empty)
      gcov_output = path;
    if (path.ends_with(".gcda")) gcov_data = path;
    if ((path.ends_with(".profdata") || path.ends_with(".profraw")) && !exists(directory + "/_cc_coverage.dat"))
      fail(path + ": a profile is no coverage without its binaries; give Bazel --experimental_generate_llvm_lcov");
  }
  if (!gcov_output.empty() && found.notes.empty())
    fail(gcov_output + ": gcov's output is not read, and the notes and data that it was made of are missing");
  // In its mode for lcov, Bazel makes this tracefile of the same notes and data.
  const auto is_made_of_data = [](const std::string& path) { return path.ends_with("/_cc_coverage.dat"); };
  if (!found.data.empty()) std::erase_if(found.tracefiles, is_made_of_data);
  if (!gcov_data.empty() && found.notes.empty() &&
      std::none_of(found.tracefiles.begin(), found.tracefiles.end(), is_made_of_data))
    fail(gcov_data + ": the notes of this data are missing");
}

std::function<bool(std::string_view)> bazel_source_filter(const arguments& args) {
  std::vector<name_test> ignored;
  for (const std::string& pattern : args.all("filter_sources"))
    ignored.push_back(name_matches("^(" + pattern + ")$"));
  const bool has_manifest = args.given("source_file_manifest");
  std::set<std::string, std::less<>> listed;
  if (has_manifest) {
    for (std::string& path : read_lines(args.text("source_file_manifest"))) listed.insert(std::move(path));
  }
  return [ignored, has_manifest, listed](std::string_view path) {
    return (!has_manifest || listed.contains(path)) &&
           std::none_of(ignored.begin(), ignored.end(), [&](const name_test& matches) { return matches(path); });
  };
}

std::vector<profcore::coverage::path_prefix> bazel_renamings(const arguments& args) {
  std::vector<profcore::coverage::path_prefix> rules;
  if (!args.given("sources_to_replace_file")) return rules;
  for (const std::string& line : read_lines(args.text("sources_to_replace_file"))) {
    const std::vector<std::string_view> paths = split(line, ':');
    if (paths.size() == 2) rules.push_back({std::string(paths[0]), std::string(paths[1])});
  }
  return rules;
}

void run_bazel(const arguments& args) {
  namespace coverage = profcore::coverage;
  const std::string output = args.text("output_file");
  if (!args.operands().empty()) fail("this verb takes only flags, and not '" + args.operands().front() + "'");
  if (output.empty()) fail("name the tracefile to write with --output_file");
  if (args.given("coverage_dir") == args.given("reports_file"))
    fail("pass either --coverage_dir or --reports_file");
  coverage::inputs found;
  if (args.given("coverage_dir")) {
    add_bazel_directory(args.text("coverage_dir"), found);
  } else {
    for (const std::string& path : read_lines(args.text("reports_file"))) {
      if (!path.empty()) add_bazel_tracefile(path, found);
    }
  }
  for (const auto* paths : {&found.notes, &found.data, &found.tracefiles})
    std::for_each(paths->begin(), paths->end(), will_read);
  if (found.notes.empty() && found.tracefiles.empty()) return printer(output).commit();

  // Bazel's paths start in the execution root, and its actions need not have the sources.
  coverage::account account;
  const profcore::result<coverage::results> all =
      coverage::load(found,
                     {.on_warning = warn,
                      .compilation_directory = ".",
                      .prefix_map = bazel_renamings(args),
                      .keep_file = bazel_source_filter(args),
                      .obey_markers = false,
                      .on_open = will_read,
                      .report = &account,
                      .keep_exception_branches = args.enabled("exception-branches")},
                     threads(args));
  if (!all && all.error().code() != profcore::errc::empty) fail(all.error());
  // A tracefile has no account, so no later gate would know of the loss.
  for (const coverage::profile_report& each : account.profiles) {
    if (!each.cause.empty()) fail(each.path + ": " + each.cause);
  }
  if (!all) return printer(output).commit();
  check(coverage::save(*all, output, {.format = coverage::output_format::lcov}, threads(args)));
}

}  // namespace

verb bazel_verb() {
  return {"bazel",
          "",
          "Combine coverage for Bazel, in place of its lcov merger.",
          "profcore cov bazel --reports_file=reports.txt --output_file=lcov.info",
          {bazel_flags},
          run_bazel,
          true};
}

}  // namespace cli
