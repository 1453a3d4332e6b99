#pragma once

#include <cstdint>
#include <map>

namespace profcore::inline v1::detail {

/// A value for each of some ranges of addresses. A new range displaces what it covers of the earlier ones.
template <class Value>
class range_map {
 public:
  void assign(std::uint64_t begin, std::uint64_t end, const Value& value) {
    if (begin >= end) return;
    auto next = by_end_.upper_bound(begin);
    if (next != by_end_.end() && next->second.begin < begin) by_end_.emplace_hint(next, begin, next->second);
    while (next != by_end_.end() && next->first <= end) next = by_end_.erase(next);
    if (next != by_end_.end() && next->second.begin < end) next->second.begin = end;
    by_end_.emplace_hint(next, end, piece{begin, value});
  }

  const Value* find(std::uint64_t address) const {
    const auto next = by_end_.upper_bound(address);
    return next != by_end_.end() && next->second.begin <= address ? &next->second.value : nullptr;
  }

  std::size_t size() const noexcept { return by_end_.size(); }

 private:
  struct piece {
    std::uint64_t begin;
    Value value;
  };

  std::map<std::uint64_t, piece> by_end_;
};

}  // namespace profcore::inline v1::detail
