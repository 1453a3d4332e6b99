// The verbs `top`, `diff`, `export` and `html`.
#include "profcore/view.hpp"

#include <cmath>

#include "console.hpp"
#include "name_filter.hpp"
#include "percent.hpp"
#include "verb.hpp"
#include "view_inputs.hpp"

namespace cli {
namespace {

namespace view = profcore::view;

constexpr flag view_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::toggle, "json", "", "write JSON"},
    {flag::input, "binary", "FILE", "a program or library that was profiled; a recording takes several"},
    {flag::toggle, "demangle", "", "demangle the names of C++ and Rust (default: true)"},
};

constexpr flag top_flags[] = {
    {flag::number, "topn|n", "N", "rows to list (default: 20; 0 is all)"},
    {flag::choice, "by", "function|file|namespace|template", "what a row is"},
    {flag::choice, "sort", "own|total", "rank by own weight (the default), or with all under a row"},
    {flag::text, "function", "REGEX", "show the callers, callees and hot places of these functions"},
};

constexpr flag diff_flags[] = {
    {flag::number, "topn|n", "N", "functions to list in each section (default: 20; 0 is all)"},
    {flag::real, "max-change", "PERCENT", "fail if a larger share of the weight has moved"},
};

constexpr flag view_export_flags[] = {
    {flag::choice, "format", "pprof|folded", "pprof (the default), or a line for each stack"}};
constexpr flag view_html_flags[] = {
    {flag::input, "baseline", "OLD", "colour the page by the change since this profile"}};
constexpr flag old_binary_flag[] = {
    {flag::input, "old-binary", "FILE", "a program or library of OLD, if it is not --binary"}};

profcore::demangler demangler_from(const arguments& args) {
  return args.enabled("demangle", true) ? view::default_demangler() : profcore::demangler();
}

std::size_t row_limit(const arguments& args) {
  return static_cast<std::size_t>(std::min<std::uint64_t>(args.number("topn", 20), SIZE_MAX));
}

view::profile load_only_operand(const arguments& args, const std::string& verb, const view_request& request) {
  if (args.operands().size() != 1) fail(verb + " takes one profile; see 'profcore " + verb + " --help'");
  view::profile viewed = load_view(args, args.operands()[0], request);
  if (total_weight(viewed) == 0) warn({profcore::errc::empty, "the profile has no counts", {}, args.operands()[0]});
  return viewed;
}

/// For the outputs that do not show the account.
void note_account(const view::profile& viewed, const std::string& path) {
  if (viewed.recording) note("note: " + path + ": " + to_string(*viewed.recording));
}

std::string name_column(const std::string& name, const std::string& qualifier) {
  return profcore::printable(qualifier.empty() ? name : name + " [" + qualifier + "]");
}

std::string padded(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, text.size()), ' ') + text;
}

std::string share_column(double share) { return padded(percent(share * 100, 2), 8); }

void print_binaries(const view::recording_account& account, double total, std::size_t limit, printer& out) {
  out << "\nSamples No symbol   Share  Binary\n";
  std::size_t rows = 0;
  for (const view::sampled_binary& each : account.binaries) {
    if ((each.samples == 0 && each.problem.empty()) || (++rows > limit && limit != 0)) continue;
    out << padded(std::to_string(each.samples), 7) << padded(std::to_string(each.samples_without_symbol), 10);
    out << share_column(total == 0 ? 0 : static_cast<double>(each.weight) / total) << "  "
        << profcore::printable(each.problem.empty() ? each.name : each.name + ": " + each.problem) << "\n";
  }
  if (rows > limit && limit != 0) out << "and " << rows - limit << " more; -n 0 lists all\n";
}

void print_ranking(const view::ranking& ranking, bool sorts_by_total, printer& out) {
  const bool is_grouped = ranking.by != view::grouping::function;
  const bool has_calls = ranking.stacks == view::stack_kind::calls;
  const std::string total_title = has_calls                                                        ? " With callees"
                                  : sorts_by_total && ranking.stacks == view::stack_kind::inlining ? " With inlined"
                                                                                                   : "";
  out << "Weight is " << profcore::printable(ranking.weight_is) << ".\n";
  out.format("Total %.0f", ranking.total);
  out << ", in " << ranking.functions_with_weight << " of " << ranking.functions << " functions.\n";
  if (ranking.recording) out << profcore::printable(to_string(*ranking.recording)) << ".\n";
  out << "\n";
  std::size_t width = 6;
  for (const view::ranked& row : ranking.rows) width = std::max(width, std::to_string(row.weight).size());
  out << padded("Weight", width) << "   Share Running" << total_title << (is_grouped ? " Functions" : "")
      << "  Name\n";
  for (const view::ranked& row : ranking.rows) {
    out << padded(std::to_string(row.weight), width) << share_column(row.share) << share_column(row.running_share);
    if (!total_title.empty()) out << padded(share_column(row.total_share), total_title.size());
    if (is_grouped) out << padded(std::to_string(row.functions), 10);
    out << "  " << name_column(row.name, row.qualifier) << "\n";
  }
  if (ranking.all_rows > ranking.rows.size())
    out << "and " << ranking.all_rows - ranking.rows.size() << " more; -n 0 lists all\n";
}

