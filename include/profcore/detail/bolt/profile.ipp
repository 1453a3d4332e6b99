#pragma once

#include <cstdint>

#include "profcore/detail/bolt/model.hpp"

namespace profcore::inline v1::bolt {

PROFCORE_DEFINITION std::uint64_t weight_of(const function& counted) noexcept {
  return detail::whole_weight_of(counted).saturated();
}

}  // namespace profcore::inline v1::bolt
