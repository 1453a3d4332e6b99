// The name of a function in a sample profile.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/bytes.hpp"
#include "profcore/core/name_hash.hpp"

namespace profcore::inline v1::sample {

namespace detail {
class name_store;
}

/// A symbol's name, or only its MD5 hash. Copies share the text, so they are cheap, and safe across threads.
class function_name {
 public:
  /// The empty name.
  function_name() noexcept = default;
  /// A name that is spelled `text`, which is copied.
  function_name(std::string_view text) : value_(text.size()) {
    if (text.empty()) return;
    text_ = std::make_shared<char[]>(text.size());
    std::copy(text.begin(), text.end(), text_.get());
  }
  function_name(const char* text) : function_name(std::string_view(text)) {}
  function_name(const std::string& text) : function_name(std::string_view(text)) {}

  /// A name of which only the `name_hash` is known.
  static function_name from_hash(std::uint64_t hash) noexcept {
    function_name name;
    name.value_ = hash;
    return name;
  }

  function_name(const function_name&) = default;
  function_name(function_name&& other) noexcept
      : text_(std::move(other.text_)), value_(std::exchange(other.value_, 0)) {}
  function_name& operator=(function_name other) noexcept {
    text_.swap(other.text_);
    value_ = other.value_;
    return *this;
  }

  /// Whether only the hash is known.
  bool is_hashed() const noexcept { return text_ == nullptr && value_ != 0; }

  /// Empty if only the hash is known.
  std::string_view text() const noexcept {
    if (text_ == nullptr) return {};
    return {text_.get(), static_cast<std::size_t>(value_)};
  }

  /// The `name_hash`, which is computed on each call unless it is all that is known.
  std::uint64_t hash() const noexcept { return is_hashed() ? value_ : name_hash(text()); }

  /// A text never equals its hash.
  friend bool operator==(const function_name& a, const function_name& b) noexcept {
    return a.value_ == b.value_ && (a.text_ == b.text_ || a.text() == b.text());
  }

  /// Hashes come first, as numbers, then texts, bytewise.
  friend std::strong_ordering operator<=>(const function_name& a, const function_name& b) noexcept {
    return a.text_ == b.text_ ? a.value_ <=> b.value_ : a.text().compare(b.text()) <=> 0;
  }

 private:
  friend detail::name_store;

  std::shared_ptr<char[]> text_;
  std::uint64_t value_ = 0;  // The length of the text, or the hash.
};

/// The text, or the hash in decimal.
inline std::string to_string(const function_name& name) {
  return name.is_hashed() ? std::to_string(name.hash()) : std::string(name.text());
}

}  // namespace profcore::inline v1::sample
