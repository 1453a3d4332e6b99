#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>

#include "profcore/core/byte_buffer.hpp"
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

namespace detail {

template <class Record, record_sink<Record> F>
result<void> deliver(F& take, const Record& record) {
  if constexpr (std::is_void_v<std::invoke_result_t<F&, const Record&>>) {
    take(record);
    return {};
  } else {
    return take(record);
  }
}

/// A writer's buffer. Formatting code takes the `byte_buffer&`, and so is not compiled once a sink.
template <sink Sink>
class output : public byte_buffer {
 public:
  explicit output(Sink& out) noexcept : sink_(&out) {}

  /// Call between records: passes on the whole blocks that the buffer holds. A file system takes aligned blocks a
  /// third faster, since it can cache them in large pages.
  result<void> spill() {
    constexpr std::size_t block_size = std::size_t{256} << 10;
    return size() < block_size ? result<void>{} : pass_on(size() - size() % block_size);
  }

  result<void> flush() { return empty() ? result<void>{} : pass_on(size()); }

 private:
  result<void> pass_on(std::size_t count) {
    result<void> outcome = sink_->write(bytes().first(count));
    erase_front(count);
    return outcome;
  }

  Sink* sink_;
};

}  // namespace detail
}  // namespace profcore::inline v1
