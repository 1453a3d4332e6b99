#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/dwarf/debug_file.hpp"
#include "profcore/detail/instr/raw_module.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/instr/executable.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// Finds what `-profile-correlate` left in an executable: records in a section of their own, or else DWARF.
template <class Lazy = void>
class executable_reader {
 public:
  using elf_file = binary::detail::basic_elf_file<Lazy>;

  static result<executable> read(elf_file& elf, const profcore::read_options& options) {
    using binary::detail::elf_type;
    const elf_section* counters = elf.find_section("__llvm_prf_cnts");
    if (counters == nullptr || elf.type() == elf_type::object) {
      return fail(errc::wrong_binary,
                  {"not a linked program with profile counters; name the instrumented executable"})
          .in_file(elf.name());
    }
    executable_reader reader(elf, *counters, options);
    const elf_section* records = elf.find_section("__llvm_covdata");
    PROFCORE_DETAIL_TRY(
        in_file(records != nullptr ? reader.read_records(*records) : reader.read_dwarf(), elf.name()));
    if (reader.found_.functions.empty()) return reader.nothing_found();
    reader.warn_of_gaps();
    return std::move(reader.found_);
  }

 private:
  using elf_section = binary::detail::elf_section;
  using dwarf_unit = binary::detail::dwarf_unit<>;
  using dwarf_entry = binary::detail::dwarf_entry;
  using attribute = binary::detail::attribute;
  using dwarf_tag = binary::detail::dwarf_tag;
  using name_index = table<std::uint64_t, std::string_view>;

  executable_reader(elf_file& elf, const elf_section& counters, const profcore::read_options& options)
      : elf_(elf),
        counters_(counters),
        bitmaps_(elf.find_section("__llvm_prf_bits")),
        options_(options),
        found_{elf.name(), std::string(elf.build_id()), counters.size} {}

  /// Code that the linker dropped keeps its description, and an inline function has one in every unit.
  result<void> add(std::string_view name, std::uint64_t address, executable::function function) {
    function.counter_offset = address - counters_.address;
    if (function.counter_offset >= counters_.size || !offsets_.insert(function.counter_offset).is_new) return {};
    name_bytes_ += name.size();
    if (name_bytes_ > options_.limits.max_inflated_bytes) {
      return fail(errc::limit_exceeded, {"the function names take more than max_inflated_bytes"});
    }
    function.name = name;
    found_.functions.push_back(std::move(function));
    return {};
  }

  result<void> read_records(const elf_section& section) {
    using profcore::detail::load;
    const elf_section* name_section = elf_.find_section("__llvm_covnames");
    if (name_section == nullptr) return {};
    const result<byte_span> records = elf_.contents(section), packed = elf_.contents(*name_section);
    if (!records || !packed) return (!records ? records : packed).error();
    byte_buffer text;
    const auto names = read_names<Lazy>(cursor(*packed, elf_.order(), name_section->offset), text, options_.limits,
                                        "__llvm_covnames");
    if (!names) return names.error();
    name_index by_hash;
    for (const std::string_view name : *names) by_hash[name_hash(name)] = name;
    // The section has no version. Under the right one, every record starts with the hash of a name.
    for (std::uint32_t version = newest_raw_version; version >= 10; --version) {
      const record_format format(version, elf_.is_64bit() ? 8 : 4);
      std::size_t at = 0;
      while (records->size() - at >= format.size &&
             by_hash.find(load<std::uint64_t>(records->data() + at, elf_.order())))
        at += format.size;
      if (at != records->size()) continue;
      return elf_.is_64bit() ? take_records<std::uint64_t>(*records, format, by_hash)
                             : take_records<std::uint32_t>(*records, format, by_hash);
    }
    return fail(errc::malformed, at_offset(section.offset),
                {"the records in __llvm_covdata fit no known layout; the file is damaged, or its objects come from "
                 "different compiler releases"});
  }

  template <address_width IntPtrT>
  result<void> take_records(byte_span records, const record_format& format, const name_index& names) {
    using profcore::detail::load;
    const std::endian order = elf_.order();
    for (std::size_t at = 0; at < records.size(); at += format.size) {
      const std::byte* const fields = records.data() + at;
      executable::function function;
      function.hash = load<std::uint64_t>(fields + 8, order);
      function.counters = load<std::uint32_t>(fields + format.counters, order);
      if (bitmaps_ != nullptr) {
        // Version 9 has the bitmap's size four bytes earlier. In each version, the other place holds 0.
        function.bitmap_bytes = load<std::uint32_t>(fields + format.bitmap_bytes, order) |
                                load<std::uint32_t>(fields + format.bitmap_bytes - 4, order);
        if (function.bitmap_bytes != 0)
          function.bitmap_offset = load<IntPtrT>(fields + format.bitmap_pointer, order) - bitmaps_->address;
      }
      const IntPtrT address = load<IntPtrT>(fields + record_format::counter_pointer, order);
      PROFCORE_DETAIL_TRY(add(*names.find(load<std::uint64_t>(fields, order)), address, std::move(function)));
    }
    return {};
  }

