#pragma once

// What a rolling merge asks of the system. It needs POSIX.
#if !defined(_WIN32)

#include <sys/file.h>

#include <csignal>
#include <ctime>
#include <string>

#include "profcore/detail/io/system.hpp"

namespace profcore::inline v1::detail {

/// Changes when the file's content does, and not when it is renamed. Empty if there is no such file.
inline std::string identity_of(const std::string& path) {
  struct stat raw = {};
  if (::stat(path.c_str(), &raw) != 0 && ::lstat(path.c_str(), &raw) != 0) return {};
#if defined(__APPLE__)
  const timespec changed = raw.st_mtimespec;
#else
  const timespec changed = raw.st_mtim;
#endif
  return concat({raw.st_ino, " ", raw.st_size, " ", changed.tv_sec, ".", changed.tv_nsec});
}

enum class writers : std::uint8_t { none, some, unknown };

/// Linux grants a lease only if nobody has the file open, or mapped, for writing. It grants none on another user's
/// file or over a network, and then only a lock, as on a `%m` pool, or a recent change gives a writer away.
inline writers writers_of(const std::string& path) {
  const descriptor file(os::open(path, O_RDONLY | O_NONBLOCK));
  if (!file) return errno == EWOULDBLOCK ? writers::some : writers::none;
#if defined(F_SETLEASE)
  // Whoever opens the file during the lease signals us. This signal is ignored by default, unlike SIGIO.
  ::fcntl(file.get(), F_SETSIG, SIGURG);
  if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0) return writers::none;
  if (errno == EAGAIN) return writers::some;
#endif
  constexpr std::time_t quiet_seconds = 2;
  struct flock wanted = {};
  wanted.l_type = F_RDLCK;
  struct stat raw = {};
  const bool is_locked = ::fcntl(file.get(), F_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
  const std::time_t age = ::fstat(file.get(), &raw) == 0 ? std::time(nullptr) - raw.st_mtime : quiet_seconds;
  return is_locked || (age >= 0 && age < quiet_seconds) ? writers::some : writers::unknown;
}

/// Waits until a file, or the names in a directory, are on disk.
inline result<void> sync_to_disk(const std::string& path) {
  const descriptor file(os::open(path, O_RDONLY));
  if (!file || (::fsync(file.get()) != 0 && errno != EINVAL)) return system_failure("sync", path);
  return {};
}

/// Holds a lock on the directory for as long as the descriptor is open.
inline result<descriptor> lock_directory(const std::string& path) {
  descriptor held(os::open(path, O_RDONLY));
  while (held && ::flock(held.get(), LOCK_EX) != 0) {
    if (errno != EINTR) return system_failure("lock", path);
  }
  if (!held) return system_failure("open", path);
  return held;
}

/// As `rename`, but fails with EEXIST if `to` exists.
inline bool rename_to_free_name(const std::string& from, const std::string& to) {
#if defined(RENAME_NOREPLACE)
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL) return false;
#endif
  if (identity_of(to).empty()) return ::rename(from.c_str(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

}  // namespace profcore::inline v1::detail

#endif
