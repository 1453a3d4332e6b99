#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/ordering.hpp"
#include "profcore/detail/coverage/source/llvm/catalog.hpp"

namespace profcore::inline v1::coverage::detail {

/// A static function's name starts with the path of its translation unit, which reports leave out in that file.
constexpr std::string_view shown_name(std::string_view name, std::string_view path) noexcept {
  const bool has_path = name.size() > path.size() + 1 && (name[path.size()] == ':' || name[path.size()] == ';') &&
                        name.starts_with(path);
  return has_path ? name.substr(path.size() + 1) : name;
}

/// Decodes and counts all code that has a view in one file.
template <class = void>
class code_reader {
 public:
  code_reader(const project<>& all, const catalog<>& found, const file_parts& wanted, compiled_code& out)
      : all_(all), found_(found), wanted_(wanted), out_(out), decoder_(found, all.bounds) {}

  void read(std::uint32_t file) {
    out_.file = file;
    const std::vector<std::uint32_t>& mappings = found_.mappings_by_file[file];
    keys_.reserve(all_.files[file].weight);
    out_.instances.reserve(all_.files[file].weight);
    out_.bodies.reserve(mappings.size());
    for (const std::uint32_t& index : mappings) {
      if (&mappings.back() - &index >= 8) prefetch(&found_.mappings[(&index)[8]], sizeof(stored_mapping));
      if (&mappings.back() - &index >= 4)
        prefetch(&found_.candidates[found_.mappings[(&index)[4]].first_instance], sizeof(candidate));
      const stored_mapping& stored = found_.mappings[index];
      const bool is_own = stored.main_file == file || stored.first_file() == file;
      if (is_own || wanted_.lines || wanted_.segments || wanted_.guests)
        add_body(decoder_.keep(index, out_.store), stored, is_own);
    }
    put_in_order();
  }

 private:
  void add_body(const decoded_mapping& mapping, const stored_mapping& stored, bool is_own) {
    const bool lists = is_own || (wanted_.guests && has_branch_here(mapping.form));
    // Counts are linear in the counters, unless a negative one is taken as 0.
    const bool counts_each = stored.has_negative_counts || (lists && (wanted_.instance_counts || wanted_.guests));
    const bool is_alone = found_.candidates[stored.first_instance].next == no_index;
    sums_.assign(counts_each ? mapping.rule.counts.size() : mapping.rule.counters, 0);
    bits_.clear();
    const std::size_t first = out_.instances.size();
    bool has_run = false;
    for (std::uint32_t index = stored.first_instance; index != no_index; index = found_.candidates[index].next) {
      const candidate& each = found_.candidates[index];
      count_span counts;
      if (each.has_counters()) {
        has_run = true;
        const count_span counters = count_span(found_.counters).subspan(each.first_counter, mapping.rule.counters);
        if (counts_each) counts = evaluate(mapping, counters);
        const count_span added = counts_each ? counts : counters;
        for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] = saturating_add(sums_[i], added[i]);
        add_bitmap(bits_, found_.bitmaps[each.bitmap]);
      }
      if (lists) add_instance(index, mapping, counts);
    }
    const count_span totals = !has_run                           ? zeros(mapping.rule.counts.size())
                              : counts_each && is_alone && lists ? out_.instances[first].counts
                              : counts_each                      ? out_.store.arrays.copy(sums_)
                                                                 : out_.store.arrays.copy(evaluate(mapping, sums_));
    out_.bodies.push_back({{&mapping.form, totals, out_.store.arrays.copy(bits_)}});
  }

  bool has_branch_here(const shape& form) const noexcept {
    return std::any_of(form.regions.begin(), form.regions.end(), [&](const mapped_region& each) {
      return !each.has_text() && form.views[each.view].file == out_.file;
    });
  }

  count_span evaluate(const decoded_mapping& mapping, count_span counters) {
    evaluator_.evaluate(mapping, counters.data(), all_.combine);
    return evaluator_.counts;
  }

  /// All code that never ran shares them.
  count_span zeros(std::size_t size) {
    if (zeros_.size() < size) zeros_ = out_.store.arrays.copy(std::vector<std::uint64_t>(2 * size));
    return zeros_.first(size);
  }

  /// `counts` are its own, if they have been worked out.
  void add_instance(std::uint32_t index, const decoded_mapping& mapping, count_span counts) {
    const candidate& each = found_.candidates[index];
    const std::uint32_t entry = mapping.form.regions[mapping.form.entry_region].count_at;
    instance& added = out_.instances.emplace_back();
    added.bitmap = found_.bitmaps[each.bitmap];
    added.body = static_cast<std::uint32_t>(out_.bodies.size());
    added.order = each.order;
    if (!each.has_counters()) {
      added.counts = zeros(mapping.rule.counts.size());
    } else if (!counts.empty()) {
      added.counts = out_.store.arrays.copy(counts);
      added.count = counts[entry];
    } else if (const counter_ref ref = mapping.rule.counts[entry]; ref.tag() == counter_ref::counter) {
      added.count = found_.counters[each.first_counter + ref.index()];
    } else {
      added.count = evaluate(mapping, count_span(found_.counters).subspan(each.first_counter))[entry];
    }
    if (wanted_.ignores_names) return;
    const function_name& name = found_.names[each.name];
    const std::string_view path = all_.files[mapping.form.views[0].file].path;
    added.name = name.is_bare_symbol && !path.starts_with('_') ? name.text : shown_name(name.text, path);
    const position start = mapping.form.range.begin;
    keys_.push_back({all_.follows_llvm() ? word_pair{each.order, 0}
                                         : word_pair{std::uint64_t{start.line} << 32 | start.column, name.hash},
                     index, static_cast<std::uint32_t>(keys_.size())});
  }

  /// LLVM's order is that of the records. Ours depends on nothing but their content.
  void put_in_order() {
    const auto less = [&](const sort_key& a, const sort_key& b) {
      if (a.key != b.key) return a.key < b.key;
      return found_.comes_first(all_, found_.candidates[a.candidate], found_.candidates[b.candidate]);
    };
    if (std::is_sorted(keys_.begin(), keys_.end(), less)) return;
    std::sort(keys_.begin(), keys_.end(), less);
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
  evaluator<> evaluator_;
  std::vector<sort_key> keys_;
  std::vector<std::uint64_t> sums_;
  std::vector<std::uint8_t> bits_;
  count_span zeros_;
};

}  // namespace profcore::inline v1::coverage::detail
