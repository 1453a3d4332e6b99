#include "remedies.hpp"

#include <algorithm>

namespace cli {
namespace {

std::vector<std::string_view> advisable_flags;

bool takes(std::string_view name) { return std::count(advisable_flags.begin(), advisable_flags.end(), name) != 0; }

}  // namespace

void advise_for(const std::vector<flag_list>& flags_of_verb) {
  for (const flag_list list : flags_of_verb) {
    for (const flag& each : list) {
      if (each.type != flag::refused) advisable_flags.push_back(each.names.substr(0, each.names.find('|')));
    }
  }
}

std::string_view flag_for(profcore::remedy advised) {
  using enum profcore::remedy;
  switch (advised) {
    case allow_loss:
      return takes("allow-loss") ? "--allow-loss" : "--allow-loss in an earlier 'profcore merge'";
    case instr_executables:
      if (takes("debug-info")) return "--debug-info=EXE or --binary-file=EXE";
      if (takes("object")) return "--object=EXE";
      // The --binary of `stale` and `retarget` is the new build, not the one that ran.
      return takes("binary") && !takes("stale-threshold") ? "--binary=EXE"
                                                          : "--debug-info=EXE in an earlier 'profcore merge'";
    case instr_find_executable:
      // The views search that directory only for the binaries of a recording.
      return takes("debug-file-directory") && !takes("kallsyms")
                 ? "--debug-file-directory=DIR"
                 : "--debug-file-directory=DIR in an earlier 'profcore merge'";
    case instr_profiled_binaries:
      return takes("profiled-binary") ? "--profiled-binary=EXE"
                                      : "--profiled-binary=EXE in an earlier 'profcore merge'";
    case instr_read_heap:
      return "'profcore show --memory'";
    case instr_merge:
      return "'profcore merge'";
    case instr_map_path_prefix:
      return "--path-prefix-map=OLD=NEW";
    case instr_indexed_version:
      return takes("for-llvm") ? "--for-llvm=N" : "--for-llvm=N in an earlier 'profcore merge'";
    case instr_indexed_version_of_18:
      return takes("for-llvm") ? "--for-llvm=18" : "--for-llvm=18 in an earlier 'profcore merge'";
    case sample_gcov_version_2:
      return takes("gcov-version") ? "--gcov-version=2" : "--gcov-version=2 in an earlier 'profcore merge'";
    case sample_no_symbols:
      return takes("drop-profile-symbol-list") ? "--drop-profile-symbol-list"
                                               : "--drop-profile-symbol-list in an earlier 'profcore merge'";
    case symbol_debug_file:
      return takes("debug-binary") ? "--debug-binary" : "--debug-binary in an earlier 'profcore gen'";
    case symbol_dwp_file:
      return takes("dwp") ? "--dwp" : "as BINARY.dwp, beside the binary";
    case symbol_no_probes:
      return takes("use-dwarf-correlation") ? "--use-dwarf-correlation"
                                            : "--use-dwarf-correlation in an earlier 'profcore gen'";
    case trace_event:
      return takes("perf-event") ? "--perf-event=NAME" : "--perf-event=NAME in an earlier 'profcore gen'";
    case trace_ignore_branches:
      return takes("ignore-branches") ? "--ignore-branches" : "--ignore-branches in an earlier 'profcore gen'";
    case trace_ignore_stacks:
      return takes("ignore-stack-samples") ? "--ignore-stack-samples"
                                           : "--ignore-stack-samples in an earlier 'profcore gen'";
    case trace_autofdo_format:
      return takes("perfscript") ? "--format=autofdo" : "'profcore gen --format=autofdo'";
    case trace_bolt_format:
      return takes("perfscript") ? "--format=bolt" : "'profcore gen --format=bolt'";
    case trace_generate:
      return "'profcore gen'";
    case stale_retarget:
      return "'profcore retarget'";
    case stale_describe:
      return "'profcore describe BINARY'";
    case stale_old_binary:
      return "--old-binary";
    case stale_old_debug_file:
      return "--old-debug-binary";
    case coverage_source_locations:
      return "--path-equivalence=FROM,TO";
    case coverage_prefix_map:
      return "--path-prefix-map=OLD=NEW";
    case coverage_obey_markers:
      return "--no-markers";
    case coverage_root:
      return "--source-root=DIR";
    case coverage_patch:
      return "--patch";
    case coverage_skip_expansions:
      return "--skip-expansions";
    case coverage_summary_only:
      return "--summary-only";
    case view_binary:
      return "--binary";
  }
  return to_string(advised);
}

profcore::merge_report with_flags(profcore::merge_report report) {
  const auto respell = [](auto& holder) {
    if (holder.error) holder.error = holder.error->respelled(flag_for);
    for (profcore::diagnostic& warning : holder.warnings) warning = warning.respelled(flag_for);
  };
  respell(report);
  for (profcore::input_report& input : report.inputs) respell(input);
  return report;
}

}  // namespace cli
