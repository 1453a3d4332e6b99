#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/match/weights.hpp"
#include "profcore/detail/stale/bolt/call_sites.hpp"

namespace profcore::inline v1::stale::detail {

/// Who calls each function of the new build and how often, beside who called its old self.
///
/// A function that was inlined somewhere and is now called runs more often by itself, and one that is now inlined
/// less often. Only such changes count. Where both builds make a call, the old count is better than an inferred
/// one.
template <class = void>
class call_ledger {
 public:
  struct change {
    double gained = 0, lost = 0;           ///< Calls. At most one is above 0.
    std::uint32_t main_caller = no_index;  ///< The one that most gained calls come from.
  };

  explicit call_ledger(const bolt_pairing<>& pairs)
      : pairs_(pairs), callers_(pairs.after.functions.size()), callees_(pairs.after.functions.size()) {
    for (std::uint32_t i = 0; i < pairs.before.functions.size(); ++i) {
      for (const bolt::block& block : pairs.before[i].blocks) {
        for (const auto site : call_translator<>::sites_of(block)) enter_old(pairs.before.partner[i], site);
      }
    }
  }

  /// Enters the calls of a function as it is first carried over.
  void carry(std::uint32_t caller, const bolt::function& counts) { enter_new(caller, counts, &call::carried); }

  /// Enters the calls that a function makes for the callers that it has gained.
  void add(std::uint32_t caller, const bolt::function& counts) { enter_new(caller, counts, &call::added); }

  /// Notes that a function still makes only a share of the calls that it was carried over with.
  void shrink(std::uint32_t caller, double share) {
    for (const std::uint32_t each : callees_[caller]) calls_[each].share = share;
  }

  change change_of(std::uint32_t callee) const {
    change out;
    double gained = 0, most_gained = 0, missing = 0, lost = 0;
    for (const std::uint32_t index : callers_[callee]) {
      const call& each = calls_[index];
      const double fresh = each.added + (each.before == 0 ? each.carried * each.share : 0);
      gained += fresh;
      missing += std::max(0.0, each.before - each.carried * each.share);
      lost += inlined_calls(each) + std::min(each.before, each.carried) * (1 - each.share);
      if (fresh > most_gained) out.main_caller = each.caller, most_gained = fresh;
    }
    // Calls that one caller gains and another misses have only moved, with the code that makes them.
    out.gained = std::max(0.0, gained - missing);
    out.lost = std::max(0.0, lost - gained);
    return out;
  }

  /// All the new functions, each after those that call it or may, as far as recursion allows.
  index_list callers_first() const {
    index_list order, visits(callers_.size()), stack;
    const auto caller_of = [&](std::uint32_t callee, std::size_t nth) {
      const index_list& direct = pairs_.after.callers[callee];
      return nth < direct.size() ? direct[nth] : calls_[callers_[callee][nth - direct.size()]].caller;
    };
    for (std::uint32_t root = 0; root < visits.size(); ++root) {
      if (visits[root] == 0) stack.push_back(root);
      while (!stack.empty()) {
        const std::uint32_t at = stack.back(), visit = visits[at]++;
        if (visit >= pairs_.after.callers[at].size() + callers_[at].size()) {
          order.push_back(at);
          stack.pop_back();
        } else if (const std::uint32_t caller = caller_of(at, visit); caller != no_index && visits[caller] == 0) {
          stack.push_back(caller);
        }
      }
    }
    return order;
  }

 private:
  struct call {
    std::uint32_t caller, callee;  // `no_index` stands for all the callers that are gone.
    double before = 0, carried = 0, added = 0, share = 1;
    bool was_indirect = false;
  };

  call& call_of(std::uint32_t caller, std::uint32_t callee) {
    const auto [index, is_new] = numbers_.insert(std::uint64_t{caller} << 32 | callee);
    if (!is_new) return calls_[index];
    callers_[callee].push_back(index = size_of(calls_));
    if (caller != no_index) callees_[caller].push_back(index);
    return calls_.emplace_back(call{caller, callee});
  }

  void enter_new(std::uint32_t caller, const bolt::function& counts, double call::* total) {
    for (const bolt::block& block : counts.blocks) {
      for (const bolt::call& site : block.calls) {
        const std::uint32_t callee = pairs_.after.index_of(site.callee);
        if (callee == no_index || callee == caller || site.count == 0) continue;
        call_of(caller, callee).*total += static_cast<double>(site.count);
      }
    }
  }

  void enter_old(std::uint32_t caller, call_translator<>::call_span site) {
    for (const bolt::call& target : site) {
      const std::uint32_t old_callee = pairs_.before.index_of(target.callee);
      const std::uint32_t callee = old_callee == no_index ? no_index : pairs_.before.partner[old_callee];
      if (callee == no_index || callee == caller || target.count == 0) continue;
      call& each = call_of(caller, callee);
      each.before += static_cast<double>(target.count);
      each.was_indirect |= site.size() > 1 || target.is_indirect;
    }
  }

  /// The old calls in whose place the caller now has the callee's code, or calls what the callee does.
  double inlined_calls(const call& each) const {
    if (each.caller == no_index || each.was_indirect || each.before <= each.carried) return 0;
    const std::uint32_t size = std::min(size_of(pairs_.before[pairs_.after.partner[each.callee]].blocks),
                                        pairs_.after[each.callee].block_count);
    if (pairs_.after[each.caller].block_count < calls::least_room * size) return 0;
    if (each.carried == 0 && !contains(pairs_.after.callees[each.caller], each.callee)) return each.before;
    double bypassing = 0;
    for_each_shared(pairs_.after.callees[each.caller], pairs_.after.callees[each.callee],
                    [&](std::uint32_t shared) {
                      const std::uint32_t* const index = numbers_.find(std::uint64_t{each.caller} << 32 | shared);
                      if (index != nullptr && calls_[*index].before == 0)
                        bypassing = std::max(bypassing, calls_[*index].carried);
                    });
    return std::min(each.before - each.carried, bypassing);
  }

  const bolt_pairing<>& pairs_;
  std::vector<call> calls_;
  table<std::uint64_t, std::uint32_t> numbers_;  // By caller and callee.
  std::vector<index_list> callers_, callees_;    // Calls, by new function.
};

}  // namespace profcore::inline v1::stale::detail
