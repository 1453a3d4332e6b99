#pragma once

#include "profcore/detail/view/pairing.hpp"
#include "profcore/detail/view/recording/account_json.hpp"
#include "profcore/detail/view/stacks.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::view::detail {

/// `pairs` is empty without a baseline.
template <class = void>
void put_json(const profile& viewed, const std::vector<function_pair>& pairs, const write_options& options,
              output& out) {
  json_writer json;
  json.begin_object().field("unit", to_string(viewed.unit)).field("weight_is", describe_weight(viewed));
  put_recording(json, viewed.recording);
  json.field("stacks", to_string(stacks_of(viewed))).key("functions").begin_array();
  for (std::size_t i = 0; i < viewed.functions.size(); ++i) {
    const function& each = viewed.functions[i];
    json.begin_object().field("name", readable_name(each, options.demangle)).field("symbol", each.name);
    json.field("file", each.file).field("weight", each.weight);
    if (viewed.recording) json.field("binary", each.binary);
    if (!pairs.empty()) {
      json.field("old_share", pairs[i].old_share).field("fate", to_string(pairs[i].fate));
      if (pairs[i].fate == fate::renamed) json.field("old_name", old_name_of(pairs[i], options.demangle));
    }
    json.end_object();
  }
  json.end_array().key("calls").begin_array();
  for (const call& each : viewed.calls) {
    json.begin_object().field("caller", each.caller).field("callee", each.callee);
    json.field("count", each.count).end_object();
  }
  json.end_array().key("frames").begin_array();
  for (const frame& each : viewed.frames) {
    json.begin_object().key("parent");
    each.parent == frame::no_parent ? json.null() : json.value(each.parent);
    json.field("function", each.function).field("weight", each.weight).field("inlined", each.is_inlined);
    json.end_object();
  }
  out.put(json.end_array().end_object().text());
}

}  // namespace profcore::inline v1::view::detail
