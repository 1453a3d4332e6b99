#pragma once

#include <cstdint>
#include <string>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/instr/counts.hpp"

namespace profcore::inline v1::instr::detail {

inline constexpr std::uint32_t oldest_heap_version = 2, newest_heap_version = 4;

/// The heap section of an indexed profile, as it is stored. A profile carries it so, which keeps its decoder out of
/// programs that only load and save.
struct stored_heap {
  std::string bytes;
  std::uint64_t origin = 0;  // Where it began in its file, from whose start its offsets count.

  cursor at(std::uint64_t offset, const char* field) const noexcept {
    cursor in(as_bytes(bytes), std::endian::little, origin);
    in.seek(offset - origin, field);
    return in;
  }

  /// Calls `visit(position)` for each offset that it holds: those of the header, and those of each hash table.
  template <class = void>
  result<void> for_each_offset(function_ref<void(std::size_t)> visit) const {
    cursor header = at(origin, "heap section");
    const std::uint64_t version = header.u64("heap section");
    const auto take = [&](cursor& in) {
      const std::uint64_t offset = in.u64("heap section");
      if (offset != 0) visit(in.position() - 8);
      return offset;
    };
    for (std::uint64_t field = 0; field < (version == 2 ? 5 : version); ++field) {
      const std::uint64_t offset = take(header);
      if (!header) return header.error();
      if (version == 2 ? field % 2 != 0 : field != 2) continue;
      cursor table = at(offset, "a hash table of the heap section");
      const std::uint64_t buckets = table.u64("heap section");
      table.skip(8, "heap section");
      for (std::size_t left = table.count(buckets, 8, "heap section"); left > 0; --left) take(table);
      if (!table) return table.error();
    }
    return {};
  }

  /// Appends it as it would be if it began at `start`, padded to 8 bytes.
  template <class = void>
  result<void> put(byte_buffer& out, std::uint64_t start) const {
    const std::size_t first = out.size();
    out.put(bytes);
    out.put_repeated(0, padding(bytes.size()));
    return for_each_offset([&](std::size_t position) {
      store(out.data() + first + position, load<std::uint64_t>(&bytes[position]) - origin + start);
    });
  }
};

}  // namespace profcore::inline v1::instr::detail
