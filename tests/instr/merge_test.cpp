#include "instr/helpers.hpp"
#include "profcore/detail/instr/merge/raw_batches.hpp"

namespace instr_test {

/// An IR text profile, from words that stand for its lines.
std::string ir(std::string words) {
  std::replace(words.begin(), words.end(), ' ', '\n');
  return ":ir\n" + words + "\n";
}

/// Few names, hashes and sizes, so that inputs overlap and clash.
std::string random_input(std::mt19937_64& random, bool clashing) {
  raw_builder<> raw{.load_address = random() % 16 << 20};
  const std::uint64_t binary = random() % 3;
  for (std::uint64_t i = 0; i < 6; ++i) {
    auto& function = raw.functions.emplace_back();
    function.name = "f" + std::to_string((i + binary) % 7 / 2);
    function.hash = (i + binary) % 2;
    for (std::uint64_t n = 2 + (clashing && i == binary ? 1 : 0); n > 0; --n) {
      function.counts.push_back(clashing && random() % 40 == 0 ? std::uint64_t{1} << 56 : random() % 100);
    }
    for (std::uint64_t n = clashing && i == 5 - binary ? 0 : 1 + random() % 3; n > 0; --n)
      function.sizes.push_back({random() % 4, random() % 5});
  }
  const auto format = random() % 4;
  return format < 2 ? raw.build() : format == 2 ? text_of(parse(raw.build())) : bytes_of(parse(raw.build()));
}

TEST_CASE("the result does not depend on the order of inputs or on how mergers share them") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 30; ++round) {
    std::vector<std::pair<std::string, std::uint64_t>> inputs;
    for (int i = 0; i < 7; ++i) inputs.emplace_back(random_input(random, true), 1 + random() % 3 * 150);
    const auto merge_shuffled = [&](std::size_t mergers) {
      std::shuffle(inputs.begin(), inputs.end(), random);
      std::vector<instr::merger> parts(mergers);
      for (const auto& [content, weight] : inputs)
        must(parts[detail::to_size(random() % mergers)].add(memory_stream(content), weight));
      for (std::size_t i = 1; i < mergers; ++i) must(parts[0].add(std::move(parts[i])));
      std::string bytes = bytes_of(must(parts[0].finish()));
      return std::pair(std::move(bytes), parts[0].conflicts());
    };
    const auto expected = merge_shuffled(1);
    CHECK(merge_shuffled(1) == expected);
    CHECK(merge_shuffled(3) == expected);
  }
}

TEST_CASE("merging shards and then their results equals one merge") {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20; ++round) {
    std::vector<std::string> inputs, shards;
    for (int shard = 0; shard < 3; ++shard) {
      const std::vector<std::string> part = {random_input(random, false), random_input(random, false)};
      shards.push_back(bytes_of(merged(part)));
      inputs.insert(inputs.end(), part.begin(), part.end());
    }
    CHECK(bytes_of(merged(shards)) == bytes_of(merged(inputs)));
  }
}

TEST_CASE("a profile survives text and every indexed version") {
  std::mt19937_64 random(3);
  for (int round = 0; round < 10; ++round) {
    const instr::profile data = merged({random_input(random, true), random_input(random, true)});
    CHECK(bytes_of(parse(text_of(data))) == bytes_of(data));
    for (std::uint32_t version = 7; version <= 14; ++version) {
      const instr::profile again = parse(written(data, {.indexed_version = version}));
      CHECK(again.metadata().version == version);
      CHECK(text_of(again) == text_of(data));
    }
  }
}

TEST_CASE("a run is added as a vector only if its records are those of the last") {
  const auto run = [](const char* second, std::uint64_t hash, counts first, counts rest) {
    return raw_builder<>{{{"aa", 1, std::move(first)}, {second, hash, std::move(rest)}}}.build();
  };
  const instr::profile data = merged({run("bb", 1, {1}, {2, 3}), run("cc", 1, {1}, {4, 5}),
                                      run("bb", 2, {1}, {6, 7}), run("bb", 1, {1}, {10, 10})});
  CHECK(counts_of(data, "aa") == counts{4});
  CHECK(counts_of(data, "cc") == counts{4, 5});
  CHECK(data.find("bb", 1)->counters[1] == 13);
  CHECK(data.find("bb", 2)->counters[1] == 7);
}

