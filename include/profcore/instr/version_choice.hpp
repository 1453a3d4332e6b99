#pragma once

#include <cstdint>

#include "profcore/instr/indexed_reader.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {
namespace detail {

inline constexpr std::uint32_t oldest_written_version = 7;

inline void join(provenance& into, const provenance& other) noexcept {
  if (other.oldest != 0 && (into.oldest == 0 || other.oldest < into.oldest)) into.oldest = other.oldest;
  if (other.newest > into.newest) into.newest = other.newest;
  into.hashing_unknown = into.hashing_unknown || other.hashing_unknown;
  into.before_12 = into.before_12 || other.before_12;
  into.maybe_before_12 = into.maybe_before_12 || other.maybe_before_12;
}

/// For a raw file, the newest indexed version that every compiler which writes such files accepts.
inline provenance provenance_of(const metadata& input) noexcept {
  const bool is_raw = input.format == file_format::instr_raw;
  if (!is_raw && input.format != file_format::instr_indexed) return {.hashing_unknown = true};
  std::uint32_t version = input.version;
  if (is_raw)
    version = input.version == 11 ? 14 : input.version >= 9 ? input.version + 2 : input.kind.temporal ? 10 : 7;
  if (version < oldest_written_version) version = oldest_written_version;
  return {version, version, is_raw && input.version == 10, input.version < (is_raw ? 5 : oldest_written_version),
          is_raw && input.version == 5};
}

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

/// The oldest version that holds all of the profile, apart from its binary ids.
inline std::uint32_t version_needed(const profile& data) noexcept {
  std::uint32_t version = data.kind().temporal ? indexed_since::traces : oldest_written_version;
  const auto need = [&](bool used, std::uint32_t since) { version = used && since > version ? since : version; };
  for (const record& each : data.records()) {
    need(!each.bitmap.empty(), indexed_since::bitmaps);
    need(!each.sites(value_kind::vtable).empty(), indexed_since::vtables);
    need(!each.uniformity.empty(), indexed_since::uniformity);
  }
  return version;
}

/// The first LLVM release that reads a version.
constexpr unsigned release_of(std::uint32_t version) noexcept {
  return version == 7 ? 12 : version <= 12 ? version + 7 : version + 9;
}

/// The version that the compiler which made the inputs accepts.
inline std::uint32_t choose_version(const profile& data, const warning_handler& on_warning) {
  const provenance& origin = store_access::of(data).origin;
  const auto assume = [&](pieces why, unsigned release) {
    warn(on_warning, fail(errc::assumption, {concat(why), "; writing for LLVM ", release,
                                             " (choose another release with --for-llvm=N)"}));
  };
  const std::uint32_t needed = version_needed(data);
  std::uint32_t version = origin.oldest > needed ? origin.oldest : needed;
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
    assume({"the inputs are from different compiler releases"}, release_of(version));
  }
  return version;
}

/// Clang hashes functions as the file's version tells it to, so the wrong one makes them look out of date.
inline void check_hashes_fit(const profile& data, std::uint32_t version, const warning_handler& on_warning) {
  const hash_evidence hashes(data);
  const provenance& origin = store_access::of(data).origin;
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

}  // namespace detail

/// The indexed version that an LLVM release writes, from 12 on.
inline result<std::uint32_t> indexed_version_for_llvm(std::uint64_t release) {
  if (release < detail::release_of(detail::oldest_written_version)) {
    return detail::fail(errc::invalid_argument, {"profiles are written for LLVM 12 and later, not for ", release});
  }
  std::uint32_t version = detail::newest_indexed_version;
  while (detail::release_of(version) > release) --version;
  return version;
}

}  // namespace profcore::inline v1::instr
