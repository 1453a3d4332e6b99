#pragma once

// The reports for CI: missed lines and Markdown.

#include <string>
#include <vector>

#include "profcore/core/printable.hpp"
#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/account_text.hpp"
#include "profcore/detail/coverage/percent.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/coverage/write/each_file.hpp"
#include "profcore/detail/io/output.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
result<void> write_missed(const project<>& all, output& out, executor_ref threads) {
  return write_each_file(all, all.reported, threads, out, [&](std::size_t i, output& to) {
    const file whole = build_file(all, all.reported[i], {.lines = true});
    for (const line_range& lines : missed_lines(whole))
      put_all(to, {printable(all.files[all.reported[i]].shown_path), ":", range_text(lines), "\n"});
    return result<void>{};
  });
}

template <class = void>
class markdown_writer {
 public:
  markdown_writer(const project<>& all, output& out, const write_options& options) noexcept
      : all_(all), out_(out), options_(options) {}

  PROFCORE_DETAIL_COLD result<void> write(executor_ref threads) {
    struct row {
      std::string_view path;
      summary figures;
      std::vector<line_range> missed;
    };
    std::vector<row> rows(all_.reported.size());
    summary total;
    directory_ = common_directory(all_, all_.selected);
    share_out(threads, rows.size(), [&](std::size_t i) {
      const file whole = build_file(all_, all_.reported[i], {.summary = true, .lines = true});
      rows[i] = {whole.path, whole.summary, missed_lines(whole)};
    });
    std::erase_if(rows, [](const row& each) { return each.figures == summary{}; });
    for (const row& each : rows) total += each.figures;
    put_all(out_, {all_.has_patch ? "### Coverage of the changed lines: " : "### Line coverage: ",
                   total.lines.total == 0 ? "none holds code" : cell(total.lines), "\n\n"});
    for (shortfall each : options_.shortfalls) {
      if (!each.path.empty()) each.path = name_of(each.path);
      each.doubt = escaped(printable(each.doubt));
      put_all(out_, {"- **Failed:** ", to_string(each), "\n"});
    }
    if (!options_.shortfalls.empty()) out_.put('\n');
    const bool has_missed = options_.columns.missed_lines || all_.has_patch;
    // MC/DC is shown where it was measured.
    const std::size_t metrics = total.mcdc.total != 0 ? 5 : 4;
    const auto put_row = [&](const std::string& name, const summary& figures,
                             const std::vector<line_range>& missed) {
      put_all(out_, {"| ", name, " |"});
      for (std::size_t i = 0; i < metrics; ++i) put_all(out_, {" ", cell(figures.*metric_figures[i]), " |"});
      put_all(out_, {has_missed ? " " + list(missed) + " |" : "", "\n"});
    };
    if (!rows.empty()) {
      put_all(out_, {"| File | Lines | Functions | Regions | Branches |", metrics == 5 ? " MC/DC |" : "",
                     has_missed ? " Missed lines |" : "", "\n| :-- | --: | --: | --: | --: |",
                     metrics == 5 ? " --: |" : "", has_missed ? " :-- |" : "", "\n"});
      for (const row& each : rows) put_row(name_of(each.path), each.figures, each.missed);
      put_row("**Total**", total, {});
    }
    for (const std::string& notice : notices_of(all_.account))
      put_all(out_, {"\n", escaped(printable(notice)), "\n"});
    if (options_.changes != nullptr) put_changes(*options_.changes);
    return {};
  }

 private:
  static std::string cell(const figure& part) {
    return part.total == 0 ? "-" : concat({percent_text(part), " (", part.covered, "/", part.total, ")"});
  }

  /// A comment has a limited size, so a long list is cut.
  static std::string list(const std::vector<line_range>& ranges) {
    constexpr std::size_t most = 20;
    std::string text;
    for (std::size_t i = 0; i < std::min(ranges.size(), most); ++i)
      text += (i == 0 ? "" : ", ") + range_text(ranges[i]);
    return ranges.size() > most ? concat({text, " and ", ranges.size() - most, " more"}) : text;
  }

  /// Within a code span nothing is markup or a mention. Only the characters that could end it, or the cell, are a
  /// danger, so a name with those is written with character references.
  static std::string code(std::string_view name) {
    const std::string text = printable(name);
    if (text.find_first_of("`|\\<") == std::string::npos) return "`" + text + "`";
    return "<code>" + escaped(text) + "</code>";
  }

  static std::string escaped(std::string_view text) {
    std::string safe;
    for (const char c : text) {
      const bool is_markup = c > ' ' && c <= '~' && !is_alphanumeric(c) &&
                             std::string_view("/.,':;").find(c) == std::string_view::npos;
      safe += is_markup ? concat({"&#", static_cast<unsigned>(c), ";"}) : std::string(1, c);
    }
    return safe;
  }

  std::string name_of(std::string_view path) const {
    path = all_.shown_path(path);
    return code(path_within(directory_, path).value_or(path));
  }

  PROFCORE_DETAIL_COLD void put_changes(const comparison& changes) {
    put_all(out_, {"\nAgainst the baseline, ", change_text(changes), ".\n"});
    if (!changes.files.empty())
      out_.put("\n| File | Before | After | Lost | Gained |\n| :-- | --: | --: | :-- | :-- |\n");
    for (const file_change& each : changes.files) {
      put_all(out_, {"| ", name_of(each.path), " | ", cell(each.before), " | ", cell(each.after), " | ",
                     list(each.lost), " | ", list(each.gained), " |\n"});
    }
  }

  const project<>& all_;
  output& out_;
  const write_options& options_;
  std::string_view directory_;  // That all files lie in.
};

}  // namespace profcore::inline v1::coverage::detail
