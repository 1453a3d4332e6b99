#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1::detail::match {

// Rust's two manglings. The legacy one is C++'s with escapes and a hash. The other is that of Rust's RFC 2603.

inline void append_utf8(std::string& out, std::uint64_t point) {
  const unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out += static_cast<char>(more == 0 ? point : (0xff80U >> more & 0xff) | point >> (6 * more));
  for (unsigned i = more; i-- > 0;) out += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
}

/// Takes a decimal length from the front of `rest`. Without digits it gives more than any text's.
inline std::uint64_t take_length(std::string_view& rest) noexcept {
  const std::size_t digits =
      rest.starts_with('0') ? 1 : std::min(rest.find_first_not_of("0123456789"), rest.size());
  std::uint64_t length = 0;
  if (!parse_number(rest.substr(0, digits), length)) return max_u64;
  rest.remove_prefix(digits);
  return length;
}

/// The path without its hash, or nothing if `symbol` is not of the legacy form.
template <class = void>
std::string demangle_legacy_rust(std::string_view symbol) {
  constexpr std::string_view escapes[] = {"SP@", "BP*", "RF&", "LT<", "GT>", "LP(", "RP)", "C,"};
  // Most symbols are those of C++, which lack the hash.
  if (!symbol.starts_with("_ZN") || symbol.find("17h") == std::string_view::npos) return {};
  std::string out;
  for (std::string_view rest = symbol.substr(3);;) {
    const std::uint64_t length = take_length(rest);
    if (length >= rest.size()) return {};
    std::string_view part = rest.substr(0, static_cast<std::size_t>(length));
    rest.remove_prefix(part.size());
    std::uint64_t number = 0;
    if (rest == "E" || rest.starts_with("E."))
      return part.size() == 17 && part[0] == 'h' && parse_number<16>(part.substr(1), number) ? out : "";
    if (!out.empty()) out += "::";
    if (part.starts_with("_$")) part.remove_prefix(1);
    while (!part.empty()) {
      const bool is_escape = part[0] == '$', is_path = part.starts_with("..");
      if (!is_escape) out += is_path ? "::" : part.substr(0, 1);
      part.remove_prefix(is_path ? 2 : 1);
      if (!is_escape) continue;
      const std::string_view code = take_until(part, '$');
      const auto* known = std::find_if(std::begin(escapes), std::end(escapes), [&](std::string_view each) {
        return each.substr(0, each.size() - 1) == code;
      });
      if (known != std::end(escapes)) {
        out += known->back();
      } else if (code.starts_with('u') && parse_number<16>(code.substr(1), number) && number < 0x110000) {
        append_utf8(out, number);
      } else {
        return {};
      }
    }
  }
}

/// RFC 3492, with `_` in place of `-`. It gives nothing for invalid input.
template <class = void>
std::string decode_punycode(std::string_view coded) {
  const std::size_t split = coded.rfind('_');
  std::vector<std::uint64_t> points(coded.begin(), coded.begin() + (split == coded.npos ? 0 : split));
  std::uint64_t point = 128, index = 0, bias = 72;
  for (std::size_t at = split + 1, round = 0; at < coded.size(); ++round, ++index) {
    std::uint64_t delta = 0;
    for (std::uint64_t scale = 1, k = 36;; k += 36) {
      if (at == coded.size() || scale >> 32 != 0) return {};
      const auto digit = static_cast<std::uint64_t>(coded[at] >= 'a' ? coded[at] - 'a' : coded[at] - '0' + 26);
      const std::uint64_t least = std::clamp<std::uint64_t>(k - std::min(k, bias), 1, 26);
      ++at;
      if (digit >= 36) return {};
      delta += digit * scale;
      if (digit < least) break;
      scale *= 36 - least;
    }
    const std::uint64_t size = points.size() + 1;
    point += (index + delta) / size;
    index = (index + delta) % size;
    if (point >= 0x110000 || size > 1000) return {};
    points.insert(points.begin() + static_cast<std::ptrdiff_t>(index), point);
    delta /= round == 0 ? 700 : 2;
    delta += delta / size;
    for (bias = 0; delta > 455; bias += 36) delta /= 35;
    bias += 36 * delta / (delta + 38);
  }
  std::string out;
  for (const std::uint64_t each : points) append_utf8(out, each);
  return out;
}

