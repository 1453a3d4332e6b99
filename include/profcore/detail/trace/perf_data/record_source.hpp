#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "profcore/detail/compress/decompress.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/trace/perf_data/data_records.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace::detail {

/// Takes one file of a recording apart into records, and unpacks those of `perf record -z`.
template <class = void>
class record_source {
 public:
  record_source(input& in, const scan_options& options)
      : in_(&in), limits_(options.limits), user_unpack_(options.unpack_zstd) {}

  const std::string& name() const noexcept { return in_->name(); }
  /// That of the last record, or of the one that it was packed in.
  std::uint64_t offset() const noexcept { return offset_; }
  bool is_cut() const noexcept { return is_cut_; }
  /// perf's compressor may hold records back beyond the end of their round.
  bool is_compressed() const noexcept { return zstd_.has_value(); }

  /// Records follow, up to `end`, or to the end of the file if that is `max_u64`.
  void start(std::endian order, std::uint64_t end) noexcept {
    order_ = order;
    end_ = end;
  }

  /// The next record, valid until the next call, or nothing at the end.
  result<byte_span> next() {
    if (const byte_span record = next_at_hand(); !record.empty()) [[likely]]
      return record;
    at_hand_ = {};
    for (;;) {
      if (result<byte_span> record = next_unpacked(); !record || !record->empty()) return record;
      const result<byte_span> more =
          zstd_ ? zstd_->next_of_open_zstd([&] { return std::exchange(packed_, {}); }) : byte_span{};
      if (!more) {
        return fail(more.error().code(), at_offset(offset_),
                    {"cannot unpack the records of 'perf record -z': ", more.error().message()});
      }
      unpacked_ += as_text(*more);
      if (!more->empty()) continue;
      result<byte_span> record = next_stored();
      if (record && record->empty()) break;
      if (!record) return record;
      if (!is_packed(*record)) {
        if (const result<byte_span> ready = in_->peek(0)) at_hand_ = *ready;
        return record;
      }
      const result<byte_span> packed = packed_bytes(*record);
      if (!packed) return packed.error();
      if (user_unpack_) {
        PROFCORE_DETAIL_TRY(user_unpack_(*packed, unpacked_));
      } else {
        if (!zstd_) zstd_.emplace(compression::zstd, limits_);
        packed_ = *packed;
      }
    }
    is_cut_ = is_cut_ || !unpacked_.empty();
    return byte_span{};
  }

  /// The next `size` bytes, or as many as there are.
  result<byte_span> look(std::uint64_t size) {
    const std::uint64_t most = limits_.max_buffered_bytes;
    if (size > most || size > SIZE_MAX / 2) {
      return fail(errc::limit_exceeded, at_offset(offset_),
                  {"a section of ", size, " bytes is larger than the limit of ", most, " (max_buffered_bytes)"});
    }
    result<byte_span> ahead = in_->peek(to_size(size));
    if (ahead && ahead->size() > size) return ahead->first(to_size(size));
    return ahead;
  }

  result<void> skip(std::uint64_t size) {
    while (size > 0 && !is_cut_) {
      const result<byte_span> ahead = in_->peek(1);
      if (!ahead) return ahead.error();
      const std::size_t step = to_size(std::min<std::uint64_t>(ahead->size(), size));
      is_cut_ = step == 0;
      in_->consume(step);
      offset_ += step;
      size -= step;
    }
    return {};
  }

  /// Moves forward to a section, and marks the file as cut if it is not all there.
  result<cursor> section(std::uint64_t offset, std::uint64_t size) {
    if (offset < offset_)
      return fail(errc::malformed, at_offset(offset_), {"a section overlaps the data before it"});
    PROFCORE_DETAIL_TRY(skip(offset - offset_));
    const result<byte_span> bytes = look(size);
    if (!bytes) return bytes.error();
    is_cut_ = is_cut_ || bytes->size() < size;
    return cursor(*bytes, order_, offset_);
  }

