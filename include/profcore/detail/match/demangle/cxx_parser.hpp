#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/text.hpp"
#include "profcore/detail/match/demangle/cxx_codes.hpp"
#include "profcore/detail/match/demangle/cxx_tree.hpp"

namespace profcore::inline v1::detail::match {

/// Reads a symbol of the Itanium C++ ABI, with what C++20 added. Each rule of the grammar is a member that pushes
/// one node. Constraints are read, since later parts may refer to theirs, and then dropped.
template <class = void>
class cxx_parser {
 public:
  using id = cxx_tree::id;

  /// GCC writes a dependent name's scope as a type, where the ABI and clang have a list of names.
  cxx_parser(std::string_view encoded, cxx_tree& tree, bool has_typed_scopes)
      : rest_(encoded), tree_(tree), has_typed_scopes_(has_typed_scopes) {
    stack_.reserve(32), substitutions_.reserve(32);
  }

  /// `cxx_tree::nothing` unless all the text is one encoding.
  id run() {
    encoding();
    return failed_ || !rest_.empty() || stack_.size() != 1 ? cxx_tree::nothing : pop();
  }

 private:
  using kind = cxx_kind;
  static constexpr unsigned most_depth = 400;  ///< About 130 templates, one within the other.

  /// What a function's name says about its type.
  struct signature {
    id arguments = cxx_tree::nothing, qualifiers = cxx_tree::nothing;
    bool lacks_return_type = false;
  };

  /// One level of recursion.
  class nested {
   public:
    explicit nested(cxx_parser& parser) noexcept : parser_(parser) {
      parser_.require(++parser_.depth_ <= most_depth);
    }
    nested(const nested&) = delete;
    ~nested() { --parser_.depth_; }

   private:
    cxx_parser& parser_;
  };

  // The text. After a failure it is empty, so that every rule ends at once.

  void require(bool holds) noexcept {
    if (!holds) failed_ = true, rest_ = {};
  }
  bool next_in(std::string_view letters, std::size_t ahead = 0) const noexcept {
    return ahead < rest_.size() && std::count(letters.begin(), letters.end(), rest_[ahead]) != 0;
  }
  bool at_digit(std::size_t ahead = 0) const noexcept { return ahead < rest_.size() && is_digit(rest_[ahead]); }
  PROFCORE_DETAIL_ALWAYS_INLINE bool take(std::string_view code) noexcept {
    if (rest_.empty() || rest_[0] != code[0] || !rest_.starts_with(code)) return false;
    return rest_.remove_prefix(code.size()), true;
  }
  template <class Entry, std::size_t Size>
  const Entry* take_one_of(const Entry (&entries)[Size]) noexcept {
    for (const Entry& each : entries) {
      if (take(each.code)) return &each;
    }
    return nullptr;
  }
  std::string_view take_all(std::string_view letters) noexcept {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(letters));
    return rest_.remove_prefix(run.size()), run;
  }
  void expect(std::string_view code) noexcept { require(take(code)); }
  bool goes_on(std::string_view end = "E") noexcept { return !failed_ && !take(end); }

  std::size_t number(std::size_t base = 10) noexcept {
    std::size_t value = 0;
    for (; at_digit() || (base == 36 && !rest_.empty() && rest_[0] >= 'A' && rest_[0] <= 'Z');
         rest_.remove_prefix(1)) {
      const auto digit = static_cast<std::size_t>(at_digit() ? rest_[0] - '0' : rest_[0] - 'A' + 10);
      value = std::min<std::size_t>(value * base + digit, 1 << 24);
    }
    return value;
  }
  /// `_` is 0, and `0_` is 1.
  std::size_t index(std::size_t base = 10) noexcept {
    if (take("_")) return 0;
    const std::size_t value = number(base) + 1;
    return expect("_"), value;
  }

  // The stack of nodes.

