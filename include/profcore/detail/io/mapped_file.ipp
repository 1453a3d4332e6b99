#pragma once

#include <string>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1 {

struct mapped_file::state {
  state() = default;
  state(const state&) = delete;
  state& operator=(const state&) = delete;
  ~state() {
    if (!mapping.empty()) detail::os::unmap(mapping);
  }

  bool map(const detail::descriptor& handle) {
    const detail::file_status status = detail::os::status(handle.get());
    const std::size_t size = detail::to_size(status.size);
    if (!status.is_regular || size == 0 || size != status.size) return false;
    const void* const start = detail::os::map(handle.get(), size);
    if (start != nullptr) mapping = {static_cast<const std::byte*>(start), size};
    return start != nullptr;
  }

  byte_span mapping;
  detail::byte_buffer copy;
};

PROFCORE_DEFINITION result<mapped_file> mapped_file::open(const std::string& path, const limits& bounds) {
  const detail::descriptor handle(detail::os::open(path, O_RDONLY));
  if (!handle) return detail::system_failure("open", path);
  mapped_file file;
  file.name_ = path;
  file.state_ = detail::make_owned<state>();
  if (file.state_->map(handle)) {
    file.bytes_ = file.state_->mapping;
    return file;
  }
  file_stream in = file_stream::from_descriptor(handle.get(), path);
  const std::uint64_t most = in.size() ? bounds.max_file_bytes : bounds.max_buffered_bytes;
  for (detail::byte_buffer& copy = file.state_->copy; copy.size() <= most;) {
    const result<byte_span> chunk = in.next();
    if (!chunk) return chunk.error();
    if (chunk->empty()) return file;
    copy.put(*chunk);
    file.bytes_ = copy.bytes();
  }
  return detail::fail(errc::limit_exceeded, {"larger than the limit of ", most, " bytes"}).in_file(path);
}

}  // namespace profcore::inline v1
