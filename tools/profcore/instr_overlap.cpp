#include <algorithm>
#include <span>

#include "executables.hpp"
#include "family.hpp"
#include "profcore/instr.hpp"

namespace cli {
namespace {

namespace instr = profcore::instr;
using instr::overlap_figures;

constexpr flag instr_overlap_flags[] = {
    {flag::text, "function", "TEXT", "also compare each function whose name holds TEXT"},
    {flag::number, "value-cutoff", "N", "also compare each function with a count of N or more"},
    {flag::toggle, "cs", "", "compare the context-sensitive records"},
    debug_info_flag,
    binary_file_flag,
    debug_directory_flag,
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)", true},
};

struct measure {
  const char* wording;
  double (*of)(const overlap_figures&);
};
constexpr measure measures[] = {
    {"Edge", [](const overlap_figures& all) { return all.counters; }},
    {"IndirectCall", [](const overlap_figures& all) { return all.values[0]; }},
    {"MemOP", [](const overlap_figures& all) { return all.values[1]; }},
    {"VTable", [](const overlap_figures& all) { return all.values[2]; }},
};

void print_measures(printer& out, const instr::overlap_report& report) {
  for (const auto& [name, of] : measures) {
    if (name != measures[0].wording && of(report.base_total) < 1 && of(report.test_total) < 1) continue;
    out.format("  %s profile overlap: %.3f%%\n", name, of(report.overlap) * 100);
    if (report.mismatched_functions != 0)
      out.format("  Mismatched count percentage (%s): %.3f%%\n", name, of(report.mismatched) * 100);
    if (report.test_only_functions != 0) {
      out.format("  Percentage of %s profile only in test_profile: %.3f%%\n", name, of(report.test_only) * 100);
    }
    out.format("  %s profile base count sum: %.0f\n", name, of(report.base_total));
    out.format("  %s profile test count sum: %.0f\n", name, of(report.test_total));
  }
}

void print_unmatched(printer& out, std::string_view heading, std::span<const instr::unmatched_function> list) {
  constexpr std::size_t most = 10;
  if (list.empty()) return;
  out << heading << ": " << list.size()
      << (list.size() > most ? ", of which the heaviest (--json lists all)\n" : "\n");
  for (const auto& [function, share] : list.first(std::min(list.size(), most))) {
    out.format("  %7.3f%%  ", share * 100);
    out << function->name << "\n";
  }
}

void print_text(printer& out, const instr::overlap_report& report, std::string_view base, std::string_view test) {
  if (report.base_total.counters < 1 || report.test_total.counters < 1) {
    out << "Sum of edge counts for profile " << (report.base_total.counters < 1 ? base : test) << " is 0.\n";
    return;
  }
  for (const instr::function_overlap& each : report.functions) {
    out << "Function level:\n  Function: " << each.test->name << " (Hash=" << each.test->hash
        << ")\n  # of edge counters overlap: " << each.test->counters.size() << "\n";
    print_measures(out, {each.base_total, each.test_total, each.overlap});
  }
  out << "Profile overlap information for base_profile: " << base << " and test_profile: " << test
      << "\nProgram level:\n  # of functions overlap: " << report.shared_functions << "\n";
  if (report.mismatched_functions != 0) out << "  # of functions mismatch: " << report.mismatched_functions << "\n";
  if (report.test_only_functions != 0)
    out << "  # of functions only in test_profile: " << report.test_only_functions << "\n";
  print_measures(out, report);
  if (!is_own_name()) return;
  print_unmatched(out, "Functions that mismatch", report.mismatched_list);
  print_unmatched(out, "Functions only in test_profile", report.test_only_list);
  print_unmatched(out, "Functions only in base_profile", report.base_only_list);
}

void run_instr_overlap(profcore::file_stream& base_file, profcore::file_stream& test_file, const arguments& args,
                       printer& out) {
  const executables programs(args);
  const auto is_listed = [part = args.text("function"),
                          cutoff = args.number("value-cutoff", UINT64_MAX)](const instr::record& each) {
    return (!part.empty() && each.name.find(part) != std::string_view::npos) || each.max_count() >= cutoff;
  };
  const instr::file_overlap found = check(instr::read_overlap(base_file, test_file, {args.enabled("cs"), is_listed},
                                                              programs.reading(), threads(args)));
  const instr::overlap_report& report = found.report;
  if (args.enabled("json")) {
    out << to_json(report);
  } else {
    print_text(out, report, base_file.name(), test_file.name());
  }
}

}  // namespace

overlap_part instr_overlap() { return {instr_overlap_flags, run_instr_overlap}; }

}  // namespace cli
