#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/binary/image.hpp"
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

/// The stock symbolizer: an ELF file for x86-64 or AArch64. It decodes instructions, DWARF and probes only where it
/// is asked about them. Aggregators point to it, so don't move it while one is in use.
template <class Lazy = void>
class basic_elf_symbolizer {
 public:
  static result<basic_elf_symbolizer> open(const std::string& path, const symbolizer_options& options = {}) {
    auto image = binary::detail::basic_image<Lazy>::open(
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
    if (dwarf_ == nullptr) {
      const auto dwarf = image_.dwarf();
      if (!dwarf) return dwarf.error();
      dwarf_ = *dwarf;
    }
    PROFCORE_DETAIL_TRY(dwarf_->inline_stack(address, stack_));
    for (const auto& frame : stack_) {
      if (frame.function.empty()) break;
      frames.push_back({frame.function, (frame.line - frame.declaration_line) & 0xffff, frame.discriminator});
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
      if (*found != nullptr && seen.insert((*found)->begin).is_new) wanted.push_back((*found)->function);
    }
    const auto decoded = image_.probes(wanted);
    if (!decoded) return decoded.error();
    keep_probes(*decoded);
    return std::span<const probe>(probes_);
  }

 private:
  using stored_range = binary::detail::function_range;

  explicit basic_elf_symbolizer(binary::detail::basic_image<Lazy> image) : image_(std::move(image)) {}

  static function_range to_public(const stored_range& range) noexcept {
    return {range.function->name, range.begin, range.end, range.is_entry};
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

  void keep_probes(const binary::detail::basic_probe_map<Lazy>& decoded) {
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

  binary::detail::basic_image<Lazy> image_;
  code_layout layout_;
  binary::detail::basic_code_map<Lazy>* instructions_ = nullptr;
  binary::detail::basic_debug_info<Lazy>* dwarf_ = nullptr;
  std::vector<binary::detail::source_frame> stack_;
  std::vector<probe_scope> scopes_;
  std::vector<probe> probes_;
};

}  // namespace detail

using elf_symbolizer = detail::basic_elf_symbolizer<>;

}  // namespace profcore::inline v1::trace
