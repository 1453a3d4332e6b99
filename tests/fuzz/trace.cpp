#include <filesystem>
#include <map>

#include "profcore/detail/base/arithmetic.hpp"
#include "profcore/trace.hpp"
#include "support/fuzz.hpp"
#include "support/policies.hpp"
#include "trace/is_normal.hpp"
#include "trace/table_symbolizer.hpp"

namespace fuzz_trace {
namespace {

using namespace profcore;

support::table_symbolizer& toy() {
  static support::table_symbolizer code = support::toy_program();
  return code;
}

std::string as_written(const trace::counters& counts) {
  memory_sink out;
  support::require_ok(trace::write(counts, out));
  return out.text();
}

std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> totals_of(const sample::profile& samples) {
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> sums;
  for (const sample::function& each : samples.functions) {
    auto& [total, head] = sums[to_string(each.name)];
    total = detail::saturating_add(total, each.total);
    head = detail::saturating_add(head, each.head);
  }
  return sums;
}

void check_counters(const trace::counters& counts) {
  const std::string text = as_written(counts);
  const auto again = trace::read(memory_stream(text), counts.layout);
  support::require_ok(again);
  support::require(as_written(*again) == text, "counters survive a write and a read");
  const trace::refine_options apart{.merge_cold_contexts = false, .nest_contexts = false};
  const auto samples = trace::generate(counts, toy(), {.refine = apart});
  const auto preinlined =
      trace::generate(counts, toy(), {.refine = apart, .preinline = trace::preinline_options{}});
  support::require(static_cast<bool>(samples) == static_cast<bool>(preinlined), "the pre-inliner adds no error");
  if (!samples)
    return support::require(samples.error().code() == errc::empty || samples.error().code() == errc::incompatible,
                            "only counters without lines, or with probes, give no profile");
  support::require(support::is_normal(*samples) && support::is_normal(*preinlined), "a profile is in order");
  support::require(totals_of(*samples) == totals_of(*preinlined), "the pre-inliner moves counts and loses none");
}

template <class Stream>
result<trace::counters> count(Stream&& in) {
  trace::aggregator sum(toy(), {.fit = {.max_impossible_percent = 100}});
  if (const auto added = sum.add(in); !added) return added.error();
  const trace::sample_account& all = sum.account();
  const std::uint64_t dropped =
      all.without_branches + all.outside_binary + all.other_process + all.without_stack + all.in_prologue;
  support::require(all.read == UINT64_MAX || all.read == all.used + dropped, "every sample is accounted for");
  return sum.finish();
}

/// Every address of a trace, as far as 32 bits hold it.
template <class IntPtrT>
std::vector<std::uint64_t> addresses_in(std::string_view input) {
  std::vector<std::uint64_t> all;
  const auto add = [&](std::uint64_t address) { all.push_back(std::min<std::uint64_t>(address, UINT32_MAX)); };
  std::uint64_t samples = 0;
  const auto info = trace::scan<IntPtrT>(memory_stream(input), [&](const trace::branch_sample<IntPtrT>& taken) {
    ++samples;
    add(taken.ip);
    for (const IntPtrT frame : taken.frames) add(frame);
    for (const auto& each : taken.branches) add(each.from), add(each.to);
  });
  support::require(!info || info->samples == samples, "each sample that is counted is delivered");
  return all;
}

void check_trace(std::string_view input) {
  support::require(addresses_in<std::uint32_t>(input) == addresses_in<std::uint64_t>(input),
                   "both widths read the same");
  const auto counts = count(memory_stream(input)), chopped = count(support::chopped_stream(input, 200));
  support::require(static_cast<bool>(counts) == static_cast<bool>(chopped), "chunks make no difference");
  if (!counts) return support::require_place(counts.error());
  support::require(as_written(*counts) == as_written(*chopped), "chunks make no difference");
  check_counters(*counts);

  memory_sink compacted;
  trace::compactor writer(compacted);
  support::require_ok(trace::scan(memory_stream(input), writer));
  support::require_ok(writer.finish());
  const auto again = count(memory_stream(compacted.text()));
  support::require_ok(again);
  support::require(as_written(*again) == as_written(*counts), "a pre-aggregated script gives the same counters");
}

FUZZ_TARGET(perf_script, "trace/toy", ".script") { check_trace(input); }
FUZZ_TARGET(perf_data, "trace/toy", ".data") { check_trace(input); }

// short-zstd.data is zstd.data without its last compressed record, which every cut behind it would unpack again.
FUZZ_TARGET(perf_zstd, "trace", "zstd.data") {
  const auto read = [](auto&& in) {
    std::uint64_t sum = 0;
    const auto info = trace::scan(in, [&](const trace::branch_sample<>& taken) { sum = sum * 31 + taken.ip; },
                                  {.limits = {.max_inflated_bytes = 1 << 24}});
    if (!info) support::require_place(info.error());
    return info ? sum : 0;
  };
  support::require(read(memory_stream(input)) == read(support::chopped_stream(input, 200)),
                   "chunks make no difference");
}

FUZZ_TARGET(vtable_loads, "trace", ".loads") {
  static result<trace::elf_symbolizer> code = trace::elf_symbolizer::open(
      std::filesystem::path(__FILE__).parent_path().string() + "/../fixtures/trace/virtual");
  support::require_ok(code);
  const auto loads = trace::read_vtable_loads(memory_stream(input), *code),
             chopped = trace::read_vtable_loads(support::chopped_stream(input, 50), *code);
  support::require(static_cast<bool>(loads) == static_cast<bool>(chopped), "chunks make no difference");
  if (!loads) return support::require_place(loads.error());
  support::require(*loads == *chopped, "chunks make no difference");
  const trace::code_segment& text = code->layout().segments[0];
  for (const trace::vtable_load& each : *loads)
    support::require(each.vtable == "_ZTV5shape" && each.address < text.address + text.size,
                     "the binary reads its one vtable");
}

FUZZ_TARGET(trace_counters, "trace/toy", ".counters") {
  const auto counts = trace::read(memory_stream(input), toy().layout());
  if (!counts) return support::require_place(counts.error());
  check_counters(*counts);
}

}  // namespace
}  // namespace fuzz_trace
