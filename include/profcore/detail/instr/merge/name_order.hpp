#pragma once

// Ordering millions of names. A sorted sample splits them into parts, each of which fits the cache and one thread.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/sort_names.hpp"
#include "profcore/detail/instr/write/record_source.hpp"

namespace profcore::inline v1::instr::detail {

/// `size` of the `count` names, evenly spread, in their order.
template <class = void>
std::vector<std::string_view> sorted_sample(std::size_t count, std::size_t size,
                                            function_ref<std::string_view(std::size_t)> name) {
  std::vector<std::string_view> sample(size), sorted;
  for (std::size_t i = 0; i < size; ++i) sample[i] = name(to_size(std::uint64_t{i} * count / size));
  for (const std::uint32_t each : sort_names(sample)) sorted.push_back(sample[each]);
  return sorted;
}

/// A name's first 16 bytes as a number. It orders most names without a call or a branch.
struct name_prefix {
  std::uint64_t high = max_u64, low = max_u64;

  PROFCORE_DETAIL_ALWAYS_INLINE static name_prefix of(std::string_view name) noexcept {
    char padded[16] = {};
    if (name.size() < 16) name.copy(padded, 16);
    const char* const start = name.size() < 16 ? padded : name.data();
    return {load<std::uint64_t>(start, std::endian::big), load<std::uint64_t>(start + 8, std::endian::big)};
  }

  bool is_below(name_prefix other) const noexcept {
#if defined(__SIZEOF_INT128__)
    __extension__ using wide = unsigned __int128;
    return (wide{high} << 64 | low) < (wide{other.high} << 64 | other.low);
#else
    return high != other.high ? high < other.high : low < other.low;
#endif
  }
};

/// Rising names that split all others into parts.
template <class = void>
class name_bounds {
 public:
  explicit name_bounds(std::span<const std::string_view> rising)
      : prefixes_(std::bit_ceil(rising.size() + 1)), first_alike_(rising.size()) {
    for (std::size_t i = 0; i < rising.size(); ++i) {
      names_.push_back(nearby_.copy(rising[i]));
      prefixes_[i] = name_prefix::of(rising[i]);
      first_alike_[i] = i == 0 || prefixes_[i - 1].is_below(prefixes_[i]) ? i : first_alike_[i - 1];
    }
  }

  std::size_t parts() const noexcept { return names_.size() + 1; }

  /// The number of bounds that are not above `name`.
  PROFCORE_DETAIL_ALWAYS_INLINE std::size_t part_of(std::string_view name) const noexcept {
    const name_prefix own = name_prefix::of(name);
    std::size_t part = 0;
    for (std::size_t step = prefixes_.size() / 2; step != 0; step /= 2)
      part += step & (std::size_t{own.is_below(prefixes_[part + step - 1])} - 1);
    part = std::min(part, names_.size());
    if (part == 0 || prefixes_[part - 1].is_below(own)) return part;
    const std::string_view* const all = names_.data();
    return static_cast<std::size_t>(std::upper_bound(all + first_alike_[part - 1], all + part, name) - all);
  }

 private:
  arena nearby_;  // The bounds are read again and again, so they lie together.
  std::vector<std::string_view> names_;
  std::vector<name_prefix> prefixes_;
  std::vector<std::size_t> first_alike_;  // For each bound, the first that has its prefix.
};

/// A stable sort.
template <class = void>
void sort_by_name(sum_list& sums, const lanes& threads) {
  constexpr std::size_t samples_a_part = 8;
  const bool is_small = sums.size() < 65536 && threads.size() == 1;
  const std::size_t parts = is_small ? 1 : std::bit_ceil(sums.size() / 4096);
  const std::vector<std::string_view> sample =
      sorted_sample(sums.size(), (parts - 1) * samples_a_part, [&](std::size_t i) { return sums[i]->name; });
  std::vector<std::string_view> chosen;
  for (std::size_t i = samples_a_part / 2; i < sample.size(); i += samples_a_part) chosen.push_back(sample[i]);
  const name_bounds<> bounds(chosen);

  large_vector<std::uint32_t> part_of(sums.size());
  threads.for_slices(sums.size(), [&](std::size_t, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      if (i + 8 < end) prefetch(sums[i + 8]->name.data());
      part_of[i] = static_cast<std::uint32_t>(bounds.part_of(in_turn(sums, i).name));
    }
  });
  key_buckets<> split(part_of, parts, threads);
  sum_list sorted(sums.size());
  threads.for_each(parts, [&](std::size_t, std::size_t part) {
    sum_list members;
    std::vector<std::string_view> names;
    for (const auto& item : split[part]) members.push_back(sums[item.index]);
    for (std::size_t i = 0; i < members.size(); ++i)
      prefetch(names.emplace_back(in_turn(members, i).name).data(), 64);
    std::size_t next = split.start_of(part);
    for (const std::uint32_t each : sort_names(names)) sorted[next++] = members[each];
  });
  sums = std::move(sorted);
}

