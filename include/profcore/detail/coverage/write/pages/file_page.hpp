#pragma once

// One source file in HTML. Its lines are markup, so that they can be read, searched and linked without a script.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/account_text.hpp"
#include "profcore/detail/coverage/write/pages/line_details.hpp"
#include "profcore/detail/coverage/write/source_writer.hpp"

namespace profcore::inline v1::coverage::detail {

/// Which syntax tools/pages/coverage-syntax.js colours, if any.
constexpr const char* syntax_of(std::string_view path) noexcept {
  if (has_extension(path, {".rs"})) return "rust";
  if (has_extension(path, {".swift", ".go", ".java", ".kt", ".cs", ".js", ".ts", ".dart"})) return "braces";
  const bool is_c = is_translation_unit(path) || is_header(path) || has_extension(path, {".inc", ".def", ".y"}) ||
                    base_name(path).find('.') == std::string_view::npos;
  return is_c ? "c" : "";
}

template <class = void>
class file_page {
 public:
  /// `anchor` precedes the number in the id of a line.
  file_page(const project<>& all, std::uint32_t index, const write_options& options, source_cache<>& sources,
            const edit_judge<>& edits, std::string anchor)
      : all_(all),
        index_(index),
        source_(all.files[index]),
        options_(options),
        sources_(sources),
        edits_(edits),
        anchor_(std::move(anchor)),
        whole_(build_file(all, index,
                          {.summary = !all.has_patch,
                           .lines = true,
                           .segments = true,
                           .records = true,
                           .instance_counts = true,
                           .ignores_patch = true})),
        edit_(edits.sign_of(index, whole_, sources[index])) {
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
  edit_sign edit() const noexcept { return edit_; }
  /// Records of a source that has shrunk or is missing can name later ones.
  std::uint32_t last_line() const {
    return static_cast<std::uint32_t>(std::max<std::size_t>(sources_[index_].lines.size(),
                                                            whole_.lines.empty() ? 0 : whole_.lines.back().number));
  }

  void write(byte_buffer& out) {
    details_builder<> details(all_, index_, whole_, options_, sources_, edits_);
    put_doubts(out);
    put_unused(out);
    put_edit(out);
    put_all(out, {"<div class=source data-anchor=\"", anchor_, "\" data-syntax=\"", syntax_of(source_.path),
                  "\" style=\"tab-size:", options_.tab_size, "\">"});
    put_lines(out, details.by_line);
    put_all(out, {"</div><script type=text/plain>", details.packed(), "</script>\n"});
  }

 private:
  /// The account's entries for this file.
  PROFCORE_DETAIL_COLD void put_doubts(byte_buffer& out) const {
    if (!source_.has_source)
      out.put("<p class=notice>The source could not be read, so only its counts are shown.</p>");
    const auto functions =
        std::ranges::equal_range(all_.account.functions, source_.path, {},
                                 [](const function_report& each) { return std::string_view(each.path); });
    for (const function_fate_text& text : function_fate_texts) {
      byte_buffer items;
      std::size_t count = 0;
      for (const function_report& each : functions) {
        if (&text_of(each.fate) == &text) ++count, put_function(items, each.name, each.lines.first);
      }
      if (count != 0) put_list(out, concat({counted(count, "function"), " ", text.what}), text.advice, items);
    }
  }

  void put_unused(byte_buffer& out) const {
    byte_buffer items;
    std::size_t count = 0;
    for (const function& each : whole_.functions) {
      if (each.count == 0 && all_.shows_function(source_, each.range))
        ++count, put_function(items, each.name, each.range.begin.line);
    }
    if (count != 0) put_list(out, concat({counted(count, "function"), " never ran"}), {}, items);
  }

  void put_function(byte_buffer& out, std::string_view name, std::uint32_t line) const {
    out.put("<li><a");
    if (line != 0 && line <= last_line()) put_all(out, {" href=#", anchor_, line});
    out.put(">");
    put_markup_text(out, name.empty() ? concat({"line ", line}) : readable_name(options_, name));
    out.put("</a>");
  }

  static void put_list(byte_buffer& out, std::string_view title, std::string_view cause, const byte_buffer& items) {
    put_all(out, {"<details class=functions><summary>", title, "</summary>", cause.empty() ? "" : "<p>Why: ", cause,
                  cause.empty() ? "" : ".", "<ul>", items.text(), "</ul></details>"});
  }

  /// The style sheet hides the counts that follow, unless the box is ticked.
  void put_edit(byte_buffer& out) const {
    if (edit_ == edit_sign::none) return;
    const bool is_sure = edit_ == edit_sign::changed;
    put_all(
        out,
        {"<p class=\"edited", is_sure ? "" : " perhaps", "\" role=note><b>",
         is_sure ? "This source has changed since the build.</b> Its counts belong to another text, so build and "
                   "test again."
                 : "This source was saved after the build.</b> If its text changed, the counts may be misplaced.",
         " <label><input type=checkbox autocomplete=off", is_sure ? "" : " checked", "> Show the counts",
         is_sure ? " anyway" : "", "</label></p>"});
  }

  void put_count(byte_buffer& out, const line* counted) const {
    if (counted == nullptr) return out.put("<i></i>");
    const std::uint64_t count = all_.is_single_byte ? std::min<std::uint64_t>(counted->count, 1) : counted->count;
    if (count < 1000) return put_all(out, {"<i>", count, "</i>"});
    put_all(out, {"<i title=", count, ">", short_count(count), "</i>"});
  }

  /// What a line has, and in bold what it lacks. Returns whether it lacks anything in the sum of all
  /// instantiations.
  static bool put_reasons(byte_buffer& out, const line_details& each) {
    const auto put = [&](const figure& part, const char* one, const char* several, const char* lack) {
      if (part.missed() != 0) {
        put_all(out, {"<b>", part.missed(), " of ", part.total, part.total == 1 ? one : several, lack, "</b> "});
      } else if (part.total != 0) {
        put_all(out, {"<span>", part.total, part.total == 1 ? one : several, "</span> "});
      }
    };
    if (each.arms.missed() == 1 && !each.missed_arm.empty()) {
      put_all(out, {"<b>", each.missed_arm, "</b> "});
    } else {
      put(each.arms, " branch", " branches", " missed");
    }
    put(each.conditions, " MC/DC condition", " MC/DC conditions", " missed");
    if (each.has_missed_macro) out.put("<b>code in a macro never ran</b> ");
    if (!each.has_missed_macro && !each.uses.empty()) out.put("<span>macro</span> ");
    put(each.runs, " instantiation", " instantiations", " never ran");
    if (each.copies != 0) put_all(out, {"<span>", each.copies, " copies</span> "});
    if (!each.gaps.empty()) {
      put_all(out, {std::ranges::all_of(each.gaps, &instance_gap::is_whole_line) ? "<b>" : "<b>partly ",
                    "missed by ", each.gaps.size(), " of ", each.instances_run, " instantiations</b>"});
    }
    return each.arms.missed() != 0 || each.conditions.missed() != 0 || each.has_missed_macro;
  }

  /// Leaves in `reasons_` what stands after the line's text, and returns its class.
  const char* judge_line(const line& counted, bool has_mark, line_details* more) {
    bool is_explained = false, lacks_instance = false;
    if (more != nullptr) {
      // What all instantiations missed is not theirs to explain.
      std::erase_if(more->gaps, [&](const instance_gap& gap) {
        return counted.count == 0 || (has_mark && !gap.is_whole_line);
      });
      is_explained = put_reasons(reasons_, *more);
      lacks_instance = !more->gaps.empty() || more->runs.missed() != 0;
    }
    if (counted.count == 0) return "miss";
    if (has_mark && !is_explained) reasons_.put(" <b>the marked code never ran</b>");
    return has_mark || is_explained ? "part" : lacks_instance ? "some" : "hit";
  }

  void put_line(byte_buffer& out, std::uint32_t number, const line* counted, const line_segments& segments,
                line_details* more) {
    const bool has_mark = put_marked_line(markup_, sources_[index_].line(number), segments) != marked::nothing;
    if (counted == nullptr && more != nullptr) put_reasons(reasons_, *more);
    const char* const state = counted != nullptr                  ? judge_line(*counted, has_mark, more)
                              : source_.excluded.contains(number) ? "excluded"
                                                                  : "";
    const char* const age = source_.added.contains(number) ? " new" : "";
    const char* const change = counted == nullptr         ? ""
                               : gained_.contains(number) ? " gained"
                               : lost_.contains(number)   ? " lost"
                                                          : "";
    put_all(out, {"<div id=", anchor_, number});
    if (*state != '\0' || *age != '\0') put_all(out, {" class=\"", state, age, change, "\""});
    put_all(out, {"><a href=#", anchor_, number, ">", number, "</a>"});
    put_count(out, counted);
    // Without the break, an empty line would be missing from a copy.
    put_all(out, {"<code>", markup_.empty() && reasons_.empty() ? "<br>" : markup_.text(), "</code>"});
    if (!reasons_.empty()) {
      const bool can_unfold = more != nullptr && more->can_unfold();
      put_all(out, {can_unfold ? "<button aria-expanded=false>" : "<small>", trim(reasons_.text()),
                    can_unfold ? "</button>" : "</small>"});
    }
    out.put("</div>\n");
    markup_.clear(), reasons_.clear();
  }

  void put_lines(byte_buffer& out, table<std::uint32_t, line_details>& details) {
    // The browser lays out only the blocks in view.
    constexpr std::uint32_t block_size = 200;
    const std::uint32_t last = last_line();
    line_walker walker(whole_.segments);
    auto next = whole_.lines.begin();
    for (std::uint32_t number = 1; number <= last; ++number) {
      if (number % block_size == 1)
        put_all(out, {number == 1 ? "" : "</div>",
                      "<div class=block style=\"--lines:", std::min(block_size, last - number + 1), "\">"});
      const line* const counted = next != whole_.lines.end() && next->number == number ? &*next++ : nullptr;
      put_line(out, number, counted, walker.at(number), details.find(number));
    }
    if (last != 0) out.put("</div>");
  }

  const project<>& all_;
  std::uint32_t index_;
  const source_file& source_;
  const write_options& options_;
  source_cache<>& sources_;
  const edit_judge<>& edits_;
  std::string anchor_;
  file whole_;
  edit_sign edit_;
  line_set gained_, lost_;
  byte_buffer markup_, reasons_;
};

}  // namespace profcore::inline v1::coverage::detail
