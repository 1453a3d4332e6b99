#include "profcore/coverage.hpp"

#include "support/made_coverage.hpp"
#include "support/test.hpp"

namespace coverage_test {
using namespace profcore;
using namespace support;

std::string container(const std::string& name) { return fixture("coverage/containers/" + name); }

std::string written(const coverage::results& all, coverage::output_format format) {
  memory_sink out;
  must(coverage::write(all, out, {.format = format}));
  return out.text();
}

coverage::results macros(const coverage::load_options& options = {}) {
  return must(coverage::load({{{container("elf-i386.o")}}, {container("macros.profdata")}}, options));
}

TEST_CASE("every container gives the lcov of llvm-cov 22") {
  const auto lcov = [](const std::string& binary, const std::string& profile) {
    return written(must(coverage::load(
                       {{{container(binary), binary == "macho-universal" ? "arm64" : ""}}, {container(profile)}},
                       {.combine = coverage::combine_mode::llvm, .obey_markers = false})),
                   coverage::output_format::lcov);
  };
  for (const char* name : {"elf-i386.o", "elf-big-endian.o", "macho-arm64.o", "macho-universal", "coff.obj",
                           "pe.exe", "linked.wasm"}) {
    INFO(std::string(name));
    CHECK(lcov(name, "macros.profdata") == read_file(container("macros.expected.lcov")));
  }
  CHECK(lcov("gnu.a", "pair.profdata") == read_file(container("gnu.a.expected.lcov")));
}

TEST_CASE("a record sink gets each file, and its records add up to the totals") {
  const coverage::results all = macros();
  coverage::summary sum;
  std::vector<std::string_view> paths;
  must(coverage::scan(all, [&](const coverage::file& each) {
    paths.push_back(each.path);
    CHECK(each.summary.lines.total == each.lines.size());
    CHECK(each.summary.regions.total == each.regions.size());
    sum += each.summary;
  }));
  CHECK(paths == all.paths());
  CHECK(sum == all.totals());
  CHECK(sum.functions == coverage::figure{8, 6});
  const auto stop = [](const coverage::file&) { return result<void>(diagnostic(errc::io, "full")); };
  CHECK(must_fail(coverage::scan(all, stop)).code() == errc::io);
}

TEST_CASE("a macro's branch belongs to the line that uses it") {
  const scratch_directory scratch;
  write_file(scratch / "f.o", coverage_object({"/f.c", "/m.h"}).function("f", 1, mapping_with_macros(2)).bytes());
  write_file(scratch / "f.proftext", "f\n1\n2\n7\n0\n");
  const std::string operands[] = {scratch.path()};
  const coverage::results all = must(coverage::load(must(coverage::find_inputs(operands))));
  const coverage::file source = all.file(0);
  REQUIRE(source.branches.size() == 2);
  const coverage::branch& second = source.branches[1];
  CHECK((second.line == 3 && second.path == "/m.h" && second.range.begin == coverage::position{1, 19}));
  CHECK((second.true_count == 7 && second.false_count == 0));
  CHECK(all.totals().branches == coverage::figure{4, 2});
}

TEST_CASE("a threshold is never rounded up to a pass") {
  const coverage::results all = macros();
  const auto missing = [&](std::string_view text) {
    const coverage::threshold least[] = {must(coverage::parse_threshold(text))};
    const std::vector<coverage::shortfall> failures = check(all, least);
    return failures.empty() ? 0 : failures[0].needed;
  };
  CHECK(missing("functions=75") == 0);
  CHECK(missing("functions=75.000000001") == 1);
  CHECK(must_fail(coverage::parse_threshold("functions=100.1")).code() == errc::invalid_argument);
}

TEST_CASE("a patch limits the results to its lines, and a baseline shows what changed") {
  const std::string diff = "--- a/macros.c\n+++ b/macros.c\n@@ -14,0 +15,3 @@\n+a\n+b\n+c\n";
  for (const std::string& text : {diff, diff.substr(0, diff.size() - 1)}) {
    const coverage::patch changes = must(coverage::parse_patch(text));
    const coverage::results all = macros({.patch = &changes});
    CHECK(all.totals().lines == coverage::figure{3, 1});
    CHECK(missed_lines(all.file(0)) == std::vector<coverage::line_range>{{16, 17}});
  }
  const scratch_directory scratch;
  std::string earlier = "SF:/src/macros.c\n";
  const coverage::results now = macros();
  for (const coverage::file whole = now.file(0); const coverage::line& each : whole.lines) {
    const std::uint64_t count = each.number == 15 ? 0 : each.number == 16 ? 3 : each.count;
    earlier += "DA:" + std::to_string(each.number) + "," + std::to_string(count) + "\n";
  }
  for (const std::string& text : saved_variants(earlier + "end_of_record\n")) {
    write_file(scratch / "earlier.info", text);
    const coverage::comparison changes =
        must(compare(macros(), must(coverage::load_baseline(scratch / "earlier.info"))));
    CHECK((changes.gained == 1 && changes.lost == 1));
  }
}

TEST_CASE("a few bytes can't claim more memory than the limit") {
  const scratch_directory scratch;
  write_file(scratch / "f.o",
             coverage_object({"/f.c"}).function("f", 1, ulebs({1, 1, 0, 1, 1, 1, 1, 16000000, 2})).bytes());
  CHECK(must_fail(coverage::load({{{scratch / "f.o"}}}, {.limits = {.max_result_bytes = 1 << 24}})).code() ==
        errc::limit_exceeded);
}

}  // namespace coverage_test
