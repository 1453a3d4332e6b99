#pragma once

// Which files are reported, and which of their lines.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profcore/detail/coverage/select/changed_sources.hpp"
#include "profcore/detail/coverage/select/markers.hpp"
#include "profcore/detail/coverage/select/patched_files.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"

namespace profcore::inline v1::coverage::detail {

/// Whether the caller's filter and globs keep the file, by each of its paths.
template <class = void>
bool passes_filters(const project<>& all, const source_file& file, const load_options& options) {
  std::vector<std::string_view> paths = file.other_paths;
  paths.push_back(file.path);
  return (!options.keep_file || std::ranges::all_of(paths, std::cref(options.keep_file))) &&
         all.scope.is_chosen(paths, file.local_path);
}

/// Sets `selected` and `reported`, reads the markers, and accounts for the sources.
template <class = void>
class file_chooser {
 public:
  file_chooser(project<>& all, const std::vector<std::string>& sources, const load_options& options)
      : all_(all), sources_(sources), options_(options) {}

  PROFCORE_DETAIL_COLD result<void> choose() {
    std::vector<std::uint32_t> mapped;
    for (std::uint32_t index = 0; index < all_.files.size(); ++index) {
      if (all_.files[index].is_mapped) mapped.push_back(index);
    }
    sort_by_path(mapped);
    PROFCORE_DETAIL_TRY(all_.scope.set_up(options_, sources_));
    all_.is_filtered = !sources_.empty() || options_.keep_file;
    if (sources_.empty()) select(mapped);
    for (const std::string& path : sources_) PROFCORE_DETAIL_TRY(select_operand(path));
    for (const auto& [index, fate] : foreign_) {
      if (!all_.files[index].items.empty())
        all_.account.sources.push_back({std::string(all_.files[index].path), fate});
    }
    if (all_.selected.empty()) return nothing_left(mapped);
    check_includes();
    if (!all_.follows_llvm()) sort_by_path(all_.selected);
    if (options_.patch != nullptr) PROFCORE_DETAIL_TRY(apply_patch());
    for (const std::uint32_t index : all_.selected) {
      if (!all_.has_patch || !all_.files[index].added.empty()) all_.reported.push_back(index);
      read_source(all_.files[index]);
    }
    all_.has_named_missing = options_.obey_markers;
    if (const auto missing = missing_sources(all_, ", so no exclusion markers apply there");
        missing && options_.obey_markers)
      warn(options_.on_warning, *missing);
    return {};
  }

 private:
  file_finder<>& finder() { return finder_ ? *finder_ : finder_.emplace(all_); }

  void sort_by_path(std::vector<std::uint32_t>& files) const {
    stable_sort_by(files,
                   [&](std::uint32_t a, std::uint32_t b) { return all_.files[a].path < all_.files[b].path; });
  }

  PROFCORE_DETAIL_COLD diagnostic nothing_left(const std::vector<std::uint32_t>& mapped) const {
    diagnostic error =
        fail(errc::empty,
             {"no file is left to report",
              mapped.empty() ? "" : concat({", of ", mapped.size(), " such as ", all_.files[mapped[0]].path})});
    if (foreign_.empty() && !options_.include.empty())
      return with_note(error, {"; globs start in ", all_.scope.root()});
    if (foreign_.empty()) return error;
    return with_note(error, {"; none is an own source of the project in ", all_.scope.root(), ", and ",
                             remedy::coverage_root, " names another"});
  }

  /// A glob with a slip in it would hide a part of the project from a threshold.
  PROFCORE_DETAIL_COLD void check_includes() const {
    for (const std::string& pattern : options_.include) {
      source_scope<> alone;
      static_cast<void>(alone.set_up({.root = options_.root, .include = {pattern}}, {}));
      const auto matches = [&](std::uint32_t index) {
        return alone.is_chosen(std::span(&all_.files[index].path, 1), all_.files[index].local_path);
      };
      if (std::ranges::none_of(all_.selected, matches))
        warn(options_.on_warning, fail(errc::not_found, {"the glob ", quoted{pattern}, " includes no file"}));
    }
  }

  /// For a file that no input describes, and that lies at `place`.
  bool is_kept(const std::string& place) const {
    const std::string path = map_prefix(options_.prefix_map, place);
    return passes_filters(all_, {.path = path, .local_path = place}, options_) && !all_.scope.left_out_as(place);
  }

