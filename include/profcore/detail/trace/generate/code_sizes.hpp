#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/sample/transform/context_forest.hpp"
#include "profcore/detail/trace/source_map.hpp"

namespace profcore::inline v1::trace::detail {

using sample::detail::call_hash;

/// The bytes of machine code that each function has, on its own and wherever it is inlined. It is a tree that leads
/// from a function outward through its callers, since a context's innermost callers say most about its size.
template <class = void>
class code_sizes {
 public:
  static constexpr std::uint32_t root = 0;

  code_sizes() { nodes_.extend(no_index, 0); }

  /// Functions are known by the hashes of their names, which profiles without names have too.
  result<void> add_code(code_ref code, std::span<const function_range> parts) {
    name_numbers<> names;
    path_tree<inlined_call, std::uint64_t> bytes;
    const bool uses_probes = code.uses_probes();
    const auto number = [&](const source_site& call, std::string_view function) {
      // Clang's discriminator stays packed, as in llvm-profgen.
      const std::uint32_t discriminator =
          call.gcc_release != 0 ? discriminator_codec().base(call) : call.discriminator;
      return bytes.extend(call.scope,
                          {names.of_canonical(function),
                           uses_probes ? discriminator_codec::probe_index(call.discriminator) : call.line_offset,
                           uses_probes ? 0 : discriminator});
    };
    site_reader<> sites(code);
    for (const function_range& part : parts) {
      // llvm-profgen measures a function once for each unit that describes it. The same decisions need the same
      // sizes.
      const std::uint64_t times =
          code.stock() != nullptr ? std::max(dwarf_sites::count_units_at(*code.stock(), part.begin), 1U) : 1;
      PROFCORE_DETAIL_TRY(
          for_each_instruction(code, part.begin, part.end - 1, [&](const instruction& each) -> result<void> {
            const result<source_site> site = sites.read(each.address, number);
            if (!site) return site.error();
            if (site->scope != no_index) bytes[site->scope] += times * each.size;
            return {};
          }));
    }
    std::vector<std::uint64_t> hashes;
    for (const std::string_view name : names.pool().all()) hashes.push_back(name_hash(name));
    for (std::uint32_t leaf = 0; leaf < bytes.size(); ++leaf) {
      if (bytes[leaf] == 0) continue;
      std::uint32_t place = root;
      sample::line_location at;
      for (std::uint32_t id = leaf; id != no_index; id = bytes.parent(id)) {
        const inlined_call& scope = bytes.last(id);
        place =
            add_caller(place, std::exchange(at, {scope.line_offset, scope.discriminator}), hashes[scope.function]);
      }
      add_bytes(place, bytes[leaf]);
    }
    return {};
  }

  /// An inlinee of which only probes are left is known to cost nothing.
  void add_probes(std::span<const probe> probes) {
    table<std::string_view, std::uint64_t> hashes;
    const probe_scope* last = nullptr;
    for (const probe& each : probes) {
      if (std::exchange(last, each.scope) == each.scope) continue;
      std::uint32_t place = root, site = 0;
      for (const probe_scope* scope = each.scope; scope != nullptr; scope = scope->caller) {
        const auto [hash, is_new] = hashes.insert(scope->function);
        if (is_new) hash = name_hash(scope->function);
        place = add_caller(place, {std::exchange(site, scope->call_index), 0}, hash);
      }
      add_bytes(place, 0);
    }
  }

  /// The place that `function` leads to from `place` if it calls at `at`, or `no_index`.
  std::uint32_t caller(std::uint32_t place, sample::line_location at, std::uint64_t function) const {
    return nodes_.find(place, call_hash(function, at));
  }

  bool has_size(std::uint32_t place) const noexcept { return nodes_[place].has_size; }

  /// The size at `place`, or else that of one of the copies that lie beyond it.
  std::uint64_t size_near(std::uint32_t place) const noexcept {
    while (!nodes_[place].has_size && nodes_[place].first_caller != no_index) place = nodes_[place].first_caller;
    return nodes_[place].bytes;
  }

 private:
  struct node {
    std::uint64_t bytes = 0;
    std::uint32_t first_caller = no_index;
    bool has_size = false;
  };

  std::uint32_t add_caller(std::uint32_t place, sample::line_location at, std::uint64_t function) {
    const std::uint64_t hash = call_hash(function, at);
    const std::uint32_t id = nodes_.extend(place, hash);
    std::uint32_t& first = nodes_[place].first_caller;
    if (first == no_index || hash < nodes_.last(first)) first = id;
    return id;
  }

  void add_bytes(std::uint32_t place, std::uint64_t bytes) noexcept {
    nodes_[place].bytes += bytes;
    nodes_[place].has_size = true;
  }

  path_tree<std::uint64_t, node> nodes_;  // A step is a `call_hash`.
};

}  // namespace profcore::inline v1::trace::detail
