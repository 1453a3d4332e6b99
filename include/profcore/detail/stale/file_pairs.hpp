// Pairing functions that are named `FILE;NAME`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/match/index_list.hpp"

namespace profcore::inline v1::stale::detail {

using namespace profcore::detail;
using namespace profcore::detail::match;

/// `FILE;NAME` with the last `parts` of the file's path, or `NAME` with none.
constexpr std::string_view tail_of(std::string_view whole, std::size_t parts) noexcept {
  auto [file, name] = local_name::split(whole);
  if (parts == 0) return name;
  for (; parts > 0; --parts) {
    const std::size_t slash = file.rfind('/');
    if (slash == std::string_view::npos) return whole;
    file = file.substr(0, slash);
  }
  return whole.substr(file.size() + 1);
}

/// For each of `olds`, the one of `news` that has its name and most of the end of its path, or `no_index`. A
/// build's directory changes, and functions move between files.
template <class = void>
index_list pair_by_files(std::span<const std::string_view> olds, std::span<const std::string_view> news) {
  constexpr std::size_t most_parts = 16;
  struct group {
    std::uint32_t olds = 0, news = 0, old_index = 0, new_index = 0;
  };
  index_list partners(olds.size(), no_index), is_taken(news.size());
  for (std::size_t parts = most_parts + 1; parts-- > 0;) {
    const auto key_for = [&](std::string_view name) { return parts == most_parts ? name : tail_of(name, parts); };
    table<std::string_view, group> groups;
    for (std::uint32_t i = 0; i < olds.size(); ++i) {
      if (partners[i] != no_index) continue;
      group& each = groups[key_for(olds[i])];
      ++each.olds;
      each.old_index = i;
    }
    if (groups.empty()) break;
    for (std::uint32_t i = 0; i < news.size(); ++i) {
      group* const each = is_taken[i] == 0 ? groups.find(key_for(news[i])) : nullptr;
      if (each == nullptr) continue;
      ++each->news;
      each->new_index = i;
    }
    for (const auto& [key, each] : groups) {
      if (each.olds == 1 && each.news == 1) is_taken[partners[each.old_index] = each.new_index] = 1;
    }
  }
  return partners;
}

}  // namespace profcore::inline v1::stale::detail
