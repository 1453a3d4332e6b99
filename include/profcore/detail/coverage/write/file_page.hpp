#pragma once

// One source file in HTML. Its lines are markup, so that they can be read, searched and linked without a script.
// What is folded under them is JSON, in which each distinct line, macro and instantiation stands once. It is
// compressed, since the names of instantiations would be half of a C++ report. tools/pages/coverage.js describes
// it.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/coverage/write/source_writer.hpp"
#include "profcore/detail/io/json_encoder.hpp"
#include "profcore/detail/text/base64.hpp"

namespace profcore::inline v1::coverage::detail {

/// A line's text, with what never ran in `mark` elements. Returns whether there is one.
template <class = void>
bool put_marked_line(byte_buffer& out, std::string_view text, const line_segments& here) {
  bool is_open = here.starts_missed(), has_mark = false;
  std::size_t done = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  const auto put_until = [&](std::size_t end) {
    std::string_view part = text.substr(done, end - done);
    done = end;
    const std::size_t blanks = is_open ? part.size() - trim_left(part).size() : part.size();
    put_markup_text(out, part.substr(0, blanks));
    if (blanks == part.size()) return;
    has_mark = true;
    out.put("<mark>");
    put_markup_text(out, part.substr(blanks));
    out.put("</mark>");
  };
  for (const segment& each : here.own) {
    const bool opens = is_missed(each) && (is_open || !each.is_gap);
    if (opens == is_open) continue;
    put_until(std::clamp<std::size_t>(each.start.column - 1, done, text.size()));
    is_open = opens;
  }
  put_until(text.size());
  return has_mark;
}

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

template <class = void>
class file_page {
 public:
  /// `anchor` precedes the number in the id of a line.
  file_page(const project<>& all, std::uint32_t index, const write_options& options, source_cache<>& sources,
            std::string anchor)
      : all_(all),
        index_(index),
        source_(all.files[index]),
        options_(options),
        sources_(sources),
        anchor_(std::move(anchor)),
        whole_(build_file(all, index,
                          {.summary = !all.has_patch,
                           .lines = true,
                           .segments = true,
                           .records = true,
                           .instance_counts = true,
                           .ignores_patch = true})),
        counter_(all, sources) {
    if (options.changes == nullptr) return;
    const std::vector<file_change>& changes = options.changes->files;
    const auto found = std::ranges::lower_bound(changes, source_.path, {}, &file_change::path);
    if (found == changes.end() || found->path != source_.path) return;
    gained_.ranges = found->gained;
    lost_.ranges = found->lost;
  }

  summary figures() const {
    return all_.has_patch ? build_file(all_, index_, {.summary = true}).summary : whole_.summary;
  }

  void write(byte_buffer& out) {
    gather_details();
    put_notices(out);
    put_all(out, {"<div class=source data-anchor=\"", anchor_, "\" style=\"tab-size:", options_.tab_size, "\">"});
    put_lines(out);
    byte_buffer text, packed;
    compact_json json(text);
    json.begin_object().key("texts").begin_array();
    for (const std::string_view each : texts_.all()) json.value(each);
    json.end_array().key("views").begin_array();
    for (const std::string_view each : views_.all()) json.splice(each);
    json.end_array().key("details").begin_object();
    for (const auto& [number, each] : details_) {
      json.escaped_key(concat({number})).begin_array();
      for (const byte_buffer* const list : {&each.branches, &each.decisions, &each.uses, &each.instances})
        json.begin_array().splice(list->text()).end_array();
      json.end_array();
    }
    json.end_object().end_object();
    constexpr unsigned tries_for_a_match = 3;
    deflate_zlib(text.bytes(), packed, tries_for_a_match);
    put_all(out, {"</div><script type=text/plain>", to_base64(packed.text()), "</script>\n"});
  }

 private:
  struct line_details {
    byte_buffer branches, decisions, uses, instances;
    figure arms, conditions, runs;
    bool has_missed_macro = false;
  };

  static compact_json next_item(byte_buffer& list) noexcept { return compact_json(list, !list.empty()); }

