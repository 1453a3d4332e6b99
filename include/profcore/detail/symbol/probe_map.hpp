#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/object/elf.hpp"

namespace profcore::inline v1::binary::detail {

struct probe_descriptor {
  std::uint64_t guid = 0, checksum = 0;
  std::string_view name;
};

enum class probe_kind : std::uint8_t { block, indirect_call, direct_call };

struct pseudo_probe {
  std::uint64_t address = 0;
  std::uint32_t index = 0, discriminator = 0;
  probe_kind kind = probe_kind::block;

  bool is_call() const noexcept { return kind == probe_kind::indirect_call || kind == probe_kind::direct_call; }
};

/// A function's body, or a copy of it that was inlined at the probe `call_site` of the frame `caller`.
struct probe_frame {
  probe_descriptor function;
  std::uint32_t caller = no_index, call_site = 0;
  std::uint32_t first_probe = 0, probe_count = 0;
};

/// Which functions' probes to decode, and where their code is.
template <class = void>
struct basic_probe_selection {
  struct placement {
    std::vector<std::uint64_t> addresses;  ///< Several where static functions share a name, in link order.
    std::uint32_t records = 0, placed = 0;
  };

  table<std::uint64_t, bool> functions;     ///< By the GUID of the name.
  table<std::uint64_t, placement> symbols;  ///< By the GUID of the symbol.
};

/// The pseudo-probes of some functions of a binary, with their inline trees.
template <class = void>
class basic_probe_map {
 public:
  static bool is_in(const elf_file& elf) noexcept {
    return elf.find_section(probe_section) != nullptr && elf.find_section(descriptor_section) != nullptr;
  }

  /// Borrows the bytes of `elf`.
  static result<basic_probe_map> read(elf_file& elf, basic_probe_selection<> wanted, const limits& bounds = {}) {
    basic_probe_map map;
    PROFCORE_DETAIL_TRY(read_each(elf, descriptor_section, [&](cursor& in) { return map.read_descriptor(in); }));
    for (const bool is_survey : {true, false}) {
      record_reader reader{map, wanted, bounds.max_nesting, is_survey};
      PROFCORE_DETAIL_TRY(read_each(elf, probe_section, [&](cursor& in) { return reader.read_function(in); }));
    }
    return map;
  }

  /// Each caller comes before the frames inlined into it.
  std::span<const probe_frame> frames() const noexcept { return frames_; }
  std::span<const pseudo_probe> probes_of(const probe_frame& owner) const noexcept {
    return std::span(probes_).subspan(owner.first_probe, owner.probe_count);
  }

 private:
  static constexpr const char* probe_section = ".pseudo_probe";
  static constexpr const char* descriptor_section = ".pseudo_probe_desc";

  static result<void> read_each(elf_file& elf, const char* name, function_ref<result<void>(cursor&)> read_one) {
    const elf_section* section = elf.find_section(name);
    if (section == nullptr) return {};
    const result<byte_span> bytes = elf.contents(*section);
    if (!bytes) return bytes.error();
    for (cursor in(*bytes, elf.order(), section->offset); !in.at_end();) {
      const result<void> outcome = read_one(in);
      if (!outcome) return with_note(outcome.error(), {" (in ", name, ")"}).in_file(elf.name());
    }
    return {};
  }

  result<void> read_descriptor(cursor& in) {
    const char* const field = "probe descriptor";
    const probe_descriptor next = {in.u64(field), in.u64(field), in.text(in.uleb(field), field)};
    if (const auto slot = descriptors_.insert(next.guid); slot.is_new) slot.value = next;
    return in.status();
  }

  /// Addresses are deltas from a symbol that a record names only by its hash. A survey counts the records of each
  /// name first, so that those of static functions that share one can be dealt out in link order.
  struct record_reader {
    static constexpr std::uint8_t is_sentinel = 0x20, has_discriminator = 0x40, is_delta = 0x80;

    basic_probe_map& map;
    basic_probe_selection<>& wanted;
    std::uint32_t deepest;
    bool is_survey;
    std::uint64_t address = 0, symbol = 0;
    bool keeping = false, is_placed = false, is_anchored = false, has_addresses = false;

    result<void> read_function(cursor& in) {
      symbol = cursor(in).u64("probe record");
      keeping = !is_survey && wanted.functions.find(symbol) != nullptr;
      is_anchored = false;
      return read_frame(in, no_index, 0, 0);
    }

    result<void> read_frame(cursor& in, std::uint32_t caller, std::uint32_t call_site, std::uint32_t depth) {
      const location where = in.where();
      if (depth > deepest)
        return fail(errc::limit_exceeded, where, {"probes nest deeper than ", deepest, " (max_nesting)"});
      const std::uint64_t guid = in.u64("probe record"), probes = in.uleb("probe count"),
                          inlinees = in.uleb("inlinee count");
      const auto frame = static_cast<std::uint32_t>(map.frames_.size()),
                 first = static_cast<std::uint32_t>(map.probes_.size());
      for (std::uint64_t i = 0; i < probes && in; ++i) read_probe(in);
      if (keeping && in) {
        const probe_descriptor* function = map.descriptors_.find(guid);
        if (function == nullptr) return fail(errc::malformed, where, {"no descriptor has the GUID ", guid});
        map.frames_.push_back(
            {*function, caller, call_site, first, static_cast<std::uint32_t>(map.probes_.size()) - first});
      }
      for (std::uint64_t i = 0; i < inlinees && in; ++i) {
        const auto site = static_cast<std::uint32_t>(in.uleb("inline site"));
        PROFCORE_DETAIL_TRY(read_frame(in, frame, site, depth + 1));
      }
      return in.status();
    }

    void read_probe(cursor& in) {
      const auto index = static_cast<std::uint32_t>(in.uleb("probe"));
      const std::uint8_t flags = in.u8("probe");
      const std::uint64_t number =
          (flags & is_delta) != 0 ? static_cast<std::uint64_t>(in.sleb("probe")) : in.u64("probe");
      const auto discriminator =
          static_cast<std::uint32_t>((flags & has_discriminator) != 0 ? in.uleb("probe") : 0);
      if ((flags & is_sentinel) != 0) {  // The code is under another symbol, such as that of a cold part.
        symbol = number;
        is_anchored = false;
        return;
      }
      if ((flags & is_delta) == 0) {  // Before LLVM 16, sections start with an address and go on from there.
        address = 0;
        has_addresses = is_placed = true;
      } else if (!std::exchange(is_anchored, true) && !has_addresses) {
        anchor();
      }
      address += number;
      if (keeping && is_placed)
        map.probes_.push_back({address, index, discriminator, static_cast<probe_kind>(flags & 15)});
    }

    void anchor() {
      auto* place = wanted.symbols.find(symbol);
      is_placed = place != nullptr;
      if (!is_placed) return;
      if (is_survey) {
        ++place->records;
      } else {
        const bool one_each = place->records == place->addresses.size() && place->placed < place->records;
        address = one_each ? place->addresses[place->placed++] : place->addresses.back();
      }
    }
  };

  table<std::uint64_t, probe_descriptor> descriptors_;
  std::vector<probe_frame> frames_;
  std::vector<pseudo_probe> probes_;
};

using probe_map = basic_probe_map<>;

}  // namespace profcore::inline v1::binary::detail
