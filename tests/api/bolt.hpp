// Every public name of <profcore/bolt.hpp>. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::bolt {

using namespace profcore::bolt;

inline profile make_profile() {
  const header described{.binary_name = "",
                         .build_id = "",
                         .origin = "",
                         .events = "",
                         .has_branches = true,
                         .has_samples = false,
                         .has_memory_events = false,
                         .is_bolted = false,
                         .dfs_order = false,
                         .hashes = hash_function::std_hash};
  const call site{.offset = 0,
                  .callee = 0,
                  .count = 0,
                  .mispredicted = 0,
                  .entry = 0,
                  .probe = 0,
                  .probe_node = 0,
                  .is_indirect = false};
  const block part{.id = 0,
                   .instructions = 0,
                   .hash = 0,
                   .executions = 0,
                   .events = 0,
                   .calls = {site},
                   .successors = {successor{.block = 0, .count = 0, .mispredicted = 0}},
                   .probes = {probe_group{.nodes = {}, .blocks = {}, .calls = {}, .indirect_calls = {}}},
                   .flat_probes = {flat_probe{.guid = 0, .id = 0, .type = 0}}};
  const function body{.name = "",
                      .id = 0,
                      .hash = 0,
                      .executions = 0,
                      .external_entries = 0,
                      .block_count = 0,
                      .blocks = {part},
                      .inline_tree = {inline_node{.guid = 0, .checksum = 0, .parent = 0, .call_site = 0}},
                      .guid = 0,
                      .checksum = 0};
  const basic_site<std::uint32_t> place{.offset = 0, .symbol = 0, .kind = site_kind::no_symbol};
  const record line = basic_record<std::uint32_t>{
      .from = place, .to = place, .count = weight_of(body), .mispredicted = 0, .type = record_type::branch};
  (void)hash_function::xxh3, (void)site_kind::symbol, (void)site_kind::local_symbol, (void)record_type::sample,
      (void)record_type::memory;
  return {.format = profcore::file_format::bolt_yaml,
          .header = described,
          .functions = {body},
          .symbols = {},
          .records = {line}};
}

inline bool read_merge_and_write(profcore::memory_stream& in, profcore::memory_sink& out) {
  merger sum{merge_options{}};
  const write_options options{.format = profcore::file_format::bolt_fdata, .for_llvm = 22, .on_warning = {}};
  return *read(in) == *load("") && scan(in, [](const function&) {}) && scan(in, [](const record_view&) {}) &&
         sum.add(in, 1) && sum.add(make_profile(), 1) && sum.add(merger()) && write(*sum.finish(), out, options) &&
         sum.conflicts().empty() && save(*merge({}, {}, profcore::inline_executor()), "", options);
}

inline double inspect(const profile& any) {
  const summary totals = summarize(any);
  const function_summary& first = totals.functions.at(0);
  const overlap_report alike = *overlap(any, any);
  return alike.edges + alike.blocks + alike.functions +
         static_cast<double>(totals.blocks + totals.records + totals.weight + totals.calls + totals.mispredicted +
                             totals.memory_events + first.name.size() + first.executions + first.weight +
                             first.calls + alike.shared_functions + alike.mismatched_functions +
                             alike.base_only_functions + alike.test_only_functions);
}

}  // namespace api::bolt
