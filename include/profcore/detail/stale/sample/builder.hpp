#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/stale/sample/block_counter.hpp"

namespace profcore::inline v1::stale::detail {

/// Makes the profile that a recording of the new binary would give if it ran as the old one did.
template <class = void>
class sample_builder {
 public:
  sample_builder(const old_samples<>& samples, const source_index<>& olds, const source_index<>& news,
                 const source_pairs<>& pairs, const machine_code<>& code)
      : olds_(olds),
        news_(news),
        pairs_(pairs),
        code_(code),
        by_probes_(samples.profile.kind.probe_based),
        laid_(samples, pairs, code, olds.functions.size()),
        lines_(code.sites.size()),
        totals_(code.scopes.size()),
        arrivals_(news.functions.size()),
        names_(news.functions.size()) {}

  /// In any order.
  std::vector<sample::function> run(std::uint32_t most_inferred_blocks) && {
    if (by_probes_) return take_probes();
    mark_cold_inlinees();
    index_list has_evidence(code_.scopes.size()), routine_of(news_.functions.size(), no_index), waiting;
    for (std::uint32_t i = 0; i < code_.sites.size(); ++i) {
      if (laid_.sites[i].count > 0) has_evidence[root_of(code_.sites[i].scope)] = 1;
    }
    for (std::uint32_t i = 0; i < code_.routines.size(); ++i) {
      const std::uint32_t scope = code_.routines[i].scope;
      if (has_evidence[scope] != 0 || laid_.scopes[scope].is_laid) {
        waiting.push_back(i);
      } else if (is_new(code_.scopes[scope].function)) {
        routine_of[code_.scopes[scope].function] = i;
      }
    }
    // A function without a past is counted after its first callers, by their calls.
    std::stable_partition(waiting.begin(), waiting.end(),
                          [&](std::uint32_t i) { return laid_.scopes[code_.routines[i].scope].is_laid; });
    for (std::size_t next = 0; next < waiting.size(); ++next) {
      for (const std::uint32_t callee : count(code_.routines[waiting[next]], most_inferred_blocks)) {
        if (routine_of[callee] != no_index) waiting.push_back(std::exchange(routine_of[callee], no_index));
      }
    }
    return assemble();
  }

 private:
  struct line {
    double count = -1;  // Negative in code that is not counted.
    table<std::uint32_t, double> calls = {};
  };

  std::uint32_t root_of(std::uint32_t scope) const noexcept {
    while (code_.scopes[scope].caller != no_index) scope = code_.scopes[scope].caller;
    return scope;
  }

  /// A profile alone does not tell a new function from one that never ran, and most of those that it lacks never
  /// ran.
  bool is_new(std::uint32_t function) const noexcept {
    return pairs_.has_old_code() && pairs_.past_of(function) == no_index;
  }

  bool is_cold(std::uint32_t function) const noexcept {
    const std::uint32_t past = pairs_.past_of(function);
    return past != no_index && olds_.functions[past].weight == 0;
  }

  /// A new probe is left out, and the compiler then infers its count from the others.
  std::vector<sample::function> take_probes() {
    for (std::uint32_t i = 0; i < code_.sites.size(); ++i) {
      if (laid_.sites[i].trust < 0) continue;
      laid_.sites[i].trust = 1;
      totals_[code_.sites[i].scope] += lines_[i].count = laid_.sites[i].count;
    }
    return assemble();
  }

  void mark_cold_inlinees() {
    for (std::uint32_t i = 0; i < code_.sites.size(); ++i) {
      if (laid_.sites[i].trust < 0 && is_cold(code_.scopes[code_.sites[i].scope].function))
        laid_.sites[i].trust = line_trust::sure;
    }
  }

