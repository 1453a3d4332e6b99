#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/stale/function_matcher.hpp"

namespace profcore::inline v1::stale {

struct tally {
  std::uint64_t functions = 0;
  std::uint64_t weight = 0;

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

struct stale_function {
  std::string name = {};
  std::uint64_t weight = 0;
  bool is_inferred = false;
};

/// What llvm-bolt would print. It leaves out every function that it cannot pair.
struct bolt_figures {
  std::uint64_t binary_functions = 0;
  tally profiled = {};
  tally invalid = {};
  tally inferred = {};
  std::uint64_t unoptimizable_functions = 0;
  std::uint64_t ignored_functions = 0;
  std::vector<stage_count> stages = {};
  std::vector<stale_function> stale_functions = {};  ///< Heaviest first.

  /// Invalid plus inferred, so that inference never hides how old a profile is.
  constexpr tally stale() const noexcept {
    return {invalid.functions + inferred.functions, detail::saturating_add(invalid.weight, inferred.weight)};
  }
};

/// What became of a function of the old profile.
enum class fate : std::uint8_t {
  exact,      ///< The same name and body. Its counts are kept.
  renamed,    ///< The same body under another name. Its counts are kept.
  inferred,   ///< Its body changed, renamed or not, or it was inlined. Its counts guide new ones.
  invalid,    ///< It has a partner, but its counts could not be carried over.
  unmatched,  ///< It has no partner.
};

constexpr std::string_view to_string(fate outcome) noexcept {
  constexpr const char* names[] = {"exact", "renamed", "inferred", "invalid", "unmatched"};
  return names[static_cast<std::uint8_t>(outcome)];
}

struct function_report {
  std::string old_name = {};
  std::string new_name = {};  ///< Empty without a partner.
  std::uint64_t weight = 0;   ///< `bolt::weight_of` in the old profile.
  stale::fate fate = fate::unmatched;
  stale::stage stage = stage::exact;  ///< Which stage found the partner.
  std::string evidence = {};          ///< For a rename, or where it was inlined.

  bool is_renamed() const noexcept {
    return !new_name.empty() && stage != stage::exact && stage != stage::same_name;
  }
};

struct report {
  bolt_figures llvm_bolt = {};
  /// By our own matching. The five fates add up to `total`, which is all of the old profile.
  tally total = {}, exact = {}, renamed = {}, inferred = {}, invalid = {}, unmatched = {};
  std::vector<stage_count> stages = {};
  std::vector<function_report> functions = {};  ///< Heaviest first.
};

namespace detail {

inline void count_in(tally& total, std::uint64_t weight) noexcept {
  ++total.functions;
  total.weight = saturating_add(total.weight, weight);
}

}  // namespace detail
}  // namespace profcore::inline v1::stale
