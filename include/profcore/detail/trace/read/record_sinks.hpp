#pragma once

#include <span>
#include <type_traits>

#include "profcore/detail/io/erased.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Delivers a record to the `Sink` at `take`, which is free to ignore its type.
template <class Sink, class Record>
result<void> offer(void* take, const Record& record) {
  if constexpr (record_sink<Sink, Record>) {
    return deliver(*static_cast<Sink*>(take), record);
  } else {
    return {};
  }
}

/// A borrowed sink for the records other than samples.
class event_sink_ref {
 public:
  template <class Sink>
  explicit event_sink_ref(Sink* take) noexcept
      : sink_(const_cast<std::remove_const_t<Sink>*>(take)),
        map_(offer<Sink, mapping>),
        start_(offer<Sink, process_start>),
        identify_(offer<Sink, file_identity>) {}

  result<void> operator()(const mapping& mapped) const { return map_(sink_, mapped); }
  result<void> operator()(const process_start& started) const { return start_(sink_, started); }
  result<void> operator()(const file_identity& identity) const { return identify_(sink_, identity); }

 protected:
  void* sink_;

 private:
  result<void> (*map_)(void*, const mapping&);
  result<void> (*start_)(void*, const process_start&);
  result<void> (*identify_)(void*, const file_identity&);
};

/// A borrowed `sample_sink`. Parsers are compiled once, so they hand over many samples at a time, and the sink is
/// inlined into the loop over those.
template <address_width IntPtrT>
class sample_sink_ref : public event_sink_ref {
 public:
  using samples = std::span<const branch_sample<IntPtrT>>;

  template <class Sink>
  explicit sample_sink_ref(Sink* take) noexcept : event_sink_ref(take), loop_(for_each_sample<Sink>) {}

  result<void> take(samples batch) const { return loop_(sink_, batch); }

 private:
  template <class Sink>
  static result<void> for_each_sample(void* take, samples batch) {
    for (const branch_sample<IntPtrT>& each : batch) PROFCORE_DETAIL_TRY(deliver(*static_cast<Sink*>(take), each));
    return {};
  }

  result<void> (*loop_)(void*, samples);
};

}  // namespace profcore::inline v1::trace::detail
