#pragma once

// `cov run` puts links to the command between a tool and the programs that it starts. Each sets something up, and
// then becomes that program.

#include <string>
#include <string_view>
#include <vector>

#include "profcore/coverage.hpp"

namespace cli {

/// cargo's wrapper of rustc for the crates of the workspace.
inline constexpr std::string_view compiler_launcher = "profcore-rustc";
/// `profcore-test [--name=NAME] COMMAND...` gives one test its own place for profiles.
inline constexpr std::string_view test_launcher = "profcore-test";
/// The variables that hold the run's directory, the path of `test_launcher`, and the user's own wrapper of rustc.
inline constexpr const char *run_variable = "PROFCORE_RUN", *launcher_variable = "PROFCORE_TEST",
                            *wrapper_variable = "PROFCORE_RUSTC_WRAPPER";

/// Returns if `name` is not that of a launcher.
void act_as_launcher(std::string_view name, std::vector<std::string> words);

/// Makes the launcher `name` in `directory`, and gives its path.
std::string make_launcher(const std::string& directory, std::string_view name);

/// Whether the user asks LLVM's runtime for its continuous mode, in which a crash loses no counts.
bool is_continuous();

/// Puts that of a run or a test into our own environment, and keeps that mode.
void set_variables(const std::vector<profcore::coverage::environment_variable>& environment);

}  // namespace cli
