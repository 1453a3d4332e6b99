#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "profcore/detail/io/turns.hpp"
#include "profcore/detail/sample/read/parse.hpp"
#include "profcore/detail/sample/read/whole_reader.hpp"

namespace profcore::inline v1::sample::detail {

/// Reads any format. Threads take turns at cutting text between two functions, and each parses its part with a
/// dictionary of its own.
template <class = void>
class parallel_reader : public whole_reader<> {
 public:
  using whole_reader::whole_reader;

  result<input_info> read_any(const stream_ref& source, const read_options& options) {
    const auto read_found = [&](input& in, file_format format, const read_options& named) {
      const std::uint64_t size = source.file() != nullptr ? source.file()->size().value_or(max_u64) : max_u64;
      return format == file_format::sample_text ? read_text(in, size, named)
                                                : read(parser_of(format), in, format, named);
    };
    return read_input(source, profile_family::sample, options, read_found, guess_format);
  }

 private:
  static constexpr std::size_t part_size = std::size_t{64} << 10, most_workers = 16;

  /// Lines count from the part's start.
  struct part_outcome {
    std::uint64_t lines = 0, bytes = 0;
    result<void> status;
    std::optional<diagnostic> warning;
  };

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

  /// A dictionary only lets the uses of a name share its text. One that has outgrown the cache is slow, and if its
  /// names are rarely repeated, it also takes more memory than it saves. The first gets longer to show that they
  /// are.
  static bool is_wasteful(const dictionary<>& names, std::uint64_t parsed_bytes, bool is_first) noexcept {
    return names.size() > (is_first ? 16384U : 4096U) && parsed_bytes / names.size() < 192;
  }

  /// Holds the turn except while it parses.
  void work(worker& self, line_reader<input>& lines, const limits& bounds,
            function_ref<result<void>(std::size_t, part_outcome&)> pass_on) {
    part_outcome part;
    const read_options options{bounds, [&](const diagnostic& warning) { part.warning = warning; }};
    text_parser<> parser(self.list, options);
    byte_buffer text;
    std::uint64_t parsed_bytes = 0;  // With the present dictionary.
    bool is_first = true;
    // A name that is met again after its dictionary was dropped must not count twice against the limit. So dropped
    // names are refunded, and dictionaries are kept once that comes to an eighth of the limit.
    std::uint64_t refund = 0, refundable = bounds.max_result_bytes / 8 / workers_.size();
    const auto parse_block = [&](std::string_view block) {
      parsed_bytes += block.size();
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
      if (part.status && is_wasteful(self.list.names, parsed_bytes, is_first) &&
          self.list.name_bytes <= refundable) {
        refundable -= self.list.name_bytes;
        refund += std::exchange(self.list.name_bytes, 0);
        self.note_names();
        self.list.names = {};
        self.list.guesses = {};
        parsed_bytes = 0;
        is_first = false;
      }
      held.lock();
      part.bytes = self.list.spent() - std::min(self.list.spent(), refund);
      refund -= self.list.spent() - part.bytes;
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

  turns<part_outcome> parts_;

  // These, and the kind, belong to the thread that has the turn.
  std::string_view rest_;
  std::uint64_t functions_ = 0, spent_ = 0;
  bool has_ended_ = false;
};

}  // namespace profcore::inline v1::sample::detail
