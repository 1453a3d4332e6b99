#pragma once

// Whether the binaries were compiled from the texts that the sources have now. A mapping has no checksum, but DWARF
// 5 does. Without one, the files' times can tell.

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/base/md5.hpp"
#include "profcore/detail/coverage/source/llvm/binary_reader.hpp"
#include "profcore/detail/coverage/source_text.hpp"
#include "profcore/detail/dwarf/file_names.hpp"
#include "profcore/detail/io/files/file_times.hpp"

namespace profcore::inline v1::coverage::detail {

/// Calls `visit(path, checksum)` with the first half of the MD5 of each file that a linked ELF file was compiled
/// from. Coverage does not depend on debug information, so what can't be read of it is passed over.
template <class = void>
void for_each_checksum(const object_file& object, const limits& bounds,
                       function_ref<void(const std::string&, std::uint64_t)> visit) {
  using namespace binary::detail;
  if (object.format != container::elf || !object.is_linked) return;
  result<elf_file> elf = elf_file::parse(object.bytes, object.name, bounds);
  if (!elf) return;
  dwarf_context context;
  context.limits = bounds;
  const dwarf_file<> dwarf(*elf, context, false);
  for (dwarf_cursor tables = dwarf.at(dwarf_section::line, 0); dwarf.ok() && !tables.at_end();) {
    const file_names<> listed(dwarf, tables);
    for (std::size_t i = 0; dwarf.ok() && i < listed.size(); ++i) {
      if (!listed.checksum(i).empty())
        visit(joined(listed.directory(), listed[i]),
              profcore::detail::load<std::uint64_t>(listed.checksum(i).data()));
    }
  }
}

template <class = void>
class source_versions {
 public:
  source_versions(const project<>& all, const catalog<>& found, const patch& changes)
      : all_(all), found_(found), checked_out_at_(first_written_at(changes.root.empty() ? "." : changes.root)) {
    for (const changed_file& each : changes.files) {
      const std::string place = joined(changes.root, each.path);
      if (all.files.find_on_disk(place) != no_index) edited_at_ = std::max(edited_at_, written_at(place));
    }
    for (const mapped_binary& each : found.binaries) builds_.push_back(read_build(each));
  }

  /// Whether something was edited and one of these binaries, or of all if there are none, was built after `time`.
  bool was_rebuilt_since(file_time time, const std::vector<std::uint32_t>& binaries) const {
    const auto is_later = [&](const build& each) { return each.time > time; };
    return time && edited_at_ > time &&
           (binaries.empty()
                ? std::ranges::any_of(builds_, is_later)
                : std::ranges::any_of(binaries, [&](std::uint32_t i) { return is_later(builds_[i]); }));
  }

  /// A source that the binary has an earlier text of, and another binary the present one; or `no_index`.
  std::uint32_t superseded_source(std::uint32_t binary) const {
    for (const auto& [file, version] : builds_[binary].sources) {
      if (version == source_version::outdated && current_somewhere_.contains(file)) return file;
    }
    return no_index;
  }

  /// Sets `source_file::version`, once the binaries have their fates.
  void mark(project<>& all) const {
    std::map<std::uint32_t, std::pair<int, source_version>> verdicts;
    for (std::uint32_t i = 0; i < builds_.size(); ++i) {
      const int rank = rank_of(i);
      if (rank == 0) continue;
      // In a fresh checkout all sources are newer than binaries that were built elsewhere.
      const bool is_dated = checked_out_at_ && checked_out_at_ <= builds_[i].time;
      for (auto [file, version] : builds_[i].sources) {
        if (version == source_version::unknown && is_dated &&
            written_at(all.files[file].local_path) > builds_[i].time)
          version = source_version::outdated;
        verdicts[file] = std::max(verdicts[file], {rank, version});
      }
    }
    for (const auto& [file, verdict] : verdicts) {
      if (all.files[file].version != source_version::outdated) all.files[file].version = verdict.second;
    }
  }

