#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/arithmetic.hpp"
#include "profcore/detail/base/sort.hpp"
#include "profcore/sample/name.hpp"

// The model is plain values. Each list is in the order that its comment gives, without repeats. Readers and
// the `..._at` members keep it so; after appending in any other order, call `normalize`.
namespace profcore::inline v1::sample {

/// A place in a function: lines from its start (at most 65535), or in a probe-based profile the probe's id.
struct line_location {
  std::uint32_t offset = 0;
  std::uint32_t discriminator = 0;

  friend auto operator<=>(const line_location&, const line_location&) = default;
};

struct call_target {
  function_name name = {};
  std::uint64_t count = 0;

  friend bool operator==(const call_target&, const call_target&) = default;
};

/// How often a virtual call found an object with this vtable.
struct vtable_count {
  line_location at = {};
  function_name name = {};
  std::uint64_t count = 0;

  friend bool operator==(const vtable_count&, const vtable_count&) = default;
};

/// A caller in a context, and where in it the call is.
struct frame {
  function_name name = {};
  line_location at = {};

  friend auto operator<=>(const frame&, const frame&) = default;
};

/// The bits of `function::attributes`.
namespace attribute {
inline constexpr std::uint32_t was_inlined = 1, should_be_inlined = 2, duplicated_into_base = 4;
}  // namespace attribute

namespace detail {

inline constexpr std::uint32_t max_line_offset = 0xffff;

/// The item for which `compare(item)` is 0, which is inserted as `make()` if need be.
template <class T, class Compare, class Make>
T& find_or_insert(std::vector<T>& items, Compare compare, Make make) {
  const std::size_t i = partition_index(items.size(), [&](std::size_t k) { return compare(items[k]) < 0; });
  if (i < items.size() && compare(items[i]) == 0) return items[i];
  return *items.insert(items.begin() + static_cast<std::ptrdiff_t>(i), make());
}

/// Compares a vtable count or an inlinee with a place and a name.
template <class T>
std::strong_ordering compare_site(const T& item, line_location at, const function_name& name) noexcept {
  return item.at != at ? item.at <=> at : item.name <=> name;
}

}  // namespace detail

struct body_line {
  line_location at = {};
  std::uint64_t count = 0;
  std::vector<call_target> targets = {};  ///< By name.

  /// The number of calls from here to `callee`, which is added as 0 if need be.
  template <class = void>
  std::uint64_t& calls_to(const function_name& callee) {
    return detail::find_or_insert(
               targets, [&](const call_target& target) { return target.name <=> callee; },
               [&] { return call_target{callee}; })
        .count;
  }

  friend bool operator==(const body_line&, const body_line&) = default;
};

/// The samples of a function, of a function in one calling context, or of one inlined copy.
struct function {
  function_name name = {};
  std::uint64_t total = 0;  ///< Inlinees included. It is stored, never recomputed.
  std::uint64_t head = 0;   ///< Samples of its entry. No format holds them for an inlinee.
  std::uint64_t checksum = 0;
  std::uint32_t attributes = 0;
  line_location at = {};                   ///< For an inlinee, its call site.
  std::vector<frame> context = {};         ///< At the top level, its callers, outermost first.
  std::vector<body_line> body = {};        ///< By location.
  std::vector<function> inlinees = {};     ///< By call site, then name.
  std::vector<vtable_count> vtables = {};  ///< By location, then name.

  /// Each of these finds an item, or adds it empty, which may move the others in its list.
  template <class = void>
  body_line& line_at(line_location where) {
    return detail::find_or_insert(
        body, [&](const body_line& line) { return line.at <=> where; }, [&] { return body_line{where}; });
  }
  template <class = void>
  function& inlinee_at(line_location where, const function_name& callee) {
    return detail::find_or_insert(
        inlinees, [&](const function& inlinee) { return detail::compare_site(inlinee, where, callee); },
        [&] { return function{.name = callee, .at = where}; });
  }
  template <class = void>
  std::uint64_t& vtable_at(line_location where, const function_name& vtable) {
    return detail::find_or_insert(
               vtables, [&](const vtable_count& each) { return detail::compare_site(each, where, vtable); },
               [&] { return vtable_count{where, vtable}; })
        .count;
  }

