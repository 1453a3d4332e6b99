#pragma once

#include <string_view>

#include "profcore/detail/symbol/debug_lookup.hpp"
#include "profcore/detail/view/builder.hpp"

namespace profcore::inline v1::view::detail {

/// Gives each function the file that the DWARF of `chosen.binary` has for its symbol. Static functions of several
/// files can share a symbol, so a file that the profile names is kept unless the DWARF's is a longer path to it.
template <class = void>
result<void> find_source_files(builder<>& out, const options& chosen) {
  result<binary::detail::elf_file> program = binary::detail::elf_file::open(chosen.binary, chosen.limits);
  if (!program) return std::move(program).error();
  result<binary::detail::debug_lookup> dwarf = binary::detail::debug_lookup::open(*program, chosen.limits);
  if (!dwarf) return std::move(dwarf).error();
  if (!dwarf->has_dwarf())
    return fail(errc::needs_binary, {"it has no debug information to name source files; compile it with -g"})
        .in_file(chosen.binary);
  const auto stem = [](const function& each) { return each.symbol.substr(0, each.symbol.find('.')); };
  table<std::string_view, std::string_view> file_of;
  for (const function& each : out.functions()) file_of.insert(stem(each));
  PROFCORE_DETAIL_TRY(dwarf->for_each_source_file([&](std::string_view name, std::string_view file, bool has_code) {
    std::string_view* const known = file_of.find(name.substr(0, name.find('.')));
    if (known != nullptr && *known != file && (has_code || known->empty())) *known = out.keep(file);
  }));
  for (function& each : out.functions()) {
    const std::string_view found = *file_of.find(stem(each));
    if (found.ends_with(each.file)) each.file = found;
  }
  return {};
}

}  // namespace profcore::inline v1::view::detail
