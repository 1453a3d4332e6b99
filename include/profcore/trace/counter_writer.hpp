// Writing counters for llvm-profgen, BOLT and AutoFDO.
#pragma once

#include <cstdint>
#include <string>

#include "profcore/core/options.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"
#include "profcore/trace/counters.hpp"

namespace profcore::inline v1::trace {

/// The text formats of counters.
enum class counter_format : std::uint8_t {
  llvm,     ///< What `llvm-profgen --skip-symbolization` writes.
  bolt,     ///< What `perf2bolt --pa` reads, with `-ba` if there are no branches. Count with
            ///< `counting_rule::addresses`.
  autofdo,  ///< What `create_gcov --profiler=text` reads. Count with `counting_rule::addresses`.
};

/// What the addresses of `counter_format::llvm` are relative to.
enum class address_origin : std::uint8_t { code_segment, first_segment, zero };

/// How counters are written.
struct write_options {
  counter_format format = counter_format::llvm;
  address_origin origin = address_origin::code_segment;
  /// Is told what `save` cannot keep of the file that it replaces, as by `file_sink::create`.
  warning_handler on_warning = {};
};

namespace detail {
using namespace profcore::detail;

PROFCORE_API result<void> write_counters(const counters& counts, sink_ref to, const write_options& options);
PROFCORE_API result<void> write_sampled_symbols(const counters& counts, elf_symbolizer& code, sink_ref to);
}  // namespace detail

/// Fails with the sink's error, or with `errc::invalid_argument` if the counters break their rules or hold what the
/// format cannot: contexts in BOLT's or AutoFDO's, sampled addresses alone in LLVM's.
template <sink Sink>
result<void> write(const counters& counts, Sink&& to, const write_options& options = {}) {
  return detail::write_counters(counts, to, options);
}

/// Replaces the file whole, or leaves it as it was. `-` is standard output. It fails as `write` does.
PROFCORE_API result<void> save(const counters& counts, const std::string& path, const write_options& options = {});

/// Writes the sampled addresses of branchless counters as the `no_lbr` profile that `llvm-bolt --data` reads, by
/// the symbols of `code`, which needs no debug information. It fails with `errc::invalid_argument` for other
/// counters, with `errc::empty` if no address lies in a function, and with `errc::unsupported` if BOLT has
/// rewritten `code`.
template <sink Sink>
result<void> write_fdata(const counters& counts, elf_symbolizer& code, Sink&& to) {
  return detail::write_sampled_symbols(counts, code, to);
}

/// The same for a file, which is replaced as by `save`.
PROFCORE_API result<void> save_fdata(const counters& counts, elf_symbolizer& code, const std::string& path,
                                     const warning_handler& on_warning = {});

}  // namespace profcore::inline v1::trace
