#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/dwarf/debug_file.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/symbol/code_map.hpp"
#include "profcore/detail/symbol/function_map.hpp"
#include "profcore/detail/symbol/probe_map.hpp"

namespace profcore::inline v1::binary::detail {

struct image_options {
  /// A separate debug file. If the binary has no DWARF and this is empty, one is looked for.
  std::string debug_file = {};
  /// A package of split DWARF. The default is the binary's path, or the debug file's, plus `.dwp`.
  std::string dwp_file = {};
  /// Whether pseudo-probes are used where the binary has them.
  bool use_probes = true;
  /// With probes, whether symbols stand in for functions that DWARF lacks.
  bool functions_from_symbols = true;
  profcore::limits limits = {};
  /// Whether scopes give their functions as `FILE;NAME`.
  bool name_files = false;
};

/// A linked program or library, with its debug file. Everything is decoded when it is first asked about, so one
/// thread at a time may use it. What it hands out lives as long as it does, even if it is moved.
template <class = void>
class basic_image {
 public:
  static result<basic_image> open(const std::string& path, image_options options = {}) {
    auto elf = elf_file::open(path, options.limits);
    if (!elf) return std::move(elf).error();
    return open(*std::move(elf), std::move(options));
  }

  static result<basic_image> open(elf_file elf, image_options options = {}) {
    if (elf.type() != elf_type::executable && elf.type() != elf_type::shared) {
      return fail(errc::wrong_binary, {"not a linked program or shared library"}).in_file(elf.name());
    }
    basic_image image;
    image.parts_ = std::make_unique<parts>(std::move(elf), std::move(options));
    parts& all = *image.parts_;
    if (!all.options.debug_file.empty()) {
      auto debug = open_debug_file(all.elf, all.options.debug_file, all.options.limits);
      if (!debug) return std::move(debug).error();
      all.debug.emplace(*std::move(debug));
    } else if (!dwarf_file<>::is_in(all.elf)) {
      all.debug = find_debug_file(all.elf, all.options.limits);
    }
    all.has_dwarf = dwarf_file<>::is_in(image.debug_elf());
    return image;
  }

  elf_file& elf() noexcept { return parts_->elf; }
  /// The separate debug file, or else the binary itself.
  elf_file& debug_elf() noexcept { return parts_->debug ? *parts_->debug : elf(); }
  bool has_dwarf() const noexcept { return parts_->has_dwarf; }
  bool names_files() noexcept { return parts_->options.name_files && !uses_probes(); }
  bool uses_probes() noexcept { return probe_elf() != nullptr; }

  /// The binary's, or those of its debug file if it is stripped, in the table's order.
  result<std::span<const elf_symbol>> symbols() {
    for (auto* file : {&elf(), &debug_elf()}) {
      if (!parts_->symbols.empty()) break;
      auto read = file->symbols();
      if (!read) return std::move(read).error();
      parts_->symbols = *std::move(read);
    }
    return std::span<const elf_symbol>(parts_->symbols);
  }

  /// Whether the compiler left flow-sensitive discriminators.
  result<bool> has_fs_discriminators() {
    PROFCORE_DETAIL_TRY(symbols());
    for (const elf_symbol& symbol : parts_->symbols) {
      if (!symbol.in_code && std::strcmp(symbol.name, "__llvm_fs_discriminator__") == 0) return true;
    }
    return false;
  }

  /// An error for a stripped binary, or for an architecture without a decoder.
  result<basic_code_map<>*> code() {
    if (parts_->code) return &*parts_->code;
    PROFCORE_DETAIL_TRY(symbols());
    auto map = basic_code_map<>::open(elf(), parts_->symbols);
    if (!map) return std::move(map).error();
    if (!map->empty()) return &parts_->code.emplace(*std::move(map));
    return lacking("it has no symbols for its code; use the binary as it was before `strip`, or");
  }

  /// An error if there is none.
  result<basic_debug_info<>*> dwarf() {
    if (has_dwarf()) return open_dwarf();
    return lacking("it has no debug information; build it with -g or -gline-tables-only, or");
  }

  /// With probes, this does without DWARF.
  result<basic_function_map<>*> functions() {
    if (parts_->functions) return &*parts_->functions;
    const bool use_symbols = uses_probes() && parts_->options.functions_from_symbols;
    const auto info = use_symbols ? open_dwarf() : dwarf();
    if (!info) return info.error();
    PROFCORE_DETAIL_TRY(sort_symbols());
    return &parts_->functions.emplace(**info, *parts_->in_code, use_symbols);
  }

  /// The probes of `wanted`, which `functions()` gave. There are none unless `uses_probes()`.
  result<basic_probe_map<>> probes(std::span<const binary_function* const> wanted) {
    if (!uses_probes()) return basic_probe_map<>();
    basic_probe_selection<> selection;
    table<std::uint64_t, bool> starts;
    for (const binary_function* function : wanted) {
      selection.functions[name_hash(function->name)] = true;
      for (const function_range& range : function->ranges) {
        starts[range.begin] = true;
        if (!function->has_other_name) continue;
        for (const elf_symbol& symbol : parts_->in_code->within(range.begin, range.end)) {
          selection.functions[name_hash(source_name(symbol.name))] = true;
        }
      }
    }
    for (const elf_symbol& symbol : parts_->symbols) {
      if (symbol.in_code && starts.find(symbol.address))
        selection.symbols[name_hash(symbol.name)].addresses.push_back(symbol.address);
    }
    return basic_probe_map<>::read(*probe_elf(), std::move(selection), parts_->options.limits);
  }

 private:
  struct parts {
    parts(elf_file file, image_options chosen) : elf(std::move(file)), options(std::move(chosen)) {}

    elf_file elf;
    image_options options;
    bool has_dwarf = false;
    std::optional<elf_file> debug;
    std::vector<elf_symbol> symbols;
    std::optional<basic_code_symbols<>> in_code;
    std::optional<basic_code_map<>> code;
    std::optional<basic_debug_info<>> dwarf;
    std::optional<basic_function_map<>> functions;
  };

  basic_image() = default;

  diagnostic lacking(const char* what) {
    return fail(errc::needs_binary, {what, " name its debug file (", remedy::symbol_debug_file, ")"})
        .in_file(debug_elf().name());
  }

  elf_file* probe_elf() noexcept {
    for (auto* file : {&elf(), &debug_elf()}) {
      if (parts_->options.use_probes && basic_probe_map<>::is_in(*file)) return file;
    }
    return nullptr;
  }

  result<void> sort_symbols() {
    PROFCORE_DETAIL_TRY(symbols());
    if (!parts_->in_code) parts_->in_code.emplace(parts_->symbols);
    return {};
  }

  result<basic_debug_info<>*> open_dwarf() {
    if (!parts_->dwarf) {
      if (names_files()) PROFCORE_DETAIL_TRY(sort_symbols());
      const std::string& named = parts_->options.dwp_file;
      if (!named.empty() && !os::status(named).exists) return system_failure("open", named);
      std::vector<std::string> packages = {named};
      if (named.empty()) packages = package_paths(elf().name(), debug_elf().name());
      parts_->dwarf.emplace(debug_elf(), std::move(packages), parts_->options.limits);
      if (names_files()) parts_->dwarf->name_files(parts_->in_code->all());
    }
    if (!parts_->dwarf->status()) return parts_->dwarf->status().error();
    return &*parts_->dwarf;
  }

  std::unique_ptr<parts> parts_;
};

using image = basic_image<>;

}  // namespace profcore::inline v1::binary::detail
