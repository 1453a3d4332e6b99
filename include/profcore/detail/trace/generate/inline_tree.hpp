#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/trace/generate/profile_tree.hpp"
#include "profcore/sample/normalize.hpp"

// A profile without contexts is counted into an `inline_tree`, a part at a time, and made by an `inline_builder`.

namespace profcore::inline v1::trace::detail {

/// Scopes and counts are only appended, so nothing is looked up, and equal ones may repeat. Names are borrowed.
template <class = void>
struct inline_tree {
  /// A function, or one inlined copy of it. Its total leaves out its inlinees.
  struct node {
    std::string_view function;
    sample::line_location at;
    std::uint32_t earlier_sibling, last_inlinee = no_index, last_count = no_index;
    std::uint64_t total = 0, head = 0, checksum = 0;
  };
  struct line_count {
    sample::line_location at;
    std::uint64_t count;
    std::string_view callee;  // Without one it counts the line itself.
    std::uint32_t earlier;
  };

  std::vector<node> nodes;
  std::vector<line_count> counts;
  std::uint32_t last_outermost = no_index;

  /// `caller` is `no_index` for a function that is not inlined.
  std::uint32_t add(std::uint32_t caller, sample::line_location at, std::string_view function) {
    const auto id = static_cast<std::uint32_t>(nodes.size());
    const bool is_inlined = caller != no_index;
    const std::uint32_t sibling = std::exchange(is_inlined ? nodes[caller].last_inlinee : last_outermost, id);
    nodes.push_back({function, is_inlined ? at : sample::line_location{}, sibling});
    return id;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void count(std::uint32_t id, sample::line_location at, std::uint64_t times,
                                           std::string_view callee = {}) {
    const auto index = static_cast<std::uint32_t>(counts.size());
    counts.push_back({at, times, callee, std::exchange(nodes[id].last_count, index)});
  }

  void clear() noexcept {
    nodes.clear();
    counts.clear();
    last_outermost = no_index;
  }
};

/// By lines, a line has the count of its hottest copy, and names lose the suffixes that compilers add.
/// By probes, copies are summed, and names stay as they are.
enum class counted_by : bool { lines, probes };

/// Joins what is equal. It allocates the model in the order in which its readers will walk it.
template <class = void>
class inline_builder {
 public:
  explicit inline_builder(counted_by basis) noexcept : basis_(basis) {}

  void add(const inline_tree<>& tree) {
    tree_ = &tree;
    push_siblings(tree.last_outermost);
    build_list(functions_, 0);
  }

  void add(inline_builder&& other) { sample::detail::move_to_end(functions_, other.functions_); }

  /// In the model's order.
  std::vector<sample::function> finish(bool totals_from_lines) && {
    sample::detail::sort_and_join(
        functions_, sample::detail::model_order{}, [&](sample::function& kept, sample::function& other) {
          add_samples(kept, other, basis_ == counted_by::probes ? saturating_add : larger);
        });
    for (sample::function& top : functions_) {
      raise_to_calls(top);
      if (totals_from_lines) recount(top);
    }
    return std::move(functions_);
  }

 private:
  using node = typename inline_tree<>::node;
  using line_count = typename inline_tree<>::line_count;
  struct line_total {
    sample::line_location at;
    std::uint64_t count;
  };

  /// C++ names are long, so they are known by their addresses. Valid until the next call.
  const sample::function_name& spelling(std::string_view name) {
    const auto [known, is_new] = spellings_.insert({reinterpret_cast<std::uintptr_t>(name.data()), name.size()});
    if (is_new) known = listed(name);
    return known;
  }

  std::string_view listed(std::string_view name) const noexcept {
    return basis_ == counted_by::lines ? canonical_name(name) : name;
  }

  std::strong_ordering compare(const node& a, const node& b) const noexcept {
    if (a.at != b.at) return a.at <=> b.at;
    if (a.function.data() == b.function.data() && a.function.size() == b.function.size())
      return std::strong_ordering::equal;
    return listed(a.function).compare(listed(b.function)) <=> 0;
  }

