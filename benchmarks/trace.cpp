// Each case runs at a usual size and at ten times that, in both code and samples. Linear work keeps its rate.
#include "profcore/trace.hpp"

#include <benchmark/benchmark.h>

#include <random>
#include <string>
#include <vector>

#include "profcore/detail/trace/script/lexer.hpp"

namespace {

using namespace profcore;

constexpr std::uint64_t code_start = 0x400000;
constexpr std::size_t depth = 32;

/// Functions of 16 four-byte instructions, `spacing` bytes apart. The fifth is a call, the ninth skips two, and
/// the last returns.
class regular_code {
 public:
  regular_code(std::size_t functions, std::uint64_t spacing) : spacing_(spacing) {
    layout_.segments = {{0, code_start, functions * spacing}};
    for (std::size_t f = 0; f < functions; ++f) {
      names_.push_back("_ZN7project6detail8function" + std::to_string(f));
      for (std::uint64_t i = 0; i < 16; ++i) {
        using enum trace::instruction_kind;
        instructions_.push_back({entry(f) + 4 * i, 0, 4,
                                 i == 4    ? call
                                 : i == 8  ? conditional_jump
                                 : i == 15 ? ret
                                           : other});
      }
    }
  }

  std::size_t functions() const { return names_.size(); }
  std::uint64_t entry(std::size_t function) const { return code_start + function * spacing_; }

  const trace::code_layout& layout() const { return layout_; }
  const trace::instruction* instruction_from(std::uint64_t address) const { return at(index_from(address)); }
  const trace::instruction* instruction_before(std::uint64_t address) const { return at(index_from(address) - 1); }
  result<trace::function_range> function_at(std::uint64_t address) const {
    const std::size_t f = index_from(address) / 16;
    return trace::function_range{names_[f], entry(f), entry(f) + 64};
  }
  result<void> frames_at(std::uint64_t address, std::vector<trace::source_frame>& frames) const {
    frames.push_back({names_[index_from(address) / 16], static_cast<std::uint32_t>(address % 64 / 8)});
    return {};
  }

 private:
  std::size_t index_from(std::uint64_t address) const {
    const std::uint64_t offset = address - code_start, within = (offset % spacing_ + 3) / 4;
    return static_cast<std::size_t>(offset / spacing_ * 16 + (within < 16 ? within : 16));
  }
  const trace::instruction* at(std::size_t index) const {
    return index < instructions_.size() ? &instructions_[index] : nullptr;
  }

  std::uint64_t spacing_;
  trace::code_layout layout_;
  std::vector<std::string> names_;
  std::vector<trace::instruction> instructions_;
};

/// Samples of call chains that start at random. Each function calls one of two others.
struct recording {
  regular_code code;
  std::vector<trace::branch<>> branches;
  std::string script;

  explicit recording(const benchmark::State& state, bool has_stacks = false, std::uint64_t spacing = 64)
      : code(static_cast<std::size_t>(state.range(0)), spacing) {
    std::minstd_rand random(1);
    const auto hex = [](std::uint64_t address) { return detail::concat({detail::hex{address}}); };
    for (std::size_t left = 20 * code.functions(); left > 0; --left) {
      std::vector<std::uint64_t> chain;
      for (std::size_t f = random() % code.functions(); chain.size() < 12;
           f = (f * 7 + (chain.size() == 6 ? random() % 2 : 0)) % code.functions()) {
        chain.push_back(code.entry(f));
      }
      std::vector<trace::branch<>> taken;
      for (std::size_t i = 1; i < chain.size(); ++i) taken.push_back({chain[i - 1] + 16, chain[i]});
      taken.push_back({chain.back() + 16, 0x7f0000001000});
      taken.push_back({0x7f0000001040, chain.back() + 20});
      for (std::size_t i = chain.size() - 1; taken.size() < depth; --i) {
        taken.push_back({chain[i] + 32, chain[i] + 44});
        if (taken.size() < depth) taken.push_back({chain[i] + 60, chain[i - 1] + 20});
      }
      script += has_stacks
                    ? "\t" + hex(taken.back().to) + "\n\t" + hex(chain[1] + 20) + "\n\t" + hex(chain[0] + 20) + "\n"
                    : "           400000";
      for (auto each = taken.rbegin(); each != taken.rend(); ++each) {
        branches.push_back(*each);
        script += " " + hex(each->from) + "/" + hex(each->to) + "/P/-/-/" + std::to_string(random() % 30) + " ";
      }
      script += "\n";
    }
  }

  /// All but the call out of the binary.
  std::uint64_t expected_branches() const { return branches.size() / depth * (depth - 1); }
};

std::uint64_t branch_total(const result<trace::counters>& counts) {
  std::uint64_t total = 0;
  for (const trace::counter_block& block : counts ? counts->blocks : std::vector<trace::counter_block>{}) {
    for (const trace::branch_count& each : block.branches) total += each.count;
  }
  return total;
}

/// The counting loop for one known case: no policies, no mappings, no account, and a table that never grows.
class hand_written_counter {
 public:
  explicit hand_written_counter(const regular_code& code)
      : size_(code.layout().segments[0].size), slots_(std::bit_ceil(code.functions() * 32)) {}

