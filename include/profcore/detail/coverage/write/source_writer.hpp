#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source_text.hpp"
#include "profcore/detail/coverage/write/table_writer.hpp"

namespace profcore::inline v1::coverage::detail {

/// From 1000, the first three digits and a unit.
template <class = void>
std::string short_count(std::uint64_t count) {
  std::string digits = concat({count});
  const std::size_t size = digits.size();
  if (size <= 3) return digits;
  digits.resize(3);
  if (size % 3 != 0) digits.insert(size % 3, ".");
  return digits + " kMGTPE"[(size - 1) / 3];
}

/// The annotated sources of `llvm-cov show`.
template <class = void>
class source_writer {
 public:
  source_writer(const project<>& all, output& out, const write_options& options)
      : all_(all), out_(out), options_(options), wanted_(options.source), sources_(all), counter_(all, sources_) {}

  result<void> write_file(std::uint32_t index, bool is_named) {
    if (!all_.files[index].has_source) return {};
    const bool has_llvm_lists = all_.has_llvm_lists();
    whole_ = build_file(all_, index,
                        {.lines = true,
                         .segments = true,
                         .records = !has_llvm_lists,
                         .instance_counts = true,
                         .guests = has_llvm_lists});
    if (has_llvm_lists && !has_text()) return {};
    if (wanted_.keep_function) return write_functions(index);
    if (is_named) put_title(without_dots(all_.files[index].shown_path));
    put_view(file_view(index), 0);
    out_.put('\n');
    return status_;
  }

 private:
  struct listed_instance {
    std::uint32_t last_line;
    const instance* one;
  };
  /// A file, a function or a macro, and what is shown under its lines.
  struct view {
    std::uint32_t file = 0;
    bool is_whole_file = false;
    std::vector<segment> segments = {};
    std::vector<line> lines = {};
    std::vector<macro_use> uses = {};
    std::vector<listed_instance> instances = {};
    std::vector<branch> branches = {};
    std::vector<decision> decisions = {};
  };

  bool has_text() const {
    bool found = false;
    for_each_view_here(*whole_.compiled, all_.combine, [&](const body&, const mapped_view& each) {
      found = found || each.first_region != each.end_region;
    });
    return found;
  }

  result<void> write_functions(std::uint32_t file) {
    const std::size_t titles = titles_;
    for (std::size_t i = 0; !whole_.compiled && i < whole_.functions.size(); ++i) {
      const function& each = whole_.functions[i];
      if (!wanted_.keep_function(each.name, figures_within(whole_, each))) continue;
      put_title(readable_name(options_, each.name));
      put_view({file, false, {{each.range.begin}, {each.range.end}}, whole_.lines}, 0);
    }
    for (const instance* const each :
         whole_.compiled ? listed_instances(all_, *whole_.compiled) : std::vector<const instance*>()) {
      const counted_shape code = whole_.compiled->counted(*each);
      if (!wanted_.keep_function(each->name, counter_.summarize(code, each->count))) continue;
      put_title(readable_name(options_, each->name));
      put_view(part_view(code, code.shape->main_view), 0);
    }
    if (titles_ != titles) out_.put('\n');
    return status_;
  }

  void add_uses(view& to, const counted_shape& code, std::uint32_t index) {
    for (const mapped_region& site : code.shape->regions_of(code.shape->views[index])) {
      if (!wanted_.expansions || site.kind != region_kind::expansion || site.is_excluded) continue;
      const mapped_view& macro = code.shape->views[site.expanded_view];
      if (all_.files[macro.file].has_source && macro.first_region != macro.end_region)
        to.uses.push_back({code, &site});
    }
  }

  /// Those of one view, or of all in the file.
  void add_conditions(view& to, const counted_shape& code, std::uint32_t index) {
    const shape& form = *code.shape;
    const auto is_shown = [&](const mapped_region& each) {
      return !each.is_excluded && (index == no_index ? form.views[each.view].file == to.file : each.view == index);
    };
    for (const mapped_region& each :
         index == no_index ? std::span<const mapped_region>(form.regions) : form.regions_of(form.views[index])) {
      if (each.is_branch() && is_shown(each)) to.branches.push_back(branch_of({}, code, each));
    }
    if (!wanted_.mcdc || (index != no_index && index != form.main_view)) return;
    for (const decision_graph& graph : form.decisions) {
      if (is_shown(form.regions[graph.region])) to.decisions.push_back(evaluate_decision(all_, code, graph));
    }
  }

