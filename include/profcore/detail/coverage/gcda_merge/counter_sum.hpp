#pragma once

// The sum of one kind of a function's counters.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/gcda_merge/words.hpp"
#include "profcore/detail/coverage/source/gcov/data.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

enum class counter_form : std::uint8_t {
  counts,
  bits,
  rank,        ///< The least but 0 wins.
  vote,        ///< For each site: a value, its lead over all others, and the total.
  four_pairs,  ///< The total, then four values with their counts.
  pair_list,   ///< The total, the number of pairs, and the pairs.
};

/// Nothing if that release has no such kind, or is one whose kinds we don't know.
inline std::optional<counter_form> form_of(gcov::counter_kind kind, unsigned release) noexcept {
  using enum gcov::counter_kind;
  if (kind == arcs) return counter_form::counts;
  if (release < 7) return std::nullopt;
  if (kind == interval || kind == power_of_two || kind == average) return counter_form::counts;
  if (kind == top_values || kind == indirect_calls)
    return release < 10 ? counter_form::vote : release == 10 ? counter_form::four_pairs : counter_form::pair_list;
  if (kind == first_call) return counter_form::rank;
  // Up to 9, the number of conditions is that of an optional table of call targets.
  if (kind == conditions && release < 10) return counter_form::four_pairs;
  if (kind == bitwise_or || (kind == conditions && release >= 14) || (kind == paths && release >= 15))
    return counter_form::bits;
  return std::nullopt;
}

template <class = void>
class counter_sum {
 public:
  /// `may_omit_zeros` is whether the file's writer knows the short form of a record of zeros.
  result<void> read(const gcov::counter_record& record, unsigned release, bool may_omit_zeros, std::uint64_t weight,
                    capped_math& math) {
    const std::optional<counter_form> form = form_of(record.kind, release);
    if (!form) {
      return fail(errc::unsupported, {"counters of kind ", static_cast<unsigned>(record.kind), " of GCC ", release,
                                      " cannot be merged"});
    }
    kind_ = record.kind, form_ = *form, size_ = record.size;
    values_.clear(), sites_.clear();
    if (record.bytes.empty()) {
      if (size_ == 0 || (may_omit_zeros && !has_sites())) return {};
      return fail(errc::malformed, {"a record of counters has a negative length, which its compiler never writes"});
    }
    if (has_sites()) return read_sites(record, weight, math);
    values_.resize(size_);
    for (std::uint32_t i = 0; i < size_; ++i) {
      const std::uint64_t value = record[i];
      if (kind_ == gcov::counter_kind::arcs && value > largest_count)
        return fail(errc::malformed, {"a counter is ", hex{value}, ", which no program counts to"});
      values_[i] = form_ == counter_form::counts ? math.times(value, weight) : value;
    }
    return {};
  }

  /// Only sums of one shape can be added.
  std::pair<gcov::counter_kind, std::uint32_t> shape() const noexcept { return {kind_, size_}; }

  std::uint64_t arc_total() const noexcept {
    std::uint64_t total = 0;
    if (kind_ != gcov::counter_kind::arcs) return total;
    for (const std::uint64_t each : values_) total = saturating_add(total, each);
    return total;
  }

  void add(const counter_sum& other, capped_math& math) {
    if (values_.empty()) values_.resize(other.values_.size());
    for (std::size_t i = 0; i < other.values_.size(); ++i) {
      const std::uint64_t value = other.values_[i];
      if (form_ == counter_form::counts) math.add(values_[i], value);
      if (form_ == counter_form::bits) values_[i] |= value;
      if (form_ == counter_form::rank && value != 0 && (values_[i] == 0 || value < values_[i])) values_[i] = value;
    }
    for (std::size_t i = 0; i < sites_.size(); ++i) {
      math.add(sites_[i].total, other.sites_[i].total);
      sites_[i].lacks_values |= other.sites_[i].lacks_values;
      for (const auto& [value, count] : other.sites_[i].counts) math.add(sites_[i].counts[value], count);
    }
  }

