#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/symbol/image.hpp"
#include "profcore/detail/trace/site_reader.hpp"
#include "profcore/trace/counters.hpp"
#include "profcore/trace/records.hpp"
#include "profcore/trace/symbolizer.hpp"

namespace profcore::inline v1::trace {

struct symbolizer_options {
  /// A separate debug file. If the binary has no DWARF and this is empty, one is looked for.
  std::string debug_file = {};
  /// A package of split DWARF. The default is the binary's path plus `.dwp`.
  std::string dwp_file = {};
  /// Uses pseudo-probes, and not lines, if the binary has them.
  bool use_probes = true;
  /// With probes, symbols stand in for functions that DWARF lacks.
  bool functions_from_symbols = true;
  /// Accepts a stripped binary, and any architecture, but finds no instructions. It suits
  /// `counting_rule::addresses`.
  bool layout_only = false;
  profcore::limits limits = {};
};

namespace detail {

constexpr std::uint32_t line_offset(std::uint32_t line, std::uint32_t declaration_line) noexcept {
  return (line - declaration_line) & 0xffff;
}

/// The stock symbolizer: an ELF file for x86-64 or AArch64. It decodes instructions, DWARF and probes only where it
/// is asked about them. Aggregators point to it, so don't move it while one is in use.
template <class Lazy = void>
class basic_elf_symbolizer {
 public:
  static result<basic_elf_symbolizer> open(const std::string& path, const symbolizer_options& options = {}) {
    auto image = binary::detail::basic_image<>::open(
        path,
        {options.debug_file, options.dwp_file, options.use_probes, options.functions_from_symbols, options.limits});
    if (!image) return std::move(image).error();
    basic_elf_symbolizer code(*std::move(image));
    PROFCORE_DETAIL_TRY(code.read_layout(path));
    if (options.layout_only) return code;
    const auto instructions = code.image_.code();
    if (!instructions) return instructions.error();
    code.instructions_ = *instructions;
    return code;
  }

  const code_layout& layout() const noexcept { return layout_; }

  const instruction* instruction_from(std::uint64_t address) {
    return instructions_ != nullptr ? instructions_->at_or_after(address) : nullptr;
  }
  const instruction* instruction_before(std::uint64_t address) {
    return instructions_ != nullptr ? instructions_->before(address) : nullptr;
  }

  /// Calls `visit` for each instruction from `first` to `last` inclusive until it returns false, and returns
  /// whether it never did. A symbolizer may leave this out; it saves a search for each instruction.
  template <class Visit>
  bool walk(std::uint64_t first, std::uint64_t last, Visit&& visit) {
    return instructions_ == nullptr || instructions_->for_each(first, detail::saturating_add(last, 1), visit);
  }

  result<function_range> function_at(std::uint64_t address) {
    const result<const stored_range*> found = find(address);
    if (!found) return found.error();
    return *found != nullptr ? to_public(**found) : function_range{};
  }

  result<void> parts_of(const function_range& part, std::vector<function_range>& out) {
    const result<const stored_range*> found = find(part.begin);
    if (!found) return found.error();
    if (*found == nullptr) return {};
    for (const stored_range& each : (*found)->function->ranges) out.push_back(to_public(each));
    return {};
  }

  result<void> all_functions(std::vector<function_range>& out) {
    const auto functions = image_.functions();
    if (!functions) return functions.error();
    const auto all = (*functions)->all();
    if (!all) return all.error();
    for (const stored_range* const each : *all) out.push_back(to_public(*each));
    return {};
  }

  result<void> frames_at(std::uint64_t address, std::vector<source_frame>& frames) {
    if (dwarf_ == nullptr) PROFCORE_DETAIL_TRY(open_dwarf());
    PROFCORE_DETAIL_TRY(dwarf_->inline_stack(address, stack_));
    for (const auto& frame : stack_) {
      if (frame.function.empty()) break;
      frames.push_back({frame.function, line_offset(frame.line, frame.declaration_line), frame.discriminator});
    }
    return {};
  }

