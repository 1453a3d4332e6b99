#pragma once

// Reading source files.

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

}  // namespace profcore::inline v1::coverage::detail
