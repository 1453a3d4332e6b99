#pragma once

// A source with its counts.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/coverage/gcov_output/listing.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

template <class = void>
class text_writer {
 public:
  text_writer(const listing<>& all, const shown_source& source, byte_buffer& out) noexcept
      : all_(all), style_(all.style), options_(*all.style.options), source_(source), out_(out) {}

  void write(const std::string& title, std::string_view text) {
    while (!text.empty()) texts_.push_back(take_until(text, '\n'));
    // gcov 7 shows the lines that the source lacks.
    if (style_.is_gcc_before(8) || style_.is_early_llvm())
      texts_.resize(std::max<std::size_t>(texts_.size(), source_.last_line), "/*EOF*/");
    write_head(title);
    const bool is_filtered = static_cast<bool>(options_.keeps_function);
    const std::size_t last = std::min<std::size_t>(texts_.size(), is_filtered ? source_.last_line : SIZE_MAX);
    const std::vector<shown_function*>* group = nullptr;
    std::uint32_t end = 0;  // Of the group or function at hand.
    for (std::uint32_t number = 1; number <= last; ++number) {
      const auto start = source_.starts.find(number);
      if (group == nullptr && start != source_.starts.end() && number <= source_.last_line) {
        end = end_of(start->second);
        if (start->second.front()->is_grouped) group = &start->second;
        for (const shown_function* each : start->second) {
          if (group == nullptr) write_function(*each);
        }
      }
      if (!is_filtered || number <= end) write_line(source_.lines, number);
      // gcov never shows a group that ends below the last line that it knows.
      if (group != nullptr && number == end && number <= source_.last_line)
        write_group(*std::exchange(group, nullptr));
    }
  }

 private:
  static constexpr std::string_view red = "41", green = "42", yellow = "43", magenta = "45", cyan = "46";

  void put(pieces parts) { out_.put(concat(parts)); }

  static std::string padded(std::string text, std::size_t width) {
    return text.insert(0, width - std::min(width, text.size()), ' ');
  }
  static std::string padded(std::uint32_t number, std::size_t width) { return padded(concat({number}), width); }

  static std::string colored(std::string_view color, std::string_view text) {
    return concat({color.empty() ? "" : "\33[", color, color.empty() ? "" : "m\33[K", text, "\33[m\33[K"});
  }

  void write_head(const std::string& title) {
    const auto head = [this](std::string_view key, const std::string& value) {
      put({"        -:    0:", key, ":", printable(value), "\n"});
    };
    if (options_.colors && style_.is_gcc_from(9)) {
      put({"        -:    0:Colorization: profile count: ", colored(cyan, "zero coverage (exceptional)"), " ",
           colored(red, "zero coverage (unexceptional)"), " ", colored(magenta, "unexecuted block"), "\n"});
    }
    if (options_.hotness_colors) {
      put({"        -:    0:Colorization: line numbers: hotness: ", colored(red, "> 50%"), " ",
           colored(yellow, "> 20%"), " ", colored(green, "> 10%"), "\n"});
    }
    head("Source", title);
    if (all_.units == 1) {
      head("Graph", all_.notes_path);
      head("Data", all_.data_path.empty() ? "-" : all_.data_path);
      head("Runs", concat({all_.runs}));
    }
    if (style_.major < 9) head("Programs", concat({all_.programs}));
  }

  static std::uint32_t end_of(const std::vector<shown_function*>& functions) noexcept {
    std::uint32_t end = 0;
    for (const shown_function* each : functions) end = std::max(end, each->range.end.line);
    return end;
  }

  void write_group(const std::vector<shown_function*>& group) {
    constexpr std::string_view rule = "------------------\n";
    for (const shown_function* each : group) {
      const std::string name = style_.name_of(each->symbol);
      put({rule, options_.colors ? colored("36", name) : name, ":\n"});
      write_function(*each);
      const std::size_t last = std::min<std::size_t>(each->range.end.line, texts_.size());
      for (std::uint32_t number = each->range.begin.line; number <= last; ++number)
        write_line(each->own_lines, number);
    }
    out_.put(rule);
  }

  void write_function(const graph& function) {
    if (!options_.branches) return;
    put({"function ", style_.name_of(function.symbol), " called ", style_.count(function.calls()), " returned ",
         style_.function_percent(function.returns, function.calls()), " blocks executed ",
         style_.function_percent(function.executed_blocks, function.inner_blocks), "\n"});
  }

