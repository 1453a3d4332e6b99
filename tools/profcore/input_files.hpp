#pragma once

#include <string>
#include <vector>

#include "profcore/common.hpp"

namespace cli {

/// A small text file or `-`, decoded as the library decodes profiles, in lines without their endings.
std::vector<std::string> read_lines(const std::string& path);

/// Replaces each `@FILE` by the words in FILE, which may be quoted as in a shell, and adds FILE to `files`.
std::vector<std::string> expand_response_files(const std::vector<std::string>& words,
                                               std::vector<std::string>& files);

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
