#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/instr/raw_run.hpp"
#include "profcore/detail/instr/scan_extras.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/input.hpp"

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
    const result<const executable*> binary = find_executable(*module, options);
    if (!binary) return binary.error();
    PROFCORE_DETAIL_TRY(Widths::choose(*module, [&]<class IntPtrT, class Counter>() {
      return visit.template operator()<IntPtrT, Counter>(*module, *binary, in);
    }));
  } while (skip_to_next_module(in));
  return {};
}

/// Hands each record of a module to `take`. `values` begins with those of `sites`, and is moved past them.
template <counter_policy Counter>
result<void> deliver_raw_records(const raw_module& module, const raw_layout& layout,
                                 std::span<const run_values::site> sites, const value_count*& values,
                                 record_sink_ref<record> take) {
  record_builder<> built;
  auto filled = sites.begin();
  std::uint32_t site = 0;
  for (const raw_function& function : layout.functions) {
    built.clear();
    load_counters<Counter>(module, function, built);
    for (std::size_t kind = 0; kind < value_kind_count; ++kind) {
      for (std::size_t i = 0; i < function.sites[kind]; ++i, ++site) {
        const bool is_filled = filled != sites.end() && filled->number == site;
        built.site_lengths[kind].push_back(is_filled ? filled++->length : 0);
        for (std::uint32_t j = 0; j < built.site_lengths[kind].back(); ++j) built.values[kind].push_back(*values++);
      }
    }
    record view = built.view(function.name, function.name_hash, function.hash);
    view.bitmap = {reinterpret_cast<const std::uint8_t*>(module.bitmap_section.data()) + function.bitmap_offset,
                   function.bitmap_bytes};
    PROFCORE_DETAIL_TRY(take(view));
  }
  return {};
}

/// A module whose records wait for the rest of the file, which may name their call targets.
struct scanned_module {
  raw_module module;
  raw_layout layout;
  std::size_t first_site, end_of_sites;
  void (address_map<>::*follow)(const raw_module&);
  result<void> (*deliver)(const raw_module&, const raw_layout&, std::span<const run_values::site>,
                          const value_count*&, record_sink_ref<record>);
};

template <class Widths>
result<metadata> scan_raw_file(input& in, record_sink_ref<record> take, const read_options& options,
                               scan_extras& extras) {
  const result<byte_span> file = in.whole();
  if (!file) return file.error();
  impossible_counts suspects;
  const auto look_and_take = [&](const record& each) {
    suspects.look_at(each);
    return take(each);
  };
  raw_metadata_builder<> facts;
  std::vector<std::string> vtable_names;
  std::vector<scanned_module> modules;
  run_values run;
  memory_budget budget(options.limits);
  const auto scan_module = [&]<class IntPtrT, class Counter>(const raw_module& module, const executable* binary,
                                                             cursor& rest) -> result<void> {
    if (module.start.offset == 0) extras.is_ir = module.kind.ir;
    result<raw_layout> layout =
        layout_decoder<>::decode(module, binary, read_raw_function<IntPtrT>, options.limits);
    if (!layout) return layout.error();
    if (!modules.empty() && !budget.spend(layout->result_bytes + layout->name_text.size()))
      return budget.error(module.start);
    const std::size_t first_site = run.sites.size();
    address_map<> addresses;
    PROFCORE_DETAIL_TRY(read_run_values<IntPtrT>(rest, module, *layout, addresses, run, options.on_warning));
    PROFCORE_DETAIL_TRY(facts.add(module, *layout, options.on_warning));
    for (std::string& name : layout->vtable_names) vtable_names.push_back(std::move(name));
    modules.push_back({module, std::move(*layout), first_site, run.sites.size(),
                       &address_map<>::template follow<IntPtrT>, deliver_raw_records<Counter>});
    return {};
  };
  PROFCORE_DETAIL_TRY(for_each_module<Widths>(*file, options, scan_module));
  if (modules.size() > 1 && !run.foreign.empty()) {
    for (const scanned_module& each : modules) {
      address_map<> addresses;
      (addresses.*each.follow)(each.module);
      run.foreign.look_in(addresses);
    }
    run.foreign.fill_in(run.values);
  }
  const value_count* values = run.values.data();
  for (const scanned_module& each : modules) {
    const auto sites = std::span(run.sites).subspan(each.first_site, each.end_of_sites - each.first_site);
    PROFCORE_DETAIL_TRY(each.deliver(each.module, each.layout, sites, values, look_and_take));
  }
  suspects.warn(options.on_warning);
  metadata all = facts.finish();
  all.vtable_names = std::move(vtable_names);
  return all;
}

}  // namespace profcore::inline v1::instr::detail
