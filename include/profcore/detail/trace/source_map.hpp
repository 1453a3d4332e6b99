#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/counter_builder.hpp"
#include "profcore/detail/trace/site_reader.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::trace::detail {

/// How clang packs several numbers into a DWARF discriminator.
struct discriminator_codec {
  bool is_flow_sensitive = false;

  constexpr std::uint32_t base(std::uint32_t packed) const noexcept {
    if (is_flow_sensitive) return packed;
    const bool is_probe = (packed & 7) == 7 && packed > 7;
    if (is_probe) return (packed >> 28 & 1) != 0 ? packed >> 16 & 7 : packed >> 3 & 0xffff;
    return field(packed);
  }

  /// In a build with pseudo-probes, the discriminator of a call holds its probe.
  static constexpr std::uint32_t probe_index(std::uint32_t packed) noexcept {
    return packed >> 3 & ((packed >> 28 & 1) != 0 ? 0x1fffU : 0xffffU);
  }

  /// How many iterations of the source one run of an unrolled or vectorized instruction stands for.
  constexpr std::uint32_t duplication(std::uint32_t packed) const noexcept {
    const std::uint32_t factor = field(packed >> ((packed & 1) != 0 ? 1 : (packed & 64) != 0 ? 14 : 7));
    return is_flow_sensitive || factor == 0 ? 1 : factor;
  }

  constexpr sample::line_location location(const source_site& site) const noexcept {
    return {site.line_offset, base(site.discriminator)};
  }

  constexpr std::uint64_t iterations(const source_site& site, std::uint64_t runs) const noexcept {
    return saturating_multiply(runs, duplication(site.discriminator));
  }

  static constexpr std::uint32_t field(std::uint32_t bits) noexcept {
    if ((bits & 1) != 0) return 0;
    return (bits >> 1 & 31) | ((bits & 64) != 0 ? bits >> 2 & 0xfe0 : 0);
  }
};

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
      const auto [id, is_new] =
          scopes_.insert({call.scope, call.line_offset, call.discriminator, names_->of_canonical(function)});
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
