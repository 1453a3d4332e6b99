#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "profcore/detail/coverage/combine/segments.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

/// The most that a line's marks hold.
enum class marked : std::uint8_t { nothing, punctuation, code };

/// A line's text, with what never ran in `mark` elements.
template <class = void>
marked put_marked_line(byte_buffer& out, std::string_view text, const line_segments& here) {
  bool is_open = here.starts_missed();
  marked most = marked::nothing;
  std::size_t done = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  const auto put_until = [&](std::size_t end) {
    std::string_view part = text.substr(done, end - done);
    done = end;
    const std::size_t blanks = is_open ? part.size() - trim_left(part).size() : part.size();
    put_markup_text(out, part.substr(0, blanks));
    if (blanks == part.size()) return;
    most = std::max(most, is_punctuation(part) ? marked::punctuation : marked::code);
    out.put("<mark>");
    put_markup_text(out, part.substr(blanks));
    out.put("</mark>");
  };
  for (const segment& each : here.own) {
    const bool opens = is_missed(each) && (is_open || !each.is_gap);
    if (opens == is_open) continue;
    put_until(std::clamp<std::size_t>(each.start.column - 1, done, text.size()));
    is_open = opens;
  }
  put_until(text.size());
  return most;
}

}  // namespace profcore::inline v1::coverage::detail
