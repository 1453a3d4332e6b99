#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/isa/instruction.hpp"
#include "profcore/detail/symbol/symbol_table.hpp"

namespace profcore::inline v1::binary::detail {

/// Names the stubs through which x86-64 and AArch64 code calls other files. Each jumps through a slot, and the
/// slot's relocation says to what.
template <class = void>
class plt_stubs {
 public:
  /// Borrows both.
  plt_stubs(const elf_file& program, const symbol_table<>& symbols) noexcept
      : program_(&program), symbols_(&symbols) {}

  /// Such as `memcpy@plt`, or nothing.
  std::string name_at(std::uint64_t address) {
    const elf_section* const section = section_at(address);
    const result<byte_span> code = section != nullptr ? program_->stored_bytes(*section) : byte_span{};
    if (!code || code->empty() || !program_->is_64bit()) return {};
    if (!std::exchange(has_read_, true)) read_relocations();
    const std::size_t offset = to_size(address - section->address);
    const std::uint64_t slot = program_->machine() == elf_machine::x86_64 ? x86_64_slot(*section, *code, offset)
                               : program_->machine() == elf_machine::aarch64
                                   ? aarch64_slot(section->address, *code, offset)
                                   : 0;
    const std::string_view* const target = targets_.find(slot);
    return target != nullptr ? concat({*target, "@plt"}) : std::string();
  }

  const elf_section* section_at(std::uint64_t address) const noexcept {
    for (const elf_section& each : program_->sections()) {
      if (address - each.address < each.size && each.is_code() &&
          (std::strncmp(each.name, ".plt", 4) == 0 || std::strcmp(each.name, ".iplt") == 0))
        return &each;
    }
    return nullptr;
  }

 private:
  /// A stub has 16 bytes, or 8 if it is never bound lazily. Its `jmp *slot(%rip)` may follow `endbr64`, a
  /// `mov $index, %r11d` and a prefix.
  static std::uint64_t x86_64_slot(const elf_section& section, byte_span code, std::size_t offset) noexcept {
    const std::string_view text = as_text(code);
    const std::size_t size =
        text.starts_with("\xff\x25") && text.size() >= 8 && text.substr(6, 2) == "\x66\x90" ? 8 : 16;
    std::size_t at = offset / size * size;
    if (text.substr(at).starts_with("\xf3\x0f\x1e\xfa")) at += 4;
    if (text.substr(at).starts_with("\x41\xbb") && text.size() - at >= 6) at += 6;
    if (text.substr(at).starts_with('\xf2')) ++at;
    if (!text.substr(at).starts_with("\xff\x25") || text.size() - at < 6) return 0;
    return displaced(section.address + at + 6, load<std::uint32_t>(&code[at + 2]), 32);
  }

  /// A stub is `adrp x16, page; ldr x17, [x16, offset]` and up to four more instructions, perhaps after `bti c`.
  static std::uint64_t aarch64_slot(std::uint64_t base, byte_span code, std::size_t offset) noexcept {
    constexpr std::uint32_t bti = 0xd503245f;
    const auto word = [&](std::size_t at) { return at + 4 <= code.size() ? load<std::uint32_t>(&code[at]) : 0; };
    std::size_t at = offset / 4 * 4;
    if (word(at) == bti) at += 4;
    for (int back = 0; back < 5 && at != 0 && (word(at) & 0x9f00001f) != 0x90000010; ++back) at -= 4;
    const std::uint32_t page = word(at), read = word(at + 4);
    if ((page & 0x9f00001f) != 0x90000010 || (read & 0xffc003ff) != 0xf9400211) return 0;
    const std::uint32_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
    return displaced((base + at) >> 12 << 12, pages, 21, 4096) + (read >> 10 & 0xfff) * 8;
  }

  /// What cannot be read names nothing.
  void read_relocations() {
    const auto content = [&](std::uint32_t index) {
      const auto sections = program_->sections();
      const result<byte_span> bytes =
          index < sections.size() ? program_->stored_bytes(sections[index]) : byte_span{};
      return cursor(bytes ? *bytes : byte_span{}, program_->order());
    };
    const std::uint32_t indirect = program_->machine() == elf_machine::x86_64 ? 37 : 1032;
    for (const char* const name : {".rela.dyn", ".rela.plt", ".rela.iplt"}) {
      const elf_section* const section = program_->find_section(name);
      if (section == nullptr || section->type != section_type::relocations) continue;
      const auto sections = program_->sections();
      const cursor symbols = content(section->link),
                   strings = content(section->link < sections.size() ? sections[section->link].link : no_index);
      for (cursor in = content(static_cast<std::uint32_t>(section - sections.data())); in.remaining() >= 24;) {
        const std::uint64_t slot = in.u64("relocation"), info = in.u64("relocation"), addend = in.u64("relocation");
        if (static_cast<std::uint32_t>(info) == indirect) {
          // It leads to the function that chooses a variant, and that has the name.
          if (const elf_symbol* const chooser = symbols_->find(addend)) targets_[slot] = chooser->name;
        } else if (info >> 32 != 0) {
          cursor symbol = symbols, text = strings;
          symbol.seek((info >> 32) * elf_layout<std::uint64_t>::symbol_size, "symbol");
          text.seek(symbol.u32("symbol"), "symbol name");
          if (const std::string_view target = text.c_string("symbol name"); symbol && !target.empty())
            targets_[slot] = target;
        }
      }
    }
  }

  const elf_file* program_;
  const symbol_table<>* symbols_;
  table<std::uint64_t, std::string_view> targets_;
  bool has_read_ = false;
};

}  // namespace profcore::inline v1::binary::detail
