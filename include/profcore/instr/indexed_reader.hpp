#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/metadata.hpp"
#include "profcore/io/sink.hpp"

namespace profcore::inline v1::instr {
namespace detail {

inline constexpr std::uint64_t indexed_magic = 0x8169666f72706cff;

/// The first indexed version that has each feature.
namespace indexed_since {
inline constexpr std::uint32_t counter_count = 2, value_data = 3, summary = 4, memprof = 8, binary_ids = 9,
                               traces = 10, bitmaps = 11, vtables = 12, short_hashes = 13, packed_bitmaps = 14,
                               uniformity = 14;
}
inline constexpr std::uint32_t newest_indexed_version = 14;

/// The reader of an indexed profile. It is a template only so that including it is cheap.
template <class = void>
class basic_indexed_reader {
 public:
  /// Reads the header and the metadata. `file` must outlive the reader; `name` is for errors.
  static result<basic_indexed_reader> open(byte_span file, std::string_view name = {},
                                           const read_options& options = {}) {
    basic_indexed_reader reader;
    reader.file_ = file;
    reader.name_ = name;
    PROFCORE_DETAIL_TRY(in_file(reader.read_header(options.limits), name));
    return reader;
  }

  const instr::metadata& metadata() const noexcept { return facts_; }

  /// Decodes one record and no other. It is valid until the next call. `errc::not_found` if there is none.
  result<record> find(std::string_view name, std::uint64_t hash) { return in_file(look_up(name, hash), name_); }

  /// Hands every record to `take`, in the order of the file.
  template <record_sink<record> Take>
  result<void> scan(Take&& take) {
    const result<std::vector<item>> items = in_file(read_items(), name_);
    if (!items) return items.error();
    for (const item& each : *items) {
      for (cursor in = data_of(each); !in.at_end();) {
        const result<record> next = read_record(in, each);
        if (!next) return next.error().in_file(name_);
        PROFCORE_DETAIL_TRY(deliver(take, *next));
      }
    }
    return {};
  }

 private:
  struct item {
    std::uint64_t name_hash;
    std::string_view name;
    byte_span data;
  };

  basic_indexed_reader() = default;

  cursor at(std::uint64_t offset, const char* field) const noexcept {
    cursor in(file_);
    in.seek(offset, field);
    return in;
  }
  cursor data_of(const item& each) const noexcept {
    return cursor(each.data, std::endian::little, static_cast<std::uint64_t>(each.data.data() - file_.data()));
  }

  result<void> read_header(const limits& bounds) {
    cursor in(file_);
    const std::uint64_t magic = in.u64("header"), word = in.u64("header");
    if (!in) return in.error();
    if (magic != indexed_magic) {
      return fail(errc::not_a_profile, at_offset(0),
                  {"magic: expected an indexed profile's ", hex{indexed_magic}, ", found ", hex{magic}});
    }
    facts_.format = file_format::instr_indexed;
    facts_.version = static_cast<std::uint32_t>(word);
    facts_.kind = kind_from_version(word);
    if (facts_.version == 0 || facts_.version > newest_indexed_version) {
      return fail(errc::unsupported, at_offset(8),
                  {"indexed profile version: expected 1 to ", newest_indexed_version, ", found ", facts_.version});
    }
    if ((word & unassigned_version_bits) != 0) {
      return fail(errc::unsupported, at_offset(8),
                  {"version flags: found the unknown bits ", hex{word & unassigned_version_bits}});
    }
    const auto since = [&](std::uint32_t version) { return facts_.version >= version ? in.u64("header") : 0; };
    since(1);  // Once the largest function count.
    if (const std::uint64_t type = since(1); type != 0) {
      return fail(errc::unsupported, at_offset(24), {"hash type: expected 0 (MD5), found ", type});
    }
    table_offset_ = since(1);
    since(indexed_since::memprof);
    const std::uint64_t ids = since(indexed_since::binary_ids);
    const std::uint64_t traces = since(indexed_since::traces);
    const std::uint64_t vtables = since(indexed_since::vtables);
    const int summaries = facts_.version < indexed_since::summary ? 0 : facts_.kind.context_sensitive ? 2 : 1;
    for (int i = 0; i < summaries; ++i) {
      const std::uint64_t fields = in.u64("summary"), cutoffs = in.u64("summary");
      in.array(fields, 8, "summary");
      in.array(cutoffs, 24, "summary");
    }
    if (!in) return in.error();
    items_offset_ = in.offset();
    PROFCORE_DETAIL_TRY(read_table());
    if (ids != 0) {
      cursor section = at(ids, "the binary id section");
      PROFCORE_DETAIL_TRY(
          read_binary_ids(section.sub(section.u64("binary id section"), "binary id section"), facts_.binary_ids));
    }
    if (vtables != 0) PROFCORE_DETAIL_TRY(read_vtable_names(at(vtables, "the vtable names section"), bounds));
    return traces != 0 ? read_traces(at(traces, "the temporal trace section")) : result<void>{};
  }

  result<void> read_table() {
    cursor in = at(table_offset_, "the hash table");
    const std::uint64_t buckets = in.u64("hash table");
    names_ = in.u64("hash table");
    buckets_ = in.array(buckets, 8, "hash table");
    if (!in) return in.error();
    if (table_offset_ < items_offset_) {
      return fail(errc::malformed, at_offset(32),
                  {"hash table offset: expected at least ", items_offset_, ", found ", table_offset_});
    }
    if (std::has_single_bit(buckets)) return {};
    return fail(errc::malformed, at_offset(table_offset_),
                {"number of buckets: expected a power of two, found ", buckets});
  }

