#pragma once

// What a message can advise, as data.

#include <cstdint>
#include <string_view>

#include "profcore/core/config.hpp"

namespace profcore::inline v1 {

/// An option or a function of the library that a message tells its reader to use. A program that offers it under
/// another name puts that in with `diagnostic::respelled`. Later releases may add remedies at the end.
enum class remedy : std::uint8_t {
  allow_loss,
  instr_executables,
  instr_find_executable,
  instr_profiled_binaries,
  instr_read_heap,
  instr_merge,
  instr_map_path_prefix,
  instr_indexed_version,
  instr_indexed_version_of_18,
  sample_gcov_version_2,
  sample_no_symbols,
  symbol_debug_file,
  symbol_dwp_file,
  symbol_no_probes,
  trace_event,
  trace_ignore_branches,
  trace_ignore_stacks,
  trace_autofdo_format,
  trace_bolt_format,
  trace_generate,
  stale_retarget,
  stale_describe,
  stale_old_binary,
  stale_old_debug_file,
  coverage_source_locations,
  coverage_prefix_map,
  coverage_obey_markers,
  coverage_patch,
  coverage_skip_expansions,
  coverage_summary_only,
  view_binary,
  coverage_root,
};

/// As the library's messages spell it, such as `load_options::patch`.
constexpr std::string_view to_string(remedy advised) noexcept {
  switch (advised) {
    case remedy::allow_loss:
      return "allow_loss";
    case remedy::instr_executables:
      return "instr::read_options::executables";
    case remedy::instr_find_executable:
      return "instr::read_options::find_executable";
    case remedy::instr_profiled_binaries:
      return "instr::read_options::profiled_binaries";
    case remedy::instr_read_heap:
      return "instr::read_heap";
    case remedy::instr_merge:
      return "instr::merge";
    case remedy::instr_map_path_prefix:
      return "instr::map_path_prefix";
    case remedy::instr_indexed_version:
      return "instr::write_options::indexed_version";
    case remedy::instr_indexed_version_of_18:
      return "instr::indexed_version_for_llvm(18)";
    case remedy::sample_gcov_version_2:
      return "sample::write_options::gcov_version = 2";
    case remedy::sample_no_symbols:
      return "clearing sample::profile::hashed_symbols";
    case remedy::symbol_debug_file:
      return "debug_file";
    case remedy::symbol_dwp_file:
      return "dwp_file";
    case remedy::symbol_no_probes:
      return "use_probes = false";
    case remedy::trace_event:
      return "trace::scan_options::event";
    case remedy::trace_ignore_branches:
      return "trace::scan_options::ignore_branches";
    case remedy::trace_ignore_stacks:
      return "trace::aggregate_options::ignore_stacks";
    case remedy::trace_autofdo_format:
      return "trace::counter_format::autofdo";
    case remedy::trace_bolt_format:
      return "trace::counter_format::bolt";
    case remedy::trace_generate:
      return "trace::generate";
    case remedy::stale_retarget:
      return "stale::retarget";
    case remedy::stale_describe:
      return "stale::describe";
    case remedy::stale_old_binary:
      return "stale::to_yaml";
    case remedy::stale_old_debug_file:
      return "old_debug_file";
    case remedy::coverage_source_locations:
      return "load_options::source_locations";
    case remedy::coverage_prefix_map:
      return "load_options::prefix_map";
    case remedy::coverage_obey_markers:
      return "load_options::obey_markers";
    case remedy::coverage_root:
      return "load_options::root";
    case remedy::coverage_patch:
      return "load_options::patch";
    case remedy::coverage_skip_expansions:
      return "export_options::skip_expansions";
    case remedy::coverage_summary_only:
      return "export_options::summary_only";
    case remedy::view_binary:
      return "view::options::binary";
  }
  return {};
}

/// The remedies that one message names.
class remedy_set {
 public:
  static constexpr unsigned capacity = 64;

  constexpr bool contains(remedy advised) const noexcept { return (bits_ & bit(advised)) != 0; }
  constexpr void insert(remedy advised) noexcept { bits_ |= bit(advised); }
  constexpr void erase(remedy advised) noexcept { bits_ &= ~bit(advised); }

 private:
  static constexpr std::uint64_t bit(remedy advised) noexcept {
    return std::uint64_t{1} << static_cast<unsigned>(advised);
  }

  std::uint64_t bits_ = 0;
};

}  // namespace profcore::inline v1
