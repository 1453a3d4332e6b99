#include "instr/helpers.hpp"
#include "profcore/detail/base/byte_buffer.hpp"

namespace instr_test {

inline std::string heap_file(const std::string& name) { return read_file(fixture("instr/heap/" + name)); }

inline std::string yaml_of(const instr::heap_profile& heap) {
  memory_sink out;
  must(instr::write_yaml(heap, out));
  return out.text();
}

TEST_CASE("loading and saving carries each version of the heap section to its new place") {
  for (const std::string name : {"v2.profdata", "v3.profdata", "v4.profdata"}) {
    const std::string file = heap_file(name);
    const instr::heap_profile expected = must(instr::read_heap(memory_stream(file)));
    CHECK(summarize(expected).contexts == 2);
    CHECK(summarize(expected).max_cold_size == 8192);
    const instr::profile data = parse(file);
    CHECK(yaml_of(must(heap_of(data))) == yaml_of(expected));
    const std::string moved =
        written(data, {.filter = [](std::string_view function) { return function == "main"; }});
    CHECK(moved.size() < file.size());
    CHECK(yaml_of(must(instr::read_heap(memory_stream(moved)))) == yaml_of(expected));
  }
}

TEST_CASE("heap profiles keep each run's allocations, and unite their calls and static data") {
  const std::string first = heap_file("all.yaml");
  const std::string second =
      "HeapProfileRecords: [{GUID: main, CallSites: [{Frames: [{Function: main, LineOffset: 9, "
      "Column: 1, IsInlineFrame: false}]}]}]\n";
  instr::merger sum;
  must(sum.add(memory_stream(second)));
  must(sum.add(memory_stream(first), 3));
  must(sum.snapshot());
  must(sum.add(merged({first})));
  const instr::profile data = must(sum.finish());
  CHECK(bytes_of(data) == bytes_of(merged({first, first, second}, {1, 3, 1})));
  const instr::heap_profile heap = must(heap_of(data));
  counts sizes;
  for (const instr::heap_function& function : heap.functions) {
    CHECK(function.calls.size() == (function.name_hash == name_hash("main") ? 2 : 0));
    for (const instr::heap_allocation& each : function.allocations) sizes.push_back(each.figures.total_size);
  }
  std::sort(sizes.begin(), sizes.end());
  CHECK(sizes == counts{160, 3 * 160, 8192, 3 * 8192});
  CHECK(heap.data_accesses.at(1).symbol == "table");
  CHECK(heap.data_accesses.at(1).count == 400);
  CHECK_FALSE(must(sum.finish()).kind().memprof);
}

TEST_CASE("heap YAML reads the same however it was saved, and its faults have a line") {
  const std::string clean = heap_file("all.yaml");
  for (const std::string& variant : saved_variants(clean))
    CHECK(yaml_of(must(instr::read_heap(memory_stream(variant)))) ==
          yaml_of(must(instr::read_heap(memory_stream(clean)))));
  const auto error_with = [&](std::string_view old, std::string_view replacement) {
    const std::string text = std::string(clean).replace(clean.find(old), old.size(), replacement);
    return must_fail(instr::read_heap(memory_stream(text, "in")));
  };
  check_mentions(error_with("GUID: make", "GUID: 123"), "in:3: expected a function's name or its hash in hex");
  check_mentions(error_with("AllocCount: 2", "AllocCount: 4294967296"),
                 "in:10: 4294967296 is too large for 'AllocCount'");
  check_mentions(must_fail(instr::read_heap(memory_stream(clean), {.limits = {.max_result_bytes = 500}})),
                 "max_result_bytes");
  check_mentions(parse_error(clean), "this is a heap profile");
}

TEST_CASE("raw heap profiles of each version") {
  const instr::source_place places[] = {{"outer", 1, 10, 1}, {"inlined", 2, 20, 2}};
  const instr::profiled_binary program{
      "program", "id", [&](std::uint64_t address) { return std::span(places).first(address == 0x10 ? 2 : 0); }};
  for (const std::uint64_t version : {3U, 4U, 5U}) {
    detail::byte_buffer file;
    const auto put = [&](std::initializer_list<std::uint64_t> words) {
      for (const std::uint64_t word : words) file.put_u64(word);
    };
    const std::uint64_t stacks = 136 + (version == 3 ? 132 : version == 4 ? 152 : 146);
    put({0xff6d70726f667281, version, stacks + 48, 48, 120, stacks, 1, 0x1000, 0x2000, 0x1000, 2, 'i' | 'd' << 8, 0,
         0, 0, 1, 7});
    file.put_u32(5);
    file.put_repeated(0, 128);
    if (version > 3) {
      file.put_u32(1);
      put({0xdead});
      version == 4 ? put({4096}) : file.put_u16(0x1800);
    }
    put({1, 7, 3, 0x1010, 0x1010, 0x9999});
    const instr::heap_profile heap =
        must(instr::read_heap(memory_stream(file.text()), {.profiled_binaries = {&program, 1}}));
    CHECK(heap.frames.at(0) == instr::heap_frame{1, 10, 1, false});
    REQUIRE(heap.functions.size() == 2);
    const instr::heap_allocation& found = heap.functions[0].allocations.at(0);
    CHECK(heap.frames.at(found.stack) == instr::heap_frame{2, 20, 2, true, 0});
    CHECK(found.figures.blocks == 5);
    CHECK(found.histogram == (version == 3 ? counts{} : counts{4096}));
  }
}

TEST_CASE("a caller's heap profile is checked") {
  instr::merger sum;
  CHECK(must_fail(sum.add(instr::heap_profile{.frames = {{.caller = 0}}})).code() == errc::invalid_argument);
  CHECK(must_fail(sum.add(instr::heap_profile{.functions = {{.calls = {{0}}}}})).code() == errc::invalid_argument);
  CHECK_FALSE(must(sum.finish()).kind().memprof);
}

TEST_CASE("functions that the same runs call share pages") {
  // Four features of a page each, interleaved in a rare first run.
  std::vector<instr::temporal_trace> traces(5, {100});
  traces[0].weight = 1;
  for (std::uint64_t function = 0; function < 4 * instr::functions_a_page; ++function) {
    traces[0].functions.push_back(function);
    traces[1 + detail::to_size(function % 4)].functions.push_back(function);
  }
  const std::span<const instr::temporal_trace> features = std::span(traces).subspan(1);
  CHECK(instr::page_fault_area(instr::order_functions(traces), features) == 4 * instr::functions_a_page);
  CHECK(instr::page_fault_area(traces[0].functions, features) > 8 * instr::functions_a_page);
  CHECK(instr::order_functions(traces, thread_executor(3)) == instr::order_functions(traces));
  CHECK(instr::order_functions({}).empty());
}

}  // namespace instr_test
