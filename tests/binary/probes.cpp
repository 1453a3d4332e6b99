#include "common.hpp"

namespace binary_test {
namespace {

result<probe_map> probes_of_function(image& program, std::string_view name) {
  const binary_function* wanted[] = {
      must(must(program.functions())->find(symbol_named(program, name).address))->function};
  return program.probes(wanted);
}

template <class Accepts>
std::size_t count_probes(const probe_map& probes, Accepts accepts) {
  std::size_t count = 0;
  for (const probe_frame& frame : probes.frames()) {
    for (const pseudo_probe& each : probes.probes_of(frame)) count += accepts(each) ? 1U : 0U;
  }
  return count;
}

auto lies_in(const elf_symbol& symbol) {
  return [symbol](const pseudo_probe& each) { return each.address - symbol.address < symbol.size; };
}

TEST_CASE("the probes of the functions asked for, with their inline trees") {
  image program = must(image::open(binary_fixture("probes")));
  REQUIRE(program.uses_probes());
  const probe_map probes = must(probes_of_function(program, "main"));
  const elf_symbol main = symbol_named(program, "main");
  CHECK(count_probes(probes, std::not_fn(lies_in(main))) == 0);
  REQUIRE(probes.frames().size() == 3);
  const char* const names[] = {"main", "sum_of_squares", "square"};
  for (std::uint32_t index = 0; index < 3; ++index) {
    const probe_frame& frame = probes.frames()[index];
    CHECK(frame.function.name == names[index]);
    CHECK(frame.function.guid == name_hash(names[index]));
    CHECK(frame.function.checksum != 0);
    CHECK(frame.caller == index - 1);
    CHECK((frame.call_site != 0) == (index != 0));
    CHECK(probes.probes_of(frame)[0].index == 1);
  }
  must(program.code())->for_each(main.address, main.address + main.size, [&](const instruction& each) {
    const auto calls_here = [&](const pseudo_probe& probe) {
      return probe.address == each.address && probe.is_call();
    };
    CHECK((count_probes(probes, calls_here) != 0) == (each.kind == instruction_kind::call));
    return true;
  });
}

TEST_CASE("static functions that share a name each keep their probes") {
  image program = must(image::open(binary_fixture("probes")));
  const probe_map probes = must(probes_of_function(program, "adjust"));
  const elf_symbol branching = symbol_named(program, "adjust", 0), straight = symbol_named(program, "adjust", 1);
  CHECK(count_probes(probes, lies_in(branching)) > 1);
  CHECK(count_probes(probes, lies_in(straight)) == 1);
}

TEST_CASE("with probes, symbols stand in for missing DWARF") {
  altered_fixture file("probes");
  file.rename(".debug_info");
  image program = file.open();
  CHECK(must(probes_of_function(program, "weigh")).frames()[0].function.name == "weigh");
  CHECK(must(must(program.functions())->all()).size() == 6);
  CHECK(must_fail(file.open({.use_probes = false}).functions()).code() == errc::needs_binary);
}

TEST_CASE("damaged probes are an error with a place") {
  altered_fixture file("probes");
  file.rename(".debug_info");
  image shallow = file.open({.limits = {.max_nesting = 1}});
  CHECK(must_fail(probes_of_function(shallow, "main")).code() == errc::limit_exceeded);
  file.at(".pseudo_probe_desc", 16) = '\xff';
  image program = file.open();
  const diagnostic error = must_fail(probes_of_function(program, "main"));
  check_mentions(error, "probe descriptor is cut short");
  CHECK(error.where().offset == file.section(".pseudo_probe_desc").offset + 18);
}

}  // namespace
}  // namespace binary_test
