#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/sample/look_ahead.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/parts.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::sample::detail {

PROFCORE_DETAIL_COLD inline diagnostic counter_overflow(const function_name& function) {
  return fail(errc::overflow, {to_string(function), ": Counter overflow; the count stops at 2^64-1"});
}

/// Adds counts, and remembers the first function in which a sum had to stop.
class overflow_watch {
 public:
  void add(std::uint64_t& sum, std::uint64_t count, const function_name& owner) {
    if (add_weighted(sum, count, 1) && !std::exchange(has_saturated_, true)) first_ = owner;
  }

  void add(const overflow_watch& later) {
    if (!has_saturated_) *this = later;
  }

  void report(const warning_handler& on_warning, std::string_view file = {}) const {
    if (has_saturated_) warn(on_warning, counter_overflow(first_).in_file(file));
  }

 private:
  bool has_saturated_ = false;
  function_name first_;
};

/// `full_name`, cut short if it is very long, since an input can have it repeated for each of many conflicts.
template <class = void>
std::string brief_name(const function& samples) {
  constexpr std::size_t longest = 4096;
  std::string text;
  const auto append = [&](const function_name& name) {
    text += name.is_hashed() ? to_string(name) : name.text().substr(0, longest + 1);
  };
  for (const frame& caller : samples.context) {
    if (text.size() > longest) break;
    append(caller.name);
    text += concat({":", to_string(caller.at), " @ "});
  }
  append(samples.name);
  if (text.size() > longest) text.replace(longest, std::string::npos, "...");
  return text;
}

template <class = void>
void order_symbols(profile& samples) {
  if (!is_ordered(samples.symbols))
    sort_and_join(samples.symbols, model_order{}, [](std::string&, std::string&) {});
  std::vector<std::uint64_t>& hashes = samples.hashed_symbols;
  std::sort(hashes.begin(), hashes.end());
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
}

/// What becomes of the attributes of a function that is listed twice.
enum class attribute_rule : std::uint8_t { keep_first, unite };

template <class = void>
class normalizer {
 public:
  std::vector<conflict> conflicts;
  overflow_watch sums;

  explicit normalizer(attribute_rule rule = attribute_rule::keep_first) noexcept : rule_(rule) {}

  /// Gives the warning for an overflow, and returns the conflicts.
  std::vector<conflict> finish(const warning_handler& on_warning) && {
    sums.report(on_warning);
    return std::move(conflicts);
  }

  void order(profile& samples, executor_ref threads = one_thread) {
    order(samples.functions, threads);
    order_symbols(samples);
  }

  void order(std::vector<function>& tops, executor_ref threads = one_thread) {
    if (!is_ordered(tops)) join_repeats(tops, nullptr);
    const list_parts parts(tops.size(), threads);
    std::vector<normalizer> found(parts.size(), normalizer(rule_));
    parts.for_each([&](const list_part& part) {
      for (std::size_t i = part.begin; i < part.end; ++i) {
        look_ahead(i, part.end, [&](std::size_t at) -> const function& { return tops[at]; });
        found[part.index].order_inside(tops[i], tops[i]);
      }
    });
    for (normalizer& each : found) {
      move_to_end(conflicts, each.conflicts);
      sums.add(each.sums);
    }
  }

  /// Adds the counts of `other`, and leaves the lists to be ordered.
  void absorb(function& kept, function& other, const function* outermost) {
    const function& top = outermost != nullptr ? *outermost : kept;
    add(kept.total, other.total, top);
    add(kept.head, other.head, top);
    if (rule_ == attribute_rule::unite) kept.attributes |= other.attributes;
    move_to_end(kept.body, other.body);
    move_to_end(kept.inlinees, other.inlinees);
    move_to_end(kept.vtables, other.vtables);
  }

 private:
  void order_inside(function& samples, const function& top) {
    order_counts(samples.body, top);
    for (body_line& line : samples.body) order_counts(line.targets, top);
    order_counts(samples.vtables, top);
    if (!is_ordered(samples.inlinees)) join_repeats(samples.inlinees, &top);
    for (function& inlinee : samples.inlinees) order_inside(inlinee, top);
  }

  void add(std::uint64_t& sum, std::uint64_t count, const function& top) { sums.add(sum, count, top.name); }

  template <class T>
  void order_counts(std::vector<T>& items, const function& top) {
    if (is_ordered(items)) return;
    sort_and_join(items, model_order{}, [&](T& kept, T& item) {
      add(kept.count, item.count, top);
      if constexpr (std::same_as<T, body_line>) move_to_end(kept.targets, item.targets);
    });
  }

  void join_repeats(std::vector<function>& functions, const function* outermost) {
    const auto then = [](auto tie_break) {
      return [=](const function& a, const function& b) {
        const auto order = model_order{}(a, b);
        return order != 0 ? order : tie_break(a, b);
      };
    };
    sort_and_join(functions, then([](const function& a, const function& b) { return a.checksum <=> b.checksum; }),
                  [&](function& kept, function& other) { absorb(kept, other, outermost); });
    if (is_ordered(functions)) return;
    // What is left differs in checksum. The heaviest goes first, and one without a checksum last, to join it.
    const auto rank = then([](const function& a, const function& b) {
      return a.checksum == 0 || b.checksum == 0 ? b.checksum <=> a.checksum : b.total <=> a.total;
    });
    stable_sort_by(functions, [&](const function& a, const function& b) { return rank(a, b) < 0; });
    sort_and_join(functions, model_order{}, [&](function& kept, function& other) {
      if (other.checksum == 0) return absorb(kept, other, outermost);
      const std::string place = outermost != nullptr ? concat({" inlined in ", brief_name(*outermost)}) : "";
      conflicts.push_back(
          {brief_name(kept) + place,
           concat({"Function hash mismatch: checksum ", kept.checksum, " against ", other.checksum}), kept.total,
           other.total});
    });
  }

  attribute_rule rule_;
};

}  // namespace profcore::inline v1::sample::detail
