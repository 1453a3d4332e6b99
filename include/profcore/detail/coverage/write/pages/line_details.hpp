#pragma once

// What is folded under the lines of a page. It is JSON, in which each distinct line, macro and instantiation stands
// once, and is compressed, since the names of instantiations would be half of a C++ report.
// tools/pages/coverage-details.js describes it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/coverage/select/edit_signs.hpp"
#include "profcore/detail/coverage/write/pages/condition_text.hpp"
#include "profcore/detail/coverage/write/pages/fork_origins.hpp"
#include "profcore/detail/coverage/write/pages/marked_line.hpp"
#include "profcore/detail/coverage/write/table_writer.hpp"
#include "profcore/detail/io/json_encoder.hpp"
#include "profcore/detail/text/base64.hpp"

namespace profcore::inline v1::coverage::detail {

/// How many ASCII characters two texts start with alike. Names run to thousands, so it takes eight at a time.
inline std::size_t shared_ascii(std::string_view a, std::string_view b) noexcept {
  const std::size_t most = std::min(a.size(), b.size());
  std::size_t at = 0;
  for (; most - at >= 8; at += 8) {
    const auto word = profcore::detail::load<std::uint64_t>(&a[at]);
    if ((word & 0x8080808080808080) != 0 || word != profcore::detail::load<std::uint64_t>(&b[at])) break;
  }
  while (at < most && a[at] == b[at] && static_cast<unsigned char>(a[at]) < 0x80) ++at;
  return at;
}

/// An instantiation that ran, and missed a line or a part of it.
struct instance_gap {
  std::uint32_t view = 0;
  bool is_whole_line = false;
};

struct line_details {
  byte_buffer branches, decisions, uses, instances;  // JSON
  figure arms, conditions, runs;
  std::string missed_arm;  // As markup, the words for one that has a name.
  std::size_t copies = 0;  // Of a function that has only one instantiation.
  bool has_missed_macro = false;
  std::vector<instance_gap> gaps;
  std::uint32_t head = 0, instances_run = 0;  // The first line of the function that has those, and how many ran.

  bool can_unfold() const noexcept {
    return !branches.empty() || !decisions.empty() || !uses.empty() || !instances.empty() || !gaps.empty();
  }
};

template <class = void>
class details_builder {
 public:
  details_builder(const project<>& all, std::uint32_t index, const file& whole, const write_options& options,
                  source_cache<>& sources, const edit_judge<>& edits)
      : all_(all),
        index_(index),
        whole_(whole),
        options_(options),
        sources_(sources),
        edits_(edits),
        counter_(all, sources),
        conditions_(sources),
        origins_(whole.compiled.get()) {
    for (const branch& each : whole.branches) add_branch(each);
    for (const decision& each : whole.decisions) add_decision(each);
    for (const region& each : whole.regions) {
      if (each.count == 0 && (each.path != whole.path || each.range.begin.line != each.line))
        by_line[each.line].has_missed_macro = true;
    }
    whole.compiled ? add_groups(*whole.compiled) : add_functions();
  }

  table<std::uint32_t, line_details> by_line;

  /// Deflated, in base64.
  std::string packed() const {
    byte_buffer text, deflated;
    compact_json json(text);
    json.begin_object().key("texts").begin_array();
    for (const std::string_view each : texts_.all()) json.value(each);
    json.end_array().key("views").begin_array();
    for (const std::string_view each : views_.all()) json.splice(each);
    json.end_array().key("details").begin_object();
    for (const auto& [number, each] : by_line) {
      if (!each.can_unfold()) continue;
      json.escaped_key(concat({number})).begin_array();
      for (const byte_buffer* const list : {&each.branches, &each.decisions, &each.uses, &each.instances})
        json.begin_array().splice(list->text()).end_array();
      if (!each.gaps.empty()) json.value(each.head);
      table<std::uint32_t, bool> is_listed;
      for (const instance_gap& gap : each.gaps) {
        if (!std::exchange(is_listed[gap.view], true)) json.value(gap.view);
      }
      json.end_array();
    }
    json.end_object().end_object();
    constexpr unsigned tries_for_a_match = 3;
    deflate_zlib(text.bytes(), deflated, tries_for_a_match);
    return to_base64(deflated.text());
  }

