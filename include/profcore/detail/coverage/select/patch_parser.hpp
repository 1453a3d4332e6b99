#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/inputs.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/declarations.hpp"
#include "profcore/detail/coverage/select/patch_series.hpp"

namespace profcore::inline v1::coverage::detail {

/// Hunks are read by the counts in their headers, so neither their content nor a commit message is taken for
/// syntax.
template <class = void>
class patch_parser {
 public:
  explicit patch_parser(std::string_view text) noexcept : rest_(text) {}

  result<patch> parse() {
    if (rest_.find_first_not_of(" \t\r\n") == std::string_view::npos)
      return fail(errc::empty, {"the patch is empty, as it also is when the command that makes it fails"});
    const std::string_view unended = rest_.substr(rest_.rfind('\n') + 1);
    std::string_view last_header;
    while (!rest_.empty()) PROFCORE_DETAIL_TRY(read_header(last_header = trim_right(next_line())));
    PROFCORE_DETAIL_TRY(end_file());
    if (!is_diff_) return fail(errc::malformed, at_line(1), {"not a unified diff; use `git diff` or `diff -u`"});
    if (!has_changes_)
      return fail(errc::empty, at_line(1), {"these commits are shown without their changes; use `git diff A B`"});
    for (const std::string_view start : {"@@ -", "--- ", "diff --git ", "Binary files ", "Only in "}) {
      if (last_header.data() == unended.data() && !unended.empty() && start.starts_with(unended))
        return fail(errc::truncated, here(), {"the patch ends within a line"});
    }
    if (awaits_mailed_changes_ || mails_to_come_ != 0)
      return fail(errc::truncated, here(), {"the series ends before its last commit's changes"});
    std::erase_if(found_.files, [](const changed_file& each) { return each.path.empty(); });
    return std::move(found_);
  }

 private:
  /// Git's ids of a file's content.
  struct content_ids {
    std::string_view before, after;
  };
  struct git_header {
    std::string_view names = {};
    std::uint64_t line = 0;
    bool is_whole = false;  // It needs no hunks, or has them.
    bool deletes = false, is_same_content = false;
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
      awaits_mailed_changes_ = text.starts_with("From ");
      has_changes_ = has_changes_ || part_ == part::git_header;
      if (part_ == part::git_header) header_ = {.names = text.substr(11), .line = line_};
    }
    if (part_ == part::message) return read_message(text), result<void>{};
    if (part_ == part::git_header) read_git_header(text);
    if (text.starts_with("\033[")) return fail(errc::unsupported, here(), {"the diff has colours; use --no-color"});
    if (text.starts_with("@@ -") && is_diff_)
      return fail(errc::malformed, here(), {"this hunk does not follow the one before; its counts may be wrong"});
    // Under `--submodule=diff` the changes follow this line, if git has them.
    if (text.starts_with("Submodule ") && !rest_.starts_with("diff --git ") && !rest_.starts_with("Submodule ")) {
      PROFCORE_DETAIL_TRY(end_file());
      const std::size_t end = std::min(text.rfind(" contains "), text.rfind(' ', text.rfind("..")));
      file_ = {.path = std::string(text.substr(10, end - std::min<std::size_t>(end, 10))), .is_submodule = true};
      is_diff_ = has_changes_ = true;
      return end_file();
    }
    if (text.starts_with("Only in ") || text.starts_with("Binary files ") || text.starts_with("Files ") ||
        (text == "GIT binary patch" && part_ == part::git_header))
      return read_hidden_change(text);
    if (!text.starts_with("--- ")) return {};
    if (rest_.starts_with("+++ ")) return read_changes(text.substr(4));
    if (part_ == part::git_header) return fail(errc::truncated, here(), {"expected a line '+++ NAME' after this"});
    return {};
  }

  /// `Subject: [PATCH v2 3/7]` says how many mails follow.
  PROFCORE_DETAIL_COLD void read_message(std::string_view text) {
    if (!awaits_mailed_changes_ || !text.starts_with("Subject: [")) return;
    std::string_view place = text.substr(0, text.find(']'));
    place.remove_prefix(place.find_last_of("[ ") + 1);
    std::uint64_t number = 0, count = 0;
    const bool is_numbered = parse_number(take_until(place, '/'), number) && parse_number(place, count);
    // One mail of a series may be judged alone.
    has_first_mail_ = is_numbered && (number <= 1 || has_first_mail_);
    mails_to_come_ = has_first_mail_ && number < count ? count - number : 0;
  }

