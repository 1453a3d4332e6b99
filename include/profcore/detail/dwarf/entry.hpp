#pragma once

#include <cstdint>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/dwarf/file.hpp"

namespace profcore::inline v1::binary::detail {

enum class dwarf_tag : std::uint64_t {
  none = 0,
  class_type = 0x02,
  structure_type = 0x13,
  inlined_subroutine = 0x1d,
  subprogram = 0x2e,
  variable = 0x34,
  llvm_annotation = 0x6000,
};

/// The attributes that profcore reads.
enum class attribute : std::uint8_t {
  location,
  name,
  stmt_list,
  low_pc,
  high_pc,
  comp_dir,
  const_value,
  abstract_origin,
  decl_line,
  specification,
  ranges,
  call_line,
  linkage_name,
  str_offsets_base,
  addr_base,
  rnglists_base,
  dwo_name,
  dwo_id,
  ranges_base,
  discriminator,
  call_column,
  decl_file,
  producer,
  other,
};

inline attribute attribute_of(std::uint64_t code) noexcept {
  // In the order of the enumeration.
  static constexpr std::uint16_t codes[] = {0x02, 0x03,   0x10,   0x11,   0x12, 0x1b, 0x1c, 0x31,
                                            0x3b, 0x47,   0x55,   0x59,   0x6e, 0x72, 0x73, 0x74,
                                            0x76, 0x2131, 0x2132, 0x2136, 0x57, 0x3a, 0x25};
  // Vendors' forerunners of standard attributes.
  if (code == 0x2007) return attribute::linkage_name;
  if (code == 0x2130) return attribute::dwo_name;
  if (code == 0x2133) return attribute::addr_base;
  std::uint8_t index = 0;
  while (attribute{index} != attribute::other && codes[index] != code) ++index;
  return attribute{index};
}

/// What the number of an attribute means.
enum class value_kind : std::uint8_t {
  absent,
  constant,
  address,
  address_index,
  address_index_offset,  ///< The index in the upper half, and what to add to that address in the lower.
  info_string,
  str_string,
  line_string,
  string_index,
  unit_reference,
  info_reference,
  range_index,
  block,
  supplementary,  ///< In the file that `dwz` shares between programs.
  other,
};

struct unit_format {
  std::uint16_t version = 0;
  std::uint8_t address_size = 0, offset_size = 0;
};

/// How an attribute is stored.
struct dwarf_form {
  enum layout : std::uint8_t { fixed, implicit, uleb, sleb, text, counted, indirect, index_and_offset, unknown };

  value_kind kind = value_kind::other;
  layout stored = unknown;
  std::uint8_t size = 0;  ///< Of a fixed value, or of a block's length, where 0 stands for LEB128.

  static dwarf_form of(std::uint64_t code, unit_format format) noexcept {
    using enum value_kind;
    constexpr std::uint8_t word = 0xfe, offset = 0xff;
    // The forms of DWARF 5 by their codes.
    static constexpr struct {
      value_kind kind;
      layout stored;
      std::uint8_t size;
    } forms[] = {{other, unknown, 0},
                 {address, fixed, word},
                 {other, unknown, 0},
                 {block, counted, 2},
                 {block, counted, 4},
                 {constant, fixed, 2},
                 {constant, fixed, 4},
                 {constant, fixed, 8},
                 {info_string, text, 0},
                 {block, counted, 0},
                 {block, counted, 1},
                 {constant, fixed, 1},
                 {other, fixed, 1},
                 {constant, sleb, 0},
                 {str_string, fixed, offset},
                 {constant, uleb, 0},
                 {info_reference, fixed, offset},
                 {unit_reference, fixed, 1},
                 {unit_reference, fixed, 2},
                 {unit_reference, fixed, 4},
                 {unit_reference, fixed, 8},
                 {unit_reference, uleb, 0},
                 {other, indirect, 0},
                 {constant, fixed, offset},
                 {block, counted, 0},
                 {other, fixed, 0},
                 {string_index, uleb, 0},
                 {address_index, uleb, 0},
                 {supplementary, fixed, 4},
                 {supplementary, fixed, offset},
                 {other, fixed, 16},
                 {line_string, fixed, offset},
                 {other, fixed, 8},
                 {constant, implicit, 0},
                 {other, uleb, 0},
                 {range_index, uleb, 0},
                 {supplementary, fixed, 8},
                 {string_index, fixed, 1},
                 {string_index, fixed, 2},
                 {string_index, fixed, 3},
                 {string_index, fixed, 4},
                 {address_index, fixed, 1},
                 {address_index, fixed, 2},
                 {address_index, fixed, 3},
                 {address_index, fixed, 4}};
    if (code == 0x1f01) return {address_index, uleb, 0};
    if (code == 0x1f02) return {string_index, uleb, 0};
    if (code == 0x2001) return {address_index_offset, index_and_offset, 0};
    if (code == 0x1f20 || code == 0x1f21) return {supplementary, fixed, format.offset_size};
    if (code >= std::size(forms)) return {};
    const auto& form = forms[code];
    const bool is_word = form.size == word || (form.kind == info_reference && format.version == 2);
    return {form.kind, form.stored,
            is_word               ? format.address_size
            : form.size == offset ? format.offset_size
                                  : form.size};
  }
};

struct attribute_spec {
  attribute name;
  dwarf_form form;
  std::uint64_t implicit_value;
};

/// The attributes of one entry. A string or block in the entry itself is given by its offset.
class dwarf_entry {
 public:
  value_kind kind(attribute name) const noexcept { return kinds_[static_cast<std::size_t>(name)]; }
  bool has(attribute name) const noexcept { return kind(name) != value_kind::absent; }
  std::uint64_t operator[](attribute name) const noexcept {
    return has(name) ? values_[static_cast<std::size_t>(name)] : 0;
  }
  std::uint32_t constant32(attribute name) const noexcept {
    return kind(name) == value_kind::constant ? static_cast<std::uint32_t>((*this)[name]) : 0;
  }
  void set(attribute name, value_kind meaning, std::uint64_t value) noexcept {
    kinds_[static_cast<std::size_t>(name)] = meaning;
    values_[static_cast<std::size_t>(name)] = value;
  }

