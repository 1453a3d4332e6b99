// The order of the model's lists, and ways to go through them.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "profcore/detail/base/hash.hpp"
#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/base/text.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample::detail {

using namespace profcore::detail;

inline constexpr std::uint32_t max_line_offset = 0xffff;

constexpr std::uint64_t location_word(line_location at) noexcept {
  return std::uint64_t{at.discriminator} << 32 | at.offset;
}

/// A name as the key of a table. The name must outlive it.
struct name_key {
  std::string_view text;
  std::uint64_t md5 = 0;

  static name_key of(const function_name& name) noexcept {
    return {name.text(), name.is_hashed() ? name.hash() : 0};
  }
  std::uint64_t hash(std::uint64_t seed) const noexcept {
    return md5 != 0 ? hash_words(seed, md5) : hash_text(seed, text);
  }
  friend bool operator==(const name_key&, const name_key&) = default;
};

/// Formats without MD5 names hold a hash in decimal. No symbol is spelled so, and a small number is more
/// likely a slip than a hash. Returns 0 for anything else.
constexpr std::uint64_t spelled_hash(std::string_view text) noexcept {
  std::uint64_t hash = 0;
  return !text.starts_with('0') && parse_number(text, hash) && hash >> 32 != 0 ? hash : 0;
}

/// Compares a vtable count or an inlinee with a place and a name.
template <class T>
std::strong_ordering compare_site(const T& item, line_location at, const function_name& name) noexcept {
  return item.at != at ? item.at <=> at : item.name <=> name;
}

/// LLVM's order of contexts: frame by frame, with the function itself as a last frame at location 0.
inline std::strong_ordering compare_context(const function& a, std::span<const frame> context,
                                            const function_name& name) noexcept {
  for (std::size_t i = 0;; ++i) {
    const bool a_ends = i == a.context.size(), b_ends = i == context.size();
    auto order = (a_ends ? a.name : a.context[i].name) <=> (b_ends ? name : context[i].name);
    if (order != 0) return order;
    if (a_ends || b_ends) return a.context.size() <=> context.size();
    order = a.context[i].at <=> context[i].at;
    if (order != 0) return order;
  }
}

/// Calls `visit` for `root` and all its inlinees, callers first.
template <class Function, class Visit>
void walk(Function& root, Visit&& visit) {
  visit(root);
  for (Function& inlinee : root.inlinees) walk(inlinee, visit);
}

inline bool has_contexts(const profile& samples) noexcept {
  return samples.kind.context_sensitive ||
         std::ranges::any_of(samples.functions, [](const function& each) { return !each.context.empty(); });
}

/// The order of each list of the model. Inlinees have no context, and other functions no call site.
struct model_order {
  auto operator()(const std::string& a, const std::string& b) const noexcept { return a.compare(b) <=> 0; }
  auto operator()(std::uint64_t a, std::uint64_t b) const noexcept { return a <=> b; }
  auto operator()(const call_target& a, const call_target& b) const noexcept { return a.name <=> b.name; }
  auto operator()(const body_line& a, const body_line& b) const noexcept { return a.at <=> b.at; }
  auto operator()(const vtable_count& a, const vtable_count& b) const noexcept {
    return compare_site(a, b.at, b.name);
  }
  auto operator()(const function& a, const function& b) const noexcept {
    return a.at != b.at ? a.at <=> b.at : compare_context(a, b.context, b.name);
  }
};

template <class T>
bool is_ordered(const std::vector<T>& items) noexcept {
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (model_order{}(items[i - 1], items[i]) >= 0) return false;
  }
  return true;
}

template <class Items>
void move_to_end(std::remove_reference_t<Items>& to, Items&& from) {
  if (to.empty()) return to.swap(from);
  for (auto& item : from) to.push_back(std::move(item));
}

/// Sorts stably, and folds each item into an equal one before it with `join(kept, item)`.
template <class T, class Compare, class Join>
void sort_and_join(std::vector<T>& items, Compare compare, Join join) {
  if (items.empty()) return;
  stable_sort_by(items, [&](const T& a, const T& b) { return compare(a, b) < 0; });
  std::size_t kept = 0;
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (compare(items[kept], items[i]) == 0) {
      join(items[kept], items[i]);
    } else if (++kept != i) {
      items[kept] = std::move(items[i]);
    }
  }
  items.resize(kept + 1);
}

/// Whether the function's own lists are in order.
inline bool is_ordered(const function& samples) noexcept {
  return is_ordered(samples.body) && is_ordered(samples.inlinees) && is_ordered(samples.vtables) &&
         std::ranges::all_of(samples.body, [](const body_line& line) { return is_ordered(line.targets); });
}

/// Visits a line's call targets as the formats list them, hottest first.
template <class Visit>
void for_each_target(const body_line& line, Visit visit) {
  if (line.targets.size() == 1) visit(line.targets[0]);
  if (line.targets.size() <= 1) return;
  for (const call_target* target : hottest_first(line)) visit(*target);
}

}  // namespace profcore::inline v1::sample::detail
