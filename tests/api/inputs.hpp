// The shared names that came after the first release. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::inputs {
using namespace profcore;

inline bool choose(const read_options& options) {
  std::vector<merge_input> listed = expand_input("path", 1, options.on_warning);
  const family_choice choice = choose_family(listed);
  const result<renamer> rename = read_remapping("path", limits{.max_result_bytes = 1});
  return choice.family == profile_family::none && choice.pipes.empty() && (*rename)("name") == printable("name") &&
         expand_weighted_input("1,path", options.on_warning) && read_input_list("path", options) &&
         read_lines("path", options.limits) && file_sink::create("path", options.on_warning);
}

inline void observe(file_stream& in) {
  const basic_merge_options options{.on_read = [](std::uint64_t) {}};
  in.on_read(options.on_read);
}

inline bool roll(std::span<const merge_input> inputs, const merge_step& step) {
  rolling_merge total("path", step, basic_merge_options{});
  return total.consume(inputs)->lost() == 0 && total.add(inputs);
}

}  // namespace api::inputs
