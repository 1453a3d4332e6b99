#include "git_changes.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "arguments.hpp"
#include "programs.hpp"

namespace cli {
namespace {

using profcore::coverage::changed_file;

class git_process {
 public:
  /// What git prints. Its complaints go straight to standard error.
  std::string run(std::vector<std::string> words, const std::string& on_failure) const {
    words.insert(words.begin(), {"git", "--no-pager", "--no-optional-locks", "--literal-pathspecs", "-C", root});
    clear_progress();
    const ending end = run_program(words, scratch_ / "out", null_device);
    if (end.start_error != 0)
      fail({profcore::errc::io,
            std::string("--since needs git, which cannot be run: ") + std::strerror(end.start_error)});
    if (end.status != 0 || end.signal != 0) fail({profcore::errc::io, on_failure});
    return std::string(profcore::as_text(check(profcore::mapped_file::open(scratch_ / "out")).bytes()));
  }

  std::string line(std::vector<std::string> words, const std::string& on_failure) const {
    std::string text = run(std::move(words), on_failure);
    if (text.ends_with('\n')) text.pop_back();
    return text;
  }

  /// Each flag undoes a setting that would change or hide lines.
  std::vector<changed_file> diff(const std::vector<std::string>& more) const {
    std::vector<std::string> words = {"diff",
                                      "--no-color",
                                      "--no-ext-diff",
                                      "--no-textconv",
                                      "--find-renames",
                                      "--submodule=short",
                                      "--ignore-submodules=none",
                                      "--src-prefix=a/",
                                      "--dst-prefix=b/"};
    words.insert(words.end(), more.begin(), more.end());
    const std::string text = run(words, "git diff failed");
    if (text.empty()) return {};
    return check(profcore::coverage::parse_patch(text, "git diff")).files;
  }

  std::string root = ".";

 private:
  scratch_directory scratch_;
};

bool holds_text(const std::string& path) {
  const profcore::result<profcore::mapped_file> file = profcore::mapped_file::open(path);
  return file && profcore::as_text(file->bytes()).find('\0') == std::string_view::npos;
}

/// A new source counts before `git add` too. What a build tree holds is generated or fetched, ignored or not.
void add_untracked(const git_process& git, std::vector<changed_file>& files) {
  const std::string listed = git.run({"ls-files", "--others", "--exclude-standard", "-z"}, "git ls-files failed");
  const std::vector<std::string_view> paths = split(listed, '\0');
  std::set<std::string_view> build_trees;
  for (const std::string_view path : paths) {
    for (const std::string_view mark : {"/CMakeCache.txt", "/CACHEDIR.TAG", "/build.ninja", "/config.status"}) {
      if (path.ends_with(mark)) build_trees.insert(path.substr(0, path.size() - mark.size() + 1));
    }
  }
  for (const std::string_view path : paths) {
    const auto holds_it = [&](std::string_view tree) { return path.starts_with(tree); };
    if (!path.empty() && std::none_of(build_trees.begin(), build_trees.end(), holds_it))
      files.push_back({.path = std::string(path), .is_untracked = true, .is_submodule = path.ends_with('/')});
  }
}

}  // namespace

profcore::coverage::patch changes_since(const std::string& reference, const std::string& project) {
  git_process git;
  // A build tree outside the project is in no repository, or in another.
  std::error_code ignored;
  const fs::path here = fs::relative(".", to_path(project), ignored);
  if (!project.empty() && !here.empty() && *here.begin() == "..") git.root = project;
  git.root = git.line({"rev-parse", "--show-toplevel"}, "--since must be run in a git working tree");
  const std::string base = git.line(
      {"merge-base", "--end-of-options", reference, "HEAD"},
      "git finds no merge base of '" + reference + "' and HEAD; fetch it, and in a shallow clone its history too");
  std::vector<changed_file> files = git.diff({base, "--"});
  // An attribute such as `-diff` makes git call a source binary.
  for (changed_file& each : files) {
    if (!each.is_hidden || !holds_text(git.root + "/" + each.path)) continue;
    for (changed_file& text :
         git.diff({"--text", base, "--", each.path, each.old_path.empty() ? each.path : each.old_path})) {
      if (text.path == each.path) each = std::move(text);
    }
  }
  add_untracked(git, files);
  return {std::move(files), git.root};
}

}  // namespace cli
