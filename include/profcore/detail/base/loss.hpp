#pragma once

#include <optional>
#include <utility>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"

// What would lose data or spoil a result is an error, unless the caller has set `allow_loss`.
namespace profcore::inline v1::detail {

inline result<void> tolerate(const diagnostic& loss, bool is_allowed, const warning_handler& on_warning) {
  if (!is_allowed) return with_note(loss, {"; to accept that, use ", remedy::allow_loss});
  warn(on_warning, loss);
  return {};
}

/// A reader warns of what it leaves out of an input. A merge takes the place of its inputs, so there that is an
/// error.
class loss_guard {
 public:
  loss_guard(const warning_handler& on_warning, bool is_allowed) noexcept
      : on_warning_(&on_warning), is_allowed_(is_allowed) {}

  /// For the reader. It must not outlive the guard.
  warning_handler handler() {
    return [this](const diagnostic& warning) {
      if (is_allowed_ || warning.code() != errc::data_loss) return warn(*on_warning_, warning);
      if (!loss_) loss_ = warning;
    };
  }

  /// To be asked before anything of the input is added.
  result<void> verdict() const { return loss_ ? tolerate(*loss_, false, {}) : result<void>(); }

 private:
  const warning_handler* on_warning_;
  bool is_allowed_;
  std::optional<diagnostic> loss_;
};

}  // namespace profcore::inline v1::detail
