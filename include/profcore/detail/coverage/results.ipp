#pragma once

#include "profcore/coverage/results.hpp"
#include "profcore/detail/coverage/file_builder.hpp"
#include "profcore/detail/coverage/loader.hpp"
#include "profcore/detail/coverage/reach.hpp"

namespace profcore::inline v1::coverage {

PROFCORE_DEFINITION std::vector<line_range> missed_lines(const file& source) {
  const auto missed_in = [](std::span<const line> lines) {
    return detail::stretches_of(lines, [&](std::size_t i) { return lines[i].count == 0; });
  };
  if (source.patched.empty()) return missed_in(source.lines);
  std::vector<line_range> missed;
  auto next = source.lines.begin();
  for (const line_range& added : source.patched) {
    const auto end =
        std::find_if(next, source.lines.end(), [&](const line& each) { return each.number > added.last; });
    for (const line_range& each : missed_in({std::exchange(next, end), end})) missed.push_back(each);
  }
  return missed;
}

PROFCORE_DEFINITION std::vector<std::string_view> results::paths() const {
  std::vector<std::string_view> listed;
  for (const std::uint32_t index : model_->reported) listed.push_back(model_->files[index].path);
  return listed;
}

PROFCORE_DEFINITION coverage::file results::file(std::size_t index) const {
  return detail::build_file(*model_, model_->reported[index], {true, true, true, true});
}

PROFCORE_DEFINITION summary results::totals() const {
  summary total;
  for (const std::uint32_t index : model_->reported)
    total += detail::build_file(*model_, index, {.summary = true}).summary;
  return total;
}

PROFCORE_DEFINITION std::vector<std::string_view> results::function_names() const {
  std::vector<std::string_view> names;
  for (const detail::instance& each : model_->instances) names.push_back(each.name);
  return names;
}

namespace detail {

PROFCORE_DEFINITION result<results> load_results(const inputs& from, const load_options& options,
                                                 executor_ref threads) {
  owned<model<>> all = make_owned<model<>>();
  loader<> building(*all, options);
  PROFCORE_DETAIL_TRY(building.read_binaries(from.binaries));
  PROFCORE_DETAIL_TRY(building.read_counts(from.profiles, threads));
  PROFCORE_DETAIL_TRY(building.finish(from.sources));
  return results_access::make(std::move(all));
}

PROFCORE_DEFINITION result<void> scan_files(const results& all, record_sink_ref<file> take) {
  for (std::size_t i = 0; i < results_access::of(all).reported.size(); ++i) PROFCORE_DETAIL_TRY(take(all.file(i)));
  return {};
}

PROFCORE_DEFINITION result<std::vector<std::string>> find_reaching(const inputs& from,
                                                                   std::span<const source_line> lines,
                                                                   const load_options& options,
                                                                   executor_ref threads) {
  if (from.profiles.empty()) return fail(errc::invalid_argument, {"no profile was given"});
  load_options united = options;
  united.combine = combine_mode::united;
  model<> all;
  loader<> building(all, united);
  PROFCORE_DETAIL_TRY(building.read_binaries(from.binaries));
  PROFCORE_DETAIL_TRY(building.finish(from.sources, false));
  const result<deciding_counts> deciding = find_deciding_counts(all, lines);
  if (!deciding) return deciding.error();
  return test_profiles(all, building.found, *deciding, from.profiles, united, threads);
}

}  // namespace detail
}  // namespace profcore::inline v1::coverage
