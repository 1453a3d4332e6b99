#pragma once

#include <profcore/profcore.hpp>

// Uses every public name of profcore::binary, and the loader of executables. It is compiled, not run.
namespace api::binary {

inline bool instructions() {
  using kind = profcore::binary::instruction_kind;
  const profcore::binary::instruction call = {.address = 1, .target = 2, .size = 5, .kind = kind::call};
  for (const kind other : {kind::other, kind::ret, kind::jump, kind::indirect_jump, kind::conditional_jump}) {
    if (call == profcore::binary::instruction{1, 2, 5, other}) return false;
  }
  return true;
}

inline profcore::result<profcore::instr::executable> executable(const profcore::read_options& options) {
  const auto plain = profcore::instr::load_executable("program");
  return plain ? plain : profcore::instr::load_executable("program.debug", options);
}

}  // namespace api::binary
