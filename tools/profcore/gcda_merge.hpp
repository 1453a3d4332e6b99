#pragma once

#include <vector>

#include "arguments.hpp"
#include "profcore/common.hpp"

// `merge` for trees of .gcda files. They are no family, since their sum is a tree too.
namespace cli {

/// Whether the inputs are .gcda files. Beside a profile of any family they are not, unless `--gcda` insists.
bool is_gcda_merge(const profcore::input_list& listed, const arguments& args);

void merge_gcda_trees(std::vector<profcore::merge_input> operands, const arguments& args,
                      profcore::merge_report& report);

}  // namespace cli
