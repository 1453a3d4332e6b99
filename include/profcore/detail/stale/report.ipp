#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/text/escape.hpp"
#include "profcore/io/json.hpp"
#include "profcore/match/report.hpp"

namespace profcore::inline v1::stale {

namespace detail {

using namespace profcore::detail;

template <class = void>
void put_tally(json_writer& json, std::string_view name, const tally& part, const tally& whole) {
  json.key(name).begin_object().field("functions", part.functions).field("weight", part.weight);
  json.field("percent_of_functions", part.percent_of_functions(whole));
  json.field("percent_of_weight", part.percent_of_weight(whole)).end_object();
}

template <class = void>
void put_stages(json_writer& json, const std::vector<stage_count>& stages) {
  json.key("stages").begin_array();
  for (const stage_count& each : stages)
    json.begin_object().field("stage", to_string(each.stage)).field("matched", each.matched).end_object();
  json.end_array();
}

template <class = void>
void put_figures(json_writer& json, const bolt_figures& figures) {
  json.key("llvm_bolt").begin_object().field("binary_functions", figures.binary_functions);
  put_tally(json, "profiled", figures.profiled, figures.profiled);
  put_tally(json, "stale", figures.stale(), figures.profiled);
  put_tally(json, "invalid", figures.invalid, figures.profiled);
  put_tally(json, "inferred", figures.inferred, figures.profiled);
  json.field("unoptimizable_functions", figures.unoptimizable_functions)
      .field("ignored_functions", figures.ignored_functions);
  put_stages(json, figures.stages);
  json.key("stale_functions").begin_array();
  for (const stale_function& each : figures.stale_functions) {
    json.begin_object()
        .field("name", each.name)
        .field("weight", each.weight)
        .field("inferred", each.is_inferred)
        .end_object();
  }
  json.end_array().end_object();
}

/// Such as `12.5%`.
inline std::string percent_text(double percent) {
  const auto tenths = static_cast<std::uint64_t>(std::lround(std::clamp(percent, 0.0, 100.0) * 10));
  return concat({tenths / 10, ".", tenths % 10, "%"});
}

inline std::string losses_text(const report& account) {
  const auto share = [&](const tally& part) { return percent_text(part.percent_of_weight(account.total)); };
  return concat({share(account.lost()), " of the weight is lost (", share(account.invalid), " invalid, ",
                 share(account.unmatched), " unmatched, ", share(account.unplaced), " in code that is gone)"});
}

template <class = void>
void put_function(json_writer& json, const function_report& each) {
  json.begin_object().field("old_name", each.old_name).field("weight", each.weight);
  json.field("fate", to_string(each.fate));
  if (!each.new_name.empty()) json.field("new_name", each.new_name).field("stage", to_string(each.stage));
  json.field("renamed", each.is_renamed()).field("evidence", each.evidence);
  json.field("kept", each.kept())
      .field("moved", each.moved())
      .field("lost", each.lost)
      .field("gained", each.gained);
  json.key("moves").begin_array();
  for (const moved_weight& move : each.moves)
    json.begin_object().field("to", move.to).field("weight", move.weight).end_object();
  json.end_array().end_object();
}

}  // namespace detail

PROFCORE_DEFINITION result<void> check_losses(const report& account, double max_lost_percent) {
  if (account.looks_swapped) {
    return detail::fail(
        errc::empty,
        {"the old profile has no counts and the new build's description has some; the two are probably swapped"});
  }
  const tally kept = account.exact + account.renamed + account.inferred, lost = account.lost();
  if (account.total.weight != 0 ? kept.weight == 0 : account.total.functions != 0 && kept.functions == 0) {
    const bool were_found = account.invalid.percent_of_weight(lost) > 50;
    return detail::fail(errc::empty, {"no function with a count could be carried over; ",
                                      were_found ? "the new build has them, but all have changed"
                                                 : "the new build is probably of another program"});
  }
  if (lost.percent_of_weight(account.total) <= max_lost_percent) return {};
  return detail::fail(errc::data_loss,
                      {detail::losses_text(account), ", which is more than the share that may be lost"});
}

PROFCORE_DEFINITION result<void> check_staleness(const report& account, double threshold_percent) {
  const std::string threshold = detail::format_real(threshold_percent, std::chars_format::general, 6) + '%';
  const tally stale = account.stale();
  if (const double share = stale.percent_of_functions(account.profiled()); share > threshold_percent) {
    return detail::fail(
        errc::stale,
        {stale.functions, " (", detail::percent_text(share), " of all profiled) ",
         stale.functions == 1 ? "function has" : "functions have",
         " invalid (possibly stale) profile; stale functions exceed specified threshold of ", threshold});
  }
  const double lost = account.lost().percent_of_weight(account.total);
  if (lost > threshold_percent)
    return detail::fail(errc::stale,
                        {detail::losses_text(account), ", which exceeds the threshold of ", threshold});
  if (lost > 50) return detail::fail(errc::stale, {detail::losses_text(account), ", which no threshold allows"});
  return {};
}

PROFCORE_DEFINITION std::string to_json(const report& account) {
  json_writer json;
  json.begin_object();
  if (account.family == profile_family::bolt) detail::put_figures(json, account.llvm_bolt);
  detail::put_tally(json, "total", account.total, account.total);
  for (const auto& [name, part] : {std::pair{fate::exact, account.exact},
                                   {fate::renamed, account.renamed},
                                   {fate::inferred, account.inferred},
                                   {fate::invalid, account.invalid},
                                   {fate::unmatched, account.unmatched}}) {
    detail::put_tally(json, to_string(name), part, account.total);
  }
  for (const auto& [name, part] : {std::pair{"kept", account.kept},
                                   {"moved", account.moved},
                                   {"lost", account.lost()},
                                   {"gained", account.gained}})
    detail::put_tally(json, name, part, account.total);
  detail::put_stages(json, account.stages);
  json.key("functions").begin_array();
  for (const function_report& each : account.functions) detail::put_function(json, each);
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::stale
