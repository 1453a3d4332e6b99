#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/trace/preinliner.hpp"
#include "profcore/sample/layout.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/summary.hpp"

namespace profcore::inline v1::trace::detail {

/// Every object file has initializers of these names, so their samples belong to no one function.
template <class Function>
void drop_ambiguous(std::vector<Function>& functions) {
  std::erase_if(functions, [](const Function& each) {
    const std::string_view name = each.name.text();
    if (name.size() < 2 || name[1] != '_') return false;
    return name.starts_with("__cxx_global_var_init") || name.starts_with("__tls_init");
  });
  for (Function& each : functions) {
    if (!each.inlinees.empty()) drop_ambiguous(each.inlinees);
  }
}

/// All that a summary needs of a profile with contexts, without the cost of copying those.
template <class = void>
sample::profile lines_by_function(const sample::profile& samples) {
  sample::profile sums;
  table<sample::detail::name_key, std::size_t> places;
  for (const sample::function& each : samples.functions) {
    const auto [place, is_new] = places.insert(sample::detail::name_key::of(each.name));
    if (is_new) {
      place = sums.functions.size();
      sums.functions.emplace_back();
    }
    sample::function& sum = sums.functions[place];
    for (const sample::body_line& line : each.body) increase(sum.line_at(line.at).count, line.count);
    for (const sample::function& inlinee : each.inlinees) sum.inlinees.push_back(inlinee);
  }
  return sums;
}

/// What is done to a profile once it is counted and in the model's order.
template <class = void>
class refiner {
 public:
  refiner(sample::profile& samples, const refine_options& options, warning_handler on_warning)
      : samples_(&samples), options_(options), on_warning_(std::move(on_warning)) {}

  void keep(std::vector<conflict> more) { sample::detail::move_to_end(conflicts_, more); }

  /// Comes before `finish`, for a profile with contexts.
  void preinline(const preinline_options& options, const code_sizes<>* sizes) {
    constexpr std::uint32_t hottest_cutoff = 100000;
    const std::uint64_t cold = threshold(options_.cold_count, options_.cold_cutoff),
                        hottest = threshold({}, hottest_cutoff);
    context_forest<> contexts(std::move(samples_->functions));
    preinliner<>(contexts, sizes, options, cold, hottest).run();
    keep(std::move(contexts.conflicts));
    samples_->functions = std::move(contexts).into_contexts();
    samples_->kind.preinlined = true;
    options_.merge_cold_contexts = options.merge_cold_contexts;
    keeps_decisions_ = !options.merge_cold_contexts;
  }

  /// Returns the copies of functions that could not be summed.
  std::vector<conflict> finish() && {
    sample::profile& samples = *samples_;
    const bool has_contexts = sample::detail::has_contexts(samples);
    if (has_contexts && !keeps_decisions_ && (options_.merge_cold_contexts || options_.trim_cold)) {
      keep(sample::reduce_cold_contexts(
          samples,
          {threshold(options_.hot_count, options_.hot_cutoff), options_.merge_cold_contexts, options_.trim_cold,
           options_.cold_context_depth},
          on_warning_));
    } else if (options_.trim_cold) {
      const std::uint64_t least = has_contexts ? threshold(options_.hot_count, options_.hot_cutoff)
                                               : threshold(options_.cold_count, options_.cold_cutoff);
      std::erase_if(samples.functions,
                    [&](const sample::function& each) { return each.total < least && each.context.empty(); });
    }
    if (has_contexts && options_.nest_contexts)
      keep(sample::nest(samples, {options_.duplicate_into_base}, on_warning_));
    drop_ambiguous(samples.functions);
    if (options_.mark_preinlined) {
      samples.kind.preinlined = true;
      for (sample::function& top : samples.functions)
        sample::detail::walk(
            top, [](sample::function& each) { each.attributes |= sample::attribute::should_be_inlined; });
    }
    return std::move(conflicts_);
  }

  /// The same, with warnings.
  void finish_and_warn() && {
    const warning_handler handler = on_warning_;
    bool has_overflowed = false;
    on_warning_ = [&](const diagnostic& warning) {
      has_overflowed |= warning.code() == errc::overflow;
      warn(handler, warning);
    };
    const std::vector<conflict> conflicts = std::move(*this).finish();
    if (!conflicts.empty()) warn(handler, conflict_warning(conflicts));
    for (const sample::function& each : samples_->functions) {
      if (has_overflowed || (each.total != max_u64 && each.head != max_u64)) continue;
      return warn(handler, fail(errc::overflow,
                                {"a count of ", quoted{to_string(each.name)}, " stopped at its largest value"}));
    }
  }

 private:
  /// All thresholds come from the profile as it was counted.
  std::uint64_t threshold(const std::optional<std::uint64_t>& count, std::uint32_t cutoff) {
    if (!summary_)
      summary_ = sample::detail::has_contexts(*samples_) ? sample::summarize(lines_by_function(*samples_))
                                                         : sample::summarize(*samples_);
    return count ? *count : summary_->threshold(cutoff);
  }

  sample::profile* samples_;
  refine_options options_;
  warning_handler on_warning_;
  std::optional<sample::summary> summary_;
  std::vector<conflict> conflicts_;
  bool keeps_decisions_ = false;
};

}  // namespace profcore::inline v1::trace::detail
