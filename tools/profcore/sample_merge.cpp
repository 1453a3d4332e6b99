#include "input_files.hpp"
#include "name_filter.hpp"
#include "sample_common.hpp"
#include "until_exit.hpp"

namespace cli {
namespace {

using profcore::file_format;

constexpr flag sample_merge_flags[] = {
    {flag::toggle, "text"},
    {flag::toggle, "binary"},
    {flag::toggle, "extbinary"},
    {flag::toggle, "gcc", "", "samples: write the format of gcc -fauto-profile"},
    {flag::choice, "gcov-version", "1|2|3|407"},
    {flag::toggle, "use-md5", "", "samples: store names as MD5 hashes"},
    {flag::toggle, "compress-all-sections"},
    {flag::input, "prof-sym-list", "FILE", "samples: add the binary's symbols, one a line"},
    {flag::toggle, "gen-partial-profile", "", "samples: a function that is missing is not thereby cold", true},
    {flag::choice, "convert-sample-profile-layout", "nest|flat", "contexts to inlinees, or either to functions"},
    {flag::toggle, "generate-merged-base-profiles"},
    {flag::toggle, "drop-profile-symbol-list"},
    {flag::toggle, "split-layout"},
    {flag::toggle, "extbinary-write-vtable-type-prof"},
    {flag::number, "output-size-limit"},
    {flag::toggle, "sample-merge-cold-context"},
    {flag::toggle, "sample-trim-cold-context"},
    {flag::number, "sample-frame-depth-for-cold-context"},
    {flag::number, "profile-summary-cutoff-cold"},
    {flag::number, "profile-summary-cold-count"},
    {flag::input, "remapping-file|r"},
    {flag::text, "function"},
    {flag::text, "no-function"},
    is_flow_sensitive_flag,
    discriminator_pass_flag,

    {flag::refused, "compbinary", "",
     "LLVM 17 and later cannot read the compact format; use --extbinary --use-md5"},
    {flag::refused, "profile-summary-contextless", "", "the summary always sums the contexts of a function first"},
    {flag::refused, "profile-symbol-list-cutoff", "",
     "the symbol list is read whole; --drop-profile-symbol-list drops it"},
};

/// One run of `merge`, from the merged profile to the output.
class sample_job {
 public:
  sample_job(const merge_request& request, const arguments& args) : request_(request), args_(args) {
    const profcore::merge_input* const total = request.total();
    if (total == nullptr || family_of(format_of(total->path)) != profcore::profile_family::sample) return;
    const sample::write_options found = check(sample::options_of(total->path));
    // Only `--into` keeps the format, but no sum loses the counts of the file that it replaces.
    kept_ = args.given("into") ? found : sample::write_options{.vtables = found.vtables};
    keeps_format_ = args.given("into");
    if (!request.guards_total(args)) return;
    if (args.enabled("use-md5") && format() == file_format::sample_extensible && !found.use_md5)
      refuse_for_total("use-md5");
    if (keeps_format_ && found.format == file_format::sample_gcov && gcov_version() != found.gcov_version)
      refuse_for_total("gcov-version");
  }

  void run() {
    sample::write_options writing = write_options();
    sample::merge_options options{request_.options};
    if (args_.given("remapping-file")) options.rename = read_remapping(args_.text("remapping-file"));
    samples_ = check(sample::merge(request_.inputs, options, request_.threads));
    if (!samples_.sources.empty()) keep_sources(writing);
    if (keeps_format_ && args_.enabled("profile-isfs") && !samples_.kind.flow_sensitive &&
        kept_.format == file_format::sample_extensible)
      refuse_for_total("profile-isfs");
    select_discriminator_pass(samples_, args_);
    reduce_cold_contexts();
    convert_layout();
    filter("function", true);
    filter("no-function", false);
    choose_symbols();
    mark_partial();
    if (const std::uint64_t limit = args_.number("output-size-limit"); limit != 0) {
      const std::size_t dropped = check(sample::trim_to_size(samples_, limit, writing));
      if (dropped != 0)
        tell(profcore::errc::data_loss,
             "--output-size-limit leaves out the coldest " + std::to_string(dropped) + " of the functions");
    }
    check(sample::save(samples_, request_.output, writing, request_.threads));
    // A rolling merge runs again and again.
    if (!args_.given("into")) until_exit(std::move(samples_));
  }

 private:
  void tell(profcore::errc code, std::string message) const { request_.warn({code, std::move(message)}); }

  void tell(const std::vector<profcore::conflict>& conflicts) const {
    if (conflicts.empty()) return;
    std::vector<profcore::conflict>& all = request_.options.report->conflicts;
    all.insert(all.end(), conflicts.begin(), conflicts.end());
    tell(profcore::errc::conflict,
         "copies of a function that the new layout joins have different checksums, so the lighter are left out (" +
             std::to_string(conflicts.size()) + " in all, such as " + conflicts[0].function + ": " +
             conflicts[0].cause + ")");
  }

  std::string_view chosen_format() const { return args_.last_of({"text", "binary", "extbinary", "gcc"}); }

  file_format format() const {
    const std::string_view name = chosen_format();
    if (name.empty()) return kept_.format;
    if (name == "gcc") return file_format::sample_gcov;
    return name == "text"     ? file_format::sample_text
           : name == "binary" ? file_format::sample_binary
                              : file_format::sample_extensible;
  }

