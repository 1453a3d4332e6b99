#pragma once

#include <string>
#include <vector>

#include "profcore/detail/view/groups.hpp"
#include "profcore/detail/view/heaviest.hpp"
#include "profcore/detail/view/names.hpp"
#include "profcore/detail/view/neighbours.hpp"
#include "profcore/detail/view/recording/account_json.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::view {

namespace detail {

template <class = void>
void put_name(json_writer& json, const std::string& name, const std::string& qualifier) {
  json.field("name", name);
  if (!qualifier.empty()) json.field("qualifier", qualifier);
}

template <class = void>
void put_row(json_writer& json, const ranked& row) {
  put_name(json, row.name, row.qualifier);
  row.symbol.empty() ? json.field("functions", row.functions) : json.field("symbol", row.symbol);
  json.field("weight", row.weight).field("share", row.share).field("running_share", row.running_share);
  json.field("total_weight", row.total_weight).field("total_share", row.total_share);
}

/// A whole number while that is exact.
template <class = void>
void put_total(json_writer& json, double total) {
  total < 0x1p53 ? json.field("total", static_cast<std::uint64_t>(total)) : json.field("total", total);
}

/// The names of some functions of `viewed`.
template <class = void>
std::vector<shown_name> names_among(const profile& viewed, std::vector<const function*> listed,
                                    const demangler& demangle) {
  add_namesakes(listed, viewed);
  std::vector<shown_name> names = shown_names(listed, demangle);
  // `options::heaviest_only` may have left a static function's namesakes out.
  for (std::size_t i = 0; i < names.size() && viewed.family == profile_family::instr; ++i) {
    if (names[i].qualifier.empty() && listed[i]->name != listed[i]->symbol)
      names[i].qualifier = last_component(listed[i]->file);
  }
  return names;
}

/// Ranks single functions.
template <class = void>
class function_ranker {
 public:
  function_ranker(const profile& viewed, stack_kind stacks, const top_options& options)
      : viewed_(viewed), options_(options) {
    if (stacks != stack_kind::none) totals_ = total_weights(viewed);
  }

  weighed entry(std::size_t i) const {
    const function& each = viewed_.functions[i];
    return {static_cast<double>(options_.sorts_by_total ? total_of(i) : each.weight), each.name, i};
  }

  /// Leaves the heaviest entries, and gives their rows without shares.
  std::vector<ranked> rows_of(std::vector<weighed>& entries) const {
    keep_heaviest(entries, options_.limit);
    std::vector<const function*> listed;
    for (const weighed& each : entries) listed.push_back(&viewed_.functions[each.index]);
    std::vector<shown_name> names = names_among(viewed_, listed, options_.demangle);
    std::vector<ranked> rows;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      rows.push_back({.name = std::move(names[i].name),
                      .symbol = std::string(listed[i]->name),
                      .weight = listed[i]->weight,
                      .total_weight = total_of(entries[i].index),
                      .qualifier = std::move(names[i].qualifier)});
    }
    return rows;
  }

 private:
  std::uint64_t total_of(std::size_t i) const { return totals_.empty() ? viewed_.functions[i].weight : totals_[i]; }

  const profile& viewed_;
  const top_options& options_;
  std::vector<std::uint64_t> totals_;  ///< Empty without stacks.
};

template <class = void>
void rank_functions(const profile& viewed, const top_options& options, ranking& out) {
  const function_ranker<> ranker(viewed, out.stacks, options);
  std::vector<weighed> order;
  for (std::size_t i = 0; i < viewed.functions.size(); ++i) {
    if (const weighed entry = ranker.entry(i); entry.weight != 0) order.push_back(entry);
  }
  out.all_rows = order.size() + viewed.remainder.functions_with_weight;
  out.rows = ranker.rows_of(order);
}

