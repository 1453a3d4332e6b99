#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/write/each_file.hpp"
#include "profcore/detail/io/json_encoder.hpp"
#include "profcore/detail/io/output.hpp"

namespace profcore::inline v1::coverage::detail {

/// The parts of version 3.1.0 of the format of `llvm-cov export`: sorted keys and no spaces.
template <class = void>
class llvm_json_writer {
 public:
  /// `quoted_paths` has the path of each file of the project, as JSON.
  llvm_json_writer(const project<>& all, const std::vector<byte_buffer>& quoted_paths, output& out,
                   bool follows_item, const export_options& options) noexcept
      : all_(all), quoted_paths_(quoted_paths), out_(out), json_(out, follows_item), options_(options) {}

  result<void> write_file(const file& whole, std::uint32_t index) {
    const bool has_details = !options_.summary_only, has_llvm_lists = all_.has_llvm_lists();
    const std::vector<counted_shape> code = has_details ? code_of(all_, whole) : std::vector<counted_shape>();
    json_.begin_object();
    if (has_details) {
      json_.key("branches").begin_array();
      for (std::size_t i = 0; !has_llvm_lists && i < whole.branches.size(); ++i) put_branch(whole.branches[i], 0);
      for (std::size_t i = 0; has_llvm_lists && i < code.size(); ++i) put_branches(code[i], index);
      json_.end_array();
      if (!options_.skip_expansions) PROFCORE_DETAIL_TRY(put_expansions(code, index));
    }
    json_.key("filename").splice(quoted_paths_[index].text());
    if (has_details) {
      json_.key("mcdc_records").begin_array();
      for (std::size_t i = 0; !has_llvm_lists && i < whole.decisions.size(); ++i)
        put_decision(whole.decisions[i], 0);
      for (std::size_t i = 0; has_llvm_lists && i < code.size(); ++i) put_decisions(code[i], index);
      json_.end_array().key("segments").begin_array();
      for (const segment& each : whole.segments) {
        json_.begin_array({each.start.line, each.start.column, clamped(each.count)});
        json_.value(each.has_count).value(each.is_entry).value(each.is_gap).end_array();
      }
      json_.end_array();
    }
    put_summary(json_.key("summary"), whole.summary);
    json_.end_object();
    return {};
  }

  /// Writes each of a file's own functions, and then calls `done(its order)`.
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

