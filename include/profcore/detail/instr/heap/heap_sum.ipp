#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <vector>

#include "profcore/detail/base/arena.hpp"
#include "profcore/detail/instr/heap/heap_builder.hpp"
#include "profcore/detail/instr/heap/heap_sum.hpp"
#include "profcore/detail/instr/heap/section_writer.hpp"

namespace profcore::inline v1::instr::detail {

/// Each run's allocations stay apart, as in LLVM: clang calls a stack cold only if every run found it so.
template <class>
struct heap_tables {
  struct accesses {
    std::uint64_t count = 0;
    std::set<data_access::place> places;
  };

  heap_builder<> built;  // Its functions hold no allocations.
  arena memory;
  std::vector<measurement> measured;
  std::vector<parsed_heap::listing> listings;
  table<word_pair, std::uint64_t> call_index;  // By function and stack.
  std::map<std::pair<std::string, std::uint64_t>, accesses> data;
  std::set<std::string> cold_symbols;
  std::set<std::uint64_t> cold_literal_hashes;
  std::uint32_t oldest_version = newest_heap_version;
  bool has_callees = false, lacks_figures = false, overflowed = false, is_before_19 = false;

  /// Takes over `heap` and its allocations, which lie in `memory` and have its numbers of stacks.
  void add(heap_profile& heap, std::span<const measurement> allocations,
           std::span<const parsed_heap::listing> listed, std::uint64_t weight) {
    std::vector<std::uint32_t> stacks(heap.frames.size()), functions;
    const auto renumbered = [&](std::uint32_t stack) { return stack == no_frame ? no_frame : stacks[stack]; };
    for (std::size_t i = 0; i < stacks.size(); ++i)
      stacks[i] = built.push(heap.frames[i], renumbered(heap.frames[i].caller));
    for (heap_function& from : heap.functions) {
      heap_function& to = built.heap.functions[functions.emplace_back(built.index_of(from.name_hash))];
      for (const heap_call& each : from.calls) {
        const auto [index, is_new] = call_index.insert({from.name_hash, renumbered(each.stack)});
        if (is_new) {
          index = to.calls.size();
          to.calls.push_back({renumbered(each.stack)});
        }
        std::vector<std::uint64_t>& callees = to.calls[to_size(index)].callees;
        callees.insert(callees.end(), each.callees.begin(), each.callees.end());
        has_callees = has_callees || !callees.empty();
      }
      from = {};
    }
    const auto first = static_cast<std::uint32_t>(measured.size());
    for (const measurement& each : allocations) measured.push_back({renumbered(each.stack), each.figures});
    for (const auto& [function, allocation] : listed) listings.push_back({functions[function], first + allocation});
    for (data_access& each : heap.data_accesses) {
      accesses& sum = data[{each.symbol, each.symbol.empty() ? each.literal_hash : 0}];
      overflowed = add_weighted(sum.count, each.count, weight) || overflowed;
      sum.places.insert(each.places.begin(), each.places.end());
    }
    cold_symbols.insert(heap.cold_symbols.begin(), heap.cold_symbols.end());
    cold_literal_hashes.insert(heap.cold_literal_hashes.begin(), heap.cold_literal_hashes.end());
  }

  void add(parsed_heap& parsed, std::uint64_t weight) {
    std::vector<measurement> allocations;
    const auto keep = [&](const heap_allocation& each) {
      allocations.push_back({each.stack, memory.copy_one(weighted(each.figures, weight))});
    };
    for (const heap_allocation& each : parsed.shared) keep(each);
    for (std::uint32_t function = 0; function < parsed.heap.functions.size(); ++function) {
      for (const heap_allocation& each : std::exchange(parsed.heap.functions[function].allocations, {})) {
        parsed.listings.push_back({function, static_cast<std::uint32_t>(allocations.size())});
        keep(each);
      }
    }
    add(parsed.heap, allocations, parsed.listings, weight);
  }

