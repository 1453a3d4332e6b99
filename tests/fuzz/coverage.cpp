#include "profcore/coverage.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "support/fuzz.hpp"
#include "support/made_coverage.hpp"

namespace coverage_fuzz {

using namespace profcore;
using coverage::output_format;
using support::require;

/// Coverage is computed from files, so the inputs go through a directory that lasts as long as the process.
class workspace {
 public:
  workspace() { std::filesystem::create_directory(folder_); }
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() { std::filesystem::remove_all(folder_); }

  std::string put(const char* name, std::string_view content) const {
    std::filesystem::remove(folder_ / name);  // Truncating would wait for the disk.
    std::ofstream(folder_ / name, std::ios::binary) << content;
    return (folder_ / name).generic_string();
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("profcore-fuzz-" + std::to_string(std::random_device{}()));
};

struct project {
  workspace files;
  std::string source = files.put("main.c", std::string(50, '\n'));
  std::string header = files.put("macros.h", "#define CHECK(x) if (x) abort()\n\t\xc3\xa9 \xff <b>\r\n");
  std::string profile = files.put("f.proftext", counts());
  std::string object = object_with("plain.o", support::mapping_with_macros(3));

  std::string object_with(const char* name, std::string_view mapping) const {
    return files.put(name, support::coverage_object({source, header}).function("f", 1, mapping).bytes());
  }
  static std::string counts() {
    std::string text = "f\n1\n32\n";
    for (std::uint64_t i = 0; i < 32; ++i) text += std::to_string(i % 3 == 2 ? 0 : 4000 >> i % 12) + "\n";
    return text + "$2\n0xb5\n0x3c\n";
  }
};

const project& shared_project() {
  static const project one;
  return one;
}

constexpr limits small = {.max_inflated_bytes = 1 << 20, .max_result_bytes = 1 << 20};

std::string written(const coverage::results& all, output_format format) {
  memory_sink out;
  support::require_ok(coverage::write(
      all, out,
      {.format = format,
       .source = {
           .region_counts = true, .expansions = true, .branches = coverage::branch_style::percent, .mcdc = true}}));
  return out.text();
}

/// An export of the union, read again, has the lines of the records and of the totals.
void check_union(const coverage::results& all) {
  const result<coverage::baseline> again = coverage::parse_baseline(written(all, output_format::lcov));
  support::require_ok(again);
  coverage::figure exported;
  for (const coverage::baseline_file& file : again->files) {
    for (const coverage::line& each : file.lines) exported.count(each.count != 0);
  }
  require(all.paths().size() != again->files.size() || exported == all.totals().lines, "totals count the records");
}

void exercise(const coverage::inputs& from, bool has_sources) {
  for (const coverage::combine_mode mode : {coverage::combine_mode::united, coverage::combine_mode::llvm}) {
    // Notes and tracefiles have one mode.
    if (mode == coverage::combine_mode::llvm && from.binaries.empty()) return;
    const result<coverage::results> all =
        coverage::load(from, {.limits = small, .combine = mode, .obey_markers = has_sources});
    if (!all) return support::require_place(all.error());
    if (mode == coverage::combine_mode::united) check_union(*all);
    for (const output_format format :
         {output_format::lcov, output_format::llvm_json, output_format::cobertura, output_format::table,
          output_format::function_table, output_format::markdown, output_format::report_json,
          output_format::overview, output_format::sonarqube})
      require(!written(*all, format).empty(), "every format has something to say");
    if (!has_sources || !all->paths().front().starts_with(from.profiles[0].substr(0, 8))) continue;
    written(*all, output_format::source);
    const std::string page = written(*all, output_format::html);
    require(page.find('\xff') == std::string::npos && page.find(" <b>\r") == std::string::npos, "text stays text");
  }
}

FUZZ_TARGET(coverage_mapping, "coverage/seeds", ".mapping") {
  const project& made = shared_project();
  exercise({{{made.object_with("input.o", input)}}, {made.profile}}, true);
}

FUZZ_TARGET(coverage_sections, "coverage/containers", ".wasm") {
  exercise({{{shared_project().files.put("input.o", input)}}}, false);
}

/// The notes of a unit, and then its data.
FUZZ_TARGET(coverage_notes_and_data, "coverage/seeds", ".unit") {
  const workspace& files = shared_project().files;
  const std::size_t data = std::min(input.rfind("adcg"), input.size());
  exercise({.notes = {files.put("input.gcno", input.substr(0, data))},
            .data = {files.put("input.gcda", input.substr(data))}},
           false);
  // Not as text, which would read whatever files the notes name.
  const std::string unit[] = {files.put("input.gcda", input.substr(data))};
  for (const coverage::gcov_format format : {coverage::gcov_format::json, coverage::gcov_format::intermediate}) {
    static_cast<void>(coverage::run_gcov(unit,
                                         {.format = format,
                                          .as_llvm = format != coverage::gcov_format::json,
                                          .all_blocks = true,
                                          .branches = true,
                                          .conditions = true,
                                          .function_summaries = true,
                                          .prints_files = true,
                                          .limits = small},
                                         [](const coverage::gcov_output& output) {
                                           require(output.content.find('\33') == std::string_view::npos,
                                                   "names stay text");
                                           return result<void>();
                                         }));
  }
}

FUZZ_TARGET(coverage_markers, "coverage/seeds", ".c") {
  const project& made = shared_project();
  made.files.put("main.c", input);
  exercise({{{made.object}}, {made.profile}}, true);
  made.files.put("main.c", std::string(50, '\n'));
}

FUZZ_TARGET(coverage_patch, "coverage/seeds", ".diff") {
  const result<coverage::patch> changes = coverage::parse_patch(input);
  if (!changes && changes.error().code() == errc::empty) return;
  if (!changes) return support::require_place(changes.error());
  for (const coverage::changed_file& each : changes->files) {
    require(!each.path.empty(), "a file has a name");
    require(std::is_sorted(each.added.begin(), each.added.end()), "added lines ascend");
    require(std::is_sorted(each.removed.begin(), each.removed.end()), "removed lines ascend");
  }
  const project& made = shared_project();
  const result<coverage::results> all = coverage::load({{{made.object}}, {made.profile}}, {.patch = &*changes});
  if (!all && all.error().code() == errc::stale) return support::require_place(all.error());
  const auto is_hidden = [](const coverage::changed_file& each) { return each.is_hidden; };
  if (!all && all.error().code() == errc::unsupported)
    return require(std::any_of(changes->files.begin(), changes->files.end(), is_hidden), "a change is hidden");
  support::require_ok(all);
  require(all->totals().lines.total <= static_cast<std::uint64_t>(std::count(input.begin(), input.end(), '+')),
          "only added lines count");
}

FUZZ_TARGET(gcda_merge, "coverage/seeds", ".merge.gcda") {
  static const workspace files;
  const auto sum_of = [](const std::vector<merge_input>& inputs) -> result<std::string> {
    const std::string output = files.put("sum.gcda", "");
    if (const result<void> merged = coverage::merge_gcda(inputs, output, {.limits = small}); !merged)
      return merged.error();
    std::ostringstream bytes;
    bytes << std::ifstream(output, std::ios::binary).rdbuf();
    return bytes.str();
  };
  const std::string run = files.put("run.gcda", input);
  const result<std::string> twice = sum_of({{run}, {run}});
  if (!twice) return support::require_place(twice.error());
  const result<std::string> doubled = sum_of({{run, 2}});
  require(doubled && *doubled == *twice, "a weight of 2 is like naming a file twice");
  support::require_ok(sum_of({{files.put("run.gcda", *twice)}}));
}

FUZZ_TARGET(coverage_tracefile, "coverage/seeds", ".info") {
  const workspace& files = shared_project().files;
  const std::string path = files.put("input.info", input);
  // Any path will do, and none of them is opened.
  const coverage::load_options options = {
      .limits = small, .compilation_directory = "/", .source_locations = {{"/", path}}, .obey_markers = false};
  const result<coverage::results> once = coverage::load({.tracefiles = {path}}, options);
  if (!once) return support::require_place(once.error());
  check_union(*once);
  for (const output_format format :
       {output_format::llvm_json, output_format::cobertura, output_format::report_json})
    require(!written(*once, format).empty(), "every format has something to say");
  const result<coverage::results> twice = coverage::load({.tracefiles = {path, path}}, options);
  support::require_ok(twice);
  require(twice->totals() == once->totals(), "a second copy changes no figure");
}

FUZZ_TARGET(coverage_baseline, "coverage/seeds", ".info") {
  const result<coverage::baseline> before = coverage::parse_baseline(input);
  if (!before) return support::require_place(before.error());
  for (const coverage::baseline_file& file : before->files) {
    for (std::size_t i = 1; i < file.lines.size(); ++i)
      require(file.lines[i - 1].number < file.lines[i].number, "each line stands once, in order");
  }
  const project& made = shared_project();
  static const result<coverage::results> now =
      coverage::load({{{made.object}}, {made.profile}}, {.prefix_map = {{made.source, "main.c"}}});
  support::require_ok(now);
  const result<coverage::comparison> changes = coverage::compare(*now, *before);
  require(changes ? changes->after == now->totals().lines : changes.error().code() == errc::incompatible,
          "a comparison ends at today's figure");
}

}  // namespace coverage_fuzz
