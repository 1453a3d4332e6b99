#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/base/loss.hpp"
#include "profcore/detail/instr/kind_check.hpp"
#include "profcore/detail/instr/merge/raw_merger.hpp"
#include "profcore/detail/instr/merge/settle.hpp"
#include "profcore/detail/instr/merge/settled_sums.hpp"
#include "profcore/detail/instr/merge/trace_sample.hpp"
#include "profcore/detail/instr/read/scan_input.hpp"
#include "profcore/detail/instr/read/staged_sums.hpp"
#include "profcore/detail/instr/write/provenance.hpp"
#include "profcore/detail/io/merge_files.hpp"
#include "profcore/instr/merger.hpp"

namespace profcore::inline v1::instr::detail {

/// What a merge knows of its inputs, apart from their counts.
template <class = void>
struct input_facts {
  explicit input_facts(const merge_options& options) : traces(options.max_traces, options.max_trace_length) {}

  kind_check<> kinds;
  trace_sample<> traces;
  std::set<std::string> binary_ids, vtable_names;
  std::set<std::string> target_names;  // Those that may have no record, if functions are to be renamed.
  provenance origin;
  file_format first_format = file_format::unknown;
  std::uint32_t first_version = 0;
  std::uint64_t count = 0;

  void add(metadata facts, std::uint64_t weight) {
    count_more(1, facts.format, facts.version);
    for (const std::string& id : facts.binary_ids) binary_ids.insert(id);
    for (const std::string& name : facts.vtable_names) vtable_names.insert(name);
    traces.add(std::move(facts.traces), facts.traces_seen, weight);
  }

  result<void> absorb(input_facts& other) {
    PROFCORE_DETAIL_TRY(kinds.absorb(other.kinds));
    count_more(other.count, other.first_format, other.first_version);
    binary_ids.merge(other.binary_ids);
    vtable_names.merge(other.vtable_names);
    target_names.merge(other.target_names);
    traces.absorb(other.traces);
    join(origin, other.origin);
    return {};
  }

  metadata finish() {
    metadata facts{count == 1 ? first_format : file_format::unknown,
                   count == 1 ? first_version : 0,
                   kinds.finish(),
                   {binary_ids.begin(), binary_ids.end()},
                   {vtable_names.begin(), vtable_names.end()}};
    traces.finish(facts);
    return facts;
  }

 private:
  void count_more(std::uint64_t more, file_format format, std::uint32_t version) noexcept {
    if (std::exchange(count, count + more) != 0) return;
    first_format = format;
    first_version = version;
  }
};

/// All that a merger holds.
template <class>
class merge_state {
 public:
  explicit merge_state(merge_options options) : options_(std::move(options)), inputs_(options_) {}

  const merge_options& options() const noexcept { return options_; }

  /// Takes a raw or YAML heap profile, or an indexed profile's section, before anything of that input is added.
  using heap_taker = function_ref<result<void>(input&, file_format, stored_heap&, const read_options&)>;

  /// With more than one of `readers`, the caller promises that there are few inputs: each takes memory of its own.
  result<input_info> add(stream_ref from, std::uint64_t weight, heap_taker take_heap, executor_ref readers) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    scan_extras extras(from, readers);
    loss_guard losses(options_.on_warning, options_.allow_loss);
    return read_instr_input(std::move(from), reading(losses),
                            [&](input& in, file_format format, const read_options& named) {
                              return format == file_format::instr_raw
                                         ? add_raw<any_widths>(in, weight, named, losses)
                                         : add_cooked(in, format, weight, named, losses, extras, take_heap);
                            });
  }

