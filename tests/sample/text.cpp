#include "helpers.hpp"

namespace sample_test {
namespace {

/// Lines after the one under test, so that the fast path has the room to look at it first.
const std::string padding = "# " + std::string(100, '-') + "\n";

TEST_CASE("text reads as LLVM prints it, from any stream and however it was saved") {
  for (const std::string name : {"plain", "other", "cs", "cs-probe", "probe", "preinlined", "vtable"}) {
    INFO(name);
    const std::string text = fixture_text("text/" + name + ".proftext");
    const profile samples = parsed(text);
    CHECK(text_of(samples) == fixture_text("expected/" + name + ".proftext"));
    CHECK(must(sample::read(chopped_stream(text))) == samples);
    for (const std::string& saved : saved_variants(text)) CHECK(parsed(saved) == samples);
  }
}

TEST_CASE("each kind of line has its own error, with LLVM's wording first") {
  constexpr const char* header = "Expected 'mangled_name:NUM:NUM', found ";
  constexpr const char* body = "Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*', found ";
  constexpr const char* vtables = "Expected 'vtables [mangled_vtable:NUM]+', found ";
  constexpr const char* metadata = "Cannot parse metadata: ";
  const struct {
    std::string line;
    errc code;
    const char* opening;
    std::uint64_t column;
    const char* cause;
  } cases[] = {
      {"g:10", errc::bad_function_header, header, 5, "two counts"},
      {"g:x:1", errc::bad_function_header, header, 3, "the total"},
      {"g:1:-1", errc::bad_function_header, header, 5, "negative"},
      {"g:18446744073709551616:1", errc::bad_function_header, header, 3, "64 bits"},
      {"4: 5", errc::bad_function_header, header, 5, "is indented"},
      {"\t1: 5", errc::bad_function_header, header, 1, "tab"},
      {"[main:x @ f]:1:1", errc::bad_context_header, header, 7, "line offset"},
      {"[main @ f]:1:1", errc::bad_context_header, header, 6, "place of the call"},
      {"[main:3 @ foo:10:1", errc::bad_context_header, header, 14, "']'"},
      {"[main:3 @ foo]:10", errc::bad_context_header, header, 18, "two counts"},
      {"[main:3 @ foo:2]:1:1", errc::bad_context_header, header, 14, "last frame"},
      {"[]:1:1", errc::bad_context_header, header, 2, "name"},
      {" 1:34", errc::bad_body_line, body, 4, "one space"},
      {" 1:  34", errc::bad_body_line, body, 5, "one space"},
      {" 1:", errc::bad_body_line, body, 4, "one space"},
      {" 1 34", errc::bad_body_line, body, 3, "':'"},
      {" 65536: 3", errc::bad_body_line, body, 2, "65535"},
      {" 65536.1: 3", errc::bad_body_line, body, 2, "65535"},
      {" 1.: 3", errc::bad_body_line, body, 4, "discriminator"},
      {" 1.4294967296: 3", errc::bad_body_line, body, 4, "discriminator"},
      {" 1: 3x", errc::bad_body_line, body, 6, "unexpected 'x'"},
      {" 1: -3", errc::bad_body_line, body, 5, "negative"},
      {" 1: 3 f:1 g", errc::bad_body_line, body, 11, "a count after 'g'"},
      {" 1: 3 f:18446744073709551616", errc::bad_body_line, body, 9, "64 bits"},
      {" \t1: 3", errc::bad_body_line, body, 2, "tab"},
      {" 1: callee", errc::bad_call_site, body, 11, "bad call site"},
      {" 7: known:x", errc::bad_call_site, body, 11, "inlinee's total"},
      {" 7: known:", errc::bad_call_site, body, 11, "inlinee's total"},
      {" 1: 3d:5", errc::bad_call_site, body, 5, "digit"},
      {" 65536: callee:5", errc::bad_call_site, body, 2, "65535"},
      {" 1: vtables", errc::bad_vtable_line, vtables, 12, "NAME:COUNT"},
      {" 1: vtables A", errc::bad_vtable_line, vtables, 13, "a count after 'A'"},
      {" 1: vtables A:1 A:2", errc::bad_vtable_line, vtables, 17, "twice"},
      {" !Attribute: 1", errc::bad_metadata, metadata, 2,
       "'!Attribute'; the keys are !CFGChecksum, !Attributes and !Flat"},
      {" !Attributes: 4294967296", errc::bad_metadata, metadata, 15, "up to 4294967295"},
      {" !CFGChecksum: x", errc::bad_metadata, metadata, 16, "'!CFGChecksum'"},
      {" !CFGChecksum 1", errc::bad_metadata, metadata, 14, "':'"},
      {"  !Flat", errc::bad_metadata, metadata, 3, "inlinees"},
      {"\t!Flat", errc::bad_metadata, metadata, 1, "tab"},
      {"!Attributes: 1", errc::bad_metadata, metadata, 1, "indented"},
  };
  for (const auto& each : cases) {
    INFO(each.line);
    const std::string text = "f:1:1\n 7: known:1\n" + each.line + "\n" + padding;
    const diagnostic error = must_fail(sample::read(memory_stream(text, "in.prof")));
    CHECK(error.code() == each.code);
    CHECK(error.where().column == each.column);
    CHECK(error.text().starts_with("in.prof:3: " + (each.opening + each.line) + "\n"));
    check_mentions(error, each.cause);
  }
  check_mentions(must_fail(sample::read(memory_stream("f:1:1\n !Attributes: 1\n 1: 1\n" + padding))),
                 "line 3: Found non-metadata after metadata:  1: 1");
}

TEST_CASE("a bad first line is diagnosed like any other") {
  for (const char* text : {"main:10\n", "main:x:1\n 1: 1\n", " 1: 1\n", "  main:1:1\n 1: 1\n"}) {
    const diagnostic error = must_fail(sample::read(memory_stream(text)));
    CHECK(error.code() == errc::bad_function_header);
    CHECK(error.where().line == 1);
  }
  CHECK(must_fail(sample::read(memory_stream("[a:1 @ b]\n"))).code() == errc::bad_context_header);
  CHECK(must_fail(sample::read(memory_stream("Note: these are profiles.\n"))).code() == errc::not_a_profile);
}

TEST_CASE("lone carriage returns are named as the cause") {
  for (const char* text : {"# note\rf:1:1\r 1: 1\r", "f:1:1\r 1: 1\r"})
    check_mentions(must_fail(sample::read(memory_stream(text))), "carriage return");
}

TEST_CASE("all the errors of a file can be had, one for each bad line") {
  const std::string text = "f:1\n 1: 1\n 2: g\n  1: 1\n  !Attributes: 1\n 3: x y\n !Nope\nh:1:1\n 1: 2 t\n";
  std::vector<std::uint64_t> lines;
  for (const diagnostic& error : sample::find_errors(chopped_stream(text))) lines.push_back(error.where().line);
  CHECK(lines == std::vector<std::uint64_t>{1, 3, 6, 7, 9});
  CHECK(sample::find_errors(memory_stream(text), {}, 2).size() == 2);
  CHECK(sample::find_errors(memory_stream("f:1:1\n")).empty());
}

TEST_CASE("odd but valid text") {
  const auto reads_as = [](const std::string& text, std::string_view expected) {
    CHECK(text_of(parsed(text + padding)) == expected);
  };
  reads_as("[a::b:3 @ c::d]:1:1\ng:0:0\n", "[a::b:3 @ c::d]:1:1\n[g]:0:0\n");
  reads_as("f:1:1\n 1: 2 a:1  a:5\n 1: 3 a:1\n  # note\n\nf:2:2\n     2: 1\n", "f:3:3\n 1: 5 a:6\n 2: 1\n");
  reads_as("f:1:1\n 00000001.00000002: 12345678\n 65535.9999999: 9999999\n",
           "f:1:1\n 1.2: 12345678\n 65535.9999999: 9999999\n");
  reads_as("f:1:1\n 1: g:1\n 1: g:2:3\n 1: h:4\n 1: g:5\n", "f:1:1\n 1: g:6\n 1: g:2:3\n 1: h:4\n");
  const std::string long_name(70000, 'n');
  reads_as(long_name + ":1:1\n", long_name + ":1:1\n");
  // LLVM writes these vtables twice, and would read them back doubled.
  const std::string promoted = "f:9:1\n 1: 5 a:3\n 1: vtables A:3 \n 1: a:4\n 1: vtables A:3 \n";
  reads_as(promoted, promoted);
  // It cannot read these hashes back at all.
  const std::string hashed = fixture_text("expected/plain.md5.proftext");
  CHECK(parsed(hashed) == parsed(fixture_text("binary/plain.ext-md5.prof")));
}

TEST_CASE("a call site that is indented too far is warned of") {
  warning_log log;
  must(sample::read(memory_stream("f:1:1\n  1: g:1\n    1: 1\n  2: 1\n"), {.on_warning = log.handler()}));
  CHECK(log.has(errc::assumption));
}

TEST_CASE("nesting and line length are limited") {
  std::string nested = "f:1:1\n", context = "[";
  for (std::size_t depth = 1; depth <= 1000; ++depth) {
    nested += std::string(depth, ' ') + "1: f:1\n";
    context += "f:1 @ ";
  }
  CHECK(text_of(parsed(written(parsed(nested)))) == nested);
  const diagnostic error =
      must_fail(sample::read(memory_stream(nested + std::string(1001, ' ') + "1: f:1\n" + padding)));
  CHECK(error.code() == errc::limit_exceeded);
  CHECK(error.where().line == 1002);
  const read_options shallow{.limits = {.max_nesting = 999}};
  for (const std::string& bytes :
       {context + "f]:1:1\n", written(parsed(context + "f]:1:1\n")), written(parsed(nested))})
    CHECK(must_fail(sample::read(memory_stream(bytes), shallow)).code() == errc::limit_exceeded);
  CHECK(must_fail(
            sample::read(memory_stream("f:1:1\n 10000: 1234567\n" + padding), {.limits = {.max_line_bytes = 9}}))
            .where()
            .line == 2);
}

TEST_CASE("scan hands over each function before it reads on") {
  std::string text;
  for (int i = 0; i < 9000; ++i) text += "f:1:1\n 2: 1\n 1: 1\n";
  std::size_t seen = 0;
  const auto count = [&](const function& each) { seen += each.body.at(0).at.offset; };
  check_mentions(must_fail(sample::scan(failing_stream{text}, count)), "the disk is on fire");
  CHECK(seen == 8999);
  const auto refuse = [](const function&) -> result<void> { return diagnostic(errc::io, "enough"); };
  check_mentions(must_fail(sample::scan(memory_stream(text), refuse)), "enough");

  for (const char* name : {"text/cs-probe.proftext", "binary/cs-probe.ext.prof"}) {
    profile collected{{.context_sensitive = true, .probe_based = true}};
    const std::string bytes = fixture_text(name);
    const input_info info = must(
        sample::scan(chopped_stream(bytes), [&](const function& each) { collected.functions.push_back(each); }));
    CHECK(info.records == 3);
    CHECK(info.kind == "context-sensitive, probe-based");
    CHECK(text_of(collected) == fixture_text("expected/cs-probe.proftext"));
  }
}

}  // namespace
}  // namespace sample_test
