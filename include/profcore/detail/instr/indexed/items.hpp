#pragma once

#include <cstdint>
#include <cstring>

#include "profcore/detail/instr/indexed/format.hpp"
#include "profcore/detail/instr/write/record_source.hpp"

namespace profcore::inline v1::instr::detail {

inline void put_padded(byte_buffer& out, byte_span bytes) {
  out.put_u64(bytes.size());
  out.put(bytes);
  out.put_repeated(0, padding(bytes.size()));
}

/// Encodes an item of an indexed profile: a name with its records.
template <class = void>
class item_encoder {
 public:
  static constexpr std::size_t head_size = 24;

  explicit item_encoder(std::uint32_t version) noexcept
      : version_(version),
        bit_lists_(version >= indexed_since::packed_bitmaps ? 2
                   : version >= indexed_since::bitmaps      ? 1
                                                            : 0) {}

  PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t size_of(const record_source& records, std::size_t i) const noexcept {
    const record_core each = records.core(i);
    return 16 + 8 * (std::uint64_t{each.counters.size()} + bit_lists_) +
           (each.has_extras ? size_of_extras(records[i]) : 8);
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void put_item(byte_buffer& out, const record_source& records,
                                              name_group group) const {
    const std::string_view name = records.name(group.first);
    const std::size_t start = out.size();
    std::byte* const head = out.extend(head_size + name.size());
    store(head, records.name_hash(group.first));
    store(head + 8, std::uint64_t{name.size()});
    std::memcpy(head + head_size, name.data(), name.size());
    for (std::size_t i = group.first; i < group.end; ++i) put_record(out, records, i);
    store(out.data() + start + 16, std::uint64_t{out.size() - start - head_size - name.size()});
  }

 private:
  std::size_t kinds_written() const noexcept { return version_ >= indexed_since::vtables ? 3 : 2; }

  PROFCORE_DETAIL_ALWAYS_INLINE void put_record(byte_buffer& out, const record_source& records,
                                                std::size_t index) const {
    const record_core each = records.core(index);
    const std::size_t size = 16 + 8 * each.counters.size(), start = out.size();
    std::byte* const to = out.extend(size + 24);
    store(to, each.hash);
    store(to + 8, std::uint64_t{each.counters.size()});
    for (std::size_t i = 0; i < each.counters.size(); ++i) store(to + 16 + 8 * i, each.counters[i]);
    std::memset(to + size, 0, 16);
    store(to + size + 8 * bit_lists_, std::uint64_t{8});  // The size of value data with no kinds.
    out.resize(start + size + (each.has_extras ? 0 : 8 * bit_lists_ + 8));
    if (each.has_extras) put_extras(out, records[index]);
  }

  PROFCORE_DETAIL_NOINLINE std::uint64_t size_of_extras(const record& each) const noexcept {
    const std::uint64_t bitmap = each.bitmap.size(), uniformity = each.uniformity.size();
    return size_of_values(each) + (bit_lists_ == 2 ? bitmap + padding(bitmap) + uniformity + padding(uniformity)
                                                   : 8 * bitmap * bit_lists_);
  }

  PROFCORE_DETAIL_NOINLINE void put_extras(byte_buffer& out, const record& each) const {
    if (version_ >= indexed_since::packed_bitmaps) {
      put_padded(out, std::as_bytes(each.bitmap));
      put_padded(out, std::as_bytes(each.uniformity));
    } else if (version_ >= indexed_since::bitmaps) {
      out.put_u64(each.bitmap.size());
      for (const std::uint8_t byte : each.bitmap) out.put_u64(byte);
    }
    put_values(out, each);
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

  std::uint32_t version_;
  std::size_t bit_lists_;
};

}  // namespace profcore::inline v1::instr::detail
