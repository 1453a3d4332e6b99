#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "profcore/codec/input.hpp"
#include "profcore/io/file_sink.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/line_reader.hpp"
#include "profcore/trace/counter_builder.hpp"
#include "profcore/trace/script_fields.hpp"

namespace profcore::inline v1::trace {

enum class counter_format : std::uint8_t {
  llvm,     ///< What `llvm-profgen --skip-symbolization` writes.
  bolt,     ///< What `perf2bolt --pa` reads. Count with `counting_rule::addresses`.
  autofdo,  ///< What `create_gcov --profiler=text` reads. Count with `counting_rule::addresses`.
};

/// What the addresses of `counter_format::llvm` are relative to.
enum class address_origin : std::uint8_t { code_segment, first_segment, zero };

struct write_options {
  counter_format format = counter_format::llvm;
  address_origin origin = address_origin::code_segment;
};

namespace detail {

inline std::uint64_t origin_address(const code_layout& layout, address_origin origin) noexcept {
  if (origin == address_origin::zero) return 0;
  return origin == address_origin::code_segment ? layout.base_address() : layout.first_load_address;
}

template <class Sink>
class counter_writer {
 public:
  counter_writer(const counters& counts, Sink& to, const write_options& options)
      : counts_(&counts), out_(to), origin_(origin_address(counts.layout, options.origin)) {}

