#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/instr/heap/stored_heap.hpp"
#include "profcore/detail/instr/indexed/bucket_order.hpp"
#include "profcore/detail/instr/indexed/format.hpp"
#include "profcore/detail/instr/indexed/items.hpp"
#include "profcore/detail/instr/read/record_store.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/instr/write/summary_builder.hpp"
#include "profcore/detail/io/write_in_order.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

/// What a file is to hold.
struct written_content {
  record_source records;  // Namesakes are adjacent, and in the order of their hashes.
  bool is_sorted;         // By name too.
  metadata facts;
  provenance origin;
  const stored_heap* heap;  // It counts only if the kind says so.
};

/// Writes an indexed profile from front to back. Its size is worked out first, so it never seeks.
template <class = void>
class indexed_writer {
 public:
  indexed_writer(const written_content& content, std::span<const name_group> groups, std::uint32_t version,
                 const lanes& threads) noexcept
      : records_(content.records),
        facts_(content.facts),
        heap_(facts_.kind.memprof ? content.heap : nullptr),
        is_sorted_(content.is_sorted),
        groups_(groups),
        version_(version),
        threads_(threads) {}

  result<void> write(output& out) {
    chain_order<> order(records_, groups_, is_sorted_, threads_);
    key_buckets<> buckets(measure(order), bucket_count_for(groups_.size()), threads_);
    order.finish(threads_);
    PROFCORE_DETAIL_TRY(measure(buckets));

    const std::uint64_t items_offset = header_size() + summaries_.size();
    const std::uint64_t table_offset = items_offset + items_size_ + padding(items_size_);
    const std::uint64_t trailer_offset = table_offset + 16 + 8 * std::uint64_t{buckets.size()};
    byte_buffer trailer;
    if (heap_ != nullptr) PROFCORE_DETAIL_TRY(heap_->put(trailer, trailer_offset));
    put_header(out, table_offset, trailer_offset, trailer);
    out.put(summaries_.bytes());
    PROFCORE_DETAIL_TRY(put_buckets(out, items_offset, buckets, order));
    out.put_repeated(0, padding(items_size_));
    out.put_u64(buckets.size());
    out.put_u64(groups_.size());
    for (std::size_t first = 0; first < offsets_.size(); first += buckets_a_block) {
      const std::span<const std::uint64_t> block = offsets_from(first);
      std::byte* const to = out.extend(8 * block.size());
      for (std::size_t i = 0; i < block.size(); ++i) store(to + 8 * i, block[i]);
      PROFCORE_DETAIL_TRY(out.spill());
    }
    out.put(trailer.bytes());
    return out.flush();
  }

 private:
  static constexpr std::size_t buckets_a_block = 1024;

  result<void> measure(key_buckets<>& buckets) {
    std::atomic<std::uint64_t> used = 0;
    std::atomic<bool> is_crowded = false;
    threads_.for_slices(buckets.size(), [&](std::size_t, std::size_t first, std::size_t end) {
      std::size_t found = 0, size_bits = 0;
      for (std::size_t i = first; i < end; ++i) {
        found += buckets[i].empty() ? 0U : 1U;
        size_bits |= buckets[i].size();
      }
      used += found;
      if (size_bits > 0xffff) is_crowded = true;
    });
    items_size_ += 2 * used;
    if (is_crowded)
      return fail(errc::limit_exceeded, {"more than 65535 names share a bucket of the indexed format"});
    return {};
  }

