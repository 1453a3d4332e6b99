#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/instr/kind_check.hpp"
#include "profcore/detail/instr/raw_batches.hpp"
#include "profcore/detail/instr/raw_merger.hpp"
#include "profcore/detail/instr/settle.hpp"
#include "profcore/detail/instr/trace_sample.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/merge_files.hpp"
#include "profcore/instr/local_names.hpp"
#include "profcore/instr/scan.hpp"
#include "profcore/instr/version_choice.hpp"

namespace profcore::inline v1::instr {

struct merge_options : basic_merge_options {
  /// For correlated raw profiles, as in `read_options`.
  std::span<const executable> executables = {};
  /// Gives each function its new name. Functions that get the same one are merged, and call targets follow.
  std::function<std::string(std::string_view)> rename = {};
  std::uint64_t max_traces = 100;
  std::uint64_t max_trace_length = 10000;
};

namespace detail {

/// Sums profiles. The result depends on the set of inputs and not on their order, and an input that fails
/// adds nothing. It is a template only so that including it is cheap.
template <class = void>
class basic_merger {
 public:
  explicit basic_merger(merge_options options = {})
      : options_(std::move(options)), traces_(options_.max_traces, options_.max_trace_length) {}

  /// Adds a raw, indexed or text profile, with its counts multiplied by `weight`.
  template <stream Stream>
  result<input_info> add(Stream&& from, std::uint64_t weight = 1) {
    input in(from, options_.limits);
    return in_file(add_content(in, weight), in.name());
  }

  /// `add` for raw profiles with these widths, which compiles no other reader. Other input is an error.
  template <address_width IntPtrT, counter_policy Counter, stream Stream>
  result<input_info> add_raw(Stream&& from, std::uint64_t weight = 1) {
    input in(from, options_.limits);
    PROFCORE_DETAIL_TRY(in_file(expect_raw(in), in.name()));
    return in_file(add_raw_content<fixed_widths<IntPtrT, Counter>>(in, weight), in.name());
  }

  result<void> add(const record_list& list, std::uint64_t weight = 1) {
    const record_store& store = store_access::of(list);
    PROFCORE_DETAIL_TRY(admit(store.facts, !store.records.empty(), true, weight, {}));
    for (const record& each : store.records) sums_.add(each, weight);
    // A list that was merged remembers more of its inputs than their format.
    const bool was_merged = store.origin.oldest != 0 || store.origin.hashing_unknown;
    if (!store.records.empty()) join(origin_, was_merged ? store.origin : provenance_of(store.facts));
    absorb_metadata(store.facts, weight);
    return {};
  }

  /// Adds a record of the caller's own making.
  result<void> add(record view, profile_kind kind, std::uint64_t weight = 1) {
    if (view.name.empty() || view.counters.empty()) {
      return fail(errc::invalid_argument, {"a record needs a name and at least one counter"});
    }
    const metadata facts{.kind = with_one_level(kind)};
    PROFCORE_DETAIL_TRY(admit(facts, true, true, weight, {}));
    view.name_hash = name_hash(view.name);
    sums_.add(view, weight);
    join(origin_, provenance_of(facts));
    return {};
  }

  /// Adds all that `other` was given.
  result<void> add(basic_merger&& other) {
    PROFCORE_DETAIL_TRY(kinds_.absorb(other.kinds_));
    other.raw_.flush(other.sums_);
    sums_.absorb(other.sums_);
    traces_.absorb(other.traces_);
    join(origin_, other.origin_);
    for (std::uint32_t i = 0; i < other.binary_ids_.size(); ++i) binary_ids_.intern(other.binary_ids_[i]);
    for (std::uint32_t i = 0; i < other.vtable_names_.size(); ++i) vtable_names_.intern(other.vtable_names_[i]);
    if (inputs_ == 0) first_input_ = other.first_input_;
    inputs_ += other.inputs_;
    other = basic_merger(std::move(other.options_));
    return {};
  }

  /// Settles conflicts and gives the sum. The merger is empty afterwards.
  result<profile> finish() {
    raw_.flush(sums_);
    file_ = {};
    profile merged;
    record_store& store = store_access::of(merged);
    traces_.finish(store.facts);
    store.facts.binary_ids = sorted_strings(binary_ids_);
    store.facts.vtable_names = sorted_strings(vtable_names_);
    store.facts.kind = kinds_.finish(options_.on_warning);
    if (inputs_ == 1) {
      store.facts.format = first_input_.format;
      store.facts.version = first_input_.version;
    }
    store.origin = origin_;
    const result<void> renamed = options_.rename ? rename_functions(store.facts) : result<void>{};
    std::vector<conflict> conflicts;
    settlement<>(sums_, store, conflicts).run(options_.on_warning);
    warn_of_split_paths(merged.records(), options_.on_warning);
    *this = basic_merger(std::move(options_));
    conflicts_ = std::move(conflicts);
    if (!renamed) return renamed.error();
    return merged;
  }

  /// What the last `finish` had to settle, in order of name.
  const std::vector<conflict>& conflicts() const noexcept { return conflicts_; }

 private:
  template <class Input>
  result<input_info> add_content(Input& in, std::uint64_t weight) {
    const result<file_format> format = sniff_instr(in);
    if (!format) return format.error();
    if (*format == file_format::instr_raw) return add_raw_content<any_widths>(in, weight);
    if (*format == file_format::empty) warn(options_.on_warning, empty_input(in.name()));
    record_store staged;
    const auto stage = [&](const record& each) { staged.append_copy(each); };
    text_extras extras;
    result<metadata> facts = scan_cooked(in, *format, stage, options_.limits, extras);
    if (!facts) return facts.error();
    const bool states_level = *format != file_format::instr_text || extras.states_level;
    PROFCORE_DETAIL_TRY(admit(*facts, !staged.records.empty(), states_level, weight, in.name()));
    sums_.reserve(staged.records.size(), 0);
    for (const record& each : staged.records) sums_.add(each, weight);
    return account_for(std::move(*facts), staged.records.size(), weight);
  }

  template <class Widths, class Input>
  result<input_info> add_raw_content(Input& in, std::uint64_t weight) {
    const result<byte_span> file = in.whole(file_);
    if (!file) return file.error();
    const read_options reading = naming_file(options_, in.name());
    result<metadata> facts = raw_.template check<Widths>(*file, reading, sums_);
    if (!facts) return facts.error();
    const std::uint64_t records = raw_.pending_records();
    PROFCORE_DETAIL_TRY(admit(*facts, records != 0, true, weight, in.name()));
    raw_.commit(weight, sums_, *facts);
    return account_for(std::move(*facts), records, weight);
  }

  /// The last check before an input is added. A profile with no records and no flags has no kind yet.
  result<void> admit(const metadata& facts, bool has_records, bool states_level, std::uint64_t weight,
                     std::string_view file) {
    if (weight == 0) return fail(errc::invalid_argument, {"a weight must be at least 1"});
    if (!has_records && without(facts.kind, &profile_kind::front_end) == profile_kind{}) return {};
    return kinds_.add(facts.kind, states_level, file);
  }

  input_info account_for(metadata facts, std::uint64_t records, std::uint64_t weight) {
    if (records != 0) join(origin_, provenance_of(facts));
    input_info info{facts.format, facts.version, to_string(facts.kind), records};
    absorb_metadata(std::move(facts), weight);
    return info;
  }

  void absorb_metadata(metadata facts, std::uint64_t weight) {
    if (inputs_++ == 0) first_input_ = {facts.format, facts.version};
    for (const std::string& id : facts.binary_ids) binary_ids_.intern(id);
    for (const std::string& name : facts.vtable_names) vtable_names_.intern(name);
    traces_.add(std::move(facts.traces), facts.traces_seen, weight);
  }

  static std::vector<std::string> sorted_strings(const string_pool& pool) {
    std::vector<std::string> strings;
    for (const std::uint32_t id :
         sorted_order(pool.size(), [&](std::uint32_t a, std::uint32_t b) { return pool[a] < pool[b]; })) {
      strings.emplace_back(pool[id]);
    }
    return strings;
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

  merge_options options_;
  record_table<> sums_;
  raw_merger<> raw_;
  byte_buffer file_;
  kind_check<> kinds_;
  trace_sample<> traces_;
  string_pool binary_ids_, vtable_names_;
  provenance origin_;
  input_info first_input_;
  std::uint64_t inputs_ = 0;
  std::vector<conflict> conflicts_;
};

}  // namespace detail

using merger = detail::basic_merger<>;

/// Merges files. `options.report` receives the fate of each.
template <executor Executor = inline_executor>
result<profile> merge(std::span<const merge_input> inputs, const merge_options& options = {},
                      Executor&& threads = {}) {
  return detail::merge_files<detail::basic_merger<std::void_t<Executor>>>(inputs, options, threads,
                                                                          detail::batch_by_binary(inputs, threads));
}

/// Reads a raw, indexed or text profile. Records that it repeats are summed.
template <stream Stream>
result<profile> read(Stream&& in, const read_options& options = {}) {
  const std::string file = detail::name_of(in);
  merge_options merging;
  merging.limits = options.limits;
  merging.on_warning = [&](const diagnostic& warning) { detail::warn(options.on_warning, warning.in_file(file)); };
  merging.executables = options.executables;
  merging.max_traces = merging.max_trace_length = detail::max_u64;
  detail::basic_merger<std::void_t<Stream>> sum(std::move(merging));
  PROFCORE_DETAIL_TRY(sum.add(in));
  return sum.finish();
}

template <class = void>
result<profile> load(const std::string& path, const read_options& options = {}) {
  result<file_stream> file = file_stream::open(path);
  if (!file) return file.error();
  return instr::read(*file, options);
}

}  // namespace profcore::inline v1::instr
