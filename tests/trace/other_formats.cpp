#include "profcore/detail/trace/read/trace_format.hpp"
#include "trace/helpers.hpp"

namespace trace_test {
namespace {

TEST_CASE("the text profiles of other families are no traces") {
  const std::pair<std::string_view, std::string_view> profiles[] = {
      {":ir\nmain\n# Func Hash:\n10\n# Num Counters:\n1\n# Counter Values:\n108\n", "found instr-text"},
      {":ir\nmain\n10\n1\n108\n", "found instr-text"},
      {"add\n10\n1\n108\n", "found instr-text"},
      {"1 main 1b 1 step/1 0 0 12\n1 main 21 1 main 23 2 11\n", "found bolt-fdata"},
      {"boltedcollection\n1 main 1b 1 step/1 0 0 12\n", "found bolt-fdata"},
      {"no_lbr cycles:\n1 main 1b 12\n", "found bolt-fdata"},
      {"HeapProfileRecords:\n  - GUID: 1\n", "found heap-yaml"}};
  for (const auto& [text, found] : profiles)
    check_mentions(must_fail(trace::scan(memory_stream(text), [](const trace::branch_sample<>&) {})), found);
}

TEST_CASE("a script that resembles a profile is still a script") {
  for (const std::string_view text :
       {"401234\n401238\n401240\n", "          401234\n          401238\n          401240\n",
        "ffffffff81000000\n401238\n401240\n", "2\n\t401234\n\t401238\n", ":1234  1234 \n\t401234\n\t401238\n",
        "1  1234 1234\n\t401234\n\t401238\n"}) {
    INFO(text);
    const result<file_format> format = trace::detail::trace_format(as_bytes(text));
    CHECK((format && *format == file_format::perf_script));
  }
}

TEST_CASE("the narrow reader of perf.data says what it found") {
  const auto refusal = [](std::string_view content) {
    return must_fail(trace::scan_as_perf_data(memory_stream(content), [](const trace::branch_sample<>&) {}));
  };
  check_mentions(refusal(""), "found nothing");
  check_mentions(refusal("a note\n"), "found text");
  check_mentions(refusal(":ir\nmain\n10\n1\n108\n"), "found instr-text");
  check_mentions(refusal(" 401234 0x401234/0x401240/P/-/-/0\n"), "found perf-script");
  check_mentions(refusal("\xfd\x37zXZ"), "unpack it with 'xz -d'");
}

}  // namespace
}  // namespace trace_test
