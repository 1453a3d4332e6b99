#include <filesystem>

#include "helpers.hpp"

namespace instr_test {
namespace {

TEST_CASE("the readers and writers of one instr format agree with those of all") {
  for (const std::string name : {"clang22-vtable", "clang23-mcdc-wide", "clang22-byte-entry"}) {
    CAPTURE(name);
    const std::string text = case_file(name + ".proftext"), indexed = case_file(name + ".profdata");
    const instr::profile of_text = must(instr::read_as_text(memory_stream(text)));
    const instr::profile of_indexed = must(instr::read_as_indexed(memory_stream(indexed)));
    CHECK(bytes_of(of_text) == bytes_of(parse(text)));
    CHECK(bytes_of(of_indexed) == bytes_of(parse(indexed)));

    memory_sink as_text, as_indexed;
    must(instr::write_as_text(of_text, as_text));
    must(instr::write_as_indexed(of_indexed, as_indexed, {.format = file_format::instr_text}));
    CHECK(as_text.text() == text_of(of_text));
    CHECK(as_indexed.text() == written(of_indexed, {}));

    std::size_t seen = 0;
    must(instr::scan_as_text(memory_stream(text), [&](const instr::record&) { ++seen; }));
    must(instr::scan_as_indexed(memory_stream(indexed), [&](const instr::record&) { ++seen; }));
    CHECK(seen == of_text.records().size() + of_indexed.records().size());
  }
}

TEST_CASE("the reader of one instr format names what it can't take") {
  const std::string raw = case_file("clang22-ir.profraw");
  check_mentions(must_fail(instr::read_as_text(memory_stream(raw))), "expected instr-text, found instr-raw");
  check_mentions(must_fail(instr::read_as_indexed(memory_stream("\x1f\x8b"))), "decompressed_stream");
}

TEST_CASE("reading one file gives what merging it alone gives") {
  std::size_t compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator(fixture("instr/cases"))) {
    const std::string name = entry.path().filename().string(), bytes = case_file(name);
    CAPTURE(name);
    instr::merge_options whole_traces;
    whole_traces.max_trace_length = all_ones;
    instr::merger sum(whole_traces);
    const result<instr::profile> read = instr::read(memory_stream(bytes));
    REQUIRE(static_cast<bool>(sum.add(memory_stream(bytes))) == static_cast<bool>(read));
    if (!read) continue;
    const instr::profile merged = must(sum.finish());
    CHECK(read->metadata().version == merged.metadata().version);
    CHECK(bytes_of(*read) == bytes_of(merged));
    CHECK(written(*read, {}) == written(merged, {}));
    ++compared;
  }
  CHECK(compared > 70);
}

}  // namespace
}  // namespace instr_test
