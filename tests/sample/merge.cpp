#include <algorithm>

#include "helpers.hpp"

namespace sample_test {
namespace {

std::string merged_text(std::initializer_list<std::string> inputs, sample::merge_options options = {}) {
  sample::merger sum(std::move(options));
  for (const std::string& input : inputs) must(sum.add(memory_stream(input)));
  return text_of(must(sum.finish()));
}

TEST_CASE("files merge with weights as in LLVM, on any number of threads") {
  const merge_input inputs[] = {{fixture("sample/binary/plain.raw.prof")},
                                {fixture("sample/text/other.proftext"), 3}};
  const std::string expected = fixture_text("expected/merge-plain+3other.proftext");
  CHECK(text_of(must(sample::merge(inputs))) == expected);
  CHECK(text_of(must(sample::merge(inputs, {}, thread_executor(2)))) == expected);
}

TEST_CASE("the sums of many threads are joined, and a count that stops on the way is reported") {
  const scratch_directory scratch;
  profile_maker maker(1, {});
  std::vector<merge_input> inputs;
  sample::merger whole;
  for (int i = 0; i < 13; ++i) {
    const std::string text = text_of(maker.next()) + "huge:" + std::to_string(UINT64_MAX / 12) + ":0\n";
    inputs.push_back({scratch / std::to_string(i)});
    write_file(inputs.back().path, text);
    must(whole.add(memory_stream(text)));
  }
  const profile expected = must(whole.finish());
  for (const std::size_t threads : {5U, 64U}) {
    std::vector<errc> warnings;
    const sample::merge_options options{
        {.on_warning = [&](const diagnostic& each) { warnings.push_back(each.code()); }}};
    CHECK(must(sample::merge(inputs, options, thread_executor(threads))) == expected);
    CHECK(warnings == std::vector{errc::overflow});
  }
}

TEST_CASE("neither the order of the inputs nor their split among mergers matters") {
  for (std::uint32_t seed = 0; seed < 32; ++seed) {
    INFO(seed);
    profile_maker maker(seed, kind_for(seed));
    std::vector<std::pair<std::string, std::uint64_t>> inputs;
    sample::merger whole;
    for (std::uint64_t weight = 1; weight <= 5; ++weight) {
      const profile each = maker.next();
      const std::string bytes =
          weight % 2 == 0 ? text_of(each) : written(each, {.use_md5 = weight == 3, .vtables = true});
      must(whole.add(parsed(bytes), weight));
      inputs.emplace_back(bytes, weight);
    }
    const profile expected = must(whole.finish());
    std::shuffle(inputs.begin(), inputs.end(), std::minstd_rand(seed + 1));
    sample::merger parts[2];
    for (std::size_t i = 0; i < inputs.size(); ++i)
      must(parts[i % 2].add(memory_stream(inputs[i].first), inputs[i].second));
    must(parts[0].add(std::move(parts[1])));
    CHECK(must(parts[0].finish()) == expected);
    CHECK(parts[0].conflicts() == whole.conflicts());
  }
}

TEST_CASE("the merger agrees with summing by normalize") {
  for (std::uint32_t seed = 0; seed < 16; ++seed) {
    profile_maker maker(seed, kind_for(seed & 3));
    sample::merger sum;
    profile appended{kind_for(seed & 3)};
    for (int i = 0; i < 4; ++i) {
      const profile each = maker.next();
      must(sum.add(each));
      appended.functions.insert(appended.functions.end(), each.functions.begin(), each.functions.end());
    }
    sample::normalize(appended);
    CHECK(must(sum.finish()) == appended);
  }
}

TEST_CASE("counts saturate, with a warning that names the function") {
  warning_log log;
  sample::merger sum({{.on_warning = log.handler()}});
  must(sum.add(memory_stream("f:1:1\n 1: g:1\n  1: 9223372036854775808\n", "big.prof"), 2));
  CHECK(text_of(must(sum.finish())) == "f:2:2\n 1: g:2\n  1: 18446744073709551615\n");
  REQUIRE(log.all.size() == 1);
  check_mentions(log.all[0], "big.prof: f: Counter overflow");
}

TEST_CASE("of clashing checksums the larger sum wins, then the smaller checksum") {
  const auto copy = [](int total, int checksum) {
    return "f:" + std::to_string(total) + ":0\n !CFGChecksum: " + std::to_string(checksum) + "\n";
  };
  CHECK(merged_text({copy(5, 1), copy(3, 2), copy(3, 2)}) == copy(6, 2));
  CHECK(merged_text({copy(5, 2), copy(5, 1)}) == copy(5, 1));
  CHECK(merged_text({copy(9, 0) + copy(1, 3), copy(2, 4)}) == copy(11, 4));

  sample::merger sum;
  must(
      sum.add(memory_stream("f:1:0\n 1: g:1\n  !CFGChecksum: 1\n !CFGChecksum: 7\nf:2:0\n 1: g:2\n  !CFGChecksum: "
                            "2\n !CFGChecksum: 7\n")));
  CHECK(text_of(must(sum.finish())) == "f:3:0\n 1: g:2\n  !CFGChecksum: 2\n !CFGChecksum: 7\n");
  CHECK(sum.conflicts() ==
        std::vector<conflict>{{"g inlined in f", "Function hash mismatch: checksum 2 against 1", 2, 1}});
}

TEST_CASE("a conflict repeats only the start of a very long name") {
  sample::merger sum;
  must(sum.add(
      memory_stream(std::string(5000, 'f') + ":1:0\n 1: g:1\n  !CFGChecksum: 1\n 1: g:1\n  !CFGChecksum: 2\n")));
  must(sum.finish());
  CHECK(sum.conflicts().at(0).function == "g inlined in " + std::string(4096, 'f') + "...");
}

TEST_CASE("reading one file sums its repeats as a merger does") {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    profile_maker maker(seed, kind_for(seed));
    const std::string text =
        text_of(maker.next()) + text_of(parsed(written(maker.next(), {.use_md5 = true}))) + text_of(maker.next());
    CHECK(text_of(parsed(text)) == merged_text({text}));
  }
  must(sample::scan(memory_stream("f:1:1\n 1: g:1\n  !Attributes: 1\n 1: g:1\n  !Attributes: 4\n"),
                    [](const function& each) { CHECK(each.inlinees.at(0).attributes == 5); }));
}

TEST_CASE("hashes join names, call targets included") {
  const std::string named = fixture_text("text/plain.proftext"), hashed = fixture_text("binary/plain.ext-md5.prof");
  CHECK(merged_text({hashed, named}) == merged_text({named, named}));
  CHECK(merged_text({named, fixture_text("binary/plain.compact.prof")}) == merged_text({named, named}));
}

TEST_CASE("an input that fails adds nothing, not even the spelling of a hash") {
  sample::merger sum;
  must(sum.add(memory_stream(fixture_text("binary/plain.ext-md5.prof"), "first")));
  CHECK(must_fail(sum.add(memory_stream("main:5:5\n 1: 5\n oops\n"))).code() == errc::bad_body_line);
  CHECK(must_fail(sum.add(failing_stream{"main:5:5\n"})).code() == errc::io);
  CHECK(must_fail(sum.add(memory_stream("main:5:5\n"), 0)).code() == errc::invalid_argument);
  const diagnostic mixed = must_fail(sum.add(memory_stream("main:5:5\n !CFGChecksum: 1\n", "second")));
  CHECK(mixed.code() == errc::incompatible);
  check_mentions(mixed, "second: cannot merge probe-based profile with non-probe-based profile");
  check_mentions(mixed, "first is line-based");
  CHECK(text_of(must(sum.finish())) == fixture_text("expected/plain.md5.proftext"));
}

TEST_CASE("attributes unite, and new names keep contexts and checksums") {
  CHECK(merged_text({"f:1:1\n !Attributes: 1\n", "f:1:1\n !Attributes: 2\n"}) == "f:2:2\n !Attributes: 3\n");
  CHECK(merged_text({"f:1:1\n !Attributes: 1\nf:1:1\n !CFGChecksum: 7\n !Attributes: 4\n"}) ==
        "f:2:2\n !CFGChecksum: 7\n !Attributes: 5\n");
  sample::merge_options options;
  options.rename = [](std::string_view name) { return std::string(name == "old" ? "new" : name); };
  CHECK(merged_text({"[old:1 @ f]:1:1\n 1: 3 old:1 new:2\n !CFGChecksum: 5\n[new:1 @ f]:1:1\n !CFGChecksum: 5\n"},
                    options) == "[new:1 @ f]:2:2\n 1: 3 new:3\n !CFGChecksum: 5\n");
}

}  // namespace
}  // namespace sample_test
