#pragma once

// The text for programs that came before the JSON.

#include <cstdint>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/coverage/gcov_output/listing.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

template <class = void>
void write_intermediate(const shown_source& source, const dialect& style, byte_buffer& out) {
  const bool is_longer = style.is_gcc_from(8);
  if (is_longer) out.put(concat({"version:", style.release(), "\n"}));
  out.put(concat({"file:", printable(source.path), "\n"}));
  for (const shown_function* each : source.functions) {
    out.put(concat({"function:", each->range.begin.line, ",", is_longer ? concat({each->range.end.line, ","}) : "",
                    each->calls(), ",", style.name_of(each->symbol), "\n"}));
  }
  for_each_line(source, style, [&](std::uint32_t number, const shown_line& line, const graph*) {
    out.put(concat({"lcount:", number, ",", line.count,
                    !is_longer            ? "\n"
                    : line.has_unexecuted ? ",1\n"
                                          : ",0\n"}));
    for (const placed_block& each : line.blocks) {
      for (const shown_arc& way : each.arcs()) {
        if (style.options->branches && way.is == shown_arc::role::branch) {
          out.put(concat({"branch:", number,
                          each.block().count == 0 ? ",notexec\n"
                          : way.count == 0        ? ",nottaken\n"
                                                  : ",taken\n"}));
        }
      }
    }
  });
}

}  // namespace profcore::inline v1::coverage::detail::gcov
