#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/sample/merge/records.hpp"
#include "profcore/detail/sample/text/scanner.hpp"
#include "profcore/detail/sample/text/syntax.hpp"

namespace profcore::inline v1::sample::detail {

/// The first line is LLVM's, which scripts match. The second says what is wrong, and where.
PROFCORE_DETAIL_COLD inline diagnostic bad_line(errc code, location where, std::string_view line, pieces why,
                                                std::string_view opening = {}) {
  constexpr const char* header = "Expected 'mangled_name:NUM:NUM', found ";
  constexpr const char* body = "Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*', found ";
  constexpr const char* wording[][2] = {{header, "function header"},
                                        {header, "context header ('[name:NUM[.NUM] @ ... @ name]:NUM:NUM')"},
                                        {body, "body line"},
                                        {body, "call site ('NUM[.NUM]: mangled_name:NUM')"},
                                        {"Expected 'vtables [mangled_vtable:NUM]+', found ", "vtable line"},
                                        {"Cannot parse metadata: ", "metadata"}};
  const auto& words = wording[static_cast<int>(code) - static_cast<int>(errc::bad_function_header)];
  std::string message(opening.empty() ? words[0] : opening);
  append_printable(message, line, 4096);
  return fail(code, where, {message, "\n  bad ", words[1], ", column ", where.column, ": ", concat(why)});
}

/// Turns lines of text into records. After an error it is ready for the next line.
template <class = void>
class text_parser {
 public:
  text_parser(record_list<>& out, const read_options& options) noexcept : out_(out), options_(options) {}

  static bool begins_function(std::string_view line) noexcept {
    return !line.empty() && !is_blank(line[0]) && line[0] != '#';
  }

  /// Takes the plain body lines and expected call sites that `block` begins with, and returns how many.
  PROFCORE_DETAIL_FLATTEN std::uint64_t take_usual_lines(std::string_view& block) {
    const char* const end = block.data() + block.size();
    const char* next = block.data();
    std::uint64_t taken = 0;
    for (; metadata_depth_ == 0 && !out_.is_full(); ++taken) {
      line_scanner line(next, end);
      const std::size_t depth = line.take_indentation();
      if (depth - 1 >= open_.size() || !line.has_margin()) break;
      open_scope& scope = open_[depth - 1];
      const std::uint64_t word = line.take_location();
      const line_location at{static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(word >> 32)};
      std::uint32_t guess = no_index;
      if (!is_digit(*line.position())) {
        guess = out_.guesses.find(scope.position, scope.name, at);
        if (!line.take_name(out_.guesses[guess].text) || depth > options_.limits.max_nesting) break;
      }
      const std::uint64_t count = line.take_number();
      line.take_line_end();
      if (!line.is_sound() || static_cast<std::uint64_t>(line.position() - next) > options_.limits.max_line_bytes)
        break;
      next = line.position();
      open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(depth), open_.end());
      if (guess == no_index) {
        out_.add(record_kind::line, scope.function, count, at);
      } else {
        open_inlinee(guess, count);
      }
    }
    block = {next, static_cast<std::size_t>(end - next)};
    return taken;
  }

  /// Takes any line.
  result<void> parse(std::string_view line, std::uint64_t number) {
    line_ = line;
    number_ = number;
    std::string_view rest = trim_right(line);
    if (rest.empty()) return {};
    const std::size_t depth = rest.find_first_not_of(' ');
    rest.remove_prefix(depth);
    if (out_.is_full()) return out_.full_error(at_line(number_));

    if (trim_left(rest)[0] == '#') return {};
    if (is_blank(rest[0])) return refuse_tab(rest, depth);
    if (rest.find('\0') != npos) return refuse_nul(rest, depth);
    if (depth == 0) return parse_header(rest);
    if (open_.empty()) {
      open_function(no_index, 0, 0, {});
      return bad(errc::bad_function_header, line_, {"a profile begins with a header, which is not indented"});
    }
    return rest[0] == '!' ? parse_metadata(rest, depth) : parse_located(rest, depth);
  }

 private:
  struct open_scope {
    std::uint32_t function = 0, name = 0;
    callee_guesses<>::position position = {};
  };

  /// Takes the digits that `text` begins with. False, taking nothing, if there are none or they exceed `largest`.
  static bool take_number(std::string_view& text, std::uint64_t& value, std::uint64_t largest = max_u64) noexcept {
    std::size_t length = 0;
    while (length < text.size() && is_digit(text[length])) ++length;
    std::uint64_t number = 0;
    if (!parse_number(text.substr(0, length), number) || number > largest) return false;
    value = number;
    text.remove_prefix(length);
    return true;
  }

  static bool take(std::string_view& text, char expected) noexcept {
    if (text.empty() || text[0] != expected) return false;
    text.remove_prefix(1);
    return true;
  }

