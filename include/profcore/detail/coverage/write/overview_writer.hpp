#pragma once

// The table that fits a terminal.

#include <algorithm>
#include <string>
#include <vector>

#include "profcore/detail/coverage/write/table_writer.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class overview_writer {
 public:
  overview_writer(const project<>& all, output& out, const write_options& options) noexcept
      : all_(all), out_(out), options_(options) {}

  PROFCORE_DETAIL_COLD result<void> write(executor_ref threads) {
    const std::vector<summary> figures = summaries_of(all_, all_.reported, threads);
    const std::size_t common = common_directory(all_, all_.selected).size();
    std::vector<row> rows;
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (figures[i] != summary{})
        rows.push_back({printable(all_.files[all_.reported[i]].shown_path.substr(common)), figures[i]});
    }
    const row total = {"TOTAL", sum_of(figures)};
    choose_columns(total.figures, rows);
    sort_rows(rows, options_.columns.order);

    put_name("File");
    for (const column& each : columns_) put_cell(each.title, each.width, "");
    out_.put('\n');
    for (const row& each : rows) put_row(each);
    out_.put_repeated('-', name_width_ + figures_width_);
    out_.put('\n');
    put_row(total);
    if (rows.size() > rows_of_a_screen) put_worst(std::move(rows));
    for (const std::string& notice : notices_of(all_.account)) put_wrapped(printable(notice));
    if (options_.changes != nullptr) put_changes(all_, out_, *options_.changes);
    return {};
  }

 private:
  static constexpr std::size_t line_width = 100, rows_of_a_screen = 20;

  enum class part : std::uint8_t { total, missed, percent };
  struct column {
    std::string_view title;
    figure summary::* shown;
    part which;
    std::size_t width;
  };
  struct row {
    std::string name;
    summary figures;
  };

  static std::size_t width_of(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
  }

  void choose_columns(const summary& total, const std::vector<row>& rows) {
    const auto add = [&](bool is_wanted, std::string_view title, figure summary::* shown, part which) {
      const std::size_t widest = which == part::percent ? 7 : concat({(total.*shown).total}).size();
      if (is_wanted)
        figures_width_ +=
            columns_.emplace_back(column{title, shown, which, 2 + std::max(title.size(), widest)}).width;
    };
    const table_options& wanted = options_.columns;
    add(true, "Lines", &summary::lines, part::total);
    add(true, "Missed", &summary::lines, part::missed);
    add(true, "Cover", &summary::lines, part::percent);
    add(true, "Functions", &summary::functions, part::percent);
    add(wanted.instantiations, "Insts.", &summary::instantiations, part::percent);
    add(wanted.regions && total.regions.total != 0, "Regions", &summary::regions, part::percent);
    add(wanted.branches && total.branches.total != 0, "Branches", &summary::branches, part::percent);
    add(wanted.mcdc || total.mcdc.total != 0, "MC/DC", &summary::mcdc, part::percent);
    for (const row& each : rows)
      name_width_ = std::max(name_width_, std::min(width_of(each.name), line_width - figures_width_));
  }

  /// Ties keep the order of the paths.
  static void sort_rows(std::vector<row>& rows, row_order order) {
    const auto share = [](const figure& lines) { return lines.total == 0 ? 100 : lines.percent(); };
    stable_sort_by(rows, [&](const row& a, const row& b) {
      const figure &one = a.figures.lines, &other = b.figures.lines;
      if (order == row_order::cover && share(one) != share(other)) return share(one) < share(other);
      return order != row_order::path && one.missed() > other.missed();
    });
  }

  /// A name that is too long stands whole, above its figures.
  void put_name(std::string_view name) {
    const bool fits = width_of(name) <= name_width_;
    put_all(out_, {name, fits ? "" : "\n"});
    out_.put_repeated(' ', name_width_ - (fits ? width_of(name) : 0));
  }

  void put_cell(std::string_view text, std::size_t width, std::string_view color) {
    out_.put_repeated(' ', width - text.size());
    put_colored(out_, text, color);
  }

  void put_row(const row& one) {
    put_name(one.name);
    for (const column& each : columns_) {
      const figure& shown = one.figures.*each.shown;
      if (each.which != part::percent) {
        put_cell(concat({each.which == part::total ? shown.total : shown.missed()}), each.width, "");
      } else if (shown.total == 0) {
        put_cell("-", each.width, "");
      } else {
        put_cell(shown_percent(shown, all_.combine), each.width, options_.colors ? color_of(shown) : "");
      }
    }
    out_.put('\n');
  }

  /// The top of a long table has left the screen.
  void put_worst(std::vector<row> rows) {
    constexpr std::size_t most = 3;
    sort_rows(rows, row_order::missed);
    std::string text;
    for (const row& each : std::span(rows).first(most)) {
      if (const std::uint64_t missed = each.figures.lines.missed(); missed != 0)
        text += concat({text.empty() ? "Most lines are missed in " : ", ", each.name, " (", missed, ")"});
    }
    if (!text.empty()) put_wrapped(text + ".");
  }

  /// Breaks it after commas.
  void put_wrapped(std::string_view text) {
    for (std::string_view indent; !text.empty(); indent = "  ") {
      const std::size_t room = line_width - indent.size();
      const std::size_t comma = text.size() <= room ? std::string_view::npos : text.rfind(", ", room - 1);
      const std::size_t end = comma == std::string_view::npos ? text.size() : comma + 1;
      put_all(out_, {indent, text.substr(0, end), "\n"});
      text = trim_left(text.substr(end));
    }
  }

  const project<>& all_;
  output& out_;
  const write_options& options_;
  std::vector<column> columns_;
  std::size_t name_width_ = 5, figures_width_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail
