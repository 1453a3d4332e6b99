#pragma once

// Which binaries wrote a module of a profile. Build ids say so; without them, the names and records that it copied
// do.

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source/llvm/binary_reader.hpp"
#include "profcore/instr/correlation.hpp"

namespace profcore::inline v1::coverage::detail {

inline constexpr std::uint64_t fingerprint_seed = 0x243f6a8885a308d3;

/// A layout is known by the sum of these over its functions, whether they come from records or from mappings.
inline std::uint64_t function_fingerprint(std::uint64_t name_hash, std::uint64_t hash) noexcept {
  return hash_words(fingerprint_seed, name_hash, hash);
}

/// A record starts with two hashes, which relocation leaves alone. PE has zeros around both sections.
template <class = void>
std::uint64_t layout_fingerprint(std::string_view names, byte_span records, std::size_t record_size) {
  while (names.starts_with('\0')) names.remove_prefix(1);
  while (names.ends_with('\0')) names.remove_suffix(1);
  std::uint64_t print = hash_text(fingerprint_seed, names);
  for (std::size_t at = 0; records.size() - at >= record_size; at += record_size) {
    const auto name = profcore::detail::load<std::uint64_t>(&records[at]);
    if (name != 0) print += function_fingerprint(name, profcore::detail::load<std::uint64_t>(&records[at + 8]));
  }
  return print;
}

/// A binary does not say how large its records are, so it has a fingerprint for each size in use.
template <class = void>
std::set<std::uint64_t> fingerprints_of(const object_file& object, const limits& bounds) {
  const object_section* const names = object.find(profile_section::names);
  const object_section* const records = object.find(profile_section::records);
  if (names == nullptr || records == nullptr) return {};
  byte_buffer first, second;
  const result<byte_span> name_bytes = section_contents(object, *names, first, bounds);
  const result<byte_span> record_bytes = section_contents(object, *records, second, bounds);
  std::set<std::uint64_t> prints;
  for (std::size_t size = 40; name_bytes && record_bytes && size <= 72; size += 8) {
    if (record_bytes->size() % size == 0)
      prints.insert(layout_fingerprint(as_text(*name_bytes), *record_bytes, size));
  }
  return prints;
}

/// Whether a file's name has what `%m` expands to: a signature of the binary's layout, and a number in the pool.
/// Binaries of one layout then share the file, which keeps only the last one's build id, so only its name tells.
constexpr bool is_pool_name(std::string_view path) noexcept {
  constexpr std::size_t shortest_signature = 12;
  const std::string_view name = base_name(path);
  for (std::size_t at = 0, digits = 0; at + 1 < name.size(); digits = is_digit(name[at++]) ? digits + 1 : 0) {
    if (digits >= shortest_signature && name[at] == '_' && is_digit(name[at + 1])) return true;
  }
  return false;
}

struct ownership {
  std::vector<std::uint32_t> binaries = {};
  bool is_sure = true;  // Otherwise it is of at least one of them, or of a build that is just like them.
  bool is_pooled = false;
  bool is_by_id = false;       // So no earlier build can have written it.
  bool has_other_ids = false;  // Under a patch: it was merged from runs of other binaries too.
  bool has_twins = false;      // Some binaries have its layout.
  /// Functions from headers and libraries count wherever they ran, but no program shares its `main`.
  bool is_other_program = false;
  /// None of the binaries wrote it. A line can change and keep its function's hash, so under a patch these counts
  /// are left out.
  bool is_other_build = false;
};

/// What a module of a profile says of its origin.
struct run_identity {
  std::vector<std::string> build_ids;
  function_ref<std::uint64_t()> fingerprint;
  bool is_raw = false, is_pool = false, has_main = false;
};

/// Any thread may ask. Some answers depend on the other profiles, and are given only once all have been seen.
template <class = void>
class run_owners {
 public:
  run_owners(const catalog<>& found, const load_options& options, combine_mode mode)
      : found_(found), options_(options), tells_programs_apart_(mode == combine_mode::united) {
    for (std::uint32_t i = 0; i < found.binaries.size(); ++i) {
      if (!found.binaries[i].build_id.empty()) by_id_.emplace(found.binaries[i].build_id, i);
    }
    all_have_ids_ = !by_id_.empty() && std::ranges::none_of(found.binaries, [](const mapped_binary& each) {
      return each.is_linked && each.build_id.empty();
    });
  }

