#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "profcore/symbol/symbolizer.hpp"

namespace support {

/// A symbolizer as a user would write one, over a table with these lines:
///
///     F BEGIN END NAME
///     I ADDRESS SIZE other|call|ret|jmp|jcc [FUNCTION:LINE_OFFSET:DISCRIMINATOR...]
class table_symbolizer {
 public:
  using instruction = profcore::trace::instruction;

  table_symbolizer(profcore::trace::code_layout layout, const std::string& table) : layout_(std::move(layout)) {
    std::istringstream lines(table);
    for (std::string line, word; std::getline(lines, line);) {
      std::istringstream fields(line);
      std::uint64_t address = 0, end = 0;
      fields >> word >> std::hex >> address;
      if (word == "F" && fields >> end >> word) functions_[address] = {*names_.insert(word).first, address, end};
      if (word == "I") add_instruction(address, fields);
    }
  }

  const profcore::trace::code_layout& layout() const { return layout_; }

  const instruction* instruction_from(std::uint64_t address) const {
    const auto found = rows_.lower_bound(address);
    return found != rows_.end() ? &found->second.decoded : nullptr;
  }

  const instruction* instruction_before(std::uint64_t address) const {
    const auto found = rows_.lower_bound(address);
    return found != rows_.begin() ? &std::prev(found)->second.decoded : nullptr;
  }

  profcore::result<profcore::trace::function_range> function_at(std::uint64_t address) const {
    const auto after = functions_.upper_bound(address);
    const bool is_inside = after != functions_.begin() && address < std::prev(after)->second.end;
    return is_inside ? std::prev(after)->second : profcore::trace::function_range{};
  }

  profcore::result<void> frames_at(std::uint64_t address,
                                   std::vector<profcore::trace::source_frame>& frames) const {
    const auto found = rows_.find(address);
    if (found != rows_.end()) frames.insert(frames.end(), found->second.frames.begin(), found->second.frames.end());
    return {};
  }

 private:
  struct row {
    instruction decoded;
    std::vector<profcore::trace::source_frame> frames;
  };

  void add_instruction(std::uint64_t address, std::istream& fields) {
    using enum profcore::trace::instruction_kind;
    unsigned size = 0;
    std::string word;
    fields >> std::dec >> size >> word;
    row& added = rows_[address];
    added.decoded = {address, 0, static_cast<std::uint8_t>(size),
                     word == "call"  ? call
                     : word == "ret" ? ret
                     : word == "jmp" ? jump
                     : word == "jcc" ? conditional_jump
                                     : other};
    while (fields >> word) {
      std::replace(word.begin(), word.end(), ':', ' ');
      profcore::trace::source_frame& frame = added.frames.emplace_back();
      std::istringstream(word) >> word >> frame.line_offset >> frame.discriminator;
      frame.function = *names_.insert(word).first;
    }
  }

  profcore::trace::code_layout layout_;
  std::set<std::string> names_;
  std::map<std::uint64_t, profcore::trace::function_range> functions_;
  std::map<std::uint64_t, row> rows_;
};

/// `main` loops over an inlined `mix` and a call to `leaf`, then calls into a library. 0x401030 is its stub.
inline table_symbolizer toy_program(const std::string& build_id = {}, bool is_shared_library = false) {
  return {{.name = "toy",
           .build_id = build_id,
           .segments = {{0x1000, 0x401000, 0x40}},
           .first_load_address = 0x400000,
           .kernel_stext = 0x401020,
           .is_shared_library = is_shared_library},
          R"(F 401000 401018 main
F 401020 40102a leaf.llvm.77
I 401000 1 other main:0:0
I 401001 3 other main:1:0
I 401004 4 other main:2:0 mix:1:0
I 401008 5 call main:3:0
I 40100d 2 other main:4:2
I 40100f 2 jcc main:4:2
I 401011 5 call main:5:0
I 401016 1 other main:6:0
I 401017 1 ret main:6:0
I 401020 1 other leaf.llvm.77:0:0
I 401021 3 other leaf.llvm.77:0:0
I 401024 2 other leaf.llvm.77:1:9
I 401026 2 jcc leaf.llvm.77:1:0
I 401028 1 other leaf.llvm.77:2:0
I 401029 1 ret leaf.llvm.77:2:0
)"};
}

}  // namespace support
