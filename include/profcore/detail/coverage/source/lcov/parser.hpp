#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/line_set.hpp"
#include "profcore/detail/coverage/project.hpp"
#include "profcore/detail/coverage/source/lcov/fields.hpp"
#include "profcore/detail/coverage/source/lcov/section.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/read/line_reader.hpp"

namespace profcore::inline v1::coverage::detail::lcov {

/// Reads tracefiles a section at a time, and keeps its memory from one to the next. Records of unknown kinds are
/// passed over, as lcov does, and so are those on line 0, where some tools put code without a place.
template <class = void>
class parser {
 public:
  using section_taker = function_ref<result<void>(const section&)>;

  PROFCORE_DETAIL_FLATTEN result<void> parse(input& in, const limits& bounds, section_taker take) {
    line_reader lines(in, bounds);
    is_open_ = false;
    for (std::string_view block, text; !block.empty() || lines.next_block(block);) {
      if (is_open_) lines.count_lines(take_usual_records(block));
      number_ = lines.line_number();
      if (is_open_ && section_bytes() > bounds.max_result_bytes) [[unlikely]]
        return memory_budget(bounds).error(at_line(number_));
      if (block.empty()) continue;
      if (!lines.take_line(block, text)) break;
      number_ = lines.line_number();
      text = trim(text);
      if (!is_open_ || !take_record(text)) [[unlikely]] {
        const result<void> taken = take_other(text, take);
        if (!taken && lines.lacks_final_newline() && is_open_) return cut_short();
        PROFCORE_DETAIL_TRY(taken);
      }
    }
    PROFCORE_DETAIL_TRY(lines.status());
    number_ = lines.line_number();
    return is_open_ ? cut_short() : result<void>{};
  }

 private:
  /// An `FNDA` record that is not in the order of the `FN` records.
  struct stray_count {
    listed_function function;
    std::uint64_t record = 0;
  };

  struct record_form {
    std::string_view key, fields;
  };
  static constexpr record_form forms[] = {
      {"DA", "LINE,COUNT"},
      {"FN", "LINE,NAME"},
      {"FNDA", "COUNT,NAME"},
      {"FNL", "INDEX,LINE"},
      {"FNA", "INDEX,COUNT,NAME with the index of an FNL line"},
      {"BRDA", "LINE,BLOCK,BRANCH,COUNT"},
      {"BA", "LINE,0 or 1 or 2"},
      {"MCDC", "LINE,SIZE,t or f,COUNT,INDEX,TEXT"},
  };

  static bool take_prefix(std::string_view& text, std::string_view prefix) noexcept {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
  }

  std::uint64_t section_bytes() const noexcept {
    constexpr std::uint64_t record_bytes = 64;
    return open_.names.size() + record_bytes * (number_ - opened_at_);
  }

  PROFCORE_DETAIL_COLD result<void> cut_short() const {
    return fail(errc::truncated, at_line(number_), {"it is cut short: the last file has no end_of_record"});
  }

  /// Takes the records at the start of some whole lines that are plain numbers, and returns how many. Most are, and
  /// this finds their ends as it goes.
  std::uint64_t take_usual_records(std::string_view& block) {
    constexpr std::uint64_t most = 4096;  // Between two looks at the limit.
    std::uint64_t taken = 0;
    for (; taken < most; ++taken) {
      const char* next = block.data();
      const auto field = [&](std::uint64_t& value, char end) {
        const char* const first = next;
        for (value = 0; is_digit(*next); ++next) value = value * 10 + static_cast<std::uint64_t>(*next - '0');
        const auto digits = static_cast<std::size_t>(next++ - first);
        return digits != 0 && digits < max_digits && first[digits] == end;
      };
      std::uint64_t line = 0, count = 0;
      listed_arm arm{.is_numbered = true};
      if (block.starts_with("DA:")) {
        next += 3;
        if (!field(line, ',') || !field(count, '\n') || line - 1 >= largest_line) break;
        add_weighted(counts_[static_cast<std::uint32_t>(line)], count, 1);
      } else if (block.starts_with("BRDA:")) {
        next += 5;
        if (!field(line, ',') || !field(arm.block, ',') || !field(arm.label, ',') || line - 1 >= largest_line)
          break;
        if (next[0] == '-' && next[1] == '\n') {
          next += 2;
        } else if (!field(arm.count, '\n')) {
          break;
        }
        arm.line = static_cast<std::uint32_t>(line);
        open_.arms.push_back(arm);
      } else {
        break;
      }
      block.remove_prefix(static_cast<std::size_t>(next - block.data()));
    }
    return taken;
  }

