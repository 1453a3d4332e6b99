#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "profcore/instr.hpp"
#include "support/fuzz.hpp"

namespace instr_fuzz {
using namespace profcore;
using support::require;
using support::require_ok;

inline bool same_counts(const instr::record& a, const instr::record& b) {
  const auto same = [](auto left, auto right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  };
  for (const instr::value_kind kind : instr::value_kinds) {
    if (a.sites(kind).size() != b.sites(kind).size()) return false;
    for (std::size_t i = 0; i < a.sites(kind).size(); ++i) {
      const instr::value_site left = a.sites(kind)[i], right = b.sites(kind)[i];
      if (!std::equal(left.begin(), left.end(), right.begin(), right.end(),
                      [](const auto& x, const auto& y) { return x.count == y.count; }))
        return false;
    }
  }
  return a.name == b.name && a.hash == b.hash && same(a.counters, b.counters) && same(a.bitmap, b.bitmap);
}

inline void check_indexed(const instr::profile& data) {
  const instr::write_options options{.indexed_version = 14, .keep_vtable_names = true};
  memory_sink indexed, again;
  require_ok(instr::write(data, indexed, options));
  const result<instr::profile> read_back = instr::read(memory_stream(indexed.text()));
  require_ok(read_back);
  require_ok(instr::write(*read_back, again, options));
  require(again.text() == indexed.text(), "an indexed profile survives a round trip");

  result<instr::indexed_reader> reader = instr::indexed_reader::open(as_bytes(indexed.text()));
  require_ok(reader);
  for (const instr::record& each : data.records()) {
    const result<instr::record> found = reader->find(each.name, each.hash);
    require(found && same_counts(*found, each), "a lookup finds each record");
    require(bool(reader->find(each.name, each.hash + 1)) == (data.find(each.name, each.hash + 1) != nullptr),
            "a lookup finds no other");
  }
}

inline void check_text(const instr::profile& data) {
  memory_sink text;
  const result<void> written =
      instr::write(data, text, {.format = file_format::instr_text, .keep_vtable_names = true});
  if (!written) {
    return require(written.error().code() == errc::data_loss && data.metadata().format != file_format::instr_text,
                   "text refuses only names, and none that came from text");
  }
  const result<instr::profile> read_back = instr::read(memory_stream(text.text()));
  require_ok(read_back);
  require(std::equal(data.records().begin(), data.records().end(), read_back->records().begin(),
                     read_back->records().end(), same_counts),
          "text keeps every record and count");
}

/// Against the plainest sum of the stored records. The second addition takes the path for a known binary.
inline void check_sum(std::string_view input, const instr::record_list& stored) {
  instr::merge_options tolerant;
  tolerant.allow_loss = true;
  instr::merger twice(tolerant);
  for (const std::uint64_t weight : {1U, 3U}) require_ok(twice.add(memory_stream(input), weight));
  const result<instr::profile> sum = twice.finish();
  require_ok(sum);
  // Of rivals in size, the merger keeps one whole.
  std::map<std::tuple<std::string_view, std::uint64_t, std::size_t>, std::vector<std::uint64_t>> expected;
  for (const instr::record& each : stored.records()) {
    if (each.has_pseudo_counts()) return;
    require(sum->find(each.name, each.hash) != nullptr, "the sum has every function");
    std::vector<std::uint64_t>& counters = expected[{each.name, each.hash, each.counters.size()}];
    counters.resize(each.counters.size());
    for (std::size_t i = 0; i < counters.size(); ++i) {
      detail::add_weighted(counters[i], each.counters[i], 4);
      counters[i] = std::min(counters[i], instr::detail::largest_count);
    }
  }
  for (const instr::record& each : sum->records()) {
    const std::vector<std::uint64_t>& counters = expected[{each.name, each.hash, each.counters.size()}];
    require(std::equal(counters.begin(), counters.end(), each.counters.begin(), each.counters.end()),
            "weights of 1 and 3 give four times each count");
  }
}

inline void exercise(std::string_view input) {
  bool was_warned = false;
  const instr::read_options options{.limits = {.max_buffered_bytes = 1 << 22, .max_inflated_bytes = 1 << 24},
                                    .on_warning = [&](const diagnostic& warning) {
                                      was_warned |= warning.message().find("2^56") != std::string::npos;
                                    }};
  const result<instr::record_list> stored = instr::read_as_stored(memory_stream(input), options);
  const result<instr::profile> data = instr::read(memory_stream(input), options);
  require(bool(data) == bool(stored) || (stored && was_warned),
          "the merger and the scanner accept the same inputs, apart from impossible counters");
  if (!data) return support::require_place(data.error());
  check_indexed(*data);
  check_text(*data);
  if (instr::heap_of(*stored)) check_sum(input, *stored);

  // The input's own hash table may be damaged where a scan never looks.
  result<instr::indexed_reader> reader = instr::indexed_reader::open(as_bytes(input));
  for (const instr::record& each : reader ? data->records() : std::span<const instr::record>()) {
    const result<instr::record> found = reader->find(each.name, each.hash);
    found ? require(found->name == each.name && found->hash == each.hash, "a lookup finds what it was asked for")
          : support::require_place(found.error());
  }
}

/// Every allocation and call with its frames, whatever their order and numbers. They are in deques, since
/// libstdc++ 12.2 orders vectors of words wrongly on big-endian hosts.
inline std::multiset<std::deque<std::uint64_t>> heap_contents(const instr::heap_profile& heap) {
  std::multiset<std::deque<std::uint64_t>> all;
  const auto with_frames = [&](std::deque<std::uint64_t> words, std::uint32_t stack) {
    for (; stack != instr::no_frame; stack = heap.frames[stack].caller) {
      const instr::heap_frame& frame = heap.frames[stack];
      words.insert(words.end(), {frame.function, frame.line_offset, frame.column, frame.is_inlined});
    }
    return words;
  };
  for (const instr::heap_function& function : heap.functions) {
    for (const auto& [stack, figures, histogram] : function.allocations)
      all.insert(
          with_frames({0, function.name_hash, figures.blocks, figures.total_size, figures.total_lifetime}, stack));
    for (const instr::heap_call& call : function.calls) {
      if (auto words = with_frames({1, function.name_hash}, call.stack); !all.contains(words))
        all.insert(std::move(words));
    }
  }
  return all;
}

inline void exercise_heap(std::string_view input) {
  static constexpr instr::source_place places[] = {{"a", 1, 1, 1}, {"b", 2, 2, 2}, {"a", 1, 3, 3}, {"c", 3, 4, 4}};
  const instr::profiled_binary program{
      "program", std::string(input.substr(std::min<std::size_t>(input.size(), 88), 20)),
      [](std::uint64_t address) { return std::span(places).subspan(detail::to_size(address % 5)); }};
  const result<instr::heap_profile> heap = instr::read_heap(
      memory_stream(input),
      {.limits = {.max_buffered_bytes = 1 << 22, .max_inflated_bytes = 1 << 24, .max_result_bytes = 1 << 24},
       .profiled_binaries = {&program, 1}});
  if (!heap) return support::require_place(heap.error());
  const auto expected = heap_contents(*heap);
  for (const std::uint32_t version : {2U, 3U, 4U}) {
    instr::merge_options options;
    options.heap_version = version;
    instr::merger sum(options);
    require_ok(sum.add(*heap));
    const result<instr::profile> merged = sum.finish();
    require_ok(merged);
    memory_sink indexed, yaml;
    require_ok(instr::write(*merged, indexed));
    const result<instr::heap_profile> stored = instr::read_heap(memory_stream(indexed.text()));
    require_ok(stored);
    require(heap_contents(*stored) == expected, "each version of the section keeps every allocation and call");
    if (version < 4) continue;
    require_ok(instr::write_yaml(*stored, yaml));
    const result<instr::heap_profile> printed = instr::read_heap(memory_stream(yaml.text()));
    require(printed ? heap_contents(*printed) == expected &&
                          printed->data_accesses.size() == stored->data_accesses.size()
                    : stored->functions.empty() && stored->data_accesses.empty(),
            "YAML keeps them too");
  }
}

}  // namespace instr_fuzz

FUZZ_TARGET(instr_raw, "instr/cases", ".profraw") { instr_fuzz::exercise(input); }
FUZZ_TARGET(instr_indexed, "instr/cases", ".profdata") { instr_fuzz::exercise(input); }
FUZZ_TARGET(instr_text, "instr/cases", ".proftext") { instr_fuzz::exercise(input); }
FUZZ_TARGET(heap_raw, "instr/heap", ".memprofraw") { instr_fuzz::exercise_heap(input); }
FUZZ_TARGET(heap_section, "instr/heap", ".profdata") { instr_fuzz::exercise_heap(input); }
FUZZ_TARGET(heap_yaml, "instr/heap", ".yaml") { instr_fuzz::exercise_heap(input); }
