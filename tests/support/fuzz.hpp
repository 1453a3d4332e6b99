#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"

// A fuzz target is used twice: by libFuzzer through tools/scripts/fuzz, and by the unit tests, which replay its
// seeds whole, cut and altered, and every input kept under tests/fuzz/inputs/NAME.
namespace support {

struct fuzz_target {
  const char* name;
  const char* seed_directory;  ///< Under tests/fixtures.
  const char* seed_suffix;
  void (*run)(std::string_view input);
};

inline std::vector<fuzz_target>& fuzz_targets() {
  static std::vector<fuzz_target> all;
  return all;
}

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "fuzz target: not true: %s\n", what);
  std::abort();
}

template <class T>
void require_ok(const profcore::result<T>& outcome) {
  if (!outcome) require(false, outcome.error().text().c_str());
}

/// A fault in the content must say where it is.
inline void require_place(const profcore::diagnostic& error) {
  const bool in_content = error.code() == profcore::errc::truncated || error.code() == profcore::errc::malformed;
  if (in_content && error.where() == profcore::location{}) require(false, ("no place in: " + error.text()).c_str());
}

}  // namespace support

#define FUZZ_TARGET(name, seed_directory, seed_suffix)                                              \
  static void fuzz_##name(std::string_view input);                                                  \
  static const bool fuzz_##name##_is_listed =                                                       \
      (support::fuzz_targets().push_back({#name, seed_directory, seed_suffix, fuzz_##name}), true); \
  static void fuzz_##name(std::string_view input)
