#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/files/system.hpp"

namespace profcore::inline v1::detail {

/// One that is not known is earlier than any other.
using file_time = std::optional<std::filesystem::file_time_type>;

constexpr file_time earlier_known(file_time a, file_time b) noexcept { return a && (!b || a < b) ? a : b; }

template <class = void>
file_time written_at(const std::string& path) {
  std::error_code error;
  const std::filesystem::file_time_type time = std::filesystem::last_write_time(to_path(path), error);
  return error ? file_time() : time;
}

/// The standard library has no time of creation. Where the system has none either, it is that of the last write.
template <class = void>
file_time first_written_at(const std::string& path) {
  file_time time = written_at(path);
#if defined(__linux__) && defined(STATX_BTIME)
  struct statx raw = {};
  if (time && ::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME | STATX_MTIME, &raw) == 0 &&
      (raw.stx_mask & STATX_BTIME) != 0) {
    const auto since_epoch = [](const statx_timestamp& stamp) {
      return std::chrono::seconds(stamp.tv_sec) + std::chrono::nanoseconds(stamp.tv_nsec);
    };
    *time -= std::max(since_epoch(raw.stx_mtime) - since_epoch(raw.stx_btime), std::chrono::nanoseconds(0));
  }
#endif
  return time;
}

}  // namespace profcore::inline v1::detail
