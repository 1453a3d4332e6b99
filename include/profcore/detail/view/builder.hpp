#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "profcore/detail/base/path_tree.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/view/read.hpp"

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

/// Sums what a family's profile holds into a view.
template <class = void>
class builder {
 public:
  explicit builder(const options& chosen) : with_places_(chosen.with_places) {}

  bool wants_places() const noexcept { return with_places_; }
  void leave_out(const remainder& rest) noexcept { out_.remainder = rest; }
  std::vector<function>& functions() noexcept { return out_.functions; }
  std::string_view keep(std::string_view part) { return text_->others.copy(part); }

  /// The function of that name, which is added if need be.
  std::uint32_t function_named(std::string_view name) {
    const std::uint32_t id = text_->names.intern(name);
    if (id == out_.functions.size()) out_.functions.push_back({text_->names[id], text_->names[id]});
    return id;
  }

  std::uint32_t frame_in(std::uint32_t parent, std::uint32_t function, bool is_inlined) {
    const auto [index, is_new] = frames_.insert(parent, pair_of(function, is_inlined ? 1 : 0));
    if (is_new) out_.frames.push_back({parent, function, 0, is_inlined});
    return index;
  }

  void add_to_frame(std::uint32_t frame, std::uint64_t weight) {
    add(out_.frames[frame].weight, weight);
    add_to_function(out_.frames[frame].function, weight);
  }
  /// For a family without stacks.
  void add_to_function(std::uint32_t function, std::uint64_t weight) {
    add(out_.functions[function].weight, weight);
  }
  void add_call(std::uint32_t caller, std::uint32_t callee, std::uint64_t count) {
    if (count != 0) add(calls_[pair_of(caller, callee)], count);
  }
  void add_place(const place& at) {
    if (with_places_ && at.weight != 0)
      add(places_[word_pair{pair_of(at.function, at.discriminator), at.number}], at.weight);
  }
  void add(std::uint64_t& total, std::uint64_t count) noexcept { overflowed_ |= add_weighted(total, count, 1); }

  profile finish(profile_family family, unit measure, place_kind kind, const warning_handler& on_warning) && {
    out_.family = family;
    out_.unit = measure;
    out_.place_kind = kind;
    out_.text = text_;
    for (const auto& [ends, count] : calls_) out_.calls.push_back({high_of(ends), low_of(ends), count});
    for (const auto& [at, weight] : places_)
      out_.places.push_back({high_of(at.first), low_of(at.first), at.second, weight});
    for (std::uint32_t i = 0; frames_.size() == 0 && i < out_.functions.size(); ++i) {
      if (out_.functions[i].weight != 0) out_.frames.push_back({frame::no_parent, i, out_.functions[i].weight});
    }
    if (frames_.size() != 0) drop_empty_frames();
    if (overflowed_)
      warn(on_warning, fail(errc::overflow, {"a weight stopped at 2^64-1, so its share is too small"}));
    return std::move(out_);
  }

 private:
  struct text {
    string_pool names;
    arena others;
  };

  static std::uint64_t pair_of(std::uint32_t high, std::uint32_t low) noexcept {
    return std::uint64_t{high} << 32 | low;
  }
  static std::uint32_t high_of(std::uint64_t pair) noexcept { return static_cast<std::uint32_t>(pair >> 32); }
  static std::uint32_t low_of(std::uint64_t pair) noexcept { return static_cast<std::uint32_t>(pair); }

  void drop_empty_frames() {
    std::vector<frame>& frames = out_.frames;
    std::vector<std::uint32_t> moved_to(frames.size(), no_index);
    for (std::size_t i = frames.size(); i-- > 0;) {
      if (frames[i].weight != 0) moved_to[i] = 0;
      if (moved_to[i] == 0 && frames[i].parent != frame::no_parent) moved_to[frames[i].parent] = 0;
    }
    std::uint32_t kept = 0;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      if (moved_to[i] == no_index) continue;
      if (frames[i].parent != frame::no_parent) frames[i].parent = moved_to[frames[i].parent];
      frames[kept] = frames[i];
      moved_to[i] = kept++;
    }
    frames.resize(kept);
  }

  profile out_;
  std::shared_ptr<text> text_ = std::make_shared<text>();
  path_tree<std::uint64_t> frames_;
  table<std::uint64_t, std::uint64_t> calls_;
  table<word_pair, std::uint64_t> places_;
  bool with_places_, overflowed_ = false;
};

}  // namespace profcore::inline v1::view::detail
