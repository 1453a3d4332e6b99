#pragma once

#include <utility>

namespace profcore::inline v1::binary::detail {

/// Owns one object, or none, at an address that never changes.
template <class T>
class box {
 public:
  box() = default;
  box(box&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  box& operator=(box&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~box() { delete object_; }

  template <class... Args>
  T& emplace(Args&&... args) {
    delete std::exchange(object_, new T(std::forward<Args>(args)...));
    return *object_;
  }

  explicit operator bool() const noexcept { return object_ != nullptr; }
  T& operator*() const noexcept { return *object_; }
  T* operator->() const noexcept { return object_; }

 private:
  T* object_ = nullptr;
};

}  // namespace profcore::inline v1::binary::detail
