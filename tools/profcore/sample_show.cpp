#include "profcore/common.hpp"
#include "sample_common.hpp"

namespace cli {
namespace {

using function_list = std::vector<const sample::function*>;

constexpr flag sample_show_flags[] = {
    {flag::toggle, "all-functions"},
    {flag::text, "function"},
    {flag::toggle, "counts"},  // These two ask for what is always printed.
    {flag::toggle, "ic-targets"},
    {flag::toggle, "detailed-summary"},
    {flag::text, "detailed-summary-cutoffs"},
    {flag::number, "topn"},
    {flag::choice, "show-format", "text|json"},
    {flag::toggle, "hot-func-list", "", "samples: list the hot functions"},
    {flag::toggle, "show-prof-sym-list", "", "samples: print the symbol list"},
    {flag::toggle, "show-sec-info-only", "", "samples: print only the table of sections"},
    {flag::toggle, "all-errors", "", "samples: only check the file, and report every bad line"},
    is_flow_sensitive_flag,
    discriminator_pass_flag,
};

bool wants_hot_list(const arguments& args) { return args.enabled("hot-func-list") || args.number("topn") != 0; }

// Functions.

void print_vtables(printer& out, const sample::function& samples, sample::line_location at,
                   const std::string& indent) {
  auto each = std::partition_point(samples.vtables.begin(), samples.vtables.end(),
                                   [&](const auto& vtable) { return vtable.at < at; });
  if (each == samples.vtables.end() || each->at != at) return;
  out << indent << "  " << to_string(at) << ": vtables: ";
  for (; each != samples.vtables.end() && each->at == at; ++each)
    out << to_string(each->name) << ":" << each->count << " ";
  out << "\n";
}

void print_body(printer& out, const sample::function& samples, const std::string& indent) {
  if (samples.body.empty()) return void(out << indent << "No samples collected in the function's body\n");
  out << indent << "Samples collected in the function's body {\n";
  for (const sample::body_line& line : samples.body) {
    out << indent << "  " << to_string(line.at) << ": " << line.count << (line.targets.empty() ? "" : ", calls:");
    for (const sample::call_target* target : hottest_first(line))
      out << " " << to_string(target->name) << ":" << target->count;
    out << "\n";
    print_vtables(out, samples, line.at, indent);
  }
  out << indent << "}\n";
}

void print_function(printer& out, const sample::function& samples, const std::string& indent) {
  out << full_name(samples) << ": ";
  if (samples.checksum != 0) out << "CFG checksum " << samples.checksum << "\n";
  out << samples.total << ", " << samples.head << ", " << samples.body.size() << " sampled lines\n";
  print_body(out, samples, indent);
  if (samples.inlinees.empty()) return void(out << indent << "No inlined callsites in this function\n");
  out << indent << "Samples collected in inlined callsites {\n";
  for (const sample::function& inlinee : samples.inlinees) {
    out << indent << "  " << to_string(inlinee.at) << ": inlined callee: ";
    print_function(out, inlinee, indent + "    ");
    if (&inlinee == &samples.inlinees.back() || (&inlinee + 1)->at != inlinee.at)
      print_vtables(out, samples, inlinee.at, indent);
  }
  out << indent << "}\n";
}

/// `--function` takes a whole name, which finds every context of the function, or one context.
function_list chosen_functions(const sample::profile& samples, const arguments& args) {
  function_list chosen = hottest_first(samples);
  const std::string wanted = args.text("function");
  if (wanted.empty()) return chosen;
  if (args.enabled("all-functions")) {
    warn({profcore::errc::invalid_argument, "-function argument ignored: showing all functions"});
    return chosen;
  }
  const auto hashed = sample::function_name::from_hash(profcore::name_hash(wanted));
  std::erase_if(chosen, [&](const sample::function* each) {
    return each->name != hashed && each->name.text() != wanted && full_name(*each) != wanted &&
           "[" + full_name(*each) + "]" != wanted;
  });
  if (chosen.empty())
    warn(
        {profcore::errc::not_found, "the profile has no function '" + wanted + "'; --function takes a whole name"});
  return chosen;
}

// The summary and the hot functions.

void print_summary(printer& out, const sample::summary& figures) {
  out << "Total functions: " << figures.functions << "\nMaximum function count: " << figures.max_function_count
      << "\nMaximum internal block count: 0\nTotal number of blocks: " << figures.counters
      << "\nTotal count: " << figures.total_count << "\nDetailed summary:\n";
  for (const profcore::cutoff_entry& entry : figures.cutoffs) {
    // LLVM rounds both shares to single precision.
    const float blocks = figures.counters == 0
                             ? 0
                             : 100.F * static_cast<float>(entry.num_counts) / static_cast<float>(figures.counters);
    out << entry.num_counts << " blocks (" << percent(blocks, 2) << ") with count >= " << entry.min_count;
    out.format(" account for %0.6g%% of the total counts.\n",
               static_cast<double>(static_cast<float>(entry.cutoff) / 1e6F * 100));
  }
}

sample::summary chosen_summary(const sample::profile& samples, const arguments& args) {
  std::vector<std::uint32_t> cutoffs;
  for (const std::string& list : args.all("detailed-summary-cutoffs")) {
    for (const std::string_view word : split(list, ',')) {
      const std::uint64_t cutoff = to_number(word, "--detailed-summary-cutoffs");
      if (cutoff > 999999) fail("a cutoff is at most 999999");
      cutoffs.push_back(static_cast<std::uint32_t>(cutoff));
    }
  }
  return cutoffs.empty() ? summarize(samples) : summarize(samples, cutoffs);
}

/// Puts ties in LLVM's order, and applies `--topn`.
sample::hot_list shown_part(sample::hot_list hot, const tie_order& ties, const arguments& args) {
  std::stable_sort(hot.functions.begin(), hot.functions.end(),
                   [&](const sample::hot_function& a, const sample::hot_function& b) {
                     return a.samples->total != b.samples->total
                                ? a.samples->total > b.samples->total
                                : !ties.empty() && comes_first(ties, full_name(*a.samples), full_name(*b.samples));
                   });
  if (const std::uint64_t most = args.number("topn"); most != 0 && most < hot.functions.size())
    hot.functions.resize(static_cast<std::size_t>(most));
  return hot;
}

void print_hot_list(printer& out, const sample::profile& samples, const tie_order& ties, const arguments& args) {
  constexpr std::size_t columns[] = {1, 24, 42, 58};
  const sample::hot_list hot = hot_functions(samples);
  out << hot.functions.size() << " out of " << samples.functions.size() << " functions with profile ("
      << percent(hot.functions.size(), samples.functions.size(), 2)
      << ") are considered hot functions (max sample >= " << hot.threshold << ").\n"
      << hot.hot_total << " out of " << hot.total << " profile counts (" << percent(hot.hot_share * 100, 2)
      << ") are from hot functions.\n";
  print_row(out, columns, {"Total sample (%)", "Max sample", "Entry sample", "Function name"});
  for (const sample::hot_function& each : shown_part(hot, ties, args).functions) {
    print_row(out, columns,
              {std::to_string(each.samples->total) + " (" + percent(each.percent, 2) + ")",
               std::to_string(each.max_count), std::to_string(each.entry_count), full_name(*each.samples)});
  }
}

// The whole.

void print_profile(printer& out, const sample::profile& samples, const tie_order& ties, const arguments& args) {
  function_list chosen = chosen_functions(samples, args);
  const sample::function none;
  if (chosen.empty() && !args.text("function").empty()) chosen.push_back(&none);
  for (const sample::function* each : chosen) print_function(out << "Function: ", *each, "");
  if (args.enabled("show-prof-sym-list")) {
    out << "======== Dump profile symbol list ========\n";
    for (const std::string& symbol : samples.symbols) out << symbol << "\n";
    for (const std::uint64_t hash : samples.hashed_symbols) out << hash << "\n";
  }
  if (args.given("detailed-summary-cutoffs")) {
    warn({profcore::errc::invalid_argument,
          "as in LLVM, the text of a sample profile's summary has fixed cutoffs; --json takes others"});
  }
  if (args.enabled("detailed-summary")) print_summary(out, summarize(samples));
  if (wants_hot_list(args)) print_hot_list(out, samples, ties, args);
}

void print_profile_json(printer& out, const sample::profile& samples, const tie_order& ties,
                        const arguments& args) {
  sample::listing shown{.functions = chosen_functions(samples, args), .kind = samples.kind};
  sample::summary figures;
  sample::hot_list hot;
  std::vector<std::string> symbols;
  if (args.enabled("show-prof-sym-list")) {
    shown.symbols = &(symbols = samples.symbols);
    for (const std::uint64_t hash : samples.hashed_symbols) symbols.push_back(std::to_string(hash));
  }
  if (args.enabled("detailed-summary") || args.given("detailed-summary-cutoffs"))
    shown.summary = &(figures = chosen_summary(samples, args));
  if (wants_hot_list(args)) shown.hot = &(hot = shown_part(hot_functions(samples), ties, args));
  out << to_json(shown);
}

// Sections.

void print_sections(printer& out, std::span<const sample::section> sections, std::uint64_t file_size) {
  std::uint64_t total = 0;
  for (const sample::section& entry : sections) {
    out << to_string(entry.type) << " - Offset: " << entry.offset << ", Size: " << entry.size << ", Flags: {";
    const char* separator = "";
    for (const std::string_view name : flag_names(entry)) out << std::exchange(separator, ",") << name;
    out << "}\n";
    total += entry.size;
  }
  out << "Header Size: " << (sections.empty() ? file_size : sections[0].offset)
      << "\nTotal Sections Size: " << total << "\nFile Size: " << file_size << "\n";
}

void show_sections(profcore::file_stream& in, const arguments& args, printer& out) {
  if (check(profcore::detect_format(in)) != profcore::file_format::sample_extensible) {
    read_samples(in, args);
    out << (wants_json(args) ? "[]\n" : "");
    return warn({profcore::errc::unsupported,
                 "-show-sec-info-only is only supported for sample profile in extbinary format"});
  }
  const std::string file = check(profcore::read_text(in));
  const auto reader = check(sample::extensible_reader::open(profcore::as_bytes(file), std::string(in.name())));
  if (!wants_json(args)) return print_sections(out, reader.sections(), file.size());
  out << to_json(reader.sections());
}

void report_all_errors(profcore::file_stream& in) {
  const std::vector<profcore::diagnostic> errors = sample::find_errors(in, read_options());
  for (std::size_t i = 0; i < errors.size(); ++i) i + 1 < errors.size() ? print_error(errors[i]) : fail(errors[i]);
}

void run_sample_show(profcore::file_stream& in, const arguments& args, printer& out) {
  if (args.enabled("all-errors")) return report_all_errors(in);
  if (args.enabled("show-sec-info-only")) return show_sections(in, args, out);
  tie_order ties;
  const sample::profile samples = read_samples(in, args, wants_hot_list(args) ? &ties : nullptr);
  (wants_json(args) ? print_profile_json : print_profile)(out, samples, ties, args);
}

}  // namespace

show_part sample_show() { return {sample_show_flags, run_sample_show}; }

}  // namespace cli
