#pragma once

// The system calls that make a rolling merge safe against a crash. It needs POSIX.
#if !defined(_WIN32)

#include <sys/file.h>

#include <ctime>
#include <string>

#include "profcore/detail/io/files/system.hpp"

namespace profcore::inline v1::detail {

/// Changes when the file's content does, and not when it is renamed. Empty if there is no such file.
inline std::string stamp_of(const std::string& path) {
  struct stat raw = {};
  if (::stat(path.c_str(), &raw) != 0 && ::lstat(path.c_str(), &raw) != 0) return {};
#if defined(__APPLE__)
  const timespec changed = raw.st_mtimespec;
#else
  const timespec changed = raw.st_mtim;
#endif
  return concat({raw.st_ino, " ", raw.st_size, " ", changed.tv_sec, ".", changed.tv_nsec});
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

/// Holds a lock on the file that now has this name, if there is one. It is not the lock of `flock`, under which a
/// user may have started us.
inline result<descriptor> lock_file([[maybe_unused]] const std::string& path) {
#if defined(F_OFD_SETLKW)
  for (;;) {
    descriptor held(os::open(path, O_WRONLY));
    if (!held) return errno == ENOENT ? result<descriptor>(descriptor()) : system_failure("write", path);
    struct flock whole = {};
    whole.l_type = F_WRLCK;
    const bool is_locked = ::fcntl(held.get(), F_OFD_SETLKW, &whole) == 0;
    if (!is_locked && errno != EINTR) break;  // The file system has no locks.
    // Whoever had the turn before has replaced the file.
    if (is_locked && os::status(held.get()).inode == os::status(path).inode) return held;
  }
#endif
  return descriptor();
}

/// As `rename`, but fails with EEXIST if `to` exists.
inline bool rename_to_free_name(const std::string& from, const std::string& to) {
#if defined(RENAME_NOREPLACE)
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL) return false;
#endif
  if (stamp_of(to).empty()) return ::rename(from.c_str(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

}  // namespace profcore::inline v1::detail

#endif
