#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/heap/stored_heap.hpp"
#include "profcore/detail/instr/indexed_format.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/instr/summary_builder.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

/// The records of one name.
using name_group = std::span<const record>;

/// The chains of an indexed profile's hash table, in the order that LLVM gives them. That order comes from
/// inserting sorted names at the front of chains in a table that doubles as it fills.
template <class = void>
struct bucket_chains {
  std::vector<std::uint32_t> heads, next;

  explicit bucket_chains(std::span<const std::uint64_t> hashes) : heads(64, no_index), next(hashes.size()) {
    const auto push = [&](std::uint32_t item) {
      next[item] = std::exchange(heads[to_size(hashes[item] & (heads.size() - 1))], item);
    };
    const auto resize = [&](std::size_t buckets) {
      for (std::uint32_t item : std::exchange(heads, std::vector<std::uint32_t>(buckets, no_index))) {
        while (item != no_index) push(std::exchange(item, next[item]));
      }
    };
    for (std::uint32_t item = 0; item < hashes.size(); ++item) {
      if (4 * (std::size_t{item} + 1) >= 3 * heads.size()) resize(2 * heads.size());
      push(item);
    }
    const std::size_t buckets = hashes.size() <= 2 ? 1 : std::bit_ceil(hashes.size() * 4 / 3 + 1);
    if (buckets != heads.size()) resize(buckets);
  }
};

/// Writes an indexed profile from front to back. All offsets are worked out first, so it never seeks.
template <class = void>
class indexed_writer {
 public:
  indexed_writer(std::span<const name_group> groups, const metadata& facts, const stored_heap* heap,
                 std::uint32_t version) noexcept
      : groups_(groups), facts_(facts), heap_(heap), version_(version) {}

  result<void> write(output& out) {
    std::vector<std::uint64_t> hashes(groups_.size());
    summary_builder<> summaries[2];
    std::uint64_t items_size = 0;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (i + 8 < groups_.size()) prefetch(groups_[i + 8][0].counters.data());
      hashes[i] = groups_[i][0].name_hash;
      items_size += 24 + groups_[i][0].name.size();
      for (const record& each : groups_[i]) {
        items_size += size_of(each);
        summaries[each.is_context_sensitive() ? 1 : 0].add(each);
      }
    }
    const bucket_chains<> chains(hashes);
    std::vector<name_group> items;
    items.reserve(groups_.size());
    std::vector<std::uint32_t> lengths(chains.heads.size());
    for (std::size_t bucket = 0; bucket < lengths.size(); ++bucket) {
      for (std::uint32_t i = chains.heads[bucket]; i != no_index; i = chains.next[i], ++lengths[bucket])
        items.push_back(groups_[i]);
      if (lengths[bucket] > 0xffff)
        return fail(errc::limit_exceeded, {"more than 65535 names share a bucket of the indexed format"});
      items_size += lengths[bucket] != 0 ? 2U : 0U;
    }

    byte_buffer summary_bytes, table, trailer;
    put_summary(summary_bytes, summaries[0].finish(default_cutoffs));
    if (facts_.kind.context_sensitive) put_summary(summary_bytes, summaries[1].finish(default_cutoffs));
    std::uint64_t offset = header_size() + summary_bytes.size();
    const std::uint64_t table_offset = offset + items_size + padding(items_size);
    const std::uint64_t trailer_offset = table_offset + 16 + 8 * std::uint64_t{lengths.size()};
    if (heap_ != nullptr) PROFCORE_DETAIL_TRY(heap_->put(trailer, trailer_offset));
    put_header(out, table_offset, trailer_offset, trailer);
    out.put(summary_bytes.bytes());

