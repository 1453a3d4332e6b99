#include "helpers.hpp"

namespace sample_test {
namespace {

TEST_CASE("the readers and writers of one format agree with those of all") {
  const auto check = [](const std::string& bytes, file_format format, auto read, auto scan, auto write) {
    const profile expected = parsed(bytes);
    CHECK(must(read(chopped_stream(bytes))) == expected);
    profile collected{expected.kind};
    must(scan(memory_stream(bytes), [&](const function& each) { collected.functions.push_back(each); }));
    sample::normalize(collected);
    CHECK(collected.functions == expected.functions);
    memory_sink out;
    must(write(expected, out));
    CHECK(out.text() == written(expected, {.format = format}));
  };
#define JOBS(format)                                                         \
  [](auto in) { return sample::read_as_##format(in); },                      \
      [](auto in, auto take) { return sample::scan_as_##format(in, take); }, \
      [](const profile& all, memory_sink& out) { return sample::write_as_##format(all, out); }
  std::string many;  // More than are assembled at once.
  for (int i = 0; i < 1500; ++i) many += "f" + std::to_string(i % 1400) + ":9:1\n 2: 5 g:2 h:3\n 1: g:4\n  1: 4\n";
  for (const std::string& text : {many, fixture_text("text/cs-probe.proftext")})
    check(text, file_format::sample_text, JOBS(text));
  for (const std::string name : {"plain.raw", "plain.compact", "cs-probe.ext-zlib"})
    check(fixture_text("binary/" + name + ".prof"), file_format::sample_extensible, JOBS(binary));
  check(fixture_text("gcov/v2.gcov"), file_format::sample_gcov, JOBS(gcov));
#undef JOBS
}

TEST_CASE("the reader of one format names what it can't take") {
  const std::string text = "f:1:1\n 1: 1\n", marked = "\xef\xbb\xbf" + text;
  check_mentions(must_fail(sample::read_as_gcov(memory_stream(text, "in"))),
                 "in: offset 0x0: format: expected sample-gcov, found sample-text");
  for (const std::string& bytes : {marked, to_utf16(text), std::string("\x1f\x8b")})
    check_mentions(must_fail(sample::read_as_text(memory_stream(bytes))), "decompressed_stream");
  memory_stream in(marked);
  CHECK(must(sample::read_as_text(decompressed_stream(in))) == parsed(text));
}

TEST_CASE("a scan of one format hands over all before a fault, and stops at the sink's error") {
  std::string text;
  for (int i = 0; i < 300; ++i) text += "f:1:1\n 1: 1\n";
  text += "g:1:1\n bad\n";
  std::size_t seen = 0;
  CHECK(must_fail(sample::scan_as_text(memory_stream(text), [&](const function&) { ++seen; })).where().line == 602);
  CHECK(seen == 300);
  const auto refuse = [&](const function&) -> result<void> { return ++seen, diagnostic(errc::io, "enough"); };
  check_mentions(must_fail(sample::scan_as_text(memory_stream(text), refuse)), "enough");
  CHECK(seen == 301);
}

}  // namespace
}  // namespace sample_test
