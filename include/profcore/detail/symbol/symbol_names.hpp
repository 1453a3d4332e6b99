#pragma once

#include <initializer_list>
#include <string_view>

namespace profcore::inline v1::binary::detail {

/// Removes in turn each of `suffixes` that is the last dotted part of `name`, or has just one more after it.
inline std::string_view without_suffixes(std::string_view name,
                                         std::initializer_list<std::string_view> suffixes) noexcept {
  if (name.find('.') == std::string_view::npos) return name;  // A search from the end is many times slower.
  for (const std::string_view suffix : suffixes) {
    const std::size_t dot = name.rfind('.');
    const std::size_t start = name.rfind(suffix);
    if (start != std::string_view::npos && (dot == start || dot == start + suffix.size() - 1))
      name = name.substr(0, start);
  }
  return name;
}

/// The name under which a sample profile lists a function.
inline std::string_view canonical_name(std::string_view name) noexcept {
  return without_suffixes(name, {".llvm.", ".part."});
}

/// The function that a symbol is a part or a clone of.
inline std::string_view source_name(std::string_view symbol) noexcept {
  return without_suffixes(symbol, {".cleanup", ".destroy", ".resume", ".cold", ".warm", ".llvm.", ".part.",
                                   ".isra.", ".constprop.", ".lto_priv."});
}

/// What a function's name has in common with those of its parts and clones.
inline std::string_view name_stem(std::string_view name) noexcept {
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    for (const std::string_view word : {"llvm", "cold", "part", "isra", "constprop", "lto_priv", "warm", "__part",
                                        "eh", "cleanup", "destroy", "resume"}) {
      if (name.substr(dot + 1).starts_with(word)) return name.substr(0, dot);
    }
  }
  return name;
}

}  // namespace profcore::inline v1::binary::detail
