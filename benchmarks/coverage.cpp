// How the time of coverage grows with the uses of a macro in one function, with binaries that share their code,
// and with the sources of one name in a patch.
#include <benchmark/benchmark.h>

#include <filesystem>
#include <fstream>
#include <profcore/coverage.hpp>

#include "support/made_coverage.hpp"

namespace {
using namespace profcore;

/// `functions` of `uses` each, in `binaries` copies of one object.
void export_lcov(benchmark::State& state, std::uint64_t functions, std::uint64_t uses, std::size_t binaries) {
  const std::filesystem::path stem = std::filesystem::temp_directory_path() / "profcore-bench-coverage";
  const std::string profile = stem.string() + ".proftext";
  support::coverage_object made({"/f.c", "/m.h"});
  std::ofstream counts(profile);
  for (std::uint64_t i = 0; i < functions; ++i) {
    made.function("f" + std::to_string(i), 1, support::mapping_with_macros(uses));
    counts << "f" << i << "\n1\n2\n7\n0\n";
  }
  counts.close();
  const std::string object = made.bytes();
  const coverage::inputs from{
      std::vector<coverage::binary_input>(binaries, {.path = "f.o", .bytes = as_bytes(object)}), {profile}};
  const auto all = coverage::load(from);
  if (!all || all->totals().branches != coverage::figure{2 * uses, uses})
    state.SkipWithError("the counts are wrong");
  while (state.KeepRunning()) benchmark::DoNotOptimize(coverage::write(*coverage::load(from), memory_sink()));
  std::filesystem::remove(profile);
}

void macro_uses(benchmark::State& state) { export_lcov(state, 1, static_cast<std::uint64_t>(state.range(0)), 1); }
void sharing_binaries(benchmark::State& state) {
  export_lcov(state, 10000, 2, static_cast<std::size_t>(state.range(0)));
}

void sources_of_one_name(benchmark::State& state) {
  std::vector<std::string> paths;
  coverage::patch changes;
  for (std::int64_t i = 0; i < state.range(0); ++i) {
    changes.files.push_back({.path = "crate" + std::to_string(i) + "/mod.rs", .added = {1}});
    paths.push_back("/project/" + changes.files.back().path);
  }
  support::coverage_object made(paths);
  for (std::uint64_t i = 0; i < paths.size(); ++i)
    made.function("f" + std::to_string(i), 1, support::ulebs({1, i + 1, 0, 1, 1, 1, 1, 0, 9}));
  const std::string object = made.bytes();
  const coverage::inputs from{.binaries = {{.path = "all.o", .bytes = as_bytes(object)}}, .sources = paths};
  while (state.KeepRunning()) {
    const auto all = coverage::load(from, {.patch = &changes});
    if (!all || all->totals().lines.total != paths.size()) state.SkipWithError("the lines are wrong");
  }
}

BENCHMARK(sources_of_one_name)->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);
BENCHMARK(macro_uses)->Arg(4000)->Arg(40000)->Unit(benchmark::kMillisecond);
BENCHMARK(sharing_binaries)->Arg(20)->Arg(200)->Unit(benchmark::kMillisecond);

}  // namespace
