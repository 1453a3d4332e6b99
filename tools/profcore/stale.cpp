// The verbs `stale` and `retarget`.
#include <algorithm>
#include <functional>
#include <memory>

#include "bolt_process.hpp"
#include "llvm_release.hpp"
#include "percent.hpp"
#include "progress.hpp"
#include "stale_report.hpp"
#include "verb.hpp"

namespace cli {
namespace {

namespace bolt = profcore::bolt;
namespace instr = profcore::instr;
namespace sample = profcore::sample;
namespace stale = profcore::stale;
using profcore::errc;
using profcore::file_format;

constexpr std::string_view similarity_flag = "name-similarity-function-matching-threshold";

constexpr flag shared_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::input, "binary", "FILE", "the new binary, in place of NEW"},
    {flag::real, "stale-threshold", "PERCENT", "fail if more functions are stale, or more weight is lost"},
    {flag::real, "max-lost", "PERCENT", "fail if a larger share of the weight is lost"},
    {flag::number, similarity_flag, "N", "edit distance in a namespace; 0 ignores names"},
    {flag::text, "stages", "LIST", "our stages of function matching, in order, separated by commas"},
    {flag::toggle, "json", "", "print the report as JSON"},
};

constexpr flag inference_flags[] = {
    {flag::input, "old-binary", "FILE", "samples and fdata: the binary that was profiled"},
    {flag::number, "stale-matching-max-func-size", "N", "infer no function of more blocks (default: 20000)"},
    {flag::toggle, "allow-loss", "", "only warn if OLD cannot be compared with NEW, or written whole", true},
};

constexpr flag debug_file_flags[] = {
    {flag::input, "debug-binary", "FILE", "samples: the debug information, if it is not in the new binary", true},
    {flag::input, "old-debug-binary", "FILE", "samples: the same for the old binary", true},
};

constexpr flag stale_flags[] = {
    {flag::toggle, "report-stale", "", "list the stale functions, heaviest first"},
};

constexpr flag bolt_figure_flags[] = {
    {flag::toggle, "infer-stale-profile", "", "this and the next four: llvm-bolt's figures under that flag"},
    {flag::toggle, "match-profile-with-function-hash", "", "pair functions by hash"},
    {flag::toggle, "match-with-call-graph", "", "pair functions by their callers and callees"},
    {flag::toggle, "stale-matching-with-pseudo-probes", "", "pair functions by GUID"},
    {flag::toggle, "profile-ignore-hash", "", "compare numbers of blocks instead of hashes"},

    {flag::refused, "lite", "", "a description holds every function, as with --lite=0"},
};

constexpr flag release_flags[] = {
    {flag::number, "for-llvm", "N", "the release of LLVM that will read it"},
};

