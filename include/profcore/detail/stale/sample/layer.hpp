#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/stale/sample/machine_code.hpp"
#include "profcore/detail/stale/sample/old_samples.hpp"
#include "profcore/detail/stale/sample/source_pairs.hpp"

namespace profcore::inline v1::stale::detail {

/// What an old profile says of one site of the new binary.
struct site_evidence {
  struct call {
    std::uint32_t callee;  ///< In the new build.
    double count;
  };

  double count = 0;
  double trust = -1;  ///< Negative if it says nothing.
  std::vector<call> calls = {};
  std::vector<sample::vtable_count> vtables = {};
};

struct scope_evidence {
  double head = 0;
  double total = 0;  ///< Without its inlinees.
  bool is_laid = false;
};

/// Lays an old profile on the sites of the new binary, however that is inlined. An old inlinee that is now called
/// goes to its function's own code, and an old callee that is now inlined gives up a share of its own profile.
template <class = void>
class sample_layer {
 public:
  sample_layer(const old_samples<>& samples, const source_pairs<>& pairs, const machine_code<>& code,
               std::size_t old_functions)
      : samples_(samples), pairs_(pairs), code_(code), given_(old_functions) {
    lay_all();  // Only to learn what each function gives up.
    is_counting_ = false;
    lay_all();
  }

  std::vector<site_evidence> sites;
  std::vector<scope_evidence> scopes;

 private:
  /// These keep the work linear, and end recursion.
  static constexpr std::uint32_t most_calls_followed = 6;
  static constexpr std::size_t most_scopes_searched = 256;

  void lay_all() {
    sites.assign(code_.sites.size(), {});
    scopes.assign(code_.scopes.size(), {});
    for (const sample::function& top : samples_.profile.functions) {
      const std::uint32_t function = samples_.id_of(top.name), partner = pairs_.partner(function);
      const std::uint32_t scope = partner == no_index ? no_index : code_.own_scope_of(partner);
      const double kept = is_counting_ ? 1 : 1 - share_of(top, given_[function]);
      if (scope != no_index) scopes[scope].head += kept * static_cast<double>(top.head);
      lay(top, kept, scope, 0);
    }
  }

  static double share_of(const sample::function& callee, double calls) noexcept {
    const auto entries = static_cast<double>(callee.head != 0 ? callee.head : estimate_entry_count(callee));
    return calls == 0 ? 0 : calls / std::max(calls, entries);
  }

  /// The nearest copy of a function among `start` and what is inlined into it, or failing that into its callers.
  std::uint32_t find_near(std::uint32_t start, std::uint32_t function, std::uint32_t most_levels_up) const {
    index_list queue;
    for (std::uint32_t from = start, level = 0; from != no_index && level <= most_levels_up;
         from = code_.scopes[from].caller, ++level) {
      queue.assign(1, from);
      for (std::size_t next = 0; next < std::min(queue.size(), most_scopes_searched); ++next) {
        const code_scope& each = code_.scopes[queue[next]];
        if (each.function == function) return queue[next];
        queue.insert(queue.end(), each.inlinees.begin(), each.inlinees.end());
      }
    }
    return no_index;
  }

  /// The scope that a place has gone to, seen from `scope`. Code that moved may be in a function of its own.
  std::uint32_t scope_of(const place_target& target, std::uint32_t scope) const {
    if (!target.exists()) return no_index;
    if (scope != no_index && code_.scopes[scope].function == target.function) return scope;
    const std::uint32_t near = find_near(scope, target.function, 1);
    return near != no_index || pairs_.past_of(target.function) != no_index ? near
                                                                           : code_.own_scope_of(target.function);
  }

  /// The inlined copy of `callee` that stands for an old call, or `no_index` if it is called.
  std::uint32_t inlined_copy(std::uint32_t scope, const place_target& call, std::uint32_t callee) const {
    const std::uint32_t caller = call.exists() ? scope_of(call, scope) : scope;
    if (caller == no_index || callee == no_index) return no_index;
    for (const std::uint32_t each : code_.scopes[caller].inlinees) {
      if (call.exists() && code_.scopes[each].function == callee && code_.scopes[each].at == call.at) return each;
    }
    if (code_.direct_calls.find({caller, callee}) != nullptr || code_.scopes[caller].function == callee)
      return no_index;
    return find_near(caller, callee, 0);
  }

