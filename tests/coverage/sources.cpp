#include "profcore/coverage.hpp"
#include "support/made_coverage.hpp"
#include "support/test.hpp"

namespace coverage_sources_test {
using namespace profcore;
using namespace support;
using coverage::output_format;

std::string written(const coverage::results& all, const coverage::write_options& options) {
  memory_sink out;
  must(coverage::write(all, out, options, thread_executor(3)));
  return out.text();
}

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// As GCC would measure it: no regions, no columns, and a `switch` with three arms.
coverage::file choice_in(std::string_view path, std::uint64_t third_arm) {
  return {.path = path,
          .lines = {{4, third_arm}, {1, 5}, {2, 5}, {3, 0}},
          .functions = {{.name = "_Z6choosei", .range = {{1, 0}, {4, 0}}, .count = 5}},
          .branches = {{.line = 2, .true_count = 5, .false_count = 0, .more_arms = {third_arm}}}};
}

TEST_CASE("a user's own files go through every writer and gate") {
  const scratch_directory scratch;
  const std::string path = scratch / "choose.cpp";
  write_file(path, "int choose(int k) {\n  switch (k) {\n    case 1: return <1>;\n    case 2: return 2; } }\n");
  const coverage::file files[] = {choice_in(path, 0), choice_in(path, 7)};
  const coverage::results all = must(coverage::from_files(files));
  CHECK(all.totals().lines == coverage::figure{4, 3});
  CHECK(all.totals().branches == coverage::figure{3, 2});
  CHECK(all.function_names().front() == "_Z6choosei");
  const std::pair<output_format, std::string_view> expected[] = {
      {output_format::lcov,
       "DA:1,10\nDA:2,10\nDA:3,0\nDA:4,7\nBRDA:2,0,0,10\nBRDA:2,0,1,0\nBRDA:2,0,2,7\nBRF:3\nBRH:2\n"},
      {output_format::llvm_json, "\"name\":\"_Z6choosei\",\"regions\":[[1,0,4,0,10,0,0,0]]"},
      {output_format::cobertura, "condition-coverage=\"66% (2/3)\""},
      {output_format::table, "75.00%"},
      {output_format::function_table, "choose(int)"},
      {output_format::missed, "choose.cpp:3\n"},
      {output_format::markdown, "66.66% (2/3)"},
      {output_format::report_json, "more_arms"},
      {output_format::source, "[Arm 1: 10, Arm 2: 0, Arm 3: 7]"},
      {output_format::html, "case 1: return &lt;1&gt;;</mark>"}};
  for (const auto& [format, part] : expected) {
    const std::string text = written(all, {.format = format,
                                           .source = {.branches = coverage::branch_style::count},
                                           .demangle = coverage::demangle_function});
    INFO(text);
    CHECK(has(text, part));
  }
  const coverage::threshold least[] = {
      {coverage::metric::lines, 75}, {coverage::metric::branches, 70}, {coverage::metric::regions, 1}};
  const std::vector<coverage::shortfall> failures = check(all, least);
  REQUIRE(failures.size() == 2);
  CHECK((failures[0].threshold.metric == coverage::metric::regions && !failures[0].doubt.empty()));
  CHECK(failures[1].needed == 1);

  write_file(path, "1\n2 // LCOV_EXCL_BR_LINE\n3 // LCOV_EXCL_LINE\n4\n");
  const coverage::summary marked = must(coverage::from_files(files)).totals();
  CHECK((marked.lines == coverage::figure{3, 3} && marked.branches.total == 0));
}

TEST_CASE("a user's file with an impossible record is refused") {
  const auto error_for = [](const coverage::file& one) {
    return must_fail(coverage::from_files({&one, 1})).code();
  };
  CHECK(error_for({}) == errc::invalid_argument);
  CHECK(error_for({.path = "a.c", .lines = {{0, 1}}}) == errc::invalid_argument);
  CHECK(error_for({.path = "a.c", .lines = {{1U << 30, 1}}}) == errc::limit_exceeded);
  CHECK(error_for({.path = "a.c", .decisions = {{.line = 1, .vectors = {{"TF"}}}}}) == errc::invalid_argument);
}

TEST_CASE("binaries and profiles load from memory") {
  const std::string object = coverage_object({"/f.c", "/m.h"}).function("f", 1, mapping_with_macros(2)).bytes();
  const std::string counts = "f\n1\n2\n7\n0\n", other = "g\n1\n1\n1\n";
  const coverage::results all = must(
      coverage::load({.binaries = {{.path = "f.o", .bytes = as_bytes(object)}},
                      .profiles_in_memory = {
                          {"first", as_bytes(counts)}, {"other", as_bytes(other)}, {"second", as_bytes(counts)}}}));
  CHECK(all.file(0).functions.at(0).count == 14);
  const coverage::account& account = all.account();
  CHECK(account.binaries.at(0).fate == coverage::binary_fate::ran);
  CHECK(account.profiles.at(0).binaries == std::vector<std::size_t>{0});
  CHECK(account.profiles.at(1).fate == coverage::profile_fate::fits_no_binary);
  CHECK(account.sources.size() == 2);
}

TEST_CASE("a gate can't judge results that leave a mismatched function out") {
  const std::string object = coverage_object({"/f.c", "/m.h"})
                                 .function("f", 1, mapping_with_macros(1))
                                 .function("g", 1, mapping_with_macros(2))
                                 .bytes();
  const std::string counts = "f\n1\n2\n7\n0\n\ng\n2\n1\n1\n";
  const coverage::threshold least[] = {{coverage::metric::lines, 1}};
  for (const bool keeps : {false, true}) {
    const coverage::results all = must(coverage::load(
        {.binaries = {{.path = "f.o", .bytes = as_bytes(object)}}, .profiles_in_memory = {{"", as_bytes(counts)}}},
        {.combine = coverage::combine_mode::llvm, .keep_mismatched = keeps}));
    CHECK(all.totals().instantiations == coverage::figure{keeps ? 2U : 1U, 1});
    CHECK(check(all, least).empty() == keeps);
  }
}

TEST_CASE("JSON that would be too large is refused before any of it is written") {
  const std::string object = coverage_object({"/f.c", "/m.h"}).function("f", 1, mapping_with_macros(16000)).bytes();
  const coverage::results all = must(coverage::load({{{.path = "f.o", .bytes = as_bytes(object)}}}));
  memory_sink out;
  const diagnostic refusal = must_fail(coverage::write(all, out, {.format = output_format::llvm_json}));
  CHECK(
      (refusal.code() == errc::limit_exceeded && has(refusal.message(), "skip_expansions") && out.text().empty()));
  CHECK(written(all, {.format = output_format::llvm_json, .exports = {.skip_expansions = true}}).size() < 4000000);
}

TEST_CASE("the names of Rust and C++ are demangled") {
  CHECK(coverage::demangle_function("_RNvCs1234_1a4used") == "a::used");
  CHECK(coverage::demangle_function("_ZN1a4used17h0123456789abcdefE") == "a::used");
  CHECK(coverage::demangle_function("a.cpp:_ZL1fv") == "a.cpp: f()");
  CHECK(coverage::demangle_function("a.c:_Rate").empty());
}

}  // namespace coverage_sources_test