TEST_CASE("call targets are found whatever the load address of each run") {
  const instr::profile data = merged(
      {case_file("clang22-ir.profraw"), case_file("clang22-ir-run2.profraw"), case_file("clang22-ir.profraw")});
  CHECK(first_site(data, "main", instr::value_kind::call_target) ==
        values{{name_hash("add_one"), 116}, {name_hash("twice"), 60}, {name_hash("basic.c;negate"), 31}});
}

TEST_CASE("sums outlive the forgetting of binaries") {
  std::vector<std::string> inputs;
  for (std::uint64_t i = 0; i < 1100; ++i)
    inputs.push_back(raw_builder<>{{{"shared", 1, {1}}, {"own", i % 1050, {2}}}}.build());
  const instr::profile data = merged(inputs);
  CHECK(counts_of(data, "shared") == counts{1100});
  CHECK(data.find("own").size() == 1050);
  CHECK(data.find("own", 3)->counters[0] == 4);
}

TEST_CASE("counts stop below the pseudo counts, with a warning") {
  const std::string large = raw_builder<>{{{"f", 1, {1, std::uint64_t{1} << 56}}}}.build();
  watched_merge merge;
  CHECK(counts_of(merge({large, large, large}, {100, 100, 100}), "f") == counts{300, all_ones - 2});
  CHECK(merge.warnings.has(errc::overflow));
  CHECK(counts_of(merged({large}, {400}), "f") == counts{400, all_ones - 2});
  CHECK(counts_of(parse(ir("f 1 2 1 18446744073709551615")), "f") == counts{1, all_ones});
}

TEST_CASE("hot beats warm, a weight keeps the mark, and real counts beat both") {
  const std::string hot = ir("f 1 2 18446744073709551615 0"), warm = ir("f 1 2 18446744073709551614 0");
  CHECK(counts_of(merged({warm, hot}, {5, 5}), "f") == counts{all_ones, 0});
  CHECK(counts_of(merged({warm, warm}, {5, 1}), "f") == counts{all_ones - 1, 0});
  watched_merge merge;
  CHECK(counts_of(merge({hot, ir("f 1 2 0 0")}), "f") == counts{0, 0});
  CHECK(merge.conflicts.at(0).cause == "2 counters against pseudo counts");
}

TEST_CASE("of clashing records the larger total wins, then the fewer counters") {
  watched_merge merge;
  CHECK(counts_of(merge({ir("f 1 2 3 3"), ir("f 1 3 5 5 0"), ir("f 1 2 3 3")}), "f") == counts{6, 6});
  CHECK(merge.conflicts == std::vector<conflict>{{"f", "2 counters against 3 counters", 12, 10}});
  CHECK(merge.warnings.all.size() == 1);
  CHECK(counts_of(merged({ir("f 1 3 1 1 0"), ir("f 1 2 1 1")}), "f") == counts{1, 1});
}

TEST_CASE("records that differ only in bitmaps or sites still have their counters summed") {
  watched_merge merge;
  const instr::profile data =
      merge({ir("f 1 1 1 $1 1 1 1 1 1 8:2"), ir("f 1 1 2 $1 4"), ir("f 1 1 1 $2 9 9 1 1 1 1 8:3")});
  CHECK(counts_of(data, "f") == counts{4});
  CHECK(only(data, "f").bitmap[0] == 5);
  CHECK(first_site(data, "f", instr::value_kind::memop_size) == values{{8, 5}});
  CHECK(merge.conflicts == std::vector<conflict>{{"f", "1 bitmap byte against 2 bitmap bytes", 3, 1}});
}

TEST_CASE("weights reach every value, and a site is cut once, at the end") {
  CHECK(first_site(merged({ir("f 1 1 1 1 1 1 1 8:1"), ir("f 1 1 1 1 1 1 1 4:7")}, {1, 5}), "f",
                   instr::value_kind::memop_size) == values{{4, 35}, {8, 1}});
  std::string wide = "f 1 1 1 1 1 1 255";
  for (int size = 1; size <= 255; ++size) wide += " " + std::to_string(size) + ":2";
  const std::string rare = ir("f 1 1 1 1 1 1 1 999:1");
  watched_merge merge;
  const values site = first_site(merge({ir(wide), rare, rare, rare}), "f", instr::value_kind::memop_size);
  CHECK((site.size() == 255 && site[0] == instr::value_count{999, 3}));
  CHECK(merge.warnings.has(errc::data_loss));
}

