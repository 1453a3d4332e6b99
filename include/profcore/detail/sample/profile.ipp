#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "profcore/detail/sample/model.hpp"

namespace profcore::inline v1::sample {

namespace detail {

/// The item for which `compare(item)` is 0, which is inserted as `make()` if need be.
template <class T, class Compare, class Make>
T& find_or_insert(std::vector<T>& items, Compare compare, Make make) {
  const auto at =
      std::partition_point(items.begin(), items.end(), [&](const T& each) { return compare(each) < 0; });
  return at != items.end() && compare(*at) == 0 ? *at : *items.insert(at, make());
}

template <class = void>
const function* find_exactly(std::span<const function> functions, const function_name& name,
                             std::span<const frame> context) noexcept {
  const auto at = std::partition_point(functions.begin(), functions.end(), [&](const function& each) {
    return compare_context(each, context, name) < 0;
  });
  return at != functions.end() && compare_context(*at, context, name) == 0 ? &*at : nullptr;
}

}  // namespace detail

PROFCORE_DEFINITION std::uint64_t& body_line::calls_to(const function_name& callee) {
  return detail::find_or_insert(
             targets, [&](const call_target& target) { return target.name <=> callee; },
             [&] { return call_target{callee}; })
      .count;
}

PROFCORE_DEFINITION body_line& function::line_at(line_location where) {
  return detail::find_or_insert(
      body, [&](const body_line& line) { return line.at <=> where; }, [&] { return body_line{where}; });
}

PROFCORE_DEFINITION function& function::inlinee_at(line_location where, const function_name& callee) {
  return detail::find_or_insert(
      inlinees, [&](const function& inlinee) { return detail::compare_site(inlinee, where, callee); },
      [&] { return function{.name = callee, .at = where}; });
}

PROFCORE_DEFINITION std::uint64_t& function::vtable_at(line_location where, const function_name& vtable) {
  return detail::find_or_insert(
             vtables, [&](const vtable_count& each) { return detail::compare_site(each, where, vtable); },
             [&] { return vtable_count{where, vtable}; })
      .count;
}

PROFCORE_DEFINITION const function* profile::find(const function_name& name, std::span<const frame> context) const {
  if (const function* found = detail::find_exactly(functions, name, context)) return found;
  std::vector<frame> hashed;
  for (const frame& caller : context) hashed.push_back({function_name::from_hash(caller.name.hash()), caller.at});
  return detail::find_exactly(functions, function_name::from_hash(name.hash()), hashed);
}

PROFCORE_DEFINITION std::string to_string(const profile_kind& kind) {
  return detail::concat({kind.context_sensitive ? "context-sensitive, " : "",
                         kind.probe_based ? "probe-based" : "line-based", kind.preinlined ? ", pre-inlined" : "",
                         kind.flow_sensitive ? ", flow-sensitive" : "", kind.partial ? ", partial" : ""});
}

PROFCORE_DEFINITION std::string to_string(line_location at) {
  return at.discriminator == 0 ? detail::concat({at.offset}) : detail::concat({at.offset, ".", at.discriminator});
}

PROFCORE_DEFINITION std::string full_name(const function& samples) {
  std::string text;
  for (const frame& caller : samples.context)
    text += detail::concat({to_string(caller.name), ":", to_string(caller.at), " @ "});
  return text + to_string(samples.name);
}

PROFCORE_DEFINITION std::uint64_t estimate_entry_count(const function& samples) noexcept {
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

PROFCORE_DEFINITION std::vector<const function*> hottest_first(const profile& samples) {
  std::vector<detail::word_pair> ranks;
  ranks.reserve(samples.functions.size());
  for (const function& each : samples.functions) ranks.push_back({~each.total, ranks.size()});
  std::stable_sort(ranks.begin(), ranks.end(),
                   [](detail::word_pair a, detail::word_pair b) { return a.first < b.first; });
  std::vector<const function*> order;
  order.reserve(ranks.size());
  for (const detail::word_pair rank : ranks) order.push_back(&samples.functions[detail::to_size(rank.second)]);
  return order;
}

PROFCORE_DEFINITION std::vector<const call_target*> hottest_first(const body_line& line) {
  std::vector<const call_target*> order;
  order.reserve(line.targets.size());
  for (const call_target& each : line.targets) order.push_back(&each);
  std::sort(order.begin(), order.end(), [](const call_target* a, const call_target* b) {
    return a->count != b->count ? a->count > b->count : a < b;
  });
  return order;
}

}  // namespace profcore::inline v1::sample
