// Re-targeting a profile that knows its source files. All functions then go by `FILE;NAME`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/sample/merge/source_files.hpp"
#include "profcore/detail/stale/file_pairs.hpp"
#include "profcore/detail/stale/sample/source_index.hpp"

namespace profcore::inline v1::stale::detail {

template <class = void>
bool names_files(const sample::profile& samples) {
  bool found = std::ranges::any_of(samples.sources, [](const auto& each) { return !each.file.empty(); });
  for (const sample::function& top : samples.functions) {
    sample::detail::walk(top, [&](const sample::function& each) {
      found = found || !local_name::split(each.name.text()).file.empty();
    });
  }
  return found && !samples.kind.probe_based;
}

template <class = void>
std::vector<std::string_view> names_of(const source_index<>& side) {
  std::vector<std::string_view> names(side.functions.size());
  for (std::uint32_t i = 0; i < names.size(); ++i) names[i] = side.name_of(i);
  return names;
}

/// `samples` with a file in each name, spelled as in its binary where `binary` has the function.
template <class = void>
sample::profile with_files_in_names(const sample::profile& samples, const source_index<>& binary,
                                    const warning_handler& on_warning) {
  sample::detail::record_list<> list;
  list.add(samples);
  table<std::uint32_t, std::uint32_t> renamed;
  map_names(list, [&](std::uint32_t id) { return renamed[id] = id; });
  std::vector<sample::function_name> used;
  for (const auto& each : renamed) used.push_back(list.names[each.key]);
  std::vector<std::string_view> texts(used.size());
  std::ranges::transform(used, texts.begin(), &sample::function_name::text);
  const index_list partners = pair_by_files(texts, names_of(binary));

  sample::profile out{samples.kind, {}, samples.symbols, samples.hashed_symbols};
  std::size_t next = 0;
  for (auto& [id, new_id] : renamed) {
    if (const std::uint32_t partner = partners[next++]; partner != no_index)
      new_id = list.names.intern({binary.name_of(partner)});
    if (const std::uint64_t* const timestamp = list.timestamps.of_name.find(id))
      out.sources.push_back({.name = list.names[new_id], .timestamp = *timestamp});
  }
  map_names(list, [&](std::uint32_t id) { return renamed[id]; });
  out.functions = assemble(list);
  sample::detail::sum_repeats(out, on_warning, {});
  return out;
}

/// Gives a function one label in both builds. It has a file only where several functions share the name.
template <class = void>
void label_by_files(source_index<>& olds, source_index<>& news) {
  const std::vector<std::string_view> old_names = names_of(olds), new_names = names_of(news);
  table<std::string_view, word_pair> uses;  // In the old build, and in the new.
  for (const std::string_view name : old_names) ++uses[tail_of(name, 0)].first;
  for (const std::string_view name : new_names) ++uses[tail_of(name, 0)].second;
  const auto label_for = [&](std::string_view name) {
    const word_pair count = uses[tail_of(name, 0)];
    return count.first > 1 || count.second > 1 ? name : tail_of(name, 0);
  };
  const index_list partners = pair_by_files(old_names, new_names);
  for (std::size_t i = 0; i < old_names.size(); ++i)
    olds.labels.push_back(label_for(partners[i] != no_index ? new_names[partners[i]] : old_names[i]));
  for (const std::string_view name : new_names) news.labels.push_back(label_for(name));
}

}  // namespace profcore::inline v1::stale::detail
