// How the time of coverage grows with the uses of a macro in one function, and with binaries that share their code.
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
  const std::string object = stem.string() + ".o", profile = stem.string() + ".proftext";
  support::coverage_object made({"/f.c", "/m.h"});
  std::ofstream counts(profile);
  for (std::uint64_t i = 0; i < functions; ++i) {
    made.function("f" + std::to_string(i), 1, support::mapping_with_macros(uses));
    counts << "f" << i << "\n1\n2\n7\n0\n";
  }
  counts.close();
  std::ofstream(object, std::ios::binary) << made.bytes();
  const coverage::inputs from{std::vector<coverage::binary_input>(binaries, {object}), {profile}};
  const auto all = coverage::load(from);
  if (!all || all->totals().branches != coverage::figure{2 * uses, uses})
    state.SkipWithError("the counts are wrong");
  while (state.KeepRunning()) benchmark::DoNotOptimize(coverage::write(*coverage::load(from), memory_sink()));
  std::filesystem::remove(object);
  std::filesystem::remove(profile);
}

void macro_uses(benchmark::State& state) { export_lcov(state, 1, static_cast<std::uint64_t>(state.range(0)), 1); }
void sharing_binaries(benchmark::State& state) {
  export_lcov(state, 10000, 2, static_cast<std::size_t>(state.range(0)));
}

BENCHMARK(macro_uses)->Arg(4000)->Arg(40000)->Unit(benchmark::kMillisecond);
BENCHMARK(sharing_binaries)->Arg(20)->Arg(200)->Unit(benchmark::kMillisecond);

}  // namespace