 private:
  struct line_gap {
    std::uint32_t line = 0;
    bool is_whole_line = false;
  };

  struct listed_view {
    std::uint32_t index = 0;
    std::vector<line_gap> gaps = {};
  };

  /// Each unit has its own copy of a static function, and each build of a crate has one of all its functions.
  struct instance_copies {
    std::vector<const listed_view*> views;  // Of those that ran.
    bool has_run = false;
  };

  struct named_instance {
    std::string name;
    std::uint64_t count = 0;
    const instance* compiled = nullptr;
  };

  static compact_json next_item(byte_buffer& list) noexcept { return compact_json(list, !list.empty()); }

  /// The index of a piece of markup.
  std::uint32_t text_index() {
    const std::uint32_t index = texts_.intern(markup_.text());
    markup_.clear();
    return index;
  }

  std::uint32_t excerpt(std::string_view text, std::size_t longest) {
    std::size_t shown = 0;
    while (shown < std::min(text.size(), longest))
      shown += std::max<std::size_t>(utf8_length(text.substr(shown)), 1);
    put_markup_text(markup_, text.substr(0, shown));
    if (text.size() > shown) markup_.put(" &hellip;");
    return text_index();
  }

  std::uint32_t file_of(std::string_view path) const {
    const std::uint32_t found = path == whole_.path ? index_ : all_.files.find(path);
    return found != no_index ? found : index_;
  }

  /// The page's own notice does not cover the text that it quotes from other files.
  const char* doubt_of(std::uint32_t file) const {
    return file != index_ && edits_.sign_of(file) != edit_sign::none ? ", whose file was saved after the build"
                                                                     : "";
  }

  /// Begins an array with its kind, its text and a note on where it is.
  compact_json begin_condition(byte_buffer& to, const condition_text& found, std::uint32_t file, position at) {
    const std::uint32_t text = excerpt(found.text, condition_reader<>::longest);
    if (found.text.empty() && found.kind != fork_kind::without_columns) {
      put_all(markup_, {"at column ", at.column, " of line ", at.line, file != index_ ? " in " : ""});
      if (file != index_) put_markup_text(markup_, base_name(all_.files[file].path));
    } else if (!found.macro.empty()) {
      markup_.put("in ");
      put_markup_text(markup_, found.macro);
      markup_.put(doubt_of(file));
    }
    compact_json json = next_item(to);
    json.begin_array({static_cast<unsigned>(found.kind), text, text_index()});
    return json;
  }

  void put_branch(byte_buffer& to, const branch& each, const condition_text& found, std::uint32_t file) {
    compact_json json = begin_condition(to, found, file, each.range.begin);
    for (std::size_t arm = 0; arm < each.arms(); ++arm)
      each.is_folded(arm) ? json.null() : json.value(each.count(arm));
    json.end_array();
  }

  /// For a branch of which one arm is missed. It is empty if the words could mislead.
  static std::string words_for(const branch& each, const condition_text& found, bool is_alone) {
    constexpr std::size_t longest = 40;
    const bool lacks_true = each.true_count == 0 && !each.is_true_folded;
    if (found.kind == fork_kind::range_for) return lacks_true ? "loop never entered" : "loop never ran to its end";
    if (found.kind != fork_kind::condition || !found.macro.empty() || each.arms() != 2 ||
        (!is_alone && (found.text.empty() || found.text.size() > longest)))
      return {};
    byte_buffer words;
    if (!is_alone) put_markup_text(words, found.text + ": ");
    const bool is_label = starts_with_word(found.text, "case") || starts_with_word(found.text, "default");
    words.put(is_label ? (lacks_true ? "never taken" : "always taken") : lacks_true ? "never true" : "never false");
    return std::string(words.text());
  }