  /// The index of a piece of markup.
  std::uint32_t text_index() {
    const std::uint32_t index = texts_.intern(markup_.text());
    markup_.clear();
    return index;
  }

  /// The first line of a range, as markup.
  std::uint32_t excerpt(std::uint32_t file, const source_range& range) {
    constexpr std::size_t longest = 100;
    std::string_view text = sources_[file].line(range.begin.line);
    if (range.end.line == range.begin.line) text = text.substr(0, range.end.column - 1);
    if (range.begin.column == 0) text = trim(text);
    text.remove_prefix(std::min<std::size_t>(std::max(range.begin.column, 1U) - 1, text.size()));
    std::size_t shown = 0;
    while (shown < std::min(text.size(), longest))
      shown += std::max<std::size_t>(utf8_length(text.substr(shown)), 1);
    put_markup_text(markup_, text.substr(0, shown));
    if (text.size() > shown || range.end.line != range.begin.line) markup_.put(" &hellip;");
    if (text.empty()) put_all(markup_, {range.begin.line, ":", range.begin.column});
    return text_index();
  }
  std::uint32_t excerpt(std::string_view path, const source_range& range) {
    return excerpt(path == whole_.path ? index_ : all_.files.find(path), range);
  }

  void put_branch(byte_buffer& to, const branch& each) {
    compact_json json = next_item(to);
    json.begin_array({excerpt(each.path, range_of(each))});
    each.is_true_folded ? json.null() : json.value(each.true_count);
    each.is_false_folded ? json.null() : json.value(each.false_count);
    json.value(each.line).value(has_named_arms(each));
    for (const std::uint64_t count : each.more_arms) json.value(count);
    json.end_array();
  }

  void put_decision(byte_buffer& to, const decision& whole) {
    compact_json json = next_item(to);
    json.begin_array().begin_array();
    for (const condition& each : whole.conditions)
      json.begin_array({excerpt(each.path, each.range), each.is_folded, each.false_vector, each.true_vector,
                        each.has_decided_false, each.has_decided_true})
          .end_array();
    json.end_array().begin_array();
    for (const test_vector& each : whole.vectors) json.value(concat({each.values, each.result ? "T" : "F"}));
    json.end_array().end_array();
  }