/// References to earlier parts could make a name grow without bound, so each step of the work is counted.
template <class = void>
class rust_demangler {
 public:
  /// Nothing if `symbol` is not a valid `_R` name, or would grow out of proportion.
  static std::string run(std::string_view symbol) {
    if (!symbol.starts_with("_R")) return {};
    rust_demangler in(symbol.substr(2, symbol.find_first_of(".$") - 2));
    in.path(false);
    const std::size_t shown = in.out_.size();
    if (!in.rest_.empty()) in.path(false);  // The crate that instantiated it.
    return in.failed_ || !in.rest_.empty() ? std::string() : in.out_.substr(0, shown);
  }

 private:
  explicit rust_demangler(std::string_view text) : text_(text), rest_(text), budget_(200 * text.size()) {}

  char next() noexcept {
    failed_ |= rest_.empty();
    return failed_ ? '\0' : std::exchange(rest_, rest_.substr(1))[0];
  }
  bool eat(char c) noexcept { return !failed_ && rest_.starts_with(c) && next() == c; }
  void put(std::string_view text) {
    failed_ |= text.size() >= budget_;
    if (failed_) return;
    budget_ -= text.size() + 1;
    out_ += text;
  }

  std::uint64_t base62() noexcept {
    if (eat('_')) return 0;
    constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::uint64_t value = 0;
    while (!failed_ && !eat('_')) {
      const std::size_t digit = digits.find(next());
      failed_ |= digit == digits.npos;
      value = value * 62 + digit;
    }
    return value + 1;
  }
  std::uint64_t tagged_number(char tag) noexcept { return eat(tag) ? base62() + 1 : 0; }

  std::string identifier() {
    const bool is_coded = eat('u');
    const std::uint64_t length = take_length(rest_);
    eat('_');
    failed_ |= length > rest_.size();
    if (failed_) return {};
    const std::string_view text = rest_.substr(0, static_cast<std::size_t>(length));
    rest_.remove_prefix(text.size());
    std::string decoded = is_coded ? decode_punycode(text) : std::string(text);
    failed_ |= decoded.empty() && !text.empty();
    return decoded;
  }

  /// Runs `step` one level deeper, here or, after a `B`, at the earlier place that it names.
  template <class Step>
  void nested(Step step) {
    put("");
    failed_ |= ++depth_ > 200;
    if (const std::size_t here = text_.size() - rest_.size(); eat('B')) {
      const std::uint64_t target = base62();
      failed_ |= target >= here;
      const std::string_view after =
          std::exchange(rest_, text_.substr(failed_ ? 0 : static_cast<std::size_t>(target)));
      if (!failed_) nested(step);
      rest_ = after;
    } else if (!failed_) {
      step();
    }
    --depth_;
  }

  /// Items up to an `E`. Returns how many.
  std::size_t list(std::string_view separator, void (rust_demangler::*item)()) {
    std::size_t count = 0;
    for (; !failed_ && !eat('E'); ++count) {
      if (count != 0) put(separator);
      (this->*item)();
    }
    return count;
  }

  /// With `left_open`, a list of arguments is not closed, and it is set.
  void path(bool is_type, bool* left_open = nullptr) {
    nested([&] {
      const char tag = next();
      if (tag == 'C') {
        tagged_number('s');
        put(identifier());
      } else if (tag == 'N') {
        component(is_type);
      } else if (tag == 'I') {
        path(is_type);
        put(is_type ? "<" : "::<");
        list(", ", &rust_demangler::argument);
        left_open != nullptr ? void(*left_open = true) : put(">");
      } else {
        failed_ |= tag != 'M' && tag != 'X' && tag != 'Y';
        implementation(tag);
      }
    });
  }

  void component(bool is_type) {
    const char space = next();
    path(is_type);
    const std::uint64_t number = tagged_number('s');
    const std::string name = identifier();
    if (space >= 'a') return name.empty() ? void() : put("::" + name);
    const std::string_view kind = space == 'C' ? "closure" : space == 'S' ? "shim" : std::string_view(&space, 1);
    put(concat({"::{", kind, name.empty() ? "" : ":", name, "#", number, "}"}));
  }

  void implementation(char tag) {
    if (tag != 'Y') {  // Where it is written is not shown.
      const std::size_t shown = out_.size();
      tagged_number('s');
      path(false);
      out_.resize(shown);
    }
    put("<");
    type();
    if (tag != 'M') put(" as "), path(true);
    put(">");
  }

