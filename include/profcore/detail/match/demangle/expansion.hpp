#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/text.hpp"
#include "profcore/detail/match/arithmetic.hpp"

namespace profcore::inline v1::detail::match {

/// A set of ASCII characters. Searching a string for each would be an eighth of the time of coverage pages.
struct letters {
  std::uint64_t bits[2] = {};

  constexpr letters() = default;
  consteval letters(const char* all) {
    for (const char c : std::string_view(all)) add(c);
  }
  constexpr void add(char c) noexcept { bits[c / 64] |= std::uint64_t{1} << c % 64; }
  constexpr bool has(char c) const noexcept {
    const auto code = static_cast<unsigned char>(c);
    return ((code < 64 ? bits[0] : code < 128 ? bits[1] : 0) >> code % 64 & 1) != 0;
  }
};

/// Codes of the grammar, separated by spaces.
struct code_list {
  std::string_view text;
  letters initials;

  consteval code_list(const char* all) : text(all) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (at == 0 || text[at - 1] == ' ') initials.add(text[at]);
    }
  }
};

/// Estimates from above how long an Itanium C++ symbol is once demangled. A symbol can refer to its own earlier
/// parts, and so double in length every few bytes. This follows the grammar only to learn what those parts weigh.
///
/// Runtimes differ on which rare parts get a number for `S<n>_`. So only those are counted that have one in all,
/// and a reference weighs as much as the largest part up to the one that it names.
template <class = void>
class expansion_meter {
 public:
  /// Each pack expansion is taken to repeat its pattern `pack_size` times.
  expansion_meter(std::string_view symbol, double pack_size) : rest_(symbol), pack_size_(pack_size) {
    parts_.reserve(symbol.size() / 4);
    expect("_Z");
    encoding();
    if (!rest_.empty() && rest_[0] != '.') give_up();
  }

  /// False also for a symbol that it cannot follow.
  bool is_within(double bytes) const noexcept { return is_sound_ && total_.bytes <= bytes; }
  /// How often a pack expansion can repeat its pattern.
  double repeats() const noexcept { return has_expansion_ ? longest_pack_ : 1; }

 private:
  /// A part's text, and how many template parameters in it still stand for an argument.
  struct weight {
    double bytes = 0, parameters = 0;

    void raise_to(weight other) noexcept {
      *this = {std::max(bytes, other.bytes), std::max(parameters, other.parameters)};
    }
  };

  static constexpr double word = 16;  // A keyword or an operator, with its punctuation.

  void give_up() noexcept {
    is_sound_ = false;
    rest_ = {};
  }
  PROFCORE_DETAIL_ALWAYS_INLINE bool next_in(letters characters, std::size_t ahead = 0) const noexcept {
    return ahead < rest_.size() && characters.has(rest_[ahead]);
  }
  bool at_digit() const noexcept { return !rest_.empty() && is_digit(rest_[0]); }
  PROFCORE_DETAIL_ALWAYS_INLINE bool take_any(letters characters) noexcept {
    return next_in(characters) && (rest_.remove_prefix(1), true);
  }
  /// Takes the first of the codes that comes next.
  PROFCORE_DETAIL_ALWAYS_INLINE bool take(code_list codes) noexcept {
    if (codes.text.size() == 1) return take_any(codes.initials);
    return next_in(codes.initials) && take_longer(codes.text);
  }
  bool take_longer(std::string_view codes) noexcept {
    for (std::size_t at = 0; at < codes.size(); ++at) {
      if (codes[at] != rest_[0] || (at != 0 && codes[at - 1] != ' ')) continue;
      std::size_t size = 1;
      while (at + size < codes.size() && size < rest_.size() && codes[at + size] != ' ' &&
             codes[at + size] == rest_[size])
        ++size;
      if (at + size == codes.size() || codes[at + size] == ' ') return rest_.remove_prefix(size), true;
    }
    return false;
  }
  PROFCORE_DETAIL_ALWAYS_INLINE void expect(code_list codes) noexcept { take(codes) ? void() : give_up(); }
  bool goes_on() noexcept { return is_sound_ && !take_any("E"); }

  std::size_t number(std::size_t base = 10) noexcept {
    std::size_t value = 0;
    for (; at_digit() || (base == 36 && !rest_.empty() && rest_[0] >= 'A' && rest_[0] <= 'Z');
         rest_.remove_prefix(1)) {
      const auto digit = static_cast<std::size_t>(at_digit() ? rest_[0] - '0' : rest_[0] - 'A' + 10);
      value = std::min<std::size_t>(value * base + digit, 1 << 20);
    }
    return value;
  }
  void index() noexcept {
    number();
    expect("_");
  }

