#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/bolt/read.hpp"
#include "profcore/detail/bolt/function_table.hpp"
#include "profcore/detail/io/merge_files.hpp"

namespace profcore::inline v1::bolt {

struct merge_options : basic_merge_options {};

namespace detail {

/// The header of a merge, which does not depend on the order of its inputs.
template <class = void>
class header_sum {
 public:
  file_format format() const noexcept { return format_; }

  result<void> check(file_format format, const header& added) const {
    if (format_ == file_format::empty) return {};
    const auto refuse = [&](std::string_view ours, std::string_view theirs) {
      return fail(errc::incompatible, {"this profile has ", ours, ", and cannot be merged with ",
                                       file_.empty() ? "an earlier input" : file_, ", which has ", theirs});
    };
    if (format != format_) return refuse(to_string(format), to_string(format_));
    if (kind_of(added) != kind_of(first_)) return refuse(kind_of(added), kind_of(first_));
    if (format == file_format::bolt_fdata) return {};
    const auto order = [](const header& of) { return of.dfs_order ? "dfs-order: true" : "dfs-order: false"; };
    const auto hashes = [](const header& of) { return of.hashes == hash_function::xxh3 ? "xxh3" : "std-hash"; };
    if (added.dfs_order != first_.dfs_order) return refuse(order(added), order(first_));
    if (added.hashes != first_.hashes) return refuse(hashes(added), hashes(first_));
    return {};
  }

  result<void> check(const header_sum& other) const {
    return other.format_ == file_format::empty ? result<void>{}
                                               : in_file(check(other.format_, other.first_), other.file_);
  }

  void add(file_format format, const header& added, std::string_view file) {
    add_flags(format, added, file);
    note(texts_[names], added.binary_name, '\0');
    note(texts_[build_ids], added.build_id, '\0');
    note(texts_[origins], added.origin, ';');
    note(texts_[events], added.events, format == file_format::bolt_yaml ? ',' : ' ');
  }

  void add(const header_sum& other) {
    if (other.format_ == file_format::empty) return;
    add_flags(other.format_, other.first_, other.file_);
    for (int kind = names; kind <= events; ++kind) {
      for (std::uint32_t i = 0; i < other.texts_[kind].size(); ++i) texts_[kind].intern(other.texts_[kind][i]);
    }
  }

  header finish(const warning_handler& on_warning) const {
    const auto one_of = [&](const string_pool& texts, const char* what) {
      const std::vector<std::uint32_t> order = in_order(texts);
      if (order.size() > 1) {
        warn(on_warning,
             fail(errc::conflict, {"the inputs have ", order.size(), " different ", what, ", such as ",
                                   quoted{texts[order[1]]}, "; the result has ", quoted{texts[order[0]]}}));
      }
      return order.empty() ? std::string() : std::string(texts[order[0]]);
    };
    header out = first_;
    out.binary_name = one_of(texts_[names], "binary names");
    out.build_id = one_of(texts_[build_ids], "build ids");
    out.origin = joined(texts_[origins], "; ");
    // llvm-bolt refuses YAML that names several events.
    out.events = format_ == file_format::bolt_yaml ? one_of(texts_[events], "events") : joined(texts_[events], " ");
    return out;
  }

 private:
  enum text_kind { names, build_ids, origins, events };

  void add_flags(file_format format, const header& added, std::string_view file) {
    if (std::exchange(format_, format) == file_format::empty) {
      first_ = added;
      file_ = file;
    }
    first_.has_branches |= added.has_branches;
    first_.has_memory_events |= added.has_memory_events;
  }

  static void note(string_pool& texts, std::string_view list, char separator) {
    while (!list.empty()) {
      const std::string_view item = separator == '\0' ? std::exchange(list, {}) : trim(take_until(list, separator));
      if (!item.empty()) texts.intern(item);
    }
  }

  static std::vector<std::uint32_t> in_order(const string_pool& texts) {
    return sorted_order(texts.size(), [&](std::uint32_t a, std::uint32_t b) { return texts[a] < texts[b]; });
  }

  static std::string joined(const string_pool& texts, std::string_view separator) {
    std::string out;
    for (const std::uint32_t i : in_order(texts)) out.append(out.empty() ? "" : separator).append(texts[i]);
    return out;
  }

  file_format format_ = file_format::empty;
  header first_;
  std::string file_;
  string_pool texts_[events + 1];
};

}  // namespace detail

namespace detail {

/// Sums profiles of one build, all fdata or all YAML. Every count is multiplied by its input's weight and stops at
/// the largest value that llvm-bolt reads. An input is added whole or not at all, and their order never matters.
///
/// A function whose hash, id or blocks differ between inputs is `errc::incompatible`: calls name their targets
/// by an ordinal in one binary, so no part of another build's profile can be kept as it is.
template <class = void>
class basic_merger {
 public:
  explicit basic_merger(merge_options options = {}) : options_(std::move(options)) {}

