#pragma once

#include <utility>

#include "profcore/detail/instr/counts.hpp"
#include "profcore/detail/io/read/read_input.hpp"
#include "profcore/instr/executable.hpp"

namespace profcore::inline v1::instr::detail {

constexpr bool is_heap_format(file_format format) noexcept {
  return format == file_format::heap_raw || format == file_format::heap_yaml;
}

/// `read_input` for this family: `parse(input&, file_format, const read_options&)` also gets the executables.
template <class Parse>
auto read_instr_input(stream_ref from, const read_options& options, Parse parse) {
  return read_input(std::move(from), profile_family::instr, {options.limits, options.on_warning},
                    [&](input& in, file_format format, const profcore::read_options& named) {
                      read_options all = options;
                      all.on_warning = named.on_warning;
                      return parse(in, format, all);
                    });
}

}  // namespace profcore::inline v1::instr::detail
