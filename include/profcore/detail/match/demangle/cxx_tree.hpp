#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace profcore::inline v1::detail::match {

/// What a part of a C++ symbol is, and which children it has.
enum class cxx_kind : std::uint8_t {
  word,            ///< Its text.
  number,          ///< Its value.
  pattern,         ///< Its text, with the next child for each `@`.
  list,            ///< Its children, with commas.
  pack,            ///< A list that is one template argument.
  module,          ///< The enclosing module, and a word.
  scoped,          ///< A scope, and a name in it.
  tagged,          ///< A name, and what is written after it.
  templated,       ///< A name, and a list of arguments.
  parameter,       ///< The template argument whose index is its value.
  expansion,       ///< A pattern that is repeated for each element of a pack.
  closure,         ///< A lambda's parameters, and its number.
  qualified,       ///< A type, which its text qualifies.
  pointer,         ///< A type. Its text is `*`, `&` or `&&`.
  member_pointer,  ///< A class, and the type of a member.
  array,           ///< The dimension, and the type of an element.
  function_type,   ///< The return type, the parameters and qualifiers.
  function,        ///< The name, its template arguments, qualifiers, the return type and the parameters.
  local,           ///< A function, and a name in it.
};

/// A symbol's parts. One that the symbol refers to again is shared, so a small tree can stand for a huge text.
class cxx_tree {
 public:
  using id = std::uint32_t;
  static constexpr id nothing = 0;  ///< The empty word.

  struct node {
    cxx_kind kind = cxx_kind::word;
    std::string_view text = {};
    std::size_t value = 0;
    std::size_t first_child = 0, child_count = 0;
  };

  explicit cxx_tree(std::size_t expected_size) {
    nodes_.reserve(expected_size), children_.reserve(expected_size);
    nodes_.emplace_back();
  }

  id add(cxx_kind kind, std::string_view text, std::span<const id> children, std::size_t value = 0) {
    nodes_.push_back({kind, text, value, children_.size(), children.size()});
    children_.insert(children_.end(), children.begin(), children.end());
    return static_cast<id>(nodes_.size() - 1);
  }

  const node& operator[](id at) const noexcept { return nodes_[at]; }
  std::span<const id> children(id at) const noexcept {
    return std::span(children_).subspan(nodes_[at].first_child, nodes_[at].child_count);
  }

 private:
  std::vector<node> nodes_;
  std::vector<id> children_;
};

}  // namespace profcore::inline v1::detail::match
