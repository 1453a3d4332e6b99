#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/detail/instr/heap/stored_heap.hpp"
#include "profcore/detail/instr/indexed/format.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/indexed_reader.hpp"
#include "profcore/instr/metadata.hpp"
#include "profcore/instr/summary.hpp"

namespace profcore::inline v1::instr::detail {

/// An indexed file is a head, the items that hold the records, and a tail: their hash table and the other sections.
template <class>
class indexed_parser {
 public:
  /// How far a scan has come.
  struct progress {
    std::uint64_t names = 0;
    unsigned left_in_bucket = 0;
  };

  explicit indexed_parser(std::string_view path) : name(path) {}

  std::string name;
  metadata facts;

  /// Reads the head and the tail of a whole file, for `look_up` and `scan`.
  result<void> open(byte_span file, const limits& bounds) {
    cursor in(file);
    PROFCORE_DETAIL_TRY(read_head(in));
    return read_tail(file, 0, bounds);
  }

  std::uint64_t table_offset() const noexcept { return table_offset_; }
  std::uint64_t last_section() const noexcept {
    return std::max({table_offset_, heap_offset_, ids_offset_, traces_offset_, vtables_offset_});
  }

  result<void> read_head(cursor& in) {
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
    ids_offset_ = since(indexed_since::binary_ids);
    traces_offset_ = since(indexed_since::traces);
    vtables_offset_ = since(indexed_since::vtables);
    const int summaries = facts.version < indexed_since::summary ? 0 : facts.kind.context_sensitive ? 2 : 1;
    for (int i = 0; i < summaries; ++i) {
      summary_offsets_[i] = in.offset();
      const std::uint64_t fields = in.u64("summary"), cutoffs = in.u64("summary");
      in.array(fields, 8, "summary");
      in.array(cutoffs, 24, "summary");
    }
    if (!in) return in.error();
    items_offset_ = in.offset();
    if (table_offset_ >= items_offset_) return {};
    return fail(errc::malformed, at_offset(32),
                {"hash table offset: expected at least ", items_offset_, ", found ", table_offset_});
  }

  /// `bytes` are the file from the offset `base` to its end.
  result<void> read_tail(byte_span bytes, std::uint64_t base, const limits& bounds) {
    held_ = cursor(bytes, std::endian::little, base);
    PROFCORE_DETAIL_TRY(read_table());
    return read_sections(bytes, base, bounds);
  }

  /// A scan needs nothing of the hash table but `head`, its first two words. Returns the table's size if it is
  /// sound and all sections follow it, so that `read_sections` can stand in for `read_tail`, and else 0.
  std::uint64_t pass_over_table(byte_span head) noexcept {
    const auto buckets = load<std::uint64_t>(head.data());
    if (!std::has_single_bit(buckets) || buckets >> 40 != 0) return 0;
    const std::uint64_t size = 16 + 8 * buckets, end = saturating_add(table_offset_, size);
    for (const std::uint64_t section : {ids_offset_, traces_offset_, vtables_offset_}) {
      if (section != 0 && section < end) return 0;
    }
    names_ = load<std::uint64_t>(&head[8]);
    return facts.kind.memprof && heap_offset_ < end ? 0 : size;
  }

  result<void> read_sections(byte_span bytes, std::uint64_t base, const limits& bounds) {
    held_ = cursor(bytes, std::endian::little, base);
    if (ids_offset_ != 0) {
      cursor section = at(ids_offset_, "the binary id section");
      PROFCORE_DETAIL_TRY(
          read_binary_ids(section.sub(section.u64("binary id section"), "binary id section"), facts.binary_ids));
    }
    if (vtables_offset_ != 0)
      PROFCORE_DETAIL_TRY(read_vtable_names(at(vtables_offset_, "the vtable names section"), bounds));
    return traces_offset_ != 0 ? read_traces(at(traces_offset_, "the temporal trace section")) : result<void>{};
  }

