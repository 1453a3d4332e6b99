#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/dwarf/unit.hpp"
#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/files/system.hpp"

namespace profcore::inline v1::binary::detail {

/// Up to and including the last separator.
inline std::string directory_of(std::string_view path) {
  return std::string(path.substr(0, path.find_last_of("/\\") + 1));
}

/// For paths that a binary names. Reading a device, a pipe or a file of /proc might never end.
inline bool has_content(const std::string& path) {
  const file_status status = os::status(path);
  return status.is_regular && status.size != 0;
}

inline constexpr const char* system_debug_directory = "/usr/lib/debug";

inline std::string path_by_build_id(std::string_view root, std::string_view build_id) {
  return concat(
      {root, "/.build-id/", hex_string(build_id.substr(0, 1)), "/", hex_string(build_id.substr(1)), ".debug"});
}

/// The units of a program, each opened when it is first asked for, and joined to its split half.
template <class = void>
class unit_list {
 public:
  /// `packages` are the places to look for a `.dwp` file.
  unit_list(elf_file& elf, dwarf_context& context, std::vector<std::string> packages) : unit_list(elf, context) {
    package_paths_ = std::move(packages);
    open_supplement(elf);
  }

  /// Those of `elf` alone.
  unit_list(elf_file& elf, dwarf_context& context) : main_{{elf, context, false}} {
    dwarf_cursor in = main_.dwarf.at(dwarf_section::info, 0);
    while (main_.dwarf.ok() && !in.at_end()) {
      const unit_header header = read_unit_header(main_.dwarf, in);
      if (main_.dwarf.ok() && !header.holds_types) slots_.push_back({header, {}, {}});
    }
  }

  /// The same units, none of them open, for another context.
  unit_list(const unit_list& other, dwarf_context& context)
      : main_{{other.file(), context}}, package_paths_(other.package_paths_) {
    for (const slot& each : other.slots_) slots_.push_back({each.header, {}, {}});
    if (other.supplement_) adopt_supplement(std::make_unique<unit_list>(*other.supplement_, context));
  }

  /// The units of the file that `dwz -m` shares between programs, or null.
  unit_list* supplement() const noexcept { return supplement_.get(); }

  const dwarf_file<>& file() const noexcept { return main_.dwarf; }
  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(slots_.size()); }

  /// The unit that spans `offset` of `.debug_info`, or `no_index`.
  std::uint32_t index_of(std::uint64_t offset) const noexcept {
    const auto found = std::partition_point(slots_.begin(), slots_.end(),
                                            [&](const slot& each) { return each.header.end <= offset; });
    return found != slots_.end() && found->header.offset <= offset
               ? static_cast<std::uint32_t>(found - slots_.begin())
               : no_index;
  }

  /// The unit as the program holds it, which under split DWARF is a skeleton.
  const dwarf_unit<>& unit(std::uint32_t index) {
    slot& at = slots_[index];
    return at.unit ? *at.unit : main_.open_unit(at.unit, at.header, 0);
  }

  /// The unit that describes the functions and variables.
  const dwarf_unit<>& full_unit(std::uint32_t index) {
    const dwarf_unit<>& skeleton = unit(index);
    std::unique_ptr<dwarf_unit<>>& split = slots_[index].split;
    if (!split && skeleton.root().has(attribute::dwo_name)) find_split(skeleton, split);
    return split ? *split : skeleton;
  }

 private:
  struct source {
    dwarf_unit<>& open_unit(std::unique_ptr<dwarf_unit<>>& unit, const unit_header& header, std::uint64_t shift) {
      const unit_format format = header.format;
      const std::uint64_t offset = saturating_add(shift, header.abbreviations);
      auto& shapes =
          tables[{offset, format.version * 0x10000U + format.address_size * 0x100U + format.offset_size}];
      if (!shapes) shapes = std::make_unique<abbreviation_table<>>(dwarf, offset, format);
      unit = std::make_unique<dwarf_unit<>>(dwarf, header, *shapes);
      return *unit;
    }

    dwarf_file<> dwarf;
    table<word_pair, std::unique_ptr<abbreviation_table<>>> tables = {};
  };

  struct split_source {
    split_source(elf_file file, dwarf_context& context) : elf(std::move(file)), contents{{elf, context, true}} {}

    elf_file elf;
    source contents;
    table<std::uint64_t, package_offsets> units;  // By id.
  };

  struct slot {
    unit_header header;
    std::unique_ptr<dwarf_unit<>> unit, split;
  };

  struct supplement_link {
    std::string_view path, id;
  };

  /// GNU's section has a path and a build id. That of DWARF 5 has a checksum, which both files repeat.
  static supplement_link link_in(elf_file& elf) {
    const char* const field = "supplementary file";
    const bool is_standard = elf.find_section(".debug_sup") != nullptr;
    const result<byte_span> bytes = elf.contents(is_standard ? ".debug_sup" : ".gnu_debugaltlink");
    cursor in(bytes ? *bytes : byte_span{}, elf.order());
    if (is_standard) in.skip(3, field);
    const std::string_view path = in.c_string(field);
    return {path, in.text(is_standard ? in.uleb(field) : in.remaining(), field)};
  }