  static std::uint64_t larger(std::uint64_t a, std::uint64_t b) noexcept { return std::max(a, b); }

  void combine(std::uint64_t& total, std::uint64_t count) const noexcept {
    total = basis_ == counted_by::probes ? saturating_add(total, count) : std::max(total, count);
  }

  void push_siblings(std::uint32_t last) {
    for (std::uint32_t id = last; id != no_index; id = tree_->nodes[id].earlier_sibling)
      pending_.push_back(&tree_->nodes[id]);
  }

  /// Appends the nodes from `pending_[first]` on to `list`, and takes them off.
  void build_list(std::vector<sample::function>& list, std::size_t first) {
    const std::size_t end = pending_.size();
    std::sort(pending_.begin() + static_cast<std::ptrdiff_t>(first), pending_.end(),
              [&](const node* a, const node* b) {
                const std::strong_ordering order = compare(*a, *b);
                return order != 0 ? order < 0 : a > b;
              });
    if (list.empty()) list.reserve(end - first);
    for (std::size_t begin = first, i = first + 1; i <= end; ++i) {
      if (i == end || compare(*pending_[begin], *pending_[i]) != 0)
        build(list.emplace_back(), std::exchange(begin, i), i);
    }
    pending_.resize(first);
  }

  /// Sums the equal nodes from `pending_[begin]` to before `pending_[end]`.
  void build(sample::function& samples, std::size_t begin, std::size_t end) {
    const std::size_t first_inlinee = pending_.size();
    samples.name = spelling(pending_[begin]->function);
    samples.at = pending_[begin]->at;
    samples.checksum = pending_[begin]->checksum;
    lines_.clear();
    calls_.clear();
    for (std::size_t i = begin; i < end; ++i) {
      const node& copy = *pending_[i];
      increase(samples.total, copy.total);
      increase(samples.head, copy.head);
      for (std::uint32_t k = copy.last_count; k != no_index; k = tree_->counts[k].earlier)
        add_line(tree_->counts[k]);
      push_siblings(copy.last_inlinee);
    }
    if (!lines_.empty()) build_body(samples);
    for (const line_count* call : calls_)
      increase(samples.line_at(call->at).calls_to(spelling(call->callee)), call->count);
    if (pending_.size() > first_inlinee) build_list(samples.inlinees, first_inlinee);
    for (const sample::function& inlinee : samples.inlinees) increase(samples.total, inlinee.total);
  }

  void add_line(const line_count& each) {
    if (!each.callee.empty()) return calls_.push_back(&each);
    if (lines_.empty() || lines_.back().at != each.at) return lines_.push_back({each.at, each.count});
    combine(lines_.back().count, each.count);
  }

  void build_body(sample::function& samples) {
    std::sort(lines_.begin(), lines_.end(), [](const line_total& a, const line_total& b) { return a.at < b.at; });
    std::size_t distinct = 1;
    for (std::size_t i = 1; i < lines_.size(); ++i) distinct += lines_[i].at != lines_[i - 1].at ? 1U : 0U;
    samples.body.reserve(distinct);
    for (const auto& [at, count] : lines_) {
      if (samples.body.empty() || samples.body.back().at != at) samples.body.push_back({at});
      combine(samples.body.back().count, count);
    }
  }

  static void recount(sample::function& samples) noexcept {
    total_from_lines(samples);
    for (sample::function& inlinee : samples.inlinees) {
      recount(inlinee);
      increase(samples.total, inlinee.total);
    }
  }

  counted_by basis_;
  const inline_tree<>* tree_ = nullptr;
  std::vector<sample::function> functions_;
  table<word_pair, sample::function_name> spellings_;
  std::vector<const node*> pending_;  // A stack of the siblings at each depth.
  std::vector<line_total> lines_;
  std::vector<const line_count*> calls_;
};

}  // namespace profcore::inline v1::trace::detail