  std::uint64_t offset = 0;
  byte_span location;

 private:
  static constexpr std::size_t slots = static_cast<std::size_t>(attribute::other) + 1;
  value_kind kinds_[slots] = {};
  std::uint64_t values_[slots];
};

/// The shapes of a unit's entries. It is read only as far as it is asked about, since of most units only
/// the first entry matters.
template <class = void>
class abbreviation_table {
 public:
  struct abbreviation {
    dwarf_tag tag = {};
    bool has_children = false, has_code = false;
    std::uint32_t first_spec = 0, spec_count = 0, first_hop = 0, hop_count = 0;
    std::uint64_t tail = 0;  // The fixed bytes after the last hop.
  };

  abbreviation_table(const dwarf_file<>& file, std::uint64_t offset, unit_format format)
      : file_(&file), rest_(file.at(dwarf_section::abbrev, offset)), format_(format) {}

  /// Valid until the next call. Null if the table lacks `code`.
  const abbreviation* find(std::uint64_t code) {
    if (code - 1 < in_order_) [[likely]]
      return &shapes_[to_size(code - 1)];
    return find_slowly(code);
  }

  /// Returns false if the walk must stop.
  PROFCORE_DETAIL_ALWAYS_INLINE bool skip(dwarf_cursor& in, const abbreviation& shape) const {
    const byte_span rest = in.rest();
    std::uint64_t size = 0;
    for (const hop& next : std::span(hops_).subspan(shape.first_hop, shape.hop_count)) {
      size += next.fixed_bytes;
      const std::size_t varying = size < rest.size() ? common_size(next.form, rest.subspan(to_size(size))) : 0;
      if (varying == 0) [[unlikely]] {
        read(in, shape, in.offset());
        return file_->ok();
      }
      size += varying;
    }
    in.skip(size + shape.tail, "attribute");
    return true;
  }

  PROFCORE_DETAIL_FLATTEN dwarf_entry read(dwarf_cursor& in, const abbreviation& shape,
                                           std::uint64_t offset) const {
    dwarf_entry entry;
    entry.offset = offset;
    for (const attribute_spec& spec : std::span(specs_).subspan(shape.first_spec, shape.spec_count)) {
      if (spec.form.stored == dwarf_form::fixed) {
        entry.set(spec.name, spec.form.kind, in.sized(spec.form.size, "attribute"));
      } else if (spec.form.stored == dwarf_form::uleb) {
        entry.set(spec.name, spec.form.kind, in.number("attribute"));
      } else {
        read_value(in, spec, entry);
      }
    }
    file_->spend(in, shape.spec_count + (in.offset() - offset) / 64);
    return entry;
  }

 private:
  /// A run of fixed-size attributes, and the one of varying size after it.
  struct hop {
    std::uint64_t fixed_bytes;
    dwarf_form form;
  };

  /// The size of the value that starts `bytes`, or 0 if it is of a rare form or damaged.
  PROFCORE_DETAIL_ALWAYS_INLINE static std::size_t common_size(dwarf_form form, byte_span bytes) noexcept {
    if (form.stored == dwarf_form::uleb || form.stored == dwarf_form::sleb) return short_leb::of(bytes).size;
    if (form.stored == dwarf_form::text) return as_text(bytes).find('\0') + 1;
    const auto length = static_cast<std::size_t>(bytes[0]);
    return form.stored == dwarf_form::counted && form.size <= 1 && length < 0x80 ? length + 1 : 0;
  }

