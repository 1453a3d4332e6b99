#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/combine/test_vectors.hpp"

namespace profcore::inline v1::coverage::detail {

/// Adds another measurement of the same branch.
inline void add_branch(branch& sum, const branch& more) noexcept {
  sum.true_count = saturating_add(sum.true_count, more.true_count);
  sum.false_count = saturating_add(sum.false_count, more.false_count);
  for (std::size_t i = 0; i < sum.more_arms.size(); ++i)
    sum.more_arms[i] = saturating_add(sum.more_arms[i], more.more_arms[i]);
  sum.is_true_folded = sum.is_true_folded && more.is_true_folded;
  sum.is_false_folded = sum.is_false_folded && more.is_false_folded;
  sum.is_in_decision = sum.is_in_decision || more.is_in_decision;
}

/// Lists the functions, regions, branches and decisions of a file, each once for all instantiations. Two are the
/// same if they have the same range, and are reached through the same uses of macros.
template <class = void>
class record_uniter {
 public:
  record_uniter(const project<>& all, const compiled_code& code, file& out, bool lists_regions)
      : all_(all), code_(code), out_(out), lists_regions_(lists_regions) {
    // An upper bound, since reserved pages cost nothing until they are used.
    std::size_t most = 0;
    for (const group& one : code.groups) most += code.bodies[one.bodies.front()].shape->regions.size();
    out.regions.reserve(lists_regions ? most : 0);
    out.branches.reserve(most / 4);
  }

  void add(const group& one) {
    list_function(one);
    known_.clear();
    sites_ = 0;
    is_alone_ = one.bodies.size() == 1;
    for (const std::uint32_t index : one.bodies) {
      if (!code_.bodies[index].is_shadowed) add_shape(index);
    }
  }

  /// Puts the records in order of their place in the file's own text.
  void put_in_order() {
    arrange(out_.regions, region_anchors_);
    arrange(out_.branches, branch_anchors_);
    arrange(out_.decisions, decision_anchors_);
  }

 private:
  struct place {
    source_range range;
    std::uint32_t site = 0;
    std::uint32_t detail = 0;  // The kind, and what else must be equal.

    std::uint64_t hash(std::uint64_t seed) const noexcept {
      return hash_words(hash_range(seed, range), site, detail);
    }
    friend bool operator==(const place&, const place&) = default;
  };

  /// One shape can have a place several times, as with a macro's argument. They pair up in turn.
  struct occurrences {
    std::uint32_t first = 0;
    std::vector<std::uint32_t> more;
    std::uint32_t shape = no_index, used = 0;
  };

  template <class Record>
  static void arrange(std::vector<Record>& records, const std::vector<position>& anchors) {
    if (std::is_sorted(anchors.begin(), anchors.end())) return;
    std::vector<word_pair> order(records.size());
    for (std::size_t i = 0; i < order.size(); ++i) order[i] = {key_of(anchors[i]), i};
    std::sort(order.begin(), order.end());
    std::vector<Record> sorted;
    sorted.reserve(records.size());
    for (const word_pair& each : order) sorted.push_back(std::move(records[to_size(each.second)]));
    records = std::move(sorted);
  }

  /// The number that an earlier shape gave the place, or else `fresh`.
  std::uint32_t number_of(const mapped_region& region, std::size_t detail, std::size_t fresh) {
    const auto number = static_cast<std::uint32_t>(fresh);
    if (is_alone_) return number;
    const region_kind kind = region.is_branch() ? region_kind::branch : region.kind;
    const auto found = known_.insert({region.range, site_of_[region.view],
                                      static_cast<std::uint32_t>(detail << 3 | static_cast<unsigned>(kind))});
    occurrences& seen = found.value;
    if (found.is_new) seen.first = number;
    if (std::exchange(seen.shape, shape_) != shape_) seen.used = 0;
    if (seen.used++ == 0) return seen.first;
    if (seen.more.size() < seen.used - 1) seen.more.push_back(number);
    return seen.more[seen.used - 2];
  }

  void list_function(const group& one) {
    function& whole = out_.functions.emplace_back();
    whole.range = one.range;
    whole.instantiations.reserve(one.instances.size());
    for (const std::uint32_t& index : one.instances) {
      if (&one.instances.back() - &index >= 8) prefetch(code_.instances[(&index)[8]].name.data(), 64);
      const instance& each = code_.instances[index];
      if (whole.name.empty() || each.name < whole.name) whole.name = each.name;
      whole.count = saturating_add(whole.count, each.count);
      whole.instantiations.push_back({each.name, each.count});
    }
  }

  void add_shape(std::uint32_t index) {
    const counted_shape& code = code_.bodies[shape_ = index];
    const shape& form = *code.shape;
    site_of_.assign(form.views.size(), 0);
    for (const std::uint32_t view : form.view_order) {
      const std::string_view path = all_.files[form.views[view].file].path;
      for (const mapped_region& each : form.regions_of(form.views[view])) {
        if (each.is_excluded) continue;
        if (each.kind == region_kind::expansion) site_of_[each.expanded_view] = number_of(each, 0, ++sites_);
        if (each.kind == region_kind::code && lists_regions_) list_region(path, code, each);
        if (each.is_branch()) list_branch(path, code, each);
      }
    }
    for (const decision_graph& graph : form.decisions) {
      if (!form.regions[graph.region].is_excluded) list_decision(code, graph);
    }
  }

  void list_region(std::string_view path, const counted_shape& code, const mapped_region& each) {
    const std::uint32_t number = number_of(each, 0, out_.regions.size());
    if (number == out_.regions.size()) {
      region_anchors_.push_back(code.shape->anchor_of(each));
      out_.regions.push_back({region_anchors_.back().line, path, each.range});
    }
    out_.regions[number].count = saturating_add(out_.regions[number].count, code.counts[each.count_at]);
  }

  void list_branch(std::string_view path, const counted_shape& code, const mapped_region& each) {
    const branch next = branch_of(path, code, each);
    const std::uint32_t number = number_of(each, 0, out_.branches.size());
    if (number == out_.branches.size()) {
      branch_anchors_.push_back(code.shape->anchor_of(each));
      out_.branches.push_back(next);
      out_.branches.back().line = branch_anchors_.back().line;
      return;
    }
    add_branch(out_.branches[number], next);
  }

  void list_decision(const counted_shape& code, const decision_graph& graph) {
    const mapped_region& own = code.shape->regions[graph.region];
    decision next = evaluate_decision(all_, code, graph);
    const std::uint32_t number = number_of(own, graph.columns.size(), out_.decisions.size());
    if (number == out_.decisions.size()) {
      decision_anchors_.push_back(code.shape->anchor_of(own));
      next.line = decision_anchors_.back().line;
      out_.decisions.push_back(std::move(next));
      return;
    }
    add_decision(out_.decisions[number], std::move(next));
  }

  const project<>& all_;
  const compiled_code& code_;
  file& out_;
  bool lists_regions_;
  table<place, occurrences> known_;
  std::vector<std::uint32_t> site_of_;  // For each view, the number of the chain of macro uses that leads to it.
  std::vector<position> region_anchors_, branch_anchors_, decision_anchors_;
  std::uint32_t sites_ = 0, shape_ = 0;
  bool is_alone_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