  id pop() noexcept {
    const id last = top();
    if (!stack_.empty()) stack_.pop_back();
    return last;
  }
  id top() const noexcept { return stack_.empty() ? cxx_tree::nothing : stack_.back(); }
  void push(id node) { stack_.push_back(node); }
  void push_word(std::string_view text) { push(tree_.add(kind::word, text, {})); }
  void push_value(kind what, std::size_t value) { push(tree_.add(what, {}, {}, value)); }
  /// Makes the last `count` nodes the children of a new one.
  void join(kind what, std::size_t count, std::string_view text = {}) {
    require(count <= stack_.size());
    if (failed_) return;
    const id node = tree_.add(what, text, std::span(stack_).last(count));
    stack_.resize(stack_.size() - count);
    push(node);
  }
  void fill(std::string_view pattern) {
    join(kind::pattern, static_cast<std::size_t>(std::count(pattern.begin(), pattern.end(), '@')), pattern);
  }
  void remember() { substitutions_.push_back(top()); }
  void list(void (cxx_parser::*item)(), kind what = kind::list, std::string_view end = "E") {
    std::size_t count = 0;
    for (; goes_on(end); ++count) (this->*item)();
    join(what, count);
  }

  template <std::size_t Size>
  bool form(const cxx_form (&forms)[Size]) {
    const cxx_form* const found = take_one_of(forms);
    for (const char part : found != nullptr ? found->parts : std::string_view()) {
      if (part == 't') type();
      if (part == 'e') expression();
      if (part == 'n') name();
      if (part == 'i') identifier();
      if (part == 'f') encoding();
      if (part == 'a') argument();
      if (part == 'o') operator_symbol();
      if (part == 'E') list(&cxx_parser::expression);
      if (part == 'A') list(&cxx_parser::argument);
    }
    if (found != nullptr) fill(found->pattern);
    return found != nullptr;
  }

  // Names.

  void encoding() {
    const nested level(*this);
    if (form(cxx_special_names) || thunk()) return;
    const signature facts = name();
    if (rest_.empty() || next_in("E")) return;
    if (take("Ua9enable_if")) expect("I"), list(&cxx_parser::argument), pop();
    push(facts.arguments), push(facts.qualifiers);
    facts.arguments == cxx_tree::nothing || facts.lacks_return_type ? push(cxx_tree::nothing) : type();
    parameters();
    constraint();
    join(kind::function, 5);
  }

  bool thunk() {
    if (!next_in("T") || !next_in("hvc", 1)) return false;
    const std::string_view pattern = rest_[1] == 'h'   ? "non-virtual thunk to @"
                                     : rest_[1] == 'v' ? "virtual thunk to @"
                                                       : "covariant return thunk to @";
    expect("T");
    for (int offsets = take("c") ? 2 : 1; offsets > 0; --offsets) {
      for (int numbers = take("v") ? 2 : (expect("h"), 1); numbers > 0; --numbers) take("n"), number(), expect("_");
    }
    return encoding(), fill(pattern), true;
  }

  void parameters() {
    std::size_t count = 0;
    for (take("v"); !rest_.empty() && !next_in("EQ") && !(next_in("RO") && next_in("E", 1)); ++count) type();
    join(kind::list, count);
  }

  void constraint() {
    if (take("Q")) expression(), pop();
  }

  signature name() {
    const nested level(*this);
    if (take("N")) return nested_name();
    if (take("Z")) return local_name();
    signature facts;
    const bool is_standard = take("St");
    if (is_standard) push_word("std");
    const bool is_substituted = take("S");
    if (is_substituted) substitution();
    const bool is_known = is_substituted && tree_[top()].kind != kind::module;
    if (!is_known) facts.lacks_return_type = unqualified_name(cxx_tree::nothing, is_substituted);
    if (is_standard) join(kind::scoped, 2);
    if (next_in("I") && !is_known) remember();
    facts.arguments = arguments();
    return facts;
  }

  signature nested_name() {
    signature facts;
    take("H");  // An explicit object parameter.
    push_qualifiers();
    push_word(take("R") ? " &" : take("O") ? " &&" : ""), fill("@@");
    facts.qualifiers = pop();
    bool has_scope = false, has_module = false;
    while (goes_on()) {
      if (take("M")) continue;  // What follows is in a member's initializer.
      facts.arguments = has_scope ? arguments() : cxx_tree::nothing;
      if (facts.arguments == cxx_tree::nothing) {
        if (take("S")) {
          take("t") ? push_word("std") : substitution();
          has_module = tree_[top()].kind == kind::module;
          require(has_module || !std::exchange(has_scope, true));
          continue;
        }
        if (!has_scope && take("T")) {
          parameter();
        } else if (has_scope || !next_in("D") || !form(cxx_type_forms)) {
          const id scope = has_scope && !failed_ ? stack_[stack_.size() - (has_module ? 2 : 1)] : cxx_tree::nothing;
          facts.lacks_return_type = unqualified_name(scope, std::exchange(has_module, false));
          if (has_scope) join(kind::scoped, 2);
        }
      }
      has_scope = true;
      if (!next_in("E")) remember();
    }
    require(has_scope && !has_module);
    return facts;
  }

