#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/stale/sample/namesake_counts.hpp"
#include "profcore/detail/trace/generate/profile_tree.hpp"

namespace profcore::inline v1::stale::detail {

/// Moves the lines of tangled functions to their new places, and leaves all else in a profile as it is. The old
/// binary says which of a function's copies each part of the profile is of.
template <class = void>
class untangler {
 public:
  untangler(const old_samples<>& samples, const source_pairs<>& pairs, const machine_code<>& old_code,
            std::uint32_t most_inferred_blocks)
      : samples_(samples),
        pairs_(pairs),
        code_(old_code),
        routines_(old_code.routines_by_function()),
        most_inferred_blocks_(samples.has_branches ? most_inferred_blocks : 0) {
    for (const moved_place& each : pairs.tangled_places) {
      moves_[key({each.scope, each.namesake}, each.from)] = each.to;
      if (const auto [to, is_new] = moves_.insert(key({each.scope}, each.from)); is_new) to = each.to;
    }
    for (const code_step& step : old_code.steps) {
      if (step.callee != no_index && step.site != no_index) calls_[{step.site, step.callee}].push_back(&step);
    }
    for (const sample::function& top : samples.tops) count_entries(top, follow_context(top, nullptr));
  }

  std::vector<sample::function> run() && {
    std::vector<sample::function> tops;
    for (const sample::function& top : samples_.tops) {
      sample::function& moved = tops.emplace_back(sample::function{.name = top.name, .head = top.head});
      add(top, follow_context(top, &moved.context), moved, nullptr);
    }
    return tops;
  }

 private:
  /// Some code of the old binary.
  struct copy {
    std::uint32_t scope = no_index;
    std::uint32_t namesake = no_index;  // Of its routine. `no_index` stands for all of them.
  };

  static word_pair key(copy in, line_location at) noexcept {
    return {std::uint64_t{in.scope} << 32 | in.namesake, key_of(at)};
  }

  const routine* routine_of(std::uint32_t function) const {
    const routine* const* const found = routines_.find(function);
    return found != nullptr ? *found : nullptr;
  }

  /// The instruction by which `in` calls a function at a place, or null.
  const code_step* call_at(copy in, line_location at, std::uint32_t callee) const {
    const auto* const steps = calls_.find({code_.site_at(in.scope, at), callee});
    if (steps == nullptr) return nullptr;
    const auto found = std::ranges::find_if(
        *steps, [&](const code_step* each) { return in.namesake == no_index || each->namesake == in.namesake; });
    return found != steps->end() ? *found : nullptr;
  }

  copy callee_of(copy in, line_location at, std::uint32_t callee) const {
    const std::uint32_t inlined = in.scope != no_index ? code_.inlinee_at(in.scope, at, callee) : no_index;
    if (inlined != no_index) return {inlined, in.namesake};
    const code_step* const call = call_at(in, at, callee);
    return {code_.own_scope_of(callee), call != nullptr ? call->callee_namesake : no_index};
  }

  /// False if the place is gone.
  bool move(std::uint32_t function, copy in, line_location& at) const {
    if (!pairs_.is_tangled(function)) return true;
    if (const line_location* const known = moves_.find(key(in, at))) return at = *known, true;
    const place_target target = pairs_.usual_target_of(function, at);
    at = target.at;
    return target.function == pairs_.partner(function);
  }

  /// Returns the copy that a context ends in, and gives `moved` its frames since the last call that is gone.
  copy follow_context(const sample::function& top, std::vector<sample::frame>* moved) const {
    copy in;
    line_location at;
    for (sample::frame each : top.context) {
      in = callee_of(in, at, samples_.id_of(each.name));
      at = each.at;
      if (moved != nullptr) move(samples_.id_of(each.name), in, each.at) ? moved->push_back(each) : moved->clear();
    }
    return callee_of(in, at, samples_.id_of(top.name));
  }

  void count_entries(const sample::function& from, copy in) {
    for (const sample::body_line& line : from.body) {
      for (const sample::call_target& target : line.targets) {
        const code_step* const call = call_at(in, line.at, samples_.id_of(target.name));
        entries_[{samples_.id_of(target.name), call != nullptr ? call->callee_namesake : no_index}] +=
            static_cast<double>(target.count);
      }
    }
    for (const sample::function& each : from.inlinees)
      count_entries(each, callee_of(in, each.at, samples_.id_of(each.name)));
  }

  void list_counts(const sample::function& from, std::uint32_t scope, table<std::uint32_t, double>& counts) const {
    for (const sample::body_line& line : from.body) {
      if (const std::uint32_t site = code_.site_at(scope, line.at); site != no_index)
        counts[site] = static_cast<double>(line.count);
    }
    for (const sample::function& each : from.inlinees) {
      const std::uint32_t inlined = code_.inlinee_at(scope, each.at, samples_.id_of(each.name));
      if (inlined != no_index) list_counts(each, inlined, counts);
    }
  }