  /// False for a line of another kind, and for a bad one.
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_record(std::string_view text) {
    if (take_prefix(text, "DA:")) return take_line(text);
    if (take_prefix(text, "BRDA:")) return take_arm(text);
    if (take_prefix(text, "FN:")) return take_function(text);
    if (take_prefix(text, "FNDA:")) return take_function_count(text);
    if (take_prefix(text, "FNL:")) return take_place(text);
    if (take_prefix(text, "FNA:")) return take_alias(text);
    if (take_prefix(text, "BA:")) return take_bazel_arm(text);
    return take_prefix(text, "MCDC:") && take_outcome(text);
  }

  PROFCORE_DETAIL_NOINLINE result<void> take_other(std::string_view text, section_taker take) {
    // Files that were joined with `cat` may lack a newline between them, and each may have a byte-order mark.
    if (take_prefix(text, "end_of_record") && std::exchange(is_open_, false)) {
      PROFCORE_DETAIL_TRY(close_section());
      PROFCORE_DETAIL_TRY(take(open_));
    }
    take_prefix(text, "\xef\xbb\xbf");
    if (text.empty() || text.starts_with('#')) return {};
    std::string_view value = text;
    const std::string_view key = take_until(value, ':');
    if (key.size() == text.size() || key.empty() ||
        !std::ranges::all_of(key, [](char c) { return c >= 'A' && c <= 'Z'; }))
      return fail(errc::malformed, at_line(number_), {"not a line of an lcov file: ", quoted{text}});
    if (key == "SF") return open_section(trim(value));
    if (key == "LF") claims_lines_ = trim(value) != "0";
    if (key == "VER") open_.version = value;
    const auto form = std::ranges::find(forms, key, &record_form::key);
    if (form == std::end(forms)) return {};
    if (std::exchange(is_past_limit_, false))
      return fail(errc::limit_exceeded, at_line(number_),
                  {quoted{text}, " is past the limit of ", largest_line, " lines"});
    return fail(
        errc::malformed, at_line(number_),
        {"expected ", key, ":", form->fields, is_open_ ? "" : " after an SF line", ", found ", quoted{text}});
  }

  result<void> open_section(std::string_view path) {
    if (is_open_) return fail(errc::malformed, at_line(number_), {"the file before has no end_of_record"});
    if (path.empty()) return fail(errc::malformed, at_line(number_), {"expected a path after SF:"});
    open_.clear(), counts_.clear(), places_.clear(), strays_.clear();
    open_.path = path;
    is_open_ = true;
    claims_lines_ = may_have_suffixes_ = false;
    counted_ = 0;
    opened_at_ = number_;
    return {};
  }

  PROFCORE_DETAIL_ALWAYS_INLINE bool take_line_number(std::string_view& rest, std::uint32_t& line) noexcept {
    std::uint64_t number = 0;
    if (!take_digits(rest, number)) return false;
    line = static_cast<std::uint32_t>(number);
    is_past_limit_ = number > largest_line;
    return !is_past_limit_;
  }

  /// A negative count comes from threads that raced, and is taken as 0.
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_count(std::string_view& rest, std::uint64_t& count) {
    if (take_digits(rest, count)) [[likely]]
      return true;
    std::string_view field = trim(take_until(rest, ','));
    const bool is_negative = take_prefix(field, "-");
    if (!parse_real_count(field, count)) return false;
    if (is_negative && std::exchange(count, 0) != 0) open_.has_negative_counts = true;
    return true;
  }

  bool take_line(std::string_view rest) {
    std::uint32_t line = 0;
    std::uint64_t count = 0;
    if (!take_line_number(rest, line) || !take_count(rest, count)) return false;
    if (line == 0) return true;
    std::uint64_t& sum = counts_[line];
    sum = saturating_add(sum, count);
    if (!rest.empty())
      open_.checksums.push_back({line, static_cast<std::uint32_t>(rest.size()), hash_text(label_seed, rest)});
    return true;
  }

