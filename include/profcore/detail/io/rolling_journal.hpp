#pragma once

#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"

namespace profcore::inline v1::detail {

/// What a rolling merge keeps beside its total. Paths are relative to the total's directory.
///
/// Version 1 is the line `profcore rolling merge 1`, and then fields that each end in a NUL:
///   `claimed` PATH NEW-PATH            the input may have been renamed, and is not in the total
///   `merged` NEW-PATH                  the file `next`, or the total if that is gone, holds this input
///   `bad` PATH IDENTITY CODE MESSAGE   the input is not to be read while it has this identity
///   `end`
struct rolling_journal {
  static constexpr std::string_view heading = "profcore rolling merge ";

  struct claim {
    std::string path, new_path;
  };
  struct refusal {
    std::string path, identity;
    errc code;
    std::string message;
  };

  std::vector<claim> claimed;
  std::vector<std::string> merged;
  std::vector<refusal> bad;

  template <class = void>
  std::string text() const {
    std::string out = concat({heading, "1\n"});
    const auto put = [&](pieces fields) {
      for (const piece& field : fields) field.append_to(out), out += '\0';
    };
    for (const claim& each : claimed) put({"claimed", each.path, each.new_path});
    for (const std::string& each : merged) put({"merged", each});
    for (const refusal& each : bad)
      put({"bad", each.path, each.identity, static_cast<unsigned>(each.code), each.message});
    put({"end"});
    return out;
  }

  template <class = void>
  static result<rolling_journal> parse(std::string_view text) {
    std::string_view rest = text;
    const std::string_view first = take_until(rest, '\n');
    if (!first.starts_with(heading))
      return fail(errc::malformed, at_line(1), {"this is not the journal of a rolling merge"});
    if (first.substr(heading.size()) != "1")
      return fail(errc::unsupported, at_line(1),
                  {"a later release began this rolling merge; finish it with that release"});
    rolling_journal out;
    const auto field = [&] { return std::string(take_until(rest, '\0')); };
    using namespace std::string_view_literals;
    while (rest != "end\0"sv) {
      const location where = at_offset(text.size() - rest.size());
      const std::string kind = field();
      if (kind == "claimed") {
        out.claimed.push_back({field(), field()});
      } else if (kind == "merged") {
        out.merged.push_back(field());
      } else if (refusal each{field(), field(), {}, {}}; kind == "bad") {
        std::uint8_t code = 0;
        const std::string digits = field();
        std::from_chars(digits.data(), digits.data() + digits.size(), code);
        each.code = errc{code};
        each.message = field();
        out.bad.push_back(std::move(each));
      } else {
        return fail(errc::malformed, where, {"the journal is cut or damaged"});
      }
    }
    return out;
  }
};

}  // namespace profcore::inline v1::detail
