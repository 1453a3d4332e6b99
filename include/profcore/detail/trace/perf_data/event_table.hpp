#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/trace/perf_data/data_records.hpp"

namespace profcore::inline v1::trace::detail {

struct known_event : event_layout {
  location where;
  std::uint32_t index = 0;
  // The bytes of a sample before its time, and between its thread and its period.
  std::size_t before_time = 0, before_period = 0;
};

/// The events of a perf.data, and which of them a record belongs to.
template <class = void>
class event_table {
 public:
  result<void> add(const cursor& attribute, cursor ids) {
    using enum event_layout::field;
    PROFCORE_DETAIL_TRY(ids.status());
    const event_layout layout = event_layout::parse(attribute);
    const auto index = static_cast<std::uint32_t>(events_.size());
    events_.push_back({layout, attribute.where(), index, layout.size_of(identifier | ip | tid),
                       layout.size_of(time | address | id | stream_id | cpu)});
    while (ids.remaining() >= 8) index_by_id_[ids.u64("event id")] = index;
    return {};
  }

  /// Takes the section that names the events, in their order. Any that it fails to name keep their default names.
  void take_names(cursor in) {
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

  const std::vector<known_event>& all() const noexcept { return events_; }

  std::string name_of(const known_event& event) const {
    return event.index < names_.size() && !names_[event.index].empty() ? names_[event.index] : event.default_name();
  }

  const known_event* with_id(std::uint64_t id) const {
    const std::uint32_t* const index = index_by_id_.find(id);
    return index != nullptr ? &events_[*index] : nullptr;
  }

  /// perf keeps the id in the same place for all of a file's events. Records that it made up have none.
  const known_event* event_of(const data_record& record) const noexcept {
    using enum event_layout::field;
    if (events_.size() <= 1) return events_.empty() ? nullptr : events_.data();
    const known_event& first = events_[0];
    if (!first.has(identifier | id)) return &first;
    const known_event* const found =
        with_id(record.type == record_type::sample
                    ? word_at(record, first.has(identifier) ? 0 : first.size_of(ip | tid | time | address))
                    : word_from_end(record, first.has(identifier) ? 8 : first.size_of(id | stream_id | cpu)));
    return found != nullptr ? found : &first;
  }

  /// 0 if the record has no time.
  std::uint64_t time_of(const data_record& record) const noexcept {
    using enum event_layout::field;
    const known_event* const event = event_of(record);
    if (event == nullptr || !event->has(time)) return 0;
    if (record.type == record_type::sample) return word_at(record, event->before_time);
    return event->has_trailer ? word_from_end(record, event->size_of(time | id | stream_id | cpu | identifier)) : 0;
  }

 private:
  static std::uint64_t word_at(const data_record& record, std::size_t offset) noexcept {
    const byte_span body = record.body.rest();
    return body.size() >= 8 && offset <= body.size() - 8
               ? profcore::detail::load<std::uint64_t>(&body[offset], record.body.order())
               : 0;
  }
  static std::uint64_t word_from_end(const data_record& record, std::size_t distance) noexcept {
    return word_at(record, record.body.remaining() - distance);
  }

  std::vector<known_event> events_;
  table<std::uint64_t, std::uint32_t> index_by_id_;
  std::vector<std::string> names_;
};

}  // namespace profcore::inline v1::trace::detail