  /// The index of a function's or a macro's lines with these counts. Most instantiations and uses are like an
  /// earlier one, which shows in a key of all that their lines depend on.
  std::uint32_t view_index(const counted_shape& code, std::uint32_t index) {
    const shape& form = *code.shape;
    const mapped_view& view = form.views[index];
    const std::size_t start = keys_.size();
    const bool is_macro = view.site != no_index;
    keys_.insert(keys_.end(), {view.file, form.is_all_zero, is_macro,
                               is_macro ? code.counts[form.regions[view.site].count_at] : 0});
    for (const mapped_region& each : form.regions_of(view)) {
      const std::uint64_t more = each.is_branch() ? code.counts[each.count_at + 1]
                                 : each.kind == region_kind::expansion && !each.is_excluded
                                     ? view_index(code, each.expanded_view)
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
  std::uint32_t add_view(const counted_shape& code, std::uint32_t index) {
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
    const std::uint32_t first = segments.empty() ? 1 : segments.front().start.line;
    compact_json json(text);
    json.begin_array({text_index(), first}).begin_array();
    line_walker walker(segments);
    for (std::uint32_t number = first; !walker.is_done() && number <= sources_[view.file].lines.size(); ++number) {
      const line_segments here = walker.at(number);
      put_marked_line(markup_, sources_[view.file].line(number), here);
      while (counted != counter_.lines.end() && counted->number < number) ++counted;
      const bool has_count = counted != counter_.lines.end() && counted->number == number;
      (has_count ? json.value(counted->count) : json.value(-1)).value(text_index());
    }
    byte_buffer branches;
    for (const mapped_region& each : form.regions_of(view)) {
      if (each.is_branch() && !each.is_excluded)
        put_branch(branches, branch_of(all_.files[view.file].path, code, each));
    }
    json.end_array().begin_array().splice(branches.text()).end_array();
    json.begin_array().splice(nested.text()).end_array().end_array();
    return views_.intern(text.text());
  }

  void put_use(byte_buffer& to, const macro_use& use) {
    const std::uint32_t name = excerpt(use.code.shape->views[use.site->view].file, use.site->range);
    const std::uint32_t view = view_index(use.code, use.site->expanded_view);
    next_item(to).begin_array({name, view, use.code.counts[use.site->count_at]}).end_array();
  }

  void add_instances(const group& one) {
    std::vector<std::pair<std::string, const instance*>> named;
    for (const std::uint32_t index : one.instances)
      named.emplace_back(readable_name(options_, whole_.compiled->instances[index].name),
                         &whole_.compiled->instances[index]);
    // Those that never ran come first.
    stable_sort_by(named, [](const auto& a, const auto& b) {
      return (a.second->count == 0) != (b.second->count == 0) ? a.second->count == 0 : a.first < b.first;
    });
    line_details& to = details_[one.range.begin.line];
    std::string_view previous;
    for (const auto& [name, each] : named) {
      const counted_shape code = whole_.compiled->counted(*each);
      const std::uint32_t view = view_index(code, code.shape->main_view);
      // Neighbours share most of their names. The script counts in UTF-16, so only ASCII is shared.
      const std::size_t shared = shared_ascii(name, previous);
      compact_json json = next_item(to.instances);
      json.begin_array({shared}).value(std::string_view(name).substr(shared)).value(view).value(each->count);
      json.end_array();
      to.runs.count(each->count != 0);
      previous = name;
    }
  }

  void gather_details() {
    for (const branch& each : whole_.branches) {
      if (figure_of(each).total == 0) continue;
      put_branch(details_[each.line].branches, each);
      details_[each.line].arms += figure_of(each);
    }
    for (const decision& each : whole_.decisions) {
      put_decision(details_[each.line].decisions, each);
      details_[each.line].conditions += figure_of(each);
    }
    for (const region& each : whole_.regions) {
      if (each.count == 0 && (each.path != whole_.path || each.range.begin.line != each.line))
        details_[each.line].has_missed_macro = true;
    }
    if (!whole_.compiled) return;
    for (const group& one : whole_.compiled->groups) {
      if (options_.source.instantiations && one.instances.size() > 1 &&
          !source_.excluded.contains(one.range.begin.line))
        add_instances(one);
      for (const std::uint32_t index : one.bodies) {
        const shape& form = *whole_.compiled->bodies[index].shape;
        for (const mapped_region& each : form.regions_of(form.views[form.main_view])) {
          if (each.kind == region_kind::expansion && !each.is_excluded && has_logic(form, each.expanded_view))
            put_use(details_[each.range.begin.line].uses, {whole_.compiled->bodies[index], &each});
        }
      }
    }
  }

  /// A macro that is one plain region, such as a constant, has nothing to show.
  static bool has_logic(const shape& form, std::uint32_t view) noexcept {
    const std::span<const mapped_region> regions = form.regions_of(form.views[view]);
    return regions.size() > 1 || (regions.size() == 1 && regions[0].kind == region_kind::expansion &&
                                  has_logic(form, regions[0].expanded_view));
  }

  static void put_button(byte_buffer& out, const line_details& each) {
    out.put("<button aria-expanded=false>");
    const auto put = [&](const figure& part, const char* label) {
      if (part.total != 0)
        put_all(out, {part.missed() != 0 ? "<b>" : "<span>", part.covered, "/", part.total, label,
                      part.missed() != 0 ? "</b>" : "</span>"});
    };
    put(each.arms, " branches");
    put(each.conditions, " MC/DC");
    put(each.runs, " instantiations");
    if (!each.uses.empty()) out.put(each.has_missed_macro ? "<b>macro</b>" : "<span>macro</span>");
    out.put("</button>");
  }

  void put_notices(byte_buffer& out) {
    if (!source_.has_source) {
      out.put("<p class=notice>The source could not be read, so only its counts are shown.</p>");
    } else if (source_.is_changed ||
               (!whole_.lines.empty() && whole_.lines.back().number > sources_[index_].lines.size())) {
      out.put("<p class=notice>The source has changed since it was compiled, so its counts may be misplaced.</p>");
    }
    std::size_t missed = 0;
    for (const function& each : whole_.functions) {
      if (each.count != 0 || !all_.shows_function(source_, each.range)) continue;
      ++missed;
      put_all(markup_, {"<li><a href=#", anchor_, each.range.begin.line, ">"});
      put_markup_text(markup_, readable_name(options_, each.name));
      markup_.put("</a>");
    }
    if (missed != 0) {
      put_all(out, {"<details class=unused><summary>", counted(missed, "function"), " never ran</summary><ul>",
                    markup_.text(), "</ul></details>"});
    }
    markup_.clear();
  }

  void put_count(byte_buffer& out, const line* counted) const {
    if (counted == nullptr) return out.put("<i></i>");
    const std::uint64_t count = all_.is_single_byte ? std::min<std::uint64_t>(counted->count, 1) : counted->count;
    if (count < 1000) return put_all(out, {"<i>", count, "</i>"});
    put_all(out, {"<i title=", count, ">", short_count(count), "</i>"});
  }

  void put_lines(byte_buffer& out) {
    // The browser lays out only the blocks in view.
    constexpr std::uint32_t block_size = 200;
    const source_text<>& text = sources_[index_];
    const auto last = static_cast<std::uint32_t>(
        std::max<std::size_t>(text.lines.size(), whole_.lines.empty() ? 0 : whole_.lines.back().number));
    line_walker walker(whole_.segments);
    auto next = whole_.lines.begin();
    for (std::uint32_t number = 1; number <= last; ++number) {
      if (number % block_size == 1)
        put_all(out, {number == 1 ? "" : "</div>",
                      "<div class=block style=\"--lines:", std::min(block_size, last - number + 1), "\">"});
      const line* const counted = next != whole_.lines.end() && next->number == number ? &*next++ : nullptr;
      const line_details* const more = details_.find(number);
      const bool has_mark = put_marked_line(markup_, text.line(number), walker.at(number));
      const bool is_partial =
          has_mark || (more != nullptr &&
                       (more->arms.missed() != 0 || more->conditions.missed() != 0 || more->has_missed_macro));
      const char* const state = counted == nullptr    ? (source_.excluded.contains(number) ? "excluded" : "")
                                : counted->count == 0 ? "miss"
                                : is_partial          ? "part"
                                                      : "hit";
      const char* const age = source_.added.contains(number) ? " new" : "";
      const char* const change = counted == nullptr         ? ""
                                 : gained_.contains(number) ? " gained"
                                 : lost_.contains(number)   ? " lost"
                                                            : "";
      put_all(out, {"<p id=", anchor_, number});
      if (*state != '\0' || *age != '\0') put_all(out, {" class=\"", state, age, change, "\""});
      put_all(out, {"><a href=#", anchor_, number, ">", number, "</a>"});
      put_count(out, counted);
      put_all(out, {"<code>", markup_.text(), "</code>"});
      markup_.clear();
      if (more != nullptr &&
          (more->arms.total + more->conditions.total + more->runs.total != 0 || !more->uses.empty()))
        put_button(out, *more);
      out.put("</p>\n");
    }
    if (last != 0) out.put("</div>");
  }

  const project<>& all_;
  std::uint32_t index_;
  const source_file& source_;
  const write_options& options_;
  source_cache<>& sources_;
  std::string anchor_;
  file whole_;
  view_counter<> counter_;
  line_set gained_, lost_;
  string_pool texts_, views_, seen_views_;  // Markup, JSON and keys.
  std::vector<std::uint32_t> view_of_key_;
  std::vector<std::uint64_t> keys_;  // Those of the views that are being looked up, the innermost last.
  table<std::uint32_t, line_details> details_;
  byte_buffer markup_;
};

}  // namespace profcore::inline v1::coverage::detail
