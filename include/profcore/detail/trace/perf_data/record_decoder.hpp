#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/trace/perf_data/data_records.hpp"
#include "profcore/detail/trace/read/sample_batch.hpp"
#include "profcore/detail/trace/read/sample_notes.hpp"

namespace profcore::inline v1::trace::detail {

/// Turns the kernel's records into ours.
template <address_width IntPtrT>
class record_decoder {
 public:
  record_decoder(sample_batch<IntPtrT>& out, const scan_options& options) : out_(&out), options_(&options) {
    info_.format = file_format::perf_data;
  }

  result<void> add_event(const cursor& attribute, cursor ids) {
    PROFCORE_DETAIL_TRY(ids.status());
    events_.push_back({event_layout::parse(attribute), attribute.where()});
    while (ids.remaining() >= 8) event_by_id_[ids.u64("event id")] = events_.size() - 1;
    return {};
  }

  /// Takes the section that names the events, in their order. Any that it fails to name keep their default names.
  void name_events(cursor in) {
    const char* const field = "event names";
    const std::uint32_t count = in.u32(field), attribute_size = in.u32(field);
    for (names_.clear(); names_.size() < count && in;) {
      in.skip(attribute_size, field);
      const std::uint32_t ids = in.u32(field);
      std::string_view name = in.text(in.u32(field), field);
      names_.emplace_back(take_until(name, '\0'));
      in.array(ids, 8, field);
    }
  }

  /// Passes on the samples that still wait for their call chains. Call it after the last record.
  result<void> give_up_deferred() {
    while (!deferred_.empty()) PROFCORE_DETAIL_TRY(give_up_oldest());
    return {};
  }

  result<trace_info> conclude() {
    result<std::string> name = census_.conclude(options_->event);
    if (!name) return std::move(name).error();
    info_.event = *std::move(name);
    return info_;
  }

  /// The samples whose deferred call chains never came.
  std::uint64_t unjoined() const noexcept { return unjoined_; }

  /// 0 if the record has no time.
  std::uint64_t time_of(const data_record& record) noexcept {
    using enum event_layout::field;
    const event_layout* const event = event_of(record);
    if (event == nullptr || !event->has(time)) return 0;
    if (record.type == record_type::sample) return word_at(record, event->size_of(identifier | ip | tid));
    return event->has_trailer ? word_from_end(record, event->size_of(time | id | stream_id | cpu | identifier)) : 0;
  }

  result<void> decode(data_record record) {
    cursor& in = record.body;
    switch (record.type) {
      case record_type::sample:
        return decode_sample(record);
      case record_type::deferred_call_chain:
        return decode_deferred(record);
      case record_type::map:
      case record_type::map2:
        return decode_mapping(record);
      case record_type::fork:
      case record_type::command:
        return decode_start(record);
      case record_type::build_id:
        return decode_identity(record);
      case record_type::lost:
        in.skip(8, "event id");
        [[fallthrough]];
      case record_type::lost_samples:
        info_.lost_events = saturating_add(info_.lost_events, in.u64("lost count"));
        return in.status();
      default:
        return {};
    }
  }

  result<void> decode_identity(data_record record) {
    cursor& in = record.body;
    in.skip(4, "process id");
    const std::string_view field = in.text(24, "build id");
    const std::string_view path = path_in(in);
    PROFCORE_DETAIL_TRY(in.status());
    const std::size_t size = record.has_flag(15) ? static_cast<unsigned char>(field[20]) : 20;
    return (*out_)(file_identity{path, hex_string(field.substr(0, 20).substr(0, size))});
  }

 private:
  struct known_event : event_layout {
    location where;
    std::uint32_t number = no_index;  // In the census, from its first sample on.
  };

  /// A sample whose branches are still as the file has them.
  struct stored_sample {
    static constexpr std::size_t branch_size = 24;

    IntPtrT ip = 0;
    std::int32_t pid = no_pid;
    std::span<const IntPtrT> frames;
    byte_span branches;
    std::endian order = std::endian::little;
  };

  /// A sample that waits for the rest of its call chain, which the kernel takes on its way back to user space.
  struct deferred_sample {
    stored_sample sample;
    std::vector<IntPtrT> frames;
    std::string branches;

    std::uint64_t bytes() const noexcept { return 160 + 8 * frames.size() + branches.size(); }
  };

