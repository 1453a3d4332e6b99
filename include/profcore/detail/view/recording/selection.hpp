#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/view/recording.hpp"

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

/// Which threads' samples are viewed.
template <class = void>
class selection {
 public:
  explicit selection(const recording_options& options) noexcept : options_(&options) {}

  bool admits(std::int32_t pid, std::string_view command) {
    const auto& pids = options_->pids;
    const auto& commands = options_->commands;
    // The kernel keeps the first 15 bytes of a name.
    const auto is_called = [&](std::string_view wanted) { return wanted.substr(0, 15) == command.substr(0, 15); };
    if ((pids.empty() || std::find(pids.begin(), pids.end(), pid) != pids.end()) &&
        (commands.empty() || std::any_of(commands.begin(), commands.end(), is_called)))
      return true;
    if (others_.size() <= most_listed)
      others_.intern(concat({quoted{command}, pid < 0 ? std::string() : concat({" (", pid, ")"})}));
    return false;
  }

  /// The error for a recording of which nothing was admitted.
  diagnostic refusal() const {
    std::string list;
    for (std::uint32_t i = 0; i < others_.size(); ++i)
      list += concat({i == 0 ? "" : ", ", i < most_listed ? others_[i] : "and more"});
    return fail(errc::not_found, {"no sample is of the chosen processes and threads; the recording has ", list});
  }

 private:
  static constexpr std::uint32_t most_listed = 12;

  const recording_options* options_;
  string_pool others_;
};

}  // namespace profcore::inline v1::view::detail
