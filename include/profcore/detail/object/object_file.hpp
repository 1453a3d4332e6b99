#pragma once

// One interface for the files that compilers and linkers write.

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::detail {

/// What a file's first bytes say that it is.
enum class container : std::uint8_t { none, elf, mach_o, coff, pe, wasm, universal, archive, bitcode };

/// Needs no more than the first `container_head_size` bytes.
PROFCORE_API container container_of(byte_span head) noexcept;
inline constexpr std::size_t container_head_size = 32;

struct object_section {
  /// Without COFF's `$` suffix or Mach-O's segment. A named data segment of wasm counts as a section.
  std::string_view name = {};
  std::uint64_t address = 0;      ///< Once linked; in PE, with the image base.
  std::uint64_t size = 0;         ///< In memory.
  std::uint64_t offset = 0;       ///< In the object.
  std::uint64_t stored_size = 0;  ///< In the object: 0 if the loader fills it with zeros.
  bool is_compressed = false;
};

/// The sections that instrumentation adds. Each container has its own names for them.
enum class profile_section : std::uint8_t {
  counters,
  bitmaps,
  records,
  names,
  correlation_records,
  correlation_names,
  coverage_units,
  coverage_functions,
};

/// An object, executable or shared library. What it hands out stays in place when it is moved.
struct object_file {
  std::string name = {};  ///< For messages: `PATH`, or `PATH(MEMBER)`. Offsets count from the member's start.
  byte_span bytes = {};
  container format = container::none;
  std::endian order = std::endian::little;
  bool is_64bit = true;
  bool is_linked = false;
  std::string_view build_id = {};  ///< Bytes: ELF's and wasm's build id, Mach-O's UUID, or PE's CodeView GUID.
  std::vector<object_section> sections = {};
  std::optional<mapped_file> file = {};  ///< Holds `bytes`, after `open_object`.

  std::string_view name_of(profile_section which) const noexcept {
    static constexpr std::string_view names[][2] = {{"__llvm_prf_cnts", ".lprfc"}, {"__llvm_prf_bits", ".lprfb"},
                                                    {"__llvm_prf_data", ".lprfd"}, {"__llvm_prf_names", ".lprfn"},
                                                    {"__llvm_covdata", ".lcovd"},  {"__llvm_covnames", ".lcovn"},
                                                    {"__llvm_covmap", ".lcovmap"}, {"__llvm_covfun", ".lcovfun"}};
    return names[static_cast<std::size_t>(which)][format == container::coff || format == container::pe ? 1 : 0];
  }

  /// The first of that name, or null. An object that is not linked can have several.
  const object_section* find(std::string_view section_name) const noexcept {
    for (const object_section& section : sections) {
      if (section.name == section_name) return &section;
    }
    return nullptr;
  }
  const object_section* find(profile_section which) const noexcept { return find(name_of(which)); }
};

/// The section's bytes. A compressed one is unpacked into `scratch`, which then holds them.
PROFCORE_API result<byte_span> section_contents(const object_file& object, const object_section& section,
                                                byte_buffer& scratch, const limits& bounds);

/// Reads the headers of one object, which is not an archive or a universal file. The caller keeps `bytes` alive.
PROFCORE_API result<object_file> parse_object(byte_span bytes, std::string name);

/// The same for a file.
PROFCORE_API result<object_file> open_object(const std::string& path, const limits& bounds);

struct object_options {
  profcore::limits limits = {};
  warning_handler on_warning = {};
  /// The part of a universal file to read, as `lipo` names it. One with several parts needs it.
  std::string_view architecture = {};
  /// Whether the members of a thin archive may be opened, beside the file that `name` names.
  bool opens_thin_members = true;
};

using object_visitor = function_ref<result<void>(const object_file&)>;

/// Visits the one object in `bytes`, each object of an archive, or those of one part of a universal file. Members
/// that are not objects are passed over; bitcode among them is a warning. An object lasts for its visit.
PROFCORE_API result<void> visit_objects(byte_span bytes, const std::string& name, const object_options& options,
                                        object_visitor visit);

}  // namespace profcore::inline v1::detail