template <class = void>
void rank_groups(const profile& viewed, const top_options& options, ranking& out) {
  string_pool names;
  std::vector<ranked> groups;
  std::vector<std::uint32_t> groups_of_functions(viewed.functions.size(), no_index), groups_of_frames;
  const auto group_at = [&](std::size_t function) {
    std::uint32_t& id = groups_of_functions[function];
    if (id == no_index) id = names.intern(group_of(viewed.functions[function], options));
    if (id == groups.size()) groups.push_back({.name = std::string(names[id]), .functions = 0});
    return id;
  };
  for (std::size_t i = 0; i < viewed.functions.size(); ++i) {
    if (viewed.functions[i].weight == 0) continue;
    const std::uint32_t id = group_at(i);
    groups[id].weight = saturating_add(groups[id].weight, viewed.functions[i].weight);
    ++groups[id].functions;
  }
  for (const frame& each : viewed.frames) groups_of_frames.push_back(group_at(each.function));
  const std::vector<std::uint64_t> totals = weights_of_stacks(viewed.frames, groups_of_frames, groups.size());
  std::vector<weighed> order;
  for (std::uint32_t i = 0; i < groups.size(); ++i) {
    groups[i].total_weight = totals[i];
    const std::uint64_t weight = options.sorts_by_total ? totals[i] : groups[i].weight;
    if (weight != 0) order.push_back({static_cast<double>(weight), names[i], i});
  }
  out.all_rows = order.size() + viewed.remainder.functions_with_weight;
  keep_heaviest(order, options.limit);
  for (const weighed& each : order) out.rows.push_back(std::move(groups[each.index]));
}

template <class = void>
void set_shares(std::vector<ranked>& rows, double total) {
  double running = 0;
  for (ranked& row : rows) {
    running += static_cast<double>(row.weight);
    row.share = share_of(row.weight, total);
    row.running_share = total == 0 ? 0 : running / total;
    row.total_share = share_of(row.total_weight, total);
  }
}

/// Fills the lists of `out.functions`, whose functions are `chosen`.
template <class = void>
void add_surroundings(const profile& viewed, const std::vector<weighed>& chosen, const top_options& options,
                      inspection& out) {
  struct lists {
    std::vector<weighed> callers, callees, places;
  };
  table<std::uint64_t, lists> found;
  std::vector<bool> is_chosen(viewed.functions.size());
  for (const weighed& each : chosen) found.insert(each.index), is_chosen[each.index] = true;
  const std::vector<edge> edges = edges_around(viewed, is_chosen);
  table<std::uint32_t, bool> ends;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const edge& each = edges[i];
    const double rank = rank_of(each, out.stacks);
    if (lists* of = found.find(each.callee)) of->callers.push_back({rank, viewed.functions[each.caller].name, i});
    if (lists* of = found.find(each.caller)) of->callees.push_back({rank, viewed.functions[each.callee].name, i});
    ends.insert(each.caller), ends.insert(each.callee);
  }
  for (std::size_t i = 0; i < viewed.places.size(); ++i) {
    if (lists* of = found.find(viewed.places[i].function))
      of->places.push_back({static_cast<double>(viewed.places[i].weight), {}, i});
  }

  std::vector<const function*> named;
  for (const auto& end : ends) named.push_back(&viewed.functions[end.key]);
  const std::vector<shown_name> names = names_among(viewed, named, options.demangle);
  const double total = total_weight(viewed);
  const auto neighbours_of = [&](std::vector<weighed>& entries, std::uint32_t edge::* end) {
    keep_heaviest(entries, options.limit);
    std::vector<neighbour> neighbours;
    for (const weighed& entry : entries) {
      const edge& each = edges[entry.index];
      const shown_name& shown = names[ends.index_of(each.*end)];
      neighbours.push_back({shown.name, each.calls, each.weight, share_of(each.weight, total), shown.qualifier});
    }
    return neighbours;
  };
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    lists& around = found[chosen[i].index];
    function_details& details = out.functions[i];
    details.callers = neighbours_of(around.callers, &edge::caller);
    details.callees = neighbours_of(around.callees, &edge::callee);
    keep_heaviest(around.places, options.limit);
    for (const weighed& entry : around.places) details.places.push_back(viewed.places[entry.index]);
  }
}

}  // namespace detail

