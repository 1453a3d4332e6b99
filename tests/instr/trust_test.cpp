// Content that is well formed, and would give a wrong result.
#include "instr/helpers.hpp"

namespace instr_test {

TEST_CASE("a raw count that no run can reach fails its input, which adds nothing") {
  constexpr std::uint64_t most = std::uint64_t{1} << 56;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const auto run = [&](std::uint64_t count, std::uint64_t at_site = 1) {
      return raw_builder<>{.functions = {{"leaf", 2, {1}}, {"main", 1, {7, count}, {{8, at_site}}}}, .order = order}
          .build();
    };
    const std::string bad = run(0xaaaaaaaaaaaaaaaa);
    instr::merger sum;
    must_fail(sum.add(memory_stream(bad)));
    must(sum.add(memory_stream(run(most))));
    check_mentions(must_fail(sum.add(memory_stream(bad, "bad"), 3)),
                   "bad: offset 0x110: counter of 'main': expected at most 2^56, found 0xaaaaaaaaaaaaaaaa");
    must_fail(sum.add(memory_stream(run(1) + run(most + 1))));
    check_mentions(must_fail(sum.add(memory_stream(run(1, most + 1)))), "count at a value site of 'main'");
    CHECK(bytes_of(must(sum.finish())) == bytes_of(parse(run(most))));

    warning_log warnings;
    CHECK(must(instr::read_as_stored(memory_stream(bad), {.on_warning = warnings.handler()})).records().size() ==
          2);
    CHECK(mentions(warnings, "0xaaaaaaaaaaaaaaaa in 'main'"));
  }
  watched_merge watched;
  watched({"main\n1\n1\n1152921504606846976\n"});
  CHECK(mentions(watched.warnings, "1 function has a count above 2^56"));
}

TEST_CASE("an input of another kind adds none of its counters") {
  const std::string ir = raw_builder<>{.functions = {{"main", 1, {7}}}}.build();
  const std::string front_end = raw_builder<>{.functions = {{"main", 1, {5}}}, .flags = 0}.build();
  instr::merger sum;
  must(sum.add(memory_stream(ir)));
  CHECK(must_fail(sum.add(memory_stream(front_end))).code() == errc::incompatible);
  CHECK(bytes_of(must(sum.finish())) == bytes_of(parse(ir)));
}

TEST_CASE("a snapshot is the sum so far, and changes nothing") {
  const std::vector<std::string> inputs = {case_file("clang22-ir.profraw"), case_file("clang22-ir.profdata"),
                                           case_file("clang22-temporal.profraw"),
                                           case_file("clang22-ir-run2.profraw")};
  instr::merger sum;
  for (auto next = inputs.begin(); next != inputs.end(); ++next) {
    must(sum.add(memory_stream(*next)));
    CHECK(bytes_of(must(sum.snapshot())) == bytes_of(merged({inputs.begin(), next + 1})));
  }
  CHECK(bytes_of(must(sum.finish())) == bytes_of(merged(inputs)));
  CHECK(must(sum.snapshot()).records().empty());
}

TEST_CASE("the version keeps the meaning of MC/DC bitmaps, or a warning says that it cannot") {
  const std::string new_bitmaps = case_file("clang22-mcdc.profraw");
  const std::string old_bitmaps = written(parse(new_bitmaps), {.indexed_version = 11});
  const std::string from_14 = written(parse("other\n1\n1\n1\n"), {.indexed_version = 7});
  const auto check = [](const std::vector<std::string>& inputs, std::uint32_t asked, std::uint32_t version,
                        std::string_view warning) {
    CAPTURE(warning);
    warning_log warnings;
    const std::string file = written(merged(inputs), {.indexed_version = asked, .on_warning = warnings.handler()});
    CHECK(parse(file).metadata().version == version);
    CHECK(mentions(warnings, warning.empty() ? "MC/DC" : warning) == !warning.empty());
  };
  check({new_bitmaps, from_14}, 0, 12, "cannot be read before LLVM 19");
  check({new_bitmaps, from_14}, 0, 12, "");
  check({new_bitmaps}, 11, 11, "misread the MC/DC bitmaps from clang 19 or later");
  check({old_bitmaps, from_14}, 0, 11, "");
  check({old_bitmaps}, 13, 13, "misread the MC/DC bitmaps from clang 18");
  check({old_bitmaps, new_bitmaps}, 12, 12, "misread the MC/DC bitmaps from clang 18");
  memory_sink out;
  check_mentions(must_fail(instr::write(merged({old_bitmaps, new_bitmaps}), out)),
                 "write_options::indexed_version");
  check({"f\n1\n1\n1\n$1\n0x3\n"}, 0, 12, "taken to be from clang 19 or later");
}

