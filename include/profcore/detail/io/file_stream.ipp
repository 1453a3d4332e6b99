#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1 {

struct file_stream::state {
  // Small enough to stay in the second-level cache between the kernel's copy and our pass over it.
  static constexpr std::size_t chunk_size = std::size_t{120} << 10;

  detail::descriptor file;
  detail::byte_buffer buffer;
  std::uint64_t position = 0;
  bool handed_out = false, ended = false;
};

PROFCORE_DEFINITION file_stream::file_stream(int fd, bool is_owned, std::string name)
    : state_(detail::make_owned<state>()), name_(std::move(name)) {
  state_->file = is_owned ? detail::descriptor(fd) : detail::descriptor::borrow(fd);
  const detail::file_status status = detail::os::status(fd);
  if (status.is_regular) size_ = status.size;
}

PROFCORE_DEFINITION result<file_stream> file_stream::open(const std::string& path) {
  if (path == "-") return from_descriptor(0, "<stdin>");
  const int fd = detail::os::open(path, O_RDONLY);
  if (fd < 0) return detail::system_failure("open", path);
  return file_stream(fd, true, path);
}

PROFCORE_DEFINITION file_stream file_stream::from_descriptor(int fd, std::string name) {
  return {fd, false, std::move(name)};
}

PROFCORE_DEFINITION result<byte_span> file_stream::next() {
  PROFCORE_DETAIL_TRY(peek(1));
  state_->handed_out = true;
  return state_->buffer.bytes();
}

PROFCORE_DEFINITION result<byte_span> file_stream::peek(std::size_t wanted) {
  detail::byte_buffer& buffer = state_->buffer;
  if (std::exchange(state_->handed_out, false)) buffer.clear();
  while (buffer.size() < wanted && !state_->ended) {
    const std::size_t held = buffer.size();
    const result<std::size_t> got = read_some({buffer.extend(state::chunk_size), state::chunk_size});
    buffer.resize(held + (got ? *got : 0));
    if (!got) return got.error();
  }
  return buffer.bytes();
}

PROFCORE_DEFINITION result<std::size_t> file_stream::read(std::span<std::byte> into) {
  detail::byte_buffer& buffer = state_->buffer;
  if (std::exchange(state_->handed_out, false)) buffer.clear();
  std::size_t filled = std::min(buffer.size(), into.size());
  std::copy_n(buffer.data(), filled, into.data());
  buffer.erase_front(filled);
  while (filled < into.size() && !state_->ended) {
    result<std::size_t> got = read_some(into.subspan(filled));
    if (!got) return got;
    filled += *got;
  }
  return filled;
}

PROFCORE_DEFINITION bool file_stream::read_ahead(std::int64_t distance, std::span<std::byte> into) const noexcept {
  if (!size_ || into.size() > INT32_MAX) return false;
  const int fd = state_->file.get();
  const std::int64_t held = state_->handed_out ? 0 : static_cast<std::int64_t>(state_->buffer.size());
  const std::int64_t here = detail::os::move_by(fd, 0);
  if (here < 0 || distance > INT64_MAX - here || here - held + distance < 0) return false;
  return detail::os::read_at(fd, into.data(), static_cast<unsigned>(into.size()),
                             static_cast<std::uint64_t>(here - held + distance)) == std::ssize(into);
}

PROFCORE_DEFINITION result<void> file_stream::skip(std::uint64_t size) {
  detail::byte_buffer& buffer = state_->buffer;
  if (std::exchange(state_->handed_out, false)) buffer.clear();
  const std::size_t held = detail::to_size(std::min<std::uint64_t>(size, buffer.size()));
  buffer.erase_front(held);
  size -= held;
  if (size == 0) return {};
  if (detail::os::move_by(state_->file.get(), static_cast<std::int64_t>(size)) < 0)
    return detail::system_failure("read", name_);
  state_->position += size;
  if (observer_) observer_(size);
  return {};
}

PROFCORE_DEFINITION result<std::size_t> file_stream::read_some(std::span<std::byte> into) {
  constexpr std::size_t between_reports = std::size_t{16} << 20;
  const std::int64_t got = state_->file.read_some(into.data(), std::min(into.size(), between_reports));
  if (got < 0) return detail::system_failure("read", name_);
  const std::uint64_t position = state_->position += static_cast<std::uint64_t>(got);
  if (got == 0 && size_ && position < *size_ && detail::os::status(state_->file.get()).size < *size_) {
    return detail::fail(errc::truncated, detail::at_offset(position),
                        {"the file shrank from ", *size_, " bytes while it was being read"})
        .in_file(name_);
  }
  state_->ended = got == 0;
  if (observer_ && got != 0) observer_(static_cast<std::uint64_t>(got));
  return static_cast<std::size_t>(got);
}

}  // namespace profcore::inline v1
