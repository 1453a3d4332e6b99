#pragma once

// What GCC's notes and data have in common: a header, and then records of a tag, a length and a body.

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/coverage/declarations.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

inline constexpr std::uint32_t notes_magic = 0x67636e6f, data_magic = 0x67636461;

namespace tag {
inline constexpr std::uint32_t end = 0, function = 0x01000000, blocks = 0x01410000, arcs = 0x01430000,
                               lines = 0x01450000, conditions = 0x01470000, paths = 0x01490000,
                               first_counters = 0x01a10000, summary = 0xa1000000, program_summary = 0xa3000000;
/// From the tag of one kind of counters to the next.
inline constexpr std::uint32_t counters_step = 1 << 17;
}  // namespace tag

/// The layout follows the release that a file names, whichever compiler wrote it.
struct header {
  std::endian order = std::endian::little;
  std::uint32_t version = 0;  ///< Four characters, such as `B53*`.
  unsigned major = 0, minor = 0;
  std::uint32_t stamp = 0, checksum = 0;
  bool counts_bytes = false;  ///< Otherwise lengths count words.

  bool is_at_least(unsigned wanted_major, unsigned wanted_minor = 0) const noexcept {
    return major != wanted_major ? major > wanted_major : minor >= wanted_minor;
  }
  std::uint64_t bytes_in(std::uint32_t length) const noexcept {
    return std::uint64_t{length} * (counts_bytes ? 1 : 4);
  }
};

/// Reads the header, and leaves `in` behind it in the file's byte order. `what` is for messages.
template <class = void>
result<header> read_header(cursor& in, std::uint32_t magic, std::string_view what) {
  if (in.at_end()) return fail(errc::empty, {"the file is empty, and should hold gcov ", what});
  header head;
  if (cursor(in).u32("magic") != magic) head.order = std::endian::big;
  in = cursor(in.rest(), head.order);
  if (in.u32("magic") != magic && in) return fail(errc::not_a_profile, at_offset(0), {"this is not gcov ", what});
  head.version = in.u32("version");
  head.stamp = in.u32("stamp");
  if (!in) return in.error();
  const auto first = static_cast<char>(head.version >> 24);
  const unsigned second = digit_value(static_cast<char>(head.version >> 16)),
                 third = digit_value(static_cast<char>(head.version >> 8));
  if ((!is_digit(first) && (first < 'A' || first > 'Z')) || second > 9 || third > 9)
    return fail(errc::unsupported, at_offset(4), {"the version ", hex{head.version}, " names no release of GCC"});
  head.major = is_digit(first) ? digit_value(first) : static_cast<unsigned>(first - 'A') * 10 + second;
  head.minor = is_digit(first) ? second * 10 + third : third;
  // Linux kernels that predate GCC 12 write the earlier layout under its version.
  cursor ahead = in;
  const bool is_old_kernel = magic == data_magic && ahead.u32("tag") == tag::function && ahead.u32("length") == 3;
  head.counts_bytes = head.major >= 12 && !is_old_kernel;
  if (head.counts_bytes) head.checksum = in.u32("checksum");
  if (!in) return in.error();
  return head;
}

inline std::string_view read_string(cursor& in, const header& head, const char* field) noexcept {
  std::string_view text = in.text(head.bytes_in(in.u32(field)), field);
  while (text.ends_with('\0')) text.remove_suffix(1);
  return text;
}

}  // namespace profcore::inline v1::coverage::detail::gcov
