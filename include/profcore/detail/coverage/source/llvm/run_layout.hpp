#pragma once

// Matching the records of a profile with the binaries' functions. All runs of one binary share the answer.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/source/llvm/run_owners.hpp"

namespace profcore::inline v1::coverage::detail {

/// Where a profile has the counts of one function.
struct stored_record {
  std::uint64_t name_hash = 0, hash = 0;
  std::string_view text;
  std::size_t first_counter = 0, first_byte = 0;
  std::uint32_t counters = 0, bytes = 0;
  std::uint32_t name = no_index;  // In the catalog.
};

/// A record and a candidate that it is for.
struct record_match {
  std::uint32_t record = 0, candidate = no_index;  // None, if only the name is known.
  bool has_rivals = false;                         // The record is also for a function in another place.
  bool stands_in = false, has_stand_in = false;
};

/// A module of raw profiles, or a whole profile of another format.
struct run_layout {
  std::vector<stored_record> records;
  arena text;                 // Of their names,
  std::size_t text_size = 0;  // unless this is 0.
  ownership owners;
  bool is_raw = false, is_ir = false, is_single_byte = false;
  bool is_all_known = false;  // The binaries have the names of all its records.
  bool is_left_out = false;   // They have some, but it is of another build.
  std::vector<record_match> matches;
  std::vector<std::uint32_t> binaries;  // That it fits.
  // For whoever takes its runs.
  std::vector<std::uint64_t> sums;
  std::vector<std::uint8_t> bitmap;
};

template <class = void>
class record_matcher {
 public:
  record_matcher(const project<>& all, const catalog<>& found) : all_(all), found_(found) {}

  /// Sets `matches` and `binaries`.
  void match(run_layout& layout) {
    std::vector<stored_record>& records = layout.records;
    // A profile's order is not the binary's, so each step of a lookup would wait for memory.
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (i + 16 < records.size()) found_.expect(records[i + 16].name_hash);
      if (i + 8 < records.size()) found_.expect_name(records[i + 8].name_hash);
      records[i].name = found_.find(records[i].name_hash);
    }
    const std::size_t unknown =
        std::erase_if(records, [](const stored_record& each) { return each.name == no_index; });
    layout.is_all_known = unknown == 0;
    layout.is_left_out = layout.owners.is_other_build && !records.empty();
    if (layout.is_left_out) records.clear();
    if (layout.is_ir) return;
    const bool prefers_owners = found_.is_contested && !all_.follows_llvm();
    if (prefers_owners) mark(layout.owners.binaries, true);
    layout.matches.reserve(records.size());
    for (std::uint32_t i = 0; i < records.size(); ++i) {
      if (i + 16 < records.size()) prefetch(&found_.names[records[i + 16].name], sizeof(function_name));
      if (i + 8 < records.size())
        prefetch(&found_.candidates[found_.names[records[i + 8].name].first], sizeof(candidate));
      if (i + 4 < records.size())
        prefetch(&found_.mappings[found_.candidates[found_.names[records[i + 4].name].first].mapping],
                 sizeof(stored_mapping));
      match_record(layout, i);
    }
    if (prefers_owners) mark(layout.owners.binaries, false);
    find_binaries(layout);
  }

 private:
  void mark(const std::vector<std::uint32_t>& binaries, bool value) {
    is_marked_.resize(found_.candidates.size());
    for (const std::uint32_t binary : binaries) {
      for (const std::uint32_t each : found_.binaries[binary].candidates) is_marked_[each] = value;
    }
  }

  void match_record(run_layout& layout, std::uint32_t index) {
    const stored_record& record = layout.records[index];
    const bool is_other_main = layout.owners.is_other_program && record.text == "main";
    chosen_.clear();
    bool any_is_owned = false;
    for (std::uint32_t at = found_.names[record.name].first; at != no_index; at = found_.candidates[at].next) {
      const candidate& each = found_.candidates[at];
      const stored_mapping& mapping = found_.mappings[each.mapping];
      // The mappings of one-byte counters never subtract, so one that does is of another build.
      if (each.hash != record.hash || each.is_placeholder || mapping.counters > record.counters ||
          (layout.is_single_byte && mapping.subtracts) || (is_other_main && is_in_program(at)))
        continue;
      const bool is_owned = at < is_marked_.size() && is_marked_[at];
      if (is_owned && !std::exchange(any_is_owned, true)) chosen_.clear();
      if (is_owned || !any_is_owned) chosen_.push_back(at);
    }
    if (chosen_.empty() && !is_other_main) layout.matches.push_back({index});
    if (chosen_.size() > 1 && !all_.follows_llvm()) return share(layout, index);
    for (const std::uint32_t each : chosen_) layout.matches.push_back({index, each});
  }

