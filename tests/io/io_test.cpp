#include <atomic>

#include "profcore/common.hpp"
#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/io/write_in_order.hpp"
#include "support/test.hpp"

namespace io_test {
using namespace profcore;
using namespace support;

template <class Stream>
std::vector<std::string> lines_of(Stream in) {
  detail::line_reader reader(in, limits{});
  std::vector<std::string> lines;
  for (std::string_view line; reader.next(line);) lines.emplace_back(line);
  must(reader.status());
  CHECK(reader.line_number() == lines.size());
  return lines;
}

TEST_CASE("lines are the same in any chunks") {
  const std::string text = "one\r\n\n a longer line \nlast";
  const std::vector<std::string> expected = {"one", "", " a longer line ", "last"};
  CHECK(lines_of(memory_stream(text)) == expected);
  for (std::uint32_t seed = 1; seed < 40; ++seed)
    CHECK(lines_of(chopped_stream(text, seed % 9 + 1, seed)) == expected);
}

TEST_CASE("a line reader names what stopped it") {
  const auto first_error = [](auto in) {
    detail::line_reader reader(in, limits{.max_line_bytes = 8});
    for (std::string_view line; reader.next(line);) CHECK(line.size() <= 8);
    return must_fail(reader.status());
  };
  check_mentions(first_error(memory_stream("12345678\n123456789\n")),
                 "line 2: the line is longer than the limit of 8");
  check_mentions(first_error(chopped_stream("12345678\n123456789abc\n", 2)), "line 2: the line is longer");
  check_mentions(first_error(memory_stream("a\rb\rc\r")), "lone carriage return");
  check_mentions(first_error(failing_stream{"a\nb"}), "on fire");
}

TEST_CASE("a file reads the same by chunks, by peeking, into memory and mapped") {
  const scratch_directory scratch;
  std::string content;
  for (int i = 0; content.size() < 400000; ++i) content += std::to_string(i);
  write_file(scratch / "file", content);

  file_stream in = must(file_stream::open(scratch / "file"));
  CHECK(in.size() == content.size());
  CHECK(content.starts_with(as_text(must(in.peek(130000)))));
  std::string seen(1000, '\0');
  CHECK(must(in.read(std::as_writable_bytes(std::span(seen)))) == 1000);
  for (byte_span chunk; !(chunk = must(in.next())).empty();) seen += as_text(chunk);
  CHECK(seen == content);

  mapped_file mapped = must(mapped_file::open(scratch / "file"));
  CHECK(as_text(must(mapped.next())) == content);
  CHECK(must(mapped.next()).empty());
  check_mentions(must_fail(file_stream::open(scratch / "absent")), "absent: cannot open");
  check_mentions(must_fail(mapped_file::open(scratch / "absent")), "absent: cannot open");
}

TEST_CASE("a file that shrinks while it is read is an error") {
  const scratch_directory scratch;
  write_file(scratch / "file", std::string(500000, 'x'));
  file_stream in = must(file_stream::open(scratch / "file"));
  must(in.next());
  write_file(scratch / "file", "short");
  check_mentions(must_fail(in.next()), "shrank");
}

TEST_CASE("a file sink replaces its file only at the commit, and leaves nothing else") {
  const scratch_directory scratch;
  write_file(scratch / "out", "old");
  {
    file_sink abandoned = must(file_sink::create(scratch / "out"));
    must(abandoned.write(as_bytes("half")));
  }
  file_sink out = must(file_sink::create(scratch / "out"));
  must(out.write(as_bytes("new")));
  CHECK(read_file(scratch / "out") == "old");
  must(out.commit());
  CHECK(read_file(scratch / "out") == "new");
  CHECK(files_under(scratch.path()).size() == 1);
  check_mentions(must_fail(file_sink::create(scratch / "absent/out")), "absent/out: cannot create");
}

TEST_CASE("parts are written in order, up to the first that fails") {
  for (const std::size_t lanes : {1U, 4U}) {
    for (const std::size_t bad : {700U, 1000U}) {
      const auto encode = [&](std::size_t i, detail::output& to) -> result<void> {
        if (i >= bad) return detail::fail(errc::io, {"part ", i});
        to.put_decimal(i);
        return {};
      };
      std::string expected;
      for (std::size_t i = 0; i < bad; ++i) expected += std::to_string(i) + ",";
      thread_executor threads(lanes);
      detail::output out;
      const result<void> outcome = detail::write_in_order(
          threads, lanes, 1000, out, encode, [&](std::size_t) { return out.put(','), result<void>{}; });
      CHECK(out.text() == expected);
      CHECK((outcome ? "" : std::string(outcome.error().message())) == (bad == 700 ? "part 700" : ""));
    }
  }
}

TEST_CASE_TEMPLATE("an executor runs each job once", Executor, inline_executor, thread_executor) {
  static_assert(executor<Executor>);
  std::atomic<std::size_t> mask = 0;
  Executor threads;
  CHECK(threads.concurrency() >= 1);
  threads.run(5, [&](std::size_t job) { mask += std::size_t{1} << job; });
  CHECK(mask == 31);
}

TEST_CASE("an exception on a worker thread reaches the caller") {
  const auto job = [](std::size_t i) {
    if (i == 1) throw std::bad_alloc();
  };
  CHECK_THROWS_AS(thread_executor::run(3, job), std::bad_alloc);
}

}  // namespace io_test