  heap_figures weighted(heap_figures figures, std::uint64_t weight) noexcept {
    for (const figure_field& field : std::span(figure_fields).first(weight == 1 ? 0 : figure_count)) {
      if (field.rule != joined_by::sum) continue;
      std::uint64_t product = 0;
      overflowed =
          add_weighted(product, figures.*field.member, weight) || product > largest_value(field) || overflowed;
      figures.*field.member = std::min(product, largest_value(field));
    }
    return figures;
  }

  void put_data(heap_profile& heap) const {
    for (const auto& [key, sum] : data)
      heap.data_accesses.push_back({key.first, key.second, sum.count, {sum.places.begin(), sum.places.end()}});
    heap.cold_symbols.assign(cold_symbols.begin(), cold_symbols.end());
    heap.cold_literal_hashes.assign(cold_literal_hashes.begin(), cold_literal_hashes.end());
  }

  /// The frames in an order that depends only on their content: each is followed by those that it calls.
  /// Returns the new index of each.
  std::vector<std::uint32_t> sort_frames(std::vector<heap_frame>& sorted) const {
    const std::vector<heap_frame>& frames = built.heap.frames;
    std::vector<std::uint32_t> sizes(frames.size(), 1), order(frames.size()), index(frames.size());
    for (std::size_t i = frames.size(); i-- > 0;) {
      if (frames[i].caller != no_frame) sizes[frames[i].caller] += sizes[i];
    }
    const auto key = [&](std::uint32_t i) {
      const heap_frame& frame = frames[i];
      return std::tuple(frame.caller + 1, frame.function, frame.line_offset, frame.column, frame.is_inlined);
    };
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) { return key(a) < key(b); });
    sorted.resize(frames.size());
    for (std::uint32_t i = 0, next = 0; i < order.size(); next += sizes[order[i++]]) {
      heap_frame frame = frames[order[i]];
      const bool is_first_callee = i == 0 || frames[order[i - 1]].caller != frame.caller;
      if (frame.caller != no_frame) frame.caller = index[frame.caller];
      if (is_first_callee) next = frame.caller + 1;
      sorted[index[order[i]] = next] = frame;
    }
    return index;
  }

  /// For each function, by stack and then by figures. They are sorted once, however many functions list them.
  std::vector<std::vector<measurement>> sort_allocations(const std::vector<std::uint32_t>& new_stacks) const {
    struct item {
      measurement allocation;
      std::uint32_t last_listing = no_index;
    };
    std::vector<item> items;
    for (const measurement& each : measured)
      items.push_back({{each.stack == no_frame ? no_frame : new_stacks[each.stack], each.figures}});
    std::vector<std::uint32_t> earlier_listing(listings.size());
    for (std::uint32_t i = 0; i < listings.size(); ++i)
      earlier_listing[i] = std::exchange(items[listings[i].allocation].last_listing, i);
    std::sort(items.begin(), items.end(), [](const item& x, const item& y) {
      const measurement &a = x.allocation, &b = y.allocation;
      return a.stack != b.stack ? a.stack < b.stack : *a.figures < *b.figures;
    });
    std::vector<std::vector<measurement>> lists(built.heap.functions.size());
    for (const item& each : items) {
      for (std::uint32_t i = each.last_listing; i != no_index; i = earlier_listing[i])
        lists[listings[i].function].push_back(each.allocation);
    }
    return lists;
  }

  sorted_heap sorted() const {
    sorted_heap all;
    heap_profile& heap = all.heap;
    const std::vector<std::uint32_t> index = sort_frames(heap.frames);
    const auto renumbered = [&](std::uint32_t stack) { return stack == no_frame ? no_frame : index[stack]; };
    std::vector<std::vector<measurement>> allocations = sort_allocations(index);
    std::vector<word_pair> functions, order;
    for (const heap_function& each : built.heap.functions) functions.push_back({each.name_hash, functions.size()});
    std::sort(functions.begin(), functions.end());
    for (const word_pair& next : functions) {
      const heap_function& from = built.heap.functions[to_size(next.second)];
      heap_function& to = heap.functions.emplace_back(heap_function{from.name_hash});
      all.allocations.push_back(std::move(allocations[to_size(next.second)]));
      order.clear();
      for (const heap_call& each : from.calls) order.push_back({renumbered(each.stack), order.size()});
      std::sort(order.begin(), order.end());
      for (const word_pair& each : order) {
        const std::vector<std::uint64_t>& listed = from.calls[to_size(each.second)].callees;
        const std::set<std::uint64_t> callees(listed.begin(), listed.end());
        to.calls.push_back({static_cast<std::uint32_t>(each.first), {callees.begin(), callees.end()}});
      }
    }
    put_data(heap);
    return all;
  }
};

