#pragma once

// A fresh place for what the programs of one run of tests write. It needs POSIX.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/coverage/account.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/io/erased.hpp"

namespace profcore::inline v1::coverage {

/// What an instrumented program must find in its environment.
struct environment_variable {
  std::string name = {};
  std::optional<std::string> value = {};  ///< Without one, it must not be set.
};

/// A directory that LLVM's runtime and GCC's write to. Start the tests with `environment()`, call `collect` now
/// and then, and call `finish` when they have ended. The directory is then an operand of `find_inputs`.
class test_run {
 public:
  /// `directory` must be new, empty, or hold an earlier run, whose profiles are deleted. Any other is
  /// `errc::invalid_argument`, as is a path with a `%`. On Windows it is `errc::unsupported`.
  PROFCORE_API static result<test_run> create(const std::string& directory);

  /// For the command that starts the tests.
  PROFCORE_API std::vector<environment_variable> environment() const;

  /// Adds the profiles that have been written since the call before the last to one sum for each program, and
  /// deletes them. Without it the disk holds a profile for each process. It leaves alone those of named tests.
  PROFCORE_API result<void> collect();

  /// Waits up to two seconds for instrumented processes that outlive the tests, and stores the sums. It then
  /// deletes a directory for each process. That waits for the disk, so it gains from more threads than processors.
  template <executor Executor = inline_executor>
  result<void> finish(Executor&& threads = {}) {
    return finish_on(threads);
  }

 private:
  struct state;

  test_run() = default;
  PROFCORE_API result<void> finish_on(profcore::detail::executor_ref threads);

  profcore::detail::owned<state> state_;
};

/// The environment for the processes of one test of the run in `directory`, which keeps their counts apart. Any
/// process may call it. An empty name is for a process that is no test, such as one that lists them.
PROFCORE_API result<std::vector<environment_variable>> environment_of_test(const std::string& directory,
                                                                           std::string_view name);

/// Whether `directory` holds a `test_run`.
PROFCORE_API bool is_test_run(const std::string& directory);

/// The tests that wrote `profiles`, each once, for the answer of `profiles_reaching` and its account. A profile of
/// a run that has no test gives the program that wrote it, or its notes. Any other gives its own path, and those
/// come first.
PROFCORE_API result<std::vector<std::string>> tests_of(std::span<const std::string> profiles,
                                                       const account& inputs);

}  // namespace profcore::inline v1::coverage