  void add(std::span<const trace::branch<>> branches) {
    std::uint32_t end = none;
    for (const trace::branch<>& each : branches) {
      const std::uint32_t from = place(each.from), to = place(each.to);
      if (from == none && to == none) continue;
      std::size_t i = detail::hash_words(seed_, std::uint64_t{from} << 32 | to, end) & (slots_.size() - 1);
      while (slots_[i].count != 0 && (slots_[i].from != from || slots_[i].to != to || slots_[i].end != end))
        i = (i + 1) & (slots_.size() - 1);
      slots_[i] = {from, to, end, slots_[i].count + 1};
      end = from;
    }
  }

  std::uint64_t branch_total() const {
    std::uint64_t total = 0;
    for (const slot& each : slots_) total += each.to != none ? each.count : 0;
    return total;
  }

 private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};
  struct slot {
    std::uint32_t from, to, end;
    std::uint64_t count;
  };

  std::uint32_t place(std::uint64_t address) const {
    return address - code_start < size_ ? static_cast<std::uint32_t>(address - code_start) : none;
  }

  std::uint64_t size_, seed_ = detail::new_hash_seed();
  std::vector<slot> slots_;
};

void report(benchmark::State& state, const recording& made, std::uint64_t total) {
  if (total != made.expected_branches()) return state.SkipWithError("wrong answer");
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(made.branches.size()));
}

// All three loops use the same hex kernels. They are timed once their tables are full, as they are for nearly all
// of a long trace.
void inner_loop_with_aggregator(benchmark::State& state) {
  recording made(state);
  trace::aggregator sum(made.code);
  const auto pass = [&] { benchmark::DoNotOptimize(trace::scan(memory_stream(made.script), sum)); };
  pass();
  const std::uint64_t total = branch_total(sum.finish());
  for ([[maybe_unused]] auto _ : state) pass();
  report(state, made, total);
}

void inner_loop_with_policies(benchmark::State& state) {
  recording made(state);
  hand_written_counter sum(made.code);
  const auto take = [&](const trace::branch_sample<>& sample) { sum.add(sample.branches); };
  const auto pass = [&] { benchmark::DoNotOptimize(trace::scan(memory_stream(made.script), take)); };
  pass();
  const std::uint64_t total = sum.branch_total();
  for ([[maybe_unused]] auto _ : state) pass();
  report(state, made, total);
}

void inner_loop_by_hand(benchmark::State& state) {
  recording made(state);
  hand_written_counter sum(made.code);
  const std::size_t size = made.script.size();
  made.script.resize(size + trace::detail::line_padding);
  trace::detail::script_lexer<> lexer;
  const auto pass = [&] {
    trace::branch<> branches[depth + 1];
    for (const char* line = made.script.data(); line != made.script.data() + size;) {
      line = lexer.split(line) + 1;
      sum.add({branches, lexer.convert(lexer.line_words().subspan(1), branches)});
    }
  };
  pass();
  const std::uint64_t total = sum.branch_total();
  for ([[maybe_unused]] auto _ : state) pass();
  report(state, made, total);
}

result<trace::counters> count(recording& made) {
  trace::aggregator sum(made.code);
  const auto added = sum.add(memory_stream(made.script));
  return added ? sum.finish() : added.error();
}

void to_counters(benchmark::State& state, bool has_stacks, std::uint64_t spacing) {
  recording made(state, has_stacks, spacing);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(count(made));
  report(state, made, branch_total(count(made)));
}

void to_profile(benchmark::State& state, bool has_stacks) {
  recording made(state, has_stacks);
  const auto counts = count(made);
  const auto samples = counts ? trace::generate(*counts, made.code) : counts.error();
  if (!samples || samples->functions.empty()) return state.SkipWithError("no profile");
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(trace::generate(*counts, made.code));
  report(state, made, branch_total(counts));
}

#define SIZES Arg(500)->Arg(5000)->Unit(benchmark::kMillisecond)
BENCHMARK(inner_loop_with_aggregator)->SIZES;
BENCHMARK(inner_loop_with_policies)->SIZES;
BENCHMARK(inner_loop_by_hand)->SIZES;
BENCHMARK_CAPTURE(to_counters, lbr, false, 64)->SIZES;
BENCHMARK_CAPTURE(to_counters, addresses_with_equal_low_bits, false, 1 << 16)->SIZES;
BENCHMARK_CAPTURE(to_counters, hybrid, true, 64)->SIZES;
BENCHMARK_CAPTURE(to_profile, lbr, false)->SIZES;
BENCHMARK_CAPTURE(to_profile, hybrid, true)->SIZES;

}  // namespace
