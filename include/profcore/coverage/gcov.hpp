#pragma once

// What `gcov` and `llvm-cov gcov` write, for the programs that read it.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "profcore/core/demangle.hpp"
#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"

namespace profcore::inline v1::coverage {

/// The kind of file to make. Two of gcov's flags changed their meaning, which the release of the notes settles.
enum class gcov_format : std::uint8_t {
  text,                   ///< Each source with its counts.
  json,                   ///< One for each input, also for releases that had none.
  intermediate,           ///< `-i`: JSON from GCC 9, and otherwise lines such as `lcount:4,1`.
  json_or_short_numbers,  ///< `-j`: text with `short_numbers` for GCC 8 to 10, and otherwise JSON.
};

/// gcov's flags. Those that the release of the notes did not have work all the same.
struct gcov_options {
  gcov_format format = gcov_format::text;
  bool as_llvm = false;  ///< Writes LLVM's dialect for GCC's notes too.
  /// Clang 11 to 19 write the same notes. Without a release, they are shown as LLVM 19 shows them.
  unsigned llvm_release = 0;

  bool all_blocks = false;              ///< `-a`
  bool branches = false;                ///< `-b`
  bool branch_counts = false;           ///< `-c`
  bool unconditional_branches = false;  ///< `-u`
  bool conditions = false;              ///< `-g`. JSON then has format 2, whatever the release.
  bool function_summaries = false;      ///< `-f`
  bool block_numbers = false;           ///< `-w`
  bool short_numbers = false;           ///< `-H`
  bool demangled_names = false;         ///< `-m`
  bool colors = false;                  ///< `-k`. With either kind of color, the sources are made `printable`.
  bool hotness_colors = false;          ///< `-q`
  bool progress = false;                ///< `-d`

  bool summary_only = false;    ///< `-n`
  bool prints_files = false;    ///< `-t`: their content takes the place of the summary, and JSON is not compressed.
  bool long_names = false;      ///< `-l`
  bool preserve_paths = false;  ///< `-p`
  bool hash_names = false;      ///< `-x`
  bool relative_only = false;   ///< `-r`
  std::string source_prefix = {};  ///< `-s`
  std::string object_path = {};    ///< `-o`: the directory of the notes and data, or a file with their stem.
  std::string notes_path = {}, data_path = {};  ///< In place of those that an input leads to.

  /// If set, only the functions whose symbols it accepts are shown, with only their lines.
  std::function<bool(std::string_view symbol)> keeps_function = {};
  demangler demangle = runtime_demangle;
  warning_handler on_warning = {};
  profcore::limits limits = {};
};

/// A piece of what gcov writes. Its texts last for the call that it is passed to.
struct gcov_output {
  enum class kind : std::uint8_t {
    printed,   ///< The next part of standard output.
    file,      ///< A whole file for the current directory.
    obsolete,  ///< A source has no code, so gcov removes this file.
  };

  kind what = kind::printed;
  std::string_view name = {}, content = {};
};

/// Takes each output. An error ends the job.
using gcov_receiver = std::function<result<void>(const gcov_output&)>;

/// Does what `gcov INPUT...` does, in the dialect of the release that wrote the notes, but writes nothing itself.
/// An input is any name with the stem of a unit's notes and data. Text adds up the units of GCC.
///
/// A unit without data never ran, and a source that can't be read has no lines: both are warnings. Data that is
/// stale, cut or empty is an error, and so is an output with the name of a file that the job reads.
PROFCORE_API result<void> run_gcov(std::span<const std::string> inputs, const gcov_options& options,
                                   const gcov_receiver& receive);

}  // namespace profcore::inline v1::coverage
