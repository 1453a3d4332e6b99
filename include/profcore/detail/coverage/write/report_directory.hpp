#pragma once

// The directory of a report. Our files are told from a user's by their names and their first bytes, so there is no
// list of them that an interrupted run or an earlier release could have left out.

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/files/file_identity.hpp"
#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::coverage::detail {

/// `NAME-HASH.html`
constexpr bool is_page_name(std::string_view name) noexcept {
  const std::size_t dash = name.rfind('-');
  return dash != std::string_view::npos && name.ends_with(".html") && name.size() >= dash + 14 &&
         name.find_first_not_of("0123456789abcdef", dash + 1) == name.size() - 5;
}

/// Whether `text` is an annotated source, and that of `source` if one is named. A title may come first.
constexpr bool is_annotated_source(std::string_view text, std::string_view source) noexcept {
  while (!text.empty()) {
    if (take_until(text, '\n') != "Coverage Report") continue;
    const std::size_t end = text.find(":\n");
    return text.empty() || (end != std::string_view::npos && text.substr(0, end).ends_with(source));
  }
  return false;
}

/// Whether a report wrote the regular file `name`, which is relative to `directory`. What is recognised here must
/// stay so, for the directories of earlier releases.
template <class = void>
PROFCORE_DETAIL_COLD bool is_of_report(const std::string& directory, std::string_view name) {
  // A run that was killed can leave any of its files under a temporary name.
  const bool is_temporary = base_name(name).starts_with(".profcore-") && name.ends_with(".tmp");
  const bool is_page = name.starts_with("files/") && is_page_name(name);
  const bool is_source = name.starts_with("coverage/") && name.ends_with(".txt");
  const auto may_be = [&](std::string_view one) { return is_temporary || name == one; };
  if (!is_page && !is_source && !may_be("index.html") && !may_be("index.txt") && !may_be("style.css") &&
      !may_be("script.js"))
    return false;
  const result<mapped_file> file = mapped_file::open(concat({directory, "/", name}));
  if (!file) return false;
  const std::string_view text = as_text(file->bytes());
  if (is_source) return is_annotated_source(text, base_name(name.substr(0, name.size() - 4)));
  const auto is_page_with = [&](std::string_view section) {
    return text.starts_with("<!doctype html>\n<html lang=en><meta charset=utf-8>") &&
           text.substr(std::min(text.find("<body>"), text.size())).starts_with(section);
  };
  return ((is_page || is_temporary) && is_page_with("<body><section class=\"file")) ||
         (may_be("index.html") && is_page_with("<body><section class=index>")) ||
         (may_be("index.txt") && text.starts_with("Filename ") &&
          text.find(" Missed Functions ") < text.find('\n')) ||
         (may_be("style.css") && text.starts_with("/* The look of every page.")) ||
         (may_be("script.js") && text.starts_with("\"use strict\";\n\n// An element with these properties")) ||
         (is_temporary && (text.empty() || is_annotated_source(text, "")));
}

template <class = void>
class report_directory {
 public:
  explicit report_directory(std::string path) : path_(std::move(path)) {}

  /// Checks that the files `names` can be written without harm, and only then makes their directories. Then it
  /// removes those of an earlier report that are not among them. `inputs` are the files that the report reads.
  PROFCORE_DETAIL_COLD result<void> prepare(std::span<const std::string> names,
                                            std::span<const std::string> inputs) {
    if (os::status(path_).is_directory) PROFCORE_DETAIL_TRY(survey());
    if (!foreign_.empty() && !has_index_) {
      return fail(errc::invalid_argument, {"this directory holds ", quoted{*foreign_.begin()},
                                           " and no earlier report; name a new or empty one"})
          .in_file(path_);
    }
    std::set<std::string> folders = {""};
    for (const std::string& name : names) {
      for (std::size_t end = name.size(); end != std::string::npos; end = name.rfind('/', end - 1)) {
        std::string part = name.substr(0, end);
        if (foreign_.contains(part)) {
          return fail(errc::invalid_argument, {"the report would replace this, which is not its own; move it away"})
              .in_file(path_of(part));
        }
        if (end != name.size() && !folders.insert(std::move(part)).second) break;
      }
    }
    PROFCORE_DETAIL_TRY(spare(inputs));
    for (const std::string& name : names) earlier_.erase(name);
    PROFCORE_DETAIL_TRY(remove_earlier());
    for (const std::string& folder : folders) {
      std::error_code error;
      std::filesystem::create_directories(to_path(folder.empty() ? path_ : path_of(folder)), error);
      if (error) return fail(errc::io, {"cannot create the directory: ", error.message()}).in_file(path_of(folder));
    }
    return {};
  }

  std::string path_of(std::string_view name) const { return concat({path_, "/", name}); }

 private:
  /// Links are not followed, and are never ours. Nor is any other directory than the two with our pages looked
  /// into.
  PROFCORE_DETAIL_COLD result<void> survey() {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::path root = to_path(path_);
    for (fs::recursive_directory_iterator next(root, error); !error && next != fs::end(next);
         next.increment(error)) {
      std::string name = from_path(next->path().lexically_relative(root));
      std::ranges::replace(name, static_cast<char>(fs::path::preferred_separator), '/');
      const fs::file_type type = next->symlink_status(error).type();
      if (type == fs::file_type::directory && (next.depth() != 0 || name == "files" || name == "coverage"))
        continue;
      next.disable_recursion_pending();
      const bool is_ours = type == fs::file_type::regular && is_of_report(path_, name);
      has_index_ = has_index_ || (is_ours && name.starts_with("index."));
      (is_ours ? earlier_ : foreign_).insert(name);
    }
    if (error) return fail(errc::io, {"cannot list the directory: ", error.message()}).in_file(path_);
    return {};
  }

  PROFCORE_DETAIL_COLD result<void> spare(std::span<const std::string> inputs) const {
    std::set<file_identity> ours;
    for (const std::string& name : earlier_) {
      if (const file_status status = os::status(path_of(name)); status.exists)
        ours.insert(identify(path_of(name), status));
    }
    for (const std::string& path : inputs.first(ours.empty() ? 0 : inputs.size())) {
      if (ours.contains(identify(path, os::status(path))))
        return fail(errc::invalid_argument, {"the report would replace this file, which it reads"}).in_file(path);
    }
    return {};
  }

  PROFCORE_DETAIL_COLD result<void> remove_earlier() const {
    for (const std::string& name : earlier_) {
      std::error_code error;
      std::filesystem::remove(to_path(path_of(name)), error);
      if (error)
        return fail(errc::io, {"cannot remove this earlier page: ", error.message()}).in_file(path_of(name));
      // Directories that are now empty go too, since their names reveal the paths of sources.
      for (std::size_t end = name.rfind('/'); end != std::string::npos && !error; end = name.rfind('/', end - 1))
        std::filesystem::remove(to_path(path_of(name.substr(0, end))), error);
    }
    return {};
  }

  std::string path_;
  std::set<std::string> earlier_, foreign_;
  bool has_index_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
