#pragma once

// The reports for CI: missed lines, Markdown and JSON.

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/printable.hpp"
#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/file_builder.hpp"
#include "profcore/detail/coverage/percent.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
result<void> write_missed(const model<>& all, output& out) {
  for (const std::uint32_t index : all.reported) {
    const file whole = build_file(all, index, {.lines = true});
    for (const line_range& lines : missed_lines(whole))
      put_all(out, {printable(whole.path), ":", range_text(lines), "\n"});
    PROFCORE_DETAIL_TRY(out.spill());
  }
  return {};
}

template <class = void>
class markdown_writer {
 public:
  markdown_writer(const model<>& all, output& out, const write_options& options) noexcept
      : all_(all), out_(out), options_(options) {}

  result<void> write() {
    struct row {
      std::string_view path;
      summary figures;
      std::vector<line_range> missed;
    };
    std::vector<row> rows;
    std::vector<std::string_view> paths;
    summary total;
    for (const std::uint32_t index : all_.selected) paths.push_back(all_.files[index].path);
    directory_ = paths.front().substr(0, common_directory_size(paths));
    for (const std::uint32_t index : all_.reported) {
      const file whole = build_file(all_, index, {.summary = true, .lines = true});
      if (whole.summary != summary{}) rows.push_back({whole.path, whole.summary, missed_lines(whole)});
      total += whole.summary;
    }
    put_all(out_, {all_.has_patch ? "### Coverage of the changed lines: " : "### Line coverage: ",
                   total.lines.total == 0 ? "none holds code" : cell(total.lines), "\n\n"});
    for (shortfall each : options_.shortfalls) {
      if (!each.path.empty()) each.path = name_of(each.path);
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
    std::string escaped = "<code>";
    for (const char c : text) {
      const bool is_punctuation =
          c > ' ' && c <= '~' && !is_digit(c) && (to_lower(c) < 'a' || to_lower(c) > 'z') && c != '/' && c != '.';
      escaped += is_punctuation ? concat({"&#", static_cast<unsigned>(c), ";"}) : std::string(1, c);
    }
    return escaped + "</code>";
  }

  std::string name_of(std::string_view path) const { return code(path_within(directory_, path).value_or(path)); }

  void put_changes(const comparison& changes) {
    put_all(out_, {"\nAgainst the baseline, ", change_text(changes), ".\n"});
    if (!changes.files.empty())
      out_.put("\n| File | Before | After | Lost | Gained |\n| :-- | --: | --: | :-- | :-- |\n");
    for (const file_change& each : changes.files) {
      put_all(out_, {"| ", name_of(each.path), " | ", cell(each.before), " | ", cell(each.after), " | ",
                     list(each.lost), " | ", list(each.gained), " |\n"});
    }
  }

  const model<>& all_;
  output& out_;
  const write_options& options_;
  std::string_view directory_;  // That all files lie in.
};

template <class = void>
class report_json_writer {
 public:
  std::string text(const model<>& all, const write_options& options) {
    json_.begin_object()
        .field("version", 1)
        .field("combine", all.is_united() ? "union" : "llvm")
        .field("patch", all.has_patch);
    json_.key("files").begin_array();
    summary total;
    for (const std::uint32_t index : all.reported) {
      const file whole = build_file(all, index, {.summary = true, .lines = true, .records = true});
      put_file(whole);
      total += whole.summary;
    }
    json_.end_array();
    put_summary("totals", total);
    json_.field("passed", options.shortfalls.empty()).key("shortfalls").begin_array();
    for (const shortfall& each : options.shortfalls) {
      json_.begin_object()
          .field("metric", to_string(each.threshold.metric))
          .field("threshold", each.threshold.percent);
      if (!each.path.empty()) json_.field("path", each.path);
      put_figure("found", each.found);
      json_.field("needed", each.needed).end_object();
    }
    json_.end_array();
    if (options.changes != nullptr) put_changes(*options.changes);
    return json_.end_object().text();
  }

 private:
  void put_figure(std::string_view name, const figure& part) {
    json_.key(name).begin_object().field("total", part.total).field("covered", part.covered).key("percent");
    (part.total == 0 ? json_.null() : json_.value(part.percent())).end_object();
  }

  void put_summary(std::string_view name, const summary& figures) {
    json_.key(name).begin_object();
    for (std::size_t i = 0; i < std::size(metric_figures); ++i)
      put_figure(to_string(static_cast<metric>(i)), figures.*metric_figures[i]);
    put_figure("instantiations", figures.instantiations);
    json_.end_object();
  }

  void put_ranges(std::string_view name, const std::vector<line_range>& ranges) {
    json_.key(name).begin_array();
    for (const line_range& each : ranges)
      json_.begin_object().field("first", each.first).field("last", each.last).end_object();
    json_.end_array();
  }

  /// The text of a macro may be in another file than its use.
  template <class Record>
  json_writer& begin_place(const file& whole, std::uint32_t line, const Record& each) {
    json_.begin_object().field("line", line);
    if (each.path != whole.path) json_.field("path", each.path);
    json_.key("range").begin_array();
    for (const position& at : {each.range.begin, each.range.end}) json_.value(at.line).value(at.column);
    return json_.end_array();
  }

  void put_file(const file& whole) {
    json_.begin_object().field("path", whole.path);
    put_summary("summary", whole.summary);
    put_ranges("missed_lines", missed_lines(whole));
    json_.key("missed_functions").begin_array();
    for (const function& each : whole.functions) {
      if (each.count == 0)
        json_.begin_object().field("line", each.range.begin.line).field("name", each.name).end_object();
    }
    json_.end_array().key("missed_regions").begin_array();
    for (const region& each : whole.regions) {
      if (each.count == 0) begin_place(whole, each.line, each).end_object();
    }
    json_.end_array().key("missed_conditions").begin_array();
    for (const decision& outer : whole.decisions) {
      for (const condition& each : outer.conditions) {
        if (!each.is_folded && !each.is_covered()) begin_place(whole, outer.line, each).end_object();
      }
    }
    json_.end_array().key("missed_branches").begin_array();
    for (const branch& each : whole.branches) {
      if (figure_of(each).missed() == 0) continue;
      begin_place(whole, each.line, each).key("true");
      (each.is_true_folded ? json_.null() : json_.value(each.true_count)).key("false");
      (each.is_false_folded ? json_.null() : json_.value(each.false_count)).end_object();
    }
    json_.end_array().end_object();
  }

  void put_changes(const comparison& changes) {
    json_.key("baseline").begin_object();
    put_figure("before", changes.before);
    put_figure("after", changes.after);
    json_.field("gained", changes.gained).field("lost", changes.lost).key("files").begin_array();
    for (const file_change& each : changes.files) {
      json_.begin_object().field("path", each.path);
      put_figure("before", each.before);
      put_figure("after", each.after);
      put_ranges("gained", each.gained);
      put_ranges("lost", each.lost);
      json_.end_object();
    }
    json_.end_array().end_object();
  }

  json_writer json_;
};

}  // namespace profcore::inline v1::coverage::detail
