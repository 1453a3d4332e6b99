#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/merge/name_order.hpp"

// A file-local function is named `FILE;NAME` or `FILE:NAME`, with the path as the compiler was given it.
namespace profcore::inline v1::instr::detail {

constexpr bool is_slash(char c) noexcept { return c == '/' || c == '\\'; }

/// Empty for a global name.
constexpr std::string_view source_file_of(std::string_view name) noexcept {
  return local_name::split_either(name).file;
}

constexpr bool is_absolute(std::string_view path) noexcept {
  return is_slash(path[0]) || (path.size() > 2 && path[1] == ':' && is_slash(path[2]));
}

/// Notes by which kinds of path names give their files.
class path_kinds {
 public:
  void look_at(std::string_view name) noexcept {
    // The start of a name is far quicker to look at, and mostly shows that it has nothing new to tell.
    if (name.empty() || name.starts_with("_Z")) return;
    if ((seen_ & (is_slash(name[0]) ? 1U : is_absolute(name) ? 0U : 2U)) != 0) return;
    if (const std::string_view file = source_file_of(name); !file.empty()) seen_ |= is_absolute(file) ? 1U : 2U;
  }
  void absorb(path_kinds other) noexcept { seen_ |= other.seen_; }
  bool has_both() const noexcept { return seen_ == 3; }

 private:
  unsigned seen_ = 0;
};

/// Warns if a function is there under both an absolute and a relative path of its file. The namesakes among `sums`
/// are in the order of their hashes.
template <class = void>
PROFCORE_DETAIL_COLD void warn_of_split_paths(std::span<function_sum* const> sums,
                                              const warning_handler& on_warning) {
  sum_list locals;
  for (function_sum* const each : sums) {
    if (!source_file_of(each->name).empty()) locals.push_back(each);
  }
  sort_by_name(locals, lanes(one_thread, 0));
  // A relative name is looked up under each tail of an absolute one.
  table<std::string_view, const function_sum*> relative;
  for (const function_sum* const each : locals) {
    const std::string_view file = source_file_of(each->name);
    if (is_absolute(file)) continue;
    std::string_view tail = each->name;
    while (tail.starts_with("./") || tail.starts_with("../")) take_until(tail, '/');
    relative[tail] = each;
  }
  std::size_t twice = 0;
  std::string example, mapping;
  for (const function_sum* const each : locals) {
    const std::string_view file = source_file_of(each->name);
    for (std::size_t i = 0; i < file.size() && i < 4096 && is_absolute(file); ++i) {
      const function_sum* const* other = is_slash(file[i]) ? relative.find(each->name.substr(i + 1)) : nullptr;
      if (other == nullptr || (*other)->hash != each->hash) continue;
      const std::string_view other_name = (*other)->name;
      const std::string_view other_prefix = other_name.substr(0, other_name.size() - (each->name.size() - i - 1));
      if (twice++ == 0) {
        example = concat({quoted{each->name}, " and ", quoted{other_name}});
        mapping = concat({"'", file.substr(0, i + 1), "' to '", other_prefix, "'"});
      }
      break;
    }
  }
  if (twice == 0) return;
  warn(on_warning, fail(errc::duplicate,
                        {"a source file was compiled by an absolute and by a relative path, so ",
                         counted(twice, "static function"), twice == 1 ? " appears" : " appear", " twice, such as ",
                         example, "; to join them, map ", mapping, " with ", remedy::instr_map_path_prefix}));
}

}  // namespace profcore::inline v1::instr::detail
