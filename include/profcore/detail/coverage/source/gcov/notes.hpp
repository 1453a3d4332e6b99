#pragma once

// The notes of a unit: the graph of each function, and the lines of each block.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/coverage/records.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/line_set.hpp"
#include "profcore/detail/coverage/source/gcov/records.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

struct arc {
  /// The first five are the file's. A fake arc is a call that may not return, and a throw leaves a call's block.
  enum flag : std::uint32_t { on_tree = 1, fake = 2, falls_through = 4, if_true = 8, if_false = 16, throws = 32 };

  std::uint32_t from, to, flags;
  std::uint32_t counter;  ///< `no_index` on the spanning tree, whose counts follow from the others.

  bool is(std::uint32_t any_of) const noexcept { return (flags & any_of) != 0; }
};

/// A line that a block lists. Each name of a file starts a run of them, and has an entry with the number 0.
struct listed_line {
  std::uint32_t block, source, number;
};

struct decision_note {
  std::uint32_t block, conditions;
};

/// Some items of one of the lists of `notes`.
struct slice {
  std::uint32_t first = 0, end = 0;

  template <class T>
  std::span<const T> of(const std::vector<T>& all) const noexcept {
    return {all.data() + first, all.data() + end};
  }
};

struct function_note {
  std::uint32_t id = 0, line_checksum = 0, graph_checksum = 0;
  std::string_view name = {};
  std::uint32_t source = 0;
  source_range range = {};
  bool is_artificial = false;  ///< The compiler made it up, as it does an implicit destructor.
  bool has_throws = false;
  std::uint32_t blocks = 0, exit = 0;  ///< The entry is block 0.
  std::uint32_t counters = 0, prime_paths = 0;
  slice arcs = {};  ///< By their first block, and for GCC then by their second.
  slice lines = {}, decisions = {};
  std::uint64_t offset = 0;
};

/// Its texts are views into the file's bytes. Parsing the next file into it reuses its memory.
struct notes {
  header head;
  std::string_view directory;  ///< Where the compiler ran, if that is recorded.
  bool is_clang = false;
  bool marks_unexecuted = false;          ///< Whether gcov marks a line that has a block which never ran.
  table<std::string_view, bool> sources;  ///< As the compiler spelled them, in the order of their first use.
  std::vector<function_note> functions;
  std::vector<arc> arcs;
  std::vector<listed_line> lines;
  std::vector<decision_note> decisions;

  std::string_view source(std::uint32_t index) const noexcept { return sources.begin()[index].key; }
};

template <class = void>
class notes_parser {
 public:
  notes_parser(byte_span bytes, notes& out) noexcept : in_(bytes), out_(out) {}

  result<void> parse() {
    out_.sources.clear(), out_.functions.clear(), out_.arcs.clear(), out_.lines.clear(), out_.decisions.clear();
    if (in_.remaining() > UINT32_MAX)
      return fail(errc::limit_exceeded, {"the notes are larger than the limit of 4 GiB"});
    const result<header> head = read_header(in_, notes_magic, "notes");
    if (!head) return head.error();
    out_.head = *head;
    out_.directory = head->major >= 9 ? read_string(in_, *head, "directory") : std::string_view();
    if (out_.directory.find('\0') != std::string_view::npos)
      return fail(errc::malformed, in_.where(), {"the name of the directory holds a zero byte"});
    out_.marks_unexecuted = head->major >= 8 && in_.u32("flag") != 0;
    out_.is_clang = false;
    while (!in_.at_end() && !out_.is_clang) PROFCORE_DETAIL_TRY(read_record());
    PROFCORE_DETAIL_TRY(in_.status());
    for (function_note& each : out_.functions) PROFCORE_DETAIL_TRY(finish(each));
    return {};
  }

 private:
  PROFCORE_DETAIL_FLATTEN result<void> read_record() {
    const std::uint64_t start = in_.offset();
    const std::uint32_t kind = in_.u32("record");
    // Only clang marks the end of its notes.
    if (kind == tag::end) return out_.is_clang = true, in_.status();
    cursor body = in_.sub(out_.head.bytes_in(in_.u32("record")), "record");
    if (!body) return body.error();
    if (kind == tag::function) {
      read_function(body, start);
    } else if (!out_.functions.empty()) {
      read_part(kind, body, out_.functions.back());
    }
    if (fault_ != nullptr) [[unlikely]]
      return fail(errc::malformed, at_offset(start), {fault_});
    return body.status();
  }

  void read_function(cursor& in, std::uint64_t start) {
    const header& head = out_.head;
    function_note& made = out_.functions.emplace_back();
    made.offset = start;
    made.id = in.u32("function");
    made.line_checksum = in.u32("function");
    if (head.is_at_least(4, 7)) made.graph_checksum = in.u32("function");
    made.name = checked_name(read_string(in, head, "function name"));
    made.is_artificial = head.major >= 8 && in.u32("function") != 0;
    made.source = source_named(read_string(in, head, "file name"));
    made.range.begin.line = checked_line(in.u32("function"));
    if (head.major >= 8) made.range.begin.column = in.u32("function");
    if (head.major >= 8) made.range.end.line = checked_line(in.u32("function"));
    if (head.major >= 9) made.range.end.column = in.u32("function");
    made.arcs = end_of(out_.arcs), made.lines = end_of(out_.lines), made.decisions = end_of(out_.decisions);
  }

