#pragma once

// Which profiles reached some lines. A line ran if one of a few regions did, so those are found once, and each
// profile is then asked only about the functions that have them.

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "profcore/detail/coverage/select/asked_lines.hpp"
#include "profcore/detail/coverage/source/llvm/loader.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class reach_finder {
 public:
  reach_finder(project<>& all, const inputs& from, const load_options& options, executor_ref threads)
      : all_(all),
        loader_(all, from, options, threads),
        found_(*loader_.found),
        reaches_(from.profiles.size() + from.profiles_in_memory.size()) {}

  /// `others` takes the lines for the other sources of coverage.
  result<std::vector<std::string>> find(std::span<const source_line> lines, line_taker others) {
    if (reaches_.empty()) return fail(errc::invalid_argument, {"no profile was given"});
    PROFCORE_DETAIL_TRY(loader_.read_binaries());
    // The index by file takes over the links between namesakes, which matching needs.
    const large_vector<candidate> by_name = found_.candidates;
    PROFCORE_DETAIL_TRY(loader_.index_functions(false));
    PROFCORE_DETAIL_TRY(take_asked_lines(all_, lines, [&](std::uint32_t file, const line_set& asked) {
      const bool has_other_code = others(file, asked);
      return add_lines(file, asked) || has_other_code;
    }));
    found_.candidates = by_name;
    PROFCORE_DETAIL_TRY(loader_.read_runs({[&](run_layout& layout) { keep_deciding(layout); },
                                           [&](run_layout& layout, const run_counts& counts, std::size_t profile) {
                                             if (reaches_[profile] == 0 && reaches(layout, counts))
                                               reaches_[profile] = 1;
                                           },
                                           [](run_layout&) {}}));
    for (const profile_report& each : all_.account.profiles) {
      for (const std::size_t binary : each.binaries) all_.account.binaries[binary].fate = binary_fate::ran;
    }
    std::vector<std::string> names;
    for (std::size_t i = 0; i < reaches_.size(); ++i) {
      if (reaches_[i] != 0) names.push_back(all_.account.profiles[i].path);
    }
    return names;
  }

 private:
  struct deciding_counts {
    const decoded_mapping* mapping = nullptr;
    std::vector<std::uint32_t> places;  // Any one of these counts shows that a line was reached.
  };

  /// Whether any of them holds code.
  bool add_lines(std::uint32_t index, const line_set& lines) {
    compiled_code code;
    code.file = index;
    mapping_decoder<> decoder(found_, all_.bounds);
    const std::vector<std::uint32_t>& mappings = found_.mappings_by_file[index];
    std::vector<const decoded_mapping*> decoded;
    for (const std::uint32_t each : mappings) {
      const decoded_mapping& mapping = *decoded.emplace_back(&decoder.keep(each, store_));
      const auto number = static_cast<std::uint32_t>(code.bodies.size());
      code.bodies.push_back(
          {{&mapping.form, code.store.arrays.copy(std::vector<std::uint64_t>(mapping.rule.counts.size())), {}}});
      code.instances.push_back({{}, 0, {}, {}, number});
    }
    exclude_code(all_, code);
    make_groups(code);
    const source_text<> text(all_.files[index], all_.bounds);
    file_layouts<> layouts(code, combine_mode::united);
    layouts.widen(text);
    const united_lines<> united(layouts, text);
    bool has_code = false;
    std::vector<slot> slots;
    for_each_view_here(code, combine_mode::united, [&](const body& each, const mapped_view& view) {
      make_slots(each, view, same_range::largest, slots);
      const source_range range = range_around(slots);
      if (!lines.meets({range.begin.line, largest_line})) return;
      widen_macro_uses(std::span(slots), text);
      const auto number = static_cast<std::size_t>(&each - code.bodies.data());
      const auto mark = [&](const slot& deciding) {
        has_code = true;
        deciding_[mappings[number]].mapping = decoded[number];
        add_places(*each.shape, view, deciding, deciding_[mappings[number]].places);
      };
      slot_walker<>().for_each_line<line_visitor>(slots, text, [&](const line_slots& here) {
        if (!here.is_mapped || !lines.contains(here.number) || all_.files[index].excluded.contains(here.number))
          return;
        if (here.counts_around() && united.is_innermost(here.number, range_around(slots))) mark(*here.around);
        for (const slot& starting : here.starting) {
          if (starting.is_code()) mark(starting);
        }
      });
    });
    return has_code;
  }

  /// Those of all regions that were made into the slot.
  static void add_places(const shape& form, const mapped_view& view, const slot& deciding,
                         std::vector<std::uint32_t>& places) {
    const mapped_region& first = form.regions[deciding.region];
    const bool is_empty = first.range.begin == first.range.end;
    if (!places.empty() && places.back() == first.count_at) return;
    for (const mapped_region& each : form.regions_of(view)) {
      if (each.range != first.range) continue;
      if (is_empty && each.is_branch()) places.insert(places.end(), {each.count_at, each.count_at + 1});
      if (!is_empty && (each.kind == deciding.kind || each.kind <= region_kind::expansion))
        places.push_back(each.count_at);
    }
    places.push_back(first.count_at);
  }

  void keep_deciding(run_layout& layout) const {
    std::erase_if(layout.matches, [&](const record_match& each) {
      return each.candidate == no_index || each.has_stand_in ||
             !deciding_.contains(found_.candidates[each.candidate].mapping);
    });
  }

  bool reaches(run_layout& layout, const run_counts& counts) const {
    evaluator<> counter;
    return std::ranges::any_of(layout.matches, [&](const record_match& each) {
      const deciding_counts& deciding = deciding_.at(found_.candidates[each.candidate].mapping);
      layout.sums.resize(deciding.mapping->rule.counters);
      for (std::size_t i = 0; i < layout.sums.size(); ++i)
        layout.sums[i] = counts[layout.records[each.record].first_counter + i];
      counter.evaluate(*deciding.mapping, layout.sums.data(), combine_mode::united);
      return std::ranges::any_of(deciding.places, [&](std::uint32_t at) { return counter.counts[at] != 0; });
    });
  }

  project<>& all_;
  llvm_loader<> loader_;
  catalog<>& found_;
  code_store store_;
  std::map<std::uint32_t, deciding_counts> deciding_;  // By mapping.
  std::vector<std::uint8_t> reaches_;
};

}  // namespace profcore::inline v1::coverage::detail