constexpr flag format_flags[] = {
    {flag::toggle, "text", "", "write text; the default is the old profile's format"},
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

/// A profile that was carried over, of whichever family.
struct carried_profile {
  stale::report report;
  std::function<void(const std::string& path)> save;
};

/// The operands and flags of either verb.
class carrying {
 public:
  carrying(const arguments& args, const std::string& verb_name) : args_(args), stages_(stages_from(args)) {
    if (args.operands().size() != (args.given("binary") ? 1 : 2)) {
      fail(verb_name + " takes a profile and a new build; see 'profcore " + verb_name + " --help'");
    }
    new_path_ = args.given("binary") ? args.text("binary") : args.operands()[1];
    options_.matching.stages = stages_;
    options_.matching.name_similarity_threshold = bounded(similarity_flag, 0);
    options_.max_inferred_blocks = bounded("stale-matching-max-func-size", options_.max_inferred_blocks);
  }

  carried_profile run() {
    profcore::file_stream old_file = open_input(args_.operands()[0]);
    profcore::file_stream new_file = check(profcore::file_stream::open(new_path_));
    const file_format old_format = check(profcore::detect_format(old_file)),
                      new_format = check(profcore::detect_format(new_file));
    if (old_format == file_format::elf)
      fail({errc::not_a_profile,
            "this is a binary; the old profile comes first, and the new build second",
            {},
            args_.operands()[0]});
    is_new_binary_ =
        args_.given("binary") || new_format == file_format::elf ||
        (new_format == file_format::unknown && family_of(old_format) == profcore::profile_family::instr);
    if (!is_new_binary_) {
      expect_input(new_path_);
      new_file.on_read(count_bytes_read);
    }
    switch (family_of(old_format)) {
      case profcore::profile_family::instr:
        return carry_counters(old_file, old_format, new_file);
      case profcore::profile_family::sample:
        return carry_samples(old_file, old_format);
      default:  // BOLT's reader names what anything else is.
        return carry_bolt(old_file, new_file);
    }
  }

 private:
  std::uint32_t bounded(std::string_view name, std::uint32_t otherwise) const {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(args_.number(name, otherwise), UINT32_MAX));
  }

  carried_profile carry_bolt(profcore::file_stream& old_file, profcore::file_stream& new_file) {
    options_.allow_loss = args_.enabled("allow-loss");
    bolt::profile old_profile = check(bolt::read(old_file, read_options()));
    args_.allow_only(
        {shared_flags, inference_flags, stale_flags, bolt_figure_flags, release_flags, llvm_bolt_flags},
        "BOLT profiles");
    // What llvm-bolt drops is in no account, so a gate could not judge it.
    const bool is_judged = (args_.given("max-lost") || args_.given("stale-threshold")) && !options_.allow_loss;
    std::optional<profcore::diagnostic> dropped;
    const auto on_warning = [&](const profcore::diagnostic& what) {
      is_judged&& what.code() == errc::wrong_binary ? void(dropped = what) : warn(what);
    };
    if (args_.given("old-binary") && old_profile.format == file_format::bolt_fdata)
      old_profile = convert_profile(old_profile, args_.text("old-binary"), args_, on_warning);
    if (dropped)
      throw advised_error{dropped->in_file(args_.text("old-binary")),
                          "note: with --allow-loss, the rest is judged"};
    const bolt::profile description = is_new_binary_ ? describe_binary(new_path_, args_, old_profile.header)
                                                     : check(bolt::read(new_file, read_options()));
    options_.llvm_bolt = {args_.enabled("infer-stale-profile"),
                          args_.enabled("profile-ignore-hash"),
                          args_.enabled("match-profile-with-function-hash"),
                          args_.enabled("match-with-call-graph"),
                          args_.enabled("stale-matching-with-pseudo-probes"),
                          options_.matching.name_similarity_threshold};
    stale::retargeted carried = check(stale::retarget(old_profile, description, options_));
    return {std::move(carried.report), [&args = args_, made = std::move(carried.profile)](const std::string& path) {
              const auto has_counts = [](const bolt::function& each) {
                return each.executions != 0 || weight_of(each) != 0;
              };
              if (std::none_of(made.functions.begin(), made.functions.end(), has_counts))
                fail({errc::empty, "it has no counts to carry over", {}, args.operands()[0]});
              check(bolt::save(made, path, {.for_llvm = llvm_release_from(args, 22, warn), .on_warning = warn}));
            }};
  }

  carried_profile carry_samples(profcore::file_stream& old_file, file_format format) const {
    args_.allow_only({shared_flags, inference_flags, debug_file_flags, stale_flags, format_flags},
                     "sample profiles");
    if (!is_new_binary_)
      fail(
          {errc::needs_binary, "a sample profile is carried over to a binary, and this is not one", {}, new_path_});
    const sample::profile old_profile = check(sample::read(old_file, read_options()));
    const stale::sample_builds builds{.new_binary = new_path_,
                                      .old_binary = args_.text("old-binary"),
                                      .new_debug_file = args_.text("debug-binary"),
                                      .old_debug_file = args_.text("old-debug-binary")};
    stale::retargeted_samples carried = check(stale::retarget(old_profile, builds, options_));
    if (format == file_format::sample_compact) format = file_format::sample_extensible;
    const sample::write_options writing{
        .format = args_.enabled("text") ? file_format::sample_text : format,
        .use_md5 = !old_profile.functions.empty() && old_profile.functions[0].name.is_hashed(),
        .on_warning = warn,
        .allow_loss = args_.enabled("allow-loss")};
    return {std::move(carried.report), [writing, made = std::move(carried.profile)](const std::string& path) {
              if (writing.format != file_format::sample_text) keep_binary_off_terminal(path);
              check(sample::save(made, path, writing));
            }};
  }

  carried_profile carry_counters(profcore::file_stream& old_file, file_format format,
                                 profcore::file_stream& new_file) const {
    args_.allow_only({shared_flags, stale_flags, release_flags, format_flags}, "instrumentation profiles");
    const instr::read_options reading{.on_warning = warn};
    const instr::profile old_profile = check(instr::read(old_file, reading));
    const std::vector<stale::instrumented_function> new_build =
        is_new_binary_ ? check(stale::instrumented_functions(new_path_, read_options()))
                       : stale::instrumented_functions(check(instr::read(new_file, reading)));
    const auto carried =
        std::make_shared<stale::retargeted_counters>(check(stale::retarget(old_profile, new_build, options_)));
    instr::write_options writing{.keep_vtable_names = true, .on_warning = warn};
    if (args_.enabled("text") || format == file_format::instr_text) writing.format = file_format::instr_text;

    if (args_.given("for-llvm"))
      writing.indexed_version = check(instr::indexed_version_for_llvm(llvm_release_from(args_, 22, warn)));
    return {carried->report, [writing, carried](const std::string& path) {
              if (writing.format != file_format::instr_text) keep_binary_off_terminal(path);
              check(instr::save(carried->profile, path, writing));
            }};
  }

  const arguments& args_;
  std::vector<stale::stage> stages_;
  stale::retarget_options options_{.on_warning = warn};
  std::string new_path_;
  bool is_new_binary_ = false;
};

