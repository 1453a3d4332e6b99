#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/trace/perf_data/data_parser.hpp"
#include "profcore/detail/trace/read/sample_batch.hpp"
#include "profcore/detail/trace/read/sample_notes.hpp"

namespace profcore::inline v1::trace::detail {

/// Turns the kernel's records into those of a `sample_sink`.
template <address_width IntPtrT>
class branch_output {
 public:
  static constexpr bool splits_groups = false;

  branch_output(sample_sink_ref<IntPtrT> sink, const scan_options& options) : batch_(sink), options_(&options) {
    info_.format = file_format::perf_data;
  }

  result<bool> admits(const event_table<>& events, const known_event& event) {
    if (numbers_.size() <= event.index) numbers_.resize(events.all().size(), no_index);
    std::uint32_t& number = numbers_[event.index];
    if (number != no_index) return census_.admits(number);
    number = census_.number(events.name_of(event), options_->event, event.default_name());
    if (!census_.admits(number)) return false;
    info_.has_copied_stacks |= event.has_copied_stacks();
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

  result<void> take(const stored_sample& taken, const known_event&) {
    note_sample(info_, !taken.branches.empty(), !taken.frames.empty(), false);
    const unsigned mispredicted = taken.order == std::endian::little ? 0 : 63;
    const std::span<branch<IntPtrT>> branches(batch_.room_for(taken.branch_count()), taken.branch_count());
    for (std::size_t i = 0; i < branches.size(); ++i) {
      branches[i] = {narrow<IntPtrT>(taken.branch_word(i, 0)), narrow<IntPtrT>(taken.branch_word(i, 1)),
                     (taken.branch_word(i, 2) >> mispredicted & 1) != 0};
    }
    return batch_.add({branches, narrowed(taken.frames), narrow<IntPtrT>(taken.ip), 1, taken.pid});
  }

  result<void> take(data_record& record) {
    std::string id_text;
    if (record.type == record_type::map || record.type == record_type::map2) {
      const result<mapping> mapped = mapping_in(record, id_text);
      ++info_.mappings;
      return mapped ? batch_(*mapped) : mapped.error();
    }
    if (record.type == record_type::build_id) {
      const result<file_identity> identity = identity_in(record, id_text);
      return identity ? batch_(*identity) : identity.error();
    }
    return record.type == record_type::fork || record.type == record_type::command ? take_start(record)
                                                                                   : result<void>{};
  }

  result<trace_info> conclude(result<void> parsed) {
    PROFCORE_DETAIL_TRY(batch_.flush_before(std::move(parsed)));
    result<std::string> name = census_.conclude(options_->event);
    if (!name) return std::move(name).error();
    info_.event = *std::move(name);
    return info_;
  }

 private:
  std::span<const IntPtrT> narrowed(std::span<const std::uint64_t> frames) {
    if constexpr (sizeof(IntPtrT) == 8) {
      return frames;
    } else {
      frames_.clear();
      for (const std::uint64_t frame : frames) frames_.push_back(narrow<IntPtrT>(frame));
      return frames_;
    }
  }

  result<void> take_start(data_record& record) {
    // On a change of name this flag marks `exec`. On a fork it marks one that perf made up for a running process.
    const bool is_exec = record.has_flag(13), is_fork = record.type == record_type::fork;
    process_start started{pid_in(record.body)};
    if (is_fork) started.parent = pid_in(record.body);
    PROFCORE_DETAIL_TRY(record.body.status());
    if (is_fork == is_exec || started.pid == started.parent) return {};
    return batch_(started);
  }

  sample_batch<IntPtrT> batch_;
  const scan_options* options_;
  trace_info info_;
  event_census<> census_;
  std::vector<std::uint32_t> numbers_;  // Of each event in the census, from its first sample on.
  std::vector<IntPtrT> frames_;
};

/// `whole` and `threads` are as for `data_parser`. Its errors name the file.
template <address_width IntPtrT>
result<trace_info> parse_perf_data(input& in, sample_sink_ref<IntPtrT> take, const scan_options& options,
                                   byte_span whole, std::span<const std::unique_ptr<input>> threads = {}) {
  branch_output<IntPtrT> out(take, options);
  data_parser parser(out, options);
  result<trace_info> info = out.conclude(parser.parse(in, whole, threads));
  if (!info) return info.error().in_file(in.name());
  info->lost_events = parser.decoder().lost();
  parser.warn_of_losses();
  return info;
}

}  // namespace profcore::inline v1::trace::detail
