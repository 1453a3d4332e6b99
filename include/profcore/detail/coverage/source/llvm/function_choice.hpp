#pragma once

// Which candidates become instances, and the index of those by source file.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/pipeline.hpp"
#include "profcore/detail/coverage/source/llvm/catalog.hpp"

namespace profcore::inline v1::coverage::detail {

/// An entry of the account, until it is known whether its file is wanted.
struct function_note {
  std::uint32_t candidate = 0;
  function_fate fate = function_fate::mismatched;
};

template <class = void>
class function_chooser {
 public:
  function_chooser(project<>& all, catalog<>& found)
      : all_(all), found_(found), is_gone_(found.candidates.size()) {}

  std::vector<function_note> notes;

  /// The candidates that are reported.
  std::vector<std::uint32_t> choose(bool needs_names) {
    drop_earlier_builds();
    std::vector<std::uint32_t> kept;
    kept.reserve(found_.candidates.size());
    for (std::uint32_t index = 0; index < found_.candidates.size(); ++index) {
      if (!is_gone_[index] && is_reported(index, needs_names)) kept.push_back(index);
    }
    return kept;
  }

  /// Lists each mapping under the files of its views. From here on `candidate::next` leads through its instances.
  void index_by_file(const std::vector<std::uint32_t>& kept, std::uint32_t reader) {
    found_.mappings_by_file.resize(all_.files.size());
    std::vector<std::uint32_t> files;
    for (const std::uint32_t index : kept) {
      candidate& each = found_.candidates[index];
      stored_mapping& mapping = found_.mappings[each.mapping];
      source_file& own = all_.files[mapping.main_file];
      ++own.weight;
      each.next = std::exchange(mapping.first_instance, index);
      if (each.next != no_index) continue;
      if (own.has_source && all_.keeps_mismatched) own.extents.push_back(mapping.range);
      all_.measures_branches |= mapping.has_branches;
      all_.measures_decisions |= mapping.has_decisions;
      mapping.read_files(files);
      for (const std::uint32_t file : files) {
        std::vector<std::uint32_t>& listed = found_.mappings_by_file[file];
        if (listed.empty()) all_.files[file].items.push_back({reader, file});
        if (listed.empty() || listed.back() != each.mapping) listed.push_back(each.mapping);
        all_.files[file].is_mapped = true;
      }
    }
    all_.measures_regions = true;
    for (const function_note& each : notes)
      all_.files[found_.mappings[found_.candidates[each.candidate].mapping].main_file].is_mapped = true;
  }

  void find_negative_counts(const std::vector<std::uint32_t>& kept, executor_ref threads) {
    constexpr std::size_t step = 4096;
    std::vector<std::vector<std::uint32_t>> negative((kept.size() + step - 1) / step);
    share_out(threads, negative.size(), [&](std::size_t part) {
      mapping_decoder<> decoder(found_, all_.bounds);
      evaluator<> counter;
      for (const std::uint32_t index :
           std::span(kept).subspan(part * step, std::min(step, kept.size() - part * step))) {
        const candidate& each = found_.candidates[index];
        if (each.has_counters() && found_.mappings[each.mapping].subtracts &&
            counter.evaluate(decoder.view(each.mapping), &found_.counters[each.first_counter], combine_mode::llvm))
          negative[part].push_back(index);
      }
    });
    for (const std::vector<std::uint32_t>& part : negative) {
      for (const std::uint32_t index : part) {
        found_.mappings[found_.candidates[index].mapping].has_negative_counts = true;
        notes.push_back({index, function_fate::negative_counts});
      }
    }
  }

 private:
  void drop_earlier_builds() {
    const auto is_earlier = [](const binary_report& each) { return each.fate == binary_fate::earlier_build; };
    if (std::ranges::none_of(all_.account.binaries, is_earlier)) return;
    for (const bool is_gone : {true, false}) {
      for (std::uint32_t i = 0; i < found_.binaries.size(); ++i) {
        if (is_earlier(all_.account.binaries[i]) != is_gone) continue;
        for (const std::uint32_t index : found_.binaries[i].candidates) {
          candidate& each = found_.candidates[index];
          if (!is_gone && is_gone_[index]) each.binary = i;
          is_gone_[index] = is_gone && !each.seen.stands_in;
        }
      }
    }
  }

  /// Whether `test` accepts another candidate of the same name.
  template <class Test>
  bool has_namesake(std::uint32_t index, Test test) const {
    for (std::uint32_t at = found_.names[found_.candidates[index].name].first; at != no_index;
         at = found_.candidates[at].next) {
      if (at != index && !is_gone_[at] && test(found_.candidates[at])) return true;
    }
    return false;
  }

  bool is_mismatched(const candidate& each) const noexcept {
    // If other bodies account for all that the profile has of the name, this one never ran.
    return !each.is_placeholder && !each.seen.is_matched && found_.names[each.name].has_unmapped_hash;
  }

  /// Whether `other`, of the same name, is reported in place of `each`.
  bool gives_way(const candidate& each, const candidate& other) {
    if (each.is_placeholder == other.is_placeholder ? !all_.follows_llvm() : other.is_placeholder) return false;
    found_.mappings[each.mapping].read_files(ours_);
    found_.mappings[other.mapping].read_files(theirs_);
    if (each.is_placeholder != other.is_placeholder) return std::ranges::find(theirs_, ours_[0]) != theirs_.end();
    return (all_.keeps_mismatched || !is_mismatched(other)) && ours_ == theirs_ &&
           std::pair(!other.seen.is_matched, other.order) < std::pair(!each.seen.is_matched, each.order);
  }

  bool is_reported(std::uint32_t index, bool needs_names) {
    const candidate& each = found_.candidates[index];
    const function_name& name = found_.names[each.name];
    const auto note = [&](function_fate fate) { notes.push_back({index, fate}); };
    if (needs_names && !name.is_known()) return note(function_fate::unnamed), false;
    if (is_mismatched(each)) {
      note(name.has_too_few_counters ? function_fate::too_few_counters : function_fate::mismatched);
      if (!all_.keeps_mismatched) return false;
    }
    // Another program has the code of this placeholder, and only that one can say what ran.
    if (each.is_placeholder && !each.seen.is_matched && name.is_in_profile) return false;
    if ((each.seen.has_stand_in && !each.has_counters()) ||
        has_namesake(index, [&](const candidate& other) { return gives_way(each, other); }))
      return false;
    if (each.seen.is_ambiguous && has_namesake(index, [&](const candidate& other) {
          return other.seen.is_ambiguous && other.hash == each.hash;
        }))
      return note(function_fate::ambiguous), false;
    if (each.seen.is_pooled) note(function_fate::pooled);
    if (found_.mappings[each.mapping].has_broken_decisions) note(function_fate::broken_decisions);
    if (name.has_unmapped_hash && each.seen.is_matched && !each.is_placeholder && name.text != "main") {
      const bool is_static = name.text.find_first_of(":;") != std::string_view::npos;
      note(name.has_lost_body && is_static ? function_fate::lost_namesake : function_fate::second_body);
    }
    return true;
  }

  project<>& all_;
  catalog<>& found_;
  std::vector<bool> is_gone_;
  std::vector<std::uint32_t> ours_, theirs_;
};

}  // namespace profcore::inline v1::coverage::detail
