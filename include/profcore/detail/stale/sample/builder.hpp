#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/stale/sample/block_counter.hpp"
#include "profcore/detail/trace/generate/profile_tree.hpp"

namespace profcore::inline v1::stale::detail {

/// Makes the profile that a recording of the new binary would give if it ran as the old one did.
template <class = void>
class sample_builder {
 public:
  sample_builder(const old_samples<>& samples, const source_index<>& olds, const source_index<>& news,
                 const source_pairs<>& pairs, const machine_code<>& code, sample_layer<>& laid)
      : samples_(samples),
        olds_(olds),
        news_(news),
        pairs_(pairs),
        code_(code),
        laid_(laid),
        inferred_(code.sites.size()),
        arrivals_(news.functions.size()),
        names_(news.functions.size()) {
    for (const auto& each : code.folded_into) leaders_.insert(each.value);
  }

  /// Whether every function of the profile has its old routine.
  bool is_all_settled() const {
    return std::ranges::all_of(samples_.tops, [&](const sample::function& top) {
      const std::uint32_t function = pairs_.partner(samples_.id_of(top.name)), scope = code_.own_scope_of(function);
      return scope == no_index ? code_.is_folded(function) : is_settled(scope);
    });
  }

  /// In any order. The new lines of a profile without branches are left to the compiler.
  std::vector<sample::function> run(std::uint32_t most_inferred_blocks) && {
    if (samples_.has_branches) infer(most_inferred_blocks);
    return assemble();
  }

 private:
  struct line {
    double count = -1;  // Negative in code that is not counted.
    bool is_in_one_block = false;
    table<std::uint32_t, double> calls = {};
  };

