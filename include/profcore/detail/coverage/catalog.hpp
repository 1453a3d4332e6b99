#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/model.hpp"

namespace profcore::inline v1::coverage::detail {

/// One distinct record of a function, however many binaries hold it. Those that fit the profiles become instances.
struct candidate {
  std::uint64_t hash = 0;
  std::uint64_t order = 0;  // Among all records that were read.
  std::size_t first_counter = 0;
  std::uint32_t name = 0;
  std::uint32_t shape = 0;
  std::uint32_t next = no_index;  // Of the same name.
  std::uint32_t binary = 0;       // The first that holds it.
  std::uint32_t bitmap = 0;
  // From its shape, which is far away in memory.
  std::uint32_t counters = 0;
  bool subtracts = false;
  /// Compilers describe a function that a unit does not use with hash 0 and no counters.
  bool is_placeholder = false;
  bool has_counters = false;
  bool is_matched = false;
};

struct function_name {
  std::uint64_t hash = 0;
  std::string_view text;
  std::uint32_t first = no_index;  // Candidate.
  // What the object that is being read has shown of it.
  std::uint32_t object = no_index;
  std::uint64_t order_in_object = 0;
  bool is_real_in_object = false;

  bool is_in_profile = false;
  bool has_unmapped_hash = false;  // A profile has a record of it that fits no candidate.
  bool has_too_few_counters = false;
};

/// An object that has a mapping.
struct mapped_binary {
  std::string name;
  std::string build_id;
  const binary_input* input = nullptr;
  bool is_linked = false;
  std::vector<std::uint32_t> candidates;
};

/// The functions of all binaries, and the counters that the profiles have given them.
template <class = void>
struct catalog {
  std::vector<mapped_binary> binaries;
  large_vector<function_name> names;
  large_vector<candidate> candidates;
  std::vector<std::uint64_t> counters;
  std::size_t unnamed = 0;
  /// Some name and hash have more than one mapping, so a profile's record could be for either.
  bool is_contested = false;

  std::uint32_t find(std::uint64_t hash) const {
    return index_.find(hash_key(index_.seed(), hash), [&](std::uint32_t i) { return names[i].hash == hash; });
  }

  /// A lookup waits for memory twice. These ask for it ahead, the second once the first has had time.
  void expect(std::uint64_t hash) const noexcept { index_.expect(hash_key(index_.seed(), hash)); }
  void expect_name(std::uint64_t hash) const noexcept {
    const std::uint32_t likely = index_.find(hash_key(index_.seed(), hash), [](std::uint32_t) { return true; });
    if (likely != no_index) prefetch(&names[likely], sizeof(function_name));
  }

  std::uint32_t find_or_add(std::uint64_t hash) {
    if (const std::uint32_t found = find(hash); found != no_index) return found;
    index_.insert(hash_key(index_.seed(), hash), static_cast<std::uint32_t>(names.size()));
    names.emplace_back().hash = hash;
    ++unnamed;
    return static_cast<std::uint32_t>(names.size() - 1);
  }

  /// `text` must last.
  void give_name(function_name& name, std::string_view text) noexcept {
    if (!name.text.empty() || text.empty()) return;
    name.text = text;
    --unnamed;
  }

  void reserve(std::size_t functions) {
    index_.reserve(functions);
    names.reserve(functions);
    candidates.reserve(functions);
  }

 private:
  hash_index index_;
};

/// Gathers the functions that one warning is about, so that it can name the first few.
template <class = void>
class warning_list {
 public:
  void add(std::string item) { items_.push_back(std::move(item)); }

  /// `COUNT NOUNs WHAT: FIRST, SECOND, and N more; ADVICE`
  void report(const warning_handler& handler, errc code, std::string_view noun, std::string_view what,
              std::string_view advice) {
    constexpr std::size_t most_named = 5;
    if (items_.empty()) return;
    stable_sort_by(items_, std::less<>());
    items_.erase(std::unique(items_.begin(), items_.end()), items_.end());
    std::string list;
    for (std::size_t i = 0; i < std::min(items_.size(), most_named); ++i) list += (i == 0 ? "" : ", ") + items_[i];
    if (items_.size() > most_named) list += concat({" and ", items_.size() - most_named, " more"});
    warn(handler, fail(code, {counted(items_.size(), noun), " ", what, ": ", list, "; ", advice}));
  }

 private:
  std::vector<std::string> items_;
};

}  // namespace profcore::inline v1::coverage::detail
