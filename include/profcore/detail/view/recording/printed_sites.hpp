#pragma once

#include <cstdint>
#include <optional>

#include "profcore/detail/trace/script/printed_sample.hpp"
#include "profcore/detail/view/recording/processes.hpp"

namespace profcore::inline v1::view::detail {

/// An address of a script, whose text has been kept in the tally.
struct printed_site : site {
  bool names_source = false;
};

/// Finds the sites of a script's addresses, with whatever mappings it has.
template <class = void>
class printed_sites {
 public:
  explicit printed_sites(stack_tally<>& tally) : running(tally.sources), tally_(&tally) {}

  processes<> running;

  void map(const trace::mapping& mapped) {
    if (!mapped.is_executable) return;
    const mapped_code code = running.map(mapped);
    if (!source(code.source).is_in_kernel())
      newest_.assign(mapped.address, saturating_add(mapped.address, mapped.size), code);
  }

  printed_site keep(const trace::detail::printed_address& printed, site_form form) {
    code_sources<>& sources = tally_->sources;
    printed_site kept{{printed.value, sources.unnamed, no_index, printed.offset_in_symbol, form}};
    kept.is_inlined = printed.is_inlined;
    kept.names_source = !printed.file.empty() || !printed.build_id.empty();
    if (!printed.symbol.empty()) kept.label = tally_->label(printed.symbol);
    if (!printed.file.empty()) kept.source = sources.of_path(printed.file, printed.value >> 63 != 0);
    if (!printed.build_id.empty()) {
      kept.source = sources.number(code_kind::file, printed.build_id, printed.build_id);
      kept.form = site_form::printed_ip;
    }
    return kept;
  }

  site place(const printed_site& printed, std::int32_t pid) {
    site found = printed;
    const mapped_code* code = code_at(printed.number, pid);
    if (printed.names_source) {
      const code_source& named = source(printed.source);
      if (printed.source == code_sources<>::unknown && printed.label == no_index) return {};
      if (named.kind != code_kind::file && named.kind != code_kind::vdso) return as_placed(found);
      // In a large program that is not position-independent, an offset can look like an address.
      const bool may_be_offset = printed.form == site_form::printed_frame && named.has_mapped(printed.number);
      if (code == nullptr || may_be_offset || source(code->source).path != named.path) return found;
    } else if (printed.form == site_form::printed_frame && has_offsets_ && code != nullptr &&
               !source(code->source).is_in_kernel()) {
      code = nullptr;
    }
    if (code != nullptr) {
      found.number += code->bias;
      found.source = code->source;
      return as_placed(found);
    }
    if (printed.number >> 63 != 0) found.source = code_sources<>::kernel;
    return printed.number >> 63 != 0 ? as_placed(found) : found;
  }

  /// A leaf lies shortly after the newest branch's target. That gives its file, if it is printed as an offset.
  std::optional<site> place_leaf(const printed_site& printed, std::uint64_t target, std::int32_t pid) {
    constexpr std::uint64_t near = 1 << 16;
    const mapped_code* const code = code_at(target, pid);
    if (printed.names_source || printed.form != site_form::printed_frame || code == nullptr ||
        printed.number - target < near || printed.number - (target + code->bias) >= near)
      return std::nullopt;
    has_offsets_ = true;
    site found = printed;
    found.source = code->source;
    return as_placed(found);
  }

  std::uint64_t bytes() const noexcept { return running.bytes() + 80 * std::uint64_t{newest_.size()}; }

 private:
  static site as_placed(site found) noexcept {
    found.form = site_form::placed;
    return found;
  }

  const code_source& source(std::uint32_t index) const noexcept { return tally_->sources.all[index]; }

  /// A script need not show processes or their forks, so the newest mapping of any process is the second choice.
  const mapped_code* code_at(std::uint64_t address, std::int32_t pid) {
    const mapped_code* code = running.space_of(pid).code.find(address);
    if (code == nullptr) code = newest_.find(address);
    return code != nullptr ? code : running.kernel().code.find(address);
  }

  stack_tally<>* tally_;
  range_map<mapped_code> newest_;
  bool has_offsets_ = false;
};

}  // namespace profcore::inline v1::view::detail
