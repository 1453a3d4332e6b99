// The stock symbolizer, for ELF programs, libraries and kernels.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/symbol/symbolizer.hpp"

namespace profcore::inline v1::trace {

/// How `elf_symbolizer::open` works.
struct symbolizer_options {
  /// A separate debug file. If the binary has no DWARF and this is empty, one is looked for.
  std::string debug_file = {};
  /// A package of split DWARF. The default is the binary's path plus `.dwp`.
  std::string dwp_file = {};
  /// Uses pseudo-probes, and not lines, if the binary has them.
  bool use_probes = true;
  /// With probes, symbols stand in for functions that DWARF lacks.
  bool functions_from_symbols = true;
  /// Accepts a stripped binary, and any architecture, but finds no instructions. It suits
  /// `counting_rule::addresses`.
  bool layout_only = false;
  profcore::limits limits = {};
  /// Gives each function as `FILE;NAME`, so that static functions of one name stay apart in version 3 of GCC's
  /// format. It has no effect with probes.
  bool name_files = false;
};

/// An ELF file for x86-64 or AArch64. It decodes instructions, DWARF and probes only where it is asked about them,
/// so a call that needs DWARF may fail: with `errc::needs_binary` if there is none or a part of it is missing, and
/// with `errc::malformed` if it is damaged. Aggregators point to it, so don't move it while one is in use.
class elf_symbolizer {
 public:
  /// Fails with `errc::io`, `errc::unsupported` for another container or architecture, `errc::wrong_binary` for an
  /// object file or another build's debug file, and `errc::needs_binary` if it is stripped.
  PROFCORE_API static result<elf_symbolizer> open(const std::string& path, const symbolizer_options& options = {});

  const code_layout& layout() const noexcept { return layout_; }

  /// The first instruction that starts at or after `address`, or null.
  PROFCORE_API const instruction* instruction_from(std::uint64_t address);
  /// The last instruction that starts before `address`, or null.
  PROFCORE_API const instruction* instruction_before(std::uint64_t address);

  /// Calls `visit` for each instruction from `first` to `last` inclusive until it returns false, and returns
  /// whether it never did. A symbolizer may leave this out; it saves a search for each instruction.
  template <class Visit>
  bool walk(std::uint64_t first, std::uint64_t last, Visit&& visit) {
    if constexpr (std::is_class_v<std::remove_reference_t<Visit>>) {
      return walk_erased(first, last, visit);
    } else {
      return walk_erased(first, last, [&](const instruction& each) { return visit(each); });
    }
  }

  /// The part of a function that holds `address`. Its name is empty if there is none.
  PROFCORE_API result<function_range> function_at(std::uint64_t address);
  /// Appends every part of the function that `part` belongs to, by address.
  PROFCORE_API result<void> parts_of(const function_range& part, std::vector<function_range>& out);
  /// Appends every part of every function, by address.
  PROFCORE_API result<void> all_functions(std::vector<function_range>& out);
  /// Appends the inline stack at `address`, outermost first.
  PROFCORE_API result<void> frames_at(std::uint64_t address, std::vector<source_frame>& frames);

  /// The major release of the newest GCC that compiled some of it, or 0.
  PROFCORE_API result<std::uint32_t> newest_gcc_release();

  /// Whether it has pseudo-probes, and `symbolizer_options::use_probes` was set.
  bool uses_probes() const noexcept { return uses_probes_; }
  /// The probes of the functions that hold `addresses`. They stay valid until it is called again.
  PROFCORE_API result<std::span<const probe>> probes_around(std::span<const std::uint64_t> addresses);

  struct state;

 private:
  elf_symbolizer() = default;

  PROFCORE_API bool walk_erased(std::uint64_t first, std::uint64_t last,
                                profcore::detail::function_ref<bool(const instruction&)> visit);

  profcore::detail::owned<state> state_;
  code_layout layout_;
  bool uses_probes_ = false;
};

}  // namespace profcore::inline v1::trace
