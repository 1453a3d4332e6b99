// `cov gcov`. Its command line is gcov's, which follows the rules of getopt_long.

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>

#include "console.hpp"
#include "name_filter.hpp"
#include "profcore/coverage.hpp"
#include "verb.hpp"

namespace cli {
namespace {

// lcov and gcovr search the help for these names. Each flag has its long names first.
constexpr flag gcov_flags[] = {
    {flag::toggle, "all-blocks|a", "", "show each basic block"},
    {flag::toggle, "branch-probabilities|b", "", "show branches, calls and functions"},
    {flag::toggle, "branch-counts|c", "", "give their counts in place of percentages"},
    {flag::toggle, "unconditional-branches|u", "", "also show arcs that are the only way on"},
    {flag::toggle, "conditions|g", "", "show condition coverage; JSON then has format 2"},
    {flag::toggle, "function-summaries|f", "", "summarize each function"},
    {flag::toggle, "json-format", "", "write one NAME.gcov.json.gz for each input"},
    {flag::toggle, "intermediate-format|i", "", "the same from GCC 9; before, and for clang, the older text"},
    {flag::toggle, "demangled-names|m", "", "demangle the names of functions"},
    {flag::toggle, "no-output|n", "", "only print the summary"},
    {flag::toggle, "stdout|t", "", "print the files in place of the summary"},
    {flag::text, "object-directory|object-file|o", "DIR|FILE", "where the notes and data are"},
    {flag::toggle, "long-file-names|l", "", "begin the name of each output with that of the input"},
    {flag::toggle, "preserve-paths|p", "", "name an output after the whole path of its source"},
    {flag::toggle, "hash-filenames|x", "", "add the MD5 of that path to the name"},
    {flag::text, "source-prefix|s", "DIR", "drop this from the start of the sources' paths"},
    {flag::toggle, "relative-only|r", "", "leave out sources whose paths are then absolute"},
    {flag::toggle, "j", "", "short numbers for GCC 8 to 10, and otherwise JSON", true},
    {flag::toggle, "human-readable|H", "", "write short numbers, such as 1.2k", true},
    {flag::text, "include", "REGEX", "keep these functions; the last filter that matches decides", true},
    {flag::text, "exclude", "REGEX", "leave out these functions", true},
    {flag::toggle, "filter-on-demangled|M", "", "match the filters with demangled names", true},
    {flag::toggle, "use-colors|k", "", "color the counts of code that did not run", true},
    {flag::toggle, "use-hotness-colors|q", "", "color the numbers of the hottest lines", true},
    {flag::toggle, "verbose|w", "", "give the numbers of blocks", true},
    {flag::toggle, "display-progress|d", "", "print a line for each input", true},
    {flag::text, "for-llvm", "N", "show the notes of clang 11 to 19 as this release does", true},
    {flag::text, "gcno", "FILE", "read these notes", true},
    {flag::text, "gcda", "FILE", "read this data", true},
    {flag::refused, "prime-paths|prime-paths-lines|prime-paths-source|e", "", "profcore does not list prime paths"},
    {flag::refused, "debug|dump|D", "", "profcore has no dump of the graphs"},
};

constexpr flag gcov_queries[] = {
    {flag::toggle, "help|h"}, {flag::toggle, "help-hidden"}, {flag::toggle, "version|v"}};

std::vector<std::string_view> names_of(const flag& known) {
  std::vector<std::string_view> names;
  for (std::size_t start = 0; start < known.names.size(); start += names.back().size() + 1)
    names.push_back(known.names.substr(start, known.names.find('|', start) - start));
  return names;
}

/// A long name may be cut short, as long as it fits one flag.
const flag& flag_named(std::string_view name, bool is_long) {
  const std::string spelling = (is_long ? "--" : "-") + std::string(name);
  std::vector<const flag*> begun;
  for (const flag_list list : {flag_list(gcov_flags), flag_list(gcov_queries), flag_list(common_flags)}) {
    for (const flag& each : list) {
      for (const std::string_view known : names_of(each)) {
        if (known == name) return each;
        if (is_long && known.starts_with(name) && (begun.empty() || begun.back() != &each)) begun.push_back(&each);
      }
    }
  }
  if (begun.size() != 1) fail((begun.empty() ? "unknown flag '" : "several flags begin with '") + spelling + "'");
  return *begun.front();
}

struct gcov_line {
  std::vector<std::pair<std::string_view, std::string>> settings;  // By a flag's first name, in their order.
  std::vector<std::string> inputs;

