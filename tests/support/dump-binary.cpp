// Prints what profcore finds in a binary, in forms that scripts compare with LLVM's programs.
//
//   dump-binary code|stacks|functions|probes BINARY [DEBUG_FILE [DWP_FILE]]
#include <cstdio>
#include <cstdlib>

#include "profcore/detail/symbol/image.hpp"

namespace {

using namespace profcore;
using namespace profcore::binary::detail;

template <class T>
T must(result<T>&& outcome) {
  if (!outcome) {
    std::fprintf(stderr, "%s\n", outcome.error().text().c_str());
    std::exit(1);
  }
  if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

void print(pieces line) { std::puts(concat(line).c_str()); }

/// Sweeps from where llvm-objdump does, so that stripped libraries can be compared too.
void print_code(elf_file& elf) {
  std::vector<elf_symbol> symbols = must(elf.symbols());
  if (symbols.empty()) symbols = must(elf.symbols(section_type::dynamic_symbols));
  for (const elf_section& section : elf.sections())
    symbols.push_back({.address = section.address, .in_code = section.is_code()});
  static constexpr const char* kinds[] = {"other", "call", "ret", "jump", "indirect", "conditional"};
  must(code_map::open(elf, symbols)).for_each(0, max_u64, [](const instruction& each) {
    print({hex{each.address}, " ", each.size, " ", kinds[static_cast<int>(each.kind)], " ", hex{each.target}});
    return true;
  });
}

void print_stacks(image& program) {
  debug_info& dwarf = *must(program.dwarf());
  std::vector<source_frame> frames;
  must(program.code())->for_each(0, max_u64, [&](const instruction& each) {
    must(dwarf.inline_stack(each.address, frames));
    std::string line = concat({hex{each.address}});
    for (const source_frame& frame : frames) {
      line +=
          concat({" @ ", frame.function, " ", frame.line, " ", frame.declaration_line, " ", frame.discriminator});
    }
    print({line});
    return true;
  });
}

void print_functions(image& program) {
  for (const function_range* range : must(must(program.functions())->all())) {
    print({hex{range->begin}, " ", range->end - range->begin, range->is_entry ? " entry " : " part ",
           range->function->name});
  }
}

void print_probes(image& program) {
  std::vector<const binary_function*> functions;
  for (const function_range* range : must(must(program.functions())->all())) functions.push_back(range->function);
  const probe_map probes = must(program.probes(functions));
  static constexpr const char* kinds[] = {"Block", "IndirectCall", "DirectCall"};
  std::vector<std::pair<const pseudo_probe*, const probe_frame*>> all;
  for (const probe_frame& frame : probes.frames()) {
    for (const pseudo_probe& probe : probes.probes_of(frame)) all.emplace_back(&probe, &frame);
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.first->address < b.first->address; });
  for (const auto& [probe, leaf] : all) {
    std::string context;
    for (const probe_frame* frame = leaf; frame->caller != no_index; frame = &probes.frames()[frame->caller]) {
      context = concat({" @ ", probes.frames()[frame->caller].function.name, ":", frame->call_site, context});
    }
    print({hex{probe->address}, " FUNC: ", leaf->function.name, " Index: ", probe->index,
           probe->discriminator != 0 ? concat({" Discriminator: ", probe->discriminator}) : "",
           " Type: ", kinds[static_cast<int>(probe->kind) % 3], context.empty() ? "" : " Inlined:", context});
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const std::string_view what = arguments[1];
  image program = must(image::open(
      arguments[2], {.debug_file = count > 3 ? arguments[3] : "", .dwp_file = count > 4 ? arguments[4] : ""}));
  if (what == "code") print_code(program.elf());
  if (what == "stacks") print_stacks(program);
  if (what == "functions") print_functions(program);
  if (what == "probes") print_probes(program);
}
