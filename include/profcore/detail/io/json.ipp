#pragma once

#include <string>

#include "profcore/io/json.hpp"

namespace profcore::inline v1 {

PROFCORE_DEFINITION json_writer& json_writer::begin_object() { return json_.begin_object(), *this; }
PROFCORE_DEFINITION json_writer& json_writer::end_object() { return json_.end_object(), *this; }
PROFCORE_DEFINITION json_writer& json_writer::begin_array() { return json_.begin_array(), *this; }
PROFCORE_DEFINITION json_writer& json_writer::end_array() { return json_.end_array(), *this; }
PROFCORE_DEFINITION json_writer& json_writer::key(std::string_view name) { return json_.escaped_key(name), *this; }
PROFCORE_DEFINITION json_writer& json_writer::value(std::string_view string) { return json_.value(string), *this; }
PROFCORE_DEFINITION json_writer& json_writer::null() { return json_.null(), *this; }

PROFCORE_DEFINITION std::string to_json(const merge_report& report) {
  json_writer json;
  const auto put_warnings = [&](const std::vector<diagnostic>& warnings) {
    json.key("warnings").begin_array();
    for (const diagnostic& warning : warnings) json.value(warning.text());
    json.end_array();
  };
  json.begin_object().field("used", report.count(input_fate::merged)).field("lost", report.lost()).key("error");
  report.error ? json.value(report.error->text()) : json.null();
  json.key("inputs").begin_array();
  for (const input_report& input : report.inputs) {
    constexpr const char* fates[] = {"not-read", "merged", "empty", "failed", "passed-over"};
    json.begin_object().field("path", input.path).field("format", to_string(input.info.format));
    json.field("version", input.info.version).field("kind", input.info.kind).field("records", input.info.records);
    json.field("weight", input.weight).field("fate", fates[static_cast<std::uint8_t>(input.fate)]).key("reason");
    input.reason != pass_reason::none ? json.value(to_string(input.reason)) : json.null();
    json.key("error");
    input.error ? json.value(input.error->text()) : json.null();
    put_warnings(input.warnings);
    json.end_object();
  }
  json.end_array().key("conflicts").begin_array();
  for (const conflict& each : report.conflicts) {
    json.begin_object().field("function", each.function).field("cause", each.cause);
    json.field("kept_total", each.kept_total).field("set_aside_total", each.set_aside_total).end_object();
  }
  json.end_array();
  put_warnings(report.warnings);
  return json.end_object().text();
}

}  // namespace profcore::inline v1
