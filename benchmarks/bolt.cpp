// Merging BOLT profiles from memory, at the usual size and at ten times it.
#include "profcore/bolt.hpp"
#include "profcore/detail/io/erased.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>

namespace {

namespace bolt = profcore::bolt;

constexpr std::uint32_t blocks_each = 8, inputs = 10;

enum class keys { in_order, shuffled, colliding };

std::string name_of(std::uint32_t function) {
  return "_ZN7project6detail9component8functionILi" + std::to_string(function) + "EEEvRKNS_7contextE";
}

std::string text_of(const bolt::profile& made) {
  profcore::memory_sink out;
  return bolt::write(made, out) ? out.text() : "";
}

/// Colliding records share one name, and their offsets differ only in the high bits.
std::string make_fdata(std::uint32_t functions, keys kind, std::uint32_t seed) {
  bolt::profile made{profcore::file_format::bolt_fdata};
  for (std::uint32_t f = 0; f < functions; ++f) {
    made.symbols.push_back(name_of(f));
    const std::uint32_t symbol = kind == keys::colliding ? 0 : f;
    const std::uint64_t base = kind == keys::colliding ? std::uint64_t{f} << 40 : 0;
    for (std::uint64_t b = 0; b < blocks_each; ++b)
      made.records.push_back({{base + 24 * b, symbol}, {base + 24 * b + 5, symbol}, 1});
  }
  if (kind != keys::in_order) std::shuffle(made.records.begin(), made.records.end(), std::minstd_rand(seed + 1));
  return text_of(made);
}

std::string make_yaml(std::uint32_t functions) {
  bolt::profile made;
  for (std::uint32_t f = 0; f < functions; ++f) {
    bolt::function each{name_of(f), f + 1, 0x9e3779b97f4a7c15 * f, 1, 0, blocks_each + 2};
    for (std::uint32_t b = 0; b < blocks_each; ++b) {
      each.blocks.push_back({b, 4, each.hash + b, 0, 0, {{12, f / 2 + 1, 1}}, {{b + 2, 0}, {b + 1, 1}}});
    }
    made.functions.push_back(std::move(each));
  }
  return text_of(made);
}

void time_merge(benchmark::State& state, const std::vector<std::string>& texts) {
  const auto merge = [&] {
    bolt::merger sum;
    for (const std::string& text : texts) (void)sum.add(profcore::memory_stream(text));
    return sum.finish();
  };
  const auto merged = merge();
  if (!merged ||
      bolt::summarize(*merged).weight != static_cast<std::uint64_t>(state.range(0)) * blocks_each * inputs) {
    return state.SkipWithError("the sum is wrong");
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(merge());
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(texts.size() * texts[0].size()));
}

void merge_fdata(benchmark::State& state, keys kind) {
  std::vector<std::string> texts(inputs);
  for (std::uint32_t i = 0; i < inputs; ++i)
    texts[i] = make_fdata(static_cast<std::uint32_t>(state.range(0)), kind, i);
  time_merge(state, texts);
}

void merge_yaml(benchmark::State& state) {
  time_merge(state, std::vector<std::string>(inputs, make_yaml(static_cast<std::uint32_t>(state.range(0)))));
}

BENCHMARK_CAPTURE(merge_fdata, in_order, keys::in_order)->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(merge_fdata, shuffled, keys::shuffled)->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(merge_fdata, colliding, keys::colliding)->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);
BENCHMARK(merge_yaml)->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);

}  // namespace
