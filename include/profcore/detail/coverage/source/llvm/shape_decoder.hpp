#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/coverage/source/llvm/decision_graphs.hpp"
#include "profcore/detail/coverage/source/llvm/formula.hpp"

namespace profcore::inline v1::coverage::detail {

/// Decodes and checks what follows the list of files in a function's mapping.
template <class = void>
class shape_decoder {
 public:
  explicit shape_decoder(const limits& bounds) noexcept : max_nesting_(bounds.max_nesting) {}

  /// The mapping that was decoded last. It is valid until the next is.
  decoded_mapping current() const noexcept { return {form_, rule_}; }
  bool has_broken_decisions() const noexcept { return graphs_.size() != decisions_.size(); }

  /// A lasting copy of it.
  const decoded_mapping* keep(code_store& store) {
    decoded_mapping copy{store.copy(form_), rule_};
    if (!graphs_.empty()) copy.form.decisions = store.decisions.emplace_front(graphs_);
    copy.rule.counts = store.arrays.copy(counts_);
    copy.rule.steps = store.arrays.copy(steps_);
    return store.arrays.copy_one(copy);
  }

  result<void> decode(const cursor& in, std::span<const std::uint32_t> files) {
    in_ = in;
    start_ = in.where();
    form_ = {};
    rule_ = {};
    fault_ = nullptr;
    counts_.clear();
    graphs_.clear();
    decisions_.clear();
    conditions_.clear();
    views_.assign(files.size(), {});
    form_.views = views_;
    expressions_.assign(in_.count(in_.uleb("number of expressions"), 2, "expressions"), {});
    for (expression& each : expressions_) {
      each.left = to_counter(in_.uleb("expression"));
      each.right = to_counter(in_.uleb("expression"));
    }
    regions_.clear();
    for (std::uint32_t view = 0; view < files.size(); ++view) read_view(view, files[view]);
    if (!in_) return in_.error();
    if (fault_ != nullptr) return fail(errc::malformed, fault_place_, {fault_});
    form_.regions = regions_;
    PROFCORE_DETAIL_TRY(link_views());
    PROFCORE_DETAIL_TRY(order_expressions());
    if (!decisions_.empty()) graphs_ = decision_builder<>(form_, decisions_).build(conditions_);
    form_.decisions = graphs_;
    form_.view_order = view_order_;
    rule_.counts = counts_;
    rule_.steps = steps_;
    return {};
  }

 private:
  /// Like the cursor, it remembers the first fault, so that the loops need no tests.
  PROFCORE_DETAIL_COLD void refuse(const char* fault) noexcept {
    if (fault_ != nullptr) return;
    fault_ = fault;
    fault_place_ = in_.where();
  }

  counter_ref to_counter(std::uint64_t number) noexcept {
    const counter_ref ref{static_cast<std::uint32_t>(number)};
    if (number > 0xffffffff || (ref.is_expression() && ref.index() >= expressions_.size())) {
      refuse("a count refers to a counter or expression that does not exist");
      return {};
    }
    // An expression has no operator of its own.
    if (ref.is_expression()) expressions_[ref.index()].subtracts = ref.tag() == counter_ref::difference;
    return ref;
  }

  PROFCORE_DETAIL_FLATTEN void read_view(std::uint32_t view, std::uint32_t file) {
    form_.views[view].file = file;
    form_.views[view].first_region = static_cast<std::uint32_t>(regions_.size());
    std::uint64_t line = 0;
    for (std::size_t left = in_.count(in_.uleb("number of regions"), 5, "regions"); left != 0 && in_; --left) {
      mapped_region& region = regions_.emplace_back();
      region.view = view;
      region.count_at = static_cast<std::uint32_t>(counts_.size());
      counts_.emplace_back();
      read_kind(region);
      read_range(region, line);
      region.is_folded = counts_[region.count_at].tag() == counter_ref::zero;
    }
    form_.views[view].end_region = static_cast<std::uint32_t>(regions_.size());
  }

