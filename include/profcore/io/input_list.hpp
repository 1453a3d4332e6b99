#pragma once

// The one rule for what a job counts, and how often.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1 {

/// What `list_inputs` found.
struct input_list {
  /// In the order of the operands, with a directory's files in order of name. Whatever can't be read, such as a
  /// link that leads nowhere or a closed subdirectory, is listed too, so that a merge accounts for it.
  std::vector<merge_input> inputs = {};
  /// For each of `inputs`, whether an operand names it. Otherwise it was found under a directory.
  std::vector<bool> is_named = {};
  /// The files that are not inputs, each with its `reason`, for the account.
  std::vector<input_report> passed_over = {};
};

/// Turns files and directories into inputs. A file or directory counts as often as the operands name it. A file
/// that they don't name counts once, however many directories and links lead to it. The files of a rolling merge
/// are never inputs, and neither is one of the job's own `outputs` that lies under a directory. `on_warning` is
/// told of an empty directory, of one that links lead to twice, and of files that a rolling merge has claimed.
///
/// Errors: `invalid_argument` if directories of different weights lead to one file, and `data_loss` if an input is
/// a total that lacks the files which an unfinished rolling merge has claimed.
PROFCORE_API result<input_list> list_inputs(std::span<const merge_input> operands,
                                            std::span<const std::string> outputs = {},
                                            const warning_handler& on_warning = {});

}  // namespace profcore::inline v1
