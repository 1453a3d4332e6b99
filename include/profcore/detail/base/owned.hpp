#pragma once

#include <memory>
#include <utility>

namespace profcore::inline v1::detail {

/// Deletes through a function, so that the owner of a `State` needs no definition of it.
template <class State>
struct late_deleter {
  void (*destroy)(State*) = nullptr;

  void operator()(State* dead) const noexcept { destroy(dead); }
};

/// The private state of a public class.
template <class State>
using owned = std::unique_ptr<State, late_deleter<State>>;

template <class State, class... Args>
owned<State> make_owned(Args&&... args) {
  return owned<State>(new State(std::forward<Args>(args)...), {[](State* dead) { delete dead; }});
}

}  // namespace profcore::inline v1::detail
