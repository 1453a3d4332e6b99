#pragma once

#include "profcore/detail/object/archive.hpp"
#include "profcore/detail/object/coff.hpp"
#include "profcore/detail/object/elf.hpp"
#include "profcore/detail/object/mach_o.hpp"
#include "profcore/detail/object/object_file.hpp"
#include "profcore/detail/object/wasm.hpp"

namespace profcore::inline v1::detail {

PROFCORE_DEFINITION container container_of(byte_span head) noexcept {
  const std::string_view text = as_text(head);
  if (text.size() < 8) return text.starts_with("\177ELF") ? container::elf : container::none;
  if (text.starts_with("!<arch>\n") || text.starts_with("!<thin>\n")) return container::archive;
  switch (load<std::uint32_t>(head.data(), std::endian::big)) {
    case 0x7f454c46:
      return container::elf;
    case 0xfeedface:
    case 0xfeedfacf:
    case 0xcefaedfe:
    case 0xcffaedfe:
      return container::mach_o;
    case 0xcafebabe:
    case 0xcafebabf:
      // A Java class has the same magic, and then a version from 45 up.
      return load<std::uint32_t>(head.data() + 4, std::endian::big) < 45 ? container::universal : container::none;
    case 0x0061736d:
      return container::wasm;
    case 0x4243c0de:
    case 0xdec0170b:
      return container::bitcode;
    default:
      break;
  }
  // A text profile may start with a name like "MZ...", but holds no zero byte.
  if (text.starts_with("MZ") && text.substr(0, container_head_size).find('\0') != std::string_view::npos)
    return container::pe;
  const bool is_plain_coff = text.size() >= 20 && coff_machine_width(load<std::uint16_t>(head.data())) != 0 &&
                             load<std::uint16_t>(head.data() + 16) == 0;
  return is_plain_coff || is_big_coff(text) ? container::coff : container::none;
}

template <class = void>
result<void> read_elf(object_file& object) {
  using namespace binary::detail;
  const result<elf_file> elf = elf_file::parse(object.bytes);
  if (!elf) return elf.error();
  object.order = elf->order();
  object.is_64bit = elf->is_64bit();
  object.is_linked = elf->type() != elf_type::object;
  object.build_id = elf->build_id();
  object.sections.reserve(elf->sections().size());
  for (const elf_section& section : elf->sections()) {
    // Only short names matter, and a bound keeps many sections with one endless name cheap.
    std::size_t length = 0;
    while (length < 256 && section.name[length] != '\0') ++length;
    object.sections.push_back({{section.name, length},
                               section.address,
                               section.size,
                               section.offset,
                               section.type == section_type::no_bits ? 0 : section.size,
                               section.is_packed()});
  }
  return {};
}

template <class = void>
result<void> read_object_headers(object_file& object) {
  switch (object.format) {
    case container::elf:
      return read_elf(object);
    case container::mach_o:
      return read_mach_o(object);
    case container::coff:
    case container::pe:
      return coff_reader<>(object).read();
    case container::wasm:
      return wasm_reader<>(object).read();
    case container::universal:
      return fail(errc::unsupported, {"a universal file; take one architecture out of it with `lipo -thin`"});
    case container::archive:
      return fail(errc::unsupported, {"an archive; name the linked program"});
    case container::bitcode:
      return fail(errc::unsupported, {"LLVM bitcode, as -flto writes; name the linked program"});
    case container::none:
      break;
  }
  return fail(errc::unsupported,
              {"not an ELF, Mach-O, COFF, PE or wasm file", object.bytes.empty() ? ": it is empty"
                                                            : as_text(object.bytes).starts_with("#!")
                                                                ? ": it is a script; name the program that it runs"
                                                                : ""});
}

PROFCORE_DEFINITION result<object_file> parse_object(byte_span bytes, std::string name) {
  object_file object{.name = std::move(name), .bytes = bytes, .format = container_of(bytes)};
  PROFCORE_DETAIL_TRY(in_file(read_object_headers(object), object.name));
  return object;
}

PROFCORE_DEFINITION result<object_file> open_object(const std::string& path, const limits& bounds) {
  result<mapped_file> file = mapped_file::open(path, bounds);
  if (!file) return std::move(file).error();
  result<object_file> object = parse_object(file->bytes(), path);
  if (object) object->file.emplace(*std::move(file));
  return object;
}

PROFCORE_DEFINITION result<byte_span> section_contents(const object_file& object, const object_section& section,
                                                       byte_buffer& scratch, const limits& bounds) {
  if (section.stored_size == 0) return byte_span{};
  cursor in(object.bytes, object.order);
  in.seek(section.offset, "section");
  const cursor stored = in.sub(section.stored_size, "section");
  if (!in) return with_note(in.error(), {" (", quoted{section.name}, ")"}).in_file(object.name);
  if (!section.is_compressed) return stored.rest();
  scratch.clear();
  PROFCORE_DETAIL_TRY(in_file(binary::detail::unpack_elf_section(stored, std::string(section.name).c_str(),
                                                                 object.is_64bit, scratch, bounds),
                              object.name));
  return scratch.bytes();
}

template <class = void>
class object_walker {
 public:
  object_walker(const object_options& options, object_visitor visit) noexcept : options_(options), visit_(visit) {}

