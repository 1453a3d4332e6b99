// The verbs `stale` and `retarget`.
#include "profcore/stale.hpp"
#include "llvm_release.hpp"

#include <algorithm>

#include "console.hpp"
#include "percent.hpp"
#include "profcore/common.hpp"
#include "verb.hpp"

namespace cli {
namespace {

namespace bolt = profcore::bolt;
namespace stale = profcore::stale;

constexpr std::string_view similarity_flag = "name-similarity-function-matching-threshold";

constexpr flag matching_flags[] = {
    {flag::real, "stale-threshold", "PERCENT", "fail if a larger share of the functions is stale"},
    {flag::real, "max-lost", "PERCENT", "fail if a larger share of the weight is invalid or unmatched"},
    {flag::number, similarity_flag, "N", "edit distance in a namespace; 0 ignores names"},
    {flag::text, "stages", "LIST", "our stages of function matching, in order, separated by commas"},
    {flag::number, "stale-matching-max-func-size", "N", "infer no function of more blocks (default: 20000)"},
    {flag::toggle, "json", "", "print the report as JSON"},
};

constexpr flag stale_flags[] = {
    {flag::toggle, "report-stale", "", "list the stale functions, heaviest first"},
    {flag::toggle, "infer-stale-profile", "", "this and the next four: llvm-bolt's figures under that flag"},
    {flag::toggle, "match-profile-with-function-hash", "", "pair functions by hash"},
    {flag::toggle, "match-with-call-graph", "", "pair functions by their callers and callees"},
    {flag::toggle, "stale-matching-with-pseudo-probes", "", "pair functions by GUID"},
    {flag::toggle, "profile-ignore-hash", "", "compare numbers of blocks instead of hashes"},
    {flag::text, "output|o", "FILE", "where to write the report (default: standard output)"},
    {flag::refused, "lite", "", "a description holds every function, as with --lite=0"},
};

constexpr flag retarget_flags[] = {
    {flag::text, "output|o", "FILE", "where to write the profile; - is standard output"},
    {flag::number, "for-llvm", "N", "the release of llvm-bolt that will read it (default: 22)"},
};

stale::stage stage_named(std::string_view name) {
  std::string known;
  for (std::uint8_t i = 0; i <= static_cast<std::uint8_t>(stale::stage::edit_distance); ++i) {
    if (to_string(stale::stage{i}) == name) return stale::stage{i};
    known.append(i == 0 ? "" : ", ").append(to_string(stale::stage{i}));
  }
  fail("unknown stage '" + std::string(name) + "'; the stages are " + known);
}

/// A threshold asks for the plain rule in place of the weighing of names.
std::vector<stale::stage> stages_from(const arguments& args) {
  std::vector<stale::stage> stages;
  if (args.given("stages")) {
    const std::string list = args.text("stages");
    for (const std::string_view name : split(list, ',')) stages.push_back(stage_named(name));
    return stages;
  }
  stages.assign(std::begin(stale::default_stages), std::end(stale::default_stages));
  if (args.given(similarity_flag))
    std::replace(stages.begin(), stages.end(), stale::stage::similarity, stale::stage::edit_distance);
  return stages;
}

stale::retargeted retarget_operands(const arguments& args, const std::string& verb_name) {
  if (args.operands().size() != 2) {
    fail(verb_name + " takes a profile and a description; see 'profcore " + verb_name + " --help'");
  }
  const bolt::profile old_profile = check(bolt::load(args.operands()[0], read_options()));
  profcore::file_stream described = check(profcore::file_stream::open(args.operands()[1]));
  if (check(profcore::detect_format(described)) == profcore::file_format::elf) {
    fail(args.operands()[1] + " is a binary; pass what 'profcore describe " + args.operands()[1] +
         " -o NEW.yaml' writes");
  }
  const bolt::profile description = check(bolt::read(described, read_options()));
  const std::vector<stale::stage> stages = stages_from(args);
  const auto bounded = [&](std::string_view name, std::uint32_t otherwise) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(args.number(name, otherwise), UINT32_MAX));
  };
  stale::retarget_options options{.on_warning = warn};
  options.matching.stages = stages;
  options.matching.name_similarity_threshold = bounded(similarity_flag, 0);
  options.max_inferred_blocks = bounded("stale-matching-max-func-size", options.max_inferred_blocks);
  options.llvm_bolt = {args.enabled("infer-stale-profile"),
                       args.enabled("profile-ignore-hash"),
                       args.enabled("match-profile-with-function-hash"),
                       args.enabled("match-with-call-graph"),
                       args.enabled("stale-matching-with-pseudo-probes"),
                       options.matching.name_similarity_threshold};
  return check(stale::retarget(old_profile, description, options));
}

std::string of_functions(const stale::tally& part, const stale::tally& whole, int decimals = 1) {
  return percent(part.percent_of_functions(whole), decimals);
}

std::string of_weight(const stale::tally& part, const stale::tally& whole, int decimals = 1) {
  return percent(part.percent_of_weight(whole), decimals);
}

std::string stale_functions_line(const stale::bolt_figures& figures) {
  const std::uint64_t count = figures.stale().functions;
  return std::to_string(count) + " (" + of_functions(figures.stale(), figures.profiled) + " of all profiled) " +
         (count == 1 ? "function has" : "functions have") + " invalid (possibly stale) profile";
}

