// The source functions of a build, as a binary or a sample profile shows them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/base/wide_sum.hpp"
#include "profcore/detail/match/index_list.hpp"
#include "profcore/detail/sample/model.hpp"

namespace profcore::inline v1::stale::detail {

using namespace profcore::detail;
using namespace profcore::detail::match;
using sample::line_location;

/// An offset is a distance modulo 2^16, so lines before the function's first come out large. Those are mostly line
/// 0, which the compiler gives to code that belongs to no one line.
constexpr std::int64_t line_of(line_location at) noexcept { return static_cast<std::int16_t>(at.offset); }

constexpr bool comes_before(line_location a, line_location b) noexcept {
  return a.offset != b.offset ? line_of(a) < line_of(b) : a.discriminator < b.discriminator;
}

constexpr std::uint64_t key_of(line_location at) noexcept {
  return std::uint64_t{at.offset} << 32 | at.discriminator;
}

/// A line and discriminator, or a probe, in all the copies of its function.
struct source_place {
  line_location at = {};
  key_set looks = {};       ///< A set of keys for its instructions.
  index_list columns = {};  ///< A set.
  index_list callees = {};  ///< A set of the functions that it calls directly or has inlined.
  index_list targets = {};  ///< A set of those that the profile has it call.
  bool calls_indirectly = false;
  bool may_leave = false;  ///< It calls or jumps to what is none of `callees`.
  /// Some of its code is from that line. The rest has line 0, or the line of another function's code before it.
  bool is_own_line = false;
  bool is_line_zero = false;
  bool is_in_binary = false, is_in_profile = false;
  wide_sum weight = {};            ///< In the profile.
  std::uint32_t block = no_index;  ///< The first that has its code, among all the blocks of the binary.

  /// Whether its offset changes when the function moves within its file.
  bool is_outside() const noexcept { return is_lineless() || line_of(at) < 0; }
  bool is_lineless() const noexcept { return is_in_binary && !is_own_line; }
};

struct source_function {
  std::vector<source_place> places = {};  ///< By `comes_before`, once the index is finished.
  std::uint64_t checksum = 0;
  wide_sum weight = {};
  bool is_in_profile = false;

  /// The index of a place, or `no_index`.
  std::uint32_t find(line_location at) const noexcept {
    const auto found = std::partition_point(places.begin(), places.end(),
                                            [&](const source_place& each) { return comes_before(each.at, at); });
    return found != places.end() && found->at == at ? static_cast<std::uint32_t>(found - places.begin()) : no_index;
  }
};

/// Where an old place is in the new build. Code can move, so `function` need not be the partner of its own.
struct place_target {
  std::uint32_t function = no_index;
  line_location at = {};
  double trust = 0;  ///< From 0 to 1.

  bool exists() const noexcept { return function != no_index; }
};

/// Functions are numbered by name, so static ones that share a name are one, unless the name has their file.
template <class = void>
class source_index {
 public:
  std::uint32_t add(std::string_view name) {
    const std::uint32_t id = names_.intern(name);
    if (id == functions.size()) functions.emplace_back();
    return id;
  }

  std::uint32_t find(std::string_view name) const { return names_.find(name); }
  std::string_view name_of(std::uint32_t id) const noexcept { return names_[id]; }
  /// What a function is paired and reported by.
  std::string_view label_of(std::uint32_t id) const noexcept { return labels.empty() ? names_[id] : labels[id]; }

  source_place& place(std::uint32_t function, line_location at) {
    std::vector<source_place>& places = functions[function].places;
    const auto [index, is_new] = places_.insert({function, key_of(at)});
    if (is_new) {
      index = size_of(places);
      places.push_back({at});
    }
    return places[index];
  }

  /// Puts everything in order. Nothing may be added afterwards.
  void finish() {
    for (source_function& each : functions) {
      std::sort(each.places.begin(), each.places.end(),
                [](const source_place& a, const source_place& b) { return comes_before(a.at, b.at); });
      for (source_place& at : each.places) {
        make_set(at.looks);
        make_set(at.columns);
        make_set(at.callees);
        make_set(at.targets);
      }
    }
    places_ = {};
  }

  std::vector<source_function> functions;
  std::vector<std::string_view> labels;  ///< Empty if they are the names.

 private:
  string_pool names_;
  table<word_pair, std::uint32_t> places_;
};

}  // namespace profcore::inline v1::stale::detail
