#pragma once

#include <string>
#include <utility>

#include "profcore/detail/io/read/input.hpp"
#include "profcore/io/read_text.hpp"

namespace profcore::inline v1::detail {

PROFCORE_DEFINITION result<std::string> read_all_text(stream_ref in, const limits& bounds) {
  input content(std::move(in), bounds);
  const result<byte_span> all = content.whole();
  if (!all) return all.error().in_file(content.name());
  return std::string(as_text(*all));
}

}  // namespace profcore::inline v1::detail
