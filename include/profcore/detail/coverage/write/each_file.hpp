#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/coverage/pipeline.hpp"
#include "profcore/detail/io/write_in_order.hpp"

namespace profcore::inline v1::coverage::detail {

/// Calls `write(i, to)` for each of `files`, on any thread, and passes on what they write in order. A few files go
/// at a time, so that little has to wait in memory.
template <class = void>
result<void> write_each_file(const project<>& all, std::span<const std::uint32_t> files, executor_ref threads,
                             output& out, function_ref<result<void>(std::size_t, output&)> write) {
  const std::size_t most_weight = 20000 * (threads.concurrency() - 1);
  for (std::size_t first = 0, end = 0; first < files.size(); first = end) {
    constexpr std::size_t weight_of_a_file = 20;
    for (std::size_t weight = 0; end < files.size() && weight <= most_weight; ++end)
      weight += weight_of_a_file + all.files[files[end]].weight;
    PROFCORE_DETAIL_TRY(write_in_order(
        threads, threads.concurrency(), end - first, out,
        [&](std::size_t i, output& to) { return write(first + i, to); }, [&](std::size_t) { return out.spill(); }));
  }
  return {};
}

/// What to leave out of each `shown_path` of `files`: without a root, the directories that they all start with.
template <class = void>
std::string_view common_directory(const project<>& all, std::span<const std::uint32_t> files) {
  std::string_view common =
      files.empty() || all.has_root ? "" : std::string_view(all.files[files.front()].shown_path);
  for (const std::uint32_t index : files) {
    while (!all.files[index].shown_path.starts_with(common)) common.remove_suffix(1);
  }
  return common.substr(0, common.find_last_of("/\\") + 1);
}

/// The instances that LLVM lists under a file: those whose first view is in it.
template <class = void>
std::vector<const instance*> listed_instances(const project<>& all, const compiled_code& code) {
  std::vector<const instance*> listed;
  listed.reserve(code.instances.size());
  for (const instance& each : code.instances) {
    if (code.shape_of(each).views[0].file == code.file && all.shows_function(code.shape_of(each)))
      listed.push_back(&each);
  }
  return listed;
}

/// The figures of a function that is known only by the records on its lines.
template <class = void>
summary figures_within(const file& whole, const function& one) {
  summary figures;
  figures.functions.count(one.count != 0);
  figures.instantiations = figures.functions;
  const auto each_within = [&](const auto& records, auto line_of, auto visit) {
    auto next = std::ranges::lower_bound(records, one.range.begin.line, {}, line_of);
    for (; next != records.end() && (*next).*line_of <= one.range.end.line; ++next) visit(*next);
  };
  each_within(whole.lines, &line::number, [&](const line& each) { figures.lines.count(each.count != 0); });
  each_within(whole.regions, &region::line, [&](const region& each) { figures.regions.count(each.count != 0); });
  each_within(whole.branches, &branch::line, [&](const branch& each) { figures.branches += figure_of(each); });
  each_within(whole.decisions, &decision::line, [&](const decision& each) { figures.mcdc += figure_of(each); });
  return figures;
}

}  // namespace profcore::inline v1::coverage::detail