  /// Finds the size of the items and the summaries. Returns the low bits of each group's hash.
  large_vector<std::uint32_t> measure(chain_order<>& order) {
    struct totals {
      summary_builder<> plain, context_sensitive;
      std::uint64_t size = 0;
    };
    std::vector<per_lane<totals>> found(threads_.size());
    large_vector<std::uint32_t> keys(groups_.size());
    threads_.for_slices(groups_.size(), [&](std::size_t lane, std::size_t first, std::size_t end) {
      totals& own = found[lane];
      for (std::size_t i = first; i < end; ++i) {
        const name_group group = groups_[i];
        keys[i] = static_cast<std::uint32_t>(records_.name_hash(group.first));
        own.size += item_encoder<>::head_size + records_.name(group.first).size();
        // That loop has no branch to mispredict, so it is the one that waits for memory.
        if ((i - first) % 256 == 0) order.look_at(lane, i, std::min(i + 256, end));
        for (std::size_t j = group.first; j < group.end; ++j) {
          records_.look_ahead(j);
          const record_core each = records_.core(j);
          own.size += encoder_.size_of(records_, j);
          (each.is_context_sensitive() ? own.context_sensitive : own.plain).add(each.counters);
        }
      }
    });
    totals& all = found[0];
    for (; found.size() > 1; found.pop_back()) {
      all.plain.absorb(found.back().plain);
      all.context_sensitive.absorb(found.back().context_sensitive);
      all.size += found.back().size;
    }
    items_size_ = all.size;
    put_summary(summaries_, all.plain.finish(default_cutoffs));
    if (facts_.kind.context_sensitive) put_summary(summaries_, all.context_sensitive.finish(default_cutoffs));
    return keys;
  }

  std::span<std::uint64_t> offsets_from(std::size_t first) noexcept {
    return std::span(offsets_).subspan(first, std::min(buckets_a_block, offsets_.size() - first));
  }

  /// Lanes encode blocks of buckets side by side.
  result<void> put_buckets(output& out, std::uint64_t offset, key_buckets<>& buckets, const chain_order<>& order) {
    offsets_.resize(buckets.size());
    std::vector<std::size_t> sizes((buckets.size() - 1) / buckets_a_block + 1);
    const auto encode = [&](std::size_t block, output& to) {
      sizes[block] = put_block(to, block * buckets_a_block, buckets, order);
      return result<void>{};
    };
    return write_in_order(threads_.executor(), threads_.size(), sizes.size(), out, encode, [&](std::size_t block) {
      // A block's offsets are from its own start, plus one.
      for (std::uint64_t& each : offsets_from(block * buckets_a_block)) each += each != 0 ? offset - 1 : 0;
      offset += sizes[block];
      return out.spill();
    });
  }

  /// Returns the size of the block.
  std::size_t put_block(byte_buffer& out, std::size_t first, key_buckets<>& buckets, const chain_order<>& order) {
    const std::span<std::uint64_t> offsets = offsets_from(first);
    const std::span<key_buckets<>::item> items = buckets.between(first, first + offsets.size());
    // Buckets visit the records at random, and each visit would wait for memory four times over.
    std::vector<std::uint32_t> coming(items.size());
    std::vector<const void*> addresses(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) coming[i] = groups_[items[i].index].first;
    for (std::size_t i = 0; i < items.size(); ++i) addresses[i] = records_.address(coming[i]);
    std::fill(offsets.begin(), offsets.end(), 0);
    const std::size_t start = out.size();
    for (std::size_t done = 0; done < items.size();) {
      const std::size_t bucket = items[done].key & (buckets.size() - 1);
      const std::span<key_buckets<>::item> chain = buckets[bucket];
      offsets[bucket - first] = out.size() - start + 1;
      order.sort(chain);
      out.put_u16(static_cast<std::uint16_t>(chain.size()));
      for (const auto& item : chain) {
        if (++done + 24 < items.size()) prefetch(addresses[done + 24], 128);
        if (done + 12 < items.size()) records_.fetch_parts(coming[done + 12]);
        encoder_.put_item(out, records_, groups_[item.index]);
      }
    }
    return out.size() - start;
  }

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

  const record_source& records_;
  const metadata& facts_;
  const stored_heap* heap_;
  bool is_sorted_;
  std::span<const name_group> groups_;
  std::uint32_t version_;
  const lanes& threads_;
  item_encoder<> encoder_{version_};

  std::uint64_t items_size_ = 0;
  byte_buffer summaries_;
  large_vector<std::uint64_t> offsets_;  // Of each bucket, or 0.
};

}  // namespace profcore::inline v1::instr::detail
