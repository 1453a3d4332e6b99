#include "trace/helpers.hpp"

namespace trace_test {
namespace {

/// Builds perf.data with two events. Both have an id, a process and a time; the second also has all that can
/// stand before a branch stack.
class recording {
 public:
  explicit recording(std::endian order = std::endian::little) : order_(order) {}

  recording& map(std::uint64_t time, std::uint32_t pid, std::uint64_t address, const std::string& path) {
    return add(10, 0,
               u32(pid) + u32(pid) + u64(address) + u64(0x1000) + u64(0x1000) + std::string(24, '\0') + u32(5) +
                   u32(2) + padded(path) + trailer(pid, time));
  }
  recording& fork(std::uint64_t time, std::uint32_t pid, std::uint32_t parent) {
    return add(7, 0, u32(pid) + u32(parent) + u32(pid) + u32(parent) + u64(time) + trailer(pid, time));
  }
  recording& exec(std::uint64_t time, std::uint32_t pid) {
    return add(3, 1 << 13, u32(pid) + u32(pid) + padded("sh") + trailer(pid, time));
  }
  recording& end_round() { return add(68, 0, ""); }

  /// The branches of `loop_line`.
  recording& sample(std::uint64_t time, std::uint32_t pid, std::uint64_t start, bool is_rich = false) {
    std::string body = u64(is_rich ? 2 : 1) + u64(start + 0x24) + u32(pid) + u32(pid) + u64(time);
    if (is_rich) {
      body += u64(2) + u64(0) + u64(7) + u64(1) + u64(8) + u64(2);                          // A group of counters.
      body += u64(3) + u64(0 - std::uint64_t{512}) + u64(start + 0x24) + u64(start + 0xd);  // A call chain.
      body += u32(4) + "data";
    }
    body += u64(4) + (is_rich ? u64(0) : "");
    for (const auto& [from, to] : {std::pair{0x26U, 0x24U}, {0x08, 0x20}, {0x0f, 0x04}, {0x29, 0x0d}}) {
      body += u64(start + from) + u64(start + to) + u64(flag(from == 0x26 ? 0 : 1));
    }
    return add(9, 0, body);
  }

  /// A sample of the second event in the kernel, whose user's frames will come with `cookie`.
  recording& deferring_sample(std::uint64_t time, std::uint64_t cookie) {
    return add(9, 0,
               u64(2) + u64(0x99) + u32(7) + u32(7) + u64(time) + u64(0) + u64(0) + u64(4) +
                   u64(0 - std::uint64_t{128}) + u64(0x99) + u64(0 - std::uint64_t{640}) + u64(cookie) + u32(4) +
                   "data" + u64(1) + u64(0) + u64(1) + u64(2) + u64(0));
  }
  recording& deferred_frames(std::uint64_t time, std::uint64_t cookie, std::uint64_t frame) {
    return add(22, 0, u64(cookie) + u64(1) + u64(frame) + trailer(7, time));
  }
  recording& name_events(const std::string& first, const std::string& second) {
    std::string body = u64(12) + u32(2) + u32(80);
    for (const std::string& name : {padded(first), padded(second)})
      body += event(false) + u32(1) + u32(static_cast<std::uint32_t>(name.size())) + name + u64(1);
    return add(80, 0, body);
  }

  recording& add(std::uint32_t type, std::uint16_t misc, const std::string& body) {
    data += record(type, misc, body);
    return *this;
  }

  std::string as_pipe() const {
    return magic() + u64(16) + record(64, 0, event(false) + u64(1)) + record(64, 0, event(true) + u64(2)) + data;
  }

  std::string as_file(const std::string& path = "/bin/other", std::string build_id = "\x01") const {
    const std::string events = event(false) + u64(104) + u64(8) + event(true) + u64(112) + u64(8);
    const std::uint64_t start = 120 + events.size();
    build_id.resize(24);
    const std::string ids = record(0, 0, u32(0) + build_id + padded(path));
    return magic() + u64(104) + u64(events.size() / 2) + u64(120) + u64(events.size()) + u64(start) +
           u64(data.size()) + u64(0) + u64(0) + u64(4) + std::string(24, '\0') + u64(1) + u64(2) + events + data +
           u64(start + data.size() + 16) + u64(ids.size()) + ids;
  }

  std::string data;
  std::uint64_t second_config = 0, branch_type = 8;
  bool copies_stacks = false;