  /// Copies the heap section, if there is one. `errc::unsupported` if only its version is at fault.
  result<void> read_heap(stored_heap& section) const {
    if (!facts.kind.memprof) return {};
    std::uint64_t end = held_.offset() + held_.remaining();
    for (const std::uint64_t next : {ids_offset_, traces_offset_, vtables_offset_})
      end = next > heap_offset_ ? std::min(end, next) : end;
    const cursor in =
        heap_offset_ != 0 ? at(heap_offset_, "the heap section").sub(end - heap_offset_, "heap section") : held_;
    if (!in) return in.error();
    // The first version begins with an offset, and has no number.
    const std::uint64_t word = cursor(in).u64("heap section"), version = word > heap_offset_ ? 0 : word;
    if (version < oldest_heap_version || version > newest_heap_version) {
      return fail(errc::unsupported, in.where(),
                  {"version of the heap (MemProf) section: expected ", oldest_heap_version, " to ",
                   newest_heap_version, ", found ", version});
    }
    section = {std::string(as_text(in.rest())), heap_offset_};
    return section.for_each_offset([](std::size_t) {});
  }

  result<record> look_up(std::string_view wanted, std::uint64_t hash) {
    const result<item> found = find_item(wanted);
    if (!found) return found.error();
    if (found->name.empty()) return fail(errc::not_found, {quoted{wanted}, " is not in the profile"});
    for (cursor data = data_of(*found); !data.at_end();) {
      record next;
      PROFCORE_DETAIL_TRY(read_record(data, *found, next));
      if (next.hash == hash) return next;
    }
    return fail(errc::not_found, {quoted{wanted}, " is in the profile, but not with the hash ", hex{hash}});
  }

  /// Hands over the records of one name, if there are any.
  result<void> scan_name(std::string_view wanted, record_sink_ref<record> take) {
    const result<item> found = in_file(find_item(wanted), name);
    if (!found) return found.error();
    return found->name.empty() ? result<void>{} : deliver_item(*found, name_hash(wanted), take);
  }

  /// The summary that the file's writer stored, with its own cutoffs. There is one from version 4 on.
  summary stored_summary(bool context_sensitive) const {
    if (context_sensitive && !facts.kind.context_sensitive) return {};
    cursor in = at(summary_offsets_[context_sensitive ? 1 : 0], "the summary");
    const std::uint64_t count = in.u64("summary"), cutoffs = in.u64("summary");
    cursor fields = in.sub(8 * count, "summary");
    summary figures;
    for (std::uint64_t* const field : {&figures.functions, &figures.counters, &figures.max_function_count,
                                       &figures.max_count, &figures.max_internal_count, &figures.total_count}) {
      *field = fields.u64("summary");
    }
    for (std::uint64_t i = 0; i < cutoffs; ++i)
      figures.cutoffs.push_back(
          {static_cast<std::uint32_t>(in.u64("summary")), in.u64("summary"), in.u64("summary")});
    return figures;
  }

  /// An error of `take` is passed on as it is.
  result<void> scan(record_sink_ref<record> take) {
    const cursor items = at(items_offset_, "the first bucket").sub(table_offset_ - items_offset_, "buckets");
    progress done;
    PROFCORE_DETAIL_TRY(indexed_parser(*this).scan_items(items, done, take));  // `take` may use this object.
    return in_file(check_count(done.names), name);
  }

  /// Takes the items of `in`, which ends with one or with padding.
  result<void> scan_items(cursor in, progress& done, record_sink_ref<record> take) {
    // Names are checked against their hashes many at once, while they are still in the cache.
    while (const std::size_t size = list_items(in.rest(), done, 2048))
      PROFCORE_DETAIL_TRY(deliver_listed(in.sub(size, "buckets"), take));
    if (in.remaining() >= 8) {
      for (unsigned left = done.left_in_bucket; left == 0 && in;) left = in.u16("bucket size");
      read_item(in);  // It is cut short.
    }
    return in_file(in.status(), name);
  }

  /// Notes the whole items that `bytes` begin with, up to `most`, and returns their size.
  std::size_t list_items(byte_span bytes, progress& done, std::size_t most = SIZE_MAX) {
    listed_.clear();
    std::size_t whole = 0;
    unsigned left = done.left_in_bucket;
    // Each item's place follows from the one before. With a cursor's branches, this takes twice as long.
    for (std::size_t at = 0; bytes.size() - at >= item_head && listed_.size() < most;) {
      prefetch(bytes.data() + std::min(at + 512, bytes.size()));
      const unsigned opens_bucket = left == 0 ? 1 : 0;
      const unsigned in_bucket = left + opens_bucket * load<std::uint16_t>(&bytes[at]);
      at += std::size_t{2} * opens_bucket;
      if (in_bucket == 0) continue;
      if (bytes.size() - at < item_head) break;
      const auto name_size = load<std::uint64_t>(&bytes[at + 8]), data_size = load<std::uint64_t>(&bytes[at + 16]);
      const std::size_t room = bytes.size() - (at += item_head);
      if (name_size > room || data_size > room - name_size) break;
      listed_.push_back(as_text(bytes.subspan(at, to_size(name_size))));
      whole = at += to_size(name_size + data_size);
      left = in_bucket - 1;
    }
    done = {done.names + listed_.size(), left};
    return whole;
  }

