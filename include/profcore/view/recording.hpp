#pragma once

// What is particular to the view of a perf recording: where its files are found, and its account.

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/config.hpp"

namespace profcore::inline v1::view {

/// Which samples of a recording are viewed, and where their names come from.
struct recording_options {
  /// Programs, libraries, debug files, a `vmlinux` or JIT maps. Each stands in for the mapped file that has its
  /// build id, or its name where the recording has no id. `options::binary` is one more.
  std::vector<std::string> binaries = {};
  /// Searched by build id, before `/usr/lib/debug`.
  std::vector<std::string> debug_directories = {};
  /// Where `perf record` keeps copies of binaries. The default is `$PERF_BUILDID_DIR`, or else `$HOME/.debug`.
  std::string perf_cache = {};
  /// A copy of `/proc/kallsyms` from the machine that was recorded.
  std::string kallsyms = {};
  /// Such as `page-faults` or `cycles:u`. The default is the first that has samples.
  std::string event = {};
  /// Unless they are empty, only the samples of these processes, and of threads with these names, are viewed.
  std::vector<std::int32_t> pids = {};
  std::vector<std::string> commands = {};
  /// Gives inlined functions frames and weight of their own. Without it, their code belongs to the function that it
  /// was inlined into, as in `perf report`.
  bool with_inlined = true;
};

/// A file that had code in the recording, or the kernel, one of its modules, or `[unknown]`.
struct sampled_binary {
  std::string name = {};      ///< The last part of its path.
  std::string path = {};      ///< As it was recorded.
  std::string build_id = {};  ///< In hex, if it was recorded.
  std::uint64_t samples = 0;  ///< Those taken in its own code. 0 if it only called others.
  std::uint64_t weight = 0;
  std::uint64_t samples_without_symbol = 0;  ///< They belong to a function called `[NAME]`.
  std::vector<std::string> files_read = {};  ///< Where its symbols and debug information came from.
  std::string problem = {};                  ///< Why it has no symbols, such as `not found`, or nothing.
};

/// One of the things that perf sampled.
struct sampled_event {
  std::string name = {};
  std::uint64_t samples = 0;
};

/// What became of a recording's samples. All that it holds are `samples`, `not_selected` and `other_events`.
struct recording_account {
  std::string event = {};          ///< The one that is viewed. A script may not name it.
  bool has_periods = false;        ///< A sample weighs the events that it stands for. Otherwise each weighs 1.
  bool has_inlined = false;        ///< `recording_options::with_inlined`.
  bool has_copied_stacks = false;  ///< Of `--call-graph dwarf`. They are not unwound, so callers are missing.
  std::uint64_t samples = 0;       ///< Those that are viewed, which is the sum over `binaries`.
  std::uint64_t not_selected = 0;  ///< Of the same event, but of other processes or threads.
  std::uint64_t lost = 0;          ///< Records of any event that the kernel could not hand to perf.
  std::vector<sampled_event> other_events = {};
  std::vector<sampled_binary> binaries = {};  ///< The heaviest first.
};

/// What a weight counts, such as `nanoseconds of cpu-clock`, `page-faults` or `samples`.
PROFCORE_API std::string unit_of(const recording_account& account);

/// Such as `159 samples of cpu-clock, 20 without a symbol; 3 lost`.
PROFCORE_API std::string to_string(const recording_account& account);

}  // namespace profcore::inline v1::view