  void select(const std::vector<std::uint32_t>& files) {
    for (const std::uint32_t index : files) {
      source_file& file = all_.files[index];
      if (file.is_wanted || !passes_filters(all_, file, options_)) continue;
      if (const std::optional<source_fate> fate = all_.scope.left_out_as(file.local_path)) {
        foreign_.emplace(index, *fate);
        continue;
      }
      file.is_wanted = true;
      const std::optional<std::string> inner =
          options_.root.empty() ? std::nullopt : all_.scope.relative(file.path, file.local_path);
      file.shown_path = inner.value_or(std::string(file.path));
      if (file.items.empty()) continue;
      all_.selected.push_back(index);
      all_.has_root = all_.has_root || inner;
    }
  }

  PROFCORE_DETAIL_COLD result<void> select_operand(const std::string& path) {
    const std::vector<std::uint32_t> found = finder().under(path);
    if (found.empty() && !os::status(path).exists)
      return fail(errc::not_found, {"no such file, here or among the binaries' sources"}).in_file(path);
    if (found.empty() && options_.patch == nullptr && is_kept(joined(current_directory(), path)))
      all_.account.sources.push_back({path, source_fate::not_built});
    select(found);
    return {};
  }

  PROFCORE_DETAIL_COLD result<void> apply_patch() {
    all_.has_patch = true;
    bool fits = false;
    const changed_file* first = nullptr;
    for (const changed_file& change : options_.patch->files) {
      if (change.is_submodule) {
        PROFCORE_DETAIL_TRY(check_submodule(change));
        continue;
      }
      const result<std::uint32_t> index = find_changed_file(all_, finder(), change, options_.patch->root);
      if (!index) return index.error();
      if (first == nullptr && !change.is_untracked) first = &change;
      if (change.is_hidden && (*index != no_index ? all_.files[*index].is_wanted : may_be_source(change))) {
        return fail(errc::unsupported, {"the patch says that this differs, but not how; use `git diff --text` or "
                                        "`diff -ruNa`"})
            .in_file(change.path);
      }
      if (*index != no_index) {
        fits = true;
        PROFCORE_DETAIL_TRY(apply_change(change, all_.files[*index]));
      } else if (hides_code(change)) {
        all_.account.sources.push_back({change.path, source_fate::not_built});
      }
    }
    if (!fits && first != nullptr) {
      warn(options_.on_warning,
           fail(errc::empty, {"the patch changes no file that the binaries have code from; its first is ",
                              quoted{first->path}}));
    }
    return {};
  }

  PROFCORE_DETAIL_COLD result<void> check_submodule(const changed_file& change) {
    const std::vector<std::uint32_t> held = finder().under(place_of(change));
    if (std::ranges::none_of(held, [&](std::uint32_t index) { return all_.files[index].is_wanted; })) return {};
    return fail(errc::unsupported,
                {"this repository within the project has changed, and the patch does not show how; leave its "
                 "files out, or make the patch with `git diff --submodule=diff`"})
        .in_file(change.path);
  }

  result<void> apply_change(const changed_file& change, source_file& file) const {
    const source_text<> text(file, all_.bounds);
    if (file.is_wanted) PROFCORE_DETAIL_TRY(in_file(check_patch_fits(change, text), file.path));
    file.change = change;
    file.change->shown = {};
    file.change->added = added_lines(change, text);
    file.added = {};
    for (const std::uint32_t line : file.change->added) file.added.append({line, line});
    return {};
  }

  /// Where a changed file lies. A patch's paths start at the root of the repository, which may be above.
  PROFCORE_DETAIL_COLD std::string place_of(const changed_file& change) const {
    const std::string here = current_directory();
    if (!options_.patch->root.empty()) return joined(joined(here, options_.patch->root), change.path);
    for (std::string_view root = here; !root.empty();
         root = root.substr(0, root.size() - base_name(root).size() - 1)) {
      if (std::string place = joined(root, change.path); os::status(place).exists) return place;
      if (base_name(root) == root) break;
    }
    return joined(here, change.path);
  }

