#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/instr/raw/run.hpp"

namespace profcore::inline v1::instr::detail {

/// The one run-time switch: calls `visit.operator()<IntPtrT, Counter>()` with the module's widths.
struct any_widths {
  template <class Visit>
  static result<void> choose(const raw_header& head, Visit visit) {
    const bool single_byte = head.counter_width() == 1;
    if (head.pointer_size == 8) {
      return single_byte ? visit.template operator()<std::uint64_t, byte_coverage>()
                         : visit.template operator()<std::uint64_t, counter64>();
    }
    return single_byte ? visit.template operator()<std::uint32_t, byte_coverage>()
                       : visit.template operator()<std::uint32_t, counter64>();
  }
};

/// In place of the switch, for a caller who has named the widths.
template <address_width IntPtrT, counter_policy Counter>
struct fixed_widths {
  template <class Visit>
  static result<void> choose(const raw_header& head, Visit visit) {
    if (head.pointer_size == sizeof(IntPtrT) && head.counter_width() == Counter::width) {
      return visit.template operator()<IntPtrT, Counter>();
    }
    return fail(errc::unsupported, head.start,
                {"expected ", 8 * sizeof(IntPtrT), "-bit pointers and ", Counter::width, "-byte counters, found ",
                 8 * head.pointer_size, "-bit pointers and ", head.counter_width(), "-byte counters"});
  }
};

/// Calls `visit.operator()<IntPtrT, Counter>(module, binary, rest)` for each module of a raw file. `binary` is null
/// unless the module is correlated. `rest` is at its value data, which `visit` reads.
template <class Widths, class Visit>
result<void> for_each_module(byte_span file, const read_options& options, Visit visit) {
  cursor in(file, raw_byte_order(file));
  do {
    const result<raw_module> module = read_raw_module(in);
    if (!module) return module.error();
    const result<const executable*> binary = module->correlated ? find_executable(*module, options) : nullptr;
    if (!binary) return binary.error();
    PROFCORE_DETAIL_TRY(Widths::choose(*module, [&]<class IntPtrT, class Counter>() {
      return visit.template operator()<IntPtrT, Counter>(*module, *binary, in);
    }));
  } while (skip_to_next_module(in));
  return {};
}

/// Decodes and checks a whole file. Records wait for its end, since a later module may name their call targets.
template <class Widths>
result<void> decode_raw_file(byte_span bytes, const read_options& options, raw_file& out) {
  struct module_values {
    raw_module module;
    void (address_map<>::*follow)(const raw_module&);
    std::size_t end_of_sites;
  };
  raw_metadata_builder<> facts;
  std::vector<std::string> vtable_names;
  std::vector<module_values> valued;
  run_values run;
  memory_budget budget(options.limits);
  const auto add_module = [&]<class IntPtrT, class>(const raw_module& module, const executable* binary,
                                                    cursor& rest) -> result<void> {
    result<raw_layout> layout =
        layout_decoder<>::decode(module, binary, read_raw_function<IntPtrT>, options.limits);
    if (!layout) return layout.error();
    if (!valued.empty() && !budget.spend(layout->result_bytes + layout->name_text.size()))
      return budget.error(module.start);
    address_map<> addresses;
    PROFCORE_DETAIL_TRY(read_run_values<IntPtrT>(rest, module, *layout, addresses, run, options.on_warning));
    PROFCORE_DETAIL_TRY(facts.add(module, *layout, options.on_warning));
    for (std::string& name : layout->vtable_names) vtable_names.push_back(std::move(name));
    valued.push_back({module, &address_map<>::template follow<IntPtrT>, run.sites.size()});
    out.modules.push_back({std::move(layout->functions), std::vector<value_site>(layout->site_count),
                           module.counter_section, module.bitmap_section, module.uniform_section, module.order,
                           module.counter_width(), layout->most_counters, std::move(layout->name_text)});
    return {};
  };
  PROFCORE_DETAIL_TRY(for_each_module<Widths>(bytes, options, add_module));
  if (valued.size() > 1 && !run.foreign.empty()) {
    for (const module_values& each : valued) {
      address_map<> addresses;
      (addresses.*each.follow)(each.module);
      run.foreign.look_in(addresses);
    }
    run.foreign.fill_in(run.values);
  }
  out.values = std::move(run.values);
  const value_count* values = out.values.data();
  for (std::size_t module = 0, site = 0; module < valued.size(); ++module) {
    for (; site < valued[module].end_of_sites; ++site) {
      const auto [number, length] = run.sites[site];
      out.modules[module].sites[number] = {std::exchange(values, values + length), length};
    }
  }
  out.facts = facts.finish();
  out.facts.vtable_names = std::move(vtable_names);
  return {};
}

}  // namespace profcore::inline v1::instr::detail
