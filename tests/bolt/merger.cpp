#include <algorithm>
#include <map>
#include <random>

#include "bolt/support.hpp"

namespace bolt_test {
namespace {

profcore::result<profcore::input_info> add_text(bolt::merger& sum, std::string_view text, std::uint64_t weight = 1,
                                                const char* name = "in") {
  return sum.add(profcore::memory_stream(text, name), weight);
}

TEST_CASE("fdata sums equal a plain count, whether or not lines come in the expected order") {
  std::minstd_rand random(3);
  std::map<std::string, std::uint64_t> wanted;
  bolt::merger halves[2];
  for (std::uint64_t weight = 1; weight <= 12; ++weight) {
    std::string text;
    for (unsigned step = 0; step < 200; ++step) {
      const auto i = static_cast<unsigned>(weight % 3 == 0 ? random() % 300 : step);
      if (random() % 5 == 0) continue;
      // Each name and offset is the start of others, and some offsets are too long for a pattern.
      const std::string key = "1 " + std::string(1 + i % 3, 'f') + " " + std::string(1 + i % 8, '1') +
                              (i % 5 == 0 ? " 2 " : " 1 ") + std::string(1 + i % 7, 'f') + " " +
                              std::to_string(i % 11);
      const std::uint64_t count = random() % 1000;
      text += key + " 0 " + std::to_string(count) + "\n";
      wanted[key] += count * weight;
    }
    must(add_text(halves[weight % 2], text, weight));
  }
  must(halves[0].add(std::move(halves[1])));
  std::string expected;
  for (const auto& [key, count] : wanted) expected += key + " 0 " + std::to_string(count) + "\n";
  CHECK(must(halves[0].finish()) == must(parse(expected)));
}

TEST_CASE("every target of an indirect call is merged, and so are entries from outside") {
  const std::string text =
      yaml_with(R"(  - { name: f, fid: 1, hash: 1, exec: 2, extern: 1, nblocks: 1, blocks: [ { bid: 0, insns: 1,
      calls: [ { off: 4, fid: 2, cnt: 1 }, { off: 4, fid: 3, cnt: 10, mis: 2 }, { off: 4, fid: 4, cnt: 100 } ] } ] }
)");
  bolt::merger sum;
  must(add_text(sum, text));
  must(add_text(sum, text, 2));
  const bolt::function merged = must(sum.finish()).functions.at(0);
  CHECK(merged.external_entries == 3);
  CHECK(merged.blocks.at(0).calls == std::vector<bolt::call>{{4, 2, 3}, {4, 3, 30, 6}, {4, 4, 300}});
}

TEST_CASE("a YAML merge does not depend on the order or the grouping of its inputs") {
  std::minstd_rand random(5);
  std::vector<bolt::profile> inputs(6, must(parse(fixture_text("machine-old.yaml"))));
  std::uint64_t weight = 0;
  for (bolt::profile& input : inputs) {
    const auto at_random = [&](const auto&) { return random() % 4 == 0; };
    input.header.origin = "run " + std::to_string(random() % 3);
    std::erase_if(input.functions, at_random);
    for (bolt::function& each : input.functions) {
      std::erase_if(each.blocks, at_random);
      for (bolt::block& block : each.blocks)
        std::erase_if(block.calls, at_random), std::erase_if(block.successors, at_random);
    }
    weight += bolt::summarize(input).weight;
  }
  std::string first;
  for (int round = 0; round < 4; ++round) {
    std::shuffle(inputs.begin(), inputs.end(), random);
    bolt::merger halves[2];
    for (const bolt::profile& input : inputs) must(halves[random() % 2].add(input));
    must(halves[0].add(std::move(halves[1])));
    const bolt::profile merged = must(halves[0].finish());
    CHECK(bolt::summarize(merged).weight == weight);
    if (round == 0) first = text_of(merged);
    CHECK(text_of(merged) == first);
  }
}

