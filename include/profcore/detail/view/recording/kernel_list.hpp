#pragma once

#include <optional>
#include <string>

#include "profcore/detail/symbol/listed_symbols.hpp"
#include "profcore/io/file_stream.hpp"

namespace profcore::inline v1::view::detail {

/// Keeps the kernel's symbols. Linux takes 40 ms to print them, so they can be read while the samples are.
template <class = void>
class kernel_list {
 public:
  using symbols = binary::detail::kernel_symbols<>;

  /// `path` is empty if no list was found.
  const result<symbols>& read(const std::string& path, const limits& bounds) {
    if (symbols_ && path == path_) return *symbols_;
    path_ = path;
    result<file_stream> file = path.empty() ? profcore::detail::fail(errc::not_found, {"no symbols of that kernel"})
                                            : file_stream::open(path);
    return symbols_.emplace(file ? symbols::read(*file, bounds) : file.error());
  }

 private:
  std::string path_;
  std::optional<result<symbols>> symbols_;
};

}  // namespace profcore::inline v1::view::detail
