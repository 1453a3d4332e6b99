#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/text/base64.hpp"
#include "profcore/detail/text/yaml_scanner.hpp"

namespace profcore::inline v1::detail {

/// Unlike `==`, it compiles to a comparison of words when `literal` is a constant.
PROFCORE_DETAIL_ALWAYS_INLINE bool spells(std::string_view text, std::string_view literal) noexcept {
  return text.size() == literal.size() && std::memcmp(text.data(), literal.data(), literal.size()) == 0;
}

/// A key of a mapping, and where its value goes: a number, a flag, a string, or a callable that reads it.
template <class Target, bool Required>
struct yaml_field {
  static constexpr bool is_required = Required;
  std::string_view key;
  Target& target;

  /// Libraries of YAML 1.1 take the key `off` for a boolean, and save it as `false`.
  PROFCORE_DETAIL_ALWAYS_INLINE bool is_named(std::string_view name) const noexcept {
    return spells(name, key) || (spells(key, "off") && spells(name, "false"));
  }
};

template <class Target>
PROFCORE_DETAIL_ALWAYS_INLINE yaml_field<std::remove_reference_t<Target>, true> required(std::string_view key,
                                                                                         Target&& target) noexcept {
  return {key, target};
}

template <class Target>
PROFCORE_DETAIL_ALWAYS_INLINE yaml_field<std::remove_reference_t<Target>, false> optional(
    std::string_view key, Target&& target) noexcept {
  return {key, target};
}

/// A `yaml_field` whose callable has lost its type.
struct erased_yaml_field {
  std::string_view key;
  bool is_required;
  function_ref<void()> target;
};

/// Reads one document, in block or flow style, straight into the caller's variables: the caller's code is the
/// schema, so no tree is built and input cannot make it recurse. Aliases and complex keys are refused.
template <stream Stream>
class yaml_reader : public yaml_scanner<Stream> {
  using base = yaml_scanner<Stream>;
  using base::at_indicator, base::at_quote, base::begins_line, base::column;
  using base::ended_, base::flow_depth_, base::next_;

 protected:
  using base::marker_, base::skip_space;

 public:
  using base::expected, base::line, base::refuse, base::status;

  yaml_reader(Stream& in, const read_options& options) : base(in, options.limits), options_(&options) {}

  void begin_document() {
    this->start();
    for (skip_space(); !ended_ && *next_ == '%'; skip_space()) this->skip_line();
    if (marker_ == '-') this->pass_marker();
  }

  /// Returns whether the document was closed by `...`.
  bool end_document() {
    skip_space();
    const bool closed = marker_ == '.';
    if (!ended_) expected("the end of the document");
    for (; marker_ != 0; skip_space()) this->pass_marker();
    if (!ended_) refuse(errc::unsupported, line(), {"a second document begins here; keep one profile a file"});
    if (!closed && this->may_be_cut_) {
      refuse(errc::truncated, line(),
             {"the last line has no newline, so the file was probably cut; if it is whole, add one"});
    }
    return closed;
  }

  /// Whether the next value is set off from its key by several spaces, as LLVM's programs write it.
  bool is_padded() const noexcept { return next_[0] == ' ' && next_[1] == ' '; }

  /// Reads a mapping. A key that is not among `fields` is skipped, with one warning.
  template <class... Fields>
  PROFCORE_DETAIL_ALWAYS_INLINE void mapping(const char* subject, Fields... fields) {
    collection map = open('{');
    const std::uint64_t first_line = line();
    std::uint32_t seen = 0;
    while (advance(map)) {
      const std::string_view name = key();
      std::uint32_t bit = 1;
      const bool is_known = ((fields.is_named(name) ? (take(fields, bit, seen), true) : (bit <<= 1, false)) || ...);
      if (!is_known) skip_unknown(name);
    }
    ((Fields::is_required && (seen & 1) == 0 ? lacks(subject, fields.key, first_line) : void(), seen >>= 1), ...);
  }

