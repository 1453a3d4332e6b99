#pragma once

// gcov's JSON.

#include <cstdint>
#include <span>

#include "profcore/detail/coverage/gcov_output/listing.hpp"
#include "profcore/detail/io/json_encoder.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

template <class = void>
class json_writer {
 public:
  json_writer(const listing<>& all, byte_buffer& out) noexcept
      : all_(all),
        style_(all.style),
        options_(*all.style.options),
        is_format_2_(style_.is_gcc_from(14) || options_.conditions),
        is_scrambled_(style_.is_gcc_from(9) && style_.major < 13 && !is_format_2_),
        json_(out) {}

  void write(std::span<const shown_source* const> sources) {
    const auto format = [&] { put("format_version", is_format_2_ ? "2" : "1"); };
    const auto release = [&] { put("gcc_version", style_.release()); };
    const auto origin = [&] { put("current_working_directory", all_.directory), put("data_file", all_.input); };
    const auto files = [&] {
      json_.key("files").begin_array();
      for (const shown_source* each : sources) write_source(*each);
      json_.end_array();
    };
    json_.begin_object();
    is_scrambled_ ? (release(), files(), format(), origin()) : (format(), release(), origin(), files());
    json_.end_object();
  }

 private:
  template <class T>
  void put(plain_key key, const T& value) {
    json_.key(key).value(value);
  }

  void write_source(const shown_source& source) {
    const auto name = [&] { put("file", source.path); };
    const auto functions = [&] {
      json_.key("functions").begin_array();
      for (const shown_function* each : source.functions) write_function(*each);
      json_.end_array();
    };
    const auto lines = [&] {
      json_.key("lines").begin_array();
      for_each_line(source, style_, [this](std::uint32_t number, const shown_line& line, const graph* function) {
        write_line(number, line, function);
      });
      json_.end_array();
    };
    json_.begin_object();
    is_scrambled_ ? (lines(), functions(), name()) : (name(), functions(), lines());
    json_.end_object();
  }

  void write_function(const graph& function) {
    const auto& [begin, end] = function.range;
    const std::string readable = style_.demangled(function.symbol);
    json_.begin_object();
    if (is_scrambled_) {
      put("blocks", function.inner_blocks), put("end_column", end.column), put("start_line", begin.line);
      put("name", function.symbol), put("blocks_executed", function.executed_blocks);
      put("execution_count", function.calls()), put("demangled_name", readable);
      put("start_column", begin.column), put("end_line", end.line);
    } else {
      put("name", function.symbol), put("demangled_name", readable);
      put("start_line", begin.line), put("start_column", begin.column);
      put("end_line", end.line), put("end_column", end.column);
      put("blocks", function.inner_blocks), put("blocks_executed", function.executed_blocks);
      put("execution_count", function.calls());
    }
    // We don't list prime paths, so we say nothing of a function that has any.
    if (style_.is_gcc_from(15) && !function.has_prime_paths) {
      put("total_prime_paths", 0), put("covered_prime_paths", 0);
      json_.key("prime_path_coverage").begin_array().end_array();
    }
    json_.end_object();
  }

  void write_line(std::uint32_t number, const shown_line& line, const graph* function) {
    const auto name = [&] {
      if (function != nullptr) put("function_name", function->symbol);
    };
    json_.begin_object();
    if (is_scrambled_) {
      write_arcs("branches", line, shown_arc::role::branch);
      put("count", line.count), put("line_number", number), put("unexecuted_block", line.has_unexecuted), name();
    } else {
      put("line_number", number), name(), put("count", line.count), put("unexecuted_block", line.has_unexecuted);
      if (is_format_2_) write_block_numbers(line);
      write_arcs("branches", line, shown_arc::role::branch);
      if (is_format_2_) write_arcs("calls", line, shown_arc::role::call), write_decisions(line);
    }
    json_.end_object();
  }

  void write_block_numbers(const shown_line& line) {
    json_.key("block_ids").begin_array();
    for (const placed_block& each : line.blocks) json_.value(each.number);
    json_.end_array();
  }

  void write_arcs(plain_key key, const shown_line& line, shown_arc::role wanted) {
    json_.key(key).begin_array();
    for (const placed_block& each : line.blocks) {
      for (const shown_arc& way : each.arcs()) {
        if (options_.branches && way.is == wanted) write_arc(each.number, way);
      }
    }
    json_.end_array();
  }

  void write_arc(std::uint32_t from, const shown_arc& way) {
    const bool is_call = way.is == shown_arc::role::call;
    json_.begin_object();
    if (is_scrambled_) put("fallthrough", way.falls_through);
    if (!is_call) put("count", way.count), put("throw", way.throws);
    if (!is_call && !is_scrambled_) put("fallthrough", way.falls_through);
    if (is_format_2_) put("source_block_id", from), put("destination_block_id", way.to);
    if (is_call) put("returned", way.count);
    json_.end_object();
  }

  void write_decisions(const shown_line& line) {
    json_.key("conditions").begin_array();
    for (const placed_block& each : line.blocks) {
      const shown_block& block = each.block();
      if (!options_.conditions || block.conditions == 0) continue;
      json_.begin_object();
      put("count", 2 * block.conditions), put("covered", block.covered_outcomes());
      write_unseen("not_covered_true", block.seen_true, block.conditions);
      write_unseen("not_covered_false", block.seen_false, block.conditions);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_unseen(plain_key key, std::uint64_t seen, std::uint32_t conditions) {
    json_.key(key).begin_array();
    for (std::uint32_t i = 0; i < conditions; ++i) {
      if ((seen >> i & 1) == 0) json_.value(i);
    }
    json_.end_array();
  }

  const listing<>& all_;
  const dialect& style_;
  const gcov_options& options_;
  bool is_format_2_;
  bool is_scrambled_;  // Releases 9 to 12 write the keys in the order of a hash table.
  json_encoder<byte_buffer&, true> json_;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
