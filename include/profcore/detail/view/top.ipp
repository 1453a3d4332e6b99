#pragma once

#include <string>
#include <vector>

#include "profcore/detail/view/builder.hpp"
#include "profcore/detail/view/groups.hpp"
#include "profcore/detail/view/heaviest.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::view {

namespace detail {

template <class = void>
void put_row(json_writer& json, const ranked& row) {
  json.field("name", row.name);
  row.symbol.empty() ? json.field("functions", row.functions) : json.field("symbol", row.symbol);
  json.field("weight", row.weight).field("share", row.share).field("running_share", row.running_share);
}

/// A whole number while that is exact.
template <class = void>
void put_total(json_writer& json, double total) {
  total < 0x1p53 ? json.field("total", static_cast<std::uint64_t>(total)) : json.field("total", total);
}

}  // namespace detail

PROFCORE_DEFINITION ranking top(const profile& viewed, const top_options& options) {
  ranking out{viewed.unit, options.by, total_weight(viewed), viewed.functions.size() + viewed.remainder.functions};
  out.functions_with_weight = viewed.remainder.functions_with_weight;
  std::vector<detail::weighed> order;
  detail::string_pool names;
  std::vector<ranked> groups;
  for (std::size_t i = 0; i < viewed.functions.size(); ++i) {
    const function& each = viewed.functions[i];
    if (each.weight == 0) continue;
    ++out.functions_with_weight;
    if (options.by == grouping::function) {
      order.push_back({static_cast<double>(each.weight), each.name, i});
      continue;
    }
    const std::uint32_t id = names.intern(detail::group_of(each, options));
    if (id == groups.size()) {
      groups.push_back({.functions = 0});
      order.push_back({0, names[id], id});
    }
    order[id].weight += static_cast<double>(each.weight);
    groups[id].weight = detail::saturating_add(groups[id].weight, each.weight);
    ++groups[id].functions;
  }
  out.all_rows = order.size() + viewed.remainder.functions_with_weight;
  detail::keep_heaviest(order, options.limit);
  double running = 0;
  for (const detail::weighed& each : order) {
    ranked& row = out.rows.emplace_back();
    if (options.by == grouping::function) {
      const function& single = viewed.functions[each.index];
      row = {readable_name(single, options.demangle), std::string(single.name), single.weight};
    } else {
      row = groups[each.index];
      row.name = each.name;
    }
    row.share = each.weight / out.total;
    row.running_share = (running += each.weight) / out.total;
  }
  return out;
}

PROFCORE_DEFINITION inspection inspect(const profile& viewed,
                                       const std::function<bool(std::string_view)>& is_wanted,
                                       const top_options& options) {
  using list = std::vector<detail::weighed>;
  const std::vector<function>& functions = viewed.functions;
  list chosen;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    if (is_wanted(functions[i].name) || is_wanted(readable_name(functions[i], options.demangle)))
      chosen.push_back({static_cast<double>(functions[i].weight), functions[i].name, i});
  }
  inspection out{viewed.unit, viewed.place_kind, chosen.size()};
  detail::keep_heaviest(chosen, options.limit);

  struct lists {
    list callers, callees, places;
  };
  detail::table<std::uint64_t, lists> found;
  for (const detail::weighed& each : chosen) found.insert(each.index);
  for (std::size_t i = 0; i < viewed.calls.size(); ++i) {
    const auto [caller, callee, count] = viewed.calls[i];
    if (lists* of = found.find(callee))
      of->callers.push_back({static_cast<double>(count), functions[caller].name, i});
    if (lists* of = found.find(caller))
      of->callees.push_back({static_cast<double>(count), functions[callee].name, i});
  }
  for (std::size_t i = 0; i < viewed.places.size(); ++i) {
    if (lists* of = found.find(viewed.places[i].function))
      of->places.push_back({static_cast<double>(viewed.places[i].weight), {}, i});
  }

  const double total = total_weight(viewed);
  double running = 0;
  for (auto& [index, around] : found) {
    const function& each = functions[detail::to_size(index)];
    const double share = detail::share_of(each.weight, total);
    function_details& details = out.functions.emplace_back();
    details.function = {readable_name(each, options.demangle), std::string(each.name), each.weight, share,
                        running += share};
    details.file = each.file;
    const auto name_ends = [&](list& calls, std::uint32_t call::* end, std::vector<neighbour>& named) {
      detail::keep_heaviest(calls, options.limit);
      for (const detail::weighed& one : calls)
        named.push_back({readable_name(functions[viewed.calls[one.index].*end], options.demangle),
                         viewed.calls[one.index].count});
    };
    name_ends(around.callers, &call::caller, details.callers);
    name_ends(around.callees, &call::callee, details.callees);
    detail::keep_heaviest(around.places, options.limit);
    for (const detail::weighed& one : around.places) details.places.push_back(viewed.places[one.index]);
  }
  return out;
}

PROFCORE_DEFINITION std::string to_string(const place& at, place_kind kind) {
  constexpr const char* words[] = {"counter ", "line +", "probe ", "block ", "offset "};
  const std::string number =
      kind == place_kind::offset ? detail::concat({detail::hex{at.number}}) : std::to_string(at.number);
  const std::string name = words[static_cast<std::uint8_t>(kind)] + number;
  return at.discriminator == 0 ? name : detail::concat({name, ".", at.discriminator});
}

PROFCORE_DEFINITION std::string to_json(const ranking& rows) {
  constexpr const char* groupings[] = {"function", "file", "namespace", "template"};
  json_writer json;
  json.begin_object().field("unit", to_string(rows.unit));
  json.field("by", groupings[static_cast<std::uint8_t>(rows.by)]);
  detail::put_total(json, rows.total);
  json.field("functions", rows.functions).field("functions_with_weight", rows.functions_with_weight);
  json.field("all_rows", rows.all_rows).key("rows").begin_array();
  for (const ranked& row : rows.rows) {
    detail::put_row(json.begin_object(), row);
    json.end_object();
  }
  return json.end_array().end_object().text();
}

PROFCORE_DEFINITION std::string to_json(const inspection& found) {
  json_writer json;
  const auto put_calls = [&](std::string_view key, const std::vector<neighbour>& calls) {
    json.key(key).begin_array();
    for (const neighbour& each : calls)
      json.begin_object().field("name", each.name).field("calls", each.calls).end_object();
    json.end_array();
  };
  json.begin_object().field("unit", to_string(found.unit)).field("matches", found.matches).key("functions");
  json.begin_array();
  for (const function_details& each : found.functions) {
    detail::put_row(json.begin_object(), each.function);
    json.field("file", each.file);
    put_calls("callers", each.callers);
    put_calls("callees", each.callees);
    json.key("places").begin_array();
    for (const place& at : each.places)
      json.begin_object().field("place", to_string(at, found.place_kind)).field("weight", at.weight).end_object();
    json.end_array().end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::view
