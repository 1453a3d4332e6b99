#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/compress/zlib.hpp"
#include "profcore/instr/record.hpp"

// The sections that raw and indexed profiles have in common.
namespace profcore::inline v1::instr::detail {

inline constexpr char name_separator = '\x01';

/// Unpacks a run of name blocks into `text`, and lists the names in it.
template <class = void>
result<std::vector<std::string_view>> read_names(const cursor& section, byte_buffer& text, const limits& bounds,
                                                 const char* field) {
  const auto each_block = [&](auto visit) -> result<void> {
    for (cursor in = section; !in.at_end();) {
      const location start = in.where();
      const std::uint64_t plain_size = in.uleb(field);
      if (plain_size == 0 && in) continue;  // Padding between blocks.
      const std::uint64_t packed_size = in.uleb(field);
      const byte_span stored = in.bytes(packed_size != 0 ? packed_size : plain_size, field);
      if (!in) return in.error();
      PROFCORE_DETAIL_TRY(visit(start, stored, plain_size, packed_size != 0));
    }
    return {};
  };
  std::uint64_t total = 0;
  PROFCORE_DETAIL_TRY(each_block([&](location, byte_span, std::uint64_t size, bool) {
    total = saturating_add(total, saturating_add(size, 1));
    return result<void>{};
  }));
  // A claim beyond these bounds is refused by the block that makes it.
  if (total <= bounds.max_inflated_bytes && total / 1032 <= section.remaining()) text.reserve(to_size(total) + 512);
  PROFCORE_DETAIL_TRY(
      each_block([&](location start, byte_span stored, std::uint64_t size, bool is_packed) -> result<void> {
        if (is_packed) {
          PROFCORE_DETAIL_TRY(decompress_zlib(stored, size, text, bounds, field, start));
        } else {
          text.put(stored);
        }
        text.put(name_separator);
        return {};
      }));
  std::vector<std::string_view> names;
  for (std::string_view rest = text.text(); !rest.empty();) {
    const std::string_view name = take_until(rest, name_separator);
    if (name.empty()) continue;
    // A name's view and hash are larger than a short name, so they too count against the limit.
    if (names.size() * 128 > bounds.max_inflated_bytes) {
      return fail(errc::limit_exceeded, section.where(),
                  {field, " holds more names than max_inflated_bytes allows"});
    }
    names.push_back(name);
  }
  return names;
}

template <class = void>
result<void> read_binary_ids(cursor in, std::vector<std::string>& ids) {
  while (!in.at_end()) {
    const location start = in.where();
    const std::string_view id = in.text(in.u64("binary id length"), "binary id");
    in.skip(padding(id.size()), "binary id padding");
    if (!in) break;
    if (id.empty()) return fail(errc::malformed, start, {"binary id length: expected at least 1, found 0"});
    ids.emplace_back(id);
  }
  return in.status();
}

/// The sites of one kind as they are stored: a length for each site, then all their (value, count) pairs.
struct stored_sites {
  std::uint32_t kind;
  byte_span lengths, pairs;
  location where;
};

/// Reads one function's value data, and calls `visit(stored_sites)` for each kind.
template <class Visit>
result<void> read_value_data(cursor& from, Visit visit) {
  const location start = from.where();
  const std::uint32_t size = from.u32("value data size");
  const std::uint32_t kinds = from.u32("value data's number of kinds");
  if (!from) return from.error();
  if (size < 8 || size % 8 != 0) {
    return fail(errc::malformed, start, {"value data size: expected a positive multiple of 8, found ", size});
  }
  cursor in = from.sub(size - 8, "value data");
  for (std::uint32_t i = 0, seen = 0; i < kinds && in; ++i) {
    stored_sites sites{0, {}, {}, in.where()};
    sites.kind = in.u32("value kind");
    sites.lengths = in.bytes(in.u32("number of value sites"), "value site lengths");
    in.align(8, "value site padding");
    std::uint64_t values = 0;
    for (const std::byte length : sites.lengths) values += static_cast<std::uint8_t>(length);
    sites.pairs = in.bytes(values * 16, "value site's values");
    if (!in) break;
    if (sites.kind >= value_kind_count || (seen >> sites.kind & 1) != 0) {
      return fail(errc::malformed, sites.where,
                  {"value kind: expected each of 0 to 2 at most once, found ", sites.kind});
    }
    seen |= 1U << sites.kind;
    PROFCORE_DETAIL_TRY(visit(sites));
  }
  if (in && !in.at_end()) {
    return fail(errc::malformed, start, {"value data size: expected ", size - in.remaining(), ", found ", size});
  }
  return in.status();
}

/// The reusable memory behind the record that a reader hands out.
template <class = void>
struct record_builder {
  std::vector<std::uint64_t> counters;
  std::vector<std::uint8_t> bitmap, uniformity;
  std::vector<value_count> values[value_kind_count];
  std::vector<std::uint32_t> site_lengths[value_kind_count];

  void clear() noexcept {
    counters.clear();
    bitmap.clear();
    uniformity.clear();
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      values[kind].clear();
      site_lengths[kind].clear();
    }
  }

  record view(std::string_view name, std::uint64_t name_hash, std::uint64_t hash) {
    record built{name, hash, counters, bitmap, uniformity, {}, name_hash};
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      sites_[kind].clear();
      const value_count* next = values[kind].data();
      for (const std::uint32_t length : site_lengths[kind])
        sites_[kind].emplace_back(std::exchange(next, next + length), length);
      built.sites_by_kind[kind] = sites_[kind];
    }
    return built;
  }

 private:
  std::vector<value_site> sites_[value_kind_count];
};

}  // namespace profcore::inline v1::instr::detail
