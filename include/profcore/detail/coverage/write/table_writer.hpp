#pragma once

// The tables of `llvm-cov report`.

#include <algorithm>
#include <cstdint>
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

/// Text in a colour, which is a code of ANSI's such as `31`, or empty for none.
template <class = void>
void put_colored(byte_buffer& out, std::string_view text, std::string_view color) {
  if (color.empty()) return out.put(text);
  put_all(out, {"\033[0;", color, "m", text, "\033[0m"});
}

inline std::string_view color_of(const figure& part) noexcept {
  return part.missed() == 0 ? "32" : part.percent() >= 80 ? "33" : "31";
}

template <class = void>
PROFCORE_DETAIL_COLD void put_changes(const project<>& all, byte_buffer& out, const comparison& changes) {
  put_all(out, {"\nAgainst the baseline, ", change_text(changes), "\n"});
  for (const file_change& each : changes.files) {
    const std::string path = printable(all.shown_path(each.path));
    put_all(out, {path, ": from ", percent_text(each.before), " to ", percent_text(each.after), "\n"});
    for (const line_range& lines : each.lost) put_all(out, {path, ":", range_text(lines), ": lost\n"});
    for (const line_range& lines : each.gained) put_all(out, {path, ":", range_text(lines), ": gained\n"});
  }
}

template <class = void>
std::string readable_name(const write_options& options, std::string_view name) {
  std::string readable = options.demangle ? options.demangle(name) : "";
  return readable.empty() ? std::string(name) : readable;
}

template <class = void>
class table_writer {
 public:
  table_writer(const project<>& all, output& out, const write_options& options) noexcept
      : all_(all), out_(out), options_(options) {}

  PROFCORE_DETAIL_COLD result<void> write_files(executor_ref threads) {
    const table_options& wanted = options_.columns;
    if (wanted.regions && all_.measures_regions)
      columns_.push_back(
          {&summary::regions, {"Regions", "Missed Regions", "Cover"}, {12, 18, 10}, &summary::regions});
    columns_.push_back({&summary::functions, {"Functions", "Missed Functions", "Executed"}, {12, 18, 10}, nullptr});
    if (wanted.instantiations)
      columns_.push_back(
          {&summary::instantiations, {"Instantiations", "Missed Insts.", "Executed"}, {16, 16, 10}, nullptr});
    columns_.push_back({&summary::lines, {"Lines", "Missed Lines", "Cover"}, {12, 18, 10}, &summary::lines});
    if (wanted.branches)
      columns_.push_back(
          {&summary::branches, {"Branches", "Missed Branches", "Cover"}, {12, 18, 10}, &summary::lines});
    if (wanted.mcdc)
      columns_.push_back(
          {&summary::mcdc, {"MC/DC Conditions", "Missed Conditions", "Cover"}, {20, 21, 10}, &summary::lines});

    const std::size_t common = all_.reported.size() > 1 ? common_directory(all_, all_.reported).size() : 0;
    const std::vector<summary> figures = summaries_of(all_, all_.reported, threads);
    std::vector<row> rows;
    for (std::size_t i = 0; i < figures.size(); ++i) {
      const std::string_view path = std::string_view(all_.files[all_.reported[i]].shown_path).substr(common);
      rows.push_back({without_dots(path), figures[i]});
      name_width_ = std::max(name_width_, path.size());
    }
    put_header("Filename");
    // LLVM counts the lines of a macro for the function that uses it.
    const auto is_empty = [](const row& each) {
      return each.figures.functions.total == 0 && each.figures.lines.total == 0;
    };
    for (const row& each : rows) {
      if (!is_empty(each)) put_row(each);
    }
    if (!all_.has_patch && std::ranges::any_of(rows, is_empty)) out_.put("\nFiles which contain no functions:\n");
    for (const row& each : rows) {
      if (!all_.has_patch && is_empty(each)) put_row(each);
    }
    put_rule();
    put_row({"TOTAL", sum_of(figures)});
    if (!all_.follows_llvm()) {
      for (const std::string& notice : notices_of(all_.account)) put_all(out_, {printable(notice), "\n"});
    }
    if (options_.changes != nullptr) put_changes(all_, out_, *options_.changes);
    return {};
  }

