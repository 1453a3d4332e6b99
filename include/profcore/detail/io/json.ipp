#pragma once

#include <cfloat>
#include <charconv>
#include <string>

#include "profcore/detail/base/text.hpp"
#include "profcore/io/json.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1 {

PROFCORE_DEFINITION json_writer& json_writer::key(std::string_view name) {
  value(name);
  text_ += ": ";
  after_key_ = true;
  return *this;
}

PROFCORE_DEFINITION json_writer& json_writer::value(std::string_view string) {
  literal("\"");
  while (!string.empty()) {
    const char c = string.front();
    const std::size_t length = detail::utf8_length(string);
    if (length == 0 || (length == 1 && c < ' ')) {
      text_.append(length == 0 ? "\\udc" : "\\u00").append(detail::hex_string(string.substr(0, 1)));
    } else {
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += string.substr(0, length);
    }
    string.remove_prefix(length == 0 ? 1 : length);
  }
  text_ += '"';
  return *this;
}

PROFCORE_DEFINITION json_writer& json_writer::real(double number) {
  if (!(number >= -DBL_MAX && number <= DBL_MAX)) return null();
  char digits[32];
  return literal({digits, std::to_chars(digits, std::end(digits), number, std::chars_format::general, 12).ptr});
}

PROFCORE_DEFINITION json_writer& json_writer::literal(std::string_view token) {
  if (!after_key_ && depth_ > 0) text_.append(is_empty_ ? "\n" : ",\n").append(2 * depth_, ' ');
  after_key_ = is_empty_ = false;
  text_ += token;
  return *this;
}

PROFCORE_DEFINITION json_writer& json_writer::open(char bracket) {
  literal({&bracket, 1});
  ++depth_;
  is_empty_ = true;
  return *this;
}

PROFCORE_DEFINITION json_writer& json_writer::close(char bracket) {
  --depth_;
  if (!is_empty_) text_.append("\n").append(2 * depth_, ' ');
  is_empty_ = false;
  text_ += bracket;
  if (depth_ == 0) text_ += '\n';
  return *this;
}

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
