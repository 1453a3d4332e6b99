#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/instr/heap/figures.hpp"
#include "profcore/detail/instr/heap/heap_builder.hpp"
#include "profcore/detail/instr/heap/heap_sum.hpp"
#include "profcore/instr/executable.hpp"

namespace profcore::inline v1::instr::detail {

inline constexpr std::uint64_t raw_heap_magic = 0xff6d70726f667281;
inline constexpr std::uint32_t oldest_raw_heap_version = 3, newest_raw_heap_version = 5;

/// The allocations of a raw heap profile, by their stacks of addresses. A process can dump them several times into
/// one file.
template <class = void>
class raw_heap_dumps {
 public:
  struct context {
    heap_allocation allocation;
    byte_span addresses;  // Innermost first.
    location where;
    bool has_stack = false;
  };

  table<std::uint64_t, context> contexts;
  std::vector<code_segment> segments;
  std::uint32_t version = 0;

  result<void> read(byte_span file, memory_budget& budget) {
    for (cursor in(file); !in.at_end();) {
      cursor header = in;
      const std::uint64_t magic = header.u64("header"), word = header.u64("header"), size = header.u64("header");
      if (!header) return header.error();
      if (magic != raw_heap_magic)
        return fail(errc::malformed, in.where(),
                    {"magic: expected the end of the file or a heap profile, found ", hex{magic}});
      if (word < oldest_raw_heap_version || word > newest_raw_heap_version) {
        return fail(errc::unsupported, in.where(),
                    {"raw heap profile version: expected ", oldest_raw_heap_version, " to ",
                     newest_raw_heap_version, ", found ", word});
      }
      version = static_cast<std::uint32_t>(word);
      const cursor dump = in.sub(size, "heap profile");
      cursor offsets = dump;
      offsets.skip(24, "header");
      cursor sections[] = {dump, dump, dump};
      for (cursor& section : sections) section.seek(offsets.u64("header"), "a section");
      if (!offsets) return offsets.error();
      PROFCORE_DETAIL_TRY(read_segments(sections[0], dump.offset() == 0));
      PROFCORE_DETAIL_TRY(read_figures(sections[1], budget));
      PROFCORE_DETAIL_TRY(read_stacks(sections[2]));
    }
    return {};
  }

 private:
  result<void> read_segments(cursor in, bool is_first) {
    constexpr std::size_t id_room = 32;
    const location start = in.where();
    std::vector<code_segment> listed(in.count(in.u64("number of segments"), 32 + id_room, "segment list"));
    for (code_segment& each : listed) {
      each.start = in.u64("segment");
      each.end = in.u64("segment");
      each.load_offset = in.u64("segment");
      const std::uint64_t id_size = in.u64("segment");
      if (id_size > id_room)
        return fail(errc::malformed, in.where(), {"size of a build id: expected at most 32, found ", id_size});
      each.build_id = in.text(id_room, "segment").substr(0, to_size(id_size));
    }
    if (!in) return in.error();
    if (!is_first && listed != segments)
      return fail(errc::unsupported, start, {"the program loaded or unloaded code between two dumps in this file"});
    segments = std::move(listed);
    return {};
  }

  result<void> read_figures(cursor in, memory_budget& budget) {
    const auto fields = std::span(figure_fields).first(version == 3 ? figure_count - 2 : figure_count);
    const std::size_t count = in.count(in.u64("number of allocations"), 140, "allocation list");
    contexts.reserve(count);
    for (std::size_t i = 0; i < count && in; ++i) {
      const location where = in.where();
      const auto [known, is_new] = contexts.insert(in.u64("stack id"));
      heap_allocation next;
      for (const figure_field& field : fields) read_figure(in, field, next.figures);
      const std::size_t buckets = in.count(next.figures.histogram_size, 2, "histogram");
      if (!budget.spend(sizeof(context) + 8 * std::uint64_t{buckets})) return budget.error(where);
      next.histogram.resize(buckets);
      for (std::uint64_t& accesses : next.histogram) {
        accesses = version == 4 ? in.u64("histogram") : in.u16("histogram");
        if (version > 4) accesses = (accesses & 0xfff) << (accesses >> 12);
      }
      if (is_new) {
        known = {std::move(next), {}, where};
      } else {
        join(known.allocation, next);
      }
    }
    return in.status();
  }

