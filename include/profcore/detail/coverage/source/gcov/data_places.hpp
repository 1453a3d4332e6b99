#pragma once

// Which notes a data file belongs to. It lies beside them, unless GCOV_PREFIX or -fprofile-dir has moved it.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/coverage/source/gcov/records.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/files/system.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

/// The path of a unit's object without its suffix, from that of its notes or data, which may be compressed.
constexpr std::string_view unit_of(std::string_view path) noexcept {
  const std::size_t suffix = base_name(path).rfind(".gc");
  return suffix == std::string_view::npos ? path : path.substr(0, path.size() - base_name(path).size() + suffix);
}

/// What notes and their data have in common. A file without one gives its path, which no other does.
template <class = void>
std::string stamp_of(const std::string& path) {
  const result<std::string> start = os::status(path).is_regular ? first_bytes(path) : std::string();
  if (!start || start->size() < 12) return path;
  std::string stamp = start->substr(8, 4);
  if (start->starts_with("gc")) std::ranges::reverse(stamp);
  return stamp;
}

template <class = void>
class notes_finder {
 public:
  explicit notes_finder(std::span<const std::string> notes) : notes_(notes), directory_(current_directory()) {
    for (const std::string& each : notes) units_.push_back(joined(directory_, unit_of(each)));
    for (std::uint32_t i = 0; i < units_.size(); ++i) {
      by_unit_[units_[i]] = i;
      by_name_[base_name(units_[i])].push_back(i);
    }
  }

  /// Among the notes of its name, those with its stamp come first, and then those whose path ends most like its
  /// own.
  result<std::uint32_t> find(const std::string& data) {
    std::string unit = joined(directory_, unit_of(data));
    if (const std::uint32_t* const beside = by_unit_.find(unit)) return *beside;
    // -fprofile-dir writes a whole path into the name.
    std::replace(unit.end() - static_cast<std::ptrdiff_t>(base_name(unit).size()), unit.end(), '#', '/');
    for (std::size_t up; (up = unit.find("/^/")) != std::string::npos;) unit.replace(up + 1, 1, "..");
    unit = without_dots(unit);
    const std::vector<std::uint32_t>* const namesakes = by_name_.find(base_name(unit));
    if (namesakes == nullptr) return fail(errc::not_found, {"no notes have its name"});
    if (namesakes->size() == 1) return namesakes->front();
    const std::string stamp = stamp_of(data);
    std::pair<bool, std::ptrdiff_t> best_rank;
    std::uint32_t best = no_index, rival = no_index;
    for (const std::uint32_t each : *namesakes) {
      const auto [known, is_new] = stamps_.insert(each);
      if (is_new) known = stamp_of(notes_[each]);
      const auto differing = std::mismatch(unit.rbegin(), unit.rend(), units_[each].rbegin(), units_[each].rend());
      const std::pair rank(known == stamp, std::count_if(unit.rbegin(), differing.first, is_separator));
      if (best == no_index || rank > best_rank) {
        best_rank = rank, best = each, rival = no_index;
      } else if (rank == best_rank) {
        rival = each;
      }
    }
    // With one stamp they are copies, or at least have the same graphs.
    if (rival == no_index || (best_rank.first && stamp != seeded_stamp)) return best;
    return fail(errc::conflict, {"it could belong to ", notes_[best], " or ", notes_[rival]});
  }

 private:
  /// That of every unit under `-frandom-seed`.
  static constexpr std::string_view seeded_stamp = "\xff\xff\xff\xff";

  std::span<const std::string> notes_;
  std::string directory_;
  std::vector<std::string> units_;
  table<std::string_view, std::uint32_t> by_unit_;
  table<std::string_view, std::vector<std::uint32_t>> by_name_;
  table<std::uint32_t, std::string> stamps_;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
