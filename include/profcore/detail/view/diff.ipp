#pragma once

#include <string>
#include <vector>

#include "profcore/detail/view/names.hpp"
#include "profcore/detail/view/pairing.hpp"
#include "profcore/io/json.hpp"
#include "profcore/view/diff.hpp"

namespace profcore::inline v1::view {

PROFCORE_DEFINITION result<difference> diff(const profile& before, const profile& after,
                                            const diff_options& options) {
  const result<std::vector<detail::function_pair>> pairs = detail::pair_functions(before, after, options.demangle);
  if (!pairs) return pairs.error();
  difference out{.unit = after.unit, .moved = detail::share_moved(*pairs), .weight_is = describe_weight(after)};
  std::size_t* const counts[] = {&out.kept, &out.renamed, &out.appeared, &out.went};
  std::vector<detail::weighed> by_fate[4], listed;
  for (std::size_t i = 0; i < pairs->size(); ++i) {
    const detail::function_pair& each = (*pairs)[i];
    const bool is_renamed = each.fate == fate::renamed;
    if (each.old_share == 0 && each.new_share == 0 && !is_renamed) continue;
    ++*counts[static_cast<std::uint8_t>(each.fate)];
    if (each.distance() != 0 || is_renamed)
      by_fate[static_cast<std::uint8_t>(each.fate)].push_back({each.distance(), each.latest().name, i});
  }
  for (std::vector<detail::weighed>& each : by_fate) {
    detail::keep_heaviest(each, options.limit);
    listed.insert(listed.end(), each.begin(), each.end());
  }
  detail::keep_heaviest(listed, 0);

  std::vector<const function*> named;
  for (const detail::weighed& each : listed) named.push_back(&(*pairs)[each.index].latest());
  detail::add_namesakes(named, after);
  const std::vector<detail::shown_name> names = detail::shown_names(named, options.demangle);
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const detail::function_pair& each = (*pairs)[listed[i].index];
    const bool is_renamed = each.fate == fate::renamed;
    out.changes.push_back(
        {names[i].name, std::string(listed[i].name), is_renamed ? detail::old_name_of(each, options.demangle) : "",
         is_renamed ? each.evidence : "", each.fate, each.old_share, each.new_share, names[i].qualifier});
  }
  return out;
}

PROFCORE_DEFINITION std::string to_json(const difference& found) {
  json_writer json;
  json.begin_object().field("unit", to_string(found.unit)).field("weight_is", found.weight_is);
  json.field("moved", found.moved).field("kept", found.kept);
  json.field("renamed", found.renamed).field("appeared", found.appeared).field("went", found.went);
  json.key("changes").begin_array();
  for (const change& each : found.changes) {
    json.begin_object().field("name", each.name).field("symbol", each.symbol).field("fate", to_string(each.fate));
    if (!each.qualifier.empty()) json.field("qualifier", each.qualifier);
    json.field("old_share", each.old_share).field("new_share", each.new_share);
    if (each.fate == fate::renamed) json.field("old_name", each.old_name).field("evidence", each.evidence);
    json.end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::view
