#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "profcore/detail/base/sort.hpp"
#include "profcore/detail/io/input.hpp"
#include "profcore/detail/trace/data_records.hpp"

namespace profcore::inline v1::trace::detail {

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

  /// Where the offset and size of the list of build ids are, or 0.
  std::uint64_t build_id_entry() const noexcept {
    if (data_size == 0 || (features & 4) == 0) return 0;
    return saturating_add(data_end(), 16 * static_cast<std::uint64_t>(std::popcount(features & 3)));
  }
  /// A pipe gives no size, and neither does a file whose `perf record` was killed.
  std::uint64_t data_end() const noexcept {
    return data_size == 0 ? max_u64 : saturating_add(data_offset, data_size);
  }
};

template <class Sink>
result<void> decode_identities(record_decoder<Sink>& decoder, cursor list) {
  while (list && !list.at_end()) {
    const std::uint64_t offset = list.offset();
    const std::size_t size = list.remaining() >= 8 ? load<std::uint16_t>(&list.rest()[6], list.order()) : 0;
    const byte_span entry = list.bytes(size < 8 ? 8 : size, "build id entry");
    if (list) PROFCORE_DETAIL_TRY(decoder.decode_identity({entry, list.order(), offset}));
  }
  return list.status();
}

/// The build ids follow the samples. Where the whole file is at hand, this hands them over first.
template <class Sink>
void offer_identities_early(byte_span file, Sink& take) {
  const result<data_header> header = data_header::parse(file);
  if (!header || header->build_id_entry() == 0) return;
  cursor in(file, header->order);
  in.seek(header->build_id_entry(), "feature table");
  const std::uint64_t offset = in.u64("feature offset"), size = in.u64("feature size");
  in.seek(offset, "build id list");
  record_decoder<Sink> decoder(take);
  static_cast<void>(decode_identities(decoder, in.sub(size, "build id list")));  // The parser reports any damage.
}

/// Holds records back until they can be released in order of time. Each processor has a buffer of its own, and
/// perf empties them in rounds, so a record can be older than those of the last round but not of the one before.
template <class = void>
class reorder_queue {
 public:
  using consumer = function_ref<result<void>(byte_span record, std::uint64_t offset)>;

  std::uint64_t bytes_held() const noexcept { return bytes_.size() + held_.size() * sizeof(entry); }

  void push(std::uint64_t time, byte_span record, std::uint64_t offset) {
    held_.push_back({time, offset, bytes_.size(), record.size()});
    bytes_.put(record);
    if (time > newest_) newest_ = time;
  }

  result<void> end_round(consumer take) { return release(std::exchange(safe_time_, newest_), held_.size(), take); }
  result<void> release_older_half(consumer take) { return release(max_u64, held_.size() / 2 + 1, take); }
  result<void> release_all(consumer take) { return release(max_u64, held_.size(), take); }

 private:
  struct entry {
    std::uint64_t time, offset;
    std::size_t start, size;
  };

  result<void> release(std::uint64_t latest, std::size_t most, consumer take) {
    for (const std::uint32_t i : sorted_order(
             held_.size(), [&](std::uint32_t a, std::uint32_t b) { return held_[a].time < held_[b].time; })) {
      if (held_[i].time > latest || most-- == 0) break;
      PROFCORE_DETAIL_TRY(
          take(bytes_.bytes().subspan(held_[i].start, std::exchange(held_[i].size, 0)), held_[i].offset));
    }
    std::size_t kept = 0, end = 0;
    for (entry each : held_) {
      if (each.size == 0) continue;
      std::memmove(bytes_.data() + end, bytes_.data() + each.start, each.size);
      each.start = std::exchange(end, end + each.size);
      held_[kept++] = each;
    }
    held_.resize(kept);
    bytes_.resize(end);
    return {};
  }

  std::vector<entry> held_;
  byte_buffer bytes_;
  std::uint64_t newest_ = 0, safe_time_ = 0;
};

