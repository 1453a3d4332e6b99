#pragma once

// From paths, directories and lists to the inputs of a merge.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/io/file_format.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1 {

/// A file as one input, or the files under a directory, as `list_inputs` finds them for this one operand. What
/// that refuses is a warning here, and gives no input.
PROFCORE_API std::vector<merge_input> expand_input(const std::string& path, std::uint64_t weight = 1,
                                                   const warning_handler& on_warning = {});

/// The operand that `WEIGHT,PATH` stands for. It is `errc::invalid_argument` unless the weight is a whole number
/// above 0.
PROFCORE_API result<merge_input> parse_weighted_operand(const std::string& entry);

/// The operands that the file `list` names, as `PATH` or `WEIGHT,PATH`, each ended by a newline or by a NUL. An
/// entry that names a file as it stands is that file. Otherwise blanks around it are dropped, and `#` begins a
/// comment. Errors are those of `read_text` and `parse_weighted_operand`.
PROFCORE_API result<std::vector<merge_input>> read_operand_list(const std::string& list, const limits& bounds = {});

/// `parse_weighted_operand`, and then `list_inputs`.
PROFCORE_API result<std::vector<merge_input>> expand_weighted_input(const std::string& entry,
                                                                    const warning_handler& on_warning = {});

/// `read_operand_list`, and then `list_inputs`.
PROFCORE_API result<std::vector<merge_input>> read_input_list(const std::string& list,
                                                              const read_options& options = {});

/// The lines of a side file, without their endings. Errors are those of `file_stream` and `read_text`.
PROFCORE_API result<std::vector<std::string>> read_lines(const std::string& path, const limits& bounds = {});

/// Gives a function's new name.
using renamer = std::function<std::string(std::string_view name)>;

/// Reads a remapping file, whose lines are `OLD NEW`. Any other line but a blank one or a comment is
/// `errc::malformed`.
PROFCORE_API result<renamer> read_remapping(const std::string& path, const limits& bounds = {});

/// What `choose_family` found.
struct family_choice {
  /// `none` if no input looks like a profile that can be merged.
  profile_family family = profile_family::none;
  /// Pipes that were looked into, which the inputs now point to. Keep them until the merge has ended.
  std::vector<std::unique_ptr<file_stream>> pipes = {};
};

/// The family whose `merge` should get `inputs`. A binary profile decides at once. Text is only guessed at, and a
/// stray note can look like a profile, so the first few vote. Inputs that can't be read are left for the merge to
/// report.
PROFCORE_API family_choice choose_family(std::span<merge_input> inputs);

}  // namespace profcore::inline v1