  site_evidence* site_of(const place_target& target, std::uint32_t scope) {
    const std::uint32_t owner = scope_of(target, scope),
                        site = owner == no_index ? no_index : code_.site_at(owner, target.at);
    return site == no_index ? nullptr : &sites[site];
  }

  void lay(const sample::function& from, double scale, std::uint32_t scope, std::uint32_t calls_followed) {
    const std::uint32_t function = samples_.id_of(from.name);
    if (scope != no_index && code_.scopes[scope].function == pairs_.partner(function)) {
      std::uint64_t own_total = from.total;
      for (const sample::function& inlinee : from.inlinees) own_total -= std::min(own_total, inlinee.total);
      scopes[scope].total += scale * static_cast<double>(own_total);
      scopes[scope].is_laid = true;
    }
    for (const sample::body_line& line : from.body) {
      const place_target target = pairs_.target_of(function, line.at);
      site_evidence* const site = site_of(target, scope);
      if (site != nullptr) {
        site->count += scale * static_cast<double>(line.count);
        site->trust = std::max(site->trust, target.trust);
      }
      for (const sample::call_target& call : line.targets)
        lay_call(call, scale, scope, target, site, calls_followed);
    }
    for (const sample::vtable_count& each : from.vtables) {
      if (site_evidence* const site = site_of(pairs_.target_of(function, each.at), scope)) {
        site->vtables.push_back({{}, each.name, to_count(scale * static_cast<double>(each.count))});
      }
    }
    for (const sample::function& inlinee : from.inlinees)
      lay_inlinee(inlinee, scale, scope, pairs_.target_of(function, inlinee.at), calls_followed);
  }

  void lay_call(const sample::call_target& call, double scale, std::uint32_t scope, const place_target& target,
                site_evidence* site, std::uint32_t calls_followed) {
    const std::uint32_t old_callee = samples_.id_of(call.name), callee = pairs_.partner(old_callee);
    const double calls = scale * static_cast<double>(call.count);
    const std::uint32_t copy = callee == no_index ? scope : inlined_copy(scope, target, callee);
    if (site != nullptr && copy == no_index && callee != no_index) site->calls.push_back({callee, calls});
    const sample::function* const body = samples_.own_profile_of(old_callee);
    if (copy == no_index || body == nullptr || calls < 0.5 || calls_followed >= most_calls_followed) return;
    if (is_counting_) return void(given_[old_callee] += calls);
    // Where samples miss the entry, the calls together can be more than the head count.
    lay(*body, share_of(*body, given_[old_callee]) * calls / std::max(given_[old_callee], calls), copy,
        calls_followed + 1);
  }

  void lay_inlinee(const sample::function& inlinee, double scale, std::uint32_t scope, const place_target& target,
                   std::uint32_t calls_followed) {
    const std::uint32_t callee = pairs_.partner(samples_.id_of(inlinee.name));
    if (callee == no_index) return lay(inlinee, scale, scope, calls_followed);
    if (const std::uint32_t copy = inlined_copy(scope, target, callee); copy != no_index)
      return lay(inlinee, scale, copy, calls_followed);
    const std::uint32_t own = code_.own_scope_of(callee),
                        caller = target.exists() ? scope_of(target, scope) : no_index;
    const bool is_called =
        own != no_index && (caller == no_index || code_.direct_calls.find({caller, callee}) != nullptr ||
                            site_of(target, scope) != nullptr);
    if (!is_called) return;
    const double entries = scale * static_cast<double>(estimate_entry_count(inlinee));
    scopes[own].head += entries;
    if (site_evidence* const site = site_of(target, scope)) site->calls.push_back({callee, entries});
    lay(inlinee, scale, own, calls_followed);
  }

  const old_samples<>& samples_;
  const source_pairs<>& pairs_;
  const machine_code<>& code_;
  std::vector<double> given_;  // By old function: the calls to it that are now inlined.
  bool is_counting_ = true;
};

}  // namespace profcore::inline v1::stale::detail
