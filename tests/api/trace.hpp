#pragma once

#include <profcore/profcore.hpp>

// Uses every public name of profcore::trace. It is compiled, not run.
namespace api::trace {

namespace trace = profcore::trace;

static_assert(trace::symbolizer<trace::elf_symbolizer> && trace::listing_symbolizer<trace::elf_symbolizer> &&
              trace::probe_symbolizer<trace::elf_symbolizer>);
static_assert(trace::sample_sink<trace::aggregator<trace::elf_symbolizer, std::uint32_t>, std::uint32_t> &&
              trace::sample_sink<trace::compactor<profcore::memory_sink>>);

inline bool reading(profcore::memory_stream in) {
  const trace::scan_options options{
      .limits = {}, .on_warning = {}, .build_id_filter = "ab", .reorder_bytes = 1, .unpack_zstd = {}};
  profcore::memory_sink out;
  trace::compactor writer(out, 1000);
  trace::reader reader(in, options);
  const profcore::result<trace::trace_kind> kind = reader.detect();
  const trace::trace_info info = *reader.read(writer);
  return to_string(*kind).empty() || reader.is_pre_aggregated() ||
         info.format == profcore::file_format::perf_data || info.kind == trace::trace_kind::lbr ||
         info.kind == trace::trace_kind::hybrid || info.kind == trace::trace_kind::pre_aggregated_hybrid ||
         info.is_pre_aggregated ||
         info.samples + info.samples_with_frames + info.mappings + info.bad_lines + info.lost_events == 0 ||
         !trace::scan<std::uint32_t>(in, writer, options) || !writer.finish();
}

inline bool symbolizing(trace::elf_symbolizer& code) {
  const trace::code_layout layout{.name = "a",
                                  .build_id = "ab",
                                  .segments = {trace::code_segment{.offset = 0, .address = 0, .size = 1}},
                                  .first_load_address = 0,
                                  .kernel_text = 0,
                                  .kernel_stext = 0,
                                  .is_shared_library = true,
                                  .has_flow_sensitive_discriminators = true};
  std::vector<trace::function_range> parts{{.name = "f", .begin = 0, .end = 1, .is_entry = true}};
  std::vector<trace::source_frame> frames{{.function = "f", .line_offset = 1, .discriminator = 2}};
  const trace::probe_scope scope{
      .function = "f", .checksum = 1, .caller = nullptr, .call_index = 1, .probes = *code.probes_around({})};
  const trace::probe probe{.address = 0, .scope = &scope, .index = 1, .discriminator = 0, .is_call = true};
  const trace::symbolizer_options options{.debug_file = "d",
                                          .dwp_file = "p",
                                          .use_probes = true,
                                          .functions_from_symbols = true,
                                          .layout_only = true,
                                          .limits = {}};
  using kind = trace::instruction_kind;
  const trace::instruction call = {.address = 1, .target = 2, .size = 5, .kind = kind::call};
  for (const kind other : {kind::other, kind::ret, kind::jump, kind::indirect_jump, kind::conditional_jump}) {
    if (call == trace::instruction{1, 2, 5, other}) return false;
  }
  return trace::elf_symbolizer::open("a", options) && code.layout().base_address() == layout.base_address() &&
         code.uses_probes() && code.instruction_from(probe.address) == code.instruction_before(1) &&
         code.parts_of(*code.function_at(0), parts) && code.all_functions(parts) && code.frames_at(0, frames) &&
         code.walk(0, 1, [](const trace::instruction& each) { return each.kind == kind::call; });
}

inline bool aggregating(trace::elf_symbolizer& code, profcore::memory_stream in) {
  const trace::aggregate_options options{
      .scan = {},
      .rule = trace::counting_rule::addresses,
      .ignore_stacks = true,
      .is_kernel = true,
      .pid = trace::no_pid,
      .contexts =
          trace::context_options{
              .max_recursion_length = trace::context_options::unlimited, .max_depth = 1, .max_call_sites = 1},
      .on_progress = [](std::uint64_t, std::uint64_t) {}};
  trace::aggregator sum(code, options), other(code, {.rule = trace::counting_rule::instructions});
  const trace::branch<> taken{.from = trace::foreign_address<>, .to = 1, .mispredicted = true};
  sum(trace::mapping{
      .pid = 1, .address = 0, .size = 1, .offset = 0, .path = "a", .build_id = "ab", .is_executable = true});
  sum(trace::process_start{.pid = 2, .parent = 1});
  sum(trace::file_identity{.path = "a", .build_id = "ab"});
  const trace::sample_account account{.read = 0,
                                      .used = 0,
                                      .without_branches = 0,
                                      .outside_binary = 0,
                                      .other_process = 0,
                                      .without_stack = 0,
                                      .in_prologue = 0,
                                      .without_mapping = 0,
                                      .stack_cut_short = 0,
                                      .stack_ignored = 0};
  return sum(trace::branch_sample<>{.branches = {&taken, 1},
                                    .frames = {},
                                    .ip = 0,
                                    .weight = 1,
                                    .pid = 1,
                                    .frames_may_be_offsets = true}) &&
         taken == trace::branch<>{} && sum.add(in) && sum.add_file("t", profcore::thread_executor()) &&
         sum.add(std::move(other)) && sum.account() == account && to_string(account).empty() && sum.finish();
}

inline bool generating(trace::elf_symbolizer& code, profcore::memory_stream in) {
  const trace::counter_block block{
      .frames = {trace::context_frame{.function = 0, .line_offset = 1, .discriminator = 2}},
      .call_sites = {1},
      .was_inlined = true,
      .ranges = {trace::range_count{.first = 0, .last = 1, .count = 1}},
      .branches = {trace::branch_count{.from = trace::external_address, .to = 0, .count = 1, .mispredicted = 0}}};
  const trace::counters counts{.layout = {},
                               .contexts = trace::context_form::frames,
                               .blocks = {block},
                               .names = {"f"},
                               .ips = {trace::address_count{.address = 0, .count = 1}}};
  const trace::refine_options refine{.merge_cold_contexts = true,
                                     .cold_context_depth = 1,
                                     .trim_cold = true,
                                     .nest_contexts = true,
                                     .duplicate_into_base = true,
                                     .mark_preinlined = true,
                                     .hot_cutoff = 1,
                                     .cold_cutoff = 1,
                                     .hot_count = 1,
                                     .cold_count = 1};
  const trace::generate_options options{.contexts = {},
                                        .refine = refine,
                                        .fill_zero_for_all_functions = true,
                                        .list_symbols = true,
                                        .totals_from_lines = true,
                                        .max_tail_calls = 1,
                                        .limits = {},
                                        .on_warning = {}};
  profcore::sample::profile samples = *trace::generate(counts, code, options, profcore::thread_executor());
  return block.frames[0] == trace::context_frame{} && block.ranges[0] == trace::range_count{} &&
         block.branches[0] == trace::branch_count{} && counts.ips[0] == trace::address_count{} &&
         trace::refine(samples, refine).empty() && trace::density(samples, 1) > 0 &&
         counts.contexts != trace::context_form::none && counts.contexts != trace::context_form::call_sites &&
         trace::write(
             counts, profcore::memory_sink(),
             trace::write_options{.format = trace::counter_format::llvm, .origin = trace::address_origin::zero}) &&
         trace::save(counts, "o", {trace::counter_format::bolt}) &&
         trace::save(counts, "o", {trace::counter_format::autofdo}) &&
         trace::read(in, code.layout(), trace::address_origin::code_segment, {}) &&
         trace::load("c", code.layout(), trace::address_origin::first_segment, {});
}

}  // namespace api::trace
