#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/binary/layout.hpp"
#include "profcore/detail/sample/write/survey.hpp"

namespace profcore::inline v1::sample::detail {

/// The tables of names and of files in GCC's format, laid out so that GCC 16 finds each function. It reads them so:
///
/// - Entries of one spelling are one function, with the file of the last. So a namesake gets the suffix of LTO,
///   which GCC takes off again. Where it is inlined it must do without.
/// - It compares files without their directories, and of those that are then equal it finds only the last.
/// - A function without a file is found from any file.
template <class = void>
class gcov_names {
 public:
  struct entry {
    std::string spelling;
    std::uint32_t file = gcov::no_file;
  };

  /// `samples` has files only in the names of namesakes, and must outlive this.
  gcov_names(const profile& samples, const write_options& options) {
    for (const function& each : samples.functions) {
      for_each_name(each, {}, options, [&](const function_name& name, name_role role) {
        uses_[name.text()].is_inlined |= role == name_role::inlinee;
      });
    }
    for (const function_source& source : samples.sources) {
      if (name_use* const use = uses_.find(source.name.text())) use->source = &source;
    }
    std::map<std::string_view, std::set<std::string_view>> by_plain_name;
    for (const auto& each : uses_) by_plain_name[local_name::split(each.key).name].insert(each.key);
    list_files();
    entries_.emplace_back();  // GCC takes index 0 for no name.
    for (const auto& [plain, names] : by_plain_name) {
      if (plain.empty()) continue;
      names.size() == 1 ? add_unique(plain, uses_[*names.begin()]) : add_namesakes(plain, names);
    }
  }

  const std::vector<std::string_view>& files() const noexcept { return files_; }
  const std::vector<entry>& entries() const noexcept { return entries_; }

  std::uint32_t index_of(const function_name& name, name_role role) const {
    const name_use& use = *uses_.find(name.text());
    return role == name_role::inlinee ? use.inlined_index : use.index;
  }

  std::uint64_t timestamp_of(const function_name& name) const {
    const function_source* const source = uses_.find(name.text())->source;
    return source != nullptr ? source->timestamp : 0;
  }

  /// Fails if GCC would give a function another's counts, and warns if it needs a flag to find them.
  result<void> check(const warning_handler& on_warning) const {
    if (!without_file_.empty()) {
      return fail(errc::incompatible,
                  {"the counts of ", quoted{without_file_},
                   " that come without a source file could belong to any of the functions of that name; merge only "
                   "profiles that name files, or sum them all with ",
                   remedy::sample_gcov_version_2});
    }
    if (!hidden_.empty()) {
      warn(on_warning, fail(errc::assumption, {"GCC finds the counts of ", quoted{hidden_},
                                               " only with --param=profile-func-internal-id=1, since a file of "
                                               "that name is in another directory too"}));
    }
    return {};
  }

 private:
  struct name_use {
    const function_source* source = nullptr;
    bool is_inlined = false;
    std::uint32_t index = 0, inlined_index = 0;

    std::string_view file() const noexcept { return source != nullptr ? source->file : std::string_view(); }
  };

  static std::string_view last_part(std::string_view path) noexcept {
    return path.substr(path.find_last_of("/\\") + 1);
  }

  /// The files of namesakes come last, since those cannot do without. The very last has an empty name.
  void list_files() {
    std::map<std::string_view, bool> has_namesakes;
    for (const auto& each : uses_) {
      if (!each.value.file().empty()) has_namesakes[each.value.file()] |= !local_name::split(each.key).file.empty();
    }
    for (const bool wanted : {false, true}) {
      for (const auto& [file, has] : has_namesakes) {
        if (has != wanted) continue;
        file_indices_[file] = last_of_name_[last_part(file)] = static_cast<std::uint32_t>(files_.size());
        files_.push_back(file);
      }
    }
    if (std::ranges::any_of(has_namesakes, [](const auto& each) { return each.second; })) files_.emplace_back();
  }

  std::uint32_t add(std::string spelling, std::uint32_t file) {
    entries_.push_back({std::move(spelling), file});
    return static_cast<std::uint32_t>(entries_.size() - 1);
  }

  std::uint32_t file_index(const name_use& use) const {
    return use.file().empty() ? gcov::no_file : *file_indices_.find(use.file());
  }

  bool is_hidden(const name_use& use) const {
    return !use.file().empty() && *last_of_name_.find(last_part(use.file())) != file_index(use);
  }

  void add_unique(std::string_view name, name_use& use) {
    use.index = use.inlined_index = add(std::string(name), file_index(use));
    if (is_hidden(use)) add(std::string(name), gcov::no_file);
  }

  void add_namesakes(std::string_view plain, const std::set<std::string_view>& names) {
    bool any_is_inlined = false;
    std::size_t number = 0;
    for (const std::string_view name : names) {
      name_use& use = uses_[name];
      if (use.file().empty()) without_file_ = name;
      if (is_hidden(use)) hidden_ = name;
      use.index = add(concat({plain, gcov::namesake_suffix, number++}), file_index(use));
      if (use.is_inlined) use.inlined_index = add(std::string(plain), file_index(use));
      any_is_inlined |= use.is_inlined;
    }
    // GCC adds the copies that other units inlined to the function of the last entry's file,
    // so that is no real one.
    if (any_is_inlined) add(std::string(plain), static_cast<std::uint32_t>(files_.size() - 1));
  }

  table<std::string_view, name_use> uses_;
  table<std::string_view, std::uint32_t> file_indices_, last_of_name_;
  std::vector<std::string_view> files_;
  std::vector<entry> entries_;
  std::string_view without_file_, hidden_;  // Examples among the namesakes.
};

}  // namespace profcore::inline v1::sample::detail
