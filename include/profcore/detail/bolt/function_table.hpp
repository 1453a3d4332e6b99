#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/bolt/model.hpp"

namespace profcore::inline v1::bolt::detail {

/// The sums of YAML functions of one binary, by name. Blocks must be in order of id.
template <class = void>
class function_table {
 public:
  bool overflowed() const noexcept { return overflowed_; }

  /// Adds all of `functions`, or none if one has another shape than before. It may move from them.
  result<void> add(std::vector<function>& functions, std::uint64_t weight, std::string_view file) {
    const std::uint32_t source = files_.intern(file);
    return add(functions, weight, [&](std::size_t) { return source; });
  }

  result<void> add(function_table&& other) {
    std::vector<function> functions;
    std::vector<std::uint32_t> sources;
    for (entry& each : other.entries_) {
      if (each.source == no_index) continue;
      functions.push_back(std::move(each.sum));
      sources.push_back(files_.intern(other.files_[each.source]));
    }
    overflowed_ = overflowed_ || other.overflowed_;
    return add(functions, 1, [&](std::size_t i) { return sources[i]; });
  }

  /// In order of id. Unless the table `keeps` them, it moves from its own.
  std::vector<function> sums(bool keeps) {
    std::vector<function*> order;
    for (entry& each : entries_) {
      if (each.source != no_index) order.push_back(&each.sum);
    }
    stable_sort_by(order, [](const function* a, const function* b) {
      return a->id != b->id ? a->id < b->id : a->name < b->name;
    });
    std::vector<function> functions;
    functions.reserve(order.size());
    for (function* each : order) keeps ? functions.push_back(*each) : functions.push_back(std::move(*each));
    return functions;
  }

 private:
  struct entry {
    function sum;
    std::uint32_t source = no_index;  // The first file that had it, or none if only rejected inputs did.
    std::uint32_t last_input = 0;
  };

  result<void> add(std::vector<function>& functions, std::uint64_t weight,
                   function_ref<std::uint32_t(std::size_t)> source_of) {
    ++input_;
    std::vector<std::uint32_t> slots(functions.size());
    for (std::size_t i = 0; i < functions.size(); ++i) {
      slots[i] = names_.intern(functions[i].name);
      if (slots[i] == entries_.size()) entries_.emplace_back();
      PROFCORE_DETAIL_TRY(in_file(check(entries_[slots[i]], functions[i]), files_[source_of(i)]));
    }
    for (std::size_t i = 0; i < functions.size(); ++i) {
      entry& slot = entries_[slots[i]];
      if (weight != 1) scale(functions[i], weight);
      if (slot.source != no_index) {
        add(slot.sum, functions[i]);
      } else {
        slot.sum = std::move(functions[i]);
        slot.source = source_of(i);
      }
    }
    return {};
  }

  result<void> check(entry& slot, const function& added) {
    if (std::exchange(slot.last_input, input_) == input_) {
      return fail(errc::duplicate, {"the function ", quoted{added.name}, " is listed twice"});
    }
    const char* const difference = slot.source == no_index ? nullptr : difference_between(slot.sum, added);
    if (difference == nullptr) return {};
    const std::string_view other = files_[slot.source];
    return fail(
        errc::incompatible,
        {quoted{added.name}, " has another ", difference, " than in ", other.empty() ? "an earlier input" : other,
         ", so the two come from different builds; carry both over to one with ", remedy::stale_retarget});
  }

  template <class T>
  static bool clash(const std::vector<T>& a, const std::vector<T>& b) {
    return !a.empty() && !b.empty() && a != b;
  }
  static bool clash(std::uint64_t a, std::uint64_t b) noexcept { return a != 0 && b != 0 && a != b; }

  static const char* difference_between(const function& sum, const function& added) {
    if (sum.hash != added.hash) return "hash";
    if (sum.block_count != added.block_count) return "number of blocks";
    if (sum.id != added.id) return "id";
    if (clash(sum.inline_tree, added.inline_tree)) return "inline tree";
    if (clash(sum.guid, added.guid) || clash(sum.checksum, added.checksum)) return "probe descriptor";
    std::size_t next = 0;
    for (const block& each : added.blocks) {
      if (!seek(sum.blocks, sum.blocks.size(), each.id, next)) continue;
      const block& known = sum.blocks[next];
      if (known.instructions != each.instructions) return "number of instructions in a block";
      if (clash(known.hash, each.hash)) return "block hash";
      if (clash(known.probes, each.probes) || clash(known.flat_probes, each.flat_probes)) return "probe in a block";
    }
    return nullptr;
  }

