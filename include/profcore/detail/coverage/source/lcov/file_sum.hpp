#pragma once

// What all tracefiles say of one source file.

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <vector>

#include "profcore/detail/coverage/combine/files.hpp"
#include "profcore/detail/coverage/source/lcov/fork_sum.hpp"
#include "profcore/detail/coverage/source/lcov/versions.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

/// What a thread knows of the tracefile that it is reading.
template <class = void>
class input_state {
 public:
  /// The last input that had a file or a name, and where it first had that name.
  struct sighting {
    std::uint32_t rank = no_index, start = 0;
  };
  struct file_sightings {
    std::uint32_t rank = no_index;
    std::vector<sighting> names = {};  ///< By the first function of each.
  };

  std::uint32_t rank = 0;
  table<std::uint32_t, file_sightings> files;
  std::vector<function_outline> outlines;  ///< For each function of the section at hand.

  void outline(const section& part) {
    by_start_.clear(), sorted_starts_.clear(), outlines.clear();
    std::uint32_t last = 0;
    for (const listed_function& each : part.functions) {
      if (std::exchange(last, each.start) != each.start && by_start_.insert(each.start).is_new)
        sorted_starts_.push_back(each.start);
    }
    stable_sort_by(sorted_starts_, std::less<>());
    auto next = part.lines.begin();
    for (std::size_t i = 0; i < sorted_starts_.size(); ++i) {
      const std::uint32_t start = sorted_starts_[i];
      const std::uint32_t stop = i + 1 < sorted_starts_.size() ? sorted_starts_[i + 1] : no_index;
      function_outline own{label_seed};
      for (; next != part.lines.end() && next->number < stop; ++next) {
        if (next->number >= start)
          own = {hash_words(own.pattern, next->number - start), own.lines + 1, next->number - start + 1};
      }
      by_start_[start] = own;
    }
    last = 0;
    for (const listed_function& each : part.functions)
      outlines.push_back(std::exchange(last, each.start) == each.start ? outlines.back() : by_start_[each.start]);
  }

 private:
  table<std::uint32_t, function_outline> by_start_;
  std::vector<std::uint32_t> sorted_starts_;
};

/// All threads add to the one sum of a file, so memory grows neither with their number nor with that of the inputs.
template <class = void>
class file_sum {
 public:
  /// `index` is the file's. Returns about how many bytes the sum has grown by.
  std::uint64_t add(const section& part, std::uint32_t index, input_state<>& input, bool keeps_exceptions) {
    input.outline(part);
    const std::scoped_lock held(guard_);
    const std::uint64_t before = bytes();
    if (std::exchange(input.files[index].rank, input.rank) != input.rank) ++inputs_;
    for (const line& each : part.lines) add_weighted(lines_[each.number], each.count, 1);
    add_functions(part, input, input.files[index].names);
    forks_.add_arms(part.arms, keeps_exceptions);
    forks_.add_outcomes(part.outcomes);
    versions_.add_marks(part, input.rank);
    return bytes() - before;
  }

  bool empty() const noexcept { return inputs_ == 0; }
  std::optional<version_clash> find_clash() const { return versions_.find_clash(functions_, inputs_); }

  /// Tells the index what there is.
  void describe(source_file& source, project<>& all) const {
    std::uint32_t last = 0;
    for (const auto& each : lines_) last = std::max(last, each.key);
    // LLVM ends a file that is included in a function's body on the line after its last.
    const bool may_be_fragment = is_header(source.path) || has_extension(source.path, {".inc", ".def"});
    if (may_be_fragment && functions_.empty() && last != 0) --last;
    if (last != 0) source.extents.push_back({{last, 0}, {last, 0}});
    source.weight += functions_.size() + 1;
    all.measures_branches = all.measures_branches || forks_.has_branches();
    all.measures_decisions = all.measures_decisions || forks_.has_decisions();
  }

