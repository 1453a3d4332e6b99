#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "profcore/detail/symbol/dwarf_sites.hpp"
#include "profcore/detail/symbol/symbolizer_state.hpp"

namespace profcore::inline v1::trace::detail {

template <class = void>
class scope_follower {
 public:
  explicit scope_follower(binary::detail::image& image) noexcept : image_(&image) {}

  result<void> attach() {
    const auto shared = image_->dwarf();
    if (!shared) return shared.error();
    dwarf_ = *shared;
    return {};
  }

  result<void> detach() {
    PROFCORE_DETAIL_TRY(attach());
    own_ = std::make_unique<binary::detail::debug_info>(dwarf_);
    dwarf_ = own_.get();
    return {};
  }

  void forget() noexcept {
    ++era_;
    if (own_) own_->forget_scopes();
  }

  PROFCORE_DETAIL_ALWAYS_INLINE result<source_site> read(std::uint64_t address, scope_numberer number) {
    if (dwarf_ == nullptr) PROFCORE_DETAIL_TRY(attach());
    const source_site site = site_of(dwarf_->place_of(address), number);
    if (!dwarf_->status()) return dwarf_->status().error();
    return site;
  }

 private:
  struct known_scope {
    std::uint32_t number = no_index;  // It has none if it, or a caller, has no name.
    std::uint32_t declaration_line = 0, era = 0;
  };

  /// A stack ends before the first function that has no name.
  PROFCORE_DETAIL_ALWAYS_INLINE source_site site_of(binary::detail::source_place place, scope_numberer number) {
    for (; place.scope != no_index; place = dwarf_->scope(place.scope).call) {
      const known_scope& scope = known(place.scope, number);
      if (scope.number != no_index)
        return {scope.number, line_offset(place.line, scope.declaration_line), place.discriminator,
                place.gcc_release};
    }
    return {};
  }

  PROFCORE_DETAIL_ALWAYS_INLINE const known_scope& known(std::uint32_t index, scope_numberer number) {
    if (index >= scopes_.size() || scopes_[index].era != era_) learn(index, number);
    return scopes_[index];
  }

  PROFCORE_DETAIL_NOINLINE void learn(std::uint32_t index, scope_numberer number) {
    if (index >= scopes_.size()) scopes_.resize(std::size_t{index} + 256);
    const binary::detail::source_scope scope = dwarf_->scope(index);
    source_site call;
    if (scope.call.scope != no_index) {
      const known_scope& caller = known(scope.call.scope, number);
      call = {caller.number, line_offset(scope.call.line, caller.declaration_line), scope.call.discriminator,
              scope.call.gcc_release};
    }
    const bool is_cut = scope.function.empty() || (scope.call.scope != no_index && call.scope == no_index);
    scopes_[index] = {is_cut ? no_index : number(call, scope.function), scope.declaration_line, era_};
  }

  binary::detail::image* image_;
  binary::detail::debug_info* dwarf_ = nullptr;
  std::unique_ptr<binary::detail::debug_info> own_;
  std::uint32_t era_ = 1;
  std::vector<known_scope> scopes_;  // By DWARF's numbers.
};

struct dwarf_sites::state : scope_follower<> {
  using scope_follower::scope_follower;
};

PROFCORE_DEFINITION dwarf_sites::dwarf_sites(elf_symbolizer& code)
    : state_(make_owned<state>(elf_symbolizer::state::of(code).image)) {}

PROFCORE_DEFINITION result<dwarf_sites> dwarf_sites::detached(elf_symbolizer& code) {
  dwarf_sites sites(code);
  PROFCORE_DETAIL_TRY(sites.state_->detach());
  return sites;
}

PROFCORE_DEFINITION result<void> dwarf_sites::survey(elf_symbolizer& code, std::span<const range_count> ranges,
                                                     executor_ref threads, bool with_insides) {
  const std::size_t jobs = std::min(threads.concurrency(), most_threads);
  if (jobs < 2 || ranges.empty()) return {};
  const auto dwarf = elf_symbolizer::state::of(code).image.dwarf();
  if (!dwarf) return dwarf.error();
  std::vector<std::uint64_t> addresses;
  addresses.reserve(ranges.size());
  for (const range_count& range : ranges) addresses.push_back(range.first);
  (*dwarf)->survey(addresses, threads, jobs);
  if (with_insides) (*dwarf)->survey_insides(addresses, threads, jobs);
  return {};
}

PROFCORE_DEFINITION std::uint32_t dwarf_sites::count_units_at(elf_symbolizer& code, std::uint64_t address) {
  const auto dwarf = elf_symbolizer::state::of(code).image.dwarf();
  return dwarf ? (*dwarf)->count_units_at(address) : 0;
}

PROFCORE_DEFINITION result<source_site> dwarf_sites::read(std::uint64_t address, scope_numberer number) {
  return state_->read(address, number);
}

PROFCORE_DEFINITION void dwarf_sites::forget() noexcept { state_->forget(); }

}  // namespace profcore::inline v1::trace::detail
