#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/stale/sample/account.hpp"
#include "profcore/detail/stale/sample/builder.hpp"
#include "profcore/detail/stale/sample/code_reader.hpp"
#include "profcore/detail/stale/sample/folding.hpp"
#include "profcore/detail/stale/sample/mover.hpp"
#include "profcore/detail/stale/sample/shape.hpp"
#include "profcore/detail/stale/sample/source_files.hpp"
#include "profcore/detail/stale/sample/untangler.hpp"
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
      if (!place.is_in_binary && !place.is_outside()) foreign += place.weight;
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

/// Aligning takes memory for each place of a function.
template <class = void>
result<void> check_sizes(const source_index<>& olds) {
  constexpr std::size_t most_places = 1 << 16;
  for (std::uint32_t i = 0; i < olds.functions.size(); ++i) {
    const std::vector<source_place>& places = olds.functions[i].places;
    if (places.size() <= most_places || std::ranges::none_of(places, &source_place::is_in_profile)) continue;
    return fail(errc::limit_exceeded, {"the function ", olds.name_of(i), " has ", places.size(),
                                       " lines or probes, and re-targeting aligns up to ", most_places});
  }
  return {};
}

}  // namespace detail

PROFCORE_DEFINITION result<retargeted_samples> retarget(const sample::profile& old_profile,
                                                        const sample_builds& builds,
                                                        const retarget_options& options) {
  using namespace detail;
  const bool by_files = names_files(old_profile), has_old_code = !builds.old_binary.empty();
  const code_options reading{old_profile.kind.probe_based, by_files, builds.max_code_bytes};
  source_index<> olds, news;
  machine_code<> old_code, code;
  if (has_old_code) {
    const result<void> read =
        code_reader<>::read(builds.old_binary, builds.old_debug_file, reading, olds, old_code);
    if (!read) return with_remedy_replaced(read.error(), remedy::symbol_debug_file, remedy::stale_old_debug_file);
  }
  PROFCORE_DETAIL_TRY(code_reader<>::read(builds.new_binary, builds.new_debug_file, reading, news, code));
  const sample::profile with_files =
      by_files ? with_files_in_names(old_profile, olds, options.on_warning) : sample::profile();
  old_samples<> samples(by_files ? with_files : old_profile, olds, news, has_old_code);
  restore_folded(samples, olds, old_code, news, code);
  if (by_files) label_by_files(olds, news);
  PROFCORE_DETAIL_TRY(check_sizes(olds));
  olds.finish();
  news.finish();
  if (has_old_code) PROFCORE_DETAIL_TRY(check_old_binary(olds, builds.old_binary, options.on_warning));
  source_pairs<> pairs(olds, news, samples.has_branches, has_old_code ? &old_code : nullptr, code,
                       options.matching);
  std::vector<sample::function> untangled;
  if (!pairs.tangled_places.empty()) {
    untangled = untangler<>(samples, pairs, old_code, options.max_inferred_blocks).run();
    samples.use_tops(untangled);
  }

  placed_weights placed;
  retargeted_samples out{{old_profile.kind}};
  const shape_fit fit =
      has_old_code ? compare_shape(samples, olds, olds, old_code) : compare_shape(samples, olds, news, code);
  const bool has_same_lines = pairs.has_same_lines();
  bool keeps_shape = has_own_shape(samples.profile, fit, has_old_code);
  if (!keeps_shape) {
    sample_layer<> laid(samples, pairs, code);
    if (laid.has_given_up()) {
      return fail(errc::limit_exceeded,
                  {"following the profile's calls into this binary's inlined code takes over ", laid.work_a_line,
                   " steps a line"})
          .in_file(builds.new_binary);
    }
    sample_builder<> builder(samples, olds, news, pairs, code, laid);
    keeps_shape = has_same_lines && builder.is_all_settled();
    if (!keeps_shape) {
      out.profile.functions = std::move(builder).run(options.max_inferred_blocks);
      placed = std::move(laid.placed);
      const auto is_folded = [&](std::uint32_t function) { return code.is_folded(function); };
      for (sample::function& each : sample_mover<>(samples, news, pairs, placed).run(is_folded))
        out.profile.functions.push_back(std::move(each));
    }
  }
  if (keeps_shape) {
    // The same code keeps the same profile, although a comment shifts the offsets of code without a line.
    if (has_same_lines) pairs.keep_offsets();
    out.profile.functions = sample_mover<>(samples, news, pairs, placed).run([](std::uint32_t) { return true; });
  }
  out.report = sample_accountant<>(samples, olds, news, pairs, out.profile.functions).run(placed);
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
  return out;
}

}  // namespace profcore::inline v1::stale