  signature local_name() {
    encoding();
    expect("E");
    if (take("d")) index();
    const signature facts = take("s") ? (push_word("string literal"), signature{}) : name();
    if (next_in("_") && at_digit(1)) rest_.remove_prefix(2);
    if (at_digit(2) && take("__")) index();
    join(kind::local, 2);
    return facts;
  }

  /// Returns whether it names a function that has no return type. With `has_module`, its module is on the stack.
  bool unqualified_name(id scope, bool has_module) {
    while (take("W")) {
      if (!std::exchange(has_module, true)) push(cxx_tree::nothing);
      const bool is_partition = take("P");
      identifier(), join(kind::module, 2, is_partition ? ":" : "."), remember();
    }
    const id module = has_module ? pop() : cxx_tree::nothing;
    take("F");  // A friend with constraints.
    take("L");
    const bool lacks_return_type = next_in("C") || (next_in("D") && at_digit(1)) || rest_.starts_with("cv");
    if (at_digit()) {
      identifier();
    } else if (take("Ut")) {
      push_value(kind::number, index() + 1), fill("{unnamed type#@}");
    } else if (take("Ul")) {
      closure();
    } else if (take("DC")) {
      list(&cxx_parser::identifier), fill("[@]");
    } else if (next_in("CD")) {
      constructor_or_destructor(scope);
    } else {
      operator_name();
    }
    if (has_module) push_word("@"), push(module), fill("@@"), join(kind::tagged, 2);
    while (take("B")) identifier(), fill("[abi:@]"), join(kind::tagged, 2);
    return lacks_return_type;
  }

  void identifier() {
    const std::size_t size = number();
    require(size != 0 && size <= rest_.size());
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(text.size());
    push_word(text.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : text);
  }

  void closure() {
    while (parameter_declaration()) constraint();
    parameters();
    constraint();
    expect("E");
    push_value(kind::number, index() + 1), join(kind::closure, 2);
  }

  void constructor_or_destructor(id scope) {
    const bool is_destructor = take("D"), is_inherited = take("CI");
    require(scope != cxx_tree::nothing && (is_destructor || is_inherited || take("C")) && at_digit());
    if (!failed_) rest_.remove_prefix(1);
    if (is_inherited) name(), pop();
    for (;;) {
      const kind what = tree_[scope].kind;
      const bool is_in_scope = what == kind::scoped || what == kind::local;
      if (!is_in_scope && what != kind::templated && what != kind::tagged) break;
      scope = tree_.children(scope)[is_in_scope ? 1 : 0];
    }
    push(scope), fill(is_destructor ? "~@" : "@");
  }

  void operator_name() {
    if (take("cv")) {
      // Template arguments after the type's last part are the operator's.
      const bool was_in_conversion = std::exchange(is_in_conversion_, true);
      type(), fill("operator @");
      is_in_conversion_ = was_in_conversion;
    } else if (take("li")) {
      identifier(), fill("operator\"\" @");
    } else {
      operator_symbol(), fill("operator@");
    }
  }

  void operator_symbol() {
    const cxx_word* found = take_one_of(cxx_other_operators);
    if (found == nullptr) found = take_one_of(cxx_binary_operators);
    if (found == nullptr) found = take_one_of(cxx_unary_operators);
    found != nullptr ? push_word(found->text) : require(false);
  }

  void substitution() {
    if (const cxx_standard_name* known = take_one_of(cxx_standard_names)) {
      push_word("std");
      if (!next_in("CD") || !at_digit(1)) return push_word(known->alias), join(kind::scoped, 2);
      return push_word(known->class_name), push_word(known->arguments), join(kind::tagged, 2),
             join(kind::scoped, 2);
    }
    const std::size_t at = index(36);
    at < substitutions_.size() ? push(substitutions_[at]) : require(false);
  }

