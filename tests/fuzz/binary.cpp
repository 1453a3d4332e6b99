#include <filesystem>
#include <fstream>
#include <random>

#include "profcore/detail/instr/raw/executable_reader.hpp"
#include "profcore/detail/symbol/image.hpp"
#include "support/fuzz.hpp"

namespace binary_fuzz {

using namespace profcore::binary::detail;
using support::require;

constexpr profcore::limits small = {.max_inflated_bytes = 1 << 22};

template <class T>
bool succeeded(const profcore::result<T>& outcome) {
  if (!outcome) support::require_place(outcome.error());
  return static_cast<bool>(outcome);
}

profcore::result<elf_file> parse(std::string_view input) {
  return elf_file::parse(profcore::as_bytes(input), "input", small);
}

profcore::result<image> open(std::string_view input) {
  auto elf = parse(input);
  if (!elf) return elf.error();
  return image::open(*std::move(elf), {.limits = small});
}

/// Asks about every function, and about addresses all through it.
void explore(image& program) {
  const auto functions = program.functions();
  if (!succeeded(functions)) return;
  const auto ranges = (*functions)->all();
  if (!succeeded(ranges)) return;
  std::vector<const binary_function*> all;
  std::vector<source_frame> frames, again;
  std::uint64_t previous = 0;
  for (const function_range* range : *ranges) {
    require(range->begin < range->end, "a range holds code");
    require(all.empty() || previous < range->begin, "ranges rise");
    previous = range->begin;
    const auto& parts = range->function->ranges;
    require(!range->function->name.empty() || program.uses_probes(), "a described function has a name");
    require(range >= parts.data() && range < parts.data() + parts.size(), "a range is one of its function's");
    all.push_back(range->function);
    for (std::uint64_t step = 0; step < 16 && program.has_dwarf(); ++step) {
      const auto dwarf = program.dwarf();
      if (!succeeded(dwarf) ||
          !succeeded((*dwarf)->inline_stack(range->begin + (range->end - range->begin) * step / 16, frames)))
        return;
    }
  }
  // Answers are remembered, which must not change them.
  if (const auto dwarf = program.dwarf(); dwarf && !ranges->empty()) {
    debug_info fresh(*dwarf);
    const std::uint64_t address = ranges->front()->begin;
    if (succeeded((*dwarf)->inline_stack(address, frames)) && succeeded(fresh.inline_stack(address, again)))
      require(frames == again, "another reader finds the same stack");
  }
  const auto probes = program.probes(all);
  if (!succeeded(probes)) return;
  std::uint32_t index = 0, next_probe = 0;
  for (const probe_frame& frame : probes->frames()) {
    require(frame.first_probe == next_probe, "each probe belongs to one frame");
    require(frame.caller == no_index || frame.caller < index, "a caller comes first");
    next_probe += frame.probe_count;
    ++index;
  }
}

template <class Decode>
void sweep(std::string_view input, Decode decode) {
  for (profcore::byte_span rest = profcore::as_bytes(input); !rest.empty();) {
    const decoded next = decode(rest, 0x1000);
    require(next.size >= 1 && next.size <= rest.size(), "an instruction lies within the code");
    if (next.is_valid)
      require(decode(rest.first(next.size), 0x1000) == next, "what follows an instruction is no part of it");
    rest = rest.subspan(next.size);
  }
}

/// Split DWARF is found by its path, so that input goes through a file.
struct scratch_file {
  std::string path =
      (std::filesystem::temp_directory_path() / ("profcore-fuzz-" + std::to_string(std::random_device{}())))
          .string();
  ~scratch_file() { std::remove(path.c_str()); }
};

FUZZ_TARGET(elf, "binary", ".elf") {
  auto elf = parse(input);
  if (!succeeded(elf)) return;
  for (const elf_section& section : elf->sections().first(std::min<std::size_t>(elf->sections().size(), 64)))
    succeeded(elf->contents(section));
  const auto symbols = elf->symbols();
  if (!succeeded(symbols)) return;
  auto code = code_map::open(*elf, *symbols);
  if (!succeeded(code)) return;
  const instruction* previous = nullptr;
  code->for_each(0, max_u64, [&](const instruction& each) {
    require(code->at_or_after(each.address) == &each && code->before(each.address) == previous,
            "the lookups agree");
    previous = &each;
    return true;
  });
}

FUZZ_TARGET(instructions, "binary", "dwarf4-zlib.elf") {
  sweep(input, x86_64_decoder::decode);
  sweep(input, decode_aarch64);
}

FUZZ_TARGET(dwarf, "binary", ".elf") {
  if (auto program = open(input); succeeded(program)) explore(*program);
}

FUZZ_TARGET(probes, "binary", "probes.elf") {
  if (auto program = open(input); succeeded(program) && program->uses_probes()) explore(*program);
}

FUZZ_TARGET(dwarf_package, "binary", ".dwp") {
  static const scratch_file package;
  static const std::string path = profcore::binary::detail::directory_of(__FILE__) + "../fixtures/binary/split.elf";
  std::ofstream(package.path, std::ios::binary) << input;
  auto program = image::open(path, {.dwp_file = package.path, .limits = small});
  support::require_ok(program);
  explore(*program);
}

FUZZ_TARGET(executable, "binary", "-correlated.elf") {
  const auto object = parse_object(profcore::as_bytes(input), "in");
  if (!object) return;
  const auto found = profcore::instr::detail::executable_reader<>::read(*object, {.limits = small});
  if (!succeeded(found)) return;
  require(!found->functions.empty(), "an executable has functions");
  for (const auto& function : found->functions)
    require(function.counter_offset < found->counter_section_size, "counters start in their section");
}

}  // namespace binary_fuzz
