#pragma once

// The way back from a file's branches and decisions to the compiled code that they were summed from. Only that has
// the macros that a condition is in, and the graph of a decision.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/coverage/compiled_code.hpp"

namespace profcore::inline v1::coverage::detail {

struct fork_origin {
  const shape* form = nullptr;
  const mapped_region* region = nullptr;
  const decision_graph* graph = nullptr;  // Of a decision.

  position anchor() const noexcept { return form->anchor_of(*region); }
};

template <class = void>
class fork_origins {
 public:
  /// There may be no code.
  explicit fork_origins(const compiled_code* code) {
    if (code == nullptr) return;
    for (const group& one : code->groups) {
      for (const std::uint32_t index : one.bodies) {
        if (!code->bodies[index].is_shadowed) add_shape(one, *code->bodies[index].shape);
      }
    }
  }

  /// Of a branch in a macro or of a decision; else null. A line can have one place several times, as when it uses a
  /// macro twice, so ask in the order of the records.
  const fork_origin* take(std::uint32_t line, std::uint32_t file, const source_range& range, bool is_decision) {
    namesakes* const found = by_place_.find(key_for(line, file, range, is_decision));
    return found != nullptr && found->taken < found->origins.size() ? &found->origins[found->taken++] : nullptr;
  }

 private:
  struct namesakes {
    std::vector<fork_origin> origins;  // By anchor.
    const group* last_group = nullptr;
    const shape* last_shape = nullptr;
    std::size_t taken = 0;
  };

  static word_pair key_for(std::uint32_t line, std::uint32_t file, const source_range& range, bool is_decision) {
    constexpr std::uint64_t seed = 0xbe5466cf34e90c6c;
    return {hash_range(seed, range), std::uint64_t{file} << 32 | line << 1 | (is_decision ? 1U : 0U)};
  }

  void add_shape(const group& one, const shape& form) {
    for (const std::uint32_t view : form.view_order) {
      if (view == form.main_view) continue;
      for (const mapped_region& each : form.regions_of(form.views[view])) {
        if (each.is_branch()) add(one, {&form, &each});
      }
    }
    for (const decision_graph& graph : form.decisions) add(one, {&form, &form.regions[graph.region], &graph});
  }

  /// The first shape of a function that has a place speaks for all.
  void add(const group& one, const fork_origin& origin) {
    if (origin.region->is_excluded) return;
    namesakes& known = by_place_[key_for(origin.anchor().line, origin.form->views[origin.region->view].file,
                                         origin.region->range, origin.graph != nullptr)];
    if (known.last_group == &one && known.last_shape != origin.form) return;
    known.last_group = &one, known.last_shape = origin.form;
    known.origins.insert(std::ranges::upper_bound(known.origins, origin.anchor(), {}, &fork_origin::anchor),
                         origin);
  }

  table<word_pair, namesakes> by_place_;
};

}  // namespace profcore::inline v1::coverage::detail