  /// `mapping` is inlined, with all that it calls. This is compiled once, for formats where speed matters less.
  PROFCORE_DETAIL_NOINLINE void erased_mapping(const char* subject, std::span<const erased_yaml_field> fields) {
    collection map = open('{');
    const std::uint64_t first_line = line();
    std::uint32_t seen = 0;
    while (advance(map)) {
      const std::string_view name = key();
      std::size_t i = 0;
      while (i < fields.size() && fields[i].key != name) ++i;
      i < fields.size() ? take(fields[i], 1U << i, seen) : skip_unknown(name);
    }
    for (const erased_yaml_field& field : fields) {
      if (field.is_required && (seen & 1) == 0) lacks(subject, field.key, first_line);
      seen >>= 1;
    }
  }

  /// Calls `read_item()` at each item of a sequence.
  template <class ReadItem>
  void sequence(ReadItem read_item) {
    for (collection list = open('['); advance(list);) read_item();
  }

  template <std::unsigned_integral T>
  PROFCORE_DETAIL_ALWAYS_INLINE void value(T& out, std::string_view name) {
    const std::uint64_t number = read_number(name);
    out = static_cast<T>(number);
    if (out != number) refuse(errc::malformed, line(), {number, " is too large for ", quoted{name}});
  }

  void value(bool& out, std::string_view name) {
    value(scratch_, name);
    const auto is = [&](std::string_view word) { return equal_ignoring_case(scratch_, word); };
    out = is("true") || is("yes") || is("on");
    if (out || is("false") || is("no") || is("off")) return;
    refuse(errc::malformed, line(), {"expected true or false for ", quoted{name}, ", found ", quoted{scratch_}});
  }

  void value(std::string& out, std::string_view name) {
    out.clear();
    is_binary_ = false;
    if (!has_node(false)) return;
    if (*next_ == '[' || *next_ == '{' || at_indicator('-')) return expected("text", name);
    const std::uint64_t first_line = line();
    this->scalar(out, indent_);
    if (is_binary_ && !from_base64(out))
      refuse(errc::malformed, first_line, {"expected base 64 after !!binary for ", quoted{name}});
  }

 private:
  struct collection {
    char closer = 0;  // `}` or `]`, in either style; 0 for an absent collection.
    bool is_flow = false, is_first = true;
    std::ptrdiff_t outer_indent = 0;
  };

  /// Moves to the value that is due, and says whether there is one.
  PROFCORE_DETAIL_ALWAYS_INLINE bool has_node(bool may_be_sequence) {
    skip_space();
    if (*next_ == '!' || *next_ == '&' || *next_ == '*') [[unlikely]]
      skip_properties();
    if (ended_) return false;
    if (flow_depth_ > 0) return *next_ != ',' && *next_ != ']' && *next_ != '}';
    return !begins_line() || column() > indent_ || (may_be_sequence && column() == indent_ && at_indicator('-'));
  }

  /// But for `!!binary`, tags and anchors say nothing that the schema does not.
  PROFCORE_DETAIL_COLD void skip_properties() {
    const std::uint64_t first_line = line();
    const std::ptrdiff_t first_column = column();
    for (; *next_ == '!' || *next_ == '&' || *next_ == '*'; skip_space()) {
      const char* const first = next_;
      while (!base::is_space(*next_)) ++next_;
      const std::string_view word(first, static_cast<std::size_t>(next_ - first));
      is_binary_ = is_binary_ || word == "!!binary";
      if (word.starts_with('*'))
        refuse(errc::unsupported, line(), {"YAML aliases are not read; write out ", quoted{word}});
    }
    tagged_ = {line(), column(), line() == first_line ? first_column : column()};
  }

  /// Where the node ahead begins, with the tags before it.
  std::ptrdiff_t node_column() const noexcept {
    return column() == tagged_.column && line() == tagged_.line ? tagged_.first_column : column();
  }

