#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "console.hpp"
#include "profcore/sample.hpp"
#include "profcore/trace.hpp"
#include "progress.hpp"
#include "threads.hpp"
#include "until_exit.hpp"
#include "verb.hpp"

namespace cli {
namespace {

namespace sample = profcore::sample;
namespace trace = profcore::trace;

constexpr flag gen_flags[] = {
    {flag::input, "binary", "FILE", "a program, library or kernel that was recorded; can be repeated"},
    {flag::input, "perfscript|ps", "FILE", "the text of 'perf script'; can be repeated; - is standard input"},
    {flag::input, "perfdata|pd", "FILE", "perf.data, as a file or a directory; can be repeated"},
    {flag::output, "output|o", "FILE", "a file, - for standard output, or a directory for several binaries"},
    {flag::choice, "format", "extbinary|binary|text|gcc|fdata|bolt|autofdo|perfscript", "fdata is for llvm-bolt"},
    {flag::toggle, "skip-symbolization", "", "write ranges and branches in llvm-profgen's format"},
    {flag::input, "debug-binary", "FILE", "where the debug information is, if not in the binary"},
    {flag::number, "pid", "N", "count this process only"},
    {flag::text, "perf-event", "NAME", "count this event only, such as cycles"},
    {flag::toggle, "kernel", "", "the binary is a Linux kernel image"},
    {flag::toggle, "ignore-branches", "", "use the sampled addresses alone"},
    {flag::toggle, "ignore-stack-samples", "", "count samples without their calling contexts"},
    {flag::toggle, "trim-cold-profile", "", "drop cold functions and contexts"},
    {flag::toggle, "use-md5", "", "write names as hashes"},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)"},

