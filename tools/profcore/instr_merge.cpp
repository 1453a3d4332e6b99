#include <algorithm>
#include <map>

#include "executables.hpp"
#include "family.hpp"
#include "input_files.hpp"
#include "llvm_release.hpp"
#include "name_filter.hpp"
#include "profcore/instr.hpp"
#include "profcore/sample.hpp"

namespace cli {
namespace {

namespace instr = profcore::instr;

constexpr flag instr_merge_flags[] = {
    {flag::toggle, "text", "", "write text"},
    {flag::toggle, "binary"},
    {flag::toggle, "extbinary"},
    {flag::toggle, "sparse", "", "leave out functions that never ran"},
    {flag::number, "for-llvm", "N", "write for LLVM release N (default: the one that made the inputs)"},
    {flag::toggle, "write-prev-version"},
    {flag::text, "path-prefix-map", "OLD=NEW", "rewrite the paths in the names of static functions"},
    {flag::input, "remapping-file|r", "FILE", "rename functions by lines of OLD NEW"},
    debug_info_flag,
    binary_file_flag,
    correlation_warnings_flag,
    {flag::text, "function"},
    {flag::text, "no-function"},
    {flag::toggle, "keep-vtable-symbols"},
    {flag::number, "temporal-profile-max-trace-length"},
    {flag::number, "temporal-profile-trace-reservoir-size"},
    debug_directory_flag,
    debuginfod_flag,
    correlate_flag,
    profiled_binary_flag,
    {flag::choice, "memprof-version", "2|3|4"},
    {flag::toggle, "memprof-full-schema"},
    {flag::refused, "memprof-random-hotness|memprof-random-hotness-seed", "",
     "it makes figures up, to test the compiler; edit the YAML of 'show --memory' instead"},
    {flag::input, "supplement-instr-with-sample", "FILE"},
    {flag::real, "zero-counter-threshold", "SHARE"},
    {flag::number, "suppl-min-size-threshold", "N"},
    {flag::number, "instr-prof-cold-threshold", "N"},
};

using renamer = std::function<std::string(std::string_view)>;

renamer renamer_from(const arguments& args) {
  renamer remap;
  if (args.given("remapping-file")) remap = read_remapping(args.text("remapping-file"));
  const std::vector<std::string> maps = args.all("path-prefix-map");
  for (const std::string& map : maps) {
    if (map.find('=') == std::string::npos) fail("--path-prefix-map takes OLD=NEW, not '" + map + "'");
  }
  if (maps.empty()) return remap;
  return [maps, remap](std::string_view name) {
    std::string mapped(name);
    // As with the compiler's -ffile-prefix-map, the last one that matches applies.
    for (auto map = maps.rbegin(); map != maps.rend() && mapped == name; ++map) {
      const std::size_t equals = map->find('=');
      mapped = instr::map_path_prefix(name, map->substr(0, equals), map->substr(equals + 1));
    }
    return remap ? remap(mapped) : mapped;
  };
}

bool has_idle_function(const std::string& path) {
  const instr::profile total = check(instr::load(path));
  std::map<std::string_view, bool> has_run;
  for (const instr::record& each : total.records()) {
    const auto is_set = [](std::uint64_t value) { return value != 0; };
    has_run[each.name] |= std::any_of(each.counters.begin(), each.counters.end(), is_set) ||
                          std::any_of(each.bitmap.begin(), each.bitmap.end(), is_set);
  }
  return std::any_of(has_run.begin(), has_run.end(), [](const auto& each) { return !each.second; });
}

/// The options that keep what a total holds. Only `--into` also keeps its format.
instr::stored_options options_for_total(const merge_request& request, const arguments& args) {
  const profcore::merge_input* const total = request.total();
  const profcore::file_format format = total != nullptr ? format_of(total->path) : profcore::file_format::unknown;
  if (format != profcore::file_format::instr_indexed && format != profcore::file_format::instr_text)
    return {{request.options}};
  instr::stored_options kept = check(instr::options_of(total->path, request.options));
  if (args.given("into")) return kept;
  kept.writing = {.keep_vtable_names = kept.writing.keep_vtable_names};
  return kept;
}

instr::stored_options options_from(const merge_request& request, const arguments& args) {
  const instr::stored_options kept = options_for_total(request, args);
  instr::stored_options chosen = kept;
  instr::write_options& writing = chosen.writing;
  if (const std::string_view format = args.last_of({"text", "binary", "extbinary"}); !format.empty())
    writing.format = format == "text" ? profcore::file_format::instr_text : profcore::file_format::instr_indexed;
  if (writing.format != profcore::file_format::instr_text) {
    keep_binary_off_terminal(request.output);
  } else if (args.given("for-llvm")) {
    fail("--for-llvm does not apply to text, which has no versions");
  }
  if (args.enabled("write-prev-version")) writing.indexed_version = 11;
  if (args.given("for-llvm"))
    writing.indexed_version =
        check(instr::indexed_version_for_llvm(llvm_release_from(args, 0, request.warnings())));
  writing.sparse = args.enabled("sparse");
  writing.keep_vtable_names |= args.enabled("keep-vtable-symbols");
  writing.filter = name_filter_from(args);
  writing.on_warning = request.warnings();
  writing.refuses_loss = request.refuses_loss(args);

  instr::merge_options& merging = chosen.merging;
  if (args.given("for-llvm")) merging.heap_version = args.number("for-llvm") < 21 ? 3 : 4;
  if (args.given("memprof-version"))
    merging.heap_version = static_cast<std::uint32_t>(std::stoul(args.text("memprof-version")));
  merging.all_heap_figures |= args.enabled("memprof-full-schema");
  merging.rename = renamer_from(args);
  merging.max_traces = args.number("temporal-profile-trace-reservoir-size", merging.max_traces);
  merging.max_trace_length = args.number("temporal-profile-max-trace-length", merging.max_trace_length);

  if (!request.guards_total(args)) return chosen;
  if (writing.indexed_version != 0 && writing.indexed_version < kept.writing.least_indexed_version)
    refuse_for_total(args.given("for-llvm") ? "for-llvm" : "write-prev-version");
  if (merging.heap_version < kept.merging.heap_version)
    refuse_for_total(args.given("memprof-version") ? "memprof-version" : "for-llvm");
  // No count is lost, and `merge -sparse a -o a` is common.
  if (writing.sparse && args.given("into") && has_idle_function(request.total()->path)) refuse_for_total("sparse");
  if (args.given("temporal-profile-trace-reservoir-size") || args.given("temporal-profile-max-trace-length")) {
    const instr::profile_survey held = check(instr::survey_function(request.total()->path, {}));
    const std::vector<instr::temporal_trace>& traces = held.kept.metadata().traces;
    if (traces.size() > merging.max_traces) refuse_for_total("temporal-profile-trace-reservoir-size");
    for (const instr::temporal_trace& each : traces) {
      if (each.functions.size() > merging.max_trace_length) refuse_for_total("temporal-profile-max-trace-length");
    }
  }
  return chosen;
}

void supplement(instr::profile& data, const instr::sample_outline& samples, const merge_request& request,
                const arguments& args) {
  instr::supplement_options options{.on_warning = request.warnings()};
  options.max_zero_share = args.real("zero-counter-threshold", options.max_zero_share);
  options.min_counters = args.number("suppl-min-size-threshold", options.min_counters);
  options.cold_threshold = args.number("instr-prof-cold-threshold");
  const instr::supplement_report done = instr::supplement(data, samples, options);
  if (!is_own_name()) return;
  note("cold functions that have samples: " + std::to_string(done.scaled) + " scaled up, " +
       std::to_string(done.marked_hot) + " marked hot, " + std::to_string(done.marked_warm) + " marked warm");
}

void run_instr_merge(const merge_request& request, const arguments& args) {
  auto [options, writing] = options_from(request, args);
  const executables programs(args);
  const instr::read_options reading = programs.reading();
  options.executables = reading.executables;
  options.find_executable = reading.find_executable;
  options.profiled_binaries = reading.profiled_binaries;
  const std::string sampled = args.text("supplement-instr-with-sample");
  if (sampled.empty())
    return check(instr::merge_and_save(request.inputs, request.output, options, writing, request.threads));
  const instr::sample_outline samples =
      instr::outline_of(check(profcore::sample::load(sampled, {.on_warning = request.warnings()})));
  instr::profile merged = check(instr::merge(request.inputs, options, request.threads));
  supplement(merged, samples, request, args);
  check(instr::save(merged, request.output, writing));
}

}  // namespace

merge_part instr_merge() { return {instr_merge_flags, run_instr_merge}; }

}  // namespace cli