template <class = void>
void absorb_heap(heap_tables<>& sum, heap_tables<>& spent) {
  spent.put_data(spent.built.heap);
  sum.memory.absorb(std::move(spent.memory));
  sum.add(spent.built.heap, spent.measured, spent.listings, 1);
  sum.oldest_version = std::min(sum.oldest_version, spent.oldest_version);
  sum.lacks_figures |= spent.lacks_figures;
  sum.overflowed |= spent.overflowed;
  sum.is_before_19 |= spent.is_before_19;
}

template <class = void>
result<void> encode_heap(const heap_tables<>& sum, std::uint32_t version, bool all_figures,
                         const warning_handler& on_warning, stored_heap& out) {
  const bool needs_4 =
      sum.has_callees || !sum.data.empty() || !sum.cold_symbols.empty() || !sum.cold_literal_hashes.empty();
  const auto warn_if = [&](bool applies, errc code, pieces what) {
    if (applies) warn(on_warning, fail(code, what));
  };
  warn_if(version == 0 && sum.is_before_19, errc::assumption,
          {"a heap profile is from clang 18 or earlier, which cannot read the result; writing for LLVM 19"});
  warn_if(version == 0 && needs_4 && sum.oldest_version < 4, errc::assumption,
          {"to keep all the data of the heap profiles, the result cannot be read before LLVM 21"});
  if (version == 0) version = needs_4 ? 4 : std::max(sum.oldest_version, oldest_heap_version);
  if (version < oldest_heap_version || version > newest_heap_version) {
    return fail(errc::invalid_argument, {"version of the heap section: expected ", oldest_heap_version, " to ",
                                         newest_heap_version, ", found ", version});
  }
  warn_if(needs_4 && version < 4, errc::data_loss,
          {"the output leaves out callees and static data, which version ", version,
           " of the heap section cannot hold"});
  warn_if(all_figures && sum.lacks_figures, errc::assumption,
          {"a heap profile has only the four figures that the compiler uses; its others are written as 0"});
  warn_if(sum.overflowed, errc::overflow, {"overflow in the heap profile: a figure stops at its largest value"});
  return heap_section_writer<>(sum.sorted(), version, all_figures).write(out);
}

PROFCORE_DEFINITION void heap_sum::add(parsed_heap parsed, std::uint64_t weight) {
  const heap_profile& heap = parsed.heap;
  absorb_ = absorb_heap<>;
  encode_ = encode_heap<>;
  if (!tables_) tables_ = make_owned<heap_tables<>>();
  // Clang 22 writes raw version 5, and clang 19, which writes 4, reads sections up to version 3.
  const bool is_raw = heap.format == file_format::heap_raw;
  if (heap.version != 0)
    tables_->oldest_version = std::min(tables_->oldest_version, is_raw ? heap.version - 1 : heap.version);
  tables_->is_before_19 = tables_->is_before_19 || (is_raw && heap.version < 4);
  tables_->lacks_figures = tables_->lacks_figures || !heap.has_all_figures;
  tables_->add(parsed, weight);
}

}  // namespace profcore::inline v1::instr::detail
