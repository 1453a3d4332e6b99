#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "profcore/common.hpp"

// From the command line of a merge to its inputs.
namespace cli {

/// The files and directories that the operands, `--weighted-input` and `--input-files` name.
std::vector<profcore::merge_input> merge_operands(const arguments& args);

/// Lists the inputs and shows them to the overwrite guard. The sum alone may replace one, if that is named: it
/// becomes a total, whose counts the sum holds.
profcore::input_list list_merge_inputs(std::span<const profcore::merge_input> operands, const arguments& args);

/// The input that the sum will replace, or null.
const profcore::merge_input* find_total(std::span<const profcore::merge_input> inputs);

/// Locks the total among `inputs`, if there is one.
std::optional<profcore::total_lock> take_turn(std::span<const profcore::merge_input> inputs);

/// For a flag that would lose something of the input that the output replaces.
[[noreturn]] void refuse_for_total(const std::string& flag_name, const std::string& total = "the total");

/// Fails if a flag would drop or move counts that `total` holds.
void refuse_flags_that_lose(const arguments& args, const std::string& total);

}  // namespace cli
