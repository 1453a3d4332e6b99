// Sorting long lists on several threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/large_vector.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/parts.hpp"

namespace profcore::inline v1::sample::detail {

/// Orders the indices below `size`. A few of them serve as bounds that cut the rest into buckets, and each thread
/// sorts whole buckets, so nothing is left to merge. Equal items share a bucket, which has them in rising order.
template <class = void>
std::vector<std::uint32_t> order_in_buckets(std::size_t size, executor_ref threads,
                                            function_ref<bool(std::uint32_t item, std::uint32_t bound)> less,
                                            function_ref<void(std::span<std::uint32_t>)> sort_bucket) {
  constexpr std::size_t smallest_bucket = 1024, most_buckets = 256, tries_a_bucket = 8;
  std::vector<std::uint32_t> order(size);
  const std::size_t buckets = std::min({size / smallest_bucket, 4 * threads.concurrency(), most_buckets});
  if (buckets < 2 || threads.concurrency() == 1) {
    std::iota(order.begin(), order.end(), 0U);
    sort_bucket(order);
    return order;
  }
  const auto tried = [&](std::uint32_t i) {
    return static_cast<std::uint32_t>(size / buckets / tries_a_bucket * i);
  };
  const std::vector<std::uint32_t> tries = sorted_indices(
      buckets * tries_a_bucket, [&](std::uint32_t a, std::uint32_t b) { return less(tried(a), tried(b)); });
  std::vector<std::uint32_t> bounds;
  for (std::size_t i = 1; i < buckets; ++i) bounds.push_back(tried(tries[i * tries_a_bucket]));

  // The list is cut into as many stretches as there are buckets.
  const auto start = [&](std::size_t stretch) {
    return static_cast<std::uint32_t>(stretch < buckets ? size / buckets * stretch : size);
  };
  std::vector<std::uint8_t> bucket_of(size);
  std::vector<std::uint32_t> places(buckets * most_buckets), ends(buckets + 1);
  share_out(threads, buckets, [&](std::size_t stretch) {
    for (std::uint32_t i = start(stretch), end = start(stretch + 1); i < end; ++i) {
      bucket_of[i] =
          static_cast<std::uint8_t>(std::upper_bound(bounds.begin(), bounds.end(), i, less) - bounds.begin());
      ++places[stretch * most_buckets + bucket_of[i]];
    }
  });
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    std::uint32_t& end = ends[bucket + 1] = ends[bucket];
    for (std::size_t stretch = 0; stretch < buckets; ++stretch)
      end += std::exchange(places[stretch * most_buckets + bucket], std::uint32_t{end});
  }
  share_out(threads, buckets, [&](std::size_t stretch) {
    for (std::uint32_t i = start(stretch), end = start(stretch + 1); i < end; ++i)
      order[places[stretch * most_buckets + bucket_of[i]]++] = i;
  });
  share_out(threads, buckets, [&](std::size_t i) { sort_bucket({order.data() + ends[i], ends[i + 1] - ends[i]}); });
  return order;
}

/// A word that sorts an item, and which item it is.
struct sort_word {
  std::uint64_t word;
  std::uint32_t index;
};

/// Stably. A pass for each byte in which the words differ takes half the time of `std::sort`.
template <class = void>
void sort_words(std::span<sort_word> items, std::vector<sort_word>& scratch) {
  std::uint64_t differences = 0;
  for (const sort_word& each : items) differences |= each.word ^ items[0].word;
  if (differences == 0) return;
  if (items.size() <= 48) {
    for (std::size_t i = 1; i < items.size(); ++i) {
      const sort_word held = items[i];
      std::size_t hole = i;
      for (; hole > 0 && held.word < items[hole - 1].word; --hole) items[hole] = items[hole - 1];
      items[hole] = held;
    }
    return;
  }
  if (scratch.size() < items.size()) scratch.resize(items.size());
  std::span<sort_word> from = items, to(scratch.data(), items.size());
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if ((differences >> shift & 0xff) == 0) continue;
    std::uint32_t places[256] = {};
    for (const sort_word& each : from) ++places[each.word >> shift & 0xff];
    std::exclusive_scan(std::begin(places), std::end(places), std::begin(places), 0U);
    for (const sort_word& each : from) to[places[each.word >> shift & 0xff]++] = each;
    std::swap(from, to);
  }
  if (from.data() != items.data()) std::copy(from.begin(), from.end(), items.begin());
}

/// The indices of the functions as `hottest_first` has them.
template <class = void>
std::vector<std::uint32_t> order_by_total(std::span<const function> functions, executor_ref threads) {
  std::vector<std::uint64_t> totals(functions.size());
  list_parts(functions.size(), threads).for_each([&](const list_part& part) {
    for (std::size_t i = part.begin; i < part.end; ++i) totals[i] = functions[i].total;
  });
  const auto less = [&](std::uint32_t a, std::uint32_t b) {
    return totals[a] != totals[b] ? totals[a] > totals[b] : a < b;
  };
  return order_in_buckets(functions.size(), threads, less, [&](std::span<std::uint32_t> bucket) {
    std::vector<sort_word> words(bucket.size()), scratch;
    for (std::size_t i = 0; i < bucket.size(); ++i) words[i] = {~totals[bucket[i]], bucket[i]};
    sort_words(words, scratch);
    for (std::size_t i = 0; i < bucket.size(); ++i) bucket[i] = words[i].index;
  });
}

