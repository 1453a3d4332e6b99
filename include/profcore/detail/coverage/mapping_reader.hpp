#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/compress/decompress.hpp"
#include "profcore/detail/coverage/catalog.hpp"
#include "profcore/detail/coverage/shape_decoder.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/object/object_file.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
result<void> for_each_section(const object_file& object, profile_section which, const limits& bounds,
                              function_ref<result<void>(cursor)> read) {
  const std::string_view name = object.name_of(which);
  byte_buffer unpacked;
  for (const object_section& section : object.sections) {
    if (section.name != name) continue;
    const result<byte_span> bytes = section_contents(object, section, unpacked, bounds);
    if (!bytes) return bytes.error();
    const result<void> outcome = read(cursor(*bytes, object.order, section.offset));
    if (!outcome) return with_note(outcome.error(), {" (in section ", name, ")"}).in_file(object.name);
  }
  return {};
}

/// Reads the coverage sections of objects into a catalog. What several of them share, whether a list of files or a
/// mapping, is decoded once.
template <class = void>
class mapping_reader {
 public:
  mapping_reader(model<>& all, catalog<>& found, const load_options& options, memory_budget& budget)
      : all_(all), found_(found), options_(options), budget_(budget), decoder_(all) {}

  result<void> read(const object_file& object, const binary_input& input) {
    object_ = &object;
    found_.binaries.push_back({object.name, std::string(object.build_id), &input, object.is_linked, {}});
    PROFCORE_DETAIL_TRY(read_sections(profile_section::coverage_units, &mapping_reader::read_units));
    return read_sections(profile_section::coverage_functions, &mapping_reader::read_functions);
  }

 private:
  static constexpr std::uint32_t oldest_version = 3, newest_version = 7;
  static constexpr std::uint32_t has_function_section = 4, has_directory = 6;

  result<void> read_sections(profile_section which, result<void> (mapping_reader::*read_one)(cursor)) {
    return for_each_section(*object_, which, options_.limits, [&](cursor in) { return (this->*read_one)(in); });
  }

  /// Linkers pad between the parts of a section, and the last part may lack its padding.
  static bool skip_padding(cursor& in, std::size_t header_size) noexcept {
    in.skip(std::min(padding(in.position()), in.remaining()), "padding");
    while (!in.at_end() &&
           as_text(in.rest()).substr(0, header_size).find_first_not_of('\0') == std::string_view::npos)
      in.skip(std::min<std::size_t>(8, in.remaining()), "padding");
    return !in.at_end();
  }

  result<void> read_units(cursor in) {
    const char* const field = "header of a translation unit";
    while (skip_padding(in, 8)) {
      const std::uint32_t records = in.u32(field), names_size = in.u32(field), mappings_size = in.u32(field);
      const location version_place = in.where();
      const std::uint64_t version = std::uint64_t{in.u32(field)} + 1;
      if (!in) break;
      if (version < oldest_version || version > newest_version) {
        return fail(
            errc::unsupported, version_place,
            {"coverage mapping version: expected ", oldest_version, " to ", newest_version, ", found ", version});
      }
      cursor headers = in.sub(std::uint64_t{records} * 20, "function records");
      const cursor names = in.sub(names_size, "file names");
      cursor mappings = in.sub(mappings_size, "mappings");
      if (!in) break;
      const auto unit = units_.insert(name_hash(as_text(names.rest())));
      if (unit.is_new) PROFCORE_DETAIL_TRY(read_file_names(names, version, unit.value));
      while (version < has_function_section && !headers.at_end()) {
        const std::uint64_t name = headers.u64(field);
        const cursor mapping = mappings.sub(headers.u32(field), "mapping");
        PROFCORE_DETAIL_TRY(add_function(name, headers.u64(field), unit.value, mapping));
      }
    }
    return in.status();
  }

  result<void> read_file_names(cursor in, std::uint64_t version, std::vector<std::uint32_t>& files) {
    const char* const field = "file names";
    const location start = in.where();
    const std::uint64_t count = in.uleb(field);
    if (version >= has_function_section) {
      const std::uint64_t plain_size = in.uleb(field);
      const byte_span packed = in.bytes(in.uleb(field), field);
      if (!packed.empty()) {
        text_.clear();
        PROFCORE_DETAIL_TRY(
            decompress(compression::zlib, packed, plain_size, text_, options_.limits, field, start));
        in = cursor(text_.bytes(), in.order(), start.offset);
      }
    }
    std::string_view directory;
    for (std::size_t left = in.count(count, 1, field); left != 0 && in; --left) {
      const std::string_view name = in.text(in.uleb(field), field);
      if (!budget_.spend(sizeof(source_file) + 4 * (directory.size() + name.size()))) return budget_.error(start);
      const bool is_joined = version >= has_directory && !files.empty() && !is_absolute(name);
      if (files.empty()) directory = options_.compilation_directory.empty() ? name : options_.compilation_directory;
      files.push_back(add_file(is_joined ? joined(directory, name) : std::string(name)));
    }
    return in.status();
  }

