#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/io/output.hpp"
#include "profcore/detail/symbol/symbol_lists.hpp"
#include "profcore/detail/trace/count/counter_rules.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/trace/counter_writer.hpp"

namespace profcore::inline v1::trace {

namespace detail {

/// BOLT weighs samples by their event. Its name must be one word.
inline std::string event_word(const counters& counts) {
  std::string word = counts.event.empty() ? "unknown" : counts.event;
  std::replace_if(word.begin(), word.end(), [](char c) { return static_cast<unsigned char>(c) <= ' '; }, '_');
  return word;
}

template <class = void>
class counter_writer {
 public:
  counter_writer(const counters& counts, sink_ref to, const write_options& options)
      : counts_(&counts), out_(to), origin_(origin_address(counts.layout, options.origin)) {}

  result<void> write(counter_format format) {
    PROFCORE_DETAIL_TRY(check_counters(*counts_));
    if (format != counter_format::llvm && counts_->contexts != context_form::none) {
      return fail(errc::invalid_argument, {"BOLT's and AutoFDO's formats cannot hold calling contexts"});
    }
    if (format == counter_format::llvm && counts_->is_branchless()) {
      return fail(errc::invalid_argument, {"the trace has no branches, and llvm-profgen's counters cannot hold "
                                           "sampled addresses; write a profile, or ",
                                           remedy::trace_autofdo_format});
    }
    std::vector<std::size_t> order(counts_->blocks.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return is_earlier(a, b); });
    for (const std::size_t i : order) {
      const counter_block& block = counts_->blocks[i];
      if (format == counter_format::llvm) put_llvm(block);
      if (format == counter_format::bolt) put_bolt(block);
      if (format == counter_format::autofdo) put_autofdo(block);
      PROFCORE_DETAIL_TRY(out_.spill());
    }
    return out_.flush();
  }

 private:
  /// Puts frame `i` of the context, with the separator that follows it.
  void put_frame(byte_buffer& out, const counter_block& block, std::size_t i) const {
    const bool is_last = i + 1 == block.frames.size() + block.call_sites.size();
    if (i >= block.frames.size()) {
      out.put("0x");
      out.put_hex(block.call_sites[i - block.frames.size()] - origin_);
    } else {
      const context_frame& frame = block.frames[i];
      out.put(counts_->names[frame.function]);
      if (is_last) return;
      out.put(':');
      out.put_decimal(frame.line_offset);
      if (frame.discriminator != 0) out.put('.');
      if (frame.discriminator != 0) out.put_decimal(frame.discriminator);
    }
    if (!is_last) out.put(" @ ");
  }

  /// The format sorts contexts as text. Spelling them whole would take more memory than all else together.
  bool is_earlier(std::size_t first, std::size_t second) {
    const counter_block &a = counts_->blocks[first], &b = counts_->blocks[second];
    std::size_t i = 0;
    while (i + 1 < a.frames.size() && i + 1 < b.frames.size() && a.frames[i] == b.frames[i]) ++i;
    while (i + 1 < a.call_sites.size() && i + 1 < b.call_sites.size() && a.call_sites[i] == b.call_sites[i]) ++i;
    left_.clear();
    right_.clear();
    if (i < a.frames.size() + a.call_sites.size()) put_frame(left_, a, i);
    if (i < b.frames.size() + b.call_sites.size()) put_frame(right_, b, i);
    return left_.text() < right_.text();
  }

  void end_line(std::string_view before, std::uint64_t number) {
    out_.put(before);
    out_.put_decimal(number);
    out_.put('\n');
  }

  void put_pair(std::string_view indent, std::uint64_t a, std::string_view between, std::uint64_t b,
                std::uint64_t count) {
    out_.put(indent);
    out_.put_hex(a);
    out_.put(between);
    out_.put_hex(b);
    end_line(":", count);
  }

  void put_llvm(const counter_block& block) {
    const std::string_view indent = counts_->contexts != context_form::none ? "  " : "";
    if (!indent.empty()) {
      out_.put('[');
      for (std::size_t i = 0; i < block.frames.size() + block.call_sites.size(); ++i) put_frame(out_, block, i);
      out_.put("]\n");
    }
    end_line(indent, block.ranges.size());
    for (const range_count& each : block.ranges)
      put_pair(indent, each.first - origin_, "-", each.last - origin_, each.count);
    end_line(indent, block.branches.size());
    for (const branch_count& each : block.branches)
      put_pair(indent, each.from - origin_, "->", each.to - origin_, each.count);
  }

