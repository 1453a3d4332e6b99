#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/instr/read/record_store.hpp"
#include "profcore/detail/match/account.hpp"
#include "profcore/detail/match/function_matcher.hpp"
#include "profcore/detail/stale/file_pairs.hpp"
#include "profcore/detail/stale/instr/binary.hpp"
#include "profcore/instr/correlation.hpp"
#include "profcore/instr/merger.hpp"
#include "profcore/stale/instr.hpp"

namespace profcore::inline v1::stale {

namespace detail {

using namespace profcore::detail::match;

constexpr std::string_view without_file(std::string_view name) noexcept {
  return local_name::split_either(name).name;
}

/// Decides what becomes of each old record.
template <class = void>
class counter_carrier {
 public:
  counter_carrier(const instr::profile& old_profile, std::span<const instrumented_function> news,
                  const retarget_options& options)
      : olds_(old_profile.records()),
        news_(news),
        options_(options),
        timestamp_(!old_profile.kind().temporal     ? 0
                   : old_profile.kind().single_byte ? 8
                                                    : 1) {}

  /// The records of the first pass and of the context-sensitive one are two builds, and are paired apart.
  void run(report& out) {
    for (const bool is_second_pass : {false, true}) {
      index_list olds, news;
      table<word_pair, bool> listed;
      for (std::uint32_t i = 0; i < olds_.size(); ++i) {
        if (olds_[i].is_context_sensitive() == is_second_pass || !has_passes) olds.push_back(i);
      }
      for (std::uint32_t i = 0; i < news_.size(); ++i) {
        const bool is_of_pass =
            instr::record{.hash = news_[i].hash}.is_context_sensitive() == is_second_pass || !has_passes;
        if (is_of_pass && listed.insert({name_hash(news_[i].name), news_[i].hash}).is_new) news.push_back(i);
      }
      news.empty() && !news_.empty() ? keep_unjudged(olds, is_second_pass) : pair(olds, news, out);
      if (!has_passes) break;
    }
  }

  bool has_passes = false;  ///< Only in an IR profile does a bit of the hash tell the pass.
  std::vector<instr::record> kept;
  table<std::string_view, std::string_view> new_names;

 private:
  static wide_sum weight_of(const instr::record& each) noexcept {
    wide_sum weight;
    for (const std::uint64_t count : each.has_pseudo_counts() ? each.counters.first(0) : each.counters)
      weight += count;
    return weight;
  }

  /// A binary counts the timestamp of a temporal profile among the counters.
  bool has_body(const instr::record& before, const instrumented_function& after) const noexcept {
    return before.hash == after.hash &&
           (after.counters == before.counters.size() || after.counters == before.counters.size() + timestamp_);
  }

  /// Functions with few counters share a few hashes, which then say nothing.
  static function_view view_of(std::string_view name, std::uint64_t hash, std::size_t counters) noexcept {
    constexpr std::size_t least_counters = 4;
    return {.name = name,
            .symbol = without_file(name),
            .hash = counters < least_counters ? 0 : mix(1, hash),
            .size = static_cast<std::uint32_t>(counters),
            .body = 0};
  }

  void keep_unjudged(const index_list& olds, bool is_second_pass) {
    if (olds.empty()) return;
    for (const std::uint32_t i : olds) kept.push_back(olds_[i]);
    warn(options_.on_warning,
         fail(errc::assumption, {"the new build has no ", is_second_pass ? "context-sensitive" : "first-pass",
                                 " instrumentation, so the profile's ", counted(olds.size(), "record"),
                                 " of that pass are kept unchecked"}));
  }

