#include "executables.hpp"
#include "family.hpp"
#include "input_files.hpp"
#include "llvm_release.hpp"
#include "name_filter.hpp"
#include "profcore/instr.hpp"

namespace cli {
namespace {

namespace instr = profcore::instr;

constexpr std::string_view no_memprof = "profcore does not read MemProf profiles";
constexpr std::string_view no_supplement = "profcore does not adjust instrumentation profiles by samples";
constexpr std::string_view no_lookup =
    "pass each executable as --binary-file or --debug-info; they are matched by build id";

constexpr flag flags[] = {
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
    {flag::refused, "profiled-binary", "", no_memprof},
    {flag::refused, "memprof-version|memprof-full-schema|memprof-random-hotness|memprof-random-hotness-seed", "",
     no_memprof},
    {flag::refused,
     "supplement-instr-with-sample|zero-counter-threshold|suppl-min-size-threshold|instr-prof-cold-threshold", "",
     no_supplement},
    {flag::refused, "debuginfod|debug-file-directory|correlate", "", no_lookup},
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

void run(const merge_request& request, const arguments& args) {
  const instr::write_options writing = write_options_from(args, request);
  instr::merge_options options{request.options};
  const std::vector<instr::executable> executables = executables_from(args);
  options.executables = executables;
  options.rename = renamer_from(args);
  options.max_traces = args.number("temporal-profile-trace-reservoir-size", options.max_traces);
  options.max_trace_length = args.number("temporal-profile-max-trace-length", options.max_trace_length);
  check(instr::save(check(instr::merge(request.inputs, options, request.threads)), request.output, writing));
}

}  // namespace

merge_part instr_merge() { return {flags, run}; }

}  // namespace cli