  bool uses_probes() noexcept { return image_.uses_probes(); }

  result<std::span<const probe>> probes_around(std::span<const std::uint64_t> addresses) {
    std::vector<const binary::detail::binary_function*> wanted;
    detail::table<std::uint64_t, bool> seen;
    for (const std::uint64_t address : addresses) {
      const result<const stored_range*> found = find(address);
      if (!found) return found.error();
      if (*found != nullptr && seen.insert(reinterpret_cast<std::uintptr_t>((*found)->function)).is_new)
        wanted.push_back((*found)->function);
    }
    const auto decoded = image_.probes(wanted);
    if (!decoded) return decoded.error();
    keep_probes(*decoded);
    return std::span<const probe>(probes_);
  }

 private:
  friend class site_reader<basic_elf_symbolizer>;
  using stored_range = binary::detail::function_range;

  explicit basic_elf_symbolizer(binary::detail::basic_image<> image) : image_(std::move(image)) {}

  static function_range to_public(const stored_range& range) noexcept {
    return {range.function->name, range.begin, range.end, range.is_entry};
  }

  result<void> open_dwarf() {
    const auto dwarf = image_.dwarf();
    if (!dwarf) return dwarf.error();
    dwarf_ = *dwarf;
    return {};
  }

  result<const stored_range*> find(std::uint64_t address) {
    const auto functions = image_.functions();
    if (!functions) return functions.error();
    return (*functions)->find(address);
  }

  result<void> read_layout(const std::string& path) {
    const auto& elf = image_.elf();
    layout_.name = path.substr(path.find_last_of("/\\") + 1);
    layout_.build_id = detail::hex_string(elf.build_id());
    layout_.is_shared_library = elf.type() == binary::detail::elf_type::shared && !elf.has_interpreter();
    for (const auto& segment : elf.segments()) {
      if (segment.type != binary::detail::segment_type::load) continue;
      // As in llvm-profgen, a segment in the first page does not count.
      if (layout_.first_load_address == 0) layout_.first_load_address = segment.address >> 12 << 12;
      if (segment.is_code()) layout_.segments.push_back({segment.offset, segment.address, segment.file_size});
    }
    if (layout_.segments.empty()) return detail::fail(errc::wrong_binary, {"it has no code segment"}).in_file(path);
    detail::sort(layout_.segments,
                 [](const code_segment& a, const code_segment& b) { return a.address < b.address; });
    const auto symbols = image_.symbols();
    if (!symbols) return symbols.error();
    for (const auto& symbol : *symbols) {
      if (std::strcmp(symbol.name, "_text") == 0) layout_.kernel_text = symbol.address;
      if (std::strcmp(symbol.name, "_stext") == 0) layout_.kernel_stext = symbol.address;
    }
    const result<bool> is_flow_sensitive = image_.has_fs_discriminators();
    layout_.has_flow_sensitive_discriminators = is_flow_sensitive && *is_flow_sensitive;
    return {};
  }

  void keep_probes(const binary::detail::basic_probe_map<>& decoded) {
    std::size_t count = 0;
    for (const auto& frame : decoded.frames()) count += frame.probe_count;
    scopes_.assign(decoded.frames().size(), {});
    probes_.clear();
    probes_.reserve(count);
    probe_scope* scope = scopes_.data();
    for (const auto& frame : decoded.frames()) {
      for (const auto& each : decoded.probes_of(frame))
        probes_.push_back({each.address, scope, each.index, each.discriminator, each.is_call()});
      *scope++ = {frame.function.name, frame.function.checksum,
                  frame.caller != detail::no_index ? &scopes_[frame.caller] : nullptr, frame.call_site,
                  std::span<const probe>(probes_).last(frame.probe_count)};
    }
  }

