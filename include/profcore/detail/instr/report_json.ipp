#pragma once

#include "profcore/instr/report_json.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// Begins the object of a function.
inline json_writer& begin_function(json_writer& json, const record& each) {
  return json.begin_object().field("name", each.name).field("hash", concat({each.hash}));
}

template <class = void>
void put_json_sites(json_writer& json, const record& each, value_kind kind, const name_table& names) {
  json.begin_array();
  for (const value_site site : each.sites(kind)) {
    json.begin_array();
    for (const value_count& entry : site) {
      json.begin_object();
      kind == value_kind::memop_size ? json.field("size", entry.value) : json.field("name", names[entry.value]);
      json.field("count", entry.count).end_object();
    }
    json.end_array();
  }
  json.end_array();
}

template <class = void>
void put_json_summary(json_writer& json, const summary& figures) {
  json.begin_object().field("functions", figures.functions).field("counters", figures.counters);
  json.field("max_function_count", figures.max_function_count)
      .field("max_internal_count", figures.max_internal_count);
  json.field("total_count", figures.total_count).key("cutoffs").begin_array();
  for (const cutoff_entry& entry : figures.cutoffs) {
    json.begin_object().field("cutoff", entry.cutoff).field("min_count", entry.min_count);
    json.field("num_counts", entry.num_counts).end_object();
  }
  json.end_array().end_object();
}

template <class = void>
void put_json_figures(json_writer& json, std::string_view key, const overlap_figures& figures) {
  json.key(key).begin_object().field("counters", figures.counters).field("call_targets", figures.values[0]);
  json.field("memop_sizes", figures.values[1]).field("vtables", figures.values[2]).end_object();
}

}  // namespace detail

PROFCORE_DEFINITION std::string to_json(const metadata& facts, const summary& figures,
                                        std::span<const record> functions, const name_table& names) {
  json_writer json;
  json.begin_object().field("format", to_string(facts.format)).field("version", facts.version);
  detail::put_json_summary(json.field("kind", to_string(facts.kind)).key("summary"), figures);
  json.key("binary_ids").begin_array();
  for (const std::string& id : facts.binary_ids) json.value(detail::hex_string(id));
  json.end_array().field("traces_seen", facts.traces_seen).key("traces").begin_array();
  for (const temporal_trace& trace : facts.traces) {
    json.begin_object().field("weight", trace.weight).key("functions").begin_array();
    for (const std::uint64_t function : trace.functions) json.value(names[function]);
    json.end_array().end_object();
  }
  json.end_array().key("functions").begin_array();
  for (const record& each : functions) {
    detail::begin_function(json, each).key("counters").begin_array();
    for (const std::uint64_t count : each.counters) json.value(count);
    json.end_array().field("bitmap", detail::hex_string(as_text(std::as_bytes(each.bitmap))));
    detail::put_json_sites(json.key("call_targets"), each, value_kind::call_target, names);
    detail::put_json_sites(json.key("vtables"), each, value_kind::vtable, names);
    detail::put_json_sites(json.key("memop_sizes"), each, value_kind::memop_size, names);
    json.end_object();
  }
  return json.end_array().end_object().text();
}

PROFCORE_DEFINITION std::string to_json(const overlap_report& report) {
  json_writer json;
  const auto put_overlap = [&](const auto& part) {
    detail::put_json_figures(json, "overlap", part.overlap);
    detail::put_json_figures(json, "base_total", part.base_total);
    detail::put_json_figures(json, "test_total", part.test_total);
  };
  const auto put_list = [&](std::string_view key, std::span<const unmatched_function> list) {
    json.key(key).begin_array();
    for (const unmatched_function& each : list)
      detail::begin_function(json, *each.function).field("share", each.share).end_object();
    json.end_array();
  };
  json.begin_object().field("shared_functions", report.shared_functions);
  json.field("mismatched_functions", report.mismatched_functions)
      .field("test_only_functions", report.test_only_functions);
  json.field("base_only_functions", report.base_only_functions);
  put_overlap(report);
  detail::put_json_figures(json, "mismatched", report.mismatched);
  detail::put_json_figures(json, "test_only", report.test_only);
  detail::put_json_figures(json, "base_only", report.base_only);
  json.key("functions").begin_array();
  for (const function_overlap& each : report.functions) {
    detail::begin_function(json, *each.test);
    put_overlap(each);
    json.end_object();
  }
  json.end_array();
  put_list("mismatched_list", report.mismatched_list);
  put_list("test_only_list", report.test_only_list);
  put_list("base_only_list", report.base_only_list);
  return json.end_object().text();
}

}  // namespace profcore::inline v1::instr