  result<void> walk(byte_span bytes, const std::string& name, unsigned depth) {
    const container format = container_of(bytes);
    if (format != container::universal && format != container::archive) {
      const result<object_file> object = parse_object(bytes, name);
      if (!object) return object.error();
      return visit_(*object);
    }
    // The deepest in use is an archive in a universal file. A thin archive could name itself.
    if (depth == 2) return fail(errc::unsupported, {"archives are nested too deeply"}).in_file(name);
    if (format == container::archive) return in_file(walk_archive(bytes, name, depth), name);
    const result<byte_span> part = universal_part(bytes, options_.architecture);
    if (!part) return part.error().in_file(name);
    return walk(*part, name, depth + 1);
  }

 private:
  result<void> walk_archive(byte_span bytes, const std::string& name, unsigned depth) {
    std::uint64_t bitcode_members = 0;
    const auto walk_member = [&](byte_span content, const std::string& label) -> result<void> {
      const container format = container_of(content);
      if (format == container::bitcode) ++bitcode_members;
      if (format == container::bitcode || format == container::none) return {};
      return walk(content, label, depth + 1);
    };
    PROFCORE_DETAIL_TRY(visit_archive(bytes, [&](const archive_member& member) -> result<void> {
      if (member.bytes) return walk_member(*member.bytes, concat({name, "(", member.name, ")"}));
      if (!options_.opens_thin_members)
        return fail(errc::unsupported, {"a thin archive must be read from its file"});
      const bool is_absolute = member.name.starts_with('/') || member.name.find(':') == 1;
      const std::string path =
          concat({is_absolute ? "" : name.substr(0, name.find_last_of("/\\") + 1), member.name});
      const result<mapped_file> file = mapped_file::open(path, options_.limits);
      if (!file) return with_note(file.error(), {" (a member of the thin archive ", name, ")"});
      return walk_member(file->bytes(), path);
    }));
    if (bitcode_members != 0) {
      warn(options_.on_warning, fail(errc::data_loss, {"left out ", counted(bitcode_members, "member"),
                                                       " of LLVM bitcode; name the linked program"})
                                    .in_file(name));
    }
    return {};
  }

  const object_options& options_;
  object_visitor visit_;
};

PROFCORE_DEFINITION result<void> visit_objects(byte_span bytes, const std::string& name,
                                               const object_options& options, object_visitor visit) {
  return object_walker<>(options, visit).walk(bytes, name, 0);
}

}  // namespace profcore::inline v1::detail
