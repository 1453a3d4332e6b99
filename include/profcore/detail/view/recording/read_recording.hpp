#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/view/recording/data_reader.hpp"
#include "profcore/detail/view/recording/event_choice.hpp"
#include "profcore/detail/view/recording/script_reader.hpp"
#include "profcore/detail/view/recording/unnamed_sites.hpp"
#include "profcore/detail/view/recording/view_maker.hpp"

// A recording is counted first, as stacks of sites. Then each binary is asked about its distinct sites.

namespace profcore::inline v1::view::detail {

template <class = void>
result<void> tally_recording(input& in, trace::detail::data_extras extras, const options& chosen,
                             stack_tally<>& tally, function_ref<void(const code_source&)> expect_kernel,
                             executor_ref threads) {
  const result<byte_span> head = in.peek(8);
  if (!head) return head.error();
  if (in.is_whole() && extras.whole.empty()) extras.whole = *head;
  selection<> selected(chosen.recording);
  const trace::scan_options scanning{chosen.limits, chosen.on_warning};
  PROFCORE_DETAIL_TRY(is_perf_data(as_text(*head))
                          ? data_reader<>(tally, selected, scanning, expect_kernel).read(in, extras, threads)
                          : script_reader<>(tally, selected, chosen).read(in));
  const auto has = [&](std::uint64_t tallied_event::* count) {
    return std::any_of(tally.events.begin(), tally.events.end(),
                       [&](const auto& each) { return each.*count != 0; });
  };
  if (has(&tallied_event::samples)) return {};
  if (has(&tallied_event::not_selected)) return selected.refusal();
  return fail(errc::empty,
              {"the recording has no samples; record for longer, or more often with 'perf record -F'"});
}

template <class = void>
void warn_of_files(const code_sources<>& sources, const named_sites& names, const file_search<>& search,
                   const warning_handler& on_warning) {
  table<std::string, bool> told;  // A build can replace one file many times.
  for (std::size_t index = 0; index < sources.all.size(); ++index) {
    const source_names<>& found = names.of_source[index];
    for (const diagnostic& each : found.warnings) warn(on_warning, each);
    if (!found.has_other_build || found.problem.empty()) continue;
    if (!told.insert(sources.all[index].name + found.problem).is_new) continue;
    warn(on_warning,
         fail(errc::wrong_binary, {quoted{sources.all[index].name}, " gets no symbols, since ", found.problem,
                                   "; name the file that ran with ", remedy::view_binary}));
  }
  for (const auto& given : search.given()) {
    const auto is_of_a_source = [&](const auto& file) {
      return std::any_of(sources.all.begin(), sources.all.end(),
                         [&](const code_source& each) { return file.fits(each); });
    };
    const auto is_used = [&](const auto& twin) {
      return (&twin == &given || (!twin.build_id.empty() && twin.build_id == given.build_id)) &&
             is_of_a_source(twin);
    };
    const auto has_read_it = [&](const source_names<>& each) {
      return std::count(each.files_read.begin(), each.files_read.end(), given.path) != 0;
    };
    if (std::none_of(search.given().begin(), search.given().end(), is_used) &&
        std::none_of(names.of_source.begin(), names.of_source.end(), has_read_it)) {
      warn(on_warning,
           fail(errc::wrong_binary, {"it is not used, since it is none of the builds that were recorded"})
               .in_file(given.path));
    }
  }
}

/// `path` is where the recording is, or empty.
template <class = void>
result<profile> view_tally(stack_tally<>& tally, kernel_list<> listed, const std::string& name,
                           const std::string& path, const options& chosen, executor_ref threads) {
  recording_account account{.has_inlined = chosen.recording.with_inlined, .lost = tally.lost};
  const result<std::vector<bool>> events = choose_events(tally.events, chosen.recording.event, account);
  if (!events) return events.error();
  std::vector<bool> is_viewed(tally.stacks.size()), is_wanted(tally.sites.size());
  for (std::uint32_t i = 0; i < is_viewed.size(); ++i) {
    const std::uint32_t parent = tally.stacks.parent(i), step = tally.stacks.last(i);
    is_viewed[i] = parent == no_index ? (*events)[step] : static_cast<bool>(is_viewed[parent]);
    if (parent != no_index && is_viewed[i]) is_wanted[step] = true;
  }
  std::vector<site> sites;
  for (const auto& each : std::exchange(tally.sites, {})) sites.push_back(each.key);

  const result<file_search<>> search = file_search<>::open(chosen, path, tally.sources.os_release);
  if (!search) return search.error();
  PROFCORE_DETAIL_TRY(place_unnamed(sites, tally, *search, chosen, name));
  const result<named_sites> names = site_namer<>(tally, sites, is_wanted, *search, chosen).run(listed, threads);
  listed = {};
  if (!names) return names.error();
  warn_of_files(tally.sources, *names, *search, chosen.on_warning);
  return view_maker<>(tally, sites, *names, chosen).make(is_viewed, std::move(account));
}

template <class = void>
result<profile> read_recording(input& in, trace::detail::data_extras extras, const std::string& path,
                               const options& chosen, executor_ref threads) {
  stack_tally<> tally;
  kernel_list<> listed;
  const auto expect_kernel = [&](const code_source& kernel) {
    if (const result<file_search<>> search = file_search<>::open(chosen, path, {}))
      static_cast<void>(listed.read(search->find_kallsyms(kernel), chosen.limits));
  };
  PROFCORE_DETAIL_TRY(in_file(tally_recording(in, extras, chosen, tally, expect_kernel, threads), in.name()));
  return in_file(view_tally(tally, std::move(listed), in.name(), path, chosen, threads), in.name());
}

}  // namespace profcore::inline v1::view::detail
