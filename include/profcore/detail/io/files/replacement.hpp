#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/files/system.hpp"

namespace profcore::inline v1::detail {

/// The folder of `path` with its last slash, or nothing.
inline std::string directory_of(const std::string& path) {
#if defined(_WIN32)
  return path.substr(0, path.find_last_of("/\\:") + 1);
#else
  return path.substr(0, path.rfind('/') + 1);
#endif
}

/// What follows that.
inline std::string file_name_of(const std::string& path) { return path.substr(directory_of(path).size()); }

/// The open descriptor that `path` stands for, or -1. Opening it anew would undo a shell's `>>`.
inline int descriptor_named(const std::string& path) {
  if (path == "/dev/stdout") return 1;
  if (path == "/dev/stderr") return 2;
  const std::string folder = directory_of(path);
  std::uint64_t number = 0;
  if (!parse_number(std::string_view(path).substr(folder.size()), number) || number > INT32_MAX) return -1;
  const file_status given = os::status(folder + "."), descriptors = os::status("/dev/fd/.");
  return descriptors.exists && given.device == descriptors.device && given.inode == descriptors.inode
             ? static_cast<int>(number)
             : -1;
}

/// Follows symbolic links to a file, which may not exist yet, or to the name of a descriptor.
inline result<std::string> follow_links(const std::string& path) {
#if defined(_WIN32)
  return path;
#else
  std::string target = path;
  for (int hops = 0; hops < 40; ++hops) {
    char link[4096];
    const auto length = descriptor_named(target) >= 0 ? 0 : ::readlink(target.c_str(), link, sizeof link);
    if (length <= 0) return target;
    target = (link[0] == '/' ? std::string() : directory_of(target)).append(link, static_cast<std::size_t>(length));
  }
  return system_failure("create", path, ELOOP);
#endif
}

/// Gives `file` the old file's permissions, owner and group, and returns what is lost all the same, if anything.
inline std::string inherit_attributes([[maybe_unused]] const descriptor& file, const file_status& old) {
  std::string lost;
  const auto note = [&](pieces what) { lost.append(lost.empty() ? "" : ", and ").append(concat(what)); };
#if !defined(_WIN32)
  const file_status made = os::status(file.get());
  if (made.group != old.group && ::fchown(file.get(), static_cast<uid_t>(-1), static_cast<gid_t>(old.group)) != 0)
    note({"its group changes from ", old.group, " to ", made.group});
  ::fchmod(file.get(), static_cast<mode_t>(old.permissions));
  if (made.owner != old.owner && ::fchown(file.get(), static_cast<uid_t>(old.owner), static_cast<gid_t>(-1)) != 0)
    note({"its owner changes from ", old.owner, " to ", made.owner});
#endif
  if (old.links > 1) note({"the earlier content stays under ", counted(old.links - 1, "other hard link")});
  return lost;
}

/// A new file beside `target`, which takes its place at `commit()` and vanishes otherwise.
class replacement {
 public:
  /// If it can't be made, `file()` is false and `errno` says why.
  explicit replacement(std::string target) : target_(std::move(target)) {
#if defined(O_TMPFILE)
    // A file without a name leaves nothing behind when the process is killed.
    if (::access("/proc/self/fd", F_OK) == 0)
      file_ = descriptor(os::open(directory_of(target_) + ".", O_WRONLY | O_TMPFILE));
    if (file_) return;
#endif
    claim_name([&](const std::string& name) {
      file_ = descriptor(os::open(name, O_WRONLY | O_CREAT | O_EXCL));
      return static_cast<bool>(file_);
    });
  }
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;
  ~replacement() {
    file_.close();
    if (!name_.empty()) os::remove(name_);
  }

  const descriptor& file() const noexcept { return file_; }

  /// Whether the system would refuse to rename a file over `target`, which exists: in a sticky directory, such as
  /// /tmp, only an owner may, and a file that is mounted by itself, as in a container, can't be moved at all.
  static bool is_forbidden([[maybe_unused]] const std::string& target, [[maybe_unused]] const file_status& old) {
#if defined(STATX_ATTR_MOUNT_ROOT)
    struct statx mounted = {};
    if (::statx(AT_FDCWD, target.c_str(), 0, 0, &mounted) == 0 &&
        (mounted.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0)
      return true;
#endif
#if defined(_WIN32)
    return false;
#else
    const file_status folder = os::status(directory_of(target) + ".");
    const std::uint64_t user = ::geteuid();
    return (folder.permissions & S_ISVTX) != 0 && user != 0 && user != old.owner && user != folder.owner;
#endif
  }

  bool commit() {
#if defined(O_TMPFILE)
    const std::string self = concat({"/proc/self/fd/", file_.get()});
    const auto link = [&](const std::string& name) {
      return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (name_.empty() && !claim_name(link)) return false;
#endif
    if (!file_.close() || !os::replace(name_, target_)) return false;
    name_.clear();
    return true;
  }

 private:
  /// Tries fresh names beside the target until `claim` takes one.
  template <class Claim>
  bool claim_name(Claim claim) {
    for (unsigned attempt = 0; attempt < 10000; ++attempt) {
      std::string name = concat({directory_of(target_), ".profcore-", os::process_id(), "-", attempt, ".tmp"});
      if (claim(name)) {
        name_ = std::move(name);
        return true;
      }
      if (errno != EEXIST) break;
    }
    return false;
  }

  descriptor file_;
  std::string target_, name_;
};

}  // namespace profcore::inline v1::detail