  static bool seek(const std::vector<block>& blocks, std::size_t size, std::uint32_t id,
                   std::size_t& next) noexcept {
    while (next < size && blocks[next].id < id) ++next;
    return next < size && blocks[next].id == id;
  }

  void scale(function& counted, std::uint64_t weight) noexcept {
    const auto multiply = [&](std::uint64_t& first, std::uint64_t& second) {
      overflowed_ |= add_weighted(first, first, weight - 1);
      overflowed_ |= add_weighted(second, second, weight - 1);
    };
    multiply(counted.executions, counted.external_entries);
    for (block& each : counted.blocks) {
      multiply(each.executions, each.events);
      for (call& site : each.calls) multiply(site.count, site.mispredicted);
      for (successor& edge : each.successors) multiply(edge.count, edge.mispredicted);
    }
  }

  void add(std::uint64_t& total, std::uint64_t count) noexcept { overflowed_ |= add_weighted(total, count, 1); }

  void add(function& sum, function& added) {
    add(sum.executions, added.executions);
    add(sum.external_entries, added.external_entries);
    sum.guid = std::max(sum.guid, added.guid);
    sum.checksum = std::max(sum.checksum, added.checksum);
    sum.is_rewritable = sum.is_rewritable && added.is_rewritable;
    if (sum.inline_tree.empty()) sum.inline_tree.swap(added.inline_tree);
    const std::size_t known = sum.blocks.size();
    std::size_t next = 0;
    for (block& each : added.blocks) {
      seek(sum.blocks, known, each.id, next) ? add(sum.blocks[next], each) : sum.blocks.push_back(std::move(each));
    }
    if (sum.blocks.size() > known) sort_blocks(sum.blocks);
  }

  void add(block& sum, block& added) {
    add(sum.executions, added.executions);
    add(sum.events, added.events);
    sum.hash = std::max(sum.hash, added.hash);
    add(sum.calls, added.calls);
    add(sum.successors, added.successors);
    if (sum.probes.empty()) sum.probes.swap(added.probes);
    if (sum.flat_probes.empty()) sum.flat_probes.swap(added.flat_probes);
  }

  void add(successor& sum, const successor& added) noexcept {
    add(sum.count, added.count);
    add(sum.mispredicted, added.mispredicted);
  }

  void add(call& sum, const call& added) noexcept {
    add(sum.count, added.count);
    add(sum.mispredicted, added.mispredicted);
    sum.probe = std::max(sum.probe, added.probe);
    sum.probe_node = std::max(sum.probe_node, added.probe_node);
    sum.is_indirect = std::max(sum.is_indirect, added.is_indirect);
  }

  static word_pair key_of(const successor& edge) noexcept { return {edge.block, 0}; }
  static word_pair key_of(const call& site) noexcept {
    return {site.offset, std::uint64_t{site.callee} << 32 | site.entry};
  }

  /// A list keeps its order while every input agrees on it, and is sorted once they don't.
  template <class T>
  void add(std::vector<T>& sum, std::vector<T>& added) {
    if (sum.empty() || added.empty()) return sum.empty() ? sum.swap(added) : void();
    bool is_same = sum.size() == added.size();
    for (std::size_t i = 0; is_same && i < sum.size(); ++i) is_same = key_of(sum[i]) == key_of(added[i]);
    if (is_same) {
      for (std::size_t i = 0; i < sum.size(); ++i) add(sum[i], added[i]);
      return;
    }
    for (const T& each : added) sum.push_back(each);
    std::sort(sum.begin(), sum.end(), [](const T& a, const T& b) { return key_of(a) < key_of(b); });
    std::size_t last = 0;
    for (std::size_t i = 1; i < sum.size(); ++i) {
      key_of(sum[i]) == key_of(sum[last]) ? add(sum[last], sum[i]) : void(sum[++last] = sum[i]);
    }
    sum.resize(last + 1);
  }

  string_pool names_, files_;
  std::vector<entry> entries_;  // By id in `names_`.
  std::uint32_t input_ = 0;
  bool overflowed_ = false;
};

}  // namespace profcore::inline v1::bolt::detail
