// The verb `describe`, and all else that runs llvm-bolt.
#include <cerrno>
#include <cstring>

#include "bolt_process.hpp"
#include "console.hpp"
#include "input_files.hpp"
#include "profcore/stale.hpp"
#include "programs.hpp"
#include "verb.hpp"

namespace cli {
namespace {

namespace bolt = profcore::bolt;

constexpr flag description_flags[] = {
    {flag::output, "output|o", "FILE", "where to write; - is standard output"},

    {flag::toggle, "profile-write-pseudo-probes", "", "include pseudo-probes"},
    {flag::toggle, "profile-use-dfs", "", "number the blocks depth first"},
};

class bolt_process {
 public:
  bolt_process(const std::string& binary, const arguments& args, bool is_dfs_order = false)
      // llvm-bolt would take a leading `-` for a flag, and a leading `@` for a file of flags.
      : binary_(binary.starts_with('-') || binary.starts_with('@') ? "./" + binary : binary),
        args_(&args),
        is_dfs_order_(is_dfs_order) {
    if (args.given("llvm-bolt")) programs_ = {args.text("llvm-bolt")};
  }

  profcore::result<bolt::profile> operator()(const bolt::profile& input, std::span<const char* const> flags) {
    const std::string in = scratch_ / "in", out = scratch_ / "out.yaml";
    // The oldest form serves every release, and these inputs need nothing newer.
    check(bolt::save(input, in, {.for_llvm = input.header.hashes == bolt::hash_function::xxh3 ? 18U : 16U}));
    std::vector<std::string> words = {"", binary_, "-data", in, "-w", out, "-o", null_device};
    words.insert(words.end(), flags.begin(), flags.end());
    if (args_->enabled("profile-write-pseudo-probes")) words.emplace_back("--profile-write-pseudo-probes");
    if (is_dfs_order_ || args_->enabled("profile-use-dfs")) words.emplace_back("--profile-use-dfs");
    run(words);
    show_progress("runs of llvm-bolt", ++runs_, 0);
    return bolt::load(out);
  }

  std::string printed() const {
    return check(profcore::read_text(check(profcore::file_stream::open(scratch_ / "log"))));
  }

 private:
  void run(std::vector<std::string>& words) {
    ending end;
    for (std::size_t i = 0; i == 0 || (end.start_error == ENOENT && i < programs_.size()); ++i) {
      words[0] = programs_[i];
      end = run_program(words, scratch_ / "log");
    }
    if (end.start_error != 0) {
      fail({profcore::errc::io,
            "cannot run " + programs_[0] + ": " + std::strerror(end.start_error) +
                "; this needs llvm-bolt, so install it (Debian's bolt-22) or name it with --llvm-bolt=PROGRAM"});
    }
    if (end.status == 0 && end.signal == 0) return;
    const std::string how = end.signal != 0 ? " was ended by signal " + std::to_string(end.signal)
                                            : " failed with status " + std::to_string(end.status);
    fail({profcore::errc::io, words[0] + how + complaints(), {}, binary_});
  }

  /// Its errors, or else the last of what it printed.
  std::string complaints() const {
    constexpr std::size_t most = 5;
    std::vector<std::string> lines = read_lines(scratch_ / "log"), errors = lines;
    std::erase_if(errors, [](const std::string& line) { return line.find("ERROR") == std::string::npos; });
    if (!errors.empty()) lines = errors;
    std::string text;
    for (std::size_t i = lines.size() > most ? lines.size() - most : 0; i < lines.size(); ++i)
      text += "\n  " + lines[i];
    return text;
  }

  std::string binary_;
  const arguments* args_;
  bool is_dfs_order_;
  std::vector<std::string> programs_ = {"llvm-bolt", "llvm-bolt-22"};
  scratch_directory scratch_;
  std::uint64_t runs_ = 0;
};

void run_describe(const arguments& args) {
  if (args.operands().size() != 1) fail("describe takes one binary; see 'profcore describe --help'");
  check(bolt::save(describe_binary(args.operands()[0], args), args.text("output", "-"), {.on_warning = warn}));
}

}  // namespace

bolt::profile describe_binary(const std::string& binary, const arguments& args, const bolt::header& like) {
  return check(profcore::stale::describe(binary, bolt_process(binary, args, like.dfs_order)));
}

bolt::profile convert_profile(const bolt::profile& counted, const std::string& binary, const arguments& args,
                              const profcore::warning_handler& on_warning) {
  if (counted.format == profcore::file_format::bolt_yaml)
    return check(profcore::stale::to_fdata(counted, describe_binary(binary, args), binary, on_warning));
  profcore::result<bolt::profile> yaml = profcore::stale::to_yaml(counted, bolt_process(binary, args), on_warning);
  if (!yaml) fail(yaml.error().in_file(binary));
  return *std::move(yaml);
}

verb describe_verb() {
  return {"describe",
          "BINARY -o NEW",
          "Writes a binary's description for 'stale' and 'retarget', by running llvm-bolt.",
          "profcore describe build/server -o new-build.yaml",
          {description_flags, llvm_bolt_flags},
          run_describe};
}

}  // namespace cli
