// Carries a profile over to a new build, and lists the functions that were renamed.
#include <cstdio>
#include <profcore/stale.hpp>

namespace bolt = profcore::bolt;
namespace stale = profcore::stale;

int main() {
  const auto old_profile = bolt::load("tests/fixtures/bolt/machine-old.yaml");
  const auto description = bolt::load("tests/fixtures/bolt/machine-description.yaml");
  if (!old_profile || !description) return 1;

  const auto carried = stale::retarget(*old_profile, *description);
  if (!carried) return 1;
  const stale::report& report = carried->report;
  std::printf("%s functions were inferred\n", std::to_string(report.inferred.functions).c_str());
  for (const stale::function_report& each : report.functions) {
    if (each.is_renamed()) std::printf("%s is now %s\n", each.old_name.c_str(), each.new_name.c_str());
  }

  const stale::stage stages[] = {stale::stage::exact, stale::stage::same_name, stale::stage::edit_distance};
  const stale::matching found =
      stale::match_functions(*old_profile, *description, {.stages = stages, .name_similarity_threshold = 9});
  std::printf("%zu functions matched by edit distance\n", found.stages.back().matched);
}
