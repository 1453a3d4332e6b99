#include "gcda_merge.hpp"

#include <algorithm>

#include "family.hpp"
#include "input_files.hpp"
#include "profcore/coverage.hpp"

namespace cli {
namespace {

bool has_gcda_name(const profcore::merge_input& input) {
  return input.path.ends_with(".gcda") || input.path.ends_with(".gcda.gz") || input.path.ends_with(".gcda.zst");
}

}  // namespace

bool is_gcda_merge(const profcore::input_list& listed, const arguments& args) {
  if (args.enabled("gcda") || requested_family(args) != nullptr) return args.enabled("gcda");
  const auto data = std::find_if(listed.inputs.begin(), listed.inputs.end(), has_gcda_name);
  const bool has_data = data != listed.inputs.end();
  if (!has_data && (!listed.is_named[0] || format_of(listed.inputs[0].path) != profcore::file_format::gcov_data))
    return false;
  // GCC's sample profiles may have such a name too.
  if (has_data && family_of(format_of(data->path)) != profcore::profile_family::none) return false;
  std::vector<profcore::merge_input> others;
  for (const profcore::merge_input& each : listed.inputs) {
    if (!has_gcda_name(each) && !each.path.ends_with(".gcno") && is_regular_file(each.path)) others.push_back(each);
  }
  if (profcore::choose_family(others).family == profcore::profile_family::none) return true;
  note("note: the inputs have other profiles beside .gcda files; to merge the .gcda files, pass --gcda");
  return false;
}

void merge_gcda_trees(std::vector<profcore::merge_input> operands, const arguments& args,
                      profcore::merge_report& report) {
  profcore::basic_merge_options options = merge_options_from(args, operands);
  options.report = &report;
  const std::string output = args.text("into", args.text("output", "-"));
  if (args.given("into")) operands.push_back({.path = output, .is_total = true});
  check(profcore::coverage::merge_gcda(operands, output, options, threads(args)));
}

}  // namespace cli
