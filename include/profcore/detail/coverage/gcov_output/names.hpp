#pragma once

// The names of the files that gcov reads and writes.

#include <filesystem>
#include <string>
#include <string_view>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/md5.hpp"
#include "profcore/detail/coverage/gcov_output/dialect.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/files/paths.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

template <class = void>
std::filesystem::file_type type_at(std::string_view path) {
  std::error_code error;
  return std::filesystem::status(to_path(path), error).type();
}

/// Notes could also name a pipe or a device.
template <class = void>
bool is_file(std::string_view path) {
  return type_at(path) == std::filesystem::file_type::regular;
}

template <class = void>
std::string without_extension(std::string_view path) {
  return std::string(path.substr(0, path.size() - from_path(to_path(path).extension()).size()));
}

/// The path of an input's notes and data, less their extensions.
template <class = void>
std::string stem_of(const std::string& input, const std::string& object_path) {
  if (object_path.empty()) return without_extension(input);
  if (type_at(object_path) != std::filesystem::file_type::directory) return without_extension(object_path);
  return concat({object_path, object_path.ends_with('/') ? "" : "/", without_extension(base_name(input))});
}

/// gcov drops `.`, and `DIR/..` where it finds that directory. LLVM 17 and later drop both without looking.
template <class = void>
std::string tidy_path(std::string_view path, const dialect& style) {
  if (style.is_llvm_before(17)) return std::string(path);
  std::string tidy(path.starts_with('/') ? "/" : "");
  const std::size_t root = tidy.size();
  for (std::size_t fixed = root; !path.empty();) {
    const std::string_view part = take_until(path, '/');
    if (part.empty() || part == ".") continue;
    if (part == ".." && tidy.size() > fixed &&
        (style.is_llvm || type_at(tidy) == std::filesystem::file_type::directory)) {
      const std::size_t slash = tidy.rfind('/');
      tidy.resize(slash == std::string::npos ? 0 : std::max(slash, root));
      continue;
    }
    tidy.append(tidy.size() > root ? "/" : "").append(part);
    if (part == "..") fixed = tidy.size();
  }
  return tidy;
}

inline std::string without_prefix(const std::string& path, std::string_view prefix) {
  const bool has_it = !prefix.empty() && path.starts_with(prefix) && path[prefix.size()] == '/';
  return path.substr(has_it ? prefix.size() + 1 : 0);
}

/// A path as a part of a file's name.
template <class = void>
std::string flat_name(std::string_view path, const gcov_options& options) {
  if (!options.preserve_paths) return std::string(base_name(path));
  std::string flat;
  while (!path.empty()) {
    const std::string_view part = take_until(path, '/');
    if (part != ".") flat.append(part == ".." ? "^" : part).append(path.empty() ? "" : "#");
  }
#if defined(_WIN32)
  for (char& c : flat) c = c == '\\' ? '#' : c == ':' ? '~' : c;
#endif
  return flat;
}

template <class = void>
std::string hash_suffix(std::string_view path) {
  const md5 digest(path);
  byte_buffer bytes;
  bytes.put_u64(digest.low()), bytes.put_u64(digest.high());
  return "##" + hex_string(bytes.text());
}

template <class = void>
std::string text_file_name(const std::string& source, const std::string& input, const dialect& style) {
  const gcov_options& options = *style.options;
  const bool is_long = options.long_names && source != input && (style.is_llvm || !options.hash_names);
  return concat({is_long ? flat_name(input, options) + "##" : "", flat_name(source, options),
                 options.hash_names ? hash_suffix(source) : "", ".gcov"});
}

/// The name of the one file that holds all of an input's sources.
template <class = void>
std::string unit_file_name(const std::string& input, const dialect& style) {
  const gcov_options& options = *style.options;
  const std::string base(base_name(input));
  if (style.kind() == dialect::file_kind::intermediate) return base + ".gcov";
  if (style.is_gcc_from(9) && style.major < 11 && !options.conditions) return base + ".gcov.json.gz";
  std::string name = without_extension(base);
  if (options.hash_names) {
    name += hash_suffix(input);
  } else if (options.preserve_paths && base != input) {
    name += "##" + flat_name(without_extension(input), options);
  }
  return name + ".gcov.json.gz";
}

}  // namespace profcore::inline v1::coverage::detail::gcov
