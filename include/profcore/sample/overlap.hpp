#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/summary.hpp"

namespace profcore::inline v1::sample {

/// How many things are hot in both profiles, and in just one.
struct hot_overlap {
  std::uint64_t shared = 0, base_only = 0, test_only = 0;
};

/// Sums over body lines, inlinees' included.
struct line_overlap {
  std::uint64_t base_total = 0, test_total = 0;
  std::uint64_t common = 0;                    ///< Of the smaller count of each line.
  std::uint64_t either = 0;                    ///< Of the larger.
  std::uint64_t base_only = 0, test_only = 0;  ///< Of the lines that the other profile lacks.
};

struct function_overlap {
  std::string name = {};  ///< With its context.
  bool in_base = false;
  std::uint64_t max_test_count = 0;
  /// From 0 to 1: how alike its samples are spread, less the difference in its share of the two profiles.
  double similarity = 0;
  line_overlap samples = {};
};

/// The figures of `llvm-profdata overlap --sample`.
struct overlap_report {
  double similarity = 0;  ///< From 0 to 1: the functions' similarities, weighted by their shares.
  line_overlap samples = {};
  std::uint64_t shared_functions = 0, base_only_functions = 0, test_only_functions = 0;
  hot_overlap hot_functions = {}, hot_blocks = {};
  /// Each function of the test profile, by falling `samples.base_total`. Empty if either profile has no samples.
  std::vector<function_overlap> functions = {};
};

namespace detail {

template <class = void>
class overlap_meter {
 public:
  overlap_meter(const profile& base, const profile& test)
      : base_hot_(summarize(base).threshold(hot_cutoff)), test_hot_(summarize(test).threshold(hot_cutoff)) {
    for (const function& each : base.functions) add(report_.samples.base_total, weigh(each, 0).sum);
    for (const function& each : test.functions) add(report_.samples.test_total, weigh(each, 0).sum);
    pair_up(base.functions, test.functions, [&](const function* a, const function* b) {
      ++(a == nullptr   ? report_.test_only_functions
         : b == nullptr ? report_.base_only_functions
                        : report_.shared_functions);
    });
    if (report_.samples.base_total == 0 || report_.samples.test_total == 0) return;
    pair_up(base.functions, test.functions, [&](const function* a, const function* b) { compare_top(a, b); });
    if (distance(report_.similarity, 1) < rounding_error) report_.similarity = 1;
    detail::sort(report_.functions, [](const function_overlap& a, const function_overlap& b) {
      return a.samples.base_total > b.samples.base_total;
    });
  }

  overlap_report report() && { return std::move(report_); }

 private:
  static constexpr double rounding_error = 0.000005;

  struct weight {
    std::uint64_t sum = 0, hot_lines = 0;
  };

  static void add(std::uint64_t& sum, std::uint64_t count) noexcept { sum = saturating_add(sum, count); }
  static double distance(double a, double b) noexcept { return a > b ? a - b : b - a; }
  static double share(std::uint64_t part, std::uint64_t whole) noexcept {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }

  static weight weigh(const function& samples, std::uint64_t hot) noexcept {
    weight found;
    walk(samples, [&](const function& each) {
      for (const body_line& line : each.body) {
        add(found.sum, line.count);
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
    line_overlap sums{base != nullptr ? weigh(*base, 0).sum : 0, test != nullptr ? weigh(*test, 0).sum : 0};
    double similarity = 1 - compare(base, test, sums) / 2;
    if (base == nullptr || test == nullptr || distance(similarity, 0) < rounding_error) similarity = 0;
    const double base_share = share(sums.base_total, report_.samples.base_total),
                 test_share = share(sums.test_total, report_.samples.test_total);
    similarity *= 1 - distance(base_share, test_share);
    report_.similarity += similarity * (base_share / 2 + test_share / 2);
    add(report_.samples.common, sums.common);
    add(report_.samples.either, sums.either);
    add(report_.samples.base_only, sums.base_only);
    add(report_.samples.test_only, sums.test_only);
    if (test != nullptr)
      report_.functions.push_back({full_name(*test), base != nullptr, max_test_count, similarity, sums});
  }

  /// The differences between each line's share of the two top-level functions, summed: from 0 to 2.
  double compare(const function* base, const function* test, line_overlap& sums) {
    if (base == nullptr || test == nullptr) {
      const weight alone = base != nullptr ? weigh(*base, base_hot_) : weigh(*test, test_hot_);
      return compare_counts(base != nullptr ? &alone.sum : nullptr, test != nullptr ? &alone.sum : nullptr,
                            alone.hot_lines, sums);
    }
    double difference = 0;
    pair_up(base->body, test->body, [&](const body_line* a, const body_line* b) {
      difference += compare_counts(a != nullptr ? &a->count : nullptr, b != nullptr ? &b->count : nullptr, 1, sums);
    });
    pair_up(base->inlinees, test->inlinees,
            [&](const function* a, const function* b) { difference += compare(a, b, sums); });
    return difference;
  }

  double compare_counts(const std::uint64_t* in_base, const std::uint64_t* in_test, std::uint64_t lines,
                        line_overlap& sums) {
    const std::uint64_t base = in_base != nullptr ? *in_base : 0, test = in_test != nullptr ? *in_test : 0;
    if (in_test == nullptr) add(sums.base_only, base);
    if (in_base == nullptr) add(sums.test_only, test);
    add(sums.common, base < test ? base : test);
    add(sums.either, base < test ? test : base);
    count(report_.hot_blocks, base >= base_hot_, test >= test_hot_, lines);
    return distance(share(base, sums.base_total), share(test, sums.test_total));
  }

  std::uint64_t base_hot_, test_hot_;
  overlap_report report_;
};

}  // namespace detail

/// Both profiles must be in order, and both or neither context-sensitive and probe-based.
template <class Deferred = void>
result<overlap_report> overlap(const profile& base, const profile& test) {
  const bool probes_differ = base.kind.probe_based != test.kind.probe_based;
  if (!base.functions.empty() && !test.functions.empty() &&
      (probes_differ || detail::has_contexts(base) != detail::has_contexts(test))) {
    const std::string_view what = probes_differ ? "probe-based" : "CS";
    return detail::fail(errc::incompatible, {"cannot compare ", what, " profile with non-", what, " profile"});
  }
  return detail::overlap_meter<Deferred>(base, test).report();
}

}  // namespace profcore::inline v1::sample
