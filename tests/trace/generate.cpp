#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "profcore/detail/trace/count/counter_rules.hpp"
#include "profcore/io/read_text.hpp"
#include "support/made_binary.hpp"
#include "trace/helpers.hpp"
#include "trace/is_normal.hpp"

namespace trace_test {
namespace {

std::string profile_text(const trace::counters& counts, table_symbolizer& code,
                         const trace::generate_options& options = {}) {
  memory_sink out;
  const sample::profile samples = must(trace::generate(counts, code, options));
  CHECK(support::is_normal(samples));
  must(sample::write(samples, out, {.format = file_format::sample_text}));
  return out.text();
}

TEST_CASE("counters are read back, however they were saved") {
  const trace::code_layout layout = toy_program().layout();
  for (const bool has_stacks : {false, true}) {
    const trace::counters counts = must(count_toy(random_script(5, 100, has_stacks), lenient()));
    for (const auto origin :
         {trace::address_origin::code_segment, trace::address_origin::first_segment, trace::address_origin::zero}) {
      CHECK(text_of(must(trace::read(chopped_stream(text_of(counts, {.origin = origin})), layout, origin))) ==
            text_of(counts));
    }
    for (const std::string& variant : saved_variants(text_of(counts))) {
      CHECK(text_of(must(trace::read(memory_stream(variant), layout))) == text_of(counts));
    }
  }
  const std::string with_calls = "[]\n  0\n  1\n  ffffffffffbff001->0:2\n[0x8 @ 0x11]\n  1\n  20-26:3\n  0\n";
  CHECK(text_of(must(trace::read(memory_stream(with_calls), layout))) == with_calls);
  CHECK(text_of(must(trace::read(memory_stream(loop_counters(1) + loop_counters(2)), layout))) == loop_counters(3));
}

TEST_CASE("damaged counters are refused with their line") {
  const std::pair<const char*, const char*> cases[] = {
      {"", "holds no counters"},
      {"2\n4-8:1\n", "c:2: the file ends"},
      {"1\n4->8:1\n0\n", "c:2: expected one of the ranges as HEX-HEX:COUNT"},
      {"1\n8-4:1\n0\n", "c:2: expected a range that ends after"},
      {"[main:x @ f]\n0\n0\n", "c:1: expected a context"},
      {"[f]\n0\n0\n[0x1]\n0\n0\n", "c:4: expected a context of the same form"},
  };
  for (const auto& [text, message] : cases)
    check_mentions(must_fail(trace::read(memory_stream(text, "c"), {})), message);
}

TEST_CASE("recursion is collapsed, shortest repeats first, and then the depth is limited") {
  const auto shortened = [](std::string_view frames, std::uint32_t longest = ~0U, std::uint32_t depth = ~0U) {
    std::vector<char> context(frames.begin(), frames.end());
    trace::detail::shorten_context(context, longest, depth);
    return std::string(context.begin(), context.end());
  };
  CHECK(shortened("aaab") == "ab");
  CHECK(shortened("mabcabcabcx") == "mabcx");
  CHECK(shortened("abbabbc") == "abc");
  CHECK(shortened("abbabbc", 1) == "ababc");
  CHECK(shortened("aab", 0) == "aab");
  CHECK(shortened("mababx", ~0U, 2) == "bx");
}

TEST_CASE("a line has the count of its hottest instruction, and a total counts bytes") {
  table_symbolizer code = toy_program();
  const trace::counters counts = must(count_toy("10\n" + loop_line()));
  CHECK(profile_text(counts, code) ==
        "main:130:0\n 0: 0\n 1: 0\n 3: 10 leaf:10\n 4.1: 10\n 5: 0\n 6: 0\n 2: mix:40\n  1: 10\nleaf:80:10\n 0: "
        "10\n 1: 20\n 2: 0\n");
  CHECK(profile_text(counts, code, {.totals_from_lines = true}).starts_with("leaf:30:10\n"));
  CHECK(profile_text(counts, code, {.refine = {.trim_cold = true, .cold_count = 100}}).find("leaf:80") ==
        std::string::npos);
  CHECK(trace::density(must(trace::generate(counts, code))) == doctest::Approx(30.0 / 7));
  CHECK(must_fail(trace::generate(counts, code, {.list_symbols = true})).code() == errc::invalid_argument);
}

TEST_CASE("contexts are kept, merged when cold, or nested") {
  table_symbolizer code = toy_program();
  const trace::counters counts = must(count_toy("10\n\t401024\n\t40100d\n" + loop_line()));
  CHECK(profile_text(counts, code, {.refine = {.merge_cold_contexts = false, .nest_contexts = false}}) ==
        "[main]:40:0\n 2: 10 mix:10\n 3: 10 leaf:10\n 4.1: 10\n[main:3 @ leaf]:40:10\n 0: 10\n 1: 20\n"
        "[main:2 @ mix]:10:0\n 1: 10\n !Attributes: 1\n");
  CHECK(profile_text(counts, code, {.refine = {.nest_contexts = false, .hot_count = 20}})
            .ends_with("[mix]:10:0\n 1: 10\n"));
  CHECK(profile_text(counts, code).starts_with("main:70:0\n 4.1: 10\n 2: mix:10\n"));
}

TEST_CASE("the pre-inliner keeps the contexts that it would inline, and adds the others to their functions") {
  table_symbolizer code = toy_program();
  const trace::counters counts = must(count_toy("10\n\t401024\n\t40100d\n" + loop_line()));
  const auto decided = [&](const trace::preinline_options& options, std::uint64_t cold) {
    const sample::profile samples = must(trace::generate(
        counts, code, {.refine = {.nest_contexts = false, .cold_count = cold}, .preinline = options}));
    CHECK((samples.kind.preinlined && support::is_normal(samples)));
    std::string text;
    for (const sample::function& each : samples.functions)
      text += detail::concat({"[", full_name(each), "]", each.total, "/", each.attributes});
    return text;
  };
  CHECK(decided({}, 1) == "[main]40/0[main:2 @ mix]10/3[main:3 @ leaf]40/2");
  CHECK(decided({}, 10) == "[leaf]40/0[main]40/0[mix]10/1");
  CHECK(decided({.replay = true}, 1) == "[leaf]40/0[main]40/0[main:2 @ mix]10/3");
  // `mix` has 4 bytes, `leaf` 10, and `main` 20 of its own.
  // Cold calls have no say in the order, so `mix` has had its turn before `main`.
  CHECK(decided({.cold_threshold = 10}, 10) == decided({}, 10));
  CHECK(decided({.cold_threshold = 11}, 10) == "[main]40/0[main:3 @ leaf]40/2[mix]10/1");
  CHECK(decided({.min_limit = 0, .max_limit = 24}, 1) == "[leaf]40/0[main]40/0[main:2 @ mix]10/3");
}

TEST_CASE("sampled addresses count for their lines, and the first block for the calls") {
  table_symbolizer code = toy_program();
  const trace::counters counts{.blocks = {{}}, .ips = {{0x401004, 2}, {0x401020, 3}, {0x401021, 5}, {0x401026, 7}}};
  CHECK(profile_text(counts, code) == "leaf:15:7\n 0: 5\n 1: 7\nmain:2:2\n 2: mix:2\n  1: 2\n");
}

TEST_CASE("code without lines is an error, and so is a symbolizer's") {
  const trace::counters counts = must(count_toy(loop_line()));
  table_symbolizer bare(toy_program().layout(), "I 401004 4 other\n");
  check_mentions(must_fail(trace::generate(counts, bare)), "compile it with -g");
  struct broken : table_symbolizer {
    static result<void> frames_at(std::uint64_t, std::vector<trace::source_frame>&) {
      return diagnostic(errc::io, "no lines today");
    }
  } code{toy_program()};
  check_mentions(must_fail(trace::generate(counts, code)), "no lines today");
}

TEST_CASE("a user's counters are checked before they are used") {
  table_symbolizer code = toy_program();
  trace::counters counts{.contexts = trace::context_form::frames, .blocks = {{.frames = {{0}}}}};
  CHECK(must_fail(trace::write(counts, memory_sink())).code() == errc::invalid_argument);
  CHECK(must_fail(trace::generate(counts, code)).code() == errc::invalid_argument);
  counts.names = {"f"};
  counts.blocks[0].frames.resize(100'000);
  CHECK(must_fail(trace::generate(counts, code)).code() == errc::limit_exceeded);
}

/// It is asked only through the public calls, as any user's symbolizer is.
struct wrapped_symbolizer : trace::elf_symbolizer {
  std::size_t parts_listed = 0;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  result<void> parts_of(const trace::function_range& part, std::vector<trace::function_range>& out) {
    const std::size_t before = out.size();
    result<void> outcome = trace::elf_symbolizer::parts_of(part, out);
    parts_listed += out.size() - before;
    return outcome;
  }
};

TEST_CASE("threads, and the stock symbolizer's short cut, give the profile of any other symbolizer") {
  // Enough code for two threads. Names repeat all through it, and some inlinees have none.
  constexpr std::uint64_t functions = 66, size = 2048;
  std::vector<made_binary::function> unit;
  trace::counters counts{.blocks = {{}}};
  for (std::uint64_t i = 0; i < functions; ++i) {
    const std::uint64_t address = made_binary::text_address + i * (size + 16);
    unit.push_back({"f" + std::to_string(i % 3), address, size, i % 2 == 0 ? "g.llvm.7" : ""});
    counts.blocks[0].ranges.push_back({address + 4, address + 40, i + 1});
    counts.blocks[0].branches.push_back({address + 20, made_binary::text_address, 1});
  }
  counts.blocks[0].branches.push_back(counts.blocks[0].branches[3]);  // It leads back to a part that is done.
  made_binary made;
  made.add_unit(unit);
  const scratch_directory folder;
  write_file(folder / "made", made.bytes());
  trace::elf_symbolizer code = must(trace::elf_symbolizer::open(folder / "made"));
  const sample::profile samples = must(trace::generate(counts, code, {}, thread_executor(2)));
  CHECK(support::is_normal(samples));
  REQUIRE(samples.functions.size() == 3);
  const sample::function& first = samples.functions[0];
  CHECK((first.head == functions + 1 && first.body[0].count == 64 && first.body[1].targets.at(0).count == 12));
  REQUIRE(first.inlinees.size() == 1);
  CHECK((first.inlinees[0].name == "g" && first.inlinees[0].body.at(0).count == 61));

  wrapped_symbolizer wrapped{std::move(code)};
  CHECK((must(trace::generate(counts, wrapped, {}, thread_executor(2))) == samples));
  CHECK(wrapped.parts_listed == functions);

  std::string damaged = made.bytes();
  damaged.at(damaged.rfind(std::string_view("\4\0\24\0\0\0\1\1\1", 9))) = 9;
  write_file(folder / "damaged", damaged);
  trace::elf_symbolizer broken = must(trace::elf_symbolizer::open(folder / "damaged"));
  check_mentions(must_fail(trace::generate(counts, broken, {}, thread_executor(2))),
                 "the line table has version 9");
}

TEST_CASE("threads give the contexts of one thread, from the trace to the profile") {
  // Enough ranges for the threads to share the functions' scopes, and enough contexts to share their lists.
  constexpr std::uint64_t functions = 80, size = 128, start = made_binary::text_address;
  std::vector<made_binary::function> unit;
  for (std::uint64_t i = 0; i < functions; ++i)
    unit.push_back({"f" + std::to_string(i), start + i * size, size, "g" + std::to_string(i % 7)});
  made_binary made;
  made.add_unit(unit);
  const scratch_directory folder;
  write_file(folder / "made", made.bytes());
  const auto run = [&](auto threads) {
    trace::elf_symbolizer code = must(trace::elf_symbolizer::open(folder / "made"));
    trace::aggregator sum(code, {.fit = {100}});
    for (std::uint64_t i = 0; i < 10 * functions; ++i) {
      const std::uint64_t entry = start + i % functions * size, last = entry + 40 + i / functions * 4;
      const trace::branch<> branches[] = {{last, entry + 8}, {entry + 100, entry + 4}};
      const std::uint64_t frames[] = {entry + 8};
      must(sum({.branches = branches, .frames = frames, .weight = i + 1}));
    }
    const trace::counters counts = must(sum.finish(threads));
    const sample::profile samples =
        must(trace::generate(counts, code, {.preinline = trace::preinline_options()}, threads));
    CHECK(counts.blocks.size() == 2 * functions);
    CHECK(samples.functions.size() >= functions);
    return std::tuple(text_of(counts), samples, trace::density(samples, sample::hot_cutoff, threads));
  };
  CHECK((run(thread_executor(3)) == run(inline_executor())));
}

#if !defined(_WIN32)

/// Recordings of real hardware, which are too large, and not ours, to keep here.
std::string corpus_path(const std::string& name) {
  const char* const root = std::getenv("PROFCORE_CORPUS");
  return (root != nullptr ? root : fixture("../../../shared/corpus")) + "/perf/" + name;
}

std::string unpacked(const std::string& name) {
  std::FILE* const pipe =
      popen(("xz -dc '" + corpus_path(name) + ".xz'").c_str(), "r");  // NOLINT(bugprone-command-processor)
  REQUIRE(pipe != nullptr);
  const result<std::string> bytes = read_text(file_stream::from_descriptor(fileno(pipe), name));
  REQUIRE(pclose(pipe) == 0);
  return must(bytes);
}

/// Keeps to the rules for a skip in tests/support/harness.sh.
bool has_corpus() {
  if (std::filesystem::exists(corpus_path("hardware"))) return true;
  const char* const root = std::getenv("PROFCORE_CORPUS");
  const bool is_waived = root != nullptr && std::string_view(root) == "none";
  CHECK_MESSAGE((is_waived || std::getenv("PROFCORE_REQUIRE_PEERS") == nullptr), "the corpus is missing");
  std::puts("skipped: the tests of hardware recordings need the external corpus (set PROFCORE_CORPUS)");
  return false;
}

TEST_CASE("a hardware recording gives llvm-profgen's and AutoFDO's results, with a user's symbolizer") {
  if (!has_corpus()) return;
  table_symbolizer code({.name = "test.binary", .segments = {{0, 0x400000, 0x9f94}}},
                        unpacked("hardware/gzip-lbr.insns.txt"));
  const auto count = [&](const std::string& bytes, trace::counting_rule rule) {
    trace::aggregator sum(code, {.rule = rule});
    must(sum.add(memory_stream(bytes)));
    return must(sum.finish());
  };
  const trace::counters counts = count(unpacked("hardware/gzip-lbr.script"), trace::counting_rule::instructions);
  CHECK(text_of(counts) == read_file(corpus_path("hardware/gzip-lbr.unsymbolized.txt")));
  CHECK(profile_text(counts, code) == read_file(corpus_path("hardware/gzip-lbr.proftext")));
  CHECK(text_of(count(unpacked("hardware/gzip-lbr.data"), trace::counting_rule::addresses),
                {trace::counter_format::autofdo}) == read_file(corpus_path("hardware/gzip-lbr.autofdo.txt")));
}

/// What perf.data and its script have in common, as numbers.
struct common_content {
  std::vector<std::uint64_t> samples, mappings;
  std::uint64_t first_mapping = 0;

  void operator()(const trace::mapping& mapped) {
    if (mappings.empty()) first_mapping = mapped.address;
    mappings.insert(mappings.end(), {mapped.address, mapped.size, mapped.offset, mapped.is_executable,
                                     name_hash(mapped.path), name_hash(mapped.build_id)});
  }
  void operator()(const trace::branch_sample<>& taken) {
    samples.push_back(taken.frames.empty() ? taken.ip : 0);
    // This perf prints frames as file offsets.
    for (const std::uint64_t frame : taken.frames)
      samples.push_back(frame >= first_mapping ? frame - first_mapping : frame);
    for (const trace::branch<>& each : taken.branches)
      samples.insert(samples.end(), {each.from, each.to, each.mispredicted});
  }
};

TEST_CASE("each perf.data yields the samples and mappings of its script") {
  if (!has_corpus()) return;
  for (const std::string name : {"hardware/gzip-lbr", "hardware/arm64-kernel", "hardware/arm64-vmlinux",
                                 "cpu-clock/callgraph", "cpu-clock/buildid-mmap", "cpu-clock/pipe"}) {
    INFO(name);
    common_content data, script;
    warning_log warnings;
    const trace::scan_options options{.on_warning = warnings.handler()};
    const trace::trace_info info = must(trace::scan(memory_stream(unpacked(name + ".data")), data, options));
    CHECK(must(trace::scan(memory_stream(unpacked(name + ".script")), script, options)).samples == info.samples);
    CHECK(info.samples > 20);
    CHECK((data.samples == script.samples));
    CHECK((data.mappings == script.mappings));
    for (const diagnostic& warning : warnings.all) FAIL_CHECK(warning.text());
  }
}

#endif

}  // namespace
}  // namespace trace_test