  std::uint32_t add_file(std::string recorded) {
    // Paths that differ only in dots are one file.
    const std::string plain = all_.is_united() && !recorded.starts_with("//") ? without_dots(recorded) : recorded;
    const std::uint32_t index = all_.paths.intern(map_prefix(options_.prefix_map, plain));
    if (index == all_.files.size()) all_.files.emplace_back().path = all_.paths[index];
    std::string& kept = all_.files[index].recorded_path;
    if (kept.empty() || recorded < kept) kept = std::move(recorded);
    return index;
  }

  result<void> read_functions(cursor in) {
    const char* const field = "function record";
    constexpr std::size_t usual_record_size = 64;
    if (found_.names.empty()) found_.reserve(in.remaining() / usual_record_size);
    while (skip_padding(in, 8)) {
      const location start = in.where();
      const std::uint64_t name = in.u64(field);
      const std::uint32_t size = in.u32(field);
      const std::uint64_t hash = in.u64(field), unit_hash = in.u64(field);
      const cursor mapping = in.sub(size, "mapping");
      if (!in) break;
      const std::vector<std::uint32_t>* const unit = units_.find(unit_hash);
      if (unit == nullptr) return fail(errc::malformed, start, {"a function's list of files is missing"});
      PROFCORE_DETAIL_TRY(add_function(name, hash, *unit, mapping));
    }
    return in.status();
  }

  /// The key of a shape is its files, which each unit numbers in its own way, and the rest of its bytes.
  result<std::uint32_t> find_shape(const std::vector<std::uint32_t>& unit, cursor in) {
    files_.resize(in.count(in.uleb("number of files"), 1, "list of files"));
    for (std::uint32_t& file : files_) {
      const std::uint64_t index = in.uleb("list of files");
      if (index >= unit.size()) return fail(errc::malformed, in.where(), {"file ", index, " does not exist"});
      file = unit[to_size(index)];
    }
    if (!in) return in.error();
    key_.clear();
    key_.put_uleb(files_.size());
    key_.put(std::as_bytes(std::span(files_)));
    key_.put(in.rest());
    if (const std::uint32_t known = shape_keys_.find(key_.text()); known != no_index) return known;
    constexpr std::uint64_t growth = 32;  // At most, from a byte of a mapping to its decoded form.
    if (!budget_.spend(sizeof(shape) + growth * key_.size())) return budget_.error(in.where());
    result<shape> form = decoder_.decode(in, files_);
    if (!form) return std::move(form).error();
    all_.shapes.push_back(*std::move(form));
    return shape_keys_.intern(key_.text());
  }

  result<void> add_function(std::uint64_t name_key, std::uint64_t hash, const std::vector<std::uint32_t>& unit,
                            const cursor& mapping) {
    constexpr std::size_t most_bodies = 20000;
    found_.expect(name_key);
    const result<std::uint32_t> form = find_shape(unit, mapping);
    if (!form) return form.error();
    if (all_.shapes[*form].entry_region == no_index) return {};
    const auto binary = static_cast<std::uint32_t>(found_.binaries.size() - 1);
    candidate added{
        .hash = hash, .order = ++records_, .name = found_.find_or_add(name_key), .shape = *form, .binary = binary};
    added.counters = all_.shapes[*form].counters;
    added.subtracts = all_.shapes[*form].subtracts;
    added.is_placeholder = hash == 0 && all_.shapes[*form].is_all_zero;
    function_name& name = found_.names[added.name];

    // LLVM keeps an object's first record of a name. A real one replaces a placeholder, and takes its place.
    if (std::exchange(name.object, binary) != binary) {
      name.order_in_object = added.order;
    } else if (!all_.is_united() && (name.is_real_in_object || added.is_placeholder)) {
      return {};
    }
    added.order = name.order_in_object;
    name.is_real_in_object = !added.is_placeholder;

    std::uint32_t at = name.first;
    for (std::size_t bodies = 0; at != no_index; at = found_.candidates[at].next) {
      const candidate& other = found_.candidates[at];
      if (other.hash == hash && other.shape == added.shape) break;
      found_.is_contested |= other.hash == hash && !other.is_placeholder && !added.is_placeholder;
      if (++bodies == most_bodies)
        return fail(errc::limit_exceeded, mapping.where(), {"one name has more than ", most_bodies, " bodies"});
    }
    if (at == no_index) {
      at = static_cast<std::uint32_t>(found_.candidates.size());
      added.next = std::exchange(name.first, at);
      found_.candidates.push_back(added);
    }
    found_.binaries.back().candidates.push_back(at);
    return {};
  }

  model<>& all_;
  catalog<>& found_;
  const load_options& options_;
  memory_budget& budget_;
  shape_decoder<> decoder_;
  const object_file* object_ = nullptr;
  table<std::uint64_t, std::vector<std::uint32_t>> units_;  // Their files, by the hash of the stored names.
  string_pool shape_keys_;
  std::uint64_t records_ = 0;
  byte_buffer text_, key_;
  std::vector<std::uint32_t> files_;
};

}  // namespace profcore::inline v1::coverage::detail