  /// A missing file is an error only once an entry needs it.
  void open_supplement(elf_file& elf) {
    const auto [path, id] = link_in(elf);
    if (path.empty() || id.empty()) return;
    const std::string beside = directory_of(resolved(elf.name()));
    main_.dwarf.supplement_path = concat({path.starts_with('/') ? "" : beside, path});
    for (const std::string& place :
         {main_.dwarf.supplement_path, concat({beside, path.substr(directory_of(path).size())}),
          path_by_build_id(system_debug_directory, id)}) {
      if (!has_content(place)) continue;
      result<elf_file> shared = elf_file::open(place, file().context().limits);
      if (!shared || (shared->build_id() != id && link_in(*shared).id != id)) continue;
      return adopt_supplement(
          std::make_unique<unit_list>(supplement_file_.emplace(*std::move(shared)), file().context()));
    }
  }

  void adopt_supplement(std::unique_ptr<unit_list> units) noexcept {
    supplement_ = std::move(units);
    main_.dwarf.supplement = &supplement_->file();
  }

  void find_split(const dwarf_unit<>& skeleton, std::unique_ptr<dwarf_unit<>>& split) {
    const std::string name(skeleton.string(skeleton.root(), attribute::dwo_name));
    const std::string_view built_in = skeleton.string(skeleton.root(), attribute::comp_dir);
    const std::string beside = directory_of(file().name()), beside_target = directory_of(resolved(file().name()));
    const std::string expected = name.starts_with('/') || built_in.empty() ? name : concat({built_in, "/", name});
    std::vector<std::string> paths = package_paths_;
    paths.insert(paths.end(), {expected, beside + name, beside + name.substr(directory_of(name).size()),
                               beside_target + name.substr(directory_of(name).size())});
    bool exists = false;
    for (std::size_t i = 0; i < paths.size() && file().ok(); ++i) {
      split_source* found = open_split(paths[i]);
      if (found == nullptr) continue;
      exists |= i >= package_paths_.size();
      if (const package_offsets* shares = found->units.find(skeleton.dwo_id())) {
        dwarf_cursor in = found->contents.dwarf.at(dwarf_section::info, shares->info);
        const unit_header header = read_unit_header(found->contents.dwarf, in);
        if (file().ok()) found->contents.open_unit(split, header, shares->abbrev).join(skeleton, *shares);
        return;
      }
    }
    file().context().stop(
        fail(exists ? errc::wrong_binary : errc::needs_binary,
             {"its split debug information ", quoted{expected}, exists ? " is from another build" : " is missing",
              "; put this build's .dwo files back, or name their .dwp package (", remedy::symbol_dwp_file, ")"})
            .in_file(file().name()));
  }

  split_source* open_split(const std::string& path) {
    if (const std::uint32_t known = split_paths_.find(path); known != no_index) return &*split_sources_[known];
    if (!has_content(path)) return nullptr;
    auto elf = elf_file::open(path, file().context().limits);
    if (!elf) {
      file().context().stop(elf.error());
      return nullptr;
    }
    split_paths_.intern(path);
    split_source& opened =
        *split_sources_.emplace_back(std::make_unique<split_source>(*std::move(elf), file().context()));
    if (opened.contents.dwarf.size(dwarf_section::cu_index) != 0) {
      read_package_index(opened);
    } else {
      list_units(opened);
    }
    return &opened;
  }

  static void list_units(split_source& from) {
    const dwarf_file<>& dwarf = from.contents.dwarf;
    for (dwarf_cursor in = dwarf.at(dwarf_section::info, 0); dwarf.ok() && !in.at_end();) {
      const unit_header header = read_unit_header(dwarf, in);
      std::unique_ptr<dwarf_unit<>> unit;
      if (dwarf.ok() && !header.holds_types)
        from.units[from.contents.open_unit(unit, header, 0).dwo_id()].info = header.offset;
    }
  }

  static void read_package_index(split_source& from) {
    enum : std::uint32_t { info = 1, abbrev = 3, str_offsets = 6, rnglists = 8 };
    const char* const field = "package index";
    const dwarf_file<>& dwarf = from.contents.dwarf;
    dwarf_cursor in = dwarf.at(dwarf_section::cu_index, 4);
    const std::uint64_t columns = in.u32(field), rows = in.u32(field), slots = in.u32(field);
    cursor ids = in.sub(8 * slots, field), row_numbers = in.sub(4 * slots, field);
    const cursor kinds = in.sub(4 * columns, field);
    const byte_span offsets = in.array(rows * columns, 4, field);
    while (dwarf.spend(in, columns) && !ids.at_end()) {
      const std::uint64_t id = ids.u64(field), row = row_numbers.u32(field);
      if (row > rows) return dwarf.damaged(in.section, row_numbers.offset() - 4, {"there is no row ", row});
      if (row == 0) continue;
      package_offsets& shares = from.units[id];
      cursor values(offsets.subspan(to_size((row - 1) * columns * 4)), in.order());
      for (cursor column = kinds; !column.at_end();) {
        const std::uint32_t kind = column.u32(field), offset = values.u32(field);
        if (kind == info) shares.info = offset;
        if (kind == abbrev) shares.abbrev = offset;
        if (kind == str_offsets) shares.str_offsets = offset;
        if (kind == rnglists) shares.rnglists = offset;
      }
    }
  }

  source main_;
  std::vector<slot> slots_;
  std::vector<std::string> package_paths_;
  std::optional<elf_file> supplement_file_;
  std::unique_ptr<unit_list> supplement_;
  string_pool split_paths_;
  std::vector<std::unique_ptr<split_source>> split_sources_;  // In the order of their paths.
};

}  // namespace profcore::inline v1::binary::detail
