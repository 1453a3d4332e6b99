#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "profcore/common.hpp"

namespace cli {

namespace fs = std::filesystem;

/// Paths are UTF-8 on Windows, and any bytes elsewhere.
inline fs::path to_path(const std::string& text) { return std::u8string(text.begin(), text.end()); }
inline std::string from_path(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// A small text file or `-`, decoded as the library decodes profiles, in lines without their endings.
std::vector<std::string> read_lines(const std::string& path);

/// Replaces each `@FILE` by the words in FILE, which may be quoted as in a shell, and adds FILE to `files`.
std::vector<std::string> expand_response_files(const std::vector<std::string>& words,
                                               std::vector<std::string>& files);

struct numbered_words {
  std::uint64_t number = 1;  ///< Of their line.
  std::vector<std::string> words = {};
};

/// The words of a file like those, in which `#` starts a comment. A flag's value stays with it.
std::vector<numbered_words> read_flag_lines(const std::string& path);

/// Makes the directories above a file.
void make_directory_for(const std::string& path);

/// Reads `--remapping-file`, whose lines are `OLD NEW`, as a function from a name to its new name.
profcore::renamer read_remapping(const std::string& path);

bool exists(const std::string& path);
/// Whether there is nothing of that name, not even a link that leads nowhere.
bool is_absent(const std::string& path);
bool is_newer(const std::string& a, const std::string& b);
bool is_directory(const std::string& path);
bool is_regular_file(const std::string& path);
bool is_same_file(const std::string& a, const std::string& b);
/// `unknown` for what is no regular file, or can't be read.
profcore::file_format format_of(const std::string& path);

}  // namespace cli
