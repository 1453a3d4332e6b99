#pragma once

#include <cmath>

#include "profcore/coverage/checks.hpp"
#include "profcore/detail/coverage/baseline.hpp"
#include "profcore/detail/coverage/percent.hpp"
#include "profcore/detail/io/line_reader.hpp"
#include "profcore/io/read_text.hpp"

namespace profcore::inline v1::coverage {
namespace detail {

/// How many of `total` must be covered. A percentage is taken to nine decimals, and the rest is exact.
template <class = void>
std::uint64_t least_covered(std::uint64_t total, double percent) {
  constexpr std::uint64_t whole = 100'000'000'000;
  const auto share = static_cast<std::uint64_t>(std::llround((percent < 100 ? std::max(percent, 0.0) : 100) * 1e9));
  const wide_product wanted = multiply_wide(total, share);
  const auto is_enough = [&](std::uint64_t covered) {
    const wide_product have = multiply_wide(covered, whole);
    return std::pair(have.high, have.low) >= std::pair(wanted.high, wanted.low);
  };
  auto least = static_cast<std::uint64_t>(static_cast<double>(total) * static_cast<double>(share) / whole);
  while (least != 0 && is_enough(least - 1)) --least;
  while (!is_enough(least)) ++least;
  return least;
}

}  // namespace detail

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
  const double points = std::ceil((failure.threshold.percent - failure.found.percent()) * 100 - 1e-6);
  return concat({failure.path, failure.path.empty() ? "" : ": ", to_string(failure.threshold.metric), ": ",
                 percent_text(failure.found), " (", failure.found.covered, " of ", failure.found.total, ") is ",
                 hundredths(static_cast<std::uint64_t>(std::max(points, 1.0))), " points under ",
                 format_real(failure.threshold.percent, std::chars_format::general, 12), "%; cover ",
                 failure.needed, " more"});
}

PROFCORE_DEFINITION std::vector<shortfall> check(const results& all, std::span<const threshold> thresholds,
                                                 const warning_handler& on_warning) {
  using namespace detail;
  std::vector<shortfall> failures;
  if (thresholds.empty()) return failures;
  const auto figure_for = [](const summary& figures, const threshold& each) {
    return figures.*metric_figures[static_cast<std::uint8_t>(each.metric)];
  };
  const auto hold = [&](std::string_view path, const summary& figures, bool is_file) {
    for (const threshold& each : thresholds) {
      const figure found = figure_for(figures, each);
      const std::uint64_t least = least_covered(found.total, each.percent);
      if (each.is_for_each_file == is_file && found.covered < least)
        failures.push_back({each, std::string(path), found, least - found.covered});
    }
  };
  const model<>& content = results_access::of(all);
  summary total;
  for (const std::uint32_t index : content.reported) {
    const file one = build_file(content, index, {.summary = true});
    hold(one.path, one.summary, true);
    total += one.summary;
  }
  hold({}, total, false);
  for (const threshold& each : thresholds) {
    if (content.has_patch || figure_for(total, each).total != 0) continue;
    warn(on_warning, fail(errc::empty, {"the threshold on ", to_string(each.metric),
                                        " holds only because there is nothing to measure",
                                        each.metric == metric::mcdc ? "; compile with -fcoverage-mcdc" : ""}));
  }
  return failures;
}

PROFCORE_DEFINITION result<baseline> parse_baseline(std::string_view text, std::string_view name) {
  PROFCORE_DETAIL_TRY(detail::in_file(detail::check_line_endings(text), name));
  return detail::in_file(detail::parse_lcov(text), name);
}

PROFCORE_DEFINITION result<baseline> load_baseline(const std::string& path, const limits& bounds) {
  result<file_stream> in = file_stream::open(path);
  const result<std::string> text = in ? read_text(*in, bounds) : in.error();
  if (!text) return text.error();
  return parse_baseline(*text, in->name());
}

PROFCORE_DEFINITION result<comparison> compare(const results& now, const baseline& before,
                                               const warning_handler& on_warning) {
  return detail::compare_lines(detail::results_access::of(now), before, on_warning);
}

}  // namespace profcore::inline v1::coverage
