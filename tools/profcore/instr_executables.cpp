#include <set>

#include "console.hpp"
#include "executables.hpp"
#include "profcore/instr.hpp"

namespace cli {

std::vector<profcore::instr::executable> executables_from(const arguments& args) {
  std::set<std::string> paths;
  for (const flag& each : {debug_info_flag, binary_file_flag}) {
    for (const std::string& path : args.all(each.names)) paths.insert(path);
  }
  std::vector<profcore::instr::executable> executables;
  executables.reserve(paths.size());
  for (const std::string& path : paths)
    executables.push_back(check(profcore::instr::load_executable(path, read_options())));
  return executables;
}

}  // namespace cli
