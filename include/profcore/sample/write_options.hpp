// The choices in writing a sample profile.
#pragma once

#include <cstdint>

#include "profcore/core/options.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::sample {

/// Which format is written, and how.
struct write_options {
  /// `sample_extensible`, `sample_text`, `sample_binary` or `sample_gcov`.
  file_format format = file_format::sample_extensible;
  /// Extensible only: names become MD5 hashes. They do anyway if the profile knows some name only by its hash.
  bool use_md5 = false;
  /// Extensible only: every section is compressed.
  bool compress = false;
  /// Extensible only: vtable counts are kept, which makes the file unreadable before LLVM 22.
  bool vtables = false;
  /// Functions without inlinees get sections of their own, or `!Flat` in text, so that ThinLTO can skip them.
  bool split_layout = false;
  /// Is told of whatever the format cannot hold.
  warning_handler on_warning = {};
  /// `sample_gcov` only: 2 for GCC 12 to 15, 1 for earlier releases, or 407 for the one version that LLVM reads.
  std::uint32_t gcov_version = 2;
};

}  // namespace profcore::inline v1::sample