void print_neighbours(std::string_view title, const std::vector<view::neighbour>& all, view::stack_kind stacks,
                      printer& out) {
  const bool has_calls = std::ranges::any_of(all, [](const view::neighbour& each) { return each.calls != 0; });
  const bool has_weights = std::ranges::any_of(all, [](const view::neighbour& each) { return each.weight != 0; });
  out << "  " << title << (all.empty() ? ": none in the profile" : ", with ") << (has_calls ? "their calls" : "");
  if (has_weights) {
    out << (has_calls ? " and " : "")
        << (stacks == view::stack_kind::calls ? "the weight of those stacks" : "the weight that is inlined");
  }
  out << (all.empty() ? "\n" : ":\n");
  const auto count_column = [](std::uint64_t count) {
    return padded(count != 0 ? std::to_string(count) : "-", 14);
  };
  for (const view::neighbour& each : all) {
    if (has_calls) out << count_column(each.calls);
    if (has_weights)
      out << count_column(each.weight) << (each.weight != 0 ? share_column(each.share) : padded("", 8));
    out << "  " << name_column(each.name, each.qualifier) << "\n";
  }
}

void print_inspection(const view::inspection& found, printer& out) {
  out << "Weight is " << profcore::printable(found.weight_is) << ".\n";
  for (const view::function_details& each : found.functions) {
    const view::ranked& row = each.function;
    out << "\n" << name_column(row.name, row.qualifier) << "\n  Weight " << row.weight << ", ";
    out << percent(row.share * 100, 2) << " of the total" << (each.file.empty() ? "" : ", in ")
        << profcore::printable(each.file) << "\n";
    if (found.stacks != view::stack_kind::none) {
      out << (found.stacks == view::stack_kind::calls ? "  With callees " : "  With inlined code ");
      out << row.total_weight << ", " << percent(row.total_share * 100, 2) << "\n";
    }
    print_neighbours("Callers", each.callers, found.stacks, out);
    print_neighbours("Callees", each.callees, found.stacks, out);
    if (!each.places.empty()) out << "  Hot places:\n";
    for (const view::place& at : each.places)
      out << padded(std::to_string(at.weight), 14) << "  " << to_string(at, found.place_kind) << "\n";
  }
  if (found.matches > found.functions.size())
    out << "\nand " << found.matches - found.functions.size() << " more; -n 0 lists all\n";
}

void run_top(const arguments& args) {
  if (args.given("function") && args.text("by", "function") != "function")
    fail("--function shows single functions, and --by groups them; pass one");
  const std::string by = args.text("by", "function");
  const view::profile viewed = load_only_operand(
      args, "top", {.heaviest_only = by == "function" && !args.given("function") ? row_limit(args) : 0});
  const view::top_options options{by == "file"        ? view::grouping::file
                                  : by == "namespace" ? view::grouping::scope
                                  : by == "template"  ? view::grouping::template_name
                                                      : view::grouping::function,
                                  row_limit(args), demangler_from(args), args.text("sort") == "total"};
  printer out(args.text("output", "-"));
  if (args.given("function")) {
    const view::inspection found = inspect(viewed, name_matches(args.text("function")), options);
    if (found.matches == 0)
      fail({profcore::errc::not_found,
            "no function matches '" + args.text("function") + "'",
            {},
            args.operands()[0]});
    args.enabled("json") ? void(out << to_json(found)) : print_inspection(found, out);
    note_account(viewed, args.operands()[0]);
  } else {
    if (by == "file" && !args.given("binary") && !viewed.recording)
      note("note: a profile names the files of static functions only; --binary gives the others");
    const view::ranking ranking = top(viewed, options);
    args.enabled("json") ? void(out << to_json(ranking)) : print_ranking(ranking, options.sorts_by_total, out);
    if (viewed.recording && !args.enabled("json"))
      print_binaries(*viewed.recording, ranking.total, options.limit, out);
  }
  out.commit();
}