  void read_kind(mapped_region& region) {
    enum : std::uint64_t { is_expansion = 4, skipped = 16, branch = 32, decision = 40, condition = 48 };
    constexpr std::uint64_t most_conditions = 32767;
    const char* const field = "region";
    const auto index = static_cast<std::uint32_t>(regions_.size() - 1);
    const std::uint64_t head = in_.uleb(field);
    if (head == 0 || (head & 3) != 0) {
      counts_.back() = to_counter(head);
    } else if ((head & is_expansion) != 0) {
      region.kind = region_kind::expansion;
      region.expanded_view = static_cast<std::uint32_t>(head >> 3);
      if (head >> 3 >= form_.views.size()) refuse("a macro expands to a file that the function does not list");
    } else if (head == skipped) {
      region.kind = region_kind::skipped;
    } else if (head == decision) {
      region.kind = region_kind::decision;
      decisions_.push_back({index, in_.uleb(field), in_.uleb(field)});
      if (decisions_.back().size > most_conditions) refuse("a decision has too many conditions");
    } else if (head == branch || head == condition) {
      region.kind = head == branch ? region_kind::branch : region_kind::condition;
      counts_.back() = to_counter(in_.uleb(field));
      region.is_false_folded = counts_.emplace_back(to_counter(in_.uleb(field))).tag() == counter_ref::zero;
      if (head == branch) return;
      const std::uint64_t id = in_.uleb(field) - 1, if_true = in_.uleb(field), if_false = in_.uleb(field);
      conditions_.push_back({index, id, {if_false, if_true}});
    } else {
      refuse("unknown kind of region");
    }
  }

  /// Nearly always each is one byte, and then one test does for all.
  std::array<std::uint64_t, 4> read_four_numbers() noexcept {
    const char* const field = "region";
    if (in_.remaining() < 4 || (profcore::detail::load<std::uint32_t>(in_.rest().data()) & 0x80808080) != 0)
      return {in_.uleb(field), in_.uleb(field), in_.uleb(field), in_.uleb(field)};
    const std::uint32_t word = profcore::detail::load<std::uint32_t>(in_.bytes(4, field).data());
    return {word & 0xff, word >> 8 & 0xff, word >> 16 & 0xff, word >> 24};
  }

  void read_range(mapped_region& region, std::uint64_t& line) noexcept {
    constexpr std::uint64_t is_gap = std::uint64_t{1} << 31;
    auto [step, first_column, more_lines, end_column] = read_four_numbers();
    line += step;
    if (std::max({step, more_lines, line + more_lines}) > largest_line || (first_column | end_column) > end_of_line)
      return refuse("a region's line or column is too large");
    if ((end_column & is_gap) != 0) {
      end_column -= is_gap;
      if (region.kind == region_kind::code) region.kind = region_kind::gap;
    }
    if (first_column == 0 && end_column == 0) {
      first_column = 1;
      end_column = end_of_line;
    }
    region.range = {{static_cast<std::uint32_t>(line), static_cast<std::uint32_t>(first_column)},
                    {static_cast<std::uint32_t>(line + more_lines), static_cast<std::uint32_t>(end_column)}};
    if (region.range.end < region.range.begin) refuse("a region ends before it starts");
  }

