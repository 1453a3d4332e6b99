#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/match/account.hpp"
#include "profcore/detail/stale/sample/builder.hpp"
#include "profcore/detail/stale/sample/code_reader.hpp"
#include "profcore/detail/stale/sample/mover.hpp"
#include "profcore/detail/stale/sample/source_files.hpp"
#include "profcore/stale/sample.hpp"

namespace profcore::inline v1::stale {

namespace detail {

/// A profile has only the places that its binary has.
template <class = void>
result<void> check_old_binary(const source_index<>& olds, const std::string& path,
                              const warning_handler& on_warning) {
  constexpr double doubtful_percent = 1, impossible_percent = 10;
  wide_sum all, foreign;
  for (const source_function& each : olds.functions) {
    for (const source_place& place : each.places) {
      all += place.weight;
      if (!place.is_in_binary) foreign += place.weight;
    }
  }
  const double percent = foreign.percent_of(all);
  if (percent <= doubtful_percent) return {};
  const diagnostic finding =
      fail(errc::wrong_binary, {static_cast<unsigned>(percent),
                                "% of the profile's samples are at places that this binary does not have; the old "
                                "binary must be the one that was profiled"})
          .in_file(path);
  if (percent > impossible_percent) return finding;
  warn(on_warning, finding);
  return {};
}

/// Whether a profile says more than how its binary was inlined: it has contexts, or inlinees that were made of
/// them.
template <class = void>
bool has_own_shape(const old_samples<>& samples, const machine_code<>& old_code) {
  const sample::profile_kind& kind = samples.profile.kind;
  bool found =
      sample::detail::has_contexts(samples.profile) || kind.preinlined || (kind.probe_based && kind.flow_sensitive);
  for (const sample::function& top : samples.profile.functions) {
    sample::detail::walk(top, [&](const sample::function& each) { found = found || each.attributes != 0; });
    const std::uint32_t scope = old_code.own_scope_of(samples.id_of(top.name));
    if (scope == no_index) continue;
    index_list inlined;
    for (const std::uint32_t each : old_code.scopes[scope].inlinees)
      inlined.push_back(old_code.scopes[each].function);
    make_set(inlined);
    for (const sample::function& each : top.inlinees) {
      const std::uint32_t callee = samples.id_of(each.name);
      found = found || (!contains(inlined, callee) && old_code.direct_calls.find({scope, callee}) != nullptr);
    }
  }
  return found;
}

template <class = void>
void account_for_samples(const source_index<>& olds, const source_index<>& news, const source_pairs<>& pairs,
                         bool follows_moved_code, report& out) {
  std::vector<const function_match*> match_of(olds.functions.size());
  for (const function_match& each : pairs.matches()) match_of[each.old_index] = &each;
  for (std::uint32_t i = 0; i < olds.functions.size(); ++i) {
    const source_function& old_function = olds.functions[i];
    if (!old_function.is_in_profile) continue;
    const std::uint32_t partner = pairs.partner(i);
    function_report& entry = out.functions.emplace_back(unmatched_function(olds.label_of(i), old_function.weight));
    wide_sum placed;
    bool has_moved = partner == no_index || old_function.checksum != news.functions[partner].checksum;
    std::uint32_t host = no_index;
    for (std::size_t k = 0; k < old_function.places.size(); ++k) {
      const source_place& place = old_function.places[k];
      const place_target& target = pairs.targets_of(i)[k];
      if (target.exists() && (follows_moved_code || target.function == partner)) {
        placed += place.weight;
        host = target.function;
      }
      has_moved = has_moved || (place.weight != 0 && line_of(place.at) >= 0 &&
                                (target.function != partner || target.at != place.at));
    }
    if (partner != no_index) {
      note_partner(entry, *match_of[i], news.label_of(partner));
      entry.fate = !has_moved                                ? kept_fate(entry)
                   : placed == 0 && old_function.weight != 0 ? fate::invalid
                                                             : fate::inferred;
    } else if (placed.share_of(old_function.weight) > 0.5) {
      entry.fate = fate::inferred;
      entry.evidence = concat({"its lines are in ", news.label_of(host)});
    }
  }
  out.stages = pairs.stages;
  out.family = profile_family::sample;
  sum_up(out);
}

}  // namespace detail

PROFCORE_DEFINITION result<retargeted_samples> retarget(const sample::profile& old_profile,
                                                        const sample_builds& builds,
                                                        const retarget_options& options) {
  using namespace detail;
  const bool by_probes = old_profile.kind.probe_based, by_files = names_files(old_profile),
             has_old_code = !builds.old_binary.empty();
  source_index<> olds, news;
  machine_code<> old_code, code;
  if (has_old_code)
    PROFCORE_DETAIL_TRY(code_reader<>::read(builds.old_binary, by_probes, by_files, olds, old_code));

  PROFCORE_DETAIL_TRY(code_reader<>::read(builds.new_binary, by_probes, by_files, news, code));
  const sample::profile with_files =
      by_files ? with_files_in_names(old_profile, olds, options.on_warning) : sample::profile();
  const old_samples<> samples(by_files ? with_files : old_profile, olds, news, has_old_code);
  if (by_files) label_by_files(olds, news);
  olds.finish();
  news.finish();
  if (has_old_code) PROFCORE_DETAIL_TRY(check_old_binary(olds, builds.old_binary, options.on_warning));
  const source_pairs<> pairs(olds, news, has_old_code, options.matching);

  const bool keeps_shape = has_own_shape(samples, old_code);
  retargeted_samples out{{old_profile.kind}};
  out.profile.functions = keeps_shape
                              ? sample_mover<>(samples, news, pairs).run()
                              : sample_builder<>(samples, olds, news, pairs, code).run(options.max_inferred_blocks);
  const auto partner_of = [&](std::string_view name) {
    const std::uint32_t known = olds.find(name);
    return known == no_index ? no_index : pairs.partner(known);
  };
  // The list tells the compiler that a function without samples is cold, which is known only of those that were
  // there.
  for (const std::string& symbol : old_profile.symbols) {
    const std::uint32_t partner = partner_of(symbol);
    out.profile.symbols.emplace_back(partner == no_index ? symbol : news.name_of(partner));
  }
  for (const sample::function_source& each : samples.profile.sources) {
    if (const std::uint32_t partner = partner_of(each.name.text()); partner != no_index)
      out.profile.sources.push_back({.name = news.name_of(partner), .timestamp = each.timestamp});
  }
  out.profile.hashed_symbols = old_profile.hashed_symbols;
  const std::vector<conflict> conflicts = normalize(out.profile, options.on_warning);
  if (!conflicts.empty()) warn(options.on_warning, conflict_warning(conflicts));
  if (by_files || !old_profile.sources.empty()) {
    sample::profile plain =
        sample::detail::with_plain_names(out.profile, sample::detail::namesakes::stay_apart, options.on_warning);
    out.profile.functions = std::move(plain.functions);
    out.profile.sources = std::move(plain.sources);
    if (old_profile.sources.empty()) out.profile.sources.clear();
  }
  account_for_samples(olds, news, pairs, !keeps_shape, out.report);
  return out;
}

}  // namespace profcore::inline v1::stale