  void add_branch(const branch& each) {
    const std::uint32_t file = file_of(each.path);
    const fork_origin* const origin = origins_.take(each.line, file, each.range, false);
    const figure arms = figure_of(each);
    if (arms.total == 0) return;
    const condition_text found =
        origin != nullptr ? conditions_.read(*origin->form, *origin->region) : conditions_.read(file, each.range);
    line_details& to = by_line[each.line];
    put_branch(to.branches, each, found, file);
    const bool is_last = &each == &whole_.branches.back() || (&each)[1].line != each.line;
    if (arms.missed() == 1) to.missed_arm = words_for(each, found, to.arms.total == 0 && is_last);
    to.arms += arms;
  }

  /// For each condition, what follows if it is false and if it is true: a column, or -1 and -2 for those results.
  static std::vector<std::array<std::int64_t, 2>> successors_in(const decision_graph& graph) {
    std::vector<std::array<std::int64_t, 2>> next(graph.columns.size(), {-1, -2});
    for (std::uint32_t column = 0; column < next.size(); ++column) {
      for (const decision_graph::edge& each : graph.columns[column].incoming) next[each.from][each.value] = column;
    }
    return next;
  }

  void add_decision(const decision& whole) {
    const fork_origin* origin = origins_.take(whole.line, file_of(whole.path), whole.range, true);
    if (origin != nullptr && origin->graph->columns.size() != whole.conditions.size()) origin = nullptr;
    const auto next = origin != nullptr ? successors_in(*origin->graph) : decltype(successors_in({}))();
    byte_buffer operands;
    for (std::size_t i = 0; i < whole.conditions.size(); ++i) {
      const condition& each = whole.conditions[i];
      const std::uint32_t file = file_of(each.path);
      const mapped_region* const region =
          origin != nullptr ? &origin->form->regions[origin->graph->columns[i].region] : nullptr;
      const condition_text found =
          region != nullptr ? conditions_.read(*origin->form, *region) : conditions_.read(file, each.range);
      compact_json json = begin_condition(operands, found, file, each.range.begin);
      json.value(each.is_folded).value(each.false_vector).value(each.true_vector);
      json.value(each.has_decided_false).value(each.has_decided_true);
      if (region != nullptr) {
        json.begin_array();
        each.is_folded && region->is_false_folded ? json.null() : json.value(next[i][0]);
        each.is_folded && region->is_folded ? json.null() : json.value(next[i][1]);
        json.end_array();
      }
      json.end_array();
    }
    line_details& to = by_line[whole.line];
    compact_json json = next_item(to.decisions);
    json.begin_array().begin_array().splice(operands.text()).end_array().begin_array();
    for (const test_vector& each : whole.vectors) json.value(concat({each.values, each.result ? "T" : "F"}));
    const condition_text all = origin != nullptr ? conditions_.read(*origin->form, *origin->region)
                                                 : conditions_.read(file_of(whole.path), whole.range);
    json.end_array().value(excerpt(all.text, condition_reader<>::longest)).end_array();
    to.conditions += figure_of(whole);
  }

  /// A function's or a macro's lines with these counts. Most instantiations and uses are like an
  /// earlier one, which shows in a key of all that their lines depend on.
  const listed_view& view_of(const counted_shape& code, std::uint32_t index) {
    const shape& form = *code.shape;
    const mapped_view& view = form.views[index];
    const std::size_t start = keys_.size();
    const bool is_macro = view.site != no_index;
    keys_.insert(keys_.end(), {view.file, form.is_all_zero, is_macro,
                               is_macro ? code.counts[form.regions[view.site].count_at] : 0});
    for (const mapped_region& each : form.regions_of(view)) {
      const std::uint64_t more = each.is_branch() ? code.counts[each.count_at + 1]
                                 : each.kind == region_kind::expansion && !each.is_excluded
                                     ? view_of(code, each.expanded_view).index
                                     : 0;
      const unsigned traits = 8U * static_cast<unsigned>(each.kind) + 4U * each.is_folded +
                              2U * each.is_false_folded + each.is_excluded;
      for (const std::uint64_t word : {key_of(each.range.begin), key_of(each.range.end), std::uint64_t{traits},
                                       code.counts[each.count_at], more})
        keys_.push_back(word);
    }
    const std::uint32_t key = seen_views_.intern(as_text(std::as_bytes(std::span(keys_).subspan(start))));
    keys_.resize(start);
    if (key == view_of_key_.size()) view_of_key_.push_back(add_view(code, index));
    return view_of_key_[key];
  }