  binary::detail::basic_image<> image_;
  code_layout layout_;
  binary::detail::basic_code_map<>* instructions_ = nullptr;
  binary::detail::basic_debug_info<>* dwarf_ = nullptr;
  std::vector<binary::detail::source_frame> stack_;
  std::vector<probe_scope> scopes_;
  std::vector<probe> probes_;
};

/// Finds what `frames_at` would, but follows DWARF's tree of scopes and does not spell out each stack.
template <class Lazy>
class site_reader<basic_elf_symbolizer<Lazy>> {
 public:
  explicit site_reader(basic_elf_symbolizer<Lazy>& code) noexcept : code_(&code) {}

  /// Has threads do the slowest part of the work that `ranges` will need.
  template <executor Executor>
  static result<void> survey(basic_elf_symbolizer<Lazy>& code, std::span<const range_count> ranges,
                             Executor& threads, std::size_t jobs) {
    PROFCORE_DETAIL_TRY(code.open_dwarf());
    std::vector<std::uint64_t> addresses;
    addresses.reserve(ranges.size());
    for (const range_count& range : ranges) addresses.push_back(range.first);
    code.dwarf_->survey(addresses, threads, jobs);
    return {};
  }

  /// Readers that are `detached` may work at the same time, while nothing else uses the symbolizer's DWARF.
  static result<site_reader> detached(basic_elf_symbolizer<Lazy>& code) {
    site_reader reader(code);
    PROFCORE_DETAIL_TRY(reader.attach());
    reader.own_ = std::make_unique<binary::detail::debug_info>(reader.dwarf_);
    reader.dwarf_ = reader.own_.get();
    return reader;
  }

  void forget() noexcept {
    ++era_;
    if (own_) own_->forget_scopes();
  }

  PROFCORE_DETAIL_ALWAYS_INLINE result<source_site> read(std::uint64_t address, scope_numberer number) {
    if (dwarf_ == nullptr) PROFCORE_DETAIL_TRY(attach());
    const source_site site = site_of(dwarf_->place_of(address), number);
    if (!dwarf_->status()) return dwarf_->status().error();
    return site;
  }

 private:
  struct known_scope {
    std::uint32_t number = no_index;  // It has none if it, or a caller, has no name.
    std::uint32_t declaration_line = 0, era = 0;
  };

  result<void> attach() {
    PROFCORE_DETAIL_TRY(code_->open_dwarf());
    dwarf_ = code_->dwarf_;
    return {};
  }

  /// A stack ends before the first function that has no name.
  PROFCORE_DETAIL_ALWAYS_INLINE source_site site_of(binary::detail::source_place place, scope_numberer number) {
    for (; place.scope != no_index; place = dwarf_->scope(place.scope).call) {
      const known_scope& scope = known(place.scope, number);
      if (scope.number != no_index)
        return {scope.number, line_offset(place.line, scope.declaration_line), place.discriminator};
    }
    return {};
  }

  PROFCORE_DETAIL_ALWAYS_INLINE const known_scope& known(std::uint32_t index, scope_numberer number) {
    if (index >= scopes_.size() || scopes_[index].era != era_) learn(index, number);
    return scopes_[index];
  }

  PROFCORE_DETAIL_NOINLINE void learn(std::uint32_t index, scope_numberer number) {
    if (index >= scopes_.size()) scopes_.resize(std::size_t{index} + 256);
    const binary::detail::source_scope scope = dwarf_->scope(index);
    source_site call;
    if (scope.call.scope != no_index) {
      const known_scope& caller = known(scope.call.scope, number);
      call = {caller.number, line_offset(scope.call.line, caller.declaration_line), scope.call.discriminator};
    }
    const bool is_cut = scope.function.empty() || (scope.call.scope != no_index && call.scope == no_index);
    scopes_[index] = {is_cut ? no_index : number(call, scope.function), scope.declaration_line, era_};
  }

  basic_elf_symbolizer<Lazy>* code_;
  binary::detail::basic_debug_info<>* dwarf_ = nullptr;
  std::unique_ptr<binary::detail::basic_debug_info<>> own_;
  std::uint32_t era_ = 1;
  std::vector<known_scope> scopes_;  // By DWARF's numbers.
};

}  // namespace detail

using elf_symbolizer = detail::basic_elf_symbolizer<>;

}  // namespace profcore::inline v1::trace
