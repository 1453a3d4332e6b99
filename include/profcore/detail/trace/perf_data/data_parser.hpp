#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/trace/perf_data/record_decoder.hpp"
#include "profcore/detail/trace/perf_data/record_source.hpp"
#include "profcore/detail/trace/perf_data/reorder_queue.hpp"

namespace profcore::inline v1::trace::detail {

/// Reads perf.data from front to back, so that a pipe will do.
template <address_width IntPtrT>
class data_parser {
 public:
  data_parser(sample_sink_ref<IntPtrT> take, const scan_options& options)
      : options_(&options), batch_(take), decoder_(batch_, options) {}

  /// `whole` is all of `in`, if that is at hand. `threads` are the other files of its directory.
  result<trace_info> parse(input& in, byte_span whole, std::span<const std::unique_ptr<input>> threads = {}) && {
    PROFCORE_DETAIL_TRY(in_file(batch_.flush_before(read_files(in, whole, threads)), in.name()));
    result<trace_info> info = decoder_.conclude();
    if (!info) return info.error().in_file(in.name());
    if (header_.has(data_feature::directory) && threads.empty() && info->samples == 0) {
      return fail(errc::empty,
                  {"this is only a part of what 'perf record --threads' wrote; name the whole directory"})
          .in_file(in.name());
    }
    warn_of_losses(*info);
    return info;
  }

 private:
  result<void> read_files(input& in, byte_span whole, std::span<const std::unique_ptr<input>> threads) {
    sources_.reserve(threads.size() + 1);
    record_source<>& main = sources_.emplace_back(in, *options_);
    PROFCORE_DETAIL_TRY(read_header(main));
    read_features_early(whole);
    main.start(header_.order, header_.data_end());
    for (const auto& each : threads) sources_.emplace_back(*each, *options_).start(header_.order, max_u64);
    PROFCORE_DETAIL_TRY(read_records());
    PROFCORE_DETAIL_TRY(queue_.release_all(decode()));
    if (!main.is_cut()) PROFCORE_DETAIL_TRY(read_identities(main));
    return decoder_.give_up_deferred();
  }

  auto decode() {
    return [this](byte_span record, record_place place) {
      return in_file(decoder_.decode({record, header_.order, place.offset}), sources_[place.file].name());
    };
  }

  void warn_of_losses(const trace_info& info) const {
    const record_source<>& main = sources_[0];
    const auto warn_of = [&](const record_source<>& source, const diagnostic& warning) {
      warn(options_->on_warning, warning.in_file(source.name()));
    };
    for (const record_source<>& each : sources_) {
      if (each.is_cut())
        warn_of(each, fail(errc::truncated, at_offset(each.offset()),
                           {"the recording is cut off here; what came before is kept"}));
    }
    if (!main.is_cut() && !header_.is_pipe && header_.data_size == 0)
      warn_of(main, fail(errc::truncated, at_offset(main.offset()),
                         {"'perf record' did not finish this file; what it wrote is kept"}));
    if (info.lost_events != 0)
      warn_of(main, fail(errc::data_loss, {"perf lost ", counted(info.lost_events, "event"),
                                           " while recording; raise its --mmap-pages"}));
    if (decoder_.unjoined() != 0)
      warn_of(main, fail(errc::data_loss,
                         {"the deferred call stack of ", counted(decoder_.unjoined(), "sample"), " never came"}));
  }

  result<void> read_header(record_source<>& main) {
    result<byte_span> head = main.look(data_header::file_size);
    if (!head) return head.error();
    const result<data_header> header = data_header::parse(*head);
    if (!header) return header.error();
    header_ = *header;
    if (header_.is_pipe) return main.skip(data_header::pipe_size);
    if (header_.attributes_offset > header_.data_offset) {
      return fail(
          errc::unsupported, at_offset(24),
          {"the events are described after their samples; print the file with 'perf script --show-mmap-events "
           "-F ip,brstack'"});
    }
    head = main.look(header_.data_offset);
    if (!head) return head.error();
    PROFCORE_DETAIL_TRY(read_events(*head));
    return main.skip(header_.data_offset);
  }

  result<void> read_events(byte_span head) {
    cursor in(head, header_.order);
    in.seek(header_.attributes_offset, "event descriptions");
    std::uint64_t room_for_ids = head.size();
    cursor entries = in.sub(header_.attributes_size, "event descriptions");
    while (!entries.at_end()) {
      const cursor attribute = entries.sub(header_.attribute_size - 16, "event description");
      const std::uint64_t offset = entries.u64("offset of event ids"), size = entries.u64("size of event ids");
      if (!entries) break;
      if (size > room_for_ids)
        return fail(errc::malformed, entries.where(), {"the event ids do not fit in the header"});
      room_for_ids -= size;
      in.seek(size != 0 ? offset : 0, "event ids");
      PROFCORE_DETAIL_TRY(decoder_.add_event(attribute, in.sub(size, "event ids")));
    }
    return entries.status();
  }