  /// Returns what was expected where `text` now begins, or null.
  static const char* take_location(std::string_view& text, line_location& at, std::uint64_t largest) noexcept {
    std::uint64_t offset = 0, discriminator = 0;
    if (!take_number(text, offset, largest))
      return largest == max_line_offset ? "a line offset from 0 to 65535" : "a line offset";
    if (take(text, '.') && !take_number(text, discriminator, 0xffffffff))
      return "a discriminator from 0 to 4294967295";
    at = {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(discriminator)};
    return nullptr;
  }

  /// Takes `:NUM` off the end of `text`.
  result<void> take_last_count(std::string_view& text, std::uint64_t& count, errc code, const char* what) const {
    const std::size_t colon = text.rfind(':');
    if (colon == npos) return bad(code, text.substr(text.size()), {"expected ':' and the ", what});
    std::string_view digits = text.substr(colon + 1);
    if (!take_number(digits, count) || !digits.empty()) return bad_count(code, text.substr(colon + 1), what);
    text = text.substr(0, colon);
    return {};
  }

  void open_function(std::uint32_t parent, std::uint32_t name, std::uint64_t total, line_location at) {
    const std::uint32_t self = out_.add(record_kind::function, parent, total, at, name);
    open_.emplace_back() = {self, name};
    metadata_depth_ = 0;
  }

  void open_inlinee(std::uint32_t guess, std::uint64_t total) {
    open_.back().position = {guess, true};
    open_function(open_.back().function, out_.guesses[guess].name, total, out_.guesses[guess].site);
    open_.back().position = {guess, false};
  }

  result<void> parse_header(std::string_view text) {
    open_.clear();
    result<void> outcome = open_header(text);
    if (outcome) return outcome;
    open_function(no_index, 0, 0, {});
    if (text[0] == '!')
      return bad(errc::bad_metadata, text, {"metadata is indented like the lines of its function"});
    return outcome;
  }

  result<void> open_header(std::string_view text) {
    const errc code = text[0] == '[' ? errc::bad_context_header : errc::bad_function_header;
    std::uint64_t total = 0, head = 0;
    if (text.find(':') == text.rfind(':') || text.find("]:") + 1 == text.rfind(':')) {
      return bad(code, text.substr(text.size()),
                 {"a header ends in two counts, the total and the head count",
                  is_digit(text[0]) ? "; a body line is indented" : ""});
    }
    PROFCORE_DETAIL_TRY(take_last_count(text, head, code, "head count"));
    PROFCORE_DETAIL_TRY(take_last_count(text, total, code, "total"));
    std::uint32_t caller = no_index;
    if (code == errc::bad_context_header) PROFCORE_DETAIL_TRY(take_callers(text, caller));
    open_function(caller, out_.intern(text), total, {});
    out_.add(record_kind::head, open_[0].function, head);
    ++out_.functions;
    vtable_lines_.clear();
    return {};
  }

  /// Leaves the function's own name in `text`.
  result<void> take_callers(std::string_view& text, std::uint32_t& caller) {
    constexpr errc code = errc::bad_context_header;
    if (!text.ends_with(']'))
      return bad(code, text.substr(text.size()), {"expected the ']' that ends the context"});
    text = text.substr(1, text.size() - 2);
    for (std::size_t depth = 1, end = 0; (end = text.find(frame_separator)) != npos; ++depth) {
      if (depth > options_.limits.max_nesting) return too_deep(at_line(number_), options_.limits.max_nesting);
      const std::size_t colon = text.rfind(':', end);
      if (colon == npos) return bad(code, text.substr(end), {"expected ':' and the place of the call"});
      if (colon == 0) return bad(code, text, {"expected the caller's name"});
      std::string_view place = text.substr(colon + 1, end - colon - 1);
      line_location at;
      const char* expected = take_location(place, at, 0xffffffff);
      if (expected != nullptr || !place.empty())
        return bad(code, place, {"expected ", expected != nullptr ? expected : "' @ '"});
      caller = out_.add(record_kind::frame, caller, 0, at, out_.intern(text.substr(0, colon)));
      text.remove_prefix(end + frame_separator.size());
    }
    if (text.empty()) return bad(code, text, {"expected the function's name"});
    if (ends_in_location(text)) return bad(code, text.substr(text.rfind(':')), {"the last frame has no location"});
    out_.kind.context_sensitive = true;
    return {};
  }

