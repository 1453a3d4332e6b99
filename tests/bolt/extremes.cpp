#include "support.hpp"

namespace bolt_test {
namespace {

static_assert(profcore::profile_merger<bolt::merger>);

TEST_CASE("a snapshot is the sum so far, and the merger goes on") {
  for (const char* name : {"machine-old.fdata", "machine-old.yaml"}) {
    const bolt::profile one = must(parse(fixture_text(name)));
    bolt::merger sum;
    must(sum.add(one));
    CHECK(summarize(must(sum.snapshot())).weight == summarize(one).weight);
    must(sum.add(one));
    CHECK(summarize(must(sum.finish())).weight == 2 * summarize(one).weight);
    CHECK(must_fail(sum.snapshot()).code() == errc::empty);
  }
}

TEST_CASE("a list of symbols is read, united and written") {
  bolt::merger sum;
  must(sum.add(profcore::memory_stream("symbols\nmain\n_Z1fv\n"), 3));
  must(sum.add(profcore::memory_stream("symbols\r\nmain\r\n-[A b]\r\n")));
  CHECK(must_fail(sum.add(profcore::memory_stream("1 f 0 1 g 0 0 1\n"))).code() == errc::incompatible);
  const bolt::profile all = must(sum.finish());
  CHECK(text_of(all) == "symbols\n-[A b]\n_Z1fv\nmain\n");
  CHECK(summarize(all).functions.at(2).executions == 1);
  check_refused("no_lbr\nsymbols\n", errc::malformed, 2, "does not go with");
}

TEST_CASE("YAML output holds only what every parser takes") {
  bolt::profile made{.functions = {{.name = "a\xff"}, {.name = "\xc2\x9b\xe2\x80\xa8\xef\xbf\xbf\xc3\xa9"}}};
  support::warning_log warnings;
  const std::string text = text_of(made, {.on_warning = warnings.handler()});
  CHECK(text.find("!!binary \"Yf8=\"") != std::string::npos);
  CHECK(text.find("\"\\x9B\\u2028\\uFFFF\xc3\xa9\"") != std::string::npos);
  CHECK(warnings.has(errc::data_loss));
  CHECK(must(parse(text)) == made);
  check_refused(yaml_with("  - name: !!binary a*\n"), errc::malformed, 7, "base 64");
}

TEST_CASE("overlap names what is not shared, with shares that cannot overflow") {
  const auto heavy = [](const char* name, std::uint64_t hash, std::uint32_t edges) {
    bolt::function made{.name = name, .hash = hash, .block_count = 1, .blocks = {{}}};
    for (std::uint32_t i = 0; i < edges; ++i) made.blocks[0].successors.push_back({i, std::uint64_t{1} << 63});
    return made;
  };
  const bolt::overlap_report found = must(bolt::overlap({.functions = {heavy("f", 1, 6), heavy("g", 1, 2)}},
                                                        {.functions = {heavy("f", 2, 2), heavy("h", 1, 2)}}));
  REQUIRE(found.unshared.size() == 3);
  CHECK((found.unshared[0].name == "f" && found.unshared[0].in_base && found.unshared[0].in_test));
  CHECK((found.unshared[0].base_share == 0.75 && found.unshared[0].test_share == 0.5));
  CHECK((found.unshared[2].name == "g" && !found.unshared[2].in_test));
}

TEST_CASE("both formats keep to the limit on the memory of the result, which a scan does not need") {
  const profcore::read_options tight{.limits = {.max_result_bytes = 20000}};
  std::string fdata, functions;
  for (int i = 0; i < 500; ++i) {
    fdata += "1 f " + std::to_string(i) + " 1 g 0 0 1\n";
    functions += "  - {name: f" + std::to_string(i) + ", fid: 1, hash: 1, exec: 1, nblocks: 1}\n";
  }
  for (const std::string& text : {fdata, yaml_with(functions)}) {
    support::check_mentions(must_fail(parse(text, tight)), "max_result_bytes");
    CHECK(must(bolt::scan(profcore::memory_stream(text), [](const auto&) {}, tight)).records == 500);
  }
  const auto last_line = [&](std::uint64_t most) {
    return must_fail(parse(fdata, {.limits = {.max_result_bytes = most}})).where().line;
  };
  // Each record costs the same, whether it is added alone or with others.
  const std::uint64_t cost = 160 + sizeof(bolt::record);
  CHECK(last_line(1000 + 300 * cost) == last_line(1000) + 300);
}

}  // namespace
}  // namespace bolt_test
