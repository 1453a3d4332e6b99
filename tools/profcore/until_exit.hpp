#pragma once

#include <utility>

namespace cli {

/// Leaves `value` to the end of the process, which frees a large profile far sooner than its destructor would.
/// Call it once for each type.
template <class T>
T& until_exit(T value) {
  static T* volatile kept = nullptr;  // A leak checker finds it here.
  kept = new T(std::move(value));
  return *kept;
}

}  // namespace cli
