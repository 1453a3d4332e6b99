#include "instr/helpers.hpp"
#include "profcore/detail/io/files/system.hpp"

namespace instr_test {

template <class IntPtrT, class Counter>
struct widths {
  using pointer = IntPtrT;
  using counter = Counter;
};

template <class Visit>
void with_each_stream(const std::string& content, const scratch_directory& scratch, Visit visit) {
  write_file(scratch / "in", content);
  visit(memory_stream(content));
  visit(must(mapped_file::open(scratch / "in")));
  visit(must(file_stream::open(scratch / "in")));
  visit(chopped_stream(content));
}

/// What each kind of sink ends up holding.
std::vector<std::string> through_each_sink(const instr::profile& data, const scratch_directory& scratch) {
  memory_sink memory;
  bounded_sink users;
  must(instr::write(data, memory));
  must(instr::write(data, users));
  must(instr::save(data, scratch / "file"));
  {
    const detail::descriptor file(detail::os::open(scratch / "pipe", O_WRONLY | O_CREAT | O_TRUNC));
    must(instr::write(data, pipe_sink(file.get())));
  }
  return {memory.text(), users.text, read_file(scratch / "file"), read_file(scratch / "pipe")};
}

TEST_CASE_TEMPLATE("every combination of policies gives the same profile", Widths,
                   widths<std::uint32_t, instr::counter64>, widths<std::uint64_t, instr::counter64>,
                   widths<std::uint32_t, instr::byte_coverage>, widths<std::uint64_t, instr::byte_coverage>) {
  using IntPtrT = typename Widths::pointer;
  using Counter = typename Widths::counter;
  const scratch_directory scratch;
  const bool is_coverage = Counter::width == 1;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const std::string file =
        raw_builder<IntPtrT, Counter>{.functions = {{"main", 1, {7, 0, 3}, {{8, 2}}}, {"leaf", 2, {0}}},
                                      .order = order}
            .build();
    const std::string expected = written(merged({file}, {3}), {});
    with_each_stream(file, scratch, [&](auto&& in) {
      instr::merger sum;
      CHECK(must(sum.add_raw<IntPtrT, Counter>(in)).records == 2);
      must(sum.add_raw<IntPtrT, Counter>(memory_stream(file), 2));
      const instr::profile data = must(sum.finish());
      CHECK(counts_of(data, "main") == (is_coverage ? counts{3, 0, 3} : counts{21, 0, 9}));
      CHECK(first_site(data, "main", instr::value_kind::memop_size) == values{{8, 6}});
      for (const std::string& output : through_each_sink(data, scratch)) CHECK(output == expected);
    });
    with_each_stream(file, scratch, [&](auto&& in) {
      counts firsts;
      values sizes;
      must(instr::scan_raw<IntPtrT, Counter>(in, [&](const instr::record& each) {
        firsts.push_back(each.counters[0]);
        for (const instr::value_site site : each.sites(instr::value_kind::memop_size))
          sizes.assign(site.begin(), site.end());
      }));
      CHECK(firsts == counts{is_coverage ? 1U : 7U, 0});
      CHECK(sizes == values{{8, 2}});
    });
  }
}

TEST_CASE("a named specialization refuses other input") {
  instr::merger sum;
  const auto add = [&](const std::string& name) {
    return sum.add_raw<std::uint64_t, instr::counter64>(memory_stream(case_file(name)));
  };
  check_mentions(must_fail(add("clang22-ir-m32.profraw")),
                 "expected 64-bit pointers and 8-byte counters, found 32-bit pointers");
  check_mentions(must_fail(add("clang22-ir.profdata")), "expected instr-raw, found instr-indexed");
}

TEST_CASE("the narrow reader names the adaptor for a compressed file, and reads it through that") {
  std::size_t records = 0;
  const auto scan = [&](auto&& in) {
    return instr::scan_raw<std::uint64_t, instr::counter64>(in, [&](const instr::record&) { ++records; });
  };
  const std::string plain = case_file("clang22-ir.profraw");
  // One zstd frame, with one block that is stored as it is.
  const std::size_t block = plain.size() << 3 | 1;
  const std::string packed = std::string("\x28\xb5\x2f\xfd\x00\x38", 6) + static_cast<char>(block) +
                             static_cast<char>(block >> 8) + static_cast<char>(block >> 16) + plain;
  check_mentions(must_fail(scan(memory_stream(packed, "run.zst"))),
                 "run.zst: offset 0x0: format: expected instr-raw, found a compressed file; read it through a "
                 "decompressed_stream");
  for (const std::string& content : {packed, plain}) {
    chopped_stream in(content);
    must(scan(decompressed_stream(in)));
    CHECK(std::exchange(records, 0) == parse(plain).records().size());
  }
  check_mentions(must_fail(scan(chopped_stream(case_file("clang22-ir.profdata")))), "found instr-indexed");
  check_mentions(must_fail(scan(memory_stream(""))), "found nothing");
  check_mentions(must_fail(scan(memory_stream(":ir\nmain\n10\n1\n108\n"))), "found text");
  check_mentions(must_fail(scan(memory_stream("\xfd\x37zXZ"))), "unpack it with 'xz -d'");
  check_mentions(must_fail(instr::read_as_text(memory_stream("\xfd\x37zXZ"))), "unpack it with 'xz -d'");
  check_mentions(must_fail(scan(memory_stream(case_file("clang22-ir-m32.profraw")))), "found 32-bit pointers");
  check_mentions(must_fail(scan(failing_stream{plain})), "on fire");
}

TEST_CASE("errors from a user's stream or sink reach the caller") {
  for (const std::string name : {"clang22-ir.profraw", "clang22-ir.profdata", "clang22-ir.proftext"}) {
    check_mentions(must_fail(instr::read(failing_stream{case_file(name)})), "on fire");
  }
  const instr::profile data = parse(case_file("clang22-ir.profraw"));
  for (const file_format format : {file_format::instr_text, file_format::instr_indexed}) {
    check_mentions(must_fail(instr::write(data, bounded_sink{10}, {.format = format})), "the sink is full");
  }
}

}  // namespace instr_test