  bool is_in_program(std::uint32_t index) const {
    const auto holds_it = [&](const mapped_binary& each) {
      return each.is_linked && std::ranges::find(each.candidates, index) != each.candidates.end();
    };
    return found_.binaries[found_.candidates[index].binary].is_linked ||
           (found_.candidates[index].is_in_several && std::ranges::any_of(found_.binaries, holds_it));
  }

  /// Bodies of one text would count its lines twice, so the first stands in for the others.
  void share(run_layout& layout, std::uint32_t record) {
    const auto place_of = [&](std::uint32_t index) {
      const stored_mapping& mapping = found_.mappings[found_.candidates[index].mapping];
      return std::pair(mapping.main_file, mapping.range);
    };
    stable_sort_by(chosen_, [&](std::uint32_t a, std::uint32_t b) {
      return place_of(a) != place_of(b) ? place_of(a) < place_of(b)
                                        : found_.comes_first(all_, found_.candidates[a], found_.candidates[b]);
    });
    const bool has_rivals = place_of(chosen_.front()) != place_of(chosen_.back());
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      const bool is_first = i == 0 || place_of(chosen_[i - 1]) != place_of(chosen_[i]);
      const bool is_last = i + 1 == chosen_.size() || place_of(chosen_[i + 1]) != place_of(chosen_[i]);
      layout.matches.push_back({record, chosen_[i], has_rivals, is_first && !is_last, !is_first});
    }
  }

  /// A profile that does not say who wrote it fits the binaries that alone have one of its functions, and those
  /// that have no function alone.
  void find_binaries(run_layout& layout) {
    std::vector<bool> fits(found_.binaries.size());
    for (const std::uint32_t owner : layout.owners.binaries) fits[owner] = true;
    if (!layout.is_raw || layout.owners.binaries.empty()) {
      is_marked_.resize(found_.candidates.size());
      for (const record_match& each : layout.matches) {
        if (each.candidate == no_index) continue;
        is_marked_[each.candidate] = true;
        const candidate& matched = found_.candidates[each.candidate];
        if (!matched.is_in_several) fits[matched.binary] = true;
      }
      const bool has_any = std::ranges::find(fits, true) != fits.end();
      for (std::uint32_t i = 0; i < fits.size(); ++i) {
        const std::vector<std::uint32_t>& held = found_.binaries[i].candidates;
        if (fits[i] || (has_any && has_function_alone(i))) continue;
        fits[i] = std::ranges::any_of(held, [&](std::uint32_t each) { return is_marked_[each]; });
      }
      for (const record_match& each : layout.matches) {
        if (each.candidate != no_index) is_marked_[each.candidate] = false;
      }
    }
    for (std::uint32_t i = 0; i < fits.size(); ++i) {
      if (fits[i]) layout.binaries.push_back(i);
    }
  }

  bool has_function_alone(std::uint32_t binary) {
    for (std::size_t i = has_function_alone_.size(); i < found_.binaries.size(); ++i) {
      const std::vector<std::uint32_t>& held = found_.binaries[i].candidates;
      has_function_alone_.push_back(std::ranges::any_of(held, [&](std::uint32_t each) {
        return !found_.candidates[each].is_in_several && !found_.candidates[each].is_placeholder;
      }));
    }
    return has_function_alone_[binary];
  }

  const project<>& all_;
  const catalog<>& found_;
  std::vector<bool> is_marked_, has_function_alone_;
  std::vector<std::uint32_t> chosen_;
};

}  // namespace profcore::inline v1::coverage::detail
