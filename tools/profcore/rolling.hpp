#pragma once

#include <span>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "profcore/common.hpp"

// `merge --into`, `--consume` and `--watch`.
namespace cli {

/// Fails if those flags don't fit each other, or the rest.
void check_rolling_flags(const arguments& args);

/// Makes one pass, or passes for as long as `command` runs or `--watch` lasts. Returns the command's exit status,
/// or 0.
int consume_inputs(const arguments& args, std::span<const profcore::merge_input> sources,
                   const std::vector<std::string>& command, const profcore::merge_step& step,
                   profcore::merge_report& report);

}  // namespace cli
