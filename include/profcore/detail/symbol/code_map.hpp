#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/isa/aarch64.hpp"
#include "profcore/detail/isa/x86_64.hpp"
#include "profcore/detail/object/elf.hpp"

namespace profcore::inline v1::binary::detail {

/// The instructions of a binary, as llvm-profgen finds them: a linear sweep from each symbol to the next, in
/// every code section but `.plt`. A stretch is decoded when it is first asked about, so threads may share only
/// what has been asked about before. The instructions that it hands out never move.
template <class = void>
class basic_code_map {
 public:
  /// `symbols` may be those of a separate debug file. The map borrows the bytes of `file`.
  static result<basic_code_map> open(const elf_file& file, std::span<const elf_symbol> symbols) {
    if (file.machine() != elf_machine::x86_64 && file.machine() != elf_machine::aarch64) {
      return fail(errc::unsupported, {"the code is for ", machine_name(file.machine()),
                                      ", and profcore decodes only x86-64 and AArch64"})
          .in_file(file.name());
    }
    std::vector<indexed_address> starts;
    for (const elf_symbol& symbol : symbols) {
      if (symbol.in_code) starts.push_back({symbol.address, 0});
    }
    sort_addresses(starts);
    std::vector<elf_section> sections(file.sections().begin(), file.sections().end());
    sort_by(sections, &elf_section::address);

    basic_code_map map;
    map.is_x86_ = file.machine() == elf_machine::x86_64;
    std::size_t next = 0;
    for (const elf_section& section : sections) {
      if (!section.is_code() || std::strcmp(section.name, ".plt") == 0) continue;
      const result<byte_span> code = file.stored_bytes(section);
      if (!code) return code.error();
      const std::uint64_t end = saturating_add(section.address, code->size());
      for (; next < starts.size() && starts[next].address < end; ++next) {
        const std::uint64_t start = starts[next].address;
        const std::uint64_t stop = next + 1 < starts.size() ? std::min(starts[next + 1].address, end) : end;
        if (start < section.address || start == stop) continue;
        map.starts_.push_back(start);
        map.stretches_.push_back({stop, code->subspan(to_size(start - section.address)), {}});
      }
    }
    return map;
  }

  /// True if no symbol lies in code, as in a stripped binary.
  bool empty() const noexcept { return starts_.empty(); }

  /// The first instruction that starts at `address` or later, or null.
  const instruction* at_or_after(std::uint64_t address) {
    for (std::size_t index = stretch_from(address); index < starts_.size(); ++index) {
      if (const std::span<const instruction> rest = from(index, address); !rest.empty()) return rest.data();
    }
    return nullptr;
  }

  /// The last instruction that starts before `address`, or null.
  const instruction* before(std::uint64_t address) {
    auto index =
        static_cast<std::size_t>(std::lower_bound(starts_.begin(), starts_.end(), address) - starts_.begin());
    while (index-- > 0) {
      const std::span<const instruction> all = instructions(index);
      if (const std::size_t earlier = all.size() - from(index, address).size()) return &all[earlier - 1];
    }
    return nullptr;
  }

  /// Calls `visit(const instruction&)` for each that starts in `[begin, end)`, until it returns false.
  /// Returns whether it never did.
  template <class Visit>
  bool for_each(std::uint64_t begin, std::uint64_t end, Visit&& visit) {
    for (std::size_t index = stretch_from(begin); index < starts_.size() && starts_[index] < end; ++index) {
      for (const instruction& each : from(index, begin)) {
        if (each.address >= end) return true;
        if (!visit(each)) return false;
      }
    }
    return true;
  }

 private:
  struct stretch {
    std::uint64_t end;
    byte_span code;  // Up to the section's end, since the last instruction may overhang. Empty once decoded.
    std::vector<instruction> instructions;
  };

  /// The first stretch that ends after `address`.
  std::size_t stretch_from(std::uint64_t address) const noexcept {
    const auto later =
        static_cast<std::size_t>(std::upper_bound(starts_.begin(), starts_.end(), address) - starts_.begin());
    return later > 0 && address < stretches_[later - 1].end ? later - 1 : later;
  }

  std::span<const instruction> from(std::size_t index, std::uint64_t address) {
    const std::span<const instruction> all = instructions(index);
    return {std::partition_point(all.begin(), all.end(),
                                 [&](const instruction& each) { return each.address < address; }),
            all.end()};
  }

  std::span<const instruction> instructions(std::size_t index) {
    if (!stretches_[index].code.empty()) sweep(starts_[index], stretches_[index]);
    return stretches_[index].instructions;
  }

  PROFCORE_DETAIL_NOINLINE void sweep(std::uint64_t start, stretch& part) {
    const byte_span code = std::exchange(part.code, {});
    scratch_.clear();
    for (std::size_t offset = 0; offset < part.end - start;) {
      const decoded next = is_x86_ ? x86_64_decoder::decode(code.subspan(offset), start + offset)
                                   : decode_aarch64(code.subspan(offset), start + offset);
      if (next.is_valid) scratch_.push_back(next);
      offset += next.size;
    }
    part.instructions = scratch_;
  }

  std::vector<std::uint64_t> starts_;
  std::vector<stretch> stretches_;
  std::vector<instruction> scratch_;
  bool is_x86_ = true;
};

using code_map = basic_code_map<>;

}  // namespace profcore::inline v1::binary::detail
