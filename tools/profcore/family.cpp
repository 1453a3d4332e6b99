#include "family.hpp"

namespace cli {

using profcore::profile_family;

std::span<const family> families() {
  static const family all[] = {
      {profile_family::instr, "instr", "instrumentation profiles", instr_merge(), instr_show(), instr_overlap()},
      {profile_family::sample, "sample", "sample profiles", sample_merge(), sample_show(), sample_overlap()},
      {profile_family::bolt, "bolt", "BOLT profiles", bolt_merge(), bolt_show(), bolt_overlap()},
  };
  return all;
}

const family* requested_family(const arguments& args) {
  std::vector<std::string_view> flags;
  for (const family& each : families()) flags.push_back(each.flag);
  const std::string_view last = args.last_of(flags);
  for (const family& each : families()) {
    if (!last.empty() && each.flag == last) return &each;
  }
  return nullptr;
}

const family& family_for(profile_family id, std::string_view file) {
  constexpr profile_family default_of_llvm = profile_family::instr;
  for (const family& each : families()) {
    if (each.id == (id == profile_family::none ? default_of_llvm : id)) return each;
  }
  fail({profcore::errc::not_a_profile,
        id == profile_family::trace ? "this is a perf trace, which 'profcore gen' turns into a profile"
                                    : "this verb does not take files of this kind",
        {},
        std::string(file)});
}

}  // namespace cli
