#include "profcore/common.hpp"
#include "sample_common.hpp"

namespace cli {
namespace {

using profcore::json_writer;
using function_list = std::vector<const sample::function*>;

constexpr flag flags[] = {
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

bool wants_json(const arguments& args) { return args.enabled("json") || args.text("show-format") == "json"; }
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

json_writer& begin_located(json_writer& json, sample::line_location at) {
  json.begin_object().field("line", at.offset);
  return at.discriminator != 0 ? json.field("discriminator", at.discriminator) : json;
}

/// An array under `key`, unless it would be empty.
template <class Items, class Put>
void put_any(json_writer& json, std::string_view key, const Items& items, Put put) {
  if (items.empty()) return;
  json.key(key).begin_array();
  for (const auto& item : items) put(item);
  json.end_array();
}

void put_function(json_writer& json, const sample::function& samples, bool is_top) {
  json.begin_object().field("name", to_string(samples.name)).field("total", samples.total);
  if (is_top) json.field("head", samples.head);
  put_any(json, "body", samples.body, [&](const sample::body_line& line) {
    begin_located(json, line.at).field("samples", line.count);
    put_any(json, "calls", hottest_first(line), [&](const sample::call_target* target) {
      json.begin_object().field("function", to_string(target->name)).field("samples", target->count).end_object();
    });
    json.end_object();
  });
  put_any(json, "callsites", samples.inlinees, [&](const sample::function& inlinee) {
    put_function(begin_located(json, inlinee.at).key("samples").begin_array(), inlinee, false);
    json.end_array().end_object();
  });
  json.end_object();
}

/// `--function` takes a whole name, which finds every context of the function, or one context.
function_list chosen_functions(const sample::profile& samples, const arguments& args) {
  function_list chosen = hottest_first(samples);
  const std::string wanted = args.text("function");
  if (wanted.empty() || args.enabled("all-functions")) return chosen;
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

void put_summary(json_writer& json, const sample::profile& samples, const arguments& args) {
  std::vector<std::uint32_t> cutoffs;
  for (const std::string& list : args.all("detailed-summary-cutoffs")) {
    for (const std::string_view word : split(list, ',')) {
      const std::uint64_t cutoff = to_number(word, "--detailed-summary-cutoffs");
      if (cutoff > 999999) fail("a cutoff is at most 999999");
      cutoffs.push_back(static_cast<std::uint32_t>(cutoff));
    }
  }
  const sample::summary figures = cutoffs.empty() ? summarize(samples) : summarize(samples, cutoffs);
  json.key("summary").begin_object().field("kind", to_string(samples.kind)).field("functions", figures.functions);
  json.field("max_function_count", figures.max_function_count).field("max_count", figures.max_count);
  json.field("counters", figures.counters).field("total_count", figures.total_count);
  put_any(json, "cutoffs", figures.cutoffs, [&](const profcore::cutoff_entry& entry) {
    json.begin_object()
        .field("cutoff", entry.cutoff)
        .field("min_count", entry.min_count)
        .field("num_counts", entry.num_counts)
        .end_object();
  });
  json.end_object();
}

struct hot_list {
  hot_list(const sample::profile& samples, const tie_order& ties, const arguments& args)
      : threshold(summarize(samples).threshold(sample::hot_cutoff)) {
    function_list order = hottest_first(samples);
    std::stable_sort(order.begin(), order.end(), [&](const sample::function* a, const sample::function* b) {
      return a->total != b->total ? a->total > b->total
                                  : !ties.empty() && comes_first(ties, full_name(*a), full_name(*b));
    });
    for (const sample::function* each : order) {
      add(total, each->total);
      if (max_count(*each) < threshold) continue;
      add(hot_total, each->total);
      if (++hot_count <= args.number("topn") || args.number("topn") == 0) shown.push_back(each);
    }
  }

  static void add(std::uint64_t& sum, std::uint64_t count) { sum += std::min(count, UINT64_MAX - sum); }

  std::uint64_t threshold, total = 0, hot_total = 0, hot_count = 0;
  function_list shown;
};

std::uint64_t entry_count(const sample::profile& samples, const sample::function& each) {
  return samples.kind.context_sensitive && each.head != 0 ? each.head : estimate_entry_count(each);
}

void print_hot_list(printer& out, const sample::profile& samples, const hot_list& hot) {
  constexpr std::size_t columns[] = {1, 24, 42, 58};
  out << hot.hot_count << " out of " << samples.functions.size() << " functions with profile ("
      << percent(hot.hot_count, samples.functions.size(), 2)
      << ") are considered hot functions (max sample >= " << hot.threshold << ").\n"
      << hot.hot_total << " out of " << hot.total << " profile counts (" << percent(hot.hot_total, hot.total, 2)
      << ") are from hot functions.\n";
  print_row(out, columns, {"Total sample (%)", "Max sample", "Entry sample", "Function name"});
  for (const sample::function* each : hot.shown) {
    const double part =
        hot.total == 0 ? 0 : static_cast<double>(each->total) * 100 / static_cast<double>(hot.total);
    print_row(out, columns,
              {std::to_string(each->total) + " (" + percent(part, 2) + ")", std::to_string(max_count(*each)),
               std::to_string(entry_count(samples, *each)), full_name(*each)});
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
  }
  if (args.given("detailed-summary-cutoffs")) {
    warn({profcore::errc::invalid_argument,
          "as in LLVM, the text of a sample profile's summary has fixed cutoffs; --json takes others"});
  }
  if (args.enabled("detailed-summary")) print_summary(out, summarize(samples));
  if (wants_hot_list(args)) print_hot_list(out, samples, {samples, ties, args});
}

/// LLVM's array of functions. If more is asked for, the array becomes a member of an object.
void print_profile_json(printer& out, const sample::profile& samples, const tie_order& ties,
                        const arguments& args) {
  const bool has_summary = args.enabled("detailed-summary") || args.given("detailed-summary-cutoffs");
  const bool has_more = has_summary || args.enabled("show-prof-sym-list") || wants_hot_list(args);
  json_writer json;
  if (has_more) json.begin_object().key("functions");
  json.begin_array();
  for (const sample::function* each : chosen_functions(samples, args)) put_function(json, *each, true);
  json.end_array();
  if (args.enabled("show-prof-sym-list")) {
    json.key("symbols").begin_array();
    for (const std::string& symbol : samples.symbols) json.value(symbol);
    json.end_array();
  }
  if (has_summary) put_summary(json, samples, args);
  if (wants_hot_list(args)) {
    const hot_list hot(samples, ties, args);
    json.field("hot_threshold", hot.threshold).key("hot_functions").begin_array();
    for (const sample::function* each : hot.shown) {
      json.begin_object()
          .field("name", full_name(*each))
          .field("total", each->total)
          .field("max_count", max_count(*each));
      json.field("entry_count", entry_count(samples, *each)).end_object();
    }
    json.end_array();
  }
  out << (has_more ? json.end_object() : json).text();
}

// Sections.

std::string_view section_name(sample::section_type type) {
  constexpr const char* names[] = {"InvalidSection",           "ProfileSummarySection",  "NameTableSection",
                                   "ProfileSymbolListSection", "FuncOffsetTableSection", "FunctionMetadata",
                                   "CSNameTableSection"};
  if (type == sample::section_type::functions) return "LBRProfileSection";
  return type <= sample::section_type::contexts ? names[static_cast<std::size_t>(type)] : "UnknownSection";
}

std::vector<std::string_view> flag_names(const sample::section& entry) {
  using namespace sample::section_flag;
  using type = sample::section_type;
  std::vector<std::string_view> names;
  const auto name = [&](type owner, std::uint64_t bit, std::string_view text) {
    if (entry.type == owner && entry.has(bit)) names.push_back(text);
  };
  name(entry.type, compressed, "compressed");
  name(entry.type, flat, "flat");
  name(type::names, fixed_length_md5, "fixlenmd5");
  if (!entry.has(fixed_length_md5)) name(type::names, md5, "md5");
  name(type::names, unique_suffixes, "uniq");
  name(type::summary, partial, "partial");
  name(type::summary, context_sensitive, "context");
  name(type::summary, preinlined, "preInlined");
  name(type::summary, flow_sensitive, "fs-discriminator");
  name(type::offsets, ordered, "ordered");
  name(type::metadata, checksums, "probe");
  name(type::metadata, attributes, "attr");
  return names;
}

void print_sections(printer& out, std::span<const sample::section> sections, std::uint64_t file_size) {
  std::uint64_t total = 0;
  for (const sample::section& entry : sections) {
    out << section_name(entry.type) << " - Offset: " << entry.offset << ", Size: " << entry.size << ", Flags: {";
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
  json_writer json;
  json.begin_array();
  for (const sample::section& entry : reader.sections()) {
    json.begin_object()
        .field("name", section_name(entry.type))
        .field("offset", entry.offset)
        .field("size", entry.size);
    json.key("flags").begin_array();
    for (const std::string_view name : flag_names(entry)) json.value(name);
    json.end_array().end_object();
  }
  out << json.end_array().text();
}

void report_all_errors(profcore::file_stream& in) {
  const std::vector<profcore::diagnostic> errors = sample::find_errors(in, read_options());
  for (std::size_t i = 0; i < errors.size(); ++i) i + 1 < errors.size() ? print_error(errors[i]) : fail(errors[i]);
}

void run(profcore::file_stream& in, const arguments& args, printer& out) {
  if (args.enabled("all-errors")) return report_all_errors(in);
  if (args.enabled("show-sec-info-only")) return show_sections(in, args, out);
  tie_order ties;
  const sample::profile samples = read_samples(in, args, wants_hot_list(args) ? &ties : nullptr);
  (wants_json(args) ? print_profile_json : print_profile)(out, samples, ties, args);
}

}  // namespace

show_part sample_show() { return {flags, run}; }

}  // namespace cli
