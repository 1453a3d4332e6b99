#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/io/read/sniff.hpp"
#include "profcore/detail/trace/read/sample_batch.hpp"
#include "profcore/detail/trace/script/fields.hpp"
#include "profcore/detail/trace/script/findings.hpp"
#include "profcore/detail/trace/script/lexer.hpp"

namespace profcore::inline v1::trace::detail {

inline bool has_build_id_prefixes(byte_span head) noexcept {
  return as_text(head).substr(0, sniff_size).find(":0x") != std::string_view::npos;
}

/// Turns the lines of a perf script into records. Each sample is understood from its own lines, and ends with its
/// branches, so a script can be cut after any branch line and its parts parsed apart.
template <address_width IntPtrT>
class script_parser {
 public:
  script_parser(sample_sink_ref<IntPtrT> take, const scan_options& options, bool has_prefixes,
                simd_level level = best_simd_level())
      : batch_(take),
        options_(&options),
        lexer_(level),
        needs_prefix_(has_prefixes && !options.build_id_filter.empty()) {}

  result<script_findings<>> parse(stream_ref in, bool has_branches_before = false) {
    line_reader lines(in, options_->limits);
    for (std::string_view block; lines.next_block(block);) {
      may_be_cut_ = lines.lacks_final_newline();
      PROFCORE_DETAIL_TRY(batch_.flush_before(take_block(block)));
      lines.count_lines(found_.lines - lines.line_number());
    }
    PROFCORE_DETAIL_TRY(lines.status());
    if (has_count_ || (has_stack_ && (has_branches_before || found_.info.kind))) note_cut();
    PROFCORE_DETAIL_TRY(batch_.flush_before(end_without_branches()));
    return std::move(found_);
  }

 private:
  using words = std::span<const char* const>;

  static constexpr std::size_t frame_line_size = 18;

  result<void> take_block(std::string_view block) {
    const std::size_t padded =
        block.size() > line_padding ? last_newline(block.substr(0, block.size() - line_padding)) + 1 : 0;
    PROFCORE_DETAIL_TRY(take_padded(block.substr(0, padded)));
    tail_.clear();
    tail_.put(block.substr(padded));
    tail_.put_repeated('\n', line_padding);
    return take_padded(tail_.text().substr(0, block.size() - padded));
  }

  result<void> take_padded(std::string_view text) {
    for (const char *start = text.data(), *end = start + text.size(); start != end; start += line_.size() + 1) {
      while (has_stack_ && take_usual_frame(start)) {
        start += frame_line_size;
        if (start == end) return {};
      }
      line_ = {start, static_cast<std::size_t>(lexer_.split(start) - start)};
      ++found_.lines;
      if (line_.size() > options_->limits.max_line_bytes) [[unlikely]]
        return line_too_long(found_.lines, options_->limits.max_line_bytes);
      PROFCORE_DETAIL_TRY(take_line(lexer_.line_words()));
    }
    return {};
  }

  /// Takes a further frame, if it is as perf prints it: a tab, and an address that is padded to 16 columns.
  bool take_usual_frame(const char* line) {
    if (line[0] != '\t' || line[frame_line_size - 1] != '\n' || needs_prefix_) return false;
    const auto spaces_at = [](const char* text) {
      return static_cast<std::size_t>(
                 std::countr_zero(profcore::detail::load<std::uint64_t>(text) ^ 0x2020202020202020)) /
             8;
    };
    const std::size_t first = spaces_at(line + 1), spaces = first + first / 8 * spaces_at(line + 9);
    const hex_run frame = baseline_hex_kernel::number(line + 1 + spaces);
    if (frame.digits == 0 || spaces + frame.digits != 16 ||
        frames_.size() + frame_line_size >= options_->limits.max_line_bytes)
      return false;
    frames_.push_back(narrow<IntPtrT>(frame.value));
    ++found_.lines;
    return true;
  }

