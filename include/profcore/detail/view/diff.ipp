#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "profcore/detail/view/pairing.hpp"
#include "profcore/io/json.hpp"
#include "profcore/view/diff.hpp"

namespace profcore::inline v1::view {

PROFCORE_DEFINITION result<difference> diff(const profile& before, const profile& after,
                                            const diff_options& options) {
  const result<std::vector<stale::function_match>> matches =
      detail::pair_functions(before, after, options.demangle);
  if (!matches) return matches.error();
  struct pair {
    const function *was, *is;
    std::string_view evidence = {};
  };
  std::vector<pair> pairs;
  for (const function& each : after.functions) pairs.push_back({nullptr, &each});
  std::vector<bool> is_paired(before.functions.size());
  for (const stale::function_match& match : *matches) {
    pairs[match.new_index].was = &before.functions[match.old_index];
    pairs[match.new_index].evidence = match.evidence;
    is_paired[match.old_index] = true;
  }
  for (std::size_t i = 0; i < before.functions.size(); ++i) {
    if (!is_paired[i]) pairs.push_back({&before.functions[i], nullptr});
  }

  const double old_total = total_weight(before), new_total = total_weight(after);
  const auto measure = [&](const pair& each) {
    change found{.old_share = each.was != nullptr ? detail::share_of(each.was->weight, old_total) : 0,
                 .new_share = each.is != nullptr ? detail::share_of(each.is->weight, new_total) : 0};
    found.fate = found.old_share == 0              ? fate::appeared
                 : found.new_share == 0            ? fate::went
                 : each.was->name != each.is->name ? fate::renamed
                                                   : fate::kept;
    return found;
  };
  difference out{after.unit};
  std::size_t* const counts[] = {&out.kept, &out.renamed, &out.appeared, &out.went};
  std::vector<detail::weighed> by_fate[4], listed;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const change found = measure(pairs[i]);
    const double distance = std::max(found.old_share, found.new_share) - std::min(found.old_share, found.new_share);
    if (found.old_share == 0 && found.new_share == 0) continue;
    out.moved += distance / 2;
    ++*counts[static_cast<std::uint8_t>(found.fate)];
    if (distance != 0 || found.fate == fate::renamed)
      by_fate[static_cast<std::uint8_t>(found.fate)].push_back(
          {distance, (pairs[i].is != nullptr ? pairs[i].is : pairs[i].was)->name, i});
  }
  out.moved = std::min(out.moved, 1.0);
  for (std::vector<detail::weighed>& each : by_fate) {
    detail::keep_heaviest(each, options.limit);
    listed.insert(listed.end(), each.begin(), each.end());
  }
  detail::keep_heaviest(listed, 0);
  for (const detail::weighed& each : listed) {
    const auto [was, is, evidence] = pairs[each.index];
    change& found = out.changes.emplace_back(measure(pairs[each.index]));
    found.name = readable_name(is != nullptr ? *is : *was, options.demangle);
    found.symbol = each.name;
    if (found.fate != fate::renamed) continue;
    found.old_name = readable_name(*was, options.demangle);
    if (found.old_name == found.name) found.old_name = was->name;
    found.evidence = evidence;
  }
  return out;
}

PROFCORE_DEFINITION std::string to_json(const difference& found) {
  json_writer json;
  json.begin_object().field("unit", to_string(found.unit)).field("moved", found.moved).field("kept", found.kept);
  json.field("renamed", found.renamed).field("appeared", found.appeared).field("went", found.went);
  json.key("changes").begin_array();
  for (const change& each : found.changes) {
    json.begin_object().field("name", each.name).field("symbol", each.symbol).field("fate", to_string(each.fate));
    json.field("old_share", each.old_share).field("new_share", each.new_share);
    if (each.fate == fate::renamed) json.field("old_name", each.old_name).field("evidence", each.evidence);
    json.end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::view