  /// A line belongs to the function at its depth, or if it is deeper, to the innermost.
  open_scope& scope_at(std::size_t depth) {
    if (depth < open_.size()) open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(depth), open_.end());
    return open_.back();
  }

  result<void> parse_located(std::string_view text, std::size_t depth) {
    open_scope& scope = scope_at(depth);
    line_location at;
    std::string_view rest = text;
    const char* expected = take_location(rest, at, max_line_offset);
    if (expected == nullptr && !take(rest, ':')) expected = "':' after the location";
    if (expected == nullptr && (!take(rest, ' ') || rest.empty() || is_blank(rest[0])))
      expected = "one space after the colon, then a count or a name";
    if (expected != nullptr)
      return recover(kind_of_line(text), bad(kind_of_line(text), rest, {"expected ", expected}));
    if (depth == metadata_depth_) {
      return recover(kind_of_line(text), bad_line(errc::bad_metadata, at_line(number_, depth + 1), line_,
                                                  {"metadata comes after all other lines of its function"},
                                                  "Found non-metadata after metadata: "));
    }
    std::uint64_t count = 0;
    if (std::string_view targets = rest; take_number(targets, count) && (targets.empty() || is_blank(targets[0]))) {
      const std::uint32_t line = out_.add(record_kind::line, scope.function, count, at);
      return targets.empty() ? result<void>{} : parse_counts(trim_left(targets), record_kind::target, line, {});
    }
    const errc kind = kind_of_line(text);
    if (kind == errc::bad_call_site) return parse_call_site(rest, at, depth);
    if (kind == errc::bad_vtable_line) return parse_vtables(rest, scope, at);
    return bad_count(kind, rest, "count");
  }

  /// Which kind of line was meant, however broken it is.
  static errc kind_of_line(std::string_view text) noexcept {
    if (text[0] == '!') return errc::bad_metadata;
    const std::size_t end = text.find_first_of(": ");
    const std::string_view rest = trim_left(text.substr(end == npos ? text.size() : end + 1));
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (word == trim_right(vtables_keyword)) return errc::bad_vtable_line;
    const bool is_numeric = word.empty() || is_digit(word[word.size() > 1 && word[0] == '-' ? 1 : 0]);
    return is_numeric && word.find(':') == npos ? errc::bad_body_line : errc::bad_call_site;
  }

  result<void> parse_call_site(std::string_view name, line_location at, std::size_t depth) {
    constexpr errc code = errc::bad_call_site;
    if (open_.size() > options_.limits.max_nesting) return too_deep(at_line(number_), options_.limits.max_nesting);
    std::uint64_t total = 0;
    if (result<void> taken = take_last_count(name, total, code, "inlinee's total"); !taken)
      return recover(code, taken.error());
    if (!name.empty() && is_digit(name[0]) && spelled_hash(name) == 0)
      return recover(code, bad(code, name, {"an inlinee's name begins with a digit only if it is an MD5 hash"}));
    if (depth > open_.size()) warn_of_indentation(depth);
    const std::uint32_t guess = out_.guesses.find(open_.back().position, open_.back().name, at);
    const std::uint32_t callee = out_.guesses[guess].name = out_.intern(name);
    out_.guesses[guess].text = out_.names[callee].text();
    open_inlinee(guess, total);
    return {};
  }

  result<void> parse_vtables(std::string_view text, const open_scope& scope, line_location at) {
    const std::string_view list = trim_left(text.substr(vtables_keyword.size() - 1));
    if (list.empty()) return bad(errc::bad_vtable_line, list, {"expected NAME:COUNT"});
    // Where a location has both a body line and call sites, LLVM writes its vtables after each.
    std::string& before = vtable_lines_[{scope.function, location_word(at)}];
    if (!scope.position.is_after || out_.guesses[scope.position.guess].site != at) {
      before = list;
    } else if (std::exchange(before, {}) == list) {
      return {};
    }
    return parse_counts(list, record_kind::vtable, scope.function, at);
  }

  result<void> parse_counts(std::string_view list, record_kind kind, std::uint32_t owner, line_location at) {
    const errc code = kind == record_kind::vtable ? errc::bad_vtable_line : errc::bad_body_line;
    for (const std::uint32_t first = out_.size(); !list.empty(); list = trim_left(list)) {
      const std::size_t colon = find_count_colon(list);
      if (colon == npos && list.find(':') == npos)
        return bad(code, list, {"expected ':' and a count after ", quoted{list}});
      if (colon == npos) return bad_count(code, list.substr(list.rfind(':') + 1), "count");
      const std::string_view spelling = list.substr(0, colon);
      list.remove_prefix(colon + 1);
      std::uint64_t count = 0;
      if (!take_number(list, count)) return bad_count(code, list, "count");
      const std::uint32_t name = out_.intern(spelling);
      if (name >= last_use_.size()) last_use_.resize(out_.names.size());
      std::uint32_t& use = last_use_[name];
      if (use < first || use >= out_.size() || out_.records[use].name != name) {
        use = out_.add(kind, owner, count, at, name);
      } else if (kind == record_kind::vtable) {
        return bad(code, spelling, {quoted{spelling}, " is listed twice"});
      } else {
        out_.records[use].count = count;  // As in LLVM, the last count of a repeated target stands.
      }
    }
    return {};
  }

  result<void> parse_metadata(std::string_view text, std::size_t depth) {
    constexpr errc code = errc::bad_metadata;
    constexpr const char* keys = "; the keys are !CFGChecksum, !Attributes and !Flat";
    const std::uint32_t owner = scope_at(depth).function;
    const std::string_view key = text.substr(0, text.find_first_of(": \t"));
    std::string_view rest = text.substr(key.size());
    metadata_depth_ = depth;
    if (key == "!Flat") {
      if (!rest.empty()) return bad(code, rest, {"'!Flat' takes no value", keys});
      if (open_.size() > 1) return bad(code, text, {"'!Flat' is not for inlinees", keys});
      return {};
    }
    const bool is_checksum = key == "!CFGChecksum";
    if (!is_checksum && key != "!Attributes") return bad(code, text, {"unknown key ", quoted{key}, keys});
    if (!take(rest, ':')) return bad(code, rest, {"expected ':' after ", quoted{key}, keys});
    rest = trim_left(rest);
    const std::uint64_t largest = is_checksum ? max_u64 : 0xffffffff;
    std::uint64_t value = 0;
    if (!take_number(rest, value, largest) || !rest.empty())
      return bad(code, rest, {"the value of ", quoted{key}, " is a whole number up to ", largest, keys});
    is_checksum ? out_.set_checksum(owner, value) : out_.set_attributes(owner, static_cast<std::uint32_t>(value));
    return {};
  }

  /// `place` is a part of the line, and begins at the fault.
  PROFCORE_DETAIL_COLD diagnostic bad(errc code, std::string_view place, pieces why,
                                      std::string_view opening = {}) const {
    return bad_line(code, at_line(number_, static_cast<std::uint64_t>(place.data() - line_.data()) + 1), line_, why,
                    opening);
  }

  PROFCORE_DETAIL_COLD diagnostic bad_count(errc code, std::string_view text, const char* what) const {
    std::string_view rest = text;
    if (std::uint64_t count = 0; take_number(rest, count))
      return bad(code, rest, {"unexpected ", quoted{rest.substr(0, 1)}, " in the ", what});
    if (!text.empty() && is_digit(text[0])) return bad(code, text, {"the ", what, " does not fit in 64 bits"});
    return bad(code, text,
               {"expected the ", what, text.starts_with('-') ? ", which cannot be negative" : ", a whole number"});
  }

  PROFCORE_DETAIL_COLD diagnostic refuse_tab(std::string_view text, std::size_t depth) const {
    const pieces why = {"the line is indented with a ", text[0] == '\t' ? "tab" : "carriage return",
                        "; each level is one space"};
    const errc kind = kind_of_line(trim_left(text));
    return bad(depth == 0 && kind != errc::bad_metadata ? errc::bad_function_header : kind, text, why);
  }

  /// No format can write such a name.
  PROFCORE_DETAIL_COLD diagnostic refuse_nul(std::string_view text, std::size_t depth) {
    const bool is_header = depth == 0 || open_.empty();
    const errc kind = !is_header       ? kind_of_line(text)
                      : text[0] == '[' ? errc::bad_context_header
                                       : errc::bad_function_header;
    if (is_header) {
      open_.clear();
      open_function(no_index, 0, 0, {});
    } else {
      scope_at(depth);
    }
    return recover(kind, bad(kind, text.substr(text.find('\0')), {"a name cannot hold a NUL byte"}));
  }

  /// Opens a stand-in for a bad call site, so that the lines under it cause no further errors.
  PROFCORE_DETAIL_COLD diagnostic recover(errc kind, diagnostic error) {
    if (kind == errc::bad_call_site) open_function(open_.back().function, 0, 0, {});
    return error;
  }

  PROFCORE_DETAIL_COLD void warn_of_indentation(std::size_t depth) {
    if (std::exchange(warned_, true)) return;
    warn(options_.on_warning,
         fail(errc::assumption, at_line(number_, depth + 1),
              {"this call site is indented by ", depth, " spaces where ", open_.size(),
               " were expected; as in LLVM, the lines that follow at its depth count as its inlinee's"}));
  }

  record_list<>& out_;
  const read_options& options_;
  std::string_view line_;
  std::uint64_t number_ = 0;
  std::vector<open_scope> open_;
  std::size_t metadata_depth_ = 0;
  std::vector<std::uint32_t> last_use_;  // For each name, its latest record in a list of counts.
  table<word_pair, std::string> vtable_lines_;
  bool warned_ = false;
};

}  // namespace profcore::inline v1::sample::detail