  result<void> read_vtable_names(cursor in, const limits& bounds) {
    const cursor section = in.sub(in.u64("vtable names section"), "vtable names section");
    if (!in) return in.error();
    byte_buffer text;
    const auto names = read_names(section, text, bounds, "the vtable names section");
    if (!names) return names.error();
    for (const std::string_view name : *names) facts_.vtable_names.emplace_back(name);
    return {};
  }

  result<void> read_traces(cursor in) {
    const std::uint64_t count = in.u64("number of temporal traces");
    facts_.traces_seen = in.u64("temporal trace stream size");
    facts_.traces.resize(in.count(count, 16, "temporal trace section"));
    for (temporal_trace& trace : facts_.traces) {
      trace.weight = in.u64("temporal trace");
      trace.functions.resize(in.count(in.u64("temporal trace"), 8, "temporal trace"));
      for (std::uint64_t& function : trace.functions) function = in.u64("temporal trace");
    }
    return in.status();
  }

  static item read_item(cursor& in) noexcept {
    const std::uint64_t hash = in.u64("name hash"), name_size = in.u64("name length"),
                        data_size = in.u64("data length");
    const std::string_view name = in.text(name_size, "function name");
    return {hash, name, in.bytes(data_size, "function data")};
  }

  result<std::vector<item>> read_items() const {
    cursor in = at(items_offset_, "the first bucket").sub(table_offset_ - items_offset_, "buckets");
    std::vector<item> items(in.count(names_, 24, "buckets"));
    std::vector<std::string_view> names(items.size());
    for (std::size_t i = 0, in_bucket = 0; i < items.size() && in; ++i, --in_bucket) {
      while (in_bucket == 0 && in) in_bucket = in.u16("bucket size");
      items[i] = read_item(in);
      names[i] = items[i].name;
    }
    if (!in) return in.error();
    if (in.remaining() >= 8) {
      return fail(errc::malformed, in.where(), {"number of names: the table says ", names_, ", but more follow"});
    }
    std::vector<std::uint64_t> hashes(items.size());
    hash_names(names, hashes.data());
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (hashes[i] == items[i].name_hash && !names[i].empty()) continue;
      return fail(errc::malformed, data_of(items[i]).where(),
                  {"hash of the name ", quoted{names[i]}, ": expected ", hex{hashes[i]}, ", found ",
                   hex{items[i].name_hash}});
    }
    return items;
  }

  result<record> look_up(std::string_view name, std::uint64_t hash) {
    const std::uint64_t key = name_hash(name);
    const auto bucket = load<std::uint64_t>(&buckets_[to_size(key & (buckets_.size() / 8 - 1)) * 8]);
    cursor in = at(bucket, "a bucket");
    for (unsigned left = bucket != 0 ? in.u16("bucket size") : 0; left > 0 && in; --left) {
      const item each = read_item(in);
      if (!in || each.name != name) continue;
      for (cursor data = data_of(each); !data.at_end();) {
        result<record> next = read_record(data, each);
        if (!next || next->hash == hash) return next;
      }
      return fail(errc::not_found, {quoted{name}, " is in the profile, but not with the hash ", hex{hash}});
    }
    if (!in) return in.error();
    return fail(errc::not_found, {quoted{name}, " is not in the profile"});
  }

  result<record> read_record(cursor& in, const item& owner) {
    built_.clear();
    const std::uint64_t hash = in.u64("function hash");
    const location count_place = in.where();
    const std::uint64_t count =
        facts_.version >= indexed_since::counter_count ? in.u64("number of counters") : in.remaining() / 8;
    built_.counters.resize(in.count(count, 8, "counter list"));
    if (in && count == 0) {
      return fail(errc::malformed, count_place,
                  {"number of counters of ", quoted{owner.name}, ": expected at least 1, found 0"});
    }
    for (std::uint64_t& counter : built_.counters) counter = in.u64("counter list");
    if (facts_.version >= indexed_since::bitmaps) read_bits(in, built_.bitmap, "bitmap");
    if (facts_.version >= indexed_since::uniformity) read_bits(in, built_.uniformity, "uniformity bit list");
    if (!in) return in.error();
    if (facts_.version >= indexed_since::value_data) {
      PROFCORE_DETAIL_TRY(read_value_data(in, [&](const stored_sites& stored) {
        for (const std::byte length : stored.lengths)
          built_.site_lengths[stored.kind].push_back(static_cast<std::uint8_t>(length));
        for (std::size_t i = 0; i < stored.pairs.size(); i += 16) {
          built_.values[stored.kind].push_back(
              {load<std::uint64_t>(&stored.pairs[i]), load<std::uint64_t>(&stored.pairs[i + 8])});
        }
        return result<void>{};
      }));
    }
    return built_.view(owner.name, owner.name_hash, hash);
  }

  void read_bits(cursor& in, std::vector<std::uint8_t>& bits, const char* field) const {
    const std::size_t width = facts_.version >= indexed_since::packed_bitmaps ? 1 : 8;
    const byte_span stored = in.array(in.u64(field), width, field);
    in.skip(padding(stored.size()), field);
    for (std::size_t i = 0; i < stored.size(); i += width) bits.push_back(static_cast<std::uint8_t>(stored[i]));
  }

  byte_span file_, buckets_;
  std::string name_;
  instr::metadata facts_;
  std::uint64_t items_offset_ = 0, table_offset_ = 0, names_ = 0;
  record_builder<> built_;
};

}  // namespace detail

/// Looks up single functions in an indexed profile, such as the bytes of a `mapped_file`.
using indexed_reader = detail::basic_indexed_reader<>;

}  // namespace profcore::inline v1::instr
