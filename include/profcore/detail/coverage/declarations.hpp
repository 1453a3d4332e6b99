#pragma once

// The classes that `results` and `file` hold by pointer.

#include "profcore/detail/base/owned.hpp"

namespace profcore::inline v1::coverage::detail {

using namespace profcore::detail;

template <class = void>
struct project;
struct compiled_code;
struct results_access;

}  // namespace profcore::inline v1::coverage::detail
