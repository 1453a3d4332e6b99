#pragma once

// Writing indexed and text profiles.

#include <cstdint>
#include <string>

#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/profile.hpp"
#include "profcore/instr/write_options.hpp"

namespace profcore::inline v1::instr {

namespace detail {
PROFCORE_API result<void> write_profile(const profile& data, sink_ref out, const write_options& options);
}

/// Writes `data` from front to back, so any sink will do. Errors: `invalid_argument` for another format or version,
/// `data_loss` for a name that text cannot hold, `incompatible` if the version is left open for bitmaps of clang 18
/// and of a later release, and the sink's own.
template <sink Sink>
result<void> write(const profile& data, Sink&& out, const write_options& options = {}) {
  return detail::write_profile(data, out, options);
}

/// `write` to the file at `path`, which is replaced whole or left as it was.
PROFCORE_API result<void> save(const profile& data, const std::string& path, const write_options& options = {});

/// The indexed version that an LLVM release writes; the newest for a later release than profcore knows.
/// Before release 12 it is `errc::invalid_argument`.
PROFCORE_API result<std::uint32_t> indexed_version_for_llvm(std::uint64_t release);

/// One record in the text format, which has no escapes: see `check_text_names`.
PROFCORE_API std::string to_text(const record& each, const name_table& names = {});

/// `errc::data_loss` if a name in `to_text(each, names)` would not read back, such as one with a newline.
PROFCORE_API result<void> check_text_names(const record& each, const name_table& names = {});

}  // namespace profcore::inline v1::instr
