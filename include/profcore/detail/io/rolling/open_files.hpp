#pragma once

// Whether a program may still write to a file. It needs POSIX, and only Linux can prove that none does.
#if !defined(_WIN32)

#include <algorithm>
#include <csignal>
#include <map>
#include <optional>
#include <string>

#if defined(__linux__)
#include <sys/vfs.h>
#endif

#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/files/replacement.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::detail {

enum class writers : std::uint8_t { none, some, unknown };

/// What /proc shows: the files that processes have open for writing, or mapped so that they can write to them.
template <class = void>
class process_files {
 public:
  process_files() {
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
         entry.increment(error)) {
      if (!is_digit(entry->path().filename().native().front())) continue;
      const std::string process = entry->path();
      // A program maps a file before it closes it, so in this order it is seen either way.
      const bool saw_descriptors = add_descriptors(process), saw_mappings = add_mappings(process);
      if (saw_descriptors && saw_mappings) continue;
      if (const file_status closed = os::status(process); closed.exists)
        unseen_.emplace(closed.owner, read_list(process + "/mountinfo"));
    }
    is_listed_ = !error && os::status("/proc/self/maps").exists;
  }

  /// On overlayfs a mapping may show the device and inode of the layer below, and in another container another
  /// path. So the name must agree, and one of the inode and the path.
  bool writes(const std::string& path, const file_status& file) const {
    const auto [first, last] = by_name_.equal_range(file_name_of(path));
    return std::any_of(first, last, [&](const auto& each) {
      const use& seen = each.second;
      std::error_code ignored;
      return seen.inode == file.inode || seen.path == std::filesystem::canonical(path, ignored) ||
             (!seen.descriptor.empty() && os::status(seen.descriptor).inode == file.inode);
    });
  }

  /// False if a process of the file's owner is closed to us, and has the file's file system mounted.
  bool shows_all_writers_of(const std::string& path, const file_status& file) const {
    // Only a directory on overlayfs has the device of the mount. It is split here, since <sys/sysmacros.h> would
    // give users macros named `major` and `minor`.
    const std::uint64_t device = os::status(directory_of(path) + ".").device;
    const std::string mount =
        concat({" ", device >> 8 & 0xfff, ":", (device & 0xff) | (device >> 12 & 0xfff00), " "});
    const auto [first, last] = unseen_.equal_range(file.owner);
    return is_listed_ && std::all_of(first, last, [&](const auto& each) {
             return each.second && each.second->find(mount) == std::string::npos;
           });
  }

 private:
  struct use {
    std::string path;
    std::uint64_t inode = 0;
    std::string descriptor = {};  // Asked only if the name agrees, since a dead network mount would never answer.
  };

  bool add_descriptors(const std::string& process) {
    namespace fs = std::filesystem;
    std::error_code error, ignored;
    for (fs::directory_iterator entry(process + "/fd", error), end; !error && entry != end;
         entry.increment(error)) {
      if ((fs::symlink_status(entry->path(), ignored).permissions() & fs::perms::owner_write) == fs::perms::none)
        continue;
      const std::string path = fs::read_symlink(entry->path(), ignored);
      by_name_.emplace(file_name_of(path), use{path, 0, entry->path()});
    }
    return !error;
  }

  /// A line is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
  bool add_mappings(const std::string& process) {
    const std::optional<std::string> text = read_list(process + "/maps");
    if (!text) return false;
    for (std::string_view rest = *text; !rest.empty();) {
      std::string_view line = take_until(rest, '\n'), fields[5];
      for (std::string_view& field : fields) field = take_until(line, ' ');
      use mapped{std::string(trim_left(line))};
      if (fields[1].ends_with('s') && fields[1].find('w') != fields[1].npos &&
          parse_number(fields[4], mapped.inode))
        by_name_.emplace(file_name_of(mapped.path), mapped);
    }
    return true;
  }

  static std::optional<std::string> read_list(const std::string& path) {
    const result<mapped_file> list = mapped_file::open(path);
    return list ? std::optional(std::string(as_text(list->bytes()))) : std::nullopt;
  }

  std::multimap<std::string, use> by_name_;
  std::multimap<std::uint64_t, std::optional<std::string>> unseen_;  // By user, the mounts of each.
  bool is_listed_ = false;
};

/// Asks about any number of files, and reads /proc once at most. A writer that opens its file later than that may
/// be missed, so the answer that counts is the one about files that were renamed before this was made.
template <class = void>
class writer_check {
 public:
  writers of(const std::string& path) {
    descriptor file(os::open(path, O_RDONLY | O_NONBLOCK));
    // After any other error, reading the file will fail too, and report the cause.
    if (!file) return errno == EWOULDBLOCK ? writers::some : writers::none;
    const lease found = try_lease(file);
    if (found == lease::refused || is_locked(file)) return writers::some;
    if (found == lease::proves_closed) return writers::none;
    const file_status status = os::status(file.get());
    file.close();
    if (!processes_) processes_.emplace();
    if (processes_->writes(path, status)) return writers::some;
    return found == lease::misses_mappings && processes_->shows_all_writers_of(path, status) ? writers::none
                                                                                             : writers::unknown;
  }

 private:
  enum class lease : std::uint8_t { proves_closed, misses_mappings, refused, says_nothing };

  /// Linux grants a lease only if nobody has the file open or mapped for writing, but none on another user's file.
  /// Overlayfs maps the file of the layer below, which the lease doesn't see. A network or FUSE file system knows
  /// nothing of writers elsewhere, and NFS refuses leases for reasons of its own.
  static lease try_lease([[maybe_unused]] const descriptor& file) {
#if defined(__linux__) && defined(F_SETLEASE)
    constexpr std::uint32_t overlayfs = 0x794c7630, ext = 0xef53, xfs = 0x58465342, btrfs = 0x9123683e,
                            tmpfs = 0x01021994, ramfs = 0x858458f6, f2fs = 0xf2f52010, zfs = 0x2fc12fc1,
                            bcachefs = 0xca451a4e;
    constexpr std::uint32_t known[] = {overlayfs, ext, xfs, btrfs, tmpfs, ramfs, f2fs, zfs, bcachefs};
    struct statfs system = {};
    const auto type = ::fstatfs(file.get(), &system) == 0 ? static_cast<std::uint32_t>(system.f_type) : 0;
    if (std::ranges::find(known, type) == std::end(known)) return lease::says_nothing;
    // Whoever opens the file during the lease signals us. This signal is ignored by default, unlike SIGIO.
    ::fcntl(file.get(), F_SETSIG, SIGURG);
    if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0)
      return type == overlayfs ? lease::misses_mappings : lease::proves_closed;
    if (errno == EAGAIN) return lease::refused;
#endif
    return lease::says_nothing;
  }

  /// A program locks a `%m` pool while it adds to it.
  static bool is_locked(const descriptor& file) {
    struct flock wanted = {};
    wanted.l_type = F_RDLCK;
    return ::fcntl(file.get(), F_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
  }

  std::optional<process_files<>> processes_;
};

}  // namespace profcore::inline v1::detail

#endif
