#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/bolt/model.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/read/line_reader.hpp"

namespace profcore::inline v1::bolt::detail {

/// A name as fdata spells it.
inline std::string escape_symbol(std::string_view name) {
  if (name.find(' ') == std::string_view::npos && name.find('\\') == std::string_view::npos)
    return std::string(name);
  std::string spelling;
  for (const char c : name) {
    if (c == ' ' || c == '\\') spelling += '\\';
    spelling += c;
  }
  return spelling;
}

inline std::string unescape_symbol(std::string_view spelling) {
  if (spelling.find('\\') == std::string_view::npos) return std::string(spelling);
  std::string name;
  for (std::size_t i = 0; i < spelling.size(); ++i) {
    if (spelling[i] == '\\' && i + 1 < spelling.size()) ++i;
    name += spelling[i];
  }
  return name;
}

/// How `KIND NAME OFFSET ` is spelled, in a form that a line can be compared with instead of parsed.
class site_pattern {
 public:
  site_pattern() = default;

  /// `name` must outlive the pattern.
  site_pattern(char kind, std::string_view name, std::uint64_t offset) noexcept
      : name_(name.data()), name_size_(static_cast<std::uint32_t>(name.size())) {
    if (offset >> 24 != 0 || name_size_ != name.size()) return;  // It then matches nothing.
    char text[8] = {' '};
    char* const last = std::to_chars(text + 1, text + 7, offset, 16).ptr;
    *last = ' ';
    tail_ = profcore::detail::load<std::uint64_t>(text);
    tail_size_ = static_cast<std::uint8_t>(last + 1 - text);
    kind_ = kind;
  }

  /// What follows the site, if the text at `at` spells it, or null.
  PROFCORE_DETAIL_ALWAYS_INLINE const char* match(const char* at, const char* end) const noexcept {
    if (static_cast<std::uint64_t>(end - at) <= std::uint64_t{name_size_} + 10 || tail_size_ == 0) return nullptr;
    const char* const tail = at + 2 + name_size_;
    const std::uint64_t other = (profcore::detail::load<std::uint64_t>(tail) ^ tail_) << (64 - 8 * tail_size_);
    const bool matches =
        at[0] == kind_ && at[1] == ' ' && other == 0 && std::memcmp(at + 2, name_, name_size_) == 0;
    return matches ? tail + tail_size_ : nullptr;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void prefetch_name() const noexcept {
    for (const std::uint32_t at : {0U, name_size_ / 2, name_size_}) prefetch(name_ + at);
  }

 private:
  const char* name_ = nullptr;
  std::uint64_t tail_ = 0;
  std::uint32_t name_size_ = 0;
  std::uint8_t tail_size_ = 0;
  char kind_ = 0;
};

/// A record without its counts.
struct record_pattern {
  site_pattern from, to;
  record_type type = record_type::branch;
};

constexpr char kind_digit(record_type type, site_kind kind) noexcept {
  return static_cast<char>((type == record_type::memory ? '3' : '0') + static_cast<int>(kind));
}

/// Parses fdata into records whose symbols are ids in a pool of spellings, and calls `Consumer::take(record)`.
/// `Consumer::size()` is the number of records that it holds.
///
/// Runs of one binary list their records in much the same order. So a consumer may also have `expected()`, the
/// pattern of the record that is likely next or null, and `take_expected(count, mispredicted)`. A line that fits
/// the pattern needs no hashing, and only its counts are parsed. Where lines come in another order, such a consumer
/// gets a few dozen records at once, so that it can wait for the memory of all together.
template <class Consumer>
class fdata_parser {
 public:
  fdata_parser(input& in, const read_options& options, string_pool& spellings, Consumer& consumer)
      : lines_(in, options.limits),
        options_(&options),
        budget_(options.limits),
        longest_(options.limits.max_line_bytes),
        spellings_(&spellings),
        consumer_(&consumer) {}

  result<header> run() {
    for (std::string_view block; lines_.next_block(block);) {
      end_ = block.data() + block.size();
      const bool may_be_cut = lines_.lacks_final_newline() && !is_ignored(block);
      for (const char* line = block.data(); line != end_; lines_.count_lines(1)) {
        const char* line_end = take_if_expected(line);
        if (line_end == nullptr) {
          line_end = line + line_at(line).size();
          if (static_cast<std::uint64_t>(line_end - line) > longest_) return line_too_long(here().line, longest_);
          PROFCORE_DETAIL_TRY(parse_line(line));
        }
        line = line_end + 1;
      }
      take_waiting();
      if (may_be_cut) {
        warn(options_->on_warning, fail(errc::truncated, at_line(lines_.line_number()),
                                        {"the last line has no newline, so it may have been cut"}));
      }
    }
    PROFCORE_DETAIL_TRY(result<void>(lines_.status()));
    return std::move(header_);
  }