  void pair(index_list olds, index_list news, report& out) {
    std::vector<stage> stages(options_.matching.stages.begin(), options_.matching.stages.end());
    const std::size_t overruled =
        std::ranges::count(stages, stage::hash) != 0 ? pair_moved_bodies(olds, news, out) : 0;
    pair_unchanged(olds, news, out);
    if (std::ranges::count(stages, stage::suffix) != 0) pair_moved_files(olds, news, out);
    std::vector<function_view> before, after;
    const std::size_t first = out.functions.size();
    for (const std::uint32_t i : olds) {
      before.push_back(view_of(olds_[i].name, olds_[i].hash, olds_[i].counters.size()));
      out.functions.push_back(unmatched_function(olds_[i].name, weight_of(olds_[i])));
    }
    for (const std::uint32_t i : news) after.push_back(view_of(news_[i].name, news_[i].hash, news_[i].counters));
    std::erase_if(
        stages, [](stage way) { return way == stage::exact || way == stage::probes || way == stage::call_graph; });
    match_options rest = options_.matching;
    rest.stages = stages;
    matching found = pair_functions(std::move(before), std::move(after), rest);
    for (stage_count each : found.stages) {
      if (each.stage == stage::suffix) each.matched += std::exchange(moved_files_, 0);
      count_stage(each, out);
    }
    for (const function_match& match : found.matches)
      settle(olds_[olds[match.old_index]], news_[news[match.new_index]], match,
             out.functions[first + match.old_index]);
    if (overruled != 0) count_stage({stage::hash, overruled}, out);
  }

  /// Takes the functions whose names would mislead out of the lists, and returns their number.
  std::size_t pair_moved_bodies(index_list& olds, index_list& news, report& out) {
    constexpr std::size_t least_telling_counters = 3;
    std::vector<function_view> old_views, new_views;
    for (const std::uint32_t i : olds) {
      function_view& view = old_views.emplace_back(view_of(olds_[i].name, olds_[i].hash, olds_[i].counters.size()));
      view.body = mix(1, olds_[i].hash);
      view.is_body_telling = view.size >= least_telling_counters;
    }
    for (const std::uint32_t i : news) {
      function_view& view = new_views.emplace_back(view_of(news_[i].name, news_[i].hash, news_[i].counters));
      view.body = mix(1, news_[i].hash);
      view.is_trivial = view.size < least_telling_counters;
    }
    build<> before(std::move(old_views)), after(std::move(new_views));
    pairing<> pairs(before, after);
    overrule_names(pairs, options_.matching.demangle);
    for (const function_match& match : pairs.matches) {
      const instr::record& from = olds_[std::exchange(olds[match.old_index], no_index)];
      settle(from, news_[std::exchange(news[match.new_index], no_index)], match,
             out.functions.emplace_back(unmatched_function(from.name, weight_of(from))));
    }
    std::erase(olds, no_index);
    return std::erase(news, no_index);
  }

  void settle(const instr::record& from, const instrumented_function& to, const function_match& match,
              function_report& entry) {
    note_partner(entry, match, to.name);
    if (match.stage == stage::suffix && without_file(from.name) == without_file(to.name))
      entry.evidence = "the same name in another file";
    // All the records of a name go under one new name.
    const auto [name, is_new] = new_names.insert(from.name);
    if (is_new) name = to.name;
    entry.fate = has_body(from, to) && name == to.name ? kept_fate(entry) : fate::invalid;
    if (entry.fate != fate::invalid) kept.push_back(from);
  }

  /// Static functions of several files can share a name and a hash. Only the ends of their paths tell them apart.
  void pair_moved_files(index_list& olds, index_list& news, report& out) {
    const auto local_names = [](const index_list& functions, auto all) {
      std::vector<std::string> names;
      for (const std::uint32_t i : functions) {
        std::string& name = names.emplace_back(all[i].name);
        if (const std::size_t bare = without_file(name).size(); bare < name.size())
          name[name.size() - bare - 1] = ';';
      }
      return names;
    };
    const std::vector<std::string> before = local_names(olds, olds_), after = local_names(news, news_);
    const index_list partners = pair_by_files(std::vector<std::string_view>(before.begin(), before.end()),
                                              std::vector<std::string_view>(after.begin(), after.end()));
    for (std::size_t i = 0; i < olds.size(); ++i) {
      if (partners[i] == no_index || before[i] == after[partners[i]]) continue;
      const instr::record& from = olds_[std::exchange(olds[i], no_index)];
      settle(from, news_[std::exchange(news[partners[i]], no_index)], {.stage = stage::suffix},
             out.functions.emplace_back(unmatched_function(from.name, weight_of(from))));
      ++moved_files_;
    }
    std::erase(olds, no_index);
    std::erase(news, no_index);
  }

