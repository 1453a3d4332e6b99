#include <benchmark/benchmark.h>

#include <numeric>
#include <random>

#include "profcore/detail/base/counter_kernels.hpp"
#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/instr.hpp"
#include "support/raw_builder.hpp"

namespace {

using namespace profcore;
using detail::simd_level;

bool holds(benchmark::State& state, bool answer_is_right) {
  if (!answer_is_right) state.SkipWithError("wrong answer");
  return answer_is_right;
}

bool can_run(benchmark::State& state, simd_level level) {
  if (level > detail::best_simd_level()) state.SkipWithError("not on this processor");
  return level <= detail::best_simd_level();
}

void count_bytes(benchmark::State& state, std::size_t bytes) {
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes));
}

void add_words(benchmark::State& state, simd_level level) {
  const detail::counter_kernels kernels(level);
  const std::vector<std::uint64_t> words(16384, 3);
  std::vector<std::uint64_t> sums(words.size());
  const auto add = [&] {
    return kernels.add_words(sums.data(), std::as_bytes(std::span(words)).data(), words.size());
  };
  if (!can_run(state, level) || !holds(state, add() == 3 && sums == words)) return;
  while (state.KeepRunning()) benchmark::DoNotOptimize(add());
  count_bytes(state, 8 * words.size());
}

void count_zeros(benchmark::State& state, simd_level level) {
  const detail::counter_kernels kernels(level);
  const std::vector<std::byte> bytes(16384);
  std::vector<std::uint64_t> sums(bytes.size());
  if (!can_run(state, level)) return;
  kernels.count_zeros(sums.data(), bytes.data(), bytes.size());
  if (!holds(state, sums == std::vector<std::uint64_t>(bytes.size(), 1))) return;
  while (state.KeepRunning()) {
    kernels.count_zeros(sums.data(), bytes.data(), bytes.size());
    benchmark::ClobberMemory();
  }
  count_bytes(state, bytes.size());
}

void equal_under_mask(benchmark::State& state, simd_level level) {
  const detail::counter_kernels kernels(level);
  const std::vector<std::byte> a(131072, std::byte{1}), b(a.size(), std::byte{3}), mask(256, std::byte{1});
  if (!can_run(state, level) || !holds(state, kernels.equal_under_mask(a, b.data(), mask))) return;
  while (state.KeepRunning()) benchmark::DoNotOptimize(kernels.equal_under_mask(a, b.data(), mask));
  count_bytes(state, a.size());
}

void hash_names(benchmark::State& state, simd_level level) {
  const std::string text(300, 'x');
  std::minstd_rand random(1);
  std::vector<std::string_view> names(4096);
  std::size_t bytes = 0;
  for (std::string_view& name : names)
    bytes += (name = std::string_view(text).substr(random() % text.size())).size();
  std::vector<std::uint64_t> hashes(names.size());
  if (!can_run(state, level)) return;
  detail::hash_names(names, hashes.data(), level);
  if (!holds(state, hashes.back() == name_hash(names.back()))) return;
  while (state.KeepRunning()) {
    detail::hash_names(names, hashes.data(), level);
    benchmark::ClobberMemory();
  }
  count_bytes(state, bytes);
}

#define AT_EACH_LEVEL(kernel)                                \
  BENCHMARK_CAPTURE(kernel, scalar, simd_level::scalar);     \
  BENCHMARK_CAPTURE(kernel, baseline, simd_level::baseline); \
  BENCHMARK_CAPTURE(kernel, avx2, simd_level::avx2)

AT_EACH_LEVEL(add_words);
AT_EACH_LEVEL(count_zeros);
AT_EACH_LEVEL(equal_under_mask);
AT_EACH_LEVEL(hash_names);

/// With `colliding`, all functions have one name and their hashes differ only in the high bits.
std::string raw_file(std::int64_t functions, std::size_t counters, bool colliding = false) {
  support::raw_builder<> raw;
  for (std::uint64_t i = 0; i < static_cast<std::uint64_t>(functions); ++i) {
    raw.functions.push_back({"_ZN7example9namespace8function" + std::to_string(colliding ? 0 : i), i << 40,
                             std::vector<std::uint64_t>(counters, 1)});
  }
  return raw.build();
}

// One more run of a known binary: through the policies, and by a loop written for this one file. Both
// check the records and the names before they add the counters.
constexpr std::size_t run_counters = 8;

