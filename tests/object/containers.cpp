#include "profcore/detail/object/object_file.hpp"
#include "support/test.hpp"

namespace object_test {

using namespace profcore;
using namespace profcore::detail;
using namespace support;

std::string path_of(const std::string& name) { return fixture("coverage/containers/" + name); }

result<std::vector<std::string>> objects_in(const std::string& bytes, const std::string& name,
                                            const object_options& options = {}) {
  std::vector<std::string> names;
  PROFCORE_DETAIL_TRY(visit_objects(as_bytes(bytes), name, options, [&](const object_file& object) {
    if (object.find(profile_section::coverage_units) == nullptr) fail_test("no mapping in " + object.name);
    names.push_back(object.name + (object.build_id.empty() ? "" : " with an id"));
    return result<void>{};
  }));
  return names;
}

std::string member(std::string name, const std::string& content, bool is_stored = true) {
  name.resize(48, ' ');
  name += std::to_string(content.size());
  name.resize(58, ' ');
  return name + "`\n" + (is_stored ? content + std::string(content.size() % 2, '\n') : "");
}

TEST_CASE("every container gives its sections, width and byte order") {
  const struct {
    const char* name;
    container format;
    bool is_64bit, is_linked;
    std::endian order = std::endian::little;
  } files[] = {{"elf-i386.o", container::elf, false, false},
               {"elf-big-endian.o", container::elf, true, false, std::endian::big},
               {"macho-arm64.o", container::mach_o, true, false},
               {"coff.obj", container::coff, true, false},
               {"pe.exe", container::pe, true, true},
               {"linked.wasm", container::wasm, false, true}};
  for (const auto& file : files) {
    INFO(std::string(file.name));
    const object_file object = must(open_object(path_of(file.name), {}));
    CHECK((object.format == file.format && object.order == file.order));
    CHECK((object.is_64bit == file.is_64bit && object.is_linked == file.is_linked));
    REQUIRE(object.find(profile_section::names) != nullptr);
    REQUIRE(object.find(profile_section::coverage_units) != nullptr);
    byte_buffer scratch;
    const byte_span units =
        must(section_contents(object, *object.find(profile_section::coverage_units), scratch, {}));
    CHECK(load<std::uint32_t>(&units[12], object.order) == 6);  // The mapping's version, less one.
  }
}

TEST_CASE("archives give each object, and pass over other members") {
  CHECK(must(objects_in(read_file(path_of("gnu.a")), "a")) ==
        std::vector<std::string>{"a(first.o)", "a(common.o)"});
  CHECK(must(objects_in(read_file(path_of("darwin.a")), "a")).at(1) == "a(common-macho.o)");
  CHECK(must(objects_in(read_file(path_of("coff.lib")), "a")).size() == 2);

  const std::string object = read_file(path_of("elf-i386.o"));
  std::vector<diagnostic> warnings;
  const std::string mixed = "!<arch>\n" + member("//", "a-rather-long-name.o/\n") + member("notes/", "odd") +
                            member("lto.o/", "BC\xc0\xde....") + member("/0", object);
  CHECK(must(objects_in(mixed, "a", {.on_warning = [&](const diagnostic& each) { warnings.push_back(each); }})) ==
        std::vector<std::string>{"a(a-rather-long-name.o)"});
  check_mentions(warnings.at(0), "1 member of LLVM bitcode");
  check_mentions(must_fail(objects_in(mixed.substr(0, mixed.size() - 9), "a")), "archive member is cut short");
}

TEST_CASE("a thin archive's members lie beside it") {
  const scratch_directory directory;
  const std::string object = read_file(path_of("elf-i386.o"));
  const std::string thin = "!<thin>\n" + member("x.o/", object, false);
  check_mentions(must_fail(objects_in(thin, directory / "thin.a")), "a member of the thin archive");
  write_file(directory / "x.o", object);
  CHECK(must(objects_in(thin, directory / "thin.a")) == std::vector{directory / "x.o"});
  write_file(directory / "x.o", thin);
  check_mentions(must_fail(objects_in(thin, directory / "thin.a")), "nested too deeply");
}

TEST_CASE("a universal file needs an architecture") {
  const std::string bytes = read_file(path_of("macho-universal"));
  CHECK(must(objects_in(bytes, "u", {.architecture = "arm64"})) == std::vector<std::string>{"u with an id"});
  check_mentions(must_fail(objects_in(bytes, "u")), "(x86_64, arm64)");
  check_mentions(must_fail(objects_in(bytes, "u", {.architecture = "ppc"})), "no architecture 'ppc'");
}

TEST_CASE("what is no object is named") {
  check_mentions(must_fail(parse_object(as_bytes("#!/bin/sh\n"), "x")), "x: not an ELF, Mach-O");
  check_mentions(must_fail(parse_object(as_bytes("BC\xc0\xde...."), "x")), "bitcode");
  CHECK(container_of(as_bytes("MZ_function\n# Func Hash:\n1\n")) == container::none);
}

}  // namespace object_test
