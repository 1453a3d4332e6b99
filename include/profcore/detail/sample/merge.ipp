#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/loss.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/io/join_in_pairs.hpp"
#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/sample/merge/tally.hpp"
#include "profcore/detail/sample/read/parallel_reader.hpp"
#include "profcore/sample/merge.hpp"

namespace profcore::inline v1::sample {

namespace detail {

template <class = void>
class running_sum {
 public:
  explicit running_sum(merge_options options) : options_(std::move(options)) {}

  result<input_info> add(const stream_ref& in, std::uint64_t weight) {
    const std::string& name = in.name();
    loss_guard losses(options_.on_warning, options_.allow_loss);
    result<input_info> info = parse(in, input_, {options_.limits, losses.handler()});
    if (!info) return info;
    PROFCORE_DETAIL_TRY(losses.verdict());
    if (info->format == file_format::empty) warn(options_.on_warning, empty_profile(name));
    PROFCORE_DETAIL_TRY(add_input(weight, name, options_.on_warning));
    return info;
  }

  result<void> add(const profile& samples, std::uint64_t weight) {
    input_.begin_input(options_.limits);
    input_.add(samples);
    return add_input(weight, {}, options_.on_warning);
  }

  /// Takes over all that `other` has summed.
  result<void> add(running_sum&& other) { return add(std::move(other), options_.on_warning); }

  result<void> add(running_sum&& other, const warning_handler& on_warning) {
    if (other.has_functions_) PROFCORE_DETAIL_TRY(check_kind(other.kind_, other.first_input_));
    input_.begin_input(options_.limits);
    input_.kind = other.kind_;
    input_.functions = other.has_functions_ ? 1 : 0;
    input_.records = other.sums_.take_sums();
    for (std::uint32_t i = 0; i < other.symbols_.size(); ++i) symbols_.intern(other.symbols_[i]);
    for (const auto& each : other.hashed_symbols_) hashed_symbols_.insert(each.key);
    const auto& theirs = other.input_.names;
    const std::vector<std::uint32_t> ids = input_.names.intern_all(theirs);
    for (const auto& each : other.timestamps_.of_name) input_.timestamps.add(ids[each.key], each.value);
    for (record& each : input_.records) {
      each.name = ids[each.name];
      if (each.checksum != 0) each.checksum = input_.names.intern_checksum(theirs.checksum(each.checksum));
    }
    return add_input(1, other.first_input_, on_warning);
  }

  result<profile> finish(std::vector<conflict>& conflicts, executor_ref threads = one_thread) {
    profile merged = build(sums_.take_sums(), conflicts, threads);
    *this = running_sum(std::move(options_));
    return merged;
  }

  result<profile> snapshot(std::vector<conflict>& conflicts) {
    return build({sums_.sums().begin(), sums_.sums().end()}, conflicts, one_thread);
  }

 private:
  profile build(std::vector<record> sums, std::vector<conflict>& conflicts, executor_ref threads) {
    input_.records = std::move(sums);
    spell_hashes(input_);
    input_.timestamps = timestamps_;
    if (options_.rename) rename_functions();
    profile merged{.kind = kind_,
                   .symbols = {symbols_.all().begin(), symbols_.all().end()},
                   .sources = take_any_sources(input_)};
    std::vector<function> assembled = assemble(input_);
    std::vector<function>* const lists[] = {&assembled};
    move_in_order(lists, merged.functions, threads);
    for (const auto& each : hashed_symbols_) merged.hashed_symbols.push_back(each.key);
    conflicts = sum_repeats(merged, options_.on_warning, {}, threads);
    return merged;
  }

  void rename_functions() {
    input_.timestamps = {};
    map_names(input_, [&](std::uint32_t id) {
      const std::string old_name = to_string(input_.names[id]);
      const local_name parts = timestamps_.of_name.empty() ? local_name{{}, old_name} : local_name::split(old_name);
      const std::uint32_t renamed = input_.intern(local_name{parts.file, options_.rename(parts.name)}.joined());
      if (const std::uint64_t* const timestamp = timestamps_.of_name.find(id))
        input_.timestamps.add(renamed, *timestamp);
      return renamed;
    });
  }

  result<void> check_kind(const profile_kind& kind, std::string_view file) const {
    const bool contexts_differ = kind.context_sensitive != kind_.context_sensitive;
    if (!has_functions_ || (!contexts_differ && kind.probe_based == kind_.probe_based)) return {};
    const std::string_view what = contexts_differ ? "CS" : "probe-based";
    return fail(errc::incompatible,
                {"cannot merge ", what, " profile with non-", what, " profile: this is ", to_string(kind), ", and ",
                 first_input_.empty() ? "an earlier input" : first_input_, " is ", to_string(kind_)})
        .in_file(file);
  }

