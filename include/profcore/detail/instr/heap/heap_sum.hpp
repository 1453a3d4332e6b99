#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/heap_profile.hpp"

namespace profcore::inline v1::detail {
class input;
}

// What a merger needs of heap profiles.
namespace profcore::inline v1::instr::detail {

struct stored_heap;
template <class = void>
struct heap_tables;

/// A raw profile lists an allocation for each function that is inlined around it. It is held here only once.
struct parsed_heap {
  struct listing {
    std::uint32_t function, allocation;  // In `heap.functions` and in `shared`.
  };

  heap_profile heap;
  std::vector<heap_allocation> shared = {};
  std::vector<listing> listings = {};
};

/// Reads a raw or YAML heap profile, or else decodes `section`.
PROFCORE_API result<parsed_heap> parse_heap(profcore::detail::input& in, file_format format,
                                            const stored_heap& section, const read_options& options);

/// `errc::invalid_argument` unless every index and name of a caller's profile can be stored.
PROFCORE_API result<void> check_heap(const heap_profile& heap);

/// Only `add` brings in the code for heap profiles, so a merger that is given none doesn't compile it.
class heap_sum {
 public:
  PROFCORE_API void add(parsed_heap parsed, std::uint64_t weight);

  /// Leaves `other` empty.
  void absorb(heap_sum& other) {
    heap_sum spent = std::exchange(other, {});
    if (!tables_) std::swap(*this, spent);
    if (spent.tables_) absorb_(*tables_, *spent.tables_);
  }

  /// The same bytes for the same set of inputs; none if there was no input. A `version` of 0 is that of the inputs.
  result<void> encode(std::uint32_t version, bool all_figures, const warning_handler& on_warning,
                      stored_heap& out) const {
    return tables_ ? encode_(*tables_, version, all_figures, on_warning, out) : result<void>();
  }

 private:
  profcore::detail::owned<heap_tables<>> tables_;
  void (*absorb_)(heap_tables<>&, heap_tables<>&) = nullptr;
  result<void> (*encode_)(const heap_tables<>&, std::uint32_t, bool, const warning_handler&,
                          stored_heap&) = nullptr;
};

}  // namespace profcore::inline v1::instr::detail
