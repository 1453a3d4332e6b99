#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/inputs.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/model.hpp"

namespace profcore::inline v1::coverage::detail {

/// The number of `line` after the lines `gone` were taken out, and others put in that became the lines `come`.
/// It is 0 for one of `gone`. With the lists swapped, it leads back.
template <class = void>
std::uint32_t follow_line(std::uint32_t line, const std::vector<std::uint32_t>& gone,
                          const std::vector<std::uint32_t>& come) {
  const auto before = std::lower_bound(gone.begin(), gone.end(), line);
  if (before != gone.end() && *before == line) return 0;
  const auto rank = static_cast<std::uint32_t>(line - (before - gone.begin()));
  const auto after = std::partition_point(
      come.begin(), come.end(), [&](const std::uint32_t& each) { return each - (&each - come.data()) <= rank; });
  return rank + static_cast<std::uint32_t>(after - come.begin());
}

/// Makes `first` the change that has the effect of both.
template <class = void>
void append_change(changed_file& first, changed_file second) {
  const auto join = [](std::vector<std::uint32_t> kept, const std::vector<std::uint32_t>& moved,
                       const std::vector<std::uint32_t>& gone, const std::vector<std::uint32_t>& come) {
    for (const std::uint32_t line : moved) {
      if (const std::uint32_t now = follow_line(line, gone, come)) kept.push_back(now);
    }
    stable_sort_by(kept, std::less<>());
    return kept;
  };
  if (second.sample_line == 0 && first.sample_line != 0) {
    second.sample_line = follow_line(first.sample_line, second.removed, second.added);
    second.sample_text = first.sample_text;
  }
  first = {std::move(second.path),
           first.old_path,
           join(second.added, first.added, second.removed, second.added),
           join(first.removed, second.removed, first.added, first.removed),
           second.sample_line,
           std::move(second.sample_text)};
}

/// Hunks are read by the counts in their headers, so neither their content nor a commit message is taken for
/// syntax.
template <class = void>
class patch_parser {
 public:
  explicit patch_parser(std::string_view text) noexcept : rest_(text) {}

  result<patch> parse() {
    const bool is_blank_text = rest_.find_first_not_of(" \t\r\n") == std::string_view::npos;
    while (!rest_.empty()) PROFCORE_DETAIL_TRY(read_header(trim_right(next_line())));
    PROFCORE_DETAIL_TRY(end_file());
    if (!is_diff_ && !is_blank_text)
      return fail(errc::malformed, at_line(1), {"not a unified diff; use `git diff` or `diff -u`"});
    std::erase_if(found_.files, [](const changed_file& each) { return each.path.empty(); });
    return std::move(found_);
  }

 private:
  /// Git's ids of a file's content.
  struct content_ids {
    std::string_view before, after;
  };
  struct known_file {
    std::size_t index = 0;
    content_ids ids;
  };

  /// The first line of a commit in `git format-patch` or `git show`.
  static bool starts_commit(std::string_view text) noexcept {
    const std::string_view word = take_until(text, ' '), id = take_until(text, ' ');
    return (word == "From" || word == "commit") && id.size() >= 40 &&
           id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  }

  result<void> read_header(std::string_view text) {
    if (text.starts_with("diff --cc ") || text.starts_with("diff --combined ") ||
        (text == "***************" && part_ != part::message))
      return fail(errc::unsupported, here(),
                  {"not a unified diff of two versions; use `git diff A B` or `diff -u`"});
    if (text.starts_with("diff --git ") || starts_commit(text)) {
      PROFCORE_DETAIL_TRY(end_file());
      is_diff_ = true;
      part_ = text.starts_with("diff") ? part::git_header : part::message;
    }
    if (part_ == part::message) return {};
    if (part_ == part::git_header) read_git_header(text);
    if (text.starts_with("\033[")) return fail(errc::unsupported, here(), {"the diff has colours; use --no-color"});
    if (text.starts_with("@@ -") && is_diff_)
      return fail(errc::malformed, here(), {"this hunk does not follow the one before; its counts may be wrong"});
    is_diff_ = is_diff_ || text.starts_with("Binary files ") || text.starts_with("Only in ");
    if (!text.starts_with("--- ")) return {};
    if (rest_.starts_with("+++ ")) return read_changes(text.substr(4));
    if (part_ == part::git_header) return fail(errc::truncated, here(), {"expected a line '+++ NAME' after this"});
    return {};
  }

  void read_git_header(std::string_view text) {
    const std::string_view word = take_until(text, ' '), next = take_until(text, ' ');
    if (word == "index") ids_ = {next.substr(0, next.find('.')), next.substr(next.rfind('.') + 1)};
    if (word != "rename" && word != "copy") return;
    is_copy_ = word == "copy";
    (next == "from" ? file_.old_path : file_.path) = unquote(text);
  }

  result<void> read_changes(std::string_view old_name) {
    is_diff_ = true;
    take_names(old_name, trim_right(next_line().substr(4)));
    if (!rest_.starts_with("@@ ")) return fail(errc::truncated, here(), {"expected a hunk after the file's names"});
    while (rest_.starts_with("@@ ")) PROFCORE_DETAIL_TRY(read_hunk());
    // To pass over added lines would hide them from a gate.
    if (rest_.starts_with('+'))
      return fail(errc::malformed, at_line(line_ + 1), {"the hunk has more lines than its header counts"});
    return end_file();
  }

