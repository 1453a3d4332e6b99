// The verb `order`.
#include "executables.hpp"
#include "profcore/instr.hpp"
#include "threads.hpp"
#include "verb.hpp"

namespace cli {
namespace {

namespace instr = profcore::instr;

constexpr flag instr_order_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::number, "num-test-traces", "N", "keep the last N traces aside, and rate the order by them"},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},
    debug_info_flag,
    binary_file_flag,
    debug_directory_flag,
};

void run_instr_order(const arguments& args) {
  if (args.operands().size() != 1) fail("order takes one profile; see 'profcore order --help'");
  const std::string& path = args.operands()[0];
  const executables programs(args);
  const instr::record_list list = check(instr::read_as_stored(open_input(path), programs.reading()));
  const std::span<const instr::temporal_trace> traces = list.metadata().traces;
  if (traces.empty()) {
    fail({profcore::errc::empty,
          "it has no temporal traces; build with -fprofile-generate -ftemporal-profile",
          {},
          path});
  }
  const std::uint64_t kept_aside = args.number("num-test-traces");
  if (kept_aside >= traces.size())
    fail("--num-test-traces must be smaller than the number of traces, " + std::to_string(traces.size()));
  const std::size_t training = traces.size() - static_cast<std::size_t>(kept_aside);
  const std::vector<std::uint64_t> order = instr::order_functions(traces.first(training), threads(args));

  printer out(args.text("output", "-"));
  out << "# Ordered " << order.size() << " functions\n";
  if (kept_aside != 0) {
    const auto area = static_cast<float>(instr::page_fault_area(order, traces.subspan(training)));
    out.format("# Total area under the page fault curve: %e\n", static_cast<double>(area));
  }
  out << "# For Mach-O, most of these symbols need a \"_\" before them in an -order_file.\n";
  (out << check(to_order_file(order, instr::name_table(list)))).commit();
}

}  // namespace

verb order_verb() {
  return {"order",
          "PROFILE",
          "Orders functions so that the program starts with few page faults.",
          "profcore order startup.profdata -o app.order",
          {instr_order_flags},
          run_instr_order};
}

}  // namespace cli
