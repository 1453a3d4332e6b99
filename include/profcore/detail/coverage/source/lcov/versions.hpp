#pragma once

// What shows that tracefiles are of different versions of a source. An input is known by its rank among the
// inputs' paths, and the lowest is kept, so that the verdict never depends on their order.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/source/lcov/section.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

struct version_clash {
  std::uint32_t input = 0, other_input = 0;
  std::string evidence;
  line_range starts = {};  ///< Those of a function that has moved.
};

inline version_clash shift_of(std::string_view name, std::uint32_t start, std::uint32_t other_start) {
  return {0,
          0,
          concat({"the lines of ", quoted{name}, " start at ", start, " in the first and at ", other_start,
                  " in the second"}),
          {std::min(start, other_start), std::max(start, other_start)}};
}

/// The lines of a function up to the start of the next, counted from its own start.
struct function_outline {
  std::uint64_t pattern = 0;
  std::uint32_t lines = 0, span = 1;  ///< Those with code, and all up to the last of them.
};

/// A function at one place, in all inputs.
struct summed_function {
  std::string_view name = {};
  std::uint32_t start = 0, end = 0;
  std::uint64_t count = 0;
  std::uint32_t inputs = 0;   ///< That have it.
  bool has_namesake = false;  ///< Some input has its name at another place too.
};

template <class = void>
class version_evidence {
 public:
  void add_marks(const section& part, std::uint32_t input) {
    if (!part.version.empty()) marks_[{}].add(hash_text(label_seed, part.version), input);
    // Tools spell checksums in base 64 or in hex, so only those of one length compare.
    for (const line_checksum& each : part.checksums) marks_[{each.line, each.length}].add(each.digest, input);
  }

  /// `place` is a hash of a function's name and start.
  void add_outline(std::uint64_t place, const function_outline& outline, std::uint32_t function,
                   std::uint32_t input) {
    sighting& seen = sightings_[{place, outline.pattern}];
    seen = {function, std::min(seen.input, input), outline.lines, outline.span == outline.lines};
  }

  std::size_t size() const noexcept { return marks_.size() + sightings_.size(); }

  /// `inputs` is the number of those that have the source.
  PROFCORE_DETAIL_COLD std::optional<version_clash> find_clash(std::span<const summed_function> functions,
                                                               std::uint32_t inputs) const {
    const typename decltype(marks_)::entry* first = nullptr;
    for (const auto& each : marks_) {
      if (each.value.least.first != each.value.most.first && (first == nullptr || each.key < first->key))
        first = &each;
    }
    if (first == nullptr) return inputs > 1 ? find_shift(functions, inputs) : std::nullopt;
    return version_clash{first->value.least.second, first->value.most.second,
                         first->key.first == 0 ? "their VER lines differ"
                                               : concat({"their checksums of line ", first->key.first, " differ"})};
  }

 private:
  /// The least and the greatest of the values that should be one, each with its input.
  struct extremes {
    std::pair<std::uint64_t, std::uint32_t> least = {max_u64, no_index}, most = {0, no_index};

    void add(std::uint64_t value, std::uint32_t input) noexcept {
      least = std::min(least, {value, input});
      if (value > most.first || (value == most.first && input < most.second)) most = {value, input};
    }
  };

  struct sighting {
    std::uint32_t function = 0, input = no_index, lines = 0;
    bool is_unbroken = false;
  };

  /// Looks for a function whose lines in one input are those of another, shifted.
  std::optional<version_clash> find_shift(std::span<const summed_function> functions, std::uint32_t inputs) const {
    // An edit moves all that follows it, and `#if` does not. So nothing counts before a function that is at one
    // place in all inputs.
    std::uint32_t last_fixed = 0;
    for (const summed_function& each : functions) {
      if (each.inputs == inputs && !each.has_namesake) last_fixed = std::max(last_fixed, each.start);
    }
    using entry = typename decltype(sightings_)::entry;
    const auto function_of = [&](const entry* seen) -> const summed_function& {
      return functions[seen->value.function];
    };
    table<std::string_view, bool> repeated;
    for (const summed_function& each : functions) {
      if (each.has_namesake) repeated[each.name] = true;
    }
    std::vector<const entry*> order;
    for (const entry& each : sightings_) {
      if (function_of(&each).inputs != inputs && repeated.find(function_of(&each).name) == nullptr)
        order.push_back(&each);
    }
    stable_sort_by(order, [&](const entry* a, const entry* b) {
      return std::tie(function_of(a).name, a->key.second, function_of(a).start) <
             std::tie(function_of(b).name, b->key.second, function_of(b).start);
    });
    std::optional<version_clash> by_one;
    bool starts_differ = false;
    for (std::size_t i = 1; i < order.size(); ++i) {
      const summed_function &a = function_of(order[i - 1]), &b = function_of(order[i]);
      if (a.name != b.name || a.start == b.start) continue;
      const bool is_shifted = order[i - 1]->key.second == order[i]->key.second;
      starts_differ = starts_differ || !is_shifted;
      if (!is_shifted || order[i]->value.lines < 2 || a.start < last_fixed) continue;
      version_clash clash = shift_of(a.name, a.start, b.start);
      clash.input = order[i - 1]->value.input, clash.other_input = order[i]->value.input;
      if (!order[i]->value.is_unbroken || b.start != a.start + 1) return clash;
      if (!by_one) by_one = std::move(clash);
    }
    // GCC counts the line of a function's name, and clang that of its closing brace, which can look like a shift by
    // one. Other functions then show that the compilers differ.
    return starts_differ ? std::nullopt : by_one;
  }

  table<word_pair, extremes> marks_;      // By line and length. `VER` has line 0.
  table<word_pair, sighting> sightings_;  // By place and pattern.
};

}  // namespace profcore::inline v1::coverage::detail::lcov
