#pragma once

// The sink policies, and a sink in memory.

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/result.hpp"

namespace profcore::inline v1 {

/// The sink policy. Writers append blocks in order and never seek, so a pipe qualifies.
template <class S>
concept sink = requires(S& out, byte_span block) {
  { out.write(block) } -> std::same_as<result<void>>;
};

/// A callable that takes each record as it is read. It returns nothing, or a `result<void>` whose
/// error stops the reader and reaches its caller. The record is valid during the call only.
template <class F, class Record>
concept record_sink =
    std::invocable<F&, const Record&> && (std::is_void_v<std::invoke_result_t<F&, const Record&>> ||
                                          std::same_as<std::invoke_result_t<F&, const Record&>, result<void>>);

/// Keeps what is written in a string. It never fails.
class memory_sink {
 public:
  result<void> write(byte_span block) {
    text_ += as_text(block);
    return {};
  }

  byte_span bytes() const noexcept { return as_bytes(text_); }
  const std::string& text() const noexcept { return text_; }

 private:
  std::string text_;
};

}  // namespace profcore::inline v1
