#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "profcore/detail/symbol/follows_call.hpp"
#include "profcore/detail/view/recording/file_search.hpp"
#include "profcore/detail/view/recording/stack_tally.hpp"

// A script that is printed without the field `dso` may not say which file an address is in.

namespace profcore::inline v1::view::detail {

/// The part of a function's printed name that its symbol has too, mangled or not.
inline std::string_view last_identifier(std::string_view name) noexcept {
  std::string_view last;
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t end = std::min(name.find_first_of("<>()[]: ~", at), name.size());
    if (const std::string_view word = name.substr(at, end - at); depth == 0 && !word.empty() && word != "const")
      last = word;
    at = end;
    if (end < name.size() && std::string_view("<([").find(name[end]) != name.npos) ++depth;
    if (end < name.size() && std::string_view(">)]").find(name[end]) != name.npos) --depth;
  }
  return last;
}

/// perf prints `(inlined)` in place of the file wherever DWARF's name is not the symbol's, as for an alias or a
/// clone. Such a frame is in the only file that has a symbol of about that name where the text says that it starts.
template <class = void>
void place_by_symbols(std::span<site* const> sites, const stack_tally<>& tally, const file_search<>& search) {
  table<std::uint64_t, std::vector<const site*>> by_start;
  for (const site* const each : sites) {
    if (each->form == site_form::printed_frame && !each->is_inlined && each->label != no_index &&
        each->offset_in_label != no_index)
      by_start[each->number - each->offset_in_label].push_back(each);
  }
  // By address and offset, which the frames that are inlined there have too.
  table<word_pair, std::uint32_t> holders;
  for (std::uint32_t index = 0; index < tally.sources.all.size() && !by_start.empty(); ++index) {
    if (tally.sources.all[index].kind != code_kind::file) continue;
    const build_files files = search.find(tally.sources.all[index]);
    if (!files.program) continue;
    const auto claim = [&](std::uint64_t start, std::string_view symbol) {
      const std::vector<const site*>* const starting = by_start.find(start);
      if (starting == nullptr) return;
      for (const site* const each : *starting) {
        const std::string_view wanted = last_identifier(tally.labels[each->label]);
        if (wanted.empty() || symbol.find(wanted) == symbol.npos) continue;
        const auto [holder, is_new] = holders.insert({each->number, each->offset_in_label});
        holder = is_new || holder == index ? index : code_sources<>::unnamed;
      }
    };
    const auto symbols = files.any()->symbols();
    for (std::size_t i = 0; symbols && i < symbols->size(); ++i) {
      const auto& symbol = (*symbols)[i];
      for (const auto& segment : files.program->segments()) {
        if (!segment.is_code() || symbol.address - segment.address >= segment.memory_size) continue;
        claim(symbol.address, symbol.name);
        claim(symbol.address - segment.address + segment.offset, symbol.name);
      }
    }
  }
  for (site* const each : sites) {
    if (const std::uint32_t* const holder = holders.find({each->number, each->offset_in_label}))
      each->source = *holder;
  }
}

/// An offset is in the only mapped file that can have it, or else in the only one in which it follows a call.
template <class = void>
result<void> place_offsets(std::span<site* const> sites, const code_sources<>& sources,
                           const file_search<>& search) {
  struct claims {
    std::uint32_t mapped = 0, called = 0, only_mapped = 0, only_called = 0;
  };
  std::vector<claims> all(sites.size());
  for (std::uint32_t index = 0; index < sources.all.size(); ++index) {
    const code_source& source = sources.all[index];
    if (source.kind != code_kind::file && source.kind != code_kind::vdso) continue;
    std::optional<build_files> files;
    for (std::size_t i = 0; i < sites.size(); ++i) {
      if (sites[i]->form != site_form::printed_frame || !source.has_mapped(sites[i]->number)) continue;
      if (!files) files = search.find(source);
      const bool can_tell = files->program && binary::detail::has_decoder(*files->program);
      const bool is_called = can_tell && binary::detail::follows_call(*files->program, sites[i]->number);
      if (is_called) ++all[i].called, all[i].only_called = index;
      if (is_called || !can_tell || !sites[i]->is_return) ++all[i].mapped, all[i].only_mapped = index;
    }
  }
  for (std::size_t i = 0; i < sites.size(); ++i) {
    site& each = *sites[i];
    if (all[i].mapped > 1 && !each.is_return && each.label == no_index) {
      return fail(errc::unsupported,
                  {"the call stacks are printed as offsets in files that are not named; print with "
                   "'perf script -F +dso', or read the perf.data itself"});
    }
    if (all[i].mapped != 1 && (all[i].called != 1 || !each.is_return)) continue;
    each.source = all[i].mapped == 1 ? all[i].only_mapped : all[i].only_called;
    each.form = site_form::placed;
  }
  return {};
}

/// Without any mapping, a given binary is taken to be at its link-time address.
template <class = void>
result<void> place_in_given(std::span<site* const> sites, code_sources<>& sources, const file_search<>& search,
                            const options& chosen, const std::string& name) {
  bool has_any = std::any_of(sites.begin(), sites.end(), [](const site* each) { return each->label != no_index; });
  for (const auto& given : search.given()) {
    const result<elf_file> file = elf_file::open(given.path, chosen.limits);
    bool is_used = false;
    for (site* const each : sites) {
      const auto holds = [&](const auto& segment) {
        return segment.is_code() && each->number - segment.address < segment.memory_size;
      };
      if (!file || each->source != sources.unnamed ||
          std::none_of(file->segments().begin(), file->segments().end(), holds))
        continue;
      each->source = sources.number(code_kind::file, given.path);
      each->form = site_form::printed_ip;
      has_any = is_used = true;
    }
    if (is_used) {
      warn(chosen.on_warning, fail(errc::assumption, {"the text has no mappings, so ", quoted{given.name},
                                                      " is assumed to be at its link-time address"})
                                  .in_file(name));
    }
  }
  if (has_any) return {};
  return fail(
      errc::needs_binary,
      {"the text has neither symbols nor mappings; print it with plain 'perf script', or name a program that "
       "is not position-independent with ",
       remedy::view_binary});
}

/// Gives each site a source, which may be the unknown one. `name` is that of the recording.
template <class = void>
result<void> place_unnamed(std::vector<site>& sites, stack_tally<>& tally, const file_search<>& search,
                           const options& chosen, const std::string& name) {
  code_sources<>& sources = tally.sources;
  std::vector<site*> unnamed;
  for (site& each : sites) {
    if (each.source == sources.unnamed) unnamed.push_back(&each);
  }
  place_by_symbols(unnamed, tally, search);
  std::erase_if(unnamed, [&](const site* each) { return each->source != sources.unnamed; });
  if (unnamed.empty()) return {};
  const auto is_of_user = [](const code_source& each) { return each.kind == code_kind::file; };
  const bool knows_files = std::any_of(sources.all.begin(), sources.all.end(), is_of_user);
  PROFCORE_DETAIL_TRY(knows_files ? place_offsets(unnamed, sources, search)
                                  : place_in_given(unnamed, sources, search, chosen, name));
  for (site* const each : unnamed) {
    if (each->source == sources.unnamed) each->source = sources.unknown;
  }
  return {};
}

}  // namespace profcore::inline v1::view::detail
