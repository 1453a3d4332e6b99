#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/instr/heap/figures.hpp"
#include "profcore/detail/instr/heap/stored_heap.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/instr/heap.hpp"

namespace profcore::inline v1::instr::detail {

/// The allocations of one call stack in one run, without a histogram.
struct measurement {
  std::uint32_t stack = no_frame;
  const heap_figures* figures = nullptr;
};

/// A profile whose allocations are not in its functions, but in a list for each.
struct sorted_heap {
  heap_profile heap;
  std::vector<std::vector<measurement>> allocations;
};

/// Writes the layout that section_reader.hpp describes, as if the section began a file.
template <class = void>
class heap_section_writer {
 public:
  heap_section_writer(const sorted_heap& sorted, std::uint32_t version, bool all_figures)
      : heap_(sorted.heap), allocations_(sorted.allocations), version_(version) {
    for (const figure_field& field : figure_fields) {
      if (all_figures || field.guides_compiler) schema_.push_back(&field);
    }
  }

  result<void> write(stored_heap& section) {
    out_.put_u64(version_);
    out_.put_repeated(0, 8 * std::size_t{version_ == 2 ? 5 : version_});
    if (version_ >= 4) {
      const heap_summary all = summarize(first_listings());
      // The zeros are for hot contexts, which LLVM tells apart only on request.
      const std::uint64_t fields[] = {all.contexts, all.cold_contexts, 0, all.max_cold_size, all.max_other_size, 0};
      out_.put_u32(std::size(fields));
      for (const std::uint64_t field : fields) out_.put_u64(field);
    }
    out_.put_u64(schema_.size());
    for (const figure_field* field : schema_) out_.put_u64(static_cast<std::uint64_t>(field - figure_fields) + 1);
    number_frames();
    if (version_ >= 3) put_arrays();
    std::vector<std::uint64_t> keys;
    for (const heap_function& function : heap_.functions) keys.push_back(function.name_hash);
    PROFCORE_DETAIL_TRY(
        put_table(keys, true, [&](std::size_t i) { put_function(heap_.functions[i], allocations_[i]); }));
    if (version_ == 2) PROFCORE_DETAIL_TRY(put_hashed_stacks());
    if (version_ >= 4) put_data();
    section = {std::string(out_.text()), 0};
    return {};
  }

 private:
  /// Enters the present place as the header's next offset.
  void mark() { store(out_.data() + 8 * ++marks_, std::uint64_t{out_.size()}); }

  /// As much of the profile as its summary depends on.
  heap_profile first_listings() const {
    heap_profile firsts{.functions = {{}}};
    std::vector<bool> is_seen(heap_.frames.size() + 1);
    for (const std::vector<measurement>& listed : allocations_) {
      for (const measurement& each : listed) {
        if (!is_seen[slot_of(each.stack)]) firsts.functions[0].allocations.push_back({each.stack, *each.figures});
        is_seen[slot_of(each.stack)] = true;
      }
    }
    return firsts;
  }

  /// A stored frame has no caller, so many stacks share it.
  void number_frames() {
    table<word_pair, std::uint64_t> numbers[2];
    for (const heap_frame& frame : heap_.frames) {
      const auto [number, is_new] = numbers[frame.is_inlined ? 1 : 0].insert(
          {frame.function, std::uint64_t{frame.line_offset} << 32 | frame.column});
      if (is_new) {
        number = distinct_.size();
        distinct_.push_back(&frame);
      }
      frame_numbers_.push_back(static_cast<std::uint32_t>(number));
    }
    is_listed_.resize(heap_.frames.size() + 1);
    for (const std::vector<measurement>& listed : allocations_) {
      for (const measurement& each : listed) is_listed_[slot_of(each.stack)] = true;
    }
    for (const heap_function& function : heap_.functions) {
      for (const heap_call& each : function.calls) is_listed_[slot_of(each.stack)] = true;
    }
  }

  /// Numbers stacks from 0, the empty one. Subtracting 1 gives the stack again.
  static std::uint32_t slot_of(std::uint32_t stack) noexcept { return stack + 1; }

  void put_frame(const heap_frame& frame) {
    out_.put_u64(frame.function);
    out_.put_u32(frame.line_offset);
    out_.put_u32(frame.column);
    out_.put(static_cast<char>(frame.is_inlined));
  }

  void put_arrays() {
    for (const heap_frame* frame : distinct_) put_frame(*frame);
    mark();
    // The array is built from its end, callers first, since jumps go only ahead.
    std::vector<std::uint32_t> words, place(heap_.frames.size(), no_index), depth(is_listed_.size()), missing;
    const auto next_place = [&] { return static_cast<std::uint32_t>(words.size()); };
    stack_ids_.resize(is_listed_.size());
    for (std::uint32_t slot = 0; slot < is_listed_.size(); ++slot) {
      std::uint32_t frame = slot - 1;
      if (frame != no_frame) depth[slot] = depth[slot_of(heap_.frames[frame].caller)] + 1;
      if (!is_listed_[slot]) continue;
      for (; frame != no_frame && place[frame] == no_index; frame = heap_.frames[frame].caller)
        missing.push_back(frame);
      if (frame != no_frame) words.push_back(place[frame] - next_place());
      for (; !missing.empty(); missing.pop_back()) {
        place[missing.back()] = next_place();
        words.push_back(frame_numbers_[missing.back()]);
      }
      stack_ids_[slot] = next_place();
      words.push_back(depth[slot]);
    }
    for (std::uint32_t& id : stack_ids_) id = next_place() - 1 - id;
    for (std::size_t i = words.size(); i-- > 0;) out_.put_u32(words[i]);
    mark();
  }

