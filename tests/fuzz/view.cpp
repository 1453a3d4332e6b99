#include "profcore/view.hpp"

#include "profcore/detail/symbol/follows_call.hpp"
#include "profcore/detail/symbol/listed_symbols.hpp"
#include "profcore/detail/symbol/plt_stubs.hpp"
#include "support/fuzz.hpp"
#include "support/policies.hpp"

// Each line is a symbol of C++ or Rust. What it becomes is bounded, and can be grouped.
FUZZ_TARGET(demangled_names, "view", ".txt") {
  using namespace profcore;
  while (!input.empty()) {
    const std::string_view symbol = detail::take_until(input, '\n');
    const std::string readable = view::default_demangler()(symbol);
    support::require(readable.size() <= 200 * symbol.size(), "a name grows in proportion");
    const view::profile viewed{.functions = {{symbol, symbol, {}, 3}}};
    for (const view::grouping by : {view::grouping::scope, view::grouping::template_name})
      support::require(top(viewed, {.by = by}).rows.at(0).weight == 3, "every function is in a group");
  }
}

namespace fuzz_recording {
namespace {

using namespace profcore;

std::string folded_stacks(const view::profile& viewed) {
  memory_sink out;
  support::require_ok(view::write(viewed, out, {.format = view::export_format::folded}));
  return out.text();
}

void check_recording(std::string_view input) {
  const view::options options{.limits = {.max_inflated_bytes = 1 << 24}};
  const auto viewed = view::read(memory_stream(input), options);
  if (!viewed) return support::require_place(viewed.error());
  if (!viewed->recording) return;
  std::uint64_t samples = 0, weight = 0, in_frames = 0;
  for (const view::sampled_binary& each : viewed->recording->binaries) {
    support::require(each.samples_without_symbol <= each.samples, "samples without a symbol are among the samples");
    samples = detail::saturating_add(samples, each.samples);
    weight = detail::saturating_add(weight, each.weight);
  }
  for (const view::frame& each : viewed->frames) in_frames = detail::saturating_add(in_frames, each.weight);
  support::require(samples == viewed->recording->samples && weight == in_frames, "every sample is accounted for");
  // A stream gives the names of events and the build ids too late to choose by them, but has the same samples.
  const auto chopped = view::read(support::chopped_stream(input, 200), options);
  if (chopped && chopped->recording && chopped->recording->event == viewed->recording->event)
    support::require(folded_stacks(*chopped) == folded_stacks(*viewed), "chunks make no difference");
}

FUZZ_TARGET(recorded_data, "recording", ".data") { check_recording(input); }
FUZZ_TARGET(recorded_script, "recording", ".script") { check_recording(input); }

FUZZ_TARGET(kernel_symbols, "recording", ".kallsyms") {
  memory_stream in(input);
  const auto all = binary::detail::kernel_symbols<>::read(in, {});
  if (!all) return support::require_place(all.error());
  for (const auto& each : all->of(""))
    support::require(all->find(all->of(""), each.address)->address == each.address, "a symbol holds its start");
}

FUZZ_TARGET(jit_symbols, "recording", ".map") {
  memory_stream in(input);
  const auto all = binary::detail::jit_symbols<>::read(in, {});
  if (!all) return support::require_place(all.error());
  support::require(all->find(0x7f0000000090).size() <= 3 * input.size(), "a name comes from the text");
}

FUZZ_TARGET(sampled_symbols, "trace", "virtual") {
  using namespace binary::detail;
  const auto file = elf_file::parse(as_bytes(input), {}, {});
  if (!file) return;
  const auto symbols = symbol_table<>::read(*file);
  if (!symbols) return;
  plt_stubs<> stubs(*file, *symbols);
  for (const elf_symbol& each : symbols->all()) {
    support::require(each.size == 0 || symbols->find(each.address) == &each, "a symbol holds its start");
    follows_call(*file, each.address);
  }
  for (const elf_section& each : file->sections()) stubs.name_at(each.address + each.size / 2);
}

}  // namespace
}  // namespace fuzz_recording
