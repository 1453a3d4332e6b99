#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/object/elf.hpp"
#include "profcore/detail/stale/bolt/dead_ends.hpp"

namespace profcore::inline v1::stale::detail {

/// Names the PLT stubs of an x86-64 binary that never return. llvm-bolt gives a stub only a number, so this follows
/// a call to it through the binary.
template <class = void>
class stub_namer {
  using elf_file = binary::detail::basic_elf_file<>;

 public:
  stub_namer(const elf_file& file, std::span<const binary::detail::elf_symbol> symbols) : file_(file) {
    if (file.machine() != binary::detail::elf_machine::x86_64 || !file.is_64bit()) return;
    for (const auto& symbol : symbols) {
      const auto [address, is_new] = addresses_.insert(symbol.name);
      address = is_new ? symbol.address : 0;
    }
    for (cursor in = section(".rela.plt"); !in.at_end(); in.skip(8, field)) {
      const std::uint64_t slot = in.u64(field), symbol = in.u64(field) >> 32;
      cursor record = section(".dynsym"), names = section(".dynstr");
      record.seek(symbol * binary::detail::elf_layout<std::uint64_t>::symbol_size, field);
      names.seek(record.u32(field), field);
      if (const std::string_view name = names.c_string(field); is_known_to_stop(name)) by_slot_[slot] = name;
    }
  }

  /// A function without blocks for each that `described` calls.
  std::vector<bolt::function> stubs_of(function_span described) const {
    table<std::uint32_t, bool> is_known;
    for (const bolt::function& each : described) is_known.insert(each.id);
    std::vector<bolt::function> stubs;
    for (const bolt::function& caller : described) {
      const std::uint64_t* const address = addresses_.find(symbol_of(caller.name));
      if (address == nullptr || *address == 0) continue;
      const std::vector<std::uint64_t> starts = block_starts(caller);
      for (std::size_t i = 0; i < starts.size(); ++i) {
        for (const bolt::call& site : caller.blocks[i].calls) {
          if (site.callee == 0 || is_known.find(site.callee) != nullptr) continue;
          const std::string_view* const name = by_slot_.find(slot_called_at(*address + starts[i] + site.offset));
          if (name != nullptr && is_known.insert(site.callee).is_new)
            stubs.push_back({concat({*name, "@PLT"}), site.callee});
        }
      }
    }
    return stubs;
  }

 private:
  static constexpr const char* field = "stub";

  cursor section(const char* name) const {
    const auto* const found = file_.find_section(name);
    const result<byte_span> bytes = found != nullptr ? file_.stored_bytes(*found) : byte_span{};
    return cursor(bytes ? *bytes : byte_span{});
  }

  /// Where an instruction with these first bytes and a 32-bit distance leads, or 0 if there is another at
  /// `address`.
  std::uint64_t target_of(std::string_view opcode, std::uint64_t address) const {
    for (const auto& segment : file_.segments()) {
      if (!segment.is_code() || address - segment.address >= segment.file_size) continue;
      cursor in(file_.bytes());
      in.seek(segment.offset + (address - segment.address), field);
      if (in.text(opcode.size(), field) != opcode) return 0;
      return address + opcode.size() + 4 + static_cast<std::uint64_t>(static_cast<std::int32_t>(in.u32(field)));
    }
    return 0;
  }

  /// A stub jumps through its slot, perhaps after `endbr64` and with the prefix `bnd`.
  std::uint64_t slot_called_at(std::uint64_t address) const {
    const std::uint64_t stub = target_of("\xe8", address);
    return std::max({target_of("\xff\x25", stub), target_of("\xf3\x0f\x1e\xfa\xff\x25", stub),
                     target_of("\xf3\x0f\x1e\xfa\xf2\xff\x25", stub)});
  }

  const elf_file& file_;
  table<std::string_view, std::uint64_t> addresses_;  // 0 for a name that several symbols have.
  table<std::uint64_t, std::string_view> by_slot_;
};

}  // namespace profcore::inline v1::stale::detail
