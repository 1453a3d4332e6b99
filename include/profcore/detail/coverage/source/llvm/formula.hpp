#pragma once

// How a profile's counters give the counts of a function's regions.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/coverage/results.hpp"
#include "profcore/detail/coverage/compiled_code.hpp"

namespace profcore::inline v1::coverage::detail {

/// A count in a mapping: a tag in the low two bits, and above it the index of a counter or an expression.
struct counter_ref {
  enum tag_type : std::uint8_t { zero, counter, difference, sum };

  std::uint32_t bits = 0;

  tag_type tag() const noexcept { return static_cast<tag_type>(bits & 3); }
  std::uint32_t index() const noexcept { return bits >> 2; }
  bool is_expression() const noexcept { return tag() >= difference; }
};

struct expression {
  counter_ref left, right;
  bool subtracts = false;
};

struct formula {
  std::span<const counter_ref> counts;
  std::span<const expression> steps;  // The expressions in use, each after its operands. Counts refer to these.
  std::uint32_t counters = 0;         // How many a profile must have.
  bool subtracts = false;
};

struct decoded_mapping {
  shape form;
  formula rule;
};

template <class = void>
class evaluator {
 public:
  /// Sets `counts`, and returns whether one was negative. That becomes 0.
  PROFCORE_DETAIL_FLATTEN bool evaluate(const decoded_mapping& mapping, const std::uint64_t* counters,
                                        combine_mode mode) {
    const formula& rule = mapping.rule;
    if (values_.size() < rule.steps.size()) values_.resize(rule.steps.size());
    const auto value_of = [&](counter_ref ref) {
      return ref.is_expression()              ? values_[ref.index()]
             : ref.tag() == counter_ref::zero ? 0
                                              : counters[ref.index()];
    };
    // A step may be negative where the whole is not, so these wrap.
    for (std::size_t step = 0; step < rule.steps.size(); ++step) {
      const expression& each = rule.steps[step];
      values_[step] =
          each.subtracts ? value_of(each.left) - value_of(each.right) : value_of(each.left) + value_of(each.right);
    }
    bool was_negative = false;
    counts.resize(rule.counts.size());
    for (std::size_t i = 0; i < counts.size(); ++i) {
      counts[i] = value_of(rule.counts[i]);
      if (counts[i] >> 63 == 0 || !rule.counts[i].is_expression() || !rule.subtracts) continue;
      was_negative = true;
      counts[i] = 0;
    }
    if (mode == combine_mode::united && mapping.form.views.size() > 1) count_macro_uses(mapping.form);
    return was_negative;
  }

  std::vector<std::uint64_t> counts;

 private:
  /// A use has the count of the macro's first token. LLVM takes the first region, but where a macro starts with
  /// another, that can be the rest of a statement that began elsewhere. If the first token is a `case`, which is
  /// known by its branch, control can also come in at the later ones.
  void count_macro_uses(const shape& form) {
    starts_with_branch_.assign(form.views.size(), 0);
    for (std::size_t i = form.view_order.size(); i-- > 1;) {
      const std::uint32_t index = form.view_order[i];
      const std::span<const mapped_region> regions = form.regions_of(form.views[index]);
      if (form.views[index].site == no_index || regions.empty()) continue;
      std::uint64_t use = counts[regions.front().count_at];
      for (const mapped_region& each : regions) {
        if (each.range.begin != regions.front().range.begin) break;
        if (each.kind == region_kind::expansion) use = counts[each.count_at];
        if (is_label(each)) starts_with_branch_[index] = 1;
      }
      for (std::size_t at = 0; starts_with_branch_[index] != 0 && at < regions.size(); ++at) {
        if (is_label(regions[at])) use = std::max(use, count_at_label(regions, at));
      }
      counts[form.regions[form.views[index].site].count_at] = use;
    }
  }

  bool is_label(const mapped_region& region) const {
    return region.is_branch() ||
           (region.kind == region_kind::expansion && starts_with_branch_[region.expanded_view] != 0);
  }

  /// The code that starts with a branch is listed just before it.
  std::uint64_t count_at_label(std::span<const mapped_region> regions, std::size_t at) const noexcept {
    const bool has_code = regions[at].is_branch() && at != 0 &&
                          regions[at - 1].range.begin == regions[at].range.begin &&
                          regions[at - 1].kind == region_kind::code;
    return counts[regions[has_code ? at - 1 : at].count_at];
  }

  std::vector<std::uint8_t> starts_with_branch_;
  std::vector<std::uint64_t> values_;
};

}  // namespace profcore::inline v1::coverage::detail
