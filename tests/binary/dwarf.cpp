#include <filesystem>
#include <set>

#include "common.hpp"
#include "profcore/detail/dwarf/index_set.hpp"
#include "profcore/detail/symbol/debug_lookup.hpp"
#include "support/made_binary.hpp"

namespace binary_test {
namespace {

/// Every distinct inline stack in a function, as `name:line/declaration line`.
std::set<std::string> stacks_in(image& program, const elf_symbol& function) {
  std::set<std::string> stacks;
  std::vector<source_frame> frames;
  for (std::uint64_t address = function.address; address < function.address + function.size; ++address) {
    must(must(program.dwarf())->inline_stack(address, frames));
    std::string text;
    for (const source_frame& frame : frames)
      text += concat({text.empty() ? "" : " ", frame.function, ":", frame.line, "/", frame.declaration_line});
    stacks.insert(text);
  }
  return stacks;
}

/// The first error in reading all of a binary's DWARF.
result<void> read_everything(image program) {
  const auto functions = program.functions();
  if (!functions) return functions.error();
  const auto ranges = (*functions)->all();
  if (!ranges) return ranges.error();
  std::vector<source_frame> frames;
  for (const function_range* range : *ranges) {
    if (auto found = (*program.dwarf())->inline_stack(range->begin, frames); !found) return found.error();
  }
  return {};
}

TEST_CASE("a set of indices finds its last member across words and groups of words") {
  constexpr std::uint32_t bound = 13000;
  index_set members(bound);
  const std::set<std::uint32_t> expected{70, 127, 128, 300, 4095, 4100, 12400};
  for (const std::uint32_t each : expected) members.insert(each);
  std::uint32_t last = no_index, wrong = 0;
  for (std::uint32_t i = 0; i < bound; ++i) {
    if (expected.contains(i)) last = i;
    wrong += members.last_up_to(i) != last ? 1U : 0U;
  }
  CHECK(wrong == 0);
}

TEST_CASE("inline stacks in DWARF 4 and 5, 64-bit DWARF, compressed, split, and both byte orders") {
  for (const char* name : {"dwarf5", "dwarf4-zlib", "aarch64-big", "powerpc", "split"}) {
    INFO(std::string(name));
    image program = must(image::open(binary_fixture(name)));
    // AArch64 multiplies and adds in one instruction, which leaves `square` none of its own.
    const std::string inlined =
        name == std::string("aarch64-big") ? "sum_of_squares:6/4" : "sum_of_squares:6/4 square:2/2";
    const auto in_main = stacks_in(program, symbol_named(program, "main"));
    CHECK(in_main.contains("main:9/8 " + inlined));
    CHECK(in_main.contains("main:10/8"));
    CHECK_FALSE(in_main.contains(""));
    CHECK(stacks_in(program, symbol_named(program, "weigh")).contains("weigh:9/7 " + inlined));
    CHECK(stacks_in(program, symbol_named(program, "values")) == std::set<std::string>{""});
  }
}

TEST_CASE("discriminators belong to the line and to the call that was inlined") {
  image program = must(image::open(binary_fixture("dwarf5")));
  const elf_symbol main = symbol_named(program, "main");
  bool on_line = false, on_call = false;
  std::vector<source_frame> frames;
  for (std::uint64_t address = main.address; address < main.address + main.size; ++address) {
    must(must(program.dwarf())->inline_stack(address, frames));
    on_line |= frames.size() == 2 && frames[1].discriminator != 0;
    on_call |= frames.size() == 3 && frames[1].discriminator != 0 && frames[2].discriminator == 0;
  }
  CHECK((on_line && on_call));
}

TEST_CASE("functions are grouped by name across units, and dropped ones are left out") {
  image program = must(image::open(binary_fixture("dwarf5")));
  function_map& functions = *must(program.functions());
  const elf_symbol second = symbol_named(program, "adjust", 1);
  const function_range* range = must(functions.find(second.address + second.size - 1));
  REQUIRE(range != nullptr);
  CHECK((range->begin == second.address && range->end == second.address + second.size && range->is_entry));
  CHECK(range->function->name == "adjust");
  REQUIRE(range->function->ranges.size() == 2);
  CHECK(range->function->ranges[0].begin == symbol_named(program, "adjust").address);
  CHECK(must(functions.find(1)) == nullptr);

  std::multiset<std::string_view> names;
  for (const function_range* each : must(functions.all())) names.insert(each->function->name);
  CHECK(names == std::multiset<std::string_view>{"adjust", "adjust", "complain", "main", "weigh"});
}

TEST_CASE("with several ranges, only one whose symbol has the function's name is an entry") {
  altered_fixture file("dwarf5");
  image whole = file.open();
  const elf_symbol symbol = symbol_named(whole, "adjust");
  file.bytes[static_cast<std::size_t>(symbol.name - file.bytes.data())] = 'A';
  image program = file.open();
  const function_range* range = must(must(program.functions())->find(symbol.address));
  CHECK(range->function->ranges.size() == 2);
  CHECK_FALSE(range->is_entry);
}

TEST_CASE("a large function that the linker moved to address 0 does not hide real code") {
  made_binary made;
  made.add_unit({{"dropped", 0, 0x2000}});
  made.add_unit({{"kept", made_binary::text_address}});
  const std::string bytes = made.bytes();
  image program = must(image::open(must(elf_file::parse(as_bytes(bytes)))));
  const auto stacks = stacks_in(program, symbol_named(program, "kept"));
  CHECK(stacks.size() == 16);
  CHECK((stacks.contains("kept:11/10") && stacks.contains("kept:12/10 inlinee:12/0") &&
         stacks.contains("kept:26/10")));
}

TEST_CASE("overlaps that would take quadratic time are refused") {
  // Every function spans the symbols of all the later ones, and one of those has a very long name.
  std::vector<made_binary::function> functions;
  functions.reserve(1000);
  for (std::uint64_t i = 0; i < 1000; ++i)
    functions.push_back({"f" + std::to_string(i), made_binary::text_address + 16 * i, 16 * (1002 - i)});
  functions.back().name.append(1 << 20, 'x');
  made_binary made;
  made.add_unit(functions);
  const std::string bytes = made.bytes();
  CHECK(must_fail(read_everything(must(image::open(must(elf_file::parse(as_bytes(bytes))))))).code() ==
        errc::limit_exceeded);
}

TEST_CASE("numbers of each length read the same, whether or not more bytes follow") {
  for (const std::size_t spare : {0U, 8U}) {
    for (unsigned bits = 0; bits < 63; ++bits) {
      byte_buffer bytes;
      bytes.put_uleb(std::uint64_t{0xd3a5'96c7'e1b4'f28d} >> (63 - bits));
      bytes.put_repeated('\xff', spare);
      dwarf_cursor quick{cursor(bytes.bytes())}, signs = quick, plain = quick;
      CHECK(signs.signed_number("n") == static_cast<std::uint64_t>(cursor(plain).sleb("n")));
      CHECK(quick.number("n") == plain.uleb("n"));
      CHECK((quick.remaining() == spare && signs.remaining() == spare));
    }
    const std::string three = "\1\2\3" + std::string(spare, '\xff');
    CHECK(dwarf_cursor{cursor(as_bytes(three))}.sized(3, "n") == 0x030201);
    CHECK(dwarf_cursor{cursor(as_bytes(three), std::endian::big)}.sized(3, "n") == 0x010203);
  }
}

TEST_CASE("addresses are sorted stably by all their bytes") {
  std::vector<address_range> ranges(100);
  for (std::uint32_t i = 0; i < ranges.size(); ++i) ranges[i] = {std::uint64_t{i % 7 * 36} << (i % 5 * 14), 0, i};
  std::vector<address_range> expected = ranges;
  std::stable_sort(expected.begin(), expected.end(),
                   [](const address_range& a, const address_range& b) { return a.begin < b.begin; });
  sort_by(ranges, &address_range::begin);
  for (std::size_t i = 0; i < ranges.size(); ++i) CHECK(ranges[i].owner == expected[i].owner);
}

TEST_CASE("the suffixes that compilers add") {
  CHECK(canonical_name("f.part.0.llvm.123") == "f");
  CHECK(canonical_name("f.llvm.1.cold") == "f.llvm.1.cold");
  CHECK(canonical_name("f.__uniq.42") == "f.__uniq.42");
  CHECK(source_name("f.isra.0.cold") == "f");
}

TEST_CASE("the other families get columns, and annotated variables with their functions") {
  elf_file program = must(elf_file::open(binary_fixture("dwarf-correlated")));
  debug_lookup lookup = must(debug_lookup::open(program, {}));
  std::set<std::string> seen;
  must(lookup.for_each_annotated_variable("__profc_", true, [&](const annotated_variable& each) {
    REQUIRE(each.annotations.size() == 3);
    seen.insert(concat({each.name, " ", each.annotations[0].text, " ", each.function, " ",
                        each.file.substr(directory_of(each.file).size()), ":", each.line}));
    return result<void>{};
  }));
  CHECK(seen.contains("__profc_main main main first.c:8"));

  image plain = must(image::open(binary_fixture("dwarf5")));
  const elf_symbol main = symbol_named(plain, "main");
  lookup = must(debug_lookup::open(plain.elf(), {}));
  std::vector<source_frame> frames;
  for (std::uint64_t at = main.address; frames.size() < 3 && at < main.address + main.size; ++at)
    must(lookup.inline_stack(at, frames));
  REQUIRE(frames.size() == 3);
  CHECK(concat({frames[0].column, " ", frames[1].column, " ", frames[2].column}) == "15 44 75");
}

TEST_CASE("a unit that is not asked about is not read") {
  altered_fixture file("dwarf5");
  file.at(".debug_info", to_size(file.section(".debug_info").size) - 1) = 0x7f;
  image program = file.open();
  CHECK(must(must(program.functions())->find(symbol_named(program, "main").address))->function->name == "main");
  CHECK(stacks_in(program, symbol_named(program, "main")).contains("main:10/8"));
  check_mentions(must_fail(must(program.functions())->find(symbol_named(program, "weigh").address)),
                 "no abbreviation has the code 127");
}

TEST_CASE("damaged DWARF is an error with its section and offset") {
  const struct {
    const char* section;
    std::size_t offset;
    char value;
    const char* message;
  } cases[] = {{".debug_info", 2, 1, "damaged DWARF at .debug_info+0x4: unit is cut short"},
               {".debug_info", 4, 9, ".debug_info+0x0: the unit has version 9"},
               {".debug_info", 7, 3, ".debug_info+0x0: the unit has addresses of 3 bytes"},
               {".debug_info", 12, 99, ".debug_info+0xc: no abbreviation has the code 99"},
               {".debug_abbrev", 4, 0x70, ".debug_abbrev+0x3: unknown form 0x70"},
               {".debug_line", 16, 0, ".debug_line+0x0: the line table has line range 0"}};
  for (const auto& each : cases) {
    altered_fixture file("dwarf5");
    file.at(each.section, each.offset) = each.value;
    const diagnostic error = must_fail(read_everything(file.open()));
    check_mentions(error, each.message);
    CHECK(error.file() == "altered");
    CHECK(error.where().offset - file.section(each.section).offset <= 12);
  }
  CHECK(must_fail(read_everything(altered_fixture("dwarf5").open({.limits = {.max_nesting = 2}}))).code() ==
        errc::limit_exceeded);
}

TEST_CASE("any altered byte of DWARF gives an answer, or an error with a place") {
  altered_fixture file("dwarf5");
  std::size_t errors = 0;
  for (const char* name :
       {".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists", ".debug_str_offsets"}) {
    const elf_section section = file.section(name);
    for (char& byte : std::span(file.bytes).subspan(to_size(section.offset), to_size(section.size))) {
      const char kept = std::exchange(byte, static_cast<char>(byte ^ 0xc1));
      if (const result<void> outcome = read_everything(file.open()); !outcome) {
        ++errors;
        check_mentions(outcome.error(), " DWARF at .debug_");
      }
      byte = kept;
    }
  }
  CHECK(errors > 100);
}

TEST_CASE("missing or foreign debug information says what to do") {
  altered_fixture bare("dwarf5");
  bare.rename(".debug_info");
  check_mentions(must_fail(bare.open().functions()), "it has no debug information; build it with -g");
  must(read_everything(bare.open({.debug_file = binary_fixture("dwarf5")})));
  const diagnostic foreign =
      must_fail(image::open(binary_fixture("dwarf5"), {.debug_file = binary_fixture("probes")}));
  CHECK(foreign.code() == errc::wrong_binary);

  const altered_fixture split("split");
  check_mentions(must_fail(read_everything(split.open())), ".dwo' is missing");
  check_mentions(must_fail(read_everything(split.open({.dwp_file = "absent.dwp"}))), "absent.dwp: cannot open");
  must(read_everything(split.open({.dwp_file = binary_fixture("split") + ".dwp"})));
}

TEST_CASE("a debug file is found by build id, and one of another build is passed over") {
  const scratch_directory root;
  elf_file program = must(elf_file::open(binary_fixture("dwarf5")));
  const std::string id = hex_string(program.build_id()), folder = root / (".build-id/" + id.substr(0, 2));
  std::filesystem::create_directories(folder);
  for (const bool is_ours : {false, true}) {
    write_file(folder + "/" + id.substr(2) + ".debug", read_file(binary_fixture(is_ours ? "dwarf5" : "probes")));
    CHECK(find_debug_file(program, {}, root.path()).has_value() == is_ours);
  }
}

}  // namespace
}  // namespace binary_test
