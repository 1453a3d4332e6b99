#pragma once

// The names of C++20, which the runtimes of many systems can't read. They are spelled as GNU's runtime spells
// others.

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/detail/match/demangle/cxx_parser.hpp"

namespace profcore::inline v1::detail::match {

/// Shared parts could make a name grow without bound, so each step of the work is counted.
template <class = void>
class cxx_printer {
 public:
  /// A brief name has `...` for all arguments and parameters.
  cxx_printer(const cxx_tree& tree, std::size_t budget, bool is_brief) noexcept
      : tree_(tree), budget_(budget), is_brief_(is_brief) {}

  /// Nothing if the budget is too small.
  std::string run(cxx_tree::id root) && {
    print({root, nullptr});
    return budget_ == 0 ? std::string() : std::move(out_);
  }

 private:
  using id = cxx_tree::id;
  using kind = cxx_kind;
  static constexpr std::size_t no_pack = ~std::size_t{0};
  static constexpr unsigned most_depth = 600;  ///< Shared parts make a tree deeper than its symbol.

  /// What template parameters stand for. A shared parameter means another argument in each function.
  struct scope {
    id arguments;
    const scope* outer;
  };
  struct part {
    id node;
    const scope* in;
  };
  /// The pack expansion at hand. The first pack in its pattern gives the size.
  struct repetition {
    std::size_t index = no_pack, size = no_pack;
  };

  void put(std::string_view text) {
    budget_ -= std::min(budget_, text.size() + 1);
    if (budget_ != 0 && !text.empty()) out_ += text;
  }
  kind kind_of(part at) const noexcept { return tree_[at.node].kind; }
  part child(part of, std::size_t index) const noexcept { return {tree_.children(of.node)[index], of.in}; }

  /// The argument that a parameter stands for, if there is one.
  part resolved(part at) noexcept {
    while (kind_of(at) == kind::parameter && at.in != nullptr) {
      const std::size_t index = tree_[at.node].value;
      if (index >= tree_[at.in->arguments].child_count) break;
      at = child({at.in->arguments, at.in->outer}, index);
      if (kind_of(at) != kind::pack || repeated_.index == no_pack) continue;
      const std::size_t size = tree_[at.node].child_count;
      if (repeated_.size == no_pack) repeated_.size = size;
      at = repeated_.index < size ? child(at, repeated_.index) : part{cxx_tree::nothing, nullptr};
    }
    return at;
  }

  /// What a pointer or a reference refers to, and its sign once references have collapsed.
  std::pair<part, std::string_view> target_of(part at) {
    if (kind_of(at) == kind::member_pointer) return {resolved(child(at, 1)), "::*"};
    std::string_view sign = tree_[at.node].text;
    const auto is_reference = [&] { return kind_of(at) == kind::pointer && tree_[at.node].text != "*"; };
    for (at = resolved(child(at, 0)); sign != "*" && is_reference() && budget_ != 0; at = resolved(child(at, 0)))
      sign = std::min(sign, tree_[at.node].text), put("");
    return {at, sign};
  }

  kind unqualified_kind_of(part at) {
    while (kind_of(at) == kind::qualified && budget_ != 0) at = resolved(child(at, 0)), put("");
    return kind_of(at);
  }

  void print(part at) { kind_of(at) == kind::word ? put(tree_[at.node].text) : (print_left(at), print_right(at)); }

  /// A declarator lies within its type, as in `void (*f())(int)`, so each part has two sides.
  void print_left(part at) {
    if (++depth_ > most_depth) budget_ = 0;
    put("");
    if (budget_ != 0) print_resolved_left(resolved(at));
    --depth_;
  }

  void print_resolved_left(part at) {
    const cxx_tree::node& node = tree_[at.node];
    switch (node.kind) {
      case kind::word:
        return put(node.text);
      case kind::number:
        return put(std::to_string(node.value));
      case kind::parameter:
        return put("auto:"), put(std::to_string(node.value + 1));
      case kind::pattern:
        return print_pattern(at);
      case kind::list:
      case kind::pack:
        return print_list(at);
      case kind::module:
        return print(child(at, 0)), put(child(at, 0).node == cxx_tree::nothing ? "" : node.text),
               print(child(at, 1));
      case kind::scoped:
        return print(child(at, 0)), put("::"), print(child(at, 1));
      case kind::tagged:
        return print(child(at, 0)), print(child(at, 1));
      case kind::templated:
        print(child(at, 0)), put(out_.ends_with('<') ? " <" : "<"), print_unless_brief(child(at, 1));
        return put(out_.ends_with('>') ? " >" : ">");
      case kind::expansion:
        return print_expansion(child(at, 0));
      case kind::closure:
        put("{lambda("), print_unless_brief({child(at, 0).node, nullptr}), put(")#");
        return print(child(at, 1)), put("}");
      case kind::qualified:
        print_left(child(at, 0));
        return put(out_.ends_with(node.text) ? "" : node.text);
      case kind::pointer:
      case kind::member_pointer:
        return print_pointer_left(at);
      case kind::array:
        return print_left(child(at, 1));
      case kind::function_type:
        return print_return_type(child(at, 0));
      case kind::function:
        return print_function(at, !is_brief_);
      case kind::local:
        kind_of(child(at, 0)) == kind::function ? print_function(child(at, 0), false) : print(child(at, 0));
        return put("::"), print(child(at, 1));
    }
  }

