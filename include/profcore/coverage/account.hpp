#pragma once

// What became of every input.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/coverage/records.hpp"

namespace profcore::inline v1::coverage {

/// What became of a binary.
enum class binary_fate : std::uint8_t {
  ran,
  never_ran,       ///< Its code counts as missed.
  earlier_build,   ///< It did not run, and contradicts the sources or a binary that did. It adds nothing.
  compiler_probe,  ///< A build system made it to try the compiler. It adds nothing.
  no_mapping,      ///< It was not compiled for coverage.
  unreadable,
  not_found,     ///< A library whose counts are in the profiles. Its code is not in the results.
  counts_lost,   ///< Notes whose data is all stale or damaged. They add nothing.
  unused_build,  ///< A directory whose programs or notes are left out, since a `test_run` ran none of them.
};

/// A program, library or object, a member of an archive, or the notes of a unit.
struct binary_report {
  std::string path = {};      ///< Of one that was not found, the name that a program has for it, or else nothing.
  std::string build_id = {};  ///< In hex.
  binary_fate fate = binary_fate::never_ran;
  std::string linked_by = {};  ///< The binary that led to it, if it was not given.
  std::string cause = {};      ///< For people: the evidence for its fate, if it adds nothing.
};

/// What became of a profile.
enum class profile_fate : std::uint8_t {
  used,
  empty,
  fits_no_binary,
  /// Under a patch: some or all of it is left out, since none of the binaries wrote it.
  other_build,
  /// Under a patch: it is used, but is a sum that may hold another build's counts, as a merged profile or a `%m`
  /// file.
  mixed_builds,
  stale,              ///< Data from another build than its notes.
  damaged,            ///< Data that is empty, cut short or otherwise unreadable.
  no_notes,           ///< Data whose notes were not given, or can't be told from others of their name.
  never_written,      ///< A process of a `test_run` started, and wrote no counts.
  temporary_program,  ///< In a `test_run` of cargo, a doctest or a build script wrote it. It is left out.
};

/// The part in the results of a profile, a data file or a tracefile.
struct profile_report {
  std::string path = {};
  profile_fate fate = profile_fate::empty;
  std::vector<std::size_t> binaries = {};  ///< Those that it fits, as indices in `account::binaries`.
  std::string cause = {};                  ///< For people: what is wrong with a data file.
};

/// Why a function does not have just the counts that the profiles hold.
enum class function_fate : std::uint8_t {
  /// The profiles have its name with another hash. It counts as missed; `combine_mode::llvm` leaves it out.
  mismatched,
  too_few_counters,  ///< The same, for a profile of a build with other flags.
  /// It is left out, since the profiles don't tell it from a function of the same name in another program.
  ambiguous,
  pooled,            ///< It has the counts of all the binaries that shared a `%m` file with its own.
  unnamed,           ///< It is left out, since the linker dropped its code and its name.
  second_body,       ///< A function of the same name ran too, which no binary maps.
  lost_namesake,     ///< The same, because the linker kept the mapping of one of two static functions.
  negative_counts,   ///< Some counts are negative, and are taken as 0.
  broken_decisions,  ///< Some MC/DC decisions are left out.
  /// A merged or piped profile may hold a `%m` pool, and so the counts of a binary that seems never to have run.
  maybe_pooled,
};

/// A function that was left out, or whose counts are in doubt.
struct function_report {
  std::string name = {};    ///< As the linker knows it.
  std::string binary = {};  ///< One that holds it.
  std::string path = {};    ///< Its source.
  line_range lines = {};
  function_fate fate = function_fate::mismatched;
};

/// What is wrong with a source, or why it is left out.
enum class source_fate : std::uint8_t {
  missing,          ///< It can't be read. Its counts are reported, and no markers apply.
  changed,          ///< It no longer fits its mapping. Records past its end are left out.
  not_built,        ///< The patch or `inputs::sources` has it, and no binary has code from it.
  earlier_build,    ///< It exists, and only binaries of an earlier build have its code, which is left out.
  unmapped_code,    ///< The patch adds to a function that no binary has, such as an unused template.
  outside_project,  ///< `load_options::only_own_sources` leaves it out, like the next two.
  fetched,          ///< It is in a submodule, or where a package manager or a build system puts dependencies.
  generated,        ///< It is in a build tree.
};

/// A source that could not be reported as it is.
struct source_report {
  std::string path = {};
  source_fate fate = source_fate::missing;
  std::uint32_t line = 0;  ///< Where a change or unmapped code was first seen.
};

/// Every binary and then all notes, and every profile and then all data and tracefiles, in the order given; and the
/// functions and sources that something is wrong with, among the files that were asked for, by path.
struct account {
  std::vector<binary_report> binaries = {};
  std::vector<profile_report> profiles = {};
  std::vector<function_report> functions = {};
  std::vector<source_report> sources = {};
};

/// The account as `profcore cov --report` writes it.
PROFCORE_API std::string to_json(const account& inputs);

}  // namespace profcore::inline v1::coverage
