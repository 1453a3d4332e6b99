// A binary's description, for carrying BOLT profiles over to it.
#pragma once

#include <concepts>
#include <span>
#include <string>

#include "profcore/bolt/profile.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/function_ref.hpp"

namespace profcore::inline v1::stale {

/// Runs `llvm-bolt BINARY -data IN -w OUT -o /dev/null FLAG...` with a profile as IN, and reads OUT back.
/// A runner may also have `printed()`, which gives the standard output of its last run as a `std::string`.
template <class R>
concept bolt_runner = requires(R& run, const bolt::profile& input, std::span<const char* const> flags) {
  { run(input, flags) } -> std::same_as<result<bolt::profile>>;
};

namespace detail {

using namespace profcore::detail;

struct bolt_runner_ref {
  function_ref<result<bolt::profile>(const bolt::profile&, std::span<const char* const>)> run;
  function_ref<std::string()> printed;
  bool has_printed;
};

PROFCORE_API result<bolt::profile> describe_with(const std::string& binary_path, const bolt_runner_ref& runner);

}  // namespace detail

/// Every function, block, edge and call of an ELF binary as llvm-bolt sees them, with all counts 0. The library
/// starts no process, so `run` does, three times or more. Use the llvm-bolt that will read the re-targeted profile.
/// Only with `printed()` does the description mark the functions that llvm-bolt cannot rewrite.
/// It fails as `run` does, and a binary without symbols is `errc::unsupported`.
template <bolt_runner Runner>
result<bolt::profile> describe(const std::string& binary_path, Runner&& run) {
  constexpr bool has_printed = requires { std::string(run.printed()); };
  const auto printed = [&] {
    if constexpr (has_printed) {
      return std::string(run.printed());
    } else {
      return std::string();
    }
  };
  const auto call = [&](const bolt::profile& input, std::span<const char* const> flags) {
    return run(input, flags);
  };
  return detail::describe_with(binary_path, {call, printed, has_printed});
}

}  // namespace profcore::inline v1::stale
