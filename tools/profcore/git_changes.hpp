#pragma once

#include <string>

#include "profcore/coverage.hpp"

namespace cli {

/// What the working tree has changed since it left `reference`, by running git in the current directory. It fails
/// if git does.
profcore::coverage::patch changes_since(const std::string& reference);

}  // namespace cli
