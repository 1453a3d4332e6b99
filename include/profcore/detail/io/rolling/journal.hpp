#pragma once

#include <algorithm>
#include <charconv>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/io/files/replacement.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::detail {

/// Every file that profcore keeps among a user's has a name that begins so.
inline constexpr std::string_view own_prefix = ".profcore-", claimed_prefix = ".profcore-claimed-";

/// The folder beside a total, and what it holds: the journal, and the total's next content.
inline std::string rolling_folder(const std::string& total) { return total + ".rolling"; }
inline std::string journal_path(const std::string& total) { return rolling_folder(total) + "/journal"; }
inline std::string next_path(const std::string& total) { return rolling_folder(total) + "/next"; }

inline bool is_of_rolling_merge(const std::string& path) {
  const std::string name = file_name_of(path);
  if (!directory_of(path).ends_with(rolling_folder({}) + "/"))
    return name.starts_with(claimed_prefix) || (name.starts_with(own_prefix) && name.ends_with(".tmp"));
  return name.starts_with(own_prefix) || name == "journal" || name == "next";
}

/// What a rolling merge keeps beside its total. Paths are relative to the total's directory.
///
/// Version 2 is the line `profcore rolling merge 2`, and then fields that each end in a NUL:
///   `claimed` PATH NEW-PATH        the input may have been renamed; it is not in the total unless it is `merged`
///   `total` DIGEST                 the XXH64 in hex of the total that `next` was made from, or `none`
///   `merged` NEW-PATH              the file `next`, or the total if that is gone, holds this input
///   `bad` PATH STAMP CODE MESSAGE  the input is not to be read while it has this inode, size and time
///   `end`
/// Version 1 has no `total`, and doesn't list a merged input as claimed too.
struct rolling_journal {
  static constexpr std::string_view heading = "profcore rolling merge ";

  struct claim {
    std::string path, new_path;
  };
  struct refusal {
    std::string path, stamp;
    errc code;
    std::string message;
    remedy_set remedies = {};  // Not stored: nothing mends a damaged file.
  };

  std::vector<claim> claimed;
  std::vector<std::string> merged;
  std::vector<refusal> bad;
  std::string total_digest;

  template <class = void>
  std::string text() const {
    std::string out = concat({heading, "2\n"});
    const auto put = [&](pieces fields) {
      for (const piece& field : fields) field.append_to(out), out += '\0';
    };
    for (const claim& each : claimed) put({"claimed", each.path, each.new_path});
    if (!merged.empty() && !total_digest.empty()) put({"total", total_digest});
    for (const std::string& each : merged) put({"merged", each});
    for (const refusal& each : bad)
      put({"bad", each.path, each.stamp, static_cast<unsigned>(each.code), each.message});
    put({"end"});
    return out;
  }

  template <class = void>
  static result<rolling_journal> parse(std::string_view text) {
    std::string_view rest = text;
    const std::string_view first = take_until(rest, '\n');
    if (!first.starts_with(heading))
      return fail(errc::malformed, at_line(1), {"this is not the journal of a rolling merge"});
    if (const std::string_view number = first.substr(heading.size()); number != "1" && number != "2")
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
      } else if (kind == "total") {
        out.total_digest = field();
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

  /// The journal of `total`, which lists nothing if there is none.
  template <class = void>
  static result<rolling_journal> load(const std::string& total) {
    const std::string path = journal_path(total);
    if (!os::status(path).exists) return rolling_journal{};
    const result<mapped_file> stored = mapped_file::open(path);
    result<rolling_journal> read = stored ? parse(as_text(stored->bytes())) : stored.error();
    return read ? std::move(read) : read.error().in_file(path);
  }
};

/// Whether `path` is a total, and a rolling merge has claimed files that it does not hold yet.
template <class = void>
result<bool> is_behind_its_claims(const std::string& path) {
  const result<std::string> total = follow_links(path);
  if (!total) return false;
  const result<rolling_journal> journal = rolling_journal::load(*total);
  if (!journal) return journal.error();
  if (!journal->merged.empty() && os::status(next_path(*total)).exists) return true;
  const std::set<std::string> merged(journal->merged.begin(), journal->merged.end());
  return std::ranges::any_of(journal->claimed,
                             [&](const rolling_journal::claim& each) { return !merged.contains(each.new_path); });
}

}  // namespace profcore::inline v1::detail
