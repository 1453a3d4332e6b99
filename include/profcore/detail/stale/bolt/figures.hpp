#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/match/account.hpp"
#include "profcore/detail/match/function_matcher.hpp"
#include "profcore/detail/stale/bolt/fdata_fit.hpp"
#include "profcore/detail/stale/bolt/validity.hpp"

namespace profcore::inline v1::stale::detail {

/// Pairs functions in llvm-bolt's order and by its rules, doubtful ones included.
template <class = void>
class bolt_matcher {
 public:
  bolt_matcher(bolt_pairing<>& pairs, const bolt_flags& flags) : pairs_(pairs), flags_(flags) {}

  std::vector<stage_count> run(const demangler& demangle) {
    step(stage::exact, true, [&] { pair_namesakes(stage::exact); });
    step(stage::hash, flags_.match_profile_with_function_hash, [&] { pair_hashes(); });
    step(stage::suffix, true, [&] { pair_lto_names(); });
    step(stage::call_graph, flags_.match_with_call_graph, [&] { pair_neighbourhoods(); });
    // Its namespaces all come out empty, and it asks for an equal number of blocks instead.
    const std::size_t threshold = flags_.name_similarity_function_matching_threshold;
    step(stage::edit_distance, threshold != 0, [&] {
      pair_nearest_names(pairs_, threshold, demangle,
                         [](const function_view& in, std::string_view) { return in.size; });
    });
    step(stage::probes, flags_.stale_matching_with_pseudo_probes, [&] {
      pairs_.for_each_group(
          [](const function_view& in) { return in.guid; },
          [&](index_span olds, index_span news) { pairs_.pair(olds[0], news[0], stage::probes); });
    });
    step(stage::same_name, true, [&] { pair_namesakes(stage::same_name); });
    return std::move(counts_);
  }

 private:
  void step(stage way, bool is_on, function_ref<void()> pair_some) {
    if (!is_on) return;
    const std::size_t known = pairs_.matches.size();
    pair_some();
    counts_.push_back({way, pairs_.matches.size() - known});
  }

  bool agree(std::uint32_t old_index, std::uint32_t new_index) const noexcept {
    return flags_.profile_ignore_hash ? pairs_.before[old_index].block_count == pairs_.after[new_index].block_count
                                      : pairs_.have_one_hash(old_index, new_index);
  }

  void pair_namesakes(stage way) {
    pairs_.for_each_namesake([&](std::uint32_t old_index, std::uint32_t new_index) {
      if (way == stage::same_name || agree(old_index, new_index)) pairs_.pair(old_index, new_index, way);
    });
  }

  void pair_hashes() {
    table<std::uint64_t, std::uint32_t> last_with;
    for (std::uint32_t i = 0; i < pairs_.after.functions.size(); ++i) {
      if (pairs_.after[i].block_count != 0) last_with[pairs_.after[i].hash] = i;
    }
    for (const std::uint32_t i : pairs_.before.free_functions()) {
      const std::uint32_t* const found = last_with.find(pairs_.before[i].hash);
      if (found != nullptr && pairs_.after.is_free(*found)) pairs_.pair(i, *found, stage::hash);
    }
  }

  static inverted_index<std::string_view> by_lto_name(const bolt_build<>& side) {
    inverted_index<std::string_view> groups;
    for (std::uint32_t i = 0; i < side.functions.size(); ++i) {
      if (const std::string_view common = lto_common_name(side[i].name); !common.empty()) groups.add(common, i);
    }
    return groups;
  }

  /// At most one pair a group.
  void pair_lto_names() {
    const inverted_index<std::string_view> new_groups = by_lto_name(pairs_.after);
    const auto body_of = [&](const bolt::function& in) {
      return flags_.profile_ignore_hash ? in.block_count : in.hash;
    };
    for (const auto& group : by_lto_name(pairs_.before)) {
      const index_span news = new_groups[group.key];
      const bool is_only_pair = group.value.size() == 1 && news.size() == 1;
      inverted_index<std::uint64_t> bodies;
      for (const std::uint32_t i : news) {
        if (pairs_.after.is_free(i)) bodies.add(is_only_pair ? 0 : body_of(pairs_.after[i]), i);
      }
      for (const std::uint32_t i : group.value) {
        const index_span same = bodies[is_only_pair ? 0 : body_of(pairs_.before[i])];
        if (same.empty() || !pairs_.before.is_free(i)) continue;
        pairs_.pair(i, same[0], stage::suffix);
        break;
      }
    }
  }

