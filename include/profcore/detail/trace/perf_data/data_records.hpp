#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"

// The records of perf.data, as perf_event_open(2) and perf's own file format lay them out.

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

enum class data_feature : std::uint8_t { build_ids = 2, os_release = 4, event_names = 12, directory = 24 };

struct data_header {
  static constexpr std::size_t pipe_size = 16, file_size = 104;

  std::endian order = std::endian::little;
  bool is_pipe = false;
  std::uint64_t attribute_size = 0, attributes_offset = 0, attributes_size = 0;
  std::uint64_t data_offset = pipe_size, data_size = 0, features = 0;

  static result<data_header> parse(byte_span head) {
    data_header header;
    if (as_text(head).starts_with('2')) header.order = std::endian::big;
    cursor in(head, header.order);
    in.skip(8, "magic");
    header.is_pipe = in.u64("header size") == pipe_size;
    if (header.is_pipe) return header;
    for (std::uint64_t* field : {&header.attribute_size, &header.attributes_offset, &header.attributes_size,
                                 &header.data_offset, &header.data_size}) {
      *field = in.u64("header");
    }
    in.skip(16, "header");
    header.features = in.u64("feature bits");
    if (!in) return in.error();
    if (header.attribute_size < 64 + 16) {
      return fail(errc::malformed, at_offset(16),
                  {"an event description cannot be ", header.attribute_size, " bytes long"});
    }
    return header;
  }

  bool has(data_feature wanted) const noexcept { return (features >> static_cast<unsigned>(wanted) & 1) != 0; }

  /// Where the offset and size of a feature's section are, or 0.
  std::uint64_t entry_of(data_feature wanted) const noexcept {
    if (data_size == 0 || !has(wanted)) return 0;
    const std::uint64_t earlier = features & ((std::uint64_t{1} << static_cast<unsigned>(wanted)) - 1);
    return saturating_add(data_end(), 16 * static_cast<std::uint64_t>(std::popcount(earlier)));
  }
  /// A pipe gives no size, and neither does a file whose `perf record` was killed.
  std::uint64_t data_end() const noexcept {
    return data_size == 0 ? max_u64 : saturating_add(data_offset, data_size);
  }
};

enum class record_type : std::uint32_t {
  map = 1,
  lost = 2,
  command = 3,
  exit = 4,
  fork = 7,
  sample = 9,
  map2 = 10,
  lost_samples = 13,
  kernel_symbol = 17,
  deferred_call_chain = 22,
  attribute = 64,  // From here on, records are perf's and not the kernel's.
  tracing_data = 66,
  build_id = 67,
  finished_round = 68,
  aux_trace = 71,
  feature = 80,
  compressed = 81,
  compressed2 = 83,
};

/// What the processor was running.
enum class cpu_mode : std::uint8_t { unknown, kernel, user, hypervisor, guest_kernel, guest_user };

/// A whole record. `body` starts after its header.
struct data_record {
  static constexpr std::size_t header_size = 8;

  /// `bytes` has at least a header.
  PROFCORE_DETAIL_ALWAYS_INLINE data_record(byte_span bytes, std::endian order, std::uint64_t offset) noexcept
      : body(bytes.subspan(header_size), order, offset + header_size),
        type(static_cast<record_type>(profcore::detail::load<std::uint32_t>(bytes.data(), order))),
        misc(profcore::detail::load<std::uint16_t>(&bytes[4], order)) {}

  bool has_flag(unsigned bit) const noexcept { return (misc >> bit & 1) != 0; }
  cpu_mode mode() const noexcept { return static_cast<cpu_mode>(misc & 7); }

  cursor body;
  record_type type;
  std::uint32_t misc;
};

