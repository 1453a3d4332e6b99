// Profiles that are large enough to be split between threads, blocks and parts.
#include <random>

#include "instr/helpers.hpp"
#include "profcore/detail/instr/write/summary_builder.hpp"

namespace instr_test {
namespace {

/// Text with namesakes, value sites and bitmaps here and there. The seed changes the counts and a few shapes.
std::string many_functions(int count, unsigned seed) {
  std::minstd_rand random(seed);
  std::string text = ":ir\n";
  for (int i = 0; i < count; ++i) {
    const int name = i % 50 == 1 ? i - 1 : i, counters = random() % 500 == 0 ? 2 : 1;
    text += detail::concat(
        {"_ZN", name % 7, "space", name * 7919, random() % 300 == 0 ? "own" : "", "\n", i, "\n", counters, "\n"});
    for (int j = 0; j < counters; ++j) text += detail::concat({random() % 2 * (random() % 5000), "\n"});
    if (i % 90 == 0) text += detail::concat({"$1\n", random() % 256, "\n"});
    if (i % 40 == 0) text += detail::concat({"1\n1\n1\n2\n8:", random() % 3, "\n", 9 + random() % 3, ":1\n"});
  }
  return text;
}

struct large_files {
  scratch_directory scratch;
  std::vector<std::string> contents = {bytes_of(parse(many_functions(17000, 1))),
                                       bytes_of(parse(many_functions(17000, 2)))};
  std::vector<merge_input> inputs = {{scratch / "a", 1}, {scratch / "b", 3}};

