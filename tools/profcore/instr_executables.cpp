#include <set>

#include "executables.hpp"
#include "family.hpp"

namespace cli {

namespace instr = profcore::instr;

executables::executables(const arguments& args) {
  std::set<std::string> paths;
  for (const flag& each : {debug_info_flag, binary_file_flag}) {
    for (const std::string& path : args.all(each.names)) paths.insert(path);
  }
  for (const std::string& path : paths) correlated_.push_back(check(instr::load_executable(path, read_options())));
  for (const std::string& path : args.all(profiled_binary_flag.names))
    profiled_.push_back(check(instr::load_profiled_binary(path, read_options())));

  std::vector<std::string> directories = args.all(debug_directory_flag.names);
  if (args.enabled(debuginfod_flag.names) || (args.given(correlate_flag.names) && directories.empty())) {
    for (std::string& cache : instr::debuginfod_caches()) directories.push_back(std::move(cache));
    directories.emplace_back("/usr/lib/debug");
  }
  if (!directories.empty()) finder_ = instr::search_directories(std::move(directories));
}

instr::read_options executables::reading() const {
  return {
      .on_warning = warn, .executables = correlated_, .find_executable = finder_, .profiled_binaries = profiled_};
}

void show_executable(const arguments& args, printer& out) {
  const std::string format = args.enabled("json") ? "json" : args.text("show-format", "text");
  if (args.given(debug_info_flag.names) && args.given(binary_file_flag.names))
    fail("--debug-info and --binary-file both name the executable to show; pass one");
  const std::string path = args.text(debug_info_flag.names, args.text(binary_file_flag.names));
  const instr::executable program = check(instr::load_executable_with_sources(path, read_options()));
  if (format != "text") {
    out << (format == "json" ? to_json(program) : to_yaml(program));
    return;
  }
  if (args.enabled("all-functions")) {
    for (const instr::executable::function& each : program.functions) out << each.name << "\n";
  }
  if (args.enabled("detailed-summary"))
    out.format("Counters section size: 0x%llx bytes\n",
               static_cast<unsigned long long>(program.counter_section_size));
  out << "Found " << program.functions.size() << " functions\n";
}

}  // namespace cli
