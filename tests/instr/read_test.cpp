#include "instr/helpers.hpp"

namespace instr_test {

TEST_CASE("every fixture reads as the text that its own release of LLVM gave") {
  std::size_t compared = 0;
  for (const std::string& path : files_under(fixture("instr/cases"), ".proftext")) {
    INFO(path);
    const std::string expected = read_file(path), stem = path.substr(0, path.size() - 4);
    for (const std::string& input : files_under(fixture("instr/cases"))) {
      // LLVM cannot name the targets of calls between a program and its library.
      if (!input.starts_with(stem) || input.ends_with("shared-lib.profraw")) continue;
      CHECK(text_of(must(instr::load(input))) == expected);
      ++compared;
    }
  }
  CHECK(compared > 60);
}

TEST_CASE("the kind is the same from all three readers") {
  const std::pair<std::string, profile_kind> cases[] = {{"fe", {.front_end = true}},
                                                        {"ir", {.ir = true}},
                                                        {"csir", {.ir = true, .context_sensitive = true}},
                                                        {"entry-first", {.ir = true, .entry_first = true}},
                                                        {"loop-entries", {.ir = true, .loop_entries = true}},
                                                        {"byte-block", {.ir = true, .single_byte = true}},
                                                        {"temporal", {.ir = true, .temporal = true}}};
  for (const auto& [name, kind] : cases) {
    const instr::profile raw = parse(case_file("clang22-" + name + ".profraw"));
    CHECK(raw.kind() == kind);
    CHECK(parse(bytes_of(raw)).kind() == kind);
    CHECK(parse(text_of(raw)).kind() == kind);
  }
  CHECK(parse(case_file("clang22-byte-entry.profdata")).kind() ==
        profile_kind{.ir = true, .single_byte = true, .function_entry_only = true});
  CHECK(parse(":CSIR\n:Entry_First\n:NOT_entry_first\n:Single_Byte_Coverage\n").kind() ==
        profile_kind{.ir = true, .context_sensitive = true, .single_byte = true});
}

TEST_CASE("calls between a program and its library have their targets") {
  const std::string file = case_file("clang22-shared-lib.profraw");
  std::string expected = case_file("clang22-shared-lib.proftext");
  const std::string unknown = "** External Symbol **:20";
  for (const char* named : {"own:20", "lib_scale:20"})
    expected.replace(expected.find(unknown), unknown.size(), named);
  CHECK(text_of(parse(file)) == expected);
  instr::merger sum;
  must(sum.add(must(instr::read_as_stored(memory_stream(file)))));
  CHECK(text_of(must(sum.finish())) == expected);
}

TEST_CASE("text reads the same however it was saved") {
  for (const std::string name : {"clang22-ir", "clang22-mcdc", "clang22-temporal"}) {
    const std::string clean = case_file(name + ".proftext");
    for (const std::string& variant : saved_variants(clean))
      CHECK(text_of(must(instr::read(chopped_stream(variant, 50)))) == clean);
  }
}

TEST_CASE("text takes C's bases in a hash, and a number as a function's name") {
  const instr::profile data = parse("f\n010\n1\n010\n2\n# Func Hash:\n0x1\n1\n5\n");
  CHECK(only(data, "f").hash == 8);
  CHECK(counts_of(data, "f") == counts{10});
  CHECK(counts_of(parse(text_of(data)), "2") == counts{5});
}

TEST_CASE("a fault in text has its line, and what was expected and found") {
  CHECK(parse_error("f\n1\n2\n5\nx\n").text() == "in:5: expected a decimal count below 2^64 for 'f', found 'x'");
  check_mentions(parse_error("f\n1\n2\n5\n"),
                 "in:4: expected a decimal count below 2^64 for 'f', found the end of the file");
  check_mentions(parse_error("f\n1\n0\n"), "in:3: expected the number of counters");
  check_mentions(parse_error("f\n1\n1\n5\n77\ng\n1\n1\n1\n"),
                 "in:5: expected value data or the next function after the 1 counter");
  check_mentions(parse_error(":irr\n"), "in:1: expected one of the headers");
  check_mentions(parse_error("f\n1\n1\n5\n1\n1\n1\n1\n8\n"), "in:9: expected SIZE:COUNT");
  check_mentions(parse_error("f\n1\n1\n5\n$1\n256\n"), "in:6: expected a bitmap byte");
  CHECK(parse_error("Some words.\nMore words.\n").code() == errc::not_a_profile);
  CHECK(parse_error("main:1:1\n 1: 1\n").code() == errc::wrong_family);
}

TEST_CASE("a fault in a raw file has its offset and field") {
  using builder = raw_builder<>;
  const std::string good = builder{{{"main", 1, {7, 0, 3}}}}.build();
  const auto altered = [&](std::size_t at, char byte) {
    std::string file = good;
    file[at] = byte;
    return parse_error(file);
  };
  CHECK(parse_error(good.substr(0, builder::header_size + builder::record_size + 23)).text() ==
        "in: offset 0xc0: counter section is cut short: need 24 bytes, have 23");
  check_mentions(altered(8, 12), "offset 0x8: raw profile version: expected 4 to 11, found 12");
  check_mentions(altered(128, 1), "is not in the names section");
  check_mentions(altered(128 + 16, 8),
                 "offset 0x80: function record 0: counters of 'main': expected within a section of 24 bytes");
  check_mentions(altered(128 + 48, 0), "different compiler releases were mixed");
  check_mentions(parse_error(good + "garbage!"), "magic: expected the end of the file or a raw profile");
  CHECK(parse_error(case_file("clang22-correlate-binary.profraw")).code() == errc::needs_binary);
}

TEST_CASE("a cut binary profile is never taken for a whole one") {
  for (const std::string name :
       {"clang22-fe.profraw", "clang22-ir.profraw", "clang22-temporal.profraw", "clang22-ir.profdata"}) {
    const std::string file = case_file(name);
    std::size_t accepted = 0;
    for (std::size_t size = 2; size < file.size(); ++size) {
      warning_log warnings;
      const auto data = instr::read(memory_stream(file.substr(0, size)), {.on_warning = warnings.handler()});
      // A cut just before the value data leaves what continuous mode writes.
      accepted += data ? 1U : 0U;
      CHECK((data ? warnings.has(errc::assumption) : data.error().where().offset <= size));
    }
    CHECK(accepted <= 2);
  }
}

TEST_CASE("continuous mode's file without value data keeps its counters") {
  warning_log warnings;
  const instr::profile data = must(
      instr::read(memory_stream(case_file("clang22-continuous-ir.profraw")), {.on_warning = warnings.handler()}));
  CHECK(warnings.has(errc::assumption));
  CHECK(counts_of(data, "classify") == counts_of(parse(case_file("clang22-ir.profraw")), "classify"));
}

TEST_CASE("a GPU profile's uniform counters become bits, which merge by AND") {
  const auto with_uniform = [](const counts& uniform) {
    // Raw version 11: one record of 72 bytes, three counters, three uniform counters and the name "k".
    const counts words = {0xff6c70726f667281,
                          11,
                          0,
                          1,
                          0,
                          3,
                          0,
                          0,
                          0,
                          3,
                          0,
                          64,
                          3,
                          32,
                          0,
                          0,
                          0,
                          0,
                          2,
                          name_hash("k"),
                          5,
                          32,
                          64,
                          0,
                          0,
                          0,
                          3,
                          0,
                          100,
                          10,
                          0,
                          uniform[0],
                          uniform[1],
                          uniform[2],
                          0x6b0001};
    detail::byte_buffer file;
    for (const std::uint64_t word : words) file.put_u64(word);
    return std::string(file.text());
  };
  CHECK(only(parse(with_uniform({90, 8, 0})), "k").uniformity[0] == 0xfd);
  const instr::profile both = merged({with_uniform({90, 8, 0}), with_uniform({89, 9, 0})});
  CHECK(counts_of(both, "k") == counts{200, 20, 0});
  CHECK(only(parse(written(both, {})), "k").uniformity[0] == 0xfc);
}

TEST_CASE("one function is looked up in an indexed file, even if another is damaged") {
  std::string file = case_file("clang22-ir.profdata");
  const instr::profile all = parse(file);
  file[file.find("nested") + 6 + 9] = 1;  // Its number of counters.
  CHECK(parse_error(file).code() == errc::truncated);
  instr::indexed_reader reader = must(instr::indexed_reader::open(as_bytes(file)));
  CHECK(reader.metadata().version == 13);
  for (const instr::record& each : all.records()) {
    if (each.name != "nested") CHECK(to_text(must(reader.find(each.name, each.hash))) == to_text(each));
  }
  CHECK(must_fail(reader.find("main", 1)).code() == errc::not_found);
  CHECK(must_fail(reader.find("absent", 1)).code() == errc::not_found);
}

TEST_CASE("a scan visits records in the file's order, and stops at its sink's error") {
  const std::string file = raw_builder<>{{{"b", 1, {1}}, {"a", 1, {2}}, {"b", 1, {3}}}}.build();
  std::string order;
  const auto take = [&](const instr::record& each) -> result<void> {
    order += each.name;
    if (order.size() == 2) return diagnostic(errc::io, "enough");
    return {};
  };
  check_mentions(must_fail(instr::scan(memory_stream(file), take)), "enough");
  CHECK(order == "ba");
  CHECK(must(instr::read_as_stored(memory_stream(file))).records().size() == 3);
  CHECK(counts_of(parse(file), "b") == counts{4});
}

TEST_CASE("limits bound what a file may ask for") {
  const std::string path = fixture("instr/cases/clang22-ir.profraw");
  CHECK(must_fail(instr::load(path, {.limits = {.max_file_bytes = 100}})).code() == errc::limit_exceeded);
  CHECK(must_fail(instr::load(path, {.limits = {.max_inflated_bytes = 20}})).code() == errc::limit_exceeded);
  CHECK(must_fail(instr::read(chopped_stream(read_file(path)), {.limits = {.max_buffered_bytes = 100}})).code() ==
        errc::limit_exceeded);
  const diagnostic claim = must_fail(instr::read(memory_stream("f\n1\n4000000000\n1\n")));
  CHECK((claim.code() == errc::limit_exceeded && claim.where().line == 3));
}

}  // namespace instr_test
