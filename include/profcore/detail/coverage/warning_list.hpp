#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/coverage/declarations.hpp"

namespace profcore::inline v1::coverage::detail {

/// Gathers the things that one warning is about, so that it can name the first few.
template <class = void>
class warning_list {
 public:
  void add(std::string item) { items_.push_back(std::move(item)); }

  /// `COUNT NOUNs WHAT: FIRST, SECOND, and N more; ADVICE`
  PROFCORE_DETAIL_COLD void report(const warning_handler& handler, errc code, std::string_view noun,
                                   std::string_view what, pieces advice) {
    constexpr std::size_t most_named = 5;
    if (items_.empty()) return;
    stable_sort_by(items_, std::less<>());
    items_.erase(std::unique(items_.begin(), items_.end()), items_.end());
    std::string list;
    for (std::size_t i = 0; i < std::min(items_.size(), most_named); ++i) list += (i == 0 ? "" : ", ") + items_[i];
    if (items_.size() > most_named) list += concat({" and ", items_.size() - most_named, " more"});
    warn(handler, with_note(fail(code, {counted(items_.size(), noun), " ", what, ": ", list, "; "}), advice));
  }

 private:
  std::vector<std::string> items_;
};

}  // namespace profcore::inline v1::coverage::detail
