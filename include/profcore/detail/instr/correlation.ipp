#pragma once

#include "profcore/detail/instr/executable_reader.hpp"
#include "profcore/instr/correlation.hpp"

namespace profcore::inline v1::instr {

PROFCORE_DEFINITION result<executable> load_executable(const std::string& path,
                                                       const profcore::read_options& options) {
  const result<detail::object_file> object = detail::open_object(path, options.limits);
  if (!object) return object.error();
  return detail::executable_reader<>::read(*object, options);
}

}  // namespace profcore::inline v1::instr
