#pragma once

// Errors and warnings.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "profcore/core/config.hpp"
#include "profcore/detail/base/text.hpp"

namespace profcore::inline v1 {

/// What went wrong. Later releases may add codes at the end.
enum class errc : std::uint8_t {
  io,                ///< The operating system, or a user's stream or sink, failed.
  invalid_argument,  ///< The caller asked for something impossible.
  not_a_profile,     ///< The content is of no known format.
  wrong_family,      ///< The content is a profile, but of another family.
  unsupported,       ///< A version, architecture or encoding that profcore does not read.
  truncated,         ///< The input ends too early.
  malformed,         ///< A field or line breaks the format's rules.
  limit_exceeded,    ///< One of `limits` was passed.
  empty,             ///< An input or a result holds nothing.
  incompatible,      ///< Inputs that cannot be summed.
  conflict,          ///< Records that claim to be the same function disagree.
  overflow,          ///< A count stopped at its largest value.
  data_loss,         ///< Something could not be carried into the result.
  duplicate,         ///< Something is probably counted or listed twice.
  assumption,        ///< The input left a choice open.
  needs_binary,      ///< An executable, or its debug information, is missing.
  wrong_binary,      ///< The executable is not the one that was profiled.
  not_found,         ///< No such function.
  stale,             ///< More of the profile is stale than the caller allows.
  // The kinds of line in a text sample profile.
  bad_function_header,
  bad_context_header,
  bad_body_line,
  bad_call_site,
  bad_vtable_line,
  bad_metadata,
};

/// A place in an input: a line in text, a byte offset in binary input, or neither.
struct location {
  static constexpr std::uint64_t no_offset = ~std::uint64_t{0};

  std::uint64_t offset = no_offset;
  std::uint64_t line = 0;    ///< From 1; 0 if unknown.
  std::uint64_t column = 0;  ///< From 1; 0 if unknown.

  friend bool operator==(const location&, const location&) = default;
};

template <class T>
class result;

namespace detail {

/// Advice ends a message, after any text that it quotes from an input, so the last mention is the library's own.
inline void respell(std::string& message, remedy advised, std::string_view spelling) {
  const std::size_t at = message.rfind(to_string(advised));
  if (at != std::string::npos) message.replace(at, to_string(advised).size(), spelling);
}

}  // namespace detail

/// An error or a warning. It is one pointer wide, so that success is cheap to return.
class diagnostic {
 public:
  PROFCORE_DETAIL_COLD diagnostic(errc code, std::string message, location where = {}, std::string file = {},
                                  remedy_set remedies = {})
      : state_(new state{code, where, std::move(file), std::move(message), remedies}) {}
  PROFCORE_DETAIL_COLD diagnostic(const diagnostic& other)
      : state_(other.state_ != nullptr ? new state(*other.state_) : nullptr) {}
  diagnostic(diagnostic&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  diagnostic& operator=(diagnostic other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~diagnostic() {
    if (state_ != nullptr) destroy(state_);
  }

  errc code() const noexcept { return state_->code; }
  const location& where() const noexcept { return state_->where; }
  const std::string& file() const noexcept { return state_->file; }
  const std::string& message() const noexcept { return state_->message; }

  /// The options and functions that the message tells its reader to use.
  remedy_set remedies() const noexcept { return state_->remedies; }

  /// A copy whose message calls each of `remedies()` what `spell` does, such as a flag of the caller's program. It
  /// has no remedies.
  PROFCORE_DETAIL_COLD diagnostic respelled(std::string_view (*spell)(remedy)) const {
    std::string worded = message();
    for (unsigned number = 0; number < remedy_set::capacity; ++number) {
      const auto each = static_cast<remedy>(number);
      if (remedies().contains(each)) detail::respell(worded, each, spell(each));
    }
    return {code(), std::move(worded), where(), file()};
  }

  /// A copy that names `name` as its file, unless it names one already.
  PROFCORE_DETAIL_COLD diagnostic in_file(std::string_view name) const {
    return {code(), message(), where(), file().empty() ? std::string(name) : file(), remedies()};
  }

  /// `FILE:LINE: message` for text, and `FILE: offset 0x1a8: message` for binary input.
  std::string text() const {
    std::string out = file();
    if (where().line != 0) {
      out += detail::concat({out.empty() ? "line " : ":", where().line});
    } else if (where().offset != location::no_offset) {
      out += detail::concat({out.empty() ? "offset " : ": offset ", detail::hex{where().offset}});
    }
    return detail::concat({out, out.empty() ? "" : ": ", message()});
  }

 private:
  template <class T>
  friend class result;

  struct state {
    errc code;
    location where;
    std::string file, message;
    remedy_set remedies;
  };

  diagnostic() noexcept = default;
  PROFCORE_DETAIL_COLD static void destroy(state* dead) noexcept { delete dead; }

  state* state_ = nullptr;
};

namespace detail {

constexpr location at_offset(std::uint64_t offset) noexcept { return {offset, 0, 0}; }
constexpr location at_line(std::uint64_t line, std::uint64_t column = 0) noexcept {
  return {location::no_offset, line, column};
}

inline remedy_set remedies_in(pieces message, remedy_set found = {}) noexcept {
  for (const piece& part : message) part.add_remedy_to(found);
  return found;
}

PROFCORE_DETAIL_COLD inline diagnostic fail(errc code, location where, pieces message) {
  return {code, concat(message), where, {}, remedies_in(message)};
}

PROFCORE_DETAIL_COLD inline diagnostic fail(errc code, pieces message) { return fail(code, {}, message); }

/// A copy of `error` with more text after its message.
PROFCORE_DETAIL_COLD inline diagnostic with_note(const diagnostic& error, pieces note) {
  return {error.code(), error.message() + concat(note), error.where(), error.file(),
          remedies_in(note, error.remedies())};
}

/// A copy of `error` that advises `to` where it advised `from`.
PROFCORE_DETAIL_COLD inline diagnostic with_remedy_replaced(const diagnostic& error, remedy from, remedy to) {
  if (!error.remedies().contains(from)) return error;
  std::string message = error.message();
  respell(message, from, to_string(to));
  remedy_set remedies = error.remedies();
  remedies.erase(from);
  remedies.insert(to);
  return {error.code(), std::move(message), error.where(), error.file(), remedies};
}

}  // namespace detail
}  // namespace profcore::inline v1
