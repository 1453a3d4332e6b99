#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/sample/summarizer.hpp"
#include "profcore/detail/sample/transform/cold_contexts.hpp"
#include "profcore/detail/sample/transform/nester.hpp"
#include "profcore/detail/trace/generate/preinliner.hpp"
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
}

template <class = void>
void drop_ambiguous_everywhere(std::vector<sample::function>& functions, executor_ref threads) {
  drop_ambiguous(functions);
  sample::detail::list_parts(functions.size(), threads).for_each([&](const sample::detail::list_part& part) {
    const auto visit = [](const auto& self, sample::function& caller) -> void {
      drop_ambiguous(caller.inlinees);
      for (sample::function& each : caller.inlinees) self(self, each);
    };
    for (std::size_t i = part.begin; i < part.end; ++i) visit(visit, functions[i]);
  });
}

/// The summary of a profile with contexts, in which those of one function are summed.
template <class = void>
sample::summary summarize_contexts(const sample::detail::context_forest<>& contexts, executor_ref threads) {
  std::vector<sample::function> sums(contexts.functions.size());
  std::vector<std::vector<const sample::function*>> copies(sums.size());
  for (std::size_t i = 0; i < contexts.homes.size(); ++i)
    copies[contexts.nodes[contexts.homes[i]].function].push_back(&contexts.samples[i]);
  sample::detail::list_parts(sums.size(), threads).for_each([&](const sample::detail::list_part& part) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      for (const sample::function* each : copies[i]) prefetch(&each->body);
      for (const sample::function* each : copies[i]) prefetch(each->body.data());
      for (const sample::function* each : copies[i]) {
        for (const sample::body_line& line : each->body) increase(sums[i].line_at(line.at).count, line.count);
        for (const sample::function& inlinee : each->inlinees) sums[i].inlinees.push_back(inlinee);
      }
    }
  });
  sample::detail::summarizer counts;
  for (const sample::function& sum : sums) counts.add(sum);
  return counts.finish();
}

/// What is done to a profile once it is counted and in the model's order.
template <class = void>
class refiner {
 public:
  /// `contexts`, if there are any, stand for the functions of `samples`.
  refiner(sample::profile& samples, const refine_options& options, warning_handler on_warning, executor_ref threads,
          std::optional<sample::detail::context_forest<>> contexts = {})
      : samples_(&samples),
        options_(options),
        on_warning_(std::move(on_warning)),
        threads_(threads),
        contexts_(std::move(contexts)) {}

  /// Comes first, for a profile that was not generated just now.
  void normalize() {
    keep(sample::normalize(*samples_, on_warning_));
    if (sample::detail::has_contexts(*samples_)) contexts_.emplace(std::move(samples_->functions));
  }

  /// Comes before `finish`, for a profile with contexts.
  void preinline(const preinline_options& options, const code_sizes<>& sizes) {
    constexpr std::uint32_t hottest_cutoff = 100000;
    const std::uint64_t cold = threshold(options_.cold_count, options_.cold_cutoff),
                        hottest = threshold({}, hottest_cutoff);
    keep(preinliner<>(*contexts_, options.use_code_size ? &sizes : nullptr, options, cold, hottest).run(threads_));
    samples_->kind.preinlined = true;
    options_.merge_cold_contexts = options.merge_cold_contexts;
    keeps_decisions_ = !options.merge_cold_contexts;
  }

  /// Returns the copies of functions that could not be summed.
  std::vector<conflict> finish() && {
    sample::profile& samples = *samples_;
    if (contexts_) {
      finish_contexts();
    } else if (options_.trim_cold) {
      const std::uint64_t least = threshold(options_.cold_count, options_.cold_cutoff);
      std::erase_if(samples.functions, [&](const sample::function& each) { return each.total < least; });
    }
    drop_ambiguous_everywhere(samples.functions, threads_);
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
  void keep(std::vector<conflict> more) { sample::detail::move_to_end(conflicts_, more); }

  void finish_contexts() {
    sample::detail::context_forest<>& contexts = *contexts_;
    sample::detail::normalizer<> lists;
    if (!keeps_decisions_ && (options_.merge_cold_contexts || options_.trim_cold)) {
      sample::detail::cold_context_reducer<>(
          contexts,
          {threshold(options_.hot_count, options_.hot_cutoff), options_.merge_cold_contexts, options_.trim_cold,
           options_.cold_context_depth},
          lists)
          .run();
    } else if (options_.trim_cold) {
      const std::uint64_t least = threshold(options_.hot_count, options_.hot_cutoff);
      for (const std::uint32_t root : contexts.roots()) {
        if (contexts.nodes[root].samples != no_index && contexts.samples_at(root).total < least)
          contexts.take_samples(root);
      }
    }
    if (options_.nest_contexts) {
      samples_->kind.context_sensitive = false;
      samples_->functions =
          sample::detail::nester<>(std::move(contexts), {options_.duplicate_into_base}, lists.sums).run();
      lists.order(samples_->functions, threads_);
    } else {
      samples_->functions = std::move(contexts).into_contexts();
    }
    keep(std::move(lists).finish(on_warning_));
  }

  /// All thresholds come from the profile as it was counted.
  std::uint64_t threshold(const std::optional<std::uint64_t>& count, std::uint32_t cutoff) {
    if (!summary_) summary_ = contexts_ ? summarize_contexts(*contexts_, threads_) : sample::summarize(*samples_);
    return count ? *count : summary_->threshold(cutoff);
  }

  sample::profile* samples_;
  refine_options options_;
  warning_handler on_warning_;
  executor_ref threads_;
  std::optional<sample::detail::context_forest<>> contexts_;
  std::optional<sample::summary> summary_;
  std::vector<conflict> conflicts_;
  bool keeps_decisions_ = false;
};

}  // namespace profcore::inline v1::trace::detail
