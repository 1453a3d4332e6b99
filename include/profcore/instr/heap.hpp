#pragma once

// Reading, summarizing and printing heap profiles. A `merger` turns them into an indexed profile.

#include <cstdint>
#include <string>

#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/heap_profile.hpp"
#include "profcore/instr/profile.hpp"

namespace profcore::inline v1::instr {
namespace detail {
PROFCORE_API result<heap_profile> read_heap_profile(stream_ref in, const read_options& options);
PROFCORE_API result<void> write_heap_yaml(const heap_profile& heap, sink_ref out);
}  // namespace detail

/// Opens an ELF program or shared library, or its debug file. Errors: `needs_binary` without debug information or a
/// build id, and `io`, `unsupported`, `truncated` or `malformed` for the file itself.
PROFCORE_API result<profiled_binary> load_profiled_binary(const std::string& path,
                                                          const profcore::read_options& options = {});

/// Reads a raw heap profile, its YAML form, or the heap section of an indexed profile. A raw one needs
/// `options.profiled_binaries`, and its frames in other code are left out.
///
/// Errors: `needs_binary` or `wrong_binary` for a raw profile; `empty` if the file has no heap profile;
/// `unsupported`, `truncated`, `malformed` or `limit_exceeded`; and the stream's own.
template <stream Stream>
result<heap_profile> read_heap(Stream&& in, const read_options& options = {}) {
  return detail::read_heap_profile(in, options);
}

/// `read_heap` for the file at `path`, or `errc::io` if it cannot be opened.
PROFCORE_API result<heap_profile> load_heap(const std::string& path, const read_options& options = {});

/// Decodes the heap section that `list` carries; an empty profile if `list.kind().memprof` is false.
/// Errors: `truncated`, `malformed` and `limit_exceeded`.
PROFCORE_API result<heap_profile> heap_of(const record_list& list, const limits& bounds = {});

/// Whether clang, with its default thresholds, takes such blocks as cold: on average they live for 200 seconds, and
/// see fewer than 0.05 accesses a byte and second.
PROFCORE_API bool is_cold(const heap_figures& figures) noexcept;

/// Totals over the distinct call stacks that allocate, which LLVM calls contexts. Each is judged by its first
/// listing.
struct heap_summary {
  std::uint64_t contexts = 0, cold_contexts = 0;
  std::uint64_t max_cold_size = 0, max_other_size = 0;  ///< The largest `total_size` of each sort.
};

/// Counts the allocations, and how many of them clang would call cold.
PROFCORE_API heap_summary summarize(const heap_profile& heap);

/// Writes the YAML that `read_heap` and llvm-profdata read, with the summary as a comment. Errors:
/// `invalid_argument` if an index of a frame is out of place, and the sink's own.
template <sink Sink>
result<void> write_yaml(const heap_profile& heap, Sink&& out) {
  return detail::write_heap_yaml(heap, out);
}

/// A raw profile's segments, names and histograms too, as `llvm-profdata show --memory` prints them. No program
/// reads that back. It has the errors of `write_yaml`.
PROFCORE_API result<std::string> describe_raw(const heap_profile& heap);

/// As `profcore show --memory --json` prints it: the summary, and the figures and stack of each allocation. It has
/// the errors of `write_yaml`.
PROFCORE_API result<std::string> to_json(const heap_profile& heap);

}  // namespace profcore::inline v1::instr