TEST_CASE("single-byte runs add up") {
  const std::string run = case_file("clang22-byte-entry.profraw");
  const instr::profile data = merged({run, run, run});
  CHECK(counts_of(data, "main") == counts{3});
  CHECK(counts_of(data, "never_called") == counts{0});
}

TEST_CASE("kinds that cannot be summed are an error that names both files, and the merge goes on") {
  for (const std::string other : {"clang22-fe.profraw", "clang22-fe.proftext", "clang22-byte-block.profraw",
                                  "clang22-entry-first.profraw", "clang22-loop-entries.profdata"}) {
    instr::merger sum;
    must(sum.add(memory_stream(case_file("clang22-ir.profraw"), "first")));
    const diagnostic error = must_fail(sum.add(memory_stream(case_file(other), "second")));
    CHECK((error.code() == errc::incompatible && error.file() == "second"));
    check_mentions(error, "first");
    CHECK(text_of(must(sum.finish())) == case_file("clang22-ir.proftext"));
  }
  instr::merger sum;
  must(sum.add(memory_stream("f\n1\n1\n1\n")));
  check_mentions(must_fail(sum.add(memory_stream(ir("f 1 1 1")))), "begin it with the line ':ir'");
  watched_merge merge;
  CHECK(merge({ir("f 1 1 1"), ""}).kind() == profile_kind{.ir = true});
  CHECK(merge.warnings.has(errc::empty));
}

TEST_CASE("the kinds in one raw file are judged like those of several") {
  const std::string first = case_file("clang22-ir.profraw");
  for (const char* other : {"clang22-fe.profraw", "clang22-byte-block.profraw", "clang22-entry-first.profraw"}) {
    const std::string file = first + case_file(other);
    for (const diagnostic& error : {parse_error(file), must_fail(instr::read_as_stored(memory_stream(file)))}) {
      CHECK((error.code() == errc::incompatible && error.where().offset == first.size()));
      check_mentions(error, "%m");
    }
  }
  const std::string second_pass = case_file("clang22-csir.profraw");
  CHECK(bytes_of(parse(first + second_pass)) == bytes_of(merged({first, second_pass})));
}

TEST_CASE("a bad input adds nothing") {
  const std::string good = case_file("clang22-shared-lib.profraw");
  instr::merger sum;
  must(sum.add(memory_stream(good)));
  must_fail(sum.add(memory_stream(good.substr(0, good.size() - 16))));
  must_fail(sum.add(memory_stream(ir("main 1 1 5 broken 1 2 5"))));
  must_fail(sum.add(memory_stream(good), 0));
  CHECK(bytes_of(must(sum.finish())) == bytes_of(parse(good)));
}

TEST_CASE("traces are sampled without regard to order") {
  std::vector<std::string> inputs;
  for (int i = 0; i < 40; ++i)
    inputs.push_back(":ir\n:temporal_prof_traces\n1\n1\n" + std::to_string(1 + i % 25) + "\na,b,c\n");
  watched_merge merge;
  merge.options.max_traces = 5;
  merge.options.max_trace_length = 2;
  const instr::metadata forward = merge(inputs).metadata();
  std::reverse(inputs.begin(), inputs.end());
  CHECK(merge(inputs).metadata().traces == forward.traces);
  CHECK((forward.traces.size() == 5 && forward.traces_seen == 40));
  CHECK(forward.traces[0].functions == counts{name_hash("a"), name_hash("b")});
}

