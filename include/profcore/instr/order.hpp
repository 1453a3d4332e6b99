#pragma once

// An order of functions for the linker that makes a program start with few page faults.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {
namespace detail {
PROFCORE_API std::vector<std::uint64_t> order_on(std::span<const temporal_trace> traces, executor_ref threads);
}  // namespace detail

/// A profile does not know how large functions are, so a page is taken to hold this many.
inline constexpr std::size_t functions_a_page = 32;

/// Every function of `traces` once, by `name_hash`. Those that the same runs first call at about the same time are
/// neighbours. A trace counts by its weight.
template <executor Executor = inline_executor>
std::vector<std::uint64_t> order_functions(std::span<const temporal_trace> traces, Executor&& threads = {}) {
  return detail::order_on(traces, threads);
}

/// LLVM's measure of an order, the area under the page fault curve: for each call in each trace, the number of
/// pages touched until then. Smaller is better. Functions that `order` lacks are passed over.
PROFCORE_API std::uint64_t page_fault_area(std::span<const std::uint64_t> order,
                                           std::span<const temporal_trace> traces);

/// The lines for a linker's `--symbol-ordering-file` or `-order_file`. A static function's source file is a comment
/// before it. It is `errc::data_loss` if a function has no name in `names`, or one with a line break.
PROFCORE_API result<std::string> to_order_file(std::span<const std::uint64_t> order, const name_table& names);

}  // namespace profcore::inline v1::instr
