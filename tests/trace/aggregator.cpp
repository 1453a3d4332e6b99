#include <map>

#include "trace/helpers.hpp"

namespace trace_test {
namespace {

/// The counting rule, spelled out one sample at a time.
struct reference_counter {
  table_symbolizer code = toy_program();
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> ranges, branches;
  std::uint64_t start = 0;

  void operator()(const trace::mapping& mapped) { start = mapped.address; }
  void operator()(const trace::branch_sample<>& taken) {
    std::uint64_t end = 1;
    for (const trace::branch<>& each : taken.branches) {
      const std::uint64_t from = place(each.from), to = place(each.to);
      if (from == 1 && to == 1) continue;
      if (to != 1) branches[{from, to}] += taken.weight;
      bool is_valid = to != 1 && to <= end;
      for (const std::uint64_t barrier : {0x401008U, 0x401011U, 0x401017U, 0x401029U})
        is_valid &= barrier < to || barrier >= end;
      if (is_valid) ranges[{to, end}] += taken.weight;
      end = from;
    }
  }

  std::uint64_t place(std::uint64_t address) const {
    const trace::instruction* const found = code.instruction_from(address += 0x401000 - start);
    return found != nullptr && found->address == address ? address : 1;
  }

  trace::counters counters() const {
    trace::counters out{code.layout(), trace::context_form::none, {{}}};
    for (const auto& [key, count] : ranges) out.blocks[0].ranges.push_back({key.first, key.second, count});
    for (const auto& [key, count] : branches) out.blocks[0].branches.push_back({key.first, key.second, count});
    return out;
  }
};

TEST_CASE("counters equal those of the rule applied sample by sample") {
  for (std::uint32_t seed = 1; seed <= 10; ++seed) {
    const std::string script = random_script(seed, 200, false);
    reference_counter reference;
    must(trace::scan(memory_stream(script), reference));
    CHECK(text_of(must(count_toy(script, lenient()))) == text_of(reference.counters()));
  }
}

TEST_CASE_TEMPLATE("a user's own samples are counted and accounted for", IntPtrT, std::uint32_t, std::uint64_t) {
  table_symbolizer code = toy_program();
  trace::aggregator<table_symbolizer, IntPtrT> sum(code);
  sum(trace::mapping{.pid = 7, .address = 0x9000, .size = 0x1000, .offset = 0x1000, .path = "/opt/toy"});
  const trace::branch<IntPtrT> loop[] = {{0x9026, 0x9024}, {0x9008, 0x9020}, {0x900f, 0x9004}, {0x9029, 0x900d}},
                               elsewhere[] = {{5, 6}};
  must(sum({.branches = loop, .weight = 3, .pid = 7}));
  must(sum({.branches = elsewhere, .weight = 2}));
  must(sum(trace::branch_sample<IntPtrT>{.ip = 0x9000}));
  must(sum.add(memory_stream(map_line(1, 0x401000) + loop_line())));
  CHECK(text_of(must(sum.finish())) == loop_counters(4));
  CHECK(to_string(sum.account()) == "7 samples read: 4 used, 2 outside the binary, 1 without branches");
}

TEST_CASE("copies at different addresses all count, and --pid picks one") {
  const std::string maps = map_line(1, 0x10000) + map_line(2, 0x7f0000020000) + map_line(3, 0x10000, "/bin/other");
  const std::string anonymous = maps + loop_line(0x10000) + loop_line(0x7f0000020000) + loop_line(0x10000);
  CHECK(text_of(must(count_toy(anonymous))) == loop_counters(3));
  CHECK(text_of(must(count_toy(anonymous, {.pid = 2}))) == loop_counters(1));
  const std::string named =
      maps + " 1/1" + loop_line(0x10000) + " 3/3" + loop_line(0x10000) + " 2/5" + loop_line(0x7f0000020000);
  CHECK(text_of(must(count_toy(named))) == loop_counters(2));
  CHECK(text_of(must(count_toy(named, {.pid = 1}))) == loop_counters(1));
}

TEST_CASE("mappings match by build id, else by name, and data mappings play no part") {
  const std::string data = "PERF_RECORD_MMAP2 1/1: [0x30000(0x4000) @ 0 08:01 5 0]: r--p /bin/toy\n";
  const std::string whole_file = "PERF_RECORD_MMAP2 1/1: [0x8000(0x2000) @ 0 08:01 5 0]: r-xp /bin/toy (deleted)\n";
  CHECK(text_of(must(count_toy(whole_file + data + loop_line(0x9000)))) == loop_counters(1));
  CHECK(text_of(must(count_toy(map_line(1, 0x9000, "/renamed", "<abcd>") + loop_line(0x9000), {},
                               toy_program("abcd")))) == loop_counters(1));
  const diagnostic error =
      must_fail(count_toy(map_line(1, 0x401000, "/bin/toy", "<1234>") + loop_line(), {}, toy_program("abcd")));
  CHECK(error.code() == errc::wrong_binary);
  check_mentions(error, "build id 1234, but the binary has abcd");
}

TEST_CASE("code that moves to huge pages still counts, and code that a file displaces does not") {
  const auto huge = [](const std::string& path) {
    return "PERF_RECORD_MMAP2 1/1: [0x400000(0x200000) @ 0 00:00 0 0]: r-xp " + path + "\n";
  };
  const std::string sample = " 1/1" + loop_line();
  for (const char* path :
       {"//anon", "/anon_hugepage (deleted)", "/memfd:text (deleted)", "/mnt/huge/libhugetlbfs.tmp.a (deleted)"})
    CHECK(text_of(must(count_toy(profcore::detail::concat({map_line(1, 0x401000), sample, huge(path), sample})))) ==
          loop_counters(2));
  CHECK(text_of(must(count_toy(map_line(1, 0x401000) + sample + huge("/bin/other") + sample))) == loop_counters(1));
}

TEST_CASE("both copies in one process count, even within one sample") {
  const std::string maps = map_line(1, 0x10000) + map_line(1, 0x50000);
  const std::string across = " 0x10026/0x10024/P 0x50008/0x10020/P 0x5000f/0x50004/P 0x10029/0x5000d/P\n";
  for (const char* pid : {" 1/1", ""})
    CHECK(text_of(must(count_toy(profcore::detail::concat(
              {maps, pid, loop_line(0x10000), pid, loop_line(0x50000), pid, across})))) == loop_counters(3));
}

TEST_CASE("impossible branches are counted by cause: a few are a warning, and many an error") {
  const std::string map = map_line(1, 0x401000), inside = " 0x401009/0x401020/P\n",
                    broken = " 0x401026/0x401024/P 0x40100f/0x401004/P\n";
  warning_log warnings;
  must(count_toy(map + "100\n" + loop_line() + "3\n" + inside + "2\n" + broken,
                 {.scan = {.on_warning = warnings.handler()}, .fit = {.list_places = true}}));
  check_mentions(
      warnings.all.at(0),
      "5 of 407 branches (1%) are impossible in 'toy': 3 in the middle of an instruction, 2 followed by a range");
  check_mentions(warnings.all.at(0), "most often 0x401009->0x401020 (3), 0x401004-0x401026 (2)");

  const diagnostic wrong = must_fail(count_toy(map + "10\n" + loop_line() + "20\n" + inside));
  CHECK((wrong.code() == errc::wrong_binary && wrong.file() == "t"));
  check_mentions(must_fail(count_toy(map + "10\n" + broken)), "only some branches, as with '-j cond'");
  const std::string calls = " 0x401008/0x401020/P 0x401029/0x40100d/P 0x401008/0x401020/P\n";
  check_mentions(must_fail(count_toy(map + "10\n" + calls + "100\n 0x401008/0x401020/P\n")), "-j any_call,any_ret");

  table_symbolizer code = toy_program();
  must(trace::check_fit(must(trace::read(memory_stream(loop_counters(9)), code.layout())), code));
  CHECK(
      must_fail(trace::check_fit(must(trace::read(memory_stream("1\n5-9:10\n0\n"), code.layout())), code)).code() ==
      errc::wrong_binary);
}

TEST_CASE("call stacks that end in the kernel give branches without contexts") {
  const std::string in_kernel = "\tffffffff81000010\n\tffffffff81000020\n",
                    kernel_thread = in_kernel + " 0xffffffff81000000/0xffffffff81000008/P\n";
  warning_log warnings;
  CHECK(text_of(must(count_toy(map_line(1, 0x401000) + kernel_thread + in_kernel + loop_line() + loop_line(),
                               {.scan = {.on_warning = warnings.handler()}}))) == loop_counters(2));
  REQUIRE(warnings.all.size() == 1);
  check_mentions(warnings.all[0], "'--call-graph dwarf' do, so the branches are used without contexts");
  CHECK(must(count_toy(kernel_thread + "\t401024\n\t40100d\n" + loop_line())).contexts ==
        trace::context_form::frames);
}

TEST_CASE("without branches, sampled addresses are counted if that was asked for") {
  const std::string ips = map_line(1, 0x9000) + "3\n             9024\n             9004\n           777777\n";
  CHECK(must_fail(count_toy(ips)).code() == errc::empty);
  table_symbolizer code = toy_program();
  trace::aggregator sum(code, {.accept_branchless = true});
  must(sum.add(memory_stream(ips)));
  must(sum.add(memory_stream(
      "toy 1 1.5: cycles:\n\t1024 leaf+0x4 (/bin/toy)\n\ntoy 1 1.5: cycles:\n\t1024 puts (/lib/libc.so)\n\n")));
  check_mentions(must_fail(sum.add(memory_stream("\t1024\n\n"))), "offsets in files that are not named");
  CHECK(must_fail(sum.add(memory_stream(loop_line()))).code() == errc::incompatible);
  CHECK(to_string(sum.account()) == "7 samples read: 5 used, 2 outside the binary");
  const trace::counters counts = must(sum.finish());
  CHECK(text_of(counts, {trace::counter_format::bolt}) == "E cycles\nS 401004 1\nS 401024 4\n");
  CHECK(must_fail(trace::write(counts, memory_sink())).code() == errc::invalid_argument);

  trace::aggregator mixed(code, {.accept_branchless = true});
  must(mixed.add(memory_stream(ips + "                0" + loop_line(0x9000))));
  CHECK(to_string(mixed.account()) == "6 samples read: 1 used, 5 without branches");
  CHECK(must(mixed.finish()).ips.empty());
}

TEST_CASE("the memory of counts has a limit") {
  const std::string script = random_script(1, 300, true);
  check_mentions(must_fail(count_toy(script, lenient({.scan = {.limits = {.max_result_bytes = 9000}}}))),
                 "max_result_bytes");
  const trace::counters counts = must(count_toy(script, lenient()));
  const diagnostic error = must_fail(
      trace::read(memory_stream(text_of(counts)), counts.layout, {}, {.limits = {.max_result_bytes = 2000}}));
  CHECK((error.code() == errc::limit_exceeded && error.where().line != 0));
  table_symbolizer code = toy_program();
  CHECK(must_fail(trace::generate(counts, code, {.limits = {.max_result_bytes = 300}})).code() ==
        errc::limit_exceeded);
}

TEST_CASE("a shared library takes the addresses that have its build id") {
  const std::string script = " abcd:0x401026/abcd:0x401024/P\n 0x40100f/0x401004/P\n";
  CHECK(text_of(must(count_toy(script, {}, toy_program("abcd", true)))) == "0\n1\n26->24:1\n");
  CHECK(text_of(must(count_toy(script, {}, toy_program("abcd")))) == "0\n1\nf->4:1\n");
}

TEST_CASE("a kernel is placed by the symbol that its mapping names") {
  const std::string script =
      "PERF_RECORD_MMAP -1/0: [0xffffffff81000020(0x1000) @ 0xffffffff81000020]: x [kernel.kallsyms]_stext\n" +
      map_line(1, 0x9000, "/bin/sh") + " 1/1" + loop_line(0xffffffff81000000);
  CHECK(text_of(must(count_toy(script, {.is_kernel = true}))) == loop_counters(1));
  CHECK(must_fail(count_toy(loop_line(), {.is_kernel = true})).code() == errc::empty);
}

TEST_CASE("a missing mapping is a warning, and no sample in the binary an error that lists the files") {
  warning_log warnings;
  CHECK(text_of(must(count_toy(loop_line(), {.scan = {.on_warning = warnings.handler()}}))) == loop_counters(1));
  check_mentions(warnings.all.at(0), "--show-mmap-events");
  check_mentions(must_fail(count_toy(map_line(1, 0x7000, "/lib/libc.so.6") + map_line(1, 0x9000, "/bin/other") +
                                     loop_line(0x9000))),
                 "no sample falls in 'toy' (1 sample read: 0 used, 1 outside the binary); the trace maps "
                 "/bin/other, /lib/libc.so.6");
}

TEST_CASE("counts stop at their largest value, with a warning") {
  warning_log warnings;
  const std::string heavy = "18446744073709551615\n 0x401026/0x401024/P\n";
  CHECK(text_of(must(count_toy(heavy + heavy, {.scan = {.on_warning = warnings.handler()}}))) ==
        "0\n1\n26->24:18446744073709551615\n");
  CHECK(warnings.has(errc::overflow));

  // Each step fits, but not their sum, nor a function's total.
  const std::string half = "9223372036854775808\n";
  warning_log of_sum, of_total;
  must(count_toy(half + " 0x401026/0x401024/P 0x401026/0x401024/P\n", {.scan = {.on_warning = of_sum.handler()}}));
  table_symbolizer code = toy_program();
  const sample::profile samples =
      must(trace::generate(must(count_toy(half + loop_line())), code, {.on_warning = of_total.handler()}));
  CHECK((of_sum.has(errc::overflow) && of_total.has(errc::overflow)));
  CHECK(trace::density(samples) == doctest::Approx(0x1p63 * 3 / 7));
}

TEST_CASE("the unwinder puts each range and branch under its context, from addresses or file offsets") {
  const std::string expected =
      "[main]\n  2\n  8-8:1\n  d-f:1\n  2\n  8->20:1\n  f->4:1\n[main:2 @ mix]\n  1\n  4-4:1\n  0\n"
      "[main:3 @ leaf]\n  1\n  20-26:1\n  2\n  26->24:1\n  29->d:1\n";
  CHECK(text_of(must(count_toy(map_line(1, 0x9000) + "\t9024\n\t900d\n\t7f00001234\n" + loop_line(0x9000)))) ==
        expected);
  CHECK(text_of(must(count_toy(map_line(1, 0x7f0000009000) + "\t1024\n\t100d\n\t29d90\n" +
                               loop_line(0x7f0000009000)))) == expected);
  CHECK(text_of(must(count_toy("\t401024\n\t40100d\n" + loop_line(), {.ignore_stacks = true}))) ==
        loop_counters(1));
}

TEST_CASE("hybrid samples that cannot be unwound are accounted for") {
  table_symbolizer code = toy_program();
  trace::aggregator sum(code);
  must(sum.add(memory_stream("\t401024\n\t40100f\n" + loop_line() + "\t401021\n" + loop_line() + "\t401028\n" +
                             loop_line() + loop_line())));
  CHECK(to_string(sum.account()) ==
        "4 samples read: 1 used, 1 without a call stack, 2 in a prologue or epilogue; 1 used with a call stack cut "
        "short");
  CHECK(must_fail(sum.add(memory_stream(loop_line()))).code() == errc::incompatible);
  CHECK(sum.account().read == 4);
}

TEST_CASE("aggregators merge in any order") {
  for (const bool has_stacks : {false, true}) {
    const std::string a = random_script(1, 100, has_stacks), b = random_script(2, 100, has_stacks);
    table_symbolizer code = toy_program();
    trace::aggregator first(code, lenient()), second(code, lenient());
    must(first.add(memory_stream(a)));
    must(second.add(memory_stream(b)));
    trace::aggregator copy = second;
    must(second.add(std::move(first)));
    CHECK(text_of(must(copy.finish())) == text_of(must(count_toy(b, lenient()))));
    CHECK(text_of(must(second.finish())) == text_of(must(count_toy(a + b, lenient()))));
  }
}

TEST_CASE("a step is counted beyond 32 bits, whatever the weights") {
  const auto text_for = [](std::initializer_list<std::uint64_t> weights) {
    std::string script;
    for (const std::uint64_t weight : weights) script += std::to_string(weight) + "\n" + loop_line();
    return text_of(must(count_toy(script)));
  };
  constexpr std::uint64_t most = UINT32_MAX;
  CHECK(text_for({1, most - 1, 1, most / 2, most / 2, 5, most + 1}) == text_for({3 * most + 6}));
  CHECK(text_for({3 * most + 6}).find(std::to_string(3 * most + 6)) != std::string::npos);
}

/// An executor whose pool is busy, so that a job starts only when the one before it has ended.
struct one_after_another : inline_executor {
  static std::size_t concurrency() { return 3; }
};

TEST_CASE("threads give the counters, the account and the warnings of one thread") {
  // The binary moves from the start, in the middle part, or never.
  for (const auto& [has_stacks, first_move] : {std::pair{true, 1U}, {false, 12U}, {false, 32U}, {true, 99U}}) {
    std::string script = map_line(1, 0x401000);
    for (std::uint32_t seed = 1; script.size() < 3300000; ++seed) {
      script +=
          seed >= first_move ? random_script(seed, 40, has_stacks) : (has_stacks ? "\t401024\n" : "") + loop_line();
      script += map_line(1, 0x1000, "/lib/lib" + std::to_string(seed) + ".so") + "#" + std::string(60000, '-') +
                (seed % 20 == 0 ? "\nbad line\n\n" : "\n");
    }
    const scratch_directory directory;
    write_file(directory / "t", script + "5\n");
    const auto run = [&](auto threads) {
      warning_log warnings;
      std::uint64_t bytes = 0;
      table_symbolizer code = toy_program();
      trace::aggregator sum(code, {.scan = {.on_warning = warnings.handler()},
                                   .on_progress = [&](auto done, auto) { bytes = done; },
                                   .fit = {100}});
      const trace::trace_info info = must(sum.add_file(directory / "t", threads));
      CHECK(bytes == script.size() + 2);
      CHECK(warnings.all.size() == 3);
      std::string all = text_of(must(sum.finish())) + to_string(sum.account()) + std::to_string(info.mappings);
      for (const diagnostic& warning : warnings.all) all += warning.text();
      return all;
    };
    const std::string alone = run(inline_executor());
    CHECK(run(thread_executor(3)) == alone);
    CHECK(run(one_after_another()) == alone);
  }
}

TEST_CASE("threads name the first bad line, and cross stretches without a branch") {
  std::string script = loop_line();
  while (script.size() < 500000) script += "           401024\n";
  while (script.size() < 1500000) script += loop_line();
  const scratch_directory directory;
  const auto run = [&](const std::string& text, std::size_t threads) {
    write_file(directory / "t", text);
    table_symbolizer code = toy_program();
    trace::aggregator sum(code, {.scan = {.limits = {.max_line_bytes = 300000}}});
    const result<trace::trace_info> info = sum.add_file(directory / "t", thread_executor(threads));
    return info ? to_string(sum.account()) : info.error().text();
  };
  const std::string bad_count = std::string(30, '9') + "\n", long_line = std::string(600000, '#') + "\n";
  CHECK(run(script, 3) == run(script, 1));
  const std::string later_fault = script + bad_count;
  for (const std::string& fault : {bad_count, long_line}) {
    const std::string message = run(detail::concat({script, fault, later_fault}), 3);
    CHECK(message == run(script + fault, 1));
    CHECK(message.find(fault == bad_count ? "64 bits" : "max_line_bytes") != std::string::npos);
  }
}

TEST_CASE("a pre-aggregated script gives the counters of its trace") {
  for (std::uint32_t seed = 1; seed <= 8; ++seed) {
    const std::string script = random_script(seed, 100, seed % 2 == 0);
    memory_sink out;
    trace::compactor writer(out, seed < 5 ? 1000 : 1000000);
    must(trace::scan(memory_stream(script), writer));
    must(writer.finish());
    CHECK(text_of(must(count_toy(out.text(), lenient()))) == text_of(must(count_toy(script, lenient()))));
    for (const auto format : {trace::counter_format::bolt, trace::counter_format::autofdo}) {
      const trace::aggregate_options by_address{.rule = trace::counting_rule::addresses};
      CHECK(text_of(must(count_toy(out.text(), by_address)), {format}) ==
            text_of(must(count_toy(script, by_address)), {format}));
    }
  }
  bounded_sink out;
  trace::compactor writer(out);
  must(trace::scan(memory_stream("2\n\t10\n 0x1/0x2/M/-/-/3\n\t10\n 0x1/0x2/M/-/-/4\n"), writer));
  must(writer.finish());
  CHECK(out.text == "3\n\t              10\n 0x1/0x2/M\n");
}

// Users keep such scripts, so this text must read the same in every release. Add to it, never edit it.
TEST_CASE("a pre-aggregated script keeps the process and the form of the frames") {
  const std::string stored = "3\n\t              10\n 0x1/0x2/M 0x3/0x4/P/abs/pid=7\n";
  memory_sink out;
  trace::compactor writer(out);
  must(trace::scan(memory_stream(stored), [&](const trace::branch_sample<>& each) {
    CHECK((each.weight == 3 && each.pid == 7 && !each.frames_may_be_offsets && each.frames[0] == 0x10));
    CHECK((each.branches.size() == 2 && each.branches[1] == trace::branch<>{3, 4, false}));
    return writer(each);
  }));
  must(writer.finish());
  CHECK(out.text() == stored);
}

TEST_CASE("BOLT's and AutoFDO's formats keep stubs, mispredictions and sampled addresses") {
  const std::string script =
      "           401024 0x7f00/0x401016/P 0x401030/0x7e00/P 0x401011/0x401030/M 0x401029/0x40100d/P\n";
  const trace::counters counts = must(count_toy(script, {.rule = trace::counting_rule::addresses}));
  CHECK(text_of(counts, {trace::counter_format::bolt}) ==
        "B X:0 401016 1 0\nB 401011 401030 1 1\nB 401029 40100d 1 0\nB 401030 X:0 1 0\nF 40100d 401011 1\nF 401030 "
        "401030 1\n");
  CHECK(text_of(counts, {trace::counter_format::autofdo}) ==
        "2\n100d-1011:1\n1030-1030:1\n1\n1024:1\n2\n1011->1030:1\n1029->100d:1\n");
  bounded_sink full{3};
  check_mentions(must_fail(trace::write(counts, full)), "the sink is full");
}

TEST_CASE("BOLT's format tells a return from a jump to the same place") {
  const std::string script =
      "           401024 0x401011/0x401030/P 0x7f00/0x40100d/P\n"
      "           401024 0x401011/0x401030/P 0x401029/0x40100d/P\n";
  const trace::counters counts = must(count_toy(script, {.rule = trace::counting_rule::addresses}));
  CHECK(text_of(counts, {trace::counter_format::bolt}).ends_with("\nF 40100d 401011 1\nf 40100d 401011 1\n"));
}

}  // namespace
}  // namespace trace_test
