#pragma once

#include <algorithm>

#include "profcore/detail/io/files/input_lister.hpp"

namespace profcore::inline v1 {

namespace detail {

/// Claimed files are no inputs, which is right only if the total that a job reads holds them. Its journal knows.
template <class = void>
result<void> check_claims(const input_list& list, const warning_handler& on_warning) {
  const auto claimed = std::find_if(list.passed_over.begin(), list.passed_over.end(), [](const input_report& each) {
    return file_name_of(each.path).starts_with(claimed_prefix);
  });
  if (claimed == list.passed_over.end()) return {};
  for (const merge_input& input : list.inputs) {
    const result<bool> is_behind = is_behind_its_claims(input.path);
    if (!is_behind) return is_behind.error();
    if (!*is_behind) continue;
    return fail(errc::data_loss, {"this total lacks files that a rolling merge has claimed, such as ",
                                  claimed->path, "; let that merge finish, or run it again"})
        .in_file(input.path);
  }
  warn(on_warning,
       fail(errc::duplicate, {"this file belongs to the total of a rolling merge, so it is no input; if "
                              "that merge was killed, run it again"})
           .in_file(claimed->path));
  return {};
}

}  // namespace detail

PROFCORE_DEFINITION result<input_list> list_inputs(std::span<const merge_input> operands,
                                                   std::span<const std::string> outputs,
                                                   const warning_handler& on_warning) {
  detail::input_lister<> lister(detail::links::follow, on_warning);
  for (const merge_input& each : operands) lister.add(each);
  for (const std::string& each : outputs) lister.add_output(each);
  result<input_list> list = lister.finish();
  if (list) PROFCORE_DETAIL_TRY(detail::check_claims(*list, on_warning));
  return list;
}

}  // namespace profcore::inline v1