  /// Each file is nearly in order of time, so the one whose next record is the oldest goes on.
  result<void> read_records() {
    using turn = std::pair<std::uint64_t, std::size_t>;  // A time, and a file.
    std::priority_queue<turn, std::vector<turn>, std::greater<>> turns;
    std::vector<byte_span> heads(sources_.size());
    for (std::size_t file = 0; file < sources_.size(); ++file) turns.emplace(0, file);
    while (!turns.empty()) {
      auto [time, file] = turns.top();
      turns.pop();
      for (;;) {
        if (!heads[file].empty()) PROFCORE_DETAIL_TRY(take(heads[file], time, {file, sources_[file].offset()}));
        const result<byte_span> next = sources_[file].next();
        if (!next) return next.error().in_file(sources_[file].name());
        if (next->empty()) break;
        heads[file] = *next;
        time = time_of({*next, header_.order, 0});
        if (turns.empty() || turn{time, file} < turns.top()) continue;
        turns.emplace(time, file);
        break;
      }
    }
    return {};
  }

  /// 0 for a record that need not wait.
  std::uint64_t time_of(const data_record& record) noexcept {
    const std::uint64_t time = record.type < record_type::attribute ? decoder_.time_of(record) : 0;
    return time != max_u64 ? time : 0;
  }

  result<void> take(byte_span bytes, std::uint64_t time, record_place place) {
    if (time != 0) {
      queue_.push(time, bytes, place);
      return queue_.bytes_held() > options_->reorder_bytes ? queue_.release_older_half(decode()) : result<void>{};
    }
    data_record record(bytes, header_.order, place.offset);
    if (record.type == record_type::finished_round)
      return sources_.size() == 1 && !sources_[0].is_compressed() ? queue_.end_round(decode()) : result<void>{};
    if (record.type == record_type::attribute) {
      cursor sized = record.body;
      sized.skip(4, "event type");
      const cursor attribute = record.body.sub(sized.u32("size of the event description"), "event description");
      return decoder_.add_event(attribute, record.body);
    }
    if (record.type == record_type::feature &&
        record.body.u64("feature") == static_cast<unsigned>(data_feature::event_names))
      decoder_.name_events(record.body);
    return decode()(bytes, place);
  }

  /// Build ids and names follow the samples. Damage to the ids is reported when the parser gets there.
  void read_features_early(byte_span whole) {
    const auto section = [&](data_feature wanted) {
      cursor in(header_.entry_of(wanted) != 0 ? whole : byte_span{}, header_.order);
      in.seek(header_.entry_of(wanted), "feature table");
      const std::uint64_t offset = in.u64("feature offset"), size = in.u64("feature size");
      in.seek(offset, "feature");
      return in.sub(size, "feature");
    };
    static_cast<void>(decode_identities(section(data_feature::build_ids)));
    decoder_.name_events(section(data_feature::event_names));
  }

  result<void> read_identities(record_source<>& main) {
    if (header_.entry_of(data_feature::build_ids) == 0) return {};
    result<cursor> entry = main.section(header_.entry_of(data_feature::build_ids), 16);
    if (!entry) return entry.error();
    const std::uint64_t offset = entry->u64("feature offset"), size = entry->u64("feature size");
    if (main.is_cut() || size == 0) return {};
    const result<cursor> list = main.section(offset, size);
    if (!list) return list.error();
    return main.is_cut() ? result<void>{} : decode_identities(*list);
  }

  result<void> decode_identities(cursor list) {
    while (list && !list.at_end()) {
      const std::uint64_t offset = list.offset();
      const std::size_t size =
          list.remaining() >= 8 ? profcore::detail::load<std::uint16_t>(&list.rest()[6], list.order()) : 0;
      const byte_span entry = list.bytes(size < 8 ? 8 : size, "build id entry");
      if (list) PROFCORE_DETAIL_TRY(decoder_.decode_identity({entry, list.order(), offset}));
    }
    return list.status();
  }

  const scan_options* options_;
  sample_batch<IntPtrT> batch_;
  record_decoder<IntPtrT> decoder_;
  reorder_queue<> queue_;
  data_header header_;
  std::vector<record_source<>> sources_;  // The file with the header comes first.
};

}  // namespace profcore::inline v1::trace::detail
