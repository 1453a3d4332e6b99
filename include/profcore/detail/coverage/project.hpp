#pragma once

// What `results` holds: the source files, and for each the readers that can make a `file` of it.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/coverage/compiled_code.hpp"
#include "profcore/detail/coverage/select/source_scope.hpp"
#include "profcore/detail/io/files/file_identity.hpp"
#include "profcore/detail/io/files/file_times.hpp"

namespace profcore::inline v1::coverage::detail {

/// What a writer needs of a file. It may get more.
struct file_parts {
  bool summary = false, lines = false, segments = false, records = false;
  bool instance_counts = false;  ///< Those of the file's own instances.
  bool guests = false;           ///< Also the instances of other files' functions that have branches here.
  bool ignores_patch = false, ignores_regions = false;
  bool ignores_names = false;  ///< And with them, the order of instances.
  bool ignores_order = false;  ///< Of regions, branches and decisions.
};

/// A source of coverage, once it has indexed its input. It gives one item of the index as records, or as compiled
/// code that they follow from. Any thread may call it.
using file_reader = std::function<file(std::uint32_t item, const file_parts& wanted, compiled_code& code)>;

struct indexed_item {
  std::uint32_t reader = 0, item = 0;
};

/// Whether a source was compiled as it is now. Of several binaries' answers, the largest holds.
enum class source_version : std::uint8_t { current, unknown, outdated };

/// What the binaries with a mapping of a source show of the text that they were compiled from.
struct source_build {
  source_version version = source_version::unknown;  // By checksums alone.
  file_time time = {};                               // Of the oldest.
};

struct source_file {
  std::string_view path = {};
  std::string shown_path = {};  // For people: from the project's root, if it lies there. Only wanted files have it.
  std::vector<std::string_view> other_paths = {};  // That lead to the same file.
  std::string local_path = {};                     // Where to read it.
  std::vector<indexed_item> items = {};
  std::vector<source_range> extents = {};  // Of its functions, until they have been held against its text.
  source_version version = source_version::unknown;  // Only under a patch.
  std::size_t weight = 0;                            // How much work it is, in functions.
  line_set excluded = {}, excluded_branches = {}, added = {};
  std::optional<changed_file> change = {};
  std::uint32_t last_line = largest_line;  // Of its text, if records lie past that.
  bool has_source = false, is_changed = false;
  bool is_mapped = false;  // Some input describes it, though all of that may have been left out.
  bool is_wanted = false;
  bool has_gcc_notes = false;
  file_time recorded_at = {};  // Of the oldest notes or tracefile that have it.

  void note_record(file_time time) noexcept { recorded_at = earlier_known(recorded_at, time); }
};

/// Gives each source file one index, by whatever path it is reached.
template <class = void>
class file_index {
 public:
  /// `recorded` is the path that a compiler wrote down.
  std::uint32_t add(std::string_view recorded, const load_options& options, combine_mode combine) {
    if (const std::uint32_t* const known = by_recorded_path_.find(recorded)) return *known;
    const bool unites = combine == combine_mode::united;
    const std::string plain =
        unites && !recorded.starts_with("//") ? without_dots(recorded) : std::string(recorded);
    const std::string_view path = text_.copy(map_prefix(options.prefix_map, plain));
    std::string local = locate(options.source_locations, path);
    file_status status = os::status(local);
    if (std::string built_at; !status.is_regular && path != recorded) {
      status = os::status(built_at = locate(options.source_locations, recorded));
      if (status.is_regular) local = std::move(built_at);
    }
    const auto named = by_path_.insert(path);
    if (named.is_new) named.value = static_cast<std::uint32_t>(files_.size());
    if (status.is_regular) {
      const std::uint32_t same = by_identity_.emplace(identify(local, status), named.value).first->second;
      if (named.is_new && unites) named.value = same;
    }
    if (named.value == files_.size()) files_.push_back({.path = path, .local_path = local});
    source_file& entry = files_[named.value];
    if (named.is_new && entry.path != path) add_spelling(entry, path, local);
    if (status.is_regular && (!entry.has_source || (entry.path == path && local < entry.local_path)))
      entry.local_path = std::move(local);
    entry.has_source = entry.has_source || status.is_regular;
    return by_recorded_path_[text_.copy(recorded)] = named.value;
  }

