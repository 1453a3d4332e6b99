// Carries a sample profile and an instrumentation profile over to new builds.
//   stale_families OLD.prof OLD_BINARY NEW_BINARY OLD.profdata NEW_INSTRUMENTED_BINARY
#include <profcore/stale.hpp>

namespace stale = profcore::stale;

bool carry_samples(const std::string& path, const std::string& old_binary, const std::string& new_binary) {
  const auto old_samples = profcore::sample::load(path);
  if (!old_samples) return false;
  const auto carried = stale::retarget(*old_samples, {.new_binary = new_binary, .old_binary = old_binary});
  return carried && check_losses(carried->report) && save(carried->profile, "carried.prof");
}

bool carry_counters(const std::string& path, const std::string& instrumented_binary) {
  const auto old_counters = profcore::instr::load(path);
  if (!old_counters) return false;
  const auto functions = stale::instrumented_functions(instrumented_binary);
  if (!functions) return false;
  const auto carried = stale::retarget(*old_counters, *functions);
  return carried && check_losses(carried->report, 10) && save(carried->profile, "carried.profdata");
}

int main(int argc, char** argv) {
  if (argc != 6) return argc == 1 ? 0 : 1;
  return carry_samples(argv[1], argv[2], argv[3]) && carry_counters(argv[4], argv[5]) ? 0 : 1;
}
