#pragma once

#include <optional>
#include <string>
#include <utility>

#include "profcore/detail/io/files/replacement.hpp"
#include "profcore/io/file_sink.hpp"

namespace profcore::inline v1 {

PROFCORE_DEFINITION result<void> pipe_sink::write(byte_span block) {
  if (!detail::descriptor::borrow(fd_).write_all(block)) return detail::system_failure("write", name_);
  return {};
}

struct file_sink::state {
  enum class way : std::uint8_t { direct, terminal, replace, in_place };

  /// False, with `errno` set, on a failure.
  bool open(const std::string& target, const warning_handler& on_warning) {
    const int fd = name == "<stdout>" && target == "-" ? 1 : detail::descriptor_named(target);
    const detail::file_status old = fd < 0 ? detail::os::status(target) : detail::file_status{};
    if (fd >= 0 || (old.exists && !old.is_regular)) {
      file = fd >= 0 ? detail::descriptor::borrow(fd) : detail::descriptor(detail::os::open(target, O_WRONLY));
      how = file && detail::os::is_terminal(file.get()) ? way::terminal : way::direct;
      return static_cast<bool>(file);
    }
    if (target.empty()) return false;
    if (!old.exists) return static_cast<bool>(fresh.emplace(target).file());
#if !defined(_WIN32)
    if (::access(target.c_str(), W_OK) != 0) return false;
#endif
    const auto tell = [&](errc code, detail::pieces what) {
      detail::warn(on_warning, detail::fail(code, what).in_file(name));
    };
    if (!detail::replacement::is_forbidden(target, old)) {
      if (fresh.emplace(target).file()) {
        const std::string lost = detail::inherit_attributes(fresh->file(), old);
        if (!lost.empty()) tell(errc::data_loss, {"the file is replaced by a new one, so ", lost});
        return true;
      }
      if (errno != EACCES && errno != EPERM && errno != EROFS) return false;
    }
    how = way::in_place;
    file = detail::descriptor(detail::os::open(target, O_WRONLY));
    if (!file) return false;
    tell(errc::assumption,
         {"its directory doesn't allow a replacement, so the file is written in place, which is not atomic"});
    return true;
  }

  bool write(byte_span block) {
    if (how == way::replace) return fresh->file().write_all(block);
    if (how == way::direct) return file.write_all(block);
    held += as_text(block);
    return how == way::in_place || show(held.rfind('\n') + 1);
  }

  bool commit() {
    if (how == way::replace) return fresh->commit();
    if (how == way::terminal && !show(held.size())) return false;
    if (how == way::in_place && !overwrite()) return false;
    return file.close();
  }

  /// Passes the first `size` held bytes to the terminal.
  bool show(std::size_t size) {
    std::string shown;
    for (std::string_view rest(held.data(), size); !rest.empty();) {
      const std::size_t before = rest.size();
      std::string_view line = detail::take_until(rest, '\n');
      const bool is_whole = line.size() != before;
      if (is_whole && line.ends_with('\r')) line.remove_suffix(1);
      detail::append_printable(shown, line, line.size());
      if (is_whole) shown += '\n';
    }
    held.erase(0, size);
    return file.write_all(as_bytes(shown));
  }

  /// The part past the old end goes first, so that a full disk leaves the old content.
  bool overwrite() {
    const std::uint64_t old_size = detail::os::status(file.get()).size;
    const std::size_t shared = detail::to_size(std::min<std::uint64_t>(old_size, held.size()));
    if (!detail::os::seek(file.get(), shared)) return false;
    if (!file.write_all(as_bytes(held).subspan(shared))) {
      const int cause = errno;
      detail::os::truncate(file.get(), shared);
      errno = cause;
      return false;
    }
    return detail::os::seek(file.get(), 0) && file.write_all(as_bytes(held).first(shared)) &&
           detail::os::truncate(file.get(), held.size());
  }

  way how = way::replace;
  detail::descriptor file;
  std::optional<detail::replacement> fresh;
  std::string name, held;
  result<void> status;
  bool is_committed = false;
};

PROFCORE_DEFINITION result<file_sink> file_sink::create(const std::string& path,
                                                        const warning_handler& on_warning) {
  const result<std::string> target = path == "-" ? path : detail::follow_links(path);
  if (!target) return target.error();
  file_sink out;
  out.state_ = detail::make_owned<state>();
  out.state_->name = path == "-" ? "<stdout>" : path;
  if (!out.state_->open(*target, on_warning)) return detail::system_failure("create", path);
  return out;
}

PROFCORE_DEFINITION result<void> file_sink::write(byte_span block) {
  if (state_->status && !state_->write(block)) state_->status = detail::system_failure("write", state_->name);
  return state_->status;
}

PROFCORE_DEFINITION result<void> file_sink::commit() {
  if (state_->status && !std::exchange(state_->is_committed, true) && !state_->commit())
    state_->status = detail::system_failure("write", state_->name);
  return state_->status;
}

}  // namespace profcore::inline v1
