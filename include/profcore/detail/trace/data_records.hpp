#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/trace/records.hpp"

// The records of perf.data, as perf_event_open(2) and perf's own file format lay them out.

namespace profcore::inline v1::trace::detail {

enum class record_type : std::uint32_t {
  map = 1,
  lost = 2,
  command = 3,
  fork = 7,
  sample = 9,
  map2 = 10,
  lost_samples = 13,
  attribute = 64,  // From here on, records are perf's and not the kernel's.
  tracing_data = 66,
  build_id = 67,
  finished_round = 68,
  aux_trace = 71,
  compressed = 81,
  compressed2 = 83,
};

/// A whole record. `body` starts after its header.
struct data_record {
  static constexpr std::size_t header_size = 8;

  data_record(byte_span bytes, std::endian order, std::uint64_t offset) noexcept
      : body(bytes, order, offset),
        type(static_cast<record_type>(body.u32("record type"))),
        misc(body.u16("record flags")) {
    body.skip(2, "record size");
  }

  bool has_flag(unsigned bit) const noexcept { return (misc >> bit & 1) != 0; }

  cursor body;
  record_type type;
  std::uint32_t misc;
};

/// Which fields the records of one event have.
struct event_layout {
  enum field : std::uint64_t {
    ip = 1 << 0,
    tid = 1 << 1,
    time = 1 << 2,
    address = 1 << 3,
    read = 1 << 4,
    call_chain = 1 << 5,
    id = 1 << 6,
    cpu = 1 << 7,
    period = 1 << 8,
    stream_id = 1 << 9,
    raw = 1 << 10,
    branch_stack = 1 << 11,
    identifier = 1 << 16,
  };

  std::uint64_t fields = 0, read_format = 0, branch_type = 0;
  bool has_trailer = false;  // Records other than samples end in the sample's identifying fields.

  static event_layout parse(cursor attribute) noexcept {
    event_layout layout;
    attribute.skip(24, "event type");
    layout.fields = attribute.u64("sample type");
    layout.read_format = attribute.u64("read format");
    const unsigned sample_id_all = attribute.order() == std::endian::little ? 18 : 63 - 18;
    layout.has_trailer = (attribute.u64("event flags") >> sample_id_all & 1) != 0;
    attribute.skip(24, "event configuration");
    layout.branch_type = attribute.u64("branch sample type");  // 0 in the oldest files, which end before it.
    return layout;
  }

  bool has(std::uint64_t wanted) const noexcept { return (fields & wanted) != 0; }
  /// The bytes that those of `wanted` take up.
  std::size_t size_of(std::uint64_t wanted) const noexcept {
    return 8 * static_cast<std::size_t>(std::popcount(fields & wanted));
  }
  bool has_branch_index() const noexcept { return (branch_type >> 17 & 1) != 0; }
  bool records_calls_only() const noexcept { return has(branch_stack) && (branch_type >> 11 & 1) != 0; }

  void skip_read_values(cursor& in) const noexcept {
    const auto count = [&](std::uint64_t bits) {
      return static_cast<std::size_t>(std::popcount(read_format & bits));
    };
    constexpr std::uint64_t times = 3, per_value = 4 | 16, group = 8;
    const std::uint64_t values = (read_format & group) != 0 ? in.u64("counter count") : 1;
    in.skip(8 * count(times), "counter times");
    in.array(values, 8 + 8 * count(per_value), "counter values");
  }
};

/// Turns the kernel's records into ours.
template <class Sink>
class record_decoder {
 public:
  explicit record_decoder(Sink& take) noexcept : sink_(&take) { info_.format = file_format::perf_data; }

  const trace_info& info() const noexcept { return info_; }

  result<void> add_event(const cursor& attribute, cursor ids) {
    PROFCORE_DETAIL_TRY(ids.status());
    events_.push_back(event_layout::parse(attribute));
    if (events_.back().records_calls_only()) {
      return fail(
          errc::unsupported, attribute.where(),
          {"'--call-graph lbr' recorded calls in place of branches; record with 'perf record -b --call-graph fp'"});
    }
    while (ids.remaining() >= 8) event_by_id_[ids.u64("event id")] = events_.size() - 1;
    return {};
  }