  result<void> read_dwarf() {
    using namespace binary::detail;
    auto separate = dwarf_file<>::is_in(elf_) ? std::nullopt : find_debug_file(elf_, options_.limits);
    elf_file& source = separate ? *separate : elf_;
    dwarf_context context{.limits = options_.limits, .status = {}};
    unit_list<> units(source, context, {elf_.name() + ".dwp", source.name() + ".dwp"});
    for (std::uint32_t index = 0; index < units.size() && context.status; ++index)
      read_unit(units.full_unit(index));
    return std::move(context.status);
  }

  /// Counters are a variable with three annotations as its children.
  void read_unit(const dwarf_unit& unit) {
    enum : unsigned { has_name = 1, has_hash = 2, has_counters = 4, has_all = 7 };
    std::uint64_t address = 0;
    std::uint32_t annotation_depth = 0;
    unsigned seen = 0;
    std::string_view name;
    executable::function function;
    const auto wants = [&](const auto& shape, std::uint32_t depth) {
      if (depth < annotation_depth) annotation_depth = 0;
      return shape.tag == dwarf_tag::variable
                 ? shape.has_children
                 : shape.tag == dwarf_tag::llvm_annotation && depth == annotation_depth;
    };
    unit.walk(unit.header().first_entry, wants, [&](const dwarf_entry& entry, dwarf_tag tag, std::uint32_t depth) {
      const std::string_view label = unit.string(entry, attribute::name);
      if (tag == dwarf_tag::variable) {
        annotation_depth = label.starts_with("__profc_") ? depth + 1 : 0;
        address = annotation_depth != 0 ? unit.static_address(entry) : 0;
        seen = 0;
      } else if (label == "Function Name") {
        name = unit.string(entry, attribute::const_value);
        seen |= has_name;
      } else if (label == "CFG Hash") {
        function.hash = entry[attribute::const_value];
        seen |= has_hash;
      } else if (label == "Num Counters") {
        function.counters = entry.constant32(attribute::const_value);
        seen |= has_counters;
      }
      if (seen != has_all) return;
      if (const result<void> added = add(name, address, function); !added)
        unit.file().context().stop(added.error());
    });
  }

  diagnostic nothing_found() const {
    const elf_section* ordinary = elf_.find_section("__llvm_prf_data");
    const bool is_ordinary = ordinary != nullptr && ordinary->size != 0;
    return fail(is_ordinary ? errc::wrong_binary : errc::needs_binary,
                {is_ordinary
                     ? "it was built without -profile-correlate, so its raw profiles need no executable"
                     : "it does not describe its counters; use the file as it was before `strip`, or its debug "
                       "file, and for -profile-correlate=debug-info compile with -g"})
        .in_file(elf_.name());
  }

  void warn_of_gaps() const {
    std::uint64_t counters = 0, bitmap_bytes = 0;
    bool are_wide = true;  // Only the raw profile says so, but one-byte counters do not look like this.
    for (const executable::function& function : found_.functions) {
      counters += function.counters;
      bitmap_bytes += function.bitmap_bytes;
      are_wide = are_wide && function.counter_offset % 8 == 0;
    }
    const std::uint64_t room = counters_.size / (are_wide && counters <= counters_.size / 8 ? 8 : 1);
    const auto warn_that = [&](pieces what) {
      warn(options_.on_warning, fail(errc::data_loss, what).in_file(elf_.name()));
    };
    // One-byte counters are padded where they follow a timestamp.
    if (counters < room && !(are_wide && room == counters_.size)) {
      warn_that({"no function is described for ", room - counters, " of its ", room,
                 " counters, which are left out; some objects may lack -g, or use another -profile-correlate"});
    }
    if (bitmap_bytes == 0 && bitmaps_ != nullptr && bitmaps_->size != 0)
      warn_that({"it does not describe its MC/DC bitmaps, which are left out"});
  }

  elf_file& elf_;
  const elf_section& counters_;
  const elf_section* bitmaps_;
  const profcore::read_options& options_;
  executable found_;
  table<std::uint64_t, bool> offsets_;
  std::uint64_t name_bytes_ = 0;
};

}  // namespace detail

/// Reads an ELF program or library built with `-profile-correlate=binary` or `=debug-info`, for
/// `read_options::executables`. `path` may also be its separate debug file; that of a stripped program, and split
/// DWARF, are looked for where debuggers look. Counters that it does not describe are a warning.
template <class Lazy = void>
result<executable> load_executable(const std::string& path, const profcore::read_options& options = {}) {
  auto elf = binary::detail::basic_elf_file<Lazy>::open(path, options.limits);
  if (!elf) return std::move(elf).error();
  return detail::executable_reader<Lazy>::read(*elf, options);
}

}  // namespace profcore::inline v1::instr