  /// Says where a source is to be read, unless there is nothing there or that is another of the files.
  void relocate(std::uint32_t index, std::string local) {
    const file_status status = os::status(local);
    if (!status.is_regular || !by_identity_.emplace(identify(local, status), index).second) return;
    files_[index].local_path = std::move(local);
    files_[index].has_source = true;
  }

  /// The file that is reported as `path`, or `no_index`.
  std::uint32_t find(std::string_view path) const {
    const std::uint32_t* const found = by_path_.find(path);
    return found != nullptr ? *found : no_index;
  }
  /// The file that a compiler wrote down as `path`, or `no_index`.
  std::uint32_t find_recorded(std::string_view path) const {
    const std::uint32_t* const found = by_recorded_path_.find(path);
    return found != nullptr ? *found : no_index;
  }
  /// The file that `path` leads to on this machine, or `no_index`.
  std::uint32_t find_on_disk(const std::string& path) const {
    const file_status status = os::status(path);
    const auto found = status.is_regular ? by_identity_.find(identify(path, status)) : by_identity_.end();
    return found != by_identity_.end() ? found->second : no_index;
  }

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(files_.size()); }
  source_file& operator[](std::uint32_t index) noexcept { return files_[index]; }
  const source_file& operator[](std::uint32_t index) const noexcept { return files_[index]; }

 private:
  /// The path that is shown has the fewest links, and then the fewest bytes, whatever the order of the inputs.
  static void add_spelling(source_file& entry, std::string_view path, const std::string& local) {
    const auto rank = [](std::string_view shown, const std::string& place) {
      return std::tuple(resolved(place) != joined(current_directory(), place), shown.size(), shown);
    };
    if (rank(path, local) < rank(entry.path, entry.local_path)) {
      std::swap(path, entry.path);
      entry.local_path = local;
    }
    entry.other_paths.push_back(path);
  }

  std::vector<source_file> files_;
  arena text_;
  table<std::string_view, std::uint32_t> by_recorded_path_, by_path_;
  std::map<file_identity, std::uint32_t> by_identity_;
};

template <class>
struct project {
  project(combine_mode mode, const limits& given) : combine(mode), bounds(given) {}

  combine_mode combine;
  limits bounds;
  file_index<> files;
  std::vector<file_reader> readers;
  /// Fills in one for each file. It reads the binaries again, so only pages call it. It may be empty.
  std::function<void(std::span<source_build>)> describe_builds;
  std::vector<std::uint32_t> selected;  // Files.
  std::vector<std::uint32_t> reported;  // Those of them that a patch leaves.
  coverage::account account;
  source_scope<> scope;
  bool has_root = false;  // A root was given, and a selected file lies in it.
  bool has_patch = false, has_markers = false;
  bool is_single_byte = false;
  bool measures_regions = false, measures_branches = false, measures_decisions = false;
  bool keeps_mismatched = true;
  bool is_filtered = false;        // The caller chose among the files.
  bool has_named_missing = false;  // A warning has said which sources can't be read.

  /// For any path, such as that of a file which is gone.
  std::string_view shown_path(std::string_view path) const {
    const std::uint32_t index = files.find(path);
    if (index != no_index && files[index].is_wanted) return files[index].shown_path;
    return has_root ? path_within(scope.root(), path).value_or(path) : path;
  }

  bool follows_llvm() const noexcept { return combine == combine_mode::llvm; }
  /// Whether branches and functions are listed for each instantiation. LLVM has no such lists for a patch.
  bool has_llvm_lists() const noexcept { return follows_llvm() && !has_patch; }

  /// Whether markers and the patch leave the function that has `range` in `file`.
  bool shows_function(const source_file& file, const source_range& range) const noexcept {
    return !file.excluded.contains(range.begin.line) && range.begin.line <= file.last_line &&
           (!has_patch || file.added.meets({range.begin.line, range.end.line}));
  }
  bool shows_function(const shape& form) const noexcept {
    return shows_function(files[form.main_file()], form.range);
  }
  bool shows_line(const source_file& file, std::uint32_t line) const noexcept {
    return !has_patch || file.added.contains(line);
  }
};

struct results_access {
  static const project<>& of(const results& all) noexcept { return *all.project_; }
  static results make(owned<project<>> content) noexcept {
    results all;
    all.project_ = std::move(content);
    return all;
  }
};

}  // namespace profcore::inline v1::coverage::detail