  static void join(heap_allocation& into, const heap_allocation& later) {
    heap_figures& figures = into.figures;
    figures.lifetime_overlaps += later.figures.last_allocated_at < figures.last_freed_at ? 1U : 0U;
    figures.same_allocating_cpu += later.figures.last_allocating_cpu == figures.last_allocating_cpu ? 1U : 0U;
    figures.same_freeing_cpu += later.figures.last_freeing_cpu == figures.last_freeing_cpu ? 1U : 0U;
    for (const figure_field& field : figure_fields) {
      if (field.member == nullptr) continue;
      const std::uint64_t a = figures.*field.member, b = later.figures.*field.member;
      figures.*field.member = field.rule == joined_by::sum ? std::min(saturating_add(a, b), largest_value(field))
                              : field.rule == joined_by::least ? std::min(a, b)
                              : field.rule == joined_by::most  ? std::max(a, b)
                                                               : b;
    }
    into.histogram.resize(std::max(into.histogram.size(), later.histogram.size()));
    for (std::size_t i = 0; i < later.histogram.size(); ++i) add_weighted(into.histogram[i], later.histogram[i], 1);
  }

  result<void> read_stacks(cursor in) {
    for (std::size_t left = in.count(in.u64("number of stacks"), 16, "stack list"); left > 0; --left) {
      const location where = in.where();
      const std::uint64_t id = in.u64("stack id");
      const byte_span addresses = in.array(in.u64("stack depth"), 8, "stack");
      context* const owner = in ? contexts.find(id) : nullptr;
      if (owner == nullptr) continue;
      if (std::exchange(owner->has_stack, true) && !same_bytes(owner->addresses, addresses))
        return fail(errc::malformed, where, {"the stack id ", id, " stands for two different stacks"});
      owner->addresses = addresses;
    }
    return in.status();
  }
};

/// Gives the addresses of a raw heap profile their places in the source, and lists the allocations by function.
template <class = void>
class raw_heap_reader {
 public:
  explicit raw_heap_reader(const read_options& options) : options_(options), budget_(options.limits) {}

  result<parsed_heap> read(byte_span file) {
    PROFCORE_DETAIL_TRY(dumps_.read(file, budget_));
    PROFCORE_DETAIL_TRY(match_binaries());
    allocations_.reserve(dumps_.contexts.size());
    for (auto& [id, context] : dumps_.contexts) {
      if (!context.has_stack) return fail(errc::malformed, context.where, {"no stack has the id ", id});
      PROFCORE_DETAIL_TRY(add(context));
    }
    heap_profile& heap = built_.heap;
    if (heap.raw_stacks == 0) {
      return fail(errc::empty,
                  {"none of its ", counted(dumps_.contexts.size(), "call stack"),
                   " has a frame in code with debug information; compile with -gmlt -fdebug-info-for-profiling"});
    }
    for (const auto& [call, stack] : calls_)
      built_.function(call.first).calls.push_back({static_cast<std::uint32_t>(stack)});
    heap.function_names.reserve(names_.size());
    for (const auto& each : names_) heap.function_names.emplace_back(each.value);
    heap.format = file_format::heap_raw;
    heap.version = dumps_.version;
    heap.has_all_figures = true;
    heap.segments = std::move(dumps_.segments);
    return parsed_heap{std::move(heap), std::move(allocations_), std::move(listings_)};
  }

 private:
  struct site {
    std::span<const source_place> places;
    std::size_t listed_calls = 0;  // How many of the places, from the outermost, have it as a call.
  };

