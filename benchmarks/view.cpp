// The views of a profile with call stacks, at the usual size and at ten times it.
#include "profcore/view.hpp"

#include <benchmark/benchmark.h>

namespace {

namespace view = profcore::view;

/// Each function calls three others. The profile has one context for each, so frames and functions are as many.
profcore::sample::profile make_samples(std::int64_t functions, std::uint64_t seed) {
  const auto name = [](std::int64_t f) { return "_ZN7project6detail8functionILi" + std::to_string(f) + "EEEvv"; };
  std::string text;
  for (std::int64_t f = 0; f < functions; ++f) {
    std::string context = name(f);
    for (std::int64_t callee = f; callee > 0; callee = (callee - 1) / 3)
      context.insert(0, name((callee - 1) / 3) + ":" + std::to_string(callee % 3 + 1) + " @ ");
    const std::string count = std::to_string(1 + static_cast<std::uint64_t>(f) * seed % 97);
    text.append("[").append(context).append("]:").append(count).append(":1\n 1: ").append(count).append("\n");
  }
  auto read = profcore::sample::read(profcore::memory_stream(text));
  return read ? std::move(*read) : profcore::sample::profile();
}

template <class Job>
void time_view(benchmark::State& state, Job job) {
  const profcore::sample::profile samples = make_samples(state.range(0), 7);
  const auto before = view::of(make_samples(state.range(0), 11));
  for ([[maybe_unused]] auto _ : state) {
    const auto viewed = view::of(samples);
    if (!before || !viewed || std::ssize(viewed->frames) != state.range(0) || !job(*before, *viewed))
      return state.SkipWithError("wrong answer");
  }
}

void view_top(benchmark::State& state) {
  time_view(state,
            [](const view::profile&, const view::profile& viewed) { return top(viewed).rows.at(0).weight == 97; });
}

void view_diff(benchmark::State& state) {
  time_view(state, [](const view::profile& before, const view::profile& viewed) {
    const auto found = diff(before, viewed);
    return found && found->appeared == 0 && found->moved > 0;
  });
}

void view_write(benchmark::State& state, view::export_format format) {
  time_view(state, [&](const view::profile&, const view::profile& viewed) {
    profcore::memory_sink out;
    return view::write(viewed, out, {.format = format}) && out.text().size() > viewed.frames.size();
  });
}

BENCHMARK(view_top)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK(view_diff)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(view_write, pprof, view::export_format::pprof)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(view_write, folded, view::export_format::folded)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(view_write, html, view::export_format::html)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