void print_difference(const view::difference& found, printer& out) {
  out << percent(found.moved * 100, 2) << " of the weight moved. Weight is " << profcore::printable(found.weight_is)
      << ".\n";
  const auto print_section = [&](std::string_view title, view::fate fate, std::size_t count) {
    std::size_t listed = 0;
    for (const view::change& each : found.changes) {
      if (each.fate != fate) continue;
      if (listed++ == 0) out << "\n" << title << " (" << count << "):\n     Old     New  Change  Name\n";
      out << share_column(each.old_share) << share_column(each.new_share);
      const double points = (each.new_share - each.old_share) * 100;
      std::abs(points) < 0.005 ? void(out << "    0.00  ") : void(out.format("%+8.2f  ", points));
      out << name_column(each.name, each.qualifier) << "\n";
      if (fate == view::fate::renamed) out << padded("was ", 30) << profcore::printable(each.old_name) << "\n";
    }
  };
  print_section("In both", view::fate::kept, found.kept);
  print_section("Renamed", view::fate::renamed, found.renamed);
  print_section("Appeared", view::fate::appeared, found.appeared);
  print_section("Went", view::fate::went, found.went);
}

void run_diff(const arguments& args) {
  if (args.operands().size() != 2) fail("diff takes two profiles; see 'profcore diff --help'");
  const view::profile before = load_view(args, args.operands()[0], {.is_old = true, .is_compared = true}),
                      after = load_view(args, args.operands()[1], {.is_compared = true});
  note_account(before, args.operands()[0]);
  note_account(after, args.operands()[1]);
  const view::difference found = check(diff(before, after, {row_limit(args), demangler_from(args)}));
  printer out(args.text("output", "-"));
  args.enabled("json") ? void(out << to_json(found)) : print_difference(found, out);
  out.commit();
  if (found.moved * 100 > args.real("max-change", 100)) {
    fail({profcore::errc::stale, percent(found.moved * 100, 4) + " of the weight moved, and --max-change allows " +
                                     percent(args.real("max-change"), 4)});
  }
}

view::write_options view_write_options(const arguments& args, view::export_format format) {
  return {args.enabled("json") ? view::export_format::json : format, demangler_from(args), args.operands()[0],
          nullptr, warn};
}

void run_view_export(const arguments& args) {
  if (args.enabled("json") && args.given("format")) fail("--json and --format both choose the format; pass one");
  const bool is_folded = args.text("format") == "folded";
  if (!is_folded && !args.enabled("json")) keep_binary_off_terminal(args.text("output", "-"), "--format=folded");
  const view::profile viewed = load_only_operand(args, "export", {.shows_inlined = true});
  note_account(viewed, args.operands()[0]);
  check(save(viewed, args.text("output", "-"),
             view_write_options(args, is_folded ? view::export_format::folded : view::export_format::pprof)));
}

void run_view_html(const arguments& args) {
  const view::profile viewed =
      load_only_operand(args, "html", {.shows_inlined = true, .is_compared = args.given("baseline")});
  const view::profile baseline =
      args.given("baseline")
          ? load_view(args, args.text("baseline"), {.shows_inlined = true, .is_old = true, .is_compared = true})
          : view::profile{};
  view::write_options options = view_write_options(args, view::export_format::html);
  if (args.given("baseline")) options.baseline = &baseline;
  check(save(viewed, args.text("output", "-"), options));
}

}  // namespace

verb top_verb() {
  return {"top",
          "PROFILE",
          "Lists the hottest functions of any profile or perf recording.",
          "profcore top --by=template merged.profdata",
          {view_flags, top_flags, recording_flags},
          run_top};
}

verb diff_verb() {
  return {"diff",
          "OLD NEW",
          "Lists the functions whose share of the weight changed.",
          "profcore diff --max-change=10 last-week.profdata today.profdata",
          {view_flags, diff_flags, old_binary_flag, recording_flags},
          run_diff};
}

verb export_verb() {
  return {"export",
          "PROFILE -o OUT",
          "Writes any profile for pprof, speedscope or flamegraph.pl.",
          "profcore export --format=folded server.prof -o server.folded",
          {view_flags, view_export_flags, recording_flags},
          run_view_export};
}

verb html_verb() {
  return {"html",
          "PROFILE -o PAGE",
          "Writes a page with a flame graph of any profile or perf recording.",
          "profcore html perf.data -o server.html",
          {view_flags, view_html_flags, old_binary_flag, recording_flags},
          run_view_html};
}

}  // namespace cli