  view part_view(const counted_shape& code, std::uint32_t index) {
    counter_.count(code, index);
    view part{code.shape->views[index].file, false, counter_.segments, counter_.lines};
    add_uses(part, code, index);
    add_conditions(part, code, index);
    return part;
  }

  view file_view(std::uint32_t index) {
    const source_file& source = all_.files[index];
    const bool has_llvm_lists = all_.has_llvm_lists();
    view shown{index, true, std::move(whole_.segments), std::move(whole_.lines),
               {},    {},   std::move(whole_.branches), std::move(whole_.decisions)};
    if (!whole_.compiled) return shown;
    const compiled_code& compiled = *whole_.compiled;
    for (const counted_shape& code : compiled.all_code(all_.follows_llvm())) {
      if (code.shape->main_file() == index) add_uses(shown, code, code.shape->main_view);
      if (has_llvm_lists) add_conditions(shown, code, no_index);
    }
    std::erase_if(shown.uses,
                  [&](const macro_use& each) { return !all_.shows_line(source, each.site->range.begin.line); });
    for (const group& one : compiled.groups) {
      if (!wanted_.instantiations || one.instances.size() < 2 || !all_.shows_function(source, one.range)) continue;
      std::vector<std::uint32_t> members(one.instances.begin(), one.instances.end());
      if (!all_.follows_llvm())
        stable_sort_by(members, [&](std::uint32_t a, std::uint32_t b) {
          return compiled.instances[a].name < compiled.instances[b].name;
        });
      for (const std::uint32_t member : members) {
        const shape& form = compiled.shape_of(compiled.instances[member]);
        std::uint32_t last_line = 0;
        for (const mapped_region& each : form.regions_of(form.views[form.regions[form.entry_region].view]))
          last_line = std::max(last_line, each.has_text() ? each.range.end.line : 0);
        shown.instances.push_back({last_line, &compiled.instances[member]});
      }
    }
    return shown;
  }

  /// Neighbours on one line share a box. The boxes are in order of line.
  template <class Record>
  static std::vector<std::span<const Record>> boxes_of(const std::vector<Record>& records, bool is_wanted) {
    std::vector<std::span<const Record>> boxes;
    for (std::size_t first = 0, end = 0; is_wanted && first < records.size(); first = end) {
      while (end < records.size() && records[end].line == records[first].line) ++end;
      boxes.push_back(std::span(records).subspan(first, end - first));
    }
    stable_sort_by(boxes, [](const auto& a, const auto& b) { return a.front().line < b.front().line; });
    return boxes;
  }

  void put_view(view shown, std::size_t depth) {
    if (shown.segments.empty() && !shown.is_whole_file) return;
    stable_sort_by(shown.uses, [](const macro_use& a, const macro_use& b) {
      return a.site->range.begin < b.site->range.begin;
    });
    stable_sort_by(shown.instances,
                   [](const listed_instance& a, const listed_instance& b) { return a.last_line < b.last_line; });
    const auto branch_boxes = boxes_of(shown.branches, wanted_.branches != branch_style::none);
    const auto decision_boxes = boxes_of(shown.decisions, wanted_.mcdc);
    auto use = shown.uses.begin();
    auto listed = shown.instances.begin();
    auto branches = branch_boxes.begin();
    auto decisions = decision_boxes.begin();
    auto counted_line = shown.lines.begin();
    const source_text<>& source = sources_[shown.file];
    line_walker walker(shown.segments);
    for (std::uint32_t number = shown.is_whole_file ? 1 : std::max(shown.segments.front().start.line, 1U);
         status_ && number <= source.lines.size() && (shown.is_whole_file || !walker.is_done()); ++number) {
      const line_segments here = walker.at(number);
      std::optional<std::uint64_t> count;
      while (counted_line != shown.lines.end() && counted_line->number < number) ++counted_line;
      if (counted_line != shown.lines.end() && counted_line->number == number) count = counted_line->count;
      const auto has_use = [&] { return use != shown.uses.end() && use->site->range.begin.line == number; };
      put_margin(here, count, depth);
      put_text(source.line(number), here, has_use() ? use->site->range.begin.column : 0);
      if (wanted_.region_counts) put_region_counts(here, count.value_or(0), depth);
      bool has_box = false;
      const auto begin_box = [&] {
        has_box = true;
        put_divider(depth);
      };
      for (; has_use(); ++use) {
        if (has_box) {
          put_divider(depth);
          put_prefix(depth, margin_width() + (depth == 0 ? 0 : 1));
          put_text(source.line(number), here, use->site->range.begin.column);
        }
        begin_box();
        put_view(part_view(use->code, use->site->expanded_view), depth + 2);
      }
      for (; listed != shown.instances.end() && listed->last_line == number; ++listed)
        begin_box(), put_instance(*listed->one, depth + 1);
      for (; branches != branch_boxes.end() && branches->front().line == number; ++branches) {
        begin_box();
        for (const branch& each : *branches) put_branch(each, depth + 1);
      }
      for (; decisions != decision_boxes.end() && decisions->front().line == number; ++decisions) {
        begin_box();
        for (const decision& each : *decisions) put_decision(each, depth + 1);
      }
      if (has_box) put_divider(depth);
      if (status_) status_ = out_.spill();
    }
  }

