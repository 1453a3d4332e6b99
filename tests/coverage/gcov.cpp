// GCC's notes and data, made up for the cases that no compiler gives on request.
#include <fstream>
#include <set>

#include "profcore/coverage.hpp"
#include "profcore/detail/coverage/combine/function_stems.hpp"
#include "support/made_notes.hpp"
#include "support/test.hpp"

namespace gcov_test {
namespace {

using namespace profcore;
using support::made_unit, support::must, support::must_fail;

result<coverage::results> measure(const support::scratch_directory& folder, const made_unit& unit,
                                  std::string_view data, coverage::account* report = nullptr) {
  std::ofstream(folder / "unit.gcno", std::ios::binary) << unit.notes();
  std::ofstream(folder / "unit.gcda", std::ios::binary) << data;
  return coverage::load({.notes = {folder / "unit.gcno"}, .data = {folder / "unit.gcda"}}, {.report = report});
}

TEST_CASE("instantiations share a stem, and other functions do not") {
  const std::vector<std::vector<std::string_view>> functions = {
      {"_Z6largerIiET_S0_S0_", "_Z6largerIdET_S0_S0_", "a.cc:_Z6largerISt5tupleIJcliEEET_S2_S2_"},
      {"_ZNK3BoxIiE3getEv", "_ZNK3BoxISt5arrayIN2ns5_ItemELm12EEE3getEv", "_ZNK3BoxIZ4mainEUliE0_E3getEv",
       "_ZNK3BoxI4FlagIL4Kind3EEE3getEv", "_ZNK3BoxIA10_PFvRKiEE3getEv"},
      {"_ZN3BoxIiE3getEv"},
      {"_ZNK3BoxIiE3setEv"},
      {"_ZN5ShapeD0Ev", "_ZN5ShapeD2Ev"},
      {"_ZN5ShapeC1Ev", "_ZN5ShapeC2Ev"},
      {"_ZNK3BoxIiEcviEv", "_ZNK3BoxISsEcvPKSsEv"},
      {"_ZZ4eachIiEvT_ENKUliE_clEi", "_ZZ4eachIPcEvT_ENKUlS0_E_clES0_"},
      {"_ZZ4eachIiEvT_ENKUliE0_clEi"},
      {"_ZZ4sizeI1AEDTcldtfp_4sizeEET_ENKUlvE_clEv", "_ZZ4sizeI2BbEDTcldtfp_4sizeEET_ENKUlvE_clEv"},
      {"_Z1fi", "_Z1fi.part.0"},
      {"_Z1fc"},
      {"_ZeqRK3BoxIiES2_", "_ZeqRK3BoxIS_IcEES3_"},
      {"_ZN4core3mem4swap17h0123456789abcdefE", "_ZN4core3mem4swap17hfedcba9876543210E"},
      {"step", "left.c:step", "src/right.c;step"},
      {"int larger<int>(int, int)", "Pair<int, char> larger<Pair<int, char> >(Pair<int, char>, Pair<int, char>)"},
      {"Box<int>::operator<(int) const", "Box<char>::operator<(char) const"},
      {"f(int)"},
      {"f(char)"}};
  std::set<std::uint64_t> stems;
  for (const auto& names : functions) {
    const std::uint64_t stem = coverage::detail::stem_of(names[0]);
    INFO(names[0]);
    CHECK(stems.insert(stem).second);
    for (const std::string_view name : names) CHECK(coverage::detail::stem_of(name) == stem);
  }
}

TEST_CASE("counts keep 64 bits, and one that no program can reach is damage") {
  const support::scratch_directory folder;
  const made_unit unit = made_unit::fork(3);
  const coverage::file counted = must(measure(folder, unit, unit.data({1ULL << 40, 0, 5}))).file(0);
  CHECK(counted.lines[0] == coverage::line{1, (1ULL << 40) + 5});
  CHECK(counted.summary.branches == coverage::figure{3, 2});
  coverage::account report;
  CHECK(must_fail(measure(folder, unit, unit.data({1ULL << 61, 0, 5}), &report)).code() == errc::empty);
  CHECK(report.profiles.at(0).fate == coverage::profile_fate::damaged);
}

TEST_CASE("the kernel's data has no summary and no end, and may have the earlier layout") {
  const support::scratch_directory folder;
  const made_unit unit = made_unit::fork(2);
  for (const made_unit::writer by : {made_unit::writer::kernel, made_unit::writer::old_kernel})
    CHECK(must(measure(folder, unit, unit.data({3, 4}, by))).file(0).functions.at(0).count == 7);
}

TEST_CASE("copies of a line are summed only where its branches have one shape") {
  const support::scratch_directory folder;
  coverage::inputs inputs;
  for (const std::uint32_t arms : {2U, 3U, 2U}) {
    const made_unit unit = made_unit::fork(arms);
    std::vector<std::uint64_t> counts(arms);
    counts[inputs.notes.size() / 2] = 1;
    const std::string name = folder / std::to_string(inputs.notes.size());
    std::ofstream(inputs.notes.emplace_back(name + ".gcno"), std::ios::binary) << unit.notes();
    std::ofstream(inputs.data.emplace_back(name + ".gcda"), std::ios::binary) << unit.data(counts);
  }
  CHECK(must(coverage::load(inputs)).totals().branches == coverage::figure{5, 3});
}

TEST_CASE("a graph whose uncounted arcs are no tree is an error") {
  const support::scratch_directory folder;
  made_unit unit = made_unit::fork(3);
  unit.arcs[1].is_counted = unit.arcs[2].is_counted = false;
  CHECK(must_fail(measure(folder, unit, unit.data({5}))).code() == errc::malformed);
}

}  // namespace
}  // namespace gcov_test
