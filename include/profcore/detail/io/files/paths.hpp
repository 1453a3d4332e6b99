#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "profcore/core/config.hpp"

namespace profcore::inline v1::detail {

// Our paths are UTF-8 on Windows, and any bytes elsewhere.

template <class = void>
std::filesystem::path to_path(std::string_view text) {
#if defined(_WIN32)
  return std::u8string(text.begin(), text.end());
#else
  return text;
#endif
}

template <class = void>
std::string from_path(const std::filesystem::path& path) {
#if defined(_WIN32)
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
#else
  return path.native();
#endif
}

/// Where `path` leads on this machine, through any links. What does not exist is left as it is.
template <class = void>
std::string resolved(std::string_view path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::weakly_canonical(to_path(path), error);
  return error ? std::string(path) : from_path(real);
}

}  // namespace profcore::inline v1::detail
