#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Where an instruction comes from. Discriminators are still packed.
struct source_site {
  std::uint32_t scope = no_index;  // `no_index` if it has no line.
  std::uint32_t line_offset = 0, discriminator = 0;
  std::uint32_t gcc_release = 0;  // As in `source_frame`.
};

/// Numbers the copy of `function` that is inlined at `call`, or its body if `call` has no scope. It may be asked
/// about equal scopes more than once.
using scope_numberer = function_ref<std::uint32_t(const source_site& call, std::string_view function)>;

/// Finds what `elf_symbolizer::frames_at` would, but follows DWARF's tree of scopes and does not spell out each
/// stack.
class dwarf_sites {
 public:
  /// Each reader has its own tables of DWARF, which take memory, and time to fill.
  static constexpr std::size_t most_threads = 8;

  PROFCORE_API explicit dwarf_sites(elf_symbolizer& code);

  /// Readers that are detached may work at the same time, while nothing else uses the symbolizer's DWARF.
  PROFCORE_API static result<dwarf_sites> detached(elf_symbolizer& code);

  /// Has threads do the slowest part of the work that `ranges` will need. `with_insides` adds the rest, for readers
  /// that are not detached.
  PROFCORE_API static result<void> survey(elf_symbolizer& code, std::span<const range_count> ranges,
                                          executor_ref threads, bool with_insides);

  /// How many units describe `address`. GNU ld points all that had a copy of a function to the one that it kept.
  PROFCORE_API static std::uint32_t count_units_at(elf_symbolizer& code, std::uint64_t address);

  PROFCORE_API result<source_site> read(std::uint64_t address, scope_numberer number);

  /// The numbers given so far will not be used again.
  PROFCORE_API void forget() noexcept;

  struct state;

 private:
  owned<state> state_;
};

}  // namespace profcore::inline v1::trace::detail
