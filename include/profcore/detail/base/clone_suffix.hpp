// The suffixes that compilers and linkers add to the names of a function's copies and parts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string_view>

namespace profcore::inline v1::detail {

/// Who disregards a suffix. LLVM's tools differ in that, and we have to agree with each.
namespace ignored_by {
inline constexpr unsigned sample_profiles = 1;  ///< Not part of a function's name in a sample profile.
inline constexpr unsigned source = 2;           ///< The symbol's code belongs to the function without the suffix.
inline constexpr unsigned stem = 4;             ///< Not part of what a function shares with its parts and clones.
inline constexpr unsigned matching = 8;         ///< Comes and goes between builds of the same code.
inline constexpr unsigned llvm_bolt = 16;       ///< llvm-bolt disregards the number that follows.
}  // namespace ignored_by

struct clone_suffix {
  std::string_view text;  ///< Ends in a dot if a number always follows.
  unsigned ignored_by;

  constexpr std::string_view word() const noexcept { return text.substr(1, text.find('.', 1) - 1); }
};

/// Marks a function of internal linkage that `-funique-internal-linkage-names` has renamed.
inline constexpr std::string_view unique_name_suffix = ".__uniq.";

/// Suffixes that are added later, and so stand further to the right, come first.
inline constexpr clone_suffix clone_suffixes[] = {
    {".cleanup", ignored_by::source | ignored_by::stem},
    {".destroy", ignored_by::source | ignored_by::stem},
    {".resume", ignored_by::source | ignored_by::stem},
    {".cold", ignored_by::source | ignored_by::stem},
    {".warm", ignored_by::source | ignored_by::stem},
    {".__part.", ignored_by::stem},
    {".eh", ignored_by::stem},
    {".llvm.", ignored_by::sample_profiles | ignored_by::source | ignored_by::stem | ignored_by::matching |
                   ignored_by::llvm_bolt},
    {".part.", ignored_by::sample_profiles | ignored_by::source | ignored_by::stem},
    {".isra.", ignored_by::source | ignored_by::stem | ignored_by::matching},
    {".constprop.", ignored_by::source | ignored_by::stem | ignored_by::matching | ignored_by::llvm_bolt},
    {".lto_priv.", ignored_by::source | ignored_by::stem | ignored_by::matching | ignored_by::llvm_bolt},
    {".specialized.", ignored_by::matching},
    {".argprom", ignored_by::matching},
    {".argelim", ignored_by::matching},
    {".localalias", ignored_by::matching},
    {unique_name_suffix, ignored_by::matching | ignored_by::llvm_bolt},
};

/// Removes in turn each suffix that `whom` ignores, if it is the last dotted part of `name` or has one more after
/// it.
constexpr std::string_view without_clone_suffixes(std::string_view name, unsigned whom) noexcept {
  if (name.find('.') == std::string_view::npos) return name;  // A search from the end is many times slower.
  for (const clone_suffix& suffix : clone_suffixes) {
    if ((suffix.ignored_by & whom) == 0) continue;
    const std::size_t dot = name.rfind('.');
    if (name.find(';', dot) != std::string_view::npos) break;  // The dot is in the file of `FILE;NAME`.
    const std::size_t start = name.rfind(suffix.text);
    if (start != std::string_view::npos && (dot == start || dot == start + suffix.text.size() - 1))
      name = name.substr(0, start);
  }
  return name;
}

/// The name under which a sample profile lists a function.
constexpr std::string_view canonical_name(std::string_view name) noexcept {
  return without_clone_suffixes(name, ignored_by::sample_profiles);
}

/// The function that a symbol is a part or a clone of.
constexpr std::string_view source_name(std::string_view symbol) noexcept {
  return without_clone_suffixes(symbol, ignored_by::source);
}

/// What a function's name has in common with those of its parts and clones.
constexpr std::string_view name_stem(std::string_view name) noexcept {
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    for (const clone_suffix& suffix : clone_suffixes) {
      if ((suffix.ignored_by & ignored_by::stem) != 0 && name.substr(dot + 1).starts_with(suffix.word()))
        return name.substr(0, dot);
    }
  }
  return name;
}

/// Whether `word`, a part of a name between dots, is a suffix that `whom` ignores.
constexpr bool is_clone_word(std::string_view word, unsigned whom) noexcept {
  return std::any_of(std::begin(clone_suffixes), std::end(clone_suffixes), [&](const clone_suffix& suffix) {
    return (suffix.ignored_by & whom) != 0 && suffix.word() == word;
  });
}

/// `name` up to the number that llvm-bolt disregards, or nothing if it has none.
constexpr std::string_view lto_common_name(std::string_view name) noexcept {
  for (std::size_t i = std::size(clone_suffixes); i-- > 0;) {
    const clone_suffix& suffix = clone_suffixes[i];
    if ((suffix.ignored_by & ignored_by::llvm_bolt) == 0) continue;
    if (const std::size_t start = name.find(suffix.text); start != std::string_view::npos)
      return name.substr(0, start + suffix.text.size());
  }
  return {};
}

}  // namespace profcore::inline v1::detail