/// Reads perf.data from front to back, so that a pipe will do.
template <class Sink>
class data_parser {
 public:
  data_parser(input& in, Sink& take, const scan_options& options)
      : in_(&in), options_(&options), decoder_(take), unpack_(options.unpack_zstd) {}

  result<trace_info> parse() {
    PROFCORE_DETAIL_TRY(read_header());
    PROFCORE_DETAIL_TRY(read_records());
    PROFCORE_DETAIL_TRY(queue_.release_all(decode()));
    if (!is_cut_ && header_.build_id_entry() != 0) PROFCORE_DETAIL_TRY(read_identities());
    if (is_cut_ || !unpacked_.empty()) {
      warn_of(
          fail(errc::truncated, at_offset(offset_), {"the recording is cut off here; what came before is kept"}));
    } else if (!header_.is_pipe && header_.data_size == 0) {
      warn_of(fail(errc::truncated, at_offset(offset_),
                   {"'perf record' did not finish this file; what it wrote is kept"}));
    }
    if (const std::uint64_t lost = decoder_.info().lost_events; lost != 0) {
      warn_of(fail(errc::data_loss,
                   {"perf lost ", counted(lost, "event"), " while recording; raise its --mmap-pages"}));
    }
    return decoder_.info();
  }

 private:
  auto decode() {
    return
        [this](byte_span record, std::uint64_t offset) { return decoder_.decode({record, header_.order, offset}); };
  }
  void warn_of(const diagnostic& warning) const { warn(options_->on_warning, warning.in_file(in_->name())); }

  /// The next `size` bytes, or as many as there are.
  result<byte_span> look(std::uint64_t size) {
    const std::uint64_t most = options_->limits.max_buffered_bytes;
    if (size > most || size > SIZE_MAX / 2) {
      return fail(errc::limit_exceeded, at_offset(offset_),
                  {"a section of ", size, " bytes is larger than the limit of ", most, " (max_buffered_bytes)"});
    }
    result<byte_span> ahead = in_->peek(to_size(size));
    if (ahead && ahead->size() > size) return ahead->first(to_size(size));
    return ahead;
  }

  result<void> skip(std::uint64_t size) {
    while (size > 0 && !is_cut_) {
      const result<byte_span> ahead = in_->peek(1);
      if (!ahead) return ahead.error();
      const std::size_t step = ahead->size() < size ? ahead->size() : to_size(size);
      is_cut_ = step == 0;
      in_->consume(step);
      offset_ += step;
      size -= step;
    }
    return {};
  }

