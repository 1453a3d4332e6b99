#pragma once

#include <type_traits>
#include <utility>

namespace profcore::inline v1::detail {

template <class Signature>
class function_ref;

/// A borrowed callable, for calls that are rare enough not to deserve a template.
template <class R, class... Args>
class function_ref<R(Args...)> {
 public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, function_ref>)
  function_ref(F&& callable) noexcept
      : callable_(const_cast<void*>(static_cast<const void*>(&callable))),
        call_([](void* target, Args... args) -> R {
          return (*static_cast<std::remove_reference_t<F>*>(target))(std::forward<Args>(args)...);
        }) {}

  R operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  void* callable_;
  R (*call_)(void*, Args...);
};

}  // namespace profcore::inline v1::detail
