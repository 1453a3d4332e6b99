#pragma once

#include <string_view>

#include "profcore/core/diagnostic.hpp"

namespace profcore::inline v1::detail {

/// The warning for an input with nothing in it.
PROFCORE_DETAIL_COLD inline diagnostic empty_input(std::string_view file) {
  return fail(errc::empty, {"the file is empty; usually the program was killed, crashed or called _exit before it "
                            "wrote its profile, or the disk was full"})
      .in_file(file);
}

}  // namespace profcore::inline v1::detail
