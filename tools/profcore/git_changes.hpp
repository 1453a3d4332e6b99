#pragma once

#include <string>

#include "profcore/coverage.hpp"

namespace cli {

/// What the working tree has changed since it left `reference`. git runs in the current directory, or in `project`
/// if that is not empty and does not hold it. It fails if git does.
profcore::coverage::patch changes_since(const std::string& reference, const std::string& project);

}  // namespace cli
