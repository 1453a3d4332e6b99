#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/instr/heap/figures.hpp"
#include "profcore/detail/instr/heap/heap_builder.hpp"
#include "profcore/detail/instr/heap/stored_heap.hpp"

// The heap section has a header of offsets, a list of the figures that it stores, and a hash table of functions.
// Version 2 keeps frames and stacks in two more such tables. From 3 they are arrays: a stack is its length and then
// the numbers of its frames, among which a negative one jumps ahead, into the callers of another stack.
// Version 4 adds callees, a summary and static data.
namespace profcore::inline v1::instr::detail {

inline constexpr std::size_t stored_frame_size = 17;

template <class = void>
class heap_section_reader {
 public:
  heap_section_reader(const stored_heap& section, const limits& bounds)
      : section_(section), bounds_(bounds), budget_(bounds) {}

  result<heap_profile> read() {
    heap_profile& heap = built_.heap;
    cursor in = section_.at(section_.origin, "heap section");
    heap.format = file_format::instr_indexed;
    heap.version = static_cast<std::uint32_t>(in.u64("heap section"));
    std::uint64_t offsets[5] = {};
    for (std::uint32_t i = 0; i < (heap.version == 2 ? 5 : heap.version); ++i) offsets[i] = in.u64("heap section");
    if (heap.version >= 4) in.array(in.u32("heap summary"), 8, "heap summary");
    PROFCORE_DETAIL_TRY(read_schema(in));
    if (heap.version == 2) {
      PROFCORE_DETAIL_TRY(read_hashed_stacks(offsets));
    } else {
      frames_ = in.bytes(offsets[0] - in.offset(), "heap frames");
      stacks_ = in.sub(offsets[1] - in.offset(), "heap stacks");
      visited_.resize(stacks_.remaining() / 4);
    }
    PROFCORE_DETAIL_TRY(
        read_table(in, offsets[heap.version == 2 ? 0 : 2], true,
                   [&](std::uint64_t function, cursor data) { return read_function(function, data); }));
    if (heap.version >= 4 && offsets[3] != 0)
      PROFCORE_DETAIL_TRY(read_data(section_.at(offsets[3], "the static data")));
    return std::move(heap);
  }

 private:
  struct visited_frame {
    std::uint32_t stack = no_frame, depth = 0;
  };

  result<void> read_schema(cursor& in) {
    const std::uint64_t count = in.u64("list of heap figures");
    for (std::uint64_t i = 0; i < count && in; ++i) {
      const location where = in.where();
      const std::uint64_t tag = in.u64("list of heap figures");
      if (in && (tag == 0 || tag > figure_count || i == figure_count))
        return fail(errc::unsupported, where,
                    {"heap figures: expected each of 1 to ", figure_count, " at most once, found ", tag});
      if (!in) break;
      schema_.push_back(&figure_fields[tag - 1]);
      built_.heap.has_all_figures = built_.heap.has_all_figures || !schema_.back()->guides_compiler;
    }
    return in.status();
  }

  result<void> read_table(cursor in, std::uint64_t table_offset, bool has_key_sizes,
                          function_ref<result<void>(std::uint64_t key, cursor data)> visit) const {
    cursor table = section_.at(table_offset, "a hash table of the heap section");
    table.skip(8, "heap section");
    const std::uint64_t items = table.u64("heap section");
    if (!table) return table.error();
    for (std::uint64_t i = 0, in_bucket = 0; i < items && in; ++i, --in_bucket) {
      while (in_bucket == 0 && in) in_bucket = in.u16("bucket size");
      in.skip(has_key_sizes ? 16 : 8, "heap item");
      const std::uint64_t size = in.u64("heap item"), key = in.u64("heap item");
      const cursor data = in.sub(size, "heap item");
      if (in) PROFCORE_DETAIL_TRY(visit(key, data));
    }
    return in.status();
  }

  static heap_frame read_frame(cursor& in) noexcept {
    return {in.u64("heap frame"), in.u32("heap frame"), in.u32("heap frame"), in.u8("heap frame") != 0};
  }

  result<void> read_hashed_stacks(const std::uint64_t (&offsets)[5]) {
    table<std::uint64_t, heap_frame> frames;
    PROFCORE_DETAIL_TRY(read_table(section_.at(offsets[1], "the heap frames"), offsets[2], true,
                                   [&](std::uint64_t id, cursor data) {
                                     frames[id] = read_frame(data);
                                     return data.status();
                                   }));
    return read_table(section_.at(offsets[3], "the heap stacks"), offsets[4], false,
                      [&](std::uint64_t id, cursor data) -> result<void> {
                        std::uint32_t stack = no_frame;
                        for (std::size_t i = data.remaining() / 8; i-- > 0;) {
                          const heap_frame* const frame = frames.find(load<std::uint64_t>(&data.rest()[8 * i]));
                          if (frame == nullptr)
                            return fail(errc::malformed, data.where(),
                                        {"a heap stack has a frame that is not listed"});
                          stack = built_.push(*frame, stack);
                        }
                        stack_of_id_[id] = stack;
                        return {};
                      });
  }

