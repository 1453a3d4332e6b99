#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/dwarf/entry.hpp"

namespace profcore::inline v1::binary::detail {

struct unit_header {
  unit_format format;
  bool holds_types = false;
  std::uint64_t offset = 0, first_entry = 0, end = 0, abbreviations = 0;
  std::uint64_t dwo_id = 0;  ///< DWARF 4 keeps it in the first entry instead.
};

/// Reads the header at `in`, and leaves `in` at the next unit.
template <class = void>
unit_header read_unit_header(const dwarf_file<>& file, dwarf_cursor& in) {
  enum : std::uint8_t { compile = 1, type = 2, skeleton = 4, split_compile = 5, split_type = 6 };
  const char* const field = "unit header";
  unit_header out;
  unit_format& format = out.format;
  out.offset = in.offset();
  dwarf_cursor body = file.take_block(in, format.offset_size, "unit");
  out.end = in.offset();
  format.version = body.u16(field);
  const std::uint8_t kind = format.version >= 5 ? body.u8(field) : std::uint8_t{compile};
  if (format.version >= 5) format.address_size = body.u8(field);
  out.abbreviations = body.sized(format.offset_size, field);
  if (format.version < 5) format.address_size = body.u8(field);
  if (kind == skeleton || kind == split_compile) out.dwo_id = body.u64(field);
  out.holds_types = kind == type || kind == split_type;
  out.first_entry = body.offset();
  if (!file.check(body)) return out;
  if (format.version < 2 || format.version > 5) {
    file.damaged(in.section, out.offset, {"the unit has version ", format.version, ", and 2 to 5 are known"},
                 errc::unsupported);
  } else if (format.address_size != 4 && format.address_size != 8) {
    file.damaged(in.section, out.offset, {"the unit has addresses of ", counted(format.address_size, "byte")});
  }
  return out;
}

/// Where a split unit's share of each section starts in a `.dwp` package. All 0 in a `.dwo` file.
struct package_offsets {
  std::uint64_t info = 0, abbrev = 0, str_offsets = 0, rnglists = 0;
};

/// A tree of entries, and the tables through which their attributes are resolved.
template <class = void>
class dwarf_unit {
 public:
  using abbreviation = abbreviation_table<>::abbreviation;

  dwarf_unit(const dwarf_file<>& file, const unit_header& header, abbreviation_table<>& shapes)
      : file_(&file), program_(&file), header_(header), shapes_(&shapes), root_(entry_at(header.first_entry)) {
    strings_ = root_[attribute::str_offsets_base];
    addresses_ = root_[attribute::addr_base];
    range_table_ = root_[attribute::rnglists_base];
    base_address_ = address(root_, attribute::low_pc);
  }

  /// Makes this the split half of `skeleton`, which has its addresses.
  void join(const dwarf_unit& skeleton, const package_offsets& shares) noexcept {
    const bool has_headers = header_.format.version >= 5, is_wide = header_.format.offset_size == 8;
    program_ = skeleton.file_;
    addresses_ = skeleton.addresses_;
    base_address_ = skeleton.base_address_;
    strings_ = shares.str_offsets + (!has_headers ? 0 : is_wide ? 16 : 8);
    range_table_ = shares.rnglists + (is_wide ? 20 : 12);
    range_shift_ = has_headers ? shares.rnglists : skeleton.root_[attribute::ranges_base];
    info_shift_ = shares.info;
  }

  const dwarf_file<>& file() const noexcept { return *file_; }
  const unit_header& header() const noexcept { return header_; }
  const dwarf_entry& root() const noexcept { return root_; }
  bool is_split() const noexcept { return file_ != program_; }
  bool holds(std::uint64_t offset) const noexcept { return offset >= header_.first_entry && offset < header_.end; }
  std::uint64_t dwo_id() const noexcept {
    return header_.format.version >= 5 ? header_.dwo_id : root_[attribute::dwo_id];
  }

  /// The major release of the GCC that compiled it, or 0. GCC signs as in `GNU C++17 12.2.0 -O2`.
  std::uint32_t gcc_release() const {
    std::string_view producer = string(root_, attribute::producer);
    if (take_until(producer, ' ') != "GNU" || take_until(producer, ' ') == "AS") return 0;
    producer.remove_prefix(std::min(producer.find_first_of("0123456789"), producer.size()));
    std::uint32_t release = 0;
    std::from_chars(producer.data(), producer.data() + producer.size(), release);
    return release;
  }

