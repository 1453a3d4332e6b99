#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/compress/zlib.hpp"
#include "profcore/detail/coverage/source/llvm/function_indexer.hpp"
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
/// mapping, is stored once.
template <class = void>
class mapping_reader {
 public:
  mapping_reader(project<>& all, catalog<>& found, const load_options& options, executor_ref threads)
      : all_(all),
        found_(found),
        options_(options),
        budget_(options.limits),
        functions_(all, found, budget_, threads) {}

  result<void> read(const object_file& object, std::uint32_t input) {
    object_ = &object;
    found_.binaries.push_back({object.name, std::string(object.build_id), input, object.is_linked, {}});
    PROFCORE_DETAIL_TRY(read_sections(profile_section::coverage_units, &mapping_reader::read_units));
    return read_sections(profile_section::coverage_functions, &mapping_reader::read_functions);
  }

 private:
  static constexpr std::uint32_t oldest_version = 3, newest_version = 7;
  static constexpr std::uint32_t has_function_section = 4, has_directory = 6;

  result<void> read_sections(profile_section which, result<void> (mapping_reader::*read_one)(cursor)) {
    return for_each_section(*object_, which, options_.limits, [&](cursor in) -> result<void> {
      PROFCORE_DETAIL_TRY((this->*read_one)(in));
      return functions_.flush();
    });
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
        PROFCORE_DETAIL_TRY(functions_.add(name, headers.u64(field), unit.value, mapping));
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
        PROFCORE_DETAIL_TRY(decompress_zlib(packed, plain_size, text_, options_.limits, field, start));
        in = cursor(text_.bytes(), in.order(), start.offset);
      }
    }
    std::string_view directory;
    for (std::size_t left = in.count(count, 1, field); left != 0 && in; --left) {
      const std::string_view name = in.text(in.uleb(field), field);
      if (!budget_.spend(sizeof(source_file) + 4 * (directory.size() + name.size()))) return budget_.error(start);
      const bool is_joined = version >= has_directory && !files.empty() && !is_absolute(name);
      if (files.empty()) directory = options_.compilation_directory.empty() ? name : options_.compilation_directory;
      files.push_back(
          all_.files.add(is_joined ? path_from(directory, name) : std::string(name), options_, all_.combine));
    }
    return in.status();
  }

  /// If the compiler ran in a directory that is a link, `..` led to the parent of the link's target.
  std::string path_from(std::string_view directory, std::string_view name) const {
    std::string plain = joined(directory, name);
    if (all_.follows_llvm() || !name.starts_with("../") || !is_absolute(directory)) return plain;
    const std::string walked = concat({directory, "/", name});
    const file_status real = os::status(walked);
    const bool is_elsewhere = real.is_regular && identify(walked, real) != identify(plain, os::status(plain));
    return is_elsewhere ? joined(resolved(directory), name) : plain;
  }

  result<void> read_functions(cursor in) {
    const char* const field = "function record";
    functions_.expect_section(in.remaining());
    while (skip_padding(in, 8)) {
      const location start = in.where();
      const std::uint64_t name = in.u64(field);
      const std::uint32_t size = in.u32(field);
      const std::uint64_t hash = in.u64(field), unit_hash = in.u64(field);
      const cursor mapping = in.sub(size, "mapping");
      if (!in) break;
      const std::vector<std::uint32_t>* const unit = units_.find(unit_hash);
      if (unit == nullptr) return fail(errc::malformed, start, {"a function's list of files is missing"});
      PROFCORE_DETAIL_TRY(functions_.add(name, hash, *unit, mapping));
    }
    return in.status();
  }

  project<>& all_;
  catalog<>& found_;
  const load_options& options_;
  memory_budget budget_;
  function_indexer<> functions_;
  const object_file* object_ = nullptr;
  table<std::uint64_t, std::vector<std::uint32_t>> units_;  // Their files, by the hash of the stored names.
  byte_buffer text_;
};

}  // namespace profcore::inline v1::coverage::detail
