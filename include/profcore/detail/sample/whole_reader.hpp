// Reading one input into the model.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/turns.hpp"
#include "profcore/detail/sample/merge/assemble.hpp"
#include "profcore/detail/sample/merge/source_files.hpp"
#include "profcore/detail/sample/parse.hpp"
#include "profcore/detail/sample/parts.hpp"

namespace profcore::inline v1::sample::detail {

/// Assembles records a few thousand at a time, while they are in the cache. Threads take turns at cutting text
/// between two functions, and each parses its part with a dictionary of its own.
template <class = void>
class whole_reader {
 public:
  explicit whole_reader(executor_ref threads) noexcept : threads_(threads) {}

  result<input_info> read(const stream_ref& source, const read_options& options) {
    const auto read_found = [&](input& in, file_format format, const read_options& named) {
      const std::uint64_t size = source.file() != nullptr ? source.file()->size().value_or(max_u64) : max_u64;
      return format == file_format::sample_text ? read_text(in, size, named) : read_binary(in, format, named);
    };
    return read_input(source, profile_family::sample, options, read_found, guess_format);
  }

  /// What was read, in order and with its repeats summed. Warnings name `file`.
  profile finish(std::vector<conflict>& conflicts, const warning_handler& on_warning, std::string_view file) && {
    record_list<>& first = workers_.front().list;
    profile samples{kind_, sorted_functions(), std::move(first.symbols), std::move(first.hashed_symbols),
                    std::move(sources_)};
    bool has_hashes = false, has_texts = false;
    for (const worker& each : workers_) {
      is_in_order_ = is_in_order_ && each.is_in_order;
      for (std::uint32_t id = 1; id < each.list.names.size(); ++id)
        (each.list.names[id].is_hashed() ? has_hashes : has_texts) = true;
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

 private:
  static constexpr std::size_t part_size = std::size_t{64} << 10, most_workers = 16;

  struct alignas(64) worker {
    record_list<> list;
    std::vector<std::vector<function>> batches;
    bool is_in_order = true;  // Inside each function.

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

  /// Lines count from the part's start.
  struct part_outcome {
    std::uint64_t lines = 0, bytes = 0;
    result<void> status;
    std::optional<diagnostic> warning;
  };

  /// Files list them hottest first.
  static void sort_targets(std::vector<call_target>& targets) {
    std::sort(targets.begin(), targets.end(),
              [](const call_target& a, const call_target& b) { return a.name < b.name; });
  }

  result<input_info> read_binary(input& in, file_format format, const read_options& options) {
    worker& only = workers_.emplace_back();
    only.list.begin_input(options.limits);
    only.list.drain = [&only] { only.drain(); };
    result<input_info> info = parse_input(in, format, only.list, options, nullptr);
    if (!info) return info;
    sources_ = take_any_sources(only.list);
    only.drain();
    kind_ = only.list.kind;
    return info;
  }

  result<input_info> read_text(input& in, std::uint64_t size, const read_options& options) {
    line_reader<input> lines(in, options.limits);
    workers_.resize(
        to_size(std::min<std::uint64_t>({threads_.concurrency(), most_workers, size / (4 * part_size) + 1})));
    memory_budget budget(options.limits);
    std::uint64_t before = 0;
    std::optional<diagnostic> warning;
    const auto pass_on = [&](std::size_t, const part_outcome& part) -> result<void> {
      if (part.warning && !warning) warning = lines_later(*part.warning, before);
      if (!part.status) return lines_later(part.status.error(), before);
      before += part.lines;
      if (!budget.spend(part.bytes)) return budget.error(at_line(before));
      return {};
    };
    threads_.run(workers_.size(), [&](std::size_t job) { work(workers_[job], lines, options.limits, pass_on); });
    if (warning) warn(options.on_warning, *warning);
    if (!parts_.status()) return parts_.status().error();
    if (!lines.status()) return lines_later(lines.status().error(), before);
    input_info info{file_format::sample_text};
    info.kind = to_string(kind_);
    info.records = functions_;
    return info;
  }

  /// Holds the turn except while it parses.
  void work(worker& self, line_reader<input>& lines, const limits& bounds,
            function_ref<result<void>(std::size_t, part_outcome&)> pass_on) {
    part_outcome part;
    const read_options options{bounds, [&](const diagnostic& warning) { part.warning = warning; }};
    text_parser<> parser(self.list, options);
    byte_buffer text;
    const auto parse_block = [&](std::string_view block) {
      if (part.status) part.status = parse_lines(parser, block, part.lines, bounds);
    };
    turn held = parts_.wait();
    const auto parse_next = [&](std::size_t) -> result<part_outcome> {
      self.list.begin_input(bounds);
      for (text.clear(); part.status && !gather(lines, text); text.clear()) {
        parse_block(text.text());
        parse_block(std::exchange(rest_, {}));
      }
      held.unlock();
      parse_block(text.text());
      if (part.status && self.list.is_full()) part.status = self.list.full_error(at_line(part.lines));
      if (part.status) self.drain();
      held.lock();
      part.bytes = self.list.spent();
      spent_ = saturating_add(spent_, part.bytes);
      has_ended_ = has_ended_ || !part.status || spent_ > bounds.max_result_bytes;
      functions_ += self.list.functions;
      kind_.context_sensitive |= self.list.kind.context_sensitive;
      kind_.probe_based |= self.list.kind.probe_based;
      kind_.preinlined |= self.list.kind.preinlined;
      return std::exchange(part, {});
    };
    parts_.take(held, [&] { return !has_ended_; }, parse_next, pass_on);
  }

  /// Copies lines up to the start of a function. False if the function at hand is so long that it is better parsed
  /// where it lies: `text` and then `rest_`.
  bool gather(line_reader<input>& lines, byte_buffer& text) {
    while (!rest_.empty() || lines.next_block(rest_)) {
      std::size_t cut =
          text.size() < part_size ? std::min(rest_.find('\n', part_size - text.size()), rest_.size() - 1) + 1 : 0;
      while (cut < rest_.size() && !text_parser<>::begins_function(rest_.substr(cut, rest_.find('\n', cut) - cut)))
        cut = rest_.find('\n', cut) + 1;
      if (cut == rest_.size() && text.size() + cut > 64 * part_size) return false;
      text.put(rest_.substr(0, cut));
      rest_.remove_prefix(cut);
      if (!rest_.empty()) return true;
    }
    return has_ended_ = true;
  }

  std::vector<function> sorted_functions() {
    std::vector<sort_key> order;
    for (worker& each : workers_) {
      for (std::vector<function>& batch : each.batches) {
        for (function& top : batch)
          order.push_back({(top.context.empty() ? top.name : top.context[0].name).text(), &top});
      }
    }
    sort_by_text(order, threads_);
    std::vector<function> functions(order.size());
    std::atomic<bool> has_repeats = false;
    const list_parts parts(order.size(), threads_);
    parts.for_each([&](const list_part& part) {
      for (std::size_t i = part.begin; i < part.end; ++i) {
        if (i + 8 < part.end) prefetch(order[i + 8].samples, sizeof(function));
        functions[i] = std::move(*order[i].samples);
      }
    });
    parts.for_each([&](const list_part& part) {
      for (std::size_t i = std::max<std::size_t>(part.begin, 1); i < part.end; ++i) {
        if (i + 8 < part.end) prefetch(order[i + 8].text.data());
        if (order[i - 1].text == order[i].text && model_order{}(functions[i - 1], functions[i]) == 0)
          has_repeats = true;
      }
    });
    is_in_order_ = !has_repeats;
    return functions;
  }

  /// A function with the first name of its context, which mostly decides without a look at the rest.
  struct sort_key {
    std::string_view text;
    function* samples = nullptr;

    bool operator<(const sort_key& other) const noexcept {
      const int order = text.compare(other.text);
      return order != 0 ? order < 0 : model_order{}(*samples, *other.samples) < 0;
    }
  };

  executor_ref threads_;
  std::deque<worker> workers_;
  std::vector<function_source> sources_;
  bool is_in_order_ = true;
  turns<part_outcome> parts_;

  // These belong to the thread that has the turn.
  std::string_view rest_;
  profile_kind kind_;
  std::uint64_t functions_ = 0, spent_ = 0;
  bool has_ended_ = false;
};

}  // namespace profcore::inline v1::sample::detail