  void read_part(std::uint32_t kind, cursor& in, function_note& of) {
    if (kind == tag::blocks) {
      if (of.blocks != 0) fault_ = "the function already has its blocks";
      of.blocks = out_.head.major >= 8 ? in.u32("blocks") : static_cast<std::uint32_t>(in.remaining() / 4);
    } else if (kind == tag::arcs) {
      for (const std::uint32_t from = block_in(in, of); !in.at_end(); ++of.arcs.end) {
        const std::uint32_t to = block_in(in, of);
        out_.arcs.push_back({from, to, in.u32("arc") & (arc::throws - 1), no_index});
      }
    } else if (kind == tag::lines) {
      read_lines(in, of);
    } else if (kind == tag::conditions) {
      for (; !in.at_end(); ++of.decisions.end) {
        const std::uint32_t block = block_in(in, of), conditions = in.u32("decision");
        if (conditions > 64) fault_ = "a decision has more than 64 conditions";
        out_.decisions.push_back({block, conditions});
      }
    } else if (kind == tag::paths) {
      of.prime_paths = in.u32("paths");
    }
  }

  void read_lines(cursor& in, function_note& of) {
    const std::uint32_t block = block_in(in, of);
    for (std::uint32_t source = of.source; in; ++of.lines.end) {
      const std::uint32_t number = checked_line(in.u32("line"));
      if (number == 0) {
        const std::string_view name = read_string(in, out_.head, "file name");
        if (name.empty()) return;
        source = source_named(name);
      }
      out_.lines.push_back({block, source, number});
    }
  }

  std::uint32_t block_in(cursor& in, const function_note& of) noexcept {
    const std::uint32_t block = in.u32("block");
    if (block >= of.blocks && in) fault_ = "the record names a block that its function does not have";
    return block;
  }

  std::uint32_t checked_line(std::uint32_t number) noexcept {
    if (number > largest_line) fault_ = "a line is past the limit of 16777216";
    return number;
  }

  std::string_view checked_name(std::string_view name) noexcept {
    if (name.find('\0') != std::string_view::npos) fault_ = "a name holds a zero byte";
    return name;
  }

  /// Nearly every block names the file that the one before did.
  std::uint32_t source_named(std::string_view name) {
    if (last_source_ != no_index && out_.source(last_source_) == name) return last_source_;
    last_source_ = out_.sources.index_of(name);
    if (last_source_ != no_index) return last_source_;
    out_.sources.insert(checked_name(name));
    return last_source_ = static_cast<std::uint32_t>(out_.sources.size() - 1);
  }

  template <class T>
  static slice end_of(const std::vector<T>& list) noexcept {
    return {static_cast<std::uint32_t>(list.size()), static_cast<std::uint32_t>(list.size())};
  }

  /// Gives the arcs their counters and their order, and finds the throws.
  result<void> finish(function_note& of) {
    const std::span<arc> arcs(out_.arcs.data() + of.arcs.first, out_.arcs.data() + of.arcs.end);
    // The number of blocks is a mere claim, and memory is set aside for each.
    if (of.blocks < 2 || of.blocks > 2 * arcs.size() + 16) {
      return fail(&of == &out_.functions.back() ? errc::truncated : errc::malformed, at_offset(of.offset),
                  {"the function ", quoted{of.name}, " has ", of.blocks, " blocks and ", arcs.size(), " arcs"});
    }
    of.exit = out_.head.is_at_least(4, 8) ? 1 : of.blocks - 1;
    sort_arcs(arcs, &arc::from);
    for (std::size_t first = 0, end = 0; first < arcs.size(); first = end) {
      bool has_call = false;
      for (; end < arcs.size() && arcs[end].from == arcs[first].from; ++end) {
        if (!arcs[end].is(arc::on_tree)) arcs[end].counter = of.counters++;
        has_call = has_call || (arcs[end].is(arc::fake) && arcs[end].from != 0);
      }
      for (arc& each : arcs.subspan(first, has_call ? end - first : 0)) {
        if (!each.is(arc::fake | arc::falls_through)) each.flags |= arc::throws, of.has_throws = true;
      }
      if (!out_.is_clang) sort_arcs(arcs.subspan(first, end - first), &arc::to);
    }
    return {};
  }

  /// Most are in order, or are a call's two, for which `std::stable_sort` would allocate.
  static void sort_arcs(std::span<arc> arcs, std::uint32_t arc::* key) {
    const auto less = [key](const arc& a, const arc& b) { return a.*key < b.*key; };
    if (arcs.size() > 8 && !std::is_sorted(arcs.begin(), arcs.end(), less))
      std::stable_sort(arcs.begin(), arcs.end(), less);
    for (std::size_t i = 1; i < arcs.size() && arcs.size() <= 8; ++i) {
      for (std::size_t j = i; j > 0 && less(arcs[j], arcs[j - 1]); --j) std::swap(arcs[j], arcs[j - 1]);
    }
  }

  cursor in_;
  notes& out_;
  std::uint32_t last_source_ = no_index;
  const char* fault_ = nullptr;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
