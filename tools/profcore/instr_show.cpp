#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <map>

#include "executables.hpp"
#include "family.hpp"
#include "profcore/instr.hpp"

namespace cli {
namespace {

namespace instr = profcore::instr;
using instr::record;
using instr::value_kind;

constexpr flag instr_show_flags[] = {
    {flag::toggle, "all-functions", "", "print every function"},
    {flag::text, "function", "TEXT", "print the functions whose names hold TEXT"},
    {flag::toggle, "exact", "", "look up only the name TEXT, without reading an indexed profile", true},
    {flag::toggle, "counts", "", "with their counters"},
    {flag::toggle, "ic-targets", "", "with their indirect-call targets"},
    {flag::toggle, "memop-sizes", "", "with the sizes of their memory operations"},
    {flag::toggle, "show-vtables"},
    {flag::toggle, "text"},
    {flag::toggle, "showcs", "", "look at the context-sensitive records"},
    {flag::toggle, "covered", "", "print only the names of functions that ran"},
    {flag::number, "topn", "N", "list the N functions with the largest counts"},
    {flag::toggle, "hot-func-list"},
    {flag::number, "value-cutoff", "N", "leave out functions whose largest count is below N"},
    {flag::toggle, "list-below-cutoff"},
    {flag::toggle, "detailed-summary", "", "say how few blocks make up each share of the total"},
    {flag::text, "detailed-summary-cutoffs"},
    {flag::toggle, "binary-ids", "", "print the build ids"},
    {flag::toggle, "profile-version"},
    {flag::toggle, "temporal-profile-traces"},
    debug_info_flag,
    binary_file_flag,
    correlation_warnings_flag,
    debug_directory_flag,
    {flag::toggle, "memory", "", "print the heap profile; a raw one needs --profiled-binary=EXE"},
    profiled_binary_flag,
    {flag::choice, "show-format", "text|json|yaml"},
    {flag::number, "num-threads|j", "N", "threads to use (default: one a processor)", true},
};

/// How LLVM names each kind of value, in the order in which it prints them.
struct value_wording {
  value_kind kind;
  std::string_view flag, site_count, results, statistics;
};
constexpr value_wording value_wordings[] = {
    {value_kind::call_target, "ic-targets", "Indirect Call Site Count", "Indirect Target Results",
     "indirect call sites"},
    {value_kind::vtable, "show-vtables", "Number of instrumented vtables", "VTable Results", "vtable"},
    {value_kind::memop_size, "memop-sizes", "Number of Memory Intrinsics Calls", "Memory Intrinsic Size Results",
     "memory intrinsic calls sizes"},
};

std::string to_hex(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) text.append({"0123456789abcdef"[c >> 4 & 15], "0123456789abcdef"[c & 15]});
  return text;
}

std::vector<std::uint32_t> cutoffs_from(const arguments& args) {
  std::vector<std::uint32_t> cutoffs;
  for (const std::string& list : args.all("detailed-summary-cutoffs")) {
    for (const std::string_view word : split(list, ',')) {
      const std::uint64_t cutoff = to_number(word, "--detailed-summary-cutoffs");
      if (cutoff > 999999) fail("a cutoff is in millionths, up to 999999, not " + std::string(word));
      cutoffs.push_back(static_cast<std::uint32_t>(cutoff));
    }
  }
  if (cutoffs.empty()) cutoffs.assign(std::begin(profcore::default_cutoffs), std::end(profcore::default_cutoffs));
  return cutoffs;
}

class show_command {
 public:
  show_command(profcore::file_stream& in, const instr::read_options& reading, const arguments& args, printer& out)
      : args_(args), out_(out), found_(survey(in, reading)) {}

  bool is_empty_file() const { return facts_.format == profcore::file_format::empty; }
  bool has_heap_profile() const { return facts_.kind.memprof; }

