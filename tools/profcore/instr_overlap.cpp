#include <algorithm>

#include "executables.hpp"
#include "family.hpp"
#include "profcore/instr.hpp"

namespace cli {
namespace {

namespace instr = profcore::instr;
using instr::overlap_figures;

constexpr flag flags[] = {
    {flag::text, "function", "TEXT", "also compare each function whose name holds TEXT"},
    {flag::number, "value-cutoff", "N", "also compare each function with a count of N or more"},
    {flag::toggle, "cs", "", "compare the context-sensitive records"},
    debug_info_flag,
    binary_file_flag,
};

struct measure {
  const char *wording, *json;
  double (*of)(const overlap_figures&);
};
constexpr measure measures[] = {
    {"Edge", "counters", [](const overlap_figures& all) { return all.counters; }},
    {"IndirectCall", "call_targets", [](const overlap_figures& all) { return all.values[0]; }},
    {"MemOP", "memop_sizes", [](const overlap_figures& all) { return all.values[1]; }},
    {"VTable", "vtables", [](const overlap_figures& all) { return all.values[2]; }},
};

void print_measures(printer& out, const instr::overlap_report& report) {
  for (const auto& [name, json, of] : measures) {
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
}

void print_json(printer& out, const instr::overlap_report& report) {
  profcore::json_writer json;
  const auto put = [&](std::string_view key, const overlap_figures& figures) {
    json.key(key).begin_object();
    for (const measure& each : measures) json.field(each.json, each.of(figures));
    json.end_object();
  };
  const auto put_overlap = [&](const auto& part) {
    put("overlap", part.overlap);
    put("base_total", part.base_total);
    put("test_total", part.test_total);
  };
  json.begin_object()
      .field("shared_functions", report.shared_functions)
      .field("mismatched_functions", report.mismatched_functions);
  json.field("test_only_functions", report.test_only_functions);
  put_overlap(report);
  put("mismatched", report.mismatched);
  put("test_only", report.test_only);
  json.key("functions").begin_array();
  for (const instr::function_overlap& each : report.functions) {
    json.begin_object().field("name", each.test->name).field("hash", std::to_string(each.test->hash));
    put_overlap(each);
    json.end_object();
  }
  out << json.end_array().end_object().text();
}

void run(profcore::file_stream& base_file, profcore::file_stream& test_file, const arguments& args, printer& out) {
  const std::vector<instr::executable> executables = executables_from(args);
  const instr::read_options reading{.on_warning = warn, .executables = executables};
  const instr::profile base = check(instr::read(base_file, reading));
  const instr::record_list test = check(instr::read_as_stored(test_file, reading));
  instr::overlap_report report = instr::overlap(base, test, args.enabled("cs"));
  const std::string name_part = args.text("function");
  const std::uint64_t cutoff = args.number("value-cutoff", UINT64_MAX);
  std::erase_if(report.functions, [&](const instr::function_overlap& each) {
    const bool is_named = !name_part.empty() && each.test->name.find(name_part) != std::string_view::npos;
    return !is_named && *std::max_element(each.test->counters.begin(), each.test->counters.end()) < cutoff;
  });
  args.enabled("json") ? print_json(out, report) : print_text(out, report, base_file.name(), test_file.name());
}

}  // namespace

overlap_part instr_overlap() { return {flags, run}; }

}  // namespace cli
