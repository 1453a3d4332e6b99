#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::trace::detail {

// What the parsers of perf.data and of scripts share.

using namespace profcore::detail;

template <address_width IntPtrT>
constexpr IntPtrT narrow(std::uint64_t address) noexcept {
  return static_cast<IntPtrT>(std::min<std::uint64_t>(address, foreign_address<IntPtrT>));
}

inline void note_sample(trace_info& info, bool has_branches, bool has_frames, bool has_count) noexcept {
  ++info.samples;
  if (has_frames) ++info.samples_with_frames;
  if (info.kind || !has_branches) return;
  const trace_kind with_frames = has_count ? trace_kind::pre_aggregated_hybrid : trace_kind::hybrid;
  info.kind = has_frames ? with_frames : trace_kind::lbr;
  info.is_pre_aggregated = has_count;
}

/// Between two entries of a complete branch stack the code ran straight, which is what ranges are counted from.
PROFCORE_DETAIL_COLD inline diagnostic refuse_filter(std::string_view filter, location where) {
  return fail(errc::unsupported, where,
              {"perf recorded only some branches (-j ", filter,
               "), so the code that ran between them is unknown; record with 'perf record -b' or '-j any,u', or ",
               "use the sampled addresses alone (", remedy::trace_ignore_branches, ")"});
}

/// An event's name without its kind of core, terms and modifiers: `cycles` of `cpu_atom/cycles/u` and `cycles:pp`.
inline std::string_view bare_event(std::string_view name) noexcept {
  if (name.find('/') != name.npos) {
    const std::string_view unit = take_until(name, '/');
    const bool is_core =
        unit == "cpu" || unit.starts_with("cpu_") || unit.starts_with("armv") || unit.starts_with("apple_");
    name = is_core ? take_until(name, '/') : unit;
  }
  const std::size_t colon = name.rfind(':');
  const bool has_modifiers =
      colon != name.npos && name.find_first_not_of("ukhpPGHSDIWebRX", colon + 1) == name.npos;
  return has_modifiers ? name.substr(0, colon) : name;
}

/// Counts the samples of each event of a trace, and says which of them to read.
template <class = void>
class event_census {
 public:
  /// `alias` is another name by which `wanted` may know the event.
  std::uint32_t number(std::string_view name, std::string_view wanted, std::string_view alias = {}) {
    const std::uint32_t id = names_.intern(name);
    if (id == events_.size())
      events_.push_back({0, wanted.empty() || wanted == name || wanted == bare_event(name) || wanted == alias});
    return id;
  }

  /// Counts a sample, and returns whether to read it.
  bool admits(std::uint32_t id) noexcept {
    ++events_[id].samples;
    return events_[id].is_chosen;
  }

  void append(const event_census& other) {
    for (std::uint32_t id = 0; id < other.names_.size(); ++id) {
      event& sum = events_[number(other.names_[id], {})];
      sum = {sum.samples + other.events_[id].samples, other.events_[id].is_chosen};
    }
  }

  /// The name of the event whose samples were read. Samples of different events measure different things.
  result<std::string> conclude(std::string_view wanted) const {
    std::vector<std::uint32_t> sampled;
    for (std::uint32_t id = 0; id < names_.size(); ++id) {
      if (events_[id].samples != 0) sampled.push_back(id);
    }
    std::string_view chosen;
    for (const std::uint32_t id : sampled) {
      if (!events_[id].is_chosen) continue;
      if (!chosen.empty() && bare_event(chosen) != bare_event(names_[id])) {
        return fail(errc::incompatible, {"the recording has samples of several events, which cannot be summed: ",
                                         list(sampled), "; pick one with ", remedy::trace_event});
      }
      if (chosen.empty()) chosen = names_[id];
    }
    if (!chosen.empty() || wanted.empty()) return std::string(chosen);
    return fail(errc::not_found, {"no sample is of the event ", quoted{wanted},
                                  sampled.empty() ? "; if this is a script, print it with 'perf script -F +event'"
                                                  : "; the recording has ",
                                  list(sampled)});
  }

 private:
  struct event {
    std::uint64_t samples;
    bool is_chosen;
  };

  std::string list(const std::vector<std::uint32_t>& ids) const {
    constexpr std::size_t most = 16;
    std::string text;
    for (std::size_t i = 0; i < std::min(ids.size(), most); ++i)
      text += concat(
          {i == 0 ? "" : ", ", quoted{names_[ids[i]]}, " (", counted(events_[ids[i]].samples, "sample"), ")"});
    return ids.size() > most ? concat({text, " and ", ids.size() - most, " more"}) : text;
  }

  string_pool names_;
  std::vector<event> events_;
};

}  // namespace profcore::inline v1::trace::detail
