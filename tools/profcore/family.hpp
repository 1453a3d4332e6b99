#pragma once

#include <span>
#include <string>

#include "arguments.hpp"
#include "console.hpp"
#include "merge_inputs.hpp"
#include "profcore/common.hpp"
#include "threads.hpp"

// `merge`, `show` and `overlap` detect the family of their inputs, then hand over to its part.
namespace cli {

struct merge_request {
  std::span<const profcore::merge_input> inputs;
  profcore::basic_merge_options options;
  cli::threads threads;
  std::string output;

  /// The input that the output will replace, if there is one. The output keeps all that it holds.
  const profcore::merge_input* total() const { return find_total(inputs); }

  /// Whether the output takes the place of inputs, and so may lose nothing of them.
  bool refuses_loss(const arguments& args) const {
    return !options.allow_loss && (total() != nullptr || args.enabled("consume"));
  }
  /// Whether flags must leave what the total holds as it is.
  bool guards_total(const arguments& args) const {
    return total() != nullptr && (args.given("into") || !options.allow_loss);
  }

  /// Prints a warning, and enters it in the report.
  void warn(const profcore::diagnostic& warning) const {
    options.report->warnings.push_back(warning);
    options.on_warning(warning);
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

inline bool wants_json(const arguments& args) { return args.enabled("json") || args.text("show-format") == "json"; }

struct overlap_part {
  flag_list flags;
  void (*run)(profcore::file_stream& base, profcore::file_stream& test, const arguments&, printer& out);
};

merge_part instr_merge();
merge_part sample_merge();
merge_part bolt_merge();
show_part instr_show();
/// What `show` does with an executable and no profile.
void show_executable(const arguments& args, printer& out);
show_part sample_show();
show_part bolt_show();
overlap_part instr_overlap();
overlap_part sample_overlap();
overlap_part bolt_overlap();

/// What the command can do with a family's profiles.
struct family {
  profcore::profile_family id;
  std::string_view flag;     ///< Insists on this family.
  std::string_view subject;  ///< For messages.
  merge_part merge;
  show_part show;
  overlap_part overlap;
};

/// The one table of them.
std::span<const family> families();

/// The family that a flag such as `--sample` asks for, or null.
const family* requested_family(const arguments& args);
/// The row of `id`. A file of no family, such as an empty one, is taken as LLVM takes it. Any other without a row
/// is an error that names `file`.
const family& family_for(profcore::profile_family id, std::string_view file);

/// A verb's own flags, and those of each family's `part` for it.
template <class Part>
std::vector<flag_list> flags_with_families(flag_list own, Part family::* part) {
  std::vector<flag_list> all = {own};
  for (const family& each : families()) all.push_back((each.*part).flags);
  return all;
}

/// Options that print warnings and show progress, with `--failure-mode` and `--max-lost`. Unless any bad input
/// fails the merge, a path that doesn't exist fails here: it is the caller's mistake, not a profile to go on
/// without.
profcore::basic_merge_options merge_options_from(const arguments& args,
                                                 std::span<const profcore::merge_input> inputs);

}  // namespace cli
