#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/coverage/decisions.hpp"
#include "profcore/detail/coverage/model.hpp"

namespace profcore::inline v1::coverage::detail {

/// Decodes and checks what follows the list of files in a function's mapping, and finds the layouts of its views.
template <class = void>
class shape_decoder {
 public:
  explicit shape_decoder(model<>& all) noexcept : all_(all) {}

  result<shape> decode(cursor in, std::span<const std::uint32_t> files) {
    in_ = in;
    start_ = in.where();
    form_ = {};
    fault_ = nullptr;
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
    for (mapped_view& view : form_.views) find_layout(view);
    if (!decisions_.empty()) decision_builder<>(form_, decisions_).build(conditions_);
    form_.views = all_.arrays.copy(views_);
    form_.view_order = all_.arrays.copy(view_order_);
    form_.regions = all_.arrays.copy(regions_);
    form_.steps = all_.arrays.copy(steps_);
    return std::move(form_);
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

  void read_view(std::uint32_t view, std::uint32_t file) {
    form_.views[view].file = file;
    form_.views[view].first_region = static_cast<std::uint32_t>(regions_.size());
    std::uint64_t line = 0;
    for (std::size_t left = in_.count(in_.uleb("number of regions"), 5, "regions"); left != 0 && in_; --left) {
      mapped_region region;
      region.view = view;
      read_kind(region);
      read_range(region, line);
      region.count_at = form_.count_size;
      form_.count_size += region.is_branch() ? 2U : 1U;
      regions_.push_back(region);
    }
    form_.views[view].end_region = static_cast<std::uint32_t>(regions_.size());
  }

  void read_kind(mapped_region& region) {
    enum : std::uint64_t { is_expansion = 4, skipped = 16, branch = 32, decision = 40, condition = 48 };
    constexpr std::uint64_t most_conditions = 32767;
    const char* const field = "region";
    const auto index = static_cast<std::uint32_t>(regions_.size());
    const std::uint64_t head = in_.uleb(field);
    if (head == 0 || (head & 3) != 0) {
      region.counter = to_counter(head);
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
      region.counter = to_counter(in_.uleb(field));
      region.false_counter = to_counter(in_.uleb(field));
      if (head == branch) return;
      const std::uint64_t id = in_.uleb(field) - 1, if_true = in_.uleb(field), if_false = in_.uleb(field);
      conditions_.push_back({index, id, {if_false, if_true}});
    } else {
      refuse("unknown kind of region");
    }
  }

  void read_range(mapped_region& region, std::uint64_t& line) noexcept {
    constexpr std::uint64_t is_gap = std::uint64_t{1} << 31;
    const char* const field = "region";
    const std::uint64_t step = in_.uleb(field);
    std::uint64_t first_column = in_.uleb(field);
    const std::uint64_t more_lines = in_.uleb(field);
    std::uint64_t end_column = in_.uleb(field);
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
  result<void> link_views() {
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
        if (++depth > all_.bounds.max_nesting) {
          return fail(errc::limit_exceeded, start_,
                      {"macros nest more than ", all_.bounds.max_nesting, " deep (max_nesting)"});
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
      if (view.site != no_index && view.first_region != view.end_region)
        form_.regions[view.site].counter = form_.regions[view.first_region].counter;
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
  result<void> order_expressions() {
    constexpr std::uint32_t unseen = no_index, open = no_index - 1;  // Otherwise, the index of its step.
    states_.assign(expressions_.size(), unseen);
    steps_.clear();
    const auto to_step = [&](counter_ref& ref) {
      if (ref.is_expression()) ref.bits = states_[ref.index()] << 2 | ref.tag();
    };
    bool has_cycle = false;
    const auto use = [&](counter_ref ref) {
      if (ref.tag() == counter_ref::counter) form_.counters = std::max(form_.counters, ref.index() + 1);
      if (!ref.is_expression()) return;
      has_cycle = has_cycle || states_[ref.index()] == open;
      if (states_[ref.index()] == unseen) stack_.push_back(ref.index());
    };
    for (mapped_region& region : form_.regions) {
      form_.is_all_zero = form_.is_all_zero && region.is_true_folded() && region.is_false_folded();
      use(region.counter);
      use(region.false_counter);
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
        form_.subtracts = form_.subtracts || step.subtracts;
      }
      to_step(region.counter);
      to_step(region.false_counter);
    }
    if (has_cycle) return fail(errc::malformed, start_, {"an expression depends on itself"});
    return {};
  }

  void find_layout(mapped_view& view) {
    // A slot's count holds the index of its region meanwhile.
    slots_.clear();
    for (std::uint32_t i = view.first_region; i < view.end_region; ++i) {
      if (form_.regions[i].has_text()) slots_.push_back({form_.regions[i].range, i, form_.regions[i].kind});
    }
    if (!std::is_sorted(slots_.begin(), slots_.end(), slot_order()))
      std::sort(slots_.begin(), slots_.end(), slot_order());
    std::uint64_t hash = hash_words(layout_index_.seed(), view.file);
    std::uint32_t size = 0, last_line = 0;
    for (const slot each : slots_) {
      if (size == 0 || slots_[size - 1].range != each.range) {
        slots_[size++] = {each.range, 0, each.kind};
        hash = hash_range(hash + static_cast<std::uint8_t>(each.kind), each.range);
        last_line = std::max(last_line, each.range.end.line);
      }
      if (slots_[size - 1].kind == each.kind) form_.regions[to_size(each.count)].slot = size - 1;
    }
    slots_.resize(size);
    if (size != 0) form_.line_extent += last_line - slots_.front().range.begin.line + 1;
    view.layout = layout_index_.find(hash, [&](std::uint32_t index) {
      const layout& known = all_.layouts[index];
      return known.file == view.file &&
             std::equal(slots_.begin(), slots_.end(), known.slots.begin(), known.slots.end(),
                        [](const slot& a, const slot& b) { return a.range == b.range && a.kind == b.kind; });
    });
    if (view.layout != no_index) return;
    layout_index_.insert(hash, view.layout = static_cast<std::uint32_t>(all_.layouts.size()));
    layout& added = all_.layouts.emplace_back();
    added.file = view.file;
    added.slots = all_.arrays.copy(slots_);
    bool has_code = false;
    for (const slot& each : slots_) {
      if (each.kind == region_kind::skipped) continue;
      if (!std::exchange(has_code, true)) added.range = each.range;
      added.range.end = std::max(added.range.end, each.range.end);
    }
  }

  model<>& all_;
  hash_index layout_index_;
  cursor in_;
  location start_, fault_place_;
  const char* fault_ = nullptr;
  shape form_;  // Its arrays are these until it is whole.
  std::vector<mapped_view> views_;
  std::vector<mapped_region> regions_;
  std::vector<expression> expressions_, steps_;
  std::vector<stored_decision> decisions_;
  std::vector<stored_condition> conditions_;
  std::vector<std::uint32_t> view_order_, states_, stack_;
  std::vector<slot> slots_;
};

/// Turns a profile's counters into the counts of a shape's regions.
template <class = void>
class evaluator {
 public:
  /// Returns whether a count was negative. That becomes 0.
  bool evaluate(const shape& form, const std::uint64_t* counters, std::uint64_t* counts) {
    if (values_.size() < form.steps.size()) values_.resize(form.steps.size());
    const auto value_of = [&](counter_ref ref) {
      return ref.is_expression()              ? values_[ref.index()]
             : ref.tag() == counter_ref::zero ? 0
                                              : counters[ref.index()];
    };
    // A step may be negative where the whole is not, so these wrap.
    for (std::size_t step = 0; step < form.steps.size(); ++step) {
      const expression& each = form.steps[step];
      values_[step] =
          each.subtracts ? value_of(each.left) - value_of(each.right) : value_of(each.left) + value_of(each.right);
    }
    bool was_negative = false;
    const auto count_of = [&](counter_ref ref) -> std::uint64_t {
      const std::uint64_t value = value_of(ref);
      if (value >> 63 == 0 || !ref.is_expression() || !form.subtracts) return value;
      was_negative = true;
      return 0;
    };
    for (const mapped_region& region : form.regions) {
      counts[region.count_at] = count_of(region.counter);
      if (region.is_branch()) counts[region.count_at + 1] = count_of(region.false_counter);
    }
    return was_negative;
  }

 private:
  std::vector<std::uint64_t> values_;
};

}  // namespace profcore::inline v1::coverage::detail
