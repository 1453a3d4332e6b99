#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/write/each_file.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

/// The parts of version 3.1.0 of the format of `llvm-cov export`: sorted keys and no spaces.
template <class = void>
class llvm_json_writer {
 public:
  /// `quoted_paths` has the path of each file of the project, as JSON.
  llvm_json_writer(const project<>& all, const std::vector<byte_buffer>& quoted_paths, output& out,
                   const export_options& options) noexcept
      : all_(all), quoted_paths_(quoted_paths), out_(out), options_(options) {}

  result<void> write_file(const file& whole, std::uint32_t index) {
    const bool has_details = !options_.summary_only, has_llvm_lists = all_.has_llvm_lists();
    const std::vector<counted_shape> code = has_details ? code_of(all_, whole) : std::vector<counted_shape>();
    out_.put('{');
    if (has_details) {
      out_.put("\"branches\":[");
      for (std::size_t i = 0; !has_llvm_lists && i < whole.branches.size(); ++i) put_branch(whole.branches[i], 0);
      for (std::size_t i = 0; has_llvm_lists && i < code.size(); ++i) put_branches(code[i], index);
      out_.put("],");
      if (!options_.skip_expansions) PROFCORE_DETAIL_TRY(put_expansions(code, index));
    }
    put_all(out_, {"\"filename\":", quoted_paths_[index].text()});
    if (has_details) {
      out_.put(",\"mcdc_records\":[");
      for (std::size_t i = 0; !has_llvm_lists && i < whole.decisions.size(); ++i)
        put_decision(whole.decisions[i], 0);
      for (std::size_t i = 0; has_llvm_lists && i < code.size(); ++i) put_decisions(code[i], index);
      out_.put("],\"segments\":[");
      for (const segment& each : whole.segments) {
        put_separator(out_);
        put_open_array(out_, {each.start.line, each.start.column, clamped(each.count)});
        put_all(out_, {",", truth(each.has_count), ",", truth(each.is_entry), ",", truth(each.is_gap), "]"});
      }
      out_.put(']');
    }
    out_.put(",\"summary\":");
    put_summary(whole.summary);
    out_.put('}');
    return {};
  }

  /// Writes each of a file's own functions after a comma, and then calls `done(its order)`.
  void write_functions(const file& whole, std::uint32_t index, function_ref<void(std::uint32_t)> done) {
    if (!whole.compiled) {
      for (const function& each : whole.functions) put_plain_function(each, index);
      return;
    }
    for (const instance& each : whole.compiled->instances) {
      const counted_shape code = whole.compiled->counted(each);
      if (code.shape->main_file() != index || !all_.shows_function(*code.shape)) continue;
      put_function(each, code);
      done(each.order);
    }
  }

  void put_summary(const summary& figures) {
    const auto put = [&](std::string_view start, const figure& part, bool has_missed) {
      put_all(out_, {start, "\":{\"count\":", part.total, ",\"covered\":", part.covered});
      if (has_missed) put_all(out_, {",\"notcovered\":", part.missed()});
      put_all(out_, {",\"percent\":", format_real(part.percent(), std::chars_format::general, 17), "}"});
    };
    put("{\"branches", figures.branches, true);
    put(",\"functions", figures.functions, false);
    put(",\"instantiations", figures.instantiations, false);
    put(",\"lines", figures.lines, false);
    put(",\"mcdc", figures.mcdc, true);
    put(",\"regions", figures.regions, true);
    out_.put('}');
  }

  /// Uses of a macro are listed for each instantiation, or united for those that share a mapping.
  static std::vector<counted_shape> code_of(const project<>& all, const file& whole) {
    return whole.compiled ? whole.compiled->all_code(all.follows_llvm()) : std::vector<counted_shape>();
  }

  static bool is_listed_use(const project<>& all, std::uint32_t file, const mapped_region& site) noexcept {
    return site.kind == region_kind::expansion && !site.is_excluded &&
           all.shows_line(all.files[file], site.range.begin.line);
  }

 private:
  static std::uint64_t clamped(std::uint64_t count) noexcept { return std::min(count, max_u64 >> 1); }
  static const char* truth(bool value) noexcept { return value ? "true" : "false"; }

  result<void> put_expansions(const std::vector<counted_shape>& all_code, std::uint32_t file) {
    out_.put("\"expansions\":[");
    bool is_first = true;
    for (const counted_shape& code : all_code) {
      const shape& form = *code.shape;
      if (form.main_file() != file || form.views.size() == 1) continue;
      // Every use repeats these.
      names_.clear();
      regions_.clear();
      put_file_names(names_, form);
      put_regions(regions_, code);
      for (const mapped_region& site : form.regions_of(form.views[form.main_view])) {
        if (!is_listed_use(all_, file, site)) continue;
        out_.put(std::exchange(is_first, false) ? "{\"branches\":[" : ",{\"branches\":[");
        for_each_branch_under(form, site.expanded_view,
                              [&](const mapped_region& each) { put_live_branch(code, each); });
        put_all(out_, {"],\"filenames\":", names_.text(), ",\"source_region\":"});
        put_region(out_, code, site);
        put_all(out_, {",\"target_regions\":", regions_.text(), "}"});
        PROFCORE_DETAIL_TRY(out_.spill());
      }
    }
    out_.put("],");
    return {};
  }

