#pragma once

#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "profcore/common.hpp"

namespace cli {

/// From now on, advice is for the verb that has these flags.
void advise_for(const std::vector<flag_list>& flags_of_verb);

/// What a user of that verb types, where a user of the library would set an option or call a function.
std::string_view flag_for(profcore::remedy advised);

/// `report`, with flags in its messages.
profcore::merge_report with_flags(profcore::merge_report report);

}  // namespace cli
