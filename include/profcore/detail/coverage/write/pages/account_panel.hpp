#pragma once

// The account, for the index of a report. Inputs that were used as they are have only a count, so that their names
// change no page.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "profcore/detail/coverage/account_text.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class account_panel {
 public:
  /// `put_path` writes a path for people, with a link to that line if it has a page.
  using path_writer = function_ref<void(byte_buffer& out, std::string_view path, std::uint32_t line)>;

  account_panel(byte_buffer& out, path_writer put_path) noexcept : out_(out), put_path_(put_path) {}

  /// `newer` are the sources that were saved after the build, and are not known to have changed.
  PROFCORE_DETAIL_COLD void write(const account& inputs, const std::vector<std::string_view>& newer) {
    for (const std::string& notice : notices_of(inputs)) {
      out_.put("<p class=remark>");
      put_markup_text(out_, notice);
      out_.put("</p>");
    }
    if (!newer.empty())
      put_all(out_, {"<p class=remark>Saved after the build: ", counted(newer.size(), "source"), ".</p>"});
    if (inputs.binaries.size() + inputs.profiles.size() + inputs.sources.size() + newer.size() == 0) return;
    const auto ran =
        static_cast<std::size_t>(std::ranges::count(inputs.binaries, binary_fate::ran, &binary_report::fate));
    const auto idle =
        static_cast<std::size_t>(std::ranges::count(inputs.binaries, binary_fate::never_ran, &binary_report::fate));
    const auto used =
        static_cast<std::size_t>(std::ranges::count(inputs.profiles, profile_fate::used, &profile_report::fate));
    byte_buffer lists;
    put_binaries(lists, inputs);
    put_profiles(lists, inputs);
    put_functions(lists, inputs);
    put_sources(lists, inputs, newer);
    put_all(out_, {lists.empty() ? "<p class=account>" : "<details class=account><summary>",
                   "Profiles used: ", used, " of ", inputs.profiles.size(), "."});
    if (ran + idle != 0) put_all(out_, {" Binaries and units that ran: ", ran, " of ", ran + idle, "."});
    put_all(out_, {lists.empty() ? "</p>" : "</summary>", lists.text(), lists.empty() ? "" : "</details>"});
  }

 private:
  struct entry {
    std::string_view path;
    std::uint32_t line = 0;
    std::string remark = {};
  };

  template <class Fate>
  struct heading {
    Fate fate;
    std::string_view text;
  };

  /// Writes the entries that have been gathered, if any.
  void put_list(byte_buffer& to, std::string_view title) {
    constexpr std::size_t most_listed = 200;
    if (entries_.empty()) return;
    stable_sort_by(entries_, [](const entry& a, const entry& b) {
      return std::tie(a.path, a.line, a.remark) < std::tie(b.path, b.line, b.remark);
    });
    to.put("<h2>");
    put_markup_text(to, title);
    put_all(to, {" <small>", entries_.size(), "</small></h2><ul>"});
    for (const entry& each : std::span(entries_).first(std::min(entries_.size(), most_listed))) {
      to.put("<li>");
      put_path_(to, each.path, each.line);
      if (!each.remark.empty()) to.put(" <small>"), put_markup_text(to, each.remark), to.put("</small>");
    }
    if (entries_.size() > most_listed) put_all(to, {"<li>and ", entries_.size() - most_listed, " more"});
    to.put("</ul>");
    entries_.clear();
  }

  void put_binaries(byte_buffer& to, const account& inputs) {
    constexpr heading<binary_fate> headings[] = {
        {binary_fate::never_ran, "Binaries and units that never ran, whose code counts as missed"},
        {binary_fate::not_found, "Libraries that ran and were not found"},
        {binary_fate::earlier_build, "Left out as from an earlier build"},
        {binary_fate::unused_build, "Builds left out since nothing of them ran"},
        {binary_fate::counts_lost, "Units without usable data"},
        {binary_fate::unreadable, "Binaries that could not be read"},
        {binary_fate::no_mapping, "Not built for coverage"}};
    // No program that GCC has instrumented has a mapping.
    const bool has_notes = std::ranges::any_of(
        inputs.binaries, [](const binary_report& each) { return each.path.ends_with(".gcno"); });
    for (const auto& [fate, text] : headings) {
      if (fate == binary_fate::no_mapping && has_notes) continue;
      for (const binary_report& each : inputs.binaries) {
        if (each.fate == fate) entries_.push_back({each.path.empty() ? each.build_id : each.path, 0, each.cause});
      }
      put_list(to, text);
    }
  }

  void put_profiles(byte_buffer& to, const account& inputs) {
    constexpr heading<profile_fate> headings[] = {
        {profile_fate::never_written, "Processes that ended without writing their counts"},
        {profile_fate::temporary_program, "Profiles of doctests and build scripts"},
        {profile_fate::empty, "Empty profiles"},
        {profile_fate::fits_no_binary, "Profiles that fit no binary"},
        {profile_fate::other_build, "Profiles of another build"},
        {profile_fate::mixed_builds, "Profiles that may be of several builds"},
        {profile_fate::stale, "Data files left out as stale"},
        {profile_fate::damaged, "Data files left out as damaged"},
        {profile_fate::no_notes, "Data files left out for lack of notes"}};
    for (const auto& [fate, text] : headings) {
      for (const profile_report& each : inputs.profiles) {
        if (each.fate == fate) entries_.push_back({each.path, 0, each.cause});
      }
      put_list(to, text);
    }
  }

  void put_functions(byte_buffer& to, const account& inputs) {
    for (const function_fate_text& text : function_fate_texts) {
      for (const function_report& each : inputs.functions) {
        if (&text_of(each.fate) != &text) continue;
        const std::string readable = demangled(each.name);
        entries_.push_back({each.path, each.lines.first, readable.empty() ? each.name : readable});
      }
      put_list(to, concat({"Functions ", text.what}));
    }
  }

  void put_sources(byte_buffer& to, const account& inputs, const std::vector<std::string_view>& newer) {
    constexpr heading<source_fate> headings[] = {
        {source_fate::missing, "Sources that could not be read"},
        {source_fate::not_built, "Sources that no binary holds"},
        {source_fate::earlier_build, "Sources that only binaries of an earlier build hold"},
        {source_fate::unmapped_code, "Sources with new code that no binary holds"},
        {source_fate::changed, "Sources that changed since the build"},
        {source_fate::outside_project, "Sources left out as outside the project"},
        {source_fate::fetched, "Sources left out as those of dependencies"},
        {source_fate::generated, "Sources left out as in a build tree"}};
    for (const auto& [fate, text] : headings) {
      for (const source_report& each : inputs.sources) {
        if (each.fate == fate) entries_.push_back({each.path, each.line});
      }
      put_list(to, text);
    }
    for (const std::string_view path : newer) entries_.push_back({path});
    put_list(to, "Sources that were saved after the build");
  }

  byte_buffer& out_;
  path_writer put_path_;
  std::vector<entry> entries_;
};

}  // namespace profcore::inline v1::coverage::detail
