#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/core/string_pool.hpp"
#include "profcore/io/merge_files.hpp"
#include "profcore/sample/normalize.hpp"
#include "profcore/sample/parse.hpp"
#include "profcore/sample/tally.hpp"

namespace profcore::inline v1::sample {

struct merge_options : basic_merge_options {
  /// Gives each function, inlinee, call target and vtable its new name. What then coincides is summed.
  std::function<std::string(std::string_view)> rename = {};
};

namespace detail {

/// Sums profiles. Use it as `merger`. The result does not depend on the order of the inputs:
///  - Counts add, times their input's weight, and stop at 2^64-1 with a warning.
///  - Attributes, symbol lists and the marks of `profile_kind` are united.
///  - A hash joins the name that it is the hash of, wherever that name occurs.
///  - Of copies with different checksums, the larger total is kept, then the smaller checksum.
/// An input that fails adds nothing.
template <class Deferred = void>
class basic_merger {
 public:
  explicit basic_merger(merge_options options = {}) : options_(std::move(options)) {}

  template <stream Stream>
  result<input_info> add(Stream&& in, std::uint64_t weight = 1) {
    const std::string name = detail::name_of(in);
    result<input_info> info = detail::parse(in, input_, {options_.limits, options_.on_warning});
    if (!info) return info;
    if (info->format == file_format::empty) {
      detail::warn(options_.on_warning,
                   detail::fail(errc::empty, {"the file is empty; usually the tool that makes the profile "
                                              "failed, or matched no samples"})
                       .in_file(name));
    }
    PROFCORE_DETAIL_TRY(add_input(weight, name));
    return info;
  }

  result<void> add(const profile& samples, std::uint64_t weight = 1) {
    input_.clear();
    input_.add(samples);
    return add_input(weight, {});
  }

  /// Takes over all that `other` has summed.
  result<void> add(basic_merger&& other) {
    if (other.has_functions_) PROFCORE_DETAIL_TRY(check_kind(other.kind_, other.first_input_));
    input_.clear();
    input_.kind = other.kind_;
    input_.functions = other.has_functions_ ? 1 : 0;
    input_.records = other.sums_.take_sums();
    for (std::uint32_t i = 0; i < other.symbols_.size(); ++i) symbols_.intern(other.symbols_[i]);
    const auto& theirs = other.input_.names;
    std::vector<std::uint32_t> ids(theirs.size());
    for (std::uint32_t id = 0; id < ids.size(); ++id)
      ids[id] = input_.names.intern(detail::name_key::of(theirs[id]));
    for (detail::record& each : input_.records) {
      each.name = ids[each.name];
      if (each.checksum != 0) each.checksum = input_.names.intern_checksum(theirs.checksum(each.checksum));
    }
    return add_input(1, other.first_input_);
  }

  /// The sum so far. The merger is then empty.
  result<profile> finish() {
    input_.records = std::vector<detail::record>();
    std::vector<detail::record> sums = sums_.take_sums();
    spell_hashes(sums);
    if (options_.rename) apply_new_names(sums);
    profile merged{std::exchange(kind_, {}), detail::assemble(sums, input_.names)};
    for (std::uint32_t i = 0; i < symbols_.size(); ++i) merged.symbols.emplace_back(symbols_[i]);
    conflicts_ = normalize(merged);
    if (!conflicts_.empty()) detail::warn(options_.on_warning, detail::conflict_warning(conflicts_));
    input_ = {};
    symbols_ = {};
    has_functions_ = false;
    return merged;
  }

  /// The clashes of checksums that `finish()` settled.
  const std::vector<conflict>& conflicts() const noexcept { return conflicts_; }

 private:
  result<void> check_kind(const profile_kind& kind, std::string_view file) const {
    const bool contexts_differ = kind.context_sensitive != kind_.context_sensitive;
    if (!has_functions_ || (!contexts_differ && kind.probe_based == kind_.probe_based)) return {};
    const std::string_view what = contexts_differ ? "CS" : "probe-based";
    return detail::fail(
               errc::incompatible,
               {"cannot merge ", what, " profile with non-", what, " profile: this is ", to_string(kind), ", and ",
                first_input_.empty() ? "an earlier input" : first_input_, " is ", to_string(kind_)})
        .in_file(file);
  }