  bool take_arm(std::string_view rest) {
    listed_arm& arm = open_.arms.emplace_back();
    if (!take_line_number(rest, arm.line)) return false;
    for (; !rest.empty() && (rest[0] == 'e' || rest[0] == 'f' || rest[0] == 'U'); rest.remove_prefix(1)) {
      arm.is_exception = arm.is_exception || rest[0] == 'e';
      arm.is_unreachable = arm.is_unreachable || rest[0] == 'U';
    }
    if (!take_digits(rest, arm.block)) return false;
    const std::size_t comma = rest.rfind(',');
    if (comma == std::string_view::npos) return false;
    std::string_view count = rest.substr(comma + 1), digits = rest.substr(0, comma);
    if (count != "-" && !take_count(count, arm.count)) return false;
    arm.is_numbered = take_digits(digits, arm.label) && digits.empty();
    if (!arm.is_numbered) {
      const std::string_view label = rest.substr(0, comma);
      arm.label = hash_text(label_seed, label);
      if (const std::size_t arrow = label.find(" -> "); arrow != std::string_view::npos)
        arm.origin = hash_text(label_seed, label.substr(0, arrow));
    }
    if (arm.line == 0) open_.arms.pop_back();
    return true;
  }

  /// Bazel lists the arms of a line in turn, with 2 for one that was taken.
  bool take_bazel_arm(std::string_view rest) {
    listed_arm arm{.is_numbered = true};
    std::uint64_t state = 0;
    if (!take_line_number(rest, arm.line) || !take_digits(rest, state) || state > 2) return false;
    if (!open_.arms.empty() && open_.arms.back().line == arm.line) arm.label = open_.arms.back().label + 1;
    arm.count = state / 2;
    if (arm.line != 0) open_.arms.push_back(arm);
    return true;
  }

  bool take_outcome(std::string_view rest) {
    listed_outcome outcome;
    std::uint64_t size = 0, index = 0;
    if (!take_line_number(rest, outcome.line)) return false;
    outcome.is_unreachable = take_prefix(rest, "U");
    if (!take_digits(rest, size) || size > largest_line) return false;
    const bool is_false = take_prefix(rest, "f,");
    if ((!is_false && !take_prefix(rest, "t,")) || !take_count(rest, outcome.count) || !take_digits(rest, index) ||
        index >= size)
      return false;
    outcome.size = static_cast<std::uint32_t>(size);
    outcome.slot = static_cast<std::uint32_t>(2 * index + (is_false ? 1 : 0));
    if (outcome.line != 0) open_.outcomes.push_back(outcome);
    return true;
  }

  listed_function keep_name(std::string_view name, std::uint64_t count, line_range place) {
    const std::size_t at = open_.names.size();
    open_.names.put(name);
    return {at, name.size(), hash_text(seed_, name), count, place.first, place.last};
  }

  bool take_function(std::string_view rest) {
    line_range place;
    if (!take_line_number(rest, place.first) || rest.empty()) return false;
    if (std::string_view name = rest; take_line_number(name, place.last) && !name.empty()) {
      rest = name;
    } else {
      place.last = 0;
      is_past_limit_ = false;
    }
    may_have_suffixes_ = may_have_suffixes_ || is_digit(rest.back());
    open_.functions.push_back(keep_name(rest, 0, place));
    return true;
  }

  /// Most tools give the counts in the order of the functions, which spares a search.
  bool take_function_count(std::string_view rest) {
    std::uint64_t count = 0;
    if (!take_count(rest, count) || rest.empty()) return false;
    if (strays_.empty() && counted_ < open_.functions.size() && open_.name_of(open_.functions[counted_]) == rest) {
      open_.functions[counted_++].count = count;
    } else {
      strays_.push_back({keep_name(rest, count, {}), number_});
    }
    return true;
  }

  bool take_place(std::string_view rest) {
    std::uint64_t index = 0;
    line_range place;
    if (!take_digits(rest, index) || !take_line_number(rest, place.first) ||
        (!rest.empty() && !take_line_number(rest, place.last)))
      return false;
    places_[index] = place;
    return true;
  }

  bool take_alias(std::string_view rest) {
    std::uint64_t index = 0, count = 0;
    if (!take_digits(rest, index) || !take_count(rest, count) || rest.empty()) return false;
    const line_range* const place = places_.find(index);
    if (place != nullptr) open_.functions.push_back(keep_name(rest, count, *place));
    return place != nullptr;
  }

  result<void> close_section() {
    if (claims_lines_ && counts_.empty())
      return fail(errc::malformed, at_line(number_),
                  {"it has totals but no DA lines; export it without ", remedy::coverage_summary_only});
    for (const auto& [number, count] : counts_) open_.lines.push_back({number, count});
    stable_sort_by(open_.lines, [](const line& a, const line& b) { return a.number < b.number; });
    order_arms();
    if (!strays_.empty()) PROFCORE_DETAIL_TRY(add_strays());
    if (may_have_suffixes_) undo_suffixes();
    std::erase_if(open_.functions, [](const listed_function& each) { return each.start == 0; });
    return order_outcomes();
  }