  template <address_width IntPtrT, counter_policy Counter>
  result<input_info> add_with_widths(stream_ref from, std::uint64_t weight) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    loss_guard losses(options_.on_warning, options_.allow_loss);
    return read_instr_input(std::move(from), reading(losses),
                            [&](input& in, file_format format, const read_options& named) -> result<input_info> {
                              PROFCORE_DETAIL_TRY(expect_raw(format));
                              return add_raw<fixed_widths<IntPtrT, Counter>>(in, weight, named, losses);
                            });
  }

  result<void> add(const record_list& list, std::uint64_t weight) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    PROFCORE_DETAIL_TRY(admit(list.kind(), !list.records().empty(), true, {}));
    const bool is_first = sums_.sums.empty();
    bool has_bitmaps = false;
    for (const record& each : list.records()) {
      is_first ? void(sums_.append(each, weight)) : sums_.add_record(each, weight);
      has_bitmaps = has_bitmaps || !each.bitmap.empty();
    }
    if (const record_memory* const memory = list_access::memory_of(list); memory != nullptr && options_.rename) {
      for (const auto& each : memory->other_names) inputs_.target_names.emplace(each.second);
    }
    // A list that was merged remembers more of its inputs than their format.
    const provenance known = list_access::origin_of(list);
    const bool was_merged = known.oldest != 0 || known.hashing_unknown;
    if (!list.records().empty())
      detail::join(inputs_.origin, was_merged ? known : provenance_of(list.metadata(), has_bitmaps));
    inputs_.add(list.metadata(), weight);
    return {};
  }

  result<void> add(record view, profile_kind kind, std::uint64_t weight) {
    if (view.name.empty() || view.counters.empty()) {
      return fail(errc::invalid_argument, {"a record needs a name and at least one counter"});
    }
    PROFCORE_DETAIL_TRY(check_weight(weight));
    PROFCORE_DETAIL_TRY(admit(with_one_level(kind), true, true, {}));
    view.name_hash = name_hash(view.name);
    sums_.add_record(view, weight);
    inputs_.origin.hashing_unknown = true;
    return {};
  }

  /// Ends the use of `other`, unless it fails.
  result<void> absorb(merge_state& other) {
    PROFCORE_DETAIL_TRY(inputs_.absorb(other.inputs_));
    other.raw_.flush();
    take_table(other.sums_);
    return {};
  }

  /// `absorb` for the few mergers of one job's threads. It leaves all the work to `settle`, which has those
  /// threads.
  result<void> join(merge_state& other) {
    PROFCORE_DETAIL_TRY(inputs_.absorb(other.inputs_));
    unflushed_.push_back(std::move(other.raw_));
    sums_.splice(std::move(other.sums_));
    return {};
  }

  merge_state copy() {
    raw_.flush();
    merge_state twin(options_);
    twin.sums_.add_table(sums_);
    twin.inputs_ = inputs_;
    return twin;
  }

  /// Completes the sums, and gives the result's metadata.
  metadata gather(executor_ref threads) {
    unflushed_.push_back(std::move(raw_));
    lanes(threads, sums_.sums.size()).for_each(unflushed_.size(), [&](std::size_t, std::size_t i) {
      unflushed_[i].flush();
    });
    unflushed_.clear();
    file_ = {};
    return inputs_.finish();
  }

  result<void> rename_functions(metadata& facts) {
    table<std::uint64_t, std::uint64_t> new_hashes;
    sums_.close();
    for (function_sum* const sum : sums_.sums) {
      const std::string name = options_.rename(sum->name);
      if (name.empty()) return fail(errc::invalid_argument, {quoted{sum->name}, " was renamed to nothing"});
      if (name == sum->name) continue;
      sum->name = sums_.memory.copy(name);
      sum->name_hash = new_hashes[sum->name_hash] = name_hash(name);
    }
    for (const std::string& old : inputs_.target_names) {
      if (const std::string name = options_.rename(old); name != old && !name.empty())
        new_hashes[name_hash(old)] = name_hash(name);
    }
    if (new_hashes.empty()) return {};
    sums_.rename_values(new_hashes);
    for (temporal_trace& trace : facts.traces) {
      for (std::uint64_t& function : trace.functions) {
        if (const std::uint64_t* hash = new_hashes.find(function)) function = *hash;
      }
    }
    return {};
  }

  /// Ends the use of this object.
  settled_sums settle(metadata facts, stored_heap heap, std::vector<conflict>& conflicts, executor_ref threads) {
    facts.kind.memprof = !heap.bytes.empty();
    conflicts = settlement<>(sums_, threads).run(options_.on_warning);
    return {std::move(sums_.sums), std::move(sums_.memory), std::move(facts), inputs_.origin, std::move(heap)};
  }

 private:
  read_options reading(loss_guard& losses) const {
    return {options_.limits, losses.handler(), options_.executables, options_.find_executable,
            options_.profiled_binaries};
  }

  void take_table(record_table<>& other) {
    sums_.sums.empty() ? sums_.splice(std::move(other)) : sums_.add_table(other);
  }

  result<input_info> add_cooked(input& in, file_format format, std::uint64_t weight, const read_options& options,
                                const loss_guard& losses, scan_extras& extras, heap_taker take_heap) {
    staged_sums<> staged(options.limits, extras.threads, weight);
    result<metadata> facts =
        is_heap_format(format) ? metadata{format} : scan_cooked(in, format, staged, options, extras);
    if (!facts) return facts.error();
    const auto whole = staged.finish();
    if (!whole) return whole.error();
    if (is_heap_format(format) || facts->kind.memprof)
      PROFCORE_DETAIL_TRY(take_heap(in, format, extras.heap, options));
    PROFCORE_DETAIL_TRY(losses.verdict());
    staged_sums<>::part& all = **whole;
    const std::uint64_t records = all.table.sums.size();
    const bool states_level = format != file_format::instr_text || extras.states_level;
    PROFCORE_DETAIL_TRY(admit(facts->kind, records != 0, states_level, in.name()));
    all.suspects.warn(options.on_warning);
    extras.threads.size() > 1 ? sums_.splice(std::move(all.table)) : take_table(all.table);
    return account_for(std::move(*facts), records, all.has_bitmaps, weight);
  }

  template <class Widths>
  result<input_info> add_raw(input& in, std::uint64_t weight, const read_options& options,
                             const loss_guard& losses) {
    const result<byte_span> file = in.whole(file_);
    if (!file) return file.error();
    result<metadata> facts = raw_.template check<Widths>(*file, options, sums_);
    if (!facts) return facts.error();
    PROFCORE_DETAIL_TRY(losses.verdict());
    return commit_raw(std::move(*facts), weight, in.name());
  }

  result<input_info> commit_raw(metadata facts, std::uint64_t weight, std::string_view file) {
    const std::uint64_t records = raw_.pending_records();
    PROFCORE_DETAIL_TRY(
        raw_.commit(weight, sums_, facts, [&] { return admit(facts.kind, records != 0, true, file); }));
    return account_for(std::move(facts), records, raw_.has_pending_bitmaps(), weight);
  }

  /// The last check before an input is added.
  result<void> admit(profile_kind kind, bool has_records, bool states_level, std::string_view file) {
    kind.memprof = false;  // A heap profile goes with any counters.
    if (!has_a_kind(kind, has_records)) return {};
    return inputs_.kinds.add(kind, states_level, file);
  }

  input_info account_for(metadata facts, std::uint64_t records, bool has_bitmaps, std::uint64_t weight) {
    if (records != 0) detail::join(inputs_.origin, provenance_of(facts, has_bitmaps));
    input_info info{facts.format, facts.version, to_string(facts.kind), records};
    inputs_.add(std::move(facts), weight);
    return info;
  }

  merge_options options_;
  input_facts<> inputs_;
  record_table<> sums_;
  raw_merger<> raw_;
  std::vector<raw_merger<>> unflushed_;
  byte_buffer file_;
};

}  // namespace profcore::inline v1::instr::detail
