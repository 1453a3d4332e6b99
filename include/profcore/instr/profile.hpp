#pragma once

// A profile in memory.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/core/config.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr {
namespace detail {
struct record_memory;
struct list_access;
}  // namespace detail

/// Records in the order of a file, repeats included. Moving the list leaves its records valid.
class record_list {
 public:
  std::span<const record> records() const noexcept { return records_; }
  const instr::metadata& metadata() const noexcept { return metadata_; }
  profile_kind kind() const noexcept { return metadata_.kind; }

 private:
  friend detail::list_access;

  std::vector<record> records_;
  instr::metadata metadata_;
  detail::owned<detail::record_memory> memory_;
};

/// Merged records: one for each name and hash, sorted by both. To make or edit one, use a `merger`.
class profile : public record_list {
 public:
  /// The records of that name, one for each hash. It takes logarithmic time.
  PROFCORE_API std::span<const record> find(std::string_view name) const noexcept;

  /// The record of that name and hash, or null.
  PROFCORE_API const record* find(std::string_view name, std::uint64_t hash) const noexcept;
};

/// Turns the hashes in value sites and traces back into names.
class name_table {
 public:
  name_table() = default;
  /// Knows the names of the list's functions and vtables. The list must outlive it.
  PROFCORE_API explicit name_table(const record_list& list);

  /// Borrows `name`.
  PROFCORE_API void add(std::uint64_t hash, std::string_view name);

  /// Empty if the name is unknown.
  PROFCORE_API std::string_view operator[](std::uint64_t hash) const noexcept;

 private:
  detail::table<std::uint64_t, std::string_view> names_;
};

}  // namespace profcore::inline v1::instr
