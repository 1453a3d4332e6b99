#pragma once

#include "profcore/detail/symbol/image.hpp"
#include "support/test.hpp"

namespace binary_test {

using namespace profcore;
using namespace profcore::binary::detail;
using namespace support;

inline std::string binary_fixture(const std::string& name) { return fixture("binary/" + name + ".elf"); }

inline elf_symbol symbol_named(image& program, std::string_view name, int nth = 0) {
  for (const elf_symbol& symbol : must(program.symbols())) {
    if (symbol.name == name && nth-- == 0) return symbol;
  }
  fail_test("no symbol " + std::string(name));
}

/// The bytes of a fixture, to be altered.
struct altered_fixture {
  explicit altered_fixture(const std::string& name) : bytes(read_file(binary_fixture(name))) {}

  result<elf_file> parse() const { return elf_file::parse(as_bytes(bytes), "altered"); }
  image open(image_options options = {}) const { return must(image::open(must(parse()), std::move(options))); }
  elf_section section(const char* name) const { return *must(parse()).find_section(name); }
  char& at(const char* name, std::size_t offset) { return bytes[to_size(section(name).offset) + offset]; }
  /// Hides a section, or a symbol, by changing the last letter of its name.
  void rename(const std::string& name) { bytes.at(bytes.rfind(name + '\0') + name.size() - 1) = '~'; }

  std::string bytes;
};

}  // namespace binary_test
