#pragma once

#include "profcore/coverage/results.hpp"
#include "profcore/detail/coverage/account_text.hpp"
#include "profcore/detail/coverage/source/gcov/loader.hpp"
#include "profcore/detail/coverage/source/given_files.hpp"
#include "profcore/detail/coverage/source/lcov/loader.hpp"
#include "profcore/detail/coverage/source/llvm/reach.hpp"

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

PROFCORE_DEFINITION std::string demangle_function(std::string_view name) { return detail::demangled(name); }

PROFCORE_DEFINITION std::vector<std::string_view> results::paths() const {
  std::vector<std::string_view> listed;
  for (const std::uint32_t index : project_->reported) listed.push_back(project_->files[index].path);
  return listed;
}

PROFCORE_DEFINITION std::string_view results::shown_path(std::string_view path) const {
  return project_->shown_path(path);
}

PROFCORE_DEFINITION coverage::file results::file(std::size_t index) const {
  return detail::build_file(*project_, project_->reported[index], {true, true, true, true});
}

PROFCORE_DEFINITION summary results::totals() const {
  return detail::sum_of(detail::summaries_of(*project_, project_->reported, detail::one_thread));
}

PROFCORE_DEFINITION std::vector<std::string_view> results::function_names() const {
  std::vector<std::string_view> names;
  for (std::uint32_t index = 0; index < project_->files.size(); ++index) {
    for (const detail::indexed_item& item : project_->files[index].items) {
      for (const function& each :
           read_item(*project_, item, {.records = true, .ignores_regions = true}).functions) {
        for (const instantiation& made : each.instantiations) names.push_back(made.name);
      }
    }
  }
  return names;
}

PROFCORE_DEFINITION const coverage::account& results::account() const noexcept { return project_->account; }

namespace detail {

/// What follows the work of any source, whether or not that failed.
template <class = void>
PROFCORE_DETAIL_COLD void close_account(project<>& all, const load_options& options) {
  stable_sort_by(all.account.sources,
                 [](const source_report& a, const source_report& b) { return a.path < b.path; });
  stable_sort_by(all.account.functions, [](const function_report& a, const function_report& b) {
    return std::tie(a.path, a.lines.first, a.name, a.fate) < std::tie(b.path, b.lines.first, b.name, b.fate);
  });
  if (options.report != nullptr) *options.report = all.account;
  // If no profile fits a binary, the error says so, and warnings would only repeat it.
  const auto is_told = [](const profile_report& each) {
    return !each.binaries.empty() || !each.cause.empty() || each.fate == profile_fate::used ||
           each.fate == profile_fate::never_written;
  };
  const std::vector<profile_report>& profiles = all.account.profiles;
  if (profiles.empty() || std::ranges::any_of(profiles, is_told))
    warn_of(all.account, all.keeps_mismatched, options.on_warning);
}

/// LLVM's source numbers its binaries from 0, so the other sources' part of the account follows its own.
template <class = void>
void append_account(project<>& all, account more) {
  const std::size_t first = all.account.binaries.size();
  for (binary_report& each : more.binaries) all.account.binaries.push_back(std::move(each));
  for (profile_report& each : more.profiles) {
    for (std::size_t& binary : each.binaries) binary += first;
    all.account.profiles.push_back(std::move(each));
  }
  for (source_report& each : more.sources) all.account.sources.push_back(std::move(each));
  for (function_report& each : more.functions) {
    const std::uint32_t file = all.files.find(each.path);
    if (file != no_index && all.files[file].is_wanted) all.account.functions.push_back(std::move(each));
  }
}

inline bool has_only_llvm(const inputs& from) noexcept {
  return from.notes.empty() && from.data.empty() && from.tracefiles.empty();
}

PROFCORE_DEFINITION result<results> load_results(const inputs& from, const load_options& options,
                                                 executor_ref threads) {
  owned<project<>> all =
      make_owned<project<>>(has_only_llvm(from) ? options.combine : combine_mode::united, options.limits);
  all->keeps_mismatched = options.keep_mismatched || !all->follows_llvm();
  account others;
  gcov::loader<> units(*all, from, options, others);
  result<void> outcome = units.load(threads);
  lcov::loader<> tracefiles(*all, from, options, others);
  if (outcome) outcome = tracefiles.load(threads);
  // The functions of several sources are joined by their names.
  load_options for_llvm = options;
  for_llvm.needs_names = options.needs_names || !has_only_llvm(from);
  if (outcome) outcome = llvm_loader<>(*all, from, for_llvm, threads).load();
  if (outcome) outcome = tracefiles.check_versions();
  if (outcome) units.finish();
  all->is_single_byte = all->is_single_byte && has_only_llvm(from);
  append_account(*all, std::move(others));
  append_account(*all, from.left_out);
  close_account(*all, options);
  PROFCORE_DETAIL_TRY(outcome);
  return results_access::make(std::move(all));
}

PROFCORE_DEFINITION result<void> scan_files(const results& all, record_sink_ref<file> take) {
  for (std::size_t i = 0; i < results_access::of(all).reported.size(); ++i) PROFCORE_DETAIL_TRY(take(all.file(i)));
  return {};
}

template <class = void>
result<std::vector<std::string>> reaching_in(project<>& all, gcov::loader<>& units, const inputs& from,
                                             std::span<const source_line> lines, const load_options& options,
                                             executor_ref threads) {
  PROFCORE_DETAIL_TRY(units.load(threads));
  const auto ask_units = [&](std::uint32_t file, const line_set& asked) { return units.ask(file, asked); };
  result<std::vector<std::string>> names = std::vector<std::string>();
  if (from.data.empty() || !from.profiles.empty() || !from.profiles_in_memory.empty()) {
    names = reach_finder<>(all, from, options, threads).find(lines, ask_units);
  } else {
    PROFCORE_DETAIL_TRY(file_chooser<>(all, from.sources, options).choose());
    PROFCORE_DETAIL_TRY(take_asked_lines(all, lines, ask_units));
  }
  const result<std::vector<std::string>> data = names ? units.data_reaching() : names;
  if (!data) return data.error();
  names->insert(names->end(), data->begin(), data->end());
  return names;
}

PROFCORE_DEFINITION result<std::vector<std::string>> find_reaching(const inputs& from,
                                                                   std::span<const source_line> lines,
                                                                   const load_options& options,
                                                                   executor_ref threads) {
  if (!from.tracefiles.empty()) return fail(errc::unsupported, {"tracefiles don't tell the tests apart"});
  project<> all(combine_mode::united, options.limits);
  account others;
  gcov::loader<> units(all, from, options, others);
  result<std::vector<std::string>> names = reaching_in(all, units, from, lines, options, threads);
  append_account(all, std::move(others));
  append_account(all, from.left_out);
  close_account(all, options);
  return names;
}

}  // namespace detail

PROFCORE_DEFINITION result<results> from_files(std::span<const file> files, const load_options& options) {
  using namespace detail;
  owned<project<>> all = make_owned<project<>>(combine_mode::united, options.limits);
  const result<void> outcome = load_given_files(*all, files, options);
  close_account(*all, options);
  PROFCORE_DETAIL_TRY(outcome);
  return results_access::make(std::move(all));
}

}  // namespace profcore::inline v1::coverage
