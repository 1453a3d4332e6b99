#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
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
  double total = 0, weight = 0;  ///< The totals of what was laid here, and the sum of its lines, without inlinees.
  bool is_laid = false;
  bool is_disturbed = false;  ///< Of a routine: something in it is not where the old profile has it.
};

/// Lays an old profile on the sites of the new binary, however that is inlined. An old inlinee that is now called
/// goes to its function's own code, and an old callee that is now inlined gives up a share of its own profile.
template <class = void>
class sample_layer {
 public:
  sample_layer(const old_samples<>& samples, const source_pairs<>& pairs, const machine_code<>& code)
      : samples_(samples),
        pairs_(pairs),
        code_(code),
        given_(samples.functions()),
        is_old_copy_(code.scopes.size()),
        work_left_(work_a_line * (samples.lines + code.sites.size())) {
    lay_all();
    for (std::size_t i = 0; i < scopes.size(); ++i) is_old_copy_[i] = scopes[i].is_laid ? 1 : 0;
    follows_calls_ = true;
    find_owners();
    // What a function gives up depends on what its callers do.
    for (int round = 0; round < most_rounds; ++round) {
      lay_all();
      if (std::ranges::equal(given_, taken_, [](double a, double b) { return std::abs(a - b) < 1e-9; })) break;
      given_ = taken_;
    }
    lay_homeless();
  }

  bool has_given_up() const noexcept { return work_left_ == 0; }

  static constexpr std::size_t work_a_line = 1000;

  std::vector<site_evidence> sites;
  std::vector<scope_evidence> scopes;
  placed_weights placed;

 private:
  /// These end recursion, and keep the work linear.
  static constexpr int most_rounds = 6;
  static constexpr std::uint32_t most_calls_followed = 6;
  static constexpr double least_share_followed = 0.01;
  static constexpr std::size_t most_scopes_searched = 256;

  static constexpr unsigned own_code = 1, new_copy = 2;

  /// A part of an old function's samples, on its way to a scope.
  struct delivery {
    double scale;
    std::uint32_t scope;
    std::uint32_t calls_followed = 0;
  };

  void lay_all() {
    sites.assign(code_.sites.size(), {});
    scopes.assign(code_.scopes.size(), {});
    placed.assign(given_.size(), {});
    taken_.assign(given_.size(), 0);
    for (const sample::function& top : samples_.tops) {
      const std::uint32_t function = samples_.id_of(top.name), partner = pairs_.partner(function);
      const std::uint32_t scope = code_.own_scope_of(partner);
      if (scope == no_index && partner != no_index) continue;
      if (scope != no_index) scopes[scope].head += kept_share(function) * static_cast<double>(top.head);
      lay(top, {kept_share(function), scope});
    }
  }

  /// Notes which places of former namesakes are in their own code, and which in their new inlined copies.
  void find_owners() {
    const auto note = [&](std::uint32_t scope, line_location at) {
      const code_scope& in = code_.scopes[scope];
      if (is_old_copy_[scope] != 0 && in.caller != no_index) return;
      if (pairs_.has_fewer_namesakes(pairs_.past_of(in.function)))
        owners_[{in.function, key_of(at)}] |= in.caller == no_index ? own_code : new_copy;
    };
    for (const code_site& each : code_.sites) note(each.scope, each.at);
    for (std::uint32_t i = 0; i < scopes.size(); ++i) {
      if (code_.scopes[i].caller != no_index) note(code_.scopes[i].caller, code_.scopes[i].at);
    }
  }

  /// Static functions of one name are one in a profile. Where one of them is now inlined, the lines that only it
  /// has leave whole, and those that only the others have stay whole.
  delivery narrowed(delivery to, const sample::function& from, const place_target& target) const {
    const unsigned* const owners = owners_.find({target.function, key_of(target.at)});
    const std::uint32_t function = owners != nullptr ? samples_.id_of(from.name) : no_index;
    if (owners == nullptr || &from != samples_.own_profile_of(function)) return to;
    if (*owners == own_code && to.calls_followed == 0) to.scale = 1;
    if (*owners == new_copy && given_[function] > 0) to.scale /= std::min(given_[function], 1.0);
    return to;
  }

  double kept_share(std::uint32_t function) const noexcept { return 1 - std::min(given_[function], 1.0); }

