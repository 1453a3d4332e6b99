#include <cmath>

#include "profcore/common.hpp"
#include "support/test.hpp"

namespace text_test {
using namespace profcore;
using namespace support;
using namespace std::string_view_literals;

TEST_CASE("UTF-16 and byte-order marks become plain UTF-8") {
  const auto expected = "a\xc3\xa9\xf0\x9f\x98\x80"sv;
  CHECK(must(read_text(chopped_stream("\xff\xfe\x61\0\xe9\0\x3d\xd8\x00\xde"sv, 3))) == expected);
  CHECK(must(read_text(memory_stream("\xfe\xff\0\x61\0\xe9\xd8\x3d\xde\x00"sv))) == expected);
  CHECK(must(read_text(memory_stream("a\0b\0"sv))) == "ab");
  CHECK(must(read_text(chopped_stream("\xef\xbb\xbfplain", 1))) == "plain");
  check_mentions(must_fail(read_text(memory_stream("\xff\xfe\x3d\xd8"sv))), "UTF-16");
}

TEST_CASE("formats are detected by content") {
  const auto format_of = [](std::string_view head) { return must(detect_format(as_bytes(head))); };
  CHECK(format_of("") == file_format::empty);
  CHECK(format_of("# comment\n\n") == file_format::empty);
  CHECK(format_of("# Notes\n\nSome words: 1, 2.\nMore.\n") == file_format::unknown);
  CHECK(format_of("file.c:12:34\n# Func Hash:\n0x10\n1\n1\n") == file_format::instr_text);
  CHECK(format_of("on_PERF_RECORD_MMAP\n# Func Hash:\n1\n1\n5\n") == file_format::instr_text);
  CHECK(format_of("f\n10\n1\n5\nsrc/a/0x1.c:g\n11\n1\n5\n") == file_format::instr_text);
  CHECK(format_of("main:10:1\n 1: 10\n") == file_format::sample_text);
  CHECK(format_of("1 main 0 1 f 0 0 7\n") == file_format::bolt_fdata);
  CHECK(format_of("---\nheader:\n  profile-version: 1\n") == file_format::bolt_yaml);
  CHECK(format_of(" 4005dc 0x4005c8/0x4005dc/P/-/-/0\n") == file_format::perf_script);
  CHECK(format_of(read_file(fixture("compress/dynamic.gz"))) == file_format::instr_text);
  CHECK(format_of(read_file(fixture("instr/cases/clang22-big-endian-32.profraw"))) == file_format::instr_raw);
  CHECK(format_of(read_file(fixture("instr/cases/clang22-fe.profdata"))) == file_format::instr_indexed);
}

TEST_CASE("any text stays text in JSON") {
  json_writer json;
  json.begin_object().field("k\"", "\\\n\0\xc3\xa9\xc3 \xed\xa0\x80"sv).key("list").begin_array();
  json.value(-1).value(true).value(0.25).value(std::nan("")).begin_array().end_array().end_array().end_object();
  CHECK(json.text() ==
        "{\n  \"k\\\"\": \"\\\\\\u000a\\u0000\xc3\xa9\\udcc3 \\udced\\udca0\\udc80\",\n"
        "  \"list\": [\n    -1,\n    true,\n    0.25,\n    null,\n    []\n  ]\n}\n");
}

TEST_CASE("compact JSON has its commas, and LLVM's escapes") {
  detail::byte_buffer out;
  detail::compact_json json = detail::compact_json::in_page(out);
  json.begin_object().key("a").begin_array({1, 20}).value(false).splice("").splice("3,4").null().end_array();
  json.break_line().escaped_key("\"").value("</\t\x01\x7f\xc3\xa9\xc3").end_object();
  CHECK(out.text() == "{\"a\":[1,20,false,3,4,null],\n\"\\\"\":\"\\u003c/\\t\\u0001\x7f\xc3\xa9\xef\xbf\xbd\"}");
}

TEST_CASE("printable text holds nothing that a terminal obeys") {
  CHECK(printable("a\x1b[2J\n\r\0\x7f\tb"sv) == "a\\x1b[2J\\x0a\\x0d\\x00\\x7f\tb");
  CHECK(printable("\xc2\x9b \x9b \xff \xe2\x82") == "\\xc2\\x9b \\x9b \\xff \\xe2\\x82");
  CHECK(printable("\xc2\xa0\xc3\xa9\xf0\x9f\x98\x80") == "\xc2\xa0\xc3\xa9\xf0\x9f\x98\x80");
}

TEST_CASE("each format has its own name, and a row whatever its place in the enumeration") {
  for (const detail::format_row& row : detail::format_table) {
    CHECK(&detail::row_of(row.format) == &row);
    CHECK(std::count_if(std::begin(detail::format_table), std::end(detail::format_table),
                        [&](const detail::format_row& other) { return other.name == row.name; }) == 1);
    CHECK(static_cast<std::size_t>(row.format) < std::size(detail::format_table));
  }
}

TEST_CASE("lists, weights and remapping files are read by the library") {
  const scratch_directory scratch;
  write_file(scratch / "a,b", "main:1:1\n 1: 1\n");
  write_file(scratch / "list", "# runs\r\n3," + (scratch / "a,b") + "\r\n\r\n absent \r\n");
  std::vector<merge_input> inputs = must(read_input_list(scratch / "list"));
  REQUIRE(inputs.size() == 2);
  CHECK((inputs[0].path == scratch / "a,b" && inputs[0].weight == 3 && inputs[1].path == "absent"));
  CHECK(choose_family(inputs).family == profile_family::sample);
  CHECK(expand_input(scratch.path(), 2).size() == 2);
  write_file(scratch / "list", "a\n0,b\n");
  check_mentions(must_fail(read_input_list(scratch / "list")), "list:2: input weight must be");

  write_file(scratch / "names", "# renames\n old\t new \n");
  const renamer rename = must(read_remapping(scratch / "names"));
  CHECK((rename("old") == "new" && rename("other") == "other"));
  write_file(scratch / "names", "a b\none two three\n");
  check_mentions(must_fail(read_remapping(scratch / "names")), "names:2: unexpected line");
}

}  // namespace text_test
