#pragma once

// Whether a source's counts can be laid beside the text that it has now. This looks harder than loading does, and
// heeds weaker signs, since here a false alarm fails no threshold.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profcore/detail/coverage/project.hpp"
#include "profcore/detail/coverage/select/source_outline.hpp"
#include "profcore/detail/io/files/file_times.hpp"

namespace profcore::inline v1::coverage::detail {

enum class edit_sign : std::uint8_t {
  none,
  newer,  // Only its time says so, as it would after a `touch`.
  changed,
};

/// Whether records that have only lines lie where a C, C++ or Rust source has no code.
template <class = void>
bool lies_beside_code(const source_file& source, const file& whole, const source_text<>& text) {
  const bool is_rust = has_extension(source.path, {".rs"});
  if (!is_rust && !is_translation_unit(source.path) && !is_header(source.path)) return false;
  std::optional<source_outline<>> outline;
  const auto outline_of = [&]() -> const source_outline<>& { return outline ? *outline : outline.emplace(text); };
  const auto has_no_code = [&](std::uint32_t number) {
    const std::string_view line = trim_left(text.line(number));
    if (is_rust || line.empty()) return line.empty() || line.starts_with("// ");
    return (line.front() == '/' || line.front() == '*') && !outline_of().code.contains(number);
  };
  const auto follows_function = [&](std::uint32_t number) {
    if (is_rust || text.line(number - 1) != "}") return false;
    const std::vector<line_range>& bodies = outline_of().bodies;
    const auto body = std::ranges::lower_bound(bodies, number - 1, {}, &line_range::last);
    return body != bodies.end() && body->last == number - 1 && !outline_of().conditional.meets(*body);
  };
  // Other tools than GCC may count the empty lines within a function, but none those between two.
  const bool counts_only_code = source.has_gcc_notes && source.items.size() == 1;
  const auto is_stray = [&](const line& each) {
    return each.number <= text.lines.size() && (counts_only_code || follows_function(each.number)) &&
           has_no_code(each.number);
  };
  return std::ranges::any_of(whole.lines, is_stray) ||
         std::ranges::any_of(whole.functions,
                             [&](const function& each) { return has_no_code(each.range.begin.line); });
}

/// Whether a mapping's functions, conditions and macros still start and end at tokens.
template <class = void>
bool fits_mapping(const file& whole, const source_text<>& text) {
  const auto fits_branch = [&](const branch& each) {
    return each.path != whole.path || each.range.begin == each.range.end || fits_text(text, each.range);
  };
  const auto fits_macro = [&](const segment& each) {
    return !each.has_count || !each.is_entry || each.is_gap || each.start.line > text.lines.size() ||
           !trim(text.line(each.start.line)).empty();
  };
  // A file that is included in a function's body ends on the line after its last.
  if (!whole.lines.empty() && whole.lines.back().number > text.lines.size() + 1) return false;
  return std::ranges::all_of(whole.functions, [&](const function& each) { return fits_text(text, each.range); }) &&
         std::ranges::all_of(whole.branches, fits_branch) &&
         (!whole.functions.empty() || std::ranges::all_of(whole.segments, fits_macro));
}

template <class = void>
class edit_judge {
 public:
  PROFCORE_DETAIL_COLD explicit edit_judge(const project<>& all)
      : all_(all), builds_(all.files.size()), signs_(all.files.size()) {
    if (all.describe_builds) all.describe_builds(builds_);
    for (const std::uint32_t i : saved_since_build()) {
      if (builds_[i].version != source_version::current || all.files[i].recorded_at) signs_[i] = edit_sign::newer;
    }
    for (std::uint32_t i = 0; i < signs_.size(); ++i) {
      if (all.files[i].is_changed || builds_[i].version == source_version::outdated) signs_[i] = edit_sign::changed;
    }
  }

  /// By checksums and times, and what loading has found.
  edit_sign sign_of(std::uint32_t index) const noexcept { return signs_[index]; }

  /// Also by how all of the file's records fit its text.
  edit_sign sign_of(std::uint32_t index, const file& whole, const source_text<>& text) const {
    if (!text.content) return edit_sign::none;
    if (whole.compiled && builds_[index].version == source_version::current) return signs_[index];
    const bool fits =
        whole.compiled ? fits_mapping(whole, text) : !lies_beside_code(all_.files[index], whole, text);
    return fits ? signs_[index] : edit_sign::changed;
  }

 private:
  /// A checkout makes sources newer than what was built elsewhere, too. It shows in that their directories are as
  /// new, or in that it has left no source among them older.
  PROFCORE_DETAIL_COLD std::vector<std::uint32_t> saved_since_build() const {
    const std::string here = current_directory();
    std::vector<std::uint32_t> newer;
    std::vector<std::string> older;
    std::string common;  // The directory of all that are newer.
    for (std::uint32_t i = 0; i < builds_.size(); ++i) {
      const source_file& source = all_.files[i];
      const file_time built = earlier_known(builds_[i].time, source.recorded_at);
      if (!source.has_source || !built) continue;
      std::string place = joined(here, source.local_path);
      if (written_at(place) <= built) {
        older.push_back(std::move(place));
      } else if (first_written_at(joined(place, "..")) <= built) {
        if (newer.empty()) common = place;
        common.erase(std::ranges::mismatch(common, place).in1, common.end());
        common.erase(common.find_last_of("/\\") + 1);
        newer.push_back(i);
      }
    }
    const auto lies_among_them = [&](const std::string& place) { return place.starts_with(common); };
    if (newer.size() > 1 && std::ranges::none_of(older, lies_among_them)) newer.clear();
    return newer;
  }

  const project<>& all_;
  std::vector<source_build> builds_;
  std::vector<edit_sign> signs_;
};

}  // namespace profcore::inline v1::coverage::detail
