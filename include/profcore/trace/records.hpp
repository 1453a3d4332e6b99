#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "profcore/core/bytes.hpp"
#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/io/executor.hpp"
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

template <address_width IntPtrT = std::uint64_t>
struct branch_sample {
  std::span<const branch<IntPtrT>> branches = {};  ///< Newest first.
  std::span<const IntPtrT> frames = {};            ///< The call stack, leaf first, or nothing.
  IntPtrT ip = 0;                                  ///< 0 if the trace does not give it.
  std::uint64_t weight = 1;
  std::int32_t pid = no_pid;
  bool frames_may_be_offsets = false;  ///< Some releases of `perf script` print frames as file offsets.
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
  std::uint64_t bad_lines = 0;
  std::uint64_t lost_events = 0;  ///< Those that perf.data says the kernel could not deliver.
};

struct scan_options {
  profcore::limits limits = {};
  warning_handler on_warning = {};
  /// Where addresses have build-id prefixes, those with this one count, and all others are foreign.
  std::string build_id_filter = {};
  /// How much of perf.data may wait to be put in order of time.
  std::uint64_t reorder_bytes = std::uint64_t{24} << 20;
  /// Takes the next piece of the zstd stream of `perf record -z`, and appends what it unpacks to.
  /// Each pass over a file starts with a fresh copy of it, so it should make its decoder on the first call.
  std::function<result<void>(byte_span packed, std::string& unpacked)> unpack_zstd = {};
};

namespace detail {
using namespace profcore::detail;

/// Delivers a record that the sink is free to ignore.
template <class Record, class Sink>
result<void> offer(Sink& take, const Record& record) {
  if constexpr (record_sink<Sink, Record>) {
    return deliver(take, record);
  } else {
    return {};
  }
}

inline void note_sample(trace_info& info, const branch_sample<>& taken, bool has_count) noexcept {
  ++info.samples;
  if (!taken.frames.empty()) ++info.samples_with_frames;
  if (info.kind || taken.branches.empty()) return;
  const trace_kind with_frames = has_count ? trace_kind::pre_aggregated_hybrid : trace_kind::hybrid;
  info.kind = taken.frames.empty() ? trace_kind::lbr : with_frames;
  info.is_pre_aggregated = has_count;
}

/// The error for a trace in which no sample has branches.
PROFCORE_DETAIL_COLD inline diagnostic refuse_branchless(const trace_info& info) {
  const bool is_text = info.format == file_format::perf_script;
  return fail(
      info.samples == 0 && info.bad_lines != 0 && info.mappings == 0 ? errc::not_a_profile : errc::empty,
      {"no sample has a branch stack: found ", counted(info.samples, "sample"), " (", info.samples_with_frames,
       " with a call stack), ", counted(info.mappings, "mapping"),
       is_text ? " and " + counted(info.bad_lines, "unrecognized line") : "",
       "; record with 'perf record -b' (add -g for contexts)",
       is_text ? ", and print with 'perf script --show-mmap-events -F ip,brstack'"
               : ", or turn an instruction trace into samples with 'perf inject --itrace=i1000il --strip'"});
}

}  // namespace detail
}  // namespace profcore::inline v1::trace