  void write_line(const shown_lines& lines, std::uint32_t number) {
    const auto found = lines.find(number);
    const shown_line* const line = found == lines.end() ? nullptr : &found->second;
    if (line == nullptr) {
      out_.put("        -:");
    } else {
      write_count(line->count, line->has_unexecuted, line->is_exceptional ? "=====" : "#####",
                  line->is_exceptional);
    }
    write_number(number, line == nullptr ? 0 : line->count);
    out_.put(':');
    const std::string_view text = texts_[number - 1];
    options_.colors || options_.hotness_colors ? out_.put(printable(text)) : out_.put(text);
    out_.put('\n');
    if (line != nullptr) write_blocks(*line, number);
  }

  void write_count(std::uint64_t count, bool has_unexecuted, std::string_view zero, bool is_cyan) {
    const bool is_marked = has_unexecuted && style_.marks_unexecuted && !style_.is_llvm;
    if (options_.colors && (count == 0 || is_marked)) {
      out_.put(colored(concat({count != 0 ? magenta
                               : is_cyan  ? cyan
                                          : red,
                               ";37"}),
                       padded(style_.count(count), 9)));
    } else {
      out_.put(padded(count == 0 ? std::string(zero) : style_.count(count) + (is_marked ? "*" : ""), 9));
    }
    out_.put(':');
  }

  void write_number(std::uint32_t number, std::uint64_t count) {
    const std::uint64_t most = source_.largest_count;
    if (!options_.hotness_colors || most == 0 || number > source_.last_line) return out_.put(padded(number, 5));
    out_.put(colored(count > most / 2    ? red
                     : count > most / 5  ? yellow
                     : count > most / 10 ? green
                                         : "",
                     padded(number, 5)));
  }

  void write_blocks(const shown_line& line, std::uint32_t number) {
    std::uint32_t blocks = 0, arcs = 0;
    for (const placed_block& each : line.blocks) {
      const shown_block& block = each.block();
      if (options_.all_blocks && !block.only_follows_call) {
        // Release 8 swapped the two marks.
        const bool is_percent = !style_.is_llvm && block.is_exceptional != style_.is_gcc_from(8);
        write_count(block.count, false, is_percent ? "%%%%%" : "$$$$$", !block.is_exceptional);
        put({padded(number, 5), "-block ", style_.is_gcc_from(14) ? concat({each.number}) : padded(blocks++, 2)});
        end_with_block(each.number);
      }
      for (const shown_arc& way : each.arcs()) {
        if (options_.branches && is_shown(way, *each.function)) write_arc(way, block.count, arcs++);
      }
      if (options_.all_blocks) write_conditions(block);
    }
    if (options_.all_blocks) return;
    for (const placed_block& each : line.blocks) write_conditions(each.block());
  }

  void end_with_block(std::uint32_t number) {
    if (options_.block_numbers) put({" (BB ", number, ")"});
    out_.put('\n');
  }

  bool is_shown(const shown_arc& way, const graph& function) const noexcept {
    return way.is != shown_arc::role::step ||
           (options_.unconditional_branches && !function.blocks[way.to].only_follows_call);
  }

  void write_arc(const shown_arc& way, std::uint64_t of, std::uint32_t index) {
    const bool is_call = way.is == shown_arc::role::call, is_branch = way.is == shown_arc::role::branch;
    put({is_call ? "call   " : is_branch ? "branch " : "unconditional ", padded(index, 2)});
    of == 0 ? put({" never executed"}) : put({is_call ? " returned " : " taken ", style_.share(way.count, of)});
    if (!is_branch) return out_.put('\n');
    if (of != 0 || style_.is_gcc_from(13))
      out_.put(way.falls_through ? " (fallthrough)" : way.throws ? " (throw)" : "");
    end_with_block(way.to);
  }

  void write_conditions(const shown_block& block) {
    if (!options_.conditions || block.conditions == 0) return;
    put({"condition outcomes covered ", block.covered_outcomes(), "/", 2 * block.conditions, "\n"});
    for (std::uint32_t i = 0; i < block.conditions; ++i) {
      const bool was_true = (block.seen_true >> i & 1) != 0, was_false = (block.seen_false >> i & 1) != 0;
      if (!was_true || !was_false)
        put({"condition ", padded(i, 2), " not covered (",
             was_true    ? "false"
             : was_false ? "true"
                         : "true false",
             ")\n"});
    }
  }

  const listing<>& all_;
  const dialect& style_;
  const gcov_options& options_;
  const shown_source& source_;
  byte_buffer& out_;
  std::vector<std::string_view> texts_;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
