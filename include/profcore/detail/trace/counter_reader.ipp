#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/detail/trace/count/counter_builder.hpp"
#include "profcore/detail/trace/script/fields.hpp"
#include "profcore/trace/counter_reader.hpp"

namespace profcore::inline v1::trace {

namespace detail {

template <class = void>
class counter_reader {
 public:
  counter_reader(input& in, const limits& bounds, std::uint64_t origin)
      : lines_(in, bounds), origin_(origin), deepest_(bounds.max_nesting), builder_(bounds) {}

  result<counters> read(const code_layout& layout, const warning_handler& on_warning) && {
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
        layout, has_contexts && form_ == context_form::none ? context_form::frames : form_, names_, on_warning);
  }

 private:
  bool next_line() {
    while (lines_.next(line_)) {
      if (line_ = trim(line_); !line_.empty()) return true;
    }
    return false;
  }

  result<void> need_line() {
    PROFCORE_DETAIL_TRY(builder_.check_size(at_line(lines_.line_number())));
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

  line_reader<input> lines_;
  std::string_view line_;
  std::uint64_t origin_;
  std::uint32_t deepest_;
  counter_builder<> builder_;
  string_pool names_;
  context_form form_ = context_form::none;
  std::vector<context_frame> frames_;
  std::vector<std::uint64_t> call_sites_;
};

PROFCORE_DEFINITION result<counters> read_counters(stream_ref in, const code_layout& layout, address_origin origin,
                                                   const read_options& options) {
  input content(std::move(in), options.limits);
  const auto named = [&](const diagnostic& warning) { warn(options.on_warning, warning.in_file(content.name())); };
  return in_file(counter_reader<>(content, options.limits, origin_address(layout, origin)).read(layout, named),
                 content.name());
}

}  // namespace detail

PROFCORE_DEFINITION result<counters> load(const std::string& path, const code_layout& layout, address_origin origin,
                                          const read_options& options) {
  return detail::load_with(path,
                           [&](file_stream& in) { return detail::read_counters(in, layout, origin, options); });
}

}  // namespace profcore::inline v1::trace