  std::size_t margin_width() const noexcept { return wanted_.line_counts ? 14 : 6; }
  std::string_view color(std::string_view code) const noexcept { return options_.colors ? code : ""; }
  std::string count_text(std::uint64_t count) const {
    return short_count(wanted_.binary_counts || all_.is_single_byte ? std::min<std::uint64_t>(count, 1) : count);
  }
  /// The terminal gets our own escape sequences, and none of the text's.
  void put_shown(std::string_view text, std::string_view code, std::string_view ending = {}) {
    if (!options_.colors) return put_all(out_, {text, ending});
    put_colored(out_, printable(text).append(ending), code);
  }
  void put_title(std::string_view name) {
    ++titles_;
    put_shown(name, "36", ":\n");
  }

  void put_prefix(std::size_t depth, std::size_t spaces = 0) {
    for (std::size_t i = 0; i < depth; ++i) out_.put("  |");
    out_.put_repeated(' ', spaces);
  }

  void put_divider(std::size_t depth) {
    put_prefix(depth, 2);
    out_.put_repeated('-', margin_width() + 4);
    out_.put('\n');
  }

  void put_margin(const line_segments& here, std::optional<std::uint64_t> count, std::size_t depth) {
    const std::string number = concat({here.number}).substr(0, !all_.follows_llvm() ? 10 : 5),
                      text = count ? count_text(*count) : "";
    put_prefix(depth, 5 - std::min<std::size_t>(5, number.size()));
    put_all(out_, {number, "|"});
    if (!wanted_.line_counts) return;
    out_.put_repeated(' ', 7 - text.size());
    put_colored(out_, text, count && std::ranges::count_if(here.own, line_segments::counts) > 1 ? color("35") : "");
    out_.put('|');
  }

  void put_text(std::string_view text, const line_segments& here, std::uint32_t macro_column) {
    constexpr std::string_view missed = "41", macro = "46";
    std::string_view code = here.starts_missed() ? missed : "";
    std::size_t done = 0;
    for (std::size_t i = 0; options_.colors && i < here.own.size(); ++i) {
      const segment& each = here.own[i];
      const std::size_t end = std::clamp<std::size_t>(each.start.column - 1, done, text.size());
      put_shown(text.substr(done, end - done), code);
      done = end;
      code = is_missed(each) && (!each.is_gap || code == missed) ? missed : end + 1 == macro_column ? macro : "";
    }
    put_shown(text.substr(done), code);
    out_.put('\n');
  }

  void put_region_counts(const line_segments& here, std::uint64_t line_count, std::size_t depth) {
    if (here.own.empty()) return;
    const std::span<const segment> inner = here.own.first(here.own.size() - 1);
    const auto differs = [&](const segment& each) { return each.is_entry && each.count != line_count; };
    if (std::ranges::none_of(inner, [&](const segment& each) { return each.has_count && differs(each); })) return;
    constexpr std::size_t widest = 1 << 20;
    put_prefix(depth, margin_width());
    std::size_t column = 1;
    for (const segment& each : inner) {
      if (!differs(each) || each.start.column > widest) continue;
      out_.put_repeated(' ', each.start.column - std::min<std::size_t>(column, each.start.column));
      const std::string text = !all_.follows_llvm() ? count_text(each.count) : short_count(each.count);
      put_all(out_, {"^", text});
      column = each.start.column + 1 + text.size();
    }
    out_.put('\n');
  }

  void put_instance(const instance& one, std::size_t depth) {
    put_prefix(depth, 1);
    if (one.count == 0)
      return put_shown("Unexecuted instantiation: " + readable_name(options_, one.name), "31", "\n");
    put_title(readable_name(options_, one.name));
    put_view(part_view(whole_.compiled->counted(one), whole_.compiled->shape_of(one).main_view), depth);
  }