  void print() {
    const bool as_text = args_.enabled("text"), covered = args_.enabled("covered");
    if (lists_below_ && !as_text)
      out_ << "The list of functions with the maximum counter less than " << cutoff_ << ":\n";
    if (as_text && is_ir_) out_ << ":ir\n";
    for (const record& each : records_) {
      if (as_text && is_wanted(each)) {
        check(check_text_names(each, names_));
        out_ << to_text(each, names_);
      } else if (!covered) {
        consider(each);
      } else if (each.max_count() != 0) {
        out_ << each.name << "\n";
      }
    }
    if (as_text || covered) return;
    print_summary();
    print_hottest();
    for (const value_wording& wording : value_wordings) print_statistics(wording);
    print_cutoffs();
    print_metadata();
  }

  void print_json() { out_ << to_json(facts_, summary_, json_selection(), names_); }

 private:
  /// Keeps the records that some flag may print.
  instr::profile_survey survey(profcore::file_stream& in, const instr::read_options& reading) {
    const bool covered = args_.enabled("covered"), hot = args_.enabled("hot-func-list");
    const auto keep = [&](const record& each) {
      const bool is_below = cutoff_ != 0 && !each.has_pseudo_counts() && each.max_count() < cutoff_;
      if (is_below) ++below_cutoff_;
      return hot || is_wanted(each) || (is_below && lists_below_) || (covered && each.max_count() != 0);
    };
    const bool needs_names = wants_json(args_) || args_.enabled("text") || args_.enabled("ic-targets") ||
                             args_.enabled("temporal-profile-traces");
    const bool needs_all = needs_names || covered || hot || top_ != 0 || cutoff_ != 0 || shows_all_ ||
                           args_.given("detailed-summary-cutoffs");
    if (is_exact_ && name_part_.empty()) fail("--exact needs --function=NAME");
    if (is_exact_ && !needs_all && in.size() && args_.operands()[0] != "-")
      return check(instr::survey_function(args_.operands()[0], name_part_, args_.enabled("showcs"), reading));
    return check(instr::survey(in, {reading, args_.enabled("showcs"), cutoffs_from(args_), keep, top_, needs_names},
                               threads(args_)));
  }

  bool is_wanted(const record& each) const {
    if (shows_all_ || name_part_.empty()) return shows_all_;
    return is_exact_ ? each.name == name_part_ : each.name.find(name_part_) != std::string_view::npos;
  }

  void consider(const record& each) {
    if (!each.has_pseudo_counts()) {
      const bool is_below = each.max_count() < cutoff_;
      if (is_below && lists_below_) {
        out_ << "  " << each.name << ": (Max = " << each.max_count() << " Sum = " << each.total_count() << ")\n";
      }
      if (is_below || lists_below_) return;
      ranked_.push_back(each);
    }
    if (!is_wanted(each)) return;
    if (shown_.empty()) out_ << "Counters:\n";
    shown_.push_back(&each);
    out_ << "  " << each.name << ":\n";
    out_.format("    Hash: 0x%016" PRIx64 "\n", each.hash);
    out_ << "    Counters: " << each.counters.size();
    if (!each.has_pseudo_counts()) return print_counts(each);
    out_ << (each.counters[0] == UINT64_MAX ? "    <PseudoHot>\n" : "    <PseudoWarm>\n");
  }

  void print_counts(const record& each) {
    out_ << "\n";
    if (!is_ir_) out_ << "    Function count: " << each.counters[0] << "\n";
    const auto is_printed = [&](const value_wording& wording) {
      return args_.enabled(wording.flag) &&
             (wording.kind != value_kind::memop_size || !each.sites(wording.kind).empty());
    };
    for (const value_wording& wording : value_wordings) {
      if (is_printed(wording))
        out_ << "    " << wording.site_count << ": " << each.sites(wording.kind).size() << "\n";
    }
    if (args_.enabled("counts")) {
      out_ << "    Block counts: [";
      std::string_view separator;
      for (const std::uint64_t count : each.counters.subspan(is_ir_ ? 0 : 1))
        out_ << std::exchange(separator, ", ") << count;
      out_ << "]\n";
    }
    for (const value_wording& wording : value_wordings) {
      if (!is_printed(wording)) continue;
      out_ << "    " << wording.results << ":\n";
      unsigned number = 0;
      for (const instr::value_site site : each.sites(wording.kind)) print_site(wording.kind, number++, site);
    }
  }

