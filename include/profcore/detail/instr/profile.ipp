#pragma once

#include <algorithm>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/instr/merge/split_paths.hpp"
#include "profcore/detail/instr/read/record_store.hpp"
#include "profcore/instr/local_names.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {

PROFCORE_DEFINITION std::span<const record> profile::find(std::string_view name) const noexcept {
  const std::span<const record> all = records();
  const auto first =
      std::partition_point(all.begin(), all.end(), [&](const record& each) { return each.name < name; });
  return {first, std::partition_point(first, all.end(), [&](const record& each) { return each.name == name; })};
}

PROFCORE_DEFINITION const record* profile::find(std::string_view name, std::uint64_t hash) const noexcept {
  const std::span<const record> all = records();
  const auto found = std::partition_point(all.begin(), all.end(), [&](const record& each) {
    const int order = each.name.compare(name);
    return order != 0 ? order < 0 : each.hash < hash;
  });
  return found != all.end() && found->hash == hash && found->name == name ? &*found : nullptr;
}

PROFCORE_DEFINITION name_table::name_table(const record_list& list) {
  names_.reserve(list.records().size());
  for (const record& each : list.records()) add(each.name_hash, each.name);
  for (const std::string& name : list.metadata().vtable_names) add(name_hash(name), name);
  if (const detail::record_memory* const memory = detail::list_access::memory_of(list)) {
    for (const auto& [hash, name] : memory->other_names) add(hash, name);
  }
}

PROFCORE_DEFINITION void name_table::add(std::uint64_t hash, std::string_view name) { names_[hash] = name; }

PROFCORE_DEFINITION std::string_view name_table::operator[](std::uint64_t hash) const noexcept {
  const std::string_view* found = names_.find(hash);
  return found != nullptr ? *found : std::string_view();
}

PROFCORE_DEFINITION std::string map_path_prefix(std::string_view name, std::string_view from, std::string_view to) {
  const std::string_view file = detail::source_file_of(name);
  if (file.empty() || !file.starts_with(from)) return std::string(name);
  std::string_view rest = name.substr(from.size());
  if (from.size() == file.size()) return detail::concat({to, rest});
  if (!from.empty() && !detail::is_slash(from.back())) {
    if (!detail::is_slash(rest.front())) return std::string(name);
    if (!to.empty() && !detail::is_slash(to.back())) return detail::concat({to, rest});
    rest.remove_prefix(1);
  }
  return detail::concat({to, to.empty() || detail::is_slash(to.back()) ? "" : "/", rest});
}

}  // namespace profcore::inline v1::instr
