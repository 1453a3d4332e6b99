#pragma once

// The data of a unit: the counters of each function.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/source/gcov/notes.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// As GCC numbers them from release 7.
enum class counter_kind : std::uint8_t {
  arcs,
  interval,
  power_of_two,
  top_values,
  indirect_calls,
  average,
  bitwise_or,
  first_call,
  conditions,
  paths,
};

/// One kind of a function's counters.
struct counter_record {
  counter_kind kind = counter_kind::arcs;
  std::endian order = std::endian::little;
  std::uint32_t size = 0;
  byte_span bytes = {};  ///< None if all are 0.

  /// The low half comes first in either byte order.
  std::uint64_t operator[](std::uint32_t index) const noexcept {
    if (bytes.empty()) return 0;
    const std::byte* const at = bytes.data() + std::size_t{8} * index;
    return profcore::detail::load<std::uint32_t>(at, order) |
           std::uint64_t{profcore::detail::load<std::uint32_t>(at + 4, order)} << 32;
  }
};

struct function_data {
  bool is_placeholder = false;  ///< The linker kept another unit's copy. It has not even an id.
  std::uint32_t id = 0, line_checksum = 0, graph_checksum = 0;
  std::string_view name = {};  ///< Only before 4.7.
  slice records = {};
  std::uint64_t offset = 0;
};

struct summary_record {
  std::uint32_t tag = 0;
  byte_span body = {};
};

/// Its bytes are views into the file's. Parsing the next file into it reuses its memory.
struct data {
  header head;
  std::uint32_t runs = 0;
  bool has_end_mark = false;  ///< The kernel and streams write neither that nor a summary.
  std::vector<summary_record> summaries;
  std::vector<function_data> functions;
  std::vector<counter_record> records;

  /// Of size 0 if the function has none of that kind.
  counter_record counters_of(const function_data& function, counter_kind kind) const noexcept {
    for (const counter_record& each : function.records.of(records)) {
      if (each.kind == kind) return each;
    }
    return {kind};
  }
};

template <class = void>
class data_parser {
 public:
  data_parser(byte_span bytes, data& out) noexcept : in_(bytes), out_(out) {}

  result<void> parse() {
    out_.summaries.clear(), out_.functions.clear(), out_.records.clear();
    out_.runs = 0, out_.has_end_mark = false;
    if (in_.remaining() > UINT32_MAX)
      return fail(errc::limit_exceeded, {"the data is larger than the limit of 4 GiB"});
    const result<header> head = read_header(in_, data_magic, "data");
    if (!head) return head.error();
    out_.head = *head;
    while (!in_.at_end() && !out_.has_end_mark) PROFCORE_DETAIL_TRY(read_record());
    if (!out_.has_end_mark && (!out_.summaries.empty() || out_.functions.empty()))
      return fail(errc::truncated, in_.where(), {"the data ends before its end mark"});
    // A file that was never flushed to the disk reads as zeros from some place on.
    if (in_.remaining() > 4)
      return fail(errc::malformed, in_.where(), {counted(in_.remaining(), "byte"), " follow the end mark"});
    return {};
  }

 private:
  static constexpr std::uint32_t most_kinds = 16;

  result<void> read_record() {
    const location start = in_.where();
    const std::uint32_t kind = in_.u32("record");
    if (kind == tag::end) return out_.has_end_mark = true, in_.status();
    const std::uint32_t length = in_.u32("record"), past_first = kind - tag::first_counters;
    const bool has_counters = past_first % tag::counters_step == 0 && past_first / tag::counters_step < most_kinds;
    const bool is_all_zero = has_counters && length >> 31 != 0;
    const std::uint64_t size = out_.head.bytes_in(is_all_zero ? 0 - length : length);
    cursor body = in_.sub(is_all_zero ? 0 : size, "record");
    if (!body) return body.error();
    if (kind == tag::function) read_function(body, start.offset);
    if (kind == tag::summary || kind == tag::program_summary) read_summary(kind, body);
    if (!has_counters) return body.status();
    if (out_.functions.empty() || out_.functions.back().is_placeholder || size % 8 != 0)
      return fail(errc::malformed, start,
                  {size % 8 != 0 ? "a counter is cut in half" : "these counters have no function"});
    out_.records.push_back({static_cast<counter_kind>(past_first / tag::counters_step), out_.head.order,
                            static_cast<std::uint32_t>(size / 8), body.rest()});
    ++out_.functions.back().records.end;
    return {};
  }

  void read_function(cursor& in, std::uint64_t start) {
    const auto next = static_cast<std::uint32_t>(out_.records.size());
    function_data& made = out_.functions.emplace_back(
        function_data{.is_placeholder = in.at_end(), .records = {next, next}, .offset = start});
    if (made.is_placeholder) return;
    made.id = in.u32("function");
    made.line_checksum = in.u32("function");
    if (out_.head.is_at_least(4, 7)) made.graph_checksum = in.u32("function");
    if (!in.at_end()) made.name = read_string(in, out_.head, "function name");
  }

  /// The runs are the first of two words, or else the third.
  void read_summary(std::uint32_t kind, cursor in) {
    out_.summaries.push_back({kind, in.rest()});
    if (in.remaining() != 8) in.skip(8, "summary");
    out_.runs += in.u32("summary");
  }

  cursor in_;
  data& out_;
};

/// The counters of each function of some notes.
struct function_counters {
  counter_record arcs = {}, conditions = {}, paths = {};
};

/// Finds each function's counters. One that the data lacks, as after inlining, has zeros. The error is `stale` if
/// the data is of another build.
template <class = void>
result<void> join(const notes& unit, const data& counts, std::vector<function_counters>& out) {
  out.assign(unit.functions.size(), {});
  table<std::uint32_t, std::uint32_t> by_id;
  by_id.reserve(unit.functions.size());
  for (std::uint32_t i = 0; i < unit.functions.size(); ++i) by_id[unit.functions[i].id] = i;
  const bool is_stale = counts.head.stamp != unit.head.stamp;
  const std::string_view other_build = "it is from another build than its notes";
  std::size_t joined = 0;
  for (const function_data& each : counts.functions) {
    if (each.is_placeholder) continue;
    const std::uint32_t* const index = by_id.find(each.id);
    if (index == nullptr)
      return fail(errc::stale, at_offset(each.offset),
                  {other_build, ", which lack the function with the id ", each.id});
    const function_note& noted = unit.functions[*index];
    const function_counters& found = out[*index] = {counts.counters_of(each, counter_kind::arcs),
                                                    counts.counters_of(each, counter_kind::conditions),
                                                    counts.counters_of(each, counter_kind::paths)};
    if (each.line_checksum != noted.line_checksum || each.graph_checksum != noted.graph_checksum)
      return fail(errc::stale, at_offset(each.offset), {other_build, ", and ", quoted{noted.name}, " has changed"});
    const std::uint32_t outcomes = 2 * (noted.decisions.end - noted.decisions.first);
    if (found.arcs.size != noted.counters || (outcomes != 0 && found.conditions.size != outcomes)) {
      return fail(is_stale ? errc::stale : errc::malformed, at_offset(each.offset),
                  {quoted{noted.name}, " has other counters than its notes say"});
    }
    ++joined;
  }
  if (is_stale) return fail(errc::stale, at_offset(8), {other_build, ", though every checksum still matches"});
  if (unit.is_clang && joined < unit.functions.size())
    return fail(errc::truncated,
                {"it has only ", joined, " of the ", unit.functions.size(), " functions of its notes"});
  return {};
}

}  // namespace profcore::inline v1::coverage::detail::gcov
