#pragma once

// The stream policy, and a stream in memory.

#include <concepts>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/result.hpp"

namespace profcore::inline v1 {

/// The stream policy. `next()` gives the next chunk, which stays valid until the next call, and an
/// empty one at the end. A stream may also have `name()`, which errors then carry as their file.
template <class S>
concept stream = requires(S& in) {
  { in.next() } -> std::same_as<result<byte_span>>;
};

/// A stream whose first chunk is all of it and stays valid, so that it never has to be copied.
template <class S>
concept contiguous_stream = stream<S> && std::remove_cvref_t<S>::is_contiguous;

/// Bytes that the caller keeps alive.
class memory_stream {
 public:
  static constexpr bool is_contiguous = true;

  explicit memory_stream(byte_span bytes, std::string name = {}) : rest_(bytes), name_(std::move(name)) {}
  explicit memory_stream(std::string_view text, std::string name = {})
      : memory_stream(as_bytes(text), std::move(name)) {}

  result<byte_span> next() noexcept { return std::exchange(rest_, {}); }
  std::string_view name() const noexcept { return name_; }

 private:
  byte_span rest_;
  std::string name_;
};

}  // namespace profcore::inline v1