  result<void> read_header() {
    result<byte_span> head = look(data_header::file_size);
    if (!head) return head.error();
    const result<data_header> header = data_header::parse(*head);
    if (!header) return header.error();
    header_ = *header;
    if (header_.is_pipe) return skip(data_header::pipe_size);
    if (header_.attributes_offset > header_.data_offset) {
      return fail(
          errc::unsupported, at_offset(24),
          {"the events are described after their samples; print the file with 'perf script --show-mmap-events "
           "-F ip,brstack'"});
    }
    head = look(header_.data_offset);
    if (!head) return head.error();
    PROFCORE_DETAIL_TRY(read_events(*head));
    return skip(header_.data_offset);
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

  result<std::size_t> size_of_record(byte_span head) const {
    const std::size_t size = load<std::uint16_t>(&head[6], header_.order);
    if (size >= data_record::header_size) return size;
    return fail(errc::malformed, at_offset(offset_),
                {"a record of ", size, " bytes is shorter than its own header"});
  }

  result<void> read_records() {
    while (offset_ < header_.data_end() && !is_cut_) {
      result<byte_span> bytes = look(data_record::header_size);
      if (!bytes) return bytes.error();
      if (bytes->empty() && header_.data_size == 0) break;
      if (is_cut_ = bytes->size() < data_record::header_size; is_cut_) break;
      const result<std::size_t> size = size_of_record(*bytes);
      if (!size) return size.error();
      bytes = look(*size);
      if (!bytes) return bytes.error();
      if (is_cut_ = bytes->size() < *size; is_cut_) break;
      data_record record(*bytes, header_.order, offset_);
      const bool is_packed = record.type == record_type::compressed || record.type == record_type::compressed2;
      PROFCORE_DETAIL_TRY(is_packed ? take_packed(record) : take(*bytes));
      const std::uint64_t payload = record.type == record_type::aux_trace      ? record.body.u64("payload size")
                                    : record.type == record_type::tracing_data ? record.body.u32("payload size")
                                                                               : 0;
      PROFCORE_DETAIL_TRY(skip(saturating_add(*size, payload)));
    }
    return {};
  }

  result<void> take(byte_span bytes) {
    data_record record(bytes, header_.order, offset_);
    if (record.type == record_type::finished_round) return queue_.end_round(decode());
    if (record.type == record_type::attribute) {
      cursor sized = record.body;
      sized.skip(4, "event type");
      const cursor attribute = record.body.sub(sized.u32("size of the event description"), "event description");
      return decoder_.add_event(attribute, record.body);
    }
    const std::uint64_t time = record.type < record_type::attribute ? decoder_.time_of(record) : 0;
    if (time == 0 || time == max_u64) return decoder_.decode(record);
    queue_.push(time, bytes, offset_);
    return queue_.bytes_held() > options_->reorder_bytes ? queue_.release_older_half(decode()) : result<void>{};
  }

  result<void> take_packed(data_record record) {
    if (!unpack_) {
      return fail(errc::unsupported, at_offset(offset_),
                  {"the records are compressed with zstd ('perf record -z'); convert them with 'perf script "
                   "--show-mmap-events -F ip,brstack -i FILE'"});
    }
    cursor& in = record.body;
    const std::uint64_t size = record.type == record_type::compressed2 ? in.u64("compressed size") : in.remaining();
    const byte_span packed = in.bytes(size, "compressed records");
    PROFCORE_DETAIL_TRY(in.status());
    PROFCORE_DETAIL_TRY(unpack_(packed, unpacked_));
    byte_span rest = as_bytes(unpacked_);
    while (rest.size() >= data_record::header_size) {
      const result<std::size_t> inner = size_of_record(rest);
      if (!inner) return inner.error();
      if (*inner > rest.size()) break;
      PROFCORE_DETAIL_TRY(take(rest.first(*inner)));
      rest = rest.subspan(*inner);
    }
    unpacked_.erase(0, unpacked_.size() - rest.size());
    return {};
  }

  /// Moves forward to a section, and marks the file as cut if it is not all there.
  result<cursor> section(std::uint64_t offset, std::uint64_t size) {
    if (offset < offset_)
      return fail(errc::malformed, at_offset(offset_), {"a section overlaps the data before it"});
    PROFCORE_DETAIL_TRY(skip(offset - offset_));
    const result<byte_span> bytes = look(size);
    if (!bytes) return bytes.error();
    is_cut_ = is_cut_ || bytes->size() < size;
    return cursor(*bytes, header_.order, offset_);
  }

  result<void> read_identities() {
    result<cursor> entry = section(header_.build_id_entry(), 16);
    if (!entry) return entry.error();
    const std::uint64_t offset = entry->u64("feature offset"), size = entry->u64("feature size");
    if (is_cut_ || size == 0) return {};
    const result<cursor> list = section(offset, size);
    if (!list) return list.error();
    return is_cut_ ? result<void>{} : decode_identities(decoder_, *list);
  }

  input* in_;
  const scan_options* options_;
  record_decoder<Sink> decoder_;
  decltype(scan_options::unpack_zstd) unpack_;
  reorder_queue<> queue_;
  data_header header_;
  std::string unpacked_;
  std::uint64_t offset_ = 0;
  bool is_cut_ = false;
};

}  // namespace profcore::inline v1::trace::detail