  static void put_summary(compact_json& json, const summary& figures) {
    const auto put = [&](plain_key name, const figure& part, bool has_missed) {
      json.key(name).begin_object().key("count").value(part.total).key("covered").value(part.covered);
      if (has_missed) json.key("notcovered").value(part.missed());
      json.key("percent").value(part.percent(), 17).end_object();
    };
    json.begin_object();
    put("branches", figures.branches, true);
    put("functions", figures.functions, false);
    put("instantiations", figures.instantiations, false);
    put("lines", figures.lines, false);
    put("mcdc", figures.mcdc, true);
    put("regions", figures.regions, true);
    json.end_object();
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

  result<void> put_expansions(const std::vector<counted_shape>& all_code, std::uint32_t file) {
    json_.key("expansions").begin_array();
    for (const counted_shape& code : all_code) {
      const shape& form = *code.shape;
      if (form.main_file() != file || form.views.size() == 1) continue;
      // Every use repeats these.
      names_.clear();
      regions_.clear();
      compact_json names(names_), regions(regions_);
      put_file_names(names, form);
      put_regions(regions, code);
      for (const mapped_region& site : form.regions_of(form.views[form.main_view])) {
        if (!is_listed_use(all_, file, site)) continue;
        json_.begin_object().key("branches").begin_array();
        for_each_branch_under(form, site.expanded_view,
                              [&](const mapped_region& each) { put_live_branch(code, each); });
        json_.end_array().key("filenames").splice(names_.text());
        put_region(json_.key("source_region"), code, site);
        json_.key("target_regions").splice(regions_.text()).end_object();
        PROFCORE_DETAIL_TRY(out_.spill());
      }
    }
    json_.end_array();
    return {};
  }

  void put_function(const instance& each, const counted_shape& code) {
    json_.begin_object().key("branches").begin_array();
    for (const mapped_region& region : code.shape->regions) {
      if (region.is_branch() && !region.is_excluded) put_live_branch(code, region);
    }
    json_.end_array().key("count").value(clamped(each.count));
    put_file_names(json_.key("filenames"), *code.shape);
    json_.key("mcdc_records").begin_array();
    put_decisions(code, no_index);
    json_.end_array().key("name").value(each.name);
    put_regions(json_.key("regions"), code);
    json_.end_object();
  }

  /// One without a mapping is a single region.
  void put_plain_function(const function& whole, std::uint32_t file) {
    const auto [begin, end] = whole.range;
    for (const instantiation& each : whole.instantiations) {
      json_.begin_object().key("branches").begin_array().end_array().key("count").value(clamped(each.count));
      json_.key("filenames").begin_array().splice(quoted_paths_[file].text()).end_array();
      json_.key("mcdc_records").begin_array().end_array().key("name").value(each.name).key("regions").begin_array();
      json_.begin_array({begin.line, begin.column, end.line, end.column, clamped(each.count), 0, 0, 0});
      json_.end_array().end_array().end_object();
    }
  }

  void put_file_names(compact_json& to, const shape& form) const {
    to.begin_array();
    for (const mapped_view& view : form.views) to.splice(quoted_paths_[view.file].text());
    to.end_array();
  }

  static void put_region(compact_json& to, const counted_shape& code, const mapped_region& each) {
    const auto [begin, end] = each.range;
    to.begin_array({begin.line, begin.column, end.line, end.column, clamped(code.counts[each.count_at]), each.view,
                    each.expanded_view, static_cast<std::uint8_t>(each.kind)});
    to.end_array();
  }

  static void put_regions(compact_json& to, const counted_shape& code) {
    to.begin_array();
    for (const mapped_region& each : code.shape->regions) {
      if (each.has_text() && !each.is_excluded) put_region(to, code, each);
    }
    to.end_array();
  }

  /// The format has two arms. Each further one becomes a condition that is false when the others are taken.
  void put_branch(const branch& each, std::uint32_t view) {
    put_condition(each, view);
    const std::uint64_t total = each.more_arms.empty() ? 0 : executions_of(each);
    for (const std::uint64_t count : each.more_arms)
      put_condition({each.line, {}, each.range, count, total - count}, view);
  }

  void put_condition(const branch& each, std::uint32_t view) {
    const auto [begin, end] = range_of(each);
    json_.begin_array(
        {begin.line, begin.column, end.line, end.column, clamped(each.true_count), clamped(each.false_count), view,
         0, static_cast<std::uint8_t>(each.is_in_decision ? region_kind::condition : region_kind::branch)});
    json_.end_array();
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
    json_.begin_array({begin.line, begin.column, end.line, end.column, results.covered, results.missed(), view, 0,
                       static_cast<std::uint8_t>(region_kind::decision)});
    json_.begin_array();
    for (const condition& each : whole.conditions) json_.value(each.is_covered());
    json_.end_array().begin_array();
    for (const test_vector& each : whole.vectors) {
      json_.begin_object().key("conditions").begin_array();
      for (const char value : each.values) value == '-' ? json_.null() : json_.value(value == 'T');
      json_.end_array().key("executed").value(true).key("result").value(each.result).end_object();
    }
    json_.end_array().end_array();
  }

  const project<>& all_;
  const std::vector<byte_buffer>& quoted_paths_;
  output& out_;
  compact_json json_;
  const export_options& options_;
  byte_buffer names_, regions_;
};

}  // namespace profcore::inline v1::coverage::detail
