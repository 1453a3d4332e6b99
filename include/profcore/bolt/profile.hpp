// The model of a BOLT profile.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/config.hpp"
#include "profcore/io/file_format.hpp"

namespace profcore::inline v1::bolt {

/// How llvm-bolt hashed functions and blocks. `xxh3` is the default from release 18 on.
enum class hash_function : std::uint8_t { std_hash, xxh3 };

/// What a profile says of itself. fdata has only `has_branches`, `has_samples`, `is_bolted`, `events` and
/// `lists_symbols`.
struct header {
  std::string binary_name = {};
  std::string build_id = {};
  std::string origin = {};
  std::string events = {};
  bool has_branches = true;  ///< `lbr`.
  bool has_samples = false;  ///< `sample` in YAML, `no_lbr` in fdata.
  bool has_memory_events = false;
  bool is_bolted = false;  ///< Collected on a binary that BOLT had already rewritten.
  bool dfs_order = false;  ///< Blocks are numbered depth first, not by address.
  hash_function hashes = hash_function::xxh3;
  /// fdata that only names functions, after the line `symbols`. Each is a record of one call from outside.
  bool lists_symbols = false;

  friend bool operator==(const header&, const header&) = default;
};

/// One target of a call. An indirect call has an entry for each, all with one offset.
struct call {
  std::uint32_t offset = 0;  ///< From the start of the block.
  std::uint32_t callee = 0;  ///< A `function::id`, or 0 if unknown.
  std::uint64_t count = 0;
  std::uint64_t mispredicted = 0;
  std::uint32_t entry = 0;  ///< Which of the callee's entry points.
  std::uint32_t probe = 0;
  std::uint32_t probe_node = 0;  ///< An index into `function::inline_tree`.
  bool is_indirect = false;      ///< Known only with probes.

  friend bool operator==(const call&, const call&) = default;
};

/// An edge that leaves a block.
struct successor {
  std::uint32_t block = 0;  ///< A `block::id`.
  std::uint64_t count = 0;
  std::uint64_t mispredicted = 0;

  friend bool operator==(const successor&, const successor&) = default;
};

/// Pseudo-probes in a block: each of these ids, in each of these nodes of `function::inline_tree`.
struct probe_group {
  std::vector<std::uint64_t> nodes = {};
  std::vector<std::uint64_t> blocks = {};
  std::vector<std::uint64_t> calls = {};  ///< Releases 20 and 21. Later ones use `call::probe`.
  std::vector<std::uint64_t> indirect_calls = {};
};

/// A pseudo-probe as release 19 writes it, without an inline tree.
struct flat_probe {
  std::uint64_t guid = 0;
  std::uint64_t id = 0;
  std::uint8_t type = 0;

  friend bool operator==(const flat_probe&, const flat_probe&) = default;
};

/// A source function in a binary function. The first node is the function itself.
struct inline_node {
  std::uint64_t guid = 0;
  std::uint64_t checksum = 0;
  std::uint32_t parent = 0;
  std::uint32_t call_site = 0;  ///< The parent's probe at which it was inlined.

