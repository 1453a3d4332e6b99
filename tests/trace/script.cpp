#include "profcore/detail/trace/script/lexer.hpp"
#include "trace/helpers.hpp"

namespace trace_test {
namespace {

using trace::trace_kind;

result<trace_kind> kind_of(std::string_view script) {
  chopped_stream in(script);
  return trace::reader(in).detect();
}

TEST_CASE("every kernel splits and converts a line as the scalar one does") {
  using detail::simd_level;
  std::minstd_rand random(1);
  const auto digits = [&] {
    std::string text(random() % 18, '0');
    const unsigned alphabet = random() % 8 == 0 ? 22 : 16;
    for (char& c : text) c = "0123456789abcdefABCDEF"[random() % alphabet];
    return text;
  };
  std::size_t converted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string line;
    for (auto words = random() % 6; words > 0; --words) {
      line += std::string(1 + random() % 2, ' ') + "0x" + digits() + "/0x" + digits() +
              std::string("/M/-/-/0", random() % 9);
    }
    for (auto faults = random() % 3; faults > 0 && !line.empty(); --faults)
      line[random() % line.size()] = static_cast<char>(random());
    if (round % 100 == 0)
      line.insert(0, [] {
        std::string words;
        while (words.size() < 999) words += "a ";
        return words;
      }());
    line += "\n" + std::string(trace::detail::line_padding, 'f');
    const auto lex = [&](simd_level level) {
      trace::detail::script_lexer<> lexer(level);
      const char* const end = lexer.split(line.data());
      std::vector<trace::branch<>> branches(lexer.line_words().size() + 1);
      branches.resize(lexer.convert(lexer.line_words(), branches.data()));
      converted += branches.size();
      std::vector<trace::branch<std::uint32_t>> narrow(lexer.line_words().size() + 1);
      REQUIRE(lexer.convert(lexer.line_words(), narrow.data()) == branches.size());
      for (std::size_t i = 0; i < branches.size(); ++i) {
        REQUIRE(narrow[i].from == std::min<std::uint64_t>(branches[i].from, UINT32_MAX));
        REQUIRE(narrow[i].to == std::min<std::uint64_t>(branches[i].to, UINT32_MAX));
      }
      return std::tuple(end, std::vector(lexer.line_words().begin(), lexer.line_words().end()), branches);
    };
    REQUIRE((lex(simd_level::baseline) == lex(simd_level::scalar)));
    REQUIRE((lex(detail::best_simd_level()) == lex(simd_level::scalar)));
  }
  CHECK(converted > 4000);
}

TEST_CASE("detection tells the three kinds apart, whatever surrounds the first sample") {
  const std::string ip = "           401206", branches = " 0x10/0x20/P/-/-/0  0x30/0x40/P/-/-/0\n";
  const std::pair<std::string, trace_kind> cases[] = {
      {ip + branches, trace_kind::lbr},
      {"7\n" + ip + branches, trace_kind::lbr},
      {ip + "\n" + ip + branches, trace_kind::lbr},
      {"  7\n" + branches, trace_kind::lbr},
      {" 0x10/0x20\n 0x10/0x20\n", trace_kind::lbr},
      {"# header\nWarning:\n" + map_line(1, 0x1000) + branches, trace_kind::lbr},
      {"\n\t          401206\n" + branches, trace_kind::hybrid},
      {"\t0x401206\n\t0x401300\n" + branches, trace_kind::hybrid},
      {"\t  401206 (/bin/toy)\n" + branches, trace_kind::hybrid},
      {"    40120a\n    401300\n " + branches, trace_kind::hybrid},
      {"toy 12/13 [000] 1.5: cycles:\n\t  401206 main+0x6 (/bin/toy)\n" + branches, trace_kind::hybrid},
      {"7\n\t          401206\n" + branches, trace_kind::pre_aggregated_hybrid},
      {"401206\n\t401300\n" + branches, trace_kind::pre_aggregated_hybrid},
      {"7\n\taabb:40120a\n aabb:0x10/aabb:0x20/P\n", trace_kind::pre_aggregated_hybrid},
  };
  for (const auto& [script, kind] : cases) {
    INFO(script);
    CHECK(must(kind_of(script)) == kind);
  }
}

TEST_CASE("detection consumes nothing, however far it looks") {
  std::string script;
  while (script.size() < 150000) script += map_line(1, 0x1000);
  script += "3\n" + loop_line();
  chopped_stream in(script, 5000);
  trace::reader reader(in);
  CHECK(must(reader.detect()) == trace_kind::lbr);
  CHECK(reader.is_pre_aggregated());
  transcript seen;
  must(reader.read(seen));
  CHECK(seen.text() == records_in(script));
}

TEST_CASE("a trace without branches is refused with what was seen and what to do") {
  const diagnostic error = must_fail(kind_of(map_line(1, 0x1000) + "           401206\n\n\t401206\n\n"));
  for (const char* part : {"2 samples (1 with a call stack)", "1 mapping", "perf record -b", "-F ip,brstack"})
    check_mentions(error, part);
  CHECK(must_fail(kind_of("Dear reader,\nthis is a letter.\n")).code() == errc::not_a_profile);
  check_mentions(must_fail(kind_of("\177ELF\2\1\1")), "found elf");
  check_mentions(must_fail(kind_of("")), "0 samples");
}

TEST_CASE("entries and leading fields of every perf release are read") {
  CHECK(records_in(" 0x10/0x20 0x11/0x21/M/-/-/0 0x12/0x22/P/X/A/7/ 0x13/0x23/MN/-/-/1/COND/- "
                   "0xffffffff81000000/0x24/-/-/-\n") == "1x ip 0 10>20 11!21 12>22 13!23 ffffffff81000000>24\n");
  CHECK(records_in("4005dc 0x1/0x2/P\n") == "1x ip 4005dc 1>2\n");
  CHECK(records_in("  4711  0x1/0x2/P\n") == "1x pid 4711 ip 0 1>2\n");
  CHECK(records_in("  4711            401206 0x1/0x2/P\n") == "1x pid 4711 ip 401206 1>2\n");
  CHECK(
      records_in("    cc1 4711/4712 [003] 17.25:  100003 cycles:u:            401206 f+0x6 (/a/0x1) 0x1/0x2/P\n") ==
      "1x pid 4711 ip 401206 1>2\n");
  CHECK(records_in("  4711 \n\t 40120a\n\t 401300\n 0x1/0x2/P\n\n") ==
        "1x pid 4711 ip 40120a @40120a @401300 1>2\n");
  CHECK(records_in("0\n 0x1/0x2/P\n12\n           401206\n 0x1/0x2/P\n")
            .starts_with("0x ip 0 1>2\n12x ip 401206 @401206"));
}

TEST_CASE("entries may name their files") {
  CHECK(records_in("toy 7 1.5: cycles:           401206 f+0x6 (/bin/toy) 0x1(/bin/toy)/0x2([unknown])/M/-/-/0 "
                   "0x3(/my (old)/Programs/toy (deleted))/0x4(/a (b)/Public/c d)/P/-/-/3/COND \n") ==
        "1x pid 7 ip 401206 1!2 3>4\n");
  warning_log warnings;
  CHECK(records_in(" 0x1(/a)/0x2(/a)/P/-/-/0 0x3(/a)/0x4(/\n", {.on_warning = warnings.handler()}) ==
        "1x ip 0 1>2\n");
  check_mentions(warnings.all.at(0), "t:1: expected a branch as 0xFROM(FILE)/0xTO(FILE)/FLAGS");
}

TEST_CASE("a script with several events needs one to be picked") {
  const auto sample = [](const std::string& event, const char* to) {
    return "tmux: server 7 1.5: 100 " + event + ":           401206 0x1/" + to + "/P\n";
  };
  const std::string two = sample("cycles:u", "0x2") + sample("branches", "0x3") + sample("cycles:u", "0x2");
  check_mentions(must_fail(trace::scan(memory_stream(two), transcript{})),
                 "'cycles:u' (2 samples), 'branches' (1 sample); pick one");
  CHECK(records_in(two, {.event = "branches"}) == "1x pid 7 ip 401206 1>3\n");
  CHECK(must(trace::scan(memory_stream(two), transcript{}, {.event = "cycles"})).event == "cycles:u");
  CHECK(must_fail(trace::scan(memory_stream(two), transcript{}, {.event = "cycle"})).code() == errc::not_found);
  CHECK(must(trace::scan(memory_stream(sample("cpu_core/cycles/u", "0x2") + sample("cpu_atom/cycles/u", "0x3")),
                         transcript{}))
            .samples == 2);
  check_mentions(must_fail(trace::scan(memory_stream(loop_line()), transcript{}, {.event = "cycles"})),
                 "-F +event");
}

TEST_CASE("a script that shows a branch filter, or a deferred call stack, is refused with the remedy") {
  const std::string event = "# event : name = cycles, , size = 128, branch_sample_type = USER|";
  check_mentions(must_fail(kind_of(event + "ANY_CALL|ANY_RETURN, mmap = 1\n" + loop_line())),
                 "(-j any_call,any_ret)");
  CHECK(must(kind_of(event + "ANY|ANY_CALL\n" + loop_line())) == trace_kind::lbr);
  check_mentions(must_fail(kind_of("\tffffffff81000010 f ([kernel.kallsyms])\n\t b00000006 (cookie) ([unknown])\n" +
                                   loop_line())),
                 "--merge-callchains");
}

TEST_CASE("mappings and tasks are read") {
  CHECK(records_in("PERF_RECORD_MMAP -1/0: [0(0xffff) @ 0xffffffff80200000]: x [kernel.kallsyms]_text\n"
                   "toy 7 1.5: PERF_RECORD_MMAP2 7/8: [0x2000(0x1000) @ 0 <58a5>]: r--p /my files/toy (deleted)\n"
                   "PERF_RECORD_FORK(9:9):(7:7)\nPERF_RECORD_FORK(7:10):(7:7)\nPERF_RECORD_COMM exec: "
                   "a:b:9/9\nPERF_RECORD_EXIT(9:9):(7:7)\n") ==
        "map -1 0+ffff@ffffffff80200000 x [kernel.kallsyms]_text <>\n"
        "map 7 2000+1000@0 - /my files/toy (deleted) <58a5>\nstart 9 from 7\nstart 9 from -1\n");
}

TEST_CASE("build-id prefixes pick one file's addresses") {
  const std::string script = "2\n\taabb:10\n\t20\n aabb:0x1/0x2/P ccdd:0x3/AABB:0x4/P\n",
                    other = "ffffffffffffffff";
  CHECK(records_in(script) ==
        "2x ip " + other + " @" + other + " @20 " + other + ">2 " + other + ">" + other + "\n");
  CHECK(records_in(script, {.build_id_filter = "aabb"}) ==
        "2x ip 10 @10 @" + other + " 1>" + other + " " + other + ">4\n");
}

TEST_CASE("a 32-bit reader marks wider addresses as foreign") {
  transcript seen;
  must(trace::scan<std::uint32_t>(memory_stream(map_line(1, 0x1000) + " 0xffffffff81000000/0x8048000/P\n"), seen));
  CHECK(seen.lines.size() == 2);
  CHECK(seen.lines.back() == "1x ip 0 ffffffff>8048000");
}

TEST_CASE("any split into chunks, and any way of saving, gives the same records") {
  for (std::uint32_t seed = 1; seed <= 12; ++seed) {
    const std::string script = random_script(seed, 30, seed % 2 == 0), expected = records_in(script);
    for (const std::size_t longest : {std::size_t{3}, std::size_t{90}, std::size_t{700}}) {
      CHECK(records_of(chopped_stream(script, longest, seed)) == expected);
    }
    for (const std::string& variant : seed <= 2 ? saved_variants(script) : std::vector<std::string>{}) {
      warning_log warnings;
      CHECK(records_in(variant, {.on_warning = warnings.handler()}) == expected);
      CHECK(warnings.all.empty());
    }
  }
}

TEST_CASE("samples reach the sink in order with the mappings, up to a fault, and not after its refusal") {
  std::string script, expected;
  for (int i = 0; i < 300; ++i) {
    const std::string part =
        i % 100 == 50 ? map_line(1, 0x1000) : random_script(static_cast<std::uint32_t>(i), 1, true);
    script += part;
    expected += records_in(part);
  }
  transcript seen;
  CHECK(must_fail(trace::scan_as_script(memory_stream(script + "99999999999999999999\n"), seen)).code() ==
        errc::malformed);
  CHECK(seen.text() == expected);
  int calls = 0;
  const auto refuse = [&](const trace::branch_sample<>&) {
    return ++calls < 3 ? result<void>{} : diagnostic(errc::io, "enough");
  };
  check_mentions(must_fail(trace::scan_as_script(memory_stream(script), refuse)), "enough");
  CHECK(calls == 3);
  check_mentions(must_fail(trace::scan_as_script(memory_stream("\x1f\x8b\x08"), seen)), "decompressed_stream");
}

TEST_CASE("bad lines are reported by number, and their repeats summed up") {
  std::string script = " 0x1/0x2/P 0x3/oops/P 0x5/0x6/P\nPERF_RECORD_MMAP2 junk\n  7\n 0x1/0x2/P\n";
  for (int i = 0; i < 1000; ++i) script += "what is this\n";
  warning_log warnings;
  transcript seen;
  CHECK(must(trace::scan(memory_stream(script, "t"), seen, {.on_warning = warnings.handler()})).bad_lines == 1003);
  CHECK(seen.text() == "1x ip 0 1>2\n1x ip 0 1>2\n");
  REQUIRE(warnings.all.size() == 6);
  check_mentions(warnings.all[0], "t:1: expected a branch as 0xFROM/0xTO, found '0x3/oops/P'");
  check_mentions(warnings.all[1], "t:2: cannot read the event");
  check_mentions(warnings.all[2], "t:3: the indented number 7 is ignored");
  check_mentions(warnings.all[3], "t:5: expected a sample");
  check_mentions(warnings.all[5], "998 more lines");
}

TEST_CASE("a script cut at any byte keeps what came before, and invents no branch") {
  const std::string first = "\t401024\n" + loop_line(), script = first + "\n5\n" + first;
  for (std::size_t size = first.size(); size < script.size(); ++size) {
    INFO(size);
    warning_log warnings;
    std::size_t branches = 0;
    const auto check = [&](const trace::branch_sample<>& taken) {
      branches += taken.branches.size();
      for (const trace::branch<>& each : taken.branches) CHECK((each.to >> 8) == 0x4010);
    };
    must(trace::scan(memory_stream(std::string_view(script).substr(0, size)), check,
                     {.on_warning = warnings.handler()}));
    CHECK(branches >= 4);
    const bool may_be_whole = size <= first.size() + 1 || script[size] == ' ' || script[size - 1] == ' ' ||
                              script[size] == '0' || branches == 5;
    CHECK((may_be_whole || warnings.has(errc::truncated)));
  }
}

TEST_CASE("limits, and the errors of a user's stream and sink, reach the caller") {
  const auto ignore = [](const trace::branch_sample<>&) {};
  const std::string script = loop_line() + std::string(300, ' ') + loop_line();
  const trace::scan_options tight{.limits = {.max_line_bytes = 200}};
  check_mentions(must_fail(trace::scan(memory_stream(script, "t"), ignore, tight)), "t:2: the line is longer");
  CHECK(must_fail(trace::scan(chopped_stream(script), ignore, tight)).where().line == 2);
  std::string frames;
  for (int i = 0; i <= 200; ++i) frames += "\t401024\n";
  check_mentions(must_fail(trace::scan(memory_stream(frames), ignore, tight)),
                 "line 201: the call stack is deeper");
  check_mentions(must_fail(trace::scan(memory_stream("99999999999999999999\n 0x1/0x2/P\n"), ignore)),
                 "line 1: the count");
  check_mentions(must_fail(trace::scan(failing_stream{script}, ignore)), "the disk is on fire");
  const auto refuse = [](const trace::branch_sample<>&) -> result<void> { return diagnostic(errc::io, "enough"); };
  check_mentions(must_fail(trace::scan(memory_stream(script), refuse)), "enough");
}

}  // namespace
}  // namespace trace_test
