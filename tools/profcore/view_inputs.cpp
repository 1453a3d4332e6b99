#include "view_inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "console.hpp"
#include "overwrite_guard.hpp"
#include "threads.hpp"

namespace cli {
namespace {

std::vector<std::string> comma_separated(const arguments& args, std::string_view name) {
  std::vector<std::string> items;
  for (const std::string& list : args.all(name)) {
    for (const std::string_view item : split(list, ',')) items.emplace_back(item);
  }
  return items;
}

profcore::view::recording_options recording_options_from(const arguments& args, const view_request& request) {
  profcore::view::recording_options options{.debug_directories = args.all("debug-file-directory"),
                                            .perf_cache = args.text("buildid-dir"),
                                            .kallsyms = args.text("kallsyms"),
                                            .event = args.text("perf-event"),
                                            .commands = comma_separated(args, "comm"),
                                            .with_inlined = args.enabled("inline", request.shows_inlined)};
  for (const std::string& each : comma_separated(args, "pid")) {
    const std::uint64_t pid = to_number(each, "--pid");
    if (pid > INT32_MAX) fail("--pid takes at most " + std::to_string(INT32_MAX));
    options.pids.push_back(static_cast<std::int32_t>(pid));
  }
  return options;
}

/// A flag that selects samples must not seem to have worked on a profile that has none.
void refuse_recording_flags(const arguments& args, const std::string& path, std::size_t binaries) {
  for (const std::string name : {"perf-event", "pid", "comm", "inline", "kallsyms"}) {
    if (args.given(name))
      fail({profcore::errc::invalid_argument,
            "--" + name + " is for a perf recording, and this is a profile",
            {},
            path});
  }
  if (binaries > 1)
    fail({profcore::errc::invalid_argument, "only a perf recording takes several binaries", {}, path});
}

}  // namespace

profcore::view::profile load_view(const arguments& args, const std::string& path, const view_request& request) {
  std::vector<std::string> binaries =
      args.all(request.is_old && args.given("old-binary") ? "old-binary" : "binary");
  binaries.erase(std::unique(binaries.begin(), binaries.end()), binaries.end());
  const auto on_warning = [&](const profcore::diagnostic& warning) {
    const bool is_unused = warning.code() == profcore::errc::wrong_binary &&
                           std::count(binaries.begin(), binaries.end(), warning.file()) != 0;
    if (!is_unused || !request.is_compared || args.given("old-binary")) warn(warning);
  };
  profcore::view::options options{.on_warning = on_warning,
                                  .with_places = args.given("function"),
                                  .with_files = args.text("by") == "file" || args.given("function"),
                                  .heaviest_only = request.heaviest_only,
                                  .recording = recording_options_from(args, request)};
  binaries.size() == 1 ? void(options.binary = binaries[0]) : void(options.recording.binaries = binaries);
  std::error_code ignored;
  profcore::view::profile viewed = check(path != "-" && std::filesystem::is_directory(path, ignored)
                                             ? profcore::view::load(path, options, threads(args))
                                             : profcore::view::read(open_input(path), options, threads(args)));
  if (!viewed.recording) {
    refuse_recording_flags(args, path, binaries.size());
    return viewed;
  }
  for (const profcore::view::sampled_binary& binary : viewed.recording->binaries) {
    for (const std::string& file : binary.files_read) will_read(file);
  }
  return viewed;
}

}  // namespace cli
