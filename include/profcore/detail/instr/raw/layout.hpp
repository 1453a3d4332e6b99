#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/raw/module.hpp"
#include "profcore/detail/instr/raw/records.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/instr/executable.hpp"

namespace profcore::inline v1::instr::detail {

/// A function that has value sites. A module's sites are numbered by function, then by kind.
struct valued_function {
  /// In place of `function`: the value data is a copy of another record's, and its sites have no numbers.
  static constexpr std::uint32_t overridden = no_index;

  std::uint32_t first_site[value_kind_count + 1];
  std::uint32_t function = 0;
  std::uint32_t kinds = 0, empty_size = 8;  // Of its value data when no site saw anything.
};

/// What all runs of one binary have in common: its functions, and where their counts lie.
struct raw_layout {
  byte_buffer name_text;
  std::vector<raw_function> functions;
  std::vector<valued_function> valued;
  std::vector<std::string> vtable_names;
  // Of a correlated module:
  std::vector<word_pair>
      undescribed_counters;  // Where each stretch that no function has starts and ends, in bytes.
  bool describes_bitmaps = false;

  std::uint32_t site_count = 0, most_counters = 0;
  std::uint64_t result_bytes = 0;  // What the functions take in a profile.
};

/// An offset too large for memory becomes one that lies in no section.
constexpr std::size_t to_offset(std::uint64_t distance) noexcept {
  return to_size(std::min<std::uint64_t>(distance, SIZE_MAX / 2));
}

/// Decodes the function record at byte `at` of its section.
template <address_width IntPtrT>
raw_function read_raw_function(const raw_module& module, std::size_t at) noexcept {
  const record_format& format = module.format;
  const std::byte* const fields = module.record_section.rest().data() + at;
  const auto offset = [&](std::size_t field, std::uint64_t delta) {
    auto distance = static_cast<IntPtrT>(load<IntPtrT>(fields + field, module.order) - delta +
                                         (module.relative_pointers ? at : 0));
    // On Windows, a 64-bit program's relative pointers are cut to 32 bits.
    if (module.relative_pointers && delta >> 32 == 0) distance &= 0xffffffff;
    return to_offset(distance);
  };
  raw_function function;
  function.name_hash = load<std::uint64_t>(fields, module.order);
  function.hash = load<std::uint64_t>(fields + 8, module.order);
  function.counter_offset = offset(record_format::counter_pointer, module.counters_delta);
  function.counters = load<std::uint32_t>(fields + format.counters, module.order);
  if (format.bitmap_bytes != 0)
    function.bitmap_bytes = load<std::uint32_t>(fields + format.bitmap_bytes, module.order);
  if (function.bitmap_bytes != 0) function.bitmap_offset = offset(format.bitmap_pointer, module.bitmap_delta);
  if (module.uniform_counters != 0 && load<IntPtrT>(fields + format.uniform_pointer) != 0) {
    function.uniform_offset = offset(format.uniform_pointer, module.uniform_delta);
  }
  for (std::size_t kind = 0; kind < format.value_kinds; ++kind) {
    function.sites[kind] = load<std::uint16_t>(fields + format.sites + 2 * kind, module.order);
  }
  return function;
}

/// Decodes and checks the layout of a module, from its own records or from its executable. That happens once a
/// binary, so it is compiled once for all widths.
template <class = void>
class layout_decoder {
 public:
  using function_reader = raw_function (*)(const raw_module&, std::size_t);

  static result<raw_layout> decode(const raw_module& module, const executable* binary,
                                   function_reader read_function, const limits& bounds) {
    layout_decoder decoder(module, bounds);
    PROFCORE_DETAIL_TRY(binary != nullptr ? decoder.take_functions(*binary)
                                          : decoder.read_functions(read_function));
    byte_buffer text;
    const auto names = read_names(module.vtable_name_section, text, bounds, "the vtable names section");
    if (!names) return names.error();
    for (const std::string_view name : *names) decoder.layout_.vtable_names.emplace_back(name);
    return std::move(decoder.layout_);
  }

 private:
  layout_decoder(const raw_module& module, const limits& bounds) noexcept : module_(module), bounds_(bounds) {}

