// Carrying a sample profile over to a new build.
#pragma once

#include <string>

#include "profcore/sample/profile.hpp"
#include "profcore/stale/retarget.hpp"

namespace profcore::inline v1::stale {

/// The ELF binaries, with debug information or pseudo-probes, between which a sample profile is carried.
struct sample_builds {
  std::string new_binary = {};
  /// The one that was profiled. Without it, lines are aligned by the profile's calls alone, which is less exact.
  std::string old_binary = {};
};

/// A sample profile that was carried over, and its account.
struct retargeted_samples {
  sample::profile profile = {};
  /// By source function: its weight is that of its own lines, wherever it is inlined. It is `fate::exact` or
  /// `fate::renamed` if each of those keeps its place, and `fate::inferred` if some have moved.
  stale::report report = {};
};

/// Aligns each function's old and new lines, or probes, and follows renames. A profile without contexts is also
/// inlined as the new binary is; one with contexts, nested or not, keeps its shape. New lines get the counts of
/// their blocks, and functions get their new checksums. MD5 names come back spelled out. If the profile names
/// source files, static functions of one name stay apart, and each function gets the file that it has in the new
/// binary.
///
/// It fails as `trace::elf_symbolizer` does, and with `errc::wrong_binary` if the old binary is not the profile's,
/// or if a binary lacks the profile's probes. `check_losses` tells whether enough was carried.
PROFCORE_API result<retargeted_samples> retarget(const sample::profile& old_profile, const sample_builds& builds,
                                                 const retarget_options& options = {});

}  // namespace profcore::inline v1::stale
