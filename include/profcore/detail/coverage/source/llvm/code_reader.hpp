#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/source/llvm/catalog.hpp"

namespace profcore::inline v1::coverage::detail {

/// A static function's name starts with the path of its translation unit, which reports leave out in that file.
constexpr std::string_view shown_name(std::string_view name, std::string_view path) noexcept {
  const bool has_path = name.size() > path.size() + 1 && (name[path.size()] == ':' || name[path.size()] == ';') &&
                        name.starts_with(path);
  return has_path ? name.substr(path.size() + 1) : name;
}

/// Adds up the instances of one mapping.
template <class = void>
class mapping_counter {
 public:
  mapping_counter(const catalog<>& found, combine_mode mode) noexcept : found_(found), mode_(mode) {}

  /// Valid until the next call, like all that it gives.
  count_span evaluate(const decoded_mapping& mapping, const candidate& one) {
    evaluator_.evaluate(mapping, found_.counters.data() + one.first_counter, mode_);
    return evaluator_.counts;
  }

  /// Empty if none has run.
  count_span total(const decoded_mapping& mapping, const stored_mapping& stored) {
    // Counts are linear in the counters, unless a negative one is taken as 0.
    const bool counts_each = stored.has_negative_counts;
    sums_.assign(counts_each ? mapping.rule.counts.size() : mapping.rule.counters, 0);
    bool has_run = false;
    for (std::uint32_t index = stored.first_instance; index != no_index; index = found_.candidates[index].next) {
      const candidate& each = found_.candidates[index];
      if (!each.has_counters()) continue;
      has_run = true;
      const std::uint64_t* const added =
          counts_each ? evaluate(mapping, each).data() : found_.counters.data() + each.first_counter;
      for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] = saturating_add(sums_[i], added[i]);
    }
    if (!has_run) return {};
    if (counts_each) return sums_;
    evaluator_.evaluate(mapping, sums_.data(), mode_);
    return evaluator_.counts;
  }

 private:
  const catalog<>& found_;
  combine_mode mode_;
  evaluator<> evaluator_;
  std::vector<std::uint64_t> sums_;
};

/// A function that uses macros would be added up again for each file that they come from.
template <class = void>
void keep_shared_totals(const project<>& all, catalog<>& found) {
  mapping_counter<> counter(found, all.combine);
  found.totals.resize(found.decoded.size());
  for (std::size_t i = 0; i < found.decoded.size(); ++i) {
    if (found.decoded[i]->form.views.size() > 1)
      found.totals[i] = found.store.arrays.copy(counter.total(*found.decoded[i], found.mappings[i]));
  }
}

/// Decodes and counts all code that has a view in one file.
template <class = void>
class code_reader {
 public:
  code_reader(const project<>& all, const catalog<>& found, const file_parts& wanted, compiled_code& out)
      : all_(all),
        found_(found),
        wanted_(wanted),
        out_(out),
        decoder_(found, all.bounds),
        counter_(found, all.combine) {}

  void read(std::uint32_t file) {
    out_.file = file;
    const std::vector<std::uint32_t>& mappings = found_.mappings_by_file[file];
    keys_.reserve(wanted_.ignores_names ? 0 : all_.files[file].weight);
    out_.instances.reserve(all_.files[file].weight);
    out_.bodies.reserve(mappings.size());
    std::vector<word_pair> own;  // The start of each mapping, and its index.
    for (const std::uint32_t& index : mappings) {
      if (&mappings.back() - &index >= 8) prefetch(&found_.mappings[(&index)[8]], sizeof(stored_mapping));
      const stored_mapping& stored = found_.mappings[index];
      if (stored.main_file == file && !all_.follows_llvm()) {
        own.push_back({key_of(stored.range.begin), index});
      } else if (const bool is_own = stored.main_file == file || stored.first_file() == file;
                 is_own || wanted_.lines || wanted_.segments || wanted_.guests) {
        add_body(index, is_own);
      }
    }
    // Mappings are far fewer than their instances, which then come nearly in order.
    std::sort(own.begin(), own.end());
    for (const word_pair& each : own) {
      if (&own.back() - &each >= 4)
        prefetch(&found_.candidates[found_.mappings[to_size((&each)[4].second)].first_instance], sizeof(candidate));
      add_body(static_cast<std::uint32_t>(each.second), true);
    }
    give_names();
    put_in_order();
  }

 private:
  void add_body(std::uint32_t index, bool is_own) {
    const stored_mapping& stored = found_.mappings[index];
    const decoded_mapping& mapping = decoder_.keep(index, out_.store);
    const std::size_t first = out_.instances.size();
    if (is_own || (wanted_.guests && has_branch_here(mapping.form))) {
      for (std::uint32_t at = stored.first_instance; at != no_index; at = found_.candidates[at].next)
        add_instance(at, mapping);
    }
    count_span totals = index < found_.totals.size() ? found_.totals[index] : count_span();
    if (totals.empty() && out_.instances.size() == first + 1) totals = out_.instances.back().counts;
    if (totals.empty()) totals = out_.store.arrays.copy(counter_.total(mapping, stored));
    if (totals.empty()) totals = zeros(mapping.rule.counts.size());
    bits_.clear();
    for (std::uint32_t at = stored.first_instance; stored.has_decisions && at != no_index;
         at = found_.candidates[at].next)
      add_bitmap(bits_, found_.bitmaps[found_.candidates[at].bitmap]);
    out_.bodies.push_back({{&mapping.form, totals, out_.store.arrays.copy(bits_)}});
  }