 private:
  /// Nothing unless the next record is the kernel's, and is whole in the chunk that had the last one.
  PROFCORE_DETAIL_ALWAYS_INLINE byte_span next_at_hand() noexcept {
    if (at_hand_.size() < data_record::header_size || unskipped_ > at_hand_.size() - data_record::header_size ||
        offset_ + unskipped_ >= end_)
      return {};
    const byte_span rest = at_hand_.subspan(to_size(unskipped_));
    const record_type type{profcore::detail::load<std::uint32_t>(rest.data(), order_)};
    const std::size_t size = profcore::detail::load<std::uint16_t>(&rest[6], order_);
    if (type >= record_type::attribute || size < data_record::header_size || size > rest.size()) return {};
    in_->consume(to_size(unskipped_));
    offset_ += std::exchange(unskipped_, size);
    at_hand_ = rest;
    return rest.first(size);
  }

  result<std::size_t> size_of_record(byte_span head) const {
    const std::size_t size = profcore::detail::load<std::uint16_t>(&head[6], order_);
    if (size >= data_record::header_size) return size;
    return fail(errc::malformed, at_offset(offset_),
                {"a record of ", size, " bytes is shorter than its own header"});
  }

  /// Nothing unless a whole record has been unpacked.
  result<byte_span> next_unpacked() {
    const byte_span rest = as_bytes(unpacked_).subspan(unpacked_taken_);
    if (rest.size() >= data_record::header_size) {
      const result<std::size_t> size = size_of_record(rest);
      if (!size) return size.error();
      if (*size <= rest.size()) {
        unpacked_taken_ += *size;
        return rest.first(*size);
      }
    }
    if (unpacked_taken_ != 0) unpacked_.erase(0, std::exchange(unpacked_taken_, 0));
    return byte_span{};
  }

  result<byte_span> next_stored() {
    PROFCORE_DETAIL_TRY(skip(std::exchange(unskipped_, 0)));
    if (offset_ >= end_ || is_cut_) return byte_span{};
    result<byte_span> bytes = look(data_record::header_size);
    if (!bytes || (bytes->empty() && end_ == max_u64)) return bytes;
    if (is_cut_ = bytes->size() < data_record::header_size; is_cut_) return byte_span{};
    const result<std::size_t> size = size_of_record(*bytes);
    if (!size) return size.error();
    bytes = look(*size);
    if (!bytes) return bytes;
    if (is_cut_ = bytes->size() < *size; is_cut_) return byte_span{};
    data_record record(*bytes, order_, offset_);
    const std::uint64_t payload = record.type == record_type::aux_trace      ? record.body.u64("payload size")
                                  : record.type == record_type::tracing_data ? record.body.u32("payload size")
                                                                             : 0;
    unskipped_ = saturating_add(*size, payload);
    return bytes;
  }

  bool is_packed(byte_span bytes) const noexcept {
    const record_type type = data_record(bytes, order_, offset_).type;
    return type == record_type::compressed || type == record_type::compressed2;
  }

  result<byte_span> packed_bytes(byte_span bytes) const {
    data_record record(bytes, order_, offset_);
    cursor& in = record.body;
    const std::uint64_t size = record.type == record_type::compressed2 ? in.u64("compressed size") : in.remaining();
    const byte_span packed = in.bytes(size, "compressed records");
    if (!in) return in.error();
    return packed;
  }

  input* in_;
  limits limits_;
  std::endian order_ = std::endian::little;
  std::uint64_t offset_ = 0, end_ = max_u64;
  std::uint64_t unskipped_ = 0;  // The last record, which the caller may still be reading.
  byte_span at_hand_;            // What the input has ready, from that record on.
  bool is_cut_ = false;

  decltype(scan_options::unpack_zstd) user_unpack_;
  std::optional<decompressor> zstd_;
  byte_span packed_;  // One zstd stream runs through all packed records. This is its next piece.
  std::string unpacked_;
  std::size_t unpacked_taken_ = 0;
};

}  // namespace profcore::inline v1::trace::detail
