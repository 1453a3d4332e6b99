#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/symbol/image.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"

namespace profcore::inline v1::trace {

namespace detail {

using namespace profcore::detail;

constexpr std::uint32_t line_offset(std::uint32_t line, std::uint32_t declaration_line) noexcept {
  return (line - declaration_line) & 0xffff;
}

}  // namespace detail

struct elf_symbolizer::state {
  binary::detail::image image;
  binary::detail::code_map* instructions = nullptr;  // Null with `layout_only`.
  std::vector<binary::detail::source_frame> stack = {};
  std::vector<probe_scope> scopes = {};
  std::vector<probe> probes = {};

  static state& of(elf_symbolizer& code) noexcept { return *code.state_; }
};

}  // namespace profcore::inline v1::trace