  void argument() { eat('L') ? lifetime(base62()) : eat('K') ? constant() : type(); }

  void lifetime(std::uint64_t index) {
    failed_ |= index > lifetimes_;
    const std::uint64_t depth = lifetimes_ - index;
    put(index == 0   ? "'_"
        : depth < 26 ? std::string{'\'', static_cast<char>('a' + depth)}
                     : "'z" + std::to_string(depth - 25));
  }

  void binder() {
    const std::uint64_t count = tagged_number('G');
    for (std::uint64_t i = 0; i < count && !failed_; ++i) put(i == 0 ? "for<" : ", "), ++lifetimes_, lifetime(1);
    if (count != 0) put("> ");
  }

  void type() {
    static constexpr std::string_view basic[] = {
        "i8",   "bool", "char", "f64", "str", "f32", "",    "u8", "isize", "usize", "",    "i32", "u32",
        "i128", "u128", "_",    "",    "",    "i16", "u16", "()", "...",   "",      "i64", "u64", "!"};
    nested([&] {
      if (rest_.find_first_of("CMXYNI") == 0) return path(true);
      const char tag = next();
      const std::uint64_t outer_lifetimes = lifetimes_;
      if (tag >= 'a' && tag <= 'z' && !basic[tag - 'a'].empty()) {
        put(basic[tag - 'a']);
      } else if (tag == 'A' || tag == 'S') {
        put("["), type();
        if (tag == 'A') put("; "), constant();
        put("]");
      } else if (tag == 'T') {
        put("(");
        put(list(", ", &rust_demangler::type) == 1 ? ",)" : ")");
      } else if (tag == 'R' || tag == 'Q') {
        put("&");
        if (const std::uint64_t index = eat('L') ? base62() : 0; index != 0) lifetime(index), put(" ");
        put(tag == 'Q' ? "mut " : ""), type();
      } else if (tag == 'P' || tag == 'O') {
        put(tag == 'P' ? "*const " : "*mut "), type();
      } else if (tag == 'F') {
        function_type();
      } else {
        failed_ |= tag != 'D';
        put("dyn "), binder(), list(" + ", &rust_demangler::trait);
        lifetimes_ = outer_lifetimes;
        failed_ |= !eat('L');
        if (const std::uint64_t index = base62(); index != 0) put(" + "), lifetime(index);
      }
      lifetimes_ = outer_lifetimes;
    });
  }

  void function_type() {
    binder();
    if (eat('U')) put("unsafe ");
    if (eat('K')) {
      std::string convention = eat('C') ? "C" : identifier();
      std::replace(convention.begin(), convention.end(), '_', '-');
      put("extern \"" + convention + "\" ");
    }
    put("fn("), list(", ", &rust_demangler::type), put(")");
    if (!eat('u')) put(" -> "), type();
  }

  void trait() {
    bool is_open = false;
    path(true, &is_open);
    while (eat('p')) {
      put(std::exchange(is_open, true) ? ", " : "<");
      put(identifier() + " = "), type();
    }
    if (is_open) put(">");
  }

  /// Numbers, truth values and characters: the constants of stable Rust.
  void constant() {
    nested([&] {
      const char tag = next();
      if (tag == 'p') return put("_");
      if (eat('n')) put("-");
      const std::string_view digits = take_until(rest_, '_');
      std::uint64_t value = 0;
      failed_ |= std::string_view("abchijlmnostxy").find(tag) == std::string_view::npos;
      if (!parse_number<16>(digits, value)) return put("0x"), put(digits);
      if (tag == 'b') return put(value != 0 ? "true" : "false");
      if (tag != 'c') return put(std::to_string(value));
      const bool is_plain = value >= ' ' && value <= '~', is_escaped = value == '\'' || value == '\\';
      put(is_escaped ? "'\\" : "'");
      put(is_plain ? std::string(1, static_cast<char>(value)) : concat({"\\u{", digits, "}"}));
      put("'");
    });
  }

  std::string_view text_, rest_;
  std::string out_;
  std::size_t budget_;
  std::uint64_t lifetimes_ = 0;
  unsigned depth_ = 0;
  bool failed_ = false;
};

/// The readable form of a name in either mangling, or nothing.
template <class = void>
std::string demangle_rust(std::string_view symbol) {
  return symbol.starts_with("_R") ? rust_demangler<>::run(symbol) : demangle_legacy_rust(symbol);
}

}  // namespace profcore::inline v1::detail::match
