#pragma once

// The coverage of a source file, as plain data.

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/config.hpp"
#include "profcore/detail/coverage/declarations.hpp"

namespace profcore::inline v1::coverage {

/// A place in a source file. Both count from 1, and columns count bytes. Column 0 is an unknown one.
struct position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  friend auto operator<=>(const position&, const position&) = default;
};

/// From `begin` up to, but not including, `end`.
struct source_range {
  position begin = {};
  position end = {};

  friend auto operator<=>(const source_range&, const source_range&) = default;
};

/// The lines from `first` to `last`, both included.
struct line_range {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  friend bool operator==(const line_range&, const line_range&) = default;
};

/// How many things there are of one kind, and how many of them ran.
struct figure {
  std::uint64_t total = 0;
  std::uint64_t covered = 0;

  std::uint64_t missed() const noexcept { return total - covered; }
  /// 0 if there is nothing to cover.
  double percent() const noexcept {
    return total == 0 ? 0 : static_cast<double>(covered) / static_cast<double>(total) * 100;
  }
  /// Counts one more thing.
  void count(bool is_covered) noexcept {
    ++total;
    covered += is_covered ? 1 : 0;
  }
  figure& operator+=(const figure& other) noexcept {
    total += other.total;
    covered += other.covered;
    return *this;
  }
  friend bool operator==(const figure&, const figure&) = default;
};

/// The figures of a function, a file or a whole project.
struct summary {
  figure lines = {};
  figure functions = {};       ///< As the source has them: a template counts once.
  figure instantiations = {};  ///< As the compiler made them.
  figure regions = {};
  figure branches = {};  ///< Arms: a condition has two, unless it is constant.
  figure mcdc = {};      ///< Conditions, covered once shown to change their decision's result alone.

  summary& operator+=(const summary& other) noexcept {
    lines += other.lines;
    functions += other.functions;
    instantiations += other.instantiations;
    regions += other.regions;
    branches += other.branches;
    mcdc += other.mcdc;
    return *this;
  }
  friend bool operator==(const summary&, const summary&) = default;
};

/// A line that holds code, and how often it ran.
struct line {
  std::uint32_t number = 0;
  std::uint64_t count = 0;

  friend bool operator==(const line&, const line&) = default;
};

/// The count of the text from `start` to the next segment.
struct segment {
  position start = {};
  std::uint64_t count = 0;
  bool has_count = false;  ///< Not outside functions, or in comments and code that the preprocessor skipped.
  bool is_entry = false;   ///< A region starts here.
  bool is_gap = false;     ///< The space between two statements.

  friend bool operator==(const segment&, const segment&) = default;
};

// Code that comes from a macro belongs to the function that uses the macro. In the records below, `line` is then
// the line of that use, and `range` lies in the macro's definition, in the file `path`.

/// A stretch of code that always runs as a whole.
struct region {
  std::uint32_t line = 0;
  std::string_view path = {};
  source_range range = {};
  std::uint64_t count = 0;
};

/// A place where control can go several ways, and how often it took each. A condition has two arms: true and false.
struct branch {
  std::uint32_t line = 0;
  std::string_view path = {};
  source_range range = {};
  std::uint64_t true_count = 0;
  std::uint64_t false_count = 0;
  bool is_true_folded = false;  ///< The compiler knew that it is never true, so that arm is not counted.
  bool is_false_folded = false;
  bool is_in_decision = false;  ///< It is also a condition of a `decision`.
  /// The counts of the third arm and the later ones, as a `switch` can have.
  std::vector<std::uint64_t> more_arms = {};

  /// How many arms it has, folded ones included.
  std::size_t arms() const noexcept { return 2 + more_arms.size(); }
  /// The count of an arm, where 0 is the true one and 1 the false one.
  std::uint64_t count(std::size_t arm) const noexcept {
    return arm == 0 ? true_count : arm == 1 ? false_count : more_arms[arm - 2];
  }
  bool is_folded(std::size_t arm) const noexcept { return arm == 0 ? is_true_folded : arm == 1 && is_false_folded; }
};

/// One operand of the `&&` and `||` in a decision.
struct condition {
  std::string_view path = {};
  source_range range = {};
  bool is_folded = false;  ///< It is constant, and so not counted.
  /// Two test vectors with different results that differ in this condition only, as indices from 1; else 0.
  std::uint32_t false_vector = 0;
  std::uint32_t true_vector = 0;
  /// GCC keeps no vectors, only whether the condition has had each value where nothing masked it.
  bool has_decided_true = false;
  bool has_decided_false = false;

  bool is_covered() const noexcept { return true_vector != 0 || (has_decided_true && has_decided_false); }
};

/// One way through a decision that was taken.
struct test_vector {
  std::string values = {};  ///< For each condition `T`, `F`, or `-` if it was not evaluated.
  bool result = false;

  friend bool operator==(const test_vector&, const test_vector&) = default;
};

/// A boolean expression that clang's `-fcoverage-mcdc` or GCC's `-fcondition-coverage` measured.
struct decision {
  std::uint32_t line = 0;
  std::string_view path = {};
  source_range range = {};
  std::vector<condition> conditions = {};
  std::vector<test_vector> vectors = {};  ///< Those with a false result come first.
};

/// One function as the compiler made it.
struct instantiation {
  std::string_view name = {};
  std::uint64_t count = 0;
};

/// One function as the source has it.
struct function {
  std::string_view name = {};  ///< The first of its instantiations' names, in order of bytes.
  source_range range = {};
  std::uint64_t count = 0;  ///< The sum over its instantiations.
  std::vector<instantiation> instantiations = {};
};

/// All that is known of one source file. Each list is in order of line, and sums up all instantiations. Names and
/// paths are views into the `results` that it came from. Any list may be empty, if the compiler does not measure
/// it.
struct file {
  std::string_view path = {};
  coverage::summary summary = {};
  std::vector<line> lines = {};
  std::vector<segment> segments = {};
  std::vector<function> functions = {};
  std::vector<region> regions = {};
  std::vector<branch> branches = {};
  std::vector<decision> decisions = {};
  std::vector<line_range> patched = {};  ///< Under a patch, the lines that it adds. All else is limited to those.
  /// What an LLVM mapping adds, for the formats that show each instantiation and each use of a macro. Else null.
  std::shared_ptr<const detail::compiled_code> compiled = {};
};

/// The stretches of lines that never ran. Lines without code, such as comments, don't end one; the end of a
/// patch's added lines does.
PROFCORE_API std::vector<line_range> missed_lines(const file& source);

/// The readable form of the name of a C++ or Rust function, or nothing. It suits `write_options::demangle`.
PROFCORE_API std::string demangle_function(std::string_view name);

}  // namespace profcore::inline v1::coverage
