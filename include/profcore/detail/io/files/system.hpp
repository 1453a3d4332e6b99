#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>

#if defined(_WIN32)
#include <io.h>
#include <process.h>
#else
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "profcore/core/bytes.hpp"
#include "profcore/core/result.hpp"

#if defined(_WIN32)
// Declared here to keep the macros of <windows.h> out of users' code.
struct _SECURITY_ATTRIBUTES;
extern "C" {
__declspec(dllimport) void* __stdcall CreateFileMappingW(void*, _SECURITY_ATTRIBUTES*, unsigned long, unsigned long,
                                                         unsigned long, const wchar_t*);
#if defined(_WIN64)
__declspec(dllimport) void* __stdcall MapViewOfFile(void*, unsigned long, unsigned long, unsigned long,
                                                    unsigned long long);
#else
__declspec(dllimport) void* __stdcall MapViewOfFile(void*, unsigned long, unsigned long, unsigned long,
                                                    unsigned long);
#endif
__declspec(dllimport) int __stdcall UnmapViewOfFile(const void*);
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) int __stdcall MoveFileExW(const wchar_t*, const wchar_t*, unsigned long);
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned, unsigned long, const char*, int, wchar_t*, int);
}
#endif

namespace profcore::inline v1::detail {

PROFCORE_DETAIL_COLD inline diagnostic system_failure(const char* action, std::string_view path, int code = errno) {
  return {errc::io, concat({"cannot ", action, ": ", std::strerror(code)}), {}, std::string(path)};
}

struct file_status {
  bool exists = false, is_regular = false, is_directory = false;
  std::uint64_t size = 0;
  unsigned permissions = 0;
  std::uint64_t owner = 0, group = 0, links = 0, device = 0, inode = 0;
};

template <class Stat>
file_status to_status(int outcome, const Stat& raw) {
  if (outcome != 0) return {};
  const unsigned mode = raw.st_mode;
  return {true,
          (mode & S_IFMT) == S_IFREG,
          (mode & S_IFMT) == S_IFDIR,
          static_cast<std::uint64_t>(raw.st_size),
          mode & 01777,
          static_cast<std::uint64_t>(raw.st_uid),
          static_cast<std::uint64_t>(raw.st_gid),
          static_cast<std::uint64_t>(raw.st_nlink),
          static_cast<std::uint64_t>(raw.st_dev),
          static_cast<std::uint64_t>(raw.st_ino)};
}

/// The calls that differ between Windows and POSIX. Paths are UTF-8 on Windows.
namespace os {
#if defined(_WIN32)

inline std::wstring widen(const std::string& path) {
  constexpr unsigned utf8 = 65001;
  std::wstring wide(path.size(), L'\0');
  const auto size = static_cast<int>(path.size());
  wide.resize(static_cast<std::size_t>(MultiByteToWideChar(utf8, 0, path.data(), size, wide.data(), size)));
  return wide;
}
inline int open(const std::string& path, int flags) {
  return _wopen(widen(path).c_str(), flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
}
inline int close(int fd) { return _close(fd); }
inline void use_binary_mode(int fd) { _setmode(fd, _O_BINARY); }
inline std::int64_t read(int fd, void* to, unsigned size) { return _read(fd, to, size); }
inline std::int64_t read_at(int, void*, unsigned, std::uint64_t) { return -1; }
inline std::int64_t write(int fd, const void* from, unsigned size) { return _write(fd, from, size); }
inline void remove(const std::string& path) { _wunlink(widen(path).c_str()); }
inline int process_id() { return _getpid(); }
inline bool is_terminal(int fd) { return _isatty(fd) != 0; }
inline bool truncate(int fd, std::size_t size) { return _chsize_s(fd, static_cast<long long>(size)) == 0; }
inline bool seek(int fd, std::size_t to) { return _lseeki64(fd, static_cast<long long>(to), SEEK_SET) >= 0; }
inline std::int64_t move_by(int fd, std::int64_t distance) { return _lseeki64(fd, distance, SEEK_CUR); }
inline bool may_try_again(int, bool) { return errno == EINTR; }
inline const void* map(int fd, std::size_t) {
  constexpr unsigned long read_only_pages = 2, read_access = 4;
  void* const mapping =
      CreateFileMappingW(reinterpret_cast<void*>(_get_osfhandle(fd)), nullptr, read_only_pages, 0, 0, nullptr);
  if (mapping == nullptr) return nullptr;
  const void* const start = MapViewOfFile(mapping, read_access, 0, 0, 0);
  CloseHandle(mapping);
  return start;
}
inline void unmap(byte_span mapped) { UnmapViewOfFile(mapped.data()); }
inline bool replace(const std::string& from, const std::string& to) {
  constexpr unsigned long replace_existing = 1;
  errno = EACCES;
  return MoveFileExW(widen(from).c_str(), widen(to).c_str(), replace_existing) != 0;
}
inline file_status status(int fd) {
  struct _stat64 raw = {};
  return to_status(_fstat64(fd, &raw), raw);
}
inline file_status status(const std::string& path) {
  struct _stat64 raw = {};
  return to_status(_wstat64(widen(path).c_str(), &raw), raw);
}

#else

// On a 32-bit host glibc's plain calls refuse large files and inode numbers, unless the includer asks otherwise.
#if defined(__GLIBC__) && defined(_LARGEFILE64_SOURCE)
#define PROFCORE_DETAIL_LARGE(name) ::name##64
#else
#define PROFCORE_DETAIL_LARGE(name) ::name
#endif

inline int open(const std::string& path, int flags) {
  return PROFCORE_DETAIL_LARGE(open)(path.c_str(), flags | O_CLOEXEC, 0666);
}
inline int close(int fd) { return ::close(fd); }
inline void use_binary_mode(int) {}
inline std::int64_t read(int fd, void* to, unsigned size) { return ::read(fd, to, size); }
inline std::int64_t read_at(int fd, void* to, unsigned size, std::uint64_t offset) {
  return PROFCORE_DETAIL_LARGE(pread)(fd, to, size, static_cast<std::int64_t>(offset));
}
inline std::int64_t write(int fd, const void* from, unsigned size) { return ::write(fd, from, size); }
inline void remove(const std::string& path) { ::unlink(path.c_str()); }
inline int process_id() { return ::getpid(); }
inline bool is_terminal(int fd) { return ::isatty(fd) != 0; }
inline bool truncate(int fd, std::size_t size) { return ::ftruncate(fd, static_cast<off_t>(size)) == 0; }
inline bool seek(int fd, std::size_t to) { return ::lseek(fd, static_cast<off_t>(to), SEEK_SET) >= 0; }
inline std::int64_t move_by(int fd, std::int64_t distance) {
  return PROFCORE_DETAIL_LARGE(lseek)(fd, distance, SEEK_CUR);
}
/// After a failed read or write. A parent may have left the descriptor in non-blocking mode, so this waits for it.
inline bool may_try_again(int fd, bool writing) {
  pollfd wanted = {fd, static_cast<short>(writing ? POLLOUT : POLLIN), 0};
  return (errno == EAGAIN && ::poll(&wanted, 1, -1) >= 0) || errno == EINTR;
}
inline const void* map(int fd, std::size_t size) {
  const void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  return start != MAP_FAILED ? start : nullptr;
}
inline void unmap(byte_span mapped) { ::munmap(const_cast<std::byte*>(mapped.data()), mapped.size()); }
inline bool replace(const std::string& from, const std::string& to) {
  return ::rename(from.c_str(), to.c_str()) == 0;
}
inline file_status status(int fd) {
  struct PROFCORE_DETAIL_LARGE(stat) raw = {};
  return to_status(PROFCORE_DETAIL_LARGE(fstat)(fd, &raw), raw);
}
inline file_status status(const std::string& path) {
  struct PROFCORE_DETAIL_LARGE(stat) raw = {};
  return to_status(PROFCORE_DETAIL_LARGE(stat)(path.c_str(), &raw), raw);
}

#undef PROFCORE_DETAIL_LARGE
#endif
}  // namespace os

/// A file descriptor, closed at the end if it is ours.
class descriptor {
 public:
  descriptor() = default;
  explicit descriptor(int fd, bool owned = true) noexcept : fd_(fd), owned_(owned) {}
  descriptor(descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)), owned_(other.owned_) {}
  descriptor& operator=(descriptor&& other) noexcept {
    close();
    fd_ = std::exchange(other.fd_, -1);
    owned_ = other.owned_;
    return *this;
  }
  ~descriptor() { close(); }

