#pragma once

// Which sources are the project's own, which the globs choose, and what people call them.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/select/glob.hpp"
#include "profcore/detail/coverage/select/project_tree.hpp"

namespace profcore::inline v1::coverage::detail {

/// Gives paths as seen from a directory.
template <class = void>
class path_origin {
 public:
  explicit path_origin(std::string_view given = {})
      : directory(joined(current_directory(), given)), real_(resolved(directory)) {}

  /// A compiler records a directory as the shell spelled it, perhaps through a symbolic link.
  std::optional<std::string> within(std::string_view path) const {
    if (!is_absolute(path)) return std::string(path);
    if (const auto rest = path_within(directory, path)) return std::string(*rest);
    const std::string real = resolved(path);
    const auto rest = path_within(real_, real);
    return rest ? std::optional(std::string(*rest)) : std::nullopt;
  }

  std::string directory;

 private:
  std::string real_;
};

template <class = void>
class source_scope {
 public:
  /// `sources` are the operands that name some.
  PROFCORE_DETAIL_COLD result<void> set_up(const load_options& options, std::span<const std::string> sources) {
    root_ = path_origin<>(options.root);
    keeps_only_own_ = options.only_own_sources;
    is_in_repository_ = keeps_only_own_ && nearest_with(root_.directory, {".git"});
    for (const std::string& each : options.exclude) PROFCORE_DETAIL_TRY(add_pattern(each, excluded_));
    for (const std::string& each : options.include) PROFCORE_DETAIL_TRY(add_pattern(each, included_));
    for (const pattern& each : included_) {
      if (foreign_fate(each.directory)) named_.push_back(each.directory);
    }
    for (const std::string& each : sources) {
      if (std::string place = joined(here_, each); foreign_fate(place)) named_.push_back(std::move(place));
    }
    return {};
  }

  /// `path` from the root, if it or `place`, where it is read, lies in the project.
  std::optional<std::string> relative(std::string_view path, std::string_view place) const {
    std::optional<std::string> inner = root_.within(path == place ? unlinked(path) : path);
    return inner || place == path ? inner : root_.within(joined(here_, place));
  }

  /// Whether the globs leave a file that has these paths.
  bool is_chosen(std::span<const std::string_view> paths, std::string_view place) const {
    const auto any_matches = [&](const std::vector<pattern>& patterns) {
      return !patterns.empty() && std::ranges::any_of(paths, [&](std::string_view path) {
        const std::optional<std::string> inner = relative(path, place);
        return std::ranges::any_of(patterns, [&](const pattern& each) { return each.matches(path, inner); });
      });
    };
    return !any_matches(excluded_) && (included_.empty() || any_matches(included_));
  }

  /// Why the file at `place` is not reported, if that is because it is not the project's own.
  std::optional<source_fate> left_out_as(std::string_view place) const {
    const std::string whole = joined(here_, unlinked(place));
    const std::optional<source_fate> fate = foreign_fate(whole);
    const auto holds_it = [&](const std::string& named) {
      return path_within(named, whole) || path_within(named, joined(here_, place));
    };
    return fate && std::ranges::none_of(named_, holds_it) ? fate : std::nullopt;
  }

  const std::string& root() const noexcept { return root_.directory; }

 private:
  struct pattern {
    glob<> form;
    bool is_for_whole_path = false;  // Also where the file lies in the project.
    bool is_for_any_directory = false;
    std::string directory;  // That all its matches lie in.

    /// The names of the directories above the project say nothing of a file in it.
    bool matches(std::string_view path, const std::optional<std::string>& inner) const {
      if (inner && form.matches(*inner)) return true;
      return (is_for_whole_path || (is_for_any_directory && !inner)) && form.matches(path);
    }
  };

  PROFCORE_DETAIL_COLD result<void> add_pattern(const std::string& given, std::vector<pattern>& to) const {
    const result<std::vector<std::string>> plain = without_braces(given);
    if (!plain) return plain.error();
    for (std::string text : *plain) {
      // lcov's and gcovr's users write `*/tests/*` for any depth.
      if (text.starts_with("*/")) text.insert(0, "*");
      const bool is_name = text.find('/') >= text.size() - 1 && text != "." && text != "./" && text != "/";
      if (is_name && !text.starts_with("../")) text.insert(0, "**/");
      text = text.starts_with("../") ? joined(root(), text) : without_dots(text);
      const std::size_t wildcard = text.find_first_of("*?[");
      const std::string fixed =
          wildcard == std::string::npos ? text : text.substr(0, text.rfind('/', wildcard) + 1);
      to.push_back({glob<>(text), is_absolute(text), text.starts_with("**/"), joined(root(), fixed)});
    }
    return {};
  }

  /// Some builds reach the project's own sources through links in their tree.
  std::string unlinked(std::string_view place) const {
    const std::string whole = joined(here_, place);
    return foreign_fate(whole) == source_fate::generated ? resolved(whole) : std::string(place);
  }

  /// `place` is absolute.
  std::optional<source_fate> foreign_fate(const std::string& place) const {
    if (!keeps_only_own_) return std::nullopt;
    const std::optional<std::string> inner = root_.within(place);
    if (!inner) return source_fate::outside_project;
    std::optional<source_fate> fate;
    for (std::size_t end = 0; end < inner->size() && fate != source_fate::fetched;) {
      end = std::min(inner->find_first_of("/\\", end + 1), inner->size());
      const auto [known, is_new] = directories_.try_emplace(inner->substr(0, end));
      if (is_new) known->second = fate_of_directory(concat({root(), "/", known->first}));
      if (known->second) fate = known->second;
    }
    return fate;
  }

  std::optional<source_fate> fate_of_directory(const std::string& directory) const {
    if (!os::status(directory).is_directory) return std::nullopt;
    if (is_fetched(directory) || (is_in_repository_ && holds_any(directory, {".git"}))) return source_fate::fetched;
    return is_build_tree(directory) ? std::optional(source_fate::generated) : std::nullopt;
  }

  std::string here_ = current_directory();
  path_origin<> root_;
  std::vector<pattern> included_, excluded_;
  std::vector<std::string> named_;  // Places that are not the project's own, and were asked for.
  mutable std::map<std::string, std::optional<source_fate>> directories_;
  bool keeps_only_own_ = false, is_in_repository_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