/// Orders items by a text, seven bytes at a time. Mangled names share long beginnings, which a comparison would
/// read again and again, from wherever in memory they lie.
template <class = void>
class text_order {
 public:
  using tie_break = function_ref<std::strong_ordering(std::uint32_t, std::uint32_t)>;

  std::vector<std::uint32_t> indices;
  std::vector<std::uint8_t> is_repeat;  ///< For each item, whether it equals the one before it in the order.

  /// `on_tie` compares items with equal texts. Unless `ties_matter`, it is asked only if they are empty.
  text_order(std::span<const std::string_view> texts, tie_break on_tie, bool ties_matter, executor_ref threads)
      : is_repeat(texts.size()), texts_(texts), on_tie_(on_tie), ties_matter_(ties_matter) {
    const auto less = [&](std::uint32_t item, std::uint32_t bound) {
      if (item + ahead < texts.size()) prefetch(texts[item + ahead].data());
      const int order = texts[item].compare(texts[bound]);
      return order != 0 ? order < 0 : needs_tie_break(item) && on_tie(item, bound) < 0;
    };
    indices = order_in_buckets(texts.size(), threads, less, [&](std::span<std::uint32_t> bucket) { sort(bucket); });
  }

 private:
  static constexpr std::size_t step = 7, ahead = 12;

  /// Items whose texts agree in the first `depth` bytes.
  struct run {
    std::span<sort_word> items;
    std::size_t depth;
  };

  bool needs_tie_break(std::uint32_t item) const noexcept { return ties_matter_ || texts_[item].empty(); }

  /// The next bytes of the text, and then how many are left, up to one more than that.
  static std::uint64_t word_at(std::string_view text, std::size_t depth) noexcept {
    text.remove_prefix(depth);
    if (text.size() > step)
      return profcore::detail::load<std::uint64_t>(text.data(), std::endian::big) >> 8 << 8 | (step + 1);
    std::uint64_t word = text.size();
    for (std::size_t i = 0; i < text.size(); ++i)
      word |= std::uint64_t{static_cast<unsigned char>(text[i])} << (56 - 8 * i);
    return word;
  }

  void sort(std::span<std::uint32_t> bucket) {
    std::vector<sort_word> words(bucket.size()), scratch;
    for (std::size_t i = 0; i < bucket.size(); ++i) words[i].index = bucket[i];
    for (std::vector<run> runs = {{words, 0}}; !runs.empty();) {
      const auto [items, depth] = runs.back();
      runs.pop_back();
      if (!runs.empty()) {
        for (const sort_word& each : runs.back().items.first(std::min(runs.back().items.size(), ahead)))
          prefetch(texts_[each.index].data() + runs.back().depth);
      }
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (i + 2 * ahead < items.size()) prefetch(&texts_[items[i + 2 * ahead].index]);
        if (i + ahead < items.size()) prefetch(texts_[items[i + ahead].index].data() + depth);
        items[i].word = word_at(texts_[items[i].index], depth);
      }
      sort_words(items, scratch);
      for (std::size_t first = 0, end = 0; first < items.size(); first = end) {
        while (end < items.size() && items[end].word == items[first].word) ++end;
        if (end - first == 1) continue;
        const std::span<sort_word> alike = items.subspan(first, end - first);
        (alike[0].word & 0xff) > step ? runs.push_back({alike, depth + step}) : sort_ties(alike);
      }
    }
    for (std::size_t i = 0; i < bucket.size(); ++i) bucket[i] = words[i].index;
  }

  void sort_ties(std::span<sort_word> items) {
    const bool may_differ = needs_tie_break(items[0].index);
    if (may_differ) stable_sort_by(items, [&](sort_word a, sort_word b) { return on_tie_(a.index, b.index) < 0; });
    for (std::size_t i = 1; i < items.size(); ++i)
      is_repeat[items[i].index] = !may_differ || on_tie_(items[i - 1].index, items[i].index) == 0;
  }

  std::span<const std::string_view> texts_;
  tie_break on_tie_;
  bool ties_matter_;
};

/// Moves functions of the top level into a list in the model's order. Repeats keep their order, and it returns
/// whether there are any.
template <class = void>
bool move_in_order(std::span<std::vector<function>* const> lists, std::vector<function>& ordered,
                   executor_ref threads) {
  std::vector<std::size_t> starts(1);
  for (const std::vector<function>* list : lists) starts.push_back(starts.back() + list->size());
  std::vector<function*> tops(starts.back());
  std::vector<std::string_view> first_names(tops.size());
  const list_parts parts(tops.size(), threads);
  share_out(threads, parts.jobs(), lists.size(), [&](std::size_t, std::size_t list) {
    std::size_t i = starts[list];
    for (function& top : *lists[list]) {
      first_names[i] = (top.context.empty() ? top.name : top.context[0].name).text();
      tops[i++] = &top;
    }
  });
  const text_order<> order(
      first_names, [&](std::uint32_t a, std::uint32_t b) { return model_order{}(*tops[a], *tops[b]); }, true,
      threads);
  ordered.reserve(tops.size());
  prefer_huge_pages_for(ordered.data(), tops.size() * sizeof(function));
  ordered.resize(tops.size());
  parts.for_each([&](const list_part& part) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      if (i + 8 < part.end) prefetch(tops[order.indices[i + 8]], sizeof(function));
      ordered[i] = std::move(*tops[order.indices[i]]);
    }
  });
  share_out(threads, parts.jobs(), lists.size(),
            [&](std::size_t, std::size_t i) { *lists[i] = std::vector<function>(); });
  return std::ranges::count(order.is_repeat, 1) != 0;
}

}  // namespace profcore::inline v1::sample::detail
