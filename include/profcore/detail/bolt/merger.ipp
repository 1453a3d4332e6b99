#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/bolt/merger.hpp"
#include "profcore/detail/bolt/function_table.hpp"
#include "profcore/detail/bolt/header_sum.hpp"
#include "profcore/detail/bolt/record_table.hpp"
#include "profcore/detail/bolt/yaml.hpp"
#include "profcore/detail/io/join_in_pairs.hpp"
#include "profcore/detail/io/merge_files.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

template <class = void>
class running_sum {
 public:
  explicit running_sum(merge_options options) : options_(std::move(options)), header_(options_.allow_loss) {}

  result<input_info> add(const stream_ref& from, std::uint64_t weight) {
    loss_guard losses(options_.on_warning, options_.allow_loss);
    const auto parse = [&](input& in, file_format format, const read_options& named) {
      return add_input(in, format, weight, named, losses);
    };
    return read_input(from, profile_family::bolt, {options_.limits, losses.handler()}, parse, guess_format);
  }

  result<void> add(running_sum&& other) {
    PROFCORE_DETAIL_TRY(header_.check(other.header_));
    PROFCORE_DETAIL_TRY(functions_.add(std::move(other.functions_)));
    records_.begin_input(1);
    records_.take(other.records_);
    header_.add(other.header_);
    return {};
  }

  result<profile> sum(bool keeps) {
    if (header_.format() == file_format::empty) return fail(errc::empty, {"no input holds a profile"});
    profile out{header_.format(), header_.finish(options_.on_warning), functions_.sums(keeps)};
    records_.finish(out);
    if (records_.overflowed() || functions_.overflowed()) {
      warn(options_.on_warning, overflow_warning(out.format));
    }
    const result<void> has_one_build = check_ids(out.functions);
    if (!keeps) *this = running_sum(std::move(options_));
    if (!has_one_build) return has_one_build.error();
    return out;
  }

  result<void> add_profile(profile& added, std::uint64_t weight, std::string_view file) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    if (family_of(added.format) != profile_family::bolt) return refuse_format(added.format, profile_family::bolt);
    PROFCORE_DETAIL_TRY(header_.check(added.format, added.header));
    if (added.format == file_format::bolt_fdata) {
      PROFCORE_DETAIL_TRY(check_records(added));
      records_.begin_input(weight);
      records_.take(added);
    } else {
      for (function& each : added.functions) {
        if (sort_blocks(each.blocks) == nullptr) continue;
        return fail(errc::invalid_argument, {quoted{each.name}, " lists a block twice"});
      }
      PROFCORE_DETAIL_TRY(functions_.add(added.functions, weight, file));
    }
    header_.add(added.format, added.header, file);
    return {};
  }

 private:
  result<input_info> add_input(input& in, file_format format, std::uint64_t weight, const read_options& options,
                               const loss_guard& losses) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    if (format == file_format::empty) {
      warn(options.on_warning, empty_input(in.name()));
      return input_info{format};
    }
    if (format == file_format::bolt_fdata) return add_fdata(in, weight, options);
    result<profile> added = parse_yaml_with(spares_, in, options);
    if (!added) return std::move(added).error();
    PROFCORE_DETAIL_TRY(losses.verdict());
    PROFCORE_DETAIL_TRY(add_profile(*added, weight, in.name()));
    spares_.refill_from(added->functions);
    return info_of(format, added->header, added->functions.size());
  }

  result<input_info> add_fdata(input& in, std::uint64_t weight, const read_options& options) {
    constexpr file_format format = file_format::bolt_fdata;
    records_.begin_input(weight);
    fdata_parser<record_table<>> parser(in, options, records_.spellings(), records_);
    const result<header> described = parser.run();
    const result<void> outcome = described ? header_.check(format, *described) : described.error();
    if (!outcome) {
      records_.undo_input();
      return outcome.error();
    }
    header_.add(format, *described, in.name());
    return info_of(format, *described, parser.records());
  }

  /// Calls name their targets by id.
  result<void> check_ids(const std::vector<function>& by_id) const {
    const auto twin = std::ranges::adjacent_find(by_id, {}, &function::id);
    if (twin == by_id.end()) return {};
    return tolerate(
        fail(errc::conflict, {quoted{twin[0].name}, " and ", quoted{twin[1].name}, " both have the id ", twin->id,
                              ", so the inputs come from different builds, and calls to either are mixed up"}),
        options_.allow_loss, options_.on_warning);
  }

  merge_options options_;
  header_sum<> header_;
  function_table<> functions_;
  record_table<> records_;
  block_spares spares_;
};

/// The merger of `merge_files`, which lends it the threads for joining the sums.
template <class = void>
class file_merger {
 public:
  struct options : merge_options {
    executor_ref threads;
  };

  explicit file_merger(options chosen) : threads_(chosen.threads) {
    sums_.push_back(make_owned<running_sum<>>(std::move(chosen)));
  }

  result<input_info> add(file_stream& in, std::uint64_t weight) { return sums_[0]->add(in, weight); }

  result<void> add(file_merger&& other) {
    sums_.push_back(std::move(other.sums_[0]));
    return {};
  }

  result<profile> finish() {
    PROFCORE_DETAIL_TRY(join_in_pairs(threads_, sums_.size(), [&](std::size_t into, std::size_t from) {
      const owned<running_sum<>> added = std::move(sums_[from]);
      return sums_[into]->add(std::move(*added));
    }));
    return sums_[0]->sum(false);
  }

  static std::vector<conflict> conflicts() { return {}; }

 private:
  executor_ref threads_;
  std::vector<owned<running_sum<>>> sums_;
};

}  // namespace detail

struct merger::state : detail::running_sum<> {
  using running_sum::running_sum;
};

PROFCORE_DEFINITION merger::merger(merge_options options) : state_(detail::make_owned<state>(std::move(options))) {}

PROFCORE_DEFINITION result<input_info> merger::add_stream(const detail::stream_ref& in, std::uint64_t weight) {
  return state_->add(in, weight);
}

PROFCORE_DEFINITION result<void> merger::add(profile input, std::uint64_t weight) {
  return state_->add_profile(input, weight, {});
}

PROFCORE_DEFINITION result<void> merger::add(merger&& other) { return state_->add(std::move(*other.state_)); }

PROFCORE_DEFINITION result<profile> merger::finish() { return state_->sum(false); }

PROFCORE_DEFINITION result<profile> merger::snapshot() { return state_->sum(true); }

PROFCORE_DEFINITION result<profile> detail::merge_inputs(std::span<const merge_input> inputs,
                                                         const merge_options& options, executor_ref threads) {
  const summing_threads readers{threads, inputs.size()};
  return merge_files<file_merger<>>(inputs, file_merger<>::options{options, threads}, readers);
}

}  // namespace profcore::inline v1::bolt
