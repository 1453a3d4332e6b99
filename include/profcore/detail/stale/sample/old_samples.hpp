#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/stale/sample/source_index.hpp"

namespace profcore::inline v1::stale::detail {

/// The total of a function without those of its inlinees.
inline std::uint64_t own_total_of(const sample::function& samples) noexcept {
  std::uint64_t total = samples.total;
  for (const sample::function& inlinee : samples.inlinees) total -= std::min(total, inlinee.total);
  return total;
}

inline wide_sum own_weight_of(const sample::function& samples) noexcept {
  wide_sum sum;
  for (const sample::body_line& line : samples.body) sum += line.count;
  return sum;
}

/// An old sample profile, entered into the source index of its build.
template <class = void>
class old_samples {
 public:
  /// The new build helps to spell MD5 names. Without `has_code`, the profile's calls are all that is known of
  /// callees.
  old_samples(const sample::profile& all, source_index<>& olds, const source_index<>& news, bool has_code)
      : profile(all), olds_(olds), news_(news), has_code_(has_code) {
    for (const sample::function& top : all.functions) {
      for (std::size_t i = 0; i < top.context.size(); ++i) {
        add_call(add(top.context[i].name), top.context[i].at,
                 i + 1 < top.context.size() ? top.context[i + 1].name : top.name);
      }
      sample::detail::walk(top, [&](const sample::function& each) { add_lines(each); });
    }
    use_tops(all.functions);
  }

  /// `functions` have the profile's names, and must outlive this.
  void use_tops(std::span<const sample::function> functions) {
    tops = functions;
    for (const sample::function& top : tops) {
      if (top.context.empty()) own_profiles_[id_of(top.name)] = &top;
    }
  }

  /// Of any name that the profile holds, but for those of vtables.
  std::uint32_t id_of(const sample::function_name& name) const {
    return *ids_.find(sample::detail::name_key::of(name));
  }

  /// What a function ran where it was not inlined, or null.
  const sample::function* own_profile_of(std::uint32_t function) const {
    const sample::function* const* const found = own_profiles_.find(function);
    return found == nullptr ? nullptr : *found;
  }

  /// The copies of a probe are one place.
  line_location place_of(line_location at) const noexcept {
    return profile.kind.probe_based ? line_location{at.offset} : at;
  }

  std::size_t functions() const noexcept { return olds_.functions.size(); }

  const sample::profile& profile;
  std::span<const sample::function>
      tops;  ///< What is carried over: the profile's functions, or their untangled form.
  std::size_t lines = 0;
  wide_sum total, weight;  ///< Of all functions, and of all lines.
  /// It lists lines that never ran, so a line that it lacks was not in the binary.
  bool has_zeros = false;
  /// It has calls, which only branches show. Without those, counts say where time went, and follow no flow.
  bool has_branches = false;

 private:
  std::uint32_t add(const sample::function_name& name) {
    const auto [id, is_new] = ids_.insert(sample::detail::name_key::of(name));
    if (is_new) id = olds_.add(name.is_hashed() ? spell(name) : std::string(name.text()));
    return id;
  }

  std::string spell(const sample::function_name& hashed) {
    if (spellings_.empty()) {
      for (const source_index<>* side : {&news_, static_cast<const source_index<>*>(&olds_)}) {
        for (std::uint32_t i = 0; i < side->functions.size(); ++i)
          spellings_[name_hash(side->name_of(i))] = side->name_of(i);
      }
    }
    const std::string_view* const found = spellings_.find(hashed.hash());
    return found != nullptr ? std::string(*found) : to_string(hashed);
  }

  void add_call(std::uint32_t caller, line_location at, const sample::function_name& callee) {
    const std::uint32_t called = add(callee);
    source_place& place = olds_.place(caller, place_of(at));
    place.is_in_profile = true;
    if (!place.is_in_binary) place.callees.push_back(called);
  }

  void add_lines(const sample::function& each) {
    const std::uint32_t id = add(each.name);
    olds_.functions[id].is_in_profile = true;
    if (each.checksum != 0 && (!has_code_ || olds_.functions[id].checksum == 0))
      olds_.functions[id].checksum = each.checksum;
    lines += 1 + each.body.size();
    total += own_total_of(each);
    weight += own_weight_of(each);
    for (const sample::body_line& line : each.body) {
      has_zeros = has_zeros || line.count == 0;
      has_branches = has_branches || !line.targets.empty();
      for (const sample::call_target& target : line.targets) add_call(id, line.at, target.name);
      source_place& place = olds_.place(id, place_of(line.at));
      place.is_in_profile = true;
      place.weight += line.count;
      for (const sample::call_target& target : line.targets) place.targets.push_back(id_of(target.name));
      place.calls_indirectly |= line.targets.size() > 1;
      olds_.functions[id].weight += line.count;
      if (each.checksum != 0 && each.checksum != olds_.functions[id].checksum) place.is_in_binary = false;
    }
    for (const sample::function& inlinee : each.inlinees) add_call(id, inlinee.at, inlinee.name);
  }

  source_index<>& olds_;
  const source_index<>& news_;
  bool has_code_;
  table<sample::detail::name_key, std::uint32_t> ids_;
  table<std::uint32_t, const sample::function*> own_profiles_;
  table<std::uint64_t, std::string_view> spellings_;
};

}  // namespace profcore::inline v1::stale::detail
