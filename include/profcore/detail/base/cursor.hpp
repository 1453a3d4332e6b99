#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "profcore/core/bytes.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/arithmetic.hpp"

namespace profcore::inline v1::detail {

/// The checked reader under every binary parser. The first failed read is remembered with its field
/// and offset; later ones give zero or nothing. So a parser reads a group of fields, then tests once.
class cursor {
 public:
  cursor() = default;
  /// `base` is the offset of `bytes` in the file, for messages.
  explicit cursor(byte_span bytes, std::endian order = std::endian::little, std::uint64_t base = 0) noexcept
      : begin_(bytes.data()), next_(begin_), end_(begin_ + bytes.size()), base_(base), order_(order) {}

  explicit operator bool() const noexcept { return failure_.field == nullptr; }
  bool at_end() const noexcept { return next_ == end_; }
  std::size_t remaining() const noexcept { return static_cast<std::size_t>(end_ - next_); }
  std::size_t position() const noexcept { return static_cast<std::size_t>(next_ - begin_); }
  std::uint64_t offset() const noexcept { return base_ + position(); }
  location where() const noexcept { return at_offset(offset()); }
  std::endian order() const noexcept { return order_; }
  byte_span rest() const noexcept { return {next_, remaining()}; }

  template <std::unsigned_integral T>
  T read(const char* field) noexcept {
    if (!has(sizeof(T), field)) return 0;
    next_ += sizeof(T);
    return load<T>(next_ - sizeof(T), order_);
  }
  std::uint8_t u8(const char* field) noexcept { return read<std::uint8_t>(field); }
  std::uint16_t u16(const char* field) noexcept { return read<std::uint16_t>(field); }
  std::uint32_t u32(const char* field) noexcept { return read<std::uint32_t>(field); }
  std::uint64_t u64(const char* field) noexcept { return read<std::uint64_t>(field); }

  std::uint64_t uleb(const char* field) noexcept {
    if (next_ != end_ && *next_ < std::byte{0x80}) [[likely]]
      return static_cast<std::uint64_t>(*next_++);
    return long_leb(field, false);
  }
  std::int64_t sleb(const char* field) noexcept { return static_cast<std::int64_t>(long_leb(field, true)); }

  byte_span bytes(std::uint64_t size, const char* field) noexcept {
    if (!has(size, field)) return {};
    next_ += size;
    return {next_ - size, to_size(size)};
  }
  byte_span array(std::uint64_t count, std::size_t item_size, const char* field) noexcept {
    return bytes(saturating_multiply(count, item_size), field);
  }
  std::string_view text(std::uint64_t size, const char* field) noexcept { return as_text(bytes(size, field)); }
  void skip(std::uint64_t size, const char* field) noexcept { bytes(size, field); }
  /// Aligns the position within this cursor's bytes.
  void align(std::size_t alignment, const char* field) noexcept { skip(padding(position(), alignment), field); }

  std::string_view c_string(const char* field) noexcept {
    const std::size_t length = as_text(rest()).find('\0');
    const std::string_view taken = text((length == std::string_view::npos ? remaining() : length) + 1, field);
    return taken.substr(0, length);
  }

  /// `items`, once the rest is known to have room for them, so that it is safe to allocate.
  std::size_t count(std::uint64_t items, std::size_t smallest_item, const char* field) noexcept {
    return has(saturating_multiply(items, smallest_item), field) ? to_size(items) : 0;
  }

  /// Takes the next `size` bytes as a cursor of their own, which has failed if this one has.
  cursor sub(std::uint64_t size, const char* field) noexcept {
    const std::uint64_t start = offset();
    cursor part(bytes(size, field), order_, start);
    part.failure_ = failure_;
    return part;
  }

  void seek(std::uint64_t to, const char* field) noexcept {
    if (!*this) return;
    if (to > static_cast<std::uint64_t>(end_ - begin_))
      return stop(field, saturating_add(base_, to), fault::beyond_end);
    next_ = begin_ + to;
  }

  PROFCORE_DETAIL_COLD diagnostic error() const {
    const auto& [field, at, need, have, kind] = failure_;
    if (kind == fault::too_large) return fail(errc::malformed, at_offset(at), {field, " does not fit in 64 bits"});
    if (kind == fault::beyond_end) {
      return fail(errc::truncated, at_offset(at), {field, " is at ", hex{need}, ", past the end at ", hex{have}});
    }
    return fail(errc::truncated, at_offset(at),
                {field, " is cut short: need ", counted(need, "byte"), ", have ", have});
  }

  result<void> status() const {
    if (!*this) return error();
    return {};
  }

 private:
  enum class fault : std::uint8_t { cut, beyond_end, too_large };
  struct failure {
    const char* field = nullptr;
    std::uint64_t offset = 0, need = 0, have = 0;
    fault kind = fault::cut;
  };

  bool has(std::uint64_t size, const char* field) noexcept {
    if (size <= remaining()) [[likely]]
      return true;
    stop(field, size, fault::cut);
    return false;
  }

  PROFCORE_DETAIL_COLD void stop(const char* field, std::uint64_t need, fault kind) noexcept {
    if (*this) failure_ = {field, offset(), need, remaining() + (kind == fault::beyond_end ? offset() : 0), kind};
    next_ = end_;
  }

  PROFCORE_DETAIL_NOINLINE std::uint64_t long_leb(const char* field, bool is_signed) noexcept {
    std::uint64_t value = 0;
    for (std::size_t i = 0; has(i + 1, field); ++i) {
      const auto byte = static_cast<std::uint64_t>(next_[i]);
      const std::uint64_t bits = byte & 0x7f;
      if (i < 10) value |= bits << (7 * i);
      // Past bit 63 only padding may follow.
      if (i >= 9 && bits != (i == 9 ? value >> 63 : 0) && !(is_signed && bits == 0x7f)) {
        stop(field, 0, fault::too_large);
        break;
      }
      if (byte >= 0x80) continue;
      if (is_signed && i < 9 && bits >= 0x40) value |= max_u64 << (7 * i + 7);
      next_ += i + 1;
      return value;
    }
    return 0;
  }

  const std::byte* begin_ = nullptr;
  const std::byte* next_ = nullptr;
  const std::byte* end_ = nullptr;
  std::uint64_t base_ = 0;
  std::endian order_ = std::endian::little;
  failure failure_;
};

}  // namespace profcore::inline v1::detail
