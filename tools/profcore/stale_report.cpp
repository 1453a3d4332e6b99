#include "stale_report.hpp"

#include "percent.hpp"

namespace cli {
namespace {

namespace stale = profcore::stale;

std::string of_functions(const stale::tally& part, const stale::tally& whole, int decimals = 1) {
  return percent(part.percent_of_functions(whole), decimals);
}

std::string of_weight(const stale::tally& part, const stale::tally& whole, int decimals = 1) {
  return percent(part.percent_of_weight(whole), decimals);
}

void print_stages(const std::vector<stale::stage_count>& stages, printer& out) {
  out << "  matched:";
  for (const stale::stage_count& each : stages)
    out << (&each == stages.data() ? " " : ", ") << std::uint64_t{each.matched} << " " << to_string(each.stage);
  out << "\n";
}

void print_figures(const stale::report& report, bool lists_stale, printer& out) {
  const stale::bolt_figures& figures = report.llvm_bolt;
  const stale::tally all = figures.profiled, old = figures.stale(), inferred = figures.inferred;
  out << "As llvm-bolt counts it, leaving out what it cannot match:\n";
  print_stages(figures.stages, out);
  out << "  " << all.functions << " out of " << figures.binary_functions << " functions in the binary ("
      << of_functions(all, {figures.binary_functions}) << ") have non-empty execution profile\n";
  if (figures.unoptimizable_functions != 0)
    out << "  " << figures.unoptimizable_functions << " functions with profile could not be optimized\n";
  out << "  " << staleness_line(report) << "\n";
  out << "  " << old.weight << " out of " << all.weight << " samples in the binary (" << of_weight(old, all)
      << ") belong to functions with invalid (possibly stale) profile\n";
  if (inferred.functions != 0) {
    out << "  inferred profile for " << inferred.functions << " (" << of_functions(inferred, all, 2)
        << " of profiled, " << of_functions(inferred, old, 2) << " of stale) functions responsible for "
        << of_weight(inferred, all, 2) << " samples (" << inferred.weight << " out of " << all.weight << ")\n";
  }
  if (figures.ignored_functions != 0)
    out << "  profile for " << figures.ignored_functions << " objects was ignored\n";
  if (!lists_stale) return;
  out << "\nStale functions, heaviest first:\n";
  for (const stale::stale_function& each : figures.stale_functions) {
    out.format("  %14s  ", std::to_string(each.weight).c_str());
    out << each.name << (each.is_inferred ? " (inferred)\n" : "\n");
  }
}

template <class Visit>
void for_each_fate(const stale::report& report, Visit visit) {
  visit("exact", report.exact);
  visit("renamed", report.renamed);
  visit("inferred", report.inferred);
  visit("invalid", report.invalid);
  visit("unmatched", report.unmatched);
}

template <class Visit>
void for_each_destination(const stale::report& report, Visit visit) {
  visit("kept", report.kept);
  visit("moved", report.moved);
  visit("lost", report.lost());
}

/// Every unchanged function whose counts are not its old ones.
void print_moves(const stale::report& report, printer& out) {
  const char* heading = "\nUnchanged functions with other counts, heaviest first:\n";
  for (const stale::function_report& each : report.functions) {
    const bool is_unchanged = each.fate == stale::fate::exact || each.fate == stale::fate::renamed;
    if (!is_unchanged || (each.kept() == each.weight && each.gained == 0)) continue;
    out << std::exchange(heading, "") << "  " << each.old_name << " keeps " << each.kept() << " of " << each.weight
        << "\n";
    for (const stale::moved_weight& move : each.moves)
      out << "    " << move.weight << " moved to " << move.to << "\n";
    if (each.lost != 0) out << "    " << each.lost << " lost\n";
    if (each.gained != 0) out << "    " << each.gained << " gained\n";
  }
}

void print_account(const stale::report& report, printer& out) {
  out << "\nBy profcore's matching, all " << report.total.weight << " of the old weight:\n";
  print_stages(report.stages, out);
  const auto print_row = [&](const char* name, const stale::tally& part) {
    out.format("  %-9s %7s %14s in ", name, of_weight(part, report.total, 2).c_str(),
               std::to_string(part.weight).c_str());
    out << part.functions << (part.functions == 1 ? " function\n" : " functions\n");
  };
  for_each_fate(report, print_row);
  out << "\nWhere that weight went:\n";
  for_each_destination(report, print_row);
  const char* heading = "\nRenames, heaviest first:\n";
  for (const stale::function_report& each : report.functions) {
    if (!each.is_renamed()) continue;
    out << std::exchange(heading, "") << "  " << each.old_name << " -> " << each.new_name << "\n    "
        << to_string(each.fate) << ", weight " << each.weight << "; " << to_string(each.stage) << ": "
        << each.evidence << "\n";
  }
}

/// What the compiler would make of the old profile as it is.
void print_dropped(const stale::report& report, bool lists_all, printer& out) {
  constexpr std::size_t most = 10;
  out << "As the compiler would take the old profile:\n  " << staleness_line(report) << "\n  "
      << of_weight(report.stale(), report.total) << " of the weight is in those, and would be "
      << (report.family == profcore::profile_family::instr ? "dropped\n" : "dropped or put on the wrong lines\n");
  std::size_t listed = 0;
  for (const stale::function_report& each : report.functions) {
    if (each.fate == stale::fate::exact || (listed == most && !lists_all)) continue;
    if (listed++ == 0) out << "\nStale functions, heaviest first:\n";
    out.format("  %14s  %-9s  ", std::to_string(each.weight).c_str(), std::string(to_string(each.fate)).c_str());
    out << each.old_name << "\n";
  }
}

}  // namespace

std::string staleness_line(const stale::report& report) {
  const stale::tally stale = report.stale(), all = report.profiled();
  return std::to_string(stale.functions) + " (" + of_functions(stale, all) + " of all profiled) " +
         (stale.functions == 1 ? "function has" : "functions have") + " invalid (possibly stale) profile";
}

void print_report(const stale::report& report, bool lists_all, printer& out) {
  (report.family == profcore::profile_family::bolt ? print_figures : print_dropped)(report, lists_all, out);
  print_account(report, out);
  print_moves(report, out);
}

std::string brief_account(const stale::report& report) {
  std::string account;
  for_each_fate(report, [&](const char* name, const stale::tally& part) {
    account += (account.empty() ? "of the old weight, " : ", ") + of_weight(part, report.total) + " " + name;
  });
  const char* separator = "; ";
  for_each_destination(report, [&](const char* name, const stale::tally& part) {
    account += std::exchange(separator, ", ") + of_weight(part, report.total) + " " + name;
  });
  return account;
}

}  // namespace cli
