#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/object/object_file.hpp"
#include "profcore/detail/stale/sample/machine_code.hpp"
#include "profcore/detail/stale/sample/operation.hpp"
#include "profcore/detail/symbol/image.hpp"
#include "profcore/detail/trace/source_map.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"

namespace profcore::inline v1::stale::detail {

struct code_options {
  bool by_probes;  ///< Places are pseudo-probes.
  bool by_files;   ///< Functions are named `FILE;NAME`.
  std::uint64_t max_code_bytes;
};

/// Reads all the functions of an ELF binary into a source index and into `machine_code`.
template <class = void>
class code_reader {
 public:
  static result<void> read(const std::string& path, const std::string& debug_file, const code_options& options,
                           source_index<>& source, machine_code<>& out) {
    out.has_probes = options.by_probes;
    result<trace::elf_symbolizer> code = trace::elf_symbolizer::open(
        path, {.debug_file = debug_file, .use_probes = options.by_probes, .name_files = options.by_files});
    if (!code) return std::move(code).error();
    if (options.by_probes && !code->uses_probes()) {
      return fail(errc::wrong_binary, {"the profile is probe-based, and this binary has no pseudo-probes; build it "
                                       "with -fpseudo-probe-for-profiling"})
          .in_file(path);
    }
    const result<object_file> object = open_object(path, {});
    if (!object) return object.error();
    code_reader reader(*code, *object, source, out);
    PROFCORE_DETAIL_TRY(in_file(reader.run(options.max_code_bytes), path));
    return in_file(reader.list_aliases(path, debug_file), path);
  }

 private:
  using instruction = trace::instruction;
  using kind = trace::instruction_kind;

  static constexpr std::size_t most_namesakes = 256;  // Any others count as parts of the last.

  struct entry_point {
    std::uint32_t function = no_index;
    std::uint8_t namesake = 0;
  };

  code_reader(trace::elf_symbolizer& code, const object_file& object, source_index<>& source, machine_code<>& out)
      : code_(code),
        object_(object),
        source_(source),
        out_(out),
        codec_{code.layout().has_flow_sensitive_discriminators} {
    constexpr std::size_t machine_field = 18;
    constexpr std::uint16_t x86_64 = 62;
    is_x86_ = profcore::detail::load<std::uint16_t>(object.bytes.data() + machine_field, object.order) == x86_64;
  }

  result<void> run(std::uint64_t max_code_bytes) {
    std::vector<trace::function_range> parts;
    PROFCORE_DETAIL_TRY(code_.all_functions(parts));
    std::uint64_t bytes = 0;
    for (const trace::function_range& part : parts)
      bytes = saturating_add(bytes, part.end - std::min(part.begin, part.end));
    if (bytes > max_code_bytes) {
      return fail(errc::limit_exceeded,
                  {"its functions have ", bytes, " bytes of code, and max_code_bytes lets re-targeting read ",
                   max_code_bytes});
    }
    std::stable_partition(parts.begin(), parts.end(),
                          [](const trace::function_range& part) { return part.is_entry; });
    table<std::uint32_t, std::vector<trace::function_range>> functions;
    std::vector<std::uint64_t> starts;
    for (const trace::function_range& part : parts) {
      if (part.begin >= part.end) continue;
      functions[number_of(part.name)].push_back(part);
      starts.push_back(part.begin);
    }
    if (out_.has_probes) PROFCORE_DETAIL_TRY(list_probes(starts));
    for (auto& each : functions) {
      // Namesakes lie in link order, which can change.
      std::ranges::stable_sort(each.value, {}, [](const trace::function_range& part) {
        return part.is_entry ? part.end - part.begin : UINT64_MAX;
      });
      for (std::size_t i = 0; i < each.value.size() && each.value[i].is_entry; ++i)
        entries_[each.value[i].begin] = {each.key, static_cast<std::uint8_t>(std::min(i, most_namesakes - 1))};
    }
    for (const auto& each : functions) PROFCORE_DETAIL_TRY(read_routine(each.key, each.value));
    for (code_site& each : out_.sites) make_set(each.callees);
    return {};
  }

