#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/base/path_tree.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/count/counter_builder.hpp"
#include "profcore/detail/trace/discriminators.hpp"
#include "profcore/detail/trace/site_reader.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::trace::detail {

/// Numbers names. C++ names are long, so one that the symbolizer hands out again is known by its address.
template <class = void>
class name_numbers {
 public:
  std::uint32_t of_canonical(std::string_view lasting) { return of_lasting(lasting, true); }
  std::uint32_t of_exact(std::string_view lasting) { return of_lasting(lasting, false); }
  std::uint32_t of(std::string_view name) { return pool_.intern(name); }
  const string_pool& pool() const noexcept { return pool_; }

 private:
  std::uint32_t of_lasting(std::string_view name, bool canonical) {
    const std::uint64_t size_and_form = std::uint64_t{name.size()} << 1 | (canonical ? 1U : 0U);
    const auto [id, is_new] = by_address_.insert({reinterpret_cast<std::uintptr_t>(name.data()), size_and_form});
    if (is_new) id = pool_.intern(canonical ? canonical_name(name) : name);
    return id;
  }

  string_pool pool_;
  table<word_pair, std::uint32_t> by_address_;
};

/// A step in a tree of scopes. A scope is a function, or one inlined copy of it.
struct inlined_call {
  std::uint32_t function = 0;
  std::uint32_t line_offset = 0, discriminator = 0, gcc_release = 0;  // Of the call.

  std::uint64_t hash(std::uint64_t seed, std::uint32_t caller) const noexcept {
    return hash_words(seed, join_halves(caller, function), join_halves(line_offset, discriminator));
  }
  friend bool operator==(const inlined_call&, const inlined_call&) = default;
};

/// The sites of instructions that are asked about many times. Equal scopes have one number.
template <class = void>
class source_map {
 public:
  source_map(code_ref code, name_numbers<>& names) noexcept : reader_(code), names_(&names) {}

  std::uint32_t function_of(std::uint32_t scope) const noexcept { return scopes_.last(scope).function; }
  /// Where a scope is inlined. That has no scope if it is not.
  source_site call_of(std::uint32_t scope) const noexcept {
    const inlined_call& call = scopes_.last(scope);
    return {scopes_.parent(scope), call.line_offset, call.discriminator, call.gcc_release};
  }

  result<source_site> site_at(std::uint64_t address) {
    if (const source_site* const known = sites_.find(address)) return *known;
    result<source_site> site = read(address);
    if (site) sites_[address] = *site;
    return site;
  }

  /// The same without remembering it, which is quicker for addresses that rise.
  result<source_site> read(std::uint64_t address) {
    return reader_.read(address, [&](const source_site& call, std::string_view function) {
      return scopes_.extend(
          call.scope, {names_->of_canonical(function), call.line_offset, call.discriminator, call.gcc_release});
    });
  }

 private:
  site_reader<> reader_;
  name_numbers<>* names_;
  path_tree<inlined_call> scopes_;
  table<std::uint64_t, source_site> sites_;
};

}  // namespace profcore::inline v1::trace::detail
