// `show` and `overlap` for BOLT profiles.

#include "family.hpp"
#include "profcore/bolt.hpp"
#include "unshared.hpp"

namespace cli {
namespace {

namespace bolt = profcore::bolt;

// The instrumentation part has the same flags, and their help.
constexpr flag bolt_show_flags[] = {
    {flag::toggle, "all-functions"},
    {flag::text, "function", "TEXT"},
    {flag::number, "topn", "N"},
    {flag::toggle, "counts"},
};

void print_text(const bolt::listing& list, printer& out) {
  const bool is_yaml = list.format == profcore::file_format::bolt_yaml;
  for (const auto& [each, steps] : list.functions) {
    out << each.name << ": weight " << each.weight << ", executions " << each.executions << ", calls " << each.calls
        << "\n";
    for (const bolt::counted_step& step : steps) {
      out << "  " << step.from << " -> " << step.to << ": " << step.count << "\n";
    }
  }
  const bolt::header& header = list.header;
  out << "Format: " << to_string(list.format) << ", " << content_of(header)
      << (header.is_bolted ? ", bolted\n" : "\n");
  if (is_yaml) out << "Binary: " << header.binary_name << "\nBuild id: " << header.build_id << "\n";
  if (!header.events.empty()) out << "Events: " << header.events << "\n";
  out << "Total functions: " << std::uint64_t{list.totals.functions.size()} << "\n";
  out << (is_yaml ? "Total blocks: " : "Total records: ") << list.totals.blocks + list.totals.records << "\n";
  out << "Total weight: " << list.totals.weight << "\nTotal calls: " << list.totals.calls << "\n";
  out << "Total mispredictions: " << list.totals.mispredicted << "\n";
  if (list.totals.memory_events != 0) out << "Total memory events: " << list.totals.memory_events << "\n";
}

void run_bolt_show(profcore::file_stream& in, const arguments& args, printer& out) {
  const bool lists_any = args.enabled("all-functions") || args.given("function");
  const bolt::listing list = list_functions(
      check(bolt::read(in, read_options())),
      {args.text("function"), args.number("topn", lists_any ? UINT64_MAX : 0), args.enabled("counts")});
  args.enabled("json") ? void(out << to_json(list)) : print_text(list, out);
}

void run_bolt_overlap(profcore::file_stream& base, profcore::file_stream& test, const arguments& args,
                      printer& out) {
  const bolt::profile first = check(bolt::read(base, read_options()));
  const bolt::overlap_report found = check(bolt::overlap(first, check(bolt::read(test, read_options()))));
  if (args.enabled("json")) return void(out << to_json(found, base.name(), test.name()));
  out << "Profile overlap information for base_profile: " << base.name() << " and test_profile: " << test.name()
      << "\n";
  out.format("  Edge overlap: %.3f%%\n  Block overlap: %.3f%%\n  Function overlap: %.3f%%\n", 100 * found.edges,
             100 * found.blocks, 100 * found.functions);
  out << "  Functions: " << found.shared_functions << " shared, " << found.mismatched_functions
      << " with different bodies, " << found.base_only_functions << " only in base_profile, "
      << found.test_only_functions << " only in test_profile\n";
  print_unshared(out, found.unshared);
}

}  // namespace

show_part bolt_show() { return {bolt_show_flags, run_bolt_show}; }
overlap_part bolt_overlap() { return {{}, run_bolt_overlap}; }

}  // namespace cli