  /// The views under it have been added.
  listed_view add_view(const counted_shape& code, std::uint32_t index) {
    const shape& form = *code.shape;
    const mapped_view& view = form.views[index];
    byte_buffer text, nested;
    for (const mapped_region& each : form.regions_of(view)) {
      if (each.kind == region_kind::expansion && !each.is_excluded) put_use(nested, {code, &each});
    }
    counter_.count(code, index);
    const std::vector<segment>& segments = counter_.segments;
    auto counted = counter_.lines.begin();
    put_markup_text(markup_, view.file == index_ ? "" : base_name(all_.files[view.file].path));
    markup_.put(doubt_of(view.file));
    const std::uint32_t first = segments.empty() ? 1 : segments.front().start.line;
    compact_json json(text);
    json.begin_array({text_index(), first}).begin_array();
    listed_view listed;
    line_walker walker(segments);
    const source_text<>& source = sources_[view.file];
    for (std::uint32_t number = first; !walker.is_done() && number <= source.lines.size(); ++number) {
      const marked missed = put_marked_line(markup_, source.line(number), walker.at(number));
      while (counted != counter_.lines.end() && counted->number < number) ++counted;
      const bool has_count = counted != counter_.lines.end() && counted->number == number;
      (has_count ? json.value(counted->count) : json.value(-1)).value(text_index());
      if (has_count && missed == marked::code) listed.gaps.push_back({number, counted->count == 0});
    }
    byte_buffer branches;
    for (const mapped_region& each : form.regions_of(view)) {
      if (each.is_branch() && !each.is_excluded && !each.is_constant())
        put_branch(branches, branch_of({}, code, each), conditions_.read(view.file, each.range), view.file);
    }
    json.end_array().begin_array().splice(branches.text()).end_array();
    json.begin_array().splice(nested.text()).end_array().end_array();
    listed.index = views_.intern(text.text());
    return listed;
  }

  void put_use(byte_buffer& to, const macro_use& use) {
    constexpr std::size_t longest = 60;
    const std::uint32_t file = use.code.shape->views[use.site->view].file;
    const std::uint32_t name = excerpt(conditions_.use_at(file, use.site->range), longest);
    const std::uint32_t view = view_of(use.code, use.site->expanded_view).index;
    next_item(to).begin_array({name, view, use.code.counts[use.site->count_at]}).end_array();
  }

  /// Lists them under the function's first line, and notes the lines that those which ran have missed.
  void add_instances(std::uint32_t head, std::vector<named_instance> named) {
    if (named.size() < 2) return;
    // Those that never ran come first.
    stable_sort_by(named, [](const named_instance& a, const named_instance& b) {
      return (a.count == 0) != (b.count == 0) ? a.count == 0 : a.name < b.name;
    });
    table<std::string_view, instance_copies> distinct;
    line_details& to = by_line[head];
    std::string_view previous;
    for (const named_instance& each : named) {
      // Neighbours share most of their names. The script counts in UTF-16, so only ASCII is shared.
      const std::size_t shared = shared_ascii(each.name, std::exchange(previous, each.name));
      compact_json json = next_item(to.instances);
      json.begin_array({shared, each.count}).value(std::string_view(each.name).substr(shared));
      instance_copies& copies = distinct[name_without_unit(each)];
      copies.has_run = copies.has_run || each.count != 0;
      if (each.compiled != nullptr) {
        const counted_shape code = whole_.compiled->counted(*each.compiled);
        const listed_view& view = view_of(code, code.shape->main_view);
        json.value(view.index);
        if (each.count != 0) copies.views.push_back(&view);
      }
      json.end_array();
    }
    if (distinct.size() == 1) return void(to.copies += named.size());
    std::uint32_t instances_run = 0;
    for (const auto& [name, copies] : distinct) to.runs.count(copies.has_run), instances_run += copies.has_run;
    for (const auto& [name, copies] : distinct) add_gaps(copies.views, head, instances_run);
  }

