// Code without a line has an offset all the same, which changes with every line that is added above its function.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/stale/sample/source_pairs.hpp"
#include "profcore/sample/normalize.hpp"

namespace profcore::inline v1::stale::detail {

template <class = void>
sample::profile with_hashed_names(sample::profile samples) {
  const auto hash = [](sample::function_name& name) { name = sample::function_name::from_hash(name.hash()); };
  for (sample::function& top : samples.functions) {
    for (sample::frame& each : top.context) hash(each.name);
    sample::detail::walk(top, [&](sample::function& each) {
      hash(each.name);
      for (sample::body_line& line : each.body) {
        for (sample::call_target& target : line.targets) hash(target.name);
      }
    });
  }
  normalize(samples);
  return samples;
}

/// Where nothing else tells `made` from the old profile, it gets the old offsets back, so that the same code keeps
/// the same profile.
template <class = void>
void restore_lineless_places(const sample::profile& old_profile, const source_index<>& olds,
                             const source_index<>& news, const source_pairs<>& pairs, sample::profile& made) {
  table<word_pair, line_location> pasts;  // By new function and place.
  for (std::uint32_t i = 0; i < olds.functions.size(); ++i) {
    const std::vector<source_place>& places = olds.functions[i].places;
    for (std::size_t k = 0; k < places.size(); ++k) {
      const place_target& target = pairs.targets_of(i)[k];
      if (!places[k].is_in_profile || !target.exists() || target.at == places[k].at) continue;
      if (!pairs.is_lineless(target)) return;
      pasts[{target.function, key_of(target.at)}] = places[k].at;
    }
  }
  if (pasts.empty()) return;
  const auto restore = [&](const sample::function_name& function, line_location& at) {
    if (const line_location* const past = pasts.find({news.find(function.text()), key_of(at)})) at = *past;
  };
  sample::profile restored = made;
  for (sample::function& top : restored.functions) {
    for (sample::frame& each : top.context) restore(each.name, each.at);
    sample::detail::walk(top, [&](sample::function& each) {
      for (sample::body_line& line : each.body) restore(each.name, line.at);
      for (sample::vtable_count& vtable : each.vtables) restore(each.name, vtable.at);
      for (sample::function& inlinee : each.inlinees) restore(each.name, inlinee.at);
    });
  }
  normalize(restored);
  const bool is_hashed = old_profile.functions[0].name.is_hashed();
  if ((is_hashed ? with_hashed_names(restored) : restored).functions == old_profile.functions)
    made = std::move(restored);
}

}  // namespace profcore::inline v1::stale::detail
