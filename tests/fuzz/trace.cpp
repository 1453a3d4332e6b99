#include "profcore/trace.hpp"
#include "support/fuzz.hpp"
#include "support/policies.hpp"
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

void check_counters(const trace::counters& counts) {
  const std::string text = as_written(counts);
  const auto again = trace::read(memory_stream(text), counts.layout);
  support::require_ok(again);
  support::require(as_written(*again) == text, "counters survive a write and a read");
  if (const auto samples = trace::generate(counts, toy())) {
    memory_sink out;
    static_cast<void>(sample::write(*samples, out));  // It may refuse a name, but must not crash.
  }
}

template <class Stream>
result<trace::counters> count(Stream&& in) {
  trace::aggregator sum(toy());
  if (const auto added = sum.add(in); !added) return added.error();
  const trace::sample_account& all = sum.account();
  const std::uint64_t dropped =
      all.without_branches + all.outside_binary + all.other_process + all.without_stack + all.in_prologue;
  support::require(all.read == UINT64_MAX || all.read == all.used + dropped, "every sample is accounted for");
  return sum.finish();
}

void check_trace(std::string_view input) {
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

FUZZ_TARGET(trace_counters, "trace/toy", ".counters") {
  const auto counts = trace::read(memory_stream(input), toy().layout());
  if (!counts) return support::require_place(counts.error());
  check_counters(*counts);
}

}  // namespace
}  // namespace fuzz_trace
