#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/stale/sample/old_samples.hpp"
#include "profcore/detail/stale/sample/source_pairs.hpp"
#include "profcore/sample/normalize.hpp"

namespace profcore::inline v1::stale::detail {

/// Gives a profile the new build's names, places and checksums, and leaves its contexts and inlinees as they are.
/// That suits contexts, with which the compiler inlines as the profile says, not as the last build did.
template <class = void>
class sample_mover {
 public:
  sample_mover(const old_samples<>& samples, const source_index<>& news, const source_pairs<>& pairs,
               placed_weights& placed)
      : samples_(samples), news_(news), pairs_(pairs), placed_(placed), names_(news.functions.size()) {
    placed.resize(samples.functions());
  }

  /// In any order, and with repeats. It takes the top-level functions for whose partners `is_wanted` holds.
  std::vector<sample::function> run(function_ref<bool(std::uint32_t)> is_wanted) && {
    for (const sample::function& top : samples_.tops) {
      sample::function moved;
      if (!is_wanted(pairs_.partner(samples_.id_of(top.name))) || !move(top, moved)) continue;
      moved.context = context_of(top);
      tops_.push_back(std::move(moved));
    }
    return std::move(tops_);
  }

 private:
  const sample::function_name& name_of(std::uint32_t new_function) {
    sample::function_name& name = names_[new_function];
    return name.text().empty() ? name = news_.name_of(new_function) : name;
  }

  line_location location_of(const place_target& target, line_location old) const noexcept {
    return {target.at.offset, samples_.profile.kind.probe_based ? old.discriminator : target.at.discriminator};
  }

  /// False if the place is no longer in its function.
  bool move(std::uint32_t function, line_location& at) const noexcept {
    const place_target target = pairs_.target_of(function, samples_.place_of(at));
    if (!target.exists() || target.function != pairs_.partner(function)) return false;
    at = location_of(target, at);
    return true;
  }

  bool is_replaced(std::uint32_t caller, line_location at, const sample::function_name& callee) const {
    return pairs_.is_replaced(caller, samples_.place_of(at), samples_.id_of(callee));
  }

  /// A context is cut at a call that has left its function, since the compiler could not match what lies beyond.
  std::vector<sample::frame> context_of(const sample::function& top) {
    std::vector<sample::frame> frames;
    for (std::size_t i = 0; i < top.context.size(); ++i) {
      const sample::frame& each = top.context[i];
      const std::uint32_t caller = samples_.id_of(each.name);
      const place_target target = pairs_.target_of(caller, samples_.place_of(each.at));
      if (target.function != pairs_.partner(caller) || !target.exists()) frames.clear();
      if (is_replaced(caller, each.at, i + 1 < top.context.size() ? top.context[i + 1].name : top.name)) {
        frames.clear();
        continue;
      }
      if (target.exists()) frames.push_back({name_of(target.function), location_of(target, each.at)});
    }
    return frames;
  }

  /// False if the function is gone. An inlinee that loses its caller or its call becomes a function of its own.
  bool move(const sample::function& from, sample::function& to) {
    const std::uint32_t function = samples_.id_of(from.name), partner = pairs_.partner(function);
    for (const sample::function& inlinee : from.inlinees) {
      sample::function moved;
      if (!move(inlinee, moved)) continue;
      if (line_location at = inlinee.at; !is_replaced(function, at, inlinee.name) && move(function, at)) {
        moved.at = at;
        to.total = saturating_add(to.total, moved.total);
        to.inlinees.push_back(std::move(moved));
      } else if ((inlinee.attributes & sample::attribute::duplicated_into_base) == 0) {
        moved.head = estimate_entry_count(inlinee);
        moved.attributes = 0;
        tops_.push_back(std::move(moved));
      }
    }
    if (partner == no_index) return false;
    to.name = name_of(partner);
    to.head = from.head;
    to.attributes = from.attributes;
    to.checksum = news_.functions[partner].checksum;
    for (const sample::body_line& line : from.body) move_line(function, line, to);
    for (sample::vtable_count each : from.vtables) {
      if (move(function, each.at)) to.vtables.push_back(std::move(each));
    }
    if (samples_.has_branches && pairs_.has_changed(function)) fill(news_.functions[partner], partner, to);
    const std::uint64_t own_total = own_total_of(from);
    const wide_sum before = own_weight_of(from), after = own_weight_of(to);
    to.total = saturating_add(
        to.total, before == after ? own_total : to_count(static_cast<double>(own_total) * after.share_of(before)));
    return true;
  }

  void move_line(std::uint32_t function, const sample::body_line& line, sample::function& to) {
    line_location at = line.at;
    if (!move(function, at)) return;
    placed_[function][pairs_.partner(function)] += static_cast<double>(line.count);
    sample::body_line& moved = to.line_at(at);
    moved.count = saturating_add(moved.count, line.count);
    for (const sample::call_target& target : line.targets) {
      const std::uint32_t callee =
          pairs_.callee_at(function, samples_.place_of(line.at), samples_.id_of(target.name));
      if (callee != no_index) moved.targets.push_back({name_of(callee), target.count});
    }
  }

  /// A new line runs as often as one that shares its block.
  void fill(const source_function& source, std::uint32_t function, sample::function& to) const {
    table<std::uint32_t, std::uint64_t> counts;  // By block.
    for (const sample::body_line& line : to.body) {
      const std::uint32_t known = source.find(line.at);
      if (known != no_index && !source.places[known].is_outside()) counts[source.places[known].block] = line.count;
    }
    for (std::uint32_t i = 0; i < source.places.size(); ++i) {
      const source_place& place = source.places[i];
      const std::uint64_t* const count = counts.find(place.block);
      if (count != nullptr && place.block != no_index && !place.looks.empty() && !place.is_outside() &&
          !pairs_.has_past(function, i))
        to.line_at(place.at).count = *count;
    }
  }

  const old_samples<>& samples_;
  const source_index<>& news_;
  const source_pairs<>& pairs_;
  placed_weights& placed_;
  std::vector<sample::function_name> names_;
  std::vector<sample::function> tops_;
};

}  // namespace profcore::inline v1::stale::detail