    {flag::input, "unsymbolized-profile|up", "FILE", "read counters that --skip-symbolization wrote", true},
    {flag::input, "llvm-sample-profile", "FILE", "pre-inline, merge, trim and nest this profile", true},
    {flag::input, "data-access-perftrace", "FILE", "add vtable counts from this text of 'perf report -D'", true},
    {flag::input, "dwp", "FILE", "the package of split DWARF (default: BINARY.dwp)", true},
    {flag::text, "filter-build-id", "ID", "count the addresses that have this prefix", true},
    {flag::real, "max-impossible", "PERCENT", "fail if more branches do not fit the binary (default: 25)", true},
    {flag::toggle, "show-detailed-warning", "", "list the places of impossible branches", true},
    {flag::toggle, "show-mmap-events", "", "list where the binary was loaded", true},
    {flag::toggle, "use-dwarf-correlation", "", "use lines although the binary has pseudo-probes", true},
    {flag::toggle, "load-function-from-symbol", "", "=0 ignores functions that have probes but no DWARF", true},
    {flag::toggle, "use-offset", "", "=0 gives counters link-time addresses", true},
    {flag::toggle, "use-first-loadable-segment-as-base", "", "count offsets from the first segment", true},
    {flag::text, "compress-recursion", "N", "collapse repeats of up to N frames (default: -1, any)", true},
    {flag::text, "csprof-max-context-depth", "N", "keep the N innermost callers (default: -1, all)", true},
    {flag::text, "csprof-max-unsymbolized-context-depth", "N", "the same, before inlined callers are added", true},
    {flag::toggle, "infer-missing-frames", "", "=0 does not restore frames lost to tail calls", true},
    {flag::number, "max-search-depth", "N", "restore chains of up to N tail calls (default: 1000)", true},
    {flag::toggle, "csprof-merge-cold-context", "", "merge cold contexts (default: without the pre-inliner)", true},
    {flag::number, "csprof-max-cold-context-depth", "N", "frames that a merged context keeps (default: 1)", true},
    {flag::toggle, "gen-cs-nested-profile", "", "=0 writes contexts, not inlinees", true},
    {flag::toggle, "generate-merged-base-profiles", "", "an inlinee also counts in its own function", true},
    {flag::toggle, "mark-all-context-preinlined", "", "tell the compiler to inline every context", true},
    {flag::toggle, "csspgo-preinliner", "", "=0 leaves inlining decisions to the compiler", true},
    {flag::toggle, "csspgo-replay-preinline", "", "inline what the recorded build inlined", true},
    {flag::toggle, "use-context-cost-for-preinliner", "", "=0 measures sizes in sampled lines, not bytes", true},
    {flag::number, "csspgo-preinliner-multiplier-for-previous-inlining", "N",
     "favor what was inlined before (default: 100)", true},
    {flag::number, "sample-profile-hot-inline-threshold", "N",
     "the hottest callees may have 100 N bytes (default: 1500)", true},
    {flag::number, "sample-profile-cold-inline-threshold", "N", "inline cold callees below this size (default: 0)",
     true},
    {flag::number, "sample-profile-inline-growth-limit", "N", "a function grows to N times its size (default: 12)",
     true},
    {flag::number, "sample-profile-inline-limit-min", "N", "but may always reach this size (default: 100)", true},
    {flag::number, "sample-profile-inline-limit-max", "N", "and stops at this size (default: 50000)", true},
    {flag::number, "profile-summary-cutoff-hot", "N", "hot counts make up N millionths (default: 990000)", true},
    {flag::number, "profile-summary-cutoff-cold", "N", "cold counts lie beyond N millionths (default: 999999)",
     true},
    {flag::number, "profile-summary-hot-count", "N", "counts from N on are hot", true},
    {flag::number, "profile-summary-cold-count", "N", "counts up to N are cold", true},
    {flag::toggle, "fill-zero-for-all-funcs", "", "also list the functions that did not run", true},
    {flag::toggle, "populate-profile-symbol-list", "", "add the names of all functions", true},
    {flag::toggle, "update-total-samples", "", "a total is the sum of its lines", true},
    {flag::toggle, "show-density", "", "print how many samples the hot lines have", true},
    {flag::real, "profile-density-threshold", "N", "advise more samples below this density (default: 50)", true},
    {flag::number, "profile-density-cutoff-hot", "N", "judge density by N millionths (default: 990000)", true},
    {flag::toggle, "extbinary-write-vtable-type-prof", "", "=0 leaves vtable counts out of the file", true},
    {flag::choice, "gcov-version", "1|2|3|407", "of --format=gcc (default: 3 for a program of GCC 16, else 2)",
     true},
    {flag::toggle, "allow-loss", "", "only warn if the format lacks what the compiler needs", true},
    {flag::refused,
     "show-disassembly-only|disassemble-functions|show-source-locations|show-canonical-fname|show-pseudo-probe", "",
     "profcore prints no disassembly; use llvm-objdump -dl"},
    {flag::refused, "color", "", "messages are plain text"},
};

std::uint32_t narrowed(const arguments& args, std::string_view name, std::uint32_t otherwise,
                       std::uint32_t most = UINT32_MAX) {
  const std::uint64_t value = args.number(name, otherwise);
  if (value > most) fail("--" + std::string(name) + " takes at most " + std::to_string(most));
  return static_cast<std::uint32_t>(value);
}

std::uint32_t limit_from(const arguments& args, std::string_view name) {
  return args.text(name, "-1") == "-1" ? trace::context_options::unlimited : narrowed(args, name, 0);
}

trace::context_options context_options_from(const arguments& args) {
  return {limit_from(args, "compress-recursion"), limit_from(args, "csprof-max-context-depth"),
          limit_from(args, "csprof-max-unsymbolized-context-depth")};
}

trace::preinline_options preinline_options_from(const arguments& args) {
  trace::preinline_options options{.use_code_size = args.enabled("use-context-cost-for-preinliner", true),
                                   .replay = args.enabled("csspgo-replay-preinline"),
                                   .merge_cold_contexts = args.enabled("csprof-merge-cold-context")};
  const auto take = [&](std::string_view name, std::uint32_t& value) { value = narrowed(args, name, value); };
  take("sample-profile-cold-inline-threshold", options.cold_threshold);
  take("sample-profile-hot-inline-threshold", options.hot_threshold);
  take("csspgo-preinliner-multiplier-for-previous-inlining", options.inlined_multiplier);
  take("sample-profile-inline-growth-limit", options.growth_limit);
  take("sample-profile-inline-limit-min", options.min_limit);
  take("sample-profile-inline-limit-max", options.max_limit);
  return options;
}

trace::generate_options generate_options_from(const arguments& args) {
  constexpr std::uint32_t last_cutoff = sample::cold_cutoff;
  trace::generate_options options{
      .contexts = context_options_from(args), .limits = read_options().limits, .on_warning = warn};
  if (args.enabled("csspgo-preinliner", true)) options.preinline = preinline_options_from(args);
  trace::refine_options& refine = options.refine;
  refine.merge_cold_contexts = args.enabled("csprof-merge-cold-context", true);
  refine.cold_context_depth = narrowed(args, "csprof-max-cold-context-depth", 1);
  refine.trim_cold = args.enabled("trim-cold-profile");
  refine.nest_contexts = args.enabled("gen-cs-nested-profile", true);
  refine.duplicate_into_base = args.enabled("generate-merged-base-profiles");
  refine.mark_preinlined = args.enabled("mark-all-context-preinlined");
  refine.hot_cutoff = narrowed(args, "profile-summary-cutoff-hot", refine.hot_cutoff, last_cutoff);
  refine.cold_cutoff = narrowed(args, "profile-summary-cutoff-cold", refine.cold_cutoff, last_cutoff);
  if (args.given("profile-summary-hot-count")) refine.hot_count = args.number("profile-summary-hot-count");
  if (args.given("profile-summary-cold-count")) refine.cold_count = args.number("profile-summary-cold-count");
  options.fill_zero_for_all_functions = args.enabled("fill-zero-for-all-funcs");
  options.list_symbols = args.enabled("populate-profile-symbol-list");
  options.totals_from_lines = args.enabled("update-total-samples", args.text("format") == "gcc");
  options.max_tail_calls =
      args.enabled("infer-missing-frames", true) ? narrowed(args, "max-search-depth", options.max_tail_calls) : 0;
  return options;
}

trace::scan_options scan_options_from(const arguments& args) {
  return {.limits = read_options().limits,
          .on_warning = warn,
          .build_id_filter = args.text("filter-build-id"),
          .event = args.text("perf-event"),
          .ignore_branches = args.enabled("ignore-branches")};
}

trace::fit_options fit_options_from(const arguments& args) {
  return {args.real("max-impossible", trace::fit_options().max_impossible_percent),
          args.enabled("show-detailed-warning")};
}

trace::address_origin origin_from(const arguments& args) {
  if (!args.enabled("use-offset", true)) return trace::address_origin::zero;
  return args.enabled("use-first-loadable-segment-as-base") ? trace::address_origin::first_segment
                                                            : trace::address_origin::code_segment;
}

/// Either flag takes either kind of trace, since the content decides.
std::vector<std::string> traces_from(const arguments& args) {
  std::vector<std::string> paths = args.all("perfscript");
  for (std::string& path : args.all("perfdata")) paths.push_back(std::move(path));
  return paths;
}

bool counts_by_address(const arguments& args) {
  return args.text("format") == "bolt" || args.text("format") == "autofdo";
}

bool writes_counts(const arguments& args) {
  return args.enabled("skip-symbolization") || counts_by_address(args) || args.text("format") == "perfscript" ||
         args.text("format") == "fdata";
}

void check_flags(const arguments& args) {
  const bool has_trace = !traces_from(args).empty(), compacts = args.text("format") == "perfscript";
  const int kinds_of_input = (has_trace ? 1 : 0) + (args.given("unsymbolized-profile") ? 1 : 0) +
                             (args.given("llvm-sample-profile") ? 1 : 0);
  if (!args.operands().empty())
    fail("unexpected '" + args.operands()[0] + "'; name a trace with --perfscript or --perfdata");
  if (kinds_of_input != 1)
    fail("give traces (--perfscript, --perfdata), or --unsymbolized-profile, or --llvm-sample-profile");
  if (writes_counts(args) && !has_trace) fail("counts are made from a trace: give --perfscript or --perfdata");
  if (args.given("data-access-perftrace") && (writes_counts(args) || args.given("llvm-sample-profile")))
    fail("--data-access-perftrace adds to a sample profile that is made from a trace or from counters");
  if (!args.given("binary") && !compacts)
    fail("--binary is needed: the program, library or kernel that was recorded");
  if (!args.given("output")) fail("--output is needed; - is standard output");
  if (compacts && traces_from(args).size() > 1)
    fail("--format=perfscript takes one trace, since each has mappings of its own");
  if (compacts && args.given("pid"))
    fail("--format=perfscript keeps every process; pass --pid when you read its output");
}

/// Counts the bytes of each trace in turn as progress.
class trace_progress {
 public:
  explicit trace_progress(const arguments& args) {
    for (const std::string& path : traces_from(args)) expect_input(path);
  }

