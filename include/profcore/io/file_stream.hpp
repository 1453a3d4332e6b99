#pragma once

// Reading a file or a pipe.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "profcore/core/bytes.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/owned.hpp"

namespace profcore::inline v1 {
namespace detail {
class input;
}

/// A file or pipe, read in chunks. A file that shrinks meanwhile is `errc::truncated`, never a crash. Any other
/// failure is `errc::io`.
class file_stream {
 public:
  /// `-` is standard input.
  PROFCORE_API static result<file_stream> open(const std::string& path);
  /// Reads from a descriptor that the caller closes.
  PROFCORE_API static file_stream from_descriptor(int fd, std::string name);

  /// The next chunk, valid until the next call; empty at the end.
  PROFCORE_API result<byte_span> next();
  /// At least `wanted` bytes of what `next()` will give, unless the file ends first.
  PROFCORE_API result<byte_span> peek(std::size_t wanted);
  /// In place of `next()`: fills the caller's memory, and returns less than its size only at the end.
  PROFCORE_API result<std::size_t> read(std::span<std::byte> into);

  /// From now on, `observer` is told the size of each piece that is read from the file.
  void on_read(std::function<void(std::uint64_t bytes)> observer) { observer_ = std::move(observer); }

  std::string_view name() const noexcept { return name_; }
  /// The size that a regular file had when it was opened.
  std::optional<std::uint64_t> size() const noexcept { return size_; }

 private:
  friend detail::input;
  struct state;

  PROFCORE_API file_stream(int fd, bool is_owned, std::string name);
  PROFCORE_API result<std::size_t> read_some(std::span<std::byte> into);
  PROFCORE_API bool read_ahead(std::int64_t distance, std::span<std::byte> into) const noexcept;
  PROFCORE_API result<void> skip(std::uint64_t size);

  detail::owned<state> state_;
  std::string name_;
  std::optional<std::uint64_t> size_;
  std::function<void(std::uint64_t)> observer_;
};

}  // namespace profcore::inline v1
