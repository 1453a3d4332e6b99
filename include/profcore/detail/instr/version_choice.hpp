#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/core/options.hpp"
#include "profcore/detail/instr/provenance.hpp"

namespace profcore::inline v1::instr::detail {

/// What front-end hashes say of the clang that made them. It packs up to ten statement codes of 6 bits each
/// into a hash, and uses MD5 for longer functions. From release 22 the MD5 loses its top four bits.
struct hash_evidence {
  std::size_t packed = 0, full_packed = 0, short_digests = 0, long_digests = 0;

  explicit hash_evidence(const profile& data) noexcept {
    if (!data.kind().front_end) return;
    for (const record& each : data.records()) {
      std::uint64_t rest = each.hash;
      while ((rest & 63) >= 1 && (rest & 63) <= 32) rest >>= 6;
      if (each.hash >> 60 != 0) {
        ++long_digests;
      } else if (rest == 0) {
        ++(each.hash >> 54 != 0 ? full_packed : packed);
      } else if (each.hash >> 40 != 0) {
        ++short_digests;
      }
    }
  }
};

/// The oldest version that holds all of the profile with its meaning, apart from its binary ids.
inline std::uint32_t version_needed(const profile& data) noexcept {
  std::uint32_t version = data.kind().temporal ? indexed_since::traces : oldest_written_version;
  const auto need = [&](bool used, std::uint32_t since) { version = used ? std::max(version, since) : version; };
  need(data.kind().memprof, indexed_since::heap_section);
  const provenance origin = list_access::origin_of(data);
  const bool keeps_old_numbering = origin.bitmaps_of_18 && !origin.bitmaps_since_19;
  for (const record& each : data.records()) {
    need(!each.bitmap.empty(), keeps_old_numbering ? indexed_since::bitmaps : indexed_since::renumbered_bitmaps);
    need(!each.sites(value_kind::vtable).empty(), indexed_since::vtables);
    need(!each.uniformity.empty(), indexed_since::uniformity);
  }
  return version;
}

/// The version that the compiler which made the inputs accepts.
inline std::uint32_t choose_version(const profile& data, const warning_handler& on_warning) {
  const provenance origin = list_access::origin_of(data);
  const auto assume = [&](pieces why, unsigned release) {
    warn(on_warning, fail(errc::assumption, {concat(why), "; writing for LLVM ", release,
                                             " (choose another release with --for-llvm=N)"}));
  };
  std::uint32_t version = std::max(origin.oldest, version_needed(data));
  const hash_evidence hashes(data);
  const bool may_be_22 = data.kind().front_end && version < indexed_since::short_hashes &&
                         hashes.long_digests == 0 &&
                         (origin.oldest == 0 || origin.oldest == indexed_since::short_hashes - 1);
  if (may_be_22 && origin.newest >= indexed_since::short_hashes) return indexed_since::short_hashes;
  if (may_be_22 && origin.hashing_unknown && hashes.short_digests > 0) {
    version = indexed_since::short_hashes;
    // One of an older clang's digests in 16 is short by chance.
    if (hashes.short_digests < 6)
      assume({"the inputs fit clang 22 best, but could be from an earlier release"}, 22);
  } else if (may_be_22 && origin.hashing_unknown && hashes.full_packed > 0) {
    assume({"the inputs do not show whether clang 22 or an earlier release made them"}, release_of(version));
  } else if (origin.before_12) {
    assume({"an input is from before LLVM 12, whose compilers do not read indexed version 7, the oldest written"},
           release_of(version));
  } else if (origin.maybe_before_12) {
    assume({"an input is from LLVM 10, 11 or 12, of which only 12 reads indexed version 7, the oldest written"},
           release_of(version));
  } else if (origin.oldest != origin.newest && (data.kind().front_end || version != origin.oldest)) {
    const bool hashes_differ = data.kind().front_end && version < indexed_since::short_hashes &&
                               (origin.newest >= indexed_since::short_hashes ||
                                (origin.newest == indexed_since::short_hashes - 1 && origin.hashing_unknown));
    assume({"the inputs are from different compiler releases",
            version != origin.oldest
                ? concat({"; to keep all their data, the result cannot be read before LLVM ", release_of(version)})
                : "",
            hashes_differ ? "; clang 22 and later will find their longer functions out of date" : ""},
           release_of(version));
  }
  return version;
}

/// Clang hashes functions as the file's version tells it to, so the wrong one makes them look out of date.
inline void check_hashes_fit(const profile& data, std::uint32_t version, const warning_handler& on_warning) {
  const hash_evidence hashes(data);
  const provenance origin = list_access::origin_of(data);
  if (hashes.packed == 0) return;  // Not from clang.
  const bool is_short =
      hashes.long_digests == 0 && hashes.short_digests >= (origin.oldest >= indexed_since::short_hashes ? 1 : 6);
  if (version >= indexed_since::short_hashes ? hashes.long_digests == 0 : !is_short) return;
  warn(on_warning,
       fail(errc::assumption,
            {"these front-end hashes are from clang ", is_short ? "22 or later" : "21 or earlier",
             "; in indexed version ", version, ", clang will find ",
             counted(is_short ? hashes.short_digests : hashes.long_digests, "function"), " out of date"}));
}

/// llvm-cov numbers the bits of MC/DC bitmaps as the file's version tells it to.
inline void check_bitmaps_fit(const profile& data, std::uint32_t version, bool was_asked_for,
                              const warning_handler& on_warning) {
  if (version < indexed_since::bitmaps) return;
  const provenance origin = list_access::origin_of(data);
  const bool is_old = version < indexed_since::renumbered_bitmaps;
  if (is_old ? origin.bitmaps_since_19 : origin.bitmaps_of_18) {
    warn(on_warning, fail(errc::data_loss,
                          {"llvm-cov will misread the MC/DC bitmaps from clang ", is_old ? "19 or later" : "18",
                           ", since indexed version ", version, " numbers their bits in another way"}));
  } else if (!was_asked_for && !origin.bitmaps_of_18 && !origin.bitmaps_since_19) {
    warn(on_warning,
         fail(errc::assumption, {"the MC/DC bitmaps are taken to be from clang 19 or later; if they are "
                                 "from 18, pass --for-llvm=18"}));
  }
}

}  // namespace profcore::inline v1::instr::detail
