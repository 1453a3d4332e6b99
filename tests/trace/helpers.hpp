#pragma once

#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "profcore/trace.hpp"
#include "support/test.hpp"
#include "trace/table_symbolizer.hpp"

namespace trace_test {

using namespace profcore;
using namespace support;

/// Writes each record as a line, so that two traces can be compared.
struct transcript {
  std::vector<std::string> lines;
  template <class IntPtrT>
  void operator()(const trace::branch_sample<IntPtrT>& taken) {
    std::ostringstream out;
    out << taken.weight << "x";
    if (taken.pid != trace::no_pid) out << " pid " << taken.pid;
    out << std::hex << " ip " << taken.ip;
    for (const IntPtrT frame : taken.frames) out << " @" << frame;
    for (const auto& each : taken.branches) out << " " << each.from << (each.mispredicted ? "!" : ">") << each.to;
    lines.push_back(out.str());
  }
  void operator()(const trace::mapping& mapped) {
    std::ostringstream out;
    out << "map " << mapped.pid << std::hex << " " << mapped.address << "+" << mapped.size << "@" << mapped.offset
        << (mapped.is_executable ? " x " : " - ") << mapped.path << " <" << mapped.build_id << ">";
    lines.push_back(out.str());
  }
  void operator()(const trace::process_start& started) {
    lines.push_back("start " + std::to_string(started.pid) + " from " + std::to_string(started.parent));
  }

  std::string text() const {
    std::string all;
    for (const std::string& line : lines) all += line + "\n";
    return all;
  }
};

template <class Stream>
std::string records_of(Stream&& in, const trace::scan_options& options = {}) {
  transcript seen;
  must(trace::scan(in, seen, options));
  return seen.text();
}

inline std::string records_in(std::string_view trace_bytes, const trace::scan_options& options = {}) {
  return records_of(memory_stream(trace_bytes, "t"), options);
}

inline std::string text_of(const trace::counters& counts, const trace::write_options& options = {}) {
  memory_sink out;
  must(trace::write(counts, out, options));
  return out.text();
}

/// For scripts that need not make sense.
inline trace::aggregate_options lenient(trace::aggregate_options options = {}) {
  options.fit.max_impossible_percent = 100;
  return options;
}

inline result<trace::counters> count_toy(std::string_view trace_bytes, const trace::aggregate_options& options = {},
                                         table_symbolizer code = toy_program()) {
  trace::aggregator sum(code, options);
  if (const auto added = sum.add(memory_stream(trace_bytes, "t")); !added) return added.error();
  return sum.finish();
}

inline std::string hex_of(std::uint64_t value) { return (std::ostringstream() << std::hex << value).str(); }

inline std::string map_line(int pid, std::uint64_t address, const std::string& path = "/bin/toy",
                            const std::string& source = "08:01 5 0") {
  return "PERF_RECORD_MMAP2 " + std::to_string(pid) + "/" + std::to_string(pid) + ": [0x" + hex_of(address) +
         "(0x1000) @ 0x1000 " + source + "]: r-xp " + path + "\n";
}

/// One turn of the toy's loop, newest first, with its code loaded at `start`.
inline std::string loop_line(std::uint64_t start = 0x401000) {
  std::string line;
  for (const auto& [from, to] : {std::pair{0x26U, 0x24U}, {0x08, 0x20}, {0x0f, 0x04}, {0x29, 0x0d}}) {
    line += " 0x" + hex_of(start + from) + "/0x" + hex_of(start + to) + "/P/-/-/0 ";
  }
  return line + "\n";
}

/// The counters of `n` such lines.
inline std::string loop_counters(int n) {
  const std::string end = ":" + std::to_string(n) + "\n";
  return "3\n4-8" + end + "d-f" + end + "20-26" + end + "4\n8->20" + end + "f->4" + end + "26->24" + end + "29->d" +
         end;
}

/// Samples of the toy that need not make sense, from processes that load it at addresses that keep changing.
inline std::string random_script(std::uint32_t seed, int samples, bool has_stacks) {
  std::minstd_rand random(seed);
  std::uint64_t start = 0x401000;
  const auto address = [&] {
    constexpr std::uint64_t offsets[] = {0,    1,    4,    8,    0xd,  0xd,  0xf,  0x11,  0x16,
                                         0x17, 0x20, 0x24, 0x24, 0x26, 0x29, 0x30, 0x5000};
    return hex_of(start + offsets[random() % std::size(offsets)]);
  };
  std::string script = map_line(1, start);
  for (int i = 0; i < samples; ++i) {
    if (random() % 50 == 0)
      script += map_line(static_cast<int>(random() % 3), start = 0x7f0000000000 + (random() % 4 << 16));
    if (random() % 4 == 0) script += std::to_string(random() % 9) + "\n";
    for (auto left = has_stacks ? 1 + random() % 4 : 0; left > 0; --left) script += "\t    " + address() + "\n";
    if (!has_stacks) script += " " + std::string(16 - hex_of(start).size(), ' ') + address();
    for (auto left = 1 + random() % 9; left > 0; --left) {
      script += " 0x" + address();
      script += "/0x" + address();
      script += random() % 5 == 0 ? "/M/-/-/3/COND/- " : "/P/-/-/0 ";
    }
    script += has_stacks ? "\n\n" : "\n";
  }
  return script;
}

}  // namespace trace_test
