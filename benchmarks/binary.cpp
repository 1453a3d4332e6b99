// Each case runs at a usual size and at ten times that. Linear work keeps its items a second.
#include <benchmark/benchmark.h>

#include "profcore/detail/symbol/image.hpp"
#include "support/made_binary.hpp"

namespace {

using namespace profcore;
using namespace profcore::binary::detail;
using support::made_binary;

constexpr std::uint64_t functions_a_unit = 100;
constexpr std::uint64_t instructions_a_function = made_binary::function_size / made_binary::instruction_size;

/// With `folded`, every unit describes the same code, as after a linker has merged identical functions.
std::string program_of(const benchmark::State& state, bool folded = false) {
  made_binary made;
  std::vector<made_binary::function> unit;
  for (std::uint64_t i = 0; i < static_cast<std::uint64_t>(state.range(0)); ++i) {
    unit.push_back({"_ZN7project9container8iteratorINS_6detail4nodeEE" + std::to_string(i) + "advanceEv",
                    made_binary::text_address + (folded ? i % functions_a_unit : i) * made_binary::function_size});
    if (unit.size() == functions_a_unit) made.add_unit(std::exchange(unit, {}));
  }
  return made.bytes();
}

/// Times `work`, from the file's bytes on, once it has given the `expected` count.
template <class Work>
void time_from_opening(benchmark::State& state, const std::string& bytes, std::uint64_t expected, Work work) {
  const auto run = [&] { return work(*image::open(*elf_file::parse(as_bytes(bytes)))); };
  if (run() != expected) return state.SkipWithError("wrong answer");
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(run());
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

/// How many instructions in `[begin, end)` are inlined and lie in a known function.
std::uint64_t count_inlined(image& program, std::uint64_t begin, std::uint64_t end) {
  debug_info& dwarf = **program.dwarf();
  function_map& functions = **program.functions();
  std::vector<source_frame> frames;
  std::uint64_t inlined = 0;
  (*program.code())->for_each(begin, end, [&](const instruction& each) {
    if (dwarf.inline_stack(each.address, frames) && frames.size() == 2)
      inlined += *functions.find(each.address) != nullptr;
    return true;
  });
  return inlined;
}

std::uint64_t functions_in(const benchmark::State& state) { return static_cast<std::uint64_t>(state.range(0)); }

void decode_everything(benchmark::State& state) {
  time_from_opening(state, program_of(state), functions_in(state) * instructions_a_function, [](image program) {
    std::uint64_t count = 0;
    (*program.code())->for_each(0, max_u64, [&](const instruction&) { return ++count != 0; });
    return count;
  });
}

void symbolize_one_function(benchmark::State& state) {
  time_from_opening(state, program_of(state), 4, [](image program) {
    return count_inlined(program, made_binary::text_address,
                         made_binary::text_address + made_binary::function_size);
  });
}

void symbolize_everything(benchmark::State& state) {
  time_from_opening(state, program_of(state), 4 * functions_in(state),
                    [](image program) { return count_inlined(program, 0, max_u64); });
}

void symbolize_folded(benchmark::State& state) {
  time_from_opening(state, program_of(state, true), 4 * functions_a_unit,
                    [](image program) { return count_inlined(program, 0, max_u64); });
}

BENCHMARK(decode_everything)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK(symbolize_one_function)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK(symbolize_everything)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK(symbolize_folded)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
