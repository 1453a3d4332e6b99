#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/symbol/symbol_lists.hpp"
#include "profcore/detail/symbol/symbolizer_state.hpp"

namespace profcore::inline v1::trace::detail {

PROFCORE_DEFINITION result<std::vector<named_span>> vtable_symbols(elf_symbolizer& code) {
  const auto symbols = elf_symbolizer::state::of(code).image.symbols();
  if (!symbols) return symbols.error();
  std::vector<named_span> vtables;
  for (const binary::detail::elf_symbol& each : *symbols) {
    if (std::strncmp(each.name, "_ZTV", 4) == 0)
      vtables.push_back({each.name, each.address, saturating_add(each.address, each.size)});
  }
  binary::detail::sort_by(vtables, &named_span::begin);
  return vtables;
}

struct filed_symbol {
  std::string_view name, file;
  std::uint64_t address, size;
  bool is_local, is_function;
};

/// Unlike `elf_file::symbols`, which has checked the table, this keeps each symbol's binding and source file.
template <address_width IntPtrT>
std::vector<filed_symbol> filed_symbols(byte_span records, std::string_view strings, std::endian order) {
  using layout = binary::detail::elf_layout<IntPtrT>;
  using binary::detail::symbol_type;
  std::vector<filed_symbol> all;
  std::string_view file;
  for (; records.size() >= layout::symbol_size; records = records.subspan(layout::symbol_size)) {
    const auto record = layout::symbol(records.data(), order);
    std::string_view rest = strings.substr(std::min<std::size_t>(record.name, strings.size()));
    const std::string_view name = take_until(rest, '\0');
    const auto type = static_cast<symbol_type>(record.info & 15);
    if (type == symbol_type::file) file = name;
    if (type != symbol_type::file && record.section != 0 && !name.empty())
      all.push_back(
          {name, file, record.address, record.size, record.info >> 4 == 0, type == symbol_type::function});
  }
  return all;
}

template <class = void>
std::uint64_t end_of_section(const binary::detail::elf_file& elf, std::uint64_t address) {
  for (const binary::detail::elf_section& section : elf.sections()) {
    if (section.is_code() && address - section.address < section.size) return section.address + section.size;
  }
  return address;
}

/// A local symbol is `NAME/FILE/N`, or `NAME/N` without a file, where N counts its namesakes by address.
PROFCORE_DEFINITION result<std::vector<named_span>> bolt_symbols(elf_symbolizer& code) {
  binary::detail::image& image = elf_symbolizer::state::of(code).image;
  if (image.elf().find_section(".note.bolt_info") != nullptr) {
    return fail(errc::unsupported,
                {"BOLT has rewritten it, and only perf2bolt can translate its addresses back; write ",
                 remedy::trace_bolt_format})
        .in_file(image.elf().name());
  }
  std::vector<filed_symbol> all;
  for (const binary::detail::elf_file* elf : {&image.elf(), &image.debug_elf()}) {
    const binary::detail::elf_section* const section = elf->find_section(".symtab");
    if (!all.empty() || section == nullptr || section->link >= elf->sections().size()) continue;
    const result<byte_span> records = elf->stored_bytes(*section),
                            strings = elf->stored_bytes(elf->sections()[section->link]);
    if (!records || !strings) return (records ? strings : records).error();
    all = (elf->is_64bit() ? filed_symbols<std::uint64_t>
                           : filed_symbols<std::uint32_t>)(*records, as_text(*strings), elf->order());
  }
  binary::detail::sort_by(all, &filed_symbol::address);
  std::vector<named_span> functions;
  table<std::string, std::uint32_t> namesakes;
  bool is_sized = true;  // The last function. One without a size reaches to the next.
  for (const filed_symbol& each : all) {
    std::string name =
        concat({each.name, each.is_local && !each.file.empty() ? "/" : "", each.is_local ? each.file : ""});
    if (each.is_local) name += concat({"/", ++namesakes[name]});
    if (!each.is_function || (!functions.empty() && each.address == functions.back().begin)) continue;
    if (!is_sized && !functions.empty()) functions.back().end = std::min(functions.back().end, each.address);
    if (!functions.empty() && each.address < functions.back().end) continue;  // It is a further entry to that one.
    is_sized = each.size != 0;
    functions.push_back(
        {std::move(name), each.address,
         is_sized ? saturating_add(each.address, each.size) : end_of_section(image.elf(), each.address)});
  }
  return functions;
}

}  // namespace profcore::inline v1::trace::detail