  void print_right(part at) {
    while (budget_ != 0) {
      at = resolved(at);
      const kind what = kind_of(at);
      if (what == kind::pointer || what == kind::member_pointer) {
        at = target_of(at).first;
        put(needs_parentheses(at) ? ")" : "");
      } else if (what == kind::array) {
        put(out_.ends_with(']') ? "[" : " ["), print_nested(child(at, 0)), put("]");
        at = child(at, 1);
      } else if (what == kind::function_type) {
        put("("), print_nested(child(at, 1)), put(")"), print_nested(child(at, 2));
        at = child(at, 0);
      } else if (what == kind::qualified) {
        put(""), at = child(at, 0);
      } else {
        return;
      }
    }
  }

  /// For the right side, which `print_left` does not count in the depth.
  void print_nested(part at) { ++depth_, print(at), --depth_; }

  void print_unless_brief(part at) { is_brief_&& tree_[at.node].child_count != 0 ? put("...") : print(at); }

  bool needs_parentheses(part target) {
    const kind what = unqualified_kind_of(target);
    return what == kind::array || what == kind::function_type;
  }

  void print_pointer_left(part at) {
    const auto [target, sign] = target_of(at);
    const bool is_member = kind_of(at) == kind::member_pointer;
    print_left(target);
    if (unqualified_kind_of(target) == kind::array) put(" ");
    put(needs_parentheses(target) ? "(" : is_member ? " " : "");
    if (is_member) print(child(at, 0));
    put(sign);
  }

  /// A space follows, unless the declarator goes into parentheses that are open.
  void print_return_type(part at) {
    print_left(at);
    const std::size_t end = out_.size();
    print_right(at);
    if (out_.size() == end) return put(" ");
    out_.resize(end);
  }

  void print_function(part at, bool shows_return_type) {
    const scope own{child(at, 1).node, at.in};
    if (own.arguments != cxx_tree::nothing) at.in = &own;
    const repetition outer = std::exchange(repeated_, {});
    shows_return_type = shows_return_type && child(at, 3).node != cxx_tree::nothing;
    if (shows_return_type) print_return_type(child(at, 3));
    print(child(at, 0)), put("("), print_unless_brief(child(at, 4)), put(")"), print(child(at, 2));
    if (shows_return_type) print_right(child(at, 3));
    repeated_ = outer;
  }

  void print_pattern(part at) {
    std::string_view rest = tree_[at.node].text;
    for (const id each : tree_.children(at.node)) put(take_until(rest, '@')), print({each, at.in});
    put(rest);
  }

  /// An empty pack gets no comma.
  void print_list(part at) {
    const std::size_t start = out_.size();
    for (const id each : tree_.children(at.node)) {
      if (budget_ == 0) return;
      const std::size_t before_comma = out_.size();
      if (before_comma != start) put(", ");
      const std::size_t after_comma = out_.size();
      print({each, at.in});
      if (out_.size() == after_comma) out_.resize(before_comma);
    }
  }

  void print_expansion(part pattern) {
    const repetition outer = std::exchange(repeated_, {.index = 0});
    const std::size_t start = out_.size();
    print(pattern);
    if (repeated_.size == no_pack) put("...");
    if (repeated_.size == 0) out_.resize(start);
    while (repeated_.size != no_pack && ++repeated_.index < repeated_.size && budget_ != 0)
      put(", "), print(pattern);
    repeated_ = outer;
  }

  const cxx_tree& tree_;
  std::string out_;
  std::size_t budget_;  ///< 0 once it has run out.
  repetition repeated_;
  unsigned depth_ = 0;
  bool is_brief_;
};

/// The readable form of a symbol of the Itanium C++ ABI without its constraints, or nothing. One that would grow
/// out of proportion has `...` for its arguments and parameters.
template <class = void>
std::string demangle_cxx(std::string_view symbol) {
  constexpr std::size_t most_growth = 200, longest_symbol = 1 << 16, most_work = 1 << 17;
  if (!symbol.starts_with("_Z") || symbol.size() > longest_symbol) return {};
  const std::size_t suffix = std::min(symbol.find('.'), symbol.size());
  for (const bool has_typed_scopes : {false, true}) {
    cxx_tree tree(suffix / 2);
    const cxx_tree::id root = cxx_parser<>(symbol.substr(2, suffix - 2), tree, has_typed_scopes).run();
    if (root == cxx_tree::nothing) continue;
    for (const bool is_brief : {false, true}) {
      std::string name = cxx_printer<>(tree, std::min(most_growth * suffix, most_work), is_brief).run(root);
      if (!name.empty()) return name.append(symbol.substr(suffix));
    }
  }
  return {};
}

}  // namespace profcore::inline v1::detail::match