  result<void> add_input(std::uint64_t weight, std::string_view file, const warning_handler& on_warning) {
    PROFCORE_DETAIL_TRY(in_file(check_weight(weight), file));
    if (sums_.sums().size() + input_.records.size() >= no_index) return too_many_records({}).in_file(file);
    const profile_kind& kind = input_.kind;
    if (input_.functions != 0) {
      PROFCORE_DETAIL_TRY(check_kind(kind, file));
      if (!std::exchange(has_functions_, true)) first_input_ = file;
      kind_.context_sensitive = kind.context_sensitive;
      kind_.probe_based = kind.probe_based;
    }
    kind_.preinlined |= kind.preinlined;
    kind_.flow_sensitive |= kind.flow_sensitive;
    kind_.partial |= kind.partial;
    for (const std::string& symbol : input_.symbols) symbols_.intern(symbol);
    for (const std::uint64_t hash : input_.hashed_symbols) hashed_symbols_.insert(hash);
    for (const auto& each : input_.timestamps.of_name) timestamps_.add(each.key, each.value);
    if (const std::uint32_t saturated = sums_.add(input_.records, weight); saturated != no_index)
      warn(on_warning, counter_overflow(input_.names[sums_.function_of(saturated).name]).in_file(file));
    return {};
  }

  merge_options options_;
  record_list<> input_;
  tally<> sums_;
  string_pool symbols_;
  table<std::uint64_t, bool> hashed_symbols_;
  timestamp_table timestamps_;
  profile_kind kind_;
  std::string first_input_;
  bool has_functions_ = false;
};

/// The merger of `merge_files`, which lends it the threads. A file that is alone needs no summing, only reading.
template <class = void>
class file_merger {
 public:
  struct options : merge_options {
    executor_ref threads;
    bool is_alone;
  };

  explicit file_merger(options chosen) : options_(std::move(chosen)) {
    sums_.push_back(make_owned<running_sum<>>(options_));
  }

  result<input_info> add(file_stream& in, std::uint64_t weight) {
    if (!options_.is_alone || weight != 1 || options_.rename) return sums_[0]->add(in, weight);
    parallel_reader<> reader(options_.threads);
    loss_guard losses(options_.on_warning, options_.allow_loss);
    result<input_info> info = reader.read_any(in, {options_.limits, losses.handler()});
    if (!info) return info;
    PROFCORE_DETAIL_TRY(losses.verdict());
    if (info->format == file_format::empty) warn(options_.on_warning, empty_profile(in.name()));
    only_ = std::move(reader).finish(conflicts_, options_.on_warning, in.name());
    return info;
  }

  result<void> add(file_merger&& other) {
    sums_.push_back(std::move(other.sums_[0]));
    return {};
  }

  result<profile> finish() {
    if (only_) return *std::move(only_);
    std::vector<std::optional<diagnostic>> warnings(sums_.size());
    const result<void> joined =
        join_in_pairs(options_.threads, sums_.size(), [&](std::size_t into, std::size_t from) {
          const owned<running_sum<>> added = std::move(sums_[from]);
          return sums_[into]->add(std::move(*added),
                                  [&](const diagnostic& overflow) { warnings[from] = overflow; });
        });
    for (const std::optional<diagnostic>& each : warnings) {
      if (each) warn(options_.on_warning, *each);
    }
    if (!joined) return joined.error();
    return sums_[0]->finish(conflicts_, options_.threads);
  }

  const std::vector<conflict>& conflicts() const noexcept { return conflicts_; }

 private:
  options options_;
  std::vector<owned<running_sum<>>> sums_;
  std::optional<profile> only_;
  std::vector<conflict> conflicts_;
};

}  // namespace detail

struct merger::state : detail::running_sum<> {
  using running_sum::running_sum;
};

PROFCORE_DEFINITION merger::merger(merge_options options) : state_(detail::make_owned<state>(std::move(options))) {}

PROFCORE_DEFINITION result<input_info> merger::add_stream(const detail::stream_ref& in, std::uint64_t weight) {
  return state_->add(in, weight);
}

PROFCORE_DEFINITION result<void> merger::add(const profile& samples, std::uint64_t weight) {
  return state_->add(samples, weight);
}

PROFCORE_DEFINITION result<void> merger::add(merger&& other) { return state_->add(std::move(*other.state_)); }

PROFCORE_DEFINITION result<profile> merger::finish() { return state_->finish(conflicts_); }

PROFCORE_DEFINITION result<profile> merger::snapshot() { return state_->snapshot(conflicts_); }

PROFCORE_DEFINITION result<profile> detail::merge_inputs(std::span<const merge_input> inputs,
                                                         const merge_options& options, executor_ref threads) {
  const summing_threads readers{threads, inputs.size()};
  return merge_files<file_merger<>>(inputs, file_merger<>::options{options, threads, inputs.size() == 1}, readers);
}

}  // namespace profcore::inline v1::sample