  dwarf_entry entry_at(std::uint64_t offset) const {
    dwarf_cursor in = file_->at(dwarf_section::info, offset, header_.end);
    const abbreviation* shape = shape_of(in.number("entry"), in, offset);
    return shape != nullptr ? shapes_->read(in, *shape, offset) : dwarf_entry{};
  }

  /// Goes through the entry at `offset` and all below it. `wants(shape, depth)` sees each, and
  /// `visit(entry, tag, depth)` gets those that it accepts; the others are passed over, which is much quicker.
  template <class Wants, class Visit>
  void walk(std::uint64_t offset, Wants&& wants, Visit&& visit) const {
    dwarf_cursor in = file_->at(dwarf_section::info, offset, header_.end);
    const std::uint32_t deepest = file_->context().limits.max_nesting;
    std::uint32_t depth = 0;
    do {
      const std::uint64_t start = in.offset(), code = in.number("entry");
      if (code == 0 && depth > 0) {
        --depth;
        continue;
      }
      const abbreviation* shape = shape_of(code, in, start);
      if (shape == nullptr) return;
      const std::uint32_t level = depth;
      depth += shape->has_children;
      if (wants(*shape, level)) {
        const dwarf_tag tag = shape->tag;
        visit(shapes_->read(in, *shape, start), tag, level);
        if (!file_->ok()) return;
      } else if (!shapes_->skip(in, *shape)) {
        return;
      }
      if (depth > deepest) {
        return file_->damaged(in.section, start, {"entries nest deeper than ", deepest, " (max_nesting)"},
                              errc::limit_exceeded);
      }
    } while (depth > 0 && !in.at_end());
    file_->spend(in, (in.offset() - offset) / 4);
  }

  /// Empty if the attribute is absent or no string.
  std::string_view string(const dwarf_entry& entry, attribute name) const {
    std::uint64_t offset = entry[name];
    dwarf_section section = dwarf_section::str;
    const value_kind kind = entry.kind(name);
    if (kind == value_kind::string_index) {
      offset = item(*file_, dwarf_section::str_offsets, strings_, offset, header_.format.offset_size);
    } else if (kind == value_kind::info_string || kind == value_kind::line_string) {
      section = kind == value_kind::info_string ? dwarf_section::info : dwarf_section::line_str;
    } else if (kind == value_kind::supplementary ? !has_supplement() : kind != value_kind::str_string) {
      return {};
    }
    const dwarf_file<>& holder = kind == value_kind::supplementary ? *file_->supplement : *file_;
    dwarf_cursor in = holder.at(section, offset);
    const std::string_view text = in.c_string("string");
    holder.spend(in, text.size() / 16);
    return text;
  }

  /// The offset of the entry of this file that the attribute refers to, or 0.
  std::uint64_t reference(const dwarf_entry& entry, attribute name) const {
    if (entry.kind(name) == value_kind::unit_reference) return saturating_add(header_.offset, entry[name]);
    if (entry.kind(name) == value_kind::info_reference) return saturating_add(info_shift_, entry[name]);
    return 0;
  }

  /// For an entry that refers to the file that `dwz -m` shares. It is an error if that was not found.
  bool has_supplement() const {
    if (file_->supplement != nullptr) return true;
    file_->context().stop(
        fail(errc::needs_binary,
             {"part of its debug information is in ", quoted{file_->supplement_path},
              ", which `dwz -m` shares between programs, and which is missing or from another build"})
            .in_file(file_->name()));
    return false;
  }

  std::uint64_t address(const dwarf_entry& entry, attribute name) const {
    if (entry.kind(name) == value_kind::address_index_offset)
      return address_at(entry[name] >> 32) + (entry[name] & 0xffffffff);
    return entry.kind(name) == value_kind::address_index ? address_at(entry[name]) : entry[name];
  }

  /// Where a variable lies if that is a fixed address, else 0.
  std::uint64_t static_address(const dwarf_entry& variable) const {
    enum : std::uint8_t { op_addr = 0x03, op_addrx = 0xa1, op_gnu_addr_index = 0xfb };
    dwarf_cursor in{cursor(variable.location, file_->order())};
    const std::uint8_t operation = in.u8("location");
    if (operation == op_addrx || operation == op_gnu_addr_index) return address_at(in.uleb("location"));
    return operation == op_addr ? in.sized(header_.format.address_size, "location") : 0;
  }