  void add(weight part) noexcept {
    total_ = {total_.bytes + part.bytes, total_.parameters + part.parameters};
    if (total_.bytes + total_.parameters > 1e12) give_up();  // Keeps the sums exact.
  }
  weight since(weight start) const noexcept {
    return {total_.bytes - start.bytes, total_.parameters - start.parameters};
  }
  void end_part(weight start, bool is_numbered = true) {
    largest_part_.raise_to(since(start));
    if (is_numbered && open_expressions_ == 0) parts_.push_back(largest_part_);
  }

  void encoding() {
    if (take("TV TT TI TS")) return type();
    if (take("TH TW GV")) return void(name());
    if (take("GTt GTn")) return encoding();
    if (take("Th Tv Tc")) {
      while (take_any("0123456789hnv_")) add({word});
      return encoding();
    }
    const weight start = total_;
    const bool is_template = name();
    const weight argument = largest_argument_;
    while (!rest_.empty() && !next_in("E.")) type();
    // The parameters in a function stand for its own arguments, whose parameters are those of an outer function.
    const double uses = since(start).parameters;
    argument_bytes_ = std::max(argument_bytes_, argument.bytes + argument.parameters * argument_bytes_);
    add({uses * argument_bytes_, is_template ? uses * (argument.parameters - 1) : 0});
  }

  /// Returns whether it ends in template arguments.
  bool name() {
    if (take("N")) return nested_name();
    if (take("Z")) return local_name();
    const weight start = total_;
    if (!take("St") && take("S")) {
      substitution();
    } else {
      unqualified_name();
      if (next_in("I")) end_part(start);
    }
    return arguments();
  }

  bool nested_name() {
    const weight start = total_;
    bool is_template = false;
    while (take_any("rVKROH")) add({word});
    while (goes_on()) {
      is_template = arguments();
      if (!is_template) {
        if (take("St M")) continue;
        if (next_in("ST") || (next_in("D") && next_in("tT", 1))) {
          take("S") ? substitution() : take("T") ? parameter() : type();
          end_part(start, false);
          continue;
        }
        unqualified_name();
      }
      end_part(start, !next_in("E"));
    }
    return is_template;
  }

  bool local_name() {
    encoding();
    expect("E");
    if (take("d")) index();
    const bool is_template = !take("s") && name();
    if (take("__")) {
      index();
    } else if (take("_")) {
      number();
    }
    return is_template;
  }

  void unqualified_name() {
    const weight start = total_;
    add({word});
    take("L");
    if (at_digit() || take("li")) {
      identifier();
    } else if (take("CI1 CI2 cv")) {
      add({longest_identifier_});
      type();
    } else if (take_any("CD")) {
      add({longest_identifier_});
      expect("0 1 2 3 4 5");
    } else if (take("Ul")) {
      while (goes_on()) type();
      index();
    } else if (take("Ut")) {
      index();
    } else if (!take(unary_operators) && !take(binary_operators)) {
      expect("cl nw na pp mm pt");
    }
    while (take("B")) identifier();
    end_part(start, false);
  }

  void identifier() noexcept {
    const std::size_t size = number();
    if (size == 0 || size > rest_.size()) return give_up();
    rest_.remove_prefix(size);
    longest_identifier_ = std::max(longest_identifier_, static_cast<double>(size));
    add({static_cast<double>(size)});
  }

  void substitution() noexcept {
    if (take_any("absiod")) return add({5 * word});
    const std::size_t part = next_in("_") ? 0 : number(36) + 1;
    expect("_");
    add(part < parts_.size() ? parts_[part] : largest_part_);
  }

  void parameter() noexcept {
    index();
    add({word, 1});
  }

  void type() {
    add({word});
    if (take_any("abcdefghijlmnostvwxyz") || take("Da Dc Dd De Df Dh Di Dn Ds Du DF16_ DF32_ DF64_ DF128_")) return;
    const weight start = total_;
    bool is_numbered = true;
    if (next_in("rVK") || take("Do")) {
      while (take_any("rVK")) add({word});
      is_numbered = !next_in("F") && !rest_.starts_with("Do");
      type();
    } else if (take("T")) {
      parameter();
      if (next_in("I")) end_part(start);
      arguments();
    } else if (!rest_.starts_with("St") && take("S")) {
      substitution();
      is_numbered = arguments();
    } else if (!compound_type()) {
      next_in("NZS") || at_digit() ? void(name()) : give_up();
    }
    end_part(start, is_numbered);
  }

