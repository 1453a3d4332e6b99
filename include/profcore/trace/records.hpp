// The records of a perf trace, and the options for reading one.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "profcore/core/bytes.hpp"
#include "profcore/core/options.hpp"
#include "profcore/io/file_format.hpp"
#include "profcore/io/sink.hpp"

namespace profcore::inline v1::trace {

/// The process of a sample that names none, and of the kernel's mappings.
inline constexpr std::int32_t no_pid = -1;

/// Stands for an address that has another file's build id, or that does not fit in `IntPtrT`.
template <address_width IntPtrT = std::uint64_t>
inline constexpr IntPtrT foreign_address = ~IntPtrT{0};

/// A taken branch, in run-time addresses.
template <address_width IntPtrT = std::uint64_t>
struct branch {
  IntPtrT from = 0, to = 0;
  bool mispredicted = false;

  friend bool operator==(const branch&, const branch&) = default;
};

/// What perf saw at one moment. Its spans and text are valid only during the call that delivers it.
template <address_width IntPtrT = std::uint64_t>
struct branch_sample {
  std::span<const branch<IntPtrT>> branches = {};  ///< Newest first.
  std::span<const IntPtrT> frames = {};            ///< The call stack, leaf first, or nothing.
  IntPtrT ip = 0;                                  ///< 0 if the trace does not give it.
  std::uint64_t weight = 1;                        ///< How many equal samples it stands for.
  std::int32_t pid = no_pid;
  bool frames_may_be_offsets = false;  ///< Some releases of `perf script` print frames as file offsets.
  std::string_view leaf_file = {};     ///< Without branches: the file of the first frame, if a script names it.
};

/// `size` bytes of a file, from `offset`, appear at `address` in a process.
struct mapping {
  std::int32_t pid = no_pid;
  std::uint64_t address = 0, size = 0, offset = 0;
  std::string_view path = {};
  std::string_view build_id = {};  ///< In lower-case hex, if it was recorded.
  bool is_executable = true;
};

/// A process starts with the mappings of `parent`, or after `exec`, with none.
struct process_start {
  std::int32_t pid = no_pid;
  std::int32_t parent = no_pid;  ///< `no_pid` for `exec`.
};

/// An entry of perf.data's list of build ids.
struct file_identity {
  std::string_view path = {};
  std::string_view build_id = {};  ///< In lower-case hex, perhaps padded with zeros.
};

/// A record sink for samples. It also gets each `mapping`, `process_start` and `file_identity` that it can take.
template <class F, class IntPtrT = std::uint64_t>
concept sample_sink = record_sink<F, branch_sample<IntPtrT>>;

/// The first sample that has branches decides.
enum class trace_kind : std::uint8_t {
  lbr,                    ///< Branches only, with or without count lines.
  hybrid,                 ///< A call stack and branches.
  pre_aggregated_hybrid,  ///< The same after a count line.
};

/// `lbr`, `hybrid` or `pre-aggregated-hybrid`.
constexpr std::string_view to_string(trace_kind kind) noexcept {
  return kind == trace_kind::lbr ? "lbr" : kind == trace_kind::hybrid ? "hybrid" : "pre-aggregated-hybrid";
}

/// What a reader learned of one trace.
struct trace_info {
  file_format format = file_format::perf_script;
  std::optional<trace_kind> kind = {};  ///< Nothing if no sample has branches.
  bool is_pre_aggregated = false;       ///< A count line came before the sample that decided the kind.
  std::uint64_t samples = 0;            ///< As records: weights play no part.
  std::uint64_t samples_with_frames = 0;
  std::uint64_t mappings = 0;
  std::uint64_t bad_lines = 0;     ///< Lines of a script that were not understood.
  std::uint64_t lost_events = 0;   ///< Those that perf.data says the kernel could not deliver.
  std::string event = {};          ///< What triggered the samples, such as `cycles:u`, if the trace says.
  bool has_copied_stacks = false;  ///< It was recorded with `--call-graph dwarf`, so its frames end in the kernel.
  bool has_build_ids = false;      ///< Some of its addresses have a prefix, for `scan_options::build_id_filter`.
};

/// Is told the bytes of a trace that are done, and their total or 0, by one thread at a time.
using progress_handler = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// How a trace is read.
struct scan_options {
  profcore::limits limits = {};
  warning_handler on_warning = {};
  /// Where addresses have build-id prefixes, those with this one count, and all others are foreign.
  std::string build_id_filter = {};
  /// How much of perf.data may wait to be put in order of time.
  std::uint64_t reorder_bytes = std::uint64_t{24} << 20;
  /// Replaces our own decoder: takes the next piece of the zstd stream of `perf record -z`, and appends its
  /// content. Each pass over a file starts with a fresh copy of it, so it should make its decoder on the first
  /// call.
  std::function<result<void>(byte_span packed, std::string& unpacked)> unpack_zstd = {};
  /// Reads only the samples of this event, such as `cycles` or `cycles:u`. A trace with samples of several events
  /// needs it, and is `errc::incompatible` otherwise. If no sample has the event, that is `errc::not_found`.
  std::string event = {};
  /// Reads samples without their branches, which may then have been filtered.
  bool ignore_branches = false;
};

}  // namespace profcore::inline v1::trace
