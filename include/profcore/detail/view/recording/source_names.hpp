#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/diagnostic.hpp"
#include "profcore/detail/view/recording/stack_tally.hpp"

namespace profcore::inline v1::view::detail {

/// The functions at a site, as a range of `source_names::steps`. All but the first are inlined.
struct site_name {
  static constexpr std::uint32_t no_line = no_index;

  std::uint32_t first = 0, count = 0;
  std::uint32_t line = no_line;  ///< From the first of the innermost function.
  bool is_done = false;          ///< With no function, another site already has its frame.
};

/// The functions that one source has in the stacks. It owns their names, so that the source's files can be closed.
template <class = void>
class source_names {
 public:
  struct listed_function {
    std::string_view symbol, file;
    std::string_view unit = {};  ///< Of a static function, as the symbol table has it.
  };

  /// Stands for all the code that has no symbol.
  static constexpr std::uint32_t nameless = 0;

  std::vector<listed_function> functions = {{}};
  std::vector<std::uint32_t> steps;
  std::vector<std::string> files_read;
  std::string problem;  ///< Why some code may have no symbol.
  bool has_other_build = false;
  std::vector<diagnostic> warnings;

  /// The function of that name and file. `identity` keeps several such apart.
  std::uint32_t function(std::string_view symbol, std::string_view file, std::uint64_t identity = 0) {
    const std::uint32_t name_id = text_.intern(symbol), file_id = text_.intern(file);
    const auto [index, is_new] = numbers_.insert({std::uint64_t{name_id} << 32 | file_id, identity});
    if (is_new) {
      index = static_cast<std::uint32_t>(functions.size());
      functions.push_back({text_[name_id], text_[file_id]});
    }
    return index;
  }

  void set_unit(std::uint32_t index, std::string_view unit) { functions[index].unit = text_[text_.intern(unit)]; }

  void append(site_name& name, std::uint32_t index) {
    if (name.count++ == 0) name.first = static_cast<std::uint32_t>(steps.size());
    name.is_done = true;
    steps.push_back(index);
  }

  void note_file(const std::string& path) {
    if (!path.empty() && std::find(files_read.begin(), files_read.end(), path) == files_read.end())
      files_read.push_back(path);
  }

 private:
  string_pool text_;
  table<word_pair, std::uint32_t> numbers_;
};

}  // namespace profcore::inline v1::view::detail
