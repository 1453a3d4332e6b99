#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/sample/orders.hpp"
#include "profcore/detail/sample/write/name_copies.hpp"

namespace profcore::inline v1::sample::detail {

/// The distinct names of a profile in order, and the place of each. Sorting brings the copies of a name together.
template <class = void>
class name_table {
 public:
  /// The names must outlive it.
  name_table(std::span<const name_copies> jobs, executor_ref threads) : starts_(jobs.size() + 1) {
    for (std::size_t job = 0; job < jobs.size(); ++job) starts_[job + 1] = starts_[job] + jobs[job].names.size();
    texts_.resize(starts_.back());
    hashes_.resize(starts_.back());
    share_out(threads, jobs.size(), [&](std::size_t job) {
      std::size_t copy = starts_[job];
      for (const name_key& name : jobs[job].names) {
        texts_[copy] = name.text;
        hashes_[copy++] = name.md5;
      }
    });
    const text_order<> order(
        texts_, [&](std::uint32_t a, std::uint32_t b) { return hashes_[a] <=> hashes_[b]; }, false, threads);
    places_.resize(texts_.size());
    originals_.resize(texts_.size() + 1);
    std::uint32_t distinct = 0;
    for (const std::uint32_t copy : order.indices) {
      originals_[distinct] = copy;
      distinct += order.is_repeat[copy] == 0 ? 1U : 0U;
      places_[copy] = distinct - 1;
    }
    originals_.resize(distinct);
  }

  std::size_t size() const noexcept { return originals_.size(); }

  template <class Visit>
  void for_each_in(const list_part& part, Visit visit) const {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      if (i + 16 < part.end) prefetch(&texts_[originals_[i + 16]]);
      if (i + 8 < part.end) prefetch(texts_[originals_[i + 8]].data(), 64);
      const std::string_view text = texts_[originals_[i]];
      visit(name_key{text, text.empty() ? hashes_[originals_[i]] : 0});
    }
  }

  std::vector<std::uint32_t> places_of(const name_uses& uses) const {
    std::vector<std::uint32_t> places = uses.numbers;
    for (std::uint32_t& each : places) each = places_[starts_[uses.job] + each];
    return places;
  }

 private:
  std::vector<std::size_t> starts_;  // Of each job's copies.
  // For each copy:
  std::vector<std::string_view> texts_;
  std::vector<std::uint64_t> hashes_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> originals_;  // A copy for each place.
};

}  // namespace profcore::inline v1::sample::detail