  void operator()(std::uint64_t done, std::uint64_t) { count_bytes_read(done - std::exchange(counted_, done)); }
  void end_trace() noexcept { counted_ = 0; }

 private:
  std::uint64_t counted_ = 0;
};

void compact_trace(const arguments& args) {
  const std::string path = traces_from(args)[0];
  profcore::file_sink out = check(profcore::file_sink::create(args.text("output"), warn));
  trace::compactor writer(out);
  const trace::trace_info info =
      check(trace::scan_file(path, writer, scan_options_from(args), trace_progress(args)));
  if (info.samples == 0)
    fail({profcore::errc::empty,
          "there is no sample in it; give perf.data, or the text of 'perf script --show-mmap-events -F ip,brstack'",
          {},
          path});
  check(writer.finish());
  check(out.commit());
  note("note: " + std::to_string(info.samples) + " samples read, and all kept");
}

std::optional<std::int32_t> pid_from(const arguments& args) {
  if (!args.given("pid")) return std::nullopt;
  return static_cast<std::int32_t>(narrowed(args, "pid", 0, INT32_MAX));
}

/// What was asked to be shown goes to standard output, unless the result does.
void show(const arguments& args, const std::string& line) {
  if (args.text("output") == "-") return note(line);
  printer out;
  out << line << "\n";
  out.commit();
}

/// A binary, and what is made for it.
struct target {
  std::string output;
  std::string label;  ///< What its notes begin with.
  std::uint32_t gcov_version = 0;
  trace::elf_symbolizer code;
  trace::counters counts = {};
  sample::profile samples = {};
};

trace::aggregate_options aggregate_options_from(const arguments& args) {
  trace::aggregate_options options{.scan = scan_options_from(args), .contexts = context_options_from(args)};
  if (counts_by_address(args)) options.rule = trace::counting_rule::addresses;
  options.pid = pid_from(args);
  if (args.enabled("show-mmap-events")) {
    options.on_mapping = [&](const trace::mapping& mapped) {
      char address[32];
      std::snprintf(address, sizeof address, "0x%" PRIx64, mapped.address);
      show(args, "Mmap: Binary " + std::string(mapped.path) + " loaded at " + address);
    };
  }
  options.ignore_stacks = args.enabled("ignore-stack-samples");
  options.is_kernel = args.enabled("kernel");
  options.accept_branchless = true;
  options.fit = fit_options_from(args);
  return options;
}

void count_traces(const arguments& args, std::vector<target>& targets) {
  using aggregator = trace::aggregator<trace::elf_symbolizer>;
  trace::aggregate_options options = aggregate_options_from(args);
  trace_progress progress_so_far(args);
  options.on_progress = std::ref(progress_so_far);
  std::vector<aggregator> sums;
  sums.reserve(targets.size());
  for (target& each : targets) sums.emplace_back(each.code, options);
  for (const std::string& path : traces_from(args)) {
    check(sums.size() == 1 ? sums[0].add_file(path, threads(args)) : aggregator::add_file_to_each(sums, path));
    progress_so_far.end_trace();
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    targets[i].counts = check(sums[i].finish(threads(args)));
    note("note: " + targets[i].label + to_string(sums[i].account()));
  }
  if (targets[0].counts.is_branchless())
    note(
        "note: without branch stacks, counts measure time and not runs, so they are less exact; use 'perf record "
        "-b' where the processor can");
}

void report_density(const arguments& args, const target& binary) {
  const std::uint32_t cutoff = narrowed(args, "profile-density-cutoff-hot", sample::hot_cutoff, 1000000);
  const double found = trace::density(binary.samples, cutoff, threads(args)),
               wanted = args.real("profile-density-threshold", 50);
  char text[200];
  if (found > 0 && found < wanted) {
    std::snprintf(text, sizeof text, "the profile is thin; record %.1f times as many samples for the best result",
                  wanted / found);
    note("note: " + binary.label + text);
  }
  if (!args.enabled("show-density")) return;
  std::snprintf(text, sizeof text, "Functions with density >= %.1f account for %.2f%% total sample counts.", found,
                cutoff / 1e4);
  show(args, binary.label + text);
}

void make_profile(const arguments& args, target& binary) {
  const trace::generate_options options = generate_options_from(args);
  if (args.given("llvm-sample-profile")) {
    binary.samples = check(sample::read(open_input(args.text("llvm-sample-profile")), read_options()));
    return check(trace::refine(binary.samples, binary.code, options));
  }
  if (args.given("unsymbolized-profile")) {
    binary.counts = check(trace::read(open_input(args.text("unsymbolized-profile")), binary.code.layout(),
                                      origin_from(args), read_options()));
    check(trace::check_fit(binary.counts, binary.code, fit_options_from(args), warn));
  }
  if (args.given("data-access-perftrace")) {
    binary.counts.vtable_loads = check(trace::read_vtable_loads(open_input(args.text("data-access-perftrace")),
                                                                binary.code, pid_from(args), read_options()));
  }
  binary.samples = check(trace::generate(binary.counts, binary.code, options, threads(args)));
}

trace::elf_symbolizer open_binary(const arguments& args, const std::string& path, bool name_files) {
  return check(
      trace::elf_symbolizer::open(path, {.debug_file = args.text("debug-binary"),
                                         .dwp_file = args.text("dwp"),
                                         .use_probes = !args.enabled("use-dwarf-correlation"),
                                         .functions_from_symbols = args.enabled("load-function-from-symbol", true),
                                         .layout_only = counts_by_address(args),
                                         .name_files = name_files}));
}

/// The one that the program's compiler reads, or 0 for another format.
std::uint32_t gcov_version_from(const arguments& args, const std::string& path) {
  if (args.text("format") != "gcc" || args.enabled("skip-symbolization")) return 0;
  if (args.given("gcov-version"))
    return static_cast<std::uint32_t>(to_number(args.text("gcov-version"), "--gcov-version"));
  return check(open_binary(args, path, false).newest_gcc_release()) >= 16 ? 3 : 2;
}

std::string file_suffix(const arguments& args) {
  const std::string format = args.text("format");
  if (format == "fdata") return ".fdata";
  return writes_counts(args) ? ".txt" : format == "gcc" ? ".afdo" : ".prof";
}

/// Where the result for each of several binaries goes.
std::vector<std::string> outputs_in_directory(const arguments& args, const std::vector<std::string>& binaries) {
  for (const std::string name : {"debug-binary", "dwp", "kernel", "filter-build-id", "unsymbolized-profile",
                                 "llvm-sample-profile", "data-access-perftrace"}) {
    if (args.given(name))
      fail("--" + name + " is about one binary, and there are several; run gen for that one alone");
  }
  namespace fs = std::filesystem;
  const fs::path directory = args.text("output");
  std::error_code ignored;
  if (directory == "-" || (fs::exists(directory, ignored) && !fs::is_directory(directory, ignored)))
    fail("with several binaries, --output is a directory that gets a file for each; " + directory.string() +
         " is none");
  std::vector<std::string> outputs;
  for (const std::string& path : binaries) {
    const std::string output = (directory / fs::path(path).filename()).string() + file_suffix(args);
    if (std::ranges::count(outputs, output) != 0)
      fail("two binaries would both be written to " + output + "; run gen for each of them alone");
    outputs.push_back(output);
  }
  const profcore::overwrite_guard guard = check(profcore::overwrite_guard::create(outputs));
  for (const std::string& path : args.inputs()) check(guard.check_input(path));
  return outputs;
}

std::vector<target> open_targets(const arguments& args) {
  std::vector<std::string> binaries;
  for (std::string& path : args.all("binary")) {
    if (std::ranges::count(binaries, path) == 0) binaries.push_back(std::move(path));
  }
  const bool is_alone = binaries.size() == 1;
  const std::vector<std::string> outputs =
      is_alone ? std::vector{args.text("output")} : outputs_in_directory(args, binaries);
  std::vector<target> targets;
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    const std::uint32_t gcov_version = gcov_version_from(args, binaries[i]);
    targets.push_back({outputs[i], is_alone ? "" : binaries[i] + ": ", gcov_version,
                       open_binary(args, binaries[i], gcov_version == 3 && !args.given("llvm-sample-profile"))});
  }
  return targets;
}