/// For each of distinct names, how many of the rising `ranks` are above its own rank in their order. Only the few
/// names near a rank are compared with each other.
template <class = void>
class rank_counter {
 public:
  rank_counter(const record_source& source, std::span<const name_group> groups, std::span<const std::size_t> ranks,
               const lanes& threads)
      : source_(source),
        groups_(groups),
        ranks_(ranks),
        bounds_(bounds_around_ranks()),
        sizes_(threads.size()),
        codes_(groups.size()) {}

  /// Some lane looks at each group.
  void look_at(std::size_t lane, std::size_t first, std::size_t end) noexcept {
    for (std::size_t i = first; i < end; ++i) {
      source_.look_ahead(groups_[i].first);
      if (i + 12 < groups_.size()) prefetch(name(i + 12).data());
      const std::size_t part = bounds_.part_of(name(i));
      ++sizes_[lane].of_part[part];
      codes_[i] = static_cast<std::uint8_t>(part);
    }
  }

  void finish(const lanes& threads) {
    std::vector<split_part> split;
    for (std::size_t part = 0, start = 0; part < bounds_.parts(); ++part) {
      std::size_t end = start;
      for (const part_sizes& each : sizes_) end += each.of_part[part];
      const auto next = std::lower_bound(ranks_.begin(), ranks_.end(), end);
      above_[part] = static_cast<std::uint8_t>(ranks_.end() - next);
      if (next != ranks_.begin() && next[-1] > start) split.push_back({part, start});
      start = end;
    }
    for (std::size_t count = 0; count <= ranks_.size(); ++count)
      above_[most_parts + count] = static_cast<std::uint8_t>(count);
    std::reverse(split.begin(), split.end());  // The largest first.
    threads.for_each(split.size(), [&](std::size_t, std::size_t i) { list_members(split[i]); });
    threads.for_each(split.size(), [&](std::size_t, std::size_t i) { count_in(split[i]); });
  }

  /// After `finish`.
  std::uint8_t ranks_above(std::size_t group) const noexcept { return above_[codes_[group]]; }

 private:
  static constexpr std::size_t most_parts = 128;  // Ranks double, and each has two bounds.

  struct part_sizes {
    std::uint32_t of_part[most_parts] = {};
  };

  /// A part with a rank inside it. Its names have the ranks from `start` on.
  struct split_part {
    std::size_t number, start;
    std::vector<std::uint32_t> members = {};
  };

  std::string_view name(std::size_t group) const noexcept { return source_.name(groups_[group].first); }

  /// Names between which each rank most likely lies. Where it doesn't, the work is more and the result the same.
  std::vector<std::string_view> bounds_around_ranks() const {
    const auto all = static_cast<double>(groups_.size());
    const std::vector<std::string_view> sample = sorted_sample(
        groups_.size(), static_cast<std::size_t>(std::cbrt(all * all)), [&](std::size_t i) { return name(i); });
    std::vector<std::string_view> bounds;
    double reached = 0;
    for (const std::size_t rank : ranks_) {
      const double share = static_cast<double>(rank) / all, middle = share * static_cast<double>(sample.size());
      const double margin = 3 * std::sqrt(middle * (1 - share)) + 1;
      for (const double place : {middle - margin, middle + margin}) {
        if (place > reached && place < static_cast<double>(sample.size()))
          bounds.push_back(sample[static_cast<std::size_t>(reached = place)]);
      }
    }
    return bounds;
  }

  void list_members(split_part& part) const {
    const std::string_view codes = as_text(std::as_bytes(std::span(codes_)));
    const auto code = static_cast<char>(part.number);
    for (std::size_t i = codes.find(code); i != std::string_view::npos; i = codes.find(code, i + 1))
      part.members.push_back(static_cast<std::uint32_t>(i));
  }

  void count_in(const split_part& part) {
    const std::span<const std::uint32_t> members = part.members;
    std::vector<std::pair<std::string_view, std::uint32_t>> names;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (i + 32 < members.size()) prefetch(&groups_[members[i + 32]]);
      if (i + 16 < members.size()) prefetch(source_.address(groups_[members[i + 16]].first), 64);
      prefetch(names.emplace_back(name(members[i]), members[i]).first.data());
    }
    for (std::size_t above = above_[part.number];
         above < ranks_.size() && ranks_[ranks_.size() - 1 - above] > part.start;) {
      const std::size_t below = ranks_[ranks_.size() - ++above] - part.start;
      std::nth_element(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(below), names.end(),
                       [](const auto& a, const auto& b) { return a.first < b.first; });
      names.resize(below);
      for (const auto& each : names) codes_[each.second] = static_cast<std::uint8_t>(most_parts + above);
    }
  }

  const record_source& source_;
  std::span<const name_group> groups_;
  std::span<const std::size_t> ranks_;
  name_bounds<> bounds_;
  std::vector<per_lane<part_sizes>> sizes_;
  large_vector<std::uint8_t> codes_;  // Of each group: its part, or else `most_parts` plus its answer.
  std::uint8_t above_[256] = {};      // The answer for each code.
};

}  // namespace profcore::inline v1::instr::detail
