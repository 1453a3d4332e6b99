#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/instr/read/scan_extras.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr::detail {

inline constexpr std::string_view unnamed_target = "** External Symbol **";

/// Whether a name would read back as itself. The format has no escapes.
constexpr bool fits_text(std::string_view name) noexcept {
  return !name.empty() && name == trim(name) && name[0] != '#' && name[0] != ':' &&
         !(name.size() > 1 && name[0] == '$' && is_digit(name[1])) && name.find('\n') == std::string_view::npos &&
         name.find('\r') == std::string_view::npos && name.find('\0') == std::string_view::npos;
}

/// Parses the text format. The first fault is kept, and from then on the input looks ended.
template <class = void>
class text_reader {
 public:
  text_reader(input& in, const read_options& options)
      : lines_(in, options.limits), budget_(options.limits), most_claimed_(options.limits.max_inflated_bytes / 4) {}

  result<metadata> scan(lane_sink take, scan_extras& extras) {
    advance();
    read_headers(extras);
    while (!line_.empty()) {
      const record next = read_record();
      if (status_) PROFCORE_DETAIL_TRY(take(next, {}));
    }
    if (!status_) return status_.error();
    for (std::uint32_t i = 0; i < targets_.size(); ++i) extras.target_names.emplace_back(targets_[i]);
    for (std::uint32_t i = 0; i < vtables_.size(); ++i) facts_.vtable_names.emplace_back(vtables_[i]);
    return std::move(facts_);
  }

 private:
  /// Moves to the next line that is neither blank nor a comment. `line_` is empty at the end.
  void advance() {
    follows_hash_comment_ = false;
    while (status_ && lines_.next(line_)) {
      line_ = trim(line_);
      if (!line_.empty() && line_.front() != '#') return;
      if (line_ == "# Func Hash:") follows_hash_comment_ = true;
    }
    line_ = {};
    if (status_) status_ = lines_.status();
  }

  PROFCORE_DETAIL_COLD void expected(pieces what) {
    if (!status_) return;
    status_ = fail(line_.empty() ? errc::truncated : errc::malformed, at_line(lines_.line_number()),
                   {"expected ", concat(what), name_.empty() ? "" : concat({" for ", quoted{name_}}), ", found ",
                    line_.empty() ? "the end of the file" : concat({quoted{line_}})});
    line_ = {};
  }

  void spend(std::uint64_t bytes) {
    if (budget_.spend(bytes) || !status_) return;
    status_ = budget_.error(at_line(lines_.line_number()));
    line_ = {};
  }

  /// As in C: `0x` is hex, and a leading 0 octal.
  static bool parse_any_base(std::string_view text, std::uint64_t& value) noexcept {
    if (text.size() > 2 && text[0] == '0' && to_lower(text[1]) == 'x')
      return parse_number<16>(text.substr(2), value);
    return text.starts_with('0') ? parse_number<8>(text, value) : parse_number(text, value);
  }

  std::uint64_t take_number(const char* what, std::uint64_t least = 0, std::uint64_t most = max_u64,
                            bool any_base = false) {
    std::uint64_t value = 0;
    if (!(any_base ? parse_any_base(line_, value) : parse_number(line_, value)) || value < least || value > most) {
      expected({what});
      return 0;
    }
    advance();
    return value;
  }

  void read_headers(scan_extras& extras) {
    facts_.format = file_format::instr_text;
    profile_kind& kind = facts_.kind;
    while (line_.starts_with(':')) {
      const auto is = [&](std::string_view word) { return equal_ignoring_case(line_.substr(1), word); };
      const profile_kind added{.front_end = is("fe"),
                               .ir = is("ir") || is("csir"),
                               .context_sensitive = is("csir"),
                               .entry_first = is("entry_first"),
                               .loop_entries = is("instrument_loop_entries"),
                               .single_byte = is("single_byte_coverage"),
                               .temporal = is("temporal_prof_traces")};
      if (is("not_entry_first")) {
        kind.entry_first = false;
      } else if (added == profile_kind{}) {
        return expected(
            {"one of the headers :fe, :ir, :csir, :entry_first, :not_entry_first, "
             ":instrument_loop_entries, :single_byte_coverage and :temporal_prof_traces"});
      }
      kind = either_of(kind, added);
      advance();
      if (added.temporal) read_traces();
    }
    extras.is_ir = kind.ir;
    extras.states_level = kind.front_end || kind.ir;
    kind = with_one_level(kind);
  }

  void read_traces() {
    std::uint64_t count = take_number("the number of temporal traces");
    facts_.traces_seen = saturating_add(facts_.traces_seen, take_number("the temporal trace stream size"));
    for (; count > 0 && status_; --count) {
      temporal_trace& trace = facts_.traces.emplace_back();
      trace.weight = take_number("a temporal trace's weight");
      if (line_.empty()) expected({"a temporal trace's function names"});
      spend(2 * sizeof trace + 4 * line_.size());
      for (std::string_view rest = line_; !rest.empty();) {
        const std::string_view name = trim(take_until(rest, ','));
        if (!name.empty()) trace.functions.push_back(name_hash(name));
      }
      advance();
    }
  }