  /// 0 if the record has no time.
  std::uint64_t time_of(const data_record& record) const noexcept {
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
    return offer(*sink_, file_identity{path, hex_string(field.substr(0, 20).substr(0, size))});
  }

 private:
  static std::uint64_t word_at(const data_record& record, std::size_t offset) noexcept {
    const byte_span body = record.body.rest();
    return body.size() >= 8 && offset <= body.size() - 8 ? load<std::uint64_t>(&body[offset], record.body.order())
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
  const event_layout* event_of(const data_record& record) const noexcept {
    using enum event_layout::field;
    if (events_.size() <= 1) return events_.empty() ? nullptr : events_.data();
    const event_layout& first = events_[0];
    if (!first.has(identifier | id)) return &first;
    const std::uint64_t key =
        record.type == record_type::sample
            ? word_at(record, first.has(identifier) ? 0 : first.size_of(ip | tid | time | address))
            : word_from_end(record, first.has(identifier) ? 8 : first.size_of(id | stream_id | cpu));
    const std::size_t* const index = event_by_id_.find(key);
    return index != nullptr ? &events_[*index] : &first;
  }

  result<void> decode_sample(data_record& record) {
    using enum event_layout::field;
    const event_layout* const event = event_of(record);
    cursor& in = record.body;
    if (event == nullptr)
      return fail(errc::malformed, in.where(), {"a sample comes before any description of its event"});
    branch_sample<> taken;
    in.skip(event->size_of(identifier), "event id");
    if (event->has(ip)) taken.ip = in.u64("instruction pointer");
    if (event->has(tid)) {
      taken.pid = pid_in(in);
      in.skip(4, "thread id");
    }
    in.skip(event->size_of(time | address | id | stream_id | cpu | period), "sample fields");
    if (event->has(read)) event->skip_read_values(in);
    if (event->has(call_chain)) taken.frames = read_frames(in);
    if (event->has(raw)) in.skip(in.u32("raw data size"), "raw data");
    if (event->has(branch_stack)) taken.branches = read_branches(in, *event);
    PROFCORE_DETAIL_TRY(in.status());
    note_sample(info_, taken, false);
    return deliver(*sink_, taken);
  }

  std::span<const std::uint64_t> read_frames(cursor& in) {
    constexpr std::uint64_t first_marker = 0 - std::uint64_t{4095};
    frames_.clear();
    for (std::size_t left = in.count(in.u64("call chain length"), 8, "call chain"); left > 0; --left) {
      const std::uint64_t frame = in.u64("frame");
      if (frame < first_marker) frames_.push_back(frame);
    }
    return frames_;
  }

  std::span<const branch<>> read_branches(cursor& in, const event_layout& event) {
    constexpr std::size_t entry_size = 24;
    const std::uint64_t count = in.u64("branch count");
    if (event.has_branch_index()) in.skip(8, "branch index");
    const byte_span entries = in.array(count, entry_size, "branch stack");
    const std::endian order = in.order();
    const unsigned mispredicted = order == std::endian::little ? 0 : 63;
    branches_.resize(entries.size() / entry_size);
    const std::byte* entry = entries.data();
    for (branch<>& out : branches_) {
      out = {load<std::uint64_t>(entry, order), load<std::uint64_t>(entry + 8, order),
             (load<std::uint64_t>(entry + 16, order) >> mispredicted & 1) != 0};
      entry += entry_size;
    }
    return branches_;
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
    return offer(*sink_, mapped);
  }

  result<void> decode_start(data_record& record) {
    // On a change of name this flag marks `exec`. On a fork it marks one that perf made up for a running process.
    const bool is_exec = record.has_flag(13), is_fork = record.type == record_type::fork;
    process_start started{pid_in(record.body)};
    if (is_fork) started.parent = pid_in(record.body);
    PROFCORE_DETAIL_TRY(record.body.status());
    if (is_fork == is_exec || started.pid == started.parent) return {};
    return offer(*sink_, started);
  }

  Sink* sink_;
  trace_info info_;
  std::vector<event_layout> events_;
  table<std::uint64_t, std::size_t> event_by_id_;
  std::vector<std::uint64_t> frames_;
  std::vector<branch<>> branches_;
};

}  // namespace profcore::inline v1::trace::detail
