#pragma once

#include <string>

#include "profcore/codec/input.hpp"

namespace profcore::inline v1 {

/// All of a side file, such as a list of inputs or symbols, decoded as profiles are: gzip is unpacked,
/// UTF-16 becomes UTF-8, and a byte-order mark is dropped.
template <stream Stream>
result<std::string> read_text(Stream&& in, const limits& bounds = {}) {
  detail::input content(in, bounds);
  const result<byte_span> all = content.whole();
  if (!all) return all.error().in_file(content.name());
  return std::string(as_text(*all));
}

}  // namespace profcore::inline v1