  explicit gcov_line(std::span<const std::string> words) : rest_(words) {
    for (bool takes_flags = true; !rest_.empty();) {
      const std::string_view word = take_word();
      if (!takes_flags || word.size() < 2 || word[0] != '-') {
        inputs.emplace_back(word);
      } else if (word == "--") {
        takes_flags = false;
      } else if (word[1] == '-' || is_llvm_spelling(word)) {
        read_long(word.substr(word[1] == '-' ? 2 : 1));
      } else {
        read_letters(word.substr(1));
      }
    }
  }

  bool has(std::string_view name) const {
    return std::ranges::any_of(settings, [&](const auto& each) { return each.first == name; });
  }
  std::string text(std::string_view name) const {
    std::string last;
    for (const auto& [each, value] : settings) last = each == name ? value : last;
    return last;
  }

 private:
  const std::string& take_word() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  /// LLVM's programs also take a long name after one dash.
  static bool is_llvm_spelling(std::string_view word) {
    const std::string_view name = word.substr(1, word.find('=') - 1);
    const auto has_name = [&](const flag& each) { return std::ranges::count(names_of(each), name) != 0; };
    return !is_own_name() &&
           (std::ranges::any_of(gcov_flags, has_name) || std::ranges::any_of(gcov_queries, has_name));
  }

  void read_long(std::string_view word) {
    const std::size_t sign = word.find('=');
    const std::string_view name = word.substr(0, sign);
    set(flag_named(name, true), "--" + std::string(name),
        sign == std::string_view::npos ? std::nullopt : std::optional(word.substr(sign + 1)));
  }

  void read_letters(std::string_view letters) {
    while (!letters.empty()) {
      const std::string letter(1, letters.front());
      const flag& known = flag_named(letter, false);
      letters.remove_prefix(1);
      set(known, "-" + letter,
          known.type == flag::text && !letters.empty() ? std::optional(std::exchange(letters, {})) : std::nullopt);
    }
  }

  void set(const flag& known, const std::string& spelling, std::optional<std::string_view> value) {
    if (known.type == flag::refused) fail(spelling + " is not supported: " + std::string(known.help));
    if (known.type == flag::toggle && value) fail(spelling + " takes no value");
    if (known.type == flag::text && !value && rest_.empty()) fail(spelling + " needs a value");
    if (known.type == flag::text && !value) value = take_word();
    settings.emplace_back(names_of(known).front(), value.value_or(""));
  }

