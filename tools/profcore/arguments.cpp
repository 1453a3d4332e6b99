#include "arguments.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "console.hpp"

namespace cli {
namespace {

std::string dashed(std::string_view name) { return (name.size() == 1 ? "-" : "--") + std::string(name); }
std::string_view first_name(const flag& known) { return known.names.substr(0, known.names.find('|')); }

[[noreturn]] void refuse_unknown(std::string_view name, std::span<const flag_list> known) {
  std::vector<std::string_view> names;
  for (const flag_list list : known) {
    for (const flag& each : list) {
      for (const std::string_view alias : split(each.names, '|')) names.push_back(alias);
    }
  }
  for (const flag& each : common_flags) names.push_back(each.names);
  const std::string_view meant = closest(name, names);
  fail("unknown flag " + dashed(name) +
       (meant.empty() ? "; --help lists the flags" : "; did you mean " + dashed(meant) + "?"));
}

double to_real(const std::string& text, std::string_view what) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  const std::string_view rest = end;
  if (end == text.c_str() || !(rest.empty() || rest == "%") || !std::isfinite(value) || value < 0) {
    fail(std::string(what) + " takes a number that is not negative, not '" + text + "'");
  }
  return value;
}

std::string checked_value(const flag& known, std::string value) {
  const std::string name = dashed(first_name(known));
  if (known.type == flag::number) to_number(value, name);
  if (known.type == flag::real) to_real(value, name);
  if (known.type == flag::choice && !is_one_of(value, known.value)) {
    fail(name + " takes one of " + std::string(known.value) + ", not '" + value + "'");
  }
  if (known.type != flag::toggle) return value;
  if (is_one_of(value, "|1|true|True|TRUE")) return "1";
  if (is_one_of(value, "0|false|False|FALSE")) return "0";
  fail(name + " takes true or false, not '" + value + "'");
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (c != b[j] ? 1 : 0)}));
    }
  }
  return row.back();
}

}  // namespace

bool is_one_of(std::string_view word, std::string_view alternatives) {
  const auto words = split(alternatives, '|');
  return std::find(words.begin(), words.end(), word) != words.end();
}

const flag* find_flag(std::string_view name, std::span<const flag_list> known) {
  for (const flag_list list : known) {
    for (const flag& each : list) {
      if (is_one_of(name, each.names)) return &each;
    }
  }
  for (const flag& each : common_flags) {
    if (name == each.names) return &each;
  }
  return nullptr;
}

arguments::arguments(std::span<const std::string> words, std::span<const flag_list> known) {
  bool flags_ended = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string_view word = words[i];
    if (flags_ended || word.size() < 2 || word[0] != '-') {
      operands_.push_back(words[i]);
      trailing_operands_ += flags_ended ? 1 : 0;
      continue;
    }
    if (word == "--") {
      flags_ended = true;
      continue;
    }
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    // As make takes it: -j4.
    const bool is_joined =
        word.size() > 1 && word[0] == 'j' && word.find_first_not_of("0123456789", 1) == std::string_view::npos;
    const std::size_t equals = is_joined ? 1 : word.find('=');
    const std::string_view name = word.substr(0, equals);
    const flag* found = find_flag(name, known);
    if (found == nullptr) refuse_unknown(name, known);
    if (found->type == flag::refused) fail(dashed(name) + " is not supported: " + std::string(found->help));
    std::string value;
    if (equals != std::string_view::npos) {
      value = word.substr(is_joined ? 1 : equals + 1);
    } else if (found->type != flag::toggle) {
      if (++i == words.size()) fail(dashed(name) + " needs a value");
      value = words[i];
    }
    settings_.push_back(
        {first_name(*found), found->type, checked_value(*found, std::move(value)), operands_.size()});
  }
}

const arguments::setting* arguments::last(std::string_view name) const {
  const auto found =
      std::find_if(settings_.rbegin(), settings_.rend(), [&](const auto& s) { return s.name == name; });
  return found == settings_.rend() ? nullptr : &*found;
}

std::vector<std::string> arguments::take_trailing_operands() {
  const auto first = operands_.end() - static_cast<std::ptrdiff_t>(std::exchange(trailing_operands_, 0));
  std::vector<std::string> taken(first, operands_.end());
  operands_.erase(first, operands_.end());
  return taken;
}

