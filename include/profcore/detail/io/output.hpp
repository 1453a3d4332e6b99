#pragma once

#include <cstddef>
#include <optional>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::detail {

/// A writer's buffer.
class output : public byte_buffer {
 public:
  /// Without a sink it keeps all that is written.
  output() = default;
  explicit output(sink_ref out) noexcept : sink_(out) {}

  /// Call between records: passes on the whole blocks that the buffer holds. A file system takes aligned blocks a
  /// third faster, since it can cache them in large pages.
  result<void> spill() {
    constexpr std::size_t block_size = std::size_t{256} << 10;
    return size() < block_size || !sink_ ? result<void>{} : pass_on(size() - size() % block_size);
  }

  result<void> flush() { return empty() || !sink_ ? result<void>{} : pass_on(size()); }

 private:
  result<void> pass_on(std::size_t count) {
    result<void> outcome = sink_->write(bytes().first(count));
    erase_front(count);
    return outcome;
  }

  std::optional<sink_ref> sink_;
};

}  // namespace profcore::inline v1::detail
