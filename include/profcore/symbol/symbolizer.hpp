// What the aggregator and the generator ask about the profiled code. All addresses are link-time addresses.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/isa/instruction.hpp"

namespace profcore::inline v1::trace {

/// The instructions from `first` to `last` inclusive ran `count` times without a taken branch between them.
struct range_count {
  std::uint64_t first = 0, last = 0, count = 0;

  friend bool operator==(const range_count&, const range_count&) = default;
};

/// `size` bytes of the file, from `offset`, are loaded as code at `address`.
struct code_segment {
  std::uint64_t offset = 0, address = 0, size = 0;
};

/// Where a binary's code lies, and how to recognize the binary in a trace.
struct code_layout {
  std::string name = {};                    ///< The file's name without its directory, by which mappings match.
  std::string build_id = {};                ///< In lower-case hex. It takes precedence over the name.
  std::vector<code_segment> segments = {};  ///< By address. Together they span less than 4 GiB.
  std::uint64_t first_load_address = 0;     ///< Of any segment, code or not, rounded down to a page.
  std::uint64_t kernel_text = 0;            ///< The symbol `_text` of a kernel image, or 0.
  std::uint64_t kernel_stext = 0;           ///< Its symbol `_stext`, or 0.
  bool is_shared_library = false;           ///< It is position-independent and names no interpreter.
  bool has_flow_sensitive_discriminators = false;  ///< It was compiled with `-enable-fs-discriminator`.
  std::string target_name = {};  ///< If `name` is a symbolic link, that of its target, which mappings match too.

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
  std::uint32_t gcc_release = 0;    ///< Its major release, if GCC made the line table. That decides the encoding.
  std::uint32_t line = 0;           ///< In its file, or 0 for code that belongs to no one line.
  std::uint32_t column = 0;         ///< From 1, or 0 if unknown.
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

}  // namespace profcore::inline v1::trace
