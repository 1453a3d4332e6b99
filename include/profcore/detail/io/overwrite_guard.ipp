#pragma once

#include <map>
#include <set>

#include "profcore/detail/io/files/file_identity.hpp"
#include "profcore/detail/io/files/replacement.hpp"
#include "profcore/detail/io/read/format_table.hpp"
#include "profcore/io/overwrite_guard.hpp"

namespace profcore::inline v1 {

struct overwrite_guard::state {
  std::map<detail::file_identity, std::string> existing;
};

PROFCORE_DEFINITION result<overwrite_guard> overwrite_guard::create(std::span<const std::string> outputs) {
  using namespace detail;
  overwrite_guard guard;
  guard.state_ = make_owned<state>();
  std::set<std::filesystem::path> others;
  for (const std::string& path : outputs) {
    const file_status file = path == "-" ? os::status(1) : os::status(path);
    bool is_first = true;
    if (file.is_regular) {
      is_first = guard.state_->existing.emplace(identify(path, file), path).second;
    } else if (const result<std::string> target = follow_links(path); target && (!file.exists || path == "-")) {
      std::error_code ignored;
      is_first = others.insert(weakly_canonical(absolute(to_path(*target), ignored), ignored)).second;
    }
    if (!is_first) return fail(errc::invalid_argument, {"two outputs cannot both go to ", path});
    if (!file.is_regular || path == "-") continue;
    if (const result<std::string> start = first_bytes(path); start && is_elf(*start)) {
      return fail(errc::invalid_argument, {"the output would replace the binary ", path});
    }
  }
  return guard;
}

PROFCORE_DEFINITION result<void> overwrite_guard::check_input(const std::string& path) const {
  using namespace detail;
  if (state_->existing.empty()) return {};
  const file_status file = path == "-" ? os::status(0) : os::status(path);
  const auto output = file.is_regular ? state_->existing.find(identify(path, file)) : state_->existing.end();
  if (output == state_->existing.end()) return {};
  const bool has_other_name = output->second != path && output->second != "-";
  return fail(errc::invalid_argument, {"the output ", has_other_name ? output->second + " " : "",
                                       "would replace the input ", path == "-" ? "<stdin>" : path});
}

}  // namespace profcore::inline v1
