#include <map>
#include <random>
#include <sstream>

#include "profcore/detail/object/elf.hpp"
#include "profcore/view.hpp"
#include "support/policies.hpp"
#include "support/test.hpp"

namespace recording_test {
namespace {

using namespace profcore;
using namespace support;
using stack_weights = std::map<std::string, std::uint64_t>;

constexpr std::uint64_t kernel_start = 0xffffffff81000000, jit_start = 0x7f0000000000;

stack_weights stacks_in(const view::profile& viewed) {
  memory_sink out;
  must(view::write(viewed, out, {.format = view::export_format::folded}));
  stack_weights all;
  std::istringstream lines(out.text());
  for (std::string line; std::getline(lines, line);)
    all[line.substr(0, line.rfind(' '))] += std::stoull(line.substr(line.rfind(' ')));
  return all;
}

/// perf.data as it is piped, of one event with addresses, threads, periods and call chains.
class piped_data {
 public:
  piped_data() {
    bytes_.put("PERFILE2");
    bytes_.put_u64(16);
    add(64, 0, {std::uint64_t{64} << 32 | 1, 0, 0, 0x123, 0, 0, 0, 0});
  }

  std::string_view text() const { return bytes_.text(); }

  void map(std::uint64_t pid, std::uint64_t address, std::uint64_t offset, const std::string& path) {
    add(1, 0, {pid << 32 | pid, address, 0x10000, offset}, path + std::string(8 - path.size() % 8, '\0'));
  }
  void map_file(std::uint64_t pid, const std::string& path, std::uint64_t inode, std::uint64_t generation) {
    add(10, 0, {pid << 32 | pid, 0x10000, 0x10000, 0, 1, inode, generation, 5},
        path + std::string(8 - path.size() % 8, '\0'));
  }
  void map_kernel(std::uint64_t address) { map(UINT32_MAX, address, address, "[kernel.kallsyms]_text"); }
  void fork(std::uint64_t pid, std::uint64_t parent) { add(7, 0, {parent << 32 | pid, parent << 32 | pid, 0}); }
  void identify(const std::string& path, char id) {
    add(67, 2, {}, std::string(4, '\0') + std::string(20, id) + std::string(4, '\0') + path + '\0');
  }
  void lose(std::uint64_t count) { add(2, 0, {0, count}); }

  /// Each list has its innermost frame first.
  void sample(std::uint64_t pid, std::uint64_t period, const std::vector<std::uint64_t>& user,
              const std::vector<std::uint64_t>& kernel = {}) {
    std::vector<std::uint64_t> words = {kernel.empty() ? user[0] : kernel[0], pid << 32 | pid, period,
                                        kernel.size() + user.size() + 2, 0 - std::uint64_t{128}};
    words.insert(words.end(), kernel.begin(), kernel.end());
    words.push_back(0 - std::uint64_t{512});
    words.insert(words.end(), user.begin(), user.end());
    add(9, kernel.empty() ? 2 : 1, words);
  }

 private:
  void add(std::uint32_t type, std::uint16_t misc, const std::vector<std::uint64_t>& words,
           const std::string& tail = {}) {
    bytes_.put_u32(type);
    bytes_.put_u16(misc);
    bytes_.put_u16(static_cast<std::uint16_t>(8 + 8 * words.size() + tail.size()));
    for (const std::uint64_t each : words) bytes_.put_u64(each);
    bytes_.put(tail);
  }

  detail::byte_buffer bytes_;
};

/// The kernel has `k0` to `k9`, and the generated code of process 7 `f0` to `f9`. Each takes 256 bytes.
struct numbered_code {
  numbered_code() {
    std::ostringstream kernel, generated;
    kernel << std::hex << kernel_start << " T _text\n";
    for (std::uint64_t i = 0; i < 10; ++i) {
      kernel << kernel_start + 256 * i << " t k" << i << "\n";
      generated << std::hex << jit_start + 256 * i << " 100 f" << i << "\n";
    }
    write_file(options.recording.kallsyms = scratch / "kallsyms", kernel.str());
    write_file(options.recording.binaries.emplace_back(scratch / "perf-7.map"), generated.str());
  }

