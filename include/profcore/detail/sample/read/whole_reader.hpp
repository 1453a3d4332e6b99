// Reading one input into the model.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/sample/merge/assemble.hpp"
#include "profcore/detail/sample/merge/source_files.hpp"
#include "profcore/detail/sample/orders.hpp"
#include "profcore/detail/sample/read/format_parser.hpp"

namespace profcore::inline v1::sample::detail {

/// Assembles records a few thousand at a time, while they are in the cache.
template <class = void>
class whole_reader {
 public:
  explicit whole_reader(executor_ref threads) noexcept : threads_(threads) {}

  result<input_info> read(format_parser parse, input& in, file_format format, const read_options& options) {
    worker& only = workers_.emplace_back();
    only.list.begin_input(options.limits);
    only.list.drain = [&only] { only.drain(); };
    const auto drain = [&] { return only.list.end_function(), result<void>{}; };
    const text_observer observer{drain, stop_at_bad_line};
    result<input_info> info = parse_input(parse, in, format, only.list, options, &observer);
    if (!info) return info;
    sources_ = take_any_sources(only.list);
    only.drain();
    kind_ = only.list.kind;
    return info;
  }

  /// Finishes the only input of a job.
  result<profile> finish(const result<input_info>& info, const warning_handler& on_warning,
                         std::string_view file) && {
    if (!info) return info.error();
    if (info->format == file_format::empty) warn(on_warning, empty_profile(file));
    std::vector<conflict> conflicts;
    return std::move(*this).finish(conflicts, on_warning, file);
  }

  /// What was read, in order and with its repeats summed. Warnings name `file`.
  profile finish(std::vector<conflict>& conflicts, const warning_handler& on_warning, std::string_view file) && {
    record_list<>& first = workers_.front().list;
    profile samples{kind_, sorted_functions(), std::move(first.symbols), std::move(first.hashed_symbols),
                    std::move(sources_)};
    bool has_hashes = false, has_texts = false;
    for (worker& each : workers_) {
      is_in_order_ = is_in_order_ && each.is_in_order;
      each.note_names();
      has_hashes = has_hashes || each.has_hashes;
      has_texts = has_texts || each.has_texts;
    }
    if (has_hashes && has_texts) {
      record_list<> all;
      all.add(profile{.functions = std::move(samples.functions)});
      spell_hashes(all);
      samples.functions = assemble(all);
    } else if (is_in_order_) {
      order_symbols(samples);
      return samples;
    }
    conflicts = sum_repeats(samples, on_warning, file, threads_);
    return samples;
  }

 protected:
  struct alignas(64) worker {
    record_list<> list;
    std::vector<std::vector<function>> batches;
    bool is_in_order = true;  // Inside each function.
    bool has_hashes = false, has_texts = false;

    void note_names() {
      for (std::uint32_t id = 1; id < list.names.size(); ++id)
        (list.names[id].is_hashed() ? has_hashes : has_texts) = true;
    }

    void drain() {
      for (function& top : batches.emplace_back(assembler<>(list.records, list.names).functions())) {
        walk(top, [&](function& each) {
          for (body_line& line : each.body) {
            if (line.targets.size() > 1) sort_targets(line.targets);
          }
          is_in_order = is_in_order && is_ordered(each);
        });
      }
      list.records.clear();
    }
  };

  executor_ref threads_;
  std::deque<worker> workers_;
  profile_kind kind_;

 private:
  /// Files list call targets hottest first, and the model has them by name.
  static void sort_targets(std::vector<call_target>& targets) {
    std::sort(targets.begin(), targets.end(),
              [](const call_target& a, const call_target& b) { return a.name < b.name; });
  }

  std::vector<function> sorted_functions() {
    std::vector<std::vector<function>*> batches;
    for (worker& each : workers_) {
      for (std::vector<function>& batch : each.batches) batches.push_back(&batch);
    }
    std::vector<function> functions;
    is_in_order_ = !move_in_order(batches, functions, threads_);
    return functions;
  }

  std::vector<function_source> sources_;
  bool is_in_order_ = true;
};

}  // namespace profcore::inline v1::sample::detail
