#pragma once

// Names that tell functions apart.

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/base/text.hpp"
#include "profcore/view/profile.hpp"

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

struct shown_name {
  std::string name, qualifier;

  std::string joined() const { return qualifier.empty() ? name : concat({name, " [", qualifier, "]"}); }
};

constexpr std::string_view last_component(std::string_view path) noexcept {
  return path.substr(path.find_last_of("/\\") + 1);
}

template <class = void>
std::size_t count_distinct(std::span<const std::string_view> texts) {
  table<std::string_view, bool> seen;
  for (const std::string_view each : texts) seen.insert(each);
  return seen.size();
}

/// Drops the directories, unless they are what differs.
template <class = void>
void shorten_paths(std::vector<std::string_view>& paths) {
  std::vector<std::string_view> short_paths;
  for (const std::string_view each : paths) short_paths.push_back(last_component(each));
  if (count_distinct(short_paths) == count_distinct(paths)) paths = std::move(short_paths);
}

/// Leaves what differs and the letter before it: `D0` and `D2` of two destructors, or the hashes of Rust.
template <class = void>
void shorten_symbols(std::vector<std::string_view>& symbols) {
  const std::string_view first = symbols[0];
  std::ptrdiff_t head = std::ssize(first), tail = head, shortest = head;
  for (const std::string_view each : symbols) {
    head = std::min(head, std::mismatch(each.begin(), each.end(), first.begin(), first.end()).first - each.begin());
    tail = std::min(tail,
                    std::mismatch(each.rbegin(), each.rend(), first.rbegin(), first.rend()).first - each.rbegin());
    shortest = std::min(shortest, std::ssize(each));
  }
  for (std::string_view& each : symbols) {
    each.remove_suffix(static_cast<std::size_t>(std::min(tail, shortest - head)));
    each.remove_prefix(static_cast<std::size_t>(std::max<std::ptrdiff_t>(head - 1, 0)));
  }
}

/// For each name that several have, the first that has it. For the others, `no_index`.
template <class = void>
std::vector<std::uint32_t> find_namesakes(const std::vector<shown_name>& shown) {
  table<std::string_view, std::uint32_t> first_of_name;
  std::vector<std::uint32_t> firsts(shown.size(), no_index);
  for (std::uint32_t i = 0; i < shown.size(); ++i) {
    const auto [first, is_new] = first_of_name.insert(shown[i].name);
    is_new ? void(first = i) : void(firsts[first] = firsts[i] = first);
  }
  return firsts;
}

/// Adds `field` to the qualifiers of those functions that still look alike and differ in it.
template <class = void>
void qualify(std::span<const function* const> listed, std::span<const std::uint32_t> firsts,
             std::vector<shown_name>& shown, std::string_view function::* field,
             void (*shorten)(std::vector<std::string_view>&)) {
  table<std::uint64_t, std::vector<std::uint32_t>> groups;  // By the first of the name, and the qualifier so far.
  string_pool qualifiers;
  for (std::uint32_t i = 0; i < listed.size(); ++i) {
    if (firsts[i] != no_index)
      groups[std::uint64_t{firsts[i]} << 32 | qualifiers.intern(shown[i].qualifier)].push_back(i);
  }
  for (const auto& [key, members] : groups) {
    std::vector<std::string_view> values;
    for (const std::uint32_t i : members) values.push_back(listed[i]->*field);
    if (count_distinct(values) == 1) continue;
    shorten(values);
    for (std::size_t i = 0; i < members.size(); ++i) {
      std::string& qualifier = shown[members[i]].qualifier;
      qualifier.append(qualifier.empty() || values[i].empty() ? "" : " ").append(values[i]);
    }
  }
}

/// The readable name of each function. Those that share one get a qualifier.
template <class = void>
std::vector<shown_name> shown_names(std::span<const function* const> listed, const demangler& demangle) {
  std::vector<shown_name> shown;
  for (const function* each : listed) shown.push_back({readable_name(*each, demangle), {}});
  const std::vector<std::uint32_t> firsts = find_namesakes(shown);
  qualify(listed, firsts, shown, &function::binary, shorten_paths<>);
  qualify(listed, firsts, shown, &function::file, shorten_paths<>);
  qualify(listed, firsts, shown, &function::name, shorten_symbols<>);
  return shown;
}

/// Appends the other functions of `viewed` that have the symbol of a listed one. Without them, a short list would
/// not say which of several it means.
template <class = void>
void add_namesakes(std::vector<const function*>& listed, const profile& viewed) {
  table<std::string_view, bool> symbols, names;
  for (const function* each : listed) symbols.insert(each->symbol), names.insert(each->name);
  for (const function& each : viewed.functions) {
    if (symbols.find(each.symbol) != nullptr && names.find(each.name) == nullptr) listed.push_back(&each);
  }
}

}  // namespace profcore::inline v1::view::detail