  result<void> list_aliases(const std::string& path, const std::string& debug_file) {
    auto image = binary::detail::image::open(path, {.debug_file = debug_file});
    if (!image) return image.error();
    const auto symbols = image->symbols();
    if (!symbols) return symbols.error();
    for (const auto& each : *symbols) {
      const entry_point* const leader = each.in_code ? entries_.find(each.address) : nullptr;
      if (leader != nullptr && canonical_name(each.name) != source_.name_of(leader->function))
        out_.aliases.emplace_back(canonical_name(each.name), leader->function);
    }
    return {};
  }

  /// C++ names are long, so one that the symbolizer hands out again is known by its address.
  std::uint32_t number_of(std::string_view name) {
    const auto [id, is_new] = numbers_.insert({reinterpret_cast<std::uintptr_t>(name.data()), name.size()});
    if (is_new) id = source_.add(canonical_name(name));
    return id;
  }

  operation operation_of(const instruction& each) const noexcept {
    for (const trace::code_segment& segment : code_.layout().segments) {
      const std::uint64_t inside = each.address - segment.address, offset = segment.offset + inside;
      if (inside >= segment.size || offset > object_.bytes.size() || each.size > object_.bytes.size() - offset)
        continue;
      return (is_x86_ ? x86_operation : aarch64_operation)(object_.bytes.subspan(to_size(offset), each.size),
                                                           each.kind != kind::other);
    }
    return {};
  }

  entry_point callee_of(const instruction& each) const {
    const entry_point* const found = each.target == 0 ? nullptr : entries_.find(each.target);
    return found == nullptr ? entry_point{} : *found;
  }

  source_place& place_in_binary(std::uint32_t function, line_location at) {
    source_place& place = source_.place(function, at);
    place.is_in_binary = true;
    return place;
  }

  static void note(source_place& place, const instruction& each, const operation& does, std::uint32_t callee) {
    if (!does.is_padding) place.looks.insert(place.looks.end(), {does.loose, does.strict});
    if (callee != no_index) place.callees.push_back(callee);
    place.calls_indirectly |= each.kind == kind::call && each.target == 0;
    place.may_leave |= callee == no_index && (each.kind == kind::call || each.kind == kind::indirect_jump);
  }

  void note_source(std::uint32_t scope, const trace::source_frame& frame, bool is_borrowed = false) {
    source_place& place = place_in_binary(out_.scopes[scope].function, codec_.location(frame));
    place.block = std::min(place.block, blocks_);
    place.is_line_zero |= frame.line == 0;
    if (frame.line == 0 || is_borrowed) return;
    place.is_own_line = true;
    if (frame.column != 0) place.columns.push_back(frame.column);
  }

  void note_call(std::uint32_t site, const instruction& each, std::uint32_t callee) {
    code_site& at = out_.sites[site];
    at.calls_indirectly |= each.kind == kind::indirect_jump || (each.kind == kind::call && each.target == 0);
    if (callee == no_index) return;
    at.callees.push_back(callee);
    out_.direct_calls.insert({at.scope, callee});
  }

  std::uint32_t scope_for(std::uint32_t caller, line_location at, std::uint32_t function) {
    const auto [scope, is_new] = out_.scopes.insert(caller, {function, at});
    if (!is_new) return scope;
    out_.scopes[scope] = {function, caller, at, caller == no_index ? scope : out_.scopes[caller].root};
    if (caller == no_index) return scope;
    out_.scopes[caller].inlinees.push_back(scope);
    source_place& call = place_in_binary(out_.scopes[caller].function, at);
    call.callees.push_back(function);
    call.is_own_line |= out_.has_probes;
    return scope;
  }