  result<void> read_functions(function_reader read_function) {
    const auto names = read_names(module_.name_section, layout_.name_text, bounds_, "the names section");
    if (!names) return names.error();
    std::vector<std::uint64_t> hashes(names->size());
    hash_names(*names, hashes.data());
    hash_index by_hash;
    // Names are nearly always in the order of the records, so the index is built only when one is not.
    const auto find_name = [&](std::uint64_t hash, std::size_t guess) -> std::size_t {
      if (guess < hashes.size() && hashes[guess] == hash) return guess;
      const auto find = [&](std::uint64_t wanted) {
        return by_hash.find(hash_key(by_hash.seed(), wanted), [&](std::uint32_t i) { return hashes[i] == wanted; });
      };
      if (by_hash.size() == 0) {
        by_hash.reserve(hashes.size());
        for (std::uint32_t i = 0; i < hashes.size(); ++i) {
          if (find(hashes[i]) == no_index) by_hash.insert(hash_key(by_hash.seed(), hashes[i]), i);
        }
      }
      return find(hash);
    };

    layout_.functions.reserve(to_size(module_.records));
    for (std::size_t at = 0, guess = 0; at < module_.record_section.remaining(); at += module_.format.size) {
      raw_function function = read_function(module_, at);
      const std::size_t name = find_name(function.name_hash, guess);
      result<void> outcome =
          name != no_index
              ? add(function, (*names)[name])
              : fail(errc::malformed, {"name hash ", hex{function.name_hash}, " is not in the names section"});
      if (!outcome) return blame_record(outcome.error(), at);
      guess = name + 1;
    }
    return {};
  }

  PROFCORE_DETAIL_COLD diagnostic blame_record(const diagnostic& fault, std::size_t at) const {
    return fail(fault.code(), at_offset(module_.record_section.offset() + at),
                {"function record ", at / module_.format.size, ": ", fault.message(),
                 "; the file is damaged, or objects from different compiler releases were mixed in one program"});
  }

  PROFCORE_DETAIL_COLD result<void> take_functions(const executable& binary) {
    for (const executable::function& listed : binary.functions) {
      raw_function function;
      function.name_hash = name_hash(listed.name);
      function.hash = listed.hash;
      function.counter_offset = to_offset(listed.counter_offset);
      function.counters = listed.counters;
      function.bitmap_offset = listed.bitmap_bytes != 0 ? to_offset(listed.bitmap_offset) : 0;
      function.bitmap_bytes = listed.bitmap_bytes;
      if (const result<void> added = add(function, listed.name); !added) {
        return fail(errc::wrong_binary, module_.start,
                    {binary.path, " does not fit this profile: ", added.error().message()});
      }
      layout_.describes_bitmaps |= listed.bitmap_bytes != 0;
    }
    find_undescribed_counters(binary);
    return {};
  }

  PROFCORE_DETAIL_COLD void find_undescribed_counters(const executable& binary) {
    // One-byte counters are padded by Windows' linker with the byte that means covered.
    if (module_.kind.single_byte && binary.runs_may_lack_build_id) return;
    std::vector<word_pair> described{{module_.counter_section.size(), 0}};
    for (const executable::function& each : binary.functions)
      described.push_back({each.counter_offset, std::uint64_t{each.counters} * module_.counter_width()});
    std::sort(described.begin(), described.end());
    std::uint64_t end = 0;
    for (const auto& [start, size] : described) {
      if (start > end) layout_.undescribed_counters.push_back({end, start});
      end = std::max(end, start + size);
    }
  }

  /// Each definition of a weak function leaves a record, and the linker points them all at the counters of the one
  /// that it takes, which is the first. The others describe code that never runs.
  bool is_overridden(const raw_function& function) {
    // Counters nearly always lie in the order of the records, so the table is built only when some do not.
    if (function.counter_offset >= counters_end_) return false;
    const std::size_t timestamp_bytes = module_.kind.temporal ? 8 : 0;
    for (; tabled_ < layout_.functions.size(); ++tabled_) {
      const raw_function& earlier = layout_.functions[tabled_];
      owners_[earlier.counter_offset - timestamp_bytes] = earlier.name_hash;
    }
    const std::uint64_t* const owner = owners_.find(function.counter_offset);
    return owner != nullptr && *owner == function.name_hash;
  }

  valued_function sites_of(const raw_function& function, std::uint32_t index) const noexcept {
    valued_function sites{{layout_.site_count}, index};
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      sites.first_site[kind + 1] = sites.first_site[kind] + function.sites[kind];
      if (function.sites[kind] == 0) continue;
      ++sites.kinds;
      sites.empty_size += 8 + (function.sites[kind] + 7U) / 8 * 8;
    }
    return sites;
  }

