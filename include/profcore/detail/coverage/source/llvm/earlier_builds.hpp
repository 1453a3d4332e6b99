#pragma once

// Telling by content which binaries an earlier build left behind.

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source/llvm/source_versions.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// Sets the fate of each binary. One is of an earlier build if nothing shows that it ran, and a function that no
/// binary that ran holds contradicts the source, or such a binary's function of the same name.
template <class = void>
class binary_judge {
 public:
  binary_judge(project<>& all, const catalog<>& found, const source_versions<>* versions)
      : all_(all), found_(found), versions_(versions), is_current_(found.candidates.size()) {}

  void judge() {
    for (const mapped_binary& binary : found_.binaries) {
      if (binary.has_run) vouch_for(binary);
    }
    std::vector<std::uint32_t> suspects;
    for (std::uint32_t i = 0; i < found_.binaries.size(); ++i) {
      const mapped_binary& binary = found_.binaries[i];
      const bool has_run = binary.has_run || holds(binary, [&](std::uint32_t each) { return shows_a_run(each); });
      const auto has_counters = [&](std::uint32_t each) {
        return found_.candidates[each].has_counters() && !(binary.is_linked && is_current_[each]);
      };
      if (has_run || binary.may_have_run || holds(binary, has_counters))
        all_.account.binaries[i].fate = binary_fate::ran;
      if (!has_run) suspects.push_back(i);
    }
    if (all_.follows_llvm() || found_.binaries.size() == 1) return;
    for (const std::uint32_t i : suspects) {
      const std::uint32_t file = versions_ != nullptr ? versions_->superseded_source(i) : no_index;
      if (file == no_index) continue;
      all_.account.binaries[i].fate = binary_fate::earlier_build;
      all_.account.binaries[i].cause = concat({"it was compiled from another text of ", all_.files[file].path});
    }
    find_contradictions(suspects);
    std::erase_if(suspects, [&](std::uint32_t i) {
      return !holds(found_.binaries[i], [&](std::uint32_t each) { return causes_.contains(each); });
    });
    // If all contradict the source, it is the source that has moved on.
    if (suspects.size() == found_.binaries.size()) return;
    for (const std::uint32_t i : suspects) {
      const std::vector<std::uint32_t>& held = found_.binaries[i].candidates;
      all_.account.binaries[i].fate = binary_fate::earlier_build;
      all_.account.binaries[i].cause =
          cause_of(*std::ranges::find_if(held, [&](std::uint32_t each) { return causes_.contains(each); }));
    }
  }

 private:
  enum class contradiction : std::uint8_t { text, deleted_source, other_binary };

  static bool holds(const mapped_binary& binary, function_ref<bool(std::uint32_t)> test) {
    return std::ranges::any_of(binary.candidates, test);
  }

  void vouch_for(const mapped_binary& binary) {
    for (const std::uint32_t each : binary.candidates) is_current_[each] = true;
  }

  /// Whether it has counts that can be from no other binary.
  bool shows_a_run(std::uint32_t index) const noexcept {
    const candidate& each = found_.candidates[index];
    return each.has_counters() && !each.is_in_several && !each.seen.is_ambiguous && !each.seen.stands_in;
  }

  const stored_mapping& mapping_of(std::uint32_t index) const noexcept {
    return found_.mappings[found_.candidates[index].mapping];
  }

  void find_contradictions(const std::vector<std::uint32_t>& suspects) {
    std::map<std::uint32_t, std::vector<std::uint32_t>> by_file;
    std::vector<bool> is_listed = is_current_;
    for (const std::uint32_t binary : suspects) {
      for (const std::uint32_t each : found_.binaries[binary].candidates) {
        if (!is_listed[each]) by_file[mapping_of(each).main_file].push_back(each);
        is_listed[each] = true;
      }
    }
    for (const auto& [file, candidates] : by_file) {
      const source_file& source = all_.files[file];
      const source_text<> text(source, all_.bounds);
      const bool is_deleted = !source.has_source && !has_current_code(file) && has_neighbour(source);
      for (const std::uint32_t each : candidates) {
        if (is_deleted) causes_[each] = contradiction::deleted_source;
        if (text.content && !fits_text(text, mapping_of(each).range)) causes_[each] = contradiction::text;
        if (has_moved(each, text)) causes_.try_emplace(each, contradiction::other_binary);
      }
    }
  }

  bool has_current_code(std::uint32_t file) {
    if (has_current_code_.empty()) {
      has_current_code_.resize(all_.files.size());
      for (std::uint32_t each = 0; each < is_current_.size(); ++each) {
        if (is_current_[each]) has_current_code_[mapping_of(each).main_file] = true;
      }
    }
    return has_current_code_[file];
  }

  /// A source that can't be read was deleted, and is not just elsewhere, if another of its directory is there.
  bool has_neighbour(const source_file& source) {
    const auto directory_of = [](std::string_view path) {
      return path.substr(0, path.size() - base_name(path).size());
    };
    for (; listed_files_ < all_.files.size(); ++listed_files_) {
      if (all_.files[listed_files_].has_source)
        directories_.insert(directory_of(all_.files[listed_files_].local_path));
    }
    return directories_.find(directory_of(source.local_path)) != nullptr;
  }

  static bool has_directive_between(const source_text<>& text, std::uint32_t one, std::uint32_t other) {
    for (std::uint32_t line = std::min(one, other); line < std::max(one, other) && line <= text.lines.size();
         ++line) {
      if (is_directive(text.line(line))) return true;
    }
    return false;
  }

  /// `#if` can give a name two bodies in one file. If those overlap, a directive lies between their ends.
  bool has_moved(std::uint32_t index, const source_text<>& text) const {
    const candidate& each = found_.candidates[index];
    const stored_mapping& ours = mapping_of(index);
    for (std::uint32_t at = found_.names[each.name].first; at != no_index; at = found_.candidates[at].next) {
      const stored_mapping& theirs = mapping_of(at);
      if (!is_current_[at] || theirs.main_file != ours.main_file || theirs.range.end.line == ours.range.end.line ||
          ours.is_all_zero || theirs.is_all_zero)
        continue;
      const bool overlaps = ours.range.begin < theirs.range.end && theirs.range.begin < ours.range.end;
      const bool is_alike =
          found_.candidates[at].hash == each.hash &&
          ours.range.end.line - ours.range.begin.line == theirs.range.end.line - theirs.range.begin.line;
      if (overlaps ? !has_directive_between(text, ours.range.end.line, theirs.range.end.line)
                   : is_alike && !text.content)
        return true;
    }
    return false;
  }

  std::string cause_of(std::uint32_t index) const {
    const stored_mapping& mapping = mapping_of(index);
    const std::string_view path = all_.files[mapping.main_file].path;
    const contradiction kind = causes_.at(index);
    if (kind == contradiction::deleted_source) return concat({"its source ", path, " is gone"});
    return concat(
        {"its function at ", path, ":", mapping.range.begin.line,
         kind == contradiction::text ? " does not fit the source" : " lies elsewhere in a binary that ran"});
  }

  project<>& all_;
  const catalog<>& found_;
  const source_versions<>* versions_;
  std::vector<bool> is_current_, has_current_code_;
  std::map<std::uint32_t, contradiction> causes_;
  table<std::string_view, bool> directories_;
  std::uint32_t listed_files_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail
