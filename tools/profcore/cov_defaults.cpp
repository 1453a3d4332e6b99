// The file `.profcore`. It comes with a checkout, so it is trusted with less than the command line.
#include "cov_defaults.hpp"

#include <algorithm>
#include <set>

#include "console.hpp"
#include "input_files.hpp"
#include "profcore/coverage.hpp"
#include "programs.hpp"
#include "verb.hpp"

namespace cli {
namespace {

constexpr std::string_view default_choices =
    "include|exclude|ignore-filename-regex|all-sources|path-prefix-map|path-equivalence|since|no-markers|combine|"
    "exception-branches|fail-under|fail-under-file|allow-loss|warnings-as-errors|sort|show-mcdc-summary|"
    "show-instantiation-summary|show-region-summary|show-branch-summary|project-title|tab-size|num-threads|cargo";
constexpr std::string_view default_places =
    "html|lcov|cobertura|sonarqube|markdown|annotations|report|keep|baseline";

/// The place that `value` names from the root. No link may lead it out of the project, or into git's own files.
std::string place_in_project(const std::string& root, const arguments::setting& given) {
  if (given.value == "-") return given.value;
  std::error_code error;
  const fs::path top = fs::canonical(to_path(root), error);
  fs::path place = top;
  for (const fs::path& name : to_path(given.value)) {
    place /= name;
    std::error_code ignored;
    place = fs::is_symlink(place, ignored) ? fs::canonical(place, error) : place.lexically_normal();
    if (error) break;
  }
  const fs::path inner = place.lexically_relative(top);
  const auto is_off_limits = [](const fs::path& name) { return name == ".." || name == "." || name == ".git"; };
  if (error || inner.empty() || std::any_of(inner.begin(), inner.end(), is_off_limits))
    fail("--" + std::string(given.name) + "=" + given.value + " is not a place in the project");
  return from_path(place);
}

/// Exclusions and mappings add up. A threshold replaces that of its metric, and any other flag the file's own.
bool is_overruled(const arguments::setting& by_default, const arguments& args) {
  if (is_one_of(by_default.name, "exclude|ignore-filename-regex|path-prefix-map")) return false;
  return args.given(by_default.name) || (by_default.name == "since" && (args.given("patch") || args.given("line")));
}

std::vector<arguments::setting> thresholds_left(const arguments::setting& by_default, const arguments& args) {
  namespace coverage = profcore::coverage;
  std::set<coverage::metric> given;
  for (const std::string& value : args.all(by_default.name)) {
    for (const std::string_view each : split(value, ',')) {
      if (const auto parsed = coverage::parse_threshold(each)) given.insert(parsed->metric);
    }
  }
  std::vector<arguments::setting> left;
  for (const std::string_view each : split(by_default.value, ',')) {
    if (!given.contains(check(coverage::parse_threshold(each)).metric))
      left.push_back({by_default.name, by_default.type, std::string(each)});
  }
  return left;
}

void take_defaults(const std::vector<std::string>& words, const std::string& root, const arguments& args,
                   std::vector<arguments::setting>& taken) {
  std::vector<flag_list> known;
  for (const verb& each : coverage_verbs()) {
    if (each.complete != nullptr) known.insert(known.end(), each.flags.begin(), each.flags.end());
  }
  const arguments file(words, known);
  if (!file.operands().empty()) fail("it can hold only flags, and has '" + file.operands().front() + "'");
  for (arguments::setting each : file.settings()) {
    if (is_one_of(each.name, default_places)) {
      each.value = place_in_project(root, each);
    } else if (!is_one_of(each.name, default_choices)) {
      fail("--" + std::string(each.name) + " can be given only on the command line");
    }
    if (each.name.starts_with("fail-under")) {
      for (arguments::setting& left : thresholds_left(each, args)) taken.push_back(std::move(left));
    } else if (!is_overruled(each, args)) {
      taken.push_back(std::move(each));
    }
  }
}

}  // namespace

void add_project_defaults(arguments& args, std::span<const flag_list> flags_of_verb) {
  if (!is_own_name()) return;
  const std::string root =
      args.given("source-root")
          ? args.text("source-root")
          : profcore::coverage::find_project_root(
                std::span(args.operands()).first(args.operands().size() - args.trailing_operands().size()));
  std::vector<arguments::setting> defaults = {{"source-root", flag::text, root}};
  const std::string path = root + "/.profcore";
  if (!args.enabled("no-defaults") && exists(path)) {
    if (!is_regular_file(path)) fail({profcore::errc::io, "it is not a regular file", {}, path});
    for (const numbered_words& line : read_flag_lines(path)) {
      const auto error = error_of([&] { take_defaults(line.words, root, args, defaults); });
      if (error) fail({error->code(), error->message(), {profcore::location::no_offset, line.number, 0}, path});
    }
    // So no output replaces it.
    defaults.push_back({"defaults", flag::input, path});
  }
  std::erase_if(defaults, [&](const arguments::setting& each) {
    return each.name != "defaults" && find_flag(each.name, flags_of_verb) == nullptr;
  });
  args.add_defaults(defaults);
}

}  // namespace cli