TEST_CASE("renaming joins functions, and call targets follow") {
  const std::vector<std::string> inputs = {ir("/src/a.c;f 1 1 2 main 2 1 1 1 0 1 1 /src/a.c;f:2"),
                                           ir("a.c;f 1 1 3 main 2 1 1 1 0 1 1 a.c;f:3")};
  watched_merge merge;
  CHECK(merge(inputs).records().size() == 3);
  check_mentions(merge.warnings.all.at(0), "map '/src/' to '' with instr::map_path_prefix");
  merge.options.rename = [](std::string_view name) { return instr::map_path_prefix(name, "/src", ""); };
  const instr::profile joined = merge(inputs);
  CHECK(counts_of(joined, "a.c;f") == counts{5});
  CHECK(first_site(joined, "main", instr::value_kind::call_target) == values{{name_hash("a.c;f"), 5}});
  CHECK(instr::map_path_prefix("/srcs/a.c:f", "/src", "x") == "/srcs/a.c:f");
  CHECK(instr::map_path_prefix("C:\\src\\a.c:f", "C:\\src", ".") == ".\\a.c:f");
  CHECK(instr::map_path_prefix("global", "", "x") == "global");
}

TEST_CASE("a caller's own records are merged like any others") {
  const std::uint64_t counters[] = {4, 5};
  instr::merger sum;
  must(sum.add(instr::record{.name = "f", .hash = 1, .counters = counters}, {.ir = true}, 2));
  must(sum.add(parse(ir("f 1 2 1 1"))));
  must_fail(sum.add(instr::record{.name = "empty"}, {.ir = true}));
  CHECK(counts_of(must(sum.finish()), "f") == counts{9, 11});
  CHECK(must(sum.finish()).records().empty());
}

TEST_CASE("a merge of files accounts for each, on any number of threads") {
  const scratch_directory scratch;
  const std::string good = case_file("clang22-fe.profraw");
  std::vector<merge_input> inputs;
  for (const std::string& content : {good, good.substr(0, 200), std::string(), good, good}) {
    write_file(inputs.emplace_back(merge_input{scratch / std::to_string(inputs.size())}).path, content);
  }
  for (const std::size_t threads : {1U, 3U}) {
    merge_report report;
    instr::merge_options options;
    options.report = &report;
    CHECK(must_fail(instr::merge(inputs, options, thread_executor(threads))).file() == inputs[1].path);
    options.fail_on = failure_mode::all;
    CHECK(bytes_of(must(instr::merge(inputs, options, thread_executor(threads)))) ==
          bytes_of(merged({good, good, good})));
    CHECK((report.count(input_fate::merged) == 3 && report.inputs[1].fate == input_fate::failed &&
           report.inputs[2].fate == input_fate::empty));
    check_mentions(report.warnings.at(0), "3 of 5 inputs used, 2 lost");
    options.max_lost_percent = 39;
    CHECK(must_fail(instr::merge(inputs, options, thread_executor(threads))).code() == errc::data_loss);
  }
}

TEST_CASE("threads that keep a binary's runs together still name the first bad file") {
  const scratch_directory scratch;
  const std::string padding(1 << 17, '\0');  // Small files are not worth keeping together.
  const std::string one = case_file("clang22-fe.profraw") + padding, other = case_file("clang22-mcdc.profraw");
  std::vector<merge_input> inputs;
  for (const std::string& content : {one, other, one, other.substr(0, 200), one.substr(0, 200), other}) {
    write_file(inputs.emplace_back(merge_input{scratch / std::to_string(inputs.size())}).path, content);
  }
  const thread_executor threads(2);
  CHECK(instr::detail::batch_by_binary(inputs, threads).batches == detail::input_batches{2, 3, 4, 5, 0, 0});
  CHECK(instr::detail::batch_by_binary(std::vector(100, inputs[0]), threads).most_threads == 3);
  instr::merge_options options;
  CHECK(must_fail(instr::merge(inputs, options, threads)).file() == inputs[3].path);
  options.fail_on = failure_mode::all;
  CHECK(bytes_of(must(instr::merge(inputs, options, threads))) == bytes_of(merged({one, one, other, other})));
}

TEST_CASE("a filter that leaves no function is a warning") {
  warning_log warnings;
  must(instr::write(parse(ir("f 1 1 1")), memory_sink(),
                    {.filter = [](std::string_view) { return false; }, .on_warning = warnings.handler()}));
  check_mentions(warnings.all.at(0), "leaves no function");
}

}  // namespace instr_test