  std::uint64_t records() const noexcept { return records_; }

 private:
  static constexpr bool predicts = requires(Consumer& consumer) { consumer.expected(); };
  static constexpr std::size_t record_cost = 160 + sizeof(record);  // While it is summed, and in the profile.
  static constexpr std::size_t most_waiting = 48;

  location here() const noexcept { return at_line(lines_.line_number() + 1); }

  std::string_view line_at(const char* first) const noexcept {
    const std::string_view rest(first, static_cast<std::size_t>(end_ - first));
    return rest.substr(0, rest.find('\n'));
  }

  static bool is_ignored(std::string_view line) noexcept {
    const std::string_view content = trim(take_until(line, '\n'));
    return content.empty() || content.front() == '#';
  }

  record_type code_type() const noexcept { return header_.has_samples ? record_type::sample : record_type::branch; }

  /// Returns the line's LF, or null if it is not the expected record.
  PROFCORE_DETAIL_ALWAYS_INLINE const char* take_if_expected([[maybe_unused]] const char* line) {
    if constexpr (predicts) {
      if (!waiting_.empty()) return nullptr;
      const record_pattern* const expected = consumer_->expected();
      if (expected == nullptr || header_.lists_symbols ||
          (expected->type != code_type() && expected->type != record_type::memory))
        return nullptr;
      const char* at = expected->from.match(line, end_);
      if (at != nullptr && expected->type != record_type::sample) at = expected->to.match(at, end_);
      std::uint64_t count = 0, mispredicted = 0;
      if (at != nullptr) at = parse_counts(at, expected->type, count, mispredicted);
      if (at == nullptr || static_cast<std::uint64_t>(at - line) > longest_) return nullptr;
      ++records_;
      surprises_ = 0;
      consumer_->take_expected(count, mispredicted);
      return at;
    } else {
      return nullptr;
    }
  }

  PROFCORE_DETAIL_NOINLINE result<void> parse_line(const char* line) {
    if (header_.lists_symbols) return parse_listed_symbol(line_at(line));
    record parsed;
    const char* at = after_blanks(line);
    parsed.type = *at >= '3' && *at <= '5' ? record_type::memory : code_type();
    at = parse_site(at, parsed.type, parsed.from);
    last_symbol_ = parsed.from.symbol;
    if (at != nullptr && parsed.type != record_type::sample) at = parse_site(at, parsed.type, parsed.to);
    if (at != nullptr) at = parse_counts(at, parsed.type, parsed.count, parsed.mispredicted);
    if (at == nullptr) return parse_other_line(line);
    return take(parsed);
  }

  result<void> parse_listed_symbol(std::string_view line) {
    if (is_ignored(line)) return {};
    if (!can_spell_symbol(trim(line)))
      return fail(errc::malformed, here(), {"expected a name, found ", quoted{line}});
    return take({{0, intern(unknown_symbol), site_kind::no_symbol}, {0, intern(escape_symbol(trim(line)))}, 1});
  }

  std::uint32_t intern(std::string_view spelling) {
    constexpr std::size_t overhead = 96;  // Its places in the pool, and its string in the profile.
    const std::uint32_t known = spellings_->size(), id = spellings_->intern(spelling);
    if (id == known) budget_.spend(overhead + 2 * spelling.size());
    return id;
  }

  result<void> take(const record& parsed) {
    ++records_;
    // Records wait only while the limit on memory is far, so that its error names the right line.
    if (predicts && ++surprises_ > most_waiting && memory_budget(budget_).spend(most_waiting * record_cost)) {
      waiting_.push_back(parsed);
      if (waiting_.size() == most_waiting) take_waiting();
      return {};
    }
    take_waiting();
    const std::size_t known = consumer_->size();
    PROFCORE_DETAIL_TRY(consumer_->take(parsed));
    if (!budget_.spend((consumer_->size() - known) * record_cost)) return budget_.error(here());
    return {};
  }

  void take_waiting() {
    if constexpr (predicts) {
      if (waiting_.empty()) return;
      const std::size_t known = consumer_->size();
      consumer_->take_all(waiting_);
      waiting_.clear();
      budget_.spend((consumer_->size() - known) * record_cost);
    }
  }