  void print_site(value_kind kind, unsigned number, instr::value_site site) {
    double total = 0;
    for (const instr::value_count& entry : site) total += static_cast<double>(entry.count);
    for (const instr::value_count& entry : site) {
      out_.format("\t[ %2u, ", number);
      if (kind == value_kind::memop_size) {
        out_.format("%4" PRIu64, entry.value);
      } else {
        out_ << names_[entry.value];
      }
      out_.format(", %10" PRIu64 " ] (%.2f%%)\n", entry.count,
                  static_cast<double>(entry.count) * 100.0 / std::max(total, 1.0));
    }
  }

  void print_summary() {
    out_ << "Instrumentation level: " << (is_ir_ ? "IR" : "Front-end");
    if (is_ir_) {
      out_.format("  entry_first = %d  instrument_loop_entries = %d", facts_.kind.entry_first ? 1 : 0,
                  facts_.kind.loop_entries ? 1 : 0);
    }
    out_ << "\n";
    if (shows_all_ || !name_part_.empty()) out_ << "Functions shown: " << shown_.size() << "\n";
    out_ << "Total functions: " << summary_.functions << "\nMaximum function count: " << summary_.max_function_count
         << "\nMaximum internal block count: " << summary_.max_internal_count
         << "\nTotal number of blocks: " << summary_.counters << "\nTotal count: " << summary_.total_count << "\n";
    if (cutoff_ == 0) return;
    out_ << "Number of functions with maximum count (< " << cutoff_ << "): " << below_cutoff_.load() << "\n";
    out_ << "Number of functions with maximum count (>= " << cutoff_ << "): " << summary_.functions - below_cutoff_
         << "\n";
  }

  void print_hottest() {
    if (top_ != 0) {
      out_ << "Top " << args_.number("topn") << " functions with the largest internal block counts: \n";
      for (const record& each : instr::hottest(ranked_, {top_}))
        out_ << "  " << each.name << ", max count = " << each.max_count() << "\n";
    }
    if (!args_.enabled("hot-func-list")) return;
    const std::uint64_t threshold = check(hot_threshold(summary_));
    out_ << "# Hot count threshold: " << threshold << "\n";
    for (const record& each : instr::hottest(ranked_, {.min_count = threshold})) out_ << each.name << "\n";
  }

  void print_statistics(const value_wording& wording) {
    if (shown_.empty() || !args_.enabled(wording.flag)) return;
    std::uint64_t sites = 0, filled = 0, values = 0;
    std::map<std::size_t, std::uint64_t> sites_by_length;
    for (const record* each : shown_) {
      if (each->has_pseudo_counts()) continue;
      for (const instr::value_site site : each->sites(wording.kind)) {
        ++sites;
        if (site.empty()) continue;
        ++filled;
        ++sites_by_length[site.size()];
        values += site.size();
      }
    }
    out_ << "Statistics for " << wording.statistics << " profile:\n  Total number of sites: " << sites
         << "\n  Total number of sites with values: " << filled << "\n  Total number of profiled values: " << values
         << "\n  Value sites histogram:\n\tNumTargets, SiteCount\n";
    for (const auto& [length, count] : sites_by_length) out_ << "\t" << length << ", " << count << "\n";
  }

  void print_cutoffs() {
    if (!args_.enabled("detailed-summary")) return;
    out_ << "Detailed summary:\n";
    for (const profcore::cutoff_entry& entry : summary_.cutoffs) {
      // LLVM works in single precision, which shows in the last digit.
      const float share = summary_.counters == 0 ? 0
                                                 : 100.F * static_cast<float>(entry.num_counts) /
                                                       static_cast<float>(summary_.counters);
      out_.format("%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
                  " account for %0.6g%% of the total counts.\n",
                  entry.num_counts, static_cast<double>(share), entry.min_count,
                  static_cast<double>(static_cast<float>(entry.cutoff) / 1e6F * 100));
    }
  }

