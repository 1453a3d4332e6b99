// The account of what became of an old profile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/io/file_format.hpp"
#include "profcore/match/pairing.hpp"

namespace profcore::inline v1::stale {

/// Some functions and their weight.
struct tally {
  std::uint64_t functions = 0;
  std::uint64_t weight = 0;  ///< It stops at 2^64-1.
  double excess_weight = 0;  ///< What there is beyond that.

  /// Its part of the functions of `whole`, and 0 of none. It multiplies first, so that 7 of 100 is exactly 7.
  constexpr double percent_of_functions(const tally& whole) const noexcept {
    return whole.functions == 0 ? 0 : 100 * static_cast<double>(functions) / static_cast<double>(whole.functions);
  }

  /// Its part of the weight of `whole`, the excess included.
  constexpr double percent_of_weight(const tally& whole) const noexcept {
    return whole.weight == 0 ? 0
                             : 100 * (static_cast<double>(weight) + excess_weight) /
                                   (static_cast<double>(whole.weight) + whole.excess_weight);
  }

  /// Both together.
  friend constexpr tally operator+(const tally& a, const tally& b) noexcept {
    const std::uint64_t room = UINT64_MAX - a.weight, taken = std::min(b.weight, room);
    return {a.functions + b.functions, a.weight + taken,
            a.excess_weight + b.excess_weight + static_cast<double>(b.weight - taken)};
  }

  friend bool operator==(const tally&, const tally&) = default;
};

/// The flags of llvm-bolt that change its figures.
struct bolt_flags {
  bool infer_stale_profile = false;
  bool profile_ignore_hash = false;
  bool match_profile_with_function_hash = false;
  bool match_with_call_graph = false;
  bool stale_matching_with_pseudo_probes = false;
  std::size_t name_similarity_function_matching_threshold = 0;
};

/// A function whose profile llvm-bolt would not use as it is.
struct stale_function {
  std::string name = {};
  std::uint64_t weight = 0;
  bool is_inferred = false;
};

/// What llvm-bolt would print. It leaves out every function that it cannot pair.
struct bolt_figures {
  std::uint64_t binary_functions = 0;
  tally profiled = {};                        ///< Those with a profile that it can rewrite.
  tally invalid = {};                         ///< Those of them whose profile it would drop.
  tally inferred = {};                        ///< Those whose profile it would infer.
  std::uint64_t unoptimizable_functions = 0;  ///< Those with a profile that it cannot rewrite.
  std::uint64_t ignored_functions = 0;        ///< Those of the profile that it cannot pair.
  std::vector<stage_count> stages = {};
  std::vector<stale_function> stale_functions = {};  ///< Heaviest first.

  /// Invalid plus inferred, so that inference never hides how old a profile is.
  constexpr tally stale() const noexcept { return invalid + inferred; }
};

/// What became of a function of the old profile.
enum class fate : std::uint8_t {
  exact,      ///< The same name and body. It has its old counts, but for what its report lists.
  renamed,    ///< The same, under another name.
  inferred,   ///< Its body changed, renamed or not, or it was inlined. Its counts guide new ones.
  invalid,    ///< It has a partner, but its counts could not be carried over.
  unmatched,  ///< It has no partner.
};

/// The enumerator's name.
constexpr std::string_view to_string(fate outcome) noexcept {
  constexpr const char* names[] = {"exact", "renamed", "inferred", "invalid", "unmatched"};
  return names[static_cast<std::uint8_t>(outcome)];
}

/// A part of an old function's weight that another function now has, since code was inlined or moved out of line.
struct moved_weight {
  std::string to = {};  ///< A function of the new build.
  std::uint64_t weight = 0;

  friend bool operator==(const moved_weight&, const moved_weight&) = default;
};

/// The account of one function of the old profile. Its weight is `kept()` plus `moved()` plus `lost`.
struct function_report {
  std::string old_name = {};
  std::string new_name = {};  ///< Empty without a partner.
  std::uint64_t weight = 0;   ///< In the old profile; for BOLT, `bolt::weight_of`.
  stale::fate fate = fate::unmatched;
  stale::stage stage = stage::exact;  ///< Which stage found the partner.
  std::string evidence = {};          ///< For a rename, or where it was inlined.

  double excess_weight = 0;  ///< What its weight has beyond 2^64-1.

  std::vector<moved_weight> moves = {};  ///< Heaviest first.
  std::uint64_t lost = 0;                ///< What found no place. If it is invalid or unmatched, that is all.
  /// What its partner has in the output beyond `kept()`: work that others did before, or that new code does.
  std::uint64_t gained = 0;

  /// The sum of `moves`.
  std::uint64_t moved() const noexcept {
    std::uint64_t sum = 0;
    for (const moved_weight& each : moves) sum += each.weight;
    return sum;
  }

  /// What stayed with its partner. If it is inferred, this is the old weight that guided the new counts.
  std::uint64_t kept() const noexcept { return weight - moved() - lost; }

  /// Whether its partner has another name.
  bool is_renamed() const noexcept {
    return !new_name.empty() && stage != stage::exact && stage != stage::same_name;
  }
};

/// The account of all of an old profile.
struct report {
  bolt_figures llvm_bolt = {};
  /// By our own matching. The five fates add up to `total`, which is all of the old profile.
  tally total = {}, exact = {}, renamed = {}, inferred = {}, invalid = {}, unmatched = {};
  std::vector<stage_count> stages = {};
  std::vector<function_report> functions = {};   ///< Heaviest first.
  profile_family family = profile_family::bolt;  ///< Only for BOLT is `llvm_bolt` filled.
  bool looks_swapped = false;                    ///< The old profile has no counts, and the description has some.
  /// The same sums as a function's, each with the number of functions that add to it. `unplaced` is what functions
  /// lost that are neither invalid nor unmatched. The weights of `kept`, `moved` and `lost()` add up to `total`.
  tally kept = {}, moved = {}, unplaced = {}, gained = {};

  /// What the carried profile lacks.
  constexpr tally lost() const noexcept { return invalid + unmatched + unplaced; }
  /// The functions that do not fit the new build as they are. For BOLT these are llvm-bolt's figures.
  constexpr tally stale() const noexcept {
    return family == profile_family::bolt ? llvm_bolt.stale() : renamed + inferred + invalid + unmatched;
  }
  /// The functions that `stale()` is a part of.
  constexpr tally profiled() const noexcept { return family == profile_family::bolt ? llvm_bolt.profiled : total; }
};

/// Whether the carried profile is of any use. It is `errc::empty`, with the likely cause, if all of the old profile
/// was lost or it `looks_swapped`, and `errc::data_loss` if more than `max_lost_percent` of its weight was.
PROFCORE_API result<void> check_losses(const report& account, double max_lost_percent = 100);

/// Whether the profile is still fresh enough. It is `errc::stale` if more than `threshold_percent` of the profiled
/// functions are stale, or if more than that share of the weight is lost, or more than half.
PROFCORE_API result<void> check_staleness(const report& account, double threshold_percent);

/// What `profcore stale --json` prints.
PROFCORE_API std::string to_json(const report& account);

}  // namespace profcore::inline v1::stale