  void expected_name(const char* what) {
    expected({what, " (with no NUL or CR in it, and no ':', or '$' and a digit, at its start)"});
  }

  void take_name(std::string& name) {
    if (!fits_text(line_)) expected_name("the next function's name");
    name = line_;
    advance();
  }

  /// The number of items that follow. A merge holds a record several times over, so one may claim only a part of
  /// the limit.
  std::uint64_t take_count(const char* what, std::size_t item_size, std::uint64_t least = 0,
                           bool any_base = false) {
    const location place = at_line(lines_.line_number());
    const std::uint64_t count = take_number(what, least, no_index, any_base);
    claimed_ += count * item_size;
    if (claimed_ <= most_claimed_ || !status_) return count;
    status_ =
        fail(errc::limit_exceeded, place, {quoted{name_}, " claims more counts than max_inflated_bytes allows"});
    line_ = {};
    return 0;
  }

  record read_record() {
    built_.clear();
    claimed_ = 0;
    if (next_name_.empty()) take_name(next_name_);
    name_ = std::exchange(next_name_, {});
    const std::uint64_t hash = take_number("a function hash", 0, max_u64, true);
    for (std::uint64_t left = take_count("the number of counters (at least 1)", 8, 1); left > 0 && status_;
         --left) {
      built_.counters.push_back(take_number("a decimal count below 2^64"));
    }
    if (line_.size() > 1 && line_.front() == '$' && is_digit(line_[1])) {
      line_.remove_prefix(1);
      for (std::uint64_t left = take_count("the number of bitmap bytes", 1, 0, true); left > 0 && status_; --left) {
        built_.bitmap.push_back(static_cast<std::uint8_t>(take_number("a bitmap byte", 0, 255, true)));
      }
    }
    read_values();
    return built_.view(name_, name_hash(name_), hash);
  }

  // A number here counts value kinds, unless what follows shows that it names the next function.
  void read_values() {
    std::uint64_t kinds = 0, first_kind = 0;
    if (!parse_number(line_, kinds)) return;
    const std::uint64_t place = lines_.line_number();
    take_name(next_name_);
    if (follows_hash_comment_) return;
    if (kinds == 0 || kinds > value_kind_count || !parse_number(line_, first_kind) ||
        first_kind >= value_kind_count) {
      // Without the comment that writers put before a hash, it is more likely a counter too many.
      if (!status_) return;
      status_ = fail(errc::malformed, at_line(place),
                     {"expected value data or the next function after the ",
                      counted(built_.counters.size(), "counter"), " of ", quoted{name_}, ", found ",
                      quoted{next_name_}, "; a function of that name needs '# Func Hash:' after it"});
      line_ = {};
      return;
    }
    next_name_.clear();
    for (unsigned seen = 0; kinds > 0 && status_; --kinds) {
      if (parse_number(line_, first_kind) && first_kind < value_kind_count && (seen >> first_kind & 1) != 0) {
        expected({"each value kind once"});
      }
      const auto kind = to_size(take_number("a value kind from 0 to 2", 0, value_kind_count - 1));
      seen |= 1U << kind;
      for (std::uint64_t sites = take_count("the number of value sites", 32); sites > 0 && status_; --sites) {
        std::uint64_t length = take_count("the number of values at a site", 32);
        built_.site_lengths[kind].push_back(static_cast<std::uint32_t>(length));
        for (; length > 0 && status_; --length) built_.values[kind].push_back(take_value(value_kinds[kind]));
      }
    }
    if (!status_) built_.clear();
  }

  value_count take_value(value_kind kind) {
    const std::size_t colon = line_.rfind(':');
    const std::string_view text = line_.substr(0, colon);
    value_count entry;
    if (colon == std::string_view::npos || text.empty() ||
        !parse_number(trim_left(line_.substr(colon + 1)), entry.count) ||
        (kind == value_kind::memop_size && !parse_number(trim_right(text), entry.value))) {
      expected({kind == value_kind::memop_size ? "SIZE:COUNT" : "NAME:COUNT"});
    } else if (kind == value_kind::vtable && text.find(name_separator) != std::string_view::npos) {
      expected({"a vtable name without the byte 0x01"});
    } else if (kind != value_kind::memop_size && !fits_text(text)) {
      expected_name("a target's name");
    } else if (kind != value_kind::memop_size && text != unnamed_target) {
      entry.value = name_hash(text);
      string_pool& names = kind == value_kind::vtable ? vtables_ : targets_;
      if (const std::uint32_t known = names.size(); names.intern(text) == known) spend(2 * text.size() + 64);
    }
    advance();
    return entry;
  }

  line_reader<input> lines_;
  memory_budget budget_;  // Of the traces and names, which even a scan keeps.
  std::uint64_t most_claimed_, claimed_ = 0;
  std::string_view line_;
  bool follows_hash_comment_ = false;
  result<void> status_;
  metadata facts_;
  std::string name_, next_name_;
  record_builder<> built_;
  string_pool targets_, vtables_;
};

}  // namespace profcore::inline v1::instr::detail
