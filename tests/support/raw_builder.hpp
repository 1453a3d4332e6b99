#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/instr/counter_policy.hpp"

namespace support {

/// Assembles a raw profile of version 10 field by field, as a compiler's runtime would.
template <class IntPtrT = std::uint64_t, class Counter = profcore::instr::counter64>
struct raw_builder {
  struct function {
    std::string name;
    std::uint64_t hash;
    std::vector<std::uint64_t> counts;
    /// Memory-operation sizes at one site, if not empty.
    std::vector<profcore::instr::value_count> sizes = {};
  };

  std::vector<function> functions = {};
  std::uint64_t flags = std::uint64_t{1} << 56;
  std::endian order = std::endian::little;
  IntPtrT load_address = 0x400000;

  static constexpr std::size_t header_size = 128, record_size = sizeof(IntPtrT) == 8 ? 64 : 48;

  std::string build() const {
    std::string records, counters, names, values;
    constexpr std::uint64_t counters_delta = 0 - std::uint64_t{0x1000};
    for (const function& each : functions) {
      const std::size_t start = records.size();
      put(records, profcore::name_hash(each.name), each.hash,
          static_cast<IntPtrT>(counters_delta + counters.size() - start));
      put(records, IntPtrT{0}, static_cast<IntPtrT>(load_address + start), IntPtrT{0},
          static_cast<std::uint32_t>(each.counts.size()));
      put(records, std::uint16_t{0}, static_cast<std::uint16_t>(!each.sizes.empty()));
      records.resize(start + record_size);
      for (const std::uint64_t count : each.counts) {
        Counter::width == 8 ? put(counters, count)
                            : put(counters, static_cast<std::uint8_t>(count != 0 ? 0 : 0xff));
      }
      names += (names.empty() ? "" : "\x01") + each.name;
      if (each.sizes.empty()) continue;
      put(values, static_cast<std::uint32_t>(24 + 16 * each.sizes.size()), 1U, 1U, 1U,
          static_cast<std::uint8_t>(each.sizes.size()));
      values.append(7, '\0');
      for (const auto& [size, count] : each.sizes) put(values, size, count);
    }
    std::string block;
    for (std::size_t size = names.size(); size != 0; size >>= 7)
      block += static_cast<char>((size & 127) | (size > 127 ? 128 : 0));
    block += '\0' + names;

    const std::size_t after_counters = profcore::detail::padding(counters.size());
    const std::uint64_t magic = sizeof(IntPtrT) == 8 ? 0xff6c70726f667281 : 0xff6c70726f665281;
    const std::uint64_t version = 10 | flags | (Counter::width == 1 ? std::uint64_t{1} << 60 : 0);
    const std::uint64_t header[] = {magic,
                                    version,
                                    0,
                                    functions.size(),
                                    0,
                                    counters.size() / Counter::width,
                                    after_counters,
                                    0,
                                    0,
                                    block.size(),
                                    static_cast<IntPtrT>(counters_delta),
                                    0,
                                    load_address,
                                    0,
                                    0,
                                    2};
    std::string file;
    for (const std::uint64_t field : header) put(file, field);
    file += records + counters + std::string(after_counters, '\0') + block;
    return file + std::string(profcore::detail::padding(file.size()), '\0') + values;
  }

 private:
  template <class... Fields>
  void put(std::string& out, Fields... fields) const {
    ((out.resize(out.size() + sizeof fields),
      profcore::detail::store(&out[out.size() - sizeof fields], fields, order)),
     ...);
  }
};

}  // namespace support