  result<void> take_line(words all) {
    if (all.empty()) return end_without_branches();
    if (*all[0] == '#') return take_comment();
    if (line_[0] == '\t' && all.size() == 1 && !needs_prefix_) {
      const hex_run frame = baseline_hex_kernel::number(all[0]);
      if (ends_word(all[0][frame.digits])) return take_address(all[0], narrow<IntPtrT>(frame.value));
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!is_entry(all[i])) continue;
      // A mapped file's name can look like anything.
      if (i > 1 &&
          line_.substr(0, static_cast<std::size_t>(all[i] - line_.data())).find(event_marker) != line_.npos)
        break;
      return take_branches(all.first(i), all.subspan(i));
    }
    if (all.size() == 1 && all[0] == line_.data() && is_decimal(word_at(all[0])))
      return take_count(word_at(all[0]));
    IntPtrT address = 0;
    const bool names_file = trim_right(line_).ends_with(')') && all.size() > 1 && !is_digit(*all[1]);
    if ((all.size() == 1 || line_[0] == '\t' || names_file) && parse_frame(all[0], address)) {
      if (all.size() > 1 && word_at(all[1]) == "(cookie)") return refuse_cookie();
      PROFCORE_DETAIL_TRY(take_address(all[0], address));
      if (frames_.size() == 1) leaf_file_ = file_of_frame(line_);
      return {};
    }
    return take_other(all);
  }

  result<void> take_comment() const {
    const std::string filter = options_->ignore_branches || !options_->event.empty() ? "" : filter_in_header(line_);
    if (filter.empty()) return {};
    return refuse_filter(filter, at_line(found_.lines));
  }

  PROFCORE_DETAIL_COLD diagnostic refuse_cookie() const {
    return fail(errc::unsupported, at_line(found_.lines),
                {"the call stack is deferred to a later record; print with 'perf script --merge-callchains', or "
                 "read the perf.data itself"});
  }

  IntPtrT filtered(const prefixed_address& address) noexcept {
    if (!address.build_id.empty()) found_.info.has_build_ids = true;
    const bool is_ours = address.build_id.empty()
                             ? !needs_prefix_
                             : equal_ignoring_case(address.build_id, options_->build_id_filter);
    return is_ours ? narrow<IntPtrT>(address.value) : foreign_address<IntPtrT>;
  }

  bool parse_frame(const char* word, IntPtrT& address) noexcept {
    const hex_run plain = baseline_hex_kernel::number(word);
    prefixed_address parsed{{}, plain.value};
    if (!ends_word(word[plain.digits]) && !parsed.parse(word_at(word), false)) return false;
    address = filtered(parsed);
    return true;
  }

  bool parse_entry(std::string_view word, branch<IntPtrT>& entry) noexcept {
    prefixed_address from, to;
    if (!from.parse(take_until(word, '/'), true) || !to.parse(take_until(word, '/'), true)) return false;
    entry = {filtered(from), filtered(to), word.starts_with('M')};
    return true;
  }

  /// A lone address is a frame or a sample without branches. Unless a tab says which, the next lines do.
  result<void> take_address(const char* word, IntPtrT address) {
    const bool is_frame = line_[0] == '\t';
    if (!has_stack_ && !frames_.empty() && (is_frame || frames_.size() > options_->limits.max_nesting)) {
      if (is_frame && frames_.size() == 1 && small_number_ != 0) {
        header_.pid = static_cast<std::int32_t>(small_number_ & INT32_MAX);
        frames_.clear();
      } else if (is_frame && !is_padded_) {
        has_stack_ = true;
      } else {
        PROFCORE_DETAIL_TRY(end_without_branches());
      }
    }
    if (is_frame) {
      has_stack_ = true;
      header_line_ = 0;
    } else if (frames_.empty()) {
      is_padded_ = is_padded_as_ip(line_, word_at(word));
      if (is_padded_ || !parse_number(word_at(word), small_number_)) small_number_ = 0;
      first_address_line_ = found_.lines;
    }
    if (const std::uint64_t most = options_->limits.max_line_bytes; frames_.size() >= most) [[unlikely]] {
      return fail(errc::limit_exceeded, at_line(found_.lines),
                  {"the call stack is deeper than the limit of ", most, " frames (max_line_bytes)"});
    }
    frames_.push_back(address);
    return {};
  }

  result<void> take_count(std::string_view digits) {
    if (has_count_ && frames_.empty()) {
      complain(found_.lines, {"a second count in a row replaces the first; indent it if it is a frame"});
    } else if (!frames_.empty() && !has_stack_ && !is_padded_) {
      complain(found_.lines,
               {"digits in column 0 are a count, which ends the call stack; indent them if they are a frame"});
    } else if (line_.size() == digits.size() + 1 && line_.back() == ' ' && digits.size() >= 5) {
      complain(found_.lines,
               {digits, " is taken as a count; if it is a process id, print with -F pid,tid,ip,brstack"});
    }
    PROFCORE_DETAIL_TRY(end_without_branches());
    has_count_ = true;
    if (parse_number(digits, weight_)) return {};
    return fail(errc::malformed, at_line(found_.lines), {"the count ", quoted{digits}, " does not fit in 64 bits"});
  }