  void print_metadata() {
    if (args_.enabled("binary-ids") &&
        (!facts_.binary_ids.empty() || facts_.format == profcore::file_format::instr_indexed)) {
      out_ << "Binary IDs: \n";
      for (const std::string& id : facts_.binary_ids) out_ << to_hex(id) << "\n";
    }
    if (args_.enabled("profile-version")) {
      const bool is_raw = facts_.format == profcore::file_format::instr_raw;
      out_ << "Profile version: " << (is_raw ? version_word(facts_.version, facts_.kind) : facts_.version) << "\n";
    }
    if (!args_.enabled("temporal-profile-traces")) return;
    out_ << "Temporal Profile Traces (samples=" << facts_.traces.size() << " seen=" << facts_.traces_seen << "):\n";
    std::uint64_t number = 0;
    for (const instr::temporal_trace& trace : facts_.traces) {
      out_ << "  Temporal Profile Trace " << number++ << " (weight=" << trace.weight
           << " count=" << trace.functions.size() << "):\n";
      for (const std::uint64_t function : trace.functions) out_ << "    " << names_[function] << "\n";
    }
  }

  /// In JSON, every flag that picks functions narrows one list.
  std::vector<record> json_selection() const {
    const bool covered = args_.enabled("covered"), hot = args_.enabled("hot-func-list");
    const std::uint64_t least = hot ? check(hot_threshold(summary_)) : covered ? 1 : 0;
    const bool picks = covered || hot || top_ != 0 || lists_below_;
    std::vector<record> chosen;
    for (const record& each : records_) {
      const std::uint64_t largest = each.max_count();
      if ((is_wanted(each) || (picks && name_part_.empty())) && largest >= least &&
          (largest < cutoff_) == lists_below_)
        chosen.push_back(each);
    }
    return top_ != 0 || hot ? instr::hottest(chosen, {top_ != 0 ? top_ : SIZE_MAX}) : chosen;
  }

  const arguments& args_;
  printer& out_;
  bool shows_all_ = args_.enabled("all-functions"), lists_below_ = args_.enabled("list-below-cutoff");
  bool is_exact_ = args_.enabled("exact");
  std::string name_part_ = args_.text("function");
  std::uint64_t cutoff_ = args_.number("value-cutoff");
  std::atomic<std::uint64_t> below_cutoff_ = 0;
  std::size_t top_ = static_cast<std::size_t>(std::min<std::uint64_t>(args_.number("topn"), SIZE_MAX));
  instr::profile_survey found_;
  const instr::metadata& facts_ = found_.kept.metadata();
  const instr::summary& summary_ = found_.figures;
  std::span<const record> records_ = found_.kept.records();
  bool is_ir_ = facts_.kind.ir;
  instr::name_table names_{found_.kept};
  std::vector<record> ranked_;
  std::vector<const record*> shown_;
};

void show_heap(const instr::heap_profile& heap, const arguments& args, printer& out) {
  struct printing_sink {
    printer& out;
    profcore::result<void> write(profcore::byte_span block) const {
      return out << profcore::as_text(block), profcore::result<void>();
    }
  };
  if (wants_json(args)) {
    out << check(to_json(heap));
  } else if (heap.format == profcore::file_format::heap_raw) {
    out << check(describe_raw(heap));
  } else {
    check(write_yaml(heap, printing_sink{out}));
  }
}

void run_instr_show(profcore::file_stream& in, const arguments& args, printer& out) {
  const executables programs(args);
  const profcore::file_format format = check(profcore::detect_format(in));
  if (args.enabled("memory") || format == profcore::file_format::heap_raw ||
      format == profcore::file_format::heap_yaml)
    return show_heap(check(instr::read_heap(in, programs.reading())), args, out);
  if (args.text("show-format") == "yaml")
    fail("counters are shown as text or JSON; YAML is for --memory, and for an executable alone");
  show_command command(in, programs.reading(), args, out);
  if (command.is_empty_file() && in.size() == 0) {
    fail({profcore::errc::empty, "empty raw profile file", {}, std::string(in.name())});
  }
  if (command.has_heap_profile() && is_own_name())
    note("note: --memory shows the heap profile that this file also holds");
  wants_json(args) ? command.print_json() : command.print();
}

}  // namespace

show_part instr_show() { return {instr_show_flags, run_instr_show}; }

}  // namespace cli
