#pragma once

// The sums of all builds of one unit, and the choice among them.

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "profcore/detail/coverage/gcda_merge/build_sum.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

template <class = void>
class unit_sum {
 public:
  struct build {
    build_sum<> sum;
    std::vector<std::size_t> inputs = {};
    std::map<std::uint32_t, std::uint64_t> totals_by_stamp = {};
  };

  void add(const build_sum<>& file, std::size_t input) {
    auto home = std::ranges::find_if(builds_, [&](const build& each) { return each.sum.compare_shape(file) == 0; });
    if (home == builds_.end()) {
      home = builds_.insert(home, build{file});
    } else {
      home->sum.add(file);
    }
    home->inputs.push_back(input);
    count_stamp(*home, file.stamp(), file.total());
  }

  /// Builds that cannot be summed, the one to keep first. Shapes that differ only in placeholders are joined here,
  /// in an order of their own, since one of them may fit two others that clash.
  std::vector<build> settle() {
    stable_sort_by(builds_, comes_first);
    std::vector<build> settled;
    for (build& each : builds_) {
      const auto home =
          std::ranges::find_if(settled, [&](const build& kept) { return kept.sum.clash_with(each.sum).empty(); });
      if (home == settled.end()) {
        settled.push_back(std::move(each));
        continue;
      }
      home->sum.add(each.sum);
      home->inputs.insert(home->inputs.end(), each.inputs.begin(), each.inputs.end());
      for (const auto& [stamp, total] : each.totals_by_stamp) count_stamp(*home, stamp, total);
    }
    builds_.clear();
    stable_sort_by(settled, comes_first);
    return settled;
  }

 private:
  static void count_stamp(build& home, std::uint32_t stamp, std::uint64_t total) {
    std::uint64_t& sum = home.totals_by_stamp[stamp];
    sum = saturating_add(sum, total);
  }

  static bool comes_first(const build& a, const build& b) {
    return a.sum.total() != b.sum.total() ? a.sum.total() > b.sum.total() : a.sum.compare_shape(b.sum) < 0;
  }

  std::vector<build> builds_;
};

}  // namespace profcore::inline v1::coverage::detail::gcda