    table.put_u64(lengths.size());
    table.put_u64(items.size());
    std::span<const name_group> rest = items;
    for (const std::uint32_t length : lengths) {
      table.put_u64(length != 0 ? offset : 0);
      if (length == 0) continue;
      const std::size_t start = out.size();
      out.put_u16(static_cast<std::uint16_t>(length));
      for (std::uint32_t i = 0; i < length; ++i, rest = rest.subspan(1)) {
        prefetch_items(rest);
        put_item(out, rest[0]);
      }
      offset += out.size() - start;
      PROFCORE_DETAIL_TRY(out.spill());
    }
    out.put_repeated(0, padding(items_size));
    out.put(table.bytes());
    out.put(trailer.bytes());
    return out.flush();
  }

 private:
  // Buckets visit the records at random, so each would otherwise wait for memory twice over.
  PROFCORE_DETAIL_ALWAYS_INLINE static void prefetch_items(std::span<const name_group> rest) noexcept {
    if (rest.size() <= 12) return;
    prefetch(rest[12].data(), sizeof(record));
    const record& soon = rest[6][0];
    prefetch(soon.counters.data());
    prefetch(soon.name.data(), std::min<std::size_t>(soon.name.size(), 512));
  }

  std::size_t kinds_written() const noexcept { return version_ >= indexed_since::vtables ? 3 : 2; }

  std::uint64_t header_size() const noexcept {
    std::uint64_t size = 40;
    for (const std::uint32_t since :
         {indexed_since::memprof, indexed_since::binary_ids, indexed_since::traces, indexed_since::vtables}) {
      size += version_ >= since ? 8 : 0;
    }
    return size;
  }

  /// Writes the header, and into `trailer` the sections that it points to.
  void put_header(byte_buffer& out, std::uint64_t table_offset, std::uint64_t trailer_offset,
                  byte_buffer& trailer) const {
    const auto section = [&](bool present, void (indexed_writer::*put)(byte_buffer&) const) -> std::uint64_t {
      const std::uint64_t start = trailer_offset + trailer.size();
      if (present) (this->*put)(trailer);
      return present ? start : 0;
    };
    const std::uint64_t ids = section(version_ >= indexed_since::binary_ids, &indexed_writer::put_binary_ids);
    const std::uint64_t vtables = section(version_ >= indexed_since::vtables, &indexed_writer::put_vtable_names);
    const std::uint64_t traces = section(facts_.kind.temporal, &indexed_writer::put_traces);
    const std::uint64_t fields[] = {indexed_magic, version_word(version_, facts_.kind),   0,   0,
                                    table_offset,  heap_ != nullptr ? trailer_offset : 0, ids, traces,
                                    vtables};
    for (std::size_t i = 0; i < header_size() / 8; ++i) out.put_u64(fields[i]);
  }

  static void put_summary(byte_buffer& out, const summary& figures) {
    out.put_u64(6);
    out.put_u64(figures.cutoffs.size());
    for (const std::uint64_t field : {figures.functions, figures.counters, figures.max_function_count,
                                      figures.max_count, figures.max_internal_count, figures.total_count}) {
      out.put_u64(field);
    }
    for (const cutoff_entry& entry : figures.cutoffs) {
      for (const std::uint64_t field : {std::uint64_t{entry.cutoff}, entry.min_count, entry.num_counts})
        out.put_u64(field);
    }
  }

  static void put_padded(byte_buffer& out, byte_span bytes) {
    out.put_u64(bytes.size());
    out.put(bytes);
    out.put_repeated(0, padding(bytes.size()));
  }

  void put_binary_ids(byte_buffer& out) const {
    byte_buffer ids;
    for (const std::string& id : facts_.binary_ids) put_padded(ids, as_bytes(id));
    put_padded(out, ids.bytes());
  }

  void put_vtable_names(byte_buffer& out) const {
    byte_buffer names, packed, block;
    for (const std::string& name : facts_.vtable_names) {
      if (!names.empty()) names.put(name_separator);
      names.put(name);
    }
    if (!names.empty()) {
      deflate_zlib(names.bytes(), packed);
      block.put_uleb(names.size());
      block.put_uleb(packed.size());
      block.put(packed.bytes());
    }
    put_padded(out, block.bytes());
  }

  void put_traces(byte_buffer& out) const {
    out.put_u64(facts_.traces.size());
    out.put_u64(facts_.traces_seen);
    for (const temporal_trace& trace : facts_.traces) {
      out.put_u64(trace.weight);
      out.put_u64(trace.functions.size());
      for (const std::uint64_t function : trace.functions) out.put_u64(function);
    }
  }

  std::uint64_t size_of_values(const record& each) const noexcept {
    std::uint64_t size = 8;
    for (std::size_t kind = 0; kind < kinds_written(); ++kind) {
      const std::span<const value_site> sites = each.sites_by_kind[kind];
      if (!sites.empty()) size += 8 + sites.size() + padding(sites.size());
      for (const value_site site : sites) size += 16 * site.size();
    }
    return size;
  }

  std::uint64_t size_of(const record& each) const noexcept {
    std::uint64_t size = 16 + 8 * std::uint64_t{each.counters.size()} + size_of_values(each);
    if (version_ < indexed_since::bitmaps) return size;
    if (version_ < indexed_since::packed_bitmaps) return size + 8 + 8 * std::uint64_t{each.bitmap.size()};
    return size + 16 + each.bitmap.size() + padding(each.bitmap.size()) + each.uniformity.size() +
           padding(each.uniformity.size());
  }

  void put_item(byte_buffer& out, name_group group) const {
    std::uint64_t data_size = 0;
    for (const record& each : group) data_size += size_of(each);
    out.put_u64(group[0].name_hash);
    out.put_u64(group[0].name.size());
    out.put_u64(data_size);
    out.put(group[0].name);
    for (const record& each : group) {
      out.put_u64(each.hash);
      out.put_u64(each.counters.size());
      std::byte* const counters = out.extend(8 * each.counters.size());
      for (std::size_t i = 0; i < each.counters.size(); ++i) store(counters + 8 * i, each.counters[i]);
      if (version_ >= indexed_since::packed_bitmaps) {
        put_padded(out, std::as_bytes(each.bitmap));
        put_padded(out, std::as_bytes(each.uniformity));
      } else if (version_ >= indexed_since::bitmaps) {
        out.put_u64(each.bitmap.size());
        for (const std::uint8_t byte : each.bitmap) out.put_u64(byte);
      }
      put_values(out, each);
    }
  }

  void put_values(byte_buffer& out, const record& each) const {
    std::uint32_t kinds = 0;
    for (std::size_t kind = 0; kind < kinds_written(); ++kind) kinds += each.sites_by_kind[kind].empty() ? 0U : 1U;
    out.put_u32(static_cast<std::uint32_t>(size_of_values(each)));
    out.put_u32(kinds);
    for (std::uint32_t kind = 0; kind < kinds_written(); ++kind) {
      const std::span<const value_site> sites = each.sites_by_kind[kind];
      if (sites.empty()) continue;
      out.put_u32(kind);
      out.put_u32(static_cast<std::uint32_t>(sites.size()));
      for (const value_site site : sites) out.put(static_cast<char>(site.size()));
      out.put_repeated(0, padding(sites.size()));
      for (const value_site site : sites) {
        for (const value_count& entry : site) {
          out.put_u64(entry.value);
          out.put_u64(entry.count);
        }
      }
    }
  }

  std::span<const name_group> groups_;
  const metadata& facts_;
  const stored_heap* heap_;
  std::uint32_t version_;
};

}  // namespace profcore::inline v1::instr::detail
