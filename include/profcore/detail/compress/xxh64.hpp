#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "profcore/core/bytes.hpp"

namespace profcore::inline v1::detail {

/// XXH64 with a seed of 0, which is zstd's checksum.
class xxh64 {
 public:
  void add(byte_span bytes) noexcept {
    const auto held = to_size(size_ % stripe);
    size_ += bytes.size();
    if (held != 0) {
      const std::size_t taken = std::min(stripe - held, bytes.size());
      std::copy_n(bytes.data(), taken, tail_ + held);
      if (held + taken < stripe) return;
      add_stripes(tail_);
      bytes = bytes.subspan(taken);
    }
    add_stripes(bytes.first(bytes.size() - bytes.size() % stripe));
    std::copy_n(bytes.last(bytes.size() % stripe).data(), bytes.size() % stripe, tail_);
  }

  std::uint64_t digest() const noexcept {
    std::uint64_t hash = p5;
    if (size_ >= stripe) {
      hash =
          std::rotl(lanes_[0], 1) + std::rotl(lanes_[1], 7) + std::rotl(lanes_[2], 12) + std::rotl(lanes_[3], 18);
      for (const std::uint64_t lane : lanes_) hash = (hash ^ mix(0, lane)) * p1 + p4;
    }
    hash += size_;
    const std::byte *at = tail_, *const end = tail_ + size_ % stripe;
    for (; end - at >= 8; at += 8) hash = std::rotl(hash ^ mix(0, load<std::uint64_t>(at)), 27) * p1 + p4;
    for (; end - at >= 4; at += 4) hash = std::rotl(hash ^ load<std::uint32_t>(at) * p1, 23) * p2 + p3;
    for (; at != end; ++at) hash = std::rotl(hash ^ static_cast<std::uint64_t>(*at) * p5, 11) * p1;
    hash = (hash ^ hash >> 33) * p2;
    hash = (hash ^ hash >> 29) * p3;
    return hash ^ hash >> 32;
  }

 private:
  static constexpr std::size_t stripe = 32;
  static constexpr std::uint64_t p1 = 0x9e3779b185ebca87, p2 = 0xc2b2ae3d27d4eb4f, p3 = 0x165667b19e3779f9,
                                 p4 = 0x85ebca77c2b2ae63, p5 = 0x27d4eb2f165667c5;

  static std::uint64_t mix(std::uint64_t lane, std::uint64_t word) noexcept {
    return std::rotl(lane + word * p2, 31) * p1;
  }

  void add_stripes(byte_span bytes) noexcept {
    auto [a, b, c, d] = lanes_;
    for (const std::byte* at = bytes.data(); at != bytes.data() + bytes.size(); at += stripe) {
      a = mix(a, load<std::uint64_t>(at));
      b = mix(b, load<std::uint64_t>(at + 8));
      c = mix(c, load<std::uint64_t>(at + 16));
      d = mix(d, load<std::uint64_t>(at + 24));
    }
    lanes_ = {a, b, c, d};
  }

  std::array<std::uint64_t, 4> lanes_ = {p1 + p2, p2, 0, 0 - p1};
  std::uint64_t size_ = 0;
  std::byte tail_[stripe] = {};
};

}  // namespace profcore::inline v1::detail