  PROFCORE_DETAIL_NOINLINE const abbreviation* find_slowly(std::uint64_t code) {
    if (const std::uint32_t* index = out_of_order_.find(code)) return &shapes_[*index];
    while (file_->check(rest_) && !rest_.at_end()) {
      const std::uint64_t next = rest_.uleb("abbreviation code");
      if (next == 0) break;
      if (next - 1 == shapes_.size() && out_of_order_.empty()) {
        ++in_order_;
      } else {
        out_of_order_[next] = static_cast<std::uint32_t>(shapes_.size());
      }
      read_abbreviation();
      if (next == code) return file_->ok() ? &shapes_.back() : nullptr;
    }
    return nullptr;
  }

  void read_abbreviation() {
    abbreviation& shape = shapes_.emplace_back();
    shape.tag = dwarf_tag{rest_.uleb("tag")};
    shape.has_children = rest_.u8("children flag") != 0;
    shape.first_spec = static_cast<std::uint32_t>(specs_.size());
    shape.first_hop = static_cast<std::uint32_t>(hops_.size());
    while (file_->spend(rest_, 16)) {
      const std::uint64_t offset = rest_.offset(), name = rest_.uleb("attribute name"), code = rest_.uleb("form");
      if (name == 0 && code == 0) break;
      const attribute_spec spec = {attribute_of(name), dwarf_form::of(code, format_), 0};
      if (spec.form.stored == dwarf_form::unknown && rest_)
        file_->damaged(rest_.section, offset, {"unknown form ", hex{code}});
      specs_.push_back(spec);
      ++shape.spec_count;
      shape.has_code |= spec.name == attribute::low_pc || spec.name == attribute::ranges;
      if (spec.form.stored == dwarf_form::implicit) {
        specs_.back().implicit_value = static_cast<std::uint64_t>(rest_.sleb("implicit constant"));
      } else if (spec.form.stored == dwarf_form::fixed) {
        shape.tail += spec.form.size;
      } else {
        hops_.push_back({std::exchange(shape.tail, 0), spec.form});
        ++shape.hop_count;
      }
    }
    file_->check(rest_);
  }

  PROFCORE_DETAIL_NOINLINE void read_value(dwarf_cursor& in, const attribute_spec& spec, dwarf_entry& entry) const {
    const char* const field = "attribute";
    dwarf_form form = spec.form;
    if (form.stored == dwarf_form::indirect) form = dwarf_form::of(in.uleb(field), format_);
    std::uint64_t value = in.offset();
    if (form.stored == dwarf_form::fixed) {
      value = in.sized(form.size, field);
    } else if (form.stored == dwarf_form::uleb) {
      value = in.uleb(field);
    } else if (form.stored == dwarf_form::implicit) {
      value = spec.implicit_value;
    } else if (form.stored == dwarf_form::sleb) {
      value = static_cast<std::uint64_t>(in.sleb(field));
    } else if (form.stored == dwarf_form::text) {
      in.c_string(field);
    } else if (form.stored == dwarf_form::counted) {
      const byte_span block = in.bytes(form.size == 0 ? in.uleb(field) : in.sized(form.size, field), field);
      if (spec.name == attribute::location) entry.location = block;
      if (spec.name == attribute::low_pc) return read_computed_address(cursor(block, in.order()), value, entry);
    } else if (form.stored == dwarf_form::index_and_offset) {
      value = in.uleb(field) << 32;
      value |= in.u32(field);
    } else if (file_->check(in)) {
      file_->damaged(in.section, value, {"unknown indirect form"});
    }
    entry.set(spec.name, form.kind, value);
  }

  /// LLVM can give a start as the expression `addrx INDEX [const4u OFFSET plus]`.
  void read_computed_address(cursor in, std::uint64_t offset, dwarf_entry& entry) const {
    enum : std::uint8_t { op_const4u = 0x0c, op_plus = 0x22, op_addrx = 0xa1, op_gnu_addr_index = 0xfb };
    const char* const field = "address expression";
    const std::uint8_t operation = in.u8(field);
    std::uint64_t value = in.uleb(field) << 32;
    bool is_known = operation == op_addrx || operation == op_gnu_addr_index;
    if (is_known && !in.at_end()) {
      is_known = in.u8(field) == op_const4u;
      value |= in.u32(field);
      is_known = is_known && in.u8(field) == op_plus && in.at_end();
    }
    if (is_known && in) return entry.set(attribute::low_pc, value_kind::address_index_offset, value);
    file_->damaged(dwarf_section::info, offset, {"the address is an expression of an unknown form"},
                   errc::unsupported);
  }

  const dwarf_file<>* file_;
  dwarf_cursor rest_;
  unit_format format_;
  std::vector<abbreviation> shapes_;
  std::vector<attribute_spec> specs_;
  std::vector<hop> hops_;
  std::uint64_t in_order_ = 0;  // Compilers number them 1, 2, 3 and so on.
  table<std::uint64_t, std::uint32_t> out_of_order_;
};

}  // namespace profcore::inline v1::binary::detail
