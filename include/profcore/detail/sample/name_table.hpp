#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/parts.hpp"

namespace profcore::inline v1::sample::detail {

/// The distinct names of a profile in order, and the place of each.
template <class = void>
class name_table {
 public:
  /// The names must outlive it.
  name_table(std::span<const std::vector<const function_name*>> uses, executor_ref threads) {
    std::vector<name_key> copies;
    for (const std::vector<const function_name*>& list : uses) {
      for (std::size_t i = 0; i < list.size(); ++i) {
        if (i + 16 < list.size()) prefetch(list[i + 16]);
        if (indices_.insert(identity_of(*list[i])).is_new) copies.push_back(name_key::of(*list[i]));
      }
    }
    table<name_key, std::uint32_t> distinct;
    distinct.reserve(copies.size());
    std::vector<numbered_name> order;
    for (std::size_t i = 0; i < copies.size(); ++i) {
      if (i + 8 < copies.size()) prefetch(copies[i + 8].text.data());
      const auto [number, is_new] = distinct.insert(copies[i]);
      if (is_new) {
        number = static_cast<std::uint32_t>(order.size());
        order.push_back({copies[i], number});
      }
      indices_.begin()[i].value = number;
    }
    sort_in_parts(order, [](const numbered_name& a, const numbered_name& b) {
      const int by_text = a.key.text.compare(b.key.text);
      return by_text != 0 ? by_text < 0 : a.key.md5 < b.key.md5;
    }, threads);
    std::vector<std::uint32_t> places(order.size());
    for (const numbered_name& each : order) {
      places[each.number] = static_cast<std::uint32_t>(names_.size());
      names_.push_back(each.key);
    }
    for (auto& copy : indices_) copy.value = places[copy.value];
  }

  std::span<const name_key> all() const noexcept { return names_; }
  std::uint32_t index_of(const function_name& name) const { return *indices_.find(identity_of(name)); }

 private:
  struct numbered_name {
    name_key key;
    std::uint32_t number;
  };

  /// Copies of a name share their text, so its address finds it without reading it.
  static word_pair identity_of(const function_name& name) noexcept {
    return {reinterpret_cast<std::uintptr_t>(name.text().data()), name.is_hashed() ? name.hash() : 0};
  }

  std::vector<name_key> names_;
  table<word_pair, std::uint32_t> indices_;
};

}  // namespace profcore::inline v1::sample::detail