 private:
  template <class T>
  std::string number(T value) const {
    std::string bytes(sizeof value, '\0');
    detail::store(bytes.data(), value, order_);
    return bytes;
  }
  std::string u32(std::uint32_t value) const { return number(value); }
  std::string u64(std::uint64_t value) const { return number(value); }
  std::uint64_t flag(int bit) const { return std::uint64_t{1} << (order_ == std::endian::little ? bit : 63 - bit); }
  std::string magic() const { return u64(0x32454c4946524550); }
  static std::string padded(const std::string& text) { return text + std::string(8 - text.size() % 8, '\0'); }
  std::string trailer(std::uint32_t pid, std::uint64_t time) const {
    return u32(pid) + u32(pid) + u64(time) + u64(1);
  }
  std::string record(std::uint32_t type, std::uint16_t misc, const std::string& body) const {
    return u32(type) + number(misc) + number(static_cast<std::uint16_t>(body.size() + 8)) + body;
  }
  std::string event(bool is_rich) const {
    return u32(0) + u32(80) + u64(is_rich ? second_config : 0) + u64(0) +
           u64((is_rich ? 0x10c37 : 0x10807) | (copies_stacks ? 0x2000 : 0)) + u64(is_rich ? 13 : 0) +
           u64(flag(18) | (copies_stacks ? flag(22) : 0)) + std::string(24, '\0') +
           u64(branch_type | (is_rich ? 1U << 17 : 0));
  }

