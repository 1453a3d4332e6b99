#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/sort.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// What the inputs' versions say about the compiler that made them, in indexed versions.
struct provenance {
  std::uint32_t oldest = 0, newest = 0;  // Of the inputs that tell; 0 if none does.
  bool hashing_unknown = false;          // Some input fits both clang 21 and 22.
  bool before_12 = false, maybe_before_12 = false;
};

/// Records, and the memory that they are views of.
struct record_store {
  std::vector<record> records;
  metadata facts;
  provenance origin;
  std::vector<std::string> target_names;  // Text can name call targets that have no record.
  std::vector<std::uint64_t> counters;
  text_arena bytes, words;  // All that `words` holds is a multiple of 8 bytes long, so it stays aligned.

  template <class T>
  std::span<T> keep(std::span<const T> items) {
    const std::string_view copy = (sizeof(T) == 1 ? bytes : words).copy(as_text(std::as_bytes(items)));
    return {reinterpret_cast<T*>(const_cast<char*>(copy.data())), items.size()};
  }

  template <class = void>
  void append_copy(record view) {
    view.name = bytes.copy(view.name);
    view.counters = keep(view.counters);
    view.bitmap = keep(view.bitmap);
    view.uniformity = keep(view.uniformity);
    for (std::span<const value_site>& sites : view.sites_by_kind) {
      const std::span<value_site> kept = keep(sites);
      for (value_site& site : kept) site = keep(site);
      sites = kept;
    }
    records.push_back(view);
  }
};

struct store_access {
  template <class List>
  static auto& of(List& list) noexcept {
    return list.store_;
  }
};

}  // namespace detail

/// Records in the order of a file, repeats included. Moving the list leaves its records valid.
class record_list {
 public:
  std::span<const record> records() const noexcept { return store_.records; }
  const instr::metadata& metadata() const noexcept { return store_.facts; }
  profile_kind kind() const noexcept { return store_.facts.kind; }

 private:
  friend detail::store_access;
  detail::record_store store_;
};

/// Merged records: one for each name and hash, sorted by both. To make or edit one, use a `merger`.
class profile : public record_list {
 public:
  /// The records of that name, one for each hash.
  std::span<const record> find(std::string_view name) const noexcept {
    const std::span<const record> all = records();
    const std::size_t first =
        detail::partition_index(all.size(), [&](std::size_t i) { return all[i].name < name; });
    std::size_t end = first;
    while (end < all.size() && all[end].name == name) ++end;
    return all.subspan(first, end - first);
  }

  /// Null if there is none.
  const record* find(std::string_view name, std::uint64_t hash) const noexcept {
    for (const record& each : find(name)) {
      if (each.hash == hash) return &each;
    }
    return nullptr;
  }
};

/// Turns the hashes in value sites and traces back into names. The list must outlive it.
class name_table {
 public:
  name_table() = default;
  template <class = void>
  explicit name_table(const record_list& list) {
    for (const record& each : list.records()) add(each.name_hash, each.name);
    for (const std::string& name : list.metadata().vtable_names) add(name_hash(name), name);
    for (const std::string& name : detail::store_access::of(list).target_names) add(name_hash(name), name);
  }

  template <class = void>
  void add(std::uint64_t hash, std::string_view name) {
    names_[hash] = name;
  }

  /// Empty if the name is unknown.
  std::string_view operator[](std::uint64_t hash) const noexcept {
    const std::string_view* found = names_.find(hash);
    return found != nullptr ? *found : std::string_view();
  }

 private:
  detail::table<std::uint64_t, std::string_view> names_;
};

}  // namespace profcore::inline v1::instr
