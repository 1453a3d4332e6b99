#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/raw/module.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/object/object_file.hpp"
#include "profcore/detail/symbol/debug_lookup.hpp"
#include "profcore/instr/executable.hpp"

namespace profcore::inline v1::instr::detail {

/// Finds what `-profile-correlate` left in an executable: records in a section of their own, or else DWARF.
template <class = void>
class executable_reader {
 public:
  static result<executable> read(const object_file& object, const profcore::read_options& options,
                                 bool with_sources = false) {
    if (object.find(profile_section::counters) == nullptr || !object.is_linked) {
      return fail(errc::wrong_binary,
                  {"not a linked program with profile counters; name the instrumented executable"})
          .in_file(object.name);
    }
    executable_reader reader(object, options);
    const object_section* records = object.find(profile_section::correlation_records);
    PROFCORE_DETAIL_TRY(
        in_file(records != nullptr ? reader.read_records(*records) : reader.read_dwarf(with_sources), object.name));
    if (reader.found_.functions.empty()) return reader.nothing_found();

    return std::move(reader.found_);
  }

 private:
  using name_index = table<std::uint64_t, std::string_view>;

  executable_reader(const object_file& object, const profcore::read_options& options)
      : object_(object),
        counters_(counts_in(profile_section::counters)),
        bitmaps_(counts_in(profile_section::bitmaps)),
        options_(options),
        found_{object.name, std::string(object.build_id), counters_.size, {}, object.format != container::elf} {}

  /// On Windows the runtime marks each end of such a section with a byte, which it does not write.
  object_section counts_in(profile_section which) const noexcept {
    const object_section* section = object_.find(which);
    if (section == nullptr) return {};
    if (object_.format != container::pe || section->size < 2) return *section;
    return {section->name, section->address + 1, section->size - 2};
  }

  /// Code that the linker dropped keeps its description, and an inline function has one in every unit.
  result<void> add(std::string_view name, std::uint64_t address, executable::function function) {
    function.counter_offset = address - counters_.address;
    if (function.counter_offset >= counters_.size || !offsets_.insert(function.counter_offset).is_new) return {};
    name_bytes_ += name.size() + function.symbol.size() + function.file.size();
    if (name_bytes_ > options_.limits.max_inflated_bytes) {
      return fail(errc::limit_exceeded, {"the function names take more than max_inflated_bytes"});
    }
    function.name = name;
    found_.functions.push_back(std::move(function));
    return {};
  }

  result<void> read_records(const object_section& section) {
    const object_section* name_section = object_.find(profile_section::correlation_names);
    if (name_section == nullptr) return {};
    byte_buffer record_scratch, name_scratch, text;
    const result<byte_span> records = section_contents(object_, section, record_scratch, options_.limits),
                            packed = section_contents(object_, *name_section, name_scratch, options_.limits);
    if (!records || !packed) return (!records ? records : packed).error();
    const auto names =
        read_names(cursor(*packed, object_.order, name_section->offset), text, options_.limits, "__llvm_covnames");
    if (!names) return names.error();
    name_index by_hash;
    for (const std::string_view name : *names) by_hash[name_hash(name)] = name;
    // The section has no version. Under the right one, every record starts with the hash of a name.
    for (std::uint32_t version = newest_raw_version; version >= 10; --version) {
      const record_format format(version, object_.is_64bit ? 8 : 4);
      std::size_t at = 0;
      while (records->size() - at >= format.size &&
             by_hash.find(load<std::uint64_t>(records->data() + at, object_.order)))
        at += format.size;
      if (at == records->size()) return take_records(*records, format, by_hash);
    }
    return fail(errc::malformed, at_offset(section.offset),
                {"the records in __llvm_covdata fit no known layout; the file is damaged, or its objects come from "
                 "different compiler releases"});
  }

  result<void> take_records(byte_span records, const record_format& format, const name_index& names) {
    const std::endian order = object_.order;
    for (std::size_t at = 0; at < records.size(); at += format.size) {
      const std::byte* const fields = records.data() + at;
      const auto pointer = [&](std::size_t field) -> std::uint64_t {
        return object_.is_64bit ? load<std::uint64_t>(fields + field, order)
                                : load<std::uint32_t>(fields + field, order);
      };
      executable::function function;
      function.hash = load<std::uint64_t>(fields + 8, order);
      function.counters = load<std::uint32_t>(fields + format.counters, order);
      if (bitmaps_.size != 0) {
        // Version 9 has the bitmap's size four bytes earlier. In each version, the other place holds 0.
        function.bitmap_bytes = load<std::uint32_t>(fields + format.bitmap_bytes, order) |
                                load<std::uint32_t>(fields + format.bitmap_bytes - 4, order);
        if (function.bitmap_bytes != 0) function.bitmap_offset = pointer(format.bitmap_pointer) - bitmaps_.address;
      }
      PROFCORE_DETAIL_TRY(add(*names.find(load<std::uint64_t>(fields, order)),
                              pointer(record_format::counter_pointer), std::move(function)));
    }
    return {};
  }

  result<void> read_dwarf(bool with_sources) {
    if (object_.format != container::elf) return {};
    auto elf = binary::detail::elf_file::parse(object_.bytes, object_.name, options_.limits);
    if (!elf) return std::move(elf).error();
    auto dwarf = binary::detail::debug_lookup::open(*elf, options_.limits);
    if (!dwarf) return std::move(dwarf).error();
    return dwarf->for_each_annotated_variable(
        "__profc_", with_sources,
        [&](const binary::detail::annotated_variable& variable) { return take_variable(variable); });
  }

  /// Counters are a variable with three annotations.
  result<void> take_variable(const binary::detail::annotated_variable& variable) {
    const binary::detail::annotation *name = nullptr, *hash = nullptr, *counters = nullptr;
    for (const binary::detail::annotation& each : variable.annotations) {
      if (each.key == "Function Name") name = &each;
      if (each.key == "CFG Hash") hash = &each;
      if (each.key == "Num Counters") counters = &each;
    }
    if (name == nullptr || hash == nullptr || counters == nullptr || counters->number > no_index) return {};
    return add(name->text, variable.address,
               {.hash = hash->number,
                .counters = static_cast<std::uint32_t>(counters->number),
                .symbol = std::string(variable.function),
                .file = variable.file,
                .line = variable.line});
  }

  diagnostic nothing_found() const {
    // Windows has a marker at each end of the records too.
    const object_section* ordinary = object_.find(profile_section::records);
    const std::size_t markers = object_.format == container::pe ? 2 * record_format(10, 8).size : 0;
    if (ordinary != nullptr && ordinary->size > markers) {
      return fail(errc::wrong_binary,
                  {"it was built without -profile-correlate, so its raw profiles need no executable"})
          .in_file(object_.name);
    }
    return fail(errc::needs_binary,
                {"it does not describe its counters; use the file as it was before `strip`",
                 object_.format == container::elf
                     ? ", or its debug file, and for -profile-correlate=debug-info compile with -g"
                     : ", and -profile-correlate=binary, since debug information is read only from ELF"})
        .in_file(object_.name);
  }

  const object_file& object_;
  object_section counters_, bitmaps_;
  const profcore::read_options& options_;
  executable found_;
  table<std::uint64_t, bool> offsets_;
  std::uint64_t name_bytes_ = 0;
};

}  // namespace profcore::inline v1::instr::detail
