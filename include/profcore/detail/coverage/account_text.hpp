#pragma once

// The account in words: warnings, and the notices of tables and pages.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage/account.hpp"
#include "profcore/detail/coverage/function_names.hpp"
#include "profcore/detail/coverage/warning_list.hpp"

namespace profcore::inline v1::coverage::detail {

/// What there is to say of one fate of a function, in the order of `function_fate`.
struct function_fate_text {
  std::string_view key;
  errc code;
  std::string_view what, advice;
};

inline constexpr function_fate_text function_fate_texts[] = {
    {"mismatched", errc::stale, "with mismatched data",
     "the profile has the name with another hash, so it is from another build or another program"},
    {"too-few-counters", errc::stale, "with mismatched data",
     "the profile has too few counters or another kind, so it is from a build with other flags"},
    {"ambiguous", errc::conflict, "left out for sharing a name and a hash with another program's",
     "raw profiles in place of a merged one, and build ids, tell programs apart"},
    {"pooled", errc::assumption, "with the counts of several binaries",
     "binaries of one layout share the file that %m names; give each its own LLVM_PROFILE_FILE"},
    {"unnamed", errc::not_found, "left out for having no name",
     "the linker dropped the code, and kept the mapping"},
    {"second-body", errc::data_loss, "that also ran with a body that no binary maps",
     "a binary is missing, or a profile is from an earlier build"},
    {"lost-namesake", errc::data_loss, "that also ran with a body that no binary maps",
     "the linker kept one of two static functions from files of one name; give their object files too"},
    {"negative-counts", errc::overflow, "with negative counts, which are taken as 0",
     "threads raced (-fprofile-update=atomic prevents that), or a call did not return"},
    {"broken-decisions", errc::data_loss, "with MC/DC decisions that are left out",
     "their conditions don't fit together"},
    {"maybe-pooled", errc::assumption, "that may have the counts of another binary of the same layout",
     "a merged or piped profile does not show whether they shared the file that %m names; name the raw profiles"},
};

inline constexpr std::string_view rebuild_advice =
    "build and run again, without a compiler cache if only comments changed";
inline constexpr std::string_view mixed_advice =
    "remove old profiles before the tests run, and name every program that ran or give the raw profiles";
inline constexpr std::string_view unmapped_advice =
    "use it in a test, if it is a template, or mark it with LCOV_EXCL_LINE";

/// What there is to say of data that is left out, and whose unit may so seem better covered than it is.
struct lost_data_text {
  profile_fate fate;
  errc code;
  std::string_view what, advice;
};

inline constexpr lost_data_text lost_data_texts[] = {
    {profile_fate::stale, errc::stale, "left out as stale", "remove old data, and run the tests of this build"},
    {profile_fate::damaged, errc::malformed, "left out as damaged",
     "remove what is damaged, and run the tests again"},
    {profile_fate::no_notes, errc::needs_binary, "left out for lack of notes",
     "name the directory of their build, or remove them"},
};

constexpr const function_fate_text& text_of(function_fate fate) noexcept {
  return function_fate_texts[static_cast<std::size_t>(fate)];
}

constexpr bool is_mismatch(function_fate fate) noexcept {
  return fate == function_fate::mismatched || fate == function_fate::too_few_counters;
}

template <class = void>
std::string describe(const function_report& each) {
  if (each.name.empty()) return concat({each.path, ":", each.lines.first, " in ", each.binary});
  const std::string readable = demangled(each.name);
  return concat({quoted{readable.empty() ? each.name : readable}, " in ", each.binary});
}

template <class = void>
PROFCORE_DETAIL_COLD std::string describe_missing(const binary_report& library) {
  if (!library.path.empty()) return concat({library.path, ", which ", library.linked_by, " links"});
  return concat(
      {"one", library.build_id.empty() ? "" : " with the build id ", library.build_id, " (", library.cause, ")"});
}

/// The sources that are missing have a warning of their own.
template <class = void>
PROFCORE_DETAIL_COLD void warn_of(const account& inputs, bool keeps_mismatched, const warning_handler& on_warning) {
  if (!on_warning) return;
  warning_list<> earlier, missing, strays, other_builds, mixed, changed, not_built, outdated, unmapped, lost;
  for (const binary_report& each : inputs.binaries) {
    if (each.fate == binary_fate::earlier_build) earlier.add(concat({each.path, " (", each.cause, ")"}));
    if (each.fate == binary_fate::not_found) missing.add(describe_missing(each));
  }
  for (const profile_report& each : inputs.profiles) {
    if (each.fate == profile_fate::fits_no_binary) strays.add(each.path);
    if (each.fate == profile_fate::other_build) other_builds.add(each.path);
    if (each.fate == profile_fate::mixed_builds) mixed.add(each.path);
    if (each.fate == profile_fate::never_written) lost.add(each.path);
  }
  for (const source_report& each : inputs.sources) {
    if (each.fate == source_fate::changed) changed.add(concat({each.path, ":", each.line}));
    if (each.fate == source_fate::not_built) not_built.add(each.path);
    if (each.fate == source_fate::earlier_build) outdated.add(each.path);
    if (each.fate == source_fate::unmapped_code) unmapped.add(concat({each.path, ":", each.line}));
  }
  earlier.report(on_warning, errc::stale, "file", "left out as from an earlier build", {"remove or rebuild them"});
  missing.report(on_warning, errc::needs_binary, "library file",
                 "not found, though the profiles have counts from one", {"name them too"});
  strays.report(on_warning, errc::wrong_binary, "profile", "left out for fitting no binary",
                {"name the binaries that wrote them, as they were built then"});
  other_builds.report(on_warning, errc::stale, "profile", "with counts that are left out as from another build",
                      {"remove old profiles, or name the binaries that wrote them"});
  mixed.report(on_warning, errc::stale, "profile", "that may hold the counts of another build", {mixed_advice});
  lost.report(on_warning, errc::data_loss, "run", "without counts",
              {"a program writes them when it exits, and not if it crashes, is killed, or calls _exit or exec"});
  for (const lost_data_text& text : lost_data_texts) {
    warning_list<> files;
    for (const profile_report& each : inputs.profiles) {
      if (each.fate == text.fate) files.add(concat({each.path, " (", each.cause, ")"}));
    }
    files.report(on_warning, text.code, "data file", text.what, {text.advice});
  }
  for (const function_fate_text& text : function_fate_texts) {
    warning_list<> functions;
    const auto fate = static_cast<function_fate>(&text - function_fate_texts);
    for (const function_report& each : inputs.functions) {
      if (each.fate == fate) functions.add(describe(each));
    }
    const char* const outcome = !is_mismatch(fate) ? "" : keeps_mismatched ? "counted as missed, " : "left out, ";
    functions.report(on_warning, text.code, "function", concat({outcome, text.what}), {text.advice});
  }
  changed.report(on_warning, errc::stale, "source", "changed since the build", {rebuild_advice});
  unmapped.report(on_warning, errc::not_found, "source", "with new code that no binary has", {unmapped_advice});
  outdated.report(on_warning, errc::stale, "source", "that only binaries of an earlier build have code from",
                  {"rebuild or remove those binaries"});
  not_built.report(on_warning, errc::not_found, "source", "that no binary has code from",
                   {"name the binaries that hold them, or say with ", remedy::coverage_source_locations,
                    " where sources are now"});
}

/// At most two lines: what was left out, and what is shown but in doubt.
template <class = void>
PROFCORE_DETAIL_COLD std::vector<std::string> notices_of(const account& inputs) {
  std::string left_out, in_doubt;
  const auto add = [](std::string& line, const auto& reports, auto is_meant, std::string_view one,
                      std::string_view several) {
    const auto count = std::ranges::count_if(reports, [&](const auto& each) { return is_meant(each.fate); });
    if (count != 0) line += concat({line.empty() ? "" : ", ", count, " ", count == 1 ? one : several});
  };
  const auto is = [](auto... fates) { return [=](auto fate) { return ((fate == fates) || ...); }; };
  using fate = function_fate;
  add(left_out, inputs.binaries, is(binary_fate::earlier_build), "binary of an earlier build",
      "binaries of an earlier build");
  add(left_out, inputs.binaries, is(binary_fate::not_found), "library that was not found",
      "libraries that were not found");
  add(left_out, inputs.profiles, is(profile_fate::fits_no_binary), "profile that fits no binary",
      "profiles that fit no binary");
  add(left_out, inputs.profiles, is(profile_fate::other_build), "profile of another build",
      "profiles of another build");
  add(left_out, inputs.profiles, is(profile_fate::empty), "empty profile", "empty profiles");
  add(left_out, inputs.profiles, is(profile_fate::never_written), "process that ended without writing its counts",
      "processes that ended without writing their counts");
  add(left_out, inputs.profiles, is(profile_fate::temporary_program), "profile of a doctest or a build script",
      "profiles of doctests and build scripts");
  add(left_out, inputs.binaries, is(binary_fate::unused_build), "build of which nothing ran",
      "builds of which nothing ran");
  add(left_out, inputs.profiles, is(profile_fate::stale), "stale data file", "stale data files");
  add(left_out, inputs.profiles, is(profile_fate::damaged), "damaged data file", "damaged data files");
  add(left_out, inputs.profiles, is(profile_fate::no_notes), "data file without notes", "data files without notes");
  add(left_out, inputs.binaries, is(binary_fate::counts_lost), "unit without usable data",
      "units without usable data");
  add(left_out, inputs.functions, is(fate::ambiguous), "function that the profiles can't place",
      "functions that the profiles can't place");
  add(left_out, inputs.functions, is(fate::unnamed, fate::lost_namesake), "function that the linker dropped",
      "functions that the linker dropped");
  add(left_out, inputs.sources, is(source_fate::not_built, source_fate::earlier_build),
      "source that no binary holds", "sources that no binary holds");
  add(left_out, inputs.sources, is(source_fate::unmapped_code), "source's new code that no binary holds",
      "sources' new code that no binary holds");
  add(left_out, inputs.sources, is(source_fate::outside_project), "source outside the project",
      "sources outside the project");
  add(left_out, inputs.sources, is(source_fate::fetched), "source of a dependency", "sources of dependencies");
  add(left_out, inputs.sources, is(source_fate::generated), "source in a build tree", "sources in a build tree");
  add(in_doubt, inputs.functions, is_mismatch, "function whose profile does not match",
      "functions whose profiles do not match");
  add(in_doubt, inputs.functions,
      is(fate::pooled, fate::maybe_pooled, fate::negative_counts, fate::broken_decisions),
      "function with inexact counts", "functions with inexact counts");
  add(in_doubt, inputs.sources, is(source_fate::changed), "source that changed since the build",
      "sources that changed since the build");
  add(in_doubt, inputs.profiles, is(profile_fate::mixed_builds), "profile that may be of several builds",
      "profiles that may be of several builds");
  std::vector<std::string> lines;
  if (!left_out.empty()) lines.push_back("Left out: " + left_out + ".");
  if (!in_doubt.empty()) lines.push_back("In doubt: " + in_doubt + ".");
  return lines;
}

}  // namespace profcore::inline v1::coverage::detail
