#pragma once

#include <cstdint>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/instr/raw/module.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/object/object_file.hpp"
#include "profcore/stale/instr.hpp"

namespace profcore::inline v1::stale::detail {

using namespace profcore::detail;

/// The functions whose records, in this layout, fill `records`. None if some record has no name, as in a wrong
/// layout.
template <class = void>
std::vector<instrumented_function> records_in(byte_span records, const instr::detail::record_format& format,
                                              std::endian order,
                                              const table<std::uint64_t, std::string_view>& names) {
  std::vector<instrumented_function> functions;
  if (records.size() % format.size != 0) return functions;
  for (std::size_t at = 0; at < records.size(); at += format.size) {
    const std::byte* const fields = records.data() + at;
    const auto name = load<std::uint64_t>(fields, order);
    const auto counters = load<std::uint32_t>(fields + format.counters, order);
    if (name == 0 && counters == 0) continue;  // On Windows, the runtime marks each end with an empty record.
    const std::string_view* const spelling = names.find(name);
    if (spelling == nullptr || counters == 0) return {};
    functions.push_back({std::string(*spelling), load<std::uint64_t>(fields + 8, order), counters});
  }
  return functions;
}

/// Reads the records that a run would copy into its raw profile. The sections do not say which version they have.
template <class = void>
result<std::vector<instrumented_function>> read_profile_records(const object_file& object,
                                                                const object_section& record_section,
                                                                const object_section& name_section,
                                                                const limits& bounds) {
  byte_buffer record_scratch, name_scratch, text;
  const result<byte_span> records = section_contents(object, record_section, record_scratch, bounds);
  if (!records) return records.error();
  const result<byte_span> packed = section_contents(object, name_section, name_scratch, bounds);
  if (!packed) return packed.error();
  const std::size_t marker = object.format == container::pe && !packed->empty() ? 1 : 0;
  const auto names =
      instr::detail::read_names(cursor(packed->subspan(marker), object.order, name_section.offset + marker), text,
                                bounds, "the names section");
  if (!names) return names.error();
  table<std::uint64_t, std::string_view> by_hash;
  for (const std::string_view name : *names) by_hash[name_hash(name)] = name;
  for (std::uint32_t version = instr::detail::newest_raw_version; version >= instr::detail::oldest_raw_version;
       --version) {
    std::vector<instrumented_function> functions =
        records_in(*records, {version, object.is_64bit ? 8U : 4U}, object.order, by_hash);
    if (!functions.empty()) return functions;
  }
  return fail(errc::malformed, at_offset(record_section.offset),
              {"the profile records fit no known layout; pass a profile of this binary in its place"});
}

}  // namespace profcore::inline v1::stale::detail