  /// Checks that the views form trees, and gives each use of a macro the count of the macro's first region.
  PROFCORE_DETAIL_FLATTEN result<void> link_views() {
    std::vector<mapped_view>& views = views_;
    for (std::uint32_t i = 0; i < form_.regions.size(); ++i) {
      const mapped_region& region = form_.regions[i];
      if (region.has_text() && form_.entry_region == no_index) form_.entry_region = i;
      if (region.kind == region_kind::expansion && std::exchange(views[region.expanded_view].site, i) != no_index)
        return fail(errc::malformed, start_, {"two macros expand to the same regions"});
    }
    std::vector<std::uint32_t>& order = view_order_;
    order.clear();
    for (std::uint32_t view = 0; view < views.size(); ++view) {
      if (views[view].site == no_index) order.push_back(view);
    }
    if (!order.empty()) choose_main_view(order.front());
    for (std::size_t done = 0, level_end = order.size(), depth = 0; done < order.size(); ++done) {
      if (done == level_end) {
        level_end = order.size();
        if (++depth > max_nesting_) {
          return fail(errc::limit_exceeded, start_,
                      {"macros nest more than ", max_nesting_, " deep (max_nesting)"});
        }
      }
      for (const mapped_region& region : form_.regions_of(views[order[done]])) {
        if (region.kind != region_kind::expansion) continue;
        views[region.expanded_view].anchor = form_.anchor_of(region);
        views[region.expanded_view].is_under_main = views[region.view].is_under_main;
        order.push_back(region.expanded_view);
      }
    }
    if (order.size() != views.size()) return fail(errc::malformed, start_, {"a macro expands to itself"});
    for (std::size_t i = order.size(); i-- > 0;) {
      const mapped_view& view = views[order[i]];
      if (view.site == no_index || view.first_region == view.end_region) continue;
      mapped_region& use = form_.regions[view.site];
      counts_[use.count_at] = counts_[form_.regions[view.first_region].count_at];
      use.is_folded = std::all_of(&regions_[view.first_region], regions_.data() + view.end_region,
                                  [](const mapped_region& each) { return each.is_folded; });
    }
    return {};
  }

  void choose_main_view(std::uint32_t view) {
    form_.main_view = view;
    form_.views[view].is_under_main = true;
    bool has_text = false;
    for (const mapped_region& region : form_.regions_of(form_.views[view])) {
      if (!region.has_text()) continue;
      if (!std::exchange(has_text, true)) form_.range = region.range;
      form_.range.end = std::max(form_.range.end, region.range.end);
    }
    if (!has_text) form_.entry_region = no_index;
    for (mapped_view& each : form_.views) each.anchor = form_.range.begin;
  }

  /// Operands may point forward, and chains can be long, so this is a search with a stack of its own.
  PROFCORE_DETAIL_FLATTEN result<void> order_expressions() {
    constexpr std::uint32_t unseen = no_index, open = no_index - 1;  // Otherwise, the index of its step.
    states_.assign(expressions_.size(), unseen);
    steps_.clear();
    const auto to_step = [&](counter_ref& ref) {
      if (ref.is_expression()) ref.bits = states_[ref.index()] << 2 | ref.tag();
    };
    bool has_cycle = false;
    const auto use = [&](counter_ref ref) {
      if (ref.tag() == counter_ref::counter) rule_.counters = std::max(rule_.counters, ref.index() + 1);
      if (!ref.is_expression()) return;
      has_cycle = has_cycle || states_[ref.index()] == open;
      if (states_[ref.index()] == unseen) stack_.push_back(ref.index());
    };
    for (counter_ref& count : counts_) {
      form_.is_all_zero = form_.is_all_zero && count.tag() == counter_ref::zero;
      use(count);
      while (!stack_.empty()) {
        const std::uint32_t top = stack_.back();
        if (states_[top] == unseen) {
          states_[top] = open;
          use(expressions_[top].left);
          use(expressions_[top].right);
          continue;
        }
        stack_.pop_back();
        if (states_[top] != open) continue;
        states_[top] = static_cast<std::uint32_t>(steps_.size());
        expression& step = steps_.emplace_back(expressions_[top]);
        to_step(step.left);
        to_step(step.right);
        rule_.subtracts = rule_.subtracts || step.subtracts;
      }
      to_step(count);
    }
    if (has_cycle) return fail(errc::malformed, start_, {"an expression depends on itself"});
    return {};
  }

  std::uint32_t max_nesting_;
  cursor in_;
  location start_, fault_place_;
  const char* fault_ = nullptr;
  shape form_;  // Its arrays are those below.
  formula rule_;
  std::vector<mapped_view> views_;
  std::vector<mapped_region> regions_;
  std::vector<expression> expressions_, steps_;
  std::vector<stored_decision> decisions_;
  std::vector<stored_condition> conditions_;
  std::vector<std::uint32_t> view_order_, states_, stack_;
  std::vector<counter_ref> counts_;
  std::vector<decision_graph> graphs_;
};

}  // namespace profcore::inline v1::coverage::detail