/// Fails if the profile is too stale or the result useless, and says if most of it is missing.
void enforce_limits(const stale::report& report, const arguments& args) {
  const std::string& file = args.operands()[0];
  if (const auto outcome = check_losses(report, args.real("max-lost", 100)); !outcome)
    fail(outcome.error().in_file(file));
  if (args.given("stale-threshold")) {
    if (const auto outcome = check_staleness(report, args.real("stale-threshold", 100)); !outcome)
      fail(outcome.error().in_file(file));
  }
  const double lost = report.lost().percent_of_weight(report.total);
  if (args.given("max-lost") || lost <= 50) return;
  warn({errc::data_loss,
        percent(lost, 1) + " of the weight is lost; --max-lost=PERCENT makes that an error",
        {},
        file});
}

void run_stale(const arguments& args) {
  const stale::report report = carrying(args, "stale").run().report;
  printer out(args.text("output", "-"));
  args.enabled("json") ? void(out << to_json(report)) : print_report(report, args.enabled("report-stale"), out);
  out.commit();
  enforce_limits(report, args);
  if (report.stale().functions != 0) {
    warn({errc::stale,
          staleness_line(report) + (args.enabled("report-stale") ? "" : "; --report-stale lists them"),
          {},
          args.operands()[0]});
  }
}

void run_retarget(const arguments& args) {
  const std::string output = args.text("output", "-");
  if (output == "-" && args.enabled("json"))
    fail("the profile and the report cannot both go to standard output; pass -o FILE");
  const carried_profile carried = carrying(args, "retarget").run();
  enforce_limits(carried.report, args);
  carried.save(output);
  if (args.enabled("json")) {
    printer out;
    out << to_json(carried.report);
    return out.commit();
  }
  const stale::report& report = carried.report;
  if (report.exact != report.total || report.kept.weight != report.total.weight)
    note("note: " + brief_account(report));
}

}  // namespace

verb stale_verb() {
  return {"stale",
          "OLD NEW",
          "Reports how much of a profile still fits a new build.",
          "profcore stale --stale-threshold=20 old.profdata build/server",
          {shared_flags, stale_flags, inference_flags, debug_file_flags, bolt_figure_flags, llvm_bolt_flags},
          run_stale};
}

verb retarget_verb() {
  return {"retarget",
          "OLD NEW -o OUT",
          "Carries a profile over to a new binary, or to the build that NEW describes.",
          "profcore retarget old.prof --old-binary=old/server --binary=new/server -o new.prof",
          {shared_flags, inference_flags, debug_file_flags, format_flags, release_flags, llvm_bolt_flags},
          run_retarget};
}

}  // namespace cli
