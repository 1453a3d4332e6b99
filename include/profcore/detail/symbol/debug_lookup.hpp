#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/dwarf/source_frame.hpp"
#include "profcore/detail/object/elf.hpp"

namespace profcore::inline v1::binary::detail {

/// A key and its value, which is either text or a number.
struct annotation {
  std::string_view key, text;
  std::uint64_t number = 0;
};

/// A variable that has `DW_TAG_LLVM_annotation` entries, as the counters of `-profile-correlate=debug-info` do.
struct annotated_variable {
  std::string_view name;
  std::uint64_t address = 0;
  std::span<const annotation> annotations;
  // Of the function that declares it, if that was asked for.
  std::string_view function;
  std::string file;
  std::uint32_t line = 0;
};

/// What the other families ask of a program's DWARF, so that its readers are compiled in one place. The names that
/// it hands out live as long as it does. One thread at a time may use it.
class debug_lookup {
 public:
  using variable_visitor = function_ref<result<void>(const annotated_variable&)>;

  /// Borrows `program`, which must not move. If that has no DWARF, its debug file is looked for where debuggers
  /// look. Split DWARF and the files of `dwz -m` are followed.
  PROFCORE_API static result<debug_lookup> open(elf_file& program, const limits& bounds);

  /// Borrows `debug`, which has DWARF, and `symbols`, which are by address. `inline_stack` then gives functions as
  /// `FILE;NAME`. A package of split DWARF may also be beside `program_path`.
  PROFCORE_API static result<debug_lookup> open_naming_files(elf_file& debug, const std::string& program_path,
                                                             std::span<const elf_symbol> symbols,
                                                             const limits& bounds);

  /// Without any, every answer is empty.
  bool has_dwarf() const noexcept { return has_dwarf_; }

  /// Replaces `frames` with the inline stack at a link-time address, outermost first. It is faster without the
  /// line of the innermost.
  PROFCORE_API result<void> inline_stack(std::uint64_t address, std::vector<source_frame>& frames,
                                         bool with_line = true);

  /// Visits those whose names start with `prefix`, in the order of the units, until `visit` fails.
  PROFCORE_API result<void> for_each_annotated_variable(std::string_view prefix, bool with_functions,
                                                        variable_visitor visit);

  /// Visits each function that has a source file, inlined ones too. One can be visited several times.
  PROFCORE_API result<void> for_each_source_file(
      function_ref<void(std::string_view function, std::string_view file, bool has_code)> visit);

  struct state;

 private:
  debug_lookup() = default;

  owned<state> state_;
  bool has_dwarf_ = false;
};

}  // namespace profcore::inline v1::binary::detail
