#pragma once

#include <string_view>
#include <vector>

#include "profcore/sample/binary_format.hpp"

namespace profcore::inline v1::sample {

PROFCORE_DEFINITION std::string_view to_string(section_type type) noexcept {
  constexpr const char* names[] = {"InvalidSection",           "ProfileSummarySection",  "NameTableSection",
                                   "ProfileSymbolListSection", "FuncOffsetTableSection", "FunctionMetadata",
                                   "CSNameTableSection"};
  if (type == section_type::functions) return "LBRProfileSection";
  return type <= section_type::contexts ? names[static_cast<std::size_t>(type)] : "UnknownSection";
}

PROFCORE_DEFINITION std::vector<std::string_view> flag_names(const section& entry) {
  using namespace section_flag;
  using type = section_type;
  std::vector<std::string_view> names;
  const auto name = [&](type owner, std::uint64_t bit, std::string_view text) {
    if (entry.type == owner && entry.has(bit)) names.push_back(text);
  };
  name(entry.type, compressed, "compressed");
  name(entry.type, flat, "flat");
  name(type::names, fixed_length_md5, "fixlenmd5");
  if (!entry.has(fixed_length_md5)) name(type::names, md5, "md5");
  name(type::names, unique_suffixes, "uniq");
  name(type::summary, partial, "partial");
  name(type::summary, context_sensitive, "context");
  name(type::summary, preinlined, "preInlined");
  name(type::summary, flow_sensitive, "fs-discriminator");
  name(type::symbols, hashed_symbols, "md5");
  name(type::offsets, ordered, "ordered");
  name(type::metadata, checksums, "probe");
  name(type::metadata, attributes, "attr");
  return names;
}

}  // namespace profcore::inline v1::sample
