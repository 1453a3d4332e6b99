#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/symbol/symbolizer_state.hpp"

namespace profcore::inline v1::trace {

namespace detail {

template <class = void>
result<code_layout> read_layout(binary::detail::image& image, const std::string& path) {
  const auto& elf = image.elf();
  const auto last_part = [](const std::string& whole) {
    return whole.substr(binary::detail::directory_of(whole).size());
  };
  code_layout layout{.name = last_part(path)};
  if (std::string target = last_part(resolved(path)); target != layout.name) layout.target_name = std::move(target);
  layout.build_id = hex_string(elf.build_id());
  layout.is_shared_library = elf.type() == binary::detail::elf_type::shared && !elf.has_interpreter();
  for (const auto& segment : elf.segments()) {
    if (segment.type != binary::detail::segment_type::load) continue;
    // As in llvm-profgen, a segment in the first page does not count.
    if (layout.first_load_address == 0) layout.first_load_address = segment.address >> 12 << 12;
    if (segment.is_code()) layout.segments.push_back({segment.offset, segment.address, segment.file_size});
  }
  if (layout.segments.empty()) return fail(errc::wrong_binary, {"it has no code segment"}).in_file(path);
  std::stable_sort(layout.segments.begin(), layout.segments.end(),
                   [](const code_segment& a, const code_segment& b) { return a.address < b.address; });
  const auto symbols = image.symbols();
  if (!symbols) return symbols.error();
  for (const auto& symbol : *symbols) {
    if (std::strcmp(symbol.name, "_text") == 0) layout.kernel_text = symbol.address;
    if (std::strcmp(symbol.name, "_stext") == 0) layout.kernel_stext = symbol.address;
  }
  const result<bool> is_flow_sensitive = image.has_fs_discriminators();
  layout.has_flow_sensitive_discriminators = is_flow_sensitive && *is_flow_sensitive;
  return layout;
}

template <class = void>
void keep_probes(const binary::detail::probe_map& decoded, std::vector<probe_scope>& scopes,
                 std::vector<probe>& probes) {
  std::size_t count = 0;
  for (const auto& frame : decoded.frames()) count += frame.probe_count;
  scopes.assign(decoded.frames().size(), {});
  probes.clear();
  probes.reserve(count);
  probe_scope* scope = scopes.data();
  for (const auto& frame : decoded.frames()) {
    for (const auto& each : decoded.probes_of(frame))
      probes.push_back({each.address, scope, each.index, each.discriminator, each.is_call()});
    *scope++ = {frame.function.name, frame.function.checksum,
                frame.caller != no_index ? &scopes[frame.caller] : nullptr, frame.call_site,
                std::span<const probe>(probes).last(frame.probe_count)};
  }
}

template <class = void>
result<const binary::detail::function_range*> range_at(binary::detail::image& image, std::uint64_t address) {
  const auto functions = image.functions();
  if (!functions) return functions.error();
  return (*functions)->find(address);
}

template <class = void>
result<function_range> to_public(binary::detail::image& image, const binary::detail::function_range& range) {
  function_range part{range.function->name, range.begin, range.end, range.is_entry};
  if (!image.names_files()) return part;
  const auto dwarf = image.dwarf();
  if (!dwarf) return dwarf.error();
  if (const std::string_view name = (*dwarf)->outermost_function(range.begin); !name.empty()) part.name = name;
  PROFCORE_DETAIL_TRY((*dwarf)->status());
  return part;
}

template <class = void>
result<void> append_public(binary::detail::image& image, const binary::detail::function_range& range,
                           std::vector<function_range>& out) {
  const result<function_range> part = to_public(image, range);
  if (!part) return part.error();
  out.push_back(*part);
  return {};
}

}  // namespace detail

PROFCORE_DEFINITION result<elf_symbolizer> elf_symbolizer::open(const std::string& path,
                                                                const symbolizer_options& options) {
  auto image =
      binary::detail::image::open(path, {options.debug_file, options.dwp_file, options.use_probes,
                                         options.functions_from_symbols, options.limits, options.name_files});
  if (!image) return std::move(image).error();
  result<code_layout> layout = detail::read_layout(*image, path);
  if (!layout) return std::move(layout).error();
  const auto instructions = options.layout_only ? nullptr : image->code();
  if (!instructions) return instructions.error();
  elf_symbolizer code;
  code.layout_ = *std::move(layout);
  code.uses_probes_ = image->uses_probes();
  code.state_ = detail::make_owned<state>(state{*std::move(image), *instructions});
  return code;
}

PROFCORE_DEFINITION const instruction* elf_symbolizer::instruction_from(std::uint64_t address) {
  return state_->instructions != nullptr ? state_->instructions->at_or_after(address) : nullptr;
}

PROFCORE_DEFINITION const instruction* elf_symbolizer::instruction_before(std::uint64_t address) {
  return state_->instructions != nullptr ? state_->instructions->before(address) : nullptr;
}

PROFCORE_DEFINITION bool elf_symbolizer::walk_erased(std::uint64_t first, std::uint64_t last,
                                                     detail::function_ref<bool(const instruction&)> visit) {
  return state_->instructions == nullptr ||
         state_->instructions->for_each(first, detail::saturating_add(last, 1), visit);
}

PROFCORE_DEFINITION result<function_range> elf_symbolizer::function_at(std::uint64_t address) {
  const auto found = detail::range_at(state_->image, address);
  if (!found) return found.error();
  if (*found == nullptr) return function_range{};
  return detail::to_public(state_->image, **found);
}

PROFCORE_DEFINITION result<void> elf_symbolizer::parts_of(const function_range& part,
                                                          std::vector<function_range>& out) {
  const auto found = detail::range_at(state_->image, part.begin);
  if (!found) return found.error();
  if (*found == nullptr) return {};
  for (const auto& each : (*found)->function->ranges)
    PROFCORE_DETAIL_TRY(detail::append_public(state_->image, each, out));
  return {};
}

PROFCORE_DEFINITION result<void> elf_symbolizer::all_functions(std::vector<function_range>& out) {
  const auto functions = state_->image.functions();
  if (!functions) return functions.error();
  const auto all = (*functions)->all();
  if (!all) return all.error();
  for (const auto* const each : *all) PROFCORE_DETAIL_TRY(detail::append_public(state_->image, *each, out));
  return {};
}

PROFCORE_DEFINITION result<void> elf_symbolizer::frames_at(std::uint64_t address,
                                                           std::vector<source_frame>& frames) {
  const auto dwarf = state_->image.dwarf();
  if (!dwarf) return dwarf.error();
  PROFCORE_DETAIL_TRY((*dwarf)->inline_stack(address, state_->stack));
  for (const auto& frame : state_->stack) {
    if (frame.function.empty()) break;
    frames.push_back({frame.function, detail::line_offset(frame.line, frame.declaration_line), frame.discriminator,
                      frame.gcc_release, frame.line, frame.column});
  }
  return {};
}

PROFCORE_DEFINITION result<std::uint32_t> elf_symbolizer::newest_gcc_release() {
  if (!state_->image.has_dwarf()) return 0U;
  const auto dwarf = state_->image.dwarf();
  if (!dwarf) return dwarf.error();
  const std::uint32_t release = (*dwarf)->newest_gcc_release();
  PROFCORE_DETAIL_TRY((*dwarf)->status());
  return release;
}

PROFCORE_DEFINITION result<std::span<const probe>> elf_symbolizer::probes_around(
    std::span<const std::uint64_t> addresses) {
  std::vector<const binary::detail::binary_function*> wanted;
  detail::table<std::uint64_t, bool> seen;
  for (const std::uint64_t address : addresses) {
    const auto found = detail::range_at(state_->image, address);
    if (!found) return found.error();
    if (*found != nullptr && seen.insert(reinterpret_cast<std::uintptr_t>((*found)->function)).is_new)
      wanted.push_back((*found)->function);
  }
  const auto decoded = state_->image.probes(wanted);
  if (!decoded) return decoded.error();
  detail::keep_probes(*decoded, state_->scopes, state_->probes);
  return std::span<const probe>(state_->probes);
}

}  // namespace profcore::inline v1::trace
