#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "profcore/detail/sample/merge/source_files.hpp"
#include "profcore/detail/sample/read/format_parser.hpp"

namespace profcore::inline v1::sample::detail {

/// Calls `take(function&, counts)` for each function, in the order of the input. It has at most that many counts.
template <class Take>
result<input_info> scan_input(format_parser parse, input& in, file_format format, const read_options& options,
                              Take take) {
  record_list<> list;
  list.begin_input(options.limits);
  const auto hand_over = [&]() -> result<void> {
    const std::size_t counts = list.size();
    profile one{.functions = std::vector<function>(1)};
    for (function& each : assemble(list)) {
      one.functions[0] = std::move(each);
      sum_repeats<>(one, options.on_warning, in.name());
      PROFCORE_DETAIL_TRY(take(one.functions[0], counts));
    }
    return {};
  };
  const text_observer observer{hand_over, stop_at_bad_line};
  result<input_info> info = parse_input(parse, in, format, list, options, &observer);
  if (!info) return info;
  take_any_sources(list);
  PROFCORE_DETAIL_TRY(hand_over());
  return info;
}

}  // namespace profcore::inline v1::sample::detail