  /// A counting sort, since lcov 1 repeats the lines of a template thousands of times.
  void order_arms() {
    std::vector<listed_arm>& arms = open_.arms;
    if (std::ranges::is_sorted(arms, {}, &listed_arm::line)) return;
    table<std::uint32_t, std::size_t> next;
    for (const listed_arm& each : arms) ++next[each.line];
    const auto less = [&](std::uint32_t a, std::uint32_t b) { return next.begin()[a].key < next.begin()[b].key; };
    std::size_t total = 0;
    for (const std::uint32_t index : sorted_indices(next.size(), less))
      total += std::exchange(next.begin()[index].value, total);
    unsorted_arms_.assign(arms.begin(), arms.end());
    for (const listed_arm& each : unsorted_arms_) arms[next[each.line]++] = each;
  }

  /// Functions of one name take their counts in turn, and the last takes any more.
  result<void> add_strays() {
    std::vector<listed_function>& functions = open_.functions;
    table<std::string_view, std::size_t> due;
    std::vector<std::size_t> namesake(functions.size());
    for (std::size_t i = functions.size(); i-- != 0;) {
      const auto [first, is_new] = due.insert(open_.name_of(functions[i]));
      namesake[i] = is_new ? i : first;
      if (is_new || i >= counted_) first = i;
    }
    for (const auto& [more, record] : strays_) {
      std::size_t* const index = due.find(open_.name_of(more));
      if (index == nullptr)
        return fail(errc::malformed, at_line(record),
                    {"no FN line has the function ", quoted{open_.name_of(more)}});
      functions[*index].count = saturating_add(functions[*index].count, more.count);
      *index = namesake[*index];
    }
    return {};
  }

  /// Our export calls the second function of a name `NAME.LINE`.
  void undo_suffixes() {
    table<std::string_view, std::uint64_t> digests;
    for (listed_function& each : open_.functions) {
      const std::string_view name = open_.name_of(each);
      const std::size_t dot = is_digit(name.back()) ? name.find_last_not_of("0123456789") : name.npos;
      std::uint64_t suffix = 0;
      if (dot == name.npos || name[dot] != '.' || !parse_number(name.substr(dot + 1), suffix) ||
          suffix != each.start)
        continue;
      if (digests.empty()) {
        for (const listed_function& other : open_.functions) digests[open_.name_of(other)] = other.digest;
      }
      if (const std::uint64_t* const digest = digests.find(name.substr(0, dot)))
        each.name_size = dot, each.digest = *digest;
    }
  }

  /// A decision is the next records of its line, two for each condition.
  result<void> order_outcomes() {
    stable_sort_by(open_.outcomes,
                   [](const listed_outcome& a, const listed_outcome& b) { return a.line < b.line; });
    for (std::span<listed_outcome> rest = open_.outcomes; !rest.empty();) {
      const listed_outcome first = rest.front();
      std::span<listed_outcome> own = rest.first(std::min(rest.size(), 2 * std::size_t{first.size}));
      stable_sort_by(own, [](const listed_outcome& a, const listed_outcome& b) { return a.slot < b.slot; });
      for (std::size_t i = 0; i < 2 * std::size_t{first.size}; ++i) {
        if (i < own.size() && own[i].line == first.line && own[i].size == first.size && own[i].slot == i) continue;
        return fail(errc::malformed, at_line(number_),
                    {"the MCDC records of line ", first.line, " don't give each of ",
                     counted(first.size, "condition"), " both outcomes"});
      }
      rest = rest.subspan(own.size());
    }
    return {};
  }

  section open_;
  table<std::uint32_t, std::uint64_t> counts_;  // By line.
  table<std::uint64_t, line_range> places_;     // By the index of an `FNL` record.
  std::vector<stray_count> strays_;
  std::vector<listed_arm> unsorted_arms_;
  std::size_t counted_ = 0;  // The first functions, which have had their `FNDA` record.
  std::uint64_t number_ = 0, opened_at_ = 0, seed_ = new_hash_seed();
  bool is_open_ = false, claims_lines_ = false, may_have_suffixes_ = false, is_past_limit_ = false;
};

}  // namespace profcore::inline v1::coverage::detail::lcov
