#pragma once

#include <string_view>

#include "profcore/common.hpp"

namespace cli {

/// What a user of the command types, where a user of the library would set an option or call a function.
constexpr std::string_view flag_for(profcore::remedy advised) noexcept {
  using enum profcore::remedy;
  switch (advised) {
    case allow_loss:
      return "--allow-loss";
    case instr_executables:
      return "--debug-info=EXE or --binary-file=EXE";
    case instr_find_executable:
      return "--debug-file-directory=DIR";
    case instr_profiled_binaries:
      return "--profiled-binary=EXE";
    case instr_read_heap:
      return "'profcore show --memory'";
    case instr_merge:
      return "'profcore merge'";
    case instr_map_path_prefix:
      return "--path-prefix-map";
    case instr_indexed_version:
      return "--for-llvm=N";
    case instr_indexed_version_of_18:
      return "--for-llvm=18";
    case sample_gcov_version_2:
      return "--gcov-version=2";
    case sample_no_symbols:
      return "--drop-profile-symbol-list";
    case symbol_debug_file:
      return "--debug-binary";
    case symbol_dwp_file:
      return "--dwp";
    case symbol_no_probes:
      return "--use-dwarf-correlation";
    case trace_event:
      return "--perf-event=NAME";
    case trace_ignore_branches:
      return "--ignore-branches";
    case trace_ignore_stacks:
      return "--ignore-stack-samples";
    case trace_autofdo_format:
      return "--format=autofdo";
    case trace_bolt_format:
      return "--format=bolt";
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

/// `report`, with flags in its messages.
inline profcore::merge_report with_flags(profcore::merge_report report) {
  const auto respell = [](auto& holder) {
    if (holder.error) holder.error = holder.error->respelled(flag_for);
    for (profcore::diagnostic& warning : holder.warnings) warning = warning.respelled(flag_for);
  };
  respell(report);
  for (profcore::input_report& input : report.inputs) respell(input);
  return report;
}

}  // namespace cli
