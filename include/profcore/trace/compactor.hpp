// Shrinking a trace without a binary.
#pragma once

#include <cstddef>
#include <cstdint>

#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/trace/read/record_sinks.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace {

namespace detail {

/// All of `compactor` that does not depend on its sink.
class compaction {
 public:
  PROFCORE_API compaction(sink_ref to, std::size_t memory_bytes);

  PROFCORE_API result<void> take(const branch_sample<std::uint32_t>& taken);
  PROFCORE_API result<void> take(const branch_sample<std::uint64_t>& taken);
  PROFCORE_API event_sink_ref events();
  PROFCORE_API result<void> finish();

  struct state;

 private:
  owned<state> state_;
};

}  // namespace detail

/// A `sample_sink` that writes a pre-aggregated perf script: each distinct sample once, after its count.
/// Reading that gives the same counters for any binary. Samples are summed up to the next mapping, or until
/// `memory_bytes` are held.
template <sink Sink>
class compactor {
 public:
  /// `to` must outlive the compactor.
  explicit compactor(Sink& to, std::size_t memory_bytes = std::size_t{32} << 20) : erased_(to, memory_bytes) {}

  /// Each of these takes a record, and fails only with the error of the sink.
  template <address_width IntPtrT>
  result<void> operator()(const branch_sample<IntPtrT>& taken) {
    return erased_.take(taken);
  }
  result<void> operator()(const mapping& mapped) { return erased_.events()(mapped); }
  result<void> operator()(const process_start& started) { return erased_.events()(started); }
  void operator()(const file_identity& identity) { static_cast<void>(erased_.events()(identity)); }

  /// Writes what is still held.
  result<void> finish() { return erased_.finish(); }

 private:
  detail::compaction erased_;
};

}  // namespace profcore::inline v1::trace
