#pragma once

#include <string>
#include <string_view>

#include "profcore/detail/sample/model.hpp"
#include "profcore/io/json.hpp"
#include "profcore/sample/json.hpp"

namespace profcore::inline v1::sample {

namespace detail {

inline json_writer& begin_located(json_writer& json, line_location at) {
  json.begin_object().field("line", at.offset);
  return at.discriminator != 0 ? json.field("discriminator", at.discriminator) : json;
}

/// An array under `key`, unless it would be empty.
template <class Items, class Put>
void put_any(json_writer& json, std::string_view key, const Items& items, Put put) {
  if (items.empty()) return;
  json.key(key).begin_array();
  for (const auto& item : items) put(item);
  json.end_array();
}

template <class = void>
void put_function(json_writer& json, const function& samples, bool is_top) {
  json.begin_object().field("name", to_string(samples.name)).field("total", samples.total);
  if (is_top) json.field("head", samples.head);
  put_any(json, "body", samples.body, [&](const body_line& line) {
    begin_located(json, line.at).field("samples", line.count);
    put_any(json, "calls", hottest_first(line), [&](const call_target* target) {
      json.begin_object().field("function", to_string(target->name)).field("samples", target->count).end_object();
    });
    json.end_object();
  });
  put_any(json, "callsites", samples.inlinees, [&](const function& inlinee) {
    put_function(begin_located(json, inlinee.at).key("samples").begin_array(), inlinee, false);
    json.end_array().end_object();
  });
  json.end_object();
}

template <class = void>
void put_summary(json_writer& json, const summary& figures, const profile_kind& kind) {
  json.key("summary").begin_object().field("kind", to_string(kind)).field("functions", figures.functions);
  json.field("max_function_count", figures.max_function_count).field("max_count", figures.max_count);
  json.field("counters", figures.counters).field("total_count", figures.total_count);
  put_any(json, "cutoffs", figures.cutoffs, [&](const cutoff_entry& entry) {
    json.begin_object().field("cutoff", entry.cutoff).field("min_count", entry.min_count);
    json.field("num_counts", entry.num_counts).end_object();
  });
  json.end_object();
}

}  // namespace detail

PROFCORE_DEFINITION std::string to_json(const listing& shown) {
  const bool has_more = shown.summary != nullptr || shown.symbols != nullptr || shown.hot != nullptr;
  json_writer json;
  if (has_more) json.begin_object().key("functions");
  json.begin_array();
  for (const function* each : shown.functions) detail::put_function(json, *each, true);
  json.end_array();
  if (shown.symbols != nullptr) {
    json.key("symbols").begin_array();
    for (const std::string& symbol : *shown.symbols) json.value(symbol);
    json.end_array();
  }
  if (shown.summary != nullptr) detail::put_summary(json, *shown.summary, shown.kind);
  if (shown.hot != nullptr) {
    json.field("hot_threshold", shown.hot->threshold).key("hot_functions").begin_array();
    for (const hot_function& each : shown.hot->functions) {
      json.begin_object().field("name", full_name(*each.samples)).field("total", each.samples->total);
      json.field("max_count", each.max_count).field("entry_count", each.entry_count).end_object();
    }
    json.end_array();
  }
  return (has_more ? json.end_object() : json).text();
}

PROFCORE_DEFINITION std::string to_json(std::span<const section> sections) {
  json_writer json;
  json.begin_array();
  for (const section& entry : sections) {
    json.begin_object().field("name", to_string(entry.type)).field("offset", entry.offset);
    json.field("size", entry.size).key("flags").begin_array();
    for (const std::string_view name : flag_names(entry)) json.value(name);
    json.end_array().end_object();
  }
  return json.end_array().text();
}

PROFCORE_DEFINITION std::string to_json(const overlap_report& report) {
  json_writer json;
  const auto put_samples = [&](const line_overlap& sums) {
    json.key("samples").begin_object().field("base_total", sums.base_total).field("test_total", sums.test_total);
    json.field("common", sums.common).field("either", sums.either).field("base_only", sums.base_only);
    json.field("test_only", sums.test_only).field("common_share", sums.common_share).end_object();
  };
  const auto put_hot = [&](std::string_view key, const hot_overlap& counts) {
    json.key(key).begin_object().field("shared", counts.shared).field("base_only", counts.base_only);
    json.field("test_only", counts.test_only).end_object();
  };
  json.begin_object().field("similarity", report.similarity);
  put_samples(report.samples);
  json.field("shared_functions", report.shared_functions).field("base_only_functions", report.base_only_functions);
  json.field("test_only_functions", report.test_only_functions);
  put_hot("hot_functions", report.hot_functions);
  put_hot("hot_blocks", report.hot_blocks);
  json.key("functions").begin_array();
  for (const function_overlap& each : report.functions) {
    json.begin_object().field("name", each.name).field("in_base", each.in_base);
    json.field("similarity", each.similarity);
    put_samples(each.samples);
    json.end_object();
  }
  json.end_array().key("unshared_functions").begin_array();
  for (const unshared_function& each : report.unshared) {
    json.begin_object().field("name", each.name).field("in_base", each.in_base).field("in_test", each.in_test);
    json.field("base_share", each.base_share).field("test_share", each.test_share).end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::sample
