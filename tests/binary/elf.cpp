#include "common.hpp"

namespace binary_test {

TEST_CASE("ELF of both classes and byte orders") {
  const struct {
    const char* name;
    bool is_64bit;
    std::endian order;
    const char* machine;
  } files[] = {{"dwarf5", true, std::endian::little, "x86-64"},
               {"aarch64-big", true, std::endian::big, "AArch64"},
               {"sections-correlated", false, std::endian::little, "32-bit x86"},
               {"powerpc", false, std::endian::big, "PowerPC"}};
  for (const auto& file : files) {
    image program = must(image::open(binary_fixture(file.name)));
    const elf_file& elf = program.elf();
    CHECK(elf.is_64bit() == file.is_64bit);
    CHECK(elf.order() == file.order);
    CHECK(machine_name(elf.machine()) == file.machine);
    CHECK(elf.type() == elf_type::executable);
    CHECK(elf.build_id().size() >= 8);
    CHECK_FALSE(elf.has_interpreter());

    const elf_symbol main = symbol_named(program, "main"), values = symbol_named(program, "values");
    CHECK((main.in_code && main.type == symbol_type::function));
    CHECK((!values.in_code && values.type == symbol_type::object && values.size == 16));
    const elf_segment& text = elf.segments()[0];
    REQUIRE(text.is_code());
    CHECK(main.address - text.address < text.file_size);
    CHECK(load<std::uint32_t>(&elf.bytes()[to_size(values.address - text.address + text.offset) + 12],
                              elf.order()) == 4);
  }
}

TEST_CASE("the build id is found without sections") {
  altered_fixture file("dwarf5");
  const std::string id(must(file.parse()).build_id());
  store<std::uint64_t>(&file.bytes[40], 0);
  const elf_file elf = must(file.parse());
  CHECK(elf.sections().empty());
  CHECK(elf.build_id() == id);
}

TEST_CASE("what is not ELF is named") {
  check_mentions(must_fail(elf_file::parse(as_bytes("#!/bin/sh\n"), "wrapper")),
                 "wrapper: not an ELF file: it is a script");
  check_mentions(must_fail(elf_file::parse(as_bytes("MZ"))), "Windows program");
  check_mentions(must_fail(elf_file::parse({})), "empty");
  check_mentions(must_fail(image::open(binary_fixture("split") + ".dwp")), "not a linked program");
}

TEST_CASE("a cut ELF file is an error with a place") {
  const std::string whole = read_file(binary_fixture("dwarf4-zlib"));
  for (std::size_t size = 4; size < whole.size(); size += 7) {
    const diagnostic error = must_fail(elf_file::parse(as_bytes(whole).first(size)));
    CHECK(error.code() == errc::truncated);
    CHECK(error.where().offset <= size);
  }
}

TEST_CASE("zlib sections are inflated within the limit, and an unknown method is refused") {
  altered_fixture file("dwarf4-zlib");
  REQUIRE(file.section(".debug_info").is_compressed());
  CHECK(must(must(file.parse()).contents(".debug_info")).size() > file.section(".debug_info").size);
  elf_file limited = must(elf_file::parse(as_bytes(file.bytes), "", {.max_inflated_bytes = 100}));
  CHECK(must_fail(limited.contents(".debug_info")).code() == errc::limit_exceeded);
  file.at(".debug_info", 0) = 7;
  const diagnostic error = must_fail(file.open().dwarf());
  CHECK(error.code() == errc::unsupported);
  check_mentions(error, "unknown method 7");
}

}  // namespace binary_test
