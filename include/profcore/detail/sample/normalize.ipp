#pragma once

#include <utility>
#include <vector>

#include "profcore/detail/sample/transform/normalizer.hpp"
#include "profcore/sample/normalize.hpp"

namespace profcore::inline v1::sample {

PROFCORE_DEFINITION std::vector<conflict> normalize(profile& samples, const warning_handler& on_warning) {
  detail::normalizer<> lists;
  lists.order(samples);
  return std::move(lists).finish(on_warning);
}

}  // namespace profcore::inline v1::sample
