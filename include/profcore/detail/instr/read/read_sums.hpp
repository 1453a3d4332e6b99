#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/instr/merge/settle.hpp"
#include "profcore/detail/instr/merge/settled_sums.hpp"
#include "profcore/detail/instr/read/scan_format.hpp"
#include "profcore/detail/instr/read/staged_sums.hpp"
#include "profcore/detail/instr/write/provenance.hpp"

namespace profcore::inline v1::instr::detail {

/// Makes `facts` what a merge of their input alone would give.
template <class = void>
void tidy(metadata& facts, bool has_records) {
  for (std::vector<std::string>* const names : {&facts.binary_ids, &facts.vtable_names}) {
    const std::set<std::string> distinct(names->begin(), names->end());
    *names = {distinct.begin(), distinct.end()};
  }
  facts.traces_seen = std::max<std::uint64_t>(facts.traces_seen, facts.traces.size());
  std::erase_if(facts.traces, [](const temporal_trace& each) { return each.functions.empty(); });
  facts.kind.memprof = false;
  facts.kind = has_a_kind(facts.kind, has_records) ? with_one_level(facts.kind) : profile_kind{};
}

/// Sums the records that one input repeats, and carries its heap section along undecoded.
template <class = void>
result<settled_sums> read_sums(record_scanner scan, stream_ref in, const read_options& options,
                               executor_ref threads) {
  const std::string file = in.name();
  const warning_handler on_warning = [&](const diagnostic& warning) {
    warn(options.on_warning, warning.in_file(file));
  };
  scan_extras extras(in, threads);
  extras.refuses_impossible_counts = true;
  staged_sums<> staged(options.limits, extras.threads, 1);
  result<metadata> facts = scan(std::move(in), staged, options, extras);
  if (!facts) return std::move(facts).error();
  const auto whole = staged.finish();
  if (!whole) return whole.error().in_file(file);
  auto& [table, budget, suspects, has_bitmaps] = **whole;
  suspects.warn(on_warning);
  const provenance origin = table.sums.empty() ? provenance{} : provenance_of(*facts, has_bitmaps);
  tidy(*facts, !table.sums.empty());
  facts->kind.memprof = !extras.heap.bytes.empty();
  settlement<>(table, threads).run(on_warning);
  return settled_sums{std::move(table.sums), std::move(table.memory), std::move(*facts), origin,
                      std::move(extras.heap)};
}

/// `read`, for the formats that `scan` takes.
template <class = void>
result<profile> read_with(record_scanner scan, stream_ref in, const read_options& options) {
  result<settled_sums> sums = read_sums(scan, std::move(in), options, one_thread);
  if (!sums) return std::move(sums).error();
  return to_profile(std::move(*sums), one_thread);
}

}  // namespace profcore::inline v1::instr::detail
