#include "helpers.hpp"

namespace sample_test {
namespace {

TEST_CASE("LLVM's binary files read as their text") {
  for (const std::string& path : files_under(fixture("sample/binary"), ".prof")) {
    INFO(path);
    const std::string file = path.substr(path.find_last_of("/\\") + 1);
    const bool is_hashed = file.find("md5") != std::string::npos || file.find("compact") != std::string::npos;
    const profile samples = must(sample::load(path));
    CHECK(text_of(samples) ==
          fixture_text("expected/" + file.substr(0, file.find('.')) + (is_hashed ? ".md5" : "") + ".proftext"));
    CHECK(must(sample::read(chopped_stream(read_file(path)))) == samples);
    CHECK(samples.kind.partial == file.ends_with("partial.prof"));
    CHECK(samples.symbols.size() == (file.find("symlist") != std::string::npos ? 4 : 0));
  }
}

TEST_CASE("the bytes written are LLVM's") {
  profile plain = parsed(fixture_text("text/plain.proftext"));
  CHECK(written(plain) == fixture_text("binary/plain.ext.prof"));
  CHECK(written(plain, {.format = file_format::sample_binary}) == fixture_text("binary/plain.raw.prof"));
  CHECK(written(plain, {.use_md5 = true}) == fixture_text("binary/plain.ext-md5.prof"));
  CHECK(written(plain, {.split_layout = true}) == fixture_text("binary/plain.ext-split.prof"));
  CHECK(written(parsed(fixture_text("text/other.proftext"))) == fixture_text("binary/other.ext.prof"));
  CHECK(written(parsed(fixture_text("text/vtable.proftext")), {.vtables = true}) ==
        fixture_text("binary/vtable.ext.prof"));
  plain.kind.partial = true;
  CHECK(written(plain) == fixture_text("binary/plain.ext-partial.prof"));
}

TEST_CASE("any profile survives each encoding that can hold it") {
  for (std::uint32_t seed = 0; seed < 64; ++seed) {
    INFO(seed);
    profile samples = profile_maker(seed, kind_for(seed)).next();
    CHECK(parsed(text_of(samples)) == samples);
    samples.symbols = {"a", "b"};
    samples.kind.flow_sensitive = seed % 3 == 0;
    const bool split = seed % 5 == 0 && !samples.kind.context_sensitive;
    CHECK(parsed(written(samples, {.compress = (seed & 8) != 0, .vtables = true, .split_layout = split})) ==
          samples);
    const std::string hashed = written(samples, {.use_md5 = true, .vtables = true});
    CHECK(summarize(parsed(hashed)) == summarize(samples));
    CHECK(parsed(text_of(parsed(hashed))).functions == parsed(hashed).functions);
  }
}

TEST_CASE("a cut binary file is an error with its offset") {
  for (const char* name : {"binary/plain.raw.prof", "binary/cs-probe.ext-zlib.prof"}) {
    const std::string bytes = fixture_text(name);
    for (std::size_t size = 2; size < bytes.size(); ++size) {
      const diagnostic error = must_fail(sample::read(memory_stream(bytes.substr(0, size))));
      CHECK(error.code() == errc::truncated);
      CHECK(error.where().offset <= size);
    }
  }
}

TEST_CASE("a damaged table of sections is named") {
  const auto altered = [](std::size_t entry, std::size_t field, std::uint64_t value) {
    std::string bytes = fixture_text("binary/plain.ext-symlist-zlib.prof");
    detail::store(&bytes[18 + 32 * entry + 8 * field], value);
    return bytes;
  };
  check_mentions(must_fail(sample::read(memory_stream(altered(1, 1, 1ULL << 40)))),
                 "offset 0x32: the section of type 2 has unknown flags");
  check_mentions(must_fail(sample::read(memory_stream(altered(2, 0, 2)))), "a second section of type 2");
  check_mentions(must_fail(sample::read(memory_stream(altered(1, 3, 0)))),
                 "beyond the name table, which holds 0 (at 0x");
  warning_log log;
  CHECK(must(sample::read(memory_stream(altered(5, 0, 99)), {.on_warning = log.handler()})).symbols.empty());
  CHECK(log.has(errc::data_loss));
  const std::string packed = fixture_text("binary/plain.ext-symlist-zlib.prof");
  CHECK(must_fail(sample::read(memory_stream(packed), {.limits = {.max_inflated_bytes = 200}})).code() ==
        errc::limit_exceeded);
}

TEST_CASE("sections that pass the limit only together are refused before any is inflated") {
  profile samples = parsed("f:1:1\n");
  samples.functions[0].name = samples.symbols.emplace_back(600, 'x');
  const std::string bytes = written(samples, {.compress = true});
  check_mentions(
      must_fail(sample::extensible_reader::open(as_bytes(bytes), "big", {.limits = {.max_inflated_bytes = 1000}})),
      "limit of 1000 bytes (max_inflated_bytes)");
}

TEST_CASE("one function is loaded through the offset table") {
  for (const char* name :
       {"plain.ext", "plain.ext-split", "plain.ext-symlist-zlib", "plain.ext-md5", "probe.ext", "cs.ext"}) {
    INFO(name);
    const std::string bytes = fixture_text("binary/" + std::string(name) + ".prof");
    const profile whole = parsed(bytes);
    sample::extensible_reader reader = must(sample::extensible_reader::open(as_bytes(bytes)));
    for (const function& each : whole.functions) {
      std::vector<function> expected = whole.functions;
      std::erase_if(expected, [&](const function& other) { return other.name != each.name; });
      CHECK(must(reader.find(each.name)) == expected);
    }
    CHECK(must(reader.find("main")).at(0) == *whole.find("main"));
    CHECK(must_fail(reader.find("absent")).code() == errc::not_found);
  }
  // Damage to another function goes unseen, since that is never read.
  std::string bytes = written(parsed("hot:9:1\n 1: 9\ncold:1:1\n 1: 1\n"));
  const std::uint64_t start = must(sample::extensible_reader::open(as_bytes(bytes))).sections()[4].offset;
  bytes[detail::to_size(start) + 1] = 0x7f;
  sample::extensible_reader reader = must(sample::extensible_reader::open(as_bytes(bytes)));
  CHECK(must(reader.find("cold")).at(0).total == 1);
  CHECK(must_fail(reader.find("hot")).code() == errc::malformed);
  CHECK(must_fail(sample::extensible_reader::open(as_bytes("f:1:1\n"))).code() == errc::unsupported);
}

/// A gcov file of the later releases of create_gcov, whose strings are counted in bytes. `main` is listed twice.
std::string recent_gcov(std::uint32_t version, bool timestamps) {
  detail::byte_buffer out;
  const auto words = [&](std::initializer_list<std::uint32_t> all) {
    for (const std::uint32_t word : all) out.put_u32(word);
  };
  const auto string = [&](const std::string& text) {
    words({static_cast<std::uint32_t>(text.size() + 1)});
    out.put(text + '\0');
  };
  words({0x67636461, version, 0});
  if (version == 3) words({0xa8000000, 7, 0, 7, 0, 1, 0, 1, 0, 1, 0, 1, 0, 10000, 7, 0, 1, 0});
  words({0xaa000000, 0});
  if (version == 3) words({1}), string("main.c");
  words({2});
  for (const char* name : {"main", "callee"}) {
    string(name);
    if (version == 3) words({0});
  }
  words({0xac000000, 0, 2});
  for (int alias = 0; alias < 2; ++alias) {
    words({1, 0});
    if (timestamps) words({1234, 0});
    words({0, 1, 1, 3 << 16 | 2, 1, 7, 0, 7, 1, 0, 6, 0, 4 << 16, 1, 1, 0, 0, 0, 5, 0});
  }
  words({0xae000000, 0, 0});
  return std::string(out.text());
}

TEST_CASE("gcov files of every version") {
  for (const std::uint32_t version : {1U, 2U, 407U}) {
    const std::string bytes = fixture_text("gcov/v" + std::to_string(version) + ".gcov");
    CHECK(text_of(parsed(bytes)) == fixture_text("expected/gcov.proftext"));
    CHECK(must(sample::scan(memory_stream(bytes), [](const function&) {})).version == version);
  }
  for (const std::string& bytes :
       {recent_gcov(2, false), recent_gcov(0x3430372a, false), recent_gcov(3, false), recent_gcov(3, true)})
    CHECK(text_of(parsed(bytes)) == "main:12:2\n 3.2: 7 callee:6\n 4: callee:5\n  0: 5\n");
  CHECK(must_fail(sample::read(memory_stream(recent_gcov(9, false)))).code() == errc::unsupported);
}

TEST_CASE("an encoding says what it cannot hold") {
  const auto losses = [](const char* text, file_format format) {
    warning_log log;
    written(parsed(text), {.format = format, .on_warning = log.handler()});
    return log.all.size() == 1 && log.has(errc::data_loss) ? log.all[0].message() : std::to_string(log.all.size());
  };
  using enum file_format;
  const profile with_vtable = parsed("f:1:1\n 1: vtables A:1\n");
  CHECK(parsed(written(with_vtable)) == with_vtable);
  CHECK(parsed(written(with_vtable, {.drop_vtables = true})).functions.at(0).vtables.empty());
  CHECK(losses("f:1:1\n 1: vtables A:1\n", sample_text) == "0");
  CHECK(losses("f:1:1\n !Attributes: 1\n", sample_extensible).starts_with("the output drops the attributes"));
  CHECK(losses("f:1:1\n !Attributes: 2\n", sample_extensible) == "0");
  CHECK(losses("f:1:1\n !Attributes: 2\n", sample_binary).starts_with("the output drops the attributes"));
  CHECK(losses("f:1:1\n 1: 1 12345678901234:1\n", sample_extensible).starts_with("the output drops the spelling"));

  const auto refusal = [](const profile& samples, file_format format) {
    bounded_sink out;
    const diagnostic error = must_fail(sample::write(samples, out, {.format = format}));
    CHECK(out.text.empty());
    return error;
  };
  CHECK(refusal(parsed("12345678901234:1:1\n 1: 1\n"), sample_binary).code() == errc::data_loss);
  CHECK(refusal(parsed("[a:1 @ f]:1:1\n 1: g:1\n  1: 1\n  !CFGChecksum: 5\n"), sample_extensible).code() ==
        errc::data_loss);
  check_mentions(refusal(parsed("[f]:1:1\n"), sample_binary), "would drop the contexts");
  check_mentions(refusal(parsed("f:1:1\n !CFGChecksum: 1\n"), sample_binary), "would drop the probe checksums");
  check_mentions(refusal({}, sample_compact), "unsupported for writing");
  check_mentions(refusal({.functions = {{.name = "f", .body = {{.at = {65536}}}}}}, sample_extensible), "65535");
  for (const char* name : {"a\nb", "#f", "[f", " f"})
    check_mentions(refusal({.functions = {{.name = name}}}, sample_text), "read back");
  for (const char* name : {"PERFILE2", "\xff\xfein", "\xef\xbb\xbfmain", "\x1f\x8b"})
    check_mentions(refusal({.functions = {{.name = name}}}, sample_text), "another format");
  check_mentions(refusal({.functions = {{.name = std::string(1, '\0')}}}, sample_binary), "NUL");
}

TEST_CASE("a sink's error reaches the caller") {
  for (const file_format format : {file_format::sample_text, file_format::sample_extensible})
    check_mentions(must_fail(sample::write(parsed("f:1:1\n"), bounded_sink{3}, {.format = format})),
                   "the sink is full");
}

}  // namespace
}  // namespace sample_test
