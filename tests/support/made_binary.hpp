#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"

namespace support {

/// An x86-64 program with DWARF 4, of any size and with overlaps that no linker at hand would make. A function is
/// declared on line 10. Each run of four instructions is a line from 11 on, and its second run is inlined.
class made_binary {
 public:
  static constexpr std::uint64_t text_address = 0x1000, function_size = 256, instruction_size = 4;

  struct function {
    std::string name;
    std::uint64_t address, size = function_size;
    std::string inlinee = "inlinee";
  };

  void add_unit(const std::vector<function>& functions) {
    buffer entries, program;
    std::uint64_t begin = ~std::uint64_t{0}, end = 0;
    for (const function& each : functions) {
      begin = each.address < begin ? each.address : begin;
      end = each.address + each.size > end ? each.address + each.size : end;
      put_entry(entries, subprogram, each.address, each.size, each.name);
      put_entry(entries, inlined, each.address + line_size, line_size, each.inlinee);
      entries.put('\0');
      put_sequence(program, each);
      if (each.address >= text_address) put_symbol(each);
    }
    end_ = end > end_ ? end : end_;
    info_.put_u32(static_cast<std::uint32_t>(entries.size() + 33));
    info_.put(std::string_view("\4\0\0\0\0\0\10", 7));
    put_entry(info_, unit, begin, end - begin, "u");
    info_.put_u32(static_cast<std::uint32_t>(lines_.size()));
    info_.put(entries.bytes());
    info_.put(std::string_view("\0\0\0", 3));
    lines_.put_u32(static_cast<std::uint32_t>(program.size() + 26));
    lines_.put(std::string_view("\4\0\24\0\0\0\1\1\1\0\2\15\0\1\1\1\1\0\0\0\1\0\0\1\0\0", 26));
    lines_.put(program.bytes());
  }

  std::string bytes() const {
    std::string text;
    while (text_address + text.size() < end_) text += "\x48\x83\xc0\x01";  // add $1, %rax
    // Each entry has low_pc, high_pc and a name, then stmt_list, decl_line or call_line.
    const std::string_view abbreviations(
        "\1\x11\1\x11\1\x12\7\3\10\x10\x17\0\0"
        "\2\x2e\1\x11\1\x12\7\3\10\x3b\13\0\0"
        "\3\x1d\0\x11\1\x12\7\3\10\x59\13\0\0\0",
        40);
    std::string names(1, '\0');
    buffer file, table;
    file.put_repeated('\0', 64);
    for (const std::uint64_t word : {std::uint64_t{0x500000001}, std::uint64_t{120}, text_address, text_address,
                                     std::uint64_t{text.size()}, std::uint64_t{text.size()}, std::uint64_t{1}}) {
      file.put_u64(word);  // One segment, of code.
    }
    table.put_repeated('\0', 64);
    const auto add = [&](std::string_view name, std::uint32_t type, std::string_view content,
                         bool is_code = false) {
      table.put_u32(static_cast<std::uint32_t>(names.size()));
      names.append(name).push_back('\0');
      table.put_u32(type);
      for (const std::uint64_t word :
           {std::uint64_t{is_code ? 6U : 0U}, is_code ? text_address : 0, std::uint64_t{file.size()},
            std::uint64_t{content.size()}, std::uint64_t{3}, std::uint64_t{1}, std::uint64_t{0}}) {
        table.put_u64(word);
      }
      file.put(content);
    };
    add(".text", 1, text, true);
    add(".symtab", 2, symbols_.text());
    add(".strtab", 3, strings_.text());
    add(".debug_info", 1, info_.text());
    add(".debug_abbrev", 1, abbreviations);
    add(".debug_line", 1, lines_.text());
    add("", 3, names + '\0');
    std::memcpy(file.data(), "\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\2\0\x3e", 19);
    profcore::detail::store<std::uint64_t>(file.data() + 40, file.size());
    std::memcpy(file.data() + 32, "\x40", 1);
    std::memcpy(file.data() + 54, "\x38\0\1\0\x40\0\10\0\7", 9);
    file.put(table.bytes());
    return std::string(file.text());
  }

 private:
  using buffer = profcore::detail::byte_buffer;
  enum code : char { unit = 1, subprogram, inlined };
  static constexpr std::uint64_t line_size = 4 * instruction_size;

  static void put_entry(buffer& out, code shape, std::uint64_t address, std::uint64_t size, std::string_view name) {
    out.put(static_cast<char>(shape));
    out.put_u64(address);
    out.put_u64(size);
    out.put(name);
    out.put('\0');
    if (shape != unit) out.put(shape == subprogram ? '\12' : '\14');
  }

  static void put_sequence(buffer& out, const function& each) {
    out.put(std::string_view("\0\11\2", 3));  // Set the address.
    out.put_u64(each.address);
    out.put("\3\12\1");  // Ten lines on, and a row.
    out.put_repeated(static_cast<char>(13 + 2 * line_size + 1),
                     static_cast<std::size_t>(each.size / line_size - 1));
    out.put(std::string_view("\2\20\0\1\1", 5));  // One more line's bytes, and the end.
  }

  void put_symbol(const function& each) {
    symbols_.put_u32(static_cast<std::uint32_t>(strings_.size()));
    symbols_.put(std::string_view("\2\0\1\0", 4));
    symbols_.put_u64(each.address);
    symbols_.put_u64(each.size);
    strings_.put(each.name);
    strings_.put('\0');
  }

  buffer info_, lines_, symbols_, strings_;
  std::uint64_t end_ = 0;
};

}  // namespace support