  result<void> match_binaries() {
    for (const code_segment& segment : dumps_.segments) {
      for (const profiled_binary& binary : options_.profiled_binaries) {
        if (binary.build_id == segment.build_id) code_.emplace_back(&segment, &binary);
      }
    }
    if (!code_.empty()) return {};
    // The runtime lists the program before its libraries.
    const std::string id = dumps_.segments.empty() ? "" : hex_string(dumps_.segments[0].build_id);
    const std::string program =
        id.empty() ? "has no build id; link it with -Wl,--build-id" : "has the build id " + id;
    if (options_.profiled_binaries.empty())
      return fail(errc::needs_binary, {"a raw heap profile needs ", remedy::instr_profiled_binaries,
                                       "; the program that wrote this one ", program});
    return fail(errc::wrong_binary, {options_.profiled_binaries[0].path,
                                     " is not the program that wrote this profile, which ", program});
  }

  result<site*> site_at(std::uint64_t address) {
    const auto [found, is_new] = sites_.insert(address);
    if (!is_new) return &found;
    for (const auto& [segment, binary] : code_) {
      if (address <= segment->start || address > segment->end) continue;
      const result<std::span<const source_place>> places = binary->locate(address - segment->load_offset);
      if (!places) return places.error();
      // The runtime's wrappers around the C library are not in the program that the compiler will see.
      if (places->empty() || places->back().function.find("__interceptor_") != std::string_view::npos) break;
      found.places = *places;
      for (const source_place& place : *places) names_[place.name_hash] = place.function;
      break;
    }
    return &found;
  }

  std::uint32_t push(std::span<const source_place> places, std::uint32_t stack) {
    for (const source_place& place : places)
      stack = built_.push({place.name_hash, place.line_offset, place.column, &place != places.data()}, stack);
    return stack;
  }

  result<void> add(raw_heap_dumps<>::context& context) {
    path_.clear();
    // The innermost address is in the runtime's own allocator.
    for (std::size_t at = 8; at < context.addresses.size(); at += 8) {
      const auto address = load<std::uint64_t>(&context.addresses[at]);
      const result<site*> found = site_at(address);
      if (!found) return found.error();
      site& each = **found;
      if (each.places.empty()) continue;
      const std::size_t callers = each.places.size() - (path_.empty() ? 1 : 0);
      for (std::size_t i = callers; i > each.listed_calls; --i)
        calls_[{each.places[i - 1].name_hash, address}] = push(each.places, no_frame);
      each.listed_calls = std::max(each.listed_calls, callers);
      path_.push_back(each.places);
    }
    if (path_.empty()) return {};
    heap_allocation& allocation = context.allocation;
    for (std::size_t i = path_.size(); i-- > 0;) allocation.stack = push(path_[i], allocation.stack);
    if (!built_.charge(budget_,
                       path_[0].size() * (sizeof allocation + 8 * std::uint64_t{allocation.histogram.size()})))
      return budget_.error(context.where);
    for (std::size_t i = path_[0].size(); i-- > 0;)
      listings_.push_back(
          {built_.index_of(path_[0][i].name_hash), static_cast<std::uint32_t>(allocations_.size())});
    allocations_.push_back(std::move(allocation));
    ++built_.heap.raw_stacks;
    return {};
  }

  const read_options& options_;
  memory_budget budget_;
  raw_heap_dumps<> dumps_;
  heap_builder<> built_;
  std::vector<heap_allocation> allocations_;
  std::vector<parsed_heap::listing> listings_;
  std::vector<std::pair<const code_segment*, const profiled_binary*>> code_;
  table<std::uint64_t, site> sites_;
  table<std::uint64_t, std::string_view> names_;
  table<word_pair, std::uint64_t> calls_;  // The stack of each function's call at each address.
  std::vector<std::span<const source_place>> path_;
};

}  // namespace profcore::inline v1::instr::detail
