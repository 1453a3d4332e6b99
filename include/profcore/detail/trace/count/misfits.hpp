#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "profcore/trace/fit.hpp"

namespace profcore::inline v1::trace::detail {

/// Why a branch, or the range that follows it, cannot be in the binary.
enum class misfit : std::uint8_t { none, inside_instruction, no_branch, other_target, broken_range };

/// Addresses between instructions, as in `.plt`, are no fault.
inline bool is_inside_instruction(code_ref code, std::uint64_t address) {
  const instruction* const before = code.instruction_before(address);
  return before != nullptr && address - before->address < before->size;
}

/// Whether the code from `first` can run to `last` without a taken branch.
template <class = void>
bool falls_through(code_ref code, const instruction& first, const instruction& last) {
  return first.address <= last.address && code.walk(first.address, last.address, [&](const instruction& each) {
    using enum instruction_kind;
    return each.address == last.address || (each.kind != call && each.kind != ret && each.kind != jump);
  });
}

/// For a branch with both ends in the binary. Some processors also record branches that are not taken.
inline misfit judge_branch(code_ref code, const instruction& from, const instruction& to) {
  if (to.address == from.address + from.size) return misfit::none;
  if (from.kind == instruction_kind::other && code.stock() != nullptr) return misfit::no_branch;
  return from.target != 0 && from.target != to.address ? misfit::other_target : misfit::none;
}

/// Sums what is impossible, and says what that means. The sums are floating-point, and so cannot overflow.
template <class = void>
class misfit_tally {
 public:
  /// A kernel patches its own calls and jumps, so only the bounds of its instructions are judged.
  misfit_tally(const fit_options& options, const code_layout& layout, bool is_kernel, const char* noun = "branches")
      : options_(options), name_(layout.name), noun_(noun), is_kernel_(is_kernel) {}

  void add(misfit cause, std::uint64_t first, std::uint64_t second, std::uint64_t count) {
    if (is_kernel_ && cause != misfit::inside_instruction) cause = misfit::none;
    sums_[static_cast<std::size_t>(cause)] += static_cast<double>(count);
    total_ += static_cast<double>(count);
    if (cause != misfit::none && options_.list_places) add_weighted(places_[{cause, first, second}], count, 1);
  }

  /// Says that a jump was recorded, which a filter for calls and returns would have left out.
  void add_jump() noexcept { has_jumps_ = true; }

  result<void> verdict() const {
    constexpr double fewest = 10;
    const double broken = sum(misfit::broken_range), wrong = total_ - sum(misfit::none) - broken,
                 most = options_.max_impossible_percent;
    if (wrong >= fewest && percent(wrong) > most) {
      return fail(errc::wrong_binary,
                  {summary(), "; the recording is of another build: pass the binary that was recorded"});
    }
    if (broken < fewest || most >= 100 || (percent(broken) <= most && (has_jumps_ || percent(broken) < 1)))
      return {};
    return fail(errc::unsupported,
                {summary(), "; it seems that perf recorded only some branches, as with '-j ",
                 has_jumps_ ? "cond" : "any_call,any_ret",
                 "'; record with 'perf record -b' or '-j any,u', or use the sampled addresses alone (",
                 remedy::trace_ignore_branches, ")"});
  }

  /// Hardware gets a few branches wrong, but never the bounds of an instruction.
  void warn_if_doubtful(const warning_handler& handler) const {
    const double impossible = total_ - sum(misfit::none);
    if (sum(misfit::inside_instruction) == 0 && percent(impossible) < 1 && places_.empty()) return;
    warn(handler,
         fail(errc::wrong_binary, {summary(), "; check that it is the build that was recorded", list_places()}));
  }

 private:
  static constexpr std::size_t causes = 5;
  static constexpr const char* descriptions[causes] = {
      "", "in the middle of an instruction", "from an instruction that is no branch",
      "to a place that the instruction does not lead to",
      "followed by a range that runs backward or through a jump, call or return"};

  double sum(misfit cause) const noexcept { return sums_[static_cast<std::size_t>(cause)]; }
  double percent(double part) const noexcept { return total_ > 0 ? 100 * part / total_ : 0; }
  static std::uint64_t whole(double sum) noexcept {
    return sum < 0x1p64 ? static_cast<std::uint64_t>(std::max(sum, 0.0)) : max_u64;
  }

  std::string summary() const {
    const double impossible = total_ - sum(misfit::none);
    std::string text = concat({whole(impossible), " of ", whole(total_), " ", noun_, " (",
                               whole(percent(impossible)), "%) are impossible in ", quoted{name_}});
    const char* separator = ": ";
    for (std::size_t cause = 1; cause < causes; ++cause) {
      if (sums_[cause] != 0)
        text += concat({std::exchange(separator, ", "), whole(sums_[cause]), " ", descriptions[cause]});
    }
    return text;
  }

  std::string list_places() const {
    constexpr std::size_t most = 20;
    std::multimap<std::uint64_t, place> by_count;
    for (const auto& [where, count] : places_) by_count.emplace(max_u64 - count, where);
    std::string text;
    std::size_t listed = 0;
    for (const auto& [rank, where] : by_count) {
      if (listed++ == most) break;
      const auto [cause, first, second] = where;
      text += concat({listed == 1 ? "; most often " : ", ", hex{first}, cause == misfit::broken_range ? "-" : "->",
                      hex{second}, " (", max_u64 - rank, ")"});
    }
    return text;
  }

  using place = std::tuple<misfit, std::uint64_t, std::uint64_t>;

  fit_options options_;
  std::string name_;
  const char* noun_;
  bool is_kernel_, has_jumps_ = false;
  double sums_[causes] = {}, total_ = 0;
  std::map<place, std::uint64_t> places_;
};

}  // namespace profcore::inline v1::trace::detail
