// BOLT's functions, as the matcher sees them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/bolt/model.hpp"
#include "profcore/detail/match/block_hash.hpp"
#include "profcore/detail/match/pairing.hpp"

namespace profcore::inline v1::stale::detail {

using namespace profcore::detail;
using namespace profcore::detail::match;

using bolt::detail::accumulate;
using function_span = std::span<const bolt::function>;

/// Without the `(*2)` with which old releases mark a function that has aliases.
constexpr std::string_view without_alias_mark(std::string_view name) noexcept {
  return name.substr(0, name.find("(*"));
}

/// Without the `/1` or `/file.c/1` that BOLT adds to a local symbol.
constexpr std::string_view symbol_of(std::string_view name) noexcept {
  name = without_alias_mark(name);
  const std::size_t last = name.find_last_not_of("0123456789");
  if (last == std::string_view::npos || last + 1 == name.size() || name[last] != '/') return name;
  return name.substr(0, name.find('/'));
}

/// llvm-bolt can never rewrite these two of the C runtime, so a description does not mark them.
constexpr bool is_never_rewritable(std::string_view name) noexcept {
  return symbol_of(name) == "register_tm_clones" || symbol_of(name) == "deregister_tm_clones";
}

/// The GUID of the source function, or 0 without probes.
template <class = void>
std::uint64_t guid_of(const bolt::function& in) noexcept {
  return in.inline_tree.empty() ? in.guid : in.inline_tree.front().guid;
}

/// A build that also gives the functions themselves, and finds them by id.
template <class = void>
class bolt_build : public build<> {
 public:
  explicit bolt_build(function_span all) : bolt_build(all, index_by_id(all)) {}

  std::uint32_t index_of(std::uint32_t id) const noexcept { return find(by_id_, id); }
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the matcher gets the view, and we the function.
  const bolt::function& operator[](std::uint32_t index) const noexcept { return functions[index]; }

  function_span functions;
  std::vector<std::size_t> sizes;  ///< Of each function: its blocks, edges and calls.

 private:
  using id_table = table<std::uint64_t, std::uint32_t>;

  bolt_build(function_span all, id_table by_id)
      : build<>(views_of(all, by_id), [all](std::uint32_t index) { return block_keys(all[index]); }),
        functions(all),
        by_id_(std::move(by_id)) {
    for (const bolt::function& each : all) {
      std::size_t& size = sizes.emplace_back(each.blocks.size());
      for (const bolt::block& block : each.blocks) size += block.successors.size() + block.calls.size();
    }
  }

  static id_table index_by_id(function_span all) {
    id_table by_id;
    by_id.reserve(all.size());
    for (std::uint32_t i = size_of(all); i-- > 0;) by_id[all[i].id] = i;
    return by_id;
  }

  static std::uint32_t find(const id_table& by_id, std::uint32_t id) noexcept {
    const std::uint32_t* const found = id == 0 ? nullptr : by_id.find(id);
    return found == nullptr ? no_index : *found;
  }

  static std::vector<function_view> views_of(function_span all, const id_table& by_id) {
    constexpr std::uint32_t least_instructions = 4;
    std::vector<function_view> made;
    made.reserve(all.size());
    for (const bolt::function& each : all) {
      const bool is_trivial =
          each.block_count == 1 && !each.blocks.empty() && each.blocks[0].instructions < least_instructions;
      made.push_back({without_alias_mark(each.name), symbol_of(each.name), each.hash, guid_of(each),
                      each.block_count, is_trivial});
      for (const bolt::block& block : each.blocks) {
        for (const bolt::call& site : block.calls) {
          if (const std::uint32_t callee = find(by_id, site.callee); callee != no_index)
            made.back().callees.push_back(callee);
        }
      }
    }
    return made;
  }

  static key_set block_keys(const bolt::function& in) {
    key_set keys;
    for (const bolt::block& block : in.blocks) {
      const block_hash hash{block.hash};
      if (hash.bits == 0) continue;
      keys.insert(keys.end(), {mix(1, hash.loose()), mix(2, hash.strict()),
                               mix(block.instructions + std::uint64_t{3}, hash.loose())});
    }
    return keys;
  }

  id_table by_id_;
};

template <class = void>
struct bolt_builds {
  bolt_build<> before, after;
};

/// A pairing that owns its two builds, and shows them as BOLT's.
template <class = void>
struct bolt_pairing : bolt_builds<>, pairing<> {
  bolt_pairing(function_span olds, function_span news)
      : bolt_builds<>{bolt_build<>(olds), bolt_build<>(news)}, pairing<>(before, after) {}
  bolt_pairing(const bolt_pairing&) = delete;
  bolt_pairing& operator=(const bolt_pairing&) = delete;

  using bolt_builds<>::before;
  using bolt_builds<>::after;
};

}  // namespace profcore::inline v1::stale::detail
