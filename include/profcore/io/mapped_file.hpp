#pragma once

// A file that is mapped into memory.

#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/owned.hpp"

namespace profcore::inline v1 {

/// A whole file as a stream or as `bytes()`, paged in as it is touched. What cannot be mapped, such as a
/// pipe, is read into memory. Truncating a mapped file raises SIGBUS: use `file_stream` if that may happen.
class mapped_file {
 public:
  static constexpr bool is_contiguous = true;

  /// Fails with `errc::io`, or with `errc::limit_exceeded` if what must be read into memory is too large.
  PROFCORE_API static result<mapped_file> open(const std::string& path, const limits& bounds = {});

  /// Valid until the file is destroyed; moving it does not move them.
  byte_span bytes() const noexcept { return bytes_; }
  /// All of the bytes the first time, and none after that.
  result<byte_span> next() noexcept { return std::exchange(handed_out_, true) ? byte_span{} : bytes(); }
  std::string_view name() const noexcept { return name_; }

 private:
  struct state;

  mapped_file() = default;

  detail::owned<state> state_;
  byte_span bytes_;
  std::string name_;
  bool handed_out_ = false;
};

}  // namespace profcore::inline v1
