#include "bolt/support.hpp"

namespace bolt_test {
namespace {

TEST_CASE("fdata records keep their kinds, names and counts, and memory records are written last") {
  const bolt::profile read =
      must(parse("4 f 2 3 [unknown] ff 9\n1 a\\ b\\\\ 1F 2 f/1 00 3 40\n1 a\\ b\\\\ 1f 2 f/1 0 1 2\n"));
  REQUIRE(read.records.size() == 2);
  CHECK(read.symbols[read.records[0].from.symbol] == "a b\\");
  CHECK(read.records[0].to.kind == bolt::site_kind::local_symbol);
  CHECK(read.records[1].type == bolt::record_type::memory);
  CHECK(text_of(read) == "1 a\\ b\\\\ 1f 2 f/1 0 4 42\n4 f 2 3 [unknown] ff 9\n");
}

TEST_CASE("the two fdata headers are read in either order, and written in llvm-bolt's") {
  const std::string wanted = "no_lbr cycles\nboltedcollection\n1 f 0 7\n";
  CHECK(text_of(must(parse(wanted))) == wanted);
  CHECK(text_of(must(parse("boltedcollection\nno_lbr cycles\n1 f 0 7\n"))) == wanted);
}

TEST_CASE("a cut or malformed fdata record is an error with its line") {
  const std::string good = "1 f 0 1 g 0 0 1\n";
  check_refused(good + "1 f 4 1 g 0 0", errc::truncated, 2, "expected a count");
  check_refused(good + "1 f 4 1 g 0 0\n", errc::truncated, 2, "expected a count");
  check_refused(good + "1 f\n" + good, errc::truncated, 2, "a name and an offset");
  check_refused(good + "1 f 4z 1 g 0 0 1\n", errc::malformed, 2, "hexadecimal offset");
  check_refused(good + "1 f 4 1 g 0 0 -1\n", errc::malformed, 2, "'-1'");
  check_refused(good + "1 f 4 1 g 0 0 18446744073709551616\n", errc::malformed, 2, "below 2^64");
  check_refused(good + "7 f 4 1 g 0 0 1\n", errc::malformed, 2, "a kind from 0 to 2");
  check_refused(good + "1 f 0 1 g 0 0 1 1\n", errc::malformed, 2, "the end of the line");
  check_refused(good + "no_lbr\n", errc::malformed, 2, "before the first record");
}

TEST_CASE("fdata reads the same as editors save it, and a missing final newline is named") {
  const std::string text = fixture_text("small/branches.fdata");
  const bolt::profile wanted = must(parse(text));
  for (const std::string& variant : support::saved_variants(text)) {
    support::warning_log warnings;
    CHECK(must(parse(variant, {.on_warning = warnings.handler()})) == wanted);
    CHECK(warnings.has(errc::truncated) == (variant == text.substr(0, text.size() - 1)));
  }
}

TEST_CASE("any name without a line break survives fdata, and others are refused") {
  bolt::profile made = must(parse("1 f 0 1 f 4 0 1\n"));
  for (const char* name : {" ", "\\", "a\\ b", "#x", "tab\t", "\xff\xfe", "1 f 0"}) {
    made.symbols[0] = name;
    CHECK(must(parse(text_of(made))) == made);
  }
  made.symbols[0] = "two\nlines";
  CHECK(must_fail(bolt::write(made, profcore::memory_sink())).code() == errc::invalid_argument);
}

TEST_CASE("both readers honour the line limit, and pass on a stream's or a sink's error") {
  for (const char* name : {"machine-old.fdata", "machine-old.yaml"}) {
    const std::string text = fixture_text(name);
    CHECK(must_fail(parse(text, {.limits = {.max_line_bytes = 45}})).code() == errc::limit_exceeded);
    support::check_mentions(must_fail(bolt::read(support::failing_stream{text})), "on fire");
    support::check_mentions(must_fail(bolt::write(must(parse(text)), support::bounded_sink{10})), "full");
  }
}

TEST_CASE("scan hands over named records, and stops at the sink's error") {
  const std::string text = fixture_text("small/branches.fdata");
  std::vector<std::string> names;
  const auto info = must(bolt::scan(support::chopped_stream(text),
                                    [&](const bolt::record_view& each) { names.emplace_back(each.from.symbol); }));
  CHECK(info.records == 6);
  CHECK(info.kind == "branches, bolted");
  CHECK(names.at(3) == "operator new\\");
  const auto refuse = [](const auto&) -> profcore::result<void> {
    return profcore::diagnostic(errc::io, "enough");
  };
  support::check_mentions(must_fail(bolt::scan(profcore::memory_stream(text), refuse)), "enough");
  const std::string yaml = fixture_text("machine-old.yaml");
  support::check_mentions(must_fail(bolt::scan(profcore::memory_stream(yaml), refuse)), "enough");
}

}  // namespace
}  // namespace bolt_test
