#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/compiled_code.hpp"

namespace profcore::inline v1::coverage::detail {

/// The branches of a file as `llvm-cov` lists them in lcov: those in its text by their own start, and those in the
/// macros that it uses by the starts of the uses that lead to them.
template <class = void>
class llvm_branch_list {
 public:
  llvm_branch_list(const compiled_code& compiled, bool unifies) : unifies_(unifies) {
    const std::uint32_t file = compiled.file;
    for (const counted_shape& code : compiled.all_code(!unifies)) {
      const shape& form = *code.shape;
      for (const mapped_region& region : form.regions) {
        if (region.is_branch() && !region.is_excluded && form.views[region.view].file == file &&
            add(code, region, own_, false))
          ++own_;
      }
      if (form.main_file() != file) continue;
      for_each_branch_under(form, form.main_view, [&](const mapped_region& region) {
        if (region.view != form.main_view) add(code, region, expanded_++, true);
      });
    }
  }

  std::vector<branch> sorted() const {
    const auto compare = [&](const entry& a, const entry& b) {
      const auto key = keys_.begin();
      return std::lexicographical_compare_three_way(key + a.first_key, key + a.end_key, key + b.first_key,
                                                    key + b.end_key);
    };
    std::vector<branch> branches;
    const entry* previous = nullptr;
    for (const std::uint32_t index : sorted_indices(entries_.size(), [&](std::uint32_t a, std::uint32_t b) {
           const auto order = compare(entries_[a], entries_[b]);
           return order != 0 ? order < 0 : entries_[a].rank < entries_[b].rank;
         })) {
      const entry& each = entries_[index];
      if (!unifies_ || previous == nullptr || compare(*previous, each) != 0)
        branches.push_back({keys_[static_cast<std::size_t>(each.first_key)].line});
      branches.back().true_count = saturating_add(branches.back().true_count, each.true_count);
      branches.back().false_count = saturating_add(branches.back().false_count, each.false_count);
      previous = &each;
    }
    return branches;
  }

 private:
  struct entry {
    std::ptrdiff_t first_key, end_key;
    std::uint64_t rank, true_count, false_count;
  };

  bool add(const counted_shape& code, const mapped_region& region, std::uint64_t rank, bool is_by_uses) {
    if (region.is_constant()) return false;
    const shape& form = *code.shape;
    const std::ptrdiff_t first = std::ssize(keys_);
    if (!is_by_uses) keys_.push_back(region.range.begin);
    for (std::uint32_t at = form.views[region.view].site; is_by_uses && at != no_index;
         at = form.views[form.regions[at].view].site)
      keys_.push_back(form.regions[at].range.begin);
    std::reverse(keys_.begin() + first, keys_.end());
    entries_.push_back(
        {first, std::ssize(keys_), rank, code.counts[region.count_at], code.counts[region.count_at + 1]});
    return true;
  }

  std::vector<entry> entries_;
  std::vector<position> keys_;
  std::uint64_t own_ = 0, expanded_ = 0;
  bool unifies_;
};

}  // namespace profcore::inline v1::coverage::detail
