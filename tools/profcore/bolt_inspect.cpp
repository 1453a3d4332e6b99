// `show` and `overlap` for BOLT profiles.
#include <charconv>
#include <unordered_map>

#include "family.hpp"
#include "profcore/bolt.hpp"
#include "profcore/common.hpp"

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

/// The functions that the flags ask for, heaviest first.
std::vector<bolt::function_summary> chosen_functions(const bolt::summary& totals, const arguments& args) {
  std::vector<bolt::function_summary> chosen;
  if (!args.enabled("all-functions") && !args.given("function") && !args.given("topn")) return chosen;
  const std::string part = args.text("function");
  const std::uint64_t most = args.number("topn", totals.functions.size());
  for (const bolt::function_summary& each : totals.functions) {
    if (chosen.size() < most && each.name.find(part) != std::string::npos) chosen.push_back(each);
  }
  return chosen;
}

/// An edge or a call of a function, in either format.
struct counted_step {
  std::string from, to;
  std::uint64_t count;
};

using step_map = std::unordered_map<std::string_view, std::vector<counted_step>>;

std::string in_hex(std::uint64_t number) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, digits + sizeof digits, number, 16).ptr);
}

void add_record_steps(const bolt::profile& shown, step_map& steps) {
  for (const bolt::record& each : shown.records) {
    const auto owner = steps.find(shown.symbols[each.from.symbol]);
    if (owner == steps.end() || each.type == bolt::record_type::memory) continue;
    std::string to = "sampled";
    if (each.type == bolt::record_type::branch) {
      to = (each.to.symbol == each.from.symbol ? "" : shown.symbols[each.to.symbol] + "+") + in_hex(each.to.offset);
    }
    owner->second.push_back({in_hex(each.from.offset), std::move(to), each.count});
  }
}

void add_block_steps(const bolt::profile& shown, step_map& steps) {
  std::unordered_map<std::uint32_t, std::string_view> names;
  for (const bolt::function& each : shown.functions) names.emplace(each.id, each.name);
  const auto name_of = [&](std::uint32_t id) {
    return names.contains(id) ? std::string(names[id]) : id == 0 ? "[unknown]" : "function " + std::to_string(id);
  };
  for (const bolt::function& each : shown.functions) {
    const auto owner = steps.find(each.name);
    if (owner == steps.end()) continue;
    for (const bolt::block& block : each.blocks) {
      const std::string from = "block " + std::to_string(block.id);
      if (block.events != 0) owner->second.push_back({from, "sampled", block.events});
      for (const bolt::call& call : block.calls) {
        owner->second.push_back({from + "+" + in_hex(call.offset), name_of(call.callee), call.count});
      }
      for (const bolt::successor& edge : block.successors) {
        owner->second.push_back({from, "block " + std::to_string(edge.block), edge.count});
      }
    }
  }
}

/// What `show` prints, as text or as JSON.
struct listing {
  const bolt::profile& shown;
  bolt::summary totals;
  std::vector<bolt::function_summary> functions;
  step_map steps;

  std::string_view kind() const { return shown.header.has_samples ? "samples" : "branches"; }
  bool is_yaml() const { return shown.format == profcore::file_format::bolt_yaml; }
};

void print_text(listing& list, printer& out) {
  for (const bolt::function_summary& each : list.functions) {
    out << each.name << ": weight " << each.weight << ", executions " << each.executions << ", calls " << each.calls
        << "\n";
    for (const counted_step& step : list.steps[each.name]) {
      out << "  " << step.from << " -> " << step.to << ": " << step.count << "\n";
    }
  }
  const bolt::header& header = list.shown.header;
  out << "Format: " << to_string(list.shown.format) << ", " << list.kind()
      << (header.is_bolted ? ", bolted\n" : "\n");
  if (list.is_yaml()) out << "Binary: " << header.binary_name << "\nBuild id: " << header.build_id << "\n";
  if (!header.events.empty()) out << "Events: " << header.events << "\n";
  out << "Total functions: " << std::uint64_t{list.totals.functions.size()} << "\n";
  out << (list.is_yaml() ? "Total blocks: " : "Total records: ") << list.totals.blocks + list.totals.records
      << "\n";
  out << "Total weight: " << list.totals.weight << "\nTotal calls: " << list.totals.calls << "\n";
  out << "Total mispredictions: " << list.totals.mispredicted << "\n";
  if (list.totals.memory_events != 0) out << "Total memory events: " << list.totals.memory_events << "\n";
}