  void finish_first_round() noexcept { has_seen_all_ = true; }

  std::optional<ownership> of(const run_identity& run) {
    const std::scoped_lock lock(mutex_);
    ownership owners;
    for (const std::string& id : run.build_ids) {
      for (auto [next, end] = by_id_.equal_range(id); next != end; ++next) owners.binaries.push_back(next->second);
      if (!has_seen_all_) seen_ids_.insert(id);
    }
    const bool has_id = !run.build_ids.empty(), is_known = !owners.binaries.empty();
    std::vector<std::uint32_t> twins;
    if (run.is_raw && (!is_known || run.is_pool)) twins = with_fingerprint(run.fingerprint());
    if (!has_seen_all_)
      has_owned_run_ = has_owned_run_ || (run.is_raw && (is_known || (!has_id && !twins.empty())));
    const bool has_twins = !twins.empty();
    const bool needs_this_build = tells_programs_apart_ && options_.patch != nullptr;
    if (needs_this_build && has_id && !is_known && all_have_ids_)
      return ownership{.has_twins = has_twins, .is_other_build = true};
    // A twin that has runs of its own is not taken for the writer.
    std::erase_if(
        twins, [&](std::uint32_t index) { return has_id && seen_ids_.contains(found_.binaries[index].build_id); });
    const bool is_stranger = run.is_raw && !is_known && twins.empty() && run.has_main && tells_programs_apart_;
    if (!has_seen_all_ && ((has_id && !twins.empty()) || is_stranger)) return std::nullopt;
    owners.binaries.insert(owners.binaries.end(), twins.begin(), twins.end());
    owners.is_sure = twins.empty() || (!is_known && twins.size() == 1);
    owners.is_pooled = run.is_pool && !owners.is_sure;
    owners.is_other_program = is_stranger && has_owned_run_;
    owners.has_twins = has_twins;
    owners.is_by_id = is_known && !run.is_pool;
    owners.has_other_ids =
        needs_this_build && is_known && !run.is_raw &&
        !std::ranges::all_of(run.build_ids, [&](const std::string& id) { return by_id_.contains(id); });
    owners.is_other_build = needs_this_build && has_twins && owners.binaries.empty();
    return owners;
  }

  /// The descriptions that correlated raw profiles need. Binaries that were not built so are passed over.
  PROFCORE_DETAIL_COLD std::span<const instr::executable> executables() {
    const std::scoped_lock lock(mutex_);
    if (executables_) return *executables_;
    executables_.emplace();
    for (const mapped_binary& binary : found_.binaries) {
      const binary_input& input = found_.inputs[binary.input];
      if (!binary.is_linked || !input.bytes.empty()) continue;
      if (auto each = instr::load_executable(input.path, {options_.limits}))
        executables_->push_back(*std::move(each));
    }
    return *executables_;
  }

 private:
  std::vector<std::uint32_t> with_fingerprint(std::uint64_t print) {
    if (!std::exchange(has_fingerprints_, true)) take_fingerprints();
    std::vector<std::uint32_t> binaries;
    for (auto [next, end] = by_fingerprint_.equal_range(print); next != end; ++next)
      binaries.push_back(next->second);
    return binaries;
  }

  void take_fingerprints() {
    for (std::uint32_t index = 0; index < found_.binaries.size(); ++index) {
      if (!found_.binaries[index].is_linked) continue;
      revisit_binary(found_.inputs[found_.binaries[index].input], options_.limits, [&](const object_file& object) {
        for (const std::uint64_t print : fingerprints_of(object, options_.limits))
          by_fingerprint_.emplace(print, index);
      });
    }
  }

  const catalog<>& found_;
  const load_options& options_;
  std::mutex mutex_;
  std::multimap<std::string, std::uint32_t> by_id_;
  std::multimap<std::uint64_t, std::uint32_t> by_fingerprint_;
  std::set<std::string> seen_ids_;
  std::optional<std::vector<instr::executable>> executables_;
  bool tells_programs_apart_;
  bool all_have_ids_ = false;  // Of the linked binaries, and there is one.
  bool has_fingerprints_ = false, has_seen_all_ = false, has_owned_run_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
