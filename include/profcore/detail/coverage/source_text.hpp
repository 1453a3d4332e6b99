#pragma once

// Reading source files.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/project.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::coverage::detail {

/// A source by lines. The bytes are left as they are, since the compiler's columns count them.
template <class = void>
struct source_text {
  std::optional<mapped_file> content;
  std::vector<std::string_view> lines;

  source_text() = default;
  /// A path comes from a binary, so it may name a device or a pipe, which is not opened.
  source_text(const std::string& path, const limits& bounds) {
    if (!os::status(path).is_regular) return;
    if (result<mapped_file> opened = mapped_file::open(path, bounds)) content.emplace(*std::move(opened));
    const bool has_returns =
        !path.ends_with(".rs") && !path.ends_with(".go") && text().find('\r') != std::string_view::npos;
    for (std::string_view rest = text(); !rest.empty();) {
      std::string_view one = take_until(rest, '\n');
      if (one.ends_with('\r')) one.remove_suffix(1);
      // A lone carriage return ends a line too, except for Rust's compiler and Go's.
      while (has_returns && one.find('\r') != std::string_view::npos) lines.push_back(take_until(one, '\r'));
      lines.push_back(one);
    }
  }
  source_text(const source_file& file, const limits& bounds)
      : source_text(file.has_source ? source_text(file.local_path, bounds) : source_text()) {}

  std::string_view text() const noexcept { return content ? as_text(content->bytes()) : ""; }
  /// Empty if there is no such line.
  std::string_view line(std::uint32_t number) const noexcept {
    return number - 1 < lines.size() ? lines[number - 1] : "";
  }
};

/// Opens each source once. What it hands out lasts until it is forgotten.
template <class = void>
class source_cache {
 public:
  explicit source_cache(const project<>& all) noexcept : all_(all) {}

  const source_text<>& operator[](std::uint32_t file) {
    return texts_.try_emplace(file, all_.files[file], all_.bounds).first->second;
  }
  void forget(std::uint32_t file) { texts_.erase(file); }

 private:
  const project<>& all_;
  std::map<std::uint32_t, source_text<>> texts_;
};

/// Names the reported sources that can't be read, if there are any.
template <class = void>
std::optional<diagnostic> missing_sources(const project<>& all, std::string_view consequence = {}) {
  const auto is_missing = [&](std::uint32_t index) { return !all.files[index].has_source; };
  const auto missing = std::ranges::count_if(all.reported, is_missing);
  if (missing == 0) return std::nullopt;
  return fail(errc::not_found,
              {"cannot read this source", missing > 1 ? concat({" and ", missing - 1, " more"}) : "", consequence,
               "; ", remedy::coverage_source_locations, " says where sources are now"})
      .in_file(all.files[*std::ranges::find_if(all.reported, is_missing)].local_path);
}

}  // namespace profcore::inline v1::coverage::detail
