#pragma once

#include "profcore/coverage/gcda_merge.hpp"
#include "profcore/detail/coverage/gcda_merge/tree_merge.hpp"

namespace profcore::inline v1::coverage {

PROFCORE_DEFINITION result<void> detail::merge_gcda_files(std::span<const merge_input> operands,
                                                          const std::string& output,
                                                          const basic_merge_options& options,
                                                          executor_ref threads) {
  const result<gcda::destination> to = gcda::claim_output(operands, output);
  const result<gcda::pairing> paired = to ? gcda::pair_files(operands, *to, options.on_warning) : to.error();
  if (paired) return gcda::tree_merge<>(*paired, options).run(threads);
  if (options.report != nullptr) *options.report = {.error = paired.error()};
  return paired.error();
}

}  // namespace profcore::inline v1::coverage
