#pragma once

#include "profcore/instr.hpp"
#include "support/raw_builder.hpp"
#include "support/test.hpp"

namespace instr_test {
using namespace profcore;
using namespace support;
using instr::profile_kind;
using counts = std::vector<std::uint64_t>;
using values = std::vector<instr::value_count>;

inline constexpr std::uint64_t all_ones = ~std::uint64_t{0};

inline std::string case_file(const std::string& name) { return read_file(fixture("instr/cases/" + name)); }
inline instr::profile parse(std::string_view content) { return must(instr::read(memory_stream(content))); }
inline diagnostic parse_error(std::string_view content) {
  return must_fail(instr::read(memory_stream(content, "in")));
}

inline std::string written(const instr::profile& data, const instr::write_options& options) {
  memory_sink out;
  must(instr::write(data, out, options));
  return out.text();
}
inline std::string text_of(const instr::profile& data) {
  return written(data, {.format = file_format::instr_text});
}
inline std::string bytes_of(const instr::profile& data) {
  return written(data, {.indexed_version = 14, .keep_vtable_names = true});
}

inline const instr::record& only(const instr::profile& data, std::string_view name) {
  if (data.find(name).size() != 1) fail_test("expected one record of " + std::string(name));
  return data.find(name)[0];
}
inline counts counts_of(const instr::profile& data, std::string_view name) {
  return {only(data, name).counters.begin(), only(data, name).counters.end()};
}
inline values first_site(const instr::profile& data, std::string_view name, instr::value_kind kind) {
  const instr::value_site site = only(data, name).sites(kind)[0];
  return {site.begin(), site.end()};
}

inline bool mentions(const warning_log& warnings, std::string_view part) {
  return std::any_of(warnings.all.begin(), warnings.all.end(),
                     [&](const diagnostic& each) { return each.message().find(part) != std::string::npos; });
}

/// A merger whose warnings and conflicts can be looked at.
struct watched_merge {
  warning_log warnings;
  std::vector<conflict> conflicts;
  instr::merge_options options;

  instr::profile operator()(const std::vector<std::string>& inputs, const counts& weights = {}) {
    options.on_warning = warnings.handler();
    instr::merger sum(options);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      must(sum.add(memory_stream(inputs[i]), weights.empty() ? 1 : weights[i]));
    instr::profile merged = must(sum.finish());
    conflicts = sum.conflicts();
    return merged;
  }
};

inline instr::profile merged(const std::vector<std::string>& inputs, const counts& weights = {}) {
  return watched_merge()(inputs, weights);
}

}  // namespace instr_test