  /// Build scripts pass these flags whatever the format, and LLVM only warns.
  bool extensible_flag(std::string_view name, bool applies = false) const {
    if (!args_.enabled(name)) return false;
    if (applies || format() == file_format::sample_extensible) return true;
    tell(profcore::errc::invalid_argument,
         "-" + std::string(name) + " is ignored. Specify -extbinary to enable it");
    return false;
  }

  sample::write_options write_options() const {
    const bool is_text = format() == file_format::sample_text;
    if (!is_text) keep_binary_off_terminal(request_.output);
    return {.format = format(),
            .use_md5 = extensible_flag("use-md5") || kept_.use_md5,
            .compress = extensible_flag("compress-all-sections") || kept_.compress,
            .vtables = extensible_flag("extbinary-write-vtable-type-prof", is_text) || kept_.vtables,
            .split_layout = extensible_flag("split-layout", is_text) || kept_.split_layout,
            .on_warning = request_.warnings(),
            .gcov_version = gcov_version(),
            .drop_vtables = !args_.enabled("extbinary-write-vtable-type-prof", true) && !kept_.vtables,
            .allow_loss = request_.options.allow_loss,
            .refuses_loss = request_.refuses_loss(args_)};
  }

  /// Only version 3 of GCC's format has source files, so it is the default for a profile with them.
  void keep_sources(sample::write_options& writing) const {
    const bool needs_extensible = writing.use_md5 || writing.compress || writing.split_layout || writing.vtables;
    if (keeps_format_ || !chosen_format().empty()) return;
    // A flag of the extensible format asks for it only by implication, which is no leave to lose them.
    if (needs_extensible) writing.refuses_loss = !writing.allow_loss;
    if (!needs_extensible) writing.format = file_format::sample_gcov;
  }

  std::uint32_t gcov_version() const {
    return static_cast<std::uint32_t>(args_.number("gcov-version", kept_.gcov_version));
  }

  void reduce_cold_contexts() {
    sample::cold_context_options options{.merge = args_.enabled("sample-merge-cold-context"),
                                         .trim = args_.enabled("sample-trim-cold-context")};
    if (!options.merge && !options.trim) return;
    if (!samples_.kind.context_sensitive)
      return tell(profcore::errc::invalid_argument, "the profile has no contexts to merge or trim");
    const std::uint64_t cutoff = args_.number("profile-summary-cutoff-cold", sample::cold_cutoff);
    if (cutoff > sample::cold_cutoff) fail("--profile-summary-cutoff-cold is at most 999999");
    options.threshold = args_.number("profile-summary-cold-count",
                                     sample::summarize(samples_).threshold(static_cast<std::uint32_t>(cutoff)));
    options.kept_frames = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(args_.number("sample-frame-depth-for-cold-context", 1), UINT32_MAX));
    tell(sample::reduce_cold_contexts(samples_, options, request_.warnings()));
  }

  void convert_layout() {
    const std::string layout = args_.text("convert-sample-profile-layout");
    if (layout == "flat") tell(sample::flatten(samples_, request_.warnings()));
    if (layout == "nest")
      tell(sample::nest(samples_, {.duplicate_into_base = args_.enabled("generate-merged-base-profiles")},
                        request_.warnings()));
  }

  /// A pattern that is a whole name also matches its hash.
  void filter(std::string_view flag_name, bool keep) {
    const std::string pattern = args_.text(flag_name);
    if (pattern.empty()) return;
    const name_test matches = name_matches(pattern);
    const auto hashed = sample::function_name::from_hash(profcore::name_hash(pattern));
    std::erase_if(samples_.functions, [&](const sample::function& each) {
      return (each.name == hashed || matches(full_name(each))) != keep;
    });
    if (samples_.functions.empty())
      tell(profcore::errc::empty, "--" + std::string(flag_name) + " leaves no function");
  }

  void choose_symbols() {
    if (args_.enabled("drop-profile-symbol-list")) {
      samples_.symbols.clear();
      samples_.hashed_symbols.clear();
    }
    if (args_.text("prof-sym-list").empty()) return;
    std::uint64_t number = 0;
    for (const std::string& line : read_lines(args_.text("prof-sym-list"))) {
      ++number;
      if (line.find('\0') != std::string::npos)
        fail({profcore::errc::malformed,
              "a symbol cannot hold a NUL byte",
              {.line = number},
              args_.text("prof-sym-list")});
      const std::size_t first = line.find_first_not_of(" \t");
      if (first != std::string::npos)
        samples_.symbols.push_back(line.substr(first, line.find_last_not_of(" \t") + 1 - first));
    }
    sample::normalize(samples_);
  }

  void mark_partial() {
    if (samples_.kind.partial && request_.total() != nullptr && args_.given("into")) return;
    if (args_.given("gen-partial-profile")) samples_.kind.partial = extensible_flag("gen-partial-profile");
  }

  const merge_request& request_;
  const arguments& args_;
  sample::write_options kept_;  // How the total is written, if there is one.
  bool keeps_format_ = false;
  sample::profile samples_;
};

}  // namespace

merge_part sample_merge() {
  return {sample_merge_flags,
          [](const merge_request& request, const arguments& args) { sample_job(request, args).run(); }};
}

}  // namespace cli