  /// A name can have several hashes, so these are found as the compiler finds them. It leaves the others in the
  /// lists.
  void pair_unchanged(index_list& olds, index_list& news, report& out) {
    table<word_pair, std::uint32_t> by_identity;
    for (const std::uint32_t i : news) by_identity[{name_hash(news_[i].name), news_[i].hash}] = i;
    index_list is_paired(news_.size());
    const std::size_t found = std::erase_if(olds, [&](std::uint32_t i) {
      const instr::record& each = olds_[i];
      const std::uint32_t* const same = by_identity.find({name_hash(each.name), each.hash});
      if (same == nullptr || !has_body(each, news_[*same])) return false;
      is_paired[*same] = 1;
      kept.push_back(each);
      new_names[each.name] = each.name;
      function_report& entry = out.functions.emplace_back(unmatched_function(each.name, weight_of(each)));
      entry.new_name = each.name;
      entry.fate = fate::exact;
      return true;
    });
    std::erase_if(news, [&](std::uint32_t i) { return is_paired[i] != 0; });
    count_stage({stage::exact, found}, out);
  }

  static void count_stage(const stage_count& added, report& out) {
    const auto known = std::find_if(out.stages.begin(), out.stages.end(),
                                    [&](const stage_count& each) { return each.stage == added.stage; });
    known == out.stages.end() ? out.stages.push_back(added) : void(known->matched += added.matched);
  }

  std::span<const instr::record> olds_;
  std::span<const instrumented_function> news_;
  const retarget_options& options_;
  std::size_t timestamp_;
  std::size_t moved_files_ = 0;  // Pairs that `stage::suffix` has yet to count.
};

}  // namespace detail

PROFCORE_DEFINITION result<std::vector<instrumented_function>> instrumented_functions(
    const std::string& binary_path, const read_options& options) {
  using namespace detail;
  const result<object_file> object = open_object(binary_path, options.limits);
  if (!object) return object.error();
  const object_section *const records = object->find(profile_section::records), *const names = object->find(
                                                                                    profile_section::names);
  if (object->is_linked && records != nullptr && names != nullptr && names->size > 2) {
    return in_file(read_profile_records(*object, *records, *names, options.limits), binary_path);
  }
  result<instr::executable> correlated = instr::load_executable(binary_path, options);
  if (!correlated) return std::move(correlated).error();
  std::vector<instrumented_function> functions;
  for (instr::executable::function& each : correlated->functions)
    functions.push_back({std::move(each.name), each.hash, each.counters});
  return functions;
}

PROFCORE_DEFINITION std::vector<instrumented_function> instrumented_functions(const instr::record_list& any_run) {
  std::vector<instrumented_function> functions;
  for (const instr::record& each : any_run.records())
    functions.push_back({std::string(each.name), each.hash, static_cast<std::uint32_t>(each.counters.size())});
  return functions;
}

PROFCORE_DEFINITION result<retargeted_counters> retarget(const instr::profile& old_profile,
                                                         std::span<const instrumented_function> new_build,
                                                         const retarget_options& options) {
  using instr::detail::list_access;
  report account{.family = profile_family::instr};
  detail::counter_carrier<> carrier(old_profile, new_build, options);
  carrier.has_passes = old_profile.kind().ir;
  carrier.run(account);
  detail::sum_up(account);

  instr::detail::record_store store{std::move(carrier.kept), old_profile.metadata(), {}};
  store.facts.binary_ids.clear();
  store.memory.origin = list_access::origin_of(old_profile);
  // A call target follows its function's new name even if that function's own counters are lost.
  for (const auto& each : carrier.new_names) {
    if (each.key != each.value) store.memory.other_names.emplace_back(name_hash(each.key), each.key);
  }
  if (list_access::heap_of(old_profile) != nullptr) {
    detail::warn(options.on_warning,
                 detail::fail(errc::data_loss,
                              {"the heap profile is left out, since its call stacks are of the old source"}));
  }
  store.facts.kind.memprof = false;
  instr::merge_options renaming;
  renaming.on_warning = options.on_warning;
  renaming.max_traces = renaming.max_trace_length = UINT64_MAX;
  renaming.rename = [&](std::string_view name) {
    const std::string_view* const found = carrier.new_names.find(name);
    return std::string(found != nullptr ? *found : name);
  };
  instr::merger sum(std::move(renaming));
  PROFCORE_DETAIL_TRY(sum.add(list_access::make<instr::record_list>(std::move(store))));
  result<instr::profile> carried = sum.finish();
  if (!carried) return std::move(carried).error();
  return retargeted_counters{*std::move(carried), std::move(account)};
}

}  // namespace profcore::inline v1::stale