  static std::uint64_t word_at(const data_record& record, std::size_t offset) noexcept {
    const byte_span body = record.body.rest();
    return body.size() >= 8 && offset <= body.size() - 8
               ? profcore::detail::load<std::uint64_t>(&body[offset], record.body.order())
               : 0;
  }
  static std::uint64_t word_from_end(const data_record& record, std::size_t distance) noexcept {
    return word_at(record, record.body.remaining() - distance);
  }
  static std::int32_t pid_in(cursor& in) noexcept {
    const auto pid = static_cast<std::int32_t>(in.u32("process id"));
    return pid < 0 ? no_pid : pid;
  }
  static std::string_view path_in(cursor& in) noexcept {
    std::string_view rest = as_text(in.rest());
    return take_until(rest, '\0');
  }

  /// perf keeps the id in the same place for all of a file's events. Records that it made up have none.
  known_event* event_of(const data_record& record) noexcept {
    using enum event_layout::field;
    if (events_.size() <= 1) return events_.empty() ? nullptr : events_.data();
    known_event& first = events_[0];
    if (!first.has(identifier | id)) return &first;
    const std::uint64_t key =
        record.type == record_type::sample
            ? word_at(record, first.has(identifier) ? 0 : first.size_of(ip | tid | time | address))
            : word_from_end(record, first.has(identifier) ? 8 : first.size_of(id | stream_id | cpu));
    const std::size_t* const index = event_by_id_.find(key);
    return index != nullptr ? &events_[*index] : &first;
  }

  /// Whether to read the samples of `event`.
  result<bool> admits(known_event& event) {
    if (event.number != no_index) return census_.admits(event.number);
    const auto index = static_cast<std::size_t>(&event - events_.data());
    const std::string plain = event.default_name();
    event.number = census_.number(index < names_.size() && !names_[index].empty() ? names_[index] : plain,
                                  options_->event, plain);
    if (!census_.admits(event.number)) return false;
    info_.has_copied_stacks |= event.lacks_user_frames && event.has(event_layout::user_stack);
    if (options_->ignore_branches) return true;
    if (event.records_calls_only()) {
      return fail(errc::unsupported, event.where,
                  {"'--call-graph lbr' recorded calls in place of branches; record with 'perf record -b "
                   "--call-graph fp', or use the sampled addresses alone (",
                   remedy::trace_ignore_branches, ")"});
    }
    if (const std::string filter = event.branch_filter(); !filter.empty())
      return refuse_filter(filter, event.where);
    return true;
  }

  result<void> decode_sample(data_record& record) {
    using enum event_layout::field;
    known_event* const event = event_of(record);
    cursor& in = record.body;
    if (event == nullptr)
      return fail(errc::malformed, in.where(), {"a sample comes before any description of its event"});
    if (const result<bool> wanted = admits(*event); !wanted || !*wanted)
      return wanted ? result<void>{} : wanted.error();
    stored_sample taken;
    taken.order = in.order();
    in.skip(event->size_of(identifier), "event id");
    if (event->has(ip)) taken.ip = narrow<IntPtrT>(in.u64("instruction pointer"));
    if (event->has(tid)) {
      taken.pid = pid_in(in);
      in.skip(4, "thread id");
    }
    in.skip(event->size_of(time | address | id | stream_id | cpu | period), "sample fields");
    if (event->has(read)) event->skip_read_values(in);
    frames_.clear();
    const std::optional<std::uint64_t> cookie = event->has(call_chain) ? read_frames(in) : std::nullopt;
    if (event->has(raw)) in.skip(in.u32("raw data size"), "raw data");
    if (event->has(branch_stack) && !options_->ignore_branches) {
      const std::uint64_t count = in.u64("branch count");
      if (event->has_branch_index()) in.skip(8, "branch index");
      taken.branches = in.array(count, stored_sample::branch_size, "branch stack");
    }
    PROFCORE_DETAIL_TRY(in.status());
    taken.frames = frames_;
    return cookie ? defer(*cookie, taken) : pass_on(taken);
  }

  result<void> pass_on(const stored_sample& taken) {
    note_sample(info_, !taken.branches.empty(), !taken.frames.empty(), false);
    const unsigned mispredicted = taken.order == std::endian::little ? 0 : 63;
    const std::size_t count = taken.branches.size() / stored_sample::branch_size;
    const std::span<branch<IntPtrT>> branches(out_->room_for(count), count);
    const std::byte* entry = taken.branches.data();
    const auto word = [&](std::size_t at) {
      return profcore::detail::load<std::uint64_t>(entry + at, taken.order);
    };
    for (branch<IntPtrT>& each : branches) {
      each = {narrow<IntPtrT>(word(0)), narrow<IntPtrT>(word(8)), (word(16) >> mispredicted & 1) != 0};
      entry += stored_sample::branch_size;
    }
    return out_->add({branches, taken.frames, taken.ip, 1, taken.pid});
  }