  void put_function(const instance& each, const counted_shape& code) {
    out_.put(",{\"branches\":[");
    for (const mapped_region& region : code.shape->regions) {
      if (region.is_branch() && !region.is_excluded) put_live_branch(code, region);
    }
    put_all(out_, {"],\"count\":", clamped(each.count), ",\"filenames\":"});
    put_file_names(out_, *code.shape);
    out_.put(",\"mcdc_records\":[");
    put_decisions(code, no_index);
    out_.put("],\"name\":");
    put_json_string(out_, each.name);
    out_.put(",\"regions\":");
    put_regions(out_, code);
    out_.put('}');
  }

  /// One without a mapping is a single region.
  void put_plain_function(const function& whole, std::uint32_t file) {
    const auto [begin, end] = whole.range;
    for (const instantiation& each : whole.instantiations) {
      put_all(out_, {",{\"branches\":[],\"count\":", clamped(each.count), ",\"filenames\":[",
                     quoted_paths_[file].text(), "],\"mcdc_records\":[],\"name\":"});
      put_json_string(out_, each.name);
      out_.put(",\"regions\":[");
      put_open_array(out_, {begin.line, begin.column, end.line, end.column, clamped(each.count), 0, 0, 0});
      out_.put("]]}");
    }
  }

  void put_file_names(byte_buffer& to, const shape& form) const {
    for (const mapped_view& view : form.views) {
      to.put(&view == form.views.data() ? '[' : ',');
      to.put(quoted_paths_[view.file].bytes());
    }
    to.put(']');
  }

  static void put_region(byte_buffer& to, const counted_shape& code, const mapped_region& each) {
    const auto [begin, end] = each.range;
    put_open_array(to, {begin.line, begin.column, end.line, end.column, clamped(code.counts[each.count_at]),
                        each.view, each.expanded_view, static_cast<std::uint8_t>(each.kind)});
    to.put(']');
  }

  static void put_regions(byte_buffer& to, const counted_shape& code) {
    to.put('[');
    for (const mapped_region& each : code.shape->regions) {
      if (!each.has_text() || each.is_excluded) continue;
      put_separator(to);
      put_region(to, code, each);
    }
    to.put(']');
  }

  /// The format has two arms. Each further one becomes a condition that is false when the others are taken.
  void put_branch(const branch& each, std::uint32_t view) {
    put_condition(each, view);
    std::uint64_t total = 0;
    for (std::size_t arm = 0; !each.more_arms.empty() && arm < each.arms(); ++arm)
      total = saturating_add(total, each.count(arm));
    for (const std::uint64_t count : each.more_arms)
      put_condition({each.line, {}, each.range, count, total - count}, view);
  }

  void put_condition(const branch& each, std::uint32_t view) {
    const auto [begin, end] =
        each.range.begin.line != 0 ? each.range : source_range{{each.line, 0}, {each.line, 0}};
    put_separator(out_);
    put_open_array(
        out_,
        {begin.line, begin.column, end.line, end.column, clamped(each.true_count), clamped(each.false_count), view,
         0, static_cast<std::uint8_t>(each.is_in_decision ? region_kind::condition : region_kind::branch)});
    out_.put(']');
  }

  void put_live_branch(const counted_shape& code, const mapped_region& each) {
    if (!each.is_constant()) put_branch(branch_of({}, code, each), each.view);
  }

  void put_branches(const counted_shape& code, std::uint32_t file) {
    for (const mapped_region& each : code.shape->regions) {
      if (each.is_branch() && !each.is_excluded && code.shape->views[each.view].file == file)
        put_branch(branch_of({}, code, each), each.view);
    }
  }

  /// Those in `file`, or all.
  void put_decisions(const counted_shape& code, std::uint32_t file) {
    for (const decision_graph& graph : code.shape->decisions) {
      const mapped_region& own = code.shape->regions[graph.region];
      if (!own.is_excluded && (file == no_index || code.shape->views[own.view].file == file))
        put_decision(evaluate_decision(all_, code, graph), own.view);
    }
  }

  void put_decision(const decision& whole, std::uint32_t view) {
    figure results;
    for (const test_vector& each : whole.vectors) results.count(each.result);
    const auto [begin, end] = whole.range;
    put_separator(out_);
    put_open_array(out_, {begin.line, begin.column, end.line, end.column, results.covered, results.missed(), view,
                          0, static_cast<std::uint8_t>(region_kind::decision)});
    out_.put(",[");
    for (const condition& each : whole.conditions) {
      put_separator(out_);
      out_.put(truth(each.is_covered()));
    }
    out_.put("],[");
    for (const test_vector& each : whole.vectors) {
      put_separator(out_);
      out_.put("{\"conditions\":[");
      for (const char value : each.values) {
        put_separator(out_);
        out_.put(value == '-' ? "null" : truth(value == 'T'));
      }
      put_all(out_, {"],\"executed\":true,\"result\":", truth(each.result), "}"});
    }
    out_.put("]]");
  }

  const project<>& all_;
  const std::vector<byte_buffer>& quoted_paths_;
  output& out_;
  const export_options& options_;
  byte_buffer names_, regions_;
};

}  // namespace profcore::inline v1::coverage::detail