  /// For a hidden change that no binary holds. What has no extension, and is no file here, may be a directory.
  PROFCORE_DETAIL_COLD bool may_be_source(const changed_file& change) const {
    const std::string place = place_of(change);
    const file_status found = os::status(place);
    const bool may_be_directory =
        found.exists ? found.is_directory : base_name(change.path).find('.') == std::string_view::npos;
    if (base_name(change.path).starts_with('.')) return false;
    return (may_be_directory || is_translation_unit(change.path)) && is_asked_about(change, place);
  }

  PROFCORE_DETAIL_COLD bool is_asked_about(const changed_file& change, const std::string& place) const {
    const bool is_found = os::status(place).is_regular;
    const auto holds_it = [&](const std::string& operand) {
      return lies_in(place, operand) ||
             // Without the file there is no telling where its path starts.
             (!is_found && ("/" + change.path + "/").find(concat({"/", base_name(without_dots(operand)), "/"})) !=
                               std::string::npos);
    };
    return (!options_.keep_file || options_.keep_file(change.path)) && is_kept(place) &&
           (sources_.empty() || std::ranges::any_of(sources_, holds_it));
  }

  /// Whether a change to a file that no binary holds may add code that was asked about.
  PROFCORE_DETAIL_COLD bool hides_code(const changed_file& change) const {
    const bool is_unit = is_translation_unit(change.path);
    const bool is_rust = change.path.ends_with(".rs") && base_name(change.path) != "build.rs";
    if ((change.added.empty() && !change.is_untracked) || (!is_unit && !is_rust && !is_header(change.path)))
      return false;
    const std::string place = place_of(change);
    if (!is_asked_about(change, place)) return false;
    if (os::status(place).is_regular && options_.on_open) options_.on_open(place);
    const source_text<> text(place, all_.bounds);
    if (!text.content || trim(text.line(change.sample_line)) != trim(change.sample_text)) return is_unit;
    source_file marked{.local_path = place};
    if (options_.obey_markers) marker_scanner<>(marked, options_.on_warning).scan(text);
    const source_outline<> outline(text);
    const std::vector<std::uint32_t> added = added_lines(change, text);
    if (!is_unit && !is_rust) return first_in_unmapped_body(outline, added, {}, marked.excluded) != no_index;
    return (is_rust ? has_rust_function(text) : !outline.holds_only_data) &&
           std::ranges::any_of(added, [&](std::uint32_t line) {
             return outline.code.contains(line) && !marked.excluded.contains(line);
           });
  }

  void read_source(source_file& file) {
    const std::vector<source_range> extents = std::move(file.extents);
    const bool is_reported = !all_.has_patch || !file.added.empty();
    if (!file.has_source && is_reported)
      all_.account.sources.push_back({std::string(file.path), source_fate::missing});
    if (!file.has_source || (!options_.obey_markers && extents.empty() && file.added.empty())) return;
    const source_text<> text(file, all_.bounds);
    if (options_.obey_markers) marker_scanner<>(file, options_.on_warning).scan(text);
    all_.has_markers = all_.has_markers || !file.excluded.empty() || !file.excluded_branches.empty();
    std::uint32_t first_misfit = no_index;
    for (const source_range& each : extents) {
      if (!text.content || fits_text(text, each)) continue;
      first_misfit = std::min(first_misfit, each.begin.line);
      if (each.end.line > text.lines.size()) file.last_line = static_cast<std::uint32_t>(text.lines.size());
    }
    if (first_misfit == no_index && text.content && !file.added.empty() && all_.keeps_mismatched) {
      const uncompiled_lines found = find_uncompiled(all_, file, text);
      first_misfit = found.changed;
      if (found.changed == no_index && found.unmapped != no_index)
        all_.account.sources.push_back({std::string(file.path), source_fate::unmapped_code, found.unmapped});
    }
    file.is_changed = first_misfit != no_index;
    if (file.is_changed && is_reported)
      all_.account.sources.push_back({std::string(file.path), source_fate::changed, first_misfit});
  }

  project<>& all_;
  const std::vector<std::string>& sources_;
  const load_options& options_;
  std::optional<file_finder<>> finder_;
  std::map<std::uint32_t, source_fate> foreign_;  // The files that are not the project's own.
};

}  // namespace profcore::inline v1::coverage::detail
