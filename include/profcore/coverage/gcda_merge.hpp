#pragma once

// Merging the `.gcda` files of GCC and of `clang --coverage`.

#include <span>
#include <string>

#include "profcore/detail/coverage/declarations.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/io/executor.hpp"
#include "profcore/io/merge.hpp"

namespace profcore::inline v1::coverage {

namespace detail {
PROFCORE_API result<void> merge_gcda_files(std::span<const merge_input> operands, const std::string& output,
                                           const basic_merge_options& options, executor_ref threads);
}

/// Sums trees of `.gcda` files into the directory `output`, which is made if need be. Files pair by their path
/// under their operand, and a file that an operand names stands at the top of the tree. Other files in the trees
/// are passed over. If all operands are files, and `output` neither is a directory nor ends with a slash, they are
/// runs of one unit and `output` is a file.
///
/// Of files whose checksums, counters or versions disagree, those of the heavier build are kept, and the others are
/// a `conflict`. Files that differ only in their stamps are summed, with a warning. An operand that is `output`
/// itself is a total, and merges into it take turns. Its `is_total` says that this is no accident, and that it need
/// not exist yet. `merge_input::opened` is not used.
///
/// Nothing is written unless the inputs pass `options.fail_on`. It is `errc::invalid_argument` if the result would
/// replace any other input, or if `output` holds a `.gcda` file that is neither an input nor part of it;
/// `errc::incompatible` for several units and one output file; and `errc::empty` if there is no data.
template <executor Executor = inline_executor>
result<void> merge_gcda(std::span<const merge_input> operands, const std::string& output,
                        const basic_merge_options& options = {}, Executor&& threads = {}) {
  return detail::merge_gcda_files(operands, output, options, threads);
}

}  // namespace profcore::inline v1::coverage