  result<void> take_branches(words leading, words entries) {
    leading_fields fields = header_;
    if (!leading.empty()) {
      if (!has_stack_) PROFCORE_DETAIL_TRY(end_without_branches());
      fields = parse_leading(leading);
    } else if (!has_stack_ && frames_.size() == 1 && small_number_ != 0) {
      PROFCORE_DETAIL_TRY(end_without_branches());
    } else if (frames_.empty() && header_line_ != 0) {
      PROFCORE_DETAIL_TRY(end_header());
      fields = {};
    }
    if (has_count_) {
      const std::string_view last = word_at(entries.back());
      fields.frames_may_be_offsets = last.find(absolute_flag) == last.npos;
      if (const std::size_t flag = last.find(pid_flag); flag != last.npos)
        parse_pid(last.substr(flag + pid_flag.size()), fields.pid);
    }
    if (options_->ignore_branches) return emit({}, frames_, fields);
    if (entries[0][2 + baseline_hex_kernel::number(entries[0] + 2).digits] == '(')
      return take_branches_with_files(entries[0], fields);
    if (may_be_cut_) entries = without_cut_entry(entries);
    branch<IntPtrT>* const branches = batch_.room_for(entries.size() + 1);
    std::size_t done = needs_prefix_ ? 0 : lexer_.convert(entries, branches);
    while (done < entries.size() && parse_entry(word_at(entries[done]), branches[done])) ++done;
    if (done < entries.size()) {
      complain_of_line(found_.lines, {"expected a branch as 0xFROM/0xTO, found ", quoted{word_at(entries[done])},
                                      "; the rest of the line is ignored"});
    }
    return emit({branches, done}, frames_, fields);
  }

  PROFCORE_DETAIL_NOINLINE result<void> take_branches_with_files(const char* first, leading_fields fields) {
    std::string_view rest = trim_right(line_.substr(static_cast<std::size_t>(first - line_.data())));
    std::string plain;
    std::size_t done = 0;
    for (; !rest.empty(); ++done) {
      const std::string_view before = rest;
      take_entry_with_files(rest, plain);
      if (parse_entry(plain, batch_.room_for(done + 1)[done])) continue;
      if (may_be_cut_) {
        note_cut();
      } else {
        complain_of_line(found_.lines, {"expected a branch as 0xFROM(FILE)/0xTO(FILE)/FLAGS, found ",
                                        quoted{before}, "; the rest of the line is ignored"});
      }
      break;
    }
    return emit({batch_.room_for(done), done}, frames_, fields);
  }

  PROFCORE_DETAIL_NOINLINE leading_fields parse_any_leading(words leading) {
    std::string_view event;
    leading_fields fields = parse_leading_fields(line_, leading, event);
    if (!event.empty()) fields.event = found_.events.number(event, options_->event);
    return fields;
  }

  leading_fields parse_leading(words leading) {
    const hex_run ip = baseline_hex_kernel::number(leading[0]);
    const bool is_usual = leading.size() == 1 && leading[0] + ip.digits == line_.data() + 17 && line_[17] == ' ';
    return is_usual ? leading_fields{ip.value, no_pid, true} : parse_any_leading(leading);
  }

  /// The last line has no newline. Its last entry was cut if it has fewer fields than the one before.
  words without_cut_entry(words entries) {
    const auto slashes = [](const char* word) {
      const std::string_view text = word_at(word);
      return std::count(text.begin(), text.end(), '/');
    };
    const auto last = slashes(entries.back());
    const bool is_open = ends_word(line_.back()) ? false : last < (entries.size() > 1 ? slashes(entries[0]) : 2);
    if (is_open) note_cut();
    return is_open && last < 2 ? entries.first(entries.size() - 1) : entries;
  }

  result<void> take_other(words all) {
    PROFCORE_DETAIL_TRY(end_without_branches());
    const std::string_view text = trim(line_);
    const result<event_kind> event = parse_event(text, event_sink_ref(&batch_));
    if (!event) return event.error();
    if (*event == event_kind::mapping) ++found_.info.mappings;
    if (*event == event_kind::unreadable) complain_of_line(found_.lines, {"cannot read the event ", quoted{text}});
    if (*event != event_kind::none) return {};
    if (is_perf_message(text)) {
      if (text.find(" lost ") != std::string_view::npos)
        complain(found_.lines, {"perf says ", quoted{text}}, errc::data_loss);
      return {};
    }
    header_ = parse_any_leading(all);
    header_line_ = found_.lines;
    header_text_ = text.substr(0, 80);
    return {};
  }