  /// Hands over the records of the items that were listed last, which `items` holds.
  result<void> deliver_listed(const cursor& items, record_sink_ref<record> take) {
    hashes_.resize(listed_.size());
    hash_names(listed_, hashes_.data());
    const byte_span all = items.rest();
    const std::size_t extras = 8 * bit_lists() + 8;
    const bool has_value_data = facts.version >= indexed_since::value_data;
    record plain;
    for (std::size_t i = 0; i < listed_.size(); ++i) {
      const std::string_view function = listed_[i];
      const std::byte *const head = as_bytes(function).data() - item_head, *const data =
                                                                               head + item_head + function.size();
      const std::size_t size = to_size(load<std::uint64_t>(head + 16)), count = (size - 16 - extras) / 8;
      // Most items are one sound record with nothing but counters.
      if (has_value_data && load<std::uint64_t>(head) == hashes_[i] && !function.empty() && size > 16 + extras &&
          size % 8 == 0 && load<std::uint64_t>(data + 8) == count && are_empty_extras(data + size - extras))
          [[likely]] {
        plain.name = function;
        plain.name_hash = hashes_[i];
        plain.hash = load<std::uint64_t>(data);
        plain.counters = load_counters({data + 16, all.data() + all.size()}, count);
        PROFCORE_DETAIL_TRY(take(plain));
      } else {
        const std::uint64_t offset = items.offset() + static_cast<std::uint64_t>(data - all.data());
        PROFCORE_DETAIL_TRY(
            deliver_item({load<std::uint64_t>(head), function, {data, size}, offset}, hashes_[i], take));
      }
    }
    return {};
  }

  /// After the tail and all items.
  result<void> check_count(std::uint64_t names) const {
    if (names == names_) return {};
    return fail(errc::malformed, at_offset(table_offset_ + 8),
                {"number of names: the table says ", names_, ", but there are ", names});
  }

 private:
  static constexpr std::size_t item_head = 24;

  struct item {
    std::uint64_t name_hash = 0;
    std::string_view name;
    byte_span data;
    std::uint64_t data_offset = 0;
  };

  /// An item without a name if there is none.
  result<item> find_item(std::string_view wanted) const {
    const auto bucket = load<std::uint64_t>(&buckets_[to_size(name_hash(wanted) & (buckets_.size() / 8 - 1)) * 8]);
    cursor in = at(bucket, "a bucket");
    for (unsigned left = bucket != 0 ? in.u16("bucket size") : 0; left > 0 && in; --left) {
      if (const item each = read_item(in); in && each.name == wanted) return each;
    }
    if (!in) return in.error();
    return item{};
  }

  cursor at(std::uint64_t offset, const char* field) const noexcept {
    cursor in = held_;
    in.seek(offset - held_.offset(), field);
    return in;
  }
  static cursor data_of(const item& each) noexcept {
    return cursor(each.data, std::endian::little, each.data_offset);
  }

  result<void> deliver_item(const item& each, std::uint64_t true_hash, record_sink_ref<record> take) {
    if (true_hash != each.name_hash || each.name.empty()) {
      return fail(errc::malformed, at_offset(each.data_offset),
                  {"hash of the name ", quoted{each.name}, ": expected ", hex{true_hash}, ", found ",
                   hex{each.name_hash}})
          .in_file(name);
    }
    for (cursor in = data_of(each); !in.at_end();) {
      if (const result<void> read = read_record(in, each, current_); !read) return read.error().in_file(name);
      PROFCORE_DETAIL_TRY(take(current_));
    }
    return {};
  }

