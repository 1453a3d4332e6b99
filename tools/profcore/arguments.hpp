#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cli {

struct flag {
  enum type_t : std::uint8_t {
    toggle,  ///< Bare, or `=true`, `=false`, `=1`, `=0`.
    text,
    input,   ///< A file that the job reads. A second one never replaces the first.
    output,  ///< A file that it writes.
    number,
    real,
    choice,   ///< One of the `|`-separated words of `value`.
    refused,  ///< LLVM has it and we don't: `help` says why, or what to use.
  };

  type_t type;
  std::string_view names;  ///< `output|o`. Code asks for a flag by its first name.
  std::string_view value = {};
  std::string_view help = {};  ///< Without it, the flag is left out of `--help`.
  bool is_rare = false;        ///< It is described by `--help-hidden` alone, so that `--help` fits a screen.
};

using flag_list = std::span<const flag>;

/// Every verb takes these.
inline constexpr flag common_flags[] = {
    {flag::toggle, "progress", "", "print lines of progress, for a log", true},
    {flag::toggle, "warnings-as-errors", "", "fail at the first warning, and replace no output", true},
};

/// A command line in LLVM's spellings: one dash or two, `=value` or a separate value, in any order.
class arguments {
 public:
  struct setting {
    std::string_view name;
    flag::type_t type;
    std::string value;
    std::size_t operands_before = 0;
  };

  /// Fails on an unknown flag or a value of the wrong type, so that the accessors cannot.
  arguments(std::span<const std::string> words, std::span<const flag_list> known);

  bool given(std::string_view name) const { return last(name) != nullptr; }
  bool enabled(std::string_view name, bool otherwise = false) const;
  std::string text(std::string_view name, std::string_view otherwise = {}) const;
  std::uint64_t number(std::string_view name, std::uint64_t otherwise = 0) const;
  double real(std::string_view name, double otherwise = 0) const;
  /// Every value of a repeated flag. The other accessors give the last, but fail for two different inputs.
  std::vector<std::string> all(std::string_view name) const;
  /// The values of all flags of that type.
  std::vector<std::string> inputs() const;
  std::vector<std::string> outputs() const;
  /// Which of several toggles was turned on last, or nothing.
  std::string_view last_of(std::span<const std::string_view> names) const;
  std::string_view last_of(std::initializer_list<std::string_view> names) const {
    return last_of(std::span(names.begin(), names.size()));
  }
  const std::vector<std::string>& operands() const { return operands_; }
  /// How many of them came before a flag. All did, if it was not given.
  std::size_t operands_before(std::string_view name) const {
    return given(name) ? last(name)->operands_before : operands_.size();
  }
  /// Those that came after `--`.
  std::span<const std::string> trailing_operands() const { return std::span(operands_).last(trailing_operands_); }
  /// Removes and returns the operands that came after `--`.
  std::vector<std::string> take_trailing_operands();

  /// Fails if a flag was given that none of `applicable` lists.
  void allow_only(std::initializer_list<flag_list> applicable, std::string_view subject) const;

  std::span<const setting> settings() const { return settings_; }
  /// They count as if they stood first.
  void add_defaults(std::span<const setting> defaults) {
    settings_.insert(settings_.begin(), defaults.begin(), defaults.end());
  }

 private:
  const setting* last(std::string_view name) const;

  std::vector<setting> settings_;
  std::vector<std::string> operands_;
  std::size_t trailing_operands_ = 0;
};

/// The flag that has this name or alias, or null.
const flag* find_flag(std::string_view name, std::span<const flag_list> known);
/// `alternatives` are separated by `|`.
bool is_one_of(std::string_view word, std::string_view alternatives);
/// The lines of `--help` for these flags.
std::string describe_flags(std::span<const flag_list> known, bool with_hidden);
/// `--output`, and `-o, --output=FILE`.
std::string spelling_of(const flag& known);
std::string usage_of(const flag& known);
/// Each flag that works, once, with those that have no help last.
std::vector<const flag*> working_flags(std::span<const flag_list> known);
/// The candidate that `word` is probably a misspelling of, or nothing.
std::string_view closest(std::string_view word, std::span<const std::string_view> candidates);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Fails, naming `what`, unless all of `text` is a whole number.
std::uint64_t to_number(std::string_view text, std::string_view what);

}  // namespace cli