void add_run_through_policies(benchmark::State& state) {
  const std::string file = raw_file(state.range(0), run_counters);
  instr::merger sum;
  while (state.KeepRunning())
    benchmark::DoNotOptimize(sum.add_raw<std::uint64_t, instr::counter64>(memory_stream(file)));
  holds(state, sum.finish()->records().back().counters.back() == static_cast<std::uint64_t>(state.iterations()));
  count_bytes(state, file.size());
}
BENCHMARK(add_run_through_policies)->Arg(2000)->Arg(30000);

void add_run_by_hand(benchmark::State& state) {
  const std::string file = raw_file(state.range(0), run_counters), first = raw_file(state.range(0), run_counters);
  const auto run_functions = static_cast<std::size_t>(state.range(0));
  const std::size_t counters_at = 128 + 64 * run_functions,
                    names_at = counters_at + 8 * run_functions * run_counters;
  const auto word = [](const std::string& bytes, std::size_t at) {
    return detail::load<std::uint64_t>(bytes.data() + at);
  };
  std::vector<std::uint64_t> sums(run_functions * run_counters);
  while (state.KeepRunning()) {
    std::uint64_t difference = 0;
    for (std::size_t at = 128; at < counters_at; at += 64) {
      for (const std::size_t field : {0U, 8U, 16U, 48U, 56U})
        difference |= word(file, at + field) ^ word(first, at + field);
    }
    if (difference != 0 || file.compare(names_at, file.npos, first, names_at) != 0) break;
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += word(file, counters_at + 8 * i);
    benchmark::ClobberMemory();
  }
  holds(state, sums.back() == static_cast<std::uint64_t>(state.iterations()));
  count_bytes(state, file.size());
}
BENCHMARK(add_run_by_hand)->Arg(2000)->Arg(30000);

// The loop over a decoded file's records: through the policies, and written for one width and byte order. Both
// check that no count is impossible, and give the sink a name and its counters.
template <bool IsByHand>
void visit_records(benchmark::State& state) {
  const std::string file = raw_file(state.range(0), run_counters);
  memory_stream in(file);
  instr::detail::raw_file decoded;
  if (!holds(state, bool(instr::detail::read_raw_file<std::uint64_t, instr::counter64>(in, {}, decoded)))) return;
  const instr::detail::raw_records& module = decoded.modules.front();
  std::uint64_t total = 0;
  const auto add = [&](std::string_view name, std::span<const std::uint64_t> counters) {
    total += name.empty() ? 0 : std::accumulate(counters.begin(), counters.end(), std::uint64_t{0});
  };
  const auto take = [&](const instr::record& each) { add(each.name, each.counters); };
  instr::detail::impossible_counts suspects;
  std::vector<std::uint64_t> counters(run_counters);
  while (state.KeepRunning()) {
    if constexpr (IsByHand) {
      for (const instr::detail::raw_function& each : module.functions) {
        std::uint64_t bits = 0;
        for (std::size_t i = 0; i < each.counters; ++i)
          bits |= counters[i] = detail::load<std::uint64_t>(&module.counters[each.counter_offset + 8 * i]);
        if (bits >> 56 != 0) return;
        add(each.name, std::span(counters).first(each.counters));
      }
    } else {
      benchmark::DoNotOptimize(instr::detail::for_each_raw_record<instr::counter64>(module, suspects, take));
    }
    benchmark::ClobberMemory();
  }
  holds(state, total == run_counters * static_cast<std::uint64_t>(state.iterations() * state.range(0)));
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(visit_records<false>)->Name("visit_records_through_policies")->Arg(2000)->Arg(30000);
BENCHMARK(visit_records<true>)->Name("visit_records_by_hand")->Arg(2000)->Arg(30000);

// Reading, merging and writing, at the usual size and at ten times that.
void convert(benchmark::State& state, file_format format, bool colliding) {
  std::string file = raw_file(state.range(0), 3, colliding);
  if (format != file_format::instr_raw) {
    memory_sink converted;
    if (!holds(state, bool(instr::write(*instr::read(memory_stream(file)), converted, {.format = format})))) return;
    file = converted.text();
  }
  if (!holds(state, std::ssize(instr::read(memory_stream(file))->records()) == state.range(0))) return;
  while (state.KeepRunning())
    benchmark::DoNotOptimize(instr::write(*instr::read(memory_stream(file)), memory_sink()));
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK_CAPTURE(convert, raw, file_format::instr_raw, false)
    ->Arg(30000)
    ->Arg(300000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(convert, raw_colliding, file_format::instr_raw, true)
    ->Arg(30000)
    ->Arg(300000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(convert, indexed, file_format::instr_indexed, false)
    ->Arg(30000)
    ->Arg(300000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(convert, text, file_format::instr_text, false)
    ->Arg(30000)
    ->Arg(300000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
