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
  for (const std::uint32_t version : {1U, 2U, 3U, 407U}) {
    const std::string file = written(samples, {.format = file_format::sample_gcov, .gcov_version = version});
    CHECK(parsed(file).functions == samples.functions);
    CHECK(must(sample::scan(memory_stream(file), [](const function&) {})).version == version);
  }
  for (const char* text : {"[a:1 @ f]:1:1\n 1: 1\n", "f:1:1\n 1.65536: 1\n", "f:1:1\n 1: 1 99999999999:1\n"}) {
    memory_sink out;
    CHECK(must_fail(sample::write(parsed(text), out, {.format = file_format::sample_gcov})).code() ==
          errc::unsupported);
  }
}

std::string gcov_of(const profile& samples, const warning_handler& on_warning = {}) {
  return written(samples, {.format = file_format::sample_gcov, .on_warning = on_warning});
}

TEST_CASE("version 3 of GCC's format keeps files and timestamps, and static functions of one name apart") {
  profile first = parsed("/a.c;pick:5:1\n 1: 5\nmain:9:0\n 1: 2 /a.c;pick:1\n 2: /a.c;pick:7\n  1: 7\n");
  first.sources = {{"main", "/main.c", 40}};
  profile second = parsed("main:3:0\n 1: 3 pick:2\npick:30:2\n 1: 30\n");
  second.sources = {{"main", "/main.c", 20}, {"pick", "/b.c", 50}};
  const std::string files[] = {gcov_of(first), gcov_of(second)};
  CHECK(parsed(files[1]) == second);
  CHECK(parsed(files[0]).sources ==
        std::vector<sample::function_source>{{"main", "/main.c", 40}, {"pick", "/a.c", 0}});

  profile expected = parsed(
      "/a.c;pick:5:1\n 1: 5\n/b.c;pick:30:2\n 1: 30\n"
      "main:12:0\n 1: 5 /a.c;pick:1 /b.c;pick:2\n 2: /a.c;pick:7\n  1: 7\n");
  expected.sources = {{"/a.c;pick", "/a.c", 0}, {"/b.c;pick", "/b.c", 50}, {"main", "/main.c", 20}};
  for (const std::size_t i : {0U, 1U}) {
    sample::merger sum, other;
    must(sum.add(memory_stream(files[i])));
    must(other.add(parsed(files[1 - i])));
    must(sum.add(std::move(other)));
    CHECK(must(sum.finish()) == expected);
  }
  const std::string both = gcov_of(expected);
  CHECK(parsed(both) == expected);
  CHECK(both.find("pick.lto_priv.1") != std::string::npos);

  warning_log log;
  const profile summed = parsed(
      written(expected, {.format = file_format::sample_gcov, .on_warning = log.handler(), .gcov_version = 2}));
  CHECK(summed == parsed("pick:35:3\n 1: 35\nmain:12:0\n 1: 5 pick:3\n 2: pick:7\n  1: 7\n"));
  CHECK(log.has(errc::data_loss));

  sample::merge_options options;
  options.rename = [](std::string_view name) { return name == "pick" ? "choose" : std::string(name); };
  sample::merger renamed(options);
  must(renamed.add(expected));
  CHECK(must(renamed.finish()).sources.at(1) == sample::function_source{"/b.c;choose", "/b.c", 50});
}

TEST_CASE("version 3 of GCC's format says where GCC could not tell functions apart") {
  warning_log log;
  const profile twins = parsed("/x/u.c;f:1:0\n 1: 1\n/y/u.c;f:2:0\n 1: 2\n");
  CHECK(parsed(gcov_of(twins, log.handler())).functions == twins.functions);
  CHECK(log.has(errc::assumption));
  memory_sink out;
  const profile unclear = parsed("a.c;f:1:0\n 1: 1\nb.c;f:2:0\n 1: 2\nf:3:0\n 1: 3\n");
  CHECK(must_fail(sample::write(unclear, out, {.format = file_format::sample_gcov})).code() == errc::incompatible);

  std::string damaged = gcov_of(parsed("a.c;only:1:0\n 1: 1\n"));
  damaged[damaged.find("only") + 5] = 7;
  check_mentions(must_fail(sample::read(memory_stream(damaged))), "index 7 is beyond the file table");
}

}  // namespace
}  // namespace sample_test
