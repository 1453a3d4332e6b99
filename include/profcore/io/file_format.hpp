#pragma once

#include <cstdint>
#include <string_view>

namespace profcore::inline v1 {

enum class profile_family : std::uint8_t { none, instr, sample, bolt, trace };

/// Later releases may add formats at the end.
enum class file_format : std::uint8_t {
  unknown,
  empty,  ///< No bytes, or only blank lines and comments.
  instr_raw,
  instr_indexed,
  instr_text,
  sample_text,
  sample_binary,
  sample_extensible,
  sample_compact,
  sample_gcov,
  bolt_fdata,
  bolt_yaml,
  perf_script,
  perf_data,
  elf,
};

constexpr profile_family family_of(file_format format) noexcept {
  const auto within = [&](file_format first, file_format last) { return format >= first && format <= last; };
  using enum file_format;
  if (within(instr_raw, instr_text)) return profile_family::instr;
  if (within(sample_text, sample_gcov)) return profile_family::sample;
  if (within(bolt_fdata, bolt_yaml)) return profile_family::bolt;
  return within(perf_script, perf_data) ? profile_family::trace : profile_family::none;
}

/// The enumerator's name with hyphens, such as `instr-raw`.
constexpr std::string_view to_string(file_format format) noexcept {
  constexpr const char* names[] = {
      "unknown",     "empty",         "instr-raw",         "instr-indexed",  "instr-text",
      "sample-text", "sample-binary", "sample-extensible", "sample-compact", "sample-gcov",
      "bolt-fdata",  "bolt-yaml",     "perf-script",       "perf-data",      "elf"};
  return names[static_cast<std::uint8_t>(format)];
}

namespace detail {

constexpr std::string_view describe(profile_family family) noexcept {
  constexpr const char* phrases[] = {"a file that is not a profile", "an instrumentation profile",
                                     "a sample profile", "a BOLT profile",
                                     "a perf trace, which 'profcore gen' turns into a profile"};
  return phrases[static_cast<std::uint8_t>(family)];
}

}  // namespace detail
}  // namespace profcore::inline v1
