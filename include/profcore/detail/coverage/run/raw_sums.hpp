#pragma once

// The sum of a program's raw profiles, as a raw profile. An indexed one would no longer say who wrote it, where
// the program has no build id.

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source/gcov/loader.hpp"
#include "profcore/detail/coverage/source/llvm/count_adder.hpp"

namespace profcore::inline v1::coverage::detail::run {

/// The first module of a raw profile, and whether that is all of it.
struct first_module {
  instr::detail::raw_module module;
  bool is_whole = false;
};

template <class = void>
result<first_module> first_module_of(byte_span file) {
  cursor in(file, instr::detail::raw_byte_order(file));
  const result<instr::detail::raw_module> module = instr::detail::read_raw_module(in);
  if (!module) return module.error();
  return first_module{*module, !instr::detail::skip_to_next_module(in)};
}

/// A program's first profile stays on disk, and the counts of the others are held until they are added to it.
template <class = void>
class raw_sums {
 public:
  /// Returns whether the file's counts were taken. What can't be summed stays, for `load` to read or to refuse.
  result<bool> add(const std::string& path) {
    const result<byte_span> bytes = gcov::read_whole(path, {}, content_);
    if (!bytes) return bytes.error();
    const result<first_module> first = first_module_of(*bytes);
    if (!first || !first->is_whole || !can_sum(first->module)) return false;
    const instr::detail::raw_module& module = first->module;
    const auto [known, is_new] = sums_.try_emplace(key_of(module), path);
    if (is_new) return false;
    add_to(known->second, module);
    return true;
  }

  result<void> store() {
    for (auto& [key, each] : sums_) {
      if (each.counters.empty()) continue;
      const result<byte_span> bytes = gcov::read_whole(each.path, {}, content_);
      const result<first_module> first = bytes ? first_module_of(*bytes) : bytes.error();
      if (!first) return first.error().in_file(each.path);
      if (key_of(first->module) != key)
        return fail(errc::io, {"the file was changed meanwhile"}).in_file(each.path);
      add_to(each, first->module);
      const auto replace = [&](byte_span section, byte_span by) {
        std::ranges::copy(by, content_.data() + (section.data() - content_.data()));
      };
      replace(first->module.counter_section, std::as_bytes(std::span(each.counters)));
      if (!each.bitmap.empty()) replace(first->module.bitmap_section, std::as_bytes(std::span(each.bitmap)));
      descriptor file(os::open(each.path, O_WRONLY));
      if (!file || !file.write_all(*bytes) || !file.close()) return system_failure("write", each.path);
    }
    sums_.clear();
    return {};
  }

 private:
  struct sum {
    explicit sum(std::string first) : path(std::move(first)) {}

    std::string path;
    std::vector<std::uint64_t> counters;
    std::vector<std::uint8_t> bitmap;
  };

  /// One-byte counters have no room for a sum, and a correlated profile does not describe itself.
  static bool can_sum(const instr::detail::raw_module& module) {
    if (module.kind.single_byte || module.kind.temporal || module.correlated || module.order != std::endian::native)
      return false;
    const run_counts counts{module.counter_section, {}};
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) bits |= counts[i];
    return bits <= instr::detail::largest_count_of_a_run;
  }

  static std::string key_of(const instr::detail::raw_module& module) {
    std::uint64_t print = hash_text(fingerprint_seed, as_text(module.name_section.rest()));
    const byte_span records = module.record_section.rest();
    for (std::size_t at = 0; at < records.size(); at += module.format.size) {
      // The two hashes and the number of counters. The rest may be addresses.
      print = hash_text(print, as_text(records.subspan(at, 16)));
      print = hash_text(print, as_text(records.subspan(at + module.format.counters, 4)));
    }
    return concat({print, " ", module.version, " ", module.counters, " ", module.bitmap_bytes, " ",
                   as_text(module.binary_id_section.rest())});
  }

  static void add_to(sum& total, const instr::detail::raw_module& module) {
    const run_counts counts{
        module.counter_section,
        {reinterpret_cast<const std::uint8_t*>(module.bitmap_section.data()), module.bitmap_section.size()}};
    total.counters.resize(counts.size());
    for (std::size_t i = 0; i < counts.size(); ++i)
      total.counters[i] = saturating_add(total.counters[i], counts[i]);
    add_bitmap(total.bitmap, counts.bitmap);
  }

  std::map<std::string, sum> sums_;
  byte_buffer content_;
};

}  // namespace profcore::inline v1::coverage::detail::run
