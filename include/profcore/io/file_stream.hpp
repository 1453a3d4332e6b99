#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/io/system.hpp"

namespace profcore::inline v1 {

/// A file or pipe, read in chunks. A file that shrinks meanwhile is an error, never a crash.
class file_stream {
 public:
  /// `-` is standard input.
  static result<file_stream> open(const std::string& path) {
    if (path == "-") return from_descriptor(0, "<stdin>");
    detail::descriptor file(detail::os::open(path, O_RDONLY));
    if (!file) return detail::system_failure("open", path);
    return file_stream(std::move(file), path);
  }

  /// Reads from a descriptor that the caller closes.
  static file_stream from_descriptor(int fd, std::string name) {
    return {detail::descriptor::borrow(fd), std::move(name)};
  }

  result<byte_span> next() {
    PROFCORE_DETAIL_TRY(peek(1));
    handed_out_ = true;
    return buffer_.bytes();
  }

  /// At least `wanted` bytes of what `next()` will give, unless the file ends first.
  result<byte_span> peek(std::size_t wanted) {
    if (std::exchange(handed_out_, false)) buffer_.clear();
    while (buffer_.size() < wanted && !ended_) {
      const std::size_t held = buffer_.size();
      const result<std::size_t> got = read_some({buffer_.extend(chunk_size), chunk_size});
      buffer_.resize(held + (got ? *got : 0));
      if (!got) return got.error();
    }
    return buffer_.bytes();
  }

  /// In place of `next()`: fills the caller's memory, and returns less than its size only at the end.
  result<std::size_t> read(std::span<std::byte> into) {
    if (std::exchange(handed_out_, false)) buffer_.clear();
    std::size_t filled = buffer_.size() < into.size() ? buffer_.size() : into.size();
    if (filled != 0) std::memcpy(into.data(), buffer_.data(), filled);
    buffer_.erase_front(filled);
    while (filled < into.size() && !ended_) {
      result<std::size_t> got = read_some(into.subspan(filled));
      if (!got) return got;
      filled += *got;
    }
    return filled;
  }

  std::string_view name() const noexcept { return name_; }
  /// The size that a regular file had when it was opened.
  std::optional<std::uint64_t> size() const noexcept { return size_; }

 private:
  // Small enough to stay in the second-level cache between the kernel's copy and our pass over it.
  static constexpr std::size_t chunk_size = std::size_t{120} << 10;

  file_stream(detail::descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
    const detail::file_status status = detail::os::status(file_.get());
    if (status.is_regular) size_ = status.size;
  }

  result<std::size_t> read_some(std::span<std::byte> into) {
    const std::int64_t got = file_.read_some(into.data(), into.size());
    if (got < 0) return detail::system_failure("read", name_);
    position_ += static_cast<std::uint64_t>(got);
    if (got == 0 && size_ && position_ < *size_ && detail::os::status(file_.get()).size < *size_) {
      return detail::fail(errc::truncated, detail::at_offset(position_),
                          {"the file shrank from ", *size_, " bytes while it was being read"})
          .in_file(name_);
    }
    ended_ = got == 0;
    return static_cast<std::size_t>(got);
  }

  detail::descriptor file_;
  std::string name_;
  detail::byte_buffer buffer_;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
  bool handed_out_ = false, ended_ = false;
};

}  // namespace profcore::inline v1
