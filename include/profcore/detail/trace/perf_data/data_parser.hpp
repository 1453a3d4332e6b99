#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/trace/perf_data/record_decoder.hpp"
#include "profcore/detail/trace/perf_data/record_source.hpp"
#include "profcore/detail/trace/perf_data/reorder_queue.hpp"

namespace profcore::inline v1::trace::detail {

/// Reads perf.data from front to back, so that a pipe will do. `Out` is as for `record_decoder`.
template <class Out>
class data_parser {
 public:
  data_parser(Out& out, const scan_options& options) : options_(&options), decoder_(out, options) {}

  /// `whole` is all of `in`, if that is at hand. `threads` are the other files of its directory.
  result<void> parse(input& in, byte_span whole, std::span<const std::unique_ptr<input>> threads = {}) {
    PROFCORE_DETAIL_TRY(in_file(read_files(in, whole, threads), in.name()));
    if (!header_.has(data_feature::directory) || !threads.empty() || decoder_.has_samples()) return {};
    return fail(errc::empty,
                {"this is only a part of what 'perf record --threads' wrote; name the whole directory"})
        .in_file(in.name());
  }

  const record_decoder<Out>& decoder() const noexcept { return decoder_; }
  /// As `uname -r` gave it, or nothing.
  const std::string& os_release() const noexcept { return os_release_; }

  void warn_of_losses() const {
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
    if (decoder_.lost() != 0)
      warn_of(main, fail(errc::data_loss, {"perf lost ", counted(decoder_.lost(), "event"),
                                           " while recording; raise its --mmap-pages"}));
    if (decoder_.unjoined() != 0)
      warn_of(main, fail(errc::data_loss,
                         {"the deferred call stack of ", counted(decoder_.unjoined(), "sample"), " never came"}));
  }

 private:
  result<void> read_files(input& in, byte_span whole, std::span<const std::unique_ptr<input>> threads) {
    sources_.reserve(threads.size() + 1);
    record_source<>& main = sources_.emplace_back(in, *options_);
    PROFCORE_DETAIL_TRY(read_header(main, whole));
    read_features_early(whole);
    main.start(header_.order, header_.data_end());
    for (const auto& each : threads) sources_.emplace_back(*each, *options_).start(header_.order, max_u64);
    PROFCORE_DETAIL_TRY(read_records());
    PROFCORE_DETAIL_TRY(queue_.release_all(decode()));
    if (!main.is_cut()) PROFCORE_DETAIL_TRY(read_features(main, whole.empty()));
    return decoder_.give_up_deferred();
  }

  auto decode() {
    return [this](byte_span bytes, record_place place) {
      data_record record(bytes, header_.order, place.offset);
      result<void> decoded = decoder_.decode(record);
      if (!decoded) decoded = decoded.error().in_file(sources_[place.file].name());
      return decoded;
    };
  }

  result<void> read_header(record_source<>& main, byte_span whole) {
    result<byte_span> head = main.look(data_header::file_size);
    if (!head) return head.error();
    const result<data_header> header = data_header::parse(*head);
    if (!header) return header.error();
    header_ = *header;
    if (header_.is_pipe) return main.skip(data_header::pipe_size);
    const bool are_events_late = header_.attributes_offset > header_.data_offset;
    if (are_events_late && whole.empty()) {
      return fail(errc::unsupported, at_offset(24),
                  {"the events are described after their samples, so the file cannot be piped or compressed"});
    }
    head = main.look(header_.data_offset);
    if (!head) return head.error();
    PROFCORE_DETAIL_TRY(read_events(are_events_late ? whole : *head));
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
      PROFCORE_DETAIL_TRY(decoder_.events.add(attribute, in.sub(size, "event ids")));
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
    const std::uint64_t time = record.type < record_type::attribute ? decoder_.events.time_of(record) : 0;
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
      return decoder_.events.add(attribute, record.body);
    }
    if (record.type == record_type::feature) {
      const std::uint64_t feature = record.body.u64("feature");
      if (feature <= UINT8_MAX) take_names(static_cast<data_feature>(feature), record.body);
    }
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
    for (const data_feature each : {data_feature::os_release, data_feature::event_names})
      take_names(each, section(each));
  }

  void take_names(data_feature feature, cursor in) {
    if (feature == data_feature::event_names) decoder_.events.take_names(in);
    if (feature != data_feature::os_release) return;
    std::string_view release = in.text(in.u32("system release"), "system release");
    os_release_ = take_until(release, '\0');
  }

  result<void> read_features(record_source<>& main, bool with_names) {
    struct listed {
      data_feature feature;
      std::uint64_t offset = 0, size = 0;
    } sections[] = {{data_feature::build_ids}, {data_feature::os_release}, {data_feature::event_names}};
    for (auto& [feature, offset, size] : std::span(sections).first(with_names ? 3 : 1)) {
      if (header_.entry_of(feature) == 0) continue;
      result<cursor> entry = main.section(header_.entry_of(feature), 16);
      if (!entry) return entry.error();
      offset = entry->u64("feature offset");
      size = entry->u64("feature size");
    }
    for (const auto& [feature, offset, size] : sections) {
      if (main.is_cut() || size == 0) continue;
      const result<cursor> content = main.section(offset, size);
      if (feature != data_feature::build_ids) {
        if (content) take_names(feature, *content);
        continue;
      }
      if (!content) return content.error();
      if (!main.is_cut()) PROFCORE_DETAIL_TRY(decode_identities(*content));
    }
    return {};
  }

  result<void> decode_identities(cursor list) {
    while (list && !list.at_end()) {
      const std::uint64_t offset = list.offset();
      const std::size_t size =
          list.remaining() >= 8 ? profcore::detail::load<std::uint16_t>(&list.rest()[6], list.order()) : 0;
      const byte_span entry = list.bytes(size < 8 ? 8 : size, "build id entry");
      if (!list) break;
      data_record record(entry, list.order(), offset);
      record.type = record_type::build_id;
      PROFCORE_DETAIL_TRY(decoder_.decode(record));
    }
    return list.status();
  }

  const scan_options* options_;
  record_decoder<Out> decoder_;
  std::string os_release_;
  reorder_queue<> queue_;
  data_header header_;
  std::vector<record_source<>> sources_;  // The file with the header comes first.
};

}  // namespace profcore::inline v1::trace::detail
