// The function matcher at 10,000 and 100,000 functions a side, and inference in one large function.
#include "profcore/stale.hpp"

#include <benchmark/benchmark.h>

#include <random>

namespace {

namespace bolt = profcore::bolt;
namespace stale = profcore::stale;

struct builds {
  bolt::profile before, after;
};

enum class names { varied, numbered };

std::string mangled(const std::string& base) {
  return "_ZN7project" + std::to_string(base.size()) + base + "ERKNS_7contextEi";
}

/// All in one namespace. Every tenth function is renamed and edited. Numbered names differ only in a few digits,
/// and their blocks all look alike, so that every key of the indexes collides.
builds make_builds(std::uint32_t functions, names kind) {
  std::mt19937_64 random(1);
  builds made;
  for (std::uint32_t id = 1; id <= functions; ++id) {
    std::string base = "handle_request_" + std::to_string(id);
    for (std::size_t i = 0; kind == names::varied && i < 14; ++i) base[i] = static_cast<char>('a' + random() % 26);
    bolt::function each{mangled(base), id, random(), 1, 0, 3};
    for (std::uint32_t b = 0; b < 3; ++b) {
      const auto callee = static_cast<std::uint32_t>(1 + random() % functions);
      each.blocks.push_back({b, 5, (kind == names::varied ? random() : b + 1) << 16, 1, 0, {{4, callee, 1}}});
    }
    made.before.functions.push_back(each);
    if (id % 10 == 0) each.name = mangled(base + "v"), ++each.hash;
    made.after.functions.push_back(std::move(each));
  }
  return made;
}

void match(benchmark::State& state, names kind, stale::stage way) {
  const builds both = make_builds(static_cast<std::uint32_t>(state.range(0)), kind);
  const stale::stage rule[] = {stale::stage::exact, way};
  const stale::match_options options =
      way == stale::stage::similarity ? stale::match_options{} : stale::match_options{rule, 10};
  std::int64_t right = 0;
  for (const stale::function_match& each : stale::match_functions(both.before, both.after, options).matches) {
    right += each.old_index == each.new_index ? 1 : 0;
  }
  if (right != state.range(0)) return state.SkipWithError("a function was missed or mistaken");
  while (state.KeepRunning()) benchmark::DoNotOptimize(stale::match_functions(both.before, both.after, options));
}

/// Times the carrying of `before` over to a build that has changed a fifth of its blocks, and has a new first
/// one, so that no block keeps its number.
void time_inference(benchmark::State& state, const bolt::function& before) {
  std::mt19937_64 random(3);
  builds both{{.functions = {before}}, {.functions = {before}}};
  bolt::function& after = both.after.functions[0];
  ++after.hash, ++after.block_count;
  for (bolt::block& each : after.blocks) {
    if (random() % 5 == 0) each.hash = random(), ++each.instructions;
    ++each.id;
    for (bolt::successor& edge : each.successors) ++edge.block;
  }
  after.blocks.insert(after.blocks.begin(), {0, 2, random(), 0, 0, {}, {{1, before.executions}}});
  const stale::retarget_options options{.max_inferred_blocks = after.block_count};
  const auto carried = stale::retarget(both.before, both.after, options);
  if (!carried || bolt::overlap(carried->profile, both.after)->edges < 0.9)
    return state.SkipWithError("the counts are wrong");
  while (state.KeepRunning()) benchmark::DoNotOptimize(stale::retarget(both.before, both.after, options));
}

/// A chain of branches that each skip one block.
void infer(benchmark::State& state) {
  const auto blocks = static_cast<std::uint32_t>(state.range(0) + 1);
  std::mt19937_64 random(2);
  bolt::function before{"f", 1, 1, 1000, 0, blocks};
  for (std::uint32_t b = 0; b + 1 < blocks; b += 2) {
    const std::uint64_t skips = random() % 1000;
    before.blocks.push_back({b, 4, random() % 64 << 16 | 1, 0, 0, {}, {{b + 2, skips}, {b + 1, 1000 - skips}}});
    before.blocks.push_back({b + 1, 6, random() << 16, 0, 0, {}, {{b + 2, 1000 - skips}}});
  }
  before.blocks.push_back({blocks - 1, 1, 1 << 16});
  time_inference(state, before);
}

/// One switch whose cases meet again. As with samples, what enters a case is not quite what leaves it.
void infer_switch(benchmark::State& state) {
  const auto last = static_cast<std::uint32_t>(state.range(0));
  std::mt19937_64 random(2);
  bolt::function before{"f", 1, 1, 0, 0, last + 1, {{0, 3, 1 << 16}}};
  for (std::uint32_t b = 1; b < last; ++b) {
    const std::uint64_t count = random() % 1000;
    before.executions += count;
    before.blocks[0].successors.push_back({b, count});
    before.blocks.push_back({b, 4 + b % 5, random() << 16, 0, 0, {}, {{last, count + random() % 20}}});
  }
  before.blocks.push_back({last, 1, 2 << 16});
  time_inference(state, before);
}

void sizes(benchmark::internal::Benchmark* each) { each->Arg(10000)->Arg(100000)->Unit(benchmark::kMillisecond); }

BENCHMARK_CAPTURE(match, default_stages, names::varied, stale::stage::similarity)->Apply(sizes);
BENCHMARK_CAPTURE(match, default_stages_colliding, names::numbered, stale::stage::similarity)->Apply(sizes);
BENCHMARK_CAPTURE(match, edit_distance, names::varied, stale::stage::edit_distance)->Apply(sizes);
BENCHMARK_CAPTURE(match, edit_distance_colliding, names::numbered, stale::stage::edit_distance)->Apply(sizes);
// The first two sizes are replayed. The last is too large for that, and has its blocks paired by their looks.
BENCHMARK(infer_switch)->Arg(150)->Arg(1500)->Arg(15000)->Unit(benchmark::kMillisecond);
BENCHMARK(infer)->Arg(200)->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);

}  // namespace
