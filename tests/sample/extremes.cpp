#include "helpers.hpp"

namespace sample_test {
namespace {

static_assert(profile_merger<sample::merger>);

const std::string two_to_63 = "9223372036854775808";

TEST_CASE("a snapshot is the sum so far, and the merger goes on") {
  sample::merger sum;
  must(sum.add(memory_stream("f:3:1\n 1: 3\n")));
  CHECK(text_of(must(sum.snapshot())) == "f:3:1\n 1: 3\n");
  must(sum.add(memory_stream("f:4:1\n 1: 4\n")));
  CHECK(text_of(must(sum.finish())) == "f:7:2\n 1: 7\n");
  CHECK(must(sum.snapshot()).functions.empty());
}

TEST_CASE("shares are right when totals pass 2^64") {
  std::string text;
  for (const char* name : {"a", "b", "c"})
    text += profcore::detail::concat({name, ":", two_to_63, ":0\n 1: ", two_to_63, "\n"});
  const profile three = parsed(text);
  const sample::overlap_report same = must(overlap(three, three));
  CHECK(same.similarity == 1);
  CHECK(same.functions.at(0).samples.base_share == doctest::Approx(1.0 / 3));
  CHECK(hot_functions(three).functions.at(0).percent == doctest::Approx(100.0 / 3));

  profile two = three;
  two.functions.pop_back();
  const sample::overlap_report fewer = must(overlap(three, two));
  CHECK(fewer.samples.common_share == doctest::Approx(2.0 / 3));
  REQUIRE(fewer.unshared.size() == 1);
  CHECK((fewer.unshared[0].name == "c" && fewer.unshared[0].in_base && !fewer.unshared[0].in_test));
}

TEST_CASE("every conversion warns when a count stops at 2^64-1") {
  const std::string body = "]:" + two_to_63 + ":0\n 1.256: " + two_to_63 + "\n";
  const profile contexts = parsed("[a:1 @ f" + body + "[b:1 @ f" + body);
  const auto overflows = [](profile samples, const auto& convert) {
    warning_log warnings;
    convert(samples, warnings.handler());
    return warnings.has(errc::overflow);
  };
  CHECK(overflows(contexts, [](profile& p, const warning_handler& w) { flatten(p, w); }));
  CHECK(overflows(contexts, [](profile& p, const warning_handler& w) { nest(p, {}, w); }));
  CHECK(overflows(parsed("[a" + body + "[a:1 @ f" + body),
                  [](profile& p, const warning_handler& w) { nest(p, {}, w); }));
  CHECK(overflows(contexts,
                  [](profile& p, const warning_handler& w) { reduce_cold_contexts(p, {UINT64_MAX, true}, w); }));
  CHECK(overflows(
      parsed("f:1:0\n 1: " + two_to_63 + "\n 1.256: " + two_to_63 + "\n"),
      [](profile& p, const warning_handler& w) { mask_discriminators(p, sample::discriminator_pass::base, w); }));
  CHECK_FALSE(overflows(parsed("[a:1 @ f" + body), [](profile& p, const warning_handler& w) { flatten(p, w); }));
}

TEST_CASE("a NUL in any name is refused at its line") {
  using namespace std::string_literals;
  const std::string start = "main:1:1\n" + std::string(8192, '#') + "\n";
  for (const std::string& line :
       {"a\0b:1:1\n"s, "[a\0:1 @ b]:1:1\n"s, " 1: 5 a\0b:5\n"s, " 1: a\0b:5\n"s, " 1: vtables a\0b:5\n"s}) {
    const diagnostic error = must_fail(sample::read(memory_stream(start + line)));
    check_mentions(error, "NUL");
    CHECK(error.where().line == 3);
  }
}

TEST_CASE("every format keeps to the limit on the memory of the result") {
  profile wide, named;
  function& only = wide.functions.emplace_back(function{.name = "f"});
  for (std::uint32_t i = 0; i < 2000; ++i) {
    only.line_at({i});
    named.symbols.push_back(std::to_string(10000 + i));
  }
  const read_options tight{.limits = {.max_result_bytes = 50000}};
  for (const std::string& file :
       {text_of(wide), written(wide), written(wide, {.format = file_format::sample_binary}),
        written(wide, {.format = file_format::sample_gcov}), written(named)}) {
    check_mentions(must_fail(sample::read(memory_stream(file), tight)), "max_result_bytes");
    must(sample::read(memory_stream(file), {.limits = {.max_result_bytes = 500000}}));
  }
  std::string many;
  for (int i = 0; i < 2000; ++i) many += "f:1:1\n 1: 1\n";
  CHECK(must(sample::scan(memory_stream(many), [](const function&) {}, tight)).records == 2000);
}

}  // namespace
}  // namespace sample_test