  result<void> add(raw_function& function, std::string_view name) {
    const bool overridden = is_overridden(function);
    const valued_function sites = sites_of(
        function, overridden ? valued_function::overridden : static_cast<std::uint32_t>(layout_.functions.size()));
    if (sites.kinds != 0) layout_.valued.push_back(sites);
    if (overridden) return {};
    layout_.site_count = sites.first_site[value_kind_count];

    const std::size_t width = module_.counter_width();
    const auto timestamp = static_cast<std::uint32_t>(module_.kind.temporal ? 8 / width : 0);
    if (function.counters <= timestamp) {
      return fail(errc::malformed, {"number of counters of ", quoted{name}, ": expected at least ", timestamp + 1,
                                    ", found ", function.counters});
    }
    const auto within = [&](const char* what, std::uint64_t offset, std::uint64_t size,
                            byte_span section) -> result<void> {
      if (offset <= section.size() && size <= section.size() - offset) return {};
      return fail(errc::malformed, {what, " of ", quoted{name}, ": expected within a section of ", section.size(),
                                    " bytes, found ", size, " bytes at ", hex{offset}});
    };
    PROFCORE_DETAIL_TRY(within("counters", function.counter_offset, std::uint64_t{function.counters} * width,
                               module_.counter_section));
    PROFCORE_DETAIL_TRY(within("bitmap", function.bitmap_offset, function.bitmap_bytes, module_.bitmap_section));
    function.counter_offset += timestamp * width;
    function.counters -= timestamp;
    if (function.uniform_offset != raw_function::no_uniform) {
      PROFCORE_DETAIL_TRY(within("uniform counters", function.uniform_offset, std::uint64_t{function.counters} * 8,
                                 module_.uniform_section));
    }
    counters_end_ = std::max(counters_end_, function.counter_offset + function.counters * width);

    // Records may share counters and declare sites without data, so the file's size does not bound these.
    claimed_ += std::uint64_t{function.counters} * 8 + function.bitmap_bytes;
    if (claimed_ + std::uint64_t{layout_.site_count} * 64 >
        bounds_.max_inflated_bytes / 2 + 16 * std::uint64_t{module_.counter_section.size()}) {
      return fail(errc::limit_exceeded,
                  {"the records claim more counters and sites than max_inflated_bytes allows"});
    }
    function.name = name;
    layout_.most_counters = std::max(layout_.most_counters, function.counters);
    layout_.result_bytes += record_overhead + name.size() + std::uint64_t{function.counters} * 8 +
                            function.bitmap_bytes + (layout_.site_count - sites.first_site[0]) * sizeof(value_site);
    layout_.functions.push_back(function);
    return {};
  }

  const raw_module& module_;
  const limits& bounds_;
  raw_layout layout_;
  std::uint64_t claimed_ = 0;
  table<std::uint64_t, std::uint64_t>
      owners_;  // The name hashes of the first `tabled_` functions, by counter offset.
  std::size_t tabled_ = 0, counters_end_ = 0;
};

/// The executable that a correlated module was written by.
template <class = void>
PROFCORE_DETAIL_COLD result<const executable*> find_executable(const raw_module& module,
                                                               const read_options& options) {
  if (module.records != 0) {
    return fail(errc::unsupported, module.start,
                {"the program mixes objects built with and without profile correlation"});
  }
  std::vector<std::string> ids;
  PROFCORE_DETAIL_TRY(read_binary_ids(module.binary_id_section, ids));
  const std::string id = ids.empty() ? std::string() : ids.front();
  const auto shown = [](const std::string& bytes) {
    return concat({bytes.empty() ? "no build id" : "build id ", hex_string(bytes)});
  };
  std::span<const executable> candidates = options.executables;
  bool is_given = false;
  for (const executable& each : candidates) is_given |= each.build_id == id;
  if (options.find_executable && !id.empty() && !is_given) {
    const result<const executable*> looked_up = options.find_executable(id, {options.limits, options.on_warning});
    if (!looked_up) return looked_up;
    candidates = {*looked_up, 1};
  }
  if (candidates.empty()) {
    const diagnostic lack = fail(errc::needs_binary, module.start,
                                 {"this correlated profile holds only counters, and needs its executable (",
                                  shown(id), "): pass it as ", remedy::instr_executables});
    return id.empty() ? lack : with_note(lack, {", or look for it with ", remedy::instr_find_executable});
  }
  const executable* found = nullptr;
  std::string offered;
  for (const executable& each : candidates) {
    offered += concat({"; ", each.path, " has ", shown(each.build_id), " and ", each.counter_section_size});
    // A run writes whole counters, so it rounds the size up.
    const bool same_size = module.counter_section.size() - each.counter_section_size < module.counter_width();
    if (!same_size || (each.build_id != id && !(id.empty() && each.runs_may_lack_build_id))) continue;
    if (found != nullptr && id.empty()) {
      return fail(errc::wrong_binary, module.start,
                  {"both ", found->path, " and ", each.path,
                   " fit this profile; link with -Wl,--build-id to tell them apart"});
    }
    found = &each;
  }
  if (found == nullptr) {
    return fail(errc::wrong_binary, module.start,
                {"none of the executables wrote this profile, which has ", shown(id), " and ",
                 module.counter_section.size(), " bytes of counters", offered});
  }
  if (found->functions.empty())
    return fail(errc::needs_binary, module.start, {found->path, " describes no profiled function"});
  if (id.empty()) {
    warn(options.on_warning, fail(errc::assumption, {"only the size of the counters says that ", found->path,
                                                     " wrote this profile; link with -Wl,--build-id to be sure"}));
  }
  return found;
}

}  // namespace profcore::inline v1::instr::detail