struct counter_value {
  std::uint64_t value = 0, id = 0;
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
    user_stack = 1 << 13,
    identifier = 1 << 16,
  };

  std::uint32_t type = 0;
  std::uint64_t config = 0, fields = 0, read_format = 0, branch_type = 0;
  std::uint64_t fixed_period = 0;  // 0 if the kernel adjusts it to keep a frequency.
  bool is_inherited = false;
  bool has_trailer = false;  // Records other than samples end in the sample's identifying fields.
  bool lacks_user_frames = false;

  static event_layout parse(cursor attribute) noexcept {
    event_layout layout;
    layout.type = attribute.u32("event type");
    attribute.skip(4, "size of the event description");
    layout.config = attribute.u64("event configuration");
    const std::uint64_t period_or_frequency = attribute.u64("sample period");
    layout.fields = attribute.u64("sample type");
    layout.read_format = attribute.u64("read format");
    const std::uint64_t flags = attribute.u64("event flags");
    const auto has_flag = [&](unsigned bit) {
      return (flags >> (attribute.order() == std::endian::little ? bit : 63 - bit) & 1) != 0;
    };
    layout.is_inherited = has_flag(1);
    layout.fixed_period = has_flag(10) ? 0 : period_or_frequency;
    layout.has_trailer = has_flag(18);
    layout.lacks_user_frames = has_flag(22);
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
  /// As `--call-graph dwarf` has them.
  bool has_copied_stacks() const noexcept { return lacks_user_frames && has(user_stack); }

  /// The kinds of branch, as `perf record -j` spells them, if it did not record all.
  std::string branch_filter() const {
    constexpr std::uint64_t any = 1 << 3;
    static constexpr struct {
      unsigned bit;
      const char* name;
    } filters[] = {{4, "any_call"}, {5, "any_ret"}, {6, "ind_call"}, {7, "abort_tx"},
                   {8, "in_tx"},    {10, "cond"},   {12, "ind_jmp"}, {13, "call"}};
    std::string names;
    for (const auto& [bit, name] : filters) {
      if ((branch_type >> bit & 1) != 0) names += concat({names.empty() ? "" : ",", name});
    }
    return has(branch_stack) && (branch_type & any) == 0 ? names : std::string();
  }

  /// What perf calls the event by default. On a machine with two kinds of core, the upper half says which.
  std::string default_name() const {
    enum : std::uint32_t { hardware, software, first_raw = 4 };
    static constexpr const char* of_hardware[] = {
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    static constexpr const char* of_software[] = {"cpu-clock",        "task-clock",     "page-faults",
                                                  "context-switches", "cpu-migrations", "minor-faults",
                                                  "major-faults"};
    const auto low = static_cast<std::uint32_t>(config);
    if (type == hardware && low < std::size(of_hardware)) return of_hardware[low];
    if (type == software && config < std::size(of_software)) return of_software[low];
    const std::string digits = concat({hex{config}}).substr(2);
    return type >= first_raw ? "r" + digits : concat({"type", type, "-", digits});
  }

  /// Whether samples hold the counters of a group, each with the id of its event.
  bool reads_counters() const noexcept { return has(read) && (read_format & 4) != 0; }

  /// Replaces `counters` with those of a sample.
  void read_counters(cursor& in, std::vector<counter_value>& counters) const {
    constexpr std::uint64_t times = 3, with_id = 4, group = 8, with_lost = 16;
    const auto size_in_format = [&](std::uint64_t bits) {
      return 8 * static_cast<std::size_t>(std::popcount(read_format & bits));
    };
    const bool is_group = (read_format & group) != 0;
    const std::uint64_t count = is_group ? in.u64("counter count") : 1;
    if (is_group) in.skip(size_in_format(times), "counter times");
    counters.resize(in.count(count, 8 + size_in_format(with_id | with_lost), "counter values"));
    for (counter_value& each : counters) {
      each.value = in.u64("counter value");
      if (!is_group) in.skip(size_in_format(times), "counter times");
      each.id = (read_format & with_id) != 0 ? in.u64("counter id") : 0;
      in.skip(size_in_format(with_lost), "lost count");
    }
  }
};

}  // namespace profcore::inline v1::trace::detail