  result<void> put_hashed_stacks() {
    std::vector<std::uint64_t> keys(distinct_.size());
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = i;
    mark();
    PROFCORE_DETAIL_TRY(put_table(keys, true, [&](std::size_t i) { put_frame(*distinct_[i]); }));
    keys.clear();
    for (std::size_t slot = 0; slot < is_listed_.size(); ++slot) {
      if (is_listed_[slot]) keys.push_back(slot);
    }
    mark();
    return put_table(keys, false, [&](std::size_t i) {
      for (auto frame = static_cast<std::uint32_t>(keys[i] - 1); frame != no_frame;
           frame = heap_.frames[frame].caller)
        out_.put_u64(frame_numbers_[frame]);
    });
  }

  result<void> put_table(const std::vector<std::uint64_t>& keys, bool has_key_sizes,
                         function_ref<void(std::size_t)> put_item) {
    std::vector<std::uint64_t> buckets(std::bit_ceil(keys.size() * 4 / 3 + 1));
    std::vector<word_pair> order(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) order[i] = {keys[i] & (buckets.size() - 1), i};
    std::sort(order.begin(), order.end());
    for (std::size_t next = 0, end = 0; next < order.size();) {
      while (end < order.size() && order[end].first == order[next].first) ++end;
      if (end - next > 0xffff)
        return fail(errc::limit_exceeded, {"more than 65535 functions share a bucket of the heap section"});
      buckets[to_size(order[next].first)] = out_.size();
      for (out_.put_u16(static_cast<std::uint16_t>(end - next)); next < end; ++next) {
        const std::size_t item = to_size(order[next].second);
        out_.put_u64(keys[item]);
        if (has_key_sizes) out_.put_u64(8);
        out_.put_u64(0);
        out_.put_u64(keys[item]);
        const std::size_t start = out_.size();
        put_item(item);
        store(out_.data() + start - 16, std::uint64_t{out_.size() - start});
      }
    }
    out_.put_repeated(0, padding(out_.size()));
    mark();
    out_.put_u64(buckets.size());
    out_.put_u64(keys.size());
    for (const std::uint64_t offset : buckets) out_.put_u64(offset);
    return {};
  }

  void put_stack(std::uint32_t stack) {
    version_ == 2 ? out_.put_u64(slot_of(stack)) : out_.put_u32(stack_ids_[slot_of(stack)]);
  }

  void put_words(const std::vector<std::uint64_t>& words) {
    out_.put_u64(words.size());
    for (const std::uint64_t word : words) out_.put_u64(word);
  }

  void put_function(const heap_function& function, const std::vector<measurement>& allocations) {
    out_.put_u64(allocations.size());
    for (const measurement& each : allocations) {
      put_stack(each.stack);
      for (const figure_field* field : schema_) {
        const std::uint64_t value = value_of(*each.figures, *field);
        field->width == 4 ? out_.put_u32(static_cast<std::uint32_t>(value)) : out_.put_u64(value);
      }
    }
    out_.put_u64(function.calls.size());
    for (const heap_call& each : function.calls) {
      put_stack(each.stack);
      if (version_ >= 4) put_words(each.callees);
    }
  }

  void put_data() {
    if (heap_.data_accesses.empty() && heap_.cold_symbols.empty() && heap_.cold_literal_hashes.empty()) return;
    mark();
    string_pool own_names;
    byte_buffer accesses, names, block;
    for (const data_access& each : heap_.data_accesses) {
      accesses.put_u64(each.symbol.empty() ? each.literal_hash : own_names.intern(each.symbol));
      accesses.put(static_cast<char>(each.symbol.empty()));
      accesses.put_u64(each.count);
      accesses.put_u64(each.places.size());
      for (const data_access::place& place : each.places) {
        accesses.put_u64(own_names.intern(place.file));
        accesses.put_u32(place.line);
      }
    }
    const auto put_name = [&](std::string_view name) {
      if (!names.empty()) names.put(name_separator);
      names.put(name);
    };
    for (const std::string_view name : own_names.all()) put_name(name);
    for (const std::string& name : heap_.cold_symbols) put_name(name);
    if (!names.empty()) {
      block.put_uleb(names.size());
      block.put_uleb(0);  // Not compressed.
      block.put(names.bytes());
    }
    out_.put_u64(own_names.size());
    out_.put_u64(heap_.cold_symbols.size());
    out_.put_u64(block.size());
    out_.put(block.bytes());
    out_.put_repeated(0, padding(block.size()));
    put_words(heap_.cold_literal_hashes);
    out_.put_u64(heap_.data_accesses.size());
    out_.put(accesses.bytes());
  }

  const heap_profile& heap_;
  const std::vector<std::vector<measurement>>& allocations_;
  std::uint32_t version_;
  std::vector<const figure_field*> schema_;
  std::vector<const heap_frame*> distinct_;
  std::vector<std::uint32_t> frame_numbers_, stack_ids_;
  std::vector<bool> is_listed_;
  byte_buffer out_;
  std::size_t marks_ = 0;
};

}  // namespace profcore::inline v1::instr::detail