  PROFCORE_DETAIL_COLD void read_git_header(std::string_view text) {
    const std::string_view word = take_until(text, ' '), next = take_until(text, ' ');
    if (word == "index") {
      ids_ = {next.substr(0, next.find('.')), next.substr(next.rfind('.') + 1)};
      // These are the ids of no content, by SHA-1 and by SHA-256.
      header_.is_whole = header_.deletes || ids_.after.starts_with("e69d") || ids_.after.starts_with("473a");
      header_.is_whole =
          header_.is_whole && (header_.deletes || ids_.before.find_first_not_of('0') == std::string_view::npos);
    }
    header_.deletes = header_.deletes || word == "deleted";
    if (word == "new" && next == "mode") header_.is_whole = true;
    if (word == "similarity") header_.is_same_content = text == "100%";
    if (word != "rename" && word != "copy") return;
    is_copy_ = word == "copy";
    (next == "from" ? file_.old_path : file_.path) = unquote(text);
    header_.is_whole = next == "to" && header_.is_same_content;
  }

  /// Where `both`, which is two names with `between` between them, divides. A name may hold that text too.
  static std::size_t middle_of(std::string_view both, std::string_view between) {
    const auto last_part = [](std::string_view name) { return name.substr(name.rfind('/') + 1); };
    for (std::size_t at = both.find(between); at != both.npos; at = both.find(between, at + 1)) {
      const std::string_view before = both.substr(0, at), after = both.substr(at + between.size());
      if (before == "/dev/null" || after == "/dev/null" || last_part(before) == last_part(after)) return at;
    }
    return both.find(between);
  }

  PROFCORE_DETAIL_COLD result<void> read_hidden_change(std::string_view text) {
    if (text.starts_with("Only in ")) {
      const std::size_t colon = text.find(": ");
      if (colon == text.npos) return {};
      const std::string_view directory = text.substr(8, colon - 8);
      file_.path = concat({directory, directory.ends_with('/') ? "" : "/", text.substr(colon + 2)});
    } else {
      const bool is_line_of_names = text.ends_with(" differ");
      if (!is_line_of_names && part_ != part::git_header) return {};
      const std::string_view between = is_line_of_names ? " and " : " ";
      const std::size_t start = text.starts_with('B') ? 13 : 6;
      const std::string_view both = is_line_of_names ? text.substr(0, text.size() - 7) : header_.names;
      const std::string_view names = is_line_of_names ? both.substr(std::min(start, both.size())) : both;
      const std::size_t middle = middle_of(names, between);
      if (middle == names.npos) return fail(errc::malformed, here(), {"expected the names of two files"});
      take_names(names.substr(0, middle), header_.deletes ? "/dev/null" : names.substr(middle + between.size()));
    }
    file_.is_hidden = header_.is_whole = is_diff_ = has_changes_ = true;
    return end_file();
  }

  result<void> read_changes(std::string_view old_name) {
    is_diff_ = has_changes_ = header_.is_whole = true;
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

  PROFCORE_DETAIL_COLD void take_names(std::string_view old_text, std::string_view new_text) {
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
      if (new_line == 1 && text.starts_with("+Subproject commit ")) file_.is_submodule = true;
      if (sign == '-') file_.removed.push_back(static_cast<std::uint32_t>(old_line));
      if (sign == '+') file_.added.push_back(static_cast<std::uint32_t>(new_line));
      if (is_new)
        file_.shown.push_back(
            {static_cast<std::uint32_t>(new_line), std::string(trim(text.substr(text.empty() ? 0 : 1)))});
      if (sign == '+' && trim(text.substr(1)).size() > file_.sample_text.size()) {
        file_.sample_line = file_.added.back();
        file_.sample_text = trim(text.substr(1));
      }
      old_line += is_old ? 1 : 0;
      new_line += is_new ? 1 : 0;
    }
    return {};
  }

  PROFCORE_DETAIL_COLD result<void> end_file() {
    changed_file change = std::exchange(file_, {});
    const content_ids ids = std::exchange(ids_, {});
    const bool is_copy = std::exchange(is_copy_, false);
    const git_header header = std::exchange(header_, {});
    if (std::exchange(part_, part::other) == part::git_header && !header.is_whole)
      return fail(errc::truncated, at_line(header.line), {"the changes that this header announces are missing"});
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
  git_header header_;
  std::uint64_t mails_to_come_ = 0;
  bool is_diff_ = false, is_copy_ = false, has_changes_ = false, awaits_mailed_changes_ = false,
       has_first_mail_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
