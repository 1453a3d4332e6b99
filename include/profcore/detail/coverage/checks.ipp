#pragma once

#include <cmath>

#include "profcore/coverage/checks.hpp"
#include "profcore/detail/coverage/check/baseline.hpp"
#include "profcore/detail/coverage/check/thresholds.hpp"
#include "profcore/detail/coverage/source/lcov/baseline_reader.hpp"

namespace profcore::inline v1::coverage {

PROFCORE_DEFINITION result<threshold> parse_threshold(std::string_view text, bool is_for_each_file) {
  using namespace detail;
  std::string_view number = text;
  const std::string_view name = text.find('=') == std::string_view::npos ? "lines" : take_until(number, '=');
  if (number.ends_with('%')) number.remove_suffix(1);
  std::uint64_t whole = 0, part = 0;
  const bool is_number =
      parse_number(take_until(number, '.'), whole) && (number.empty() || parse_number(number, part));
  const double percent =
      static_cast<double>(whole) + static_cast<double>(part) / std::pow(10.0, static_cast<double>(number.size()));
  for (std::uint8_t i = 0; is_number && percent <= 100 && i < std::size(metric_figures); ++i) {
    if (name == to_string(metric{i})) return threshold{metric{i}, percent, is_for_each_file};
  }
  return fail(errc::invalid_argument,
              {"expected lines, functions, regions, branches or mcdc, then = and a percentage "
               "up to 100, found ",
               quoted{text}});
}

PROFCORE_DEFINITION std::string to_string(const shortfall& failure) {
  using namespace detail;
  if (!failure.doubt.empty()) {
    return concat({failure.path, failure.path.empty() ? "" : ": ", "the threshold on ",
                   to_string(failure.threshold.metric), " can't be judged: ", failure.doubt});
  }
  const double points = std::ceil((failure.threshold.percent - failure.found.percent()) * 100 - 1e-6);
  return concat({failure.path, failure.path.empty() ? "" : ": ", to_string(failure.threshold.metric), ": ",
                 percent_text(failure.found), " (", failure.found.covered, " of ", failure.found.total, ") is ",
                 hundredths(static_cast<std::uint64_t>(std::max(points, 1.0))), " points under ",
                 format_real(failure.threshold.percent, std::chars_format::general, 12), "%; cover ",
                 failure.needed, " more"});
}

namespace detail {

PROFCORE_DEFINITION std::vector<shortfall> check_results(const results& all, std::span<const threshold> thresholds,
                                                         const warning_handler& on_warning, executor_ref threads) {
  return thresholds.empty() ? std::vector<shortfall>()
                            : find_shortfalls(results_access::of(all), thresholds, on_warning, threads);
}

}  // namespace detail

PROFCORE_DEFINITION result<baseline> parse_baseline(std::string_view text, std::string_view name) {
  memory_stream in(as_bytes(text));
  return detail::in_file(detail::lcov::read_baseline(in, {}), name);
}

PROFCORE_DEFINITION result<baseline> load_baseline(const std::string& path, const limits& bounds) {
  result<file_stream> in = file_stream::open(path);
  if (!in) return in.error();
  return detail::in_file(detail::lcov::read_baseline(*in, bounds), in->name());
}

PROFCORE_DEFINITION result<comparison> compare(const results& now, const baseline& before,
                                               const warning_handler& on_warning) {
  return detail::compare_lines(detail::results_access::of(now), before, on_warning);
}

}  // namespace profcore::inline v1::coverage