  void put_bolt(const counter_block& block) {
    const auto put_record = [&](char kind, std::uint64_t a, std::uint64_t b) {
      out_.put(kind);
      for (const std::uint64_t address : {a, b}) {
        out_.put(address == external_address ? " X:" : " ");
        out_.put_hex(address == external_address ? 0 : address);
      }
    };
    for (const branch_count& each : block.branches) {
      put_record('B', each.from, each.to);
      out_.put(' ');
      out_.put_decimal(each.count);
      end_line(" ", each.mispredicted);
    }
    const auto ends = [](const range_count& each) { return std::pair(each.first, each.last); };
    for (const range_count& each : block.ranges) {
      const auto found = std::ranges::lower_bound(counts_->entered_ranges, ends(each), {}, ends);
      const bool is_entered = found != counts_->entered_ranges.end() && ends(*found) == ends(each);
      const std::uint64_t entered = is_entered ? std::min(found->count, each.count) : 0;
      for (const auto& [kind, count] : {std::pair('F', each.count - entered), std::pair('f', entered)}) {
        if (count == 0) continue;
        put_record(kind, each.first, each.last);
        end_line(" ", count);
      }
    }
    if (!counts_->is_branchless()) return;
    out_.put(concat({"E ", event_word(*counts_), "\n"}));
    for (const address_count& each : counts_->ips) {
      out_.put("S ");
      out_.put_hex(each.address);
      end_line(" ", each.count);
    }
  }

  std::uint64_t in_file(std::uint64_t address) const noexcept {
    code_segment holder;
    for (const code_segment& segment : counts_->layout.segments) {
      if (segment.address <= address) holder = segment;
    }
    return address - holder.address + holder.offset;
  }

  void put_autofdo(const counter_block& block) {
    const auto is_internal = [](const branch_count& each) {
      return each.from != external_address && each.to != external_address;
    };
    end_line("", block.ranges.size());
    for (const range_count& each : block.ranges)
      put_pair("", in_file(each.first), "-", in_file(each.last), each.count);
    end_line("", counts_->ips.size());
    for (const address_count& each : counts_->ips) {
      out_.put_hex(in_file(each.address));
      end_line(":", each.count);
    }
    std::size_t internal = 0;
    for (const branch_count& each : block.branches) internal += is_internal(each) ? 1U : 0U;
    end_line("", internal);
    for (const branch_count& each : block.branches) {
      if (is_internal(each)) put_pair("", in_file(each.from), "->", in_file(each.to), each.count);
    }
  }

  const counters* counts_;
  output out_;
  std::uint64_t origin_;
  byte_buffer left_, right_;
};

PROFCORE_DEFINITION result<void> write_counters(const counters& counts, sink_ref to, const write_options& options) {
  return counter_writer<>(counts, to, options).write(options.format);
}

PROFCORE_DEFINITION result<void> write_sampled_symbols(const counters& counts, elf_symbolizer& code, sink_ref to) {
  if (!counts.is_branchless()) {
    return fail(errc::invalid_argument,
                {"the trace has branches, of which perf2bolt makes a better profile: write ",
                 remedy::trace_bolt_format, " for 'perf2bolt --pa', or use ", remedy::trace_ignore_branches});
  }
  const result<std::vector<named_span>> symbols = bolt_symbols(code);
  if (!symbols) return symbols.error();
  std::string lines;
  for (const auto& [address, count] : counts.ips) {
    const named_span* const function = span_holding(*symbols, address);
    if (function == nullptr) continue;
    lines += "1 ";
    for (const char c : function->name) {
      if (c == ' ' || c == '\\') lines += '\\';
      lines += c == '\n' ? '?' : c;
    }
    lines += concat({" ", concat({hex{address - function->begin}}).substr(2), " ", count, "\n"});
  }
  if (lines.empty()) return fail(errc::empty, {"no sample falls in a function of ", quoted{code.layout().name}});
  PROFCORE_DETAIL_TRY(to.write(as_bytes(concat({"no_lbr ", event_word(counts), "\n"}))));
  return to.write(as_bytes(lines));
}

}  // namespace detail

PROFCORE_DEFINITION result<void> save(const counters& counts, const std::string& path,
                                      const write_options& options) {
  return detail::save_with(
      path, [&](auto& out) { return detail::write_counters(counts, out, options); }, options.on_warning);
}

PROFCORE_DEFINITION result<void> save_fdata(const counters& counts, elf_symbolizer& code, const std::string& path,
                                            const warning_handler& on_warning) {
  return detail::save_with(
      path, [&](auto& out) { return detail::write_sampled_symbols(counts, code, out); }, on_warning);
}

}  // namespace profcore::inline v1::trace
