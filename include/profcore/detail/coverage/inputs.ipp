#pragma once

#include "profcore/coverage/inputs.hpp"
#include "profcore/detail/coverage/run/run_inputs.hpp"
#include "profcore/detail/coverage/select/patch_parser.hpp"
#include "profcore/detail/coverage/select/project_tree.hpp"
#include "profcore/detail/coverage/source/operand_sorter.hpp"
#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/io/read_text.hpp"

namespace profcore::inline v1::coverage {

namespace detail {

template <class = void>
result<inputs> sort_operands(std::span<const std::string> operands, const read_options& options,
                             bool adds_partners) {
  operand_sorter<> sorter(options);
  std::vector<merge_input> named;
  for (const std::string& operand : operands) named.push_back({operand});
  const result<input_list> listed = list_inputs(named, {}, [&](const diagnostic& warning) {
    if (warning.code() != errc::empty) warn(options.on_warning, warning);
  });
  if (!listed) return listed.error();
  for (std::size_t i = 0; i < listed->inputs.size(); ++i)
    PROFCORE_DETAIL_TRY(sorter.add(listed->inputs[i].path, listed->is_named[i]));
  if (adds_partners) sorter.add_partners();
  sorter.judge_pipes();
  for (const std::string& operand : operands) {
    if (os::status(operand).is_directory) PROFCORE_DETAIL_TRY(sorter.judge_directory(operand, *listed));
  }
  return std::move(sorter.found);
}

}  // namespace detail

PROFCORE_DEFINITION result<inputs> find_inputs(std::span<const std::string> operands, const read_options& options) {
  using namespace detail;
  std::vector<std::string> runs, directories, files;
  for (const std::string& each : operands)
    (!os::status(each).is_directory ? files : is_test_run(each) ? runs : directories).push_back(each);
  if (runs.empty()) return sort_operands(operands, options, true);
  // The data beside notes is of earlier runs.
  result<inputs> named = files.empty() ? inputs() : sort_operands(files, options, false);
  if (!named) return named;
  return run::input_gatherer<>(*std::move(named), options).gather(runs, directories);
}

PROFCORE_DEFINITION std::string find_project_root(std::span<const std::string> operands) {
  using namespace detail;
  std::string root = root_above(current_directory());
  for (const std::string& operand : operands) {
    const std::optional<std::string> home = sources_of_build(operand);
    if (home && !path_within(root, *home)) return root_above(*home);
  }
  return root;
}

PROFCORE_DEFINITION result<patch> parse_patch(std::string_view text, std::string_view name) {
  PROFCORE_DETAIL_TRY(detail::in_file(detail::check_line_endings(text), name));
  return detail::in_file(detail::patch_parser<>(text).parse(), name);
}

PROFCORE_DEFINITION result<patch> load_patch(const std::string& path, const limits& bounds) {
  result<file_stream> in = file_stream::open(path);
  const result<std::string> text = in ? read_text(*in, bounds) : in.error();
  if (!text) return text.error();
  return parse_patch(*text, in->name());
}

}  // namespace profcore::inline v1::coverage
