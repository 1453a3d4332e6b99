#include "overwrite_guard.hpp"

#include <optional>
#include <vector>

#include "console.hpp"

namespace cli {
namespace {

std::vector<std::string> guarded_outputs;
std::optional<profcore::overwrite_guard> job_guard;

}  // namespace

void guard_outputs(const arguments& args) {
  guarded_outputs = args.outputs();
  if (guarded_outputs.empty()) guarded_outputs.emplace_back("-");
  job_guard = check(profcore::overwrite_guard::create(guarded_outputs));
  for (const std::string& path : args.inputs()) will_read_all(path);
}

std::span<const std::string> job_outputs() { return guarded_outputs; }

void will_read(const std::string& path) {
  if (job_guard) check(job_guard->check_input(path));
}

void will_read_all(const std::string& path) {
  for (const profcore::merge_input& each : profcore::expand_input(path)) will_read(each.path);
}

bool is_job_output(const std::string& path) { return job_guard && !job_guard->check_input(path); }

}  // namespace cli