  // Templates.

  /// Applies the template arguments that come next, if any, to the last node. Returns their list.
  id arguments() {
    if (!take("I")) return cxx_tree::nothing;
    const bool was_in_conversion = std::exchange(is_in_conversion_, false);
    list(&cxx_parser::argument);
    is_in_conversion_ = was_in_conversion;
    const id all = top();
    return join(kind::templated, 2), all;
  }

  void argument() {
    const nested level(*this);
    parameter_declaration();
    if (take("J") || take("I")) {
      list(&cxx_parser::argument, kind::pack);
    } else if (take("X")) {
      expression(), expect("E");
    } else {
      take("L") ? literal() : type();
    }
    constraint();
  }

  /// Skips one, if it comes next.
  bool parameter_declaration() {
    const nested level(*this);
    if (take("Tk")) return name(), pop(), true;
    if (take("Tn")) return type(), pop(), true;
    if (take("Tp")) return require(parameter_declaration()), true;
    if (!take("Tt")) return take("Ty");
    while (goes_on()) require(parameter_declaration()), constraint();
    return true;
  }

  /// Only constraints and lambdas name the level of a parameter.
  void parameter() {
    if (take("L")) number(), expect("_");
    push_value(kind::parameter, index());
  }

  // Types.

  void push_qualifiers() {
    const cxx_word* const found = take_one_of(cxx_qualifiers);
    push_word(found != nullptr ? found->text : "");
  }

  void type() {
    const nested level(*this);
    if (failed_) return;
    if (!next_in("NSPRKT")) {
      if (const cxx_word* builtin = take_one_of(cxx_builtin_types)) return push_word(builtin->text);
      if (take("Dk")) return name(), fill("@ auto");
      if (take("DK")) return name(), fill("@ decltype(auto)");
    }
    if (take("Ts") || take("Tu") || take("Te") || next_in("NZW") || at_digit() || rest_.starts_with("St")) {
      name();
    } else if (take("S")) {
      substitution();
      const kind known = tree_[top()].kind;
      if (known == kind::module) {
        unqualified_name(cxx_tree::nothing, true);
        if (next_in("I")) remember(), arguments();
      } else if ((is_in_conversion_ && known == kind::parameter) || arguments() == cxx_tree::nothing) {
        return;
      }
    } else if (take("T")) {
      parameter();
      if (next_in("I") && !is_in_conversion_) remember(), arguments();
    } else if (!qualified_or_function_type() && !form(cxx_type_forms)) {
      compound_type();
    }
    remember();
  }

  bool qualified_or_function_type() {
    const cxx_word* const qualifiers = take_one_of(cxx_qualifiers);
    if (!next_in("F") && !(next_in("D") && next_in("oO", 1))) {
      if (qualifiers != nullptr) type(), join(kind::qualified, 1, qualifiers->text);
      return qualifiers != nullptr;
    }
    take("DO") ? (list(&cxx_parser::expression), fill(" noexcept(@)")) : push_word(take("Do") ? " noexcept" : "");
    const id exceptions = pop();
    expect("F"), take("Y");
    type(), parameters();
    push_word(qualifiers != nullptr ? qualifiers->text : "");
    push_word(take("R") ? " &" : take("O") ? " &&" : ""), push(exceptions), fill("@@@");
    return expect("E"), join(kind::function_type, 3), true;
  }

  void compound_type() {
    if (const std::string_view sign = take("P") ? "*" : take("R") ? "&" : take("O") ? "&&" : ""; !sign.empty()) {
      type(), join(kind::pointer, 1, sign);
    } else if (take("M")) {
      type(), type(), join(kind::member_pointer, 2);
    } else if (take("A")) {
      dimension(), type(), join(kind::array, 2);
    } else if (take("Dv")) {
      dimension(), fill(" __vector(@)");
      const id size = pop();
      type(), push(size), fill("@@");
    } else if (take("DB")) {
      dimension(), fill("_BitInt(@)");
    } else if (take("DU")) {
      dimension(), fill("unsigned _BitInt(@)");
    } else if (take("Dp")) {
      type(), join(kind::expansion, 1);
    } else if (take("u")) {
      identifier();
      if (take("I")) list(&cxx_parser::argument), fill("@(@)");
    } else if (take("U")) {
      identifier(), arguments();
      const id qualifier = pop();
      type(), push(qualifier), fill("@ @");
    } else {
      require(false);
    }
  }

