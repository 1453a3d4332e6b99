#pragma once

// Whose output to write, and how that program spells its numbers.

#include <cmath>
#include <cstdint>
#include <string>

#include "profcore/core/printable.hpp"
#include "profcore/coverage/gcov.hpp"
#include "profcore/detail/coverage/source/gcov/line_counter.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

struct dialect {
  enum class file_kind : std::uint8_t { text, intermediate, json };

  const gcov_options* options = nullptr;
  unsigned major = 0, minor = 0;  ///< Of the notes.
  bool is_llvm = false;
  bool marks_unexecuted = false;

  static dialect of(const notes& unit, const gcov_options& options) noexcept {
    return {&options, unit.head.major, unit.head.minor, unit.is_clang || options.as_llvm, unit.marks_unexecuted};
  }

  bool is_gcc_from(unsigned release) const noexcept { return !is_llvm && major >= release; }
  bool is_gcc_before(unsigned release) const noexcept { return !is_llvm && major < release; }
  /// LLVM 11 rewrote the program, and changed the version of its notes.
  bool is_early_llvm() const noexcept { return is_llvm && major == 4 && minor < 7; }
  bool is_llvm_before(unsigned release) const noexcept {
    return is_early_llvm() ||
           (is_llvm && major < 11 && options->llvm_release != 0 && options->llvm_release < release);
  }

  line_rule rule() const noexcept {
    return is_llvm ? line_rule::every_line : major < 8 ? line_rule::last_so_far : line_rule::highest_of_run;
  }

  file_kind kind() const noexcept {
    if (options->format == gcov_format::text || takes_j_for_numbers()) return file_kind::text;
    return options->format == gcov_format::intermediate && !is_gcc_from(9) ? file_kind::intermediate
                                                                           : file_kind::json;
  }

  bool has_file_for_each_source() const noexcept {
    return kind() == file_kind::text || (kind() == file_kind::intermediate && is_gcc_before(8));
  }

  std::string release() const { return concat({major, ".", minor, ".0"}); }

  std::string demangled(const std::string& symbol) const {
    const std::string readable = options->demangle ? options->demangle(symbol) : std::string();
    return readable.empty() ? symbol : readable;
  }
  std::string name_of(const std::string& symbol) const {
    return printable(options->demangled_names ? demangled(symbol) : symbol);
  }

  std::string count(std::uint64_t number) const {
    if (number < 1000 || !(options->short_numbers || takes_j_for_numbers())) return concat({number});
    std::uint64_t unit = 1000;
    std::string_view letters = "kMGTPE";
    for (; letters.size() > 1 && number >= 1000 * unit - unit / 2; unit *= 1000) letters.remove_prefix(1);
    if (major == 8) return concat({(number + unit / 2) / unit, letters.substr(0, 1)});
    return concat({fixed(static_cast<float>(number) / static_cast<float>(unit), 1), letters.substr(0, 1)});
  }

  /// For a summary. LLVM divides by zero for a function without lines.
  std::string fine_percent(std::uint64_t part, std::uint64_t whole) const {
    if (whole == 0) return part == 0 ? "-nan%" : "inf%";
    if (is_llvm) return fixed(static_cast<double>(part) * 100 / static_cast<double>(whole), 2) + "%";
    return gcc_percent(part, whole, 2);
  }

  std::string function_percent(std::uint64_t part, std::uint64_t whole) const {
    if (!is_llvm) return gcc_percent(part, whole, 0);
    const std::uint64_t percent = whole == 0 ? 0 : part * 100 / whole;
    return concat({percent == 0 && part != 0 && whole != 0 && !is_early_llvm() ? 1 : percent, "%"});
  }

  /// How often an arc of a block that ran was taken.
  std::string share(std::uint64_t part, std::uint64_t whole) const {
    if (options->branch_counts) return count(part);
    if (!is_llvm) return gcc_percent(part, whole, 0);
    return concat({off_the_ends((part * 100 + whole / 2) / whole, 100, part, whole), "%"});
  }

 private:
  bool takes_j_for_numbers() const noexcept {
    return options->format == gcov_format::json_or_short_numbers && is_gcc_from(8) && major < 11;
  }

  static std::string fixed(double number, int places) {
    return format_real(number, std::chars_format::fixed, places);
  }

  /// Only none is 0, and only all is `full`.
  static std::uint64_t off_the_ends(std::uint64_t rounded, std::uint64_t full, std::uint64_t part,
                                    std::uint64_t whole) noexcept {
    return rounded == 0 && part != 0 ? 1 : rounded >= full && part != whole ? full - 1 : rounded;
  }

  /// In single precision, which decides the last digit.
  std::string gcc_percent(std::uint64_t part, std::uint64_t whole, int places) const {
    const auto top = static_cast<float>(part), bottom = static_cast<float>(whole);
    if (major >= 9) {
      const float percent = whole == 0 ? 0 : 100 * top / bottom;
      return fixed(places == 0 && percent > 0 && percent < 0.5F ? 1 : percent, places) + "%";
    }
    if (whole != 0 && part > whole) return "NAN %";
    const unsigned full = places == 0 ? 100 : 10000;
    const float scaled = whole == 0 ? 0 : top / bottom * static_cast<float>(full);
    const std::uint64_t steps =
        off_the_ends(static_cast<std::uint64_t>(std::floor(scaled + 0.5F)), full, part, whole);
    return fixed(static_cast<double>(steps) * 100 / full, places) + "%";
  }
};

}  // namespace profcore::inline v1::coverage::detail::gcov
