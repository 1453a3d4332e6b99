#pragma once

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

template <class T>
void move_to_end(std::vector<T>& to, std::vector<T>& from) {
  if (to.empty()) return to.swap(from);
  for (T& item : from) to.push_back(std::move(item));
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

template <class = void>
class normalizer {
 public:
  std::vector<conflict> conflicts;

  void order(std::vector<function>& functions, const function* outermost = nullptr) {
    if (!is_ordered(functions)) join_repeats(functions, outermost);
    for (function& each : functions) {
      order_counts(each.body, [](body_line& kept, body_line& line) { move_to_end(kept.targets, line.targets); });
      for (body_line& line : each.body) order_counts(line.targets, [](call_target&, call_target&) {});
      order_counts(each.vtables, [](vtable_count&, vtable_count&) {});
      order(each.inlinees, outermost != nullptr ? outermost : &each);
    }
  }

 private:
  template <class T, class Join>
  static void order_counts(std::vector<T>& items, Join join_rest) {
    if (is_ordered(items)) return;
    sort_and_join(items, model_order{}, [&](T& kept, T& item) {
      kept.count = saturating_add(kept.count, item.count);
      join_rest(kept, item);
    });
  }

  static void absorb(function& kept, function& other) {
    kept.total = saturating_add(kept.total, other.total);
    kept.head = saturating_add(kept.head, other.head);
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
                  absorb);
    if (is_ordered(functions)) return;
    // What is left differs in checksum. The heaviest goes first, and one without a checksum last, to join it.
    const auto rank = then([](const function& a, const function& b) {
      return a.checksum == 0 || b.checksum == 0 ? b.checksum <=> a.checksum : b.total <=> a.total;
    });
    detail::sort(functions, [&](const function& a, const function& b) { return rank(a, b) < 0; });
    sort_and_join(functions, model_order{}, [&](function& kept, function& other) {
      if (other.checksum == 0) return absorb(kept, other);
      const std::string place = outermost != nullptr ? concat({" inlined in ", full_name(*outermost)}) : "";
      conflicts.push_back(
          {full_name(kept) + place,
           concat({"Function hash mismatch: checksum ", kept.checksum, " against ", other.checksum}), kept.total,
           other.total});
    });
  }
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
  detail::normalizer<Deferred> lists;
  lists.order(samples.functions);
  detail::sort_and_join(samples.symbols, detail::model_order{}, [](std::string&, std::string&) {});
  return std::move(lists.conflicts);
}

}  // namespace profcore::inline v1::sample