  static descriptor borrow(int fd) {
    os::use_binary_mode(fd);
    return descriptor(fd, false);
  }

  explicit operator bool() const noexcept { return fd_ >= 0; }
  int get() const noexcept { return fd_; }

  /// False if the system reports a write that failed late.
  bool close() noexcept {
    const int fd = std::exchange(fd_, -1);
    return fd < 0 || !owned_ || os::close(fd) == 0;
  }

  /// The bytes read, 0 at the end, or -1.
  std::int64_t read_some(std::byte* to, std::size_t size) const {
    for (;;) {
      const std::int64_t got = os::read(fd_, to, one_call(size));
      if (got >= 0 || !os::may_try_again(fd_, false)) return got;
    }
  }

  bool write_all(byte_span block) const {
    while (!block.empty()) {
      const std::int64_t written = os::write(fd_, block.data(), one_call(block.size()));
      if (written < 0 && !os::may_try_again(fd_, true)) return false;
      if (written > 0) block = block.subspan(static_cast<std::size_t>(written));
    }
    return true;
  }

 private:
  static unsigned one_call(std::size_t size) {
    return static_cast<unsigned>(std::min<std::size_t>(size, 1U << 30));
  }

  int fd_ = -1;
  bool owned_ = false;
};

/// Enough of a regular file's start for any magic number.
inline result<std::string> first_bytes(const std::string& path) {
  std::byte start[16];
  const descriptor file(os::open(path, O_RDONLY));
  const std::int64_t size = file ? file.read_some(start, sizeof start) : -1;
  if (size < 0) return system_failure(file ? "read" : "open", path);
  return std::string(as_text({start, static_cast<std::size_t>(size)}));
}

}  // namespace profcore::inline v1::detail
