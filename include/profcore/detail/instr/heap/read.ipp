#pragma once

#include <memory>
#include <mutex>

#include "profcore/detail/instr/heap/heap_sum.hpp"
#include "profcore/detail/instr/heap/raw_reader.hpp"
#include "profcore/detail/instr/heap/section_reader.hpp"
#include "profcore/detail/instr/heap/yaml_reader.hpp"
#include "profcore/detail/instr/indexed/parser.hpp"
#include "profcore/detail/instr/read/instr_input.hpp"
#include "profcore/detail/instr/read/record_store.hpp"
#include "profcore/detail/symbol/debug_lookup.hpp"
#include "profcore/instr/heap.hpp"

namespace profcore::inline v1::instr {
namespace detail {

PROFCORE_DEFINITION result<parsed_heap> parse_heap(input& in, file_format format, const stored_heap& section,
                                                   const read_options& options) {
  if (format == file_format::heap_raw) {
    const result<byte_span> file = in.whole();
    if (!file) return file.error();
    return raw_heap_reader<>(options).read(*file);
  }
  const bool is_yaml = format == file_format::heap_yaml;
  const profcore::read_options plain{options.limits, options.on_warning};
  result<heap_profile> heap =
      is_yaml ? heap_yaml_reader<>(in, plain).read() : heap_section_reader<>(section, options.limits).read();
  if (!heap) return std::move(heap).error();
  if (is_yaml && heap->functions.empty() && heap->data_accesses.empty() && heap->cold_symbols.empty() &&
      heap->cold_literal_hashes.empty())
    return fail(errc::empty, {"the heap profile lists no function and no static data"});
  return parsed_heap{std::move(*heap)};
}

PROFCORE_DEFINITION result<heap_profile> read_heap_profile(stream_ref from, const read_options& options) {
  return read_instr_input(
      std::move(from), options,
      [](input& in, file_format format, const read_options& named) -> result<heap_profile> {
        stored_heap section;
        if (format == file_format::instr_indexed) {
          const result<byte_span> file = in.whole();
          if (!file) return file.error();
          indexed_parser<> parser(in.name());
          PROFCORE_DETAIL_TRY(parser.open(*file, named.limits));
          PROFCORE_DETAIL_TRY(parser.read_heap(section));
        }
        if (!is_heap_format(format) && section.bytes.empty())
          return fail(errc::empty,
                      {"it holds no heap profile; those come from programs built with -fmemory-profile"});
        result<parsed_heap> parsed = parse_heap(in, format, section, named);
        if (!parsed) return std::move(parsed).error();
        for (const auto& [function, allocation] : parsed->listings)
          parsed->heap.functions[function].allocations.push_back(parsed->shared[allocation]);
        return std::move(parsed->heap);
      });
}

PROFCORE_DEFINITION result<void> check_heap(const heap_profile& heap) {
  bool is_sound = heap.frames.size() < no_frame;
  const auto require = [&](bool holds) { is_sound = is_sound && holds; };
  for (std::size_t i = 0; i < heap.frames.size(); ++i)
    require(heap.frames[i].caller == no_frame || heap.frames[i].caller < i);
  for (const heap_function& function : heap.functions) {
    for (const heap_call& each : function.calls) require(each.stack == no_frame || each.stack < heap.frames.size());
    for (const heap_allocation& each : function.allocations) {
      require(each.stack == no_frame || each.stack < heap.frames.size());
      for (const figure_field& field : figure_fields)
        require(value_of(each.figures, field) <= largest_value(field));
    }
  }
  for (const std::string& symbol : heap.cold_symbols) require(fits_name_list(symbol));
  for (const data_access& each : heap.data_accesses) {
    require(each.symbol.empty() || fits_name_list(each.symbol));
    for (const data_access::place& place : each.places) require(fits_name_list(place.file));
  }
  if (is_sound) return {};
  return fail(errc::invalid_argument,
              {"the heap profile has a frame's index out of place, a figure too large for its "
               "field, or a name that is empty or holds the byte 0x01"});
}

/// Runs of one program ask about the same addresses, so the answers are kept.
template <class = void>
class place_finder {
 public:
  explicit place_finder(binary::detail::elf_file opened) : program(std::move(opened)) {}

  binary::detail::elf_file program;
  std::optional<binary::detail::debug_lookup> dwarf;

  result<std::span<const source_place>> locate(std::uint64_t address) {
    const std::scoped_lock held(mutex_);
    if (const std::vector<source_place>* known = places_.find(address)) return std::span(*known);
    PROFCORE_DETAIL_TRY(dwarf->inline_stack(address, frames_));
    std::vector<source_place>& places = places_[address];
    if (!frames_.empty() && frames_.back().function.empty()) frames_.clear();
    for (const binary::detail::source_frame& frame : frames_) {
      const std::string_view name = canonical_name(frame.function);
      const auto [hash, is_new] = hashes_.insert(name);
      if (is_new) hash = name_hash(name);
      places.push_back({name, hash, frame.line - frame.declaration_line, frame.column});
    }
    return std::span<const source_place>(places);
  }

 private:
  std::mutex mutex_;
  std::vector<binary::detail::source_frame> frames_;
  table<std::uint64_t, std::vector<source_place>> places_;
  table<std::string_view, std::uint64_t> hashes_;
};

}  // namespace detail

PROFCORE_DEFINITION result<heap_profile> load_heap(const std::string& path, const read_options& options) {
  return detail::load_with(path, [&](file_stream& in) { return read_heap(in, options); });
}

PROFCORE_DEFINITION result<heap_profile> heap_of(const record_list& list, const limits& bounds) {
  const detail::stored_heap* const section = detail::list_access::heap_of(list);
  if (section == nullptr) return heap_profile();
  return detail::heap_section_reader<>(*section, bounds).read();
}

PROFCORE_DEFINITION result<profiled_binary> load_profiled_binary(const std::string& path,
                                                                 const profcore::read_options& options) {
  auto elf = binary::detail::elf_file::open(path, options.limits);
  if (!elf) return std::move(elf).error();
  const auto finder = std::make_shared<detail::place_finder<>>(std::move(*elf));
  auto dwarf = binary::detail::debug_lookup::open(finder->program, options.limits);
  if (!dwarf) return std::move(dwarf).error();
  const std::string id(finder->program.build_id());
  if (id.empty() || !dwarf->has_dwarf()) {
    return detail::fail(errc::needs_binary,
                        {id.empty() ? "it has no build id; link it with -Wl,--build-id"
                                    : "it has no debug information; compile with -gmlt -fdebug-info-for-profiling"})
        .in_file(path);
  }
  finder->dwarf.emplace(std::move(*dwarf));
  return profiled_binary{path, id, [finder](std::uint64_t address) { return finder->locate(address); }};
}

}  // namespace profcore::inline v1::instr