  /// Returns the functions that it calls.
  index_list count(const routine& body, std::uint32_t most_inferred_blocks) {
    scope_evidence& entry = laid_.scopes[body.scope];
    if (!entry.is_laid) entry.head = arrivals_[code_.scopes[body.scope].function];
    const block_counter<> counter(code_, laid_.sites, body);
    const std::vector<double> counts = counter.run(
        entry.head > 0 ? entry.head : -1,
        [&](std::uint32_t callee) {
          return pairs_.past_of(callee) == no_index ? !is_new(callee) : is_cold(callee);
        },
        most_inferred_blocks);
    index_list callees;
    for (std::uint32_t i = 0; i < counts.size(); ++i) {
      for (const code_step& step : counter.steps_of(i)) {
        if (step.site == no_index) continue;
        line& made = lines_[step.site];
        made.count = std::max(made.count, counts[i] * step.iterations);
        totals_[code_.sites[step.site].scope] += counts[i] * step.size;
        if (step.callee == no_index || counts[i] == 0) continue;
        made.calls[step.callee] += counts[i];
        arrivals_[step.callee] += counts[i];
        callees.push_back(step.callee);
      }
    }
    return callees;
  }

  const sample::function_name& name_of(std::uint32_t function) {
    sample::function_name& name = names_[function];
    return name.text().empty() ? name = news_.name_of(function) : name;
  }

  /// A line that is as it was keeps its old counts to the unit.
  sample::body_line line_of_site(std::uint32_t site) {
    const site_evidence& known = laid_.sites[site];
    line& made = lines_[site];
    const code_site& where = code_.sites[site];
    const bool is_sure = known.trust >= line_trust::sure;
    sample::body_line out{where.at, to_count(is_sure ? known.count : made.count)};
    const source_function& source = news_.functions[code_.scopes[where.scope].function];
    const source_place& place = source.places[source.find(where.at)];
    table<std::uint32_t, double> old_calls;
    for (const site_evidence::call& each : known.calls) old_calls[each.callee] += each.count;
    for (const auto& each : old_calls) {
      // A jump through a register may be a tail call, so only another direct callee rules an old one out.
      if (is_sure ? place.calls_indirectly || place.callees.empty() || contains(place.callees, each.key)
                  : place.calls_indirectly)
        made.calls[each.key] = each.value;
    }
    for (const auto& each : made.calls) {
      const bool was_never_made = is_sure && old_calls.find(each.key) == nullptr &&
                                  pairs_.past_of(each.key) != no_index && known.trust == 1;
      if (to_count(each.value) != 0 && !was_never_made)
        out.targets.push_back({name_of(each.key), to_count(each.value)});
    }
    return out;
  }

  std::vector<sample::function> assemble() {
    std::vector<sample::function> made(code_.scopes.size()), tops;
    index_list has_changed(made.size());
    for (std::uint32_t i = 0; i < code_.sites.size(); ++i) {
      if (lines_[i].count < 0) continue;
      sample::function& owner = made[code_.sites[i].scope];
      owner.body.push_back(line_of_site(i));
      if (laid_.sites[i].trust < line_trust::sure) has_changed[code_.sites[i].scope] = 1;
      for (const sample::vtable_count& each : laid_.sites[i].vtables)
        owner.vtables.push_back({code_.sites[i].at, each.name, each.count});
    }
    for (std::uint32_t i = size_of(made); i-- > 0;) {
      const code_scope& scope = code_.scopes[i];
      sample::function& each = made[i];
      if (each.body.empty() && each.inlinees.empty() && laid_.scopes[i].head == 0) continue;
      each.name = name_of(scope.function);
      each.checksum = news_.functions[scope.function].checksum;
      each.total = saturating_add(
          each.total,
          to_count(laid_.scopes[i].is_laid && has_changed[i] == 0 ? laid_.scopes[i].total : totals_[i]));
      if (scope.caller == no_index) {
        each.head = to_count(laid_.scopes[i].head);
        if (each.total == 0) each = {each.name, 0, each.head, each.checksum};
        if (each.total != 0 || each.head != 0) tops.push_back(std::move(each));
        continue;
      }
      each.at = scope.at;
      made[scope.caller].total = saturating_add(made[scope.caller].total, each.total);
      made[scope.caller].inlinees.push_back(std::move(each));
    }
    return tops;
  }

  const source_index<>&olds_, &news_;
  const source_pairs<>& pairs_;
  const machine_code<>& code_;
  bool by_probes_;
  sample_layer<> laid_;
  std::vector<line> lines_;       // By site.
  std::vector<double> totals_;    // By scope, without its inlinees.
  std::vector<double> arrivals_;  // By function.
  std::vector<sample::function_name> names_;
};

}  // namespace profcore::inline v1::stale::detail
