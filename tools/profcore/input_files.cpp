#include "input_files.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "arguments.hpp"
#include "console.hpp"
#include "profcore/common.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

// Paths are UTF-8 on Windows, and any bytes elsewhere.
fs::path to_path(const std::string& text) { return std::u8string(text.begin(), text.end()); }
std::string from_path(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

std::string read_text(const std::string& path) {
  profcore::file_stream in = check(profcore::file_stream::open(path));
  return check(profcore::read_text(in));
}

std::vector<std::string> shell_words(std::string_view text, const std::string& file) {
#if defined(_WIN32)
  constexpr bool backslash_escapes = false;
#else
  constexpr bool backslash_escapes = true;
#endif
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\r' || c == '\n')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (backslash_escapes && c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) fail(file + ": a quote is never closed");
  return words;
}

void expand(const std::vector<std::string>& words, int depth, std::vector<std::string>& expanded) {
  for (const std::string& word : words) {
    if (!word.starts_with('@') || !exists(word.substr(1))) {
      expanded.push_back(word);
    } else if (depth == 16) {
      fail("the response file " + word.substr(1) + " includes itself");
    } else {
      expand(shell_words(read_text(word.substr(1)), word.substr(1)), depth + 1, expanded);
    }
  }
}

std::vector<std::string> to_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n'))
    lines.emplace_back(line.substr(0, line.size() - line.ends_with('\r')));
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

void list_directory(const fs::path& directory, std::set<fs::path>& visited, std::vector<std::string>& files) {
  std::error_code error, ignored;
  if (!visited.insert(fs::weakly_canonical(directory, ignored)).second) {
    return warn({profcore::errc::duplicate,
                 "a link leads to this directory twice; its files are counted once",
                 {},
                 from_path(directory)});
  }
  std::set<fs::path> directories;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    // A link that leads nowhere is kept, so that it is reported like any other unreadable input.
    if (entry->is_regular_file(ignored) || !entry->exists(ignored)) files.push_back(from_path(entry->path()));
    if (entry->is_directory(ignored)) directories.insert(entry->path());
  }
  if (error) fail({profcore::errc::io, "cannot list the directory: " + error.message(), {}, from_path(directory)});
  for (const fs::path& each : directories) list_directory(each, visited, files);
}

bool has_weight(const std::string& entry) {
  const std::size_t end = entry.find_first_not_of("0123456789");
  return end != 0 && end != std::string::npos && entry[end] == ',';
}

// A line that names a file as it stands is that file, so commas, blanks and `#` need no escaping.
void add_entry(std::vector<profcore::merge_input>& inputs, const std::string& line) {
  if (exists(line)) return add_input(inputs, line);
  if (has_weight(line) && exists(line.substr(line.find(',') + 1))) return add_weighted_input(inputs, line);
  const std::size_t first = line.find_first_not_of(" \t");
  if (first == std::string::npos || line[first] == '#') return;
  const std::string entry = line.substr(first, line.find_last_not_of(" \t") + 1 - first);
  has_weight(entry) && !exists(entry) ? add_weighted_input(inputs, entry) : add_input(inputs, entry);
}

}  // namespace

std::vector<std::string> read_lines(const std::string& path) { return to_lines(read_text(path)); }

std::vector<std::string> expand_response_files(const std::vector<std::string>& words) {
  std::vector<std::string> expanded;
  expand(words, 0, expanded);
  return expanded;
}

void add_input(std::vector<profcore::merge_input>& inputs, const std::string& path, std::uint64_t weight) {
  std::error_code error;
  if (path == "-" || !fs::is_directory(to_path(path), error)) return inputs.push_back({path, weight});
  std::vector<std::string> found;
  std::set<fs::path> visited;
  list_directory(to_path(path), visited, found);
  if (found.empty()) warn({profcore::errc::empty, "the directory holds no files", {}, path});
  std::sort(found.begin(), found.end());
  for (std::string& file : found) inputs.push_back({std::move(file), weight});
}

void add_weighted_input(std::vector<profcore::merge_input>& inputs, const std::string& entry) {
  const std::uint64_t weight = has_weight(entry) ? to_number(entry.substr(0, entry.find(',')), "a weight") : 0;
  if (weight == 0) fail("input weight must be a positive integer: expected WEIGHT,FILE, found '" + entry + "'");
  add_input(inputs, entry.substr(entry.find(',') + 1), weight);
}

void add_listed_inputs(std::vector<profcore::merge_input>& inputs, const std::string& list) {
  const std::string text = read_text(list);
  if (text.find('\0') != std::string::npos) {
    for (const std::string_view entry : split(text, '\0')) add_entry(inputs, std::string(entry));
  } else {
    for (const std::string& line : to_lines(text)) add_entry(inputs, line);
  }
}

std::function<std::string(std::string_view)> read_remapping(const std::string& path) {
  std::map<std::string, std::string, std::less<>> new_names;
  std::uint64_t number = 0;
  for (std::string line : read_lines(path)) {
    ++number;
    std::replace(line.begin(), line.end(), '\t', ' ');
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, std::string_view());
    if (words.empty() || words[0].starts_with('#')) continue;
    if (words.size() != 2) {
      fail({profcore::errc::malformed,
            "unexpected line in remapping file, expected 'old_symbol new_symbol'",
            {.line = number},
            path});
    }
    new_names.emplace(words[0], words[1]);
  }
  return [new_names = std::move(new_names)](std::string_view name) {
    const auto found = new_names.find(name);
    return found == new_names.end() ? std::string(name) : found->second;
  };
}

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(to_path(path), ignored);
}

bool is_newer(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::last_write_time(to_path(a), ignored) > fs::last_write_time(to_path(b), ignored);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::equivalent(to_path(a), to_path(b), ignored) && fs::is_regular_file(to_path(a), ignored);
}

}  // namespace cli
