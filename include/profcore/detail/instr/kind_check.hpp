#pragma once

#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

/// Why the counters of two kinds cannot be in one profile, or null. A profile has one set of flags for all its
/// functions, so it makes no difference whether they share any.
constexpr const char* clash_of(profile_kind a, profile_kind b) noexcept {
  if (a.ir != b.ir) return "front-end and IR instrumentation count different things";
  if (a.single_byte != b.single_byte) return "single-byte coverage holds no counts";
  if (a.function_entry_only != b.function_entry_only) return "function-entry coverage has no edge counters";
  if (a.entry_first != b.entry_first)
    return "their counters stand for different edges; build both with or both without -pgo-instrument-entry";
  if (a.loop_entries != b.loop_entries)
    return "their counters stand for different edges; build both with or both without -pgo-instrument-loop-entries";
  return nullptr;
}

/// Decides which kinds of input can be summed, and what kind the sum is.
template <class = void>
class kind_check {
 public:
  /// `states_level` is false for text that says neither `:fe` nor `:ir`, as LLVM writes a front-end profile.
  result<void> add(profile_kind kind, bool states_level, std::string_view file) {
    return add({with_one_level(kind), states_level, file.empty() ? "an unnamed input" : std::string(file)});
  }

  result<void> absorb(const kind_check& other) {
    kind_check joined = *this;
    for (const witness& each : other.seen_) PROFCORE_DETAIL_TRY(joined.add(each));
    *this = std::move(joined);
    return {};
  }

  profile_kind finish() const {
    profile_kind all;
    for (const witness& each : seen_) all = either_of(all, each.kind);
    return all;
  }

 private:
  struct witness {
    profile_kind kind;
    bool states_level;
    std::string file;
  };

  result<void> add(const witness& input) {
    for (const witness& old : seen_) {
      if (old.kind == input.kind) return {};
    }
    for (const witness& old : seen_) {
      const char* const why = clash_of(old.kind, input.kind);
      if (why == nullptr) continue;
      const bool may_lack_header = old.kind.ir != input.kind.ir && !(old.states_level && input.states_level);
      return fail(errc::incompatible,
                  {"this profile (", to_string(input.kind), ") cannot be merged with ", old.file, " (",
                   to_string(old.kind), "): ", why,
                   may_lack_header ? "; if the text is of IR, begin it with the line ':ir'" : ""})
          .in_file(input.file);
    }
    seen_.push_back(input);
    return {};
  }

  std::vector<witness> seen_;
};

}  // namespace profcore::inline v1::instr::detail
