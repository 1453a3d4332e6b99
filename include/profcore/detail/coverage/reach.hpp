#pragma once

// Which profiles reached some lines. A line ran if one of a few regions did, so those are found once, and each
// profile is then asked only about the functions that have them.

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "profcore/detail/coverage/file_builder.hpp"
#include "profcore/detail/coverage/loader.hpp"
#include "profcore/detail/instr/raw_merger.hpp"

namespace profcore::inline v1::coverage::detail {

/// For each layout, the slots that give `lines` of `file` their counts. Returns whether there are any.
template <class = void>
bool find_deciding_slots(const model<>& all, const source_file& file, const line_set& lines,
                         std::vector<std::vector<bool>>& deciding) {
  const std::vector<versions> texts = versions_in(all, file);
  std::vector<const versions*> innermost;
  for (const versions& text : texts) {
    if (innermost.size() <= text.range.end.line) innermost.resize(text.range.end.line + 1);
    for (std::uint32_t line = text.range.begin.line; line++ < text.range.end.line;) innermost[line] = &text;
  }
  bool found = false;
  std::vector<segment> segments;
  segment_sweep<> sweep;
  for (const versions& text : texts) {
    if (!lines.meets({text.range.begin.line, text.range.end.line})) continue;
    for (const std::uint32_t index : text.layouts) {
      // With its own index for a count, each slot can be recognised in the segments.
      std::vector<slot> slots(all.layouts[index].slots.begin(), all.layouts[index].slots.end());
      for (std::size_t i = 0; i < slots.size(); ++i) slots[i].count = i;
      sweep.run(slots, segments);
      deciding[index].resize(slots.size());
      line_walker(segments).for_each_mapped([&](const line_segments& here) {
        if (!lines.contains(here.number) || file.excluded.contains(here.number)) return;
        const auto mark = [&](const segment& each) { found = deciding[index][to_size(each.count)] = true; };
        const bool is_innermost = here.number < innermost.size() && innermost[here.number] == &text;
        if (is_innermost && here.inherited != nullptr && here.inherited->has_count) mark(*here.inherited);
        for (const segment& each : here.own) {
          if (line_segments::counts(each)) mark(each);
        }
      });
    }
  }
  return found;
}

/// For each shape, the counts of which any one shows that a line was reached.
using deciding_counts = std::vector<std::vector<std::uint32_t>>;

template <class = void>
result<deciding_counts> find_deciding_counts(const model<>& all, std::span<const source_line> lines) {
  std::vector<std::vector<bool>> slots(all.layouts.size());
  const file_finder<> finder(all, all.selected);
  for (const source_line& wanted : lines) {
    const std::vector<std::uint32_t> files = finder.ending_in(wanted.path);
    if (files.empty()) return fail(errc::not_found, {"no binary has code from this file"}).in_file(wanted.path);
    if (files.size() > 1) {
      return fail(errc::invalid_argument,
                  {"this could be ", all.files[files[0]].path, " or ", all.files[files[1]].path})
          .in_file(wanted.path);
    }
    if (all.files[files[0]].excluded.contains(wanted.line)) {
      return fail(errc::not_found, at_line(wanted.line), {"a marker excludes this line; --no-markers ignores it"})
          .in_file(wanted.path);
    }
    if (!find_deciding_slots(all, all.files[files[0]], {{{wanted.line, wanted.line}}}, slots))
      return fail(errc::not_found, at_line(wanted.line), {"this line holds no code"}).in_file(wanted.path);
  }
  for (const std::uint32_t index : all.reported) {
    if (all.has_patch) find_deciding_slots(all, all.files[index], all.files[index].added, slots);
  }
  deciding_counts counts(all.shapes.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    for (const mapped_region& region : all.shapes[i].regions) {
      const mapped_view& view = all.shapes[i].views[region.view];
      if (!view.is_excluded && region.slot < slots[view.layout].size() && slots[view.layout][region.slot])
        counts[i].push_back(region.count_at);
    }
  }
  return counts;
}

/// Asks one profile after another. Each thread has its own.
template <class = void>
class reach_tester {
 public:
  struct answer {
    bool fits = false, reaches = false, is_ir = false;
  };

  reach_tester(const model<>& all, const catalog<>& found, const deciding_counts& deciding,
               const load_options& options)
      : all_(all),
        found_(found),
        deciding_(deciding),
        options_(options),
        matcher_(all, found),
        owners_(found, options.limits) {}

  result<answer> test(const std::string& path) {
    result<mapped_file> file = mapped_file::open(path, options_.limits);
    if (!file) return std::move(file).error();
    result<void> outcome = test_file(*file);
    if (!outcome && outcome.error().code() == errc::needs_binary && executables_.empty()) {
      executables_ = executables_of(found_, {options_.limits});
      outcome = test_file(*file);
    }
    if (!outcome) return outcome.error().in_file(path);
    return answer_;
  }

 private:
  /// What the runs of one binary have in common.
  struct known_layout {
    instr::detail::layout_signature<> signature;
    std::vector<instr::detail::raw_function> functions;  // Those that may decide.
    bool fits = false;
  };

  result<void> test_file(const mapped_file& file) {
    answer_ = {};
    const run_identity run = identify_run(file.bytes(), found_.is_contested);
    matcher_.start(owners_.of(run), run.is_single_byte);
    const instr::read_options reading{options_.limits, {}, executables_};
    has_values_ = false;
    if (run.is_raw) {
      result<void> outcome = instr::detail::for_each_module<instr::detail::any_widths>(
          file.bytes(), reading,
          [&]<class IntPtrT, class Counter>(const instr::detail::raw_module& module,
                                            const instr::executable* binary,
                                            cursor&) { return test_module<IntPtrT, Counter>(module, binary); });
      if (!has_values_) return outcome;
    }
    const auto take = [&](const instr::record& each) {
      answer_.fits = look_up(each.name_hash, each.hash, each.counters.size()).first || answer_.fits;
      test_counters(each.name_hash, each.hash, each.counters);
    };
    const result<instr::metadata> facts = instr::scan(memory_stream(file.bytes()), take, reading);
    if (!facts) return facts.error();
    if (facts->kind.ir) answer_ = {false, false, true};
    return {};
  }

