#pragma once

#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/rolling_batch.hpp"

namespace profcore::inline v1 {

struct rolling_merge::state : detail::rolling_memory {};

PROFCORE_DEFINITION rolling_merge::rolling_merge(std::string total, merge_step step, basic_merge_options options)
    : state_(detail::make_owned<state>(state{{std::move(total), std::move(step), std::move(options)}})) {}

#if defined(_WIN32)

PROFCORE_DEFINITION result<merge_report> rolling_merge::consume(std::span<const merge_input> sources) {
  return add(sources).error();
}

PROFCORE_DEFINITION result<void> rolling_merge::add(std::span<const merge_input>) {
  return detail::fail(errc::unsupported, {"a rolling merge needs a POSIX system"});
}

#else

PROFCORE_DEFINITION result<merge_report> rolling_merge::consume(std::span<const merge_input> sources) {
  result<detail::rolling_store<>> store = detail::rolling_store<>::open(state_->total);
  if (!store) return std::move(store).error();
  return detail::rolling_batch<>(*state_, *store).run(sources);
}

PROFCORE_DEFINITION result<void> rolling_merge::add(std::span<const merge_input> inputs) {
  result<detail::rolling_store<>> store = detail::rolling_store<>::open(state_->total);
  if (!store) return std::move(store).error();
  const bool has_total = detail::os::status(store->total()).exists;
  std::vector<merge_input> all(has_total ? 1 : 0, {store->total()});
  all.insert(all.end(), inputs.begin(), inputs.end());
  merge_report own;
  basic_merge_options options = state_->options;
  if (options.report == nullptr) options.report = &own;
  const auto replace_total = [&]() -> result<void> {
    PROFCORE_DETAIL_TRY(store->make_folder());
    PROFCORE_DETAIL_TRY(state_->step(all, options, store->next()));
    // No failure mode may leave the total out.
    const std::vector<input_report>& read = options.report->inputs;
    if (has_total && !read.empty() && read[0].error) return *read[0].error;
    PROFCORE_DETAIL_TRY(store->prepare_next(options.on_warning));
    return store->publish_next();
  };
  const result<void> outcome = replace_total(), settled = store->settle();
  return outcome ? settled : outcome;
}

#endif

}  // namespace profcore::inline v1
