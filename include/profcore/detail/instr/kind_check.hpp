#pragma once

#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

/// Decides which kinds of input can be summed, and what kind the sum is.
template <class = void>
class kind_check {
 public:
  /// `states_level` is false for text that says neither `:fe` nor `:ir`, which is then taken as either.
  result<void> add(profile_kind kind, bool states_level, std::string_view file) {
    return add({states_level ? kind : without(kind, &profile_kind::front_end),
                file.empty() ? "an unnamed input" : std::string(file)});
  }

  result<void> absorb(const kind_check& other) {
    kind_check joined = *this;
    for (const witness& each : other.seen_) PROFCORE_DETAIL_TRY(joined.add(each));
    *this = std::move(joined);
    return {};
  }

  profile_kind finish(const warning_handler& on_warning) const {
    profile_kind all;
    for (const witness& each : seen_) all = either_of(all, each.kind);
    for (const witness& each : seen_) {
      const profile_kind missing{.entry_first = all.entry_first && !each.kind.entry_first,
                                 .loop_entries = all.loop_entries && !each.kind.loop_entries};
      if (all.ir && !each.kind.ir) {
        warn(on_warning,
             fail(errc::assumption, {each.file, " has no :ir header, but is merged as IR like the other inputs"}));
      } else if (missing != profile_kind{}) {
        warn(on_warning, fail(errc::assumption,
                              {each.file, " lacks the flag '", to_string(missing),
                               "' that other inputs have, so its counters may stand for other edges than theirs"}));
      }
    }
    return seen_.empty() ? all : with_one_level(all);
  }

 private:
  struct witness {
    profile_kind kind;
    std::string file;
  };

  static const char* clash(profile_kind a, profile_kind b) noexcept {
    if (a.ir && b.front_end) return "front-end and IR instrumentation count different things";
    if (a.single_byte && !b.single_byte) return "single-byte coverage holds no counts";
    if (a.function_entry_only && (b.entry_first || b.loop_entries))
      return "function-entry coverage has no edge counters";
    return nullptr;
  }

  result<void> add(const witness& input) {
    for (const witness& old : seen_) {
      if (old.kind == input.kind) return {};
    }
    for (const witness& old : seen_) {
      const char* why = clash(old.kind, input.kind);
      if (why == nullptr) why = clash(input.kind, old.kind);
      if (why == nullptr) continue;
      const auto shown = [](profile_kind kind) { return to_string(with_one_level(kind)); };
      return fail(errc::incompatible, {"this profile (", shown(input.kind), ") cannot be merged with ", old.file,
                                       " (", shown(old.kind), "): ", why})
          .in_file(input.file);
    }
    seen_.push_back(input);
    return {};
  }

  std::vector<witness> seen_;
};

}  // namespace profcore::inline v1::instr::detail