  /// The same evidence, by file, with times and checksums apart.
  void describe(std::span<source_build> sources) const {
    std::vector<int> ranks(sources.size());
    for (std::uint32_t i = 0; i < builds_.size(); ++i) {
      const int rank = rank_of(i);
      for (auto [file, version] : builds_[i].sources) {
        if (rank == 0 || rank < ranks[file]) continue;
        if (version == source_version::outdated && builds_[i].guessed.contains(file))
          version = source_version::unknown;
        source_build& known = sources[file];
        if (std::exchange(ranks[file], rank) < rank) known = {version, builds_[i].time};
        known = {std::max(known.version, version), std::min(known.time, builds_[i].time)};
      }
    }
  }

 private:
  struct build {
    file_time time;
    std::map<std::uint32_t, source_version> sources;  // By their checksums alone.
    std::set<std::uint32_t> guessed = {};             // Those that only a checksum of their base name speaks for.
  };

  /// Of the binaries that hold a source, the ones that ran speak for it, and programs speak for the objects that
  /// they were linked from. One of rank 0 never does.
  int rank_of(std::uint32_t binary) const {
    const binary_fate fate = all_.account.binaries[binary].fate;
    if (fate == binary_fate::earlier_build) return 0;
    return (fate == binary_fate::ran ? 3 : 1) + (found_.binaries[binary].is_linked ? 1 : 0);
  }

  build read_build(const mapped_binary& binary) {
    const binary_input& input = found_.inputs[binary.input];
    build made{input.bytes.empty() ? written_at(input.path) : file_time(), {}};
    std::vector<std::uint32_t> files;
    for (const std::uint32_t each : binary.candidates) {
      found_.mappings[found_.candidates[each].mapping].read_files(files);
      for (const std::uint32_t file : files) {
        if (all_.files[file].has_source) made.sources.try_emplace(file, source_version::unknown);
      }
    }
    std::map<std::uint32_t, std::set<std::uint64_t>> by_file;
    // A prefix map can change DWARF's paths alone.
    std::map<std::string, std::set<std::uint64_t>, std::less<>> by_name;
    const auto note = [&](const std::string& path, std::uint64_t checksum) {
      const std::uint32_t file = all_.files.find_recorded(path);
      (file != no_index ? by_file[file] : by_name[std::string(base_name(path))]).insert(checksum);
    };
    if (binary.is_linked)
      revisit_binary(input, all_.bounds,
                     [&](const object_file& object) { for_each_checksum(object, all_.bounds, note); });
    const auto version_of = [&](std::uint32_t file, const std::set<std::uint64_t>& checksums) {
      if (!checksums.contains(checksum_of(file))) return source_version::outdated;
      current_somewhere_.insert(file);
      return source_version::current;
    };
    for (auto& [file, version] : made.sources) {
      const auto namesakes = by_name.find(base_name(all_.files[file].path));
      if (by_file.contains(file) || namesakes == by_name.end()) continue;
      version = version_of(file, namesakes->second);
      made.guessed.insert(file);
    }
    for (const auto& [file, checksums] : by_file) {
      if (all_.files[file].has_source)
        made.sources[file] = checksums.size() == 1 ? version_of(file, checksums) : source_version::outdated;
    }
    return made;
  }

  std::uint64_t checksum_of(std::uint32_t file) {
    const auto [known, is_new] = checksums_.try_emplace(file);
    if (is_new) known->second = md5(source_text<>(all_.files[file], all_.bounds).text()).low();
    return known->second;
  }

  const project<>& all_;
  const catalog<>& found_;
  file_time checked_out_at_;
  file_time edited_at_;  // The last of the changed sources.
  std::vector<build> builds_;
  std::map<std::uint32_t, std::uint64_t> checksums_;
  std::set<std::uint32_t> current_somewhere_;
};

}  // namespace profcore::inline v1::coverage::detail