  std::uint32_t number_of(const code_site& site) {
    const auto [number, is_new] = out_.site_numbers.insert({site.scope, key_of(site.at)});
    if (is_new) {
      number = size_of(out_.sites);
      out_.sites.push_back(site);
    }
    return number;
  }

  result<void> add_step(const instruction& each, entry_point target, code_block& block) {
    const std::uint32_t callee = target.function;
    const std::uint32_t call_probe = out_.has_probes ? add_probes(each, callee) : no_index;
    frames_.clear();
    if (!out_.has_probes) PROFCORE_DETAIL_TRY(code_.frames_at(each.address, frames_));
    const operation does = operation_of(each);
    block.is_padding = block.is_padding && does.is_padding;
    code_step& step = out_.steps.emplace_back(code_step{
        call_probe, callee, 1, static_cast<std::uint16_t>(does.loose),
        callee != no_index || each.kind == kind::call, does.is_padding, false, namesake_, target.namesake});
    block.end_step = size_of(out_.steps);
    if (frames_.empty()) return {};
    code_site site{no_index};
    for (const trace::source_frame& frame : frames_) {
      const std::size_t known = out_.scopes.size();
      site = {scope_for(site.scope, site.at, number_of(frame.function)), codec_.location(frame)};
      if (&frame != frames_.data() && out_.scopes.size() != known)
        note_source(out_.scopes[site.scope].caller, (&frame)[-1]);
    }
    step.site = number_of(site);
    step.iterations = codec_.duplication(frames_.back());
    const std::uint32_t function = out_.scopes[site.scope].function;
    source_place& place = place_in_binary(function, site.at);
    note(place, each, does, callee);
    // An instruction without a row in the line table has the row before it, even if that is of another function.
    const trace::source_frame& frame = frames_.back();
    if (frame.line != row_.line || frame.column != row_.column) row_ = frame;
    step.is_borrowed = frame.line_offset != row_.line_offset;
    note_source(site.scope, frame, step.is_borrowed);
    note_call(step.site, each, callee);
    out_.sites[step.site].is_outside = place.is_outside();
    return {};
  }

