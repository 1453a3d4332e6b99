#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/detail/heap/stored_heap.hpp"
#include "profcore/detail/instr/indexed_format.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/indexed_reader.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

template <class>
class indexed_parser {
 public:
  indexed_parser(byte_span file, std::string_view path) : name(path), file_(file) {}

  std::string name;
  metadata facts;

  /// Reads all but the records. It comes before the other calls.
  result<void> read_header(const limits& bounds) {
    cursor in(file_);
    const std::uint64_t magic = in.u64("header"), word = in.u64("header");
    if (!in) return in.error();
    if (magic != indexed_magic) {
      return fail(errc::not_a_profile, at_offset(0),
                  {"magic: expected an indexed profile's ", hex{indexed_magic}, ", found ", hex{magic}});
    }
    facts.format = file_format::instr_indexed;
    facts.version = static_cast<std::uint32_t>(word);
    facts.kind = kind_from_version(word);
    if (facts.version == 0 || facts.version > newest_indexed_version) {
      return fail(errc::unsupported, at_offset(8),
                  {"indexed profile version: expected 1 to ", newest_indexed_version, ", found ", facts.version});
    }
    if ((word & unassigned_version_bits) != 0) {
      return fail(errc::unsupported, at_offset(8),
                  {"version flags: found the unknown bits ", hex{word & unassigned_version_bits}});
    }
    const auto since = [&](std::uint32_t version) { return facts.version >= version ? in.u64("header") : 0; };
    since(1);  // Once the largest function count.
    if (const std::uint64_t type = since(1); type != 0) {
      return fail(errc::unsupported, at_offset(24), {"hash type: expected 0 (MD5), found ", type});
    }
    table_offset_ = since(1);
    heap_offset_ = since(indexed_since::memprof);
    const std::uint64_t ids = since(indexed_since::binary_ids);
    const std::uint64_t traces = since(indexed_since::traces);
    const std::uint64_t vtables = since(indexed_since::vtables);
    heap_end_ = file_.size();
    for (const std::uint64_t next : {ids, traces, vtables})
      heap_end_ = next > heap_offset_ ? std::min(heap_end_, next) : heap_end_;
    const int summaries = facts.version < indexed_since::summary ? 0 : facts.kind.context_sensitive ? 2 : 1;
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
          read_binary_ids(section.sub(section.u64("binary id section"), "binary id section"), facts.binary_ids));
    }
    if (vtables != 0) PROFCORE_DETAIL_TRY(read_vtable_names(at(vtables, "the vtable names section"), bounds));
    return traces != 0 ? read_traces(at(traces, "the temporal trace section")) : result<void>{};
  }

  /// Copies the heap section, if there is one. `errc::unsupported` if only its version is at fault.
  result<void> read_heap(stored_heap& section) const {
    if (!facts.kind.memprof) return {};
    const cursor in = at(heap_offset_, "the heap section").sub(heap_end_ - heap_offset_, "heap section");
    if (!in) return in.error();
    // The first version begins with an offset, and has no number.
    const std::uint64_t word = heap_offset_ != 0 ? cursor(in).u64("heap section") : 0,
                        version = word > heap_offset_ ? 0 : word;
    if (version < oldest_heap_version || version > newest_heap_version) {
      return fail(errc::unsupported, in.where(),
                  {"version of the heap (MemProf) section: expected ", oldest_heap_version, " to ",
                   newest_heap_version, ", found ", version});
    }
    section = {std::string(as_text(in.rest())), heap_offset_};
    return section.for_each_offset([](std::size_t) {});
  }

  /// As many as the file has room for, at most.
  std::size_t name_count() const noexcept { return to_size(std::min<std::uint64_t>(names_, file_.size() / 40)); }

  result<record> look_up(std::string_view wanted, std::uint64_t hash) {
    const std::uint64_t key = name_hash(wanted);
    const auto bucket = load<std::uint64_t>(&buckets_[to_size(key & (buckets_.size() / 8 - 1)) * 8]);
    cursor in = at(bucket, "a bucket");
    for (unsigned left = bucket != 0 ? in.u16("bucket size") : 0; left > 0 && in; --left) {
      const item each = read_item(in);
      if (!in || each.name != wanted) continue;
      for (cursor data = data_of(each); !data.at_end();) {
        result<record> next = read_record(data, each);
        if (!next || next->hash == hash) return next;
      }
      return fail(errc::not_found, {quoted{wanted}, " is in the profile, but not with the hash ", hex{hash}});
    }
    if (!in) return in.error();
    return fail(errc::not_found, {quoted{wanted}, " is not in the profile"});
  }

  /// An error of `take` is passed on as it is.
  result<void> scan(record_sink_ref<record> take) {
    const result<std::vector<item>> items = in_file(read_items(), name);
    if (!items) return items.error();
    for (const item& each : *items) {
      for (cursor in = data_of(each); !in.at_end();) {
        const result<record> next = read_record(in, each);
        if (!next) return next.error().in_file(name);
        PROFCORE_DETAIL_TRY(take(*next));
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

  cursor at(std::uint64_t offset, const char* field) const noexcept {
    cursor in(file_);
    in.seek(offset, field);
    return in;
  }
  cursor data_of(const item& each) const noexcept {
    return cursor(each.data, std::endian::little, static_cast<std::uint64_t>(each.data.data() - file_.data()));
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
    for (const std::string_view each : *names) facts.vtable_names.emplace_back(each);
    return {};
  }

  result<void> read_traces(cursor in) {
    const std::uint64_t count = in.u64("number of temporal traces");
    facts.traces_seen = in.u64("temporal trace stream size");
    facts.traces.resize(in.count(count, 16, "temporal trace section"));
    for (temporal_trace& trace : facts.traces) {
      trace.weight = in.u64("temporal trace");
      trace.functions.resize(in.count(in.u64("temporal trace"), 8, "temporal trace"));
      for (std::uint64_t& function : trace.functions) function = in.u64("temporal trace");
    }
    return in.status();
  }

  static item read_item(cursor& in) noexcept {
    const std::uint64_t hash = in.u64("name hash"), name_size = in.u64("name length"),
                        data_size = in.u64("data length");
    const std::string_view function = in.text(name_size, "function name");
    return {hash, function, in.bytes(data_size, "function data")};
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

  result<record> read_record(cursor& in, const item& owner) {
    built_.clear();
    const std::uint64_t hash = in.u64("function hash");
    const location count_place = in.where();
    const std::uint64_t count =
        facts.version >= indexed_since::counter_count ? in.u64("number of counters") : in.remaining() / 8;
    built_.counters.resize(in.count(count, 8, "counter list"));
    if (in && count == 0) {
      return fail(errc::malformed, count_place,
                  {"number of counters of ", quoted{owner.name}, ": expected at least 1, found 0"});
    }
    for (std::uint64_t& counter : built_.counters) counter = in.u64("counter list");
    if (facts.version >= indexed_since::bitmaps) read_bits(in, built_.bitmap, "bitmap");
    if (facts.version >= indexed_since::uniformity) read_bits(in, built_.uniformity, "uniformity bit list");
    if (!in) return in.error();
    if (facts.version >= indexed_since::value_data) {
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
    const std::size_t width = facts.version >= indexed_since::packed_bitmaps ? 1 : 8;
    const byte_span stored = in.array(in.u64(field), width, field);
    in.skip(padding(stored.size()), field);
    for (std::size_t i = 0; i < stored.size(); i += width) bits.push_back(static_cast<std::uint8_t>(stored[i]));
  }

  byte_span file_, buckets_;
  std::uint64_t items_offset_ = 0, table_offset_ = 0, names_ = 0, heap_offset_ = 0, heap_end_ = 0;
  record_builder<> built_;
};

}  // namespace profcore::inline v1::instr::detail