  /// Adds a profile that sums several namesakes, once for each.
  void add_namesakes(const sample::function& from, const routine& body, sample::function& to) {
    table<std::uint32_t, double> known;
    list_counts(from, body.scope, known);
    std::vector<double> entries;
    const std::uint32_t function = samples_.id_of(from.name);
    for (std::uint32_t i = 0; i < body.namesakes; ++i)
      entries.push_back(
          std::min(entries_[{function, i}] + entries_[{function, no_index}], static_cast<double>(from.head)));
    const namesake_counts<> shares(code_, body, known, entries, most_inferred_blocks_);
    for (std::uint32_t i = 0; i < body.namesakes; ++i) add(from, {body.scope, i}, to, &shares);
  }

  /// The part of `whole` that goes to one namesake, in proportion to `weight_of(namesake)`. The parts add up.
  static std::uint64_t share_of(std::uint64_t whole, copy in, const namesake_counts<>* shares,
                                function_ref<double(std::uint32_t)> weight_of) {
    if (shares == nullptr) return whole;
    std::vector<double> sums{0};
    for (std::uint32_t i = 0; i < shares->counts.size(); ++i) sums.push_back(sums.back() + weight_of(i));
    const auto up_to = [&](std::uint32_t end) {
      if (end == 0 || sums[end] == sums.back()) return end == 0 ? 0 : whole;
      return std::min(whole, to_count(static_cast<double>(whole) * (sums[end] / sums.back())));
    };
    return up_to(in.namesake + 1) - up_to(in.namesake);
  }

  /// Adds `from`, or with `shares` the part of it that is of one namesake.
  void add(const sample::function& from, copy in, sample::function& to, const namesake_counts<>* shares) {
    const std::uint32_t function = samples_.id_of(from.name);
    const routine* const body =
        in.namesake == no_index && pairs_.is_tangled(function) ? routine_of(function) : nullptr;
    if (body != nullptr && body->scope == in.scope && body->namesakes > 1) return add_namesakes(from, *body, to);
    to.checksum = from.checksum;
    to.attributes |= from.attributes;
    // Negative if that namesake has no such line. A line that none has stays with the first.
    const auto count_of = [&](const sample::body_line& line, std::uint32_t namesake) {
      const std::uint32_t site = code_.site_at(in.scope, line.at);
      if (shares == nullptr || shares->owners.find(site) == nullptr)
        return shares == nullptr || namesake == 0 ? static_cast<double>(line.count) : -1;
      const double* const count = shares->counts[namesake].find(site);
      return count != nullptr ? *count : -1;
    };
    to.total = saturating_add(to.total, share_of(own_total_of(from), in, shares, [&](std::uint32_t namesake) {
                                double weight = 0;
                                for (const sample::body_line& line : from.body)
                                  weight += std::max(count_of(line, namesake), 0.0);
                                return weight;
                              }));
    for (const sample::body_line& line : from.body) {
      line_location at = line.at;
      const double count = count_of(line, in.namesake);
      if (count < 0 || !move(function, in, at)) continue;
      sample::body_line& moved = to.line_at(at);
      const bool had_calls = !moved.targets.empty();
      moved.count = std::max(moved.count, count == static_cast<double>(line.count) ? line.count : to_count(count));
      for (const sample::call_target& target : line.targets) {
        const std::uint32_t callee = samples_.id_of(target.name);
        const std::uint64_t calls = share_of(target.count, in, shares, [&](std::uint32_t namesake) {
          const bool may_call = call_at({in.scope}, line.at, callee) == nullptr ||
                                call_at({in.scope, namesake}, line.at, callee) != nullptr;
          return may_call ? count_of(line, namesake) + 1 : 0;
        });
        if (calls != 0) moved.calls_to(target.name) = saturating_add(moved.calls_to(target.name), calls);
      }
      // Where two calls meet, the line ran as often as both.
      if (had_calls) trace::detail::raise_to_calls(moved);
    }
    const auto owns = [&](line_location at) {
      const std::uint32_t* const owner =
          shares != nullptr ? shares->owners.find(code_.site_at(in.scope, at)) : nullptr;
      return shares == nullptr || in.namesake == (owner != nullptr ? *owner : 0);
    };
    for (sample::vtable_count each : from.vtables) {
      if (owns(each.at) && move(function, in, each.at)) to.vtable_at(each.at, each.name) = each.count;
    }
    for (const sample::function& each : from.inlinees) {
      const copy inner = callee_of(in, each.at, samples_.id_of(each.name));
      const bool is_inlined = inner.scope != no_index && code_.scopes[inner.scope].root != inner.scope;
      line_location at = each.at;
      const bool is_here =
          is_inlined && shares != nullptr ? shares->scopes.find({inner.scope, in.namesake}) != nullptr : owns(at);
      if (!is_here || !move(function, in, at)) continue;
      sample::function& moved = to.inlinee_at(at, each.name);
      const std::uint64_t before = moved.total;
      add(each, inner, moved, is_inlined ? shares : nullptr);
      to.total = saturating_add(to.total, moved.total - before);
    }
  }

  const old_samples<>& samples_;
  const source_pairs<>& pairs_;
  const machine_code<>& code_;
  table<std::uint32_t, const routine*> routines_;
  std::uint32_t most_inferred_blocks_;
  table<word_pair, line_location> moves_;                  // By `key`.
  table<word_pair, std::vector<const code_step*>> calls_;  // By site and callee.
  table<word_pair, double> entries_;                       // By function and namesake.
};

}  // namespace profcore::inline v1::stale::detail
