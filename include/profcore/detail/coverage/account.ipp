#pragma once

#include <string>
#include <string_view>

#include "profcore/detail/coverage/account_text.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::coverage {

PROFCORE_DEFINITION std::string to_json(const account& inputs) {
  constexpr std::string_view binary_fates[] = {"ran",         "never-ran",  "earlier-build", "compiler-probe",
                                               "no-mapping",  "unreadable", "not-found",     "counts-lost",
                                               "unused-build"};
  constexpr std::string_view profile_fates[] = {
      "used",  "empty",   "fits-no-binary", "other-build",   "mixed-builds",
      "stale", "damaged", "no-notes",       "never-written", "temporary-program"};
  constexpr std::string_view source_fates[] = {"missing",       "changed",         "not-built", "earlier-build",
                                               "unmapped-code", "outside-project", "fetched",   "generated"};
  json_writer json;
  const auto put_if_any = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) json.field(key, text);
  };
  json.begin_object().field("version", 1).key("binaries").begin_array();
  for (const binary_report& each : inputs.binaries) {
    json.begin_object().field("path", each.path).field("fate", binary_fates[static_cast<std::size_t>(each.fate)]);
    put_if_any("build_id", each.build_id);
    put_if_any("linked_by", each.linked_by);
    put_if_any("cause", each.cause);
    json.end_object();
  }
  json.end_array().key("profiles").begin_array();
  for (const profile_report& each : inputs.profiles) {
    json.begin_object().field("path", each.path).field("fate", profile_fates[static_cast<std::size_t>(each.fate)]);
    put_if_any("cause", each.cause);
    json.key("binaries").begin_array();
    for (const std::size_t index : each.binaries) json.value(index);
    json.end_array().end_object();
  }
  json.end_array().key("functions").begin_array();
  for (const function_report& each : inputs.functions) {
    json.begin_object().field("name", each.name).field("fate", detail::text_of(each.fate).key);
    put_if_any("demangled", detail::demangled(each.name));
    json.field("binary", each.binary).field("path", each.path).field("line", each.lines.first).end_object();
  }
  json.end_array().key("sources").begin_array();
  for (const source_report& each : inputs.sources) {
    json.begin_object().field("path", each.path).field("fate", source_fates[static_cast<std::size_t>(each.fate)]);
    if (each.line != 0) json.field("line", each.line);
    json.end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::coverage