  bool has_branch_here(const shape& form) const noexcept {
    return std::ranges::any_of(form.regions, [&](const mapped_region& each) {
      return !each.has_text() && form.views[each.view].file == out_.file;
    });
  }

  /// The counts of code that never ran, which all such code shares.
  count_span zeros(std::size_t size) {
    if (zeros_.size() < size) zeros_ = out_.store.arrays.copy(std::vector<std::uint64_t>(2 * size));
    return zeros_.first(size);
  }

  void add_instance(std::uint32_t index, const decoded_mapping& mapping) {
    const candidate& each = found_.candidates[index];
    const std::uint32_t entry = mapping.form.regions[mapping.form.entry_region].count_at;
    instance& added = out_.instances.emplace_back();
    added.bitmap = found_.bitmaps[each.bitmap];
    added.body = static_cast<std::uint32_t>(out_.bodies.size());
    added.order = each.order;
    if (!each.has_counters()) {
      added.counts = zeros(mapping.rule.counts.size());
    } else if (wanted_.instance_counts || wanted_.guests) {
      added.counts = out_.store.arrays.copy(counter_.evaluate(mapping, each));
      added.count = added.counts[entry];
    } else if (const counter_ref ref = mapping.rule.counts[entry]; ref.tag() == counter_ref::counter) {
      added.count = found_.counters[each.first_counter + ref.index()];
    } else {
      added.count = counter_.evaluate(mapping, each)[entry];
    }
    if (wanted_.ignores_names) return;
    prefetch(&found_.names[each.name], sizeof(function_name));
    keys_.push_back(
        {all_.follows_llvm() ? word_pair{each.order, 0} : word_pair{key_of(mapping.form.range.begin), 0}, index,
         static_cast<std::uint32_t>(keys_.size())});
  }

  /// A pass of its own, so that it need not wait for each name's memory.
  void give_names() {
    for (sort_key& each : keys_) {
      instance& one = out_.instances[each.instance];
      const function_name& name = found_.names[found_.candidates[each.candidate].name];
      const std::string_view path = all_.files[out_.shape_of(one).views[0].file].path;
      one.name = name.is_bare_symbol && !path.starts_with('_') ? name.text : shown_name(name.text, path);
      each.key.second = name.hash;
    }
  }

  /// LLVM's order is that of the records. Ours depends on nothing but their content.
  void put_in_order() {
    const auto less = [&](const sort_key& a, const sort_key& b) {
      if (a.key != b.key) return a.key < b.key;
      return found_.comes_first(all_, found_.candidates[a.candidate], found_.candidates[b.candidate]);
    };
    if (std::is_sorted(keys_.begin(), keys_.end(), less)) return;
    const auto starts_earlier = [](const sort_key& a, const sort_key& b) { return a.key.first < b.key.first; };
    if (!std::is_sorted(keys_.begin(), keys_.end(), starts_earlier))
      std::sort(keys_.begin(), keys_.end(), starts_earlier);
    for (auto next = keys_.begin(), end = next; next != keys_.end(); next = end) {
      end = std::find_if(next, keys_.end(), [&](const sort_key& each) { return starts_earlier(*next, each); });
      if (end - next > 1) std::sort(next, end, less);
    }
    std::vector<instance> instances;
    std::vector<body> bodies;
    instances.reserve(keys_.size());
    bodies.reserve(out_.bodies.size());
    std::vector<std::uint32_t> places(out_.bodies.size(), no_index);
    const auto place_of = [&](std::uint32_t index) {
      if (places[index] != no_index) return places[index];
      bodies.push_back(out_.bodies[index]);
      return places[index] = static_cast<std::uint32_t>(bodies.size() - 1);
    };
    for (const sort_key& each : keys_) {
      instance& moved = instances.emplace_back(out_.instances[each.instance]);
      moved.body = place_of(moved.body);
    }
    for (std::uint32_t index = 0; index < places.size(); ++index) place_of(index);
    out_.instances = std::move(instances);
    out_.bodies = std::move(bodies);
  }

  struct sort_key {
    word_pair key;
    std::uint32_t candidate, instance;
  };

  const project<>& all_;
  const catalog<>& found_;
  const file_parts& wanted_;
  compiled_code& out_;
  mapping_decoder<> decoder_;
  mapping_counter<> counter_;
  std::vector<sort_key> keys_;
  std::vector<std::uint8_t> bits_;
  count_span zeros_;
};

}  // namespace profcore::inline v1::coverage::detail