  static std::string_view name_without_unit(const named_instance& each) {
    const std::string_view readable = each.name, stored = each.compiled != nullptr ? each.compiled->name : "";
    const std::string_view unit = stored.substr(0, stored.size() - local_name::split_either(stored).name.size());
    return readable.starts_with(unit) ? readable.substr(unit.size()) : readable;
  }

  /// An instantiation has missed the lines that all of its copies have.
  void add_gaps(const std::vector<const listed_view*>& copies, std::uint32_t head, std::uint32_t instances_run) {
    if (copies.empty()) return;
    for (const line_gap& gap : copies.front()->gaps) {
      bool is_whole_line = true;
      const auto has_it = [&](const listed_view* copy) {
        const auto found = std::ranges::lower_bound(copy->gaps, gap.line, {}, &line_gap::line);
        if (found == copy->gaps.end() || found->line != gap.line) return false;
        is_whole_line = is_whole_line && found->is_whole_line;
        return true;
      };
      if (!std::ranges::all_of(copies, has_it)) continue;
      line_details& missed = by_line[gap.line];
      // A function within another speaks for its lines.
      if (missed.head != head || missed.instances_run != instances_run) missed.gaps.clear();
      missed.head = head, missed.instances_run = instances_run;
      missed.gaps.push_back({copies.front()->index, is_whole_line});
    }
  }

  void add_groups(const compiled_code& code) {
    for (const group& one : code.groups) {
      if (options_.source.instantiations && one.instances.size() > 1 &&
          !all_.files[index_].excluded.contains(one.range.begin.line)) {
        std::vector<named_instance> named;
        for (const std::uint32_t index : one.instances) {
          const instance& each = code.instances[index];
          if (!code.bodies[each.body].is_shadowed)
            named.push_back({readable_name(options_, each.name), each.count, &each});
        }
        add_instances(one.range.begin.line, std::move(named));
      }
      for (const std::uint32_t index : one.bodies) {
        const shape& form = *code.bodies[index].shape;
        for (const mapped_region& each : form.regions_of(form.views[form.main_view])) {
          if (each.kind == region_kind::expansion && !each.is_excluded && has_logic(form, each.expanded_view))
            put_use(by_line[each.range.begin.line].uses, {code.bodies[index], &each});
        }
      }
    }
  }

  /// Without compiled code, an instantiation has only its number of calls.
  void add_functions() {
    for (const function& each : whole_.functions) {
      if (!options_.source.instantiations || each.instantiations.size() < 2) continue;
      // GCC makes several functions of one constructor or destructor.
      table<std::string, std::uint64_t> counts;
      for (const instantiation& made : each.instantiations)
        add_weighted(counts[readable_name(options_, made.name)], made.count, 1);
      std::vector<named_instance> named;
      for (const auto& [name, count] : counts) named.push_back({name, count});
      add_instances(each.range.begin.line, std::move(named));
    }
  }

  /// A macro that is one plain region, such as a constant, has nothing to show.
  static bool has_logic(const shape& form, std::uint32_t view) noexcept {
    const std::span<const mapped_region> regions = form.regions_of(form.views[view]);
    return regions.size() > 1 || (regions.size() == 1 && regions[0].kind == region_kind::expansion &&
                                  has_logic(form, regions[0].expanded_view));
  }

  const project<>& all_;
  std::uint32_t index_;
  const file& whole_;
  const write_options& options_;
  source_cache<>& sources_;
  const edit_judge<>& edits_;
  view_counter<> counter_;
  condition_reader<> conditions_;
  fork_origins<> origins_;
  string_pool texts_, views_, seen_views_;  // Markup, JSON and keys.
  std::deque<listed_view> view_of_key_;
  std::vector<std::uint64_t> keys_;  // Those of the views that are being looked up, the innermost last.
  byte_buffer markup_;
};

}  // namespace profcore::inline v1::coverage::detail
