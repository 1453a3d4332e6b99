#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/coverage/checks.hpp"
#include "profcore/detail/coverage/pipeline.hpp"
#include "profcore/detail/coverage/select/patch_series.hpp"
#include "profcore/detail/coverage/warning_list.hpp"

namespace profcore::inline v1::coverage::detail {

/// The path that a file had before the patch renamed it.
template <class = void>
std::string earlier_path(const source_file& file) {
  const bool is_renamed =
      file.change && !file.change->old_path.empty() && ends_in_path(file.path, file.change->path);
  if (!is_renamed) return std::string(file.path);
  return concat({file.path.substr(0, file.path.size() - file.change->path.size()), file.change->old_path});
}

template <class = void>
file_change compare_file(const source_file& source, const std::vector<line>& now, const std::vector<line>& before) {
  const auto find_changes = [&](bool runs_now, std::uint64_t& total) {
    return stretches_of(now, [&](std::size_t i) {
      const std::uint32_t number =
          source.change ? follow_line(now[i].number, source.change->added, source.change->removed) : now[i].number;
      const auto old = std::ranges::lower_bound(before, number, {}, &line::number);
      const bool differs = old != before.end() && old->number == number && (now[i].count != 0) == runs_now &&
                           (old->count != 0) != runs_now;
      total += differs ? 1 : 0;
      return differs;
    });
  };
  file_change change{std::string(source.path), figure_of(before), figure_of(now)};
  change.gained = find_changes(true, change.gained_lines);
  change.lost = find_changes(false, change.lost_lines);
  return change;
}

template <class = void>
PROFCORE_DETAIL_COLD result<comparison> compare_lines(const project<>& all, const baseline& before,
                                                      const warning_handler& on_warning) {
  comparison totals;
  warning_list<> moved;
  std::vector<bool> is_met(before.files.size());
  const auto find = [&](std::string_view path) {
    const auto found = std::ranges::lower_bound(before.files, path, {}, &baseline_file::path);
    return found != before.files.end() && found->path == path ? &*found : nullptr;
  };
  const auto add = [&](file_change change) {
    totals.before += change.before;
    totals.after += change.after;
    totals.gained += change.gained_lines;
    totals.lost += change.lost_lines;
    if (change.before != change.after || !change.gained.empty() || !change.lost.empty())
      totals.files.push_back(std::move(change));
  };
  const std::vector<line> none;
  for (const std::uint32_t index : all.selected) {
    const baseline_file* old = find(earlier_path(all.files[index]));
    if (old == nullptr) old = find(all.files[index].path);
    if (old != nullptr) is_met[static_cast<std::size_t>(old - before.files.data())] = true;
    const file now = build_file(all, index, {.lines = true, .ignores_patch = true});
    file_change change = compare_file(all.files[index], now.lines, old != nullptr ? old->lines : none);
    if (!all.files[index].change && change.gained_lines + change.lost_lines != 0 &&
        !std::ranges::equal(now.lines, old->lines, {}, &line::number, &line::number)) {
      moved.add(change.path);
      change = {change.path, change.before, change.after};
    }
    add(std::move(change));
  }
  if (!before.files.empty() && std::ranges::find(is_met, true) == is_met.end()) {
    return fail(errc::incompatible,
                {"the baseline has none of these files: it has ", before.files.front().path, ", and they are like ",
                 all.files[all.selected.front()].path, "; ", remedy::coverage_prefix_map, " changes the latter"});
  }
  moved.report(on_warning, errc::assumption, "file", "with code on other lines than in the baseline",
               {"their gained and lost lines are listed only if ", remedy::coverage_patch, " has the change"});
  // Under a filter, a file that is missing may just not have been asked for.
  source_scope<> scope = all.scope;
  for (std::size_t i = 0; i < is_met.size() && !all.is_filtered; ++i) {
    const std::string_view path = before.files[i].path;
    if (!is_met[i] && scope.is_chosen(std::span(&path, 1), path) && !scope.left_out_as(path))
      add({before.files[i].path, figure_of(before.files[i].lines)});
  }
  stable_sort_by(totals.files, [](const file_change& a, const file_change& b) { return a.path < b.path; });
  return totals;
}

}  // namespace profcore::inline v1::coverage::detail
