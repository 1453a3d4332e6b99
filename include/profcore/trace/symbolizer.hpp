#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/isa/instruction.hpp"

// What the aggregator and the generator ask about the profiled code. All addresses are link-time addresses.

namespace profcore::inline v1::trace {

using binary::detail::instruction;
using binary::detail::instruction_kind;

/// `size` bytes of the file, from `offset`, are loaded as code at `address`.
struct code_segment {
  std::uint64_t offset = 0, address = 0, size = 0;
};

struct code_layout {
  std::string name = {};                    ///< The file's name without its directory, by which mappings match.
  std::string build_id = {};                ///< In lower-case hex. It takes precedence over the name.
  std::vector<code_segment> segments = {};  ///< By address. Together they span less than 4 GiB.
  std::uint64_t first_load_address = 0;     ///< Of any segment, code or not, rounded down to a page.
  std::uint64_t kernel_text = 0;            ///< The symbol `_text` of a kernel image, or 0.
  std::uint64_t kernel_stext = 0;           ///< Its symbol `_stext`, or 0.
  bool is_shared_library = false;
  bool has_flow_sensitive_discriminators = false;

  /// The first code segment's address, rounded down to 4096 as llvm-profgen does.
  std::uint64_t base_address() const noexcept { return segments.empty() ? 0 : segments[0].address >> 12 << 12; }
};

/// A function, or one part of a function that was split.
struct function_range {
  std::string_view name = {};  ///< Its linkage name. Empty for no function.
  std::uint64_t begin = 0, end = 0;
  bool is_entry = true;  ///< Calls enter the function at `begin`.
};

/// One level of an instruction's inline stack.
struct source_frame {
  std::string_view function = {};
  std::uint32_t line_offset = 0;    ///< From the function's declaration, modulo 65536.
  std::uint32_t discriminator = 0;  ///< As the line table encodes it.
};

/// The symbolizer policy, whose stock model is `elf_symbolizer`. The names and instructions that it hands out
/// stay valid as long as it does. It is never called from two threads at once.
template <class S>
concept symbolizer = requires(S& code, std::uint64_t address, std::vector<source_frame>& frames) {
  { code.layout() } -> std::convertible_to<const code_layout&>;
  // The first instruction that starts at or after the address, and the last that starts before it, or null.
  { code.instruction_from(address) } -> std::same_as<const instruction*>;
  { code.instruction_before(address) } -> std::same_as<const instruction*>;
  { code.function_at(address) } -> std::same_as<result<function_range>>;
  // Appends the inline stack, outermost first. An instruction without a line has none.
  { code.frames_at(address, frames) } -> std::same_as<result<void>>;
};

/// A symbolizer that also knows of split functions, and can list functions. Both calls append.
template <class S>
concept listing_symbolizer =
    symbolizer<S> && requires(S& code, function_range part, std::vector<function_range>& out) {
      { code.parts_of(part, out) } -> std::same_as<result<void>>;
      { code.all_functions(out) } -> std::same_as<result<void>>;
    };

struct probe_scope;

/// A pseudo-probe: a block or call site of the source, which survives optimization at `address`.
struct probe {
  std::uint64_t address = 0;
  const probe_scope* scope = nullptr;
  std::uint32_t index = 0;  ///< 1 is the function's entry.
  std::uint32_t discriminator = 0;
  bool is_call = false;
};

/// A function, or one inlined copy of it, with its probes.
struct probe_scope {
  std::string_view function = {};
  std::uint64_t checksum = 0;
  const probe_scope* caller = nullptr;  ///< The scope that it is inlined into.
  std::uint32_t call_index = 0;         ///< The call's probe in `caller`, or 0 if that is unknown.
  std::span<const probe> probes = {};
};

/// A symbolizer that may have pseudo-probes, which then replace lines. `probes_around` gives, in any order, at
/// least the probes of the functions that hold the addresses. They stay valid until it is called again.
template <class S>
concept probe_symbolizer = symbolizer<S> && requires(S& code, std::span<const std::uint64_t> addresses) {
  { code.uses_probes() } -> std::same_as<bool>;
  { code.probes_around(addresses) } -> std::same_as<result<std::span<const probe>>>;
};

namespace detail {

template <symbolizer Code>
bool uses_probes([[maybe_unused]] Code& code) {
  if constexpr (probe_symbolizer<Code>) {
    return code.uses_probes();
  } else {
    return false;
  }
}

/// The instruction that starts at `address`, or null.
template <symbolizer Code>
const instruction* instruction_at(Code& code, std::uint64_t address) {
  const instruction* const found = code.instruction_from(address);
  return found != nullptr && found->address == address ? found : nullptr;
}

/// Calls `visit` for each instruction that starts from `first` to `last` inclusive, until it returns false.
/// Returns whether it never did.
template <symbolizer Code, class Visit>
bool walk_instructions(Code& code, std::uint64_t first, std::uint64_t last, Visit visit) {
  if constexpr (requires { code.walk(first, last, visit); }) {
    return code.walk(first, last, visit);
  } else {
    for (const instruction* each = code.instruction_from(first); each != nullptr && each->address <= last;) {
      if (!visit(*each)) return false;
      each = each->address < last ? code.instruction_from(each->address + 1) : nullptr;
    }
    return true;
  }
}

/// The same for a `visit` that can fail.
template <symbolizer Code, class Visit>
result<void> for_each_instruction(Code& code, std::uint64_t first, std::uint64_t last, Visit visit) {
  result<void> outcome;
  walk_instructions(code, first, last,
                    [&](const instruction& each) { return static_cast<bool>(outcome = visit(each)); });
  return outcome;
}

}  // namespace detail
}  // namespace profcore::inline v1::trace