  file records(std::string_view path, const file_parts& wanted) const {
    file out;
    for (const auto& [number, count] : lines_) out.lines.push_back({number, count});
    stable_sort_by(out.lines, [](const line& a, const line& b) { return a.number < b.number; });
    if (!wanted.records) return out;
    out.functions.reserve(functions_.size());
    for (const summed_function& each : functions_)
      out.functions.push_back({each.name, {{each.start, 0}, {each.end, 0}}, each.count, {{each.name, each.count}}});
    join_functions(out.functions);
    forks_.list(path, out);
    return out;
  }

 private:
  static std::uint64_t place_of(const listed_function& each) noexcept {
    return hash_words(each.digest, each.start);
  }

  /// What spares the look-ups of a function, each of which would cost a cache miss.
  struct shortcuts {
    std::uint64_t digest = 0;
    std::uint32_t first_namesake = 0;
    std::uint32_t follower = 0;  // The function that came next when it was last listed.
    std::uint64_t pattern = 0;   // Of the outline that `noted_by` has shown.
    std::uint32_t noted_by = no_index;
  };

  void add_functions(const section& part, const input_state<>& input, std::vector<input_state<>::sighting>& names) {
    std::uint32_t previous = no_index;
    for (std::size_t i = 0; i < part.functions.size(); ++i) {
      const listed_function& each = part.functions[i];
      const function_outline& outline = input.outlines[i];
      // The shards of one build list their functions in one order.
      std::uint32_t number = previous != no_index ? shortcuts_[previous].follower : no_index;
      if (number == no_index || !is_at(number, each)) number = find_function(part.name_of(each), each);
      if (previous != no_index) shortcuts_[previous].follower = number;
      shortcuts& known = shortcuts_[previous = number];
      summed_function& sum = functions_[number];
      sum.end = std::max({sum.end, each.start, each.end != 0 ? each.end : each.start + outline.span - 1});
      sum.count = saturating_add(sum.count, each.count);
      if (names.size() <= known.first_namesake) names.resize(functions_.size());
      input_state<>::sighting& seen = names[known.first_namesake];
      if (seen.rank != input.rank) seen = {input.rank, each.start}, ++sum.inputs;
      sum.has_namesake = sum.has_namesake || seen.start != each.start;
      if (known.pattern == outline.pattern && known.noted_by <= input.rank) continue;
      known.pattern = outline.pattern, known.noted_by = input.rank;
      versions_.add_outline(place_of(each), outline, number, input.rank);
    }
  }

  /// As in LLVM's profiles, a name is known by 64 bits of hash. Comparing the text would take a tenth of the time.
  bool is_at(std::uint32_t number, const listed_function& listed) const noexcept {
    return shortcuts_[number].digest == listed.digest && functions_[number].start == listed.start;
  }

  std::uint32_t find_function(std::string_view name, const listed_function& listed) {
    const std::uint64_t hash = place_of(listed);
    const std::uint32_t found = by_place_.find(hash, [&](std::uint32_t i) { return is_at(i, listed); });
    if (found != no_index) return found;
    const auto number = static_cast<std::uint32_t>(functions_.size());
    const auto [first, is_new] = by_name_.insert(listed.digest);
    if (is_new) first = number;
    functions_.push_back({names_.copy(name), listed.start});
    shortcuts_.push_back({listed.digest, first, number});
    by_place_.insert(hash, number);
    name_bytes_ += name.size();
    return number;
  }

  std::uint64_t bytes() const noexcept {
    constexpr std::uint64_t record_bytes = 64;
    return name_bytes_ + record_bytes * (lines_.size() + functions_.size() + forks_.size() + versions_.size());
  }

  std::mutex guard_;
  table<std::uint32_t, std::uint64_t> lines_;
  std::vector<summed_function> functions_;
  std::vector<shortcuts> shortcuts_;  // By function.
  hash_index by_place_;
  table<std::uint64_t, std::uint32_t> by_name_;  // The first function with a digest.
  arena names_;
  fork_sum<> forks_;
  version_evidence<> versions_;
  std::uint64_t name_bytes_ = 0;
  std::uint32_t inputs_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail::lcov
