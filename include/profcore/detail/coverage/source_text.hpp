#pragma once

// Reading source files, and the comments in them that exclude lines.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/model.hpp"
#include "profcore/detail/io/system.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::coverage::detail {

/// The bytes are left as they are, since the compiler's columns count them. A path comes from a binary, so it may
/// name a device or a pipe, which is not opened.
template <class = void>
std::optional<mapped_file> open_source(const source_file& file, const limits& bounds) {
  if (!os::status(file.local_path).is_regular) return std::nullopt;
  result<mapped_file> opened = mapped_file::open(file.local_path, bounds);
  return opened ? std::optional(*std::move(opened)) : std::nullopt;
}

constexpr char line_ending_of(std::string_view text) noexcept {
  return text.find('\n') == std::string_view::npos ? '\r' : '\n';
}

template <class = void>
struct source_text {
  std::optional<mapped_file> content;
  std::vector<std::string_view> lines;

  source_text(const source_file& file, const limits& bounds) : content(open_source(file, bounds)) {
    std::string_view rest = content ? as_text(content->bytes()) : "";
    for (const char ending = line_ending_of(rest); !rest.empty();) {
      const std::string_view text = take_until(rest, ending);
      lines.push_back(text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0)));
    }
  }

  /// Empty if there is no such line.
  std::string_view line(std::uint32_t number) const noexcept {
    return number - 1 < lines.size() ? lines[number - 1] : "";
  }
};

/// Opens each source once.
template <class = void>
class source_cache {
 public:
  explicit source_cache(const model<>& all) : all_(all), texts_(all.files.size()) {}

  const source_text<>& operator[](std::uint32_t file) {
    if (!texts_[file]) texts_[file].emplace(all_.files[file], all_.bounds);
    return *texts_[file];
  }
  void forget(std::uint32_t file) { texts_[file].reset(); }

 private:
  const model<>& all_;
  std::vector<std::optional<source_text<>>> texts_;
};

/// Says once which of the reported sources can't be read. It is an error if none can, and `are_needed`.
template <class = void>
result<void> check_sources(const model<>& all, const warning_handler& on_warning, bool are_needed) {
  std::vector<const source_file*> missing;
  for (const std::uint32_t index : all.reported) {
    if (!all.files[index].has_source) missing.push_back(&all.files[index]);
  }
  if (missing.empty()) return {};
  const diagnostic problem =
      fail(errc::not_found,
           {"cannot read this source", missing.size() > 1 ? concat({" and ", missing.size() - 1, " more"}) : "",
            are_needed ? "" : ", so no exclusion markers apply there",
            "; --path-equivalence=FROM,TO says where sources are now"})
          .in_file(missing.front()->local_path);
  if (are_needed && missing.size() == all.reported.size()) return problem;
  warn(on_warning, problem);
  return {};
}

/// Finds lcov's and gcovr's markers. A `START` and its `STOP` are both excluded.
template <class = void>
class marker_scanner {
 public:
  marker_scanner(source_file& file, const warning_handler& on_warning)
      : file_(file), on_warning_(on_warning), kinds_{{&file.excluded, ""}, {&file.excluded_branches, "BR_"}} {}

  void scan(std::string_view text) {
    constexpr std::string_view middle = "_EXCL_";
    const char ending = line_ending_of(text);
    std::size_t counted_to = 0;
    // The rarest letter is the quickest to search for.
    for (std::size_t at = text.find("XCL_"); at != std::string_view::npos; at = text.find("XCL_", at + 1)) {
      if (at < 2 || text.substr(at - 2, middle.size()) != middle) continue;
      const std::string_view before = text.substr(0, at - 2);
      if (!before.ends_with("LCOV") && !before.ends_with("GCOVR") && !before.ends_with("GCOV")) continue;
      for (; counted_to < at; ++counted_to) line_ += text[counted_to] == ending ? 1U : 0U;
      std::string_view word = text.substr(before.size() + middle.size(), 16);
      word = word.substr(0, word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_"));
      kind& which = kinds_[word.starts_with("BR_") ? 1 : 0];
      take(which, word.substr(which.infix.size()));
    }
    // To obey it would hide the rest of the file from a gate.
    for (const kind& each : kinds_) {
      if (each.open_since != 0)
        complain(each.open_since, {"EXCL_", each.infix, "START has no STOP, and excludes nothing"});
      for (const std::uint32_t line : each.singles) each.lines->append({line, line});
    }
  }

 private:
  struct kind {
    line_set* lines;
    std::string_view infix;
    std::uint32_t open_since = 0;
    std::vector<std::uint32_t> singles = {};  // Since then.
  };

  void take(kind& which, std::string_view word) {
    if (word == "LINE" && which.open_since == 0) which.lines->append({line_, line_});
    if (word == "LINE" && which.open_since != 0) which.singles.push_back(line_);
    if (word == "START" && which.open_since == 0) which.open_since = line_;
    if (word != "STOP") return;
    if (which.open_since == 0) return complain(line_, {"EXCL_", which.infix, "STOP has no START"});
    which.lines->append({std::exchange(which.open_since, 0), line_});
    which.singles.clear();
  }

  void complain(std::uint32_t line, pieces what) const {
    warn(on_warning_,
         fail(errc::malformed, at_line(line), {"the marker ", concat(what)}).in_file(file_.local_path));
  }

  source_file& file_;
  const warning_handler& on_warning_;
  kind kinds_[2];
  std::uint32_t line_ = 1;
};

}  // namespace profcore::inline v1::coverage::detail
