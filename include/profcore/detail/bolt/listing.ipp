#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profcore/bolt/listing.hpp"
#include "profcore/detail/bolt/model.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

/// Where the steps of each listed function go.
using step_lists = table<std::string_view, std::vector<counted_step>*>;

template <class = void>
void add_record_steps(const profile& shown, const step_lists& lists) {
  for (const record& each : shown.records) {
    const bool is_branch = each.type == record_type::branch;
    if (each.type == record_type::memory || each.from.symbol >= shown.symbols.size() ||
        (is_branch && each.to.symbol >= shown.symbols.size()))
      continue;
    const auto* const steps = lists.find(shown.symbols[each.from.symbol]);
    if (steps == nullptr) continue;
    const std::string target =
        is_branch && each.to.symbol != each.from.symbol ? shown.symbols[each.to.symbol] + "+" : "";
    (*steps)->push_back({concat({hex{each.from.offset}}),
                         is_branch ? concat({target, hex{each.to.offset}}) : "sampled", each.count});
  }
}

template <class = void>
void add_block_steps(const profile& shown, const step_lists& lists) {
  table<std::uint32_t, const function*> by_id;
  for (const function& each : shown.functions) {
    if (const auto slot = by_id.insert(each.id); slot.is_new) slot.value = &each;
  }
  const auto name_of = [&](std::uint32_t id) {
    const function* const* const found = by_id.find(id);
    return found != nullptr ? (*found)->name : id == 0 ? std::string(unknown_symbol) : concat({"function ", id});
  };
  for (const function& each : shown.functions) {
    const auto* const steps = lists.find(each.name);
    if (steps == nullptr) continue;
    for (const block& part : each.blocks) {
      const std::string from = concat({"block ", part.id});
      if (part.events != 0) (*steps)->push_back({from, "sampled", part.events});
      for (const call& site : part.calls)
        (*steps)->push_back({concat({from, "+", hex{site.offset}}), name_of(site.callee), site.count});
      for (const successor& edge : part.successors)
        (*steps)->push_back({from, concat({"block ", edge.block}), edge.count});
    }
  }
}

}  // namespace detail

PROFCORE_DEFINITION listing list_functions(const profile& counted, const list_options& options) {
  listing list{counted.format, counted.header, summarize(counted), {}, options.with_steps};
  for (const function_summary& each : list.totals.functions) {
    if (list.functions.size() < options.at_most && each.name.find(options.name_part) != std::string::npos)
      list.functions.push_back({each});
  }
  if (!options.with_steps) return list;
  detail::step_lists lists;
  for (listed_function& each : list.functions) lists[each.totals.name] = &each.steps;
  detail::add_record_steps(counted, lists);
  detail::add_block_steps(counted, lists);
  return list;
}

PROFCORE_DEFINITION std::string to_json(const listing& list) {
  const bolt::header& header = list.header;
  json_writer json;
  json.begin_object().field("format", to_string(list.format)).field("kind", content_of(header));
  json.field("bolted", header.is_bolted).field("binary", header.binary_name).field("build_id", header.build_id);
  json.field("events", header.events).field("total_functions", list.totals.functions.size());
  json.field("total_blocks", list.totals.blocks).field("total_records", list.totals.records);
  json.field("total_weight", list.totals.weight).field("total_calls", list.totals.calls);
  json.field("total_mispredictions", list.totals.mispredicted);
  json.field("total_memory_events", list.totals.memory_events);
  json.key("functions").begin_array();
  for (const auto& [each, steps] : list.functions) {
    json.begin_object().field("name", each.name).field("weight", each.weight);
    json.field("executions", each.executions).field("calls", each.calls);
    if (list.has_steps) {
      json.key("counts").begin_array();
      for (const counted_step& step : steps) {
        json.begin_object().field("from", step.from).field("to", step.to).field("count", step.count).end_object();
      }
      json.end_array();
    }
    json.end_object();
  }
  return json.end_array().end_object().text();
}

PROFCORE_DEFINITION std::string to_json(const overlap_report& report, std::string_view base_name,
                                        std::string_view test_name) {
  json_writer json;
  json.begin_object().field("base", base_name).field("test", test_name).field("edges", report.edges);
  json.field("blocks", report.blocks).field("functions", report.functions);
  json.field("shared_functions", report.shared_functions);
  json.field("mismatched_functions", report.mismatched_functions);
  json.field("base_only_functions", report.base_only_functions);
  json.field("test_only_functions", report.test_only_functions);
  json.key("unshared_functions").begin_array();
  for (const unshared_function& each : report.unshared) {
    json.begin_object().field("name", each.name).field("in_base", each.in_base).field("in_test", each.in_test);
    json.field("base_share", each.base_share).field("test_share", each.test_share).end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::bolt
