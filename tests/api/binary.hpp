#pragma once

#include <profcore/profcore.hpp>

// Uses the loader of executables. It is compiled, not run.
namespace api::binary {

inline profcore::result<profcore::instr::executable> executable(const profcore::read_options& options) {
  const auto plain = profcore::instr::load_executable("program");
  return plain ? plain : profcore::instr::load_executable("program.debug", options);
}

}  // namespace api::binary
