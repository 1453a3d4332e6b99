// Carrying a sample profile over to a new build.
#pragma once

#include <cstdint>
#include <string>

#include "profcore/sample/profile.hpp"
#include "profcore/stale/retarget.hpp"

namespace profcore::inline v1::stale {

/// The ELF binaries, with debug information or pseudo-probes, between which a sample profile is carried.
struct sample_builds {
  std::string new_binary = {};
  /// The one that was profiled. Without it, lines are aligned by the profile's calls alone, which is less exact.
  std::string old_binary = {};
  /// Bounds the functions of each binary together. A byte of code takes about 100 of memory.
  std::uint64_t max_code_bytes = std::uint64_t{256} << 20;
  /// Separate debug files. Where a binary has no DWARF and its file is not named, one is looked for.
  std::string new_debug_file = {}, old_debug_file = {};
};

/// A sample profile that was carried over, and its account.
struct retargeted_samples {
  sample::profile profile = {};
  /// By source function: its weight is that of its own lines, wherever it is inlined. It is `fate::exact` or
  /// `fate::renamed` if each of those keeps its place, and `fate::inferred` if some have moved. The weight of an
  /// unchanged function has *moved* where another top-level function now holds it, as after inlining.
  stale::report report = {};
};

/// Aligns each function's old and new lines, or probes, and follows renames. A profile without contexts is also
/// inlined as the new binary is; one with contexts, nested or not, keeps its shape. In a profile with branches,
/// new lines get the counts of their blocks. Functions get their new checksums. MD5 names come back spelled out. If
/// the profile names source files, static functions of one name stay apart, and each function gets the file that it
/// has in the new binary.
///
/// It fails as `trace::elf_symbolizer` does, and with `errc::wrong_binary` if the old binary is not the profile's,
/// or if a binary lacks the profile's probes. Past its limits it is `errc::limit_exceeded`. `check_losses` tells
/// whether enough was carried.
PROFCORE_API result<retargeted_samples> retarget(const sample::profile& old_profile, const sample_builds& builds,
                                                 const retarget_options& options = {});

}  // namespace profcore::inline v1::stale