  bool compound_type() {
    if (take_any("PROCG")) {
      type();
    } else if (take("M")) {
      type();
      type();
    } else if (take("FY F")) {
      while (!take("RE OE") && goes_on()) type();
    } else if (take("A Dv")) {
      at_digit() || next_in("_") ? void(number()) : expression();
      expect("_");
      type();
    } else if (take("Dt DT")) {
      expression();
      expect("E");
    } else if (take("Dp")) {
      expand(&expansion_meter::type);
    } else {
      return false;
    }
    return true;
  }

  void expand(void (expansion_meter::*pattern)()) {
    const weight start = total_;
    (this->*pattern)();
    has_expansion_ = true;
    const weight once = since(start);
    add({once.bytes * (pack_size_ - 1), once.parameters * (pack_size_ - 1)});
  }

  /// Takes template arguments, if they come next.
  bool arguments() {
    if (!take("I")) return false;
    while (goes_on()) argument();
    return true;
  }

  void argument() {
    const weight start = total_;
    if (take("Tn")) type();
    if (take_any("JI")) {
      double size = 0;
      for (; goes_on(); ++size) argument();
      longest_pack_ = std::max(longest_pack_, size);
    } else if (take("X")) {
      expression();
      expect("E");
    } else {
      take("L") ? literal() : type();
    }
    largest_argument_.raise_to(since(start));
  }

  void literal() {
    if (take("_Z Z")) {
      encoding();
    } else {
      type();
      while (take_any("0123456789abcdefn")) add({1});
    }
    expect("E");
  }

  void expression() {
    const weight start = total_;
    add({word});
    ++open_expressions_;
    if (!operation()) operand();
    --open_expressions_;
    end_part(start, false);
  }

  bool operation() {
    int operands = 1;
    if (take("sp")) return expand(&expansion_meter::expression), true;
    if (take("st at")) return type(), true;
    const bool is_conversion = take("cv"), is_braced = !is_conversion && take("tl");
    if (is_conversion || is_braced || take("sc dc rc cc")) {
      type();
      if (is_braced || (is_conversion && take("_"))) operands = 0;
    } else if (take("cl il")) {
      operands = 0;
    } else if (take("qu")) {
      operands = 3;
    } else if (take(binary_operators) || take("dt pt ds")) {
      operands = 2;
    } else if (!take(unary_operators) && !take("pp_ mm_ pp mm sz az sZ nx gs")) {
      return false;
    }
    while (operands == 0 && goes_on()) expression();  // A list.
    for (; operands > 0; --operands) expression();
    return true;
  }

  void operand() {
    if (take("L")) return literal();
    if (take("T")) return parameter();
    if (take("fpT")) return;
    if (take("fp")) return index();
    if (take("fL")) return number(), expect("p"), index();
    if (take("sr")) {
      const weight start = total_;
      const bool is_list = at_digit();
      if (!is_list) type();
      while (is_list && goes_on()) {
        identifier();
        arguments();
        add({word});
      }
      end_part(start, false);
    }
    take("on") || at_digit() ? unqualified_name() : give_up();
    arguments();
  }

  static constexpr code_list unary_operators = "ad co de ng nt ps dl da aw";
  static constexpr code_list binary_operators =
      "aa an aN aS cm dv dV eo eO eq ge gt ix le ls lS lt mi mI ml mL ne oo or oR pl pL pm rm rM rs rS ss";

  std::string_view rest_;
  double pack_size_, longest_pack_ = 1, longest_identifier_ = 0, argument_bytes_ = 0;
  weight total_, largest_part_, largest_argument_;
  std::vector<weight> parts_;  // By number: the largest part up to that one.
  std::size_t open_expressions_ = 0;
  bool is_sound_ = true, has_expansion_ = false;
};

/// Whether a symbol is sure to stay in proportion when demangled. The bound is wide, since the estimate is rough.
template <class = void>
bool is_safe_to_demangle(std::string_view symbol) {
  constexpr std::size_t longest_symbol = 2048;  // Bounds the recursion, ours and the runtime's.
  if (symbol.size() > longest_symbol) return false;
  const double most = 4096 * static_cast<double>(symbol.size());
  const expansion_meter<> first(symbol, 1);
  return first.is_within(most) &&
         (first.repeats() == 1 || expansion_meter<>(symbol, first.repeats()).is_within(most));
}

}  // namespace profcore::inline v1::detail::match