  void put_branch(const branch& each, std::size_t depth) {
    const std::uint64_t total = executions_of(each);
    const auto arm = [&](const std::string& label, std::uint64_t count, bool is_folded) -> std::string {
      if (is_folded) return "Folded";
      if (wanted_.branches == branch_style::count) return label + count_text(count);
      if (!all_.follows_llvm()) return label + shown_percent({total, count}, all_.combine);
      const double share = count == 0 ? 0 : 100.0 * static_cast<double>(count) / static_cast<double>(total);
      return label + format_real(share, std::chars_format::fixed, 2) + "%";
    };
    put_prefix(depth);
    put_all(out_, {"  Branch (", range_of(each).begin.line, ":", each.range.begin.column, "): ["});
    if (figure_of(each).total == 0) return out_.put("Folded - Ignored]\n");
    put_all(out_, {arm(has_named_arms(each) ? "True: " : "Arm 1: ", each.true_count, each.is_true_folded), ", ",
                   arm(has_named_arms(each) ? "False: " : "Arm 2: ", each.false_count, each.is_false_folded)});
    for (std::size_t i = 2; i < each.arms(); ++i)
      put_all(out_, {", ", arm(concat({"Arm ", i + 1, ": "}), each.count(i), false)});
    out_.put("]\n");
  }

  void put_line(std::size_t depth, std::initializer_list<text_or_number> parts) {
    put_prefix(depth);
    put_all(out_, parts);
    out_.put('\n');
  }

  void put_decision(const decision& whole, std::size_t depth) {
    whole.range.begin.column != 0 || !whole.vectors.empty() ? put_vectors(whole, depth)
                                                            : put_outcomes(whole, depth);
    const figure conditions = figure_of(whole);
    put_prefix(depth);
    out_.put("  MC/DC Coverage for Decision: ");
    put_colored(out_, shown_percent(conditions, all_.combine), conditions.percent() < 100 ? color("41") : "");
    out_.put('\n');
    put_line(depth, {});
  }

  /// GCC keeps neither places nor vectors.
  void put_outcomes(const decision& whole, std::size_t depth) {
    put_line(depth, {"---> MC/DC Decision on line ", whole.line});
    put_line(depth, {});
    for (std::size_t i = 0; i < whole.conditions.size(); ++i) {
      const condition& each = whole.conditions[i];
      put_line(depth, {"  C", i + 1, ": ",
                       each.is_covered()        ? "covered"
                       : each.has_decided_true  ? "not covered; it never decided as false"
                       : each.has_decided_false ? "not covered; it never decided as true"
                                                : "not covered; it never decided"});
    }
  }

  void put_vectors(const decision& whole, std::size_t depth) {
    const auto place = [](position at) { return concat({"(", at.line, ":", at.column, ")"}); };
    const std::size_t size = whole.conditions.size();
    put_line(depth, {"---> MC/DC Decision Region ", place(whole.range.begin), " to ", place(whole.range.end)});
    put_line(depth, {});
    put_line(depth, {"  Number of Conditions: ", size});
    std::string row;
    for (std::size_t i = 0; i < size; ++i) {
      put_line(depth, {"     Condition C", i + 1, " --> ", place(whole.conditions[i].range.begin)});
      row += concat({i == 0 ? "C" : ", C", i + 1});
    }
    put_line(depth, {});
    put_line(depth, {"  Executed MC/DC Test Vectors:"});
    put_line(depth, {});
    put_line(depth, {"     ", whole.vectors.empty() ? "None." : row + "    Result"});
    for (std::size_t i = 0; i < whole.vectors.size(); ++i) {
      row.clear();
      for (std::size_t j = 0; j < size; ++j)
        (row += j == 0 ? "" : ",  ") += whole.conditions[j].is_folded ? 'C' : whole.vectors[i].values[j];
      put_line(depth, {"  ", i + 1, " { ", row, "  = ", whole.vectors[i].result ? "T" : "F", "      }"});
    }
    put_line(depth, {});
    for (std::size_t i = 0; i < size; ++i) {
      const condition& each = whole.conditions[i];
      put_line(depth,
               {"  C", i + 1, "-Pair: ",
                each.is_folded       ? "constant folded"
                : !each.is_covered() ? "not covered"
                                     : concat({"covered: (", each.false_vector, ",", each.true_vector, ")"})});
    }
  }

  const project<>& all_;
  output& out_;
  const write_options& options_;
  const source_options& wanted_;
  source_cache<> sources_;
  view_counter<> counter_;
  file whole_;
  std::size_t titles_ = 0;
  result<void> status_;
};

}  // namespace profcore::inline v1::coverage::detail
