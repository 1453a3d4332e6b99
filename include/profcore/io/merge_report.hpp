#pragma once

// The account of a merge.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/diagnostic.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1 {

/// What a reader learned of one input.
struct input_info {
  file_format format = file_format::unknown;
  std::uint32_t version = 0;  ///< 0 for a format without versions.
  std::string kind = {};      ///< For people, such as `ir, entry-first`.
  std::uint64_t records = 0;
};

/// What became of an input of a merge.
enum class input_fate : std::uint8_t {
  not_read,  ///< The merge had already failed.
  merged,
  empty,        ///< It held nothing, and counts as lost.
  failed,       ///< It added nothing.
  passed_over,  ///< It is no input, or not yet, for its `reason`. It doesn't count as lost.
};

/// Why a file that the operands lead to was passed over. Later releases may add reasons at the end.
enum class pass_reason : std::uint8_t {
  none,
  same_file,      ///< It counts under another name.
  own_output,     ///< The job writes it.
  rolling_merge,  ///< A rolling merge has claimed it, or keeps it beside its total.
  link,           ///< A symbolic link, which a rolling merge doesn't follow.
  not_fresh,      ///< It is not known to be a program's fresh output, so a rolling merge may not delete it.
  being_written,  ///< A program has it open for writing, or mapped.
  may_be_open,    ///< Nothing proves that it is finished, so it waits for the last pass.
  not_gcda,       ///< It lies in a tree of `.gcda` files, and is none.
};

/// The enumerator's name with hyphens, such as `same-file`.
constexpr std::string_view to_string(pass_reason reason) noexcept {
  constexpr std::string_view names[] = {"none",      "same-file",     "own-output",  "rolling-merge", "link",
                                        "not-fresh", "being-written", "may-be-open", "not-gcda"};
  return names[static_cast<std::uint8_t>(reason)];
}

/// One input's part in a merge.
struct input_report {
  std::string path = {};
  std::uint64_t weight = 1;
  input_info info = {};
  input_fate fate = input_fate::not_read;
  std::optional<diagnostic> error = {};
  std::vector<diagnostic> warnings = {};
  pass_reason reason = pass_reason::none;
};

/// Records that claim to be one function but cannot be summed. The heavier is kept.
struct conflict {
  std::string function = {};
  std::string cause = {};  ///< Such as `3 counters against 2`.
  std::uint64_t kept_total = 0;
  std::uint64_t set_aside_total = 0;

  friend bool operator==(const conflict&, const conflict&) = default;
};

/// The account of a merge: the fate of every input, and every conflict.
struct merge_report {
  std::vector<input_report> inputs = {};
  std::vector<conflict> conflicts = {};
  std::vector<diagnostic> warnings = {};  ///< Those that concern no single input.
  std::optional<diagnostic> error = {};   ///< Why the merge failed, if it did.

  /// How many inputs had that fate.
  std::size_t count(input_fate fate) const noexcept {
    std::size_t found = 0;
    for (const input_report& input : inputs) found += input.fate == fate ? 1 : 0;
    return found;
  }
  /// How many were empty or failed.
  std::size_t lost() const noexcept { return count(input_fate::empty) + count(input_fate::failed); }
};

}  // namespace profcore::inline v1
