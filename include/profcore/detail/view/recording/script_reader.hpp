#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/trace/script/findings.hpp"
#include "profcore/detail/view/recording/printed_sites.hpp"
#include "profcore/detail/view/recording/selection.hpp"
#include "profcore/view/read.hpp"

namespace profcore::inline v1::view::detail {

/// Adds the samples in the text of `perf script` to a tally. `trace`'s parser is built for branches, and passes
/// over the commands, periods and symbols that matter here.
template <class = void>
class script_reader {
 public:
  script_reader(stack_tally<>& tally, selection<>& chosen, const options& how)
      : tally_(&tally), chosen_(&chosen), options_(&how), sites_(tally) {}

  /// Its errors name the file.
  result<void> read(input& in) {
    PROFCORE_DETAIL_TRY(in_file(read_lines(in), in.name()));
    static_cast<void>(found_.conclude({.on_warning = options_->on_warning}, in.name()));
    if (has_lone_ids_ && !options_->recording.pids.empty()) {
      warn(options_->on_warning,
           fail(errc::assumption, {"samples have one id, which is their thread's by default, so a process's other "
                                   "threads may be missed; print with 'perf script -F +pid'"})
               .in_file(in.name()));
    }
    return {};
  }

 private:
  /// The sample whose lines are being read.
  struct open_sample {
    std::uint64_t line = 0;  // 0 if it has no line of fields.
    std::string command, event, text;
    std::int32_t pid = trace::no_pid, tid = trace::no_pid;
    std::optional<std::uint64_t> period;
    std::optional<printed_site> ip;
    bool is_certain = false;  // The line has fields that only a sample has.
  };

  result<void> read_lines(input& in) {
    line_reader lines(in, options_->limits);
    for (std::string_view line; lines.next(line);) {
      found_.lines = lines.line_number();
      if (lines.lacks_final_newline() && !trim(line).empty() && !line.ends_with(')') && !line.ends_with(' ')) {
        found_.ending = fail(errc::truncated, at_line(found_.lines),
                             {"the text ends in the middle of a line; the samples before it are kept"});
        if (line.starts_with('\t')) return {};
        break;
      }
      take_line(line);
      memory_budget budget(options_->limits);
      if (!budget.spend(tally_->bytes() + sites_.bytes() + 64 * std::uint64_t{frames_.size()}))
        return budget.error(at_line(found_.lines));
    }
    end_sample();
    return lines.status();
  }

  void take_line(std::string_view line) {
    using namespace trace::detail;
    if (printed_address frame; line.starts_with('\t') && frame.read(line)) {
      if (!has_stack_ && !frames_.empty()) end_lone_addresses();
      has_stack_ = true;
      return frames_.push_back(sites_.keep(frame, site_form::printed_frame));
    }
    std::string_view text = trim(line);
    if (text.empty()) return end_sample();
    if (text.starts_with('#') || line.starts_with('|')) {
      if (take_prefix(text, "# os release : ")) tally_->sources.os_release = text;
      return;
    }
    if (text.find(event_marker) != text.npos) return end_sample(), take_event(text);
    if (is_decimal(line)) {
      end_sample();
      if (!parse_number(line, count_))
        complain(found_.lines, {"the count ", quoted{line}, " does not fit in 64 bits"});
      return;
    }
    if (is_perf_message(text)) return;
    const std::string_view entries = take_branch_entries(line);
    if (!trim(line).empty()) take_fields(line, !entries.empty());
    if (entries.empty()) return;
    if (const std::size_t flag = entries.rfind(pid_flag); flag != entries.npos)
      parse_pid(trim(entries.substr(flag + pid_flag.size())), sample_.pid);
    has_stack_ = !frames_.empty();
    sample_.is_certain = true;
    end_sample(newest_target(entries));
  }

