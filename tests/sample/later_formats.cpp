#include "helpers.hpp"

namespace sample_test {
namespace {

/// Where the flags of the first section of a type are, in an extensible file.
std::size_t flags_offset(const std::string& file, sample::section_type type) {
  const auto reader = must(sample::extensible_reader::open(as_bytes(file)));
  std::size_t index = 0;
  while (reader.sections()[index].type != type) ++index;
  return 18 + 32 * index + 8;
}

TEST_CASE("version 104 is read, and what is not known of later formats is refused by name") {
  std::string file = fixture_text("binary/plain.ext.prof");
  const profile wanted = parsed(file);
  file[9] = 104;
  CHECK(parsed(file) == wanted);
  CHECK(must(sample::scan(memory_stream(file), [](const function&) {})).version == 104);
  std::string indexed = file;
  indexed[flags_offset(file, sample::section_type::names) + 4] |= 8;
  check_mentions(must_fail(sample::read(memory_stream(indexed))), "--md5-indexed-tables");
  file[9] = 105;
  check_mentions(must_fail(sample::read(memory_stream(file))), "version 105");
}

TEST_CASE("a hashed symbol list is a search tree, and is united in a merge") {
  profile samples = parsed("main:1:1\n 1: 1\n");
  samples.hashed_symbols = {1, 2, 3, 4, 5, 6};
  std::string file = written(samples);
  std::string tree;
  for (const char hash : {'\4', '\2', '\6', '\1', '\3', '\5'}) tree += hash + std::string(7, '\0');
  const std::size_t start = file.find(tree);
  REQUIRE(start != std::string::npos);
  CHECK(parsed(file) == samples);

  sample::merger sum;
  must(sum.add(memory_stream(file)));
  must(sum.add(profile{.symbols = {"idle"}, .hashed_symbols = {6, 7}}));
  CHECK(parsed(written(must(sum.finish()))).hashed_symbols ==
        std::vector<std::uint64_t>{1, 2, 3, 4, 5, 6, 7, name_hash("idle")});

  file[start] = 9;
  check_mentions(must_fail(sample::read(memory_stream(file))), "Eytzinger");
}

TEST_CASE("GCC's format is written in each version, and refuses what it cannot hold") {
  const profile samples = parsed(fixture_text("gcov/v1.gcov"));
  for (const std::uint32_t version : {1U, 2U, 407U}) {
    const std::string file = written(samples, {.format = file_format::sample_gcov, .gcov_version = version});
    CHECK(parsed(file) == samples);
    CHECK(must(sample::scan(memory_stream(file), [](const function&) {})).version == version);
  }
  for (const char* text : {"[a:1 @ f]:1:1\n 1: 1\n", "f:1:1\n 1.65536: 1\n", "f:1:1\n 1: 1 99999999999:1\n"}) {
    memory_sink out;
    CHECK(must_fail(sample::write(parsed(text), out, {.format = file_format::sample_gcov})).code() ==
          errc::unsupported);
  }
}

}  // namespace
}  // namespace sample_test