  /// Calls `visit(begin, end)` for each range of the entry's code that the linker kept.
  void for_each_range(const dwarf_entry& entry, function_ref<void(std::uint64_t, std::uint64_t)> visit) const {
    const auto visit_live = [&](std::uint64_t base, std::uint64_t begin, std::uint64_t end) {
      // Linkers also mark dropped code with the last two addresses.
      const std::uint64_t marker = last_address() - 1;
      if (base < marker && begin < marker && file_->context().is_live(base + begin, base + end))
        visit(base + begin, base + end);
    };
    if (entry.has(attribute::low_pc) && entry.has(attribute::high_pc)) {
      const std::uint64_t low = address(entry, attribute::low_pc), high = address(entry, attribute::high_pc);
      visit_live(0, low, entry.kind(attribute::high_pc) == value_kind::constant ? low + high : high);
    } else if (entry.kind(attribute::ranges) == value_kind::range_index) {
      const std::uint8_t size = header_.format.offset_size;
      read_range_list(
          range_table_ + item(*file_, dwarf_section::rnglists, range_table_, entry[attribute::ranges], size),
          visit_live);
    } else if (entry.has(attribute::ranges) && header_.format.version >= 5) {
      read_range_list(range_shift_ + entry[attribute::ranges], visit_live);
    } else if (entry.has(attribute::ranges)) {
      read_range_pairs(range_shift_ + entry[attribute::ranges], visit_live);
    }
  }

 private:
  using range_visitor = function_ref<void(std::uint64_t base, std::uint64_t begin, std::uint64_t end)>;

  const abbreviation* shape_of(std::uint64_t code, const dwarf_cursor& in, std::uint64_t offset) const {
    const abbreviation* shape = code != 0 ? shapes_->find(code) : nullptr;
    if (shape == nullptr) [[unlikely]]
      refuse_code(code, in, offset);
    return shape;
  }

  PROFCORE_DETAIL_COLD void refuse_code(std::uint64_t code, const dwarf_cursor& in, std::uint64_t offset) const {
    if (file_->check(in)) file_->damaged(in.section, offset, {"no abbreviation has the code ", code});
  }

  PROFCORE_DETAIL_FLATTEN static std::uint64_t item(const dwarf_file<>& file, dwarf_section section,
                                                    std::uint64_t base, std::uint64_t index, std::uint8_t size) {
    dwarf_cursor in = file.at(section, saturating_add(base, saturating_multiply(index, size)));
    const std::uint64_t value = in.sized(size, "table entry");
    file.check(in);
    return value;
  }

  std::uint64_t address_at(std::uint64_t index) const {
    return item(*program_, dwarf_section::addr, addresses_, index, header_.format.address_size);
  }

  std::uint64_t last_address() const noexcept { return max_u64 >> (64 - 8 * header_.format.address_size); }

  /// The lists of DWARF 4.
  void read_range_pairs(std::uint64_t offset, range_visitor visit) const {
    dwarf_cursor in = program_->at(dwarf_section::ranges, offset);
    for (std::uint64_t base = base_address_;;) {
      const std::uint64_t begin = in.sized(header_.format.address_size, "range");
      const std::uint64_t end = in.sized(header_.format.address_size, "range");
      if (!program_->spend(in, 16) || (begin == 0 && end == 0)) return;
      if (begin == last_address()) {
        base = end;
      } else {
        visit(base, begin, end);
      }
    }
  }

  /// The lists of DWARF 5.
  void read_range_list(std::uint64_t offset, range_visitor visit) const {
    enum : std::uint8_t {
      done,
      base_x,
      start_x_end_x,
      start_x_length,
      offset_pair,
      base_at,
      start_end,
      start_length
    };
    dwarf_cursor in = file_->at(dwarf_section::rnglists, offset);
    for (std::uint64_t base = base_address_; file_->spend(in, 16);) {
      const std::uint8_t kind = in.u8("range");
      if (kind == done) break;
      if (kind > start_length) return file_->damaged(in.section, in.offset() - 1, {"unknown kind of range ", kind});
      const auto read_address = [&] {
        return kind < offset_pair ? address_at(in.number("range")) : in.sized(header_.format.address_size, "range");
      };
      const std::uint64_t begin = kind == offset_pair ? in.number("range") : read_address();
      if (kind == base_x || kind == base_at) {
        base = begin;
      } else if (kind == offset_pair) {
        visit(base, begin, in.number("range"));
      } else {
        visit(0, begin,
              kind == start_x_length || kind == start_length ? begin + in.number("range") : read_address());
      }
    }
    file_->check(in);
  }

  const dwarf_file<>* file_;
  const dwarf_file<>* program_;  // Where the addresses are.
  unit_header header_;
  abbreviation_table<>* shapes_;
  dwarf_entry root_;
  std::uint64_t strings_ = 0, addresses_ = 0, range_table_ = 0, range_shift_ = 0, info_shift_ = 0,
                base_address_ = 0;
};

}  // namespace profcore::inline v1::binary::detail
