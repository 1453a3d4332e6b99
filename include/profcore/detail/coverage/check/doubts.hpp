#pragma once

// Why a threshold can't be judged: whatever may make the figures better than the truth.

#include <string>
#include <vector>

#include "profcore/coverage/checks.hpp"
#include "profcore/detail/coverage/account_text.hpp"
#include "profcore/detail/coverage/project.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// A function that counts as missed, or whose counts are too low, is no cause for doubt.
template <class = void>
bool casts_doubt(const project<>& all, const function_report& each, const threshold& wanted) {
  if (all.has_patch && !all.files[all.files.find(each.path)].added.meets(each.lines) &&
      each.fate != function_fate::lost_namesake)
    return false;
  if (is_mismatch(each.fate)) return !all.keeps_mismatched;
  if (each.fate == function_fate::broken_decisions) return wanted.metric == metric::mcdc;
  return each.fate == function_fate::ambiguous || each.fate == function_fate::pooled ||
         each.fate == function_fate::maybe_pooled || each.fate == function_fate::lost_namesake;
}

/// Each doubt stands once, under the first threshold that it concerns.
template <class = void>
PROFCORE_DETAIL_COLD std::vector<shortfall> find_doubts(const project<>& all,
                                                        std::span<const threshold> thresholds) {
  std::vector<shortfall> doubts;
  const auto add = [&](const threshold& wanted, const std::string& path, pieces why) {
    doubts.push_back({wanted, path, {}, 0, concat(why)});
  };
  const threshold& first = thresholds.front();
  for (const binary_report& each : all.account.binaries) {
    if (each.fate == binary_fate::not_found && !each.linked_by.empty())
      add(first, each.path, {each.linked_by, " links this library, which was not found; name it too"});
  }
  for (const profile_report& each : all.account.profiles) {
    if (each.fate == profile_fate::mixed_builds)
      add(first, each.path, {"it may hold the counts of another build; ", mixed_advice});
    for (const lost_data_text& text : lost_data_texts) {
      if (each.fate == text.fate) add(first, each.path, {each.cause, "; ", text.advice});
    }
  }
  for (const source_report& each : all.account.sources) {
    if (each.fate == source_fate::changed)
      add(first, each.path, {"near line ", each.line, " it no longer fits what was compiled; ", rebuild_advice});
    if (each.fate == source_fate::unmapped_code)
      add(first, each.path, {"line ", each.line, " is in no function that a binary has; ", unmapped_advice});
    if (each.fate == source_fate::not_built && (all.has_patch || !is_header(each.path)))
      add(first, each.path,
          {"no binary has code from this source; build it for coverage",
           is_header(each.path) ? ", and not as a system header or one that CMake precompiles" : "",
           ", or exclude it"});
    if (each.fate == source_fate::earlier_build)
      add(first, each.path,
          {"only binaries of an earlier build have its code; rebuild or remove them, or exclude it"});
  }
  for (const function_report& each : all.account.functions) {
    const auto wanted =
        std::ranges::find_if(thresholds, [&](const threshold& one) { return casts_doubt(all, each, one); });
    if (wanted != thresholds.end())
      add(*wanted, each.path,
          {describe(each), " is a function ", text_of(each.fate).what, "; ", text_of(each.fate).advice});
  }
  for (const threshold& each : thresholds) {
    if (each.metric == metric::mcdc && !all.measures_decisions)
      add(each, {}, {"nothing measures it; compile with -fcoverage-mcdc, or GCC's -fcondition-coverage"});
    if ((each.metric == metric::branches && !all.measures_branches) ||
        (each.metric == metric::regions && !all.measures_regions))
      add(each, {}, {"no input has any, so the compiler may not measure them"});
  }
  return doubts;
}

}  // namespace profcore::inline v1::coverage::detail
