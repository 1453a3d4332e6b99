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
  /// Extensible only: the file has the layout for vtable counts, which is unreadable before LLVM 22, even if the
  /// profile has none.
  bool vtables = false;
  /// Functions without inlinees get sections of their own, or `!Flat` in text, so that ThinLTO can skip them.
  bool split_layout = false;
  /// Is told of whatever the format cannot hold.
  warning_handler on_warning = {};
  /// `sample_gcov` only: 3 for GCC 16 and later, 2 for GCC 12 to 15, 1 for earlier releases, or 407 for the one
  /// version that LLVM reads. With 0, it is 3 if the profile has `sources` or names such as `FILE;NAME`, and
  /// else 2.
  std::uint32_t gcov_version = 0;
  /// Extensible only: leaves vtable counts out, so that LLVM 21 and earlier can read the file.
  bool drop_vtables = false;
  /// Writes the file, with a warning, even if the format lacks something that the compiler needs to use it.
  bool allow_loss = false;
  /// Whatever the format cannot hold is `errc::data_loss`. It suits a file that takes the place of its inputs.
  bool refuses_loss = false;
};

}  // namespace profcore::inline v1::sample