  result<void> write(counter_format format) {
    if (format != counter_format::llvm && counts_->contexts != context_form::none) {
      return fail(errc::invalid_argument, {"BOLT's and AutoFDO's formats cannot hold calling contexts"});
    }
    for (const std::uint32_t i :
         sorted_order(counts_->blocks.size(), [&](auto a, auto b) { return is_earlier(a, b); })) {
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
  bool is_earlier(std::uint32_t first, std::uint32_t second) {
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
    for (const range_count& each : block.ranges) {
      put_record('F', each.first, each.last);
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
  output<Sink> out_;
  std::uint64_t origin_;
  byte_buffer left_, right_;
};

template <class Stream>
class counter_reader {
 public:
  counter_reader(Stream& in, const limits& bounds, std::uint64_t origin)
      : lines_(in, bounds), origin_(origin), deepest_(bounds.max_nesting) {}

  result<counters> read(const code_layout& layout) && {
    if (!next_line())
      return lines_.status() ? fail(errc::empty, {"the file holds no counters"}) : lines_.status().error();
    const bool has_contexts = line_.starts_with('[');
    do {
      if (has_contexts) PROFCORE_DETAIL_TRY(read_context());
      const std::uint32_t block =
          frames_.empty() ? builder_.block_of(call_sites_) : builder_.block_of(frames_, false);
      PROFCORE_DETAIL_TRY(read_counts<range_count>(block, "-", "ranges"));
      PROFCORE_DETAIL_TRY(need_line());
      PROFCORE_DETAIL_TRY(read_counts<branch_count>(block, "->", "branches"));
    } while (next_line());
    PROFCORE_DETAIL_TRY(lines_.status());
    return std::move(builder_).finish(
        layout, has_contexts && form_ == context_form::none ? context_form::frames : form_, names_);
  }

 private:
  bool next_line() {
    while (lines_.next(line_)) {
      if (line_ = trim(line_); !line_.empty()) return true;
    }
    return false;
  }

  result<void> need_line() {
    if (next_line()) return {};
    PROFCORE_DETAIL_TRY(lines_.status());
    return fail(errc::truncated, at_line(lines_.line_number()),
                {"the file ends before the counters that it announced"});
  }

  diagnostic expected(pieces what) const {
    return fail(errc::malformed, at_line(lines_.line_number()),
                {"expected ", concat(what), ", found ", quoted{line_}});
  }

  static std::string_view take_before(std::string_view& text, std::string_view separator) noexcept {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(taken.size());
    take_prefix(text, separator);
    return taken;
  }

  bool parse_frame(std::string_view text, bool is_last) {
    std::uint64_t offset = 0, discriminator = 0;
    if (frames_.empty() && text.starts_with("0x")) {
      if (!parse_hex(text, offset)) return false;
      call_sites_.push_back(offset + origin_);
      return true;
    }
    if (!is_last) {
      const std::size_t colon = text.rfind(':');
      std::string_view place = text.substr(colon + 1);
      if (colon == text.npos || !parse_number(take_until(place, '.'), offset) || offset > 0xffff) return false;
      if (!place.empty() && (!parse_number(place, discriminator) || discriminator > UINT32_MAX)) return false;
      text = text.substr(0, colon);
    }
    frames_.push_back(
        {names_.intern(text), static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(discriminator)});
    return !text.empty() && call_sites_.empty();
  }

  result<void> read_context() {
    frames_.clear();
    call_sites_.clear();
    bool is_valid = line_.starts_with('[') && line_.ends_with(']') && !line_.ends_with(" @ ]");
    for (const char c : line_) is_valid = is_valid && static_cast<unsigned char>(c) >= ' ';
    for (std::string_view rest = is_valid ? line_.substr(1, line_.size() - 2) : ""; is_valid && !rest.empty();) {
      const std::string_view frame = take_before(rest, " @ ");
      is_valid = parse_frame(frame, rest.empty());
      if (frames_.size() + call_sites_.size() > std::uint64_t{deepest_} + 1) {
        return fail(errc::limit_exceeded, at_line(lines_.line_number()),
                    {"the context has more callers than the limit of ", deepest_, " (max_nesting)"});
      }
    }
    if (!is_valid) return expected({"a context such as [main:4 @ leaf] or [0x2af @ 0x201]"});
    if (!frames_.empty() || !call_sites_.empty()) {
      const context_form form = frames_.empty() ? context_form::call_sites : context_form::frames;
      if (form_ != context_form::none && form_ != form)
        return expected({"a context of the same form as those before"});
      form_ = form;
    }
    return need_line();
  }

  template <class Count>
  result<void> read_counts(std::uint32_t block, std::string_view separator, const char* plural) {
    std::uint64_t left = 0;
    if (!parse_number(line_, left)) return expected({"the number of ", plural});
    for (; left > 0; --left) {
      PROFCORE_DETAIL_TRY(need_line());
      std::string_view rest = line_;
      std::uint64_t a = 0, b = 0, count = 0;
      if (!parse_hex(take_before(rest, separator), a) || !parse_hex(take_until(rest, ':'), b) ||
          !parse_number(rest, count)) {
        return expected({"one of the ", plural, " as HEX", separator, "HEX:COUNT"});
      }
      if (std::is_same_v<Count, range_count> && a + origin_ > b + origin_)
        return expected({"a range that ends after its start"});
      builder_.add(block, Count{a + origin_, b + origin_, count});
    }
    return {};
  }

  line_reader<Stream> lines_;
  std::string_view line_;
  std::uint64_t origin_;
  std::uint32_t deepest_;
  counter_builder<> builder_;
  string_pool names_;
  context_form form_ = context_form::none;
  std::vector<context_frame> frames_;
  std::vector<std::uint64_t> call_sites_;
};

}  // namespace detail

template <sink Sink>
result<void> write(const counters& counts, Sink&& to, const write_options& options = {}) {
  return detail::counter_writer<std::remove_reference_t<Sink>>(counts, to, options).write(options.format);
}

/// Replaces the file whole, or leaves it as it was. `-` is standard output.
template <class = void>
result<void> save(const counters& counts, const std::string& path, const write_options& options = {}) {
  return detail::save_with(path, [&](auto& out) { return trace::write(counts, out, options); });
}

/// Reads `counter_format::llvm`. Counts that are listed twice are summed, so files can be concatenated.
template <stream Stream>
result<counters> read(Stream&& in, const code_layout& layout, address_origin origin = address_origin::code_segment,
                      const read_options& options = {}) {
  detail::input content(in, options.limits);
  detail::counter_reader parser(content, options.limits, detail::origin_address(layout, origin));
  return detail::in_file(std::move(parser).read(layout), content.name());
}

template <class Deferred = file_stream>
result<counters> load(const std::string& path, const code_layout& layout,
                      address_origin origin = address_origin::code_segment, const read_options& options = {}) {
  result<Deferred> in = Deferred::open(path);
  if (!in) return in.error();
  return trace::read(*in, layout, origin, options);
}

}  // namespace profcore::inline v1::trace