void print_json(listing& list, bool with_counts, printer& out) {
  const bolt::header& header = list.shown.header;
  profcore::json_writer json;
  json.begin_object().field("format", to_string(list.shown.format)).field("kind", list.kind());
  json.field("bolted", header.is_bolted).field("binary", header.binary_name).field("build_id", header.build_id);
  json.field("events", header.events).field("total_functions", list.totals.functions.size());
  json.field("total_blocks", list.totals.blocks).field("total_records", list.totals.records);
  json.field("total_weight", list.totals.weight).field("total_calls", list.totals.calls);
  json.field("total_mispredictions", list.totals.mispredicted)
      .field("total_memory_events", list.totals.memory_events);
  json.key("functions").begin_array();
  for (const bolt::function_summary& each : list.functions) {
    json.begin_object().field("name", each.name).field("weight", each.weight);
    json.field("executions", each.executions).field("calls", each.calls);
    if (with_counts) {
      json.key("counts").begin_array();
      for (const counted_step& step : list.steps[each.name]) {
        json.begin_object().field("from", step.from).field("to", step.to).field("count", step.count).end_object();
      }
      json.end_array();
    }
    json.end_object();
  }
  out << json.end_array().end_object().text();
}

void run_bolt_show(profcore::file_stream& in, const arguments& args, printer& out) {
  const bolt::profile shown = check(bolt::read(in, read_options()));
  listing list{shown, bolt::summarize(shown), {}, {}};
  list.functions = chosen_functions(list.totals, args);
  if (args.enabled("counts")) {
    for (const bolt::function_summary& each : list.functions) list.steps.try_emplace(each.name);
    add_record_steps(shown, list.steps);
    add_block_steps(shown, list.steps);
  }
  args.enabled("json") ? print_json(list, args.enabled("counts"), out) : print_text(list, out);
}

void run_bolt_overlap(profcore::file_stream& base, profcore::file_stream& test, const arguments& args,
                      printer& out) {
  const bolt::profile first = check(bolt::read(base, read_options()));
  const bolt::overlap_report found = check(bolt::overlap(first, check(bolt::read(test, read_options()))));
  if (args.enabled("json")) {
    profcore::json_writer json;
    json.begin_object().field("base", base.name()).field("test", test.name()).field("edges", found.edges);
    json.field("blocks", found.blocks).field("functions", found.functions);
    json.field("shared_functions", found.shared_functions)
        .field("mismatched_functions", found.mismatched_functions);
    json.field("base_only_functions", found.base_only_functions)
        .field("test_only_functions", found.test_only_functions);
    out << json.end_object().text();
    return;
  }
  out << "Profile overlap information for base_profile: " << base.name() << " and test_profile: " << test.name()
      << "\n";
  out.format("  Edge overlap: %.3f%%\n  Block overlap: %.3f%%\n  Function overlap: %.3f%%\n", 100 * found.edges,
             100 * found.blocks, 100 * found.functions);
  out << "  Functions: " << found.shared_functions << " shared, " << found.mismatched_functions
      << " with different bodies, " << found.base_only_functions << " only in base_profile, "
      << found.test_only_functions << " only in test_profile\n";
}

}  // namespace

show_part bolt_show() { return {bolt_show_flags, run_bolt_show}; }
overlap_part bolt_overlap() { return {{}, run_bolt_overlap}; }

}  // namespace cli
