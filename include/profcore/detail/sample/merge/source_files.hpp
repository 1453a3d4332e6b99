#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/sample/merge/assemble.hpp"

// While records are summed, a function's source file is part of its name. The model has it there only for
// namesakes.
namespace profcore::inline v1::sample::detail {

enum class namesakes : bool { stay_apart, are_joined };

/// Takes the files out of the names that the records use, and returns them.
template <class = void>
std::vector<function_source> take_sources(record_list<>& list, namesakes rule = namesakes::stay_apart) {
  table<std::string_view, std::uint32_t> files_with_name;
  map_names(list, [&](std::uint32_t id) {
    if (const auto [file, name] = local_name::split(list.names[id].text()); !file.empty()) ++files_with_name[name];
    return id;
  });
  std::map<function_name, function_source> by_name;
  map_names(list, [&](std::uint32_t id) {
    const auto [file, name] = local_name::split(list.names[id].text());
    const std::uint64_t* const timestamp = list.timestamps.of_name.find(id);
    if (file.empty() && timestamp == nullptr) return id;
    const bool stays = file.empty() || (rule == namesakes::stay_apart && files_with_name[name] > 1);
    const std::uint32_t new_id = stays ? id : list.names.intern({name});
    function_source& source = by_name[list.names[new_id]];
    source.name = list.names[new_id];
    if (!file.empty() && rule == namesakes::stay_apart) source.file = file;
    if (timestamp != nullptr) timestamp_table::keep_earlier(source.timestamp, *timestamp);
    return new_id;
  });
  std::vector<function_source> sources;
  sources.reserve(by_name.size());
  for (auto& each : by_name) sources.push_back(std::move(each.second));
  return sources;
}

/// The same for a list that may come from any format.
template <class = void>
std::vector<function_source> take_any_sources(record_list<>& list) {
  return list.timestamps.of_name.empty() ? std::vector<function_source>() : take_sources(list);
}

/// The functions and sources of `samples`, named as a reader would name them. Joining namesakes forgets all files.
template <class = void>
profile with_plain_names(const profile& samples, namesakes rule, const warning_handler& on_warning) {
  record_list<> list;
  list.add(samples);
  profile plain{.sources = take_sources(list, rule)};

  plain.functions = assemble(list);
  sum_repeats(plain, on_warning, {});
  return plain;
}

}  // namespace profcore::inline v1::sample::detail
