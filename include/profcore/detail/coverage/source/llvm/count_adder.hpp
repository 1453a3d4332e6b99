#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>

#include "profcore/detail/coverage/source/llvm/profile_reader.hpp"

namespace profcore::inline v1::coverage::detail {

/// Sums the runs of a layout as plain vectors, and hands the sums to the candidates when the layout ends.
template <class = void>
class count_adder {
 public:
  explicit count_adder(catalog<>& found) : found_(found) {
    // A growing vector holds its items twice for a while, and reserved pages cost nothing until they are used.
    constexpr std::size_t usual_counters = 4;
    found.counters.reserve(usual_counters * found.candidates.size());
  }

  static void take(run_layout& layout, const run_counts& counts) {
    if (layout.is_ir) return;
    layout.sums.resize(counts.size());
    for (std::size_t i = 0; i < layout.sums.size(); ++i) layout.sums[i] = saturating_add(layout.sums[i], counts[i]);
    add_bitmap(layout.bitmap, counts.bitmap);
  }

  void retire(run_layout& layout) {
    const std::scoped_lock lock(mutex_);
    give_names(layout);
    if (layout.sums.empty()) return;
    for (const std::uint32_t owner : layout.owners.binaries) {
      found_.binaries[owner].may_have_run = true;
      found_.binaries[owner].has_run |= layout.owners.is_sure || layout.owners.is_pooled;
    }
    const std::vector<record_match>& matches = layout.matches;
    for (std::size_t i = 0; i < matches.size(); ++i) {
      if (i + 8 < matches.size() && matches[i + 8].candidate != no_index)
        prefetch(&found_.candidates[matches[i + 8].candidate], sizeof(candidate));
      const stored_record& record = layout.records[matches[i].record];
      const count_span counters = count_span(layout.sums).subspan(record.first_counter, record.counters);
      if (matches[i].candidate == no_index) {
        note_unmapped(record, counters, layout);
      } else {
        add(matches[i], counters, layout);
      }
    }
  }

 private:
  static bool any_ran(count_span counters) noexcept {
    return std::ranges::any_of(counters, [](std::uint64_t count) { return count != 0; });
  }

  /// The catalog takes the text of the names if it needs most of it, and copies of the new ones otherwise.
  void give_names(run_layout& layout) {
    std::size_t needed = 0;
    for (const stored_record& each : layout.records)
      needed += found_.names[each.name].text.empty() ? each.text.size() : 0;
    const bool takes_all = layout.text_size != 0 && needed > layout.text_size / 4 * 3;
    for (const stored_record& each : layout.records) {
      function_name& name = found_.names[each.name];
      if (name.text.empty()) found_.give_name(name, takes_all ? each.text : found_.text.copy(each.text));
      const bool is_other_main = layout.owners.is_other_program && each.text == "main";
      if (!layout.is_ir && !is_other_main) name.is_in_profile = true;
    }
    if (takes_all) found_.text.absorb(std::move(layout.text));
  }

  void note_unmapped(const stored_record& record, count_span counters, const run_layout& layout) {
    function_name& name = found_.names[record.name];
    // Some compilers give a placeholder a record too.
    const bool is_idle = record.hash == 0 && !counters.empty() && counters[0] == 0;
    if (!is_idle) name.has_unmapped_hash = true;
    if (layout.is_raw && !layout.owners.binaries.empty() && any_ran(counters)) name.has_lost_body = true;
    for (std::uint32_t at = name.first; at != no_index; at = found_.candidates[at].next) {
      candidate& each = found_.candidates[at];
      if (each.is_placeholder && is_idle) each.seen.is_matched = true;
      if (each.hash == record.hash && !each.is_placeholder) name.has_too_few_counters = true;
    }
  }

  void add(const record_match& match, count_span counters, const run_layout& layout) {
    candidate& to = found_.candidates[match.candidate];
    to.seen.is_matched = true;
    if (match.stands_in) to.seen.stands_in = true;
    if (match.has_stand_in) to.seen.has_stand_in = true;
    if (match.has_stand_in || !any_ran(counters)) return;
    if (match.has_rivals && layout.owners.is_pooled) to.seen.is_pooled = true;
    if (match.has_rivals && !layout.owners.is_pooled) to.seen.is_ambiguous = true;
    const stored_mapping& mapping = found_.mappings[to.mapping];
    if (!to.has_counters()) {
      to.first_counter = static_cast<std::uint32_t>(found_.counters.size());
      found_.counters.resize(found_.counters.size() + mapping.counters);
    }
    for (std::size_t i = 0; i < mapping.counters; ++i)
      found_.counters[to.first_counter + i] = saturating_add(found_.counters[to.first_counter + i], counters[i]);
    const stored_record& record = layout.records[match.record];
    if (record.bytes == 0 || !mapping.has_decisions) return;
    if (to.bitmap == 0) {
      to.bitmap = static_cast<std::uint32_t>(found_.bitmaps.size());
      found_.bitmaps.emplace_back();
    }
    add_bitmap(found_.bitmaps[to.bitmap], bitmap_span(layout.bitmap).subspan(record.first_byte, record.bytes));
  }

  catalog<>& found_;
  std::mutex mutex_;
};

}  // namespace profcore::inline v1::coverage::detail
