#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/isa/aarch64.hpp"
#include "profcore/detail/isa/x86_64.hpp"
#include "profcore/detail/object/elf.hpp"

namespace profcore::inline v1::binary::detail {

/// The instructions of a binary, as llvm-profgen finds them: a linear sweep from each symbol to the next, in
/// every code section but `.plt`. A stretch is decoded when it is first asked about, and threads may ask at
/// the same time. The instructions that it hands out never move.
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
        map.stretches_.push_back({stop, code->subspan(to_size(start - section.address))});
      }
    }
    map.swept_ = std::vector<sweep_slot>(map.starts_.size());
    map.index_starts();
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
    std::size_t index = address != 0 ? starts_up_to(address - 1) : 0;
    while (index-- > 0) {
      const std::span<const instruction> all = swept(index).instructions;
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
    byte_span code;  // Up to the section's end, since the last instruction may overhang.
  };
  /// Of 32 bytes of a stretch: how many instructions start before them, and which of them start one.
  struct landmark {
    std::uint32_t earlier = 0, starts = 0;
  };
  struct swept_stretch {
    std::vector<instruction> instructions;
    std::vector<landmark> landmarks;
  };
  struct sweep_slot {
    std::atomic<const swept_stretch*> owned = nullptr;

    ~sweep_slot() { delete owned.load(); }
  };

  /// Cuts the code into about as many equal zones as there are stretches, so that a search has few to look at.
  void index_starts() {
    if (empty()) return;
    while ((starts_.back() - starts_[0]) >> zone_bits_ >= 2 * starts_.size()) ++zone_bits_;
    for (std::size_t i = 0; i < starts_.size(); ++i)
      zones_.resize(to_size((starts_[i] - starts_[0]) >> zone_bits_) + 1, i);
    zones_.push_back(starts_.size());
  }

  std::size_t starts_up_to(std::uint64_t address) const noexcept {
    if (empty() || address < starts_[0]) return 0;
    if (address >= starts_.back()) return starts_.size();
    const std::size_t zone = to_size((address - starts_[0]) >> zone_bits_);
    const std::uint64_t* const all = starts_.data();
    return static_cast<std::size_t>(std::upper_bound(all + zones_[zone], all + zones_[zone + 1], address) - all);
  }

  /// The first stretch that ends after `address`.
  std::size_t stretch_from(std::uint64_t address) const noexcept {
    const std::size_t later = starts_up_to(address);
    return later > 0 && address < stretches_[later - 1].end ? later - 1 : later;
  }

  std::span<const instruction> from(std::size_t index, std::uint64_t address) {
    const swept_stretch& part = swept(index);
    if (address <= starts_[index]) return part.instructions;
    const std::uint64_t offset = address - starts_[index];
    if (offset / 32 >= part.landmarks.size()) return {};
    const landmark near = part.landmarks[to_size(offset / 32)];
    return std::span(part.instructions)
        .subspan(near.earlier + static_cast<std::size_t>(std::popcount(near.starts & ((1U << offset % 32) - 1))));
  }

  const swept_stretch& swept(std::size_t index) {
    const swept_stretch* const known = swept_[index].owned.load(std::memory_order_acquire);
    return known != nullptr ? *known : sweep(index);
  }

  /// Of two threads that decode the same stretch, the first to finish has its way.
  PROFCORE_DETAIL_NOINLINE const swept_stretch& sweep(std::size_t index) {
    const std::uint64_t start = starts_[index];
    const byte_span code = stretches_[index].code;
    const std::size_t size = to_size(stretches_[index].end - start);
    auto made = std::make_unique<swept_stretch>();
    made->instructions.reserve(size / 3 + 1);
    made->landmarks.resize((size + 31) / 32);
    for (std::size_t offset = 0; offset < size;) {
      const decoded next = is_x86_ ? x86_64_decoder::decode(code.subspan(offset), start + offset)
                                   : decode_aarch64(code.subspan(offset), start + offset);
      if (next.is_valid) {
        made->instructions.push_back(next);
        made->landmarks[offset / 32].starts |= 1U << offset % 32;
      }
      offset += next.size;
    }
    made->instructions.shrink_to_fit();
    std::uint32_t count = 0;
    for (landmark& each : made->landmarks)
      each.earlier = std::exchange(count, count + static_cast<std::uint32_t>(std::popcount(each.starts)));
    const swept_stretch* first = nullptr;
    return swept_[index].owned.compare_exchange_strong(first, made.get()) ? *made.release() : *first;
  }

  std::vector<std::uint64_t> starts_;
  std::vector<stretch> stretches_;
  std::vector<sweep_slot> swept_;
  std::vector<std::size_t> zones_;  // The first stretch that starts in each, or later.
  unsigned zone_bits_ = 0;
  bool is_x86_ = true;
};

using code_map = basic_code_map<>;

}  // namespace profcore::inline v1::binary::detail