  std::string_view next_line() noexcept { return ++line_, take_until(rest_, '\n'); }
  location here() const noexcept { return at_line(line_); }

  /// A name as C quotes it, or up to the tab before a time stamp.
  static std::string unquote(std::string_view text) {
    if (!text.starts_with('"')) return std::string(text.substr(0, text.find('\t')));
    std::string name;
    for (text.remove_prefix(1); !text.empty() && text.front() != '"';) {
      std::uint64_t code = static_cast<unsigned char>(text.front());
      std::size_t length = 1;
      if (code == '\\' && text.size() >= 4 && parse_number<8>(text.substr(1, 3), code)) {
        length = 4;
      } else if (code == '\\' && text.size() >= 2) {
        const std::size_t known = std::string_view("abtnvfr").find(text[1]);
        code = known == std::string_view::npos ? static_cast<unsigned char>(text[1]) : 7 + known;
        length = 2;
      }
      name += static_cast<char>(code);
      text.remove_prefix(length);
    }
    return name;
  }

  void take_names(std::string_view old_text, std::string_view new_text) {
    if (!file_.path.empty()) return;  // A rename has given them, without prefixes.
    std::string before = unquote(old_text), after = unquote(new_text);
    if (before == "/dev/null") before.clear();
    if (after == "/dev/null") after.clear();
    // Git's prefixes are one letter each, and differ. With --no-prefix the names are equal.
    const auto has_prefix = [&](const std::string& name) {
      return name.empty() || (name.size() > 2 && name[1] == '/' &&
                              std::string_view("abciwo12").find(name[0]) != std::string_view::npos);
    };
    const std::size_t prefix = before != after && has_prefix(before) && has_prefix(after) ? 2 : 0;
    file_.old_path = before.erase(0, prefix);
    file_.path = after.erase(0, prefix);
  }

  /// `-START,COUNT` or `+START`.
  static bool parse_side(std::string_view text, char sign, std::uint64_t& start, std::uint64_t& count) noexcept {
    if (!text.starts_with(sign)) return false;
    text.remove_prefix(1);
    count = 1;
    return parse_number(take_until(text, ','), start) && (text.empty() || parse_number(text, count)) &&
           std::max(start, count) < std::uint64_t{1} << 30 && (start != 0 || count == 0);
  }

  result<void> read_hunk() {
    std::string_view header = next_line().substr(3);
    std::uint64_t old_line = 0, old_left = 0, new_line = 0, new_left = 0;
    if (!parse_side(take_until(header, ' '), '-', old_line, old_left) ||
        !parse_side(take_until(header, ' '), '+', new_line, new_left))
      return fail(errc::malformed, here(), {"expected '@@ -START,COUNT +START,COUNT @@'"});
    if ((new_left != 0 && !file_.added.empty() && new_line <= file_.added.back()) ||
        (old_left != 0 && !file_.removed.empty() && old_line <= file_.removed.back()))
      return fail(errc::malformed, here(), {"this hunk overlaps the one before"});
    while (old_left != 0 || new_left != 0 || rest_.starts_with('\\')) {
      if (rest_.empty()) return fail(errc::truncated, here(), {"the patch ends within a hunk"});
      const std::string_view text = next_line();
      // Editors and mail take the space from an empty line of context.
      const char sign = trim_right(text).empty() ? ' ' : text.front();
      if (sign == '\\') continue;
      const bool is_old = sign == ' ' || sign == '-', is_new = sign == ' ' || sign == '+';
      if ((!is_old && !is_new) || (is_old && old_left-- == 0) || (is_new && new_left-- == 0))
        return fail(errc::malformed, here(), {"the hunk does not have the lines that its header counts"});
      if (sign == '-') file_.removed.push_back(static_cast<std::uint32_t>(old_line));
      if (sign == '+') file_.added.push_back(static_cast<std::uint32_t>(new_line));
      if (sign == '+' && trim(text.substr(1)).size() > file_.sample_text.size()) {
        file_.sample_line = file_.added.back();
        file_.sample_text = trim(text.substr(1));
      }
      old_line += is_old ? 1 : 0;
      new_line += is_new ? 1 : 0;
    }
    return {};
  }

  result<void> end_file() {
    changed_file change = std::exchange(file_, {});
    const content_ids ids = std::exchange(ids_, {});
    const bool is_copy = std::exchange(is_copy_, false);
    part_ = part::other;
    if (change.path.empty() && change.old_path.empty()) return {};
    const std::string path = change.path;
    const known_file* const earlier =
        is_copy ? nullptr : by_path_.find(change.old_path.empty() ? path : change.old_path);
    if (earlier != nullptr && !ids.after.empty() && ids.after == earlier->ids.before &&
        ids.before != earlier->ids.after)
      return fail(errc::unsupported, here(),
                  {"the newest commit comes first; use `git log --reverse` or `git diff A B`"});
    std::size_t index = found_.files.size();
    if (earlier != nullptr && !change.old_path.empty() && found_.files[earlier->index].path == change.old_path) {
      append_change(found_.files[index = earlier->index], std::move(change));
    } else {
      found_.files.push_back(std::move(change));
    }
    if (!path.empty()) by_path_[path] = {index, ids};
    return {};
  }

  enum class part : std::uint8_t { other, message, git_header };

  std::string_view rest_;
  std::uint64_t line_ = 0;
  patch found_;
  table<std::string, known_file> by_path_;
  changed_file file_;
  content_ids ids_;
  part part_ = part::other;
  bool is_diff_ = false, is_copy_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
