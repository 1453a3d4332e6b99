#pragma once

#include "profcore/coverage/inputs.hpp"
#include "profcore/detail/coverage/patch_parser.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/line_reader.hpp"
#include "profcore/detail/io/system.hpp"
#include "profcore/detail/object/object_file.hpp"
#include "profcore/io/detect_format.hpp"
#include "profcore/io/inputs.hpp"
#include "profcore/io/read_text.hpp"

namespace profcore::inline v1::coverage {
namespace detail {

template <class = void>
class operand_sorter {
 public:
  explicit operand_sorter(const read_options& options) : options_(options), directory_(current_directory()) {}

  inputs found;

  result<void> add(const std::string& operand) {
    const file_status status = os::status(operand);
    if (operand == "-" || (status.exists && !status.is_regular && !status.is_directory)) {
      found.profiles.push_back(operand);
      return {};
    }
    if (!status.is_directory) return add_file(operand, true);
    is_useful_ = has_raw_ = false;
    merged_.clear();
    for (const merge_input& each : expand_input(operand)) {
      if (os::status(each.path).exists) PROFCORE_DETAIL_TRY(add_file(each.path, false));
    }
    if (!is_useful_) found.sources.push_back(operand);
    if (has_raw_ && !merged_.empty()) {
      warn(options_.on_warning,
           fail(errc::duplicate,
                {"raw profiles lie beside this merged one; if it was made of them, they count twice"})
               .in_file(merged_));
    }
    return {};
  }

 private:
  result<void> add_file(const std::string& path, bool is_named) {
    // A little is enough for a binary or a raw profile, of which there can be thousands.
    std::byte start[512];
    const descriptor file(os::open(path, O_RDONLY));
    const std::int64_t size = file ? file.read_some(start, sizeof start) : -1;
    if (size < 0) return system_failure(file ? "read" : "open", path);
    const byte_span head(start, static_cast<std::size_t>(size));
    if (container_of(head) != container::none) {
      is_useful_ = true;
      if (is_new(path)) found.binaries.push_back({path, {}, !is_named});
      return {};
    }
    result<file_format> format = detect_format(head);
    if (!format || (*format != file_format::instr_raw && *format != file_format::instr_indexed)) {
      result<file_stream> whole = file_stream::open(path);
      format = whole ? detect_format(*whole) : whole.error();
    }
    const profile_family family = format ? family_of(*format) : profile_family::none;
    // A run that was killed leaves an empty or damaged file, which must not pass in silence.
    if (family == profile_family::instr || path.ends_with(".profraw") || path.ends_with(".profdata")) {
      is_useful_ = true;
      has_raw_ = has_raw_ || (format && *format == file_format::instr_raw);
      if (format && *format == file_format::instr_indexed) merged_ = path;
      if (is_new(path)) found.profiles.push_back(path);
      return {};
    }
    if (!is_named) return {};
    if (!format) return format.error().in_file(path);
    const bool is_text = as_text(head).find('\0') == std::string_view::npos;
    if (family != profile_family::none && (!is_text || *format == file_format::sample_text))
      return fail(errc::wrong_family, {"coverage needs instrumentation profiles, and this is ", to_string(*format)})
          .in_file(path);
    if (!is_text) return fail(errc::not_a_profile, {"not a binary, a profile or a source file"}).in_file(path);
    found.sources.push_back(path);
    return {};
  }

  bool is_new(const std::string& path) { return seen_.insert(joined(directory_, path)).is_new; }

  const read_options& options_;
  std::string directory_, merged_;
  table<std::string, bool> seen_;
  bool is_useful_ = false, has_raw_ = false;
};

}  // namespace detail

PROFCORE_DEFINITION result<inputs> find_inputs(std::span<const std::string> operands, const read_options& options) {
  detail::operand_sorter<> sorter(options);
  for (const std::string& operand : operands) PROFCORE_DETAIL_TRY(sorter.add(operand));
  return std::move(sorter.found);
}

PROFCORE_DEFINITION result<patch> parse_patch(std::string_view text, std::string_view name) {
  PROFCORE_DETAIL_TRY(detail::in_file(detail::check_line_endings(text), name));
  return detail::in_file(detail::patch_parser<>(text).parse(), name);
}

PROFCORE_DEFINITION result<patch> load_patch(const std::string& path, const limits& bounds) {
  result<file_stream> in = file_stream::open(path);
  const result<std::string> text = in ? read_text(*in, bounds) : in.error();
  if (!text) return text.error();
  return parse_patch(*text, in->name());
}

}  // namespace profcore::inline v1::coverage