TEST_CASE("a bad input adds nothing") {
  for (const std::string format : {"fdata", "yaml"}) {
    const std::string good = fixture_text("machine-old." + format);
    bolt::merger sum;
    must(add_text(sum, good));
    must_fail(add_text(
        sum, format == "fdata" ? good + "1 novel 0 1 novel 4 0 1\n1 cut\n" : fixture_text("machine-new.yaml")));
    must_fail(add_text(sum, good, 0));
    CHECK(must(sum.finish()) == must(parse(good)));
  }
}

TEST_CASE("inputs that cannot be summed are an error that names both") {
  for (const auto& [first, second] : {std::pair{"machine-old.yaml", "machine-new.yaml"},
                                      {"machine-old.yaml", "machine-old.fdata"},
                                      {"machine-old.fdata", "small/samples.fdata"},
                                      {"machine-old.fdata", "small/branches.fdata"}}) {
    bolt::merger sum;
    must(add_text(sum, fixture_text(first), 1, first));
    const profcore::diagnostic error = must_fail(add_text(sum, fixture_text(second), 1, second));
    CHECK(error.code() == errc::incompatible);
    CHECK(error.file() == second);
    support::check_mentions(error, first);
  }
}

TEST_CASE("counts stop at what llvm-bolt reads, with a warning") {
  support::warning_log warnings;
  bolt::merge_options options;
  options.on_warning = warnings.handler();
  bolt::merger sum(options);
  must(add_text(sum, "1 f 0 1 f 4 0 9223372036854775807\n", 3));
  CHECK(text_of(must(sum.finish())) == "1 f 0 1 f 4 0 9223372036854775807\n");
  CHECK(std::exchange(warnings.all, {}).at(0).code() == errc::overflow);
  must(add_text(sum, yaml_with("  - { name: f, fid: 1, hash: 1, exec: 18446744073709551615, nblocks: 1 }\n"), 2));
  CHECK(must(sum.finish()).functions.at(0).executions == UINT64_MAX);
  CHECK(warnings.has(errc::overflow));
}

TEST_CASE("files merge on threads, with an account") {
  std::string name;
  SUBCASE("fdata") { name = "bolt/machine-old.fdata"; }
  SUBCASE("YAML") { name = "bolt/machine-old.yaml"; }
  const std::vector<profcore::merge_input> inputs(5, {support::fixture(name), 2});
  profcore::merge_report report;
  bolt::merge_options options;
  options.report = &report;
  const bolt::profile merged = must(bolt::merge(inputs, options, profcore::thread_executor(3)));
  CHECK(bolt::summarize(merged).weight == 10 * bolt::summarize(must(bolt::load(inputs[0].path))).weight);
  CHECK(report.count(profcore::input_fate::merged) == 5);
}

TEST_CASE("the two forms of one profile have the same summary") {
  const bolt::summary fdata = bolt::summarize(must(parse(fixture_text("machine-old.fdata"))));
  const bolt::summary yaml = bolt::summarize(must(parse(fixture_text("machine-old.yaml"))));
  CHECK(fdata.weight == yaml.weight);
  CHECK(fdata.calls == yaml.calls);
  CHECK(fdata.functions.at(0).name == "execute/1");
  CHECK(fdata.functions.at(0).executions == yaml.functions.at(0).executions);
}

TEST_CASE("overlap is the sum of the smaller shares") {
  const bolt::profile base = must(parse("1 f 0 1 f 4 0 30\n1 f 0 1 f 8 0 10\n"));
  CHECK(must(bolt::overlap(base, must(parse("1 f 0 1 f 4 0 1\n1 g 0 1 g 8 0 1\n")))).edges == doctest::Approx(0.5));
  CHECK(must(bolt::overlap(base, must(parse("1 f 0 1 f 4 0 0\n")))).edges == 0);
  const bolt::profile before = must(parse(fixture_text("machine-old.yaml")));
  CHECK(must(bolt::overlap(before, before)).blocks == doctest::Approx(1));
  CHECK(must(bolt::overlap(before, must(parse(fixture_text("machine-new.yaml"))))).mismatched_functions > 0);
  CHECK(must_fail(bolt::overlap(before, base)).code() == errc::incompatible);
}

}  // namespace
}  // namespace bolt_test
