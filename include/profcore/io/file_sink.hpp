#pragma once

// Writing a file or a pipe.

#include <string>
#include <utility>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/io/sink.hpp"

namespace profcore::inline v1 {

/// Writes straight to a descriptor that the caller closes. The default is standard output.
/// A failure is `errc::io`. A closed pipe is one only if the process ignores SIGPIPE.
class pipe_sink {
 public:
  explicit pipe_sink(int fd = 1, std::string name = "<stdout>") : fd_(fd), name_(std::move(name)) {}

  PROFCORE_API result<void> write(byte_span block);

 private:
  int fd_;
  std::string name_;
};

/// Replaces a file whole at `commit()`, and leaves it as it was otherwise. A symbolic link stays one, and the file
/// keeps its permissions, owner and group. `-` (standard output), a device or a named pipe is written directly.
/// What goes to a terminal is made `printable`, line by line. A failure is `errc::io`.
class file_sink {
 public:
  /// `on_warning` learns of what can't be kept: the owner, the group, other hard links, or an atomic replacement
  /// where the directory allows none.
  PROFCORE_API static result<file_sink> create(const std::string& path, const warning_handler& on_warning = {});

  PROFCORE_API result<void> write(byte_span block);
  /// Fails, and replaces nothing, if any write failed.
  PROFCORE_API result<void> commit();

 private:
  struct state;

  file_sink() = default;

  detail::owned<state> state_;
};

namespace detail {

/// Replaces the file at `path` with what `write(file_sink&)` writes, if that succeeds.
template <class Write>
result<void> save_with(const std::string& path, Write write, const warning_handler& on_warning = {}) {
  result<file_sink> out = file_sink::create(path, on_warning);
  if (!out) return std::move(out).error();
  PROFCORE_DETAIL_TRY(write(*out));
  return out->commit();
}

}  // namespace detail

}  // namespace profcore::inline v1
