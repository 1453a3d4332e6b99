// The verb `describe`, and all else that runs llvm-bolt.
#include <fcntl.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#if defined(_WIN32)
#include <io.h>
#include <process.h>
#else
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "bolt_process.hpp"
#include "console.hpp"
#include "input_files.hpp"
#include "profcore/stale.hpp"
#include "verb.hpp"

namespace cli {
namespace {

namespace bolt = profcore::bolt;
namespace fs = std::filesystem;

constexpr flag description_flags[] = {
    {flag::text, "output|o", "FILE", "where to write; - is standard output"},

    {flag::toggle, "profile-write-pseudo-probes", "", "include pseudo-probes"},
    {flag::toggle, "profile-use-dfs", "", "number the blocks depth first"},
};

class scratch_directory {
 public:
  scratch_directory() {
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    while (!error) {
      path_ = parent / ("profcore-" + std::to_string(std::random_device{}()));
      if (!fs::create_directory(path_, error)) continue;
      fs::permissions(path_, fs::perms::owner_all, error);
      return;
    }
    fail({profcore::errc::io, "cannot create a temporary directory: " + error.message()});
  }
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  ~scratch_directory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const char* name) const {
    const std::u8string text = (path_ / name).u8string();
    return {text.begin(), text.end()};
  }

 private:
  fs::path path_;
};

struct ending {
  int start_error = 0;  ///< An `errno`, if it never ran.
  int status = 0, signal = 0;
};

#if defined(_WIN32)

constexpr const char* null_device = "NUL";

/// The C runtime joins the words with spaces, and the program splits them again.
std::wstring quote_word(const std::wstring& word) {
  std::wstring text = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t c : word) {
    if (c == L'"') text.append(backslashes + 1, L'\\');
    backslashes = c == L'\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, L'\\') + L'"';
}

ending run_program(const std::vector<std::string>& words, const std::string& log) {
  const auto wide = [](const std::string& text) {
    return fs::path(std::u8string(text.begin(), text.end())).wstring();
  };
  std::vector<std::wstring> quoted;
  for (const std::string& word : words) quoted.push_back(quote_word(wide(word)));
  std::vector<const wchar_t*> pointers;
  for (const std::wstring& word : quoted) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  const int file = _wopen(wide(log).c_str(), _O_WRONLY | _O_CREAT | _O_TRUNC, _S_IREAD | _S_IWRITE);
  if (file < 0) return {errno};
  const int saved[] = {_dup(1), _dup(2)};
  _dup2(file, 1);
  _dup2(file, 2);
  errno = 0;
  const auto status = static_cast<int>(_wspawnvp(_P_WAIT, wide(words[0]).c_str(), pointers.data()));
  const int error = status == -1 ? errno : 0;
  _dup2(saved[0], 1);
  _dup2(saved[1], 2);
  for (const int each : {file, saved[0], saved[1]}) _close(each);
  return {error, status};
}

#else

constexpr const char* null_device = "/dev/null";

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): not every system declares it.

/// No shell is involved. Both of the program's outputs go to the file `log`.
ending run_program(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {error};
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return {errno};
  }
  return WIFEXITED(status) ? ending{0, WEXITSTATUS(status)} : ending{0, 0, WTERMSIG(status)};
}

#endif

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
  const std::string &binary = args.operands()[0], output = args.text("output", "-");
  if (is_same_file(binary, output)) fail("the output would replace the binary");
  check(bolt::save(describe_binary(binary, args), output));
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
