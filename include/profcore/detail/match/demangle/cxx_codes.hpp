#pragma once

// The codes of the Itanium C++ ABI that need no more than a table.

#include <string_view>

namespace profcore::inline v1::detail::match {

struct cxx_word {
  std::string_view code, text;
};

/// A code, what follows it, and how that is shown. Each letter of `parts` fills an `@` of `pattern`: `t` is a type,
/// `e` an expression, `n` a name, `i` an identifier, `f` an encoding, `a` a template argument and `o` an operator.
/// `E` and `A` are lists of expressions and of arguments, up to an E.
struct cxx_form {
  std::string_view code, parts, pattern;
};

/// What follows an `S`, and stands for a name in `std`. Constructors and destructors go by the class's own.
struct cxx_standard_name {
  std::string_view code, alias, class_name, arguments;
};

// clang-format off
inline constexpr cxx_word cxx_builtin_types[] = {
    {"v", "void"}, {"b", "bool"}, {"c", "char"}, {"a", "signed char"}, {"h", "unsigned char"}, {"w", "wchar_t"},
    {"s", "short"}, {"t", "unsigned short"}, {"i", "int"}, {"j", "unsigned int"}, {"l", "long"},
    {"m", "unsigned long"}, {"x", "long long"}, {"y", "unsigned long long"}, {"n", "__int128"},
    {"o", "unsigned __int128"}, {"f", "float"}, {"d", "double"}, {"e", "long double"}, {"g", "__float128"},
    {"z", "..."}, {"Da", "auto"}, {"Dc", "decltype(auto)"}, {"Dn", "decltype(nullptr)"}, {"Du", "char8_t"},
    {"Ds", "char16_t"}, {"Di", "char32_t"}, {"Dh", "half"}, {"Df", "decimal32"}, {"Dd", "decimal64"},
    {"De", "decimal128"}, {"DF16b", "std::bfloat16_t"}, {"DF16_", "_Float16"}, {"DF32_", "_Float32"},
    {"DF64_", "_Float64"}, {"DF128_", "_Float128"}, {"DF32x", "_Float32x"}, {"DF64x", "_Float64x"}};

inline constexpr cxx_standard_name cxx_standard_names[] = {
    {"a", "allocator", "allocator", ""}, {"b", "basic_string", "basic_string", ""},
    {"s", "string", "basic_string", "<char, std::char_traits<char>, std::allocator<char> >"},
    {"i", "istream", "basic_istream", "<char, std::char_traits<char> >"},
    {"o", "ostream", "basic_ostream", "<char, std::char_traits<char> >"},
    {"d", "iostream", "basic_iostream", "<char, std::char_traits<char> >"}};

inline constexpr cxx_word cxx_qualifiers[] = {
    {"rVK", " const volatile restrict"}, {"rV", " volatile restrict"}, {"rK", " const restrict"}, {"r", " restrict"},
    {"VK", " const volatile"}, {"V", " volatile"}, {"K", " const"}};

/// The types whose literals need no cast.
inline constexpr cxx_word cxx_integer_literals[] = {
    {"i", "@@"}, {"j", "@@u"}, {"l", "@@l"}, {"m", "@@ul"}, {"x", "@@ll"}, {"y", "@@ull"}};

inline constexpr cxx_word cxx_unary_operators[] = {
    {"ad", "&"}, {"de", "*"}, {"ps", "+"}, {"ng", "-"}, {"co", "~"}, {"nt", "!"}};

inline constexpr cxx_word cxx_binary_operators[] = {
    {"pl", "+"}, {"mi", "-"}, {"ml", "*"}, {"dv", "/"}, {"rm", "%"}, {"an", "&"}, {"or", "|"}, {"eo", "^"},
    {"ls", "<<"}, {"rs", ">>"}, {"aS", "="}, {"pL", "+="}, {"mI", "-="}, {"mL", "*="}, {"dV", "/="}, {"rM", "%="},
    {"aN", "&="}, {"oR", "|="}, {"eO", "^="}, {"lS", "<<="}, {"rS", ">>="}, {"eq", "=="}, {"ne", "!="}, {"lt", "<"},
    {"gt", ">"}, {"le", "<="}, {"ge", ">="}, {"ss", "<=>"}, {"aa", "&&"}, {"oo", "||"}, {"cm", ","}, {"pm", "->*"},
    {"ds", ".*"}};

/// As names of functions. In expressions they have forms of their own.
inline constexpr cxx_word cxx_other_operators[] = {
    {"cl", "()"}, {"ix", "[]"}, {"pt", "->"}, {"pp", "++"}, {"mm", "--"}, {"nw", " new"}, {"na", " new[]"},
    {"dl", " delete"}, {"da", " delete[]"}, {"aw", " co_await"}};

inline constexpr cxx_form cxx_expression_forms[] = {
    {"cl", "eE", "@(@)"}, {"cp", "eE", "(@)(@)"}, {"ix", "ee", "@[@]"}, {"dt", "ee", "@.@"}, {"pt", "ee", "@->@"},
    {"qu", "eee", "(@ ? @ : @)"}, {"pp_", "e", "++@"}, {"mm_", "e", "--@"}, {"pp", "e", "@++"}, {"mm", "e", "@--"},
    {"tl", "tE", "@{@}"}, {"il", "E", "{@}"}, {"di", "ie", ".@ = @"}, {"dx", "ee", "[@] = @"},
    {"dX", "eee", "[@ ... @] = @"}, {"sc", "te", "static_cast<@>(@)"}, {"dc", "te", "dynamic_cast<@>(@)"},
    {"cc", "te", "const_cast<@>(@)"}, {"rc", "te", "reinterpret_cast<@>(@)"}, {"st", "t", "sizeof (@)"},
    {"sz", "e", "sizeof (@)"}, {"at", "t", "alignof (@)"}, {"az", "e", "alignof (@)"}, {"ti", "t", "typeid (@)"},
    {"te", "e", "typeid (@)"}, {"nx", "e", "noexcept (@)"}, {"sZ", "e", "sizeof...(@)"}, {"sP", "A", "sizeof...(@)"},
    {"tw", "e", "throw @"}, {"tr", "", "throw"}, {"dl", "e", "delete @"}, {"da", "e", "delete[] @"},
    {"aw", "e", "co_await @"}, {"gs", "e", "::@"}, {"fpT", "", "this"}, {"fl", "oe", "(... @ @)"},
    {"u", "iA", "@(@)"}};

inline constexpr cxx_form cxx_type_forms[] = {
    {"Dt", "E", "decltype (@)"}, {"DT", "E", "decltype (@)"}, {"C", "t", "@ _Complex"}, {"G", "t", "@ _Imaginary"}};

inline constexpr cxx_form cxx_special_names[] = {
    {"TV", "t", "vtable for @"}, {"TT", "t", "VTT for @"}, {"TI", "t", "typeinfo for @"},
    {"TS", "t", "typeinfo name for @"}, {"TH", "n", "TLS init function for @"},
    {"TW", "n", "TLS wrapper function for @"}, {"TA", "a", "template parameter object for @"},
    {"GV", "n", "guard variable for @"}, {"GTt", "f", "transaction clone for @"}};
// clang-format on

}  // namespace profcore::inline v1::detail::match
