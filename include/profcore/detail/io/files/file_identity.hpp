#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/files/system.hpp"

namespace profcore::inline v1::detail {

/// Equal for all names of one file. `std::filesystem::equivalent` compares pairs only, and we look files up.
#if defined(_WIN32)
using file_identity = std::string;

/// The C runtime there has no inode numbers.
template <class = void>
file_identity identify(const std::string& path, const file_status&) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(to_path(path), error);
  return error ? path : from_path(real);
}
#else
using file_identity = std::pair<std::uint64_t, std::uint64_t>;

inline file_identity identify(const std::string&, const file_status& file) { return {file.device, file.inode}; }
#endif

}  // namespace profcore::inline v1::detail
