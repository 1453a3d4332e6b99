#pragma once

// Which files of the operands are summed into which file of the output.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/coverage/gcda_merge/destination.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/io/input_list.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

/// The path that a data file had before it was compressed, or nothing if that is no data file's.
constexpr std::string_view data_path(std::string_view path) noexcept {
  if (path.ends_with(".gz") || path.ends_with(".zst")) path = path.substr(0, path.rfind('.'));
  return path.ends_with(".gcda") ? path : std::string_view();
}

/// With which the paths of a directory's files begin.
template <class = void>
std::string with_separator(const std::string& directory) {
  return from_path(to_path(directory) / "");
}

/// A file is known to be of a tree by the start of its path. So a tree within another is spelled as the outermost
/// leads to it, however it was named.
template <class = void>
void respell_inner_trees(std::vector<merge_input>& operands) {
  std::map<std::string, std::string> spellings;  // By where they lead.
  for (const merge_input& each : operands) {
    if (each.path != "-" && os::status(each.path).is_directory)
      spellings.try_emplace(resolved(each.path), each.path);
  }
  for (merge_input& each : operands) {
    if (each.path == "-" || !os::status(each.path).is_directory) continue;
    const std::filesystem::path place = to_path(resolved(each.path));
    for (std::filesystem::path above = place; above.has_relative_path();) {
      const auto outer = spellings.find(from_path(above = above.parent_path()));
      if (outer != spellings.end()) each.path = from_path(to_path(outer->second) / place.lexically_relative(above));
    }
  }
}

/// Where a file stands in its tree. A link to a folder of the same tree is not its place.
template <class = void>
std::string place_in(const std::string& tree, std::string_view path) {
  const std::string real =
      from_path(to_path(resolved(from_path(to_path(path).parent_path()))) / to_path(path).filename());
  return std::string(path_within(resolved(tree), real).value_or(path.substr(tree.size())));
}

struct pairing {
  const destination& output;
  std::vector<merge_input> inputs = {};  ///< The data files, and last the directories that have none.
  std::size_t data_files = 0;
  std::vector<input_report> passed_over = {};
  std::map<std::string, std::vector<std::size_t>> inputs_by_target = {};
};

template <class = void>
result<pairing> pair_files(std::span<const merge_input> operands, const destination& output,
                           const warning_handler& on_warning) {
  struct tree {
    merge_input operand;
    bool has_data = false;
  };
  pairing made{output};
  std::vector<merge_input> present;
  std::map<std::string, tree, std::less<>> trees;
  for (const merge_input& each : operands) {
    const file_status status = each.path == "-" ? file_status{} : os::status(each.path);
    const bool is_named_too = output.may_count_twice;
    if (each.is_total && output.is(each) && (!status.exists || is_named_too)) continue;
    present.push_back({each.path, each.weight, nullptr, output.is(each)});
  }
  respell_inner_trees(present);
  for (const merge_input& each : present) {
    if (each.path != "-" && os::status(each.path).is_directory) trees[with_separator(each.path)] = {each};
  }

  // An empty directory gets a place in the account instead.
  result<input_list> listed = list_inputs(present, {}, [&](const diagnostic& warning) {
    if (warning.code() != errc::empty) warn(on_warning, warning);
  });
  if (!listed) return listed.error();
  const auto innermost_tree = [&](std::string_view path) {
    auto found = trees.end();
    for (; found == trees.end() && !path.empty(); path.remove_suffix(1)) found = trees.find(path);
    return found;
  };
  made.passed_over = std::move(listed->passed_over);
  for (std::size_t i = 0; i < listed->inputs.size(); ++i) {
    merge_input& each = listed->inputs[i];
    const std::string_view plain = data_path(each.path);
    std::string place = file_name_of(plain.empty() ? each.path : std::string(plain));
    if (listed->is_named[i]) {
      if (output.is_tree && plain.empty() && os::status(each.path).exists) {
        return fail(errc::invalid_argument, {"a file needs a name that ends in .gcda to have a place in a tree"})
            .in_file(each.path);
      }
    } else if (plain.empty() && !os::status(each.path).is_directory) {  // One that can't be listed is a failure.
      made.passed_over.push_back({.path = std::move(each.path),
                                  .weight = each.weight,
                                  .fate = input_fate::passed_over,
                                  .reason = pass_reason::not_gcda});
      continue;
    } else if (const auto home = innermost_tree(each.path); home != trees.end() && !plain.empty()) {
      home->second.has_data = true;
      each.is_total = home->second.operand.is_total;
      place = place_in(home->first, plain);
    }
    made.inputs_by_target[output.is_tree ? with_separator(output.path) + place : output.path].push_back(
        made.inputs.size());
    made.inputs.push_back(std::move(each));
  }
  made.data_files = made.inputs.size();
  for (const input_report& each : made.passed_over) {
    const auto home = data_path(each.path).empty() ? trees.end() : innermost_tree(each.path);
    if (home != trees.end()) home->second.has_data = true;
  }
  for (const auto& [prefix, each] : trees) {
    if (!each.has_data && !each.operand.is_total) made.inputs.push_back(each.operand);
  }
  return made;
}

}  // namespace profcore::inline v1::coverage::detail::gcda