  void infer(std::uint32_t most_inferred_blocks) {
    index_list has_evidence(code_.scopes.size()), routine_of(news_.functions.size(), no_index), waiting;
    for (std::uint32_t i = 0; i < code_.sites.size(); ++i) {
      if (laid_.sites[i].count > 0) has_evidence[code_.scopes[code_.sites[i].scope].root] = 1;
    }
    for (std::uint32_t i = 0; i < code_.routines.size(); ++i) {
      const std::uint32_t scope = code_.routines[i].scope;
      if (has_evidence[scope] != 0 || laid_.scopes[scope].is_laid) {
        if (!is_settled(scope)) waiting.push_back(i);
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
  }

  const sample::function* own_profile_of(std::uint32_t scope) const {
    return samples_.own_profile_of(pairs_.past_of(code_.scopes[scope].function));
  }

  /// Whether a routine is as it was, as far as can be told. It then gets the old counts and no others.
  bool is_settled(std::uint32_t scope) const {
    return own_profile_of(scope) != nullptr &&
           (pairs_.has_old_code() ? pairs_.is_twin(scope) : !laid_.scopes[scope].is_disturbed);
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

  /// Whether the old profile says by its silence that a site never ran.
  bool is_cold(const code_site& site) const noexcept {
    const std::uint32_t function = code_.scopes[site.scope].function;
    return is_cold(function) || (!samples_.has_zeros && laid_.scopes[site.scope].is_laid &&
                                 pairs_.has_past(function, news_.functions[function].find(site.at)));
  }

  /// Returns the functions that it calls.
  index_list count(const routine& body, std::uint32_t most_inferred_blocks) {
    scope_evidence& entry = laid_.scopes[body.scope];
    if (!entry.is_laid) entry.head = arrivals_[code_.scopes[body.scope].function];
    for (const code_block& block : body.blocks) {
      for (const code_step& step : code_.steps_of(block)) {
        if (step.site != no_index && laid_.sites[step.site].trust < 0 && is_cold(code_.sites[step.site]))
          laid_.sites[step.site].trust = line_trust::silence;
      }
    }
    const auto never_ran = [&](std::uint32_t callee) {
      return leaders_.find(callee) == nullptr &&
             (pairs_.past_of(callee) == no_index ? !is_new(callee) : is_cold(callee));
    };
    const auto evidence_of = [&](std::uint32_t site) { return &std::as_const(laid_.sites[site]); };
    block_counter<> counter(code_, evidence_of, body, never_ran);
    const std::vector<double> counts = counter.run(body.namesakes == 1 ? entry.head : 0, most_inferred_blocks);
    index_list callees;
    for (std::uint32_t i = 0; i < counts.size(); ++i) {
      for (const code_step& step : code_.steps_of(body.blocks[i])) {
        if (step.site == no_index) continue;
        line& made = inferred_[step.site];
        made.count = code_.has_probes ? std::max(made.count, 0.0) + counts[i]
                                      : std::max(made.count, counts[i] * step.iterations);
        made.is_in_one_block = counter.is_in_one_block(step.site);
        if (step.callee == no_index || counts[i] == 0) continue;
        made.calls[callee_of(step)] += counts[i];
        arrivals_[step.callee] += counts[i];
        callees.push_back(step.callee);
      }
    }
    return callees;
  }

  /// Of the functions that share the code that a step calls, the one that its line used to call.
  std::uint32_t callee_of(const code_step& step) const noexcept {
    for (const site_evidence::call& each : laid_.sites[step.site].calls) {
      if (code_.leader_of(each.callee) == step.callee) return each.callee;
    }
    return step.callee;
  }

  const sample::function_name& name_of(std::uint32_t function) {
    sample::function_name& name = names_[function];
    return name.text().empty() ? name = news_.name_of(function) : name;
  }

  /// The flow overrules a sure line only in a changed function, and only if the line lies in one block.
  bool keeps_old_count(std::uint32_t site) const noexcept {
    const site_evidence& known = laid_.sites[site];
    const line& made = inferred_[site];
    if (made.count < 0) return true;
    if (known.trust < line_trust::sure) return false;
    const std::uint32_t past = pairs_.past_of(code_.scopes[code_.sites[site].scope].function);
    return (past != no_index && !pairs_.has_changed(past)) || !made.is_in_one_block;
  }

  sample::body_line line_of_site(std::uint32_t site) {
    const site_evidence& known = laid_.sites[site];
    line& made = inferred_[site];
    const code_site& where = code_.sites[site];
    const bool is_sure = keeps_old_count(site);
    sample::body_line out{where.at, to_count(is_sure ? known.count : made.count)};
    table<std::uint32_t, double> old_calls;
    for (const site_evidence::call& each : known.calls) old_calls[each.callee] += each.count;
    for (const auto& each : old_calls) {
      // A jump to a function's own start counts as a call, so only another direct callee rules an old one out.
      if (is_sure ? code_.may_call(site, each.key) || where.callees.empty() ||
                        pairs_.is_twin(code_.scopes[where.scope].root)
                  : where.calls_indirectly)
        made.calls[each.key] = each.value;
    }
    for (const auto& each : made.calls) {
      const bool was_never_made = is_sure && old_calls.find(each.key) == nullptr &&
                                  pairs_.past_of(each.key) != no_index && known.trust == 1;
      if (to_count(each.value) != 0 && !was_never_made)
        out.targets.push_back({name_of(each.key), to_count(each.value)});
    }
    if (!is_sure) trace::detail::raise_to_calls(out);
    return out;
  }

  /// Generators differ in what a total counts, so it keeps its old proportion to the lines.
  double own_total(const scope_evidence& known, double weight) const noexcept {
    return known.weight > 0 ? known.total * (weight / known.weight)
                            : known.total + weight * samples_.total.share_of(samples_.weight);
  }

  std::vector<sample::function> assemble() {
    std::vector<sample::function> made(code_.scopes.size()), tops;
    for (std::uint32_t i = 0; i < code_.sites.size(); ++i) {
      sample::function& owner = made[code_.sites[i].scope];
      for (const sample::vtable_count& each : laid_.sites[i].vtables)
        owner.vtables.push_back({code_.sites[i].at, each.name, each.count});
      if (inferred_[i].count < 0 && laid_.sites[i].trust < 0) continue;
      sample::body_line each = line_of_site(i);
      if (each.count != 0 || !each.targets.empty() || samples_.has_zeros) owner.body.push_back(std::move(each));
    }
    for (std::uint32_t i = size_of(made); i-- > 0;) {
      const code_scope& scope = code_.scopes[i];
      const scope_evidence& known = laid_.scopes[i];
      sample::function& each = made[i];
      if (each.body.empty() && each.inlinees.empty() && known.head == 0 && !known.is_laid) continue;
      each.name = name_of(scope.function);
      each.checksum = news_.functions[scope.function].checksum;
      const double weight = pairs_.is_twin(scope.root) ? known.weight : own_weight_of(each).real();
      each.total = saturating_add(each.total, to_count(own_total(known, weight)));
      if (scope.caller == no_index) {
        each.head = to_count(known.head);
        const sample::function* const own = own_profile_of(i);
        const bool had_no_samples = own != nullptr && own->total == 0;
        if (each.total == 0 && !had_no_samples) each = {each.name, 0, each.head, each.checksum};
        if (each.total != 0 || each.head != 0 || had_no_samples) tops.push_back(std::move(each));
        continue;
      }
      each.at = scope.at;
      made[scope.caller].total = saturating_add(made[scope.caller].total, each.total);
      made[scope.caller].inlinees.push_back(std::move(each));
    }
    return tops;
  }

  const old_samples<>& samples_;
  const source_index<>&olds_, &news_;
  const source_pairs<>& pairs_;
  const machine_code<>& code_;
  sample_layer<>& laid_;
  std::vector<line> inferred_;    // By site.
  std::vector<double> arrivals_;  // By function.
  std::vector<sample::function_name> names_;
  table<std::uint32_t, bool> leaders_;  // The functions that others were folded into.
};

}  // namespace profcore::inline v1::stale::detail
