#pragma once

#include <string>
#include <string_view>

#include "profcore/detail/match/name.hpp"
#include "profcore/view/top.hpp"

namespace profcore::inline v1::view::detail {

/// `a<>::b` for `a<int, c<d>>::b`. Rust's `<Type as Trait>::f` and `<Type>::f` become `Type::f`, and `f::<T>`
/// becomes `f<>`.
template <class = void>
std::string without_arguments(std::string_view name) {
  std::string out;
  std::size_t angles = 0, parentheses = 0;
  const bool is_implementation = name.starts_with('<');
  bool is_in_type = is_implementation, is_in_trait = false;
  for (std::size_t at = is_implementation ? 1 : 0; at < name.size(); ++at) {
    const char c = name[at];
    const bool is_shown = angles == 0 && !is_in_trait;
    if (angles == 0 && is_in_type && name.substr(at).starts_with(" as ")) is_in_trait = true;
    if (angles > 0 && c == '(') ++parentheses;
    if (angles > 0 && c == ')' && parentheses > 0) --parentheses;
    const bool is_bracket = parentheses == 0 && !out.ends_with("operator") && !out.ends_with("operator<") &&
                            !out.ends_with("operator>") && (at == 0 || name[at - 1] != '-');
    if (c == '<' && is_bracket) {
      if (is_shown) out.erase(out.size() - (out.ends_with("::") ? 2 : 0)).append("<>");
      ++angles;
    } else if (c == '>' && is_bracket && angles > 0) {
      --angles;
    } else if (c == '>' && is_bracket && is_in_type) {
      is_in_type = is_in_trait = false;
    } else if (is_shown && !is_in_trait) {
      out += c;
    }
  }
  return out;
}

/// The name of the row that a function belongs to.
template <class = void>
std::string group_of(const function& member, const top_options& options) {
  if (options.by == grouping::file) return member.file.empty() ? "(unknown file)" : std::string(member.file);
  std::string name = readable_name(member, options.demangle);
  const bool is_rust = member.symbol.starts_with("_R") ||
                       (name.find('(') == name.npos && name.find("::") != name.npos) || name.starts_with('<');
  std::string scope, whole;
  if (is_rust) {
    whole = without_arguments(name);
    scope = whole.substr(0, whole.find("::{"));  // A closure belongs where its function does.
    scope.resize(scope.rfind("::") == scope.npos ? 0 : scope.rfind("::"));
  } else {
    const profcore::detail::match::name_parser parts(name);
    const std::string_view base = parts.base(),
                           after = std::string_view(name).substr(
                               static_cast<std::size_t>(base.data() - name.data()) + base.size());
    scope = without_arguments(parts.scope());
    const bool has_arguments = after.starts_with('<') || after.starts_with(" <") ||
                               (after.starts_with('[') && after.find("]<") < after.find('('));
    whole = profcore::detail::concat({scope, scope.empty() ? "" : "::", base, has_arguments ? "<>" : ""});
  }
  if (options.by == grouping::scope) return scope.empty() ? "(global)" : scope;
  return whole.find("<>") != whole.npos ? whole : name;
}

}  // namespace profcore::inline v1::view::detail
