#include "input_files.hpp"

#include <algorithm>
#include <filesystem>

#include "console.hpp"
#include "profcore/common.hpp"

namespace cli {
namespace {

std::string read_text(const std::string& path) {
  profcore::file_stream in = check(profcore::file_stream::open(path));
  return check(profcore::read_text(in));
}

/// A line break within a word does not end its line.
std::vector<numbered_words> shell_lines(std::string_view text, const std::string& file, bool has_comments) {
#if defined(_WIN32)
  constexpr bool backslash_escapes = false;
#else
  constexpr bool backslash_escapes = true;
#endif
  std::vector<numbered_words> lines(1);
  bool in_word = false;
  char quote = 0;
  std::size_t line_start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && c == '\n') {
      const std::string_view done = text.substr(line_start, i + 1 - line_start);
      lines.push_back(
          {lines.back().number + static_cast<std::uint64_t>(std::count(done.begin(), done.end(), '\n'))});
      line_start = i + 1;
    }
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\r' || c == '\n')) {
      in_word = false;
      continue;
    }
    if (has_comments && !in_word && c == '#') {
      i = std::min(text.find_first_of("\r\n", i), text.size()) - 1;
      continue;
    }
    std::vector<std::string>& words = lines.back().words;
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (backslash_escapes && c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0)
    fail({profcore::errc::malformed,
          "a quote is never closed",
          {profcore::location::no_offset, lines.back().number, 0},
          file});
  return lines;
}

/// After `merge --consume ... --` and `cov run ... --` the words are another program's.
bool is_in_command(const std::vector<std::string>& before) {
  const auto end = std::find(before.begin(), before.end(), "--");
  if (end == before.end()) return false;
  return (before[0] == "cov" && (before[1] == "run" || before[1] == "tests")) ||
         std::any_of(before.begin(), end,
                     [](const std::string& word) { return word == "--consume" || word == "-consume"; });
}

void expand(const std::vector<std::string>& words, int depth, std::vector<std::string>& expanded,
            std::vector<std::string>& files) {
  for (const std::string& word : words) {
    if (!word.starts_with('@') || !exists(word.substr(1)) || is_in_command(expanded)) {
      expanded.push_back(word);
    } else if (depth == 16) {
      fail("the response file " + word.substr(1) + " includes itself");
    } else {
      files.push_back(word.substr(1));
      for (const numbered_words& line : shell_lines(read_text(word.substr(1)), word.substr(1), false))
        expand(line.words, depth + 1, expanded, files);
    }
  }
}

}  // namespace

std::vector<std::string> read_lines(const std::string& path) { return check(profcore::read_lines(path)); }

std::vector<std::string> expand_response_files(const std::vector<std::string>& words,
                                               std::vector<std::string>& files) {
  std::vector<std::string> expanded;
  expand(words, 0, expanded, files);
  return expanded;
}

std::vector<numbered_words> read_flag_lines(const std::string& path) {
  std::vector<numbered_words> lines;
  for (numbered_words& line : shell_lines(read_text(path), path, true)) {
    if (line.words.empty()) continue;
    const bool may_be_value = !lines.empty() && !line.words[0].starts_with('-') &&
                              lines.back().words.back().starts_with('-') &&
                              lines.back().words.back().find('=') == std::string::npos;
    if (!may_be_value) lines.push_back({line.number});
    lines.back().words.insert(lines.back().words.end(), line.words.begin(), line.words.end());
  }
  return lines;
}

void make_directory_for(const std::string& path) {
  const fs::path directory = to_path(path).parent_path();
  std::error_code error;
  if (!directory.empty() && !is_directory(from_path(directory))) fs::create_directories(directory, error);
  if (error)
    fail({profcore::errc::io, "cannot create the directory: " + error.message(), {}, from_path(directory)});
}

profcore::renamer read_remapping(const std::string& path) { return check(profcore::read_remapping(path)); }

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(to_path(path), ignored);
}

bool is_absent(const std::string& path) {
  std::error_code ignored;
  return fs::symlink_status(to_path(path), ignored).type() == fs::file_type::not_found;
}

bool is_newer(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::last_write_time(to_path(a), ignored) > fs::last_write_time(to_path(b), ignored);
}

bool is_directory(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(to_path(path), ignored);
}

bool is_regular_file(const std::string& path) {
  std::error_code ignored;
  return path != "-" && fs::is_regular_file(to_path(path), ignored);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return is_regular_file(a) && is_regular_file(b) && fs::equivalent(to_path(a), to_path(b), ignored);
}

profcore::file_format format_of(const std::string& path) {
  if (!is_regular_file(path)) return profcore::file_format::unknown;
  profcore::result<profcore::file_stream> in = profcore::file_stream::open(path);
  const profcore::result<profcore::file_format> format = in ? profcore::detect_format(*in) : in.error();
  return format ? *format : profcore::file_format::unknown;
}

}  // namespace cli
