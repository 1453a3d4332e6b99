// Each case runs at a usual size and at ten times that. Linear work keeps its bytes a second.
#include "profcore/sample.hpp"

#include <benchmark/benchmark.h>

#include <random>

namespace {

using namespace profcore;

std::string mangled(std::uint64_t id) {
  return "_ZN7project9container8iteratorINS_6detail4nodeEE" + std::to_string(id) + "advanceEv";
}

/// As in real code, a function has the same lines and callees wherever it is inlined.
void fill(sample::function& samples, std::uint32_t id, std::uint32_t names, int depth, std::minstd_rand& counts) {
  std::minstd_rand shape(id + 1);
  samples.name = mangled(id);
  for (auto left = 1 + shape() % 3; left > 0; --left) {
    const std::uint64_t count = counts() % 3 == 0 ? counts() % 5000 : 0;
    samples.line_at({static_cast<std::uint32_t>(shape() % 40), shape() % 4 == 0 ? 2U : 0U}).count += count;
    samples.total += count;
  }
  const auto sites = depth > 0 ? shape() % 5 : 0;
  for (std::uint32_t site = 0; site < sites; ++site) {
    sample::function inlinee{.at = {site}};
    fill(inlinee, static_cast<std::uint32_t>(shape() % names), names, depth - 1, counts);
    samples.total += inlinee.total;
    samples.inlinees.push_back(std::move(inlinee));
  }
}

sample::profile typical(const benchmark::State& state) {
  const auto functions = static_cast<std::uint32_t>(state.range(0));
  std::minstd_rand counts(1);
  sample::profile made;
  for (std::uint32_t id = 0; id < functions; ++id)
    fill(made.functions.emplace_back(), id, 10 * functions, 5, counts);
  sample::normalize(made);
  return made;
}

std::string encoded(const sample::profile& samples, const sample::write_options& options) {
  memory_sink out;
  return sample::write(samples, out, options) ? out.text() : "";
}

void time_reading(benchmark::State& state, const std::string& bytes, const sample::profile& expected) {
  const auto samples = sample::read(memory_stream(bytes));
  if (!samples || *samples != expected) return state.SkipWithError("wrong answer");
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(sample::read(memory_stream(bytes)));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes.size()));
}

void read_profile(benchmark::State& state, const sample::write_options& options) {
  const sample::profile samples = typical(state);
  time_reading(state, encoded(samples, options), samples);
}

/// One function whose inlinees share a call site, differ only at the end of their names, and come in falling order.
/// Its lines differ only in the top bits of their discriminators.
void read_colliding_keys(benchmark::State& state) {
  std::string text = "f:0:0\n";
  sample::profile expected{.functions = {{.name = "f"}}};
  for (auto i = static_cast<std::uint32_t>(state.range(0)); i > 0; --i) {
    text += " 1." + std::to_string(i << 13) + ": 1\n 1: " + mangled(i) + ":1\n";
    expected.functions[0].body.push_back({{1, i << 13}, 1});
    expected.functions[0].inlinees.push_back({.name = mangled(i), .total = 1, .at = {1}});
  }
  sample::normalize(expected);
  time_reading(state, text, expected);
}

void merge_text(benchmark::State& state) {
  constexpr int runs = 10;
  const sample::profile samples = typical(state);
  const std::string text = encoded(samples, {.format = file_format::sample_text});
  const auto merge = [&] {
    sample::merger sum;
    for (int run = 0; run < runs; ++run) static_cast<void>(sum.add(memory_stream(text)));
    return sum.finish();
  };
  if (summarize(*merge()).total_count != runs * summarize(samples).total_count)
    return state.SkipWithError("wrong answer");
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(merge());
  state.SetBytesProcessed(state.iterations() * runs * static_cast<std::int64_t>(text.size()));
}

void write_profile(benchmark::State& state, const sample::write_options& options) {
  const sample::profile samples = typical(state);
  const std::string bytes = encoded(samples, options);
  const auto again = sample::read(memory_stream(bytes));
  if (!again || *again != samples) return state.SkipWithError("wrong answer");
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(encoded(samples, options));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes.size()));
}

void sizes(benchmark::internal::Benchmark* timed) { timed->Arg(700)->Arg(7000)->Unit(benchmark::kMillisecond); }

const sample::write_options plain_text{.format = file_format::sample_text}, with_zlib{.compress = true};

BENCHMARK_CAPTURE(read_profile, text, plain_text)->Apply(sizes);
BENCHMARK_CAPTURE(read_profile, extensible, {})->Apply(sizes);
BENCHMARK(read_colliding_keys)->Arg(40000)->Arg(400000)->Unit(benchmark::kMillisecond);
BENCHMARK(merge_text)->Apply(sizes);
BENCHMARK_CAPTURE(write_profile, text, plain_text)->Apply(sizes);
BENCHMARK_CAPTURE(write_profile, extensible, {})->Apply(sizes);
BENCHMARK_CAPTURE(write_profile, compressed, with_zlib)->Apply(sizes);

}  // namespace
