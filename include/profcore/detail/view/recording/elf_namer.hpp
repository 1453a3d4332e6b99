#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/symbol/debug_lookup.hpp"
#include "profcore/detail/symbol/follows_call.hpp"
#include "profcore/detail/symbol/plt_stubs.hpp"
#include "profcore/detail/view/recording/file_search.hpp"
#include "profcore/detail/view/recording/source_names.hpp"

namespace profcore::inline v1::view::detail {

/// Names the addresses of one ELF binary. The outermost function is always a symbol, as in `perf report`.
template <class = void>
class elf_namer {
 public:
  using symbol_table = binary::detail::symbol_table<>;

  /// `files` has at least one.
  elf_namer(build_files files, bool wants_dwarf, const options& chosen, source_names<>& out)
      : files_(std::move(files)), options_(&chosen), out_(&out), wants_dwarf_(wants_dwarf && files_.with_dwarf) {
    out.note_file(files_.any()->name());
    if (files_.program) out.note_file(files_.program->name());
    result<symbol_table> symbols = symbol_table::read(*files_.any());
    out.problem = !symbols ? symbols.error().text() : files_.with_symbols ? "" : "stripped";
    if (!symbols) out.warnings.push_back(symbols.error());
    if (symbols) symbols_ = *std::move(symbols);
    if (files_.program) stubs_.emplace(*files_.program, symbols_);
  }
  elf_namer(const elf_namer&) = delete;
  elf_namer& operator=(const elf_namer&) = delete;
  ~elf_namer() = default;

  const elf_file& file() const noexcept { return files_.program ? *files_.program : *files_.any(); }

  /// The link-time address of an offset in the program's code. `first_mapped` is the lowest offset that was mapped.
  std::optional<std::uint64_t> address_of(std::uint64_t offset, std::uint64_t first_mapped) const noexcept {
    for (const auto& segment : file().segments()) {
      if (!segment.is_code()) continue;
      // A debug file has lost the offset. Its mapping began less than one alignment before it.
      const std::uint64_t start = files_.program ? segment.offset
                                                 : first_mapped + (segment.address - first_mapped) %
                                                                      std::max<std::uint64_t>(segment.alignment, 1);
      if (offset - start < segment.memory_size) return offset - start + segment.address;
      if (!files_.program) break;
    }
    return std::nullopt;
  }

  bool is_code(std::uint64_t address) const noexcept {
    return std::any_of(file().segments().begin(), file().segments().end(), [&](const auto& each) {
      return each.is_code() && address - each.address < each.memory_size;
    });
  }

  bool starts_symbol(std::uint64_t address) const noexcept {
    const auto* const symbol = symbols_.find(address);
    return symbol != nullptr && symbol->address == address;
  }
  bool is_in_stubs(std::uint64_t address) const noexcept {
    return stubs_ && stubs_->section_at(address) != nullptr;
  }
  bool gives_inlined() const noexcept { return wants_dwarf_; }

  std::optional<std::uint64_t> address_of_symbol(std::string_view wanted) const {
    const auto all = files_.any()->symbols();
    for (std::size_t i = 0; all && i < all->size(); ++i) {
      if ((*all)[i].name == wanted) return (*all)[i].address;
    }
    return std::nullopt;
  }

  /// It leaves `out` alone if no symbol holds the address.
  void name(std::uint64_t address, bool is_return, site_name& out) {
    if (is_return && symbols_.find(address - 1) != nullptr && (!starts_symbol(address) || ends_call(address)))
      --address;
    const auto* const symbol = symbols_.find(address);
    if (symbol == nullptr) {
      const std::string stub = stubs_ ? stubs_->name_at(address) : std::string();
      if (!stub.empty()) out_->append(out, out_->function(stub, {}));
      return;
    }
    find_inline_stack(address);
    const auto [known, is_new] = function_of_symbol_.insert(symbol->address);
    if (is_new) known = list_symbol(*symbol);
    out_->append(out, known);
    std::size_t innermost = 0;
    for (std::size_t i = 1; i < stack_.size() && options_->recording.with_inlined; ++i) {
      if (stack_[i].function.empty()) continue;
      out_->append(out, list_inlined(stack_[i].function));
      innermost = i;
    }
    if (!stack_.empty() && stack_[innermost].line != 0 && stack_[innermost].declaration_line != 0)
      out.line = (stack_[innermost].line - stack_[innermost].declaration_line) & 0xffff;
  }

 private:
  /// A frame at the very start of a function follows a call that never returns. Or no call made it, as when a
  /// signal handler is to return there.
  bool ends_call(std::uint64_t address) const {
    return files_.program && std::any_of(file().segments().begin(), file().segments().end(), [&](const auto& each) {
             return each.is_code() && address - each.address < each.memory_size &&
                    binary::detail::follows_call(file(), address - each.address + each.offset);
           });
  }

  /// A function that is also inlined is one with its copies.
  std::uint32_t list_symbol(const binary::detail::elf_symbol& symbol) {
    const auto [file, name] = local_name::split(stack_.empty() ? std::string_view() : stack_[0].function);
    const bool has_copies = name == symbol.name && options_->recording.with_inlined;
    const std::uint32_t index = out_->function(symbol.name, file, has_copies ? 0 : symbol.address + 1);
    out_->set_unit(index, symbol.unit);
    return index;
  }

  /// DWARF's names stay where they are, so their addresses spare the hashing of long ones.
  std::uint32_t list_inlined(std::string_view function) {
    const auto [known, is_new] =
        function_of_name_.insert({reinterpret_cast<std::uintptr_t>(function.data()), function.size()});
    if (is_new) {
      const auto [file, name] = local_name::split(function);
      known = out_->function(name, file);
    }
    return known;
  }

  /// After an error, the rest of the binary does without DWARF.
  void find_inline_stack(std::uint64_t address) {
    stack_.clear();
    if (!wants_dwarf_) return;
    const result<void> outcome = ask_dwarf(address);
    if (outcome) return;
    out_->warnings.push_back(with_note(outcome.error(), {"; its inlined frames and lines are missing"}));
    wants_dwarf_ = false;
    stack_.clear();
  }

  result<void> ask_dwarf(std::uint64_t address) {
    if (!dwarf_) {
      out_->note_file(files_.with_dwarf->name());
      auto opened = binary::detail::debug_lookup::open_naming_files(*files_.with_dwarf, file().name(),
                                                                    symbols_.all(), options_->limits);
      if (!opened) return std::move(opened).error();
      dwarf_.emplace(*std::move(opened));
    }
    return dwarf_->inline_stack(address, stack_, options_->with_places);
  }

  build_files files_;
  const options* options_;
  source_names<>* out_;
  bool wants_dwarf_;
  symbol_table symbols_;
  std::optional<binary::detail::plt_stubs<>> stubs_;
  std::optional<binary::detail::debug_lookup> dwarf_;
  std::vector<binary::detail::source_frame> stack_;
  table<std::uint64_t, std::uint32_t> function_of_symbol_;
  table<word_pair, std::uint32_t> function_of_name_;
};

}  // namespace profcore::inline v1::view::detail
