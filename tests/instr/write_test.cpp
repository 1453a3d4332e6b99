#include "instr/helpers.hpp"

namespace instr_test {

TEST_CASE("the bytes are those that LLVM wrote") {
  for (const std::string name :
       {"18-fe", "19-fe", "22-fe", "22-ir", "22-byte-entry", "22-vtable", "23-ir", "23-mcdc-wide"}) {
    INFO(name);
    const std::uint32_t version = must(instr::indexed_version_for_llvm(std::stoul(name)));
    CHECK(written(parse(case_file("clang" + name + ".profraw")), {.indexed_version = version}) ==
          case_file("clang" + name + ".profdata"));
  }
  const instr::profile both = merged({case_file("clang22-fe.profraw"), case_file("clang22-fe-run2.profraw")});
  CHECK(written(both, {.indexed_version = 13}) == case_file("clang22-fe-merged.profdata"));
  must_fail(instr::indexed_version_for_llvm(11));
}

struct choice {
  std::uint32_t version;
  bool is_assumed;
  friend bool operator==(const choice&, const choice&) = default;
};

choice default_version(const std::vector<std::string>& inputs) {
  warning_log warnings;
  const std::string file = written(merged(inputs), {.on_warning = warnings.handler()});
  return {parse(file).metadata().version, warnings.has(errc::assumption)};
}

std::string front_end_raw(const counts& hashes) {
  raw_builder<> raw{.flags = 0};
  for (const std::uint64_t hash : hashes) raw.functions.push_back({"f", hash, {1}});
  return raw.build();
}

TEST_CASE("the default version is one that the inputs' compiler reads") {
  const std::pair<std::string, choice> cases[] = {
      {"9-ir.profraw", {7, true}},          {"13-ir.profraw", {7, false}},  {"16-fe.profraw", {7, false}},
      {"17-temporal.profraw", {10, false}}, {"18-fe.profraw", {11, false}}, {"22-ir.profraw", {12, false}},
      {"22-ir.profdata", {13, false}},      {"23-ir.profraw", {14, false}}, {"22-ir.proftext", {7, false}}};
  for (const auto& [name, expected] : cases) {
    INFO(name);
    CHECK(default_version({case_file("clang" + name)}) == expected);
  }
  CHECK(default_version({case_file("clang14-fe.profraw"), case_file("clang18-mcdc.profraw")}) == choice{11, true});
}

TEST_CASE("front-end hashes tell clang 22 from its predecessors") {
  constexpr std::uint64_t packed = 0x18, digest = 0x0123456789abcdc0;
  CHECK(default_version({front_end_raw({packed})}) == choice{12, false});
  CHECK(default_version({front_end_raw({packed, digest, digest | std::uint64_t{1} << 63})}) == choice{12, false});
  CHECK(default_version({front_end_raw({packed, digest})}) == choice{13, true});
  CHECK(default_version({front_end_raw({digest, 2 * digest, 3 * digest, 4 * digest, 5 * digest, 6 * digest})}) ==
        choice{13, false});
  CHECK(default_version({written(parse(front_end_raw({packed})), {}), written(parse(front_end_raw({digest})), {})})
            .version == 13);

  warning_log warnings;
  written(parse(front_end_raw({packed, all_ones})), {.indexed_version = 13, .on_warning = warnings.handler()});
  check_mentions(warnings.all.at(0), "1 function out of date");
}

TEST_CASE("what a format cannot hold is named") {
  const auto loss = [](const std::string& file, instr::write_options options) {
    warning_log warnings;
    options.on_warning = warnings.handler();
    CHECK(parse(written(parse(file), options)).records().size() == parse(file).records().size());
    return warnings.all.at(0);
  };
  check_mentions(loss(case_file("clang16-binary-id.profraw"), {}),
                 "binary ids, which indexed version 7 cannot hold; if your LLVM is 16 or later");
  check_mentions(loss(case_file("clang18-mcdc.profraw"), {.indexed_version = 10}), "MC/DC bitmaps");
  check_mentions(loss(case_file("clang22-vtable.profraw"), {.indexed_version = 11}), "vtable value sites");
  check_mentions(loss(case_file("clang22-temporal.profraw"), {.indexed_version = 9}), "temporal traces");
  check_mentions(loss(case_file("clang22-byte-entry.profraw"), {.format = file_format::instr_text}),
                 "function-entry-only");
  std::string with_memprof = case_file("clang22-ir.profdata");
  with_memprof[15] |= 0x40;
  warning_log reading;
  CHECK_FALSE(must(instr::read(memory_stream(with_memprof), {.on_warning = reading.handler()})).kind().memprof);
  CHECK(mentions(reading, "(MemProf) section: expected 2 to 4, found 0; it is left out"));
}

TEST_CASE("sparse output drops a name only if all its records are zero") {
  const instr::profile data = parse("f\n1\n1\n0\nf\n2\n1\n1\ng\n1\n1\n0\nh\n1\n1\n0\n$1\n1\n");
  const instr::profile sparse = parse(written(data, {.sparse = true}));
  CHECK((sparse.find("f").size() == 2 && sparse.find("g").empty() && sparse.find("h").size() == 1));
  CHECK(parse(written(data, {.filter = [](std::string_view name) { return name == "g"; }})).records().size() == 1);
}

TEST_CASE("vtable names are kept on request") {
  const std::string text = written(parse(bytes_of(parse(case_file("clang22-vtable.profraw")))),
                                   {.format = file_format::instr_text, .keep_vtable_names = true});
  CHECK(text.find("_ZTV6Square:30") != std::string::npos);
}

TEST_CASE("the summary and the overlap follow their definitions") {
  const instr::profile base = parse("f\n1\n2\n30\n10\ng\n1\n1\n60\n"),
                       test = parse("f\n1\n2\n10\n10\ng\n2\n1\n15\nh\n1\n1\n15\n");
  const instr::summary figures = instr::summarize(base.records());
  CHECK(counts{figures.functions, figures.counters, figures.max_function_count, figures.max_internal_count,
               figures.total_count} == counts{2, 3, 60, 10, 100});
  const instr::overlap_report report = instr::overlap(base, test);
  CHECK(report.overlap.counters == doctest::Approx(0.3));
  CHECK(report.mismatched.counters == doctest::Approx(0.3));
  CHECK(report.test_only.counters == doctest::Approx(0.3));
  CHECK(report.functions.at(0).overlap.counters == doctest::Approx(0.75));
}

}  // namespace instr_test
