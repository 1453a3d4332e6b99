#include "profcore/instr/correlation.hpp"

#include <map>

#include "common.hpp"

namespace binary_test {

TEST_CASE("an executable's records and its DWARF describe the same counters") {
  const read_options strict = {.on_warning = [](const diagnostic& warning) { fail_test(warning.text()); }};
  std::map<std::string, std::uint64_t> hashes;
  for (const char* name : {"sections-correlated", "dwarf-correlated"}) {
    const instr::executable found = must(instr::load_executable(binary_fixture(name), strict));
    CHECK(found.path == binary_fixture(name));
    CHECK(found.build_id == must(elf_file::open(found.path)).build_id());
    std::uint64_t bytes = 0;
    for (const instr::executable::function& function : found.functions) {
      bytes += 8 * function.counters;
      CHECK(hashes.emplace(function.name, function.hash).first->second == function.hash);
      if (function.name == "weigh") CHECK(function.counters == 2);
    }
    CHECK(bytes == found.counter_section_size);
    CHECK(found.functions.size() == hashes.size());
  }
  CHECK(hashes.contains("second.c:adjust"));
}

TEST_CASE("an executable that cannot serve is an error") {
  CHECK(must_fail(instr::load_executable(binary_fixture("dwarf5"))).code() == errc::wrong_binary);
  const scratch_directory scratch;
  const auto error_of = [&](const altered_fixture& file) {
    write_file(scratch / "program", file.bytes);
    return must_fail(instr::load_executable(scratch / "program"));
  };
  altered_fixture stripped("dwarf-correlated"), damaged("sections-correlated");
  stripped.rename(".debug_info");
  CHECK(error_of(stripped).code() == errc::needs_binary);
  damaged.at("__llvm_covdata", 48) ^= 1;
  check_mentions(error_of(damaged), "fit no known layout");
}

}  // namespace binary_test
