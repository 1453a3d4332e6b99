#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/sample/read/format_parser.hpp"
#include "profcore/detail/sample/text/parser.hpp"

namespace profcore::inline v1::sample::detail {

/// Parses whole lines, and adds their number to `lines`.
template <class = void>
result<void> parse_lines(text_parser<>& parser, std::string_view block, std::uint64_t& lines, const limits& bounds,
                         const text_observer* observer = nullptr) {
  for (lines += parser.take_usual_lines(block); !block.empty(); lines += parser.take_usual_lines(block)) {
    std::string_view line = take_until(block, '\n');
    ++lines;
    if (line.size() > bounds.max_line_bytes) return line_too_long(lines, bounds.max_line_bytes);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (observer != nullptr && parser.begins_function(line)) PROFCORE_DETAIL_TRY(observer->before_function());
    if (result<void> parsed = parser.parse(line, lines); !parsed) [[unlikely]] {
      if (observer == nullptr || parsed.error().code() == errc::limit_exceeded) return parsed;
      PROFCORE_DETAIL_TRY(observer->on_bad_line(std::move(parsed).error()));
    }
  }
  return {};
}

template <class = void>
result<void> parse_text(input& in, record_list<>& out, const read_options& options, input_info&,
                        const text_observer* observer) {
  line_reader<input> lines(in, options.limits);
  text_parser<> parser(out, options);
  std::uint64_t number = 0;
  for (std::string_view block; lines.next_block(block); lines.count_lines(number - lines.line_number()))
    PROFCORE_DETAIL_TRY(parse_lines(parser, block, number, options.limits, observer));
  return out.is_full() ? out.full_error(at_line(number)) : lines.status();
}

}  // namespace profcore::inline v1::sample::detail