  PROFCORE_DETAIL_ALWAYS_INLINE collection open(char opener) {
    if (!has_node(opener == '[')) return {};
    const char closer = opener == '[' ? ']' : '}';
    if (*next_ == opener) {
      ++next_;
      ++flow_depth_;
      return {closer, true};
    }
    if (flow_depth_ > 0 || at_indicator('-') != (opener == '[') || *next_ == '[' || *next_ == '{' ||
        *next_ == '~' || (*next_ == 'n' && next_[1] == 'u')) [[unlikely]] {
      if (is_absent(opener)) return {};
    }
    return {closer, false, true, std::exchange(indent_, node_column())};
  }

  /// Takes a null that stands for an empty collection, and refuses anything else that cannot begin one.
  PROFCORE_DETAIL_COLD bool is_absent(char opener) {
    const char* const first = next_;
    const std::string_view word = this->plain_piece();
    if (*next_ != ':' && (word == "null" || word == "~")) return true;
    next_ = first;
    if (flow_depth_ == 0 && opener == '{' && *next_ == 'n') return false;
    expected(opener == '[' ? "a list" : "keys with values");
    return true;
  }

  /// Moves to the next key or item. False at the end of the collection.
  PROFCORE_DETAIL_ALWAYS_INLINE bool advance(collection& open) {
    if (open.closer == 0) return false;
    skip_space();
    const bool is_first = std::exchange(open.is_first, false);
    if (open.is_flow) {
      const bool is_separated = is_first || *next_ == ',';
      if (!is_first && is_separated) ++next_, skip_space();
      if (*next_ == open.closer) return ++next_, --flow_depth_, false;
      if (is_separated && !ended_) return true;
      expected(open.closer == ']' ? "',' or ']'" : "',' or '}'");
      return false;
    }
    if (!is_first && !ended_ && (!begins_line() || column() > indent_)) {
      expected(begins_line() ? "the indentation of an earlier line" : "the end of the line");
    }
    if (ended_ || (!is_first && column() < indent_) || (open.closer == ']' && !at_indicator('-'))) {
      indent_ = open.outer_indent;
      return false;
    }
    if (open.closer == ']') ++next_;
    return true;
  }

  /// A key and its colon. The view lasts until the value is read.
  PROFCORE_DETAIL_ALWAYS_INLINE std::string_view key() {
    const char* end = next_;
    while (*end >= 'a' && *end <= 'z') ++end;
    if (end[0] != ':' || end[1] != ' ') return unusual_key();
    const char* const first = std::exchange(next_, end + 1);
    return {first, static_cast<std::size_t>(end - first)};
  }

  PROFCORE_DETAIL_NOINLINE std::string_view unusual_key() {
    if (*next_ == '!' || *next_ == '&' || *next_ == '*') skip_properties();
    const char* const first = next_;
    const bool is_quoted = at_quote();
    scratch_.clear();
    if (is_quoted) {
      this->quoted_scalar(scratch_);
      skip_space();
    } else if (!at_indicator('-') && !at_indicator('?')) {
      scratch_ = this->plain_piece();
    }
    if (*next_ == ':') return ++next_, scratch_;
    if (!is_quoted) next_ = first;
    expected("a key and a colon");
    return {};
  }

  template <class Field>
  PROFCORE_DETAIL_ALWAYS_INLINE void take(const Field& field, std::uint32_t bit, std::uint32_t& seen) {
    if ((seen & bit) != 0) refuse(errc::malformed, line(), {"the key ", quoted{field.key}, " is given twice"});
    seen |= bit;
    if constexpr (std::invocable<decltype(field.target)>) {
      field.target();
    } else {
      value(field.target, field.key);
    }
  }

  PROFCORE_DETAIL_COLD void lacks(const char* subject, std::string_view name, std::uint64_t first_line) {
    refuse(ended_ && marker_ == 0 ? errc::truncated : errc::malformed, first_line,
           {"the ", subject, " that begins here has no ", quoted{name}});
  }

