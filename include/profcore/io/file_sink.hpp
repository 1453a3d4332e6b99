#pragma once

#include <string>
#include <utility>

#include "profcore/detail/io/system.hpp"
#include "profcore/io/sink.hpp"

namespace profcore::inline v1 {

/// Writes straight to a descriptor that the caller closes. The default is standard output.
/// A closed pipe is an error only if the process ignores SIGPIPE.
class pipe_sink {
 public:
  explicit pipe_sink(int fd = 1, std::string name = "<stdout>")
      : file_(detail::descriptor::borrow(fd)), name_(std::move(name)) {}

  result<void> write(byte_span block) {
    if (!file_.write_all(block)) return detail::system_failure("write", name_);
    return {};
  }

 private:
  detail::descriptor file_;
  std::string name_;
};

/// Replaces a file whole at `commit()`, and leaves it as it was otherwise.
/// `-` (standard output), a device or a named pipe is written directly.
class file_sink {
 public:
  static result<file_sink> create(const std::string& path) {
    file_sink out;
    out.name_ = path == "-" ? "<stdout>" : path;
    const detail::file_status old = detail::os::status(path);
    if (const int fd = descriptor_named(path); fd >= 0) {
      out.file_ = detail::descriptor::borrow(fd);
    } else if (old.exists && !old.is_regular) {
      out.file_ = detail::descriptor(detail::os::open(path, O_WRONLY | O_TRUNC));
    } else {
      out.open_replacement(path, old);
    }
    if (!out.file_) return detail::system_failure("create", path);
    return out;
  }

  file_sink(file_sink&& other) noexcept { *this = std::move(other); }
  file_sink& operator=(file_sink&& other) noexcept {
    std::swap(file_, other.file_);
    std::swap(status_, other.status_);
    name_.swap(other.name_);
    target_.swap(other.target_);
    temporary_.swap(other.temporary_);
    return *this;
  }
  ~file_sink() {
    file_.close();
    if (!temporary_.empty()) detail::os::remove(temporary_);
  }

  result<void> write(byte_span block) {
    if (status_ && !file_.write_all(block)) status_ = detail::system_failure("write", name_);
    return status_;
  }

  /// Fails, and replaces nothing, if any write failed.
  result<void> commit() {
    if (!status_ || !file_) return status_;
    const bool replaces = !target_.empty();
    if ((replaces && !link_anonymous()) || !file_.close() ||
        (replaces && !detail::os::replace(temporary_, target_))) {
      return status_ = detail::system_failure("write", name_);
    }
    temporary_.clear();
    return {};
  }

 private:
  file_sink() = default;

  /// The open descriptor that `path` stands for, or -1. Opening it anew would undo a shell's `>>`.
  static int descriptor_named(std::string_view path) noexcept {
    if (path == "-" || path == "/dev/stdout") return 1;
    if (path == "/dev/stderr") return 2;
    std::uint64_t number = 0;
    const bool is_numbered = (path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/")) &&
                             detail::parse_number(path.substr(path.rfind('/') + 1), number) && number <= INT32_MAX;
    return is_numbered ? static_cast<int>(number) : -1;
  }

  std::string directory() const {
#if defined(_WIN32)
    return target_.substr(0, target_.find_last_of("/\\:") + 1);
#else
    return target_.substr(0, target_.rfind('/') + 1);
#endif
  }

  /// Tries fresh names beside the target until `claim` takes one.
  template <class Claim>
  bool claim_temporary(Claim claim) {
    for (unsigned attempt = 0; attempt < 10000; ++attempt) {
      std::string name =
          detail::concat({directory(), ".profcore-", detail::os::process_id(), "-", attempt, ".tmp"});
      if (claim(name)) {
        temporary_ = std::move(name);
        return true;
      }
      if (errno != EEXIST) break;
    }
    return false;
  }

  void open_replacement(const std::string& path, [[maybe_unused]] const detail::file_status& old) {
    target_ = path;
#if !defined(_WIN32)
    // A symbolic link stays one.
    char link[4096];
    for (int hops = 0; hops < 40; ++hops) {
      const auto length = ::readlink(target_.c_str(), link, sizeof link);
      if (length <= 0) break;
      target_ = (link[0] == '/' ? std::string() : directory()).append(link, static_cast<std::size_t>(length));
    }
    if (path.empty() || (old.exists && ::access(path.c_str(), W_OK) != 0)) return;
#endif
#if defined(O_TMPFILE)
    // A file without a name leaves nothing behind when the process is killed.
    if (::access("/proc/self/fd", F_OK) == 0) {
      file_ = detail::descriptor(detail::os::open(directory() + ".", O_WRONLY | O_TMPFILE));
    }
#endif
    if (!file_) {
      claim_temporary([&](const std::string& name) {
        file_ = detail::descriptor(detail::os::open(name, O_WRONLY | O_CREAT | O_EXCL));
        return static_cast<bool>(file_);
      });
    }
#if !defined(_WIN32)
    if (file_ && old.exists) ::fchmod(file_.get(), static_cast<mode_t>(old.permissions));
#endif
  }

  bool link_anonymous() {
#if defined(O_TMPFILE)
    if (temporary_.empty()) {
      const std::string self = detail::concat({"/proc/self/fd/", file_.get()});
      return claim_temporary([&](const std::string& name) {
        return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
      });
    }
#endif
    return !temporary_.empty();
  }

  detail::descriptor file_;
  result<void> status_;
  std::string name_, target_, temporary_;
};

namespace detail {

/// Replaces the file at `path` with what `write(file_sink&)` writes, if that succeeds.
template <class Write>
result<void> save_with(const std::string& path, Write write) {
  result<file_sink> out = file_sink::create(path);
  if (!out) return std::move(out).error();
  PROFCORE_DETAIL_TRY(write(*out));
  return out->commit();
}

}  // namespace detail
}  // namespace profcore::inline v1
