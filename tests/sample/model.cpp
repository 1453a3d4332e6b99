#include "helpers.hpp"

namespace sample_test {
namespace {

TEST_CASE("a name is a value: hashes sort before texts, and a copy outlives its source") {
  function_name copy;
  {
    const function_name source(std::string(100, 'x'));
    copy = source;
  }
  CHECK(copy.text() == std::string(100, 'x'));
  const function_name hashed = function_name::from_hash(name_hash("main"));
  CHECK(to_string(hashed) == "15822663052811949562");
  CHECK(hashed != "main");
  CHECK(hashed.hash() == function_name("main").hash());
  CHECK((function_name() < function_name::from_hash(2) && function_name::from_hash(2) < hashed && hashed < "a"));
  CHECK((function_name("a") < "ab" && function_name("z") < "\xc3"));
}

TEST_CASE("a profile built in any order is found and written in order") {
  profile samples;
  samples.functions.push_back(
      {.name = "leaf", .total = 1, .context = {{"main", {3, 1}}}, .body = {{{2}, 1}, {{1}, 2}, {{2}, 3}}});
  function& top = samples.functions.emplace_back(function{.name = "main", .total = 9});
  top.line_at({5}).calls_to("b") += 1;
  top.line_at({4}).count += 7;
  top.line_at({5}).calls_to("a") += 1;
  CHECK(text_of(samples) == "[main]:9:0\n 4: 7\n 5: 0 a:1 b:1\n[main:3.1 @ leaf]:1:0\n 1: 2\n 2: 4\n");
  CHECK(sample::normalize(samples).empty());
  const sample::frame callers[] = {{"main", {3, 1}}};
  CHECK(full_name(*samples.find("leaf", callers)) == "main:3.1 @ leaf");
  CHECK(samples.find("leaf") == nullptr);
  CHECK(parsed(written(samples, {.use_md5 = true})).find("leaf", callers)->total == 1);
}

TEST_CASE("layouts convert as in LLVM") {
  profile plain = parsed(fixture_text("text/plain.proftext")), contexts = parsed(fixture_text("text/cs.proftext"));
  CHECK(sample::flatten(plain).empty());
  CHECK(text_of(plain) == fixture_text("expected/plain.flat.proftext"));
  CHECK(sample::nest(contexts).empty());
  CHECK(text_of(contexts) == fixture_text("expected/cs.nest.proftext"));

  profile clash = parsed("[a:1 @ f]:5:1\n !CFGChecksum: 1\n[b:1 @ f]:3:1\n !CFGChecksum: 2\n");
  CHECK(sample::flatten(clash).size() == 1);
  CHECK(text_of(clash) == "f:5:1\n !CFGChecksum: 1\n");
}

TEST_CASE("cold contexts are merged or dropped") {
  const auto reduced = [](const sample::cold_context_options& options) {
    profile samples = parsed("[a:1 @ f]:6:0\n[b:1 @ f]:6:0\n[a:1 @ g]:1:0\n[a:2 @ h]:10:0\n");
    sample::reduce_cold_contexts(samples, options);
    return text_of(samples);
  };
  CHECK(reduced({.threshold = 10, .trim = true}) == "[a:2 @ h]:10:0\n");
  CHECK(reduced({.threshold = 10, .merge = true}) == "[f]:12:0\n[a:2 @ h]:10:0\n[g]:1:0\n");
  CHECK(reduced({.threshold = 10, .merge = true, .trim = true}) == "[f]:12:0\n[a:2 @ h]:10:0\n");
}

TEST_CASE("the summary sums contexts, and counts a duplicated inlinee once") {
  const std::uint32_t half[] = {500000};
  CHECK(summarize(parsed("[a:1 @ f]:0:2\n 1: 4\n[b:1 @ f]:0:3\n 1: 5\n 2: 1\n"), half) ==
        sample::summary{1, 2, 5, 9, 10, {{500000, 9, 1}}});
  CHECK(summarize(parsed("f:0:0\n 1: g:0\n  1: 7\n  !Attributes: 4\n 2: h:0\n  1: 2\n")).total_count == 2);
}

TEST_CASE("a size limit drops the coldest functions") {
  profile samples = parsed(fixture_text("text/plain.proftext"));
  const profile before = samples;
  CHECK(must_fail(sample::trim_to_size(samples, 100)).code() == errc::limit_exceeded);
  CHECK(must(sample::trim_to_size(samples, 680)) == 0);
  CHECK(samples == before);
  CHECK(must(sample::trim_to_size(samples, 679)) == 1);
  CHECK(written(samples).size() <= 679);
  CHECK(samples.find(hottest_first(before).back()->name) == nullptr);
}

TEST_CASE("a size limit tells of the copies that it sets aside") {
  profile clash{.functions = {{.name = "f", .total = 2, .checksum = 1}, {.name = "f", .total = 1, .checksum = 2}}};
  warning_log log;
  must(sample::trim_to_size(clash, 1000, {.on_warning = log.handler()}));
  CHECK(log.has(errc::conflict));
}

TEST_CASE("overlap") {
  const profile base = parsed("f:0:0\n 1: 30\n 2: 10\ng:0:0\n 1: 60\n"), test = parsed("f:0:0\n 1: 20\n 3: 20\n");
  CHECK(must(overlap(base, base)).similarity == 1);
  const sample::overlap_report report = must(overlap(base, test));
  REQUIRE(report.functions.size() == 1);
  // Half of f's samples are spread alike, and its share of the whole moved from 40% to 100%.
  CHECK(report.functions[0].similarity == doctest::Approx(0.5 * 0.4));
  CHECK(report.similarity == doctest::Approx(0.2 * 0.7));
  CHECK((report.samples.common == 20 && report.samples.either == 120 && report.samples.base_only == 70));
  CHECK((report.shared_functions == 1 && report.base_only_functions == 1 && report.test_only_functions == 0));
  CHECK(must_fail(overlap(base, parsed("[f]:1:1\n"))).code() == errc::incompatible);
}

}  // namespace
}  // namespace sample_test