  PROFCORE_DETAIL_ALWAYS_INLINE std::uint64_t read_number(std::string_view name) {
    this->skip_spaces();
    // The counts of digits that cannot overflow. Longer numbers take the checked way.
    constexpr std::ptrdiff_t safe_decimal = 19, safe_hex = 2 + 16;
    const char* end = next_;
    std::uint64_t number = 0;
    const bool is_hex = end[0] == '0' && end[1] == 'x';
    if (is_hex) {
      end += 2;
      for (unsigned digit = 0; (digit = digit_value(*end)) < 16; ++end) {
        number = number << 4 | digit;
      }
    } else {
      for (; is_digit(*end); ++end) number = number * 10 + static_cast<unsigned>(*end - '0');
    }
    const std::ptrdiff_t length = end - next_;
    const bool is_usual = is_hex ? length > 2 && length <= safe_hex
                                 : length > 0 && length <= safe_decimal && (length == 1 || *next_ != '0');
    if (!is_usual || !(*end == '\n' || *end == ',' || *end == ' ')) return unusual_number(name);
    next_ = end;
    return number;
  }

  /// Absent, on a later line, quoted, very long, or with the leading 0 that both LLVM and YAML 1.1 take for octal.
  PROFCORE_DETAIL_NOINLINE std::uint64_t unusual_number(std::string_view name) {
    const std::uint64_t key_line = line();
    if (!has_node(false)) {
      refuse(errc::malformed, key_line, {quoted{name}, " has no value"});
      return 0;
    }
    const bool is_plain = !at_quote() && *next_ != '|' && *next_ != '>';
    is_plain ? void(scratch_ = this->plain_piece()) : this->scalar(scratch_, indent_);
    const std::string_view text = scratch_;
    std::uint64_t number = 0;
    const bool is_number = equal_ignoring_case(text.substr(0, 2), "0x") ? parse_number<16>(text.substr(2), number)
                           : text.starts_with('0')                      ? parse_number<8>(text, number)
                                                                        : parse_number(text, number);
    if (!is_number) {
      refuse(errc::malformed, line(),
             {"expected a whole number below 2^64 for ", quoted{name}, ", found ",
              quoted{text.empty() ? this->rest_of_line() : text}});
    }
    return number;
  }

  PROFCORE_DETAIL_COLD void skip_unknown(std::string_view name) {
    if (!status()) return;
    constexpr std::uint32_t most_warnings = 20;
    if (unknown_.size() < most_warnings && unknown_.find(name) == no_index) {
      unknown_.intern(name);
      warn(options_->on_warning,
           fail(errc::data_loss, at_line(line()), {"the unknown key ", quoted{name}, " is left out"}));
    }
    if (!has_node(true)) return;
    if (flow_depth_ > 0 || *next_ == '[' || *next_ == '{' || at_quote()) skip_flow_node();
    if (flow_depth_ > 0) return;
    while (has_node(true)) this->skip_line();
  }

  void skip_flow_node() {
    const std::size_t depth = flow_depth_;
    do {
      if (ended_) return expected("a closing bracket");
      if (*next_ == '[' || *next_ == '{') {
        ++next_, ++flow_depth_;
        if (const std::uint32_t most = options_->limits.max_nesting; flow_depth_ > most)
          return refuse(errc::limit_exceeded, line(),
                        {"brackets nest deeper than the limit of ", most, " (max_nesting)"});
      } else if ((*next_ == ']' || *next_ == '}') && flow_depth_ > depth) {
        ++next_, --flow_depth_;
      } else if (*next_ == ',' || *next_ == ':') {
        ++next_;
      } else {
        this->scalar(scratch_, indent_);
      }
      skip_space();
    } while (flow_depth_ > depth);
  }

  const read_options* options_;
  std::ptrdiff_t indent_ = -1;  // Of the innermost block collection.
  struct {
    std::uint64_t line = 0;
    std::ptrdiff_t column = -1, first_column = 0;
  } tagged_;
  std::string scratch_;
  string_pool unknown_;
  bool is_binary_ = false;
};

}  // namespace profcore::inline v1::detail
