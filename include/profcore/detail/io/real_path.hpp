#pragma once

#include <cstdlib>
#include <memory>
#include <string>

namespace profcore::inline v1::detail {

/// `path` from the root and without symbolic links, or as it is if that fails. <filesystem> would cost every
/// includer more than a whole family does.
inline std::string real_path(const std::string& path) {
#if defined(_WIN32)
  char* const found = ::_fullpath(nullptr, path.c_str(), 0);
#else
  char* const found = ::realpath(path.c_str(), nullptr);
#endif
  const std::unique_ptr<char, void (*)(void*)> owner(found, std::free);
  return found != nullptr ? found : path;
}

}  // namespace profcore::inline v1::detail
