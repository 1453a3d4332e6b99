#pragma once

// The frame of every page that profcore writes. The files in tools/pages give the look and the sortable table.

#include <span>
#include <string_view>

#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::detail {

/// A style sheet or a script: its text, or else the address of a file beside the page.
struct page_part {
  std::string_view text = {};
  std::string_view address = {};
};

/// Up to the start of the body. The policy lets the page load nothing from a network.
template <class = void>
void begin_page(byte_buffer& out, std::string_view title, std::span<const page_part> styles) {
  out.put(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>"
      "<meta name=viewport content=\"width=device-width,initial-scale=1\">"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'self' file: data: 'unsafe-inline'\">"
      "<link rel=icon href=\"data:,\"><title>");
  put_markup_text(out, title);
  out.put("</title>\n");
  for (const page_part& style : styles) {
    if (style.address.empty()) put_all(out, {"<style>", style.text, "</style>\n"});
    if (!style.address.empty()) put_all(out, {"<link rel=stylesheet href=\"", style.address, "\">\n"});
  }
  out.put("<body>");
}

template <class = void>
void end_page(byte_buffer& out, std::span<const page_part> scripts) {
  for (const page_part& script : scripts) {
    if (script.address.empty()) put_all(out, {"<script>", script.text, "</script>\n"});
    if (!script.address.empty()) put_all(out, {"<script src=\"", script.address, "\"></script>\n"});
  }
  out.put("</body></html>\n");
}

}  // namespace profcore::inline v1::detail
