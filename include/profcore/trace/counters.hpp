// How often each part of a binary ran: what a trace comes down to.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/symbol/symbolizer.hpp"

namespace profcore::inline v1::trace {

/// Which addresses of a trace count.
enum class counting_rule : std::uint8_t {
  /// llvm-profgen's. Only instructions outside `.plt` count, and a range may not pass a call, return or jump.
  instructions,
  /// For BOLT and AutoFDO, which check the code themselves. Any address in a code segment counts, as does any
  /// range of up to 1 MiB. Call stacks play no part, and the symbolizer is asked only for its layout. An
  /// `elf_symbolizer` also gives its symbol table, if it has one.
  addresses,
};

/// The end of a branch that lies outside the binary, as llvm-profgen marks it.
inline constexpr std::uint64_t external_address = 1;

/// A branch was taken `count` times.
struct branch_count {
  std::uint64_t from = 0, to = 0, count = 0;
  std::uint64_t mispredicted = 0;  ///< Counted only under `counting_rule::addresses`.

  friend bool operator==(const branch_count&, const branch_count&) = default;
};

/// `count` samples found the program at `address`.
struct address_count {
  std::uint64_t address = 0, count = 0;

  friend bool operator==(const address_count&, const address_count&) = default;
};

/// The instruction at `address` read the vtable of a class `count` times, as a virtual call does.
struct vtable_load {
  std::uint64_t address = 0;
  std::string vtable = {};  ///< Its symbol.
  std::uint64_t count = 0;

  friend bool operator==(const vtable_load&, const vtable_load&) = default;
};

/// A caller in a context, and where in it the call is.
struct context_frame {
  std::uint32_t function = 0;  ///< An index into `counters::names`.
  std::uint32_t line_offset = 0, discriminator = 0;

  friend bool operator==(const context_frame&, const context_frame&) = default;
};

/// The counts in one calling context. Contexts are outermost first, and empty where the caller is unknown.
struct counter_block {
  std::vector<context_frame> frames = {};      ///< The last is the function that ran, and has no location.
  std::vector<std::uint64_t> call_sites = {};  ///< The addresses of the calls.
  bool was_inlined = false;                    ///< The last of `frames` is inlined into the one before.
  std::vector<range_count> ranges = {};        ///< By address.
  std::vector<branch_count> branches = {};     ///< By address.
};

/// Which member of a block holds its context.
enum class context_form : std::uint8_t {
  none,        ///< There is one block.
  frames,      ///< For line-based profiles.
  call_sites,  ///< For probe-based profiles.
};

/// How often ranges and branches of one binary ran, in link-time addresses.
struct counters {
  code_layout layout = {};
  context_form contexts = context_form::none;
  std::vector<counter_block> blocks = {};  ///< By context.
  std::vector<std::string> names = {};     ///< Of the functions in `frames`.
  std::vector<address_count> ips =
      {};                  ///< Sampled addresses, under `counting_rule::addresses` or if no sample has branches.
  std::string event = {};  ///< What triggered the samples, if the traces say.
  std::vector<vtable_load> vtable_loads = {};  ///< From `read_vtable_loads`. No format of counters holds them.
  /// Under `counting_rule::addresses`, the part of each range's count that came from another function or binary, by
  /// address. From those BOLT learns that a call returned.
  std::vector<range_count> entered_ranges = {};

  /// Whether there are sampled addresses and nothing else, as from a recording without branch stacks.
  bool is_branchless() const noexcept {
    return !ips.empty() && blocks.size() == 1 && blocks[0].ranges.empty() && blocks[0].branches.empty();
  }
};

/// How contexts are shortened. A limit that is `unlimited` does not apply.
struct context_options {
  static constexpr std::uint32_t unlimited = ~std::uint32_t{0};

  /// A sequence of up to this many frames that directly repeats is kept once.
  std::uint32_t max_recursion_length = unlimited;
  /// Only this many of the innermost callers are kept, inlined ones included.
  std::uint32_t max_depth = unlimited;
  /// The same for `call_sites`, before inlined callers are added.
  std::uint32_t max_call_sites = unlimited;
};

}  // namespace profcore::inline v1::trace
