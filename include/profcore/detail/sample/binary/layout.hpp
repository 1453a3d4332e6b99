#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "profcore/sample/binary_format.hpp"

namespace profcore::inline v1::sample::detail {

inline constexpr std::uint64_t raw_magic = 0x5350524f463432ff, extensible_magic = 0x5350524f46343204;
/// Version 104 came after LLVM 22, with the same layout. What is new in a file is told by the flags of its
/// sections.
inline constexpr std::uint32_t binary_version = 103, latest_binary_version = 104;
inline constexpr std::size_t section_entry_size = 32;

namespace gcov {
inline constexpr std::uint32_t summary_tag = 0xa8000000, names_tag = 0xaa000000, functions_tag = 0xac000000,
                               modules_tag = 0xae000000;
inline constexpr std::uint32_t gcc_407 = 0x3430372a, call_target_histogram = 7, no_file = 0xffffffff;
/// With a number after it, GCC's name for one of several static functions of one name.
inline constexpr std::string_view namesake_suffix = ".lto_priv.";
}  // namespace gcov

/// A hashed list of symbols is a search tree in an array, with the children of `i` at `2i + 1` and `2i + 2`.
/// This calls `visit(i)` for each of its places, from that of the least hash to that of the greatest.
template <class Visit>
void for_each_in_tree_order(std::size_t size, Visit&& visit, std::size_t root = 0) {
  if (root >= size) return;
  for_each_in_tree_order(size, visit, 2 * root + 1);
  visit(root);
  for_each_in_tree_order(size, visit, 2 * root + 2);
}

}  // namespace profcore::inline v1::sample::detail
