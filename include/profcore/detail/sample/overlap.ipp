#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <vector>

#include "profcore/detail/base/wide_sum.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/sample/overlap.hpp"
#include "profcore/sample/summary.hpp"

namespace profcore::inline v1::sample {

namespace detail {

template <class = void>
class overlap_meter {
 public:
  overlap_meter(const profile& base, const profile& test)
      : base_hot_(summarize(base).threshold(hot_cutoff)), test_hot_(summarize(test).threshold(hot_cutoff)) {
    for (const function& each : base.functions) whole_.base_total += weigh(each, 0).sum;
    for (const function& each : test.functions) whole_.test_total += weigh(each, 0).sum;
    pair_up(base.functions, test.functions, [&](const function* a, const function* b) {
      ++(a == nullptr   ? report_.test_only_functions
         : b == nullptr ? report_.base_only_functions
                        : report_.shared_functions);
      if (a == nullptr || b == nullptr || (a->checksum != 0 && b->checksum != 0 && a->checksum != b->checksum))
        list_unshared(a, b);
    });
    stable_sort_by(report_.unshared, [](const unshared_function& a, const unshared_function& b) {
      return std::max(a.base_share, a.test_share) > std::max(b.base_share, b.test_share);
    });
    if (whole_.base_total == 0 || whole_.test_total == 0) return;
    pair_up(base.functions, test.functions, [&](const function* a, const function* b) { compare_top(a, b); });
    if (std::abs(report_.similarity - 1) < rounding_error) report_.similarity = 1;
    stable_sort_by(report_.functions, [](const function_overlap& a, const function_overlap& b) {
      return a.samples.base_total > b.samples.base_total;
    });
  }

  overlap_report report() && {
    report_.samples = figures_of(whole_);
    return std::move(report_);
  }

 private:
  /// What one profile has of a line or an inlinee.
  using side = std::optional<wide_sum>;

  static constexpr double rounding_error = 0.000005;

  struct weight {
    wide_sum sum;
    std::uint64_t hot_lines = 0;
  };

  struct line_sums {
    wide_sum base_total = {}, test_total = {}, common = {}, either = {}, base_only = {}, test_only = {};
  };

  line_overlap figures_of(const line_sums& sums) const noexcept {
    return {sums.base_total.saturated(),
            sums.test_total.saturated(),
            sums.common.saturated(),
            sums.either.saturated(),
            sums.base_only.saturated(),
            sums.test_only.saturated(),
            sums.common.share_of(sums.either),
            sums.base_only.share_of(sums.base_total),
            sums.test_only.share_of(sums.test_total),
            sums.base_total.share_of(whole_.base_total),
            sums.test_total.share_of(whole_.test_total)};
  }

  static wide_sum sum_of(const function* samples) noexcept {
    return samples != nullptr ? weigh(*samples, 0).sum : wide_sum();
  }

  void list_unshared(const function* base, const function* test) {
    report_.unshared.push_back({full_name(base != nullptr ? *base : *test), base != nullptr, test != nullptr,
                                sum_of(base).share_of(whole_.base_total),
                                sum_of(test).share_of(whole_.test_total)});
  }

  static weight weigh(const function& samples, std::uint64_t hot) noexcept {
    weight found;
    walk(samples, [&](const function& each) {
      for (const body_line& line : each.body) {
        found.sum += line.count;
        if (line.count >= hot) ++found.hot_lines;
      }
    });
    return found;
  }

  /// Calls `visit` with the items that two ordered lists share, and with null beside those that they don't.
  template <class T, class Visit>
  static void pair_up(const std::vector<T>& base, const std::vector<T>& test, Visit visit) {
    for (std::size_t i = 0, j = 0; i < base.size() || j < test.size();) {
      const bool in_base = j == test.size() || (i < base.size() && model_order{}(base[i], test[j]) <= 0);
      const bool in_test = i == base.size() || (j < test.size() && model_order{}(base[i], test[j]) >= 0);
      visit(in_base ? &base[i++] : nullptr, in_test ? &test[j++] : nullptr);
    }
  }

  static void count(hot_overlap& counts, bool in_base, bool in_test, std::uint64_t things) noexcept {
    if (in_base || in_test) (!in_test ? counts.base_only : !in_base ? counts.test_only : counts.shared) += things;
  }

  void compare_top(const function* base, const function* test) {
    const std::uint64_t max_test_count = test != nullptr ? max_count(*test) : 0;
    count(report_.hot_functions, base != nullptr && max_count(*base) >= base_hot_,
          test != nullptr && max_test_count >= test_hot_, 1);
    line_sums sums{sum_of(base), sum_of(test)};
    double similarity = 1 - compare(base, test, sums) / 2;
    if (base == nullptr || test == nullptr || std::abs(similarity) < rounding_error) similarity = 0;
    const line_overlap figures = figures_of(sums);
    similarity *= 1 - std::abs(figures.base_share - figures.test_share);
    report_.similarity += similarity * (figures.base_share / 2 + figures.test_share / 2);
    whole_.common += sums.common;
    whole_.either += sums.either;
    whole_.base_only += sums.base_only;
    whole_.test_only += sums.test_only;
    if (test != nullptr)
      report_.functions.push_back({full_name(*test), base != nullptr, max_test_count, similarity, figures});
  }

  /// The differences between each line's share of the two top-level functions, summed: from 0 to 2.
  double compare(const function* base, const function* test, line_sums& sums) {
    if (base == nullptr || test == nullptr) {
      const weight alone = base != nullptr ? weigh(*base, base_hot_) : weigh(*test, test_hot_);
      return compare_counts(base != nullptr ? side(alone.sum) : side(), test != nullptr ? side(alone.sum) : side(),
                            alone.hot_lines, sums);
    }
    double difference = 0;
    pair_up(base->body, test->body, [&](const body_line* a, const body_line* b) {
      difference +=
          compare_counts(a != nullptr ? side(a->count) : side(), b != nullptr ? side(b->count) : side(), 1, sums);
    });
    pair_up(base->inlinees, test->inlinees,
            [&](const function* a, const function* b) { difference += compare(a, b, sums); });
    return difference;
  }

  double compare_counts(side in_base, side in_test, std::uint64_t lines, line_sums& sums) {
    const wide_sum base = in_base.value_or(0), test = in_test.value_or(0);
    if (!in_test) sums.base_only += base;
    if (!in_base) sums.test_only += test;
    sums.common += std::min(base, test);
    sums.either += std::max(base, test);
    count(report_.hot_blocks, base >= base_hot_, test >= test_hot_, lines);
    return std::abs(base.share_of(sums.base_total) - test.share_of(sums.test_total));
  }

  std::uint64_t base_hot_, test_hot_;
  line_sums whole_;
  overlap_report report_;
};

}  // namespace detail

PROFCORE_DEFINITION result<overlap_report> overlap(const profile& base, const profile& test) {
  const bool probes_differ = base.kind.probe_based != test.kind.probe_based;
  if (!base.functions.empty() && !test.functions.empty() &&
      (probes_differ || detail::has_contexts(base) != detail::has_contexts(test))) {
    const std::string_view what = probes_differ ? "probe-based" : "CS";
    return detail::fail(errc::incompatible, {"cannot compare ", what, " profile with non-", what, " profile"});
  }
  return detail::overlap_meter<>(base, test).report();
}

}  // namespace profcore::inline v1::sample
