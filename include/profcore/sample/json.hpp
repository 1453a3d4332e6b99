// Sample profiles and their reports as JSON.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "profcore/sample/binary_format.hpp"
#include "profcore/sample/overlap.hpp"
#include "profcore/sample/summary.hpp"

namespace profcore::inline v1::sample {

/// The parts of a profile that `to_json` shows. What is null is left out.
struct listing {
  std::vector<const function*> functions = {};
  const std::vector<std::string>* symbols = nullptr;
  const sample::summary* summary = nullptr;
  profile_kind kind = {};  ///< Shown with the summary.
  const hot_list* hot = nullptr;
};

/// What `profcore show --json` prints: LLVM's array of functions, or if there is more, an object that holds it.
PROFCORE_API std::string to_json(const listing& shown);

/// What `profcore show --show-sec-info-only --json` prints.
PROFCORE_API std::string to_json(std::span<const section> sections);

/// What `profcore overlap --json` prints.
PROFCORE_API std::string to_json(const overlap_report& report);

}  // namespace profcore::inline v1::sample