  friend bool operator==(const inline_node&, const inline_node&) = default;
};

/// A basic block: instructions that run from the first to the last.
struct block {
  std::uint32_t id = 0;
  std::uint32_t instructions = 0;
  std::uint64_t hash = 0;  ///< 0 if unknown.
  std::uint64_t executions = 0;
  std::uint64_t events = 0;
  std::vector<call> calls = {};
  std::vector<successor> successors = {};  ///< A conditional's taken edge is first.
  std::vector<probe_group> probes = {};
  std::vector<flat_probe> flat_probes = {};
};

/// A function of the binary, in YAML.
struct function {
  std::string name = {};
  std::uint32_t id = 0;  ///< Its ordinal in one binary.
  std::uint64_t hash = 0;
  std::uint64_t executions = 0;
  std::uint64_t external_entries = 0;  ///< The executions that came from outside the binary.
  std::uint32_t block_count = 0;       ///< In the binary. `blocks` may list fewer.
  std::vector<block> blocks = {};      ///< Readers give them in order of id.
  std::vector<inline_node> inline_tree = {};
  std::uint64_t guid = 0;  ///< This and `checksum` go with flat probes.
  std::uint64_t checksum = 0;
  /// False if `stale::describe` found that llvm-bolt cannot rewrite it. YAML then has `rewritable: false`.
  bool is_rewritable = true;
};

/// What the name in a place of fdata is: none (then a library, or `[unknown]`), or a global or local symbol.
enum class site_kind : std::uint8_t { no_symbol, symbol, local_symbol };

/// A place in fdata. `Symbol` is an index into `profile::symbols`, or the name itself.
template <class Symbol>
struct basic_site {
  std::uint64_t offset = 0;
  Symbol symbol = {};
  site_kind kind = site_kind::symbol;

  friend bool operator==(const basic_site&, const basic_site&) = default;
};

/// What a line of fdata counts.
enum class record_type : std::uint8_t {
  branch,  ///< A jump or a call.
  sample,  ///< It has no `to`.
  memory,  ///< The instruction at `from` touched the data at `to`.
};

/// A line of fdata.
template <class Symbol>
struct basic_record {
  basic_site<Symbol> from = {}, to = {};
  std::uint64_t count = 0;
  std::uint64_t mispredicted = 0;
  record_type type = record_type::branch;

  friend bool operator==(const basic_record&, const basic_record&) = default;
};

/// A line of fdata in a `profile`.
using record = basic_record<std::uint32_t>;
/// A line of fdata as `scan` hands it over.
using record_view = basic_record<std::string_view>;

/// YAML fills `functions`, and fdata fills `symbols` and `records`. Only llvm-bolt, with the profiled binary,
/// can turn one into the other.
struct profile {
  file_format format = file_format::bolt_yaml;
  bolt::header header = {};
  std::vector<function> functions = {};
  std::vector<std::string> symbols = {};
  std::vector<record> records = {};
};

/// Member by member. These are templates so that only code that compares profiles compiles that.
template <std::same_as<probe_group> T>
bool operator==(const T& a, const T& b) {
  return a.nodes == b.nodes && a.blocks == b.blocks && a.calls == b.calls && a.indirect_calls == b.indirect_calls;
}

/// The same for a block.
template <std::same_as<block> T>
bool operator==(const T& a, const T& b) {
  return a.id == b.id && a.instructions == b.instructions && a.hash == b.hash && a.executions == b.executions &&
         a.events == b.events && a.calls == b.calls && a.successors == b.successors && a.probes == b.probes &&
         a.flat_probes == b.flat_probes;
}

/// The same for a function.
template <std::same_as<function> T>
bool operator==(const T& a, const T& b) {
  return a.name == b.name && a.id == b.id && a.hash == b.hash && a.executions == b.executions &&
         a.external_entries == b.external_entries && a.block_count == b.block_count && a.blocks == b.blocks &&
         a.inline_tree == b.inline_tree && a.guid == b.guid && a.checksum == b.checksum &&
         a.is_rewritable == b.is_rewritable;
}

/// The same for a profile.
template <std::same_as<profile> T>
bool operator==(const T& a, const T& b) {
  return a.format == b.format && a.header == b.header && a.functions == b.functions && a.symbols == b.symbols &&
         a.records == b.records;
}

/// The sum of a function's edge counts, which llvm-bolt calls its samples, and of its sampled events.
/// It stops at 2^64-1.
PROFCORE_API std::uint64_t weight_of(const function& counted) noexcept;

/// What the profile counts: `branches`, `samples` or `symbols`.
constexpr std::string_view content_of(const header& described) noexcept {
  return described.lists_symbols ? "symbols" : described.has_samples ? "samples" : "branches";
}

}  // namespace profcore::inline v1::bolt
