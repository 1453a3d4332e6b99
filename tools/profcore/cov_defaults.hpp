#pragma once

#include <span>

#include "arguments.hpp"

namespace cli {

/// Adds the project's root, and those flags of its `.profcore` that the verb has and the command line leaves open.
void add_project_defaults(arguments& args, std::span<const flag_list> flags_of_verb);

}  // namespace cli
