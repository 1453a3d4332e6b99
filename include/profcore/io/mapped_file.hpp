#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1 {

/// A whole file as a stream or as `bytes()`, paged in as it is touched. What cannot be mapped, such as a
/// pipe, is read into memory. Truncating a mapped file raises SIGBUS: use `file_stream` if that may happen.
class mapped_file {
 public:
  static constexpr bool is_contiguous = true;

  static result<mapped_file> open(const std::string& path, const limits& bounds = {}) {
    mapped_file file;
    file.name_ = path;
    const detail::descriptor handle(detail::os::open(path, O_RDONLY));
    if (!handle) return detail::system_failure("open", path);
    if (file.map(handle)) return file;
    file_stream in = file_stream::from_descriptor(handle.get(), path);
    for (;;) {
      const result<byte_span> chunk = in.next();
      if (!chunk) return chunk.error();
      if (chunk->empty()) break;
      file.copy_.put(*chunk);
      const std::uint64_t most = in.size() ? bounds.max_file_bytes : bounds.max_buffered_bytes;
      if (file.copy_.size() > most) {
        return detail::fail(errc::limit_exceeded, {"larger than the limit of ", most, " bytes"}).in_file(path);
      }
    }
    return file;
  }

  mapped_file(mapped_file&& other) noexcept { *this = std::move(other); }
  mapped_file& operator=(mapped_file&& other) noexcept {
    std::swap(mapping_, other.mapping_);
    std::swap(copy_, other.copy_);
    std::swap(name_, other.name_);
    std::swap(handed_out_, other.handed_out_);
    return *this;
  }
  ~mapped_file() {
    if (!mapping_.empty()) detail::os::unmap(mapping_);
  }

  /// Valid until the file is destroyed; moving it does not move them.
  byte_span bytes() const noexcept { return mapping_.empty() ? copy_.bytes() : mapping_; }
  result<byte_span> next() noexcept { return std::exchange(handed_out_, true) ? byte_span{} : bytes(); }
  std::string_view name() const noexcept { return name_; }

 private:
  mapped_file() = default;

  bool map(const detail::descriptor& handle) {
    const detail::file_status status = detail::os::status(handle.get());
    const std::size_t size = detail::to_size(status.size);
    if (!status.is_regular || size == 0 || size != status.size) return false;
    const void* const start = detail::os::map(handle.get(), size);
    if (start != nullptr) mapping_ = {static_cast<const std::byte*>(start), size};
    return start != nullptr;
  }

  byte_span mapping_;
  detail::byte_buffer copy_;
  std::string name_;
  bool handed_out_ = false;
};

}  // namespace profcore::inline v1