  /// A function that is now inlined everywhere has run in its new copies, even if no sample shows the calls. Each
  /// gets a share by the weight of its caller.
  void lay_homeless() {
    inverted_index<std::uint32_t> copies;
    for (std::uint32_t i = 0; i < scopes.size(); ++i) {
      if (!scopes[i].is_laid) copies.add(code_.scopes[i].function, i);
    }
    const auto heat_of = [&](std::uint32_t copy) { return 1 + scopes[code_.scopes[copy].caller].weight; };
    for (const sample::function& top : samples_.tops) {
      const std::uint32_t function = samples_.id_of(top.name), partner = pairs_.partner(function);
      const double left = 1 - std::min(taken_[function], 1.0);
      if (code_.own_scope_of(partner) != no_index || code_.is_folded(partner) || left < 1e-9) continue;
      std::vector<double> heats;
      for (const std::uint32_t copy : copies[partner]) heats.push_back(heat_of(copy));
      const double sum = std::accumulate(heats.begin(), heats.end(), 0.0);
      for (std::size_t i = 0; i < heats.size(); ++i) {
        disturb(copies[partner][i]);
        lay(top, {left * heats[i] / sum, copies[partner][i], most_calls_followed});
      }
    }
  }

  bool spend(std::size_t work) noexcept {
    work_left_ -= std::min(work_left_, work);
    return work_left_ != 0;
  }

  void disturb(std::uint32_t scope) {
    if (scope != no_index) scopes[code_.scopes[scope].root].is_disturbed = true;
  }

  /// The nearest copy of a function among `start` and what is inlined into it.
  std::uint32_t find_within(std::uint32_t start, std::uint32_t function, bool must_be_new) {
    if (start == no_index) return no_index;
    index_list queue{start};
    for (std::size_t next = 0; next < queue.size() && spend(1); ++next) {
      const code_scope& each = code_.scopes[queue[next]];
      if (each.function == function && !(must_be_new && is_old_copy_[queue[next]] != 0)) return queue[next];
      const std::size_t taken = std::min(each.inlinees.size(), most_scopes_searched - queue.size());
      queue.insert(queue.end(), each.inlinees.data(), each.inlinees.data() + taken);
    }
    return no_index;
  }

  /// The scope that a place has gone to, seen from `scope`. Code that moved may be in a function of its own.
  std::uint32_t scope_of(const place_target& target, std::uint32_t scope) {
    if (!target.exists()) return no_index;
    if (scope != no_index && code_.scopes[scope].function == target.function) return scope;
    std::uint32_t near = find_within(scope, target.function, false);
    if (near == no_index && scope != no_index)
      near = find_within(code_.scopes[scope].caller, target.function, false);
    if (near == no_index && pairs_.past_of(target.function) == no_index) near = code_.own_scope_of(target.function);
    disturb(near);
    return near;
  }

  std::uint32_t site_of(const place_target& target, std::uint32_t scope) {
    const std::uint32_t owner = scope_of(target, scope);
    return owner == no_index ? no_index : code_.site_at(owner, target.at);
  }

  /// The inlined copy of `callee` that stands for an old call or inlinee, or `no_index` if there is none.
  std::uint32_t inlined_copy(std::uint32_t scope, const place_target& call, std::uint32_t callee,
                             bool must_be_new) {
    const std::uint32_t caller = call.exists() ? scope_of(call, scope) : scope;
    if (caller == no_index) return no_index;
    if (const std::uint32_t copy = call.exists() ? code_.inlinee_at(caller, call.at, callee) : no_index;
        copy != no_index)
      return must_be_new && is_old_copy_[copy] != 0 ? no_index : copy;
    if (code_.calls(caller, callee) || code_.scopes[caller].function == callee) return no_index;
    const std::uint32_t near = find_within(caller, callee, must_be_new);
    disturb(near);
    return near;
  }

