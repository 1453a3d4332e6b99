#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/clone_suffix.hpp"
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

/// A function, or one inlined copy of it.
struct inline_scope {
  std::uint32_t caller = no_index;  // The scope that it is inlined into, which has a smaller number.
  std::uint32_t line_offset = 0, discriminator = 0;  // Of the call.
  std::uint32_t function = 0;
  std::uint32_t gcc_release = 0;

  source_site call() const noexcept { return {caller, line_offset, discriminator, gcc_release}; }
  bool has_callers_of(const inline_scope& other) const noexcept {
    return caller == other.caller && line_offset == other.line_offset && discriminator == other.discriminator;
  }
  std::uint64_t hash(std::uint64_t seed) const noexcept {
    return hash_words(seed, join_halves(caller, function), join_halves(line_offset, discriminator));
  }
  friend bool operator==(const inline_scope&, const inline_scope&) = default;
};

/// The sites of instructions that are asked about many times. Equal scopes have one number.
template <class = void>
class source_map {
 public:
  source_map(code_ref code, name_numbers<>& names) noexcept : reader_(code), names_(&names) {}

  const inline_scope& scope(std::uint32_t id) const noexcept { return scopes_.begin()[id].key; }
  std::size_t scope_count() const noexcept { return scopes_.size(); }

  result<source_site> site_at(std::uint64_t address) {
    if (const source_site* const known = sites_.find(address)) return *known;
    result<source_site> site = reader_.read(address, [&](const source_site& call, std::string_view function) {
      const auto [id, is_new] = scopes_.insert(
          {call.scope, call.line_offset, call.discriminator, names_->of_canonical(function), call.gcc_release});
      if (is_new) id = static_cast<std::uint32_t>(scopes_.size() - 1);
      return id;
    });
    if (site) sites_[address] = *site;
    return site;
  }

 private:
  site_reader<> reader_;
  name_numbers<>* names_;
  table<inline_scope, std::uint32_t> scopes_;
  table<std::uint64_t, source_site> sites_;
};

}  // namespace profcore::inline v1::trace::detail