  /// The names of all callers and callees as one key, or 0 if there are none.
  static std::uint64_t neighbourhood(const bolt_build<>& side, std::uint32_t index) {
    index_list neighbours = side.callers[index];
    for (const std::uint32_t callee : side.callees[index]) neighbours.push_back(callee);
    make_set(neighbours);
    std::uint64_t key = 0;
    for (const std::uint32_t i : neighbours) key += mix(0, side[i].name);
    return key;
  }

  void pair_neighbourhoods() {
    inverted_index<std::uint64_t> olds, news;
    for (const std::uint32_t i : pairs_.before.free_functions()) olds.add(neighbourhood(pairs_.before, i), i);
    for (const std::uint32_t i : pairs_.after.free_functions()) news.add(neighbourhood(pairs_.after, i), i);
    for (const auto& group : olds) {
      const index_span alike = news[group.key];
      for (std::size_t i = 0; group.key != 0 && i < group.value.size() && i < alike.size(); ++i) {
        pairs_.pair(group.value[i], alike[alike.size() - 1 - i], stage::call_graph);
      }
    }
  }

  bolt_pairing<>& pairs_;
  const bolt_flags& flags_;
  std::vector<stage_count> counts_;
};

/// llvm-bolt counts every function but the PLT's stubs, and one more for the PLT's header.
template <class = void>
std::uint64_t count_binary_functions(const bolt_build<>& described) {
  std::uint64_t count = 0;
  bool has_plt = false;
  for (const bolt::function& each : described.functions) {
    each.name.ends_with("@PLT") ? void(has_plt = true) : void(++count);
    for (const bolt::block& block : each.blocks) {
      for (const bolt::call& site : block.calls)
        has_plt |= site.callee != 0 && described.index_of(site.callee) == no_index;
    }
  }
  return count + (has_plt ? 1 : 0);
}

/// A function's weight as llvm-bolt counts it, and whether its profile fits.
struct verdict {
  wide_sum weight;
  bool is_valid, can_be_inferred;
};

template <class = void>
void count_figures(const bolt_pairing<>& pairs, function_ref<verdict(const function_match&)> judge,
                   bolt_figures& out) {
  out.binary_functions = count_binary_functions(pairs.after);
  out.ignored_functions = pairs.before.functions.size() - pairs.matches.size();
  for (const function_match& match : pairs.matches) {
    const std::string& name = pairs.after.functions[match.new_index].name;
    if (name.ends_with("@PLT")) continue;
    if (is_never_rewritable(name) || !pairs.after.functions[match.new_index].is_rewritable) {
      ++out.unoptimizable_functions;
      continue;
    }
    const verdict found = judge(match);
    count_in(out.profiled, found.weight);
    if (found.is_valid) continue;
    count_in(found.can_be_inferred ? out.inferred : out.invalid, found.weight);
    out.stale_functions.push_back({name, found.weight.saturated(), found.can_be_inferred});
  }
  std::stable_sort(out.stale_functions.begin(), out.stale_functions.end(),
                   [](const stale_function& a, const stale_function& b) { return a.weight > b.weight; });
}

template <class = void>
bolt_figures predict_figures(function_span olds, function_span news, const bolt_flags& flags,
                             const demangler& demangle) {
  constexpr std::uint32_t most_inferred_blocks = 10000;
  bolt_pairing<> pairs(olds, news);
  bolt_figures out;
  out.stages = bolt_matcher<>(pairs, flags).run(demangle);
  const auto judge = [&](const function_match& match) {
    const bolt::function &before = olds[match.old_index], &after = news[match.new_index];
    bool has_exit = false;
    for (const bolt::block& block : after.blocks) has_exit |= block.successors.empty();
    return verdict{bolt::detail::whole_weight_of(before),
                   validity_check<>(before, after).is_valid(flags.profile_ignore_hash),
                   flags.infer_stale_profile && has_exit && after.block_count <= most_inferred_blocks};
  };
  count_figures(pairs, judge, out);
  return out;
}

/// llvm-bolt pairs the functions of fdata by name alone, whatever its flags.
template <class = void>
bolt_figures predict_fdata_figures(const fdata_functions<>& named, function_span news) {
  constexpr stage by_name[] = {stage::same_name, stage::suffix};
  bolt_pairing<> pairs(named.functions, news);
  bolt_figures out;
  out.stages = function_matcher<>(pairs, {by_name}).run();
  const auto judge = [&](const function_match& match) {
    wide_sum weight;
    for (const bolt::record* each : named.records[match.old_index]) weight += each->count;
    return verdict{weight, fit_records(named, pairs, match).has_value(), false};
  };
  count_figures(pairs, judge, out);
  return out;
}

}  // namespace profcore::inline v1::stale::detail