  std::endian order_;
};

TEST_CASE("perf.data of either byte order, as a file or a pipe, gives its records in order of time") {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    recording made(order);
    made.sample(30, 8, 0x5000)
        .fork(20, 8, 7)
        .end_round()
        .map(10, 7, 0x5000, "/bin/toy")
        .sample(40, 7, 0x5000, true)
        .end_round()
        .exec(50, 8);
    const std::string expected =
        "map 7 5000+1000@1000 x /bin/toy <>\nstart 8 from 7\n"
        "1x pid 8 ip 5024 5026!5024 5008>5020 500f>5004 5029>500d\n"
        "1x pid 7 ip 5024 @5024 @500d 5026!5024 5008>5020 500f>5004 5029>500d\nstart 8 from -1\n";
    for (const std::string& bytes : {made.as_file(), made.as_pipe()}) {
      CHECK(records_in(bytes) == expected);
      CHECK(records_of(chopped_stream(bytes, 50)) == expected);
      chopped_stream in(bytes);
      CHECK(must(trace::reader(in).detect()) == trace::trace_kind::lbr);
    }
  }
}

TEST_CASE("records wait within a bound when perf marks no rounds") {
  recording made;
  for (std::uint32_t i = 1; i <= 200; ++i) made.sample(1000 + (i ^ 1), i ^ 1, 0x5000);
  CHECK(records_in(made.as_file(), {.reorder_bytes = 2000}) == records_in(made.as_file()));
  CHECK(records_in(made.as_file(), {.reorder_bytes = 1}) != records_in(made.as_file()));
}

TEST_CASE("a child counts until it runs another program") {
  recording made;
  made.map(1, 7, 0x5000, "/bin/toy")
      .fork(2, 8, 7)
      .sample(3, 8, 0x5000)
      .exec(4, 8)
      .sample(5, 8, 0x5000)
      .sample(6, 7, 0x5000);
  CHECK(text_of(must(count_toy(made.as_pipe()))) == loop_counters(2));
  memory_sink shrunk;
  trace::compactor writer(shrunk);
  must(trace::scan(memory_stream(made.as_pipe()), writer));
  must(writer.finish());
  CHECK(text_of(must(count_toy(shrunk.text()))) == loop_counters(2));
}

TEST_CASE("the list of build ids finds a renamed binary, and refuses another build") {
  recording made;
  made.map(1, 7, 0x5000, "/bin/renamed").sample(2, 7, 0x5000);
  const scratch_directory directory;
  write_file(directory / "perf.data", made.as_file("/bin/renamed", "\xab\xcd"));
  table_symbolizer code = toy_program("abcd");
  trace::aggregator sum(code);
  must(sum.add_file(directory / "perf.data"));
  CHECK(text_of(must(sum.finish())) == loop_counters(1));

  const std::string other =
      recording().map(1, 7, 0x5000, "/bin/toy").sample(2, 7, 0x5000).as_file("/bin/toy", "\xab\xce");
  CHECK(must_fail(sum.add(memory_stream(other))).code() == errc::wrong_binary);
  check_mentions(must_fail(sum.add(chopped_stream(other))), "with build id abce000");
  CHECK(sum.account().read == 1);
}

TEST_CASE("perf.data cut at any byte is an error with a place, or a shorter recording with a warning") {
  const std::string whole = recording().map(1, 7, 0x5000, "/bin/toy").sample(2, 7, 0x5000, true).as_file(),
                    all = records_in(whole);
  for (std::size_t size = 8; size < whole.size(); ++size) {
    warning_log warnings;
    transcript seen;
    const auto info = trace::scan(memory_stream(std::string_view(whole).substr(0, size)), seen,
                                  {.on_warning = warnings.handler()});
    CHECK((info ? warnings.has(errc::truncated) && all.starts_with(seen.text())
                : info.error().where() != location{}));
  }
}

TEST_CASE("samples of two events are not summed, unless they are one event on two kinds of core") {
  const auto two_samples = [](recording made, std::uint64_t config) {
    made.second_config = config;
    return made.sample(1, 7, 0x5000).sample(2, 8, 0x5000, true).as_pipe();
  };
  const std::string unnamed = two_samples(recording(), 4),
                    named = two_samples(recording().name_events("cycles:u", "br_inst_retired.near_taken:upp"), 4);
  check_mentions(must_fail(trace::scan(memory_stream(unnamed), transcript{})),
                 "'cycles' (1 sample), 'branches' (1 sample)");
  for (const char* event : {"br_inst_retired.near_taken", "br_inst_retired.near_taken:upp", "branches"})
    CHECK(records_in(named, {.event = event}).starts_with("1x pid 8"));
  for (const std::string& bytes : {two_samples(recording(), std::uint64_t{10} << 32),
                                   two_samples(recording().name_events("cpu_core/taken/u", "cpu_atom/taken/u"), 4)})
    CHECK(must(trace::scan(memory_stream(bytes), transcript{})).samples == 2);
}

TEST_CASE("filtered branches are refused by the filter's name, unless branches are ignored") {
  for (const auto& [bits, name] :
       {std::pair{0x31U, "(-j any_call,any_ret)"}, {0x400, "(-j cond)"}, {0x800, "'--call-graph lbr'"}}) {
    recording made;
    made.branch_type = bits;
    const std::string bytes = made.sample(1, 7, 0x5000).as_file();
    check_mentions(must_fail(trace::scan(memory_stream(bytes), transcript{})), name);
    CHECK(records_in(bytes, {.ignore_branches = true}) == "1x pid 7 ip 5024\n");
  }
}

TEST_CASE("a deferred call chain is joined to its samples") {
  recording made;
  made.deferring_sample(1, 0x100000001)
      .deferring_sample(2, 0x100000002)
      .deferring_sample(3, 0x100000001)
      .deferred_frames(4, 0x100000001, 0x500d);
  warning_log warnings;
  CHECK(records_in(made.as_file(), {.on_warning = warnings.handler()}) ==
        "1x pid 7 ip 99 @99 @500d 1>2\n1x pid 7 ip 99 @99 @500d 1>2\n1x pid 7 ip 99 1>2\n");
  check_mentions(warnings.all.at(0), "the deferred call stack of 1 sample never came");
}

TEST_CASE("a recording with copied stacks says that it has no contexts") {
  recording made;
  made.copies_stacks = true;
  warning_log warnings;
  CHECK(text_of(must(count_toy(made.map(1, 7, 0x5000, "/bin/toy").sample(2, 7, 0x5000).as_file(),
                               {.scan = {.on_warning = warnings.handler()}}))) == loop_counters(1));
  check_mentions(warnings.all.at(0), "--call-graph dwarf");
}

TEST_CASE("the files of a directory are merged by time") {
  const scratch_directory folder;
  write_file(folder / "data", recording().end_round().as_file());
  write_file(folder / "data.0", recording().sample(20, 7, 0x5000).sample(40, 7, 0x6000).data);
  write_file(folder / "data.1", "");
  write_file(folder / "data.2",
             recording().map(10, 7, 0x5000, "/bin/toy").exec(30, 7).map(31, 7, 0x6000, "/bin/toy").data);
  table_symbolizer code = toy_program();
  trace::aggregator sum(code, {.scan = {.reorder_bytes = 1}});
  must(sum.add_file(folder.path()));
  CHECK(text_of(must(sum.finish())) == loop_counters(2));
  std::remove((folder / "data.1").c_str());
  check_mentions(must_fail(sum.add_file(folder.path())), "data.1: cannot open");
}

TEST_CASE("compressed records are unpacked, by a user's decoder if there is one") {
  warning_log warnings;
  CHECK(must(trace::scan_file(fixture("trace/zstd.data"), transcript{}, {.on_warning = warnings.handler()}))
            .samples == 302);
  CHECK(warnings.all.empty());
  recording plain, packed;
  plain.map(1, 7, 0x5000, "/bin/toy").sample(2, 7, 0x5000);
  packed.add(81, 0, plain.data.substr(0, 130)).add(81, 0, plain.data.substr(130));
  const auto copy = [](byte_span piece, std::string& unpacked) {
    return unpacked += as_text(piece), result<void>{};
  };
  CHECK(records_in(packed.as_file(), {.unpack_zstd = copy}) == records_in(plain.as_file()));
  const std::string bytes = packed.as_file();
  memory_stream in(bytes);
  CHECK(must(trace::reader(in, {.unpack_zstd = copy}).detect()) == trace::trace_kind::lbr);
}

TEST_CASE("lost events and damaged records are reported") {
  warning_log warnings;
  records_in(recording().add(13, 0, std::string("\x05\0\0\0\0\0\0\0", 8)).as_file(),
             {.on_warning = warnings.handler()});
  check_mentions(warnings.all.at(0), "perf lost 5 events");
  check_mentions(must_fail(trace::scan(memory_stream(recording().add(9, 0, "12345678").as_pipe()), transcript{})),
                 "offset 0xd8: sample is cut short: need 32 bytes, have 8");
}

}  // namespace
}  // namespace trace_test