  result<void> read_routine(std::uint32_t function, std::span<const trace::function_range> parts) {
    std::vector<instruction> all;
    for (const trace::function_range& part : parts) {
      code_.walk(part.begin, part.end - 1, [&](const instruction& each) { return all.push_back(each), true; });
    }
    const auto is_jump = [](const instruction& each) {
      return each.kind == kind::jump || each.kind == kind::conditional_jump;
    };
    const auto ends_block = [](const instruction& each) {
      return each.kind != kind::other && each.kind != kind::call;
    };
    const auto is_next = [&](std::size_t i) {
      return i > 0 && i < all.size() && all[i - 1].address + all[i - 1].size == all[i].address;
    };
    table<std::uint64_t, bool> targets;
    for (const instruction& each : all) {
      if (is_jump(each)) targets.insert(each.target);
    }
    for (const trace::function_range& part : parts) targets.insert(part.begin);
    table<std::uint64_t, std::uint32_t> blocks_at;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (is_next(i) && !ends_block(all[i - 1]) && targets.find(all[i].address) == nullptr) continue;
      if (const auto [number, is_new] = blocks_at.insert(all[i].address); is_new) number = size_of(blocks_at) - 1;
    }
    row_ = {};
    namesake_ = 0;
    routine made{scope_for(no_index, {}, function), std::vector<code_block>(blocks_at.size())};
    code_block* block = nullptr;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const instruction& each = all[i];
      if (const std::uint32_t* const number = blocks_at.find(each.address)) {
        *(block = &made.blocks[*number]) = {size_of(out_.steps)};
        ++blocks_;
        const entry_point* const entry = parts.size() > 1 ? entries_.find(each.address) : nullptr;
        if (entry != nullptr && entry->function == function) namesake_ = entry->namesake;
        made.namesakes = namesake_ + 1U;
      }
      const std::uint32_t* const target = is_jump(each) ? blocks_at.find(each.target) : nullptr;
      PROFCORE_DETAIL_TRY(add_step(each, target == nullptr ? callee_of(each) : entry_point{}, *block));
      if (target != nullptr) block->successors.push_back(*target);
      block->jumps_indirectly = each.kind == kind::indirect_jump;
      const bool falls_through = is_next(i + 1) && (!ends_block(each) || each.kind == kind::conditional_jump);
      if (const std::uint32_t* const next = falls_through ? blocks_at.find(all[i + 1].address) : nullptr)
        block->successors.push_back(*next);
    }
    if (!made.blocks.empty()) out_.routines.push_back(std::move(made));
    return {};
  }

  /// A copy whose call is unknown counts as its function's own code, as it does in a profile.
  std::uint32_t scope_for(const trace::probe_scope& scope) {
    const std::uint32_t caller =
        scope.caller != nullptr && scope.call_index != 0 ? scope_for(*scope.caller) : no_index;
    const std::uint32_t function = number_of(scope.function);
    source_.functions[function].checksum = scope.checksum;
    return scope_for(caller, {caller == no_index ? 0 : scope.call_index}, function);
  }

  result<void> list_probes(std::span<const std::uint64_t> starts) {
    const result<std::span<const trace::probe>> probes = code_.probes_around(starts);
    if (!probes) return probes.error();
    for (const trace::probe& each : *probes) probes_[each.address].push_back(&each);
    return {};
  }

  /// Each probe is a step of its own, but for that of a call, whose site is returned.
  std::uint32_t add_probes(const instruction& at, std::uint32_t callee) {
    const auto* const probes = probes_.find(at.address);
    std::uint32_t call = no_index;
    if (probes == nullptr) return call;
    for (const trace::probe* const each : *probes) {
      const std::uint32_t scope = scope_for(*each->scope), site = number_of(code_site{scope, {each->index}});
      source_place& place = place_in_binary(out_.scopes[scope].function, {each->index});
      place.is_own_line = true;
      place.block = std::min(place.block, blocks_);
      if (each->is_call) {
        note(place, at, operation_of(at), callee);
        note_call(site, at, callee);
      } else {
        note_block(place, at, each->scope->function);
      }
      if (each->is_call && call == no_index) {
        call = site;
      } else {
        out_.steps.push_back({.site = site, .namesake = namesake_});
      }
    }
    return call;
  }

  /// A block's probe looks like the first instructions from its address on. DWARF adds columns, if there is any.
  void note_block(source_place& place, const instruction& first, std::string_view function) {
    constexpr std::size_t most_instructions = 4;
    const instruction* next = &first;
    for (std::size_t taken = 0; next != nullptr && taken < most_instructions; ++taken) {
      if (next->kind != kind::call) note(place, *next, operation_of(*next), no_index);
      frames_.clear();
      has_lines_ = has_lines_ && code_.frames_at(next->address, frames_);
      for (const trace::source_frame& frame : frames_) {
        if (frame.function == function && frame.line != 0) place.columns.push_back(frame.column);
      }
      next = next->kind == kind::other || next->kind == kind::call ? code_.instruction_from(next->address + 1)
                                                                   : nullptr;
    }
  }

  trace::elf_symbolizer& code_;
  const object_file& object_;
  source_index<>& source_;
  machine_code<>& out_;
  trace::detail::discriminator_codec codec_;
  bool is_x86_ = true, has_lines_ = true;
  table<word_pair, std::uint32_t> numbers_;
  table<std::uint64_t, entry_point> entries_;
  table<std::uint64_t, std::vector<const trace::probe*>> probes_;  // By address.
  std::vector<trace::source_frame> frames_;
  trace::source_frame row_;    // The first frame with the line and column at hand.
  std::uint32_t blocks_ = 0;   // So far.
  std::uint8_t namesake_ = 0;  // Of the instruction at hand.
};

}  // namespace profcore::inline v1::stale::detail
