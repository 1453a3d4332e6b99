#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/detail/instr/indexed/format.hpp"
#include "profcore/detail/instr/read/record_store.hpp"

namespace profcore::inline v1::instr::detail {

inline void join(provenance& into, const provenance& other) noexcept {
  if (other.oldest != 0 && (into.oldest == 0 || other.oldest < into.oldest)) into.oldest = other.oldest;
  into.newest = std::max(into.newest, other.newest);
  for (bool provenance::* flag :
       {&provenance::hashing_unknown, &provenance::before_12, &provenance::maybe_before_12,
        &provenance::bitmaps_of_18, &provenance::bitmaps_since_19}) {
    into.*flag = into.*flag || other.*flag;
  }
}

/// For a raw file, the newest indexed version that every compiler which writes such files accepts.
inline provenance provenance_of(const metadata& input, bool has_bitmaps) noexcept {
  const bool is_raw = input.format == file_format::instr_raw;
  if (!is_raw && input.format != file_format::instr_indexed) return {.hashing_unknown = true};
  std::uint32_t version = input.version;
  if (is_raw)
    version = input.version == 11 ? 14 : input.version >= 9 ? input.version + 2 : input.kind.temporal ? 10 : 7;
  version = std::max(version, oldest_written_version);
  return {.oldest = version,
          .newest = version,
          .hashing_unknown = is_raw && input.version == 10,
          .before_12 = input.version < (is_raw ? 5 : oldest_written_version),
          .maybe_before_12 = is_raw && input.version == 5,
          .bitmaps_of_18 = has_bitmaps && version < indexed_since::renumbered_bitmaps,
          .bitmaps_since_19 = has_bitmaps && version >= indexed_since::renumbered_bitmaps};
}

}  // namespace profcore::inline v1::instr::detail
