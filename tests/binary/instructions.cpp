#include "common.hpp"

namespace binary_test {
namespace {

using kind = instruction_kind;

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2))
    bytes += static_cast<char>(digit_value(digits[0]) * 16 + digit_value(digits[1]));
  return bytes;
}

TEST_CASE("x86-64 lengths, kinds and targets") {
  const struct {
    const char* code;
    kind meaning = kind::other;
    std::uint64_t target = 0;
  } cases[] = {
      {"90"},
      {"f390"},
      {"f30f1efa"},
      {"66662e0f1f840000000000"},
      {"48b80102030405060708"},
      {"66b80102"},
      {"66c7050000000001ff"},
      {"488b042500000000"},
      {"a10102030405060708"},
      {"67a101020304"},
      {"c8010203"},
      {"f6c001"},
      {"f7c001000000"},
      {"f7d0"},
      {"660f3a0fc108"},
      {"660f3800c1"},
      {"0f0fc19e"},
      {"660f78c00102"},
      {"c5f877"},
      {"c5fd70c11b"},
      {"c4e37d18c101"},
      {"62f17c4810442401"},
      {"62f37d4825c1ff"},
      {"62f57c4858c1"},
      {"8fe878c0c101"},
      {"8fea7810c101020304"},
      {"8fc0"},
      {"d5188b00"},
      {"62f47c1881c001020304"},
      {"e8fbffffff", kind::call, 0x1000},
      {"666648e800000000", kind::call, 0x1008},
      {"41ffd3", kind::call},
      {"c3", kind::ret},
      {"f3c3", kind::ret},
      {"c20800", kind::ret},
      {"ebfe", kind::jump, 0x1000},
      {"e900100000", kind::jump, 0x2005},
      {"3effe0", kind::indirect_jump},
      {"ff24c500000000", kind::indirect_jump},
      {"7480", kind::conditional_jump, 0xf82},
      {"0f8510000000", kind::conditional_jump, 0x1016},
      {"e3fe", kind::conditional_jump, 0x1000},
      {"c7f800000000", kind::conditional_jump, 0x1006},
  };
  for (const auto& each : cases) {
    INFO(std::string(each.code));
    const std::string code = from_hex(each.code);
    const decoded found = x86_64_decoder::decode(as_bytes(code + std::string(50, '\xff')), 0x1000);
    CHECK(found.is_valid);
    CHECK(found == instruction{0x1000, each.target, static_cast<std::uint8_t>(code.size()), each.meaning});
    if (code.size() > 1) CHECK_FALSE(x86_64_decoder::decode(as_bytes(code).first(code.size() - 1), 0).is_valid);
  }
}

TEST_CASE("x86-64 prefixes that LLVM takes as instructions, and bytes that are none") {
  for (const char* code : {"f0ff00", "f2f0ff00", "f38900"})
    CHECK(x86_64_decoder::decode(as_bytes(from_hex(code)), 0).size == 1);
  for (const char* code : {"06", "0f04", "ffff", "fed0", "c4e07800c0", "66666666666666666666666666666690"}) {
    CHECK_FALSE(x86_64_decoder::decode(as_bytes(from_hex(code)), 0).is_valid);
  }
}

TEST_CASE("AArch64 kinds and targets") {
  const struct {
    std::uint32_t word;
    kind meaning;
    std::uint64_t target = 0;
  } cases[] = {{0xd503201f, kind::other},
               {0xd4000001, kind::other},
               {0x97ffffff, kind::call, 0xffc},
               {0xd63f0100, kind::call},
               {0xd73f0822, kind::call},
               {0x14000002, kind::jump, 0x1008},
               {0xd61f0200, kind::indirect_jump},
               {0xd65f03c0, kind::ret},
               {0xd65f0bff, kind::ret},
               {0x54ffffe1, kind::conditional_jump, 0xffc},
               {0xb4000040, kind::conditional_jump, 0x1008},
               {0x3707ffe0, kind::conditional_jump, 0xffc}};
  for (const auto& each : cases) {
    std::byte code[4];
    store(code, each.word);
    CHECK(decode_aarch64(code, 0x1000) == instruction{0x1000, each.target, 4, each.meaning});
  }
}

TEST_CASE("the code map finds instructions, their neighbours and the targets of calls") {
  for (const char* name : {"dwarf5", "aarch64-big"}) {
    image program = must(image::open(binary_fixture(name)));
    code_map& code = *must(program.code());
    const elf_symbol main = symbol_named(program, "main");
    std::vector<std::uint64_t> callees;
    std::uint64_t next = main.address;
    CHECK(code.for_each(main.address, main.address + main.size, [&](const instruction& each) {
      CHECK(each.address == std::exchange(next, next + each.size));
      CHECK(code.before(next) == &each);
      CHECK(code.at_or_after(each.address + 1) == code.at_or_after(next));
      if (each.kind == kind::call) callees.push_back(each.target);
      return true;
    }));
    CHECK(callees == std::vector{symbol_named(program, "weigh").address, symbol_named(program, "adjust").address});
    CHECK(code.before(next)->kind == kind::ret);
    CHECK(code.before(program.elf().find_section(".text")->address) == nullptr);
    CHECK(code.at_or_after(symbol_named(program, "values").address) == nullptr);
    CHECK_FALSE(code.for_each(0, max_u64, [](const instruction& each) { return each.kind != kind::ret; }));
  }
}

TEST_CASE("another architecture, and a stripped binary, are errors that say so") {
  check_mentions(must_fail(must(image::open(binary_fixture("powerpc"))).code()), "the code is for PowerPC");
  altered_fixture file("dwarf5");
  store<std::uint16_t>(&file.bytes[60], 1);  // Only the null section is left.
  store<std::uint16_t>(&file.bytes[62], 0);
  check_mentions(must_fail(file.open().code()), "before `strip`");
}

}  // namespace
}  // namespace binary_test