  result<std::uint32_t> read_stack(cursor& in) {
    const location where = in.where();
    const std::uint64_t id = built_.heap.version == 2 ? in.u64("heap stack id") : in.u32("heap stack id");
    if (!in) return in.error();
    if (const std::uint64_t* const stack = stack_of_id_.find(id)) return static_cast<std::uint32_t>(*stack);
    const auto word = [&](std::uint64_t at) { return load<std::uint32_t>(&stacks_.rest()[to_size(4 * at)]); };
    const auto broken = [&] {
      return fail(errc::malformed, where, {"the heap stack ", id, " is not among those stored"});
    };
    if (id >= visited_.size()) return broken();
    // Each place in the array is decoded once, so that stacks which share long chains of callers cost little.
    path_.clear();
    std::uint32_t stack = no_frame, depth = word(id);
    for (std::uint64_t at = id + 1; depth > 0; ++at, --depth) {
      if (at < visited_.size() && word(at) >> 31 != 0) at += 0U - word(at);
      if (at >= visited_.size() || word(at) >= frames_.size() / stored_frame_size) return broken();
      const visited_frame& seen = visited_[to_size(at)];
      if (seen.depth != 0 && seen.depth != depth) return broken();
      stack = seen.stack;
      if (stack != no_frame) break;
      path_.push_back(at);
    }
    for (std::size_t i = path_.size(); i-- > 0;) {
      cursor frame(frames_.subspan(word(path_[i]) * stored_frame_size));
      stack = built_.push(read_frame(frame), stack);
      visited_[to_size(path_[i])] = {stack, ++depth};
    }
    return stack;
  }

  result<void> read_function(std::uint64_t name_hash, cursor in) {
    heap_function& function = built_.function(name_hash);
    for (std::size_t left = in.count(in.u64("number of allocations"), 4, "allocation list"); left > 0; --left) {
      const result<std::uint32_t> stack = read_stack(in);
      if (!stack) return stack.error();
      if (!built_.charge(budget_, sizeof(heap_allocation))) return budget_.error(in.where());
      heap_allocation& added = function.allocations.emplace_back(heap_allocation{*stack});
      for (const figure_field* field : schema_) read_figure(in, *field, added.figures);
    }
    for (std::size_t left = in.count(in.u64("number of calls"), 4, "call list"); left > 0; --left) {
      const result<std::uint32_t> stack = read_stack(in);
      if (!stack) return stack.error();
      if (!built_.charge(budget_, sizeof(heap_call))) return budget_.error(in.where());
      heap_call& added = function.calls.emplace_back(heap_call{*stack});
      if (built_.heap.version >= 4) read_words(in, added.callees, "callee list");
    }
    return in.status();
  }

  static void read_words(cursor& in, std::vector<std::uint64_t>& words, const char* field) {
    words.resize(in.count(in.u64(field), 8, field));
    for (std::uint64_t& word : words) word = in.u64(field);
  }

  result<void> read_data(cursor in) {
    constexpr const char* field = "static data";
    heap_profile& heap = built_.heap;
    const std::uint64_t own_names = in.u64(field);
    in.skip(8, field);  // The number of cold symbols, which are the rest.
    const cursor packed = in.sub(in.u64(field), field);
    in.skip(padding(packed.remaining()), field);
    if (!in) return in.error();
    byte_buffer text;
    const result<std::vector<std::string_view>> names =
        read_names(packed, text, bounds_, "the names of static data");
    if (!names) return names.error();
    for (std::uint64_t i = own_names; i < names->size(); ++i) heap.cold_symbols.emplace_back((*names)[to_size(i)]);
    read_words(in, heap.cold_literal_hashes, field);
    const auto take_name = [&](std::uint64_t index, std::string& name) -> result<void> {
      if (!in) return in.error();
      if (index >= names->size())
        return fail(errc::malformed, in.where(), {"static data: there is no name ", index});
      if (!budget_.spend(sizeof(data_access) + (*names)[to_size(index)].size())) return budget_.error(in.where());
      name = (*names)[to_size(index)];
      return {};
    };
    heap.data_accesses.resize(in.count(in.u64(field), 25, field));
    for (data_access& each : heap.data_accesses) {
      const std::uint64_t id = in.u64(field);
      if (in.u8(field) != 0) {
        each.literal_hash = id;
      } else {
        PROFCORE_DETAIL_TRY(take_name(id, each.symbol));
      }
      each.count = in.u64(field);
      each.places.resize(in.count(in.u64(field), 12, field));
      for (data_access::place& place : each.places) {
        PROFCORE_DETAIL_TRY(take_name(in.u64(field), place.file));
        place.line = in.u32(field);
      }
    }
    return in.status();
  }

  const stored_heap& section_;
  const limits& bounds_;
  memory_budget budget_;
  heap_builder<> built_;
  std::vector<const figure_field*> schema_;
  table<std::uint64_t, std::uint64_t> stack_of_id_;
  byte_span frames_;
  cursor stacks_;
  std::vector<visited_frame> visited_;
  std::vector<std::uint64_t> path_;
};

}  // namespace profcore::inline v1::instr::detail