  result<void> add_input(std::uint64_t weight, std::string_view file) {
    if (weight == 0) return detail::fail(errc::invalid_argument, {"a weight must be at least 1"}).in_file(file);
    if (sums_.sums().size() + input_.records.size() >= detail::no_index)
      return detail::too_many_records({}).in_file(file);
    const profile_kind& kind = input_.kind;
    if (input_.functions != 0) {
      PROFCORE_DETAIL_TRY(check_kind(kind, file));
      if (!std::exchange(has_functions_, true)) first_input_ = file;
      kind_.context_sensitive = kind.context_sensitive;
      kind_.probe_based = kind.probe_based;
    }
    kind_.preinlined |= kind.preinlined;
    kind_.flow_sensitive |= kind.flow_sensitive;
    kind_.partial |= kind.partial;
    for (const std::string& symbol : input_.symbols) symbols_.intern(symbol);
    sum(input_.records, weight, file);
    return {};
  }

  void sum(std::span<const detail::record> records, std::uint64_t weight, std::string_view file) {
    const std::uint32_t saturated = sums_.add(records, weight);
    if (saturated == detail::no_index) return;
    const std::string name = to_string(input_.names[sums_.function_of(saturated).name]);
    detail::warn(
        options_.on_warning,
        detail::fail(errc::overflow, {name, ": Counter overflow; the count stops at 2^64-1"}).in_file(file));
  }

  /// Gives each name that the sums use the id `new_id(id)`, and sums again if that changed any.
  void map_names(std::vector<detail::record>& sums, detail::function_ref<std::uint32_t(std::uint32_t)> new_id) {
    std::vector<std::uint32_t> ids(input_.names.size(), detail::no_index);
    ids[0] = 0;
    bool changed = false;
    for (detail::record& each : sums) {
      if (ids[each.name] == detail::no_index) ids[each.name] = new_id(each.name);
      changed |= ids[each.name] != each.name;
      each.name = ids[each.name];
    }
    if (!changed) return;
    sum(sums, 1, {});
    sums = sums_.take_sums();
  }

  // Only names that the sums use may spell a hash: the dictionary also holds those of inputs that failed.
  void spell_hashes(std::vector<detail::record>& sums) {
    const auto& names = input_.names;
    bool has_hashes = false;
    for (std::uint32_t id = 0; id < names.size(); ++id) has_hashes |= names[id].is_hashed();
    if (!has_hashes) return;
    detail::table<std::uint64_t, std::uint32_t> spellings;
    map_names(sums, [&](std::uint32_t id) {
      if (names[id].is_hashed()) return id;
      const auto slot = spellings.insert(names[id].hash());
      if (slot.is_new || names[id] < names[slot.value]) slot.value = id;
      return id;
    });
    map_names(sums, [&](std::uint32_t id) {
      const std::uint32_t* spelled = names[id].is_hashed() ? spellings.find(names[id].hash()) : nullptr;
      return spelled != nullptr ? *spelled : id;
    });
  }

  void apply_new_names(std::vector<detail::record>& sums) {
    map_names(sums,
              [&](std::uint32_t id) { return input_.names.intern(options_.rename(to_string(input_.names[id]))); });
  }

  merge_options options_;
  detail::record_list<Deferred> input_;
  detail::tally<Deferred> sums_;
  detail::string_pool symbols_;
  profile_kind kind_;
  std::string first_input_;
  bool has_functions_ = false;
  std::vector<conflict> conflicts_;
};

}  // namespace detail

using merger = detail::basic_merger<>;

/// Merges files of any sample format, with the account in `options.report`.
template <executor Executor = inline_executor, class Deferred = void>
result<profile> merge(std::span<const merge_input> inputs, const merge_options& options = {},
                      Executor&& threads = {}) {
  return detail::merge_files<detail::basic_merger<Deferred>>(inputs, options, threads);
}

}  // namespace profcore::inline v1::sample
