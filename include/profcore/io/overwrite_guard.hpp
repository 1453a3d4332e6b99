#pragma once

// Keeping a job's outputs off the files that it reads.

#include <span>
#include <string>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/owned.hpp"

namespace profcore::inline v1 {

/// Knows a job's outputs by file identity, so that no link or other spelling hides a clash with an input. `-` is
/// the file, if any, that standard input or output is redirected to. A refusal is `errc::invalid_argument`.
class overwrite_guard {
 public:
  /// Refuses two outputs that are one file, and an output that is an ELF file now: jobs find debug files and
  /// libraries by themselves, and none writes one.
  PROFCORE_API static result<overwrite_guard> create(std::span<const std::string> outputs);

  /// Refuses a file that one of the outputs would replace. It may be called from any thread.
  PROFCORE_API result<void> check_input(const std::string& path) const;

 private:
  struct state;

  overwrite_guard() = default;

  detail::owned<state> state_;
};

}  // namespace profcore::inline v1