  result<void> write_functions() {
    is_for_functions_ = true;
    columns_.push_back({&summary::regions, {"Regions", "Miss", "Cover"}, {10, 8, 8}, &summary::regions});
    columns_.push_back({&summary::lines, {"Lines", "Miss", "Cover"}, {10, 8, 8}, &summary::lines});
    if (options_.columns.branches)
      columns_.push_back({&summary::branches, {"Branches", "Miss", "Cover"}, {10, 8, 8}, &summary::lines});
    if (options_.columns.mcdc)
      columns_.push_back({&summary::mcdc, {"MC/DC Conditions", "Miss", "Cover"}, {20, 8, 8}, &summary::lines});
    for (const std::uint32_t& file : all_.reported) {
      const std::vector<row> rows = function_rows(file);
      summary total;
      for (const row& each : rows) {
        name_width_ = std::max(name_width_, each.name.size());
        total += each.figures;
      }
      put_all(out_,
              {&file == all_.reported.data() ? "" : "\n", "File '", shown(all_.files[file].shown_path), "':\n"});
      put_header("Name");
      for (const row& each : rows) {
        put_row(each);
        PROFCORE_DETAIL_TRY(out_.spill());
      }
      if (rows.empty()) continue;
      put_rule();
      put_row({"TOTAL", total});
    }
    return {};
  }

 private:
  /// The total, the missed and the percentage of one figure.
  struct column {
    figure summary::* shown;
    std::string_view titles[3];
    std::size_t widths[3];
    figure summary::* color_of_missed;
  };
  struct row {
    std::string name;
    summary figures;
    position start = {};
  };

  std::vector<row> function_rows(std::uint32_t index) const {
    const file whole = build_file(all_, index, {.lines = true, .records = true, .instance_counts = true});
    std::vector<row> rows;
    if (!whole.compiled) {
      for (const function& each : whole.functions)
        rows.push_back({readable_name(options_, each.name), figures_within(whole, each)});
      return rows;
    }
    source_cache<> sources(all_);
    view_counter<> counter(all_, sources);
    for (const instance* const each : listed_instances(all_, *whole.compiled)) {
      const counted_shape code = whole.compiled->counted(*each);
      rows.push_back(
          {readable_name(options_, each->name), counter.summarize(code, each->count), code.shape->range.begin});
    }
    if (!all_.follows_llvm())
      stable_sort_by(
          rows, [](const row& a, const row& b) { return std::tie(a.start, a.name) < std::tie(b.start, b.name); });
    return rows;
  }

  static std::string right(std::string_view text, std::size_t width) {
    return std::string(width - std::min(width, text.size()), ' ').append(text);
  }
  std::string shown(std::string_view text) const {
    return options_.colors || text.find('\n') != std::string_view::npos ? printable(text) : std::string(text);
  }
  std::string_view shown_color(const figure& part) const noexcept { return options_.colors ? color_of(part) : ""; }

  void put_name(std::string_view name) {
    out_.put(shown(name));
    out_.put_repeated(' ', name_width_ - std::min(name_width_, name.size()));
  }

  PROFCORE_DETAIL_COLD void put_header(std::string_view first) {
    put_name(first);
    for (const column& each : columns_) {
      for (std::size_t i = 0; i < 3; ++i) out_.put(right(each.titles[i], each.widths[i]));
    }
    out_.put('\n');
    put_rule();
  }

  void put_rule() {
    out_.put_repeated('-', name_width_);
    for (const column& each : columns_) out_.put_repeated('-', each.widths[0] + each.widths[1] + each.widths[2]);
    out_.put('\n');
  }

  void put_row(const row& one) {
    put_name(one.name);
    for (const column& each : columns_) {
      const figure& part = one.figures.*each.shown;
      out_.put(right(concat({part.total}), each.widths[0]));
      put_colored(out_, right(concat({part.missed()}), each.widths[1]),
                  each.color_of_missed != nullptr ? shown_color(one.figures.*each.color_of_missed) : "");
      if (part.total == 0 && !is_for_functions_) {
        out_.put(right("-", each.widths[2]));
        continue;
      }
      const bool has_color_of_lines =
          each.color_of_missed == &summary::lines && !is_for_functions_ && all_.follows_llvm();
      put_colored(out_, right(shown_percent(part, all_.combine), each.widths[2]),
                  shown_color(has_color_of_lines ? one.figures.lines : part));
    }
    out_.put('\n');
  }

  const project<>& all_;
  output& out_;
  const write_options& options_;
  std::vector<column> columns_;
  std::size_t name_width_ = 25;
  bool is_for_functions_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
