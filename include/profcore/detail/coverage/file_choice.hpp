#pragma once

// Which files are reported, and which of their lines.

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/catalog.hpp"
#include "profcore/detail/coverage/markers.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/coverage/source_text.hpp"

namespace profcore::inline v1::coverage::detail {

/// Finds the files that a user's path means.
template <class = void>
class file_finder {
 public:
  file_finder(const model<>& all, const std::vector<std::uint32_t>& files)
      : all_(all), files_(files), directory_(current_directory()), places_(all.files.size()) {
    for (const std::uint32_t index : files) {
      places_[index] = joined(directory_, all.files[index].local_path);
      by_base_name_[base_name(all.files[index].path)].push_back(index);
    }
  }

  /// Those at or under `path`, by what is reported or by where they lie.
  std::vector<std::uint32_t> under(const std::string& path) const {
    const std::string plain = without_dots(path), place = joined(directory_, path);
    const std::vector<std::uint32_t>* const same_name = by_base_name_.find(base_name(place));
    const bool is_file = same_name != nullptr && !os::status(path).is_directory;
    std::vector<std::uint32_t> found;
    for (const std::uint32_t index : is_file ? *same_name : files_) {
      if (path_within(place, places_[index]) || path_within(plain, all_.files[index].path)) found.push_back(index);
    }
    // A symbolic link may be on the way.
    for (std::size_t i = 0; found.empty() && is_file && i < same_name->size(); ++i) {
      std::error_code ignored;
      if (std::filesystem::equivalent(to_path(path), to_path(places_[(*same_name)[i]]), ignored))
        found.push_back((*same_name)[i]);
    }
    return found;
  }

  /// The file at `path`, or else all whose paths end in it, the shortest first.
  std::vector<std::uint32_t> ending_in(const std::string& path) const {
    const std::string plain = without_dots(path), place = joined(directory_, path);
    const std::vector<std::uint32_t>* const same_name = by_base_name_.find(base_name(plain));
    std::vector<std::uint32_t> found;
    for (std::size_t i = 0; same_name != nullptr && i < same_name->size(); ++i) {
      const std::uint32_t index = (*same_name)[i];
      if (places_[index] == place) return {index};
      if (ends_in_path(all_.files[index].path, plain) || ends_in_path(places_[index], plain))
        found.push_back(index);
    }
    stable_sort_by(found, [&](std::uint32_t a, std::uint32_t b) { return places_[a].size() < places_[b].size(); });
    return found;
  }

  /// Whether the file lies under the current directory, where `path` names another.
  bool is_namesake(std::uint32_t index, const std::string& path) const {
    std::error_code ignored;
    return path_within(directory_, places_[index]) && os::status(path).is_regular &&
           os::status(places_[index]).is_regular &&
           !std::filesystem::equivalent(to_path(path), to_path(places_[index]), ignored);
  }

 private:
  const model<>& all_;
  const std::vector<std::uint32_t>& files_;
  std::string directory_;
  std::vector<std::string> places_;
  table<std::string_view, std::vector<std::uint32_t>> by_base_name_;
};

template <class = void>
class file_chooser {
 public:
  file_chooser(model<>& all, const load_options& options) : all_(all), options_(options) {}

  /// Sets `selected` and `reported`, from the files that have code.
  result<void> choose(const std::vector<std::string>& sources) {
    for (std::uint32_t index = 0; index < all_.files.size(); ++index) {
      if (!all_.files[index].shapes.empty()) mapped_.push_back(index);
    }
    sort_by_path(mapped_);
    for (const std::uint32_t index : mapped_) find_source(all_.files[index]);
    const file_finder<> finder(all_, mapped_);
    all_.is_filtered = !sources.empty() || options_.keep_file;
    if (sources.empty()) select(mapped_);
    warning_list<> unmapped;
    for (const std::string& path : sources) {
      const std::vector<std::uint32_t> found = finder.under(path);
      if (found.empty() && !os::status(path).exists)
        return fail(errc::not_found, {"no such file, here or among the binaries' sources"}).in_file(path);
      if (found.empty()) unmapped.add(path);
      select(found);
    }
    unmapped.report(options_.on_warning, errc::not_found, "operand", "that no binary has code from",
                    "--path-equivalence=FROM,TO says where sources are now");
    if (all_.selected.empty()) {
      return fail(errc::empty,
                  {"no file is left to report", mapped_.empty() ? ""
                                                                : concat({", of ", mapped_.size(), " such as ",
                                                                          all_.files[mapped_.front()].path})});
    }
    if (all_.is_united()) sort_by_path(all_.selected);
    if (options_.patch != nullptr) apply_patch(finder);
    for (const std::uint32_t index : all_.selected) {
      if (!all_.has_patch || !all_.files[index].added.empty()) all_.reported.push_back(index);
    }
    return options_.obey_markers ? read_markers() : result<void>{};
  }