void save_counts(const arguments& args, target& binary) {
  using trace::counter_format;
  const std::string format = args.text("format");
  if (format == "fdata") return check(trace::save_fdata(binary.counts, binary.code, binary.output, warn));
  const counter_format kind = format == "bolt"      ? counter_format::bolt
                              : format == "autofdo" ? counter_format::autofdo
                                                    : counter_format::llvm;
  check(trace::save(binary.counts, binary.output, {kind, origin_from(args), warn}));
}

void save_profile(const arguments& args, const target& binary) {
  const std::string format = args.text("format", "extbinary");
  using profcore::file_format;
  sample::write_options options{.use_md5 = args.enabled("use-md5"), .on_warning = warn};
  options.vtables = format == "extbinary" &&
                    args.enabled("extbinary-write-vtable-type-prof", args.given("data-access-perftrace"));
  options.drop_vtables = !args.enabled("extbinary-write-vtable-type-prof", true);
  options.gcov_version = binary.gcov_version;
  options.allow_loss = args.enabled("allow-loss");
  if (format != "extbinary")
    options.format = format == "text"  ? file_format::sample_text
                     : format == "gcc" ? file_format::sample_gcov
                                       : file_format::sample_binary;
  check(sample::save(binary.samples, binary.output, options, threads(args)));
}

void run_gen(const arguments& args) {
  check_flags(args);
  if (args.text("format") == "perfscript") return compact_trace(args);
  std::vector<target>& targets = until_exit(open_targets(args));
  if (!traces_from(args).empty()) count_traces(args, targets);
  // Nothing is written until there is a result for every binary.
  for (target& each : targets) {
    if (writes_counts(args)) break;
    make_profile(args, each);
    if (each.samples.functions.empty())
      fail({profcore::errc::empty, each.label + "no function is left in the profile; trim less"});
    report_density(args, each);
  }
  std::error_code problem;
  if (targets.size() > 1) std::filesystem::create_directories(args.text("output"), problem);
  if (problem)
    fail({profcore::errc::io, "cannot make the directory: " + problem.message(), {}, args.text("output")});
  for (target& each : targets) writes_counts(args) ? save_counts(args, each) : save_profile(args, each);
}

}  // namespace

verb gen_verb() {
  return {"gen",
          "--binary=FILE --perfscript=FILE -o OUT",
          "Turns recordings of perf into a sample profile, or into counters.",
          "profcore gen --binary=server --perfdata=perf.data -o server.prof",
          {gen_flags},
          run_gen};
}

}  // namespace cli
