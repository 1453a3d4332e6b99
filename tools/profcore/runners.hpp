#pragma once

// What `cov run` knows of cargo and CTest. Each function changes this process's environment.

#include <string>
#include <vector>

#include "programs.hpp"

namespace cli {

/// Whether the command is cargo, perhaps behind a program such as `env` or `timeout`.
bool runs_cargo(const std::vector<std::string>& command);

/// Has cargo instrument the workspace in a target directory of our own, and gives that.
std::string set_up_cargo(const std::vector<std::string>& command);

/// Has the runner start each test through the launcher, which is made in `scratch`. It may change the command.
void name_tests(std::vector<std::string>& command, const std::vector<std::string>& operands, bool is_cargo,
                const scratch_directory& scratch);

}  // namespace cli