  template <class IntPtrT, class Counter>
  result<void> test_module(const instr::detail::raw_module& module, const instr::executable* binary) {
    auto known = std::find_if(layouts_.begin(), layouts_.end(), [&](const known_layout& each) {
      return each.signature.template matches<IntPtrT>(module, binary, kernels_);
    });
    if (known == layouts_.end()) {
      const auto decoded = instr::detail::layout_decoder<>::decode(
          module, binary, instr::detail::read_raw_function<IntPtrT>, options_.limits);
      if (!decoded) return decoded.error();
      PROFCORE_DETAIL_TRY(learn(module, binary, *decoded));
      known = layouts_.end() - 1;
    }
    answer_.fits = answer_.fits || known->fits;
    for (const instr::detail::raw_function& each : known->functions) {
      if (answer_.reaches) break;
      counters_.resize(each.counters);
      for (std::size_t i = 0; i < counters_.size(); ++i)
        counters_[i] =
            Counter::load(&module.counter_section[each.counter_offset + i * Counter::width], module.order);
      test_counters(each.name_hash, each.hash, counters_);
    }
    return {};
  }

  result<void> learn(const instr::detail::raw_module& module, const instr::executable* binary,
                     const instr::detail::raw_layout& decoded) {
    constexpr std::size_t most_layouts = 16;
    // Value data lies between the modules, and is for the general reader.
    has_values_ = decoded.site_count != 0 || module.kind.ir;
    if (has_values_) return fail(errc::unsupported, {"value data"});
    if (layouts_.size() == most_layouts) layouts_.erase(layouts_.begin());
    layouts_.push_back({{module, binary}, {}});
    for (const instr::detail::raw_function& each : decoded.functions) {
      const auto [fits, may_decide] = look_up(each.name_hash, each.hash, each.counters);
      layouts_.back().fits = layouts_.back().fits || fits;
      if (may_decide) layouts_.back().functions.push_back(each);
    }
    return {};
  }

  /// Whether the record fits a function, and whether any function of its name has deciding counts.
  std::pair<bool, bool> look_up(std::uint64_t name_hash, std::uint64_t hash, std::size_t counters) {
    const std::uint32_t name = found_.find(name_hash);
    if (name == no_index) return {false, false};
    bool may_decide = false;
    for (std::uint32_t at = found_.names[name].first; at != no_index; at = found_.candidates[at].next)
      may_decide = may_decide || !deciding_[found_.candidates[at].shape].empty();
    return {!matcher_.match(found_.names[name], hash, counters).empty(), may_decide};
  }

  void test_counters(std::uint64_t name_hash, std::uint64_t hash, count_span counters) {
    if (std::all_of(counters.begin(), counters.end(), [](std::uint64_t count) { return count == 0; })) return;
    const std::uint32_t name = found_.find(name_hash);
    if (name == no_index) return;
    for (const std::uint32_t index : matcher_.match(found_.names[name], hash, counters.size())) {
      const std::uint32_t form = found_.candidates[index].shape;
      if (deciding_[form].empty()) continue;
      counts_.resize(all_.shapes[form].count_size);
      evaluator_.evaluate(all_.shapes[form], counters.data(), counts_.data());
      for (const std::uint32_t at : deciding_[form]) answer_.reaches = answer_.reaches || counts_[at] != 0;
    }
  }

  const model<>& all_;
  const catalog<>& found_;
  const deciding_counts& deciding_;
  const load_options& options_;
  record_matcher<> matcher_;
  run_owners<> owners_;
  evaluator<> evaluator_;
  counter_kernels kernels_;
  std::vector<instr::executable> executables_;
  std::vector<known_layout> layouts_;
  std::vector<std::uint64_t> counters_, counts_;
  answer answer_;
  bool has_values_ = false;
};

template <class = void>
result<std::vector<std::string>> test_profiles(const model<>& all, const catalog<>& found,
                                               const deciding_counts& deciding,
                                               const std::vector<std::string>& profiles,
                                               const load_options& options, executor_ref threads) {
  using answer = reach_tester<>::answer;
  std::vector<result<answer>> answers(profiles.size(), answer{});
  std::atomic<std::size_t> next = 0;
  std::mutex progress;
  std::size_t done = 0;
  threads.run(std::min(threads.concurrency(), profiles.size()), [&](std::size_t) {
    reach_tester<> tester(all, found, deciding, options);
    for (std::size_t i = next++; i < profiles.size(); i = next++) {
      answers[i] = tester.test(profiles[i]);
      const std::scoped_lock lock(progress);
      if (options.on_progress) options.on_progress(++done, profiles.size());
    }
  });
  std::vector<std::string> reaching;
  warning_list<> strays;
  answer any;
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    if (!answers[i]) return answers[i].error();
    if (answers[i]->reaches) reaching.push_back(profiles[i]);
    if (!answers[i]->fits) strays.add(profiles[i]);
    any = {any.fits || answers[i]->fits, false, any.is_ir || answers[i]->is_ir};
  }
  if (!any.fits) return fits_no_binary(profiles, any.is_ir);
  report_strays(strays, options.on_warning);
  return reaching;
}

}  // namespace profcore::inline v1::coverage::detail