  void dimension() {
    at_digit() || next_in("_") ? push_word(take_all("0123456789")) : expression();
    expect("_");
  }

  // Expressions.

  void literal() {
    if (take("_Z") || take("Z")) return encoding(), expect("E");
    if (take("Ul")) return closure(), expect("E");
    if (take("b0E")) return push_word("false");
    if (take("b1E")) return push_word("true");
    if (take("DnE") || take("Dn0E")) return push_word("nullptr");
    const cxx_word* const plain = take_one_of(cxx_integer_literals);
    if (plain == nullptr) type();
    push_word(take("n") ? "-" : ""), push_word(take_all("0123456789abcdef_"));
    fill(plain != nullptr ? plain->text : "(@)@@");
    expect("E");
  }

  void expression() {
    const nested level(*this);
    if (failed_) return;
    if (take("L")) return literal();
    if (take("T")) return parameter();
    if (take("sr")) return scoped_unresolved_name();
    if (at_digit() || rest_.starts_with("on") || rest_.starts_with("dn")) return unresolved_name();
    if (take("sp")) return expression(), join(kind::expansion, 1);
    if (const cxx_word* unary = take_one_of(cxx_unary_operators))
      return push_word(unary->text), expression(), fill("@@");
    if (const cxx_word* binary = take_one_of(cxx_binary_operators))
      return expression(), push_word(binary->text), expression(), fill("(@ @ @)");
    if (!form(cxx_expression_forms)) rare_expression();
  }

  void rare_expression() {
    if (take("fp") || (at_digit(2) && take("fL") && (number(), expect("p"), true))) {
      take_one_of(cxx_qualifiers);
      push_value(kind::number, index() + 1), fill("{parm#@}");
    } else if (const bool has_one_operand = take("fr"); has_one_operand || take("fL") || take("fR")) {
      operator_symbol();
      const id symbol = pop();
      expression(), push(symbol);
      has_one_operand ? fill("(@ @ ...)") : (push(symbol), expression(), fill("(@ @ ... @ @)"));
    } else if (take("cv")) {
      type(), take("_") ? list(&cxx_parser::expression) : expression(), fill("(@)(@)");
    } else if (take("nw") || take("na")) {
      list(&cxx_parser::expression, kind::list, "_"), type();
      rest_.starts_with("il") ? expression() : (take("pi"), list(&cxx_parser::expression));
      fill("new (@) @(@)");
    } else if (take("so") || take("mc")) {  // A part of an object, and a converted pointer to a member.
      type(), expression(), take_all("n0123456789_p"), expect("E"), fill("(@)(@)");
    } else {
      take("rQ") ? void((list(&cxx_parser::type, kind::list, "_"), pop())) : expect("rq");
      while (goes_on()) requirement();
      push_word("requires {...}");
    }
  }

  /// Skips one.
  void requirement() {
    if (take("T")) return type(), void(pop());
    if (next_in("Q")) return constraint();
    expect("X"), expression(), pop(), take("N");
    if (take("R")) name(), pop();
  }

  void unresolved_name() {
    if (take("dn")) return at_digit() ? unresolved_name() : type(), fill("~@");
    take("on");
    at_digit() ? identifier() : operator_name();
    arguments();
  }

  void scoped_unresolved_name() {
    const bool starts_with_type = !has_typed_scopes_ && next_in("TSD", 1) && !rest_.starts_with("NSt") && take("N");
    const bool is_list = starts_with_type || (!has_typed_scopes_ && at_digit());
    is_list && !starts_with_type ? unresolved_name() : type();
    while (is_list && goes_on()) unresolved_name(), join(kind::scoped, 2);
    unresolved_name(), join(kind::scoped, 2);
  }

  std::string_view rest_;
  cxx_tree& tree_;
  std::vector<id> stack_, substitutions_;
  unsigned depth_ = 0;
  bool has_typed_scopes_, is_in_conversion_ = false, failed_ = false;
};

}  // namespace profcore::inline v1::detail::match
