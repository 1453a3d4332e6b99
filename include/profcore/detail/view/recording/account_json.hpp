#pragma once

#include <optional>

#include "profcore/io/json.hpp"
#include "profcore/view/recording.hpp"

namespace profcore::inline v1::view::detail {

/// Adds the key `recording` to the open object, if there is an account.
template <class = void>
void put_recording(json_writer& json, const std::optional<recording_account>& account) {
  if (!account) return;
  json.key("recording").begin_object().field("event", account->event).field("weight_unit", unit_of(*account));
  json.field("has_inlined", account->has_inlined).field("has_copied_stacks", account->has_copied_stacks);
  json.field("samples", account->samples).field("not_selected", account->not_selected).field("lost", account->lost);
  json.key("other_events").begin_array();
  for (const sampled_event& each : account->other_events)
    json.begin_object().field("name", each.name).field("samples", each.samples).end_object();
  json.end_array().key("binaries").begin_array();
  for (const sampled_binary& each : account->binaries) {
    json.begin_object().field("name", each.name).field("path", each.path).field("build_id", each.build_id);
    json.field("samples", each.samples).field("weight", each.weight);
    json.field("samples_without_symbol", each.samples_without_symbol).field("problem", each.problem);
    json.key("files_read").begin_array();
    for (const std::string& path : each.files_read) json.value(path);
    json.end_array().end_object();
  }
  json.end_array().end_object();
}

}  // namespace profcore::inline v1::view::detail