  /// Settles the lines that were waiting for a branch line, now that none follows.
  result<void> end_without_branches() {
    if (has_stack_) return emit({}, frames_, header_);
    if (header_line_ != 0) PROFCORE_DETAIL_TRY(end_header());
    if (frames_.empty()) return {};
    std::vector<IntPtrT> ips = std::move(frames_);
    frames_.clear();
    if (small_number_ != 0) {
      complain_of_line(first_address_line_,
                       {"the indented number ", small_number_, " is ignored: a count begins in column 0"});
    }
    for (std::size_t i = small_number_ != 0 ? 1 : 0; i < ips.size(); ++i) {
      PROFCORE_DETAIL_TRY(emit({}, {}, {ips[i], no_pid, true}));
    }
    return {};
  }

  /// A line of fields that no call stack follows is a sample without branches, or no part of a trace.
  result<void> end_header() {
    const std::uint64_t line = std::exchange(header_line_, 0);
    const leading_fields fields = std::exchange(header_, {});
    if (fields.has_ip) {
      std::vector<IntPtrT> waiting = std::move(frames_);
      result<void> outcome = emit({}, {}, fields);
      frames_ = std::move(waiting);
      return outcome;
    }
    if (may_be_cut_ && line == found_.lines && found_.info.samples != 0) return note_cut(), result<void>{};
    complain_of_line(line, {"expected a sample, a count or an event, found ", quoted{header_text_}});
    return {};
  }

  result<void> emit(std::span<const branch<IntPtrT>> branches, std::span<const IntPtrT> frames,
                    leading_fields fields) {
    result<void> outcome;
    if (fields.event == no_index || found_.events.admits(fields.event)) {
      note_sample(found_.info, !branches.empty(), !frames.empty(), has_count_);
      outcome = batch_.add({branches, frames, frames.empty() ? narrow<IntPtrT>(fields.ip) : frames[0], weight_,
                            fields.pid, fields.frames_may_be_offsets,
                            branches.empty() && !frames.empty() ? leaf_file_ : std::string_view{}});
    }
    leaf_file_.clear();
    frames_.clear();
    header_ = {};
    header_line_ = 0;
    weight_ = 1;
    has_count_ = has_stack_ = false;
    return outcome;
  }

  PROFCORE_DETAIL_COLD void complain(std::uint64_t line, pieces message, errc code = errc::malformed) {
    if (++found_.warning_count <= found_.most_warnings)
      found_.warnings.push_back(fail(code, at_line(line), message));
  }
  PROFCORE_DETAIL_COLD void complain_of_line(std::uint64_t line, pieces message) {
    ++found_.info.bad_lines;
    complain(line, message);
  }
  PROFCORE_DETAIL_COLD void note_cut() {
    found_.ending = fail(errc::truncated, at_line(found_.lines),
                         {"the trace ends in the middle of a sample; what came before is kept"});
  }

  sample_batch<IntPtrT> batch_;
  const scan_options* options_;
  script_lexer<> lexer_;
  script_findings<> found_;
  byte_buffer tail_;
  std::string_view line_;
  bool needs_prefix_, may_be_cut_ = false;

  // The sample so far.
  std::vector<IntPtrT> frames_;
  std::string leaf_file_;
  std::uint64_t weight_ = 1;
  bool has_count_ = false, has_stack_ = false;
  // A line of leading fields, which perf prints above a call stack.
  leading_fields header_;
  std::uint64_t header_line_ = 0;
  std::string header_text_;
  // The first address, if no tab marks it as a frame. Unpadded decimal digits are a process id or a stray count.
  std::uint64_t first_address_line_ = 0, small_number_ = 0;
  bool is_padded_ = false;
};

/// `head` is the start of `in`.
template <address_width IntPtrT>
result<trace_info> parse_script(input& in, byte_span head, sample_sink_ref<IntPtrT> take,
                                const scan_options& options) {
  const auto found = script_parser<IntPtrT>(take, options, has_build_id_prefixes(head)).parse(in);
  if (!found) return found.error().in_file(in.name());
  return found->conclude(options, in.name());
}

}  // namespace profcore::inline v1::trace::detail