  void lay(const sample::function& from, const delivery& to) {
    if (!spend(1 + from.body.size())) return;
    const std::uint32_t function = samples_.id_of(from.name);
    if (pairs_.has_changed(function) || pairs_.has_other_calls(function)) disturb(to.scope);
    if (to.scope != no_index && code_.scopes[to.scope].function == pairs_.partner(function)) {
      scope_evidence& known = scopes[to.scope];
      known.total += to.scale * static_cast<double>(own_total_of(from));
      known.weight += to.scale * own_weight_of(from).real();
      known.is_laid = true;
    }
    for (const sample::body_line& line : from.body) {
      const place_target target = pairs_.target_of(function, line.at);
      const std::uint32_t site = site_of(target, to.scope);
      const delivery part = narrowed(to, from, target);
      if (site != no_index) {
        sites[site].count += part.scale * static_cast<double>(line.count);
        placed[function][target.function] += part.scale * static_cast<double>(line.count);
        sites[site].trust = std::max(sites[site].trust, target.trust);
      } else if (target.exists() && !pairs_.is_lineless(target)) {
        disturb(to.scope);
      }
      for (const sample::call_target& call : line.targets)
        lay_call(call, part, target, site, pairs_.callee_at(function, line.at, samples_.id_of(call.name)));
    }
    for (const sample::vtable_count& each : from.vtables) {
      if (const std::uint32_t site = site_of(pairs_.target_of(function, each.at), to.scope); site != no_index)
        sites[site].vtables.push_back({{}, each.name, to_count(to.scale * static_cast<double>(each.count))});
    }
    for (const sample::function& inlinee : from.inlinees) {
      const place_target target = pairs_.target_of(function, inlinee.at);
      lay_inlinee(inlinee, narrowed(to, from, target), target);
    }
  }

  /// A callee gives up counts only where the call is gone, and a copy of it has come that the old profile lacks.
  /// `successor` is what the line calls in its place, which mostly is its partner.
  void lay_call(const sample::call_target& call, const delivery& to, const place_target& target, std::uint32_t site,
                std::uint32_t successor) {
    const std::uint32_t old_callee = samples_.id_of(call.name), callee = pairs_.partner(old_callee);
    const double calls = to.scale * static_cast<double>(call.count);
    const bool is_called = site != no_index && code_.may_call(site, callee);
    const std::uint32_t copy = is_called            ? no_index
                               : callee == no_index ? to.scope
                                                    : inlined_copy(to.scope, target, callee, true);
    if (copy == no_index && site != no_index && callee != no_index)
      sites[site].calls.push_back(
          {code_.may_call(site, successor) && successor != no_index ? successor : callee, calls});
    const sample::function* const body = samples_.own_profile_of(old_callee);
    if (copy == no_index || body == nullptr || code_.is_folded(callee) || calls < 0.5 || !follows_calls_ ||
        to.calls_followed >= most_calls_followed)
      return;
    const double share = calls / static_cast<double>(std::max<std::uint64_t>(entries_of(*body), 1));
    // A function that is gone has no copies to end its recursion, so its shares must dwindle.
    if (callee == no_index && share < least_share_followed) return;
    taken_[old_callee] += share;
    disturb(copy);
    // Where samples miss the entry, the calls together can be more than the head count.
    lay(*body, {share / std::max({given_[old_callee], share, 1.0}), copy, to.calls_followed + 1});
  }

  static std::uint64_t entries_of(const sample::function& top) noexcept {
    return top.head != 0 ? top.head : estimate_entry_count(top);
  }

  void lay_inlinee(const sample::function& inlinee, const delivery& to, const place_target& target) {
    const std::uint32_t callee = pairs_.partner(samples_.id_of(inlinee.name));
    const std::uint32_t copy = callee == no_index ? no_index : inlined_copy(to.scope, target, callee, false);
    if (copy != no_index) return lay(inlinee, {to.scale, copy, to.calls_followed});
    disturb(to.scope);
    if (callee == no_index) return lay(inlinee, to);
    const std::uint32_t own = code_.own_scope_of(callee), site = site_of(target, to.scope),
                        caller = target.exists() ? scope_of(target, to.scope) : no_index;
    const bool is_called =
        caller == no_index || code_.calls(caller, callee) || (site != no_index && code_.may_call(site, callee));
    if (own == no_index || !is_called) return;
    const double entries = to.scale * static_cast<double>(estimate_entry_count(inlinee));
    scopes[own].head += entries;
    if (site != no_index && samples_.has_branches) sites[site].calls.push_back({callee, entries});
    disturb(own);
    lay(inlinee, {to.scale, own, to.calls_followed});
  }

  const old_samples<>& samples_;
  const source_pairs<>& pairs_;
  const machine_code<>& code_;
  // By old function: the share of its calls that are now inlined, as of the last round and of this one.
  std::vector<double> given_, taken_;
  index_list is_old_copy_;             // By scope: the old profile has it too.
  table<word_pair, unsigned> owners_;  // By new function and place: `own_code`, `new_copy` or both.
  bool follows_calls_ = false;
  std::size_t work_left_;
};

}  // namespace profcore::inline v1::stale::detail