  friend bool operator==(const function&, const function&) = default;
};

/// What holds for a whole profile. Writers also infer the first three from contexts, checksums and attributes.
struct profile_kind {
  bool context_sensitive = false;
  bool probe_based = false;
  bool preinlined = false;      ///< Attributes carry the inlining decisions of the profile's generator.
  bool flow_sensitive = false;  ///< Discriminators are those of -enable-fs-discriminator.
  bool partial = false;         ///< A function that is missing is not thereby cold.

  friend bool operator==(const profile_kind&, const profile_kind&) = default;
};

namespace detail {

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

}  // namespace detail

struct profile {
  profile_kind kind = {};
  std::vector<function> functions = {};   ///< By context and name.
  std::vector<std::string> symbols = {};  ///< Every function of the profiled binary, sampled or not. Sorted.

  /// The function of that name and context, or null. A name also finds its hash.
  template <class = void>
  const function* find(const function_name& name, std::span<const frame> context = {}) const {
    if (const function* found = find_exactly(name, context)) return found;
    std::vector<frame> hashed;
    for (const frame& caller : context) hashed.push_back({function_name::from_hash(caller.name.hash()), caller.at});
    return find_exactly(function_name::from_hash(name.hash()), hashed);
  }

  friend bool operator==(const profile&, const profile&) = default;

 private:
  const function* find_exactly(const function_name& name, std::span<const frame> context) const noexcept {
    const auto compare = [&](std::size_t i) { return detail::compare_context(functions[i], context, name); };
    const std::size_t i = detail::partition_index(functions.size(), [&](std::size_t k) { return compare(k) < 0; });
    return i < functions.size() && compare(i) == 0 ? &functions[i] : nullptr;
  }
};

/// Such as `context-sensitive, probe-based`, or `line-based`.
inline std::string to_string(const profile_kind& kind) {
  return detail::concat({kind.context_sensitive ? "context-sensitive, " : "",
                         kind.probe_based ? "probe-based" : "line-based", kind.preinlined ? ", pre-inlined" : "",
                         kind.flow_sensitive ? ", flow-sensitive" : "", kind.partial ? ", partial" : ""});
}

/// `4` or `4.2`.
inline std::string to_string(line_location at) {
  return at.discriminator == 0 ? detail::concat({at.offset}) : detail::concat({at.offset, ".", at.discriminator});
}

/// The function's name after its context, such as `main:3.1 @ foo`.
inline std::string full_name(const function& samples) {
  std::string text;
  for (const frame& caller : samples.context)
    text += detail::concat({to_string(caller.name), ":", to_string(caller.at), " @ "});
  return text + to_string(samples.name);
}

/// How often the function was entered, judged by its first line or call site. At least 1 if it has samples.
inline std::uint64_t estimate_entry_count(const function& samples) noexcept {
  std::uint64_t count = 0;
  if (!samples.body.empty() && (samples.inlinees.empty() || samples.body[0].at < samples.inlinees[0].at)) {
    count = samples.body[0].count;
  } else {
    for (const function& inlinee : samples.inlinees) {
      if (inlinee.at != samples.inlinees[0].at) break;
      count = detail::saturating_add(count, estimate_entry_count(inlinee));
    }
  }
  return count == 0 && samples.total != 0 ? 1 : count;
}

/// The functions by falling total, as they are written and shown.
template <class = void>
std::vector<const function*> hottest_first(const profile& samples) {
  std::vector<const function*> order;
  order.reserve(samples.functions.size());
  for (const function& each : samples.functions) order.push_back(&each);
  detail::sort(order, [](const function* a, const function* b) { return a->total > b->total; });
  return order;
}

/// A line's call targets by falling count.
template <class = void>
std::vector<const call_target*> hottest_first(const body_line& line) {
  std::vector<const call_target*> order;
  order.reserve(line.targets.size());
  for (const call_target& each : line.targets) order.push_back(&each);
  detail::sort(order, [](const call_target* a, const call_target* b) { return a->count > b->count; });
  return order;
}

}  // namespace profcore::inline v1::sample
