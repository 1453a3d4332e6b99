#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/sample/assemble.hpp"
#include "profcore/detail/sample/parse.hpp"
#include "profcore/detail/sample/tally.hpp"

namespace profcore::inline v1::sample {

struct merge_options : basic_merge_options {
  /// Gives each function, inlinee, call target and vtable its new name. What then coincides is summed.
  std::function<std::string(std::string_view)> rename = {};
};

namespace detail {

/// Sums profiles. Use it as `merger`. The result does not depend on the order of the inputs:
///  - Counts add, times their input's weight, and stop at 2^64-1 with a warning.
///  - Attributes, symbol lists and the marks of `profile_kind` are united.
///  - A hash joins the name that it is the hash of, wherever that name occurs.
///  - Of copies with different checksums, the larger total is kept, then the smaller checksum.
/// An input that fails adds nothing.
template <class Deferred = void>
class basic_merger {
 public:
  explicit basic_merger(merge_options options = {}) : options_(std::move(options)) {}

  template <stream Stream>
  result<input_info> add(Stream&& in, std::uint64_t weight = 1) {
    const std::string name = detail::name_of(in);
    result<input_info> info = detail::parse(in, input_, {options_.limits, options_.on_warning});
    if (!info) return info;
    if (info->format == file_format::empty) warn(options_.on_warning, empty_profile(name));
    PROFCORE_DETAIL_TRY(add_input(weight, name));
    return info;
  }

  result<void> add(const profile& samples, std::uint64_t weight = 1) {
    input_.clear();
    input_.add(samples);
    return add_input(weight, {});
  }

  /// Takes over all that `other` has summed.
  result<void> add(basic_merger&& other) {
    if (other.has_functions_) PROFCORE_DETAIL_TRY(check_kind(other.kind_, other.first_input_));
    input_.clear();
    input_.kind = other.kind_;
    input_.functions = other.has_functions_ ? 1 : 0;
    input_.records = other.sums_.take_sums();
    for (std::uint32_t i = 0; i < other.symbols_.size(); ++i) symbols_.intern(other.symbols_[i]);
    const auto& theirs = other.input_.names;
    std::vector<std::uint32_t> ids(theirs.size());
    for (std::uint32_t id = 0; id < ids.size(); ++id) ids[id] = input_.names.intern(name_key::of(theirs[id]));
    for (record& each : input_.records) {
      each.name = ids[each.name];
      if (each.checksum != 0) each.checksum = input_.names.intern_checksum(theirs.checksum(each.checksum));
    }
    return add_input(1, other.first_input_);
  }

  /// The sum so far. The merger is then empty.
  result<profile> finish() {
    input_.records = sums_.take_sums();
    spell_hashes(input_);
    if (options_.rename) {
      map_names(input_, [&](std::uint32_t id) {
        return input_.names.intern(options_.rename(to_string(input_.names[id])));
      });
    }
    profile merged{std::exchange(kind_, {}), assemble(input_)};
    for (std::uint32_t i = 0; i < symbols_.size(); ++i) merged.symbols.emplace_back(symbols_[i]);
    conflicts_ = sum_repeats<Deferred>(merged, options_.on_warning, {});
    input_ = {};
    symbols_ = {};
    has_functions_ = false;
    return merged;
  }

  /// The clashes of checksums that `finish()` settled.
  const std::vector<conflict>& conflicts() const noexcept { return conflicts_; }

 private:
  result<void> check_kind(const profile_kind& kind, std::string_view file) const {
    const bool contexts_differ = kind.context_sensitive != kind_.context_sensitive;
    if (!has_functions_ || (!contexts_differ && kind.probe_based == kind_.probe_based)) return {};
    const std::string_view what = contexts_differ ? "CS" : "probe-based";
    return fail(errc::incompatible,
                {"cannot merge ", what, " profile with non-", what, " profile: this is ", to_string(kind), ", and ",
                 first_input_.empty() ? "an earlier input" : first_input_, " is ", to_string(kind_)})
        .in_file(file);
  }

  result<void> add_input(std::uint64_t weight, std::string_view file) {
    if (weight == 0) return fail(errc::invalid_argument, {"a weight must be at least 1"}).in_file(file);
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
    if (const std::uint32_t saturated = sums_.add(input_.records, weight); saturated != no_index)
      warn(options_.on_warning, counter_overflow(input_.names[sums_.function_of(saturated).name]).in_file(file));
    return {};
  }

  merge_options options_;
  record_list<Deferred> input_;
  tally<Deferred> sums_;
  string_pool symbols_;
  profile_kind kind_;
  std::string first_input_;
  bool has_functions_ = false;
  std::vector<conflict> conflicts_;
};

}  // namespace detail

using merger = detail::basic_merger<>;

/// Merges files of any sample format, with the account in `options.report`.
template <executor Executor = inline_executor, class Deferred = void>
result<profile> merge(std::span<const merge_input> inputs, const merge_options& options = {},
                      Executor&& threads = {}) {
  return detail::merge_files<detail::basic_merger<Deferred>>(inputs, options, threads);
}

}  // namespace profcore::inline v1::sample
