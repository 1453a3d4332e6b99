#pragma once

#include <span>
#include <string>

#include "arguments.hpp"
#include "console.hpp"
#include "profcore/common.hpp"
#include "threads.hpp"

// `merge`, `show` and `overlap` detect the family of their inputs, then hand over to its part.
namespace cli {

struct merge_request {
  std::span<const profcore::merge_input> inputs;
  profcore::basic_merge_options options;
  cli::threads threads;
  std::string output;

  /// Prints a warning, and enters it in the report.
  void warn(const profcore::diagnostic& warning) const {
    options.report->warnings.push_back(warning);
    cli::warn(warning);
  }
  profcore::warning_handler warnings() const {
    return [this](const profcore::diagnostic& warning) { warn(warning); };
  }
};

struct merge_part {
  flag_list flags;
  void (*run)(const merge_request&, const arguments&);
};

/// `show` and `overlap` have `--output` and `--json` for every family, and commit the printer.
struct show_part {
  flag_list flags;
  void (*run)(profcore::file_stream& in, const arguments&, printer& out);
};

struct overlap_part {
  flag_list flags;
  void (*run)(profcore::file_stream& base, profcore::file_stream& test, const arguments&, printer& out);
};

merge_part instr_merge();
merge_part sample_merge();
merge_part bolt_merge();
show_part instr_show();
show_part sample_show();
show_part bolt_show();
overlap_part instr_overlap();
overlap_part sample_overlap();
overlap_part bolt_overlap();

/// The part for a family. An input of no family goes to the instrumentation part, whose reader names the cause.
template <class Part>
const Part& part_for(profcore::profile_family family, const Part (&instr_sample_bolt)[3]) {
  using profcore::profile_family;
  return instr_sample_bolt[family == profile_family::sample ? 1 : family == profile_family::bolt ? 2 : 0];
}

/// The family that `--instr` or `--sample` asks for, or none.
inline profcore::profile_family requested_family(const arguments& args) {
  const std::string_view name = args.last_of({"instr", "sample"});
  if (name.empty()) return profcore::profile_family::none;
  return name == "instr" ? profcore::profile_family::instr : profcore::profile_family::sample;
}

inline std::string_view family_subject(profcore::profile_family family) {
  return part_for<std::string_view>(family, {"instrumentation profiles", "sample profiles", "BOLT profiles"});
}

}  // namespace cli