  /// A header, a blank line, a comment, or else the fault that was just found.
  PROFCORE_DETAIL_COLD result<void> parse_other_line(const char* line) {
    if (is_ignored(line_at(line))) return {};
    std::string_view rest = trim(line_at(line));
    const std::string_view word = take_until(rest, ' ');
    if (word != "no_lbr" && !((word == "boltedcollection" || word == "symbols") && rest.empty())) {
      const std::string_view found = trim_right(line_at(fault_at_));
      if (found.empty()) return fail(errc::truncated, here(), {"the record is cut short: expected ", fault_});
      return fail(errc::malformed, here(), {"expected ", fault_, ", found ", quoted{found.substr(0, 60)}});
    }
    if (records_ != 0) return fail(errc::malformed, here(), {quoted{word}, " must come before the first record"});
    if (!rest.empty() && !can_spell_symbol(rest)) return fail(errc::malformed, here(), {"bad event name"});
    if (word == "no_lbr") {
      header_.has_samples = true;
      header_.has_branches = false;
      header_.events = trim(rest);
    } else if (word == "symbols") {
      if (header_.has_samples) return fail(errc::malformed, here(), {"'symbols' does not go with 'no_lbr'"});
      header_.lists_symbols = true;
    } else {
      header_.is_bolted = true;
    }
    return {};
  }

  // Each of these takes a field and the blanks after it, and returns null for a fault.

  const char* fault(const char* at, const char* what) noexcept {
    fault_at_ = at;
    fault_ = what;
    return nullptr;
  }

  static const char* after_blanks(const char* at) noexcept {
    while (is_blank(*at)) ++at;
    return at;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE static const char* after_field(const char* at) noexcept {
    if (at[0] == ' ' && at[1] > ' ') [[likely]]
      return at + 1;
    return *at == '\n' || is_blank(*at) ? after_blanks(at) : nullptr;
  }

  PROFCORE_DETAIL_ALWAYS_INLINE const char* parse_counts(const char* at, record_type type, std::uint64_t& count,
                                                         std::uint64_t& mispredicted) {
    if (type == record_type::branch)
      at = parse_digits<10>(at, mispredicted, "a count of mispredictions below 2^64");
    if (at != nullptr) at = parse_digits<10>(at, count, "a count below 2^64");
    return at == nullptr || *at == '\n' ? at : fault(at, "the end of the line after the count");
  }

  const char* parse_site(const char* at, record_type type, basic_site<std::uint32_t>& out) {
    const auto kind = static_cast<unsigned char>(*at - kind_digit(type, site_kind::no_symbol));
    const char* const name = kind <= 2 ? after_field(at + 1) : nullptr;
    if (name == nullptr)
      return fault(at, type == record_type::memory ? "a kind from 3 to 5" : "a kind from 0 to 2");
    out.kind = static_cast<site_kind>(kind);
    at = parse_symbol(name, out.symbol);
    return at == nullptr ? at : parse_digits<16>(after_blanks(at), out.offset, "a hexadecimal offset below 2^64");
  }

  const char* parse_symbol(const char* at, std::uint32_t& symbol) {
    const std::string_view rest(at, static_cast<std::size_t>(end_ - at));
    const std::string_view word = rest.substr(0, rest.find(' '));
    symbol = last_symbol_ < spellings_->size() && (*spellings_)[last_symbol_] == word ? last_symbol_
                                                                                      : spellings_->find(word);
    if (symbol != no_index) return at + word.size();
    const std::string_view line = line_at(at);
    std::size_t size = 0;
    while (size < line.size() && line[size] != ' ') size += line[size] == '\\' ? 2U : 1U;
    if (size >= line.size()) return fault(at + line.size(), "a name and an offset, separated by a space");
    if (!can_spell_symbol(line.substr(0, size))) return fault(at, "a name");
    const std::string_view name = line.substr(0, size);
    symbol =
        name.find('\\') == std::string_view::npos ? intern(name) : intern(escape_symbol(unescape_symbol(name)));
    return at + size;
  }

  template <unsigned Base>
  PROFCORE_DETAIL_ALWAYS_INLINE const char* parse_digits(const char* first, std::uint64_t& out, const char* what) {
    constexpr std::ptrdiff_t cannot_overflow = Base == 10 ? 19 : 16;
    const char* at = first;
    std::uint64_t number = 0;
    for (unsigned digit = 0; (digit = digit_value(*at)) < Base; ++at) number = number * Base + digit;
    const bool is_number =
        at != first && (at - first <= cannot_overflow ||
                        parse_number<Base>({first, static_cast<std::size_t>(at - first)}, number));
    out = number;
    at = is_number ? after_field(at) : nullptr;
    return at != nullptr ? at : fault(first, what);
  }

  line_reader<input> lines_;
  const read_options* options_;
  memory_budget budget_;
  std::uint64_t longest_, records_ = 0;
  string_pool* spellings_;
  Consumer* consumer_;
  header header_;
  std::uint64_t surprises_ = 0;  // Records in a row that were not the expected one.
  std::vector<record> waiting_;
  const char *end_ = nullptr, *fault_at_ = nullptr, *fault_ = "";
  std::uint32_t last_symbol_ = no_index;
};

}  // namespace profcore::inline v1::bolt::detail
