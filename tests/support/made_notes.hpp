// The notes and data of one function, as GCC 12 would write them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace support {

struct made_unit {
  struct arc {
    std::uint32_t from, to;
    bool is_counted;
  };
  enum class writer : std::uint8_t { runtime, kernel, old_kernel };

  std::vector<arc> arcs;
  std::vector<std::uint32_t> lines;  ///< By block, or 0.
  std::string name = "f";

  /// Line 1 goes to one of the next lines, with a counter for each.
  static made_unit fork(std::uint32_t arms) {
    made_unit made{{{0, 2, false}}, {0, 0, 1}};
    for (std::uint32_t i = 0; i < arms; ++i) made.arcs.push_back({2, 3 + i, true}), made.lines.push_back(2 + i);
    for (std::uint32_t i = 0; i < arms; ++i) made.arcs.push_back({3 + i, 1, false});
    return made;
  }

  std::string notes() const {
    std::string out = words({0x67636e6f, version, stamp, 0}) + text("/made") + words({1});
    out +=
        record(0x01000000, identity() + text(name) + words({0}) + text("made.c") + words({1, 1, lines.back(), 1}));
    out += record(0x01410000, words({static_cast<std::uint32_t>(lines.size())}));
    for (const arc& each : arcs) out += record(0x01430000, words({each.from, each.to, each.is_counted ? 0U : 1U}));
    for (std::uint32_t block = 0; block < lines.size(); ++block) {
      if (lines[block] != 0)
        out += record(0x01450000, words({block, 0}) + text("made.c") + words({lines[block], 0, 0}));
    }
    return out;
  }

  std::string data(const std::vector<std::uint64_t>& counts, writer by = writer::runtime) const {
    const std::uint32_t unit = by == writer::old_kernel ? 4 : 1;
    std::string counters;
    for (const std::uint64_t count : counts)
      counters += words({static_cast<std::uint32_t>(count), static_cast<std::uint32_t>(count >> 32)});
    std::string out = words({0x67636461, version, stamp}) + (by == writer::old_kernel ? "" : words({0}));
    if (by == writer::runtime) out += record(0xa1000000, words({1, 0}));
    out += record(0x01000000, identity(), unit) + record(0x01a10000, counters, unit);
    return by == writer::runtime ? out + words({0}) : out;
  }

 private:
  static constexpr std::uint32_t version = 0x4232322a, stamp = 0x12345678;

  static std::string words(std::initializer_list<std::uint32_t> all) {
    std::string out;
    for (const std::uint32_t word : all) {
      for (int shift = 0; shift < 32; shift += 8) out += static_cast<char>(word >> shift);
    }
    return out;
  }
  static std::string text(const std::string& plain) {
    return words({static_cast<std::uint32_t>(plain.size() + 1)}) + plain + '\0';
  }
  static std::string identity() { return words({7, 8, 9}); }
  static std::string record(std::uint32_t tag, const std::string& body, std::uint32_t unit = 1) {
    return words({tag, static_cast<std::uint32_t>(body.size() / unit)}) + body;
  }
};

}  // namespace support
