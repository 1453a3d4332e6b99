#pragma once

#include <cstdint>
#include <span>

#include "profcore/core/diagnostic.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::detail {

/// The one warning of every merger for all of its conflicts.
PROFCORE_DETAIL_COLD inline diagnostic conflict_warning(std::span<const conflict> conflicts) {
  std::uint64_t set_aside = 0;
  const conflict* worst = conflicts.data();
  for (const conflict& each : conflicts) {
    set_aside = saturating_add(set_aside, each.set_aside_total);
    if (each.set_aside_total > worst->set_aside_total) worst = &each;
  }
  return fail(errc::conflict, {counted(conflicts.size(), "conflict"),
                               " between records of one function: the heavier was kept and a total count of ",
                               set_aside, " was set aside, most of all for ", quoted{worst->function}, " (",
                               worst->cause, "); the inputs probably come from different builds"});
}

}  // namespace profcore::inline v1::detail