  void write(word_writer& out, bool may_omit_zeros) const {
    out.begin_record(gcov::tag::first_counters + static_cast<std::uint32_t>(kind_) * gcov::tag::counters_step);
    if (may_omit_zeros && !has_sites() && std::ranges::all_of(values_, [](auto each) { return each == 0; }))
      return out.end_with_zeros(size_);
    for (const std::uint64_t each : values_) out.counter(each);
    for (const site& each : sites_) write_site(each, out);
    out.end_record();
  }

 private:
  /// Every value is kept until the sum is written, so that the order of the inputs doesn't matter.
  struct site {
    std::uint64_t total = 0;
    bool lacks_values = false;  // A file says so by a negative total.
    std::map<std::uint64_t, std::uint64_t> counts;
  };

  static constexpr std::size_t longest_list = 32;

  static constexpr bool is_negative(std::uint64_t counter) noexcept { return counter >> 63 != 0; }
  bool has_sites() const noexcept { return form_ >= counter_form::vote; }

  result<void> read_sites(const gcov::counter_record& record, std::uint64_t weight, capped_math& math) {
    const bool is_vote = form_ == counter_form::vote, is_list = form_ == counter_form::pair_list;
    const std::uint32_t others = is_list ? 2 : 1;
    for (std::uint32_t at = 0; at < record.size;) {
      const std::uint32_t left = record.size - at;
      const std::uint64_t pairs = is_vote ? 1 : is_list && left >= others ? record[at + 1] : 4;
      if (pairs > (left - std::min(left, others)) / 2 || left < others)
        return fail(errc::malformed, {"the values of a site go past the end of their record"});
      const std::uint64_t total = record[is_vote ? at + 2 : at];
      site& made = sites_.emplace_back();
      made.lacks_values = is_negative(total);
      made.total = math.times(made.lacks_values ? 0 - total : total, weight);
      for (std::uint32_t i = 0, pair = is_vote ? at : at + others; i < pairs; ++i, pair += 2) {
        const std::uint64_t count = record[pair + 1];
        const bool is_unused = is_negative(count) || (count == 0 && (!is_vote || total == 0));
        if (!is_unused) math.add(made.counts[record[pair]], math.times(count, weight));
      }
      at += others + 2 * static_cast<std::uint32_t>(pairs);
    }
    size_ = static_cast<std::uint32_t>(sites_.size());
    return {};
  }

  void write_site(const site& sum, word_writer& out) const {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranked(sum.counts.rbegin(), sum.counts.rend());
    stable_sort_by(ranked, [](const auto& a, const auto& b) { return a.second > b.second; });
    if (form_ == counter_form::vote) {
      auto [value, lead] = ranked.empty() ? decltype(ranked)::value_type() : ranked.front();
      for (std::size_t i = 1; i < ranked.size(); ++i) lead -= std::min(lead, ranked[i].second);
      return out.counter(value), out.counter(lead), out.counter(sum.total);
    }
    const bool is_list = form_ == counter_form::pair_list;
    const std::size_t kept = is_list ? std::min(ranked.size(), longest_list) : 4;
    const bool can_mark_loss = kind_ != gcov::counter_kind::conditions;
    out.counter(sum.lacks_values || (can_mark_loss && ranked.size() > kept) ? 0 - sum.total : sum.total);
    if (is_list) out.counter(kept);
    ranked.resize(kept);
    for (const auto& [value, count] : ranked) out.counter(value), out.counter(count);
  }

  gcov::counter_kind kind_ = gcov::counter_kind::arcs;
  counter_form form_ = counter_form::counts;
  std::uint32_t size_ = 0;             // Counters, or sites.
  std::vector<std::uint64_t> values_;  // None while all are 0, so a size that a file only claims costs nothing.
  std::vector<site> sites_;
};

}  // namespace profcore::inline v1::coverage::detail::gcda
