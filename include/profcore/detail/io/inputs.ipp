#pragma once

#include <algorithm>
#include <map>

#include "profcore/detail/io/files/system.hpp"
#include "profcore/io/detect_format.hpp"
#include "profcore/io/input_list.hpp"
#include "profcore/io/inputs.hpp"
#include "profcore/io/read_text.hpp"

namespace profcore::inline v1 {

namespace detail {

inline bool has_weight(std::string_view entry) {
  const std::size_t end = entry.find_first_not_of("0123456789");
  return end != 0 && end != std::string_view::npos && entry[end] == ',';
}

/// The path is empty for a blank line or a comment.
template <class = void>
result<merge_input> parse_entry(const std::string& line) {
  const auto exists = [](const std::string& path) { return os::status(path).exists; };
  if (exists(line)) return merge_input{line};
  if (has_weight(line) && exists(line.substr(line.find(',') + 1))) return parse_weighted_operand(line);
  const std::string entry(trim(line));
  if (entry.starts_with('#')) return merge_input{};
  return has_weight(entry) && !exists(entry) ? parse_weighted_operand(entry) : merge_input{entry};
}

template <class = void>
result<std::vector<merge_input>> inputs_of(std::span<const merge_input> operands,
                                           const warning_handler& on_warning) {
  result<input_list> list = list_inputs(operands, {}, on_warning);
  if (!list) return std::move(list).error();
  return std::move(list->inputs);
}

template <class = void>
result<std::string> load_text(const std::string& path, const limits& bounds) {
  result<file_stream> file = file_stream::open(path);
  if (!file) return std::move(file).error();
  return read_text(*file, bounds);
}

inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = take_until(text, '\n');
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

}  // namespace detail

PROFCORE_DEFINITION std::vector<merge_input> expand_input(const std::string& path, std::uint64_t weight,
                                                          const warning_handler& on_warning) {
  const merge_input operand{path, weight};
  result<std::vector<merge_input>> inputs = detail::inputs_of({&operand, 1}, on_warning);
  if (inputs) return *std::move(inputs);
  detail::warn(on_warning, inputs.error());
  return {};
}

PROFCORE_DEFINITION result<merge_input> parse_weighted_operand(const std::string& entry) {
  std::string_view path = entry;
  std::uint64_t weight = 0;
  if (!detail::has_weight(entry) || !detail::parse_number(detail::take_until(path, ','), weight) || weight == 0) {
    return detail::fail(
        errc::invalid_argument,
        {"input weight must be a positive integer: expected WEIGHT,FILE, found ", detail::quoted{entry}});
  }
  return merge_input{std::string(path), weight};
}

PROFCORE_DEFINITION result<std::vector<merge_input>> read_operand_list(const std::string& list,
                                                                       const limits& bounds) {
  const result<std::string> text = detail::load_text(list, bounds);
  if (!text) return text.error();
  const bool ends_in_nul = text->find('\0') != std::string::npos;
  std::vector<merge_input> operands;
  std::uint64_t number = 0;
  for (std::string_view rest = *text; !rest.empty();) {
    result<merge_input> found =
        detail::parse_entry(std::string(ends_in_nul ? detail::take_until(rest, '\0') : detail::take_line(rest)));
    ++number;
    if (!found) return diagnostic(found.error().code(), found.error().message(), detail::at_line(number), list);
    if (!found->path.empty()) operands.push_back(*std::move(found));
  }
  return operands;
}

PROFCORE_DEFINITION result<std::vector<merge_input>> expand_weighted_input(const std::string& entry,
                                                                           const warning_handler& on_warning) {
  const result<merge_input> operand = parse_weighted_operand(entry);
  return operand ? detail::inputs_of({&*operand, 1}, on_warning) : operand.error();
}

PROFCORE_DEFINITION result<std::vector<merge_input>> read_input_list(const std::string& list,
                                                                     const read_options& options) {
  const result<std::vector<merge_input>> operands = read_operand_list(list, options.limits);
  return operands ? detail::inputs_of(*operands, options.on_warning) : operands.error();
}

PROFCORE_DEFINITION result<std::vector<std::string>> read_lines(const std::string& path, const limits& bounds) {
  const result<std::string> text = detail::load_text(path, bounds);
  if (!text) return text.error();
  std::vector<std::string> lines;
  for (std::string_view rest = *text; !rest.empty();) lines.emplace_back(detail::take_line(rest));
  return lines;
}

PROFCORE_DEFINITION result<renamer> read_remapping(const std::string& path, const limits& bounds) {
  const result<std::string> text = detail::load_text(path, bounds);
  if (!text) return text.error();
  std::map<std::string, std::string, std::less<>> new_names;
  std::uint64_t number = 0;
  for (std::string_view rest = *text; !rest.empty();) {
    const std::string_view line = detail::trim(detail::take_line(rest));
    ++number;
    if (line.empty() || line.front() == '#') continue;
    const std::string_view old_name = line.substr(0, line.find_first_of(" \t"));
    const std::string_view new_name = detail::trim_left(line.substr(old_name.size()));
    if (new_name.empty() || new_name.find_first_of(" \t") != std::string_view::npos) {
      return diagnostic(errc::malformed, "unexpected line in remapping file, expected 'old_symbol new_symbol'",
                        detail::at_line(number), path);
    }
    new_names.emplace(old_name, new_name);
  }
  return renamer([new_names = std::move(new_names)](std::string_view name) {
    const auto found = new_names.find(name);
    return found == new_names.end() ? std::string(name) : found->second;
  });
}

PROFCORE_DEFINITION family_choice choose_family(std::span<merge_input> inputs) {
  constexpr std::size_t enough_votes = 5;
  family_choice choice;
  std::vector<profile_family> votes;
  for (merge_input& input : inputs) {
    result<file_format> format = file_format::unknown;
    if (input.opened != nullptr) {
      format = detect_format(*input.opened);
    } else if (result<file_stream> file = file_stream::open(input.path)) {
      format = detect_format(*file);
      if (!file->size() || input.path == "-")
        input.opened = choice.pipes.emplace_back(std::make_unique<file_stream>(*std::move(file))).get();
    }
    const detail::format_row& row = detail::row_of(format ? *format : file_format::unknown);
    if (row.family == profile_family::none || row.family == profile_family::trace) continue;
    if (row.is_beyond_doubt == nullptr) votes.clear();
    votes.push_back(row.family);
    // One program may feed several pipes in turn, so the next is not opened before this one is read.
    if (row.is_beyond_doubt == nullptr || votes.size() == enough_votes || input.opened != nullptr) break;
  }
  const auto rank = [&](profile_family family) {
    return std::pair(-std::count(votes.begin(), votes.end(), family), family);
  };
  for (const profile_family each : votes) choice.family = rank(each) < rank(choice.family) ? each : choice.family;
  return choice;
}

}  // namespace profcore::inline v1