  scratch_directory scratch;
  view::options options;
};

TEST_CASE("each stack of a recording weighs the periods of its samples, however many stacks there are") {
  const numbered_code code;
  constexpr std::uint64_t moved_kernel = kernel_start + 0x200000;
  piped_data data;
  data.map_kernel(moved_kernel);
  data.map(7, jit_start, 0, "//anon");
  stack_weights expected;
  std::minstd_rand random(1);
  for (int i = 0; i < 3000; ++i) {
    // The deep ones together outgrow the cache of chains.
    std::vector<std::uint64_t> user(i % 2 == 0 ? 400 : 0, jit_start + 8), kernel;
    std::string names;
    for (std::size_t depth = 0; depth < user.size(); ++depth) names += ";f0";
    const auto call = [&](std::vector<std::uint64_t>& frames, std::uint64_t start, const char* prefix) {
      const std::uint64_t function = random() % 10;
      frames.insert(frames.begin(), start + 256 * function + 1 + random() % 4);
      names += prefix + std::to_string(function);
    };
    for (auto left = (user.empty() ? 1 : 4) + random() % 2; left > 0; --left) call(user, jit_start, ";f");
    for (auto left = random() % 3; left > 0; --left) call(kernel, moved_kernel, ";k");
    const std::uint64_t period = 1 + random() % 1000;
    data.sample(7, period, user, kernel);
    expected[names.substr(1)] += period;
  }
  CHECK(stacks_in(must(view::read(chopped_stream(data.text(), 5000), code.options))) == expected);
  for (const std::size_t threads : {2U, 3U})
    CHECK(stacks_in(must(view::read(memory_stream(data.text()), code.options, thread_executor(threads)))) ==
          expected);
}

TEST_CASE("a return address belongs to its call, and an interrupted one to itself") {
  const numbered_code code;
  piped_data data;
  data.map_kernel(kernel_start);
  data.map(7, jit_start, 0, "//anon");
  data.sample(7, 1, {jit_start + 256, jit_start + 512});
  data.sample(7, 2, {jit_start + 512}, {kernel_start + 256});
  CHECK(stacks_in(must(view::read(memory_stream(data.text()), code.options))) ==
        stack_weights{{"f1;f1", 1}, {"f2;k1", 2}});
}

TEST_CASE("an address belongs to what its process had mapped at the time, and the account has every sample") {
  piped_data data;
  data.map(7, 0x10000, 0, "/absent/first.so");
  data.fork(8, 7);
  data.sample(7, 1, {0x10010, 0x10020});
  data.map(7, 0x10000, 0, "/absent/second.so");
  data.sample(7, 10, {0x10010, 0x10020});
  data.sample(8, 100, {0x10010, 0x10020});
  data.sample(9, 1000, {0x10010, 0x10020});
  data.lose(5);
  const view::profile viewed = must(view::read(memory_stream(data.text())));
  CHECK(stacks_in(viewed) == stack_weights{{"[first.so]", 101}, {"[second.so]", 10}, {"[unknown]", 1000}});
  CHECK(to_string(*viewed.recording) == "4 samples of cpu-clock, 4 without a symbol; 5 lost");
  const view::sampled_binary& first = viewed.recording->binaries.at(1);
  CHECK((first.path == "/absent/first.so" && first.samples == 2 && first.problem == "not found"));
  const view::profile child = must(view::read(memory_stream(data.text()), {.recording = {.pids = {8}}}));
  CHECK(stacks_in(child) == stack_weights{{"[first.so]", 100}});
  CHECK(child.recording->not_selected == 3);
}

TEST_CASE("a file that was replaced during the recording is not read") {
  const scratch_directory scratch;
  const std::string path = scratch / "program";
  write_file(path, read_file(fixture("trace/spin")));
  piped_data data;
  // The first is one that perf made up for a running process.
  for (const std::uint64_t pid : {1U, 2U, 3U, 4U}) {
    data.map_file(pid, path, 9, pid == 1 ? 0 : pid == 3 ? 71 : 70);
    data.sample(pid, pid * pid, {0x10010});
  }
  const auto binaries = must(view::read(memory_stream(data.text()))).recording->binaries;
  REQUIRE(binaries.size() == 2);
  CHECK((binaries[0].weight == 21 && binaries[0].files_read == std::vector{path}));
  CHECK((binaries[1].weight == 9 && binaries[1].files_read.empty()));
  CHECK(binaries[1].problem == "another file had its path during the recording");

  data.identify(path, 'a');
  CHECK(must(view::read(memory_stream(data.text()))).recording->binaries[1].build_id.empty());
  data.identify(path, 'b');
  CHECK(must(view::read(memory_stream(data.text()))).recording->binaries[0].problem == binaries[1].problem);
}

TEST_CASE("the memory for a recording follows its distinct stacks") {
  const auto read = [](std::uint64_t distinct) {
    piped_data data;
    data.map(7, 0x10000, 0, "/absent/program");
    for (std::uint64_t i = 0; i < 20000; ++i) data.sample(7, 1, {0x10000 + i % distinct, 0x10020});
    return view::read(memory_stream(data.text()), {.limits = {.max_result_bytes = 50000}});
  };
  CHECK(must(read(100)).recording->samples == 20000);
  CHECK(read(20000).error().code() == errc::limit_exceeded);
}

TEST_CASE("two recordings have one function, whichever of its namesakes they have") {
  const auto read = [](const char* event, const std::vector<const char*>& binaries) {
    std::string text;
    for (const std::string binary : binaries)
      text += "app 7 5.000010: 1 " + std::string(event) + ": \n\t1210 work+0x10 (/absent/" + binary + ")\n\n";
    return must(view::read(memory_stream(text)));
  };
  const view::profile both = read("cycles:u", {"first", "second", "second", "second"});
  const view::difference found = must(diff(both, read("cpu-clock", {"second"})));
  CHECK((found.kept == 1 && found.went == 1 && found.renamed == 0 && found.appeared == 0));
  CHECK(found.moved == 0.25);
  CHECK(must(diff(read("cycles", {"old-name"}), read("cycles", {"new-name"}))).moved == 0);
  CHECK(diff(both, read("page-faults", {"second"})).error().code() == errc::incompatible);
}

TEST_CASE("a frame that is printed without its file is placed by its symbol") {
  const std::string program = fixture("trace/spin");
  const auto file = must(binary::detail::elf_file::open(program, {}));
  std::uint64_t start = 0;
  for (const auto& each : must(file.symbols())) start = std::string_view(each.name) == "rec" ? each.address : start;
  const auto binary_of = [&](const std::string& printed) {
    std::ostringstream text;
    text << std::hex << "app 7 5.000010: 1 cycles: \n\t" << start + 1 << " " << printed << "+0x1 (inlined)\n\t"
         << start + 2 << " rec+0x2 (" << program << ")\n\n";
    return must(view::read(memory_stream(text.str()))).recording->binaries.at(0).name;
  };
  for (const char* const printed : {"rec", "<u64 as a::B>::rec", "(anonymous namespace)::rec<a::b>(int) const"})
    CHECK(binary_of(printed) == "spin");
  CHECK(binary_of("other<rec>") == "[unknown]");
}

TEST_CASE("the text of perf script keeps its names, its inlined frames and its events") {
  const std::string path = fixture("recording/small.script");
  const view::profile viewed = must(view::load(path));
  CHECK(stacks_in(viewed) == stack_weights{{"main;parse(char const*, int);next", 3000},
                                           {"main;read;vfs_read;ext4_read", 500},
                                           {"start;[libz.so.1]", 250}});
  CHECK(to_string(*viewed.recording) ==
        "4 samples of cycles:u, 1 without a symbol; 2 lost; 1 of page-faults left out");
  CHECK(stacks_in(must(view::load(path, {.recording = {.commands = {"pool 1"}}}))) ==
        stack_weights{{"start;[libz.so.1]", 250}});
  CHECK(stacks_in(must(view::load(path, {.recording = {.event = "page-faults"}}))) == stack_weights{{"main", 7}});
  CHECK(stacks_in(must(view::load(path, {.recording = {.with_inlined = false}})))
            .at("main;parse(char const*, int)") == 3000);
  const view::recording_options with_list{.kallsyms = fixture("recording/small.kallsyms")};
  CHECK(stacks_in(must(view::load(path, {.recording = with_list}))).at("main;read;listed_read;listed_in_module") ==
        500);
  check_mentions(view::load(path, {.recording = {.event = "branches"}}).error(), "'page-faults' (1 sample)");
  check_mentions(view::load(path, {.recording = {.kallsyms = path}}).error(),
                 "small.script:1: expected ADDRESS TYPE NAME");
}

}  // namespace
}  // namespace recording_test