  void take_fields(std::string_view line, bool has_branches) {
    const trace::detail::printed_sample fields = fields_.read(line);
    const bool has_header = fields.has_time || !fields.event.empty();
    // The field `srcline`, and those that perf prints after a call stack.
    if (!has_header && !fields.ip && (has_stack_ || sample_.ip || !frames_.empty()) && is_remark(line)) {
      if (has_stack_ && line.ends_with("(inlined)")) frames_.back().is_inlined = true;
      return;
    }
    const bool is_alone = fields.ip && !has_header && !fields.period && fields.tid == trace::no_pid &&
                          fields.command.empty() && !has_branches;
    if (!is_alone || has_stack_ || sample_.line != 0 || frames_.size() > options_->limits.max_nesting) end_sample();
    // `-F pid,ip` prints only a number above a call stack.
    std::int32_t id = fields.tid;
    const bool is_id =
        is_alone && line.size() < 16 && line.ends_with(' ') && trace::detail::parse_pid(trim(line), id);
    if (is_alone && !is_id) return frames_.push_back(sites_.keep(*fields.ip, site_form::printed_ip));
    end_lone_addresses();
    sample_.line = found_.lines;
    sample_.command = fields.command;
    sample_.event = fields.event;
    sample_.pid = fields.pid;
    sample_.tid = id;
    sample_.period = fields.period;
    if (fields.ip && !is_id) sample_.ip = sites_.keep(*fields.ip, site_form::printed_ip);
    sample_.is_certain = fields.has_time || sample_.ip || (!fields.event.empty() && id != trace::no_pid);
    if (!sample_.is_certain) sample_.text = trim(line).substr(0, 80);
  }

  bool is_remark(std::string_view line) const noexcept {
    return line.starts_with(has_stack_ ? " " : "  ") && line.size() > 2 && line[2] != ' ';
  }

  void take_event(std::string_view line) {
    using namespace trace::detail;
    std::string_view rest = line.substr(line.find(event_marker) + event_marker.size());
    bool is_readable = true;
    if (take_prefix(rest, "MMAP2 ") || take_prefix(rest, "MMAP ")) {
      trace::mapping mapped;
      is_readable = parse_mapping(rest, mapped);
      if (is_readable) sites_.map(mapped);
    } else if (take_prefix(rest, "COMM: ") || take_prefix(rest, "COMM exec: ")) {
      const std::size_t colon = rest.rfind(':');
      std::string_view ids = rest.substr(colon + 1);
      std::int32_t pid = 0, tid = 0;
      is_readable = parse_pid(take_until(ids, '/'), pid) && parse_pid(ids, tid);
      if (is_readable) sites_.running.name_thread(pid, tid, rest.substr(0, colon).substr(0, 15));
    } else if (const bool is_fork = take_prefix(rest, "FORK("); is_fork || take_prefix(rest, "EXIT(")) {
      std::int32_t pid = 0, tid = 0, parent_pid = 0, parent_tid = 0;
      is_readable = parse_pid(take_until(rest, ':'), pid) && parse_pid(take_until(rest, ')'), tid) &&
                    take_prefix(rest, ":(") && parse_pid(take_until(rest, ':'), parent_pid) &&
                    parse_pid(take_until(rest, ')'), parent_tid);
      if (is_readable && is_fork) sites_.running.start_thread(pid, tid, parent_pid, parent_tid, true);
      if (is_readable && !is_fork) sites_.running.end_thread(tid);
    } else if (take_prefix(rest, "LOST lost ")) {
      std::uint64_t lost = 0;
      is_readable = parse_number(rest, lost);
      tally_->lost = saturating_add(tally_->lost, lost);
    }
    if (!is_readable) complain(found_.lines, {"cannot read the event ", quoted{line}});
  }

  /// Addresses without a tab are frames only if branches follow them. Otherwise each is a sample.
  void end_lone_addresses() {
    for (const printed_site& each : std::exchange(frames_, {})) {
      frames_.assign(1, each);
      add_sample(std::nullopt);
    }
    frames_.clear();
  }

