#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/io/merge_report.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample {
namespace detail {

/// The order of each list of the model. Inlinees have no context, and other functions no call site.
struct model_order {
  auto operator()(const std::string& a, const std::string& b) const noexcept { return a.compare(b) <=> 0; }
  auto operator()(const call_target& a, const call_target& b) const noexcept { return a.name <=> b.name; }
  auto operator()(const body_line& a, const body_line& b) const noexcept { return a.at <=> b.at; }
  auto operator()(const vtable_count& a, const vtable_count& b) const noexcept {
    return compare_site(a, b.at, b.name);
  }
  auto operator()(const function& a, const function& b) const noexcept {
    return a.at != b.at ? a.at <=> b.at : compare_context(a, b.context, b.name);
  }
};

template <class T>
bool is_ordered(const std::vector<T>& items) noexcept {
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (model_order{}(items[i - 1], items[i]) >= 0) return false;
  }
  return true;
}

template <class Items>
void move_to_end(std::remove_reference_t<Items>& to, Items&& from) {
  if (to.empty()) return to.swap(from);
  for (auto& item : from) to.push_back(std::move(item));
}

/// Sorts stably, and folds each item into an equal one before it with `join(kept, item)`.
template <class T, class Compare, class Join>
void sort_and_join(std::vector<T>& items, Compare compare, Join join) {
  if (items.empty()) return;
  detail::sort(items, [&](const T& a, const T& b) { return compare(a, b) < 0; });
  std::size_t kept = 0;
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (compare(items[kept], items[i]) == 0) {
      join(items[kept], items[i]);
    } else if (++kept != i) {
      items[kept] = std::move(items[i]);
    }
  }
  items.resize(kept + 1);
}

/// `full_name`, cut short if it is very long, since an input can have it repeated for each of many conflicts.
inline std::string brief_name(const function& samples) {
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

/// What becomes of the attributes of a function that is listed twice.
enum class attribute_rule : std::uint8_t { keep_first, unite };

template <class = void>
class normalizer {
 public:
  std::vector<conflict> conflicts;
  bool has_saturated = false;
  function_name saturated_in;  ///< The first top-level function in which a sum did.

  explicit normalizer(attribute_rule rule) noexcept : rule_(rule) {}

  void order(profile& samples) {
    order(samples.functions, nullptr);
    sort_and_join(samples.symbols, model_order{}, [](std::string&, std::string&) {});
  }

 private:
  void order(std::vector<function>& functions, const function* outermost) {
    if (!is_ordered(functions)) join_repeats(functions, outermost);
    for (function& each : functions) {
      const function& top = outermost != nullptr ? *outermost : each;
      order_counts(each.body, top);
      for (body_line& line : each.body) order_counts(line.targets, top);
      order_counts(each.vtables, top);
      order(each.inlinees, &top);
    }
  }

  void add(std::uint64_t& sum, std::uint64_t count, const function& top) {
    if (add_weighted(sum, count, 1) && !std::exchange(has_saturated, true)) saturated_in = top.name;
  }

  template <class T>
  void order_counts(std::vector<T>& items, const function& top) {
    if (is_ordered(items)) return;
    sort_and_join(items, model_order{}, [&](T& kept, T& item) {
      add(kept.count, item.count, top);
      if constexpr (std::same_as<T, body_line>) move_to_end(kept.targets, item.targets);
    });
  }

  void absorb(function& kept, function& other, const function* outermost) {
    const function& top = outermost != nullptr ? *outermost : kept;
    add(kept.total, other.total, top);
    add(kept.head, other.head, top);
    if (rule_ == attribute_rule::unite) kept.attributes |= other.attributes;
    move_to_end(kept.body, other.body);
    move_to_end(kept.inlinees, other.inlinees);
    move_to_end(kept.vtables, other.vtables);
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
    detail::sort(functions, [&](const function& a, const function& b) { return rank(a, b) < 0; });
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

template <class = void>
bool is_normal(const profile& samples) {
  bool ordered = is_ordered(samples.functions) && is_ordered(samples.symbols);
  for (const function& top : samples.functions) {
    walk(top, [&](const function& each) {
      ordered = ordered && is_ordered(each.body) && is_ordered(each.inlinees) && is_ordered(each.vtables);
      for (const body_line& line : each.body) ordered = ordered && is_ordered(line.targets);
    });
  }
  return ordered;
}

}  // namespace detail

/// Puts every list in order and sums what is listed twice, keeping the attributes of the first.
/// Of copies whose checksums clash, the larger total is kept, then the smaller checksum; the rest are returned.
template <class Deferred = void>
std::vector<conflict> normalize(profile& samples) {
  detail::normalizer<Deferred> lists(detail::attribute_rule::keep_first);
  lists.order(samples);
  return std::move(lists.conflicts);
}

}  // namespace profcore::inline v1::sample