PROFCORE_DEFINITION ranking top(const profile& viewed, const top_options& options) {
  ranking out{.unit = viewed.unit,
              .by = options.by,
              .total = total_weight(viewed),
              .functions = viewed.functions.size() + viewed.remainder.functions,
              .functions_with_weight = viewed.remainder.functions_with_weight,
              .stacks = stacks_of(viewed),
              .weight_is = describe_weight(viewed),
              .recording = viewed.recording};
  for (const function& each : viewed.functions) out.functions_with_weight += each.weight != 0 ? 1 : 0;
  options.by == grouping::function ? detail::rank_functions(viewed, options, out)
                                   : detail::rank_groups(viewed, options, out);
  detail::set_shares(out.rows, out.total);
  return out;
}

PROFCORE_DEFINITION inspection inspect(const profile& viewed,
                                       const std::function<bool(std::string_view)>& is_wanted,
                                       const top_options& options) {
  inspection out{.unit = viewed.unit,
                 .place_kind = viewed.place_kind,
                 .stacks = stacks_of(viewed),
                 .weight_is = describe_weight(viewed)};
  const detail::function_ranker<> ranker(viewed, out.stacks, options);
  std::vector<detail::weighed> chosen;
  for (std::size_t i = 0; i < viewed.functions.size(); ++i) {
    const function& each = viewed.functions[i];
    if (is_wanted(each.name) || (each.symbol != each.name && is_wanted(each.symbol)) ||
        is_wanted(readable_name(each, options.demangle)))
      chosen.push_back(ranker.entry(i));
  }
  out.matches = chosen.size();
  std::vector<ranked> rows = ranker.rows_of(chosen);
  detail::set_shares(rows, total_weight(viewed));
  for (std::size_t i = 0; i < rows.size(); ++i)
    out.functions.push_back({std::move(rows[i]), std::string(viewed.functions[chosen[i].index].file)});
  detail::add_surroundings(viewed, chosen, options, out);
  return out;
}

PROFCORE_DEFINITION std::string to_string(const place& at, place_kind kind) {
  constexpr const char* words[] = {"counter ", "line +", "probe ", "block ", "offset "};
  const char* const word = words[static_cast<std::uint8_t>(kind)];
  // A line before the function's first, as one of a macro or an included file can be, wraps around.
  const bool is_before = kind == place_kind::line && at.number >> 15 == 1;
  const std::string name = is_before                    ? detail::concat({"line -", 0x10000 - at.number})
                           : kind == place_kind::offset ? detail::concat({word, detail::hex{at.number}})
                                                        : detail::concat({word, at.number});
  return at.discriminator == 0 ? name : detail::concat({name, ".", at.discriminator});
}

PROFCORE_DEFINITION std::string to_json(const ranking& rows) {
  constexpr const char* groupings[] = {"function", "file", "namespace", "template"};
  json_writer json;
  json.begin_object().field("unit", to_string(rows.unit)).field("weight_is", rows.weight_is);
  json.field("stacks", to_string(rows.stacks)).field("by", groupings[static_cast<std::uint8_t>(rows.by)]);
  detail::put_total(json, rows.total);
  detail::put_recording(json, rows.recording);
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
    for (const neighbour& each : calls) {
      detail::put_name(json.begin_object(), each.name, each.qualifier);
      json.field("calls", each.calls).field("weight", each.weight).field("share", each.share).end_object();
    }
    json.end_array();
  };
  json.begin_object().field("unit", to_string(found.unit)).field("weight_is", found.weight_is);
  json.field("stacks", to_string(found.stacks)).field("matches", found.matches).key("functions").begin_array();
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
