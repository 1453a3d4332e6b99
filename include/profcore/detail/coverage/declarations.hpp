#pragma once

// The class that `results` holds by pointer.

#include "profcore/detail/base/owned.hpp"

namespace profcore::inline v1::coverage::detail {

using namespace profcore::detail;

template <class = void>
struct model;
struct results_access;

}  // namespace profcore::inline v1::coverage::detail