void print_stages(const std::vector<stale::stage_count>& stages, printer& out) {
  out << "  matched:";
  for (const stale::stage_count& each : stages)
    out << (&each == stages.data() ? " " : ", ") << std::uint64_t{each.matched} << " " << to_string(each.stage);
  out << "\n";
}

void print_figures(const stale::bolt_figures& figures, bool lists_stale, printer& out) {
  const stale::tally all = figures.profiled, old = figures.stale(), inferred = figures.inferred;
  out << "As llvm-bolt counts it, leaving out what it cannot match:\n";
  print_stages(figures.stages, out);
  out << "  " << all.functions << " out of " << figures.binary_functions << " functions in the binary ("
      << of_functions(all, {figures.binary_functions}) << ") have non-empty execution profile\n";
  if (figures.unoptimizable_functions != 0)
    out << "  " << figures.unoptimizable_functions << " functions with profile could not be optimized\n";
  out << "  " << stale_functions_line(figures) << "\n";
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

void print_account(const stale::report& report, printer& out) {
  out << "\nBy profcore's matching, all " << report.total.weight << " of the old weight:\n";
  print_stages(report.stages, out);
  for_each_fate(report, [&](const char* name, const stale::tally& part) {
    out.format("  %-9s %7s %14s in ", name, of_weight(part, report.total, 2).c_str(),
               std::to_string(part.weight).c_str());
    out << part.functions << (part.functions == 1 ? " function\n" : " functions\n");
  });
  const char* heading = "\nRenames, heaviest first:\n";
  for (const stale::function_report& each : report.functions) {
    if (!each.is_renamed()) continue;
    out << std::exchange(heading, "") << "  " << each.old_name << " -> " << each.new_name << "\n    "
        << to_string(each.fate) << ", weight " << each.weight << "; " << to_string(each.stage) << ": "
        << each.evidence << "\n";
  }
}

/// Says why the result is useless, or that most of it is missing.
void enforce_losses(const stale::report& report, const arguments& args) {
  const std::string& file = args.operands()[0];
  if (const auto outcome = check_losses(report, args.real("max-lost", 100)); !outcome)
    fail(outcome.error().in_file(file));
  if (args.given("max-lost") || report.lost().percent_of_weight(report.total) <= 50) return;
  warn({profcore::errc::data_loss,
        of_weight(report.lost(), report.total) + " of the weight is lost; --max-lost=PERCENT makes that an error",
        {},
        file});
}

void enforce_threshold(const stale::bolt_figures& figures, const arguments& args) {
  if (figures.stale().percent_of_functions(figures.profiled) <= args.real("stale-threshold", 100)) return;
  std::string threshold = args.text("stale-threshold");
  if (!threshold.ends_with('%')) threshold += '%';
  fail({profcore::errc::stale,
        stale_functions_line(figures) + "; stale functions exceed specified threshold of " + threshold,
        {},
        args.operands()[0]});
}

void run_stale(const arguments& args) {
  const stale::report report = retarget_operands(args, "stale").report;
  printer out(args.text("output", "-"));
  if (args.enabled("json")) {
    out << to_json(report);
  } else {
    print_figures(report.llvm_bolt, args.enabled("report-stale"), out);
    print_account(report, out);
  }
  out.commit();
  enforce_threshold(report.llvm_bolt, args);
  enforce_losses(report, args);
  if (report.llvm_bolt.stale().functions == 0) return;
  warn(
      {profcore::errc::stale,
       stale_functions_line(report.llvm_bolt) + (args.enabled("report-stale") ? "" : "; --report-stale lists them"),
       {},
       args.operands()[0]});
}

void run_retarget(const arguments& args) {
  const std::string output = args.text("output", "-");
  if (output == "-" && args.enabled("json"))
    fail("the profile and the report cannot both go to standard output; pass -o FILE");
  const stale::retargeted carried = retarget_operands(args, "retarget");
  const stale::report& report = carried.report;
  enforce_threshold(report.llvm_bolt, args);
  enforce_losses(report, args);
  const unsigned release = llvm_release_from(args, 22, warn);
  check(bolt::save(carried.profile, output, {.for_llvm = release, .on_warning = warn}));
  if (args.enabled("json")) {
    printer out;
    out << to_json(report);
    return out.commit();
  }
  if (report.exact == report.total) return;
  std::string account;
  for_each_fate(report, [&](const char* name, const stale::tally& part) {
    account += (account.empty() ? "note: of the old weight, " : ", ") + of_weight(part, report.total) + " " + name;
  });
  note(account);
}

}  // namespace

verb stale_verb() {
  return {"stale",
          "OLD NEW",
          "Reports how much of a BOLT profile still fits the build that NEW describes.",
          "profcore stale --stale-threshold=20 old.yaml new-build.yaml",
          {stale_flags, matching_flags},
          run_stale};
}

verb retarget_verb() {
  return {"retarget",
          "OLD NEW -o OUT",
          "Carries a BOLT profile over to the build that NEW describes.",
          "profcore retarget old.yaml new-build.yaml -o new.yaml",
          {retarget_flags, matching_flags},
          run_retarget};
}

}  // namespace cli