TEST_CASE("text is refused, at its line, if its names could not be written as text") {
  using namespace std::string_literals;
  for (const std::string& name : {"a\0b"s, "a\rb"s, ":name"s}) {
    const std::string first = ":ir\n" + std::string(300, 'f') + "\n1\n1\n1\n";
    check_mentions(parse_error(first + name + "\n1\n1\n1\n"), "in:6: expected the next function's name");
    check_mentions(parse_error(profcore::detail::concat({first, "1\n2\n1\n1\n", name, ":1\n"})),
                   "in:10: expected a target's name");
  }
}

TEST_CASE("the memory of a result is limited in every format") {
  const auto fits = [](const std::string& content, std::uint64_t bytes) {
    const instr::read_options options{.limits = {.max_result_bytes = bytes}};
    const result<instr::profile> data = instr::read(memory_stream(content), options);
    CHECK(bool(instr::read_as_stored(memory_stream(content), options)) == bool(data));
    if (!data) check_mentions(data.error(), "max_result_bytes");
    return bool(data);
  };
  for (const std::string name : {"clang22-ir.profraw", "clang22-ir.profdata", "clang22-ir.proftext"}) {
    CHECK(fits(case_file(name), 1 << 16));
    CHECK_FALSE(fits(case_file(name), 1000));
  }
  CHECK_FALSE(fits(":temporal_prof_traces\n1\n1\n1\n" + std::string(1000, 'f') + "\n", 1000));
}

TEST_CASE("hot functions are ranked by their largest count") {
  const instr::profile data = parse("a\n1\n2\n1\n5\nb\n1\n1\n900\nc\n1\n1\n5\nd\n1\n1\n0\n");
  const auto names = [&](const instr::hot_options& options) {
    std::string all;
    for (const instr::record& each : instr::hottest(data.records(), options)) all += each.name;
    return all;
  };
  CHECK(names({}) == "bacd");
  CHECK(names({.max_functions = 2}) == "ba");
  CHECK(names({.min_count = must(hot_threshold(instr::summarize(data.records())))}) == "bac");
  CHECK(must_fail(hot_threshold(instr::summarize(data.records(), {}))).code() == errc::invalid_argument);
}

TEST_CASE("a survey of a large file in small chunks keeps little, and misses nothing") {
  std::string text = ":ir\nwide\n1\n40000\n";
  for (int i = 0; i < 40000; ++i) text += "1\n";
  for (int i = 0; i < 3000; ++i) text += "f" + std::to_string(i) + "\n1\n1\n" + std::to_string(i * 7 % 3000) + "\n";
  const instr::profile data = parse(text);
  const std::string file = bytes_of(data);
  const instr::profile_survey found = must(
      instr::survey(chopped_stream(file),
                    {.keep = [](const instr::record& each) { return each.name == "wide"; }, .keep_hottest = 2}));
  CHECK(found.figures.cutoffs == instr::summarize(data.records()).cutoffs);
  CHECK(found.kept.records().size() < 60);
  CHECK(instr::summarize(found.kept.records()).counters > 40000);
  const std::vector<instr::record> top = instr::hottest(found.kept.records(), {2});
  CHECK(counts{top.at(0).max_count(), top.at(1).max_count()} == counts{2999, 2998});
  CHECK(instr::name_table(found.kept)[name_hash("f0")].empty());
  CHECK(instr::name_table(must(instr::survey(memory_stream(file), {.keep_names = true})).kept)[name_hash("f0")] ==
        "f0");
  CHECK(must_fail(instr::read(chopped_stream(file), {.limits = {.max_buffered_bytes = 100000}})).code() ==
        errc::limit_exceeded);
}

}  // namespace instr_test