  template <stream Stream>
  result<input_info> add(Stream&& in, std::uint64_t weight = 1) {
    return detail::with_content(
        in, {options_.limits, options_.on_warning},
        [&](detail::content& content, const read_options& named) { return add_content(content, weight, named); });
  }

  result<void> add(profile input, std::uint64_t weight = 1) { return add_profile(input, weight, {}); }

  /// Takes over what another merger holds.
  result<void> add(basic_merger&& other) {
    PROFCORE_DETAIL_TRY(header_.check(other.header_));
    PROFCORE_DETAIL_TRY(functions_.add(std::move(other.functions_)));
    records_.begin_input(1);
    records_.take(other.records_);
    header_.add(other.header_);
    return {};
  }

  /// The sum, which leaves the merger empty. It is `errc::empty` if no input held a profile.
  result<profile> finish() {
    if (header_.format() == file_format::empty) return detail::fail(errc::empty, {"no input holds a profile"});
    profile out{header_.format(), header_.finish(options_.on_warning), functions_.finish()};
    records_.finish(out);
    if (records_.overflowed() || functions_.overflowed()) {
      detail::warn(options_.on_warning, detail::overflow_warning(out.format));
    }
    warn_of_shared_ids(out.functions);
    *this = basic_merger(std::move(options_));
    return out;
  }

  /// Always empty, since functions that disagree fail the merge.
  std::vector<conflict> conflicts() const { return {}; }

 private:
  static diagnostic zero_weight() { return detail::fail(errc::invalid_argument, {"a weight must be at least 1"}); }

  template <class Content>
  result<input_info> add_content(Content& in, std::uint64_t weight, const read_options& options) {
    if (weight == 0) return zero_weight();
    if (in.format == file_format::empty) {
      detail::warn(options.on_warning, detail::empty_input(in.name));
      return input_info{in.format};
    }
    if (in.format == file_format::bolt_fdata) return add_fdata(in, weight);
    result<profile> input = detail::read_content(in, options);
    if (!input) return std::move(input).error();
    PROFCORE_DETAIL_TRY(add_profile(*input, weight, in.name));
    return detail::info_of(in.format, input->header, input->functions.size());
  }

  template <class Content>
  result<input_info> add_fdata(Content& in, std::uint64_t weight) {
    records_.begin_input(weight);
    detail::fdata_parser<Content, detail::record_table<>> parser(in, options_.limits, records_.spellings(),
                                                                 records_);
    const result<header> described = parser.run();
    const result<void> outcome = described ? header_.check(in.format, *described) : described.error();
    if (!outcome) {
      records_.undo_input();
      return outcome.error();
    }
    header_.add(in.format, *described, in.name);
    return detail::info_of(in.format, *described, parser.records());
  }

  result<void> add_profile(profile& input, std::uint64_t weight, std::string_view file) {
    if (weight == 0) return zero_weight();
    if (family_of(input.format) != profile_family::bolt)
      return detail::refuse_format(input.format, profile_family::bolt);
    PROFCORE_DETAIL_TRY(header_.check(input.format, input.header));
    if (input.format == file_format::bolt_fdata) {
      PROFCORE_DETAIL_TRY(detail::check_records(input));
      records_.begin_input(weight);
      records_.take(input);
    } else {
      for (function& each : input.functions) {
        if (detail::sort_blocks(each.blocks) == nullptr) continue;
        return detail::fail(errc::invalid_argument, {detail::quoted{each.name}, " lists a block twice"});
      }
      PROFCORE_DETAIL_TRY(functions_.add(input.functions, weight, file));
    }
    header_.add(input.format, input.header, file);
    return {};
  }

  void warn_of_shared_ids(const std::vector<function>& by_id) const {
    for (std::size_t i = 1; i < by_id.size(); ++i) {
      if (by_id[i].id != by_id[i - 1].id) continue;
      return detail::warn(
          options_.on_warning,
          detail::fail(errc::conflict,
                       {detail::quoted{by_id[i - 1].name}, " and ", detail::quoted{by_id[i].name},
                        " both have the id ", by_id[i].id, "; the inputs probably come from different builds"}));
    }
  }

  merge_options options_;
  detail::header_sum<> header_;
  detail::function_table<> functions_;
  detail::record_table<> records_;
};

}  // namespace detail

using merger = detail::basic_merger<>;

/// Merges files, and accounts for each in `options.report`.
template <executor Executor = inline_executor>
result<profile> merge(std::span<const merge_input> inputs, const merge_options& options = {},
                      Executor&& threads = {}) {
  return detail::merge_files<merger>(inputs, options, threads);
}

}  // namespace profcore::inline v1::bolt