  /// Appends to `frames_`. If the user's frames are deferred, it returns the cookie that they will come with.
  std::optional<std::uint64_t> read_frames(cursor& in) {
    constexpr std::uint64_t first_marker = 0 - std::uint64_t{4095}, user_deferred = 0 - std::uint64_t{640};
    std::optional<std::uint64_t> cookie;
    bool is_cookie = false;
    for (std::size_t left = in.count(in.u64("call chain length"), 8, "call chain"); left > 0; --left) {
      const std::uint64_t frame = in.u64("frame");
      if (std::exchange(is_cookie, frame == user_deferred)) {
        cookie = frame;
      } else if (frame < first_marker) {
        frames_.push_back(narrow<IntPtrT>(frame));
      }
    }
    return cookie;
  }

  result<void> defer(std::uint64_t cookie, const stored_sample& taken) {
    deferred_bytes_ +=
        deferred_.emplace(cookie, deferred_sample{taken, frames_, std::string(as_text(taken.branches))})
            ->second.bytes();
    while (deferred_bytes_ > options_->reorder_bytes) PROFCORE_DETAIL_TRY(give_up_oldest());
    return {};
  }

  result<void> decode_deferred(data_record& record) {
    const std::uint64_t cookie = record.body.u64("cookie");
    frames_.clear();
    read_frames(record.body);
    PROFCORE_DETAIL_TRY(record.body.status());
    // Each sample of one stay in the kernel has the same cookie.
    for (auto found = deferred_.lower_bound(cookie); found != deferred_.end() && found->first == cookie;)
      PROFCORE_DETAIL_TRY(release(found++, true));
    return {};
  }

  /// A cookie holds a count in its upper half, so the smallest is about the oldest.
  result<void> give_up_oldest() {
    ++unjoined_;
    return release(deferred_.begin(), false);
  }

  result<void> release(typename std::multimap<std::uint64_t, deferred_sample>::iterator place, bool is_joined) {
    deferred_bytes_ -= place->second.bytes();
    auto [taken, frames, branches] = std::move(place->second);
    deferred_.erase(place);
    if (is_joined) frames.insert(frames.end(), frames_.begin(), frames_.end());
    taken.frames = is_joined ? frames : std::span<const IntPtrT>{};
    taken.branches = as_bytes(branches);
    return pass_on(taken);
  }

  result<void> decode_mapping(data_record& record) {
    constexpr unsigned data_flag = 13, build_id_flag = 14, executable = 4;
    cursor& in = record.body;
    mapping mapped{pid_in(in)};
    in.skip(4, "thread id");
    mapped.address = in.u64("mapping address");
    mapped.size = in.u64("mapping size");
    mapped.offset = in.u64("mapping offset");
    mapped.is_executable = !record.has_flag(data_flag);
    std::string build_id;
    if (record.type == record_type::map2) {
      const std::string_view source = in.text(24, "mapped device or build id");
      if (in && record.has_flag(build_id_flag))
        build_id = hex_string(source.substr(4, static_cast<unsigned char>(source[0])));
      const std::uint32_t protection = in.u32("mapping protection");
      if (protection != 0) mapped.is_executable = (protection & executable) != 0;
      in.skip(4, "mapping flags");
    }
    PROFCORE_DETAIL_TRY(in.status());
    mapped.path = path_in(in);
    mapped.build_id = build_id;
    ++info_.mappings;
    return (*out_)(mapped);
  }

  result<void> decode_start(data_record& record) {
    // On a change of name this flag marks `exec`. On a fork it marks one that perf made up for a running process.
    const bool is_exec = record.has_flag(13), is_fork = record.type == record_type::fork;
    process_start started{pid_in(record.body)};
    if (is_fork) started.parent = pid_in(record.body);
    PROFCORE_DETAIL_TRY(record.body.status());
    if (is_fork == is_exec || started.pid == started.parent) return {};
    return (*out_)(started);
  }

  sample_batch<IntPtrT>* out_;
  const scan_options* options_;
  trace_info info_;
  std::vector<known_event> events_;
  table<std::uint64_t, std::size_t> event_by_id_;
  std::vector<std::string> names_;
  event_census<> census_;
  std::vector<IntPtrT> frames_;
  std::multimap<std::uint64_t, deferred_sample> deferred_;  // By cookie.
  std::uint64_t deferred_bytes_ = 0, unjoined_ = 0;
};

}  // namespace profcore::inline v1::trace::detail
