#pragma once

#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/rolling/batch.hpp"

namespace profcore::inline v1 {

struct rolling_merge::state : detail::rolling_memory {};

PROFCORE_DEFINITION rolling_merge::rolling_merge(std::string total, merge_step step, basic_merge_options options,
                                                 profile_family consumed)
    : state_(
          detail::make_owned<state>(state{{{std::move(total), std::move(step), std::move(options), consumed}}})) {}

struct total_lock::state {
  detail::descriptor file;
};

PROFCORE_DEFINITION result<total_lock> total_lock::acquire([[maybe_unused]] const std::string& total) {
  total_lock held;
#if !defined(_WIN32)
  result<detail::descriptor> file = detail::lock_file(total);
  if (!file) return std::move(file).error();
  held.state_ = detail::make_owned<state>(state{*std::move(file)});
#endif
  return held;
}

#if defined(_WIN32)

PROFCORE_DEFINITION result<merge_report> rolling_merge::consume(std::span<const merge_input> sources,
                                                                consume_pass) {
  return add(sources).error();
}

PROFCORE_DEFINITION result<void> rolling_merge::add(std::span<const merge_input>) {
  return detail::fail(errc::unsupported, {"a rolling merge needs a POSIX system"});
}

#else

PROFCORE_DEFINITION result<merge_report> rolling_merge::consume(std::span<const merge_input> sources,
                                                                consume_pass pass) {
  using namespace detail;
  result<rolling_store<>> store = rolling_store<>::open(state_->total);
  const result<file_format> of_total = store ? format_of_total(store->total()) : store.error();
  if (!of_total) return of_total.error();
  const profile_family named = state_->consumed;
  const profile_family consumed = named != profile_family::none ? named : profile_family::instr;
  if (*of_total != file_format::empty && family_of(*of_total) != consumed) {
    return fail(errc::wrong_family, {"the total is ", describe(family_of(*of_total)),
                                     ", and a file is consumed only if it is ", describe(consumed)})
        .in_file(state_->total);
  }
  return rolling_batch<>(*state_, *store, *of_total, pass).run(sources);
}

PROFCORE_DEFINITION result<void> rolling_merge::add(std::span<const merge_input> inputs) {
  using namespace detail;
  result<rolling_store<>> store = rolling_store<>::open(state_->total);
  const result<file_format> of_total = store ? format_of_total(store->total()) : store.error();
  if (!of_total) return of_total.error();
  const file_status total = os::status(store->total());
  const bool has_total = *of_total != file_format::empty;
  std::vector<merge_input> all(has_total ? 1 : 0, {.path = store->total(), .is_total = true});
  for (const merge_input& each : inputs) {
    if (!total.exists || identify(each.path, os::status(each.path)) != identify(store->total(), total)) {
      all.push_back(each);
    } else if (each.weight != 1) {
      return fail(errc::invalid_argument, {"a weight on the total would change its earlier counts"})
          .in_file(each.path);
    }
  }
  merge_report own;
  basic_merge_options options = state_->options;
  if (options.report == nullptr) options.report = &own;
  return store->transact([&]() -> result<void> {
    PROFCORE_DETAIL_TRY(store->note_total());
    PROFCORE_DETAIL_TRY(store->make_folder());
    PROFCORE_DETAIL_TRY(state_->step(all, options, store->next()));
    PROFCORE_DETAIL_TRY(in_file(check_format_is_kept(*of_total, store->next()), state_->total));
    PROFCORE_DETAIL_TRY(store->prepare_next(options.on_warning));
    PROFCORE_DETAIL_TRY(store->check_total_is_as_noted());
    return store->publish_next();
  });
}

#endif

}  // namespace profcore::inline v1
