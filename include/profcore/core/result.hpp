#pragma once

// A value or an error.

#include <cassert>
#include <new>
#include <utility>

#include "profcore/core/diagnostic.hpp"

/// Returns the error of a result from the enclosing function. The line in the name lets uses nest.
#define PROFCORE_DETAIL_TRY(...) PROFCORE_DETAIL_TRY_AT(__LINE__, __VA_ARGS__)
#define PROFCORE_DETAIL_TRY_AT(line, ...) PROFCORE_DETAIL_TRY_NAMED(line, __VA_ARGS__)
#define PROFCORE_DETAIL_TRY_NAMED(line, ...)                           \
  if (auto&& tried_##line = (__VA_ARGS__); !tried_##line) [[unlikely]] \
  return std::move(tried_##line).error()

namespace profcore::inline v1 {

/// A value or the reason that there is none. Test it before using either.
template <class T>
class [[nodiscard]] result {
 public:
  result(const T& value) : value_(value) {}
  result(T&& value) noexcept : value_(std::move(value)) {}
  result(diagnostic error) noexcept : error_(std::move(error)), failed_(true) {}
  result(const result& other) : failed_(other.failed_) {
    if (failed_) {
      new (&error_) diagnostic(other.error_);
    } else {
      new (static_cast<void*>(&value_)) T(other.value_);
    }
  }
  result(result&& other) noexcept : failed_(other.failed_) {
    if (failed_) {
      new (&error_) diagnostic(std::move(other.error_));
    } else {
      new (&value_) T(std::move(other.value_));
    }
  }
  result& operator=(result other) noexcept {
    this->~result();
    new (this) result(std::move(other));
    return *this;
  }
  ~result() {
    if (failed_) {
      error_.~diagnostic();
    } else {
      value_.~T();
    }
  }

  /// True if there is a value.
  explicit operator bool() const noexcept { return !failed_; }

  T* operator->() noexcept { return assert(!failed_), &value_; }
  const T* operator->() const noexcept { return assert(!failed_), &value_; }
  T& operator*() & noexcept { return *operator->(); }
  const T& operator*() const& noexcept { return *operator->(); }
  T&& operator*() && noexcept { return std::move(*operator->()); }

  const diagnostic& error() const& noexcept { return assert(failed_), error_; }
  diagnostic error() && noexcept { return assert(failed_), std::move(error_); }

 private:
  union {
    T value_;
    diagnostic error_;
  };
  bool failed_ = false;
};

/// Success, or the reason for a failure.
template <>
class [[nodiscard]] result<void> {
 public:
  result() noexcept = default;
  result(diagnostic error) noexcept : error_(std::move(error)) {}

  explicit operator bool() const noexcept { return error_.state_ == nullptr; }

  const diagnostic& error() const& noexcept { return assert(!*this), error_; }
  diagnostic error() && noexcept { return assert(!*this), std::move(error_); }

 private:
  diagnostic error_;
};

namespace detail {

/// Names `file` in the error, if there is one.
template <class T>
result<T> in_file(result<T> outcome, std::string_view file) {
  if (!outcome) return outcome.error().in_file(file);
  return outcome;
}

}  // namespace detail
}  // namespace profcore::inline v1