  std::span<const std::string> rest_;
};

name_test function_filter(const gcov_line& line) {
  std::vector<std::pair<name_test, bool>> filters;
  for (const auto& [name, pattern] : line.settings) {
    if (name == "include" || name == "exclude") filters.emplace_back(name_matches(pattern), name == "include");
  }
  if (filters.empty()) return {};
  return [filters, demangles = line.has("filter-on-demangled")](std::string_view symbol) {
    const std::string readable = demangles ? profcore::runtime_demangle(symbol) : std::string();
    bool is_kept = !filters.front().second;
    for (const auto& [matches, keeps] : filters)
      is_kept = matches(readable.empty() ? symbol : readable) ? keeps : is_kept;
    return is_kept;
  };
}

/// From the flag, or else from a name such as `llvm-cov-14`.
unsigned llvm_release_of(const gcov_line& line, std::string_view invocation) {
  constexpr std::string_view stem = "llvm-cov-";
  const std::size_t in_name = invocation.find(stem);
  const std::string given = line.text("for-llvm");
  const std::string_view digits =
      line.has("for-llvm") || in_name == std::string_view::npos ? given : invocation.substr(in_name + stem.size());
  unsigned release = 0;
  const char* const end = std::from_chars(digits.data(), digits.data() + digits.size(), release).ptr;
  if (line.has("for-llvm") && (release == 0 || end != digits.data() + digits.size()))
    fail("--for-llvm takes the number of a release, not '" + given + "'");
  return release;
}

profcore::coverage::gcov_options gcov_options_of(const gcov_line& line, std::string_view invocation) {
  using profcore::coverage::gcov_format;
  return {.format = line.has("json-format")           ? gcov_format::json
                    : line.has("intermediate-format") ? gcov_format::intermediate
                    : line.has("j")                   ? gcov_format::json_or_short_numbers
                                                      : gcov_format::text,
          .as_llvm = !is_own_name(),
          .llvm_release = llvm_release_of(line, invocation),
          .all_blocks = line.has("all-blocks"),
          .branches = line.has("branch-probabilities"),
          .branch_counts = line.has("branch-counts"),
          .unconditional_branches = line.has("unconditional-branches"),
          .conditions = line.has("conditions"),
          .function_summaries = line.has("function-summaries"),
          .block_numbers = line.has("verbose"),
          .short_numbers = line.has("human-readable"),
          .demangled_names = line.has("demangled-names"),
          .colors = line.has("use-colors"),
          .hotness_colors = line.has("use-hotness-colors"),
          .progress = line.has("display-progress") || line.has("progress"),
          .summary_only = line.has("no-output"),
          .prints_files = line.has("stdout"),
          .long_names = line.has("long-file-names"),
          .preserve_paths = line.has("preserve-paths"),
          .hash_names = line.has("hash-filenames"),
          .relative_only = line.has("relative-only"),
          .source_prefix = line.text("source-prefix"),
          .object_path = line.text("object-directory"),
          .notes_path = line.text("gcno"),
          .data_path = line.text("gcda"),
          .keeps_function = function_filter(line),
          .on_warning = warn};
}

void write_gcov_file(const profcore::coverage::gcov_output& output) {
  const std::string name(output.name);
  if (output.what == profcore::coverage::gcov_output::kind::obsolete) {
    std::error_code ignored;
    std::filesystem::remove(std::u8string(name.begin(), name.end()), ignored);
    return;
  }
  profcore::result<profcore::file_sink> file = profcore::file_sink::create(name, warn);
  // gcovr tries another directory when it reads these words.
  if (!file) fail(with_note(file.error(), "; could not open output file"));
  check(file->write(profcore::as_bytes(output.content)));
  check(file->commit());
}

void write_gcov_outputs(const gcov_line& line, const profcore::coverage::gcov_options& options) {
  // A printer would escape the colors. Where there are any, the library has escaped all else.
  const bool has_colors = options.colors || options.hotness_colors;
  profcore::file_sink raw = check(profcore::file_sink::create("-"));
  printer plain;
  const profcore::result<void> outcome =
      profcore::coverage::run_gcov(line.inputs, options, [&](const profcore::coverage::gcov_output& output) {
        if (output.what != profcore::coverage::gcov_output::kind::printed) {
          write_gcov_file(output);
        } else if (has_colors) {
          return raw.write(profcore::as_bytes(output.content));
        } else {
          plain << output.content;
        }
        return profcore::result<void>();
      });
  has_colors ? check(raw.commit()) : plain.commit();
  check(outcome);
}

void run_gcov(const std::string& invocation, std::span<const std::string> words) {
  const gcov_line line(words);
  if (line.has("warnings-as-errors")) treat_warnings_as_errors();
  if (!line.has("help") && !line.has("help-hidden") && !line.has("version"))
    return write_gcov_outputs(line, gcov_options_of(line, invocation));
  printer out;
  if (line.has("version")) {
    // Callers take the first number for gcov's, and choose their flags by it and by the next line.
    out << "gcov (profcore) 16.1.0\nJSON format version: 2\nprofcore " << profcore::version << "\n";
  } else {
    out << help_text(gcov_verb(), invocation, line.has("help-hidden"));
  }
  out.commit();
}

}  // namespace

verb gcov_verb() {
  return {.name = "gcov",
          .operands = "SOURCE|OBJECT|NOTES|DATA...",
          .summary = "Write what gcov writes, for notes of any release of GCC or clang.",
          .example = "profcore cov gcov -b -o build src/parser.c",
          .flags = {gcov_flags},
          .run = nullptr,
          .run_on_words = run_gcov};
}

bool is_gcov_name(std::string_view name) {
  if (name.ends_with(".exe")) name.remove_suffix(4);
  const std::size_t dash = name.find_last_not_of("0123456789.");
  if (dash != std::string_view::npos && name[dash] == '-') name = name.substr(0, dash);
  return name == "gcov" || name.ends_with("-gcov");
}

}  // namespace cli
