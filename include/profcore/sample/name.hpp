#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#if !defined(__GNUC__)
#include <atomic>
#endif

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/hash.hpp"
#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1::sample {
namespace detail {
using namespace profcore::detail;
}  // namespace detail

/// A symbol's name, or only its MD5 hash. Copies share the text, so they are cheap, and safe across threads.
class function_name {
 public:
  function_name() noexcept = default;
  function_name(std::string_view text) : value_(text.size()) {
    if (text.empty()) return;
    owners_ = new (::operator new(sizeof(std::size_t) + text.size())) std::size_t(1);
    std::memcpy(owners_ + 1, text.data(), text.size());
  }
  function_name(const char* text) : function_name(std::string_view(text)) {}
  function_name(const std::string& text) : function_name(std::string_view(text)) {}

  /// A name of which only the `name_hash` is known.
  static function_name from_hash(std::uint64_t hash) noexcept {
    function_name name;
    name.value_ = hash;
    return name;
  }

  function_name(const function_name& other) noexcept : owners_(other.owners_), value_(other.value_) {
    if (owners_ != nullptr) add_owners(1);
  }
  function_name(function_name&& other) noexcept
      : owners_(std::exchange(other.owners_, nullptr)), value_(std::exchange(other.value_, 0)) {}
  function_name& operator=(function_name other) noexcept {
    std::swap(owners_, other.owners_);
    std::swap(value_, other.value_);
    return *this;
  }
  ~function_name() {
    if (owners_ != nullptr) release();
  }

  bool is_hashed() const noexcept { return owners_ == nullptr && value_ != 0; }
  /// Empty if only the hash is known.
  std::string_view text() const noexcept {
    if (owners_ == nullptr) return {};
    return {reinterpret_cast<const char*>(owners_ + 1), detail::to_size(value_)};
  }
  /// The `name_hash`, which is computed on each call unless it is all that is known.
  std::uint64_t hash() const noexcept { return is_hashed() ? value_ : name_hash(text()); }

  friend bool operator==(const function_name& a, const function_name& b) noexcept {
    return a.value_ == b.value_ && (a.owners_ == b.owners_ || a.text() == b.text());
  }
  /// Hashes come first, as numbers, then texts, bytewise.
  friend std::strong_ordering operator<=>(const function_name& a, const function_name& b) noexcept {
    return a.owners_ == b.owners_ ? a.value_ <=> b.value_ : a.text().compare(b.text()) <=> 0;
  }

 private:
  std::size_t add_owners(std::size_t change) noexcept {
#if defined(__GNUC__)
    return __atomic_add_fetch(owners_, change, __ATOMIC_ACQ_REL);
#else
    return std::atomic_ref(*owners_) += change;
#endif
  }

  PROFCORE_DETAIL_NOINLINE void release() noexcept {
    if (add_owners(~std::size_t{0}) == 0) ::operator delete(owners_);
  }

  std::size_t* owners_ = nullptr;  // The text follows the count.
  std::uint64_t value_ = 0;        // The length of the text, or the hash.
};

/// The text, or the hash in decimal.
inline std::string to_string(const function_name& name) {
  return name.is_hashed() ? detail::concat({name.hash()}) : std::string(name.text());
}

namespace detail {

/// A name as the key of a table. The name must outlive it.
struct name_key {
  std::string_view text;
  std::uint64_t md5 = 0;

  static name_key of(const function_name& name) noexcept {
    return {name.text(), name.is_hashed() ? name.hash() : 0};
  }
  std::uint64_t hash(std::uint64_t seed) const noexcept {
    return md5 != 0 ? hash_words(seed, md5) : hash_text(seed, text);
  }
  friend bool operator==(const name_key&, const name_key&) = default;
};

/// Formats without MD5 names hold a hash in decimal. No symbol is spelled so, and a small number is more
/// likely a slip than a hash. Returns 0 for anything else.
constexpr std::uint64_t spelled_hash(std::string_view text) noexcept {
  std::uint64_t hash = 0;
  return !text.starts_with('0') && parse_number(text, hash) && hash >> 32 != 0 ? hash : 0;
}

}  // namespace detail
}  // namespace profcore::inline v1::sample