  large_files() {
    for (std::size_t i = 0; i < inputs.size(); ++i) write_file(inputs[i].path, contents[i]);
  }
};

}  // namespace

TEST_CASE_FIXTURE(large_files, "merging and saving in one step gives the bytes of two, on any number of threads") {
  watched_merge plain;
  const instr::profile expected = plain(contents, {1, 3});
  REQUIRE(plain.conflicts.size() > 20);
  const std::string output = scratch / "sum";
  const instr::write_options sparse{.indexed_version = 13, .sparse = true}, text{.format = file_format::instr_text};
  // With two threads each reads a file, and with three they all read both.
  for (const std::size_t count : {1U, 2U, 3U}) {
    merge_report report;
    instr::merge_options options;
    options.report = &report;
    must(instr::merge_and_save(inputs, output, options, sparse, thread_executor(count)));
    CHECK(bool(read_file(output) == written(expected, sparse)));
    CHECK(std::equal(
        report.conflicts.begin(), report.conflicts.end(), plain.conflicts.begin(), plain.conflicts.end(),
        [](const conflict& a, const conflict& b) { return a.function == b.function && a.cause == b.cause; }));
  }
  must(instr::merge_and_save(inputs, output, {}, text, thread_executor(3)));
  CHECK(bool(read_file(output) == text_of(expected)));
  CHECK(bool(text_of(must(instr::merge(inputs, {}, thread_executor(3)))) == text_of(expected)));
}

TEST_CASE_FIXTURE(large_files, "threads survey and compare files as one does in memory") {
  const thread_executor threads(3);
  const instr::profile base = parse(contents[0]);
  const instr::record_list test = must(instr::read_as_stored(memory_stream(contents[1])));
  const auto is_large = [](const instr::record& each) { return each.max_count() > 4900; };
  const instr::overlap_report expected = overlap(base, test, {.is_listed = is_large});
  REQUIRE(std::min({expected.mismatched_functions, expected.test_only_functions, expected.base_only_functions}) >
          10);
  const instr::file_overlap found = must(instr::read_overlap(
      memory_stream(contents[0]), chopped_stream(contents[1], 70000), {.is_listed = is_large}, {}, threads));
  CHECK(bool(to_json(found.report) == to_json(expected)));

  std::vector<instr::record> large;
  std::copy_if(test.records().begin(), test.records().end(), std::back_inserter(large), is_large);
  const instr::profile_survey seen = must(instr::survey(memory_stream(contents[1]), {.keep = is_large}, threads));
  CHECK(to_json(seen.kept.metadata(), seen.figures, seen.kept.records(), {}) ==
        to_json(test.metadata(), instr::summarize(test.records()), large, {}));
}

TEST_CASE_FIXTURE(large_files, "threads name the first fault of a file, and a lookup reads around it") {
  const instr::profile_survey whole = must(instr::survey(memory_stream(contents[0])));
  std::string damaged = contents[0];
  for (const std::size_t fifth : {1U, 2U, 3U}) damaged[damaged.find("space", damaged.size() / 5 * fifth)] = 'S';
  const diagnostic first = parse_error(damaged);
  CHECK(must_fail(instr::survey(memory_stream(damaged), {}, thread_executor(4))).message() == first.message());
  const instr::survey_options little{.reading = {.limits = {.max_result_bytes = 1000000}},
                                     .keep = [](const instr::record&) { return true; }};
  CHECK(must_fail(instr::survey(memory_stream(contents[0]), little, thread_executor(4))).code() ==
        errc::limit_exceeded);

  write_file(scratch / "damaged", damaged);
  write_file(scratch / "text", many_functions(17000, 1));
  for (const std::string name : {"damaged", "text"}) {
    const instr::profile_survey one = must(instr::survey_function(scratch / name, "_ZN1space395950"));
    CHECK(one.kept.records().size() == 2);
    CHECK(one.figures.total_count == whole.figures.total_count);
    CHECK(one.figures.cutoffs == whole.figures.cutoffs);
  }
  CHECK(must(instr::survey_function(scratch / "damaged", "_ZN1space")).kept.records().empty());
}

TEST_CASE_FIXTURE(large_files, "threads that cut a file by its hash table find what one finds from front to back") {
  const auto outcome = [](auto&& from, std::size_t threads) {
    const auto is_large = [](const instr::record& each) { return each.max_count() > 4900; };
    const result<instr::profile_survey> seen = instr::survey(from, {.keep = is_large}, thread_executor(threads));
    if (!seen) return detail::concat({seen.error().message(), " at ", seen.error().where().offset});
    return to_json(seen->kept.metadata(), seen->figures, seen->kept.records(), {});
  };
  const auto agreed = [&](const std::string& content) {
    write_file(scratch / "file", content);
    const std::string expected = outcome(memory_stream(content), 1);
    CHECK(bool(outcome(must(file_stream::open(scratch / "file")), 3) == expected));
    return expected;
  };
  const std::string& sound = contents[0];
  const std::size_t table = detail::to_size(detail::load<std::uint64_t>(&sound[32])), buckets = 32768;
  REQUIRE(table > 1000000);
  REQUIRE(detail::load<std::uint64_t>(&sound[table]) == buckets);

  std::string misleading = sound;
  for (std::size_t i = buckets / 2; i < buckets; ++i)
    detail::store(&misleading[table + 16 + 8 * i], std::uint64_t{table / buckets * i});
  CHECK(bool(agreed(misleading) == agreed(sound)));

  std::string damaged = sound;
  damaged[sound.find("space", table / 2) - 6] = 1;  // The high part of an item's size.
  CHECK(agreed(damaged).starts_with("function data is cut short"));
  damaged[sound.find("space", table / 4)] = 'S';
  CHECK(agreed(damaged).starts_with("hash of the name"));
  damaged = sound;
  damaged[54] = 1;  // The high part of a section's offset.
  CHECK(agreed(damaged).starts_with("the binary id section is at"));
  CHECK(agreed(sound.substr(0, table + 8 * buckets)).starts_with("hash table is cut short"));
}

TEST_CASE("a summary has the cutoffs of a histogram of all counts") {
  std::mt19937_64 random(1);
  const std::uint32_t shares[] = {0, 1, 10000, 500000, 900000, 999000, 999999, 1000000};
  for (const unsigned bits : {3U, 12U, 20U, 45U, 63U}) {
    counts all(20000);
    detail::count_histogram expected;
    for (std::uint64_t& count : all) expected.add(count = random() >> (64 - bits) >> random() % bits);
    const instr::record parts[] = {{.counters = std::span(all).first(100)},
                                   {.counters = std::span(all).subspan(100)}};
    const instr::summary found = instr::summarize(parts, shares);
    CHECK(found.cutoffs == expected.cutoffs(shares));
    CHECK(found.total_count == expected.total());
    CHECK(found.max_count == expected.largest());
    CHECK(found.counters == all.size());
  }
}

TEST_CASE("a summary of more large counts than it lists is as exact") {
  const std::uint32_t shares[] = {10000, 500000, 999999};
  counts some(1000);
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = 100000 + i * 7919 % 3001;
  detail::count_histogram expected;
  instr::detail::summary_builder<> first, second;
  for (const std::uint64_t count : some) expected.add(count, 610);
  for (int i = 0; i < 610; ++i) (i < 10 ? first : second).add(some);
  first.absorb(second);
  const instr::summary found = first.finish(shares);
  CHECK(found.cutoffs == expected.cutoffs(shares));
  CHECK((found.total_count == expected.total() && found.counters == expected.size()));
}

TEST_CASE("a site that gains values one at a time keeps their sums") {
  instr::merger sum;
  for (std::uint64_t i = 0; i < 3000; ++i) {
    const std::uint64_t size = i * 7 % 1000, count = 1;
    const values seen = {{size, size}, {0, 1}, {0, 2000}};
    const instr::value_site sites[] = {seen};
    must(sum.add(instr::record{.name = "f", .counters = {&count, 1}, .sites_by_kind = {{{}, sites, {}}}},
                 {.ir = true}));
  }
  const values kept = first_site(must(sum.finish()), "f", instr::value_kind::memop_size);
  values expected = {{0, 6000000}, {0, 3000}};
  for (std::uint64_t size = 999; expected.size() < 255; --size) expected.push_back({size, 3 * size});
  CHECK(kept == expected);
}

TEST_CASE("a later run's fault names its function, also when another binary brought the name") {
  const std::string name(200, 'f');
  const auto run = [&](std::uint64_t hash, std::uint64_t count) {
    return raw_builder<>{.functions = {{name, 1, {count}}, {"main", hash, {1}}}}.build();
  };
  instr::merger sum;
  for (const std::uint64_t hash : {1U, 2U, 3U}) must(sum.add(memory_stream(run(hash, 1))));
  check_mentions(must_fail(sum.add(memory_stream(run(2, all_ones)))),
                 "counter of 'ffffffffffffffffffffffffffffffff");
}

TEST_CASE("binaries that make room for others lose nothing, and can come back") {
  const auto run = [](std::uint64_t binary) {
    return raw_builder<>{.functions = {{"shared", 1, {1}, {{8, 1}}},
                                       {"big", binary, counts(static_cast<std::size_t>(400000 + binary), 1)}}}
        .build();
  };
  const std::string first = run(1), second = run(2);
  const instr::profile sum = merged({first, second, first, second, first});
  CHECK(counts_of(sum, "shared") == counts{5});
  CHECK(first_site(sum, "shared", instr::value_kind::memop_size) == values{{8, 5}});
  CHECK(sum.find("big", 1)->total_count() == 3 * 400001);
  CHECK(sum.find("big", 2)->total_count() == 2 * 400002);
}

}  // namespace instr_test
