#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "profcore/detail/io/write_in_order.hpp"
#include "profcore/detail/sample/orders.hpp"
#include "profcore/detail/sample/text/syntax.hpp"
#include "profcore/detail/sample/write/survey.hpp"

namespace profcore::inline v1::sample::detail {

inline void put_name(byte_buffer& out, const function_name& name) {
  name.is_hashed() ? out.put_decimal(name.hash()) : out.put(name.text());
}

template <class = void>
class text_writer {
 public:
  text_writer(byte_buffer& out, const profile_kind& kind, bool mark_flat) noexcept
      : out_(out), kind_(kind), mark_flat_(mark_flat) {}

  void put_function(const function& samples) {
    if (kind_.context_sensitive) out_.put('[');
    for (const frame& caller : samples.context) {
      put_name(out_, caller.name);
      out_.put(':');
      put_location(caller.at);
      out_.put(frame_separator);
    }
    put_name(out_, samples.name);
    out_.put(kind_.context_sensitive ? "]:" : ":");
    out_.put_decimal(samples.total);
    out_.put(':');
    out_.put_decimal(samples.head);
    out_.put('\n');
    put_content(samples, 1);
    if (mark_flat_ && samples.inlinees.empty()) out_.put(" !Flat\n");
  }

 private:
  void put_content(const function& samples, std::size_t depth) {
    for (const body_line& line : samples.body) {
      begin_line(depth, line.at);
      out_.put_decimal(line.count);
      for_each_target(line, [&](const call_target& target) {
        out_.put(' ');
        put_count(target.name, target.count);
      });
      out_.put('\n');
      if (!samples.vtables.empty()) put_vtables(samples.vtables, line.at, depth);
    }
    put_lone_vtables(samples, depth);
    for (const function& inlinee : samples.inlinees) {
      begin_line(depth, inlinee.at);
      put_count(inlinee.name, inlinee.total);
      out_.put('\n');
      put_content(inlinee, depth + 1);
      if (&inlinee == &samples.inlinees.back() || (&inlinee + 1)->at != inlinee.at)
        put_vtables(samples.vtables, inlinee.at, depth);
    }
    if (kind_.probe_based) put_metadata(depth, "!CFGChecksum: ", samples.checksum);
    if (samples.attributes != 0) put_metadata(depth, "!Attributes: ", samples.attributes);
  }

  template <class T>
  static std::span<const T> items_at(const std::vector<T>& items, line_location at) {
    const auto [first, end] = std::ranges::equal_range(items, at, {}, &T::at);
    return {first, end};
  }

  void put_vtables(const std::vector<vtable_count>& vtables, line_location at, std::size_t depth) {
    const std::span<const vtable_count> here = items_at(vtables, at);
    if (here.empty()) return;
    begin_line(depth, at);
    out_.put(vtables_keyword);
    for (const vtable_count& each : here) {
      put_count(each.name, each.count);
      out_.put(' ');
    }
    out_.put('\n');
  }

  /// Those with no body line or call site to follow.
  void put_lone_vtables(const function& samples, std::size_t depth) {
    for (std::size_t i = 0; i < samples.vtables.size(); ++i) {
      const line_location at = samples.vtables[i].at;
      if (i > 0 && samples.vtables[i - 1].at == at) continue;
      if (items_at(samples.body, at).empty() && items_at(samples.inlinees, at).empty())
        put_vtables(samples.vtables, at, depth);
    }
  }

  void put_metadata(std::size_t depth, std::string_view key, std::uint64_t value) {
    out_.put_repeated(' ', depth);
    out_.put(key);
    out_.put_decimal(value);
    out_.put('\n');
  }

  void begin_line(std::size_t depth, line_location at) {
    out_.put_repeated(' ', depth);
    put_location(at);
    out_.put(": ");
  }

  void put_location(line_location at) {
    out_.put_decimal(at.offset);
    if (at.discriminator == 0) return;
    out_.put('.');
    out_.put_decimal(at.discriminator);
  }

  void put_count(const function_name& name, std::uint64_t count) {
    put_name(out_, name);
    out_.put(':');
    out_.put_decimal(count);
  }

  byte_buffer& out_;
  profile_kind kind_;
  bool mark_flat_;
};

template <class = void>
result<void> put_text(const profile& samples, const survey& content, const write_options& options, output& out,
                      executor_ref threads) {
  const std::vector<std::uint32_t> order = order_by_total(samples.functions, threads);
  const auto function_at = [&](std::size_t i) -> const function& { return samples.functions[order[i]]; };
  const list_parts parts(order.size(), threads);
  const auto encode = [&](std::size_t index, output& to) {
    const list_part part = parts.part(index);
    text_writer<> text(to, content.kind, options.split_layout);
    for (std::size_t i = part.begin; i < part.end; ++i) {
      look_ahead(i, part.end, function_at);
      if (i + 1 < part.end) prefetch_names(function_at(i + 1));
      text.put_function(function_at(i));
    }
    return result<void>{};
  };
  bool has_begun = false;
  const auto spill = [&](std::size_t index) -> result<void> {
    if (!has_begun && out.size() < sniff_size && index + 1 < parts.size()) return {};
    if (!std::exchange(has_begun, true)) PROFCORE_DETAIL_TRY(check_text_start(out.bytes(), function_at(0)));
    return out.spill();
  };
  return write_in_order(threads, parts.jobs(), parts.size(), out, encode, spill);
}

}  // namespace profcore::inline v1::sample::detail