bool arguments::enabled(std::string_view name, bool otherwise) const {
  return given(name) ? text(name) == "1" : otherwise;
}

std::string arguments::text(std::string_view name, std::string_view otherwise) const {
  const setting* const found = last(name);
  if (found == nullptr) return std::string(otherwise);
  for (const setting& each : settings_) {
    if (each.name == name && each.type == flag::input && each.value != found->value)
      fail(dashed(name) + " takes one file here, and was given " + each.value + " and " + found->value);
  }
  return found->value;
}

std::uint64_t arguments::number(std::string_view name, std::uint64_t otherwise) const {
  return given(name) ? to_number(text(name), name) : otherwise;
}

double arguments::real(std::string_view name, double otherwise) const {
  return given(name) ? to_real(text(name), name) : otherwise;
}

std::vector<std::string> arguments::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const setting& each : settings_) {
    if (each.name == name) values.push_back(each.value);
  }
  return values;
}

std::vector<std::string> arguments::inputs() const {
  std::vector<std::string> paths;
  for (const setting& each : settings_) {
    if (each.type == flag::input) paths.push_back(each.value);
  }
  return paths;
}

std::vector<std::string> arguments::outputs() const {
  std::vector<std::string> paths;
  for (const setting& each : settings_) {
    if (each.type == flag::output && &each == last(each.name)) paths.push_back(each.value);
  }
  return paths;
}

std::string_view arguments::last_of(std::span<const std::string_view> names) const {
  std::string_view found;
  for (const setting& each : settings_) {
    if (std::find(names.begin(), names.end(), each.name) != names.end() && enabled(each.name)) found = each.name;
  }
  return found;
}

void arguments::allow_only(std::initializer_list<flag_list> applicable, std::string_view subject) const {
  for (const setting& each : settings_) {
    if (find_flag(each.name, {applicable.begin(), applicable.size()}) == nullptr) {
      fail(dashed(each.name) + " does not apply to " + std::string(subject));
    }
  }
}

std::string spelling_of(const flag& known) { return dashed(first_name(known)); }

std::string usage_of(const flag& known) {
  std::string usage;
  for (const std::string_view alias : split(known.names, '|')) {
    if (alias.size() == 1 && alias != first_name(known)) usage += dashed(alias) + ", ";
  }
  usage += spelling_of(known);
  return known.type == flag::toggle ? usage : usage.append("=").append(known.value.empty() ? "VALUE" : known.value);
}

std::vector<const flag*> working_flags(std::span<const flag_list> known) {
  std::vector<const flag*> described, others;
  for (const flag_list list : known) {
    for (const flag& each : list) {
      if (each.type == flag::refused || find_flag(first_name(each), known) != &each) continue;
      (each.help.empty() ? others : described).push_back(&each);
    }
  }
  for (const flag& each : common_flags) described.push_back(&each);
  described.insert(described.end(), others.begin(), others.end());
  return described;
}

std::string describe_flags(std::span<const flag_list> known, bool with_hidden) {
  constexpr std::size_t help_column = 34;
  std::string text;
  std::size_t hidden = 0;
  for (const flag* each : working_flags(known)) {
    if (!with_hidden && (each->help.empty() || each->is_rare)) {
      ++hidden;
      continue;
    }
    std::string line = "  " + usage_of(*each);
    if (!each->help.empty()) line.resize(std::max(line.size() + 2, help_column), ' ');
    text.append(line).append(each->help).append("\n");
  }
  return with_hidden ? text : text + "--help-hidden lists " + std::to_string(hidden) + " more flags.\n";
}

std::string_view closest(std::string_view word, std::span<const std::string_view> candidates) {
  std::string_view best;
  std::size_t best_distance = std::min<std::size_t>(word.size() / 3 + 2, word.size());
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance >= best_distance) continue;
    best = candidate;
    best_distance = distance;
  }
  return best;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::uint64_t to_number(std::string_view text, std::string_view what) {
  const bool is_hex = text.starts_with("0x");
  const std::string digits(text.substr(is_hex ? 2 : 0));
  const char* const end = digits.data() + digits.size();
  std::uint64_t value = 0;
  const auto parsed = std::from_chars(digits.data(), end, value, is_hex ? 16 : 10);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    fail(std::string(what) + " takes a whole number, not '" + std::string(text) + "'");
  }
  return value;
}

}  // namespace cli