  void end_sample(const std::optional<trace::detail::prefixed_address>& target = std::nullopt) {
    if (!has_stack_) end_lone_addresses();
    if (has_stack_ || sample_.is_certain) {
      if (!has_stack_ && sample_.ip) frames_.push_back(*sample_.ip);
      if (frames_.empty() && target) frames_.push_back(sites_.keep({*target, {}, {}}, site_form::printed_ip));
      add_sample(target ? std::optional(target->value) : std::nullopt);
    } else if (sample_.line != 0) {
      complain(sample_.line, {"expected a sample or an event, found ", quoted{sample_.text}});
    }
    frames_.clear();
    has_stack_ = false;
    sample_ = {};
  }

  void add_sample(std::optional<std::uint64_t> target) {
    const std::uint64_t count = std::exchange(count_, 1);
    const auto* const thread = sites_.running.find_thread(sample_.tid);
    const bool knows_process = sample_.pid != trace::no_pid || thread != nullptr;
    const std::int32_t pid = sample_.pid != trace::no_pid ? sample_.pid
                             : thread != nullptr          ? thread->pid
                                                          : sample_.tid;
    has_lone_ids_ |= !knows_process && pid != trace::no_pid;
    const std::uint32_t index = event_names_.intern(sample_.event);
    tallied_event& event = tally_->event(index);
    event.name = sample_.event;
    if (!chosen_->admits(pid, sample_.command.empty() && thread != nullptr ? thread->name : sample_.command))
      return void(add_weighted(event.not_selected, count, 1));
    event.has_periods |= sample_.period.has_value();
    find_stack(pid, target);
    add_weighted(event.samples, count, 1);
    tally_->add(tally_->path_of(index, stack_), {saturating_multiply(sample_.period.value_or(1), count), count});
  }

  void find_stack(std::int32_t pid, std::optional<std::uint64_t> target) {
    stack_.clear();
    bool follows_kernel = false;
    for (std::size_t first = 0, last = 0; first < frames_.size(); first = ++last) {
      // Inlined frames have the address of the frame that they lie in, which names the file.
      while (frames_[last].is_inlined && last + 1 < frames_.size() &&
             frames_[last + 1].number == frames_[last].number)
        ++last;
      const std::optional<site> leaf =
          first == 0 && target ? sites_.place_leaf(frames_[last], *target, pid) : std::nullopt;
      site outer = leaf ? *leaf : sites_.place(frames_[last], pid);
      const bool is_in_kernel = tally_->sources.all[outer.source].is_in_kernel();
      const bool is_first_of_user = std::exchange(follows_kernel, is_in_kernel) && !is_in_kernel;
      outer.is_return = first != 0 && !is_first_of_user;
      outer.is_inlined = false;
      for (std::size_t i = first; i < last && options_->recording.with_inlined; ++i) {
        site inlined = outer;
        inlined.label = frames_[i].label;
        inlined.is_inlined = true;
        if (inlined.label != no_index) stack_.push_back(tally_->number(inlined));
      }
      stack_.push_back(tally_->number(outer));
    }
    if (stack_.empty()) stack_.push_back(tally_->number({}));
  }

  PROFCORE_DETAIL_COLD void complain(std::uint64_t line, pieces message) {
    if (++found_.warning_count <= found_.most_warnings)
      found_.warnings.push_back(fail(errc::malformed, at_line(line), message));
  }

  stack_tally<>* tally_;
  selection<>* chosen_;
  const options* options_;
  printed_sites<> sites_;
  trace::detail::sample_line_reader<> fields_;
  trace::detail::script_findings<> found_;
  string_pool event_names_;
  bool has_lone_ids_ = false;

  open_sample sample_;
  std::vector<printed_site> frames_;
  bool has_stack_ = false;
  std::uint64_t count_ = 1;  // From a line of a pre-aggregated script.
  std::vector<std::uint32_t> stack_;
};

}  // namespace profcore::inline v1::view::detail
