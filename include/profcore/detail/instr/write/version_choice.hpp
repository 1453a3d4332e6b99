#pragma once

#include <algorithm>
#include <cstdint>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/instr/write/provenance.hpp"

namespace profcore::inline v1::instr::detail {

/// What front-end hashes say of the clang that made them. It packs up to ten statement codes of 6 bits each
/// into a hash, and uses MD5 for longer functions. From release 22 the MD5 loses its top four bits.
struct hash_evidence {
  std::size_t packed = 0, full_packed = 0, short_digests = 0, long_digests = 0;

  void look_at(std::uint64_t hash) noexcept {
    std::uint64_t rest = hash;
    while ((rest & 63) >= 1 && (rest & 63) <= 32) rest >>= 6;
    if (hash >> 60 != 0) {
      ++long_digests;
    } else if (rest == 0) {
      ++(hash >> 54 != 0 ? full_packed : packed);
    } else if (hash >> 40 != 0) {
      ++short_digests;
    }
  }

  void absorb(const hash_evidence& other) noexcept {
    packed += other.packed;
    full_packed += other.full_packed;
    short_digests += other.short_digests;
    long_digests += other.long_digests;
  }
};

/// The parts of records that not every version can hold.
struct used_features {
  bool bitmaps = false, vtables = false, uniformity = false;

  void look_at(const record& each) noexcept {
    absorb({!each.bitmap.empty(), !each.sites(value_kind::vtable).empty(), !each.uniformity.empty()});
  }
  void absorb(used_features other) noexcept {
    bitmaps |= other.bitmaps;
    vtables |= other.vtables;
    uniformity |= other.uniformity;
  }
};

/// All that the choice of a version depends on.
struct version_evidence {
  profile_kind kind = {};
  provenance origin = {};
  hash_evidence hashes = {};
  used_features used = {};
};

/// The oldest version that holds all of the profile with its meaning, apart from its binary ids.
inline std::uint32_t version_needed(const version_evidence& data) noexcept {
  std::uint32_t version = data.kind.temporal ? indexed_since::traces : oldest_written_version;
  const auto need = [&](bool used, std::uint32_t since) { version = used ? std::max(version, since) : version; };
  need(data.kind.memprof, indexed_since::heap_section);
  const bool keeps_old_numbering = data.origin.bitmaps_of_18 && !data.origin.bitmaps_since_19;
  need(data.used.bitmaps, keeps_old_numbering ? indexed_since::bitmaps : indexed_since::renumbered_bitmaps);
  need(data.used.vtables, indexed_since::vtables);
  need(data.used.uniformity, indexed_since::uniformity);
  return version;
}

/// The version that the compiler which made the inputs accepts.
inline std::uint32_t choose_version(const version_evidence& data, const warning_handler& on_warning) {
  const provenance& origin = data.origin;
  const auto assume = [&](pieces why, unsigned release) {
    warn(on_warning,
         fail(errc::assumption, {concat(why), "; writing for LLVM ", release, " (choose another release with ",
                                 remedy::instr_indexed_version, ")"}));
  };
  std::uint32_t version = std::max(origin.oldest, version_needed(data));
  const hash_evidence& hashes = data.hashes;
  const bool may_be_22 = data.kind.front_end && version < indexed_since::short_hashes && hashes.long_digests == 0 &&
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
  } else if (origin.oldest != origin.newest && (data.kind.front_end || version != origin.oldest)) {
    const bool hashes_differ = data.kind.front_end && version < indexed_since::short_hashes &&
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
inline void check_hashes_fit(const version_evidence& data, std::uint32_t version,
                             const warning_handler& on_warning) {
  const hash_evidence& hashes = data.hashes;
  const provenance& origin = data.origin;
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
inline result<void> check_bitmaps_fit(const version_evidence& data, std::uint32_t version, bool was_asked_for,
                                      const warning_handler& on_warning) {
  if (version < indexed_since::bitmaps) return {};
  const provenance& origin = data.origin;
  if (!was_asked_for && origin.bitmaps_of_18 && origin.bitmaps_since_19) {
    return fail(
        errc::incompatible,
        {"clang 18 numbers the bits of MC/DC bitmaps otherwise than later releases, and the inputs have both; "
         "merge them apart, or choose whose bitmaps llvm-cov reads right with ",
         remedy::instr_indexed_version});
  }
  const bool is_old = version < indexed_since::renumbered_bitmaps;
  if (is_old ? origin.bitmaps_since_19 : origin.bitmaps_of_18) {
    warn(on_warning, fail(errc::data_loss,
                          {"llvm-cov will misread the MC/DC bitmaps from clang ", is_old ? "19 or later" : "18",
                           ", since indexed version ", version, " numbers their bits in another way"}));
  } else if (!was_asked_for && !origin.bitmaps_of_18 && !origin.bitmaps_since_19) {
    warn(on_warning,
         fail(errc::assumption, {"the MC/DC bitmaps are taken to be from clang 19 or later; if they are "
                                 "from 18, use ",
                                 remedy::instr_indexed_version_of_18}));
  }
  return {};
}

}  // namespace profcore::inline v1::instr::detail
