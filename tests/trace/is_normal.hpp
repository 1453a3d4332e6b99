#pragma once

#include "profcore/sample.hpp"

namespace support {

inline bool is_normal(const profcore::sample::profile& samples) {
  profcore::sample::profile ordered = samples;
  return profcore::sample::normalize(ordered).empty() && ordered == samples;
}

}  // namespace support
