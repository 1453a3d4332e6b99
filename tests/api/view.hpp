// Every public name of <profcore/view.hpp>. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::view {
using namespace profcore::view;

template <class... Used>
void use(const Used&...) {}

inline bool is_whole(const std::string& path) {
  const profcore::view::remainder rest = load(path, {.heaviest_only = 1})->remainder;
  return rest.functions == 0 && rest.functions_with_weight == 0 && rest.weight == 0;
}

inline profile make() {
  use(unit::samples, unit::branches, to_string(unit::counters), place_kind::line, place_kind::probe,
      place_kind::block, place_kind::offset);
  return {.family = profcore::profile_family::instr,
          .unit = unit::counters,
          .place_kind = place_kind::counter,
          .functions = {function{.name = "", .symbol = "", .file = "", .weight = 1, .hash = 1, .size = 1}},
          .calls = {call{.caller = 0, .callee = 0, .count = 1}},
          .frames = {frame{.parent = frame::no_parent, .function = 0, .weight = 1, .is_inlined = false}},
          .places = {place{.function = 0, .discriminator = 0, .number = 0, .weight = 1}},
          .text = {}};
}

inline void read_and_write(profcore::file_stream& in, profcore::memory_sink& out, const profile& viewed) {
  const options chosen{.limits = {}, .on_warning = {}, .with_places = true, .binary = "", .with_files = true};
  use(profcore::view::read(in, chosen, profcore::inline_executor()), load("", chosen),
      of(profcore::instr::profile(), chosen), of(profcore::sample::profile(), chosen),
      of(profcore::bolt::profile(), chosen));
  const write_options writing{.format = export_format::pprof,
                              .demangle = default_demangler(),
                              .title = "",
                              .baseline = &viewed,
                              .on_warning = {}};
  use(write(viewed, out, writing), save(viewed, "", writing), export_format::folded, export_format::json,
      export_format::html);
}

inline void look(const profile& viewed) {
  use(total_weight(viewed), readable_name(viewed.functions[0], default_demangler()),
      to_string(viewed.places[0], viewed.place_kind));
  const top_options chosen{.by = grouping::function, .limit = 1, .demangle = {}};
  const ranking rows = top(viewed, chosen);
  const ranked& row = rows.rows[0];
  use(rows.unit, rows.by, rows.total, rows.functions, rows.functions_with_weight, rows.all_rows, to_json(rows),
      row.name, row.symbol, row.weight, row.share, row.running_share, row.functions, grouping::file,
      grouping::scope, grouping::template_name);
  const inspection found = inspect(viewed, [](std::string_view) { return true; }, chosen);
  const function_details& details = found.functions[0];
  const neighbour& caller = details.callers[0];
  use(found.unit, found.place_kind, found.matches, to_json(found), details.function, details.file, details.callees,
      details.places, caller.name, caller.calls);
  const difference changed = *diff(viewed, viewed, diff_options{.limit = 1, .demangle = {}});
  const change& one = changed.changes[0];
  use(changed.unit, changed.moved, changed.kept, changed.renamed, changed.appeared, changed.went, to_json(changed),
      one.name, one.symbol, one.old_name, one.evidence, to_string(one.fate), one.old_share, one.new_share,
      fate::kept, fate::renamed, fate::appeared, fate::went);
}

inline void look_at_stacks(const profile& viewed) {
  use(describe_weight(viewed), to_string(stacks_of(viewed)), stack_kind::none, stack_kind::inlining,
      stack_kind::calls);
  const ranking rows = top(viewed, {.sorts_by_total = true});
  use(rows.stacks, rows.weight_is, rows.rows[0].total_weight, rows.rows[0].total_share, rows.rows[0].qualifier);
  const inspection found = inspect(viewed, [](std::string_view) { return true; });
  const neighbour& caller = found.functions[0].callers[0];
  use(found.stacks, found.weight_is, caller.weight, caller.share, caller.qualifier);
  const difference changed = *diff(viewed, viewed);
  use(changed.weight_is, changed.changes[0].qualifier);
}

inline void look_at_a_recording(profcore::memory_stream in) {
  const recording_options chosen{.binaries = {"app"},
                                 .debug_directories = {"symbols"},
                                 .perf_cache = "cache",
                                 .kallsyms = "kallsyms",
                                 .event = "cycles",
                                 .pids = {1},
                                 .commands = {"app"},
                                 .with_inlined = false};
  const profile viewed = *load("perf.data", {.recording = chosen}, profcore::thread_executor());
  const recording_account& account = *viewed.recording;
  const sampled_binary& binary = account.binaries[0];
  const sampled_event& event = account.other_events[0];
  use(read(in, {}, profcore::thread_executor()), top(viewed).recording, viewed.functions[0].binary,
      unit_of(account), to_string(account), account.event, account.has_periods, account.has_inlined,
      account.has_copied_stacks, account.samples, account.not_selected, account.lost, binary.name, binary.path,
      binary.build_id, binary.samples, binary.weight, binary.samples_without_symbol, binary.files_read,
      binary.problem, event.name, event.samples);
}

}  // namespace api::view