  result<void> read_table() {
    cursor in = at(table_offset_, "the hash table");
    const std::uint64_t buckets = in.u64("hash table");
    names_ = in.u64("hash table");
    buckets_ = in.array(buckets, 8, "hash table");
    if (!in) return in.error();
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

  PROFCORE_DETAIL_ALWAYS_INLINE static item read_item(cursor& in) noexcept {
    const std::uint64_t hash = in.u64("name hash"), name_size = in.u64("name length"),
                        data_size = in.u64("data length");
    const std::string_view function = in.text(name_size, "function name");
    const std::uint64_t offset = in.offset();
    return {hash, function, in.bytes(data_size, "function data"), offset};
  }

  result<void> read_record(cursor& in, const item& owner, record& out) {
    const std::uint64_t hash = in.u64("function hash"), count_offset = in.offset();
    const std::uint64_t count =
        facts.version >= indexed_since::counter_count ? in.u64("number of counters") : in.remaining() / 8;
    const byte_span stored = in.array(count, 8, "counter list");
    if (in && count == 0) {
      return fail(errc::malformed, at_offset(count_offset),
                  {"number of counters of ", quoted{owner.name}, ": expected at least 1, found 0"});
    }
    const std::span<const std::uint64_t> counters = load_counters(stored, stored.size() / 8);
    if (skip_empty_extras(in)) {
      out = {owner.name, hash, counters, {}, {}, {}, owner.name_hash};
      return {};
    }
    PROFCORE_DETAIL_TRY(read_extras(in));
    out = built_.view(owner.name, owner.name_hash, hash);
    out.counters = counters;
    return {};
  }

  /// The first `count` words of `stored`, valid until the next call.
  PROFCORE_DETAIL_ALWAYS_INLINE std::span<const std::uint64_t> load_counters(byte_span stored, std::size_t count) {
    constexpr std::size_t few = 8;  // One copy of a fixed size spares a branch that can't be predicted.
    if (counters_.size() < count + few) counters_.resize(count + few);
    if constexpr (std::endian::native != std::endian::little) {
      for (std::size_t i = 0; i < count; ++i) counters_[i] = load<std::uint64_t>(&stored[8 * i]);
    } else if (count <= few && stored.size() >= 8 * few) {
      std::memcpy(counters_.data(), stored.data(), 8 * few);
    } else if (count != 0) {
      std::memcpy(counters_.data(), stored.data(), 8 * count);
    }
    return {counters_.data(), count};
  }

  std::size_t bit_lists() const noexcept {
    return (facts.version >= indexed_since::bitmaps ? 1U : 0U) +
           (facts.version >= indexed_since::uniformity ? 1U : 0U);
  }

  /// Whether the rest of a record says that there are no bits and no sites.
  bool are_empty_extras(const std::byte* rest) const noexcept {
    std::uint64_t difference = load<std::uint64_t>(rest + 8 * bit_lists()) ^ 8;
    for (std::size_t i = 0; i < bit_lists(); ++i) difference |= load<std::uint64_t>(rest + 8 * i);
    return difference == 0;
  }

  bool skip_empty_extras(cursor& in) const noexcept {
    const std::size_t size = 8 * bit_lists() + 8;
    if (facts.version < indexed_since::value_data || in.remaining() < size || !are_empty_extras(in.rest().data()))
      return false;
    in.skip(size, "value data");
    return true;
  }

  PROFCORE_DETAIL_NOINLINE result<void> read_extras(cursor& in) {
    built_.clear();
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
    return {};
  }

  void read_bits(cursor& in, std::vector<std::uint8_t>& bits, const char* field) const {
    const std::size_t width = facts.version >= indexed_since::packed_bitmaps ? 1 : 8;
    const byte_span stored = in.array(in.u64(field), width, field);
    in.skip(padding(stored.size()), field);
    for (std::size_t i = 0; i < stored.size(); i += width) bits.push_back(static_cast<std::uint8_t>(stored[i]));
  }

  cursor held_;
  byte_span buckets_;
  std::uint64_t items_offset_ = 0, table_offset_ = 0, names_ = 0, heap_offset_ = 0;
  std::uint64_t ids_offset_ = 0, traces_offset_ = 0, vtables_offset_ = 0;
  std::uint64_t summary_offsets_[2] = {};
  record_builder<> built_;
  std::vector<std::string_view> listed_;  // The names of items, each between its item's head and data.
  std::vector<std::uint64_t> hashes_, counters_;
  record current_;
};

}  // namespace profcore::inline v1::instr::detail