 private:
  void sort_by_path(std::vector<std::uint32_t>& files) const {
    stable_sort_by(files,
                   [&](std::uint32_t a, std::uint32_t b) { return all_.files[a].path < all_.files[b].path; });
  }

  void find_source(source_file& file) const {
    file.local_path = locate(options_.source_locations, file.path);
    file.has_source = os::status(file.local_path).is_regular;
    if (file.has_source || file.recorded_path == file.path) return;
    std::string built_at = locate(options_.source_locations, file.recorded_path);
    file.has_source = os::status(built_at).is_regular;
    if (file.has_source) file.local_path = std::move(built_at);
  }

  void select(const std::vector<std::uint32_t>& files) {
    for (const std::uint32_t index : files) {
      source_file& file = all_.files[index];
      if (file.is_selected || (options_.keep_file && !options_.keep_file(file.path))) continue;
      file.is_selected = true;
      all_.selected.push_back(index);
    }
  }

  void apply_patch(const file_finder<>& finder) {
    all_.has_patch = true;
    bool fits = false;
    for (const changed_file& change : options_.patch->files) {
      std::vector<std::uint32_t> found = finder.ending_in(change.path);
      // `diff -ur old new` starts each path with a directory of its own.
      const std::string_view tail = std::string_view(change.path).substr(change.path.find('/') + 1);
      const bool is_guess = found.empty() && tail.size() != change.path.size();
      if (is_guess) found = finder.ending_in(std::string(tail));
      if (found.empty()) continue;
      const auto has_sample = [&](std::uint32_t index) {
        const source_text<> text(all_.files[index], all_.bounds);
        return change.sample_line != 0 && trim(text.line(change.sample_line)) == trim(change.sample_text);
      };
      auto best = std::find_if(found.begin(), found.end(), has_sample);
      const bool is_confirmed = best != found.end();
      if (!is_confirmed) best = found.begin();
      source_file& file = all_.files[*best];
      const bool has_own_directory = !change.old_path.empty() && change.old_path != change.path;
      if ((is_guess && !is_confirmed && !has_own_directory) || (file.change && !is_confirmed)) continue;
      if (!is_confirmed && !is_guess && finder.is_namesake(*best, change.path)) continue;
      if (!is_confirmed && change.sample_line != 0 && (file.has_source || found.size() > 1)) {
        warn(options_.on_warning, fail(errc::assumption, at_line(change.sample_line),
                                       {"taken for the patch's ", quoted{change.path}, ", though ",
                                        file.has_source ? "this line differs" : "other paths end the same"})
                                      .in_file(file.path));
      }
      fits = true;
      file.change = change;
      file.added = {};
      for (const std::uint32_t line : change.added) file.added.append({line, line});
    }
    if (!fits && !options_.patch->files.empty()) {
      warn(options_.on_warning,
           fail(errc::empty, {"the patch changes no file that the binaries have code from; its first is ",
                              quoted{options_.patch->files.front().path}}));
    }
  }

  result<void> read_markers() {
    for (const std::uint32_t index : all_.selected) {
      source_file& file = all_.files[index];
      if (const std::optional<mapped_file> text = open_source(file, all_.bounds))
        marker_scanner<>(file, options_.on_warning).scan(as_text(text->bytes()));
    }
    all_.has_read_sources = true;
    return check_sources(all_, options_.on_warning, false);
  }

  model<>& all_;
  const load_options& options_;
  std::vector<std::uint32_t> mapped_;
};

/// Marks the regions on excluded lines, and all that a macro on such a line expands to.
template <class = void>
void mark_exclusions(const model<>& all, shape& form) {
  for (const std::uint32_t index : form.view_order) {
    mapped_view& view = form.views[index];
    const source_file& file = all.files[view.file];
    const mapped_region* const site = view.site == no_index ? nullptr : &form.regions[view.site];
    if (site != nullptr) {
      const mapped_view& outer = form.views[site->view];
      view.is_excluded = site->is_excluded;
      view.has_excluded_branches =
          outer.has_excluded_branches || all.files[outer.file].excluded_branches.contains(site->range.begin.line);
    }
    if (!view.is_excluded && !view.has_excluded_branches && file.excluded.empty() && file.excluded_branches.empty())
      continue;
    for (std::uint32_t i = view.first_region; i < view.end_region; ++i) {
      mapped_region& region = form.regions[i];
      const std::uint32_t line = region.range.begin.line;
      region.is_excluded =
          view.is_excluded || file.excluded.contains(line) ||
          (!region.has_text() && (view.has_excluded_branches || file.excluded_branches.contains(line)));
    }
  }
}

}  // namespace profcore::inline v1::coverage::detail
