#pragma once

// The comments with which lcov and gcovr exclude lines.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/source_text.hpp"

namespace profcore::inline v1::coverage::detail {

/// Fills a file's `excluded` and `excluded_branches`. As in lcov, a section has the line of its `START` and not
/// that of its `STOP`. Sections nest.
template <class = void>
class marker_scanner {
 public:
  marker_scanner(source_file& file, const warning_handler& on_warning) : file_(file), on_warning_(on_warning) {}

  void scan(const source_text<>& source) {
    const std::string_view text = source.text();
    // The search starts at the rarest letter.
    for (std::size_t at = text.find("XCL_"); at != std::string_view::npos; at = text.find("XCL_", at + 1)) {
      const std::string_view before = text.substr(0, at);
      if (!before.ends_with("LCOV_E") && !before.ends_with("GCOVR_E") && !before.ends_with("GCOV_E")) continue;
      while (line_ < source.lines.size() && source.lines[line_].data() <= &text[at]) ++line_;
      std::string_view word = text.substr(at + 4, 16);
      word = word.substr(0, word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_"));
      kind& which = word.starts_with(branches_.infix) ? branches_ : lines_;
      take(which, word.substr(which.infix.size()));
    }
    file_.excluded = finish(lines_);
    file_.excluded_branches = finish(branches_);
  }

 private:
  struct kind {
    std::string_view infix;
    std::vector<std::uint32_t> open = {};
    std::vector<line_range> found = {};
  };

  void take(kind& which, std::string_view word) {
    if (word == "LINE") which.found.push_back({line_, line_});
    if (word == "START") which.open.push_back(line_);
    if (word != "STOP") return;
    if (which.open.empty()) return complain(line_, which, "STOP has no START");
    which.found.push_back({which.open.back(), std::max(which.open.back(), line_ - 1)});
    which.open.pop_back();
  }

  line_set finish(kind& which) const {
    // To obey a START without a STOP would hide the rest of the file from a gate.
    for (const std::uint32_t line : which.open) complain(line, which, "START has no STOP, and excludes nothing");
    return lines_of(std::move(which.found));
  }

  void complain(std::uint32_t line, const kind& which, std::string_view what) const {
    warn(on_warning_,
         fail(errc::malformed, at_line(line), {"the marker EXCL_", which.infix, what}).in_file(file_.local_path));
  }

  source_file& file_;
  const warning_handler& on_warning_;
  kind lines_{""}, branches_{"BR_"};
  std::uint32_t line_ = 1;
};

}  // namespace profcore::inline v1::coverage::detail
