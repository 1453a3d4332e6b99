#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/model.hpp"

namespace profcore::inline v1::sample::detail {

/// Numbers the names that one thread meets. Copies of a name share their text, so its address finds it without
/// reading it. A name may get several numbers.
struct name_copies {
  std::vector<name_key> names;

  std::uint32_t number_of(const function_name& name) {
    const name_key key = name_key::of(name);
    const std::uint64_t hash =
        hash_words(recent_.seed(), reinterpret_cast<std::uintptr_t>(key.text.data()), key.md5);
    const std::uint32_t found = recent_.find(
        hash, [&](std::uint32_t i) { return names[i].text.data() == key.text.data() && names[i].md5 == key.md5; });
    if (found != no_index) return found;
    if (recent_.size() == most_recent) recent_.clear();
    const auto number = static_cast<std::uint32_t>(names.size());
    recent_.insert(hash, number);
    names.push_back(key);
    return number;
  }

 private:
  static constexpr std::size_t most_recent = 1 << 14;  // So many stay in the cache.

  hash_index recent_;
};

/// The names in one part of a profile, in the order of `for_each_name`, by their numbers in the copies of a job.
struct name_uses {
  std::size_t job = 0;
  std::vector<std::uint32_t> numbers;
};

}  // namespace profcore::inline v1::sample::detail
