#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/dwarf/file.hpp"

namespace profcore::inline v1::binary::detail {

struct line_row {
  std::uint64_t address = 0;
  std::uint32_t line = 1, discriminator = 0, column = 0;
};

/// A unit's line table. One pass finds its sequences, and only those that are asked about keep their rows.
template <class = void>
class line_table {
 public:
  line_table() = default;

  line_table(const dwarf_file<>& file, std::uint64_t offset) : file_(&file) {
    dwarf_cursor in = read_header(offset);
    while (file.check(in) && !in.at_end()) {
      const std::uint64_t start = in.offset();
      std::uint64_t begin = max_u64;
      std::size_t rows = 0;
      const std::uint64_t end = run_sequence(in, [&](const line_row& row) {
        begin = std::min(begin, row.address);
        ++rows;
      });
      if (file.context().is_live(begin, end)) sequences_.push_back({begin, end, start, rows, {}});
    }
    sort_by(sequences_, &sequence::end);
  }

  /// Takes over the pass that `other` made through the same table.
  line_table(const dwarf_file<>& file, const line_table& other) : line_table(other) { file_ = &file; }

  /// Takes the rows that `other` has read of the same table.
  void take_rows(line_table& other) noexcept {
    for (std::size_t i = 0; i < sequences_.size(); ++i) {
      if (sequences_[i].rows.empty()) sequences_[i].rows.swap(other.sequences_[i].rows);
    }
  }

  /// The row in force at `address`, or one with line 0.
  line_row find(std::uint64_t address) {
    const std::size_t index =
        last_sequence_.partition(sequences_, [&](const sequence& each) { return each.end <= address; });
    if (index == sequences_.size() || address < sequences_[index].begin) return {address, 0, 0};
    auto& rows = sequences_[index].rows;
    if (rows.empty()) read_rows(sequences_[index]);
    return rows[last_row_.partition(std::span(rows).subspan(1),
                                    [&](const line_row& row) { return row.address <= address; })];
  }

 private:
  struct sequence {
    std::uint64_t begin, end, offset;
    std::size_t row_count;
    std::vector<line_row> rows;
  };

  PROFCORE_DETAIL_NOINLINE void read_rows(sequence& part) const {
    part.rows.reserve(part.row_count);
    dwarf_cursor in = file_->at(dwarf_section::line, part.offset, end_);
    run_sequence(in, [&](const line_row& row) { part.rows.push_back(row); });
  }

  /// Returns a cursor over the program. File names are of no use to a profile, and are passed over.
  dwarf_cursor read_header(std::uint64_t offset) {
    const char* const field = "line table header";
    dwarf_cursor section = file_->at(dwarf_section::line, offset);
    std::uint8_t offset_size = 0;
    dwarf_cursor in = file_->take_block(section, offset_size, "line table");
    end_ = section.offset();
    const std::uint16_t version = in.u16(field);
    if (file_->check(in) && (version < 2 || version > 5)) {
      file_->damaged(in.section, offset, {"the line table has version ", version, ", and 2 to 5 are known"},
                     errc::unsupported);
    }
    if (version >= 5) in.skip(2, field);
    dwarf_cursor header{in.sub(in.sized(offset_size, field), field), in.section};
    address_unit_ = header.u8(field);
    header.skip(version >= 4 ? 2 : 1, field);
    const auto line_base = static_cast<std::int8_t>(header.u8(field));
    const std::uint8_t line_range = header.u8(field);
    first_special_ = header.u8(field);
    operand_counts_ = header.bytes(first_special_ != 0 ? first_special_ - 1U : 0, field);
    if (!file_->check(header) || !file_->spend(in, in.remaining())) return in;
    if (line_range == 0 || first_special_ == 0) {
      file_->damaged(in.section, offset,
                     {"the line table has line range ", line_range, " and opcode base ", first_special_});
      return in;
    }
    for (unsigned special = 0; special + first_special_ < 256; ++special) {
      steps_[special + first_special_] = {
          static_cast<std::uint16_t>(special / line_range * address_unit_),
          static_cast<std::int16_t>(line_base + static_cast<int>(special % line_range))};
    }
    return in;
  }

  /// Calls `emit` with each row but the last, whose address it returns. 0 if the program ends first.
  template <class Emit>
  PROFCORE_DETAIL_FLATTEN std::uint64_t run_sequence(dwarf_cursor& in, Emit emit) const {
    enum : std::uint8_t {
      extended,
      copy,
      advance_pc,
      advance_line,
      set_column = 5,
      const_add_pc = 8,
      fixed_advance_pc
    };
    enum : std::uint8_t { end_sequence = 1, set_address, set_discriminator = 4 };
    const char* const field = "line program";
    for (line_row row; !in.at_end();) {
      const std::uint8_t opcode = in.u8(field);
      if (opcode >= first_special_ || opcode == copy) {
        row.address += steps_[opcode].address;
        row.line += static_cast<std::uint32_t>(steps_[opcode].line);
        emit(row);
        row.discriminator = 0;
      } else if (opcode == advance_line) {
        row.line += static_cast<std::uint32_t>(in.signed_number(field));
      } else if (opcode == set_column) {
        row.column = static_cast<std::uint32_t>(in.number(field));
      } else if (opcode == advance_pc) {
        row.address += in.number(field) * address_unit_;
      } else if (opcode == const_add_pc) {
        row.address += steps_[255].address;
      } else if (opcode == fixed_advance_pc) {
        row.address += in.u16(field);
      } else if (opcode != extended) {
        for (auto left = static_cast<unsigned>(operand_counts_[opcode - 1U]); left > 0 && in; --left)
          in.number(field);
      } else if (const std::uint64_t size = in.number(field); size != 0) {
        const std::uint8_t command = in.u8(field);
        if (command == set_address && (size == 5 || size == 9)) {
          row.address = size == 5 ? in.u32(field) : in.u64(field);
        } else if (command == set_discriminator) {
          row.discriminator = static_cast<std::uint32_t>(in.number(field));
        } else {
          in.skip(size - 1, field);
          if (command == end_sequence) return row.address;
        }
      }
    }
    return 0;
  }

  const dwarf_file<>* file_ = nullptr;
  std::uint64_t end_ = 0;
  std::uint8_t address_unit_ = 1, first_special_ = 1;
  byte_span operand_counts_;
  struct {
    std::uint16_t address;
    std::int16_t line;
  } steps_[256] = {};  // What each special opcode adds.
  std::vector<sequence> sequences_;
  bookmark last_sequence_, last_row_;
};

}  // namespace profcore::inline v1::binary::detail
