#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "profcore/detail/base/arithmetic.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/parts.hpp"
#include "profcore/sample/normalize.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// A place in a line table.
template <class T>
concept coded_place = requires(const T& at) { at.line_offset + at.discriminator + at.gcc_release; };

/// What compilers pack into a DWARF discriminator. Each unit of a binary has the encoding of its own compiler.
///
/// Clang packs a base and a duplication factor into fields of varying width. GCC up to release 15 gives a plain
/// number. From 16 on it has 8 bits of base, 7 of duplication factor, and 11 that number the copies of a loop.
struct discriminator_codec {
  bool is_flow_sensitive = false;

  /// The number by which the compiler looks the place up in a profile.
  constexpr std::uint32_t base(const coded_place auto& at) const noexcept {
    const std::uint32_t packed = at.discriminator;
    if (at.gcc_release != 0) return at.gcc_release >= first_packing_gcc ? packed & 0xff : packed;
    if (is_flow_sensitive) return packed;
    const bool is_probe = (packed & 7) == 7 && packed > 7;
    if (is_probe) return (packed >> 28 & 1) != 0 ? packed >> 16 & 7 : packed >> 3 & 0xffff;
    return field(packed);
  }

  /// In a build with pseudo-probes, the discriminator of a call holds its probe.
  static constexpr std::uint32_t probe_index(std::uint32_t packed) noexcept {
    return packed >> 3 & ((packed >> 28 & 1) != 0 ? 0x1fffU : 0xffffU);
  }

  /// How many iterations of the source one run of an unrolled or vectorized instruction stands for.
  constexpr std::uint32_t duplication(const coded_place auto& at) const noexcept {
    const std::uint32_t packed = at.discriminator;
    if (at.gcc_release != 0) return at.gcc_release >= first_packing_gcc ? std::max(packed >> 8 & 0x7f, 1U) : 1;
    const std::uint32_t factor = field(packed >> ((packed & 1) != 0 ? 1 : (packed & 64) != 0 ? 14 : 7));
    return is_flow_sensitive || factor == 0 ? 1 : factor;
  }

  constexpr std::uint64_t iterations(const coded_place auto& at, std::uint64_t runs) const noexcept {
    return saturating_multiply(runs, duplication(at));
  }

  constexpr sample::line_location location(const coded_place auto& at) const noexcept {
    return {at.line_offset, base(at)};
  }

  /// As `location`, but each of GCC's copies of a line has its own until `join_copies`. A line counts as its
  /// hottest instruction within a copy, and as the sum of its copies.
  constexpr sample::line_location location_of_copy(const coded_place auto& at) const noexcept {
    const std::uint32_t copy = at.gcc_release >= first_packing_gcc ? at.discriminator >> 15 & 0x7ff : 0;
    if (copy == 0 || is_flow_sensitive) return location(at);
    return {at.line_offset, copy_mark | copy << 8 | base(at)};
  }

  /// Leaves `samples` in order.
  void join_copies(sample::profile& samples, executor_ref threads) const {
    if (is_flow_sensitive) return;
    std::atomic<bool> has_copies = false;
    const auto join = [&](sample::line_location& at) {
      if ((at.discriminator & copy_mark) == 0) return;
      at.discriminator &= 0xff;
      if (!has_copies) has_copies = true;
    };
    sample::detail::list_parts(samples.functions.size(), threads)
        .for_each([&](const sample::detail::list_part& part) {
          for (std::size_t i = part.begin; i < part.end; ++i) {
            sample::detail::walk(samples.functions[i], [&](sample::function& each) {
              join(each.at);
              for (sample::body_line& line : each.body) join(line.at);
            });
          }
        });
    if (has_copies) sample::normalize(samples);
  }

  static constexpr std::uint32_t first_packing_gcc = 16, copy_mark = std::uint32_t{1} << 31;

  static constexpr std::uint32_t field(std::uint32_t bits) noexcept {
    if ((bits & 1) != 0) return 0;
    return (bits >> 1 & 31) | ((bits & 64) != 0 ? bits >> 2 & 0xfe0 : 0);
  }
};

}  // namespace profcore::inline v1::trace::detail
