#pragma once

// The source of files that a user has built.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "profcore/detail/coverage/combine/files.hpp"
#include "profcore/detail/coverage/select/file_choice.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class given_files {
 public:
  /// Copies one into the index.
  result<void> add(project<>& all, const file& given, const load_options& options) {
    if (given.path.empty()) return fail(errc::invalid_argument, {"a file has no path"});
    file& copy = files_.emplace_back();
    add_file(copy, given);
    copy.segments = given.segments;
    stable_sort_by(copy.segments, [](const segment& a, const segment& b) { return a.start < b.start; });
    PROFCORE_DETAIL_TRY(in_file(check_records(copy), given.path));
    sum_repeated_lines(copy.lines);
    const std::uint32_t index = all.files.add(given.path, options, combine_mode::united);
    const auto keep_path = [&](std::string_view& path) {
      path = all.files[path.empty() ? index : all.files.add(path, options, combine_mode::united)].path;
    };
    for (region& each : copy.regions) keep_path(each.path);
    for (branch& each : copy.branches) keep_path(each.path);
    for (decision& each : copy.decisions) {
      keep_path(each.path);
      for (condition& operand : each.conditions) keep_path(operand.path);
    }
    for (function& each : copy.functions) {
      each.range.end = std::max(each.range.begin, each.range.end);
      if (each.instantiations.empty()) each.instantiations.push_back({each.name, each.count});
      each.name = names_.copy(each.name);
      for (instantiation& made : each.instantiations) made.name = names_.copy(made.name);
    }
    source_file& source = all.files[index];
    source.is_mapped = true;
    source.weight += copy.functions.size() + 1;
    source.items.push_back(
        {static_cast<std::uint32_t>(all.readers.size()), static_cast<std::uint32_t>(files_.size() - 1)});
    if (!copy.lines.empty())
      source.extents.push_back({{copy.lines.back().number, 0}, {copy.lines.back().number, 0}});
    all.measures_regions |= !copy.regions.empty();
    all.measures_branches |= !copy.branches.empty();
    all.measures_decisions |= !copy.decisions.empty();
    return {};
  }

  const file& operator[](std::uint32_t item) const noexcept { return files_[item]; }

 private:
  static result<void> check_records(const file& whole) {
    std::uint32_t least = 1, most = 0;
    const auto see = [&](std::uint32_t number) { least = std::min(least, number), most = std::max(most, number); };
    for (const line& each : whole.lines) see(each.number);
    for (const segment& each : whole.segments) see(each.start.line);
    for (const region& each : whole.regions) see(each.line);
    for (const branch& each : whole.branches) see(each.line);
    for (const function& each : whole.functions) see(each.range.begin.line), see(std::max(each.range.end.line, 1U));
    for (const decision& each : whole.decisions) {
      see(each.line);
      const auto fits = [&](const test_vector& way) { return way.values.size() == each.conditions.size(); };
      if (!std::ranges::all_of(each.vectors, fits))
        return fail(errc::invalid_argument, at_line(each.line),
                    {"a test vector must have a value for each condition"});
    }
    if (least == 0) return fail(errc::invalid_argument, {"a record has line 0, and lines count from 1"});
    if (most > largest_line)
      return fail(errc::limit_exceeded, {"line ", most, " is past the limit of ", largest_line});
    return {};
  }

  std::vector<file> files_;
  arena names_;
};

template <class = void>
result<void> load_given_files(project<>& all, std::span<const file> files, const load_options& options) {
  const auto given = std::make_shared<given_files<>>();
  for (const file& each : files) PROFCORE_DETAIL_TRY(given->add(all, each, options));
  all.readers.emplace_back(
      [given](std::uint32_t item, const file_parts&, compiled_code&) { return (*given)[item]; });
  const std::vector<std::string> any_source;
  return file_chooser<>(all, any_source, options).choose();
}

}  // namespace profcore::inline v1::coverage::detail
