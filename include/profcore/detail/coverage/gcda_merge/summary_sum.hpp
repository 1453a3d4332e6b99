#pragma once

// The sum of a unit's summaries. A weight counts as that many runs.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <tuple>

#include "profcore/detail/coverage/gcda_merge/words.hpp"
#include "profcore/detail/coverage/source/gcov/data.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

/// Up to GCC 8, a summary has a histogram of all counters of the program. It doesn't say which counter is which, so
/// the largest of one run is taken to be the largest of the next, and so on, as GCC's runtime does.
template <class = void>
class histogram_sum {
 public:
  void read(cursor& in, std::uint64_t weight, capped_math& math) {
    std::size_t used = 0;
    for (std::size_t i = 0; i < bitmap_words; ++i)
      used += static_cast<std::size_t>(std::popcount(in.u32("histogram")));
    std::array<bucket, 32 * bitmap_words> buckets;
    for (std::size_t i = 0; i < used; ++i) buckets[i] = {in.u32("histogram"), read_counter(in), read_counter(in)};
    std::uint64_t rank = 0, previous = 0;
    const auto extend = [&](std::uint64_t counters, std::uint64_t count) {
      if (counters == 0) return;
      count = math.times(count, weight);
      if (rank != 0) count = std::min(count, previous), drops_[rank] = previous - count;
      rank += counters, previous = count;
    };
    // One counter of a bucket is its least, and the others share the rest evenly.
    while (used-- > 0) {
      const auto [counters, least, sum] = buckets[used];
      if (counters > 1) {
        const std::uint64_t others = counters - 1, rest = sum - std::min(sum, least);
        extend(rest % others, rest / others + 1);
        extend(others - rest % others, rest / others);
      }
      extend(std::min<std::uint64_t>(counters, 1), least);
    }
    if (rank != 0) drops_[rank] = previous;
  }

  void add(const histogram_sum& other, capped_math& math) {
    for (const auto& [rank, drop] : other.drops_) math.add(drops_[rank], drop);
  }

  void write(word_writer& out) const {
    std::map<unsigned, bucket> buckets;
    std::uint64_t count = 0;
    capped_math math;
    for (auto step = drops_.rbegin(); step != drops_.rend();) {
      const auto [rank, drop] = *step++;
      const std::uint64_t counters = rank - (step != drops_.rend() ? step->first : 0);
      math.add(count, drop);
      bucket& home = buckets.try_emplace(bucket_of(count), bucket{0, count, 0}).first->second;
      home.counters += counters;
      math.add(home.sum, math.times(count, counters));
    }
    std::array<std::uint32_t, bitmap_words> bitmap = {};
    for (const auto& each : buckets) bitmap[each.first / 32] |= 1u << each.first % 32;
    for (const std::uint32_t each : bitmap) out.word(each);
    for (const auto& [index, each] : buckets)
      out.word(each.counters), out.counter(each.least), out.counter(each.sum);
  }

  static std::uint64_t read_counter(cursor& in) noexcept {
    const std::uint64_t low = in.u32("summary");
    return low | std::uint64_t{in.u32("summary")} << 32;
  }

 private:
  struct bucket {
    std::uint64_t counters, least, sum;
  };

  static constexpr std::size_t bitmap_words = 8;

  /// Each power of two has four buckets.
  static unsigned bucket_of(std::uint64_t count) noexcept {
    const auto shift = static_cast<unsigned>(std::bit_width(count >> 3));
    return 4 * shift + static_cast<unsigned>(count >> shift);
  }

  /// By how much the count falls after the largest N counters.
  std::map<std::uint64_t, std::uint64_t> drops_;
};

template <class = void>
class summary_sum {
 public:
  result<void> read(byte_span file, const gcov::data& from, std::uint64_t weight, capped_math& math) {
    programs_.clear();
    for (const gcov::summary_record& record : from.summaries) {
      cursor in(record.body, from.head.order);
      const layout form = layout_of(record.body.size() / 4);
      figures made;
      const std::uint32_t program = form >= layout::runs ? in.u32("summary") : 0;
      if (form >= layout::runs) made.counters = in.u32("summary");
      if (form >= layout::two_words) made.runs = math.times(in.u32("summary"), weight);
      if (form == layout::two_words) made.sum_of_largest = math.times(in.u32("summary"), weight);
      if (form >= layout::sums) {
        made.sum = math.times(histogram_sum<>::read_counter(in), weight);
        made.largest = histogram_sum<>::read_counter(in);
        made.sum_of_largest = math.times(histogram_sum<>::read_counter(in), weight);
      }
      if (form == layout::histogram) made.histogram.read(in, weight, math);
      if (!in || !in.at_end()) {
        return fail(errc::malformed, at_offset(static_cast<std::uint64_t>(record.body.data() - file.data())),
                    {"a summary has ", counted(record.body.size(), "byte"), ", which fits none of its forms"});
      }
      programs_[{record.tag, form, program}].add(made, math);
    }
    return {};
  }

  void add(const summary_sum& other, capped_math& math) {
    for (const auto& [key, each] : other.programs_) programs_[key].add(each, math);
  }

  void write(word_writer& out) const {
    const auto put_capped = [&](std::uint64_t value) { out.word(std::min<std::uint64_t>(value, UINT32_MAX)); };
    for (const auto& [key, each] : programs_) {
      const auto [tag, form, program] = key;
      out.begin_record(tag);
      if (form >= layout::runs) out.word(program), out.word(each.counters);
      if (form >= layout::two_words) put_capped(each.runs);
      if (form == layout::two_words) put_capped(each.sum_of_largest);
      if (form >= layout::sums) out.counter(each.sum), out.counter(each.largest), out.counter(each.sum_of_largest);
      if (form == layout::histogram) each.histogram.write(out);
      out.end_record();
    }
  }

 private:
  /// From `runs` on, each begins like the one before.
  enum class layout : std::uint8_t { empty, two_words, runs, sums, histogram };

  struct figures {
    std::uint64_t counters = 0, runs = 0, sum = 0, largest = 0, sum_of_largest = 0;
    histogram_sum<> histogram;

    void add(const figures& other, capped_math& math) {
      counters = std::max(counters, other.counters), largest = std::max(largest, other.largest);
      math.add(runs, other.runs), math.add(sum, other.sum), math.add(sum_of_largest, other.sum_of_largest);
      histogram.add(other.histogram, math);
    }
  };

  static layout layout_of(std::size_t words) noexcept {
    if (words < 3) return words == 0 ? layout::empty : layout::two_words;
    return words == 3 ? layout::runs : words <= 9 ? layout::sums : layout::histogram;
  }

  /// By tag, layout and the checksum of the program that the unit was linked into.
  std::map<std::tuple<std::uint32_t, layout, std::uint32_t>, figures> programs_;
};

}  // namespace profcore::inline v1::coverage::detail::gcda
