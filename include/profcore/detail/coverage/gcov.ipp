#pragma once

#include "profcore/coverage/gcov.hpp"
#include "profcore/detail/coverage/gcov_output/job.hpp"

namespace profcore::inline v1::coverage {

PROFCORE_DEFINITION result<void> run_gcov(std::span<const std::string> inputs, const gcov_options& options,
                                          const gcov_receiver& receive) {
  return detail::gcov::job<>(options, receive).run(inputs);
}

}  // namespace profcore::inline v1::coverage
