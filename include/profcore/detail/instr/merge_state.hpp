#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/instr/kind_check.hpp"
#include "profcore/detail/instr/provenance.hpp"
#include "profcore/detail/instr/raw_merger.hpp"
#include "profcore/detail/instr/scan_input.hpp"
#include "profcore/detail/instr/settle.hpp"
#include "profcore/detail/instr/split_paths.hpp"
#include "profcore/detail/instr/trace_sample.hpp"
#include "profcore/instr/merger.hpp"

namespace profcore::inline v1::instr::detail {

/// What a merge knows of its inputs, apart from their counts.
template <class = void>
struct input_facts {
  explicit input_facts(const merge_options& options) : traces(options.max_traces, options.max_trace_length) {}

  kind_check<> kinds;
  trace_sample<> traces;
  std::set<std::string> binary_ids, vtable_names;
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
    traces.absorb(other.traces);
    join(origin, other.origin);
    return {};
  }

  metadata finish(const warning_handler& on_warning) {
    metadata facts{count == 1 ? first_format : file_format::unknown,
                   count == 1 ? first_version : 0,
                   kinds.finish(on_warning),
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

/// All that a merger holds. Its end is three steps, so that a reader, which never renames, compiles two.
template <class>
class merge_state {
 public:
  explicit merge_state(merge_options options) : options_(std::move(options)), inputs_(options_) {}

  const merge_options& options() const noexcept { return options_; }

  /// Takes a raw or YAML heap profile, or an indexed profile's section, before anything of that input is added.
  using heap_taker = function_ref<result<void>(input&, file_format, stored_heap&, const read_options&)>;

  result<input_info> add(stream_ref from, std::uint64_t weight, heap_taker take_heap) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    scan_extras extras{size_of(from)};
    return read_instr_input(
        std::move(from), reading(), [&](input& in, file_format format, const read_options& named) {
          return format == file_format::instr_raw ? add_raw<any_widths>(in, weight, named)
                                                  : add_cooked(in, format, weight, named, extras, take_heap);
        });
  }

  template <address_width IntPtrT, counter_policy Counter>
  result<input_info> add_with_widths(stream_ref from, std::uint64_t weight) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    return read_instr_input(std::move(from), reading(),
                            [&](input& in, file_format format, const read_options& named) -> result<input_info> {
                              PROFCORE_DETAIL_TRY(expect_raw(format));
                              return add_raw<fixed_widths<IntPtrT, Counter>>(in, weight, named);
                            });
  }

  result<void> add(const record_list& list, std::uint64_t weight) {
    PROFCORE_DETAIL_TRY(check_weight(weight));
    PROFCORE_DETAIL_TRY(admit(list.kind(), !list.records().empty(), true, {}));
    bool has_bitmaps = false;
    for (const record& each : list.records()) {
      sums_.add(each, weight);
      has_bitmaps = has_bitmaps || !each.bitmap.empty();
    }
    // A list that was merged remembers more of its inputs than their format.
    const provenance known = list_access::origin_of(list);
    const bool was_merged = known.oldest != 0 || known.hashing_unknown;
    if (!list.records().empty())
      join(inputs_.origin, was_merged ? known : provenance_of(list.metadata(), has_bitmaps));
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
    sums_.add(view, weight);
    inputs_.origin.hashing_unknown = true;
    return {};
  }

  /// Ends the use of `other`, unless it fails.
  result<void> absorb(merge_state& other) {
    PROFCORE_DETAIL_TRY(inputs_.absorb(other.inputs_));
    other.raw_.flush(other.sums_);
    sums_.absorb(other.sums_);
    return {};
  }

  merge_state copy() {
    raw_.flush(sums_);
    merge_state twin(options_);
    twin.sums_ = sums_.copy();
    twin.inputs_ = inputs_;
    return twin;
  }

  /// Completes the sums, and gives the result's metadata.
  metadata gather() {
    raw_.flush(sums_);
    file_ = {};
    return inputs_.finish(options_.on_warning);
  }

  result<void> rename_functions(metadata& facts) {
    table<std::uint64_t, std::uint64_t> new_hashes;
    for (auto& entry : sums_.entries) {
      const std::string name = options_.rename(entry.name);
      if (name.empty()) return fail(errc::invalid_argument, {quoted{entry.name}, " was renamed to nothing"});
      if (name == entry.name) continue;
      entry.name = sums_.names.copy(name);
      entry.name_hash = new_hashes[entry.name_hash] = name_hash(name);
    }
    if (new_hashes.empty()) return {};
    record_table<> renamed;
    renamed.absorb(sums_, new_hashes);
    sums_ = std::move(renamed);
    for (temporal_trace& trace : facts.traces) {
      for (std::uint64_t& function : trace.functions) {
        if (const std::uint64_t* hash = new_hashes.find(function)) function = *hash;
      }
    }
    return {};
  }

  /// Ends the use of this object.
  profile settle(metadata facts, stored_heap heap, std::vector<conflict>& conflicts) {
    facts.kind.memprof = !heap.bytes.empty();
    record_store store{{}, std::move(facts), {}};
    store.memory.heap = std::move(heap);
    store.memory.origin = inputs_.origin;
    settlement<>(sums_, store, conflicts).run(options_.on_warning);
    warn_of_split_paths(store.records, options_.on_warning);
    return list_access::make<profile>(std::move(store));
  }

 private:
  read_options reading() const {
    return {options_.limits, options_.on_warning, options_.executables, options_.find_executable,
            options_.profiled_binaries};
  }

  result<input_info> add_cooked(input& in, file_format format, std::uint64_t weight, const read_options& options, scan_extras& extras, heap_taker take_heap) {
    // Records wait until the input has proved whole, unless there is no earlier sum that they could spoil.
    const bool is_first = sums_.entries.empty();
    record_store staged;
    memory_budget budget(options.limits);
    impossible_counts suspects;
    std::uint64_t records = 0;
    bool has_bitmaps = false;
    const auto take = [&](const record& each) -> result<void> {
      PROFCORE_DETAIL_TRY(charge(budget, each));
      if (records++ == 0) sums_.reserve(extras.expected_records, 0);
      has_bitmaps = has_bitmaps || !each.bitmap.empty();
      if (!each.has_pseudo_counts()) suspects.look_at(each);
      is_first ? sums_.add(each, weight) : staged.records.push_back(staged.memory.keep(each));
      return {};
    };
    result<metadata> facts =
        is_heap_format(format) ? metadata{format} : scan_cooked(in, format, take, options, extras);
    if (facts && (is_heap_format(format) || facts->kind.memprof)) {
      if (const result<void> taken = take_heap(in, format, extras.heap, options); !taken) facts = taken.error();
    }
    const bool states_level = format != file_format::instr_text || extras.states_level;
    const result<void> admitted = facts ? admit(facts->kind, records != 0, states_level, in.name()) : facts.error();
    if (!admitted) {
      if (is_first) sums_ = {};
      return admitted.error();
    }
    suspects.warn(options.on_warning);
    for (const record& each : staged.records) sums_.add(each, weight);
    return account_for(std::move(*facts), records, has_bitmaps, weight);
  }

  template <class Widths>
  result<input_info> add_raw(input& in, std::uint64_t weight, const read_options& options) {
    const result<byte_span> file = in.whole(file_);
    if (!file) return file.error();
    result<metadata> facts = raw_.template check<Widths>(*file, options, sums_);
    if (!facts) return facts.error();
    return commit_raw(std::move(*facts), weight, in.name());
  }

  result<input_info> commit_raw(metadata facts, std::uint64_t weight, std::string_view file) {
    const std::uint64_t records = raw_.pending_records();
    PROFCORE_DETAIL_TRY(
        raw_.commit(weight, sums_, facts, [&] { return admit(facts.kind, records != 0, true, file); }));
    return account_for(std::move(facts), records, raw_.has_pending_bitmaps(), weight);
  }

  /// The last check before an input is added. A profile with no records and no flags has no kind yet.
  result<void> admit(profile_kind kind, bool has_records, bool states_level, std::string_view file) {
    kind.memprof = false;  // A heap profile goes with any counters.
    if (!has_records && without(kind, &profile_kind::front_end) == profile_kind{}) return {};
    return inputs_.kinds.add(kind, states_level, file);
  }

  input_info account_for(metadata facts, std::uint64_t records, bool has_bitmaps, std::uint64_t weight) {
    if (records != 0) join(inputs_.origin, provenance_of(facts, has_bitmaps));
    input_info info{facts.format, facts.version, to_string(facts.kind), records};
    inputs_.add(std::move(facts), weight);
    return info;
  }

  merge_options options_;
  input_facts<> inputs_;
  record_table<> sums_;
  raw_merger<> raw_;
  byte_buffer file_;
};

}  // namespace profcore::inline v1::instr::detail
