#include <optional>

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
    {flag::text, "remapping-file|r", "FILE", "rename functions by lines of OLD NEW"},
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
    {flag::text, "supplement-instr-with-sample", "FILE"},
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

instr::write_options write_options_from(const arguments& args, const merge_request& request) {
  instr::write_options options;
  if (args.last_of({"text", "binary", "extbinary"}) == "text") {
    options.format = profcore::file_format::instr_text;
    if (args.given("for-llvm")) fail("--for-llvm does not apply to text, which has no versions");
  } else {
    keep_binary_off_terminal(request.output);
  }
  if (args.enabled("write-prev-version")) options.indexed_version = 11;
  if (args.given("for-llvm"))
    options.indexed_version =
        check(instr::indexed_version_for_llvm(llvm_release_from(args, 0, request.warnings())));
  options.sparse = args.enabled("sparse");
  options.keep_vtable_names = args.enabled("keep-vtable-symbols");
  options.filter = name_filter_from(args);
  options.on_warning = request.warnings();
  return options;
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
  const instr::write_options writing = write_options_from(args, request);
  instr::merge_options options{request.options};
  const executables programs(args);
  const instr::read_options reading = programs.reading();
  options.executables = reading.executables;
  options.find_executable = reading.find_executable;
  options.profiled_binaries = reading.profiled_binaries;
  if (args.given("for-llvm")) options.heap_version = args.number("for-llvm") < 21 ? 3 : 4;
  if (args.given("memprof-version"))
    options.heap_version = static_cast<std::uint32_t>(std::stoul(args.text("memprof-version")));
  options.all_heap_figures = args.enabled("memprof-full-schema");
  options.rename = renamer_from(args);
  options.max_traces = args.number("temporal-profile-trace-reservoir-size", options.max_traces);
  options.max_trace_length = args.number("temporal-profile-max-trace-length", options.max_trace_length);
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
